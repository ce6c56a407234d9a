package exec_test

import (
	"fmt"
	"testing"
)

// The keys are first all new, so that rows pass the tables by, and then few, so that the tables are used again.
func TestGroupsAreWholeWhenRowsPassTheTablesBy(t *testing.T) {
	sizes := map[string]int{"&memory=4MiB": 100_000, "&spill=always": 20_000}
	if !testing.Short() {
		sizes["&memory=1GiB"] = 700_000
	}
	for options, n := range sizes {
		got, _, err := run(t, options, fmt.Sprintf(`
			SELECT count(*) AS a, sum(rows) AS b, sum(odd) AS c, max(rows) AS d, sum(k - low) AS e, sum(total) AS f
			FROM (SELECT k, count(*) AS rows, count(*) FILTER (i %% 2 = 1) AS odd, min(i) AS low, sum(i) AS total
				FROM (SELECT i, CASE WHEN i < 2 * %[1]d THEN i %% %[1]d ELSE i %% 10 END AS k FROM range(6 * %[1]d) t(i))
				GROUP BY k, 'key ' || k)`, n))
		want, _, _ := run(t, "", fmt.Sprintf("SELECT %d AS a, %d AS b, %d AS c, %d AS d, 0 AS e, %d AS f", n, 6*n, 3*n, 2+4*n/10, 3*n*(6*n-1)))
		if err != nil || got != want {
			t.Errorf("%s: got %s, want %s: %v", options, got, want, err)
		}
	}
}

func TestTopRowsAmongTies(t *testing.T) {
	got, _, err := run(t, "", `SELECT list(i) AS top FROM (SELECT i FROM range(100000) t(i) ORDER BY i % 2, (i * 7919 % 50000)::VARCHAR, i DESC LIMIT 3)`)
	if want := "{'top': [50000, 0, 76790]}"; err != nil || got != want {
		t.Errorf("got %s, want %s: %v", got, want, err)
	}
}
