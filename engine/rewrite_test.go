package engine_test

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
)

const rewriteNoReuse = "cache=off&pushdown=off&rewrite=off"

// rewriteLake returns a folder whose files are old enough to have versions.
func rewriteLake(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	rewriteAdd(t, dir, files)
	return dir
}

func rewriteAdd(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		} else if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	time.Sleep(80 * time.Millisecond)
}

// rewriteOpen has one connection, so that SHOW STATS is about the statement before it.
func rewriteOpen(t *testing.T, dir, options string, declarations ...string) *sql.DB {
	t.Helper()
	db, err := sql.Open("lakesql", dir+"?"+options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	for _, declaration := range declarations {
		if _, err := db.Exec(declaration); err != nil {
			t.Fatalf("%s: %v", declaration, err)
		}
	}
	return db
}

// rewriteRows returns sorted rows.
func rewriteRows(t *testing.T, db *sql.DB, query string) (lines []string) {
	t.Helper()
	rows, err := db.Query(query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			t.Fatal(err)
		}
		line := ""
		for i, v := range values {
			line += fmt.Sprintf("|%s=%v|", columns[i], v)
		}
		lines = append(lines, line)
	}
	if err := rows.Err(); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	slices.Sort(lines)
	return lines
}

// rewriteCompare returns the query's statistics.
func rewriteCompare(t *testing.T, db, plain *sql.DB, query string) string {
	t.Helper()
	if got, want := rewriteRows(t, db, query), rewriteRows(t, plain, query); !slices.Equal(got, want) {
		t.Errorf("%s:\n got %d rows %.600s\nwant %d rows %.600s", query, len(got), strings.Join(got, " "), len(want), strings.Join(want, " "))
	}
	return rewriteRows(t, db, "SHOW STATS")[0]
}

// rewriteEvents returns a file whose times step by 431 minutes across the turn of a year.
func rewriteEvents(file int) string {
	var text strings.Builder
	for i := file * 60; i < (file+1)*60; i++ {
		at := time.Date(2023, 12, 10, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 431 * time.Minute)
		host, status := fmt.Sprintf(`"h%d"`, i%5), fmt.Sprint([]int{200, 404, 500, 503, 200, 301, 200}[i%7])
		if i%11 == 0 {
			host = "null"
		} else if i%13 == 0 {
			status = "null"
		}
		fmt.Fprintf(&text, `{"id":%d,"ts":%q,"host":%s,"status":%s,"n":%d,"f":%s,"text":%q,"tags":["t%d","t%d"],"http":{"code":%d,"path":"p%d"}}`+"\n",
			i, at.Format(time.DateTime), host, status, i*7%23, []string{"0.0", "-0.0", "1.5"}[i%3], []string{"12", "x"}[i%2], i%2, i%3, i%4, i%3)
	}
	return text.String()
}

const (
	rewriteInner = " FROM e JOIN hosts h ON e.host = h.host "
	rewriteLeft  = " FROM e LEFT JOIN hosts h ON e.host = h.host "
	rewriteNanos = " FROM (SELECT ts::TIMESTAMP_NS AS ts FROM e) "
	rewriteZoned = " FROM (SELECT ts::TIMESTAMPTZ AS ts FROM e) "
)

var rewriteCases = []struct {
	name, options, view string
	answers, declines   []string
}{
	{name: "grouping", view: "SELECT host, status, count(*) AS c, sum(n) AS s, min(ts) AS first FROM e GROUP BY ALL",
		answers: []string{
			"SELECT * FROM v", "SELECT count(*) FROM v", "SELECT host FROM v WHERE c > 4", "SELECT count(*) FROM e",
			"SELECT upper(host), avg(n), min(ts) FROM e GROUP BY 1", "SELECT count(*), sum(n) FROM e WHERE host = 'none'",
			"SELECT status // 100, count(*) FROM e WHERE host IS NULL OR status > 400 GROUP BY 1",
			"SELECT DISTINCT host FROM e", "SELECT host, count(DISTINCT status), sum(n) FROM e GROUP BY 1",
			"SELECT host, status, grouping(host), count(*) FROM e GROUP BY CUBE (host, status)",
			"SELECT host, count(*) FROM e WHERE status = 1 GROUP BY ROLLUP (host)",
			"SELECT host, count(*) FROM e WHERE part = 1 GROUP BY 1",
			"SELECT host, rank() OVER (ORDER BY sum(n)) FROM e GROUP BY 1",
			"SELECT team, c FROM hosts JOIN (SELECT host, count(*) AS c FROM e GROUP BY 1) USING (host)",
			"SELECT count(*) FROM hosts GROUP BY team UNION ALL SELECT count(*) FROM e",
			"SELECT a.c, b.c FROM v a JOIN v b ON a.host = b.host AND a.status < b.status",
			"WITH w AS (SELECT host, sum(n) AS s FROM e GROUP BY 1) SELECT * FROM w WHERE s = (SELECT max(s) FROM w)",
			"SELECT list_transform([1, 2], x -> x + status), count(*) FROM e GROUP BY 1",
		},
		declines: []string{
			"SELECT host, max(n) FROM e GROUP BY 1", "SELECT n, count(*) FROM e GROUP BY 1", "SELECT count(*) FROM e WHERE n > 3",
			"SELECT count(status) FROM e", "SELECT sum(DISTINCT n) FROM e", "SELECT count(*) FILTER (WHERE n > 3) FROM e",
			"SELECT count(*) FROM (SELECT host FROM e LIMIT 7)", "SELECT count(*) FROM e, hosts", "SELECT host, status FROM e",
		}},
	{name: "no keys", view: "SELECT count(*) AS c, sum(n) AS s FROM e WHERE id > 150",
		answers: []string{"SELECT * FROM v", "SELECT count(*) FROM e WHERE id > 150 AND part = 2"}, declines: []string{"SELECT count(*) FROM e"}},
	{name: "implication", view: "SELECT status, count(*) AS c FROM e WHERE status >= 404 AND status NOT IN (410, 503) GROUP BY 1",
		answers: []string{
			"SELECT count(*) FROM e WHERE status = 500", "SELECT count(*) FROM e WHERE status IN (404, 500)", "SELECT count(*) FROM e WHERE status > 503",
			"SELECT count(*) FROM e WHERE status > 404 AND status NOT IN (410, 500, 503)", "SELECT count(*) FROM e WHERE status = 404 OR status > 600",
			"SELECT count(*) FROM e WHERE status BETWEEN 411 AND 502", "SELECT count(*) FROM e WHERE status > 404 AND status <> 410 AND status <> 503",
		},
		declines: []string{
			"SELECT count(*) FROM e WHERE status >= 503", "SELECT count(*) FROM e WHERE status IN (301, 500)", "SELECT count(*) FROM e WHERE status <> 200",
			"SELECT count(*) FROM e WHERE status = 500 OR status IS NULL", "SELECT count(*) FROM e WHERE status NOT IN (410, 503)",
			"SELECT count(*) FROM e WHERE status > 404 AND status NOT IN (410, 500)", "SELECT count(*) FROM e WHERE status < 404",
		}},
	{name: "hours", view: "SELECT date_trunc('hour', ts) AS hour, count(*) AS c FROM e GROUP BY 1",
		answers: []string{
			"SELECT date_trunc('week', ts), count(*) FROM e GROUP BY 1", "SELECT ts::DATE, count(*) FROM e GROUP BY 1",
			"SELECT year(ts), dayname(ts), extract(hour FROM ts), count(*) FROM e GROUP BY ALL", "SELECT time_bucket(INTERVAL 7 HOUR, ts), count(*) FROM e GROUP BY 1",
			"SELECT count(*) FROM e WHERE ts >= '2023-12-10 07:00:00' AND ts < '2024-01-02'", "SELECT * FROM v WHERE hour > '2024-01-01 10:30:00'",
			"SELECT count(*) FROM e WHERE ts <= 'infinity'",
		},
		declines: []string{
			"SELECT minute(ts), count(*) FROM e GROUP BY 1", "SELECT time_bucket(INTERVAL 90 MINUTE, ts), count(*) FROM e GROUP BY 1",
			"SELECT count(*) FROM e WHERE ts > '2023-12-10 07:00:00'", "SELECT count(*) FROM e WHERE ts <= '2023-12-10 07:00:00'",
			"SELECT time_bucket(INTERVAL 1 DAY, ts, INTERVAL 30 MINUTE), count(*) FROM e GROUP BY 1",
		}},
	{name: "weeks", view: "SELECT date_trunc('week', ts) AS week, count(*) AS c FROM e GROUP BY 1",
		answers:  []string{"SELECT time_bucket(INTERVAL 14 DAY, ts), week(ts), count(*) FROM e GROUP BY ALL", "SELECT count(*) FROM e WHERE ts >= '2024-01-08'"},
		declines: []string{"SELECT month(ts), count(*) FROM e GROUP BY 1", "SELECT count(*) FROM e WHERE ts >= '2024-01-07'"}},
	{name: "dates", view: "SELECT ts::DATE AS day, count(*) AS c FROM e GROUP BY 1",
		answers:  []string{"SELECT date_trunc('quarter', ts), count(*) FROM e GROUP BY 1", "SELECT * FROM v WHERE day = '2024-01-03'"},
		declines: []string{"SELECT hour(ts), count(*) FROM e GROUP BY 1"}},
	{name: "nanoseconds", view: "SELECT date_trunc('hour', ts) AS hour, count(*) AS c" + rewriteNanos + "GROUP BY 1",
		answers:  []string{"SELECT date_trunc('day', ts), count(*)" + rewriteNanos + "GROUP BY 1"},
		declines: []string{"SELECT count(*)" + rewriteNanos + "WHERE ts >= TIMESTAMP_NS '2023-12-10 00:00:00.000000001'"}},
	{name: "zone", options: "time_zone=Asia/Kolkata", view: "SELECT time_bucket(INTERVAL 1 HOUR, ts) AS hour, count(*) AS c" + rewriteZoned + "GROUP BY 1",
		answers: []string{"SELECT * FROM v"}, declines: []string{"SELECT hour(ts), count(*)" + rewriteZoned + "GROUP BY 1"}},
	{name: "equal keys that differ", view: "SELECT f, to_days(30 * (id % 2)::INT) + to_months(1 - (id % 2)::INT) AS span, count(*) AS c FROM e GROUP BY ALL",
		answers: []string{"SELECT f > 1, count(*) FROM e WHERE f < 7 GROUP BY 1"},
		declines: []string{
			"SELECT f::VARCHAR, count(*) FROM e GROUP BY 1", "SELECT count(*) FROM e WHERE atan2(f, -1) < 0",
			"SELECT month(to_days(30 * (id % 2)::INT) + to_months(1 - (id % 2)::INT)), count(*) FROM e GROUP BY 1",
		}},
	{name: "constant keys", view: "SELECT 'h.' AS pattern, host, count(*) AS c FROM e GROUP BY 1, 2",
		answers: []string{"SELECT regexp_matches(host, 'h.'), count(*) FROM e GROUP BY 1"}},
	{name: "guarded cast", view: "SELECT text, count(*) AS c FROM e GROUP BY 1",
		answers: []string{"SELECT text::INT, count(*) FROM e WHERE text <> 'x' AND text::INT > 3 GROUP BY 1"}},
	{name: "inner join", view: "SELECT team, e.host, count(*) AS c" + rewriteInner + "GROUP BY ALL",
		answers: []string{
			"SELECT team, count(*) FROM hosts h, e WHERE h.host = e.host GROUP BY 1", "SELECT * FROM v WHERE host = 'h1'",
			"SELECT h.host, count(*)" + rewriteInner + "GROUP BY 1", "SELECT count(*)" + rewriteLeft + "WHERE team = 'red'",
		},
		declines: []string{"SELECT count(*) FROM e", "SELECT team, count(*)" + rewriteLeft + "GROUP BY 1", "SELECT count(*) FROM e JOIN hosts h ON e.host < h.host"}},
	{name: "left join", view: "SELECT team, e.host, count(*) AS c" + rewriteLeft + "GROUP BY ALL",
		answers: []string{
			"SELECT * FROM v WHERE host IN ('h1', 'h4')", "SELECT * FROM v WHERE team = 'red'", "SELECT * FROM v WHERE team IS NULL",
			"SELECT * FROM v WHERE team IS NOT NULL AND host > 'h0'", "SELECT team, count(*) FROM hosts h RIGHT JOIN e ON h.host = e.host GROUP BY 1",
		},
		declines: []string{
			"SELECT count(*) FROM e", "SELECT team, count(*)" + rewriteInner + "GROUP BY 1", "SELECT team, count(*)" + rewriteLeft + "AND team = 'red' GROUP BY 1",
			"SELECT team, count(*)" + rewriteLeft + "AND h.host = 'h1' GROUP BY 1", "SELECT team, count(*)" + rewriteLeft + "AND e.host = 'h1' GROUP BY 1",
			"SELECT count(*) FROM hosts h LEFT JOIN e ON e.host = h.host", "SELECT count(*) FROM e FULL JOIN hosts h ON e.host = h.host",
			"SELECT team, count(*) FROM e LEFT JOIN (SELECT host, coalesce(team, '?') AS team FROM hosts) h ON e.host = h.host GROUP BY 1",
		}},
	{name: "lookup first", view: "SELECT h.host, team, count(*) AS c FROM hosts h RIGHT JOIN e ON e.host = h.host GROUP BY ALL",
		answers:  []string{"SELECT e.host, count(*)" + rewriteInner + "GROUP BY 1", "SELECT * FROM v WHERE upper(team) LIKE 'R%'", "SELECT team, count(*)" + rewriteLeft + "GROUP BY 1"},
		declines: []string{"SELECT e.host, count(*)" + rewriteLeft + "GROUP BY 1", "SELECT count(*) FROM hosts h LEFT JOIN e ON e.host = h.host"}},
	{name: "join on a partition", view: "SELECT count(*) AS c FROM e JOIN parts USING (part)",
		answers: []string{"SELECT count(*) FROM e JOIN parts USING (part) WHERE part = 1"}, declines: []string{"SELECT count(*) FROM e JOIN parts USING (part) WHERE size = 5"}},
	{name: "padded expression", view: "SELECT coalesce(team, '?') AS team, count(*) AS c" + rewriteLeft + "GROUP BY 1",
		answers: []string{"SELECT * FROM v WHERE team = '?'"}, declines: []string{"SELECT count(*)" + rewriteInner + "WHERE coalesce(team, '?') = '?'"}},
	{name: "semi join", view: "SELECT host, count(*) AS c FROM e WHERE host IN (SELECT host FROM hosts) GROUP BY 1",
		answers:  []string{"SELECT * FROM v WHERE host = 'h1'", "SELECT count(*) FROM e WHERE host IN (SELECT host FROM hosts)"},
		declines: []string{"SELECT count(*) FROM e WHERE host NOT IN (SELECT host FROM hosts)", "SELECT count(*) FROM e WHERE host IN (SELECT team FROM hosts)"}},
	{name: "self join", view: "SELECT a.host, count(*) AS c FROM e a JOIN e b ON a.id = b.n GROUP BY 1",
		answers: []string{"SELECT * FROM v"}, declines: []string{"SELECT b.host, count(*) FROM e a JOIN e b ON a.id = b.n GROUP BY 1", "SELECT count(*) FROM e"}},
	{name: "distinct", view: "SELECT host, count(DISTINCT n) AS a, count(DISTINCT status) AS b, sum(id) AS s FROM e GROUP BY 1",
		answers:  []string{"SELECT * FROM v", "SELECT count(DISTINCT n), count(DISTINCT status), sum(id) FROM e"},
		declines: []string{"SELECT count(DISTINCT n), count(DISTINCT id) FROM e"}},
	{name: "grouping sets", view: "SELECT host, status, count(DISTINCT n) AS c FROM e GROUP BY ROLLUP (host, status)",
		answers:  []string{"SELECT * FROM v", "SELECT * FROM v WHERE host IS NULL"},
		declines: []string{"SELECT host, status, count(DISTINCT n) FROM e GROUP BY ROLLUP (status, host)"}},
	{name: "states", view: "SELECT host, approx_count_distinct(n) AS a, median(n) AS m, round(stddev(n), 6) AS d, list(id ORDER BY id) AS l, arg_max(n, id) AS x FROM e GROUP BY 1",
		answers:  []string{"SELECT * FROM v", "SELECT approx_count_distinct(n), median(n), list(id ORDER BY id), arg_max(n, id) FROM e"},
		declines: []string{"SELECT list(id ORDER BY id DESC) FROM e", "SELECT list(id) FROM e"}},
	{name: "nested", view: "SELECT http.code AS code, http.path AS path, tag, count(*) AS c FROM e, unnest(tags) AS u(tag) GROUP BY ALL",
		answers: []string{"SELECT tag, count(*) FROM e, unnest(tags) AS u(tag) WHERE http.code > 1 GROUP BY 1"}, declines: []string{"SELECT count(*) FROM e"}},
	{name: "lambdas", view: "SELECT tags, list_transform(tags, y -> y) AS same, count(*) AS c FROM e GROUP BY ALL",
		answers: []string{"SELECT list_transform(tags, x -> list_transform(tags, y -> x)), count(*) FROM e GROUP BY 1"}},
	{name: "rows", view: "SELECT id, n * 2 AS twice, http, team" + rewriteLeft + "WHERE status = 200",
		answers: []string{
			"SELECT * FROM v", "SELECT count(*) FROM v", "SELECT http.path FROM v WHERE twice > 9", "SELECT id FROM v WHERE team = 'red'",
			"SELECT n * 2 > 9, max(n * 2), count(*) FILTER (WHERE team = 'red')" + rewriteLeft + "WHERE status = 200 GROUP BY 1",
			"SELECT id" + rewriteLeft + "WHERE status = 200 ORDER BY id DESC LIMIT 3",
		},
		declines: []string{"SELECT max(n)" + rewriteLeft + "WHERE status = 200", "SELECT max(id)" + rewriteLeft}},
}

// TestRewrite asks each query once while the view is whole, and once when one of its files has been replaced and another added.
// It also asks a DB that has only the cache.
func TestRewrite(t *testing.T) {
	for _, c := range rewriteCases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			dir := rewriteLake(t, map[string]string{
				"e/part=0/a.json": rewriteEvents(0), "e/part=1/a.json": rewriteEvents(1), "e/part=2/a.json": rewriteEvents(2),
				"parts.csv": "part,size\n1,5\n1,6\n2,5\n", "hosts.csv": "host,team\nh0,red\nh1,red\nh1,blue\nh2,\nh9,green\n",
			})
			db := rewriteOpen(t, dir, "cache=off&"+c.options, "CREATE MATERIALIZED VIEW v WITH (refresh = 'manual') AS "+c.view)
			plain := rewriteOpen(t, dir, rewriteNoReuse+"&"+c.options, "CREATE VIEW v AS "+c.view)
			partials := rewriteOpen(t, dir, c.options, "CREATE VIEW v AS "+c.view)
			for _, changed := range []bool{false, true} {
				if changed {
					rewriteAdd(t, dir, map[string]string{"e/part=0/a.json": rewriteEvents(3), "e/part=1/b.json": rewriteEvents(4)})
				}
				for i, query := range slices.Concat(c.answers, c.declines) {
					rewriteCompare(t, partials, plain, query)
					want := i < len(c.answers) && (!changed || c.name != "self join") // every file is also looked up there
					if got := strings.Contains(rewriteCompare(t, db, plain, query), "|view=v|"); got != want {
						t.Errorf("%s: answered by the view: %v, want %v (files changed: %v)", query, got, want, changed)
					}
				}
			}
		})
	}
}

func TestRewriteFollowsTheClock(t *testing.T) {
	dir := rewriteLake(t, map[string]string{"e/a.json": rewriteEvents(0), "e/b.json": rewriteEvents(1)})
	var days atomic.Int64
	clock := func() time.Time { return time.Date(2024, 1, 1+int(days.Load()), 0, 0, 0, 0, time.UTC) }
	open := func(options map[string]string) *sql.DB {
		connector, err := driver.NewConnector(driver.Config{Location: dir, Options: options, Clock: clock})
		if err != nil {
			t.Fatal(err)
		}
		db := sql.OpenDB(connector)
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	db, plain := open(nil), open(map[string]string{"cache": "off", "pushdown": "off", "rewrite": "off"})
	queries := []string{"SELECT min(age(ts)) FROM e"}
	for i, view := range []string{
		"SELECT max(age(ts)) AS oldest FROM e", "SELECT id, age(ts) AS old FROM e",
		"SELECT ts::DATE AS day, count(*) AS c FROM e WHERE ts >= current_date - 7 GROUP BY 1", "SELECT id FROM e WHERE age(ts) > INTERVAL 3 DAY",
	} {
		rewriteRows(t, db, fmt.Sprintf("CREATE MATERIALIZED VIEW v%d AS %s", i, view))
		rewriteRows(t, plain, fmt.Sprintf("CREATE VIEW v%d AS %s", i, view))
		queries = append(queries, fmt.Sprint("SELECT * FROM v", i))
	}
	for _, day := range []int64{0, 1, 9, -5} {
		days.Store(day)
		for _, query := range queries {
			rewriteCompare(t, db, plain, query)
		}
	}
}

// rewriteValues has awkward values of each type that is not nested.
var rewriteValues = map[string][]string{
	"BOOLEAN": {"true", "false"}, "TINYINT": {"-128", "127", "0"}, "SMALLINT": {"-32768", "32767"}, "INTEGER": {"-2147483648", "2147483647"},
	"BIGINT": {"-9223372036854775808", "9223372036854775807", "0"}, "UTINYINT": {"0", "255"}, "USMALLINT": {"0", "65535"}, "UINTEGER": {"0", "4294967295"},
	"UBIGINT": {"1", "18446744073709551615", "9223372036854775808"}, "HUGEINT": {"-170141183460469231731687303715884105727", "18446744073709551616", "-1"},
	"FLOAT": {"0.1", "nan", "-0.0", "0.0", "inf"}, "DOUBLE": {"-0.0", "nan", "0.0", "-inf", "5e-324"},
	"DECIMAL(9,2)": {"-9999999.99", "0.01"}, "DECIMAL(38,10)": {"-9999999999999999999999999999.9999999999", "0.0000000001"},
	"VARCHAR": {"", "é", "a", strings.Repeat("long", 300)}, "BLOB": {"", "abc"}, "UUID": {"00000000-0000-0000-0000-000000000001", "ffffffff-ffff-ffff-ffff-ffffffffffff"},
	"DATE": {"0001-01-01", "9999-12-31", "1969-12-31"}, "TIME": {"00:00:00", "23:59:59.999999"},
	"TIMESTAMP": {"1969-12-31 23:59:59.999999", "0001-01-01 00:00:00", "9999-12-31 00:00:00"}, "TIMESTAMP_NS": {"1969-12-31 23:59:59.999999999", "2024-01-01 00:00:00.000000001"},
	"TIMESTAMPTZ": {"2024-01-01 00:00:00+05:30", "1900-01-01 00:00:00+00"}, "INTERVAL": {"1 month", "30 days", "-1 microsecond", "720 hours"},
}

// rewriteTyped returns a lake with a file for each value, one for NULL, one for all and one without rows, and a declaration of it as t.
func rewriteTyped(t *testing.T, kind string) (dir, declaration string) {
	t.Helper()
	files := map[string]string{"data/null.json": `{"id":-1,"x":null}` + "\n", "data/empty.json": ""}
	files["data/all.json"] = files["data/null.json"]
	for i, value := range rewriteValues[kind] {
		line := fmt.Sprintf(`{"id":%d,"x":%q}`+"\n", i, value)
		files[fmt.Sprintf("data/%d.json", i)], files["data/all.json"] = line, files["data/all.json"]+line
	}
	return rewriteLake(t, files), fmt.Sprintf("CREATE TABLE t LOCATION 'data/' WITH (format = 'json', columns = {'id': 'INTEGER', 'x': '%s'})", kind)
}

func TestStoredViewsKeepEveryType(t *testing.T) {
	const nested = "id, x, x::VARCHAR AS text, NULL AS nothing, [x, NULL] AS list, CASE WHEN id > 0 THEN [[x], [], NULL] END AS lists, " +
		"CASE WHEN id <> 1 THEN {'b': x, 'a': [{'c': x}, NULL]} END AS struct, map(['k'], [x]) AS map, to_json([id]) AS json, [] AS empty, {'k': 1} AS constant"
	for _, kind := range rewriteKinds() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			dir, declaration := rewriteTyped(t, kind)
			state := "cache=off&state=" + t.TempDir()
			writer, plain := rewriteOpen(t, dir, state, declaration), rewriteOpen(t, dir, rewriteNoReuse, declaration)
			for _, view := range []string{
				"SELECT " + nested + " FROM t", "SELECT " + nested + " FROM t QUALIFY count(*) OVER () > 0",
				"SELECT id, x, min(x) AS low, count(DISTINCT x) AS c, list(x ORDER BY id) AS l FROM t GROUP BY ALL",
			} {
				rewriteRows(t, writer, "CREATE OR REPLACE MATERIALIZED VIEW v AS "+view)
				rewriteRows(t, plain, "CREATE OR REPLACE VIEW v AS "+view)
				if stats := rewriteCompare(t, rewriteOpen(t, dir, state), plain, "SELECT *, x::VARCHAR FROM v"); !strings.Contains(stats, "|view=v|") || !strings.Contains(stats, "|rows_scanned=0|") {
					t.Errorf("%s: not read from the view: %s", view, stats)
				}
			}
		})
	}
}

func TestIndexesKeepEveryRow(t *testing.T) {
	for _, kind := range rewriteKinds() {
		values := rewriteValues[kind]
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			dir, declaration := rewriteTyped(t, kind)
			conditions := []string{"x IS NULL", "x IS NOT NULL"}
			for _, value := range values[:sized(len(values), 2)] {
				for _, form := range []string{"x = %s", "x <> %s", "x < %s", "x <= %s", "x > %s", "x >= %s", "x IN (%s, %s)", "x NOT IN (%s, %s)"} {
					form = strings.Replace(form, ", %s", fmt.Sprintf(", '%s'::%s", values[0], kind), 1)
					conditions = append(conditions, fmt.Sprintf(form, fmt.Sprintf("'%s'::%s", value, kind)))
				}
			}
			plain := rewriteOpen(t, dir, rewriteNoReuse, declaration)
			for _, index := range []string{"MINMAX", "VALUES", "BLOOM"} {
				db := rewriteOpen(t, dir, "", declaration, "CREATE SKIPPING INDEX ON t (x "+index+")")
				for _, condition := range conditions {
					rewriteCompare(t, db, plain, "SELECT id FROM t WHERE "+condition)
					rewriteCompare(t, db, plain, "SELECT count(*) FROM t WHERE "+condition)
				}
				query := fmt.Sprintf("SELECT x FROM t WHERE x = '%s'::%s", values[len(values)-1], kind)
				if stats := rewriteCompare(t, db, plain, query); strings.Contains(stats, fmt.Sprintf("|rows_scanned=%d|", 2*len(values)+2)) {
					t.Errorf("%s: the %s index skipped nothing: %s", query, index, stats)
				}
			}
		})
	}
}

func rewriteKinds() []string {
	return slices.Sorted(maps.Keys(rewriteValues))[:sized(len(rewriteValues), 3)]
}
