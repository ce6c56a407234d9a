package engine_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/sqlerr"
)

func TestExplainOfAWriteChangesNothing(t *testing.T) {
	lake := t.TempDir()
	for _, dsn := range []string{lake, lake + "?state=" + t.TempDir()} {
		db := open(t, dsn)
		must(db.Exec("CREATE TABLE t AS SELECT 1 AS a"))
		for statement, want := range map[string]string{
			"INSERT INTO t SELECT range FROM range(3)": "Project", "CREATE OR REPLACE TABLE t AS SELECT range AS b FROM range(3) ORDER BY 1": "Sort",
			"COPY t TO 'out/' (SPLIT_BY (a))": "no column is left", "COPY (FROM t ORDER BY a) TO 'out/'": "Sort", "CREATE TABLE IF NOT EXISTS t AS SELECT 2": "Nothing is written",
		} {
			var first string
			if err := db.QueryRow("EXPLAIN " + statement).Scan(&first); err != nil {
				first = err.Error()
			}
			if !strings.Contains(first, want) {
				t.Errorf("%s: got %s", statement, first)
			}
		}
		var rows int
		if err := db.QueryRow("SELECT count(a) FROM t").Scan(&rows); err != nil || rows != 1 || len(must(os.ReadDir(lake))) > 0 {
			t.Errorf("%d rows, the files %v, %v", rows, must(os.ReadDir(lake)), err)
		}
	}
	if _, err := open(t, lake+"?read_only=true").Exec("EXPLAIN COPY (SELECT 1) TO 'out/'"); !sqlerr.Is(err, sqlerr.ReadOnly) {
		t.Errorf("got %v", err)
	}
}
