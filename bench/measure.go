package main

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/bench/internal/answer"
	"github.com/lakesql/lakesql/bench/internal/worker"
)

// query is one line of a report.
type query struct {
	name string
	worker.Request
	// lakeSQL, if set, is what lakesql runs in place of the Request's SQL.
	lakeSQL string
	// inspect reads lakesql's SHOW STATS, and gives a remark for the line or a
	// reason why the measurement is not of what it claims.
	inspect func(stats map[string]string) (string, error)
	// before, if set, prepares each run, outside the timing.
	before func() error
	// check, if set, judges what a run has written, in place of its answer, and counts the rows.
	check func(engines) (int64, error)
}

// cost is the best times, and the highest memory, of a query's runs.
type cost struct {
	wall, cpu time.Duration
	resident  int64
}

func (c *cost) record(r worker.Response) {
	if c.wall == 0 {
		c.wall, c.cpu = r.Wall, r.CPU
	}
	c.wall, c.cpu, c.resident = min(c.wall, r.Wall), min(c.cpu, r.CPU), max(c.resident, r.PeakResident)
}

// outcome is what became of one query.
type outcome struct {
	lake, duck cost
	rows       int64
	remark     string
}

// engines are the two processes that a suite compares.
type engines struct{ lake, duck *worker.Process }

func (e engines) close() {
	e.lake.Close()
	e.duck.Close()
}

// duckDB keeps its spill files out of the working directory.
func (b *bench) duckDB() *worker.Process {
	spill := filepath.Join(os.TempDir(), fmt.Sprint("lakesql-bench-", os.Getpid()))
	return &worker.Process{
		Binary:  b.duckBinary,
		DSN:     fmt.Sprintf("%s&threads=%d", worker.DuckDBOptions, b.threads),
		Setup:   []string{"SET temp_directory = " + worker.Quote(spill)},
		Timeout: b.timeout,
	}
}

// open gives both engines each file in folder as a table. The -options flag
// overrides the suite's options, which override cache=off.
func (b *bench) open(folder, suiteOptions string) (engines, error) {
	options := url.Values{"cache": {"off"}, "threads": {strconv.Itoa(b.threads)}}
	for _, text := range []string{suiteOptions, b.options} {
		parsed, err := url.ParseQuery(text)
		if err != nil {
			return engines{}, fmt.Errorf("options %q: %w", text, err)
		}
		maps.Copy(options, parsed)
	}
	lake := &worker.Process{Binary: b.lakeBinary, DSN: folder + "?" + options.Encode(), Timeout: b.timeout, CPUProfile: b.cpuProfile}
	if b.profiles++; b.cpuProfile != "" && b.profiles > 1 {
		lake.CPUProfile += fmt.Sprint(".", b.profiles)
	}
	duck := b.duckDB()
	files, err := os.ReadDir(folder)
	for _, file := range files {
		name, _, _ := strings.Cut(file.Name(), ".")
		path := filepath.Join(folder, file.Name())
		if file.IsDir() {
			path = filepath.Join(path, "*.parquet")
		}
		duck.Setup = append(duck.Setup, fmt.Sprintf("CREATE VIEW %q AS FROM %s", name, worker.Quote(path)))
	}
	return engines{lake: lake, duck: duck}, err
}

// compare measures the wanted queries over folder, in one pair of processes.
func (b *bench) compare(r *report, folder, options string, queries ...query) error {
	var wanted []query
	for _, q := range queries {
		if b.wants(q.name) {
			wanted = append(wanted, q)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	e, err := b.open(folder, options)
	if err != nil {
		return err
	}
	defer e.close()
	for _, q := range wanted {
		b.record(r, e, q)
	}
	return nil
}

func (b *bench) record(r *report, e engines, q query) {
	b.measured++
	if result, err := e.measure(q, b.runs); err != nil {
		b.failed = append(b.failed, r.suite+"/"+q.name)
		r.printFailure(q.name, err)
	} else {
		r.printOutcome(q.name, result)
	}
}

// measure alternates the engines, so that a busy moment falls on both, and
// checks the answer of every run.
func (e engines) measure(q query, runs int) (outcome, error) {
	var result outcome
	for range runs {
		if q.before != nil {
			if err := q.before(); err != nil {
				return result, err
			}
		}
		want, err := e.duck.Do(q.Request)
		if err != nil {
			return result, fmt.Errorf("DuckDB: %w", err)
		}
		own := q.Request
		own.SQL = cmp.Or(q.lakeSQL, q.SQL)
		got, err := e.lake.Do(own)
		if err != nil {
			return result, err
		}
		result.rows = want.Digest.Rows + int64(len(want.Result.Rows))
		if q.check != nil {
			result.rows, err = q.check(e)
		} else if q.Digest {
			err = answer.CheckDigest(q.SQL, want.Digest, got.Digest)
		} else {
			err = answer.Check(q.SQL, want.Result, got.Result, e.duck.Query)
		}
		if err != nil {
			return result, fmt.Errorf("wrong answer: %w", err)
		}
		result.duck.record(want)
		result.lake.record(got)
	}
	if q.inspect == nil {
		return result, nil
	}
	stats, err := e.lakeStats()
	if err == nil {
		result.remark, err = q.inspect(stats)
	}
	return result, err
}

func (e engines) lakeStats() (map[string]string, error) {
	result, err := e.lake.Query("SHOW STATS")
	if err != nil {
		return nil, err
	}
	if len(result.Rows) != 1 {
		return nil, fmt.Errorf("SHOW STATS gave %d rows", len(result.Rows))
	}
	stats := map[string]string{}
	for i, name := range result.Names {
		stats[name] = result.Rows[0][i].Text
	}
	return stats, nil
}
