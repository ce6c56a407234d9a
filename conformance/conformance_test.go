package conformance_test

import (
	"bytes"
	"database/sql"
	"io/fs"
	"testing"

	"github.com/lakesql/lakesql/conformance"
	_ "github.com/lakesql/lakesql/driver"
)

func open(t *testing.T, options string) *sql.DB {
	t.Helper()
	db, err := sql.Open("lakesql", t.TempDir()+"?"+options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// grid lists settings that must change no answer.
var grid = []string{
	"threads=4",
	"threads=1&cache=off",
	"threads=3&pushdown=off&cache=off",
	"threads=4&spill=always&cache=off",
	"threads=1&spill=always&pushdown=off",
	"threads=2&memory=16MiB",
}

func TestScripts(t *testing.T) {
	names, err := fs.Glob(conformance.Scripts(), "*.test")
	if err != nil || len(names) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, name := range names {
		script, err := fs.ReadFile(conformance.Scripts(), name)
		if err != nil {
			t.Fatal(err)
		}
		for i, options := range grid {
			t.Run(name+"/"+options, func(t *testing.T) {
				t.Parallel()
				db, runs := open(t, options), 1
				if i == 0 {
					runs = 2 // the second meets a warm cache, and tables that have the names of dropped ones
				}
				for range runs {
					report, err := conformance.Run(t.Context(), db, string(script), conformance.Options{})
					if err != nil || report.Queries == 0 {
						t.Fatalf("%d queries ran: %v", report.Queries, err)
					}
					for _, failure := range report.Failures {
						t.Error(failure)
					}
				}
			})
		}
	}
}

func TestRunnerNoticesFailures(t *testing.T) {
	for script, wantErr := range map[string]bool{
		"query I\nSELECT 1\n----\n2":                                  false,
		"query I\nSELECT 1, 2\n----\n1\n2":                            false,
		"query I\nVALUES (2), (1)\n----\n1\n2":                        false,
		"query I\nSELECT 1\n----":                                     false,
		"query F\nSELECT 1.00000001\n----\n1":                         false,
		"query I\nSELECT 1\n----\n1 values hashing to 00":             false,
		"statement error\nSELECT 1":                                   false,
		"statement error overflow\nSELECT nothing":                    true,
		"statement ok\nSELECT nothing":                                true,
		"skipif other\nonlyif lakesql\nquery I\nSELECT nope\n----\n1": true,
	} {
		report, err := conformance.Run(t.Context(), open(t, ""), script, conformance.Options{})
		if err != nil || len(report.Failures) != 1 || (report.Failures[0].Err != nil) != wantErr {
			t.Errorf("%q: got %v, %v", script, report.Failures, err)
		}
	}
	if _, err := conformance.Run(t.Context(), open(t, ""), "querry I\nSELECT 1", conformance.Options{}); err == nil {
		t.Error("a malformed script was accepted")
	}
}

// With a state, the scripts' tables are Parquet segments. Those that declare keys need tables in memory.
func TestScriptsOverStoredTables(t *testing.T) {
	names, _ := fs.Glob(conformance.Scripts(), "*.test")
	for _, name := range names {
		script, err := fs.ReadFile(conformance.Scripts(), name)
		if err != nil {
			t.Fatal(err)
		} else if bytes.Contains(script, []byte("PRIMARY KEY")) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, err := conformance.Run(t.Context(), open(t, "state="+t.TempDir()), string(script), conformance.Options{})
			if err != nil || report.Queries == 0 {
				t.Fatalf("%d queries ran: %v", report.Queries, err)
			}
			for _, failure := range report.Failures {
				t.Error(failure)
			}
		})
	}
}
