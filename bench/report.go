package main

import (
	"fmt"
	"math"
	"time"
)

// report prints a suite's table, a line as soon as it is known.
type report struct {
	suite      string
	heading    string // printed before the first line, then cleared
	total      outcome
	agreed     int
	failed     int
	worstName  string
	worstRatio float64
	logRatios  float64
}

const lineFormat = "%-8s %9v %10s %10s %6s %10s %10s %6s %9s %9s  %s\n"

func (b *bench) newReport(suite string) *report {
	heading := fmt.Sprintf("\n%s: scale %g, %d threads, best of %d\n", suite, b.scale, b.threads, b.runs) +
		fmt.Sprintf(lineFormat, "query", "rows", "lake wall", "duck wall", "ratio", "lake cpu", "duck cpu", "ratio", "lake MiB", "duck MiB", "")
	return &report{suite: suite, heading: heading}
}

func (r *report) printHeading() {
	fmt.Print(r.heading)
	r.heading = ""
}

func (r *report) printFailure(name string, err error) {
	r.printHeading()
	r.failed++
	fmt.Printf("%-8s FAILED: %v\n", name, err)
}

func (r *report) printOutcome(name string, o outcome) {
	r.printHeading()
	printLine(name, o)
	r.agreed++
	r.total.rows += o.rows
	r.total.lake.add(o.lake)
	r.total.duck.add(o.duck)
	ratio := float64(o.lake.wall) / float64(o.duck.wall)
	r.logRatios += math.Log(ratio)
	if ratio > r.worstRatio {
		r.worstName, r.worstRatio = name, ratio
	}
}

// printTotal sums the times of the queries that agreed, and takes their
// highest resident size.
func (r *report) printTotal() {
	if r.agreed == 0 {
		return
	}
	r.total.remark = fmt.Sprintf("%d of %d agree; wall ratios: geometric mean %.2f, highest %.2f (%s)",
		r.agreed, r.agreed+r.failed, math.Exp(r.logRatios/float64(r.agreed)), r.worstRatio, r.worstName)
	printLine("total", r.total)
}

func (c *cost) add(other cost) {
	c.wall += other.wall
	c.cpu += other.cpu
	c.resident = max(c.resident, other.resident)
}

func printLine(name string, o outcome) {
	fmt.Printf(lineFormat, name, o.rows,
		duration(o.lake.wall), duration(o.duck.wall), ratio(o.lake.wall, o.duck.wall),
		duration(o.lake.cpu), duration(o.duck.cpu), ratio(o.lake.cpu, o.duck.cpu),
		mebibytes(o.lake.resident), mebibytes(o.duck.resident), o.remark)
}

func duration(d time.Duration) string {
	if d < time.Millisecond {
		return fmt.Sprintf("%.0f µs", d.Seconds()*1e6)
	}
	return fmt.Sprintf("%.1f ms", d.Seconds()*1e3)
}

func ratio(lake, duck time.Duration) string {
	r := float64(lake) / float64(duck)
	if r < 0.1 {
		return fmt.Sprintf("%.3f", r)
	}
	return fmt.Sprintf("%.2f", r)
}

func mebibytes(bytes int64) string {
	if bytes == 0 {
		return "-"
	}
	return fmt.Sprint(bytes >> 20)
}
