package driver_test

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/leaktest"
	"github.com/lakesql/lakesql/sqlerr"
)

// longQueries spend their time in one operator each, and none could finish within a test.
var longQueries = map[string]string{
	"aggregate":   endless,
	"group":       "SELECT count(*) FROM (SELECT i::VARCHAR, count(*) FROM range(10000000000) r(i) GROUP BY 1)",
	"sort":        "SELECT i FROM range(10000000000) r(i) ORDER BY -i",
	"window":      "SELECT max(s) FROM (SELECT sum(i) OVER (ORDER BY -i) AS s FROM range(10000000000) r(i))",
	"nested loop": "SELECT count(*) FROM t a, t b, t c WHERE a.n + b.n + c.n < 0",
	"hash join":   "SELECT count(*) FROM t a JOIN t b ON a.n % 1 = b.n % 1 JOIN t c ON b.n % 1 = c.n % 1 AND a.n + c.n < 0",
	"recursion":   "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i FROM r) SELECT count(*) FROM r",
	"create":      "CREATE TABLE u AS " + endless,
}

func TestCancelStopsAllWork(t *testing.T) {
	l, spills := newLake(t, files{"t.parquet": numbers(0, 50_000)}), t.TempDir()
	db := l.open(t, "memory=64MiB&threads=4&temp_dir="+spills)
	expect(t, db, "SELECT count(*) FROM t", "50000")
	heap := leaktest.LiveHeap()
	for name, query := range longQueries {
		ctx, cancel := context.WithTimeout(t.Context(), 150*time.Millisecond)
		if _, err := fetch(ctx, db, query); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
		cancel()
		leaktest.ExpectIdle(t, string(l), spills)
	}
	if grown := leaktest.LiveHeap() - heap; grown > 4<<20 {
		t.Errorf("%d bytes are still held", grown)
	}
	expect(t, db, "SELECT len(list(i)) FROM range(500000) r(i)", "500000") // the budget is whole again
}

func TestEarlyCloseStopsAllWork(t *testing.T) {
	l, spills := newLake(t, files{"t.parquet": numbers(0, 100_000)}), t.TempDir()
	db := l.open(t, "spill=always&threads=4&temp_dir="+spills)
	for _, query := range []string{"FROM t", "FROM t ORDER BY text", "SELECT text, count(*) FROM t GROUP BY 1", "FROM t a, t b", "FROM t a JOIN t b USING (n)"} {
		for _, reads := range []int{0, 1, 20_000} {
			rows := must(db.Query(query))
			for range reads {
				rows.Next()
			}
			if err := errors.Join(rows.Close(), rows.Err()); err != nil {
				t.Errorf("%s: %v", query, err)
			}
			leaktest.ExpectIdle(t, string(l), spills)
		}
	}
}

func TestCancellingOneOfTwoIdenticalQueriesSparesTheOther(t *testing.T) {
	l := newLake(t, files{"t.parquet": numbers(0, 100)})
	ctx, cancel := context.WithCancel(t.Context())
	var armed atomic.Bool
	reading := make(chan struct{})
	db := hooked{l, func(operation, _ string) error {
		if operation == "read" && armed.CompareAndSwap(true, false) {
			close(reading)
			<-ctx.Done()
			return ctx.Err()
		}
		return nil
	}}.connect(t, "")
	const query = "SELECT sum(n + 1) FROM t"
	must(db.Exec("DESCRIBE t")) // so that the next read is of data
	armed.Store(true)
	first := make(chan error)
	go func() {
		_, err := fetch(ctx, db, query)
		first <- err
	}()
	<-reading
	time.AfterFunc(20*time.Millisecond, cancel)
	expect(t, db, query, "5050")
	if err := <-first; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestSpillFilesArePrivateAndRemoved(t *testing.T) {
	spills := t.TempDir()
	db := connect(t, driver.Config{Location: t.TempDir(), Memory: 8 << 20, TempDir: spills})
	var stats driver.Stats
	const query = "SELECT i FROM range(1000000) r(i) ORDER BY -i"
	rows := must(db.QueryContext(driver.WithStats(t.Context(), func(s driver.Stats) { stats = s }), query))
	open := leaktest.OpenFiles(spills)
	for _, descriptor := range open {
		if mode := must(os.Stat(descriptor)).Mode().Perm(); mode != 0o600 {
			t.Errorf("a spill file has the mode %v", mode)
		}
	}
	if runtime.GOOS == "linux" && len(open) == 0 {
		t.Error("no spill file is open")
	}
	next := 999_999
	for i := 0; rows.Next() && rows.Scan(&i) == nil && i == next; {
		next--
	}
	if rows.Close(); next != -1 || stats.SpilledBytes == 0 || stats.PeakMemory > 8<<20 {
		t.Errorf("stopped at %d with %v and %+v", next, rows.Err(), stats)
	}
	leaktest.ExpectIdle(t, spills)
	leaktest.ExpectEmpty(t, spills)
	must(0, os.Remove(spills))
	expectError(t, db, query+", i", sqlerr.IO, "temp_dir")
}

func TestFailureAtEachReadInTurn(t *testing.T) {
	l, spills := newLake(t, files{"t/p=1/a.parquet": numbers(0, 12_000), "t/p=2/a.parquet": numbers(12_000, 13_000), "u.parquet": numbers(11_999, 12_001)}), t.TempDir()
	injected := errors.New("injected")
	for query, want := range map[string]string{
		"SELECT p, count(text) FROM t WHERE n % 2 = 0 GROUP BY p ORDER BY p": "1 6000; 2 500",
		"SELECT t.text FROM t JOIN u USING (n) ORDER BY n":                   "row 11999; row 12000",
		"SELECT text FROM 't/*/*.parquet' WHERE p = 2 AND n = 12345":         "row 12345",
	} {
		for _, fail := range []func() error{func() error { return injected }, func() error { panic(injected) }} {
			var countdown atomic.Int64
			failures := 0
			for turn := int64(1); countdown.Load() <= 0; turn++ {
				db := hooked{l, func(string, string) error {
					if countdown.Add(-1) == 0 {
						return fail()
					}
					return nil
				}}.connect(t, "threads=2&temp_dir="+spills)
				countdown.Store(turn)
				got, err := fetch(t.Context(), db, query)
				e, failed := errors.AsType[*driver.Error](err)
				if failed {
					failures++
				}
				if !failed && got != want || failed && (!strings.Contains(e.Message, "injected") || e.Code == sqlerr.IO && e.File == "") {
					t.Errorf("%s, failing at call %d: got %q, %v", query, turn, got, err)
				}
				leaktest.ExpectIdle(t, string(l), spills)
				if countdown.Load() <= 0 {
					expect(t, db, query, want) // nothing wrong was cached
				}
				db.Close()
			}
			if failures < 5 {
				t.Errorf("%s: only %d runs failed", query, failures)
			}
		}
	}
}

// BenchmarkCancel reports the time from a cancellation until the query has returned, with all of its work stopped.
func BenchmarkCancel(b *testing.B) {
	l := lake(b.TempDir())
	l.put("t.parquet", numbers(0, 50_000))
	for name, query := range longQueries {
		b.Run(name, func(b *testing.B) {
			db := connect(b, driver.Config{Location: string(l), Memory: 1 << 30})
			var longest time.Duration
			for i := 1; b.Loop(); i++ {
				ctx, cancel := context.WithTimeout(b.Context(), time.Duration(i%10)*200*time.Millisecond)
				_, err := fetch(ctx, db, query)
				deadline, _ := ctx.Deadline()
				if longest = max(longest, time.Since(deadline)); !errors.Is(err, context.DeadlineExceeded) {
					b.Fatal(err)
				}
				cancel()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(longest)/float64(time.Millisecond), "longest-ms")
		})
	}
}
