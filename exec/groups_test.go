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

func TestWideArgumentsAreNotSpilledInPlaceOfSmallStates(t *testing.T) {
	const rows, width = 100_000, 2000
	for aggregate, want := range map[string]int{"count(s)": rows, "count(l)": rows, "max(s) FILTER (i = 5)": 1} {
		got, stats, err := run(t, "&memory=8MiB", fmt.Sprintf(`SELECT count(c) AS n FROM (SELECT i, %s AS c
			FROM (SELECT repeat('x', %d + j::INTEGER) AS s, range(%[2]d // 8 + j) AS l FROM range(1) t(j)), range(%d) u(i) GROUP BY i)`, aggregate, width, rows))
		if err != nil || got != fmt.Sprintf("{'n': %d}", want) || stats.SpilledBytes > rows*width/20 {
			t.Errorf("%s: got %s after spilling %d MiB: %v", aggregate, got, stats.SpilledBytes>>20, err)
		}
	}
}

// Keys of every class must reach one partition whether they come as a row or with a state.
func TestSpillingChangesNoAggregate(t *testing.T) {
	const rows = "(SELECT i, nullif(i * 7919 % 4507, 5) AS x, 'v' || i % 77 AS s FROM range(12000) t(i))"
	for _, key := range []string{"x", "x::VARCHAR, s = ''", "(x // 2) * (1 - i % 2 * 2)::DOUBLE * (x % 9)", "x::HUGEINT", "[x, NULL], {a: x}", "to_days(x::INTEGER)"} {
		for _, aggregates := range []string{
			"count(*), count(x), sum(x), avg(x), min(s), max(x::DOUBLE), min(x::HUGEINT), bit_xor(i), median(i), count_if(x > 9), max([i]) FILTER (i % 3 = 0), histogram(s)",
			"first(i), last(s), list(i), string_agg(s), mode(s), arg_min(i, s)",
			"count(DISTINCT s), sum(i)",
		} {
			query := fmt.Sprintf("SELECT count(*) AS n, sum(hash(a)) AS h FROM (SELECT row(%s) AS a FROM %s GROUP BY %s)", aggregates, rows, key)
			want, _, err := run(t, "", query)
			if err != nil {
				t.Fatalf("%s: %v", query, err)
			}
			if got, _, err := run(t, "&spill=always", query); err != nil || got != want {
				t.Errorf("%s: got %s, want %s: %v", query, got, want, err)
			}
		}
	}
}

func TestTopRowsAmongTies(t *testing.T) {
	got, _, err := run(t, "", `SELECT list(i) AS top FROM (SELECT i FROM range(100000) t(i) ORDER BY i % 2, (i * 7919 % 50000)::VARCHAR, i DESC LIMIT 3)`)
	if want := "{'top': [50000, 0, 76790]}"; err != nil || got != want {
		t.Errorf("got %s, want %s: %v", got, want, err)
	}
}
