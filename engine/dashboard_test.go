package engine_test

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
)

// chartBuckets gives, for each width, what charts group by at that width. ts stands for the column.
var chartBuckets = []struct {
	width   string
	buckets []string
}{
	{"1 SECOND", []string{"DATE_ADD(DATE(ts), INTERVAL (HOUR(ts)*60*60 + MINUTE(ts)*60 + SECOND(ts)) SECOND)"}},
	{"1 MINUTE", []string{
		"DATE_ADD(DATE(ts), INTERVAL (HOUR(ts)*60 + MINUTE(ts)) MINUTE)",
		"STR_TO_DATE(DATE_FORMAT(CAST(ts AS datetime), '%Y-%m-%d %H:%i'), '%Y-%m-%d %H:%i')",
	}},
	{"5 MINUTE", []string{
		"UNIX_TIMESTAMP(ts) DIV 300 * 300", "FLOOR(UNIX_TIMESTAMP(ts) / 600) * 600", "UNIX_TIMESTAMP(ts) - UNIX_TIMESTAMP(ts) % 900",
		"FROM_UNIXTIME(UNIX_TIMESTAMP(ts) * 1000 DIV 300000 * 300)",
	}},
	{"1 HOUR", []string{
		"DATE_ADD(DATE(ts), INTERVAL HOUR(ts) HOUR)", "STR_TO_DATE(DATE_FORMAT(CAST(ts AS datetime), '%Y-%m-%d %H'), '%Y-%m-%d %H')",
		"ADDDATE(DATE_FORMAT(ts, '%Y-%m-%d %H:00:00'), INTERVAL 0 SECOND)", "HOUR(ts)",
	}},
	{"1 DAY", []string{
		"DATE(ts)", "DATE(DATE_SUB(ts, INTERVAL DAYOFWEEK(ts) - 1 DAY))", "STR_TO_DATE(CONCAT(YEARWEEK(ts), ' Sunday'), '%X%V %W')", "DAYOFWEEK(ts)",
	}},
	{"1 WEEK", []string{
		"DATE(DATE_SUB(ts, INTERVAL DAYOFWEEK(DATE_SUB(ts, INTERVAL 1 DAY)) - 1 DAY))", "WEEK(ts, 3)",
		"DATE_ADD(STR_TO_DATE(CONCAT(YEARWEEK(DATE_ADD(ts, INTERVAL -1 DAY)), ' Sunday'), '%X%V %W'), INTERVAL 1 DAY)",
	}},
	{"1 MONTH", []string{
		"DATE(DATE_SUB(ts, INTERVAL DAYOFMONTH(ts) - 1 DAY))", "STR_TO_DATE(CONCAT(DATE_FORMAT(ts, '%Y-%m'), '-01'), '%Y-%m-%d')", "EXTRACT(YEAR_MONTH FROM ts)",
	}},
	{"3 MONTH", []string{
		"MAKEDATE(YEAR(ts), 1) + INTERVAL QUARTER(ts) QUARTER - INTERVAL 1 QUARTER",
		"STR_TO_DATE(CONCAT(YEAR(ts), '-', (QUARTER(ts) * 3) - 2, '-01'), '%Y-%m-%d')",
	}},
	{"1 YEAR", []string{"DATE(DATE_SUB(ts, INTERVAL DAYOFYEAR(ts) - 1 DAY))", "MAKEDATE(YEAR(ts), 1)"}},
}

// lakeOfSeasons has 12 files of 40 days from October 2025 on. A row's time has any number of nanoseconds.
func lakeOfSeasons(t *testing.T) folder {
	f, start := folder(t.TempDir()), time.Date(2025, 10, 1, 0, 0, 0, 0, time.UTC)
	for file := range 12 {
		f.put(fmt.Sprintf("r/%02d.parquet", file), readings(start.AddDate(0, 0, 40*file), 4*time.Hour-7654321987, 240, 30))
	}
	settle()
	return f
}

// withAndWithoutViews returns two databases in MySQL's dialect over one lake. A cached result would name the view that once gave it.
func withAndWithoutViews(t *testing.T, f folder, zone string) (db, plain *sql.DB) {
	options := string(f) + "?dialect=mysql&time_zone=" + zone
	return open(t, options+"&cache=off"), open(t, options+"&rewrite=off&pushdown=off")
}

func viewBy(t *testing.T, db *sql.DB, key string) {
	t.Helper()
	run(t, db, "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT "+key+" AS bucket, host, COUNT(*) AS c, SUM(n) AS s FROM r GROUP BY 1, 2")
}

func agree(t *testing.T, db, plain *sql.DB, query string) driver.Stats {
	t.Helper()
	want, _, err := fetch(t.Context(), plain, query, nil)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return expect(t, db, query, want)
}

const (
	raggedRange = "ts >= STR_TO_DATE('2025-10-20 10:11:12.500000', '%Y-%m-%d %H:%i:%s.%f') AND ts < FROM_UNIXTIME(1798700000.5)"
	seriesLimit = " INNER JOIN (SELECT host AS host__, sum(n) AS mme_inner__ FROM lake.r WHERE " + raggedRange +
		" GROUP BY host ORDER BY mme_inner__ DESC, 1 LIMIT 3) AS series_limit ON host = host__"
)

func TestChartsAreAnsweredFromBuckets(t *testing.T) {
	f := lakeOfSeasons(t)
	for _, c := range []struct{ zone, column, key, finest string }{
		{"UTC", "ts", "time_bucket(INTERVAL %s, ts)", "1 YEAR"},
		{"UTC", "ns", "time_bucket(INTERVAL %s, ns)", "1 YEAR"},
		{"America/New_York", "ts", "time_bucket(INTERVAL %s, ts)", "1 YEAR"},
		{"America/New_York", "tz", "time_bucket(INTERVAL %s, tz)", "1 HOUR"}, // wider ones have their edges at midnight in UTC
		{"Asia/Kolkata", "tz", "time_bucket(INTERVAL %s, tz)", "5 MINUTE"},
	}[sized(0, 4):] {
		t.Run(c.zone+" "+c.column, func(t *testing.T) {
			t.Parallel()
			db, plain := withAndWithoutViews(t, f, c.zone)
			for own, view := range chartBuckets {
				viewBy(t, db, fmt.Sprintf(c.key, view.width))
				for at, chart := range chartBuckets {
					answers := at == own || at > own && view.width != "1 WEEK"
					for _, bucket := range chart.buckets {
						// As Superset does, the bucket takes the column's name.
						query := func(rest string) string {
							return strings.NewReplacer("(ts", "("+c.column, " ts", " "+c.column).Replace("SELECT " + bucket + " AS ts, host, AVG(n) FROM lake.r" + rest + " GROUP BY " + bucket + ", host")
						}
						if stats := agree(t, db, plain, query("")); answers != (stats.View == "v") || answers && stats.FilesRead > 0 {
							t.Errorf("%s from %s: the view was %q, and %d files were read", bucket, view.width, stats.View, stats.FilesRead)
						}
						if !answers || at > own+1 {
							continue
						}
						for _, rest := range []string{" WHERE " + raggedRange + " AND host <> 'h1'", seriesLimit + " WHERE " + raggedRange} {
							stats := agree(t, db, plain, query(rest))
							if scans := int64(strings.Count(rest, "WHERE")); stats.View != "v" || stats.FilesRead > 2*scans || own < 4 && stats.RowGroupsRead > 2*scans {
								t.Errorf("%s from %s: the view was %q; %d files and %d row groups were read", query(rest), view.width, stats.View, stats.FilesRead, stats.RowGroupsRead)
							}
						}
					}
				}
				if view.width == c.finest {
					break
				}
			}
		})
	}
}

func TestRaggedRangeWithinOneFile(t *testing.T) {
	f := folder(t.TempDir())
	f.put("r/all.parquet", readings(epoch, time.Minute, 6000, 60))
	settle()
	db, plain := withAndWithoutViews(t, f, "UTC")
	viewBy(t, db, "time_bucket(INTERVAL 1 HOUR, ts)")
	stats := agree(t, db, plain, "SELECT DATE(ts), SUM(n) FROM r WHERE ts > '2026-03-01 03:20:00' AND ts <= '2026-03-04 17:45:00' GROUP BY 1")
	if stats.View != "v" || stats.RowGroupsRead != 2 {
		t.Errorf("the view was %q, and %d row groups were read", stats.View, stats.RowGroupsRead)
	}
}

func TestViewByTheZonesOwnDays(t *testing.T) {
	db, plain := withAndWithoutViews(t, lakeOfSeasons(t), "America/New_York")
	for _, key := range []string{"time_bucket(INTERVAL 1 DAY, tz, 'America/New_York')", "date_trunc('day', tz)", "DATE(tz)"} {
		viewBy(t, db, key)
		for _, query := range []string{
			"SELECT DATE(DATE_SUB(tz, INTERVAL DAYOFMONTH(tz) - 1 DAY)), COUNT(*) FROM r GROUP BY 1",
			"SELECT host, COUNT(*) FROM r WHERE YEAR(tz) = 2026 AND DATE(tz) > '2026-03-08' GROUP BY 1",
		} {
			if stats := agree(t, db, plain, query); stats.View != "v" || stats.FilesRead > 0 {
				t.Errorf("%s from %s: the view was %q, and %d files were read", query, key, stats.View, stats.FilesRead)
			}
		}
	}
}

func TestChartUnderARowPolicy(t *testing.T) {
	f := lakeOfSeasons(t)
	s := openSite(t, f, "dialect=mysql", `CREATE MATERIALIZED VIEW v AS SELECT time_bucket(INTERVAL 1 HOUR, ts), host, SUM(n) FROM r GROUP BY 1, 2;
		CREATE USER ann IDENTIFIED BY 'a long password'; GRANT SELECT ON r TO ann; CREATE POLICY few ON r TO ann USING (host IN ('h1', 'h2', 'h3', 'h4'))`)
	chart := "SELECT DATE_ADD(DATE(ts), INTERVAL HOUR(ts) HOUR) AS ts, host, SUM(n) FROM r" + seriesLimit + " WHERE " + raggedRange +
		" GROUP BY DATE_ADD(DATE(ts), INTERVAL HOUR(ts) HOUR), host ORDER BY 1, 2"
	ann := s.as("ann")
	got, stats := ann.run(chart), ann.run("SHOW STATS")
	want := s.admin.run("SET rewrite = 'off'; WITH allowed AS (SELECT * FROM r WHERE host <> 'h0') " + strings.NewReplacer("FROM r", "FROM allowed", "lake.r", "allowed").Replace(chart))
	if got != want || !strings.HasPrefix(stats, "miss v ") {
		t.Errorf("the statistics are %s\n got %.200s\nwant %.200s", stats, got, want)
	}
}

// randomBucket returns a function of a time that may or may not keep still for some while.
func randomBucket(random *rand.Rand, column string) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	e := column
	for range random.IntN(3) {
		e = strings.ReplaceAll(pick("CAST(@ AS DATETIME)", "(@ + INTERVAL 90 MINUTE)", "(@ - INTERVAL 1 DAY)", "(@ + INTERVAL 1 MONTH)", "@::TIMESTAMPTZ",
			"DATE_SUB(@, INTERVAL WEEKDAY(@) DAY)", "DATE_SUB(@, INTERVAL DAY(@) HOUR)", "DATE_SUB(@, INTERVAL MINUTE(@) MINUTE)", "DATE_ADD(@, INTERVAL n % 2 DAY)",
			"date_trunc('hour', @)", "date_trunc('week', @)", "time_bucket(INTERVAL 14 MINUTE, @)", "time_bucket(INTERVAL 4 HOUR, @)"), "@", e)
	}
	n := pick("300", "420", "1800", "3600", "86400", "604800")
	return strings.ReplaceAll(pick("DATE(@)", "HOUR(@)", "MONTH(@)", "YEARWEEK(@, 3)", "DATE_FORMAT(@, '%d %p')", "date_trunc('day', @)", "UNIX_TIMESTAMP(@) DIV "+n,
		"FLOOR(UNIX_TIMESTAMP(@) / "+n+")", "(UNIX_TIMESTAMP(@) + 1800) DIV "+n, "UNIX_TIMESTAMP(@) - UNIX_TIMESTAMP(@) % "+n, "CEIL(UNIX_TIMESTAMP(@) / "+n+")"), "@", e)
}

// Whatever a view is thought to answer, it must answer rightly: also before 1970, at the infinities and where clocks are set.
func TestRandomBucketsAgreeWithoutViews(t *testing.T) {
	random := rand.New(rand.NewPCG(*modelSeed, 4))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	answered, asked := 0, 0
	for _, start := range []time.Time{time.Date(1969, 12, 20, 0, 0, 0, 0, time.UTC), time.Date(2026, 3, 20, 0, 0, 0, 0, time.UTC)} {
		f := folder(t.TempDir())
		for file := range 4 {
			f.put(fmt.Sprintf("r/%d.parquet", file), readings(start.AddDate(0, 0, 5*file).Add(-400), 15*time.Minute+time.Duration(file%2)*1234567891, 480, 100))
		}
		settle()
		for _, zone := range []string{"UTC", "Europe/Berlin", "Australia/Lord_Howe", "%2B05:45"} {
			db, plain := withAndWithoutViews(t, f, zone)
			for range 4 {
				column := pick("ts", "tz", "ns")
				key := fmt.Sprintf("time_bucket(INTERVAL %s, %s)", pick("5 MINUTE", "7 MINUTE", "30 MINUTE", "1 HOUR", "2 HOUR", "1 DAY", "1 WEEK"), column)
				viewBy(t, db, pick(key, key, key, "DATE("+column+")", "date_trunc('hour', "+column+")", "time_bucket(INTERVAL "+pick("1 DAY", "24 HOUR", "1 HOUR")+", tz, 'Europe/Berlin')"))
				for range sized(25, 3) {
					e := randomBucket(random, column)
					bound := func(op string) string {
						at := start.Add(time.Duration(random.IntN(20*96)) * 15 * time.Minute).Truncate([]time.Duration{1, time.Hour, 24 * time.Hour}[random.IntN(3)])
						return fmt.Sprintf(pick("%s", "%s", "DATE(%s)"), column) + op + pick(" ", "= ") + "'" + at.Format(time.DateTime) + "'"
					}
					from := pick("r", "r", "r JOIN (SELECT 'h1' AS h UNION ALL SELECT 'h1' UNION ALL SELECT 'h3') j ON host = h", "r LEFT JOIN (SELECT 'h2' AS h LIMIT 1) j ON host >= h")
					where := pick("TRUE", bound(" >"), bound(" <"), bound(" >")+" AND "+bound(" <"), "host IN (SELECT 'h1' LIMIT 1) AND "+bound(" >"))
					if asked++; agree(t, db, plain, "SELECT "+e+", COUNT(*), SUM(n) FROM "+from+" /* "+zone+" */ WHERE "+where+" GROUP BY 1").View != "" {
						answered++
					}
				}
			}
		}
	}
	if answered < asked/5 {
		t.Errorf("views answered only %d of %d queries", answered, asked)
	}
	t.Logf("views answered %d of %d queries", answered, asked)
}

// CEIL gives -0 for the week before 1970 and 0 for its last instant. They make one group, whose key is 0 in any order of rows.
func TestBucketThatEndsAtZeroHasOneKey(t *testing.T) {
	f := folder(t.TempDir())
	for file := range 4 {
		f.put(fmt.Sprintf("r/%d.parquet", file), readings(time.Date(1969, 12, 29+file, 0, 0, 0, 0, time.UTC), time.Hour, 24, 24))
	}
	settle()
	db, plain := withAndWithoutViews(t, f, "UTC")
	viewBy(t, db, "time_bucket(INTERVAL 1 HOUR, ts)")
	for _, from := range []string{"r", "r JOIN (SELECT 'h1' AS h UNION ALL SELECT 'h0') j ON host >= h", "r LEFT JOIN (SELECT 'h2' AS h LIMIT 1) j ON host >= h"} {
		for before, want := range map[string]string{"1970-01-01": "-0 true", "1970-01-02": "0 true; 1 true"} {
			query := "SELECT CEIL(UNIX_TIMESTAMP(date_trunc('hour', ts)) / 604800), COUNT(*) > 0 FROM " + from + " WHERE ts >= '1969-12-29' AND ts < '" + before + "' GROUP BY 1"
			expect(t, plain, query, want)
			if stats := expect(t, db, query, want); stats.View != "v" {
				t.Errorf("no view answered %s", query)
			}
		}
	}
}

// A function of one column is looked up by cell, and the same function of IF(..., column) is computed for each row.
func TestTabulatedBucketsAgreeWithComputedOnes(t *testing.T) {
	random, f := rand.New(rand.NewPCG(*modelSeed, 5)), folder(t.TempDir())
	f.put("r/1970.parquet", readings(time.Date(1969, 12, 25, 0, 0, 0, -400, time.UTC), 5*time.Minute, 5000, 5000))
	f.put("r/autumn.parquet", readings(time.Date(2026, 10, 1, 0, 0, 0, -400, time.UTC), 5*time.Minute, 8000, 8000))
	perZone, tabulated := sized(40, 6), 0
	for _, zone := range []string{"UTC", "Europe/Berlin", "Australia/Lord_Howe"} {
		db := open(t, string(f)+"?dialect=mysql&cache=off&threads=1&time_zone="+zone)
		run(t, db, `CREATE TABLE gappy AS SELECT n, IF(n = 7, NULL, ts) AS ts, IF(n = 7, NULL, tz) AS tz, IF(n = 7, NULL, ns) AS ns FROM r`)
		for range perZone {
			column := []string{"ts", "tz", "ns"}[random.IntN(3)]
			e := "COALESCE(CONCAT(" + randomBucket(random, "@") + "), 'none')"
			query := "SELECT SUM(" + strings.ReplaceAll(e, "@", column) + " <> " + strings.ReplaceAll(e, "@", "IF(n > 999, NULL, "+column+")") + ") FROM gappy /* " + zone + " */"
			if expect(t, db, query, "0"); strings.Contains(planOf(t, db, query), "tabulated") {
				tabulated++
			}
		}
		// The cells beside those of the rows are no reason to fail.
		expect(t, db, "SELECT COUNT(DISTINCT CAST(IF(DATE(ts) < '2026-09-29', 'x', DAY(ts)) AS SIGNED)) FROM 'r/autumn.parquet'", "29")
	}
	if tabulated < 3*perZone/2 {
		t.Errorf("only %d of %d functions were tabulated", tabulated, 3*perZone)
	}
}

func planOf(t *testing.T, db *sql.DB, query string) string {
	text, _, err := fetch(t.Context(), db, "EXPLAIN "+query, nil)
	if err != nil {
		t.Fatal(err)
	}
	return text
}
