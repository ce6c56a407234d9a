package engine_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/sqlerr"
)

func storedLake(t *testing.T) (folder, *sql.DB) {
	lake := folder(t.TempDir())
	return lake, open(t, lake.stateful())
}

func (f folder) segments() []string { return must(filepath.Glob(f.path("state/_data/*rows-*"))) }

// expectSegments checks how many a table has.
func expectSegments(t *testing.T, db *sql.DB, table string, want int64) {
	t.Helper()
	if _, stats, err := fetch(t.Context(), db, "SELECT count(*) FROM "+table+" WHERE random() < 2", nil); err != nil || stats.FilesTotal != want {
		t.Fatalf("%s has %d segments, not %d: %v", table, stats.FilesTotal, want, err)
	}
}

func TestStoredTableKeepsEveryType(t *testing.T) {
	lake, db := storedLake(t)
	query := `SELECT *, -170141183460469231731687303715884105727::HUGEINT AS huge, [INTERVAL '-1 month 1 microsecond'] AS back, (1, 'a') AS pair, {"from": -i64::HUGEINT, b: 2} AS inside FROM (` + everyType + ")"
	types, _, _ := fetch(t.Context(), db, "DESCRIBE "+query, nil)
	run(t, db, "CREATE TABLE t AS "+query)
	db = open(t, lake.stateful())
	expect(t, db, "DESCRIBE t", types)
	expect(t, db, "SELECT (SELECT count(*) FROM t), count(*) FROM (FROM t EXCEPT ALL "+query+")", "600 0")
	expect(t, db, `SELECT i16, back[1], inside."from" FROM t WHERE huge < 0 AND span = INTERVAL '2 months 4 days 6.008 seconds' AND inside.b = 2 AND i64 < 0`, "-298 -1 month 00:00:00.000001 18000000000")
}

func TestStoredTableLifeCycle(t *testing.T) {
	lake, db := storedLake(t)
	newest := func() string {
		return string(must(os.ReadFile(lastOf(must(filepath.Glob(lake.path("state/_manifests/*.json")))))))
	}
	run(t, db, "CREATE VIEW v AS SELECT 1")
	versions := newest()[18:19]
	run(t, db, "CREATE TABLE t (id INTEGER NOT NULL, name VARCHAR DEFAULT 'no' || 'ne'); INSERT INTO t (id) VALUES (1); INSERT INTO t BY NAME SELECT 'b' AS NAME, '2' AS id")
	versions += newest()[18:19]
	db = open(t, lake.stateful())
	expect(t, db, "SHOW CREATE TABLE t", `t CREATE TABLE "t" ("id" INTEGER NOT NULL, "name" VARCHAR DEFAULT 'no' || 'ne')`)
	expect(t, db, "SELECT is_nullable FROM information_schema.columns WHERE table_name = 't'", "NO; YES")
	for statement, want := range map[string]string{
		"INSERT INTO t SELECT nullif(range, 5000), 'x' FROM range(6000)": "cannot be NULL", "INSERT INTO t BY NAME SELECT 3 AS id, 4 AS other": "unknown column",
		"CREATE TABLE u (id INTEGER PRIMARY KEY)": "nothing would enforce it", "CREATE TABLE u AS SELECT 1 AS a, 2 AS A": "two columns", "CREATE TABLE t AS SELECT 1": "exists already",
		"INSERT INTO t REPLACE WHERE random() < 1 VALUES (1, 'a')": "random()", "INSERT INTO t REPLACE WHERE id IN (FROM v) VALUES (1, 'a')": "cannot read a table",
		"INSERT INTO t REPLACE WHERE name::INTEGER > 0 VALUES (1, 'a')": "INTEGER", "INSERT INTO t WITH (ADD_COLUMNS) VALUES (1, 'a')": "BY NAME", "OPTIMIZE TABLE v": "is a view",
	} {
		expectError(t, db, statement, want)
	}
	if expect(t, db, "FROM t", "1 none; 2 b"); len(lake.segments()) != 2 {
		t.Errorf("failed statements left files: %s", lake.tree())
	}
	run(t, db, "CREATE OR REPLACE TABLE t AS SELECT id * 2 AS id FROM t; INSERT INTO t FROM t")
	expect(t, db, "FROM t", "2; 2; 4; 4")
	run(t, db, "DROP TABLE t")
	if versions += newest()[18:19]; versions != "121" {
		t.Errorf("the format versions were %s", versions)
	}
	for _, path := range lake.segments() {
		if _, retired, _ := strings.Cut(newest(), `"retired"`); !strings.Contains(retired, filepath.Base(path)) {
			t.Errorf("%s is not retired", path)
		}
	}
}

func lastOf(names []string) string { return names[len(names)-1] }

const insertDay = "INSERT INTO t SELECT %d, 'h' || (range %% 2), range FROM range(10)"

func TestStoredTableIsPrunedCachedAndIncremental(t *testing.T) {
	lake, db := storedLake(t)
	run(t, db, "CREATE TABLE t (day INTEGER, host VARCHAR, ms BIGINT)")
	expect(t, db, "SELECT count(*) FROM t", "0")
	for day := range 4 {
		run(t, db, fmt.Sprintf(insertDay, day))
	}
	if stats := expect(t, open(t, lake.stateful()), "SELECT max(ms) FROM t WHERE day = 2", "9"); stats.FilesRead != 1 || stats.RowGroupsTotal != 1 {
		t.Errorf("it read %d segments and opened %d", stats.FilesRead, stats.RowGroupsTotal)
	}
	const byHost = "SELECT host, sum(ms) FROM t GROUP BY host"
	expectWork(t, db, byHost, "h0 80; h1 100", "miss 4")
	expectWork(t, db, byHost, "h0 80; h1 100", "hit 0")
	run(t, open(t, lake.stateful()), fmt.Sprintf(insertDay, 4))
	expectWork(t, db, byHost, "h0 100; h1 125", "partial 1")

	run(t, db, "CREATE MATERIALIZED VIEW hosts WITH (refresh = manual) AS "+byHost)
	db = open(t, lake.stateful()+"&cache=off")
	expectWork(t, db, byHost, "h0 100; h1 125", "off hosts 0")
	run(t, db, "INSERT INTO t REPLACE WHERE day = 0 OR day = 1 AND ms > 1 VALUES (0, 'h2', 7)")
	expectWork(t, db, "FROM hosts", "h0 60; h1 76; h2 7", "off hosts 2")
	run(t, db, "OPTIMIZE TABLE t")
	expect(t, db, "FROM hosts", "h0 60; h1 76; h2 7")
	run(t, db, "REFRESH MATERIALIZED VIEW hosts")
	expectWork(t, db, byHost, "h0 60; h1 76; h2 7", "off hosts 0")
	run(t, db, "CREATE OR REPLACE TABLE t AS SELECT 0 AS day, 'new' AS host, 1::BIGINT AS ms")
	expect(t, db, "FROM hosts", "new 1")
}

func TestInsertCreatesWidensAndReplaces(t *testing.T) {
	lake, db := storedLake(t)
	const ingest = "INSERT INTO t BY NAME WITH (CREATE_TABLE, ADD_COLUMNS, SPLIT_BY bucket, MAX_ROWS_PER_FILE 4, RETURN_FILES) "
	if rows, _, err := fetch(t.Context(), db, ingest+"REPLACE WHERE n >= 0 SELECT range // 6 AS bucket, nullif(range, 7) AS n FROM range(12) ORDER BY n DESC", []string{"rows"}); rows != "2; 2; 4; 4" {
		t.Fatalf("the segments have %s rows: %v", rows, err)
	}
	expect(t, db, "SELECT list(n) FROM t", "[5,4,3,2,1,0,11,10,9,8,6,null]")
	run(t, db, ingest+"REPLACE WHERE n BETWEEN 2 AND 9 SELECT 'x' AS tag, 3 AS n, 0 AS bucket")
	expect(t, db, "FROM t", "0 <nil>; 1 <nil>; 10 <nil>; 11 <nil>; 3 x; <nil> <nil>")
	expect(t, db, "SELECT count(*), count(tag) FROM t WHERE coalesce(tag, 'old') = 'old' AND n > 0", "3 0")
	expect(t, db, "SELECT tag, count(*) FROM t GROUP BY tag", "<nil> 5; x 1")
	expectSegments(t, db, "t", 4)
	run(t, db, "OPTIMIZE TABLE t") // the buckets stay apart
	expectSegments(t, db, "t", 2)
	run(t, db, "INSERT INTO t REPLACE WHERE tag IS NULL SELECT sum(n), 'sum' FROM t WHERE tag IS NULL")
	expect(t, open(t, lake.stateful()), "FROM t", "22 sum; 3 x")
	expectError(t, open(t, string(lake)), ingest+"SELECT 1 AS bucket, 2 AS n", "set the option state")
}

func TestOptimizeMergesAndKeepsTheOrder(t *testing.T) {
	lake, db := storedLake(t)
	run(t, db, "CREATE TABLE t (n BIGINT)")
	for i := range 5 {
		run(t, db, fmt.Sprintf("INSERT INTO t SELECT range * 5 + %d AS n FROM range(2) ORDER BY n DESC", i))
	}
	if rows := must(must(db.Exec("OPTIMIZE TABLE t WITH (max_rows_per_file = 4)")).RowsAffected()); rows != 10 {
		t.Errorf("it rewrote %d rows", rows)
	}
	expectSegments(t, db, "t", 3)
	expect(t, db, "SELECT list(n) FROM t", "[9,8,7,6,5,4,3,2,1,0]")
	before := len(lake.segments())
	if run(t, db, "OPTIMIZE TABLE t (MAX_ROWS_PER_FILE 4)"); len(lake.segments()) != before {
		t.Error("a second run rewrote segments")
	}
	run(t, db, "OPTIMIZE TABLE t (MAX_ROWS_PER_FILE 2)")
	expectSegments(t, db, "t", 5)
}

func TestReaderKeepsItsVersionOfAStoredTable(t *testing.T) {
	lake := folder(t.TempDir())
	db := open(t, lake.stateful()+"&threads=1&cache=off")
	run(t, db, "INSERT INTO t BY NAME WITH (CREATE_TABLE, MAX_ROWS_PER_FILE 20000) FROM range(200000)")
	var progress atomic.Int64
	rows := must(db.QueryContext(driver.WithProgress(t.Context(), func(p driver.Progress) { progress.Store(p.SplitsDone) }), "FROM t"))
	defer rows.Close()
	if run(t, db, "OPTIMIZE TABLE t; INSERT INTO t REPLACE WHERE range % 2 = 0 VALUES (-1); DROP TABLE t"); progress.Load() == 10 {
		t.Fatal("the reader had no segment left to open")
	}
	var next int64
	for ; rows.Next(); next++ {
		var n int64
		if err := rows.Scan(&n); err != nil || n != next {
			t.Fatalf("row %d is %d: %v", next, n, err)
		}
	}
	if next != 200000 || rows.Err() != nil {
		t.Errorf("it read %d rows: %v", next, rows.Err())
	}
}

func TestDamagedSegmentIsAnError(t *testing.T) {
	for how, damage := range map[string]func(string){
		"checksum": func(path string) {
			data := must(os.ReadFile(path))
			data[200] ^= 1
			must(0, os.WriteFile(path, data, 0o600))
		},
		"is missing":       func(path string) { must(0, os.Remove(path)) },
		"was written with": func(path string) { must(0, os.Truncate(path, 100)) },
	} {
		lake, db := storedLake(t)
		run(t, db, "CREATE TABLE t AS FROM range(1000)")
		damage(lake.segments()[0])
		if _, _, err := fetch(t.Context(), db, "SELECT sum(range) FROM t", nil); !sqlerr.Is(err, sqlerr.BadData) || !strings.Contains(err.Error(), how) || !strings.Contains(err.Error(), "rows-") {
			t.Errorf("%s: %v", how, err)
		}
	}
}

func TestOnlyItsOwnerRewritesAStoredTable(t *testing.T) {
	lake := folder(t.TempDir())
	s := openSite(t, lake, "state="+lake.path("state"), "CREATE USER ann; CREATE USER bob; GRANT WRITE TO ann; CREATE TABLE shared AS SELECT 1 AS n; GRANT ALL ON shared TO bob")
	ann, bob := s.as("ann"), s.as("bob")
	ann.sees("INSERT INTO own BY NAME WITH (CREATE_TABLE) SELECT 1 AS n; INSERT INTO own REPLACE WHERE true VALUES (2); OPTIMIZE TABLE own; FROM own", "2")
	bob.sees("INSERT INTO shared VALUES (2); FROM shared", "1; 2")
	s.admin.run("CREATE POLICY p ON own USING (n > 5)")
	for statement, user := range map[string]visitor{
		"INSERT INTO shared REPLACE WHERE true VALUES (3)": bob, "INSERT INTO shared BY NAME WITH (ADD_COLUMNS) SELECT 1 AS m": bob, "OPTIMIZE TABLE shared": bob,
		"INSERT INTO fresh BY NAME WITH (CREATE_TABLE) SELECT 1 AS n": bob, "INSERT INTO shared BY NAME WITH (CREATE_TABLE) SELECT 1 AS n": ann,
		"INSERT INTO own REPLACE WHERE n = 2 VALUES (9)": ann, "OPTIMIZE TABLE own": ann, "INSERT INTO own WITH (RETURN_FILES) VALUES (9)": ann,
	} {
		if _, err := user.try(statement); !sqlerr.Is(err, sqlerr.Denied) {
			t.Errorf("%s: %s: %v", user.name, statement, err)
		}
	}
	ann.sees("FROM own", "")
}
