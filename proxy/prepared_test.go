package proxy

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// These start the parameters of an execution: a bitmap without NULLs, and whether types follow.
const (
	newTypes  = "\x00\x01"
	sameTypes = "\x00\x00"
)

func counted(parts ...any) []byte { return mysql.PutLengthEncodedString(message(parts...)) }

func TestParameters(t *testing.T) {
	c := start(t, "time_zone=Asia/Tokyo", Config{}).login()
	expect(t, c.query("SET dialect = 'standard'"), "OK")
	id, _ := c.prepare("SELECT typeof($1) || ' ' || coalesce($1::VARCHAR, 'NULL')")
	const unsigned = mysql.PARAM_UNSIGNED << 8
	of := func(code byte) uint16 { return uint16(code) }
	for _, p := range []struct {
		code  uint16
		value any
		want  string
	}{
		{of(mysql.MYSQL_TYPE_TINY), int8(-1), "BIGINT -1"},
		{of(mysql.MYSQL_TYPE_TINY) | unsigned, uint8(255), "BIGINT 255"},
		{of(mysql.MYSQL_TYPE_SHORT), int16(math.MinInt16), "BIGINT -32768"},
		{of(mysql.MYSQL_TYPE_YEAR), int16(2026), "BIGINT 2026"},
		{of(mysql.MYSQL_TYPE_LONG) | unsigned, uint32(math.MaxUint32), "BIGINT 4294967295"},
		{of(mysql.MYSQL_TYPE_LONGLONG), int64(math.MinInt64), "BIGINT -9223372036854775808"},
		{of(mysql.MYSQL_TYPE_LONGLONG) | unsigned, uint64(math.MaxUint64), "UBIGINT 18446744073709551615"},
		{of(mysql.MYSQL_TYPE_FLOAT), float32(0.1), "FLOAT 0.1"},
		{of(mysql.MYSQL_TYPE_DOUBLE), math.NaN(), "DOUBLE nan"},
		{of(mysql.MYSQL_TYPE_NEWDECIMAL), counted("-0012.340"), "DECIMAL(5,3) -12.340"},
		{of(mysql.MYSQL_TYPE_NEWDECIMAL), counted("0"), "DECIMAL(1,0) 0"},
		{of(mysql.MYSQL_TYPE_NEWDECIMAL), counted("1.5E+3"), "DECIMAL(4,0) 1500"},
		{of(mysql.MYSQL_TYPE_NEWDECIMAL), counted("15e-3"), "DECIMAL(3,3) .015"},
		{of(mysql.MYSQL_TYPE_NEWDECIMAL), counted("1.5" + strings.Repeat("0", 50)), "DECIMAL(38,37) 1.5" + strings.Repeat("0", 36)},
		{of(mysql.MYSQL_TYPE_NEWDECIMAL), counted("1" + strings.Repeat("0", 38)), "HUGEINT 1" + strings.Repeat("0", 38)},
		{of(mysql.MYSQL_TYPE_NEWDECIMAL), counted("0." + strings.Repeat("3", 39)), "Error 1690 (22003): parameter 1: it has more than the 38 digits"},
		{of(mysql.MYSQL_TYPE_NEWDECIMAL), counted("1; DROP"), "Error 1292 (22007): parameter 1: it is no decimal"},
		{of(mysql.MYSQL_TYPE_NEWDECIMAL), counted(""), "Error 1292"},
		{of(mysql.MYSQL_TYPE_VAR_STRING), counted(`é'\`), `VARCHAR é'\`},
		{of(mysql.MYSQL_TYPE_STRING), counted("a\xff"), `BLOB a\xFF`},
		{of(mysql.MYSQL_TYPE_BLOB), counted("a"), "BLOB a"},
		{of(mysql.MYSQL_TYPE_JSON), counted("[1]"), "JSON [1]"},
		{of(mysql.MYSQL_TYPE_JSON), counted("[1"), "Error 1292"},
		{of(mysql.MYSQL_TYPE_DATE), counted(uint16(2026), "\x03\x04"), "DATE 2026-03-04"},
		{of(mysql.MYSQL_TYPE_DATE), counted(uint16(2026), "\x02\x1e"), "Error 1292 (22007): parameter 1: 2026-02-30 is no date"},
		{of(mysql.MYSQL_TYPE_DATETIME), counted(), "Error 1292 (22007): parameter 1: 0000-00-00 is no date"},
		{of(mysql.MYSQL_TYPE_DATETIME), counted(uint16(2026), "\x03\x04"), "TIMESTAMP 2026-03-04 00:00:00"},
		{of(mysql.MYSQL_TYPE_DATETIME), counted(uint16(2026), "\x03\x04\x05\x06\x07"), "TIMESTAMP 2026-03-04 05:06:07"},
		{of(mysql.MYSQL_TYPE_DATETIME), counted(uint16(2026), "\x03\x04\x18\x00\x00"), "Error 1292"},
		{of(mysql.MYSQL_TYPE_TIMESTAMP), counted(uint16(1), "\x03\x04\x05\x06\x07", uint32(8)), "TIMESTAMP 0001-03-04 05:06:07.000008"},
		{of(mysql.MYSQL_TYPE_TIMESTAMP), counted(uint16(2026), "\x03\x04\x05\x06\x07", uint32(0), int16(-60)), "TIMESTAMPTZ 2026-03-04 15:06:07+09"},
		{of(mysql.MYSQL_TYPE_TIME), counted(), "TIME 00:00:00"},
		{of(mysql.MYSQL_TYPE_TIME), counted(false, uint32(0), "\x05\x06\x07", uint32(8)), "TIME 05:06:07.000008"},
		{of(mysql.MYSQL_TYPE_TIME), counted(true, uint32(2), "\x01\x00\x00"), "TIME -49:00:00"},
		{of(mysql.MYSQL_TYPE_TIME), counted(false, uint32(0), "\x1e\x01\x02"), "TIME 30:01:02"},
		{of(mysql.MYSQL_TYPE_TIME), counted(true, uint32(1), "\x1e\x01\x02"), "TIME -54:01:02"},
		{of(mysql.MYSQL_TYPE_TIME), counted(false, uint32(30), "\xff\x00\x00"), "Error 1690"},
		{of(mysql.MYSQL_TYPE_TIME), counted(false, uint32(math.MaxUint32), "\x01\x00\x00"), "Error 1690"},
		{of(mysql.MYSQL_TYPE_GEOMETRY), counted("x"), "Error 1235"},
	} {
		expect(t, c.execute(id, newTypes, p.code, p.value), p.want)
	}
}

func TestTimeParametersAreReadInTheSessionsZone(t *testing.T) {
	s := start(t, "time_zone=Asia/Tokyo", Config{}, "CREATE TABLE t AS SELECT TIMESTAMPTZ '2026-03-04 00:00:00+00' AS ts, 'found' AS word")
	const query = "SELECT word FROM t WHERE ts = ?"
	c := s.login()
	id, _ := c.prepare(query)
	expect(t, c.execute(id, newTypes, uint16(mysql.MYSQL_TYPE_DATETIME), counted(uint16(2026), "\x03\x04\x09\x00\x00")), "found")
	expect(t, c.query("SET time_zone = '-02:00'"), "OK")
	expect(t, c.execute(id, sameTypes, counted(uint16(2026), "\x03\x04\x09\x00\x00")), "")
	expect(t, c.execute(id, sameTypes, counted(uint16(2026), "\x03\x03\x16\x00\x00")), "found")
	expect(t, ask(s.open("loc=Asia%2FTokyo"), query, time.Date(2026, 3, 4, 0, 0, 0, 0, time.UTC)), "found") // as text
}

func TestPrepareDescribesColumns(t *testing.T) {
	c := start(t, "", Config{}, "CREATE TABLE t (n INTEGER, d DECIMAL(9, 2), s VARCHAR)").login()
	for sql, want := range map[string]string{
		"SELECT * FROM t WHERE n > ?":  fmt.Sprintf("n:%d d:%d s:%d EOF", mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_NEWDECIMAL, mysql.MYSQL_TYPE_VAR_STRING),
		"INSERT INTO t (n) VALUES (1)": "",
		"SELECT * FROM nothing":        "Error 1146 (42S02)",
		"SELECT 1; SELECT 2":           "Error 1064 (42000)",
		"/* nothing */":                "Error 1065 (42000)",
		"SELECT 1 IN (?" + strings.Repeat(",?", math.MaxUint16) + ")": "Error 1390",
	} {
		_, described := c.prepare(sql)
		expect(t, described, want)
	}
	expect(t, c.query("SELECT count(*) FROM t"), "0")
}

func TestLifeOfAStatement(t *testing.T) {
	c := start(t, "", Config{MaxPacket: 1000}).login()
	id, _ := c.prepare("SELECT concat(coalesce(?, 'none'), ':', ?)")
	types := message(uint16(mysql.MYSQL_TYPE_VAR_STRING), uint16(mysql.MYSQL_TYPE_SHORT))
	sendAhead := func(param uint16, data string) { c.command(mysql.COM_STMT_SEND_LONG_DATA, id, param, data) }

	expect(t, c.execute(id, sameTypes, counted("a"), int16(1)), "Error 1210")
	expect(t, c.execute(id, newTypes, types, counted("a"), int16(1)), "a:1")
	expect(t, c.execute(id, sameTypes, counted("b"), int16(2)), "b:2")
	expect(t, c.execute(id, "\x01\x00", int16(3)), "none:3")

	sendAhead(0, "\xc3")
	sendAhead(0, "\xa9")
	expect(t, c.execute(id, sameTypes, int16(4)), "é:4")
	sendAhead(0, "")
	expect(t, c.execute(id, sameTypes, int16(5)), ":5")
	sendAhead(0, "forgotten")
	expect(t, c.do(mysql.COM_STMT_RESET, id), "OK")
	expect(t, c.execute(id, sameTypes, counted("c"), int16(6)), "c:6")
	sendAhead(2, "x")
	expect(t, c.execute(id, sameTypes, counted("c"), int16(6)), "Error 1210 (HY000): the statement has no parameter 3")
	for range 3 {
		sendAhead(0, strings.Repeat("x", 600))
	}
	expect(t, c.execute(id, sameTypes, int16(7)), "Error 1226")
	sendAhead(0, strings.Repeat("x", 200))
	expect(t, c.execute(id, sameTypes, int16(7)), strings.Repeat("x", 200)+":7")

	expect(t, c.do(mysql.COM_STMT_EXECUTE, id, mysql.CURSOR_TYPE_READ_ONLY, uint32(1), sameTypes, counted("d"), int16(8)), "d:8")
	if c.flags&mysql.SERVER_STATUS_CURSOR_EXISTS != 0 {
		t.Error("the rows were sent, but the flags promise a cursor")
	}
	expect(t, c.do(mysql.COM_STMT_FETCH, id, uint32(1)), "Error 1421")

	c.command(mysql.COM_STMT_CLOSE, id)
	c.command(mysql.COM_STMT_CLOSE, id)
	sendAhead(0, "x")
	expect(t, c.execute(id, sameTypes), "Error 1243")
	expect(t, c.query("SELECT 'in step'"), "in step")
}

func TestStatementFollowsItsTable(t *testing.T) {
	conn := start(t, "", Config{}, "CREATE TABLE t AS SELECT 1 AS n").connect("")
	statement := must(conn.PrepareContext(t.Context(), "SELECT * FROM t"))
	defer statement.Close()
	expect(t, spell(statement.Query()), "1")
	expect(t, ask(conn, "CREATE OR REPLACE TABLE t AS SELECT 'a' AS n, 2.5 AS m"), "")
	expect(t, spell(statement.Query()), "a|2.5")
}

func TestLimitsOnPreparedStatements(t *testing.T) {
	c := start(t, "", Config{MaxPrepared: 2}).login()
	prepare := func(sql, want string) uint32 {
		t.Helper()
		id, described := c.prepare(sql)
		expect(t, described, want)
		return id
	}
	const small, tooMany = "COMMIT", "Error 1461 (42000)"
	large := small + strings.Repeat(" ", maxPreparedText/2)
	first := prepare(large, "")
	prepare(large, tooMany)
	prepare(small, "")
	prepare(small, tooMany)
	c.command(mysql.COM_STMT_CLOSE, first)
	last := prepare(large, "")
	expect(t, c.do(mysql.COM_RESET_CONNECTION), "OK")
	prepare(large, "")
	prepare(small, "")
	expect(t, c.execute(last), "Error 1243")
}
