package sqldb_test

import (
	"database/sql"
	"fmt"
	"testing"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/sqldbtest"
	"github.com/lakesql/lakesql/sqlerr"
)

// typeCase is a remote type and literal, and what they must become.
type typeCase struct{ remote, literal, ours, text string }

func checkTypes(t *testing.T, remote *sqldbtest.Database, cases []typeCase) {
	lakes := bothWays(t, remote)
	for i, c := range cases {
		remote.Exec(fmt.Sprintf("CREATE TABLE t%d (x %s NULL)", i, c.remote), fmt.Sprintf("INSERT INTO t%d VALUES (%s), (NULL)", i, c.literal))
		for _, l := range lakes {
			l.expect(fmt.Sprintf("SELECT typeof(x), x::VARCHAR FROM t%d ORDER BY 2", i), c.ours+"|"+c.text+"; "+c.ours+"|NULL")
			l.expect(fmt.Sprintf("SELECT min(x)::VARCHAR FROM t%d", i), c.text)
		}
	}
}

func TestPostgresTypes(t *testing.T) {
	remote := sqldbtest.Postgres(t)
	remote.Exec("CREATE TYPE mood AS ENUM ('sad', 'fine')", "CREATE DOMAIN age AS int4")
	checkTypes(t, remote, []typeCase{
		{"bool", "true", "BOOLEAN", "true"},
		{"int2", "-32768", "SMALLINT", "-32768"},
		{"age", "7", "INTEGER", "7"},
		{"int8", "9223372036854775807", "BIGINT", "9223372036854775807"},
		{"float4", "0.1", "FLOAT", "0.1"},
		{"float8", "'NaN'", "DOUBLE", "nan"},
		{"numeric(38, 2)", "123456789012345678901234567890123456.78", "DECIMAL(38,2)", "123456789012345678901234567890123456.78"},
		{"numeric", "1.5", "DOUBLE", "1.5"},
		{"numeric(3, -2)", "12300", "DOUBLE", "12300.0"},
		{"text", "'ä ''x'''", "VARCHAR", "ä 'x'"},
		{"char(5)", "'ab'", "VARCHAR", "ab"},
		{"mood", "'fine'", "VARCHAR", "fine"},
		{"inet", "'10.0.0.0/8'", "VARCHAR", "10.0.0.0/8"},
		{"bytea", `'\x00ff'`, "BLOB", `\x00\xFF`},
		{"uuid", "'f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "UUID", "f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"jsonb", `'{"a": [1]}'`, "JSON", `{"a": [1]}`},
		{"date", "'1969-12-31'", "DATE", "1969-12-31"},
		{"time", "'01:02:03.000004'", "TIME", "01:02:03.000004"},
		{"timestamp", "'1901-02-03 04:05:06.000007'", "TIMESTAMP", "1901-02-03 04:05:06.000007"},
		{"timestamptz", "'2026-03-01 00:00:00+09'", "TIMESTAMPTZ", "2026-02-28 15:00:00+00"},
		{"interval", "'1 year 2 months -3 days 100:05:06.5'", "INTERVAL", "1 year 2 months -3 days 100:05:06.5"},
		{"int4[]", "'{1,NULL,3}'", "INTEGER[]", "[1, NULL, 3]"},
		{"timestamptz[]", `'{"2026-03-01 00:00:00+09"}'`, "TIMESTAMPTZ[]", "['2026-02-28 15:00:00+00']"},
	})
}

func TestMariaDBTypes(t *testing.T) {
	checkTypes(t, sqldbtest.MariaDB(t), []typeCase{
		{"tinyint", "-128", "TINYINT", "-128"},
		{"mediumint unsigned", "16777215", "UINTEGER", "16777215"},
		{"bigint unsigned", "18446744073709551615", "UBIGINT", "18446744073709551615"},
		{"bit(10)", "b'1000000001'", "UBIGINT", "513"},
		{"year", "2026", "SMALLINT", "2026"},
		{"float", "16777215", "FLOAT", "16777215.0"},
		{"double", "0.1", "DOUBLE", "0.1"},
		{"decimal(5, 2) unsigned", "999.99", "DECIMAL(5,2)", "999.99"},
		{"decimal(5, 5)", "-0.12345", "DECIMAL(5,5)", "-.12345"},
		{"decimal(60, 1)", "1.5", "DOUBLE", "1.5"},
		{"varchar(9) character set latin1", "'ä '", "VARCHAR", "ä "},
		{"text character set utf16", "'😀'", "VARCHAR", "😀"},
		{"varchar(9) collate utf8mb4_bin", "'a'", "VARCHAR", "a"},
		{"enum('z', 'a')", "'a'", "VARCHAR", "a"},
		{"uuid", "'f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "VARCHAR", "f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"varbinary(9)", "x'00ff'", "BLOB", `\x00\xFF`},
		{"date", "'1969-12-31'", "DATE", "1969-12-31"},
		{"date", "'0000-00-00'", "DATE", "NULL"},
		{"datetime", "'2026-00-10'", "TIMESTAMP", "NULL"},
		{"time(6)", "'01:02:03.000004'", "TIME", "01:02:03.000004"},
		{"datetime(6)", "'1901-02-03 04:05:06.000007'", "TIMESTAMP", "1901-02-03 04:05:06.000007"},
		{"timestamp(6)", "'2026-03-01 05:30:00.5'", "TIMESTAMPTZ", "2026-03-01 00:00:00.5+00"},
	})
}

func TestDeclaredColumns(t *testing.T) {
	remote := sqldbtest.Postgres(t)
	remote.Exec("CREATE TABLE prices (id int4, amount numeric, code text, at timestamp)",
		"INSERT INTO prices VALUES (1, 12345678901234567890.123, '007', '2026-01-01 09:00'), (2, 1, 'x', NULL)")
	l := open(t, driver.Config{Location: remote.URL.String(), TimeZone: "Asia/Tokyo"})
	l.expect("CREATE TABLE p (id INTEGER, amount DECIMAL(38, 3), code INTEGER, at TIMESTAMPTZ) LOCATION 'prices'", "")
	l.expect("SELECT amount, code, epoch(at)::BIGINT FROM p WHERE id = 1", "12345678901234567890.123|7|1767225600")
	l.refuses("SELECT id FROM p WHERE code = 7", sqlerr.Conversion, `"code"`, "/prices")
	l.refuses("CREATE TABLE q (amont DOUBLE) LOCATION 'prices'", sqlerr.Invalid, `"amount"`)
}

func TestUnknownServerIsAskedOnlyForColumns(t *testing.T) {
	other := open(t, driver.Config{})
	other.expect(`CREATE TABLE "odd ""name" AS SELECT range AS n, 'r' || range AS s, DATE '2026-01-01' + range::INT AS d, (range / 4)::DECIMAL(9, 2) AS m FROM range(5000)`, "")
	l := open(t, driver.Config{Databases: map[string]*sql.DB{"other": other.DB}, Init: []string{"CREATE CONNECTION o LOCATION 'db://other'"}})
	l.expect("SHOW TABLES FROM o", `odd "name`)
	stats := l.expect(`SELECT s, d::VARCHAR, m, typeof(m) FROM o."odd ""name" WHERE n = 3`, "r3|2026-01-04|0.75|DECIMAL(9,2)")
	if stats.RowsScanned != 5000 {
		t.Errorf("%d rows came; a filter must not go to a server whose meaning is unknown", stats.RowsScanned)
	}
	l.expect("SELECT * FROM read('db://other', query => 'SELECT 1 AS a;')", "1")
	l.refuses("SELECT * FROM 'db://othr/t'", sqlerr.NotFound, `"other"`)
}
