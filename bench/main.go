// Bench runs lakesql and DuckDB in turn on the same files, checks that their
// answers agree, and prints what each cost. See README.md.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/bench/internal/worker"
)

var suites = map[string]func(*bench) error{
	"tpch":        (*bench).tpch,
	"tpcds":       (*bench).tpcds,
	"web":         (*bench).web,
	"rows":        (*bench).rows,
	"lookup":      (*bench).lookup,
	"memory":      (*bench).memory,
	"text":        (*bench).text,
	"incremental": (*bench).incremental,
	"charts":      (*bench).charts,
	"ppl":         (*bench).ppl,
	"proxy":       (*bench).proxy,
	"search":      (*bench).search,
	"write":       (*bench).write,
	"orc":         (*bench).orc,
	"s3":          (*bench).s3,
	"spark":       (*bench).spark,
}

// defaultSuites leave out orc, which needs pyarrow to make its data, and s3 and spark, which need servers.
var defaultSuites = []string{"tpch", "tpcds", "web", "rows", "lookup", "memory", "text", "incremental", "charts", "ppl", "proxy", "search", "write"}

// bench is one run of the command: its flags, and what has happened so far.
type bench struct {
	data       string
	scale      float64
	runs       int
	threads    int
	only       string
	options    string
	cpuProfile string
	timeout    time.Duration

	lakeBinary, duckBinary string
	profiles               int
	measured               int
	failed                 []string
}

func main() {
	var b bench
	flag.StringVar(&b.data, "data", "data", "`folder` that keeps the generated data")
	flag.Float64Var(&b.scale, "sf", 1, "scale factor of every suite's data")
	flag.IntVar(&b.runs, "runs", 3, "runs of each query; the best is reported")
	flag.IntVar(&b.threads, "threads", runtime.GOMAXPROCS(0), "threads of each engine")
	flag.StringVar(&b.only, "only", "", "run only these `queries`, such as 1,6 or csv")
	flag.StringVar(&b.options, "options", "", "more DSN `options` for lakesql, such as pushdown=off&memory=1GiB")
	flag.StringVar(&b.cpuProfile, "cpuprofile", "", "write lakesql's CPU profile to `file`, and those of further processes to file.2 and so on")
	flag.DurationVar(&b.timeout, "timeout", 5*time.Minute, "give up on a query after this long")
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: go run . [flags] [suite...]\nsuites: %s (the default), orc, s3 and spark\n", strings.Join(defaultSuites, " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = defaultSuites
	}
	unknown := func(name string) bool { return suites[name] == nil }
	if slices.ContainsFunc(chosen, unknown) || b.runs < 1 || b.threads < 1 || b.scale <= 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := b.run(chosen); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(chosen []string) (err error) {
	if b.data, err = filepath.Abs(b.data); err != nil {
		return err
	}
	if b.duckBinary, err = worker.BuildDuckDB(); err != nil {
		return err
	}
	if b.lakeBinary, err = worker.BuildLakeSQL(); err != nil {
		return err
	}
	for _, name := range chosen {
		if err := suites[name](b); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(b.failed) > 0 {
		return fmt.Errorf("%d of %d queries failed: %s", len(b.failed), b.measured, strings.Join(b.failed, " "))
	}
	if b.measured == 0 {
		return fmt.Errorf("-only %s names no query", b.only)
	}
	return nil
}

func (b *bench) wants(name string) bool {
	return b.only == "" || slices.Contains(strings.Split(b.only, ","), name)
}
