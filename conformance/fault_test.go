package conformance_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/kvirtest"
	"github.com/lakesql/lakesql/internal/leaktest"
	"github.com/lakesql/lakesql/sqlerr"
)

var errInjected = errors.New("injected")

var everyFault = flag.Bool("every-fault", false, "fail each call in every way, and not only with an error and in one other way")

// faults are the ways in which a call can fail. Each is given a function that cancels the statement.
var faults = []struct {
	kind string
	fail func(cancel func()) error
}{
	{"error", func(func()) error { return errInjected }},
	{"panic", func(func()) error { panic(errInjected) }},
	{"cancel", func(cancel func()) error { cancel(); return context.Canceled }},
	// Readers of records must not take these two for the end of a file.
	{"early end", func(func()) error { return io.EOF }},
	{"cut short", func(func()) error { return io.ErrUnexpectedEOF }},
}

// sweptLake returns the files of visitsIn with some more, and a table for each way to read them. Its key starts with the format.
func sweptLake(t *testing.T) (lake string, tables map[string]string) {
	lake = t.TempDir()
	must(0, os.CopyFS(lake, os.DirFS("testdata/formats")))
	plain := func(name string) []byte {
		data := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(lake, name+".gz"))))))))
		put(filepath.Join(lake, "plain", name), data)
		return data
	}
	lines := strings.Split(strings.TrimSpace(string(plain("visits.jsonl"))), "\n")
	put(filepath.Join(lake, "visits.clp.zst"), kvirtest.Zstd(kvirtest.Stream(lines...)))
	put(filepath.Join(lake, "plain/visits.clp"), kvirtest.Stream(lines...))
	put(filepath.Join(lake, "plain/array.json"), []byte("["+strings.Join(lines, ",\n")+"]"))
	put(filepath.Join(lake, "plain/visits.tsv"), bytes.ReplaceAll(plain("visits.csv"), []byte(","), []byte("\t")))
	tables = maps.Clone(visitsIn)
	maps.Copy(tables, map[string]string{
		"csv in splits":  "read('plain/visits.csv', split_size => 16000)",
		"json in splits": "read('plain/visits.jsonl', split_size => 32000)",
		"javascript":     "read('visits.jsonl.gz', format => 'javascript', time_limit_ms => 60000, script => 'line => ({line})')",
		"json array":     "'plain/array.json'",
		"tsv":            "'plain/visits.tsv'",
		"kvir":           "'visits.clp.zst'",
		"kvir plain":     "'plain/visits.clp'",
		"regex":          `read('plain/visits.csv', format => 'regex', pattern => '^(?P<key>\w+),(?P<rest>.*)$')`,
		"text":           "read('visits.lp.gz', format => 'text')",
	})
	return lake, tables
}

func TestEveryFormatSurvivesAFaultAtEachCall(t *testing.T) {
	lake, tables := sweptLake(t)
	for _, format := range formats.Registered() {
		if tables[format.Name] == "" {
			t.Errorf("the format %s has no table to sweep", format.Name)
		}
	}
	for name, table := range tables {
		t.Run(name, func(t *testing.T) { sweep(t, lake, "FROM "+table, 400) })
	}
	// These read statistics, indexes and parts of columns.
	for _, name := range []string{"parquet", "orc", "delta", "iceberg"} {
		t.Run(name+" filtered", func(t *testing.T) {
			sweep(t, lake, "SELECT host, sum(bytes) FROM "+tables[name]+" WHERE id BETWEEN 150 AND 249 GROUP BY host ORDER BY host", 6)
		})
	}
}

// These tables have what the project's own lack: checkpoints, sidecars, deletion vectors and delete files.
func TestLoggedTablesOfTheCorpusSurviveAFaultAtEachCall(t *testing.T) {
	corpus := os.Getenv("LAKESQL_CORPUS")
	if corpus == "" {
		t.Skip("LAKESQL_CORPUS is not set")
	}
	for _, table := range []string{
		"delta/log-replay-dv-key-cases", "delta/multi-part-checkpoint", "delta/v2-checkpoint-json", "iceberg/data/persistent/equality_deletes/warehouse/mydb/mytable",
	} {
		t.Run(table, func(t *testing.T) {
			sweep(t, filepath.Join(corpus, filepath.Dir(table)), "FROM '"+filepath.Base(table)+"'", 1)
		})
	}
}

// sweep fails call 1, 2, 3 and so on of a query with an error and in other ways, on a local and a remote source, until it makes no more calls.
// The query must give at least minRows from the disk itself, and those are the right rows.
func sweep(t *testing.T, lake, query string, minRows int) {
	temp := t.TempDir()
	options := "javascript=on&threads=2&temp_dir=" + temp
	db := must(sql.Open("lakesql", lake+"?"+options))
	want, err := fetch(t.Context(), db, -1, query)
	if db.Close(); err != nil || len(want) < minRows {
		t.Fatalf("got %d rows, %v", len(want), err)
	}
	// The series run together, since much of their time is the pause before a retry.
	var series sync.WaitGroup
	for _, remote := range []bool{false, true} {
		for i, fault := range faults {
			first, stride := int64(1), int64(1)
			if i > 0 && testing.Short() {
				continue
			} else if i > 0 && !*everyFault {
				first, stride = int64(i), int64(len(faults)-1)
			}
			series.Go(func() {
				turn, kind := first, fault.kind
				for reached := true; reached && !t.Failed(); turn += stride {
					ctx, cancel := context.WithCancel(t.Context())
					source, dsn := newFaultySource(t, lake, remote, turn, func() error { return fault.fail(cancel) })
					db := must(sql.Open("lakesql", dsn+"&"+options))
					t.Cleanup(func() { db.Close() }) // only after the search for goroutines, which Close might end
					var err error
					if reached, err = runWithFault(ctx, db, source, kind, query, want); err != nil {
						t.Errorf("remote %t, %s at call %d: %.500v", remote, kind, turn, err)
					}
					cancel()
				}
				if turn < 5 && !t.Failed() {
					t.Errorf("remote %t, %s: the query made only %d calls", remote, kind, turn-2)
				}
			})
		}
	}
	series.Wait()
	leaktest.ExpectIdle(t, lake, temp)
	leaktest.ExpectEmpty(t, temp)
}

// runWithFault wants the right rows, or the first of them and an error; nothing left open; and nothing wrong left in the cache.
func runWithFault(ctx context.Context, db *sql.DB, source *faultySource, kind, query string, want []string) (reached bool, _ error) {
	got, err := fetch(ctx, db, -1, query)
	reached = source.disarm()
	if len(got) > len(want) || !slices.Equal(got, want[:len(got)]) || err == nil && len(got) < len(want) || err != nil && (!reached || !isExplained(kind, err)) {
		return reached, fmt.Errorf("got %d of %d rows, %w", len(got), len(want), err)
	} else if open := source.open.Load(); open != 0 {
		return reached, fmt.Errorf("%d readers and bodies are left open after %w", open, err)
	} else if got, err := fetch(context.WithoutCancel(ctx), db, -1, query); err != nil || !slices.Equal(got, want) {
		return reached, fmt.Errorf("the next statement got %d of %d rows, %w", len(got), len(want), err)
	}
	return reached, nil
}

// isExplained reports whether an error tells of the fault, and does not blame the data for it.
func isExplained(fault string, err error) bool {
	switch fault {
	case "cancel":
		return errors.Is(err, context.Canceled)
	case "panic":
		return sqlerr.Is(err, sqlerr.Internal) && strings.Contains(err.Error(), errInjected.Error())
	}
	e, ok := errors.AsType[*sqlerr.Error](err)
	return ok && e.Code == sqlerr.IO && e.File != "" && !errors.Is(err, io.EOF) && (fault != "error" || errors.Is(err, errInjected))
}
