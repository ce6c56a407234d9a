package engine_test

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/lakesql/lakesql/driver"
)

// reading has one time in each of the ways that files keep it.
type reading struct {
	TS    time.Time `parquet:"ts,timestamp(microsecond:local)"`
	TZ    time.Time `parquet:"tz,timestamp(microsecond)"`
	NS    time.Time `parquet:"ns,timestamp(nanosecond:local)"`
	Epoch int64     `parquet:"epoch"`
	Host  string    `parquet:"host"`
	N     int32     `parquet:"n"`
}

// readings returns a Parquet file of count rows from a time on, in row groups of groupRows.
func readings(from time.Time, step time.Duration, count int, groupRows int64, options ...parquet.WriterOption) []byte {
	rows := make([]reading, count)
	for i := range rows {
		at := from.Add(time.Duration(i) * step)
		n := int32(at.Unix() / 7 % 101)
		rows[i] = reading{at, at, at, at.Unix(), fmt.Sprint("h", n%5), n}
	}
	var file strings.Builder
	must(0, parquet.Write(&file, rows, append(options, parquet.MaxRowsPerRowGroup(groupRows))...))
	return []byte(file.String())
}

// lakeOfDays has a file of four row groups for each day of March 2026, on the 8th of which New York sets its clocks.
func lakeOfDays(t *testing.T) folder {
	f := folder(t.TempDir())
	for day := range 31 {
		f.put(fmt.Sprintf("r/2026/03/%02d/a.parquet", day+1), readings(epoch.AddDate(0, 0, day), 10*time.Minute, 144, 36))
	}
	settle()
	return f
}

// dashboardFilters each want one or two days. ts stands for the column, and the numbers are 10 March at 06:00 and 17:59:59 UTC.
var dashboardFilters = []string{
	"ts >= STR_TO_DATE('2026-03-10 06:00:00.000000', '%Y-%m-%d %H:%i:%s.%f') AND ts < STR_TO_DATE('2026-03-10 18:00:00.000000', '%Y-%m-%d %H:%i:%s.%f')",
	"ts BETWEEN FROM_UNIXTIME(1773122400) AND FROM_UNIXTIME(1773165599)",
	"ts BETWEEN DATE_ADD(FROM_UNIXTIME(0), INTERVAL 1773122400 SECOND) AND FROM_UNIXTIME(1773165599)",
	"ts >= DATE(DATE_ADD(NOW(6), INTERVAL -1 DAY)) AND ts < DATE(NOW(6))",
	"ts >= TIMESTAMP('2026-03-10 06:00:00') AND ts <= ADDDATE('2026-03-10', INTERVAL 18 HOUR)",
	"ts > NOW() - INTERVAL 6 HOUR AND ts <= CURDATE() + INTERVAL 1 DAY",
	"UNIX_TIMESTAMP(ts) BETWEEN 1773122400 AND 1773165599",
	"UNIX_TIMESTAMP(ts) * 1000 >= 1773122400000 AND UNIX_TIMESTAMP(ts) DIV 60 < 1773165599 / 60",
	"DATE(ts) = '2026-03-10'",
	"DATE(ts) = '2026-03-08'",
	"DATE(ts) IN ('2026-03-10', '2026-03-11')",
	"DATE(ts) >= '2026-03-10' AND CAST(ts AS DATETIME) <= '2026-03-10 18:00:00'",
	"DATEDIFF(NOW(), ts) = 1",
	"TIMESTAMPDIFF(HOUR, ts, NOW()) BETWEEN 2 AND 20",
	"TO_DAYS(ts) = TO_DAYS(NOW())",
	"YEAR(ts) = 2026 AND ts + INTERVAL 1 DAY < '2026-03-03'",
	"DATE(CONVERT_TZ(ts, '+00:00', 'Europe/Berlin')) = '2026-03-29'",
}

func TestTimeFiltersSkip(t *testing.T) {
	f := lakeOfDays(t)
	for _, zone := range []string{"America/New_York", "%2B05:30", "UTC"}[:sized(3, 1)] {
		config := must(driver.ParseDSN(string(f) + "?dialect=mysql&cache=off&time_zone=" + zone))
		config.Clock = func() time.Time { return epoch.Add((10*24 + 12) * time.Hour) }
		db := connect(t, config)
		for _, column := range []string{"ts", "tz", "ns"} {
			run(t, db, "CREATE OR REPLACE TABLE filed LOCATION 'r' WITH (path = '{year}/{month}/{day}', time_column = '"+column+"')")
			for _, filter := range dashboardFilters {
				filter = strings.ReplaceAll(filter, "ts", column)
				want, _, err := fetch(t.Context(), db, "SELECT SUM(IF("+filter+", n, NULL)) FROM r", nil)
				if err != nil || want == "<nil>" {
					t.Fatalf("%s in %s: %s, %v", filter, zone, want, err)
				}
				stats := expect(t, db, "SELECT SUM(n) FROM r WHERE "+filter, want)
				if stats.FilesRead > 3 || stats.RowGroupsRead > 9 {
					t.Errorf("%s in %s read %d files and %d row groups", filter, zone, stats.FilesRead, stats.RowGroupsRead)
				}
				if stats = expect(t, db, "SELECT SUM(n) FROM filed WHERE "+filter, want); stats.FilesTotal > 4 {
					t.Errorf("%s in %s listed %d files", filter, zone, stats.FilesTotal)
				}
			}
		}
		if stats := expect(t, db, "SELECT COUNT(*) FROM r WHERE FROM_UNIXTIME(epoch) >= '2026-03-20' AND DATE(FROM_UNIXTIME(epoch)) < '2026-03-21'", "144"); stats.FilesRead > 2 {
			t.Errorf("a filter on seconds since 1970 in %s read %d files", zone, stats.FilesRead)
		}
	}
}

func TestTimeFilterSkipsPages(t *testing.T) {
	f := folder(t.TempDir())
	f.put("r.parquet", readings(epoch, time.Minute, 30*1440, 30*1440, parquet.PageBufferSize(4096)))
	db := open(t, string(f)+"?dialect=mysql&cache=off&time_zone=Europe/Berlin")
	all := expect(t, db, "SELECT SUM(n >= 0) FROM r WHERE DAY(tz) = 10", "1440").PagesRead
	if some := expect(t, db, "SELECT SUM(n >= 0) FROM r WHERE DATE(tz) = '2026-03-10'", "1440").PagesRead; some == 0 || 5*some > all {
		t.Errorf("a bound read %d pages, and no bound %d", some, all)
	}
}

func TestDialectsShareCachedWork(t *testing.T) {
	db := open(t, string(lakeOfDays(t)))
	db.SetMaxOpenConns(1)
	run(t, db, "SELECT left(host, 1), count(*) FILTER (WHERE epoch * 2 > 0) FROM r WHERE ts >= '2026-03-10' AND ts < '2026-03-12' AND host LIKE 'h%' GROUP BY 1")
	run(t, db, "SET dialect = 'mysql'")
	const same = `SELECT LEFT(host, 1), COUNT(*) FILTER (WHERE epoch * 2 > 0) FROM r WHERE DATE(ts) BETWEEN "2026-03-10" AND "2026-03-11" AND host LIKE "h%" GROUP BY 1`
	if stats := expect(t, db, same, "h 288"); stats.FilesRead > 0 {
		t.Errorf("the cache was a %s, and %d files were read", stats.Cache, stats.FilesRead)
	}
}

func TestSlidingWindowOverAFunctionReadsItsEdges(t *testing.T) {
	db := open(t, string(lakeOfDays(t))+"?dialect=mysql&time_zone=America/New_York")
	const query = "SELECT SUM(n >= 0) FROM r WHERE UNIX_TIMESTAMP(ts) BETWEEN ? AND ?"
	from := epoch.Unix() + 10*86400
	expectWork(t, db, query, "1441", "miss 11", from, from+10*86400)
	expectWork(t, db, query, "1441", "partial 2", from+600, from+10*86400+600)
	expectWork(t, db, query, "1441", "hit 0", from+600, from+10*86400+600)
}

// A filter is turned into bounds, and the same condition inside an aggregate is not. They must agree where clocks are set.
func TestBoundsAgreeWithTheirConditions(t *testing.T) {
	for zone, change := range map[string]string{
		"UTC": "2000-01-01 00:00:00", "America/New_York": "2026-11-01 06:00:00", "Europe/Berlin": "2026-03-29 01:00:00",
		"America/St_Johns": "2010-11-07 02:31:00", "America/Sao_Paulo": "2018-11-04 03:00:00", "Pacific/Apia": "2011-12-30 10:00:00",
	} {
		random := rand.New(rand.NewPCG(*modelSeed, uint64(crc32.ChecksumIEEE([]byte(zone)))))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		db := open(t, t.TempDir()+"?cache=off&time_zone="+zone)
		db.SetMaxOpenConns(1)
		run(t, db, `CREATE TABLE t AS SELECT ts, (ts::VARCHAR || CASE WHEN isfinite(ts) THEN '+00' ELSE '' END)::TIMESTAMPTZ AS tz, ts::DATE AS d,
			ts::TIMESTAMP_NS AS ns, unix_timestamp(ts) AS epoch, (row_number() OVER (ORDER BY ts))::INTEGER AS id
			FROM (SELECT TIMESTAMP '`+change+`' + INTERVAL (15 * step - 1) MINUTE + INTERVAL (60000000 - early) MICROSECOND AS ts
				FROM generate_series(-200, 200) a(step), generate_series(0, 1) b(early)
				UNION ALL VALUES (TIMESTAMP 'infinity'), ('-infinity'), (NULL), ('1800-01-01'), ('2200-01-01'));
			SET dialect = 'mysql'`)
		// This bound lies in the hour that Berlin skips, and the cast rounds.
		expect(t, db, "SELECT COUNT(*) = (SELECT SUM(UNIX_TIMESTAMP(ns::TIMESTAMPTZ) >= 1774747800) FROM t) FROM t WHERE UNIX_TIMESTAMP(ns::TIMESTAMPTZ) >= 1774747800", "true")
		for range sized(150, 15) {
			e := pick("ts", "tz", "ts", "tz", "ns", "CAST(d AS DATETIME)", "FROM_UNIXTIME(epoch)")
			for range random.IntN(3) {
				e = fmt.Sprintf(pick("CAST(%s AS DATETIME)", "%s::TIMESTAMPTZ", "(%s + INTERVAL 90 MINUTE)", "(%s - INTERVAL 1 MONTH)", "date_trunc('hour', %s)",
					"date_trunc('day', %s)", "time_bucket(INTERVAL 45 MINUTE, %s)", "time_bucket(INTERVAL 1 DAY, %s::TIMESTAMPTZ, '"+zone+"')",
					"CONVERT_TZ(%s, '"+zone+"', 'Asia/Tokyo')", "CONVERT_TZ(%s, 'UTC', '"+zone+"')"), e)
			}
			e = fmt.Sprintf(pick("%s", "DATE(%s)", "DATE(%s)", "YEAR(%s)", "UNIX_TIMESTAMP(%s)", "UNIX_TIMESTAMP(%s) DIV 1800", "-FLOOR(UNIX_TIMESTAMP(%s) / 600)",
				"TO_DAYS(%s)", "TIMESTAMPDIFF(HOUR, %s, '2020-01-01')", "HOUR(%s)"), e)
			near := func() string {
				text, _, err := fetch(t.Context(), db, fmt.Sprintf("SELECT CAST(%s AS CHAR) FROM t WHERE id = %d", e, 401+random.IntN(40)-20+random.IntN(2)*(random.IntN(700)-350)), nil)
				if err != nil || text == "" || text == "<nil>" {
					return "NULL"
				}
				return "'" + text + "'"
			}
			condition := e + pick(" < ", " <= ", " > ", " >= ", " = ") + near()
			condition = pick(condition, condition, "NOT "+condition, e+" IN ("+near()+", "+near()+")", condition+" OR id = 3", condition+" AND "+e+" >= "+near())
			want, _, err := fetch(t.Context(), db, "SELECT COUNT(IF("+condition+", 1, NULL)), SUM(IF("+condition+", id, NULL)) FROM t", nil)
			if err != nil {
				t.Fatalf("%s in %s: %v", condition, zone, err)
			}
			expect(t, db, "SELECT COUNT(*), SUM(id) FROM t /* "+zone+" */ WHERE "+condition, want)
		}
	}
}
