package exec_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/sqlerr"
)

const smallBudget = 4 << 20

func run(t *testing.T, options, query string) (answer string, stats driver.Stats, err error) {
	t.Helper()
	db, err := sql.Open("lakesql", "?cache=off&threads=2&temp_dir="+t.TempDir()+options)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	ctx := driver.WithStats(context.Background(), func(s driver.Stats) { stats = s })
	err = db.QueryRowContext(ctx, "SELECT q::VARCHAR FROM ("+query+") q").Scan(&answer)
	return answer, stats, err
}

// Each query holds many times the budget, so it spills at more than one level.
func TestOperatorsSpillWithinTheBudget(t *testing.T) {
	n, key := 600_000, "a key of some length "
	if testing.Short() { // fewer rows fill the budget if they are wider
		n, key = 60_000, strings.Repeat(key, 6)
	}
	rows := fmt.Sprintf("(SELECT i, '%s' || (i * 7919 %% %d) AS s FROM range(%d) t(i))", key, n*5/6+9, n)
	for name, query := range map[string]string{
		"aggregate": "SELECT count(*), sum(n), sum(m), sum(len(l)) FROM (SELECT s, count(*) n, max(i) m, list(i) l FROM " + rows + " GROUP BY s)",
		"distinct":  "SELECT count(DISTINCT s), count(DISTINCT i // 2), sum(i) FROM " + rows,
		"join":      "SELECT count(*), count(a.i), sum(b.i) FROM " + rows + " a FULL JOIN " + rows + " b ON a.s = b.s AND a.i <> b.i",
		"not in":    "SELECT count(*) FROM " + rows + " WHERE s NOT IN (SELECT s FROM " + rows + " WHERE i % 3 > 0)",
		"sort":      "SELECT min(i), max(i), sum(i) FROM (SELECT i FROM " + rows + " ORDER BY s DESC, i LIMIT 10 OFFSET " + fmt.Sprint(n*2/3) + ")",
		"window":    "SELECT sum(r * i), sum(m) FROM (SELECT i, rank() OVER w r, sum(i) OVER w m FROM " + rows + " WINDOW w AS (PARTITION BY i % 100 ORDER BY s))",
		"numbering": "SELECT sum(r * i) FROM (SELECT i, row_number() OVER (ORDER BY s, i) r FROM " + rows + ")",
		"shared":    "WITH r AS (FROM " + rows + " WHERE i <> 5) SELECT (SELECT max(s) FROM r), (SELECT sum(i) FROM r)",
	} {
		t.Run(name, func(t *testing.T) {
			want, roomy, err := run(t, "&memory=4GiB", query)
			if err != nil || roomy.SpilledBytes != 0 {
				t.Fatalf("with room: %d bytes spilled, %v", roomy.SpilledBytes, err)
			}
			got, tight, err := run(t, "&memory=4MiB", query)
			if err != nil || got != want || tight.SpilledBytes == 0 || tight.PeakMemory > smallBudget {
				t.Errorf("got %s, want %s; %d bytes spilled, a peak of %d: %v", got, want, tight.SpilledBytes, tight.PeakMemory, err)
			}
		})
	}
}

func TestWhatCannotSpillNamesMemory(t *testing.T) {
	for _, query := range []string{
		"SELECT median(i) FROM range(3000000) t(i)",
		"SELECT i % 2, len(list(i)) FROM range(3000000) t(i) GROUP BY 1",
		"SELECT count(*) FROM range(500000) a(i), range(400000) b(j) WHERE i < j",
		"SELECT count(*) FROM range(500000) a(i) JOIN range(400000) b(j) ON i // 1000000 = j // 1000000",
		"SELECT max(m) FROM (SELECT sum(i) OVER (ORDER BY i) m FROM range(1000000) t(i))",
	} {
		if _, _, err := run(t, "&memory=4MiB", query); !sqlerr.Is(err, sqlerr.Memory) || !strings.Contains(err.Error(), "option memory") {
			t.Errorf("%s: %v", query, err)
		}
	}
}
