package engine_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
)

const (
	showViews = "SHOW MATERIALIZED VIEWS"
	byHost    = "SELECT host, count(*) AS n FROM events GROUP BY host"
)

func perHost(n int) string { return fmt.Sprintf("h0 %d; h1 %[1]d; h2 %[1]d", n) }

func TestViewIsCurrentWhetherOrNotItIsRefreshed(t *testing.T) {
	lake := lakeOfHours(t, 4)
	run(t, open(t, lake.stateful()), "CREATE MATERIALIZED VIEW hosts WITH (refresh = 'manual') AS "+byHost)
	db := open(t, lake.stateful()+"&cache=off")
	expect(t, db, "SHOW TABLES", "events; hosts")
	expectWork(t, db, "SELECT * FROM hosts", perHost(80), "off hosts 0")
	lake.putHour(4)
	lake.putHour(5)
	lake.remove("events/000.parquet")
	settle()
	expectWork(t, db, "SELECT * FROM hosts", perHost(100), "off hosts 2")
	await(t, db, showViews, "maintenance refresh hits files pending_files last_error", "incremental manual 2 5 2 <nil>")
	if read := must(must(db.Exec("REFRESH MATERIALIZED VIEW hosts")).RowsAffected()); read != 2 {
		t.Errorf("the refresh read %d files", read)
	}
	expectWork(t, db, "SELECT count(*) FROM events WHERE host > 'h0'", "200", "off hosts 0")
	expectWork(t, db, "SET rewrite = off; SELECT * FROM hosts", perHost(100), "off 5")
	run(t, db, "RESET rewrite")
	for query, note := range map[string]string{
		byHost:                       "View hosts answers for 5 of 5 files",
		"SELECT sum(ms) FROM events": "View hosts is not used: the view does not keep sum(ms)",
	} {
		if plan, _, err := fetch(t.Context(), db, "EXPLAIN "+query, nil); !strings.Contains(plan, note) {
			t.Errorf("%s: %s, %v", query, plan, err)
		}
	}
}

func TestRefreshModes(t *testing.T) {
	lake := lakeOfHours(t, 2)
	db := open(t, lake.stateful())
	run(t, db, "CREATE MATERIALIZED VIEW hosts AS "+byHost)
	lake.putHour(2)
	settle()
	await(t, db, showViews, "refresh pending_files", "auto 1")
	expect(t, db, "SELECT * FROM hosts", perHost(60))
	await(t, db, showViews, "pending_files", "0")

	run(t, db, "ALTER MATERIALIZED VIEW hosts SET (refresh = '1s')")
	expect(t, db, "SHOW CREATE MATERIALIZED VIEW hosts", "hosts CREATE MATERIALIZED VIEW hosts WITH (refresh = '1s') AS "+byHost)
	watcher := open(t, lake.stateful()+"&read_only=true")
	for hour := 3; hour < 5; hour++ {
		lake.putHour(hour)
		await(t, watcher, showViews, "files pending_files", fmt.Sprint(hour+1, " 0"))
	}
	expectError(t, watcher, "REFRESH MATERIALIZED VIEW hosts", "read_only")
	expectError(t, db, "ALTER MATERIALIZED VIEW hosts SET (refresh = 'often')", "'auto', 'manual' or an interval")
	expectError(t, db, "REFRESH MATERIALIZED VIEW host", `did you mean "hosts"`)
	expectError(t, db, "DROP VIEW hosts", "use DROP MATERIALIZED VIEW")
	run(t, db, "DROP MATERIALIZED VIEW hosts; DROP MATERIALIZED VIEW IF EXISTS hosts")
	expect(t, watcher, "SHOW TABLES", "events")
}

func TestFailedRefreshIsShownAndLosesNothing(t *testing.T) {
	lake := lakeOfHours(t, 2)
	db := open(t, lake.stateful())
	run(t, db, "CREATE MATERIALIZED VIEW small WITH (refresh = manual) AS SELECT sum(ms::TINYINT) AS n FROM events")
	lake.put("events/big.parquet", parquetOf([]event{{epoch, "h0", 1000}}))
	settle()
	expectError(t, db, "REFRESH MATERIALIZED VIEW small", "TINYINT")
	expectError(t, db, "CREATE OR REPLACE MATERIALIZED VIEW small AS SELECT max(ms::TINYINT) FROM events", "TINYINT")
	other := open(t, lake.stateful())
	if shown, _, err := fetch(t.Context(), other, showViews, []string{"last_error"}); !strings.Contains(shown, "TINYINT") {
		t.Errorf("the last error is %q: %v", shown, err)
	}
	lake.remove("events/big.parquet")
	expectWork(t, other, "SELECT n FROM small", "3540", "miss small 0")
	run(t, db, "REFRESH MATERIALIZED VIEW small")
	await(t, other, showViews, "last_error", "<nil>")
}

func TestOtherShapesAreRecomputed(t *testing.T) {
	lake := lakeOfHours(t, 2)
	db := open(t, string(lake)+"?cache=off") // without a state, views are kept in memory
	run(t, db, "CREATE MATERIALIZED VIEW newest (at) WITH (refresh = manual) AS SELECT hour(ts) FROM events ORDER BY 1 DESC LIMIT 1")
	await(t, db, showViews, "maintenance reason pending_files", "recomputed it has a LIMIT 0")
	expectWork(t, db, "SELECT at FROM newest", "1", "off newest 0")
	lake.putHour(2)
	settle()
	expectWork(t, db, "SELECT at FROM newest", "2", "off 3")
	run(t, db, "REFRESH MATERIALIZED VIEW newest")
	expectWork(t, db, "SELECT at FROM newest", "2", "off newest 0")
}

func TestViewFilteredOnNowMovesWithTheClock(t *testing.T) {
	var minutes atomic.Int64
	minutes.Store(300)
	lake := lakeOfHours(t, 5)
	db := connect(t, driver.Config{Location: string(lake), CacheSize: -1, Clock: func() time.Time { return epoch.Add(time.Duration(minutes.Load()) * time.Minute) }})
	run(t, db, "CREATE MATERIALIZED VIEW lately AS SELECT count(*) AS n FROM events WHERE ts >= now() - INTERVAL 4 HOUR")
	expectWork(t, db, "SELECT n FROM lately", "240", "off lately 0")
	minutes.Add(70)
	expectWork(t, db, "SELECT n FROM lately", "170", "off lately 1")
}

func TestManyRefreshesKeepFewSegments(t *testing.T) {
	lake := lakeOfHours(t, 1)
	db := open(t, lake.stateful()+"&cache=off")
	run(t, db, "CREATE MATERIALIZED VIEW hosts WITH (refresh = manual) AS "+byHost)
	for hour := 1; hour < 20; hour++ {
		lake.putHour(hour)
		settle()
		run(t, db, "REFRESH MATERIALIZED VIEW hosts")
	}
	expectWork(t, db, byHost, perHost(400), "off hosts 0")
	manifests := must(filepath.Glob(lake.path("state/_manifests/*.json")))
	if segments := strings.Count(string(must(os.ReadFile(manifests[len(manifests)-1]))), `"signature"`); segments > 8 {
		t.Errorf("the view has %d segments", segments)
	}
}

func TestRepeatedAggregatesBecomeViewsAndUnusedOnesGo(t *testing.T) {
	var days atomic.Int64
	lake := lakeOfHours(t, 3)
	config := must(driver.ParseDSN(lake.stateful() + "&auto_views=on"))
	config.Clock = func() time.Time { return epoch.AddDate(0, 0, int(days.Load())) }
	db := connect(t, config)
	const query = "SELECT host, count(*) FROM events WHERE ms >= ? GROUP BY host"
	for range 3 {
		expect(t, db, "SELECT count(*) FROM (SELECT ts FROM events GROUP BY ts)", "180") // a row for each of the table's
		expect(t, db, "SELECT max(ms) OVER () FROM events LIMIT 1", "59")
		expect(t, db, query, perHost(30), 30)
	}
	await(t, db, showViews, "automatic pending_files rows", "true 0 9")
	expect(t, db, "SHOW TABLES", "events")
	if stats := expect(t, connect(t, config), query, perHost(30), 30); !strings.HasPrefix(stats.View, "auto_") || stats.FilesRead != 0 {
		t.Errorf("another process got %+v", stats)
	}
	days.Store(8)
	expect(t, db, "SELECT 1", "1")
	await(t, db, showViews, "name", "")

	config.Options["auto_views_size"] = "100"
	tight := connect(t, config)
	for range 3 {
		expect(t, tight, byHost, perHost(60))
	}
	must(0, tight.Close()) // which waits for the background
	await(t, db, showViews, "name", "")
}

func TestIndexOpensOnlyTheFileWithTheNeedle(t *testing.T) {
	const files, rows = 1000, 20
	lake, state := folder(t.TempDir()), t.TempDir()
	dsn := string(lake) + "?state=" + state
	write := func(file int, salt string) {
		var lines strings.Builder
		for row := range rows {
			fmt.Fprintf(&lines, `{"seq": %d, "trace": "%d-%d%s", "http": {"zone": "z%d"}}`+"\n", file*rows+row, row, file, salt, (file+row%2*500)%files)
		}
		lake.put(fmt.Sprintf("logs/%04d.json", file), []byte(lines.String()))
	}
	for file := range files {
		write(file, "")
	}
	settle()
	run(t, open(t, dsn), "CREATE SKIPPING INDEX ON logs (seq MINMAX, http.zone VALUES, trace BLOOM)")
	opens := func(query, want string) int {
		t.Helper()
		watched := &watchedFS{FS: os.DirFS(string(lake))}
		config := must(driver.ParseDSN(dsn))
		config.Mounts = map[string]fs.FS{string(lake): watched}
		expect(t, connect(t, config), query, want)
		return watched.filesRead()
	}
	for query, want := range map[string]string{
		"SELECT seq FROM logs WHERE trace = '7-500'":               "10007",
		"SELECT count(*) FROM logs WHERE http.zone = 'z600'":       "20",
		"SELECT trace FROM logs WHERE seq BETWEEN 19998 AND 30000": "18-999; 19-999",
	} {
		if n := opens(query, want); n == 0 || n > files/100 {
			t.Errorf("%s read %d files", query, n)
		}
	}
	write(3, "x")
	write(files, "")
	settle()
	db := open(t, dsn)
	expectWork(t, db, "SELECT seq FROM logs WHERE trace IN ('1-3x', '1-3', '2-1000')", "20002; 61", "miss 2")
	await(t, db, "SHOW SKIPPING INDEXES", "table files pending_files", "logs 1001 2")
	run(t, db, "REFRESH SKIPPING INDEX ON logs")
	expectWork(t, db, "SELECT seq FROM logs WHERE trace = '1-3x'", "61", "miss 1")
	expectError(t, db, "CREATE SKIPPING INDEX ON logs (seq BLOOM)", "exists already")
	expectError(t, db, "CREATE OR REPLACE SKIPPING INDEX ON logs (trase BLOOM)", `did you mean "trace"`)
	run(t, db, "DROP SKIPPING INDEX ON logs")
	expectWork(t, db, "SELECT seq FROM logs WHERE trace = '2-3x'", "62", "miss 1001")
}

// A file that has not changed can still come to mean something else.
func TestStoredWorkFollowsHowFilesAreRead(t *testing.T) {
	lake := folder(t.TempDir())
	for name, text := range map[string]string{
		"days/1.csv": "d,n\n01/02/2024,1\n", "days/2.csv": "d,n\n01/25/2024,2\n", "days/3.csv": "d,n\n01/03/2024,3\n",
		"keys/1.json": `{"d": "01/02/2024"}`, "keys/2.json": `{"d": "01/25/2024"}`,
		"parts/a=1/f.csv": "a,n\n7,1\n", "parts/a=1/g.csv": "a,n\n8,1\n",
	} {
		lake.put(name, []byte(text))
	}
	settle()
	const earliest, first = "SELECT min(d)::VARCHAR FROM days", "SELECT min(d)::VARCHAR FROM keys WHERE d IS NOT NULL GROUP BY day(d) = 25"
	db := open(t, lake.stateful())
	run(t, db, "CREATE MATERIALIZED VIEW v AS "+earliest+"; CREATE SKIPPING INDEX ON days (d MINMAX)")
	expectWork(t, db, earliest, "2024-01-02", "miss v 0")
	expect(t, db, first, "2024-01-02; 2024-01-25")
	lake.put("days/2.csv", []byte("d,n\n25/04/2024,2\n"))
	lake.put("keys/2.json", []byte(`{"d": "25/01/2024"}`))
	settle()
	expect(t, db, "SELECT n FROM days WHERE d = '2024-03-01'", "3")
	expect(t, db, earliest, "2024-02-01")
	expect(t, db, first, "2024-01-25; 2024-02-01")

	inside := open(t, lake.path("parts/a=1"))
	expect(t, inside, "SELECT sum(a) FROM '.'", "15")
	expect(t, inside, "SELECT sum(a) FROM '..'", "2")
}

func TestConfineHidesTheState(t *testing.T) {
	lake := lakeOfHours(t, 1)
	db := open(t, lake.stateful()+"&confine=true")
	run(t, db, "CREATE MATERIALIZED VIEW hosts AS "+byHost)
	expectError(t, db, "FROM 'state/_manifests/*.json'", "confine")
	expectError(t, db, "CREATE CONNECTION c LOCATION '..'", "confine")
	expectWork(t, db, "FROM hosts", perHost(20), "miss hosts 0")
}

func TestViewRepeatsWarningsWhileTheirFileCounts(t *testing.T) {
	lake := folder(t.TempDir())
	lake.put("t/a.csv", []byte("n,m\n1,1\n2,2\n"))
	lake.put("t/b.csv", []byte("n,m\n3,3\n4,4,4\n5,5\n"))
	settle()
	db := open(t, string(lake))
	run(t, db, "CREATE MATERIALIZED VIEW v WITH (refresh = manual) AS SELECT sum(n) FROM read('t', on_error => 'skip')")
	if stats := expect(t, db, "FROM v", "11"); stats.FilesRead != 0 || !strings.Contains(fmt.Sprint(stats.Warnings), "b.csv") {
		t.Errorf("got %+v", stats)
	}
	lake.remove("t/b.csv")
	if stats := expect(t, db, "FROM v", "3"); stats.View != "v" || stats.Warnings != nil {
		t.Errorf("got %+v", stats)
	}
}
