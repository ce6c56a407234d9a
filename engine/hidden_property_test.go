package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

type visit struct {
	ID     int64     `parquet:"id"`
	TS     time.Time `parquet:"ts,timestamp(microsecond)"`
	Region string    `parquet:"region,dict"`
	Note   string    `parquet:"note,dict"`
	Amount int64     `parquet:"amount"`
	Secret string    `parquet:"secret"`
}

// visits returns the same rows in the region eu from 01:30 on, whatever hidden gives. All else, and every secret, comes from hidden.
func visits(file int, hidden *rand.Rand) (rows []visit) {
	for i := 40 * file; i < 40*(file+1); i++ {
		row := visit{int64(i), epoch.Add(time.Duration(i) * 4 * time.Minute), []string{"eu", "us", "eu"}[i%3], fmt.Sprint(1 + i%4), int64(i % 7), "5"}
		if hidden != nil {
			row.Secret = "classified"
			if row.Region != "eu" || i < 23 {
				row.Note, row.Amount = []string{"classified", "0", "2"}[hidden.IntN(3)], []int64{1 << 62, 3, -1}[hidden.IntN(3)]
			}
		} else if row.Region != "eu" && i%2 == 0 {
			continue
		}
		rows = append(rows, row)
	}
	return rows
}

const (
	recent       = "ts >= '2026-03-01 01:30:00'"
	visitColumns = "id, ts, region, note, amount"
)

// hidings each leave ann the same rows and columns, as t.
var hidings = map[string]string{
	"a policy":               "CREATE POLICY p ON t USING (region = 'eu' AND " + recent + ")",
	"a policy that can fail": "CREATE POLICY p ON t USING (id::TEXT::INT % 3 <> 1 AND epoch(ts) - 1772323200 >= 5400)",
	"a subquery":             "CREATE POLICY p ON t USING (region IN (SELECT region FROM regions WHERE who = current_user()) AND " + recent + ")",
	"a search":               "CREATE POLICY p ON t USING (kql('region: eu') AND " + recent + ")",
	"a view that filters":    "DROP TABLE t; CREATE VIEW t AS SELECT " + visitColumns + " FROM visits WHERE region = 'eu' AND " + recent,
	"a view with a CTE": "DROP TABLE t; CREATE VIEW t AS WITH x AS (FROM visits SEMI JOIN (FROM regions WHERE who = 'ann') USING (region)) SELECT " +
		visitColumns + " FROM x WHERE " + recent,
	"a view with EXCEPT": "DROP TABLE t; CREATE VIEW t AS SELECT " + visitColumns + " FROM visits EXCEPT SELECT " + visitColumns +
		" FROM visits WHERE region <> 'eu' OR NOT " + recent,
}

// randomQuery fills a shape's C with conditions and its E with numbers, most of which fail on some hidden row.
func randomQuery(r *rand.Rand) string {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	number := func() string {
		return pick("note::INT", "note::INT", "amount * 4", "100 // note::INT", "amount::TINYINT", "ln(amount + 1)::INT", "amount", "id", "length(note)", "hour(ts)", "6 // amount")
	}
	var condition func() string
	condition = func() string {
		switch r.IntN(8) {
		case 0, 1:
			return "(" + condition() + pick(" AND ", " AND ", " OR ") + condition() + ")"
		case 2:
			return pick("kql('*: classified')", "kql('not *: 5')", "note LIKE 'c%'", "region = 'us'", "date(ts) = '2026-03-01'", "ts < '2026-03-01 05:10:00'", "id = 4")
		}
		return number() + pick(" > 2", " = 2", " <= 3", " IN (1, 3)", " IS NOT NULL")
	}
	shape := pick(
		"FROM t WHERE C", "SELECT count(*), sum(amount) FROM t WHERE C", "SELECT E, count(*) FROM t WHERE C GROUP BY 1", "SELECT sum(E), max(note) FROM t",
		"SELECT time_bucket(INTERVAL 2 HOUR, ts), sum(amount) FROM t WHERE C GROUP BY 1", "SELECT note, count(*) FROM t GROUP BY note HAVING note::INT > 1",
		"SELECT strftime(ts, '%H'), count(*) FILTER (C) FROM t GROUP BY ROLLUP (1)", "SELECT id FROM t ORDER BY E, id LIMIT 3", "SELECT DISTINCT E FROM t",
		"SELECT n, count(*) FROM t JOIN range(4) r(n) ON E = n WHERE C GROUP BY n", "SELECT n, id FROM range(4) r(n) LEFT JOIN t ON E = n AND C",
		"SELECT n FROM range(4) r(n) WHERE EXISTS (FROM t WHERE E = n AND C)", "SELECT n FROM range(4) r(n) WHERE n NOT IN (SELECT E FROM t WHERE C)",
		"SELECT id, (SELECT max(n) FROM range(4) r(n) WHERE n < E) FROM t", "SELECT id FROM t WHERE id IN (SELECT id FROM t WHERE C) AND EXISTS (FROM range(4) r(n) WHERE n < E LIMIT 1)",
		"SELECT n, (SELECT sum(E) FROM t WHERE id % 4 = n) FROM range(4) r(n)", "FROM (SELECT id, E AS x FROM t UNION ALL SELECT id, E FROM t) WHERE x > 1",
		"WITH x AS (SELECT id, E AS e FROM t WHERE C) SELECT count(*) FROM x a JOIN x b USING (id) WHERE a.e > 1 AND b.e < 4",
		"WITH RECURSIVE x(n) AS (SELECT 1::BIGINT UNION SELECT n + 1 FROM x, t WHERE E = n AND n < 4) FROM x",
		"SELECT id, sum(E) OVER (PARTITION BY note ORDER BY id) FROM t QUALIFY note::INT > 1", "SELECT u FROM t, unnest([E, E]) l(u) WHERE u > 2",
		"SELECT note, sum(amount) FROM t JOIN (SELECT note FROM t WHERE C GROUP BY 1 ORDER BY count(*), 1 LIMIT 2) USING (note) WHERE C GROUP BY 1",
	)
	words := strings.FieldsFunc(strings.NewReplacer("(", " ( ", ")", " ) ", ",", " , ", "[", " [ ", "]", " ] ").Replace(shape), func(c rune) bool { return c == ' ' })
	for i, word := range words {
		switch word {
		case "C":
			words[i] = condition()
		case "E":
			words[i] = number()
		}
	}
	return strings.Join(words, " ")
}

func TestHiddenDataChangesNothingThatAUserSees(t *testing.T) {
	var lakes [2]folder
	for i, hidden := range []*rand.Rand{nil, rand.New(rand.NewPCG(1, 2))} {
		lakes[i] = folder(t.TempDir())
		lakes[i].put("regions.csv", []byte("who,region\nann,eu\nbob,us\n"))
		for file := range 3 {
			lakes[i].put(fmt.Sprintf("visits/%d.parquet", file), parquetOf(visits(file, hidden)))
		}
	}
	settle()
	for name, hiding := range hidings {
		t.Run(name, func(t *testing.T) {
			var anns [2]visitor
			for i, lake := range lakes {
				anns[i] = openSite(t, lake, "threads=1", "CREATE USER ann; CREATE TABLE t LOCATION 'visits';"+hiding+"; GRANT SELECT ("+visitColumns+`) ON t TO ann;
					CREATE MATERIALIZED VIEW hourly AS SELECT time_bucket(INTERVAL 1 HOUR, ts), region, note, count(*), sum(amount) FROM t GROUP BY ALL;
					CREATE MATERIALIZED VIEW by_amount AS SELECT time_bucket(INTERVAL 1 HOUR, ts), region, note, amount, count(*) FROM visits GROUP BY ALL`).as("ann")
			}
			r, answered := rand.New(rand.NewPCG(3, uint64(len(name)))), 0
			queries := sized(60, 12)
			for range queries {
				sql := []string{"SET pushdown = on, cache = on;", "SET pushdown = on, cache = off;", "SET pushdown = off;"}[r.IntN(3)] + randomQuery(r)
				var seen [2]string
				for i, ann := range anns {
					text, err := ann.try(sql)
					if err == nil {
						answered++
					}
					seen[i] = fmt.Sprint(slices.Sorted(strings.SplitSeq(text, "; ")), err, ann.run("SHOW WARNINGS"))
				}
				if seen[0] != seen[1] {
					t.Errorf("%s\n  gives %.200s\n  or %.200s", sql, seen[0], seen[1])
				}
			}
			if answered < queries*3/2 {
				t.Errorf("only %d of %d queries succeeded", answered, 2*queries)
			}
		})
	}
}
