package engine_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

func TestABoundOnRanksChangesNoRow(t *testing.T) {
	const from = "FROM (SELECT i, nullif(i * 7919 % 1009, 5) AS n, repeat('k', i % 4) || i % 13 AS s, (i % 5 - 2) * 0.0::DOUBLE AS zero FROM range(70000) r(i))"
	cases := []struct{ window, bound, planned string }{
		{"row_number() OVER (PARTITION BY s ORDER BY i DESC)", "= 1", "top 1"},
		{"row_number() OVER (PARTITION BY n, zero ORDER BY s, i)", "BETWEEN 2 AND 5", "top 5"},
		{"row_number() OVER (PARTITION BY i // 2 ORDER BY n, i)", "< 2", "top 1"},
		{"rank() OVER (PARTITION BY i % 3 ORDER BY n DESC NULLS FIRST)", "<= 100", "top 100"},
		{"rank() OVER (ORDER BY zero, s DESC)", "= 1347", "top 1347"},
		{"dense_rank() OVER (PARTITION BY s ORDER BY n)", "<= 3", ""},
		{"rank() OVER (PARTITION BY s ORDER BY n)", "> 1300", ""},
	}
	for _, options := range []string{"", "&memory=16MiB&threads=3"} {
		db := open(t, t.TempDir()+"?cache=off"+options)
		for _, c := range cases {
			ranked := fmt.Sprintf("SELECT count(*), sum(i), sum(i * r) FROM (SELECT i, %s AS r %s) WHERE ", c.window, from)
			want, _, err := fetch(t.Context(), db, ranked+"r + i - i "+c.bound, nil)
			if err != nil || strings.HasPrefix(want, "0 ") {
				t.Fatal(c.window, want, err)
			}
			expect(t, db, ranked+"r "+c.bound, want)
			if plan, _, _ := fetch(t.Context(), db, "EXPLAIN "+ranked+"r "+c.bound, nil); regexp.MustCompile(`top \d+`).FindString(plan) != c.planned {
				t.Errorf("%s %s has the plan %s", c.window, c.bound, plan)
			}
		}
	}
}

func TestABoundOnRanksLeavesOtherCallsTheirRows(t *testing.T) {
	expect(t, open(t, t.TempDir()), "SELECT i, lead(i) OVER w FROM range(9000) r(i) WINDOW w AS (PARTITION BY i % 2 ORDER BY i) QUALIFY row_number() OVER w = 1", "0 2; 1 3")
}
