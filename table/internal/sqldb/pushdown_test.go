package sqldb_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/sqldbtest"
)

// trap is a column whose remote comparisons differ from ours, or nearly do.
type trap struct {
	postgres, mariadb string
	// values are literals for the server and for us. others are only compared with.
	values, others []string
}

var (
	long  = strings.Repeat("x", 1100)
	texts = []string{"'a'", "'A'", "'a '", "'ä'", "'b'", "'B'", "''", "' '", "'a%'", "'a_c'", "'abc'", "'ß'", "'ss'", "'1'", "'01'"}
	traps = []trap{
		{`text COLLATE blind`, "varchar(9)", texts, []string{"'😀'", "'a' || chr(0)", `'a\'`, `'''; --'`}},
		{"char(4)", "char(4) character set latin1", texts, []string{"'😀'"}},
		{"text", "text", []string{"'" + long + "a'", "'" + long + "b'", "'" + long + "A'", "'y'"}, nil},
		{"mood", "enum('z', 'a', '1')", []string{"'z'", "'a'", "'1'"}, []string{"'A'", "'2'"}},
		{"int2", "tinyint", []string{"-128", "0", "1", "127"}, []string{"0.5", "100000", "1e0"}},
		{"int8", "bigint", []string{"-9223372036854775807", "9007199254740992", "9007199254740993", "9223372036854775807"}, []string{"9007199254740992e0"}},
		{"numeric(20, 0)", "bigint unsigned", []string{"0", "18446744073709551614", "18446744073709551615"}, []string{"-1"}},
		{"int4", "year", []string{"1999", "2026"}, []string{"26", "99"}},
		{"numeric(30, 3)", "decimal(30, 3)", []string{"-0.001", "0", "123456789012345678901234567.001", "123456789012345678901234567.002"}, []string{"0.0005"}},
		{"float4", "float(5, 2)", []string{"0.1", "0.25", "-3"}, []string{"0.1::FLOAT", "0.101::FLOAT", "'nan'::FLOAT", "'inf'::FLOAT"}},
		{"float8", "double", []string{"0.1", "1e300", "0"}, []string{"'nan'::DOUBLE", "-0.0::DOUBLE"}},
		{"date", "date", []string{"'1000-01-01'", "'2026-02-28'", "'9999-12-31'"}, []string{"DATE '0001-01-01'", "DATE '12026-01-01'", "TIMESTAMP '2026-02-28 00:00:01'"}},
		{"timestamp", "datetime(6)", []string{"'2026-01-01 00:00:00'", "'2026-01-01 00:00:00.000001'"}, []string{"DATE '2026-01-01'"}},
		{"timestamptz", "timestamp(6)", []string{"'2026-01-01 05:30:00'", "'2026-01-01 00:00:00'"}, []string{"TIMESTAMPTZ '2026-01-01 09:00:00+09'", "TIMESTAMPTZ '1960-01-01'", "TIMESTAMPTZ '2100-01-01'"}},
		{"time", "time", []string{"'00:00:00'", "'23:59:59'"}, nil},
		{"bytea", "varbinary(9)", []string{"'a'", "'a '", "'A'", "''"}, nil},
		{"bool", "bool", []string{"true", "false"}, nil},
		{"uuid", "uuid", []string{"'f0000000-0000-4000-8000-000000000001'", "'10000000-0000-4000-8000-000000000002'"}, nil},
	}
)

var splitColumns = []string{"c5", "c6", "c11", "c13"}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func createTraps(remote *sqldbtest.Database, r *rand.Rand) {
	columns, rows := []string{"id int"}, []string(nil)
	for i, c := range traps {
		if isPostgres(remote) {
			c.mariadb = c.postgres
		}
		columns = append(columns, fmt.Sprintf("c%d %s NULL", i, c.mariadb))
	}
	for id := range 120 {
		row := []string{fmt.Sprint(id)}
		for _, c := range traps {
			values := append(slices.Clip(c.values), "NULL")
			if c.postgres == "float8" && isPostgres(remote) {
				values = append(values, "'NaN'", "'Infinity'")
			} else if (c.postgres == "date" || strings.HasPrefix(c.postgres, "timestamp")) && !isPostgres(remote) {
				values = append(values, "'0000-00-00'", "'2026-00-00'")
			}
			row = append(row, pick(r, values...))
		}
		rows = append(rows, "("+strings.Join(row, ", ")+")")
	}
	if isPostgres(remote) {
		remote.Exec("CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false)", "CREATE TYPE mood AS ENUM ('z', 'a', '1')")
	}
	remote.Exec("CREATE TABLE traps ("+strings.Join(columns, ", ")+")", "INSERT INTO traps VALUES "+strings.Join(rows, ", "),
		"CREATE INDEX by_text ON traps (c0)", "CREATE INDEX by_enum ON traps (c3)", "CREATE INDEX by_instant ON traps (c13)")
}

func randomFilter(r *rand.Rand, depth int) string {
	if depth > 0 && r.IntN(3) == 0 {
		return pick(r, "", "NOT ") + "(" + randomFilter(r, depth-1) + pick(r, " AND ", " OR ") + randomFilter(r, depth-1) + ")"
	}
	at := r.IntN(len(traps))
	name, value := fmt.Sprint("c", at), func() string { return pick(r, slices.Concat(traps[at].values, traps[at].others)...) }
	switch r.IntN(8) {
	case 0:
		return name + pick(r, " IS NULL", " IS NOT NULL")
	case 1:
		return name + pick(r, " IN (", " NOT IN (") + value() + ", " + value() + pick(r, ")", ")", ", NULL)")
	case 2:
		return pick(r, "c0", "c1", "c3") + pick(r, " LIKE ", " NOT LIKE ") + pick(r, "'a%'", "'A%'", "'a_%'", "'a %'", "'ä%'", "'%c'")
	case 3:
		return "starts_with(c0, " + pick(r, texts...) + ")"
	}
	return name + pick(r, " = ", " <> ", " < ", " <= ", " > ", " >= ") + value()
}

func randomQuery(r *rand.Rand) string {
	column := func() string { return fmt.Sprint("c", r.IntN(len(traps))) }
	from := " FROM " + pick(r, "t", "by_"+pick(r, splitColumns...)) + pick(r, "", " WHERE "+randomFilter(r, 2), " WHERE "+randomFilter(r, 2))
	number := pick(r, "c4", "c5", "c6", "c7", "c8")
	aggregates := fmt.Sprintf("count(*), %s(%s), %s(%s)", pick(r, "min", "max", "count"), column(), pick(r, "sum", "avg"), number)
	switch key := column(); r.IntN(7) {
	case 0:
		return "SELECT " + aggregates + from
	case 1:
		return "SELECT " + key + ", " + aggregates + from + " GROUP BY " + pick(r, key, key+", "+column(), "ROLLUP ("+key+")")
	case 2:
		return "SELECT count(DISTINCT " + key + ")" + from
	case 3:
		return "SELECT id" + from + " ORDER BY " + key + pick(r, "", " DESC") + pick(r, "", " NULLS FIRST") + ", id LIMIT 7 OFFSET 2"
	case 4:
		return "SELECT count(*) FROM (SELECT id" + from + " LIMIT 11) q"
	case 5:
		return "SELECT id FROM t WHERE " + key + " IN (SELECT " + key + from + " ORDER BY id LIMIT 2)"
	}
	return "SELECT id" + from
}

// The oracle is a copy of the rows in a table of our own, which no server helps to filter.
func TestPushdownKeepsOurMeaning(t *testing.T) {
	onBoth(t, func(t *testing.T, remote *sqldbtest.Database) {
		r := rand.New(rand.NewPCG(9, 1))
		createTraps(remote, r)
		oracle, lakes := open(t, driver.Config{Location: remote.URL.String()}), bothWays(t, remote)
		oracle.expect("CREATE TABLE t AS SELECT * FROM traps", "")
		for _, key := range splitColumns {
			oracle.expect("CREATE VIEW by_"+key+" AS SELECT * FROM t", "")
			for _, l := range lakes {
				l.expect("CREATE OR REPLACE TABLE t LOCATION 'traps'; CREATE TABLE by_"+key+" LOCATION 'traps' WITH (split_column = '"+key+"', splits = 3)", "")
			}
		}
		queries, answered, narrowed := 600, 0, 0
		if testing.Short() {
			queries = 100
		}
		for range queries {
			query := randomQuery(r)
			want, _, err := oracle.try(query)
			if err != nil {
				continue // such as a float compared with a long decimal
			}
			slices.Sort(want)
			answered++
			got, stats, err := pick(r, lakes...).try(query)
			if slices.Sort(got); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s\n got %.300s, %v\nwant %.300s", strings.ReplaceAll(query, long, "…"), fmt.Sprint(got), err, fmt.Sprint(want))
			} else if stats.RowsScanned < 120 {
				narrowed++
			}
		}
		if answered < queries*9/10 || narrowed < answered/2 {
			t.Errorf("of %d queries, %d were answered, and the server narrowed %d", queries, answered, narrowed)
		}
	})
}

func createNumbers(remote *sqldbtest.Database, rows int) {
	source := fmt.Sprintf("seq_1_to_%d", rows)
	if isPostgres(remote) {
		source = fmt.Sprintf("generate_series(1, %d) seq", rows)
	}
	remote.Exec("CREATE TABLE numbers (n int PRIMARY KEY, k int, s varchar(40))", "INSERT INTO numbers SELECT seq, seq % 3, concat('row ', seq) FROM "+source)
}

func TestServerDoesTheWork(t *testing.T) {
	onBoth(t, func(t *testing.T, remote *sqldbtest.Database) {
		createNumbers(remote, 9000)
		l := open(t, driver.Config{Location: remote.URL.String()})
		for _, c := range []struct {
			query, want string
			rowsSent    int64
		}{
			{"SELECT n FROM numbers WHERE s = 'row 77'", "77", 1},
			{"SELECT n FROM numbers WHERE s LIKE 'row 899%9'", "8999", 11},
			{"SELECT count(*) FROM (SELECT s FROM numbers WHERE k = 1 LIMIT 5) q", "5", 5},
			{"SELECT s FROM numbers ORDER BY n DESC LIMIT 1 OFFSET 1", "row 8999", 2},
			{"SELECT k, count(*), sum(n), avg(n), max(s) FROM numbers GROUP BY k ORDER BY k", "0|3000|13504500|4501.5|row 999; 1|3000|13498500|4499.5|row 997; 2|3000|13501500|4500.5|row 998", 3},
			{"SELECT count(*), sum(n) FROM numbers WHERE n < 0", "0|NULL", 1},
			{"SELECT s FROM numbers JOIN (VALUES (5), (6)) v(n) USING (n) ORDER BY n", "row 5; row 6", 2},
			{"SELECT sum(n) FROM read('numbers', split_column => 'n', splits => 5)", "40504500", 1 + 5},
			{"SELECT count(*) FROM numbers WHERE n % 2 = 0", "4500", 9000},
		} {
			if stats := l.expect(c.query, c.want); stats.RowsScanned != c.rowsSent {
				t.Errorf("%s: the server sent %d rows, want %d", c.query, stats.RowsScanned, c.rowsSent)
			}
		}
		plan, _, err := l.try("EXPLAIN SELECT k FROM numbers WHERE n > 8765")
		if _, sent, _ := strings.Cut(strings.Join(plan, "\n"), "{"); err != nil || !strings.Contains(sent, "WHERE") || strings.Contains(sent, "8765") {
			t.Errorf("the plan must show the server's SQL, with a parameter: %q, %v", plan, err)
		}
		off := open(t, driver.Config{Location: remote.URL.String(), Options: map[string]string{"pushdown": "off"}})
		if stats := off.expect("SELECT count(*) FROM numbers WHERE n = 1", "1"); stats.RowsScanned != 9000 {
			t.Errorf("with pushdown=off the server sent %d rows", stats.RowsScanned)
		}
	})
}

func TestLongListIsAppliedHere(t *testing.T) {
	onBoth(t, func(t *testing.T, remote *sqldbtest.Database) {
		createNumbers(remote, 100)
		even := make([]int, 70_000)
		for i := range even {
			even[i] = 2 * i
		}
		open(t, driver.Config{Location: remote.URL.String()}).expect("SELECT count(*) FROM numbers WHERE n IN (?) AND k = 0", "16", even)
	})
}
