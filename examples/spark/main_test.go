package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// EXPLAIN alone needs no cluster.
func TestShowsWhatRunsWhere(t *testing.T) {
	lake := t.TempDir()
	if err := os.WriteFile(filepath.Join(lake, "logs.csv"), []byte("host,ms\na,1\nb,2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(&out, "sc://127.0.0.1", "lakesql", lake, "EXPLAIN SELECT host, sum(ms) FROM logs GROUP BY host"); err != nil || !strings.Contains(out.String(), "On Spark") {
		t.Errorf("%v\n%s", err, &out)
	}
}
