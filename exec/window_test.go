package exec_test

import (
	"fmt"
	"testing"
)

// Runs of peers share a result. Those here are of many lengths, so they start and end anywhere in a batch.
func TestPeersShareTheResultOfTheirOwnFrame(t *testing.T) {
	const rows = "(SELECT i, i // 3000 AS p, floor(sqrt(i % 3000 * (i // 3000)) / 2) AS k, if(i % 700 < 300, NULL, 'v' || i) AS s FROM range(9000) t(i))"
	for _, aggregate := range []string{"sum(i)", "max(s)", "max({s: s, l: [i]})", "histogram(s[:2])", "quantile_disc(i, [0.1, 0.9]) FILTER (s IS NULL)"} {
		got, _, err := run(t, "", fmt.Sprintf(`SELECT count(*) AS n, count(*) FILTER (own IS DISTINCT FROM grouped) AS wrong
			FROM (SELECT p, k, %[1]s OVER (PARTITION BY p ORDER BY k RANGE CURRENT ROW) AS own FROM %[2]s) w
			JOIN (SELECT p, k, %[1]s AS grouped FROM %[2]s GROUP BY p, k) g USING (p, k)`, aggregate, rows))
		if err != nil || got != "{'n': 9000, 'wrong': 0}" {
			t.Errorf("%s: got %s, %v", aggregate, got, err)
		}
	}
}
