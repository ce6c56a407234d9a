package engine_test

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/sqlerr"
)

func TestBrowsingScansNoData(t *testing.T) {
	f, file := folder(t.TempDir()), parquetOf(hourOf(0))
	tables := sized(1000, 20)
	for i := range tables {
		f.put(fmt.Sprintf("t%03d/a.parquet", i), file)
	}
	text := "id,name\n" + strings.Repeat("1234567,some name that fills the line\n", 600_000)
	f.put("text.csv", []byte(text))
	f.put("damaged.parquet", []byte("PAR1"))
	watched := &watchedFS{FS: os.DirFS(string(f))}
	db := connect(t, driver.Config{Location: "mem://lake", Mounts: map[string]fs.FS{"mem://lake": watched}})
	expect(t, db, "SELECT count(*) FROM information_schema.tables WHERE table_schema = 'lake' AND table_type = 'base table'", fmt.Sprint(tables+2))
	if n := watched.filesRead(); n != 0 {
		t.Errorf("listing the tables read %d files", n)
	}
	expect(t, db, "SELECT count(*) FROM information_schema.columns WHERE table_name LIKE 'T00_' AND table_name <> 't009'", "27")
	if n := watched.filesRead(); n != 9 {
		t.Errorf("the columns of 9 tables took %d files", n)
	}
	stats := expect(t, db, "SELECT count(*) FROM information_schema.columns WHERE table_schema = database()", fmt.Sprint(3*tables+2))
	if stats.PagesRead != 0 || stats.BytesRead > int64(tables*len(file)+len(text)/8) || len(stats.Warnings) != 1 || !strings.Contains(stats.Warnings[0], `"damaged"`) {
		t.Errorf("the columns of all tables took %+v", stats)
	}
}

func TestInformationSchemaAndShow(t *testing.T) {
	other := lakeOfHours(t, 1)
	admin := shop(t, fmt.Sprintf(`CREATE TABLE "k`+"`"+`" (a INT NOT NULL, b DECIMAL(9, 2), c BOOLEAN, d TIMESTAMP); CREATE VIEW v AS SELECT [1] AS l;
		CREATE CONNECTION far LOCATION '%s'`, other)).admin
	admin.sees(`SELECT column_name, ordinal_position, is_nullable, data_type, column_type, numeric_precision, numeric_scale, datetime_precision
		FROM information_schema.columns WHERE table_name IN ('K`+"`"+`', 'V')`,
		"a 1 NO int int 10 0 NULL; b 2 YES decimal decimal(9,2) 9 2 NULL; c 3 YES tinyint tinyint(1) 3 0 NULL; d 4 YES datetime datetime(6) NULL NULL 6; l 1 YES json json NULL NULL NULL")
	admin.sees(`SELECT t.table_schema, count(*) FROM information_schema.tables t JOIN information_schema.columns c USING (table_schema, table_name)
		WHERE table_type != 'SYSTEM VIEW' AND is_nullable = 'yes' GROUP BY 1 ORDER BY 1`, "far 3; lake 13")
	for _, name := range strings.Split(admin.run("SHOW TABLES FROM information_schema"), "; ") {
		admin.run("SELECT * FROM information_schema." + name)
	}
	admin.run("SET dialect = mysql")
	for show, want := range map[string]string{
		"SHOW SCHEMAS": "far; information_schema; lake; system", "SHOW TABLES LIKE 'S%'": "sales", "SHOW TABLES IN far": "events",
		"SHOW FULL TABLES FROM lake WHERE Table_type <> 'BASE TABLE'": "v VIEW", "SHOW TABLES WHERE Tables_in_lake = 'v'": "v",
		"DESCRIBE payroll": "name varchar(16383) YES  NULL ; salary bigint YES  NULL ", "SHOW KEYS FROM sales": "",
		"SHOW FULL COLUMNS FROM events FROM far LIKE 'ts'": "ts timestamp(6) NULL YES  NULL  select ",
		"SHOW CREATE TABLE `k```": "k` CREATE TABLE `k``` (\n  `a` int NOT NULL,\n  `b` decimal(9,2) DEFAULT NULL,\n  `c` tinyint(1) DEFAULT NULL,\n" +
			"  `d` datetime(6) DEFAULT NULL\n) ENGINE=lakesql DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin",
		"SHOW VARIABLES LIKE 'autoc_mmit'": "autocommit ON", "SHOW COLLATION WHERE Id = 33": "utf8mb3_general_ci utf8mb3 33 Yes Yes 1 NO PAD",
		"SHOW CHARSET LIKE 'binary'": "binary Bytes binary 1", "SHOW GLOBAL STATUS LIKE 'Threads_connected'": "Threads_connected 1",
	} {
		admin.sees(show, want)
	}
	for _, what := range []string{"TABLE STATUS", "ENGINES", "FULL PROCESSLIST", "CREATE DATABASE lake", "CREATE VIEW v", "GRANTS FOR CURRENT_USER()"} {
		if admin.run("SHOW "+what) == "" {
			t.Errorf("SHOW %s gives no row", what)
		}
	}
	admin.fails(sqlerr.UnknownTable, "SHOW KEYS FROM missing", "DESCRIBE `SELECT * FROM sales`", "SELECT * FROM information_schema.tabels")
	admin.fails(sqlerr.UnknownDatabase, "USE missing", "SHOW TABLES FROM missing")
	admin.sees("USE FAR; SELECT database(), count(far.events.ms), (SELECT l FROM lake.v) FROM far.events", "far 60 [1]")
	admin.sees("SELECT count(*) FROM events", "60")
	admin.fails(sqlerr.Invalid, "CREATE VIEW lake.w AS SELECT * FROM events")
	admin.fails(sqlerr.UnknownTable, "USE lake; SELECT count(*) FROM events")
}

func TestVariables(t *testing.T) {
	s := shop(t, "")
	admin := s.admin
	admin.sees("SET @a = 1, @B := @a + 1, @'c d' = 'x'; SELECT @a, @b, @`c d`, @unset", "1 2 x NULL")
	for _, value := range []string{"1", "3"} {
		admin.sees("SET @n = "+value+"; SELECT id FROM sales WHERE id = @n", value)
	}
	admin.sees("SET @@SQL_SELECT_LIMIT = 2; "+saleIDs, "1; 2")
	admin.sees(saleIDs+" LIMIT 3", "1; 2; 3")
	admin.sees("SELECT count(*) FROM (FROM sales)", "4")
	admin.sees("SET sql_select_limit = DEFAULT; "+saleIDs, "1; 2; 3; 4")
	admin.run("SET autocommit = 0, sql_mode = concat(@@sql_mode, ',STRICT_TRANS_TABLES'); SET NAMES utf8mb4 COLLATE utf8mb4_unicode_ci; SET character_set_results = NULL")
	admin.sees("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; SELECT @@tx_isolation, @@session.transaction_read_only, @@autocommit, @@global.autocommit",
		"REPEATABLE-READ 1 0 1")
	admin.sees("SET @@session.time_zone = '+02:00', max_execution_time = 90000; SELECT @@time_zone, @@GLOBAL.time_zone, @@timeout", "+02:00 UTC 1m30s")
	admin.sees("CREATE VIEW v AS SELECT 1; ROLLBACK; SHOW WARNINGS", "a write takes effect at once, so ROLLBACK has undone nothing")
	admin.fails(sqlerr.Invalid, "SET NAMES latin1", "SET sql_mode = 'NO_BACKSLASH_ESCAPES'", "SET version = 1", "SET @a = 5, sql_select_limit = -1")
	admin.fails(sqlerr.UnknownVariable, "SELECT @@autocomit")
	admin.fails(sqlerr.Limit, "SET @big = repeat('x', 2000000)")
	admin.fails(sqlerr.Unsupported, "CREATE MATERIALIZED VIEW m AS SELECT count(*) FROM sales WHERE seller = current_user()")
	admin.sees("SELECT @a", "1")
	admin.Reset()
	admin.sees("SELECT @a, @@time_zone", "NULL UTC")
	s.as("ann").sees("SELECT current_user(), @a", "ann NULL")
}
