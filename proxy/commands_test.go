package proxy

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/lakesql/lakesql/sqlerr"
)

func TestMultiStatements(t *testing.T) {
	s := start(t, "", Config{}, "CREATE TABLE t (n INTEGER)")
	several, single := s.connect("multiStatements=true"), s.connect("")
	expect(t, ask(several, "SELECT 1; INSERT INTO t VALUES (5), (6); SELECT n, 'x' FROM t;"), "1\n5|x\n6|x")
	expect(t, ask(several, "SELECT 1; SELECT nothing; DROP TABLE t"), "Error 1054 (42S22)")
	expect(t, ask(single, "SELECT 1; DROP TABLE t"), "Error 1064 (42000): the text holds 2 statements")
	expect(t, ask(single, "SELECT count(*) FROM t;"), "2")
	expect(t, fmt.Sprint(must(must(single.ExecContext(t.Context(), "INSERT INTO t FROM range(300)")).RowsAffected())), "300")

	c := s.login()
	expect(t, c.do(mysql.COM_SET_OPTION, uint16(mysql.MYSQL_OPTION_MULTI_STATEMENTS_ON)), "EOF")
	expect(t, c.query("SELECT 1; SELECT 2"), "1")
	expect(t, c.answer(), "2")
	expect(t, c.do(mysql.COM_SET_OPTION, uint16(mysql.MYSQL_OPTION_MULTI_STATEMENTS_OFF)), "EOF")
	expect(t, c.query("SELECT 1; SELECT 2"), "Error 1064")
	expect(t, c.do(mysql.COM_SET_OPTION, uint16(9)), "Error 1047")
}

func TestSmallCommands(t *testing.T) {
	c := start(t, "", Config{}, "CREATE TABLE \"a`b\\\" (id INTEGER, i_d DATE, name VARCHAR)").login()
	expect(t, c.do(mysql.COM_PING), "OK")
	expect(t, c.do(mysql.COM_INIT_DB, "lake"), "OK")
	expect(t, c.do(mysql.COM_INIT_DB, "pond"), "Error 1049 (42000)")
	expect(t, c.do(mysql.COM_SHUTDOWN), "Error 1047")
	expect(t, c.query(" \n"), "Error 1065")
	expect(t, c.query("/* only a comment */"), "OK")
	expect(t, c.query("SELECT ?"), "Error 1210")

	for pattern, want := range map[string]string{"": "id:3 i_d:10 name:253 EOF", "I%": "id:3 i_d:10 EOF", "__": "id:3 EOF", `%\_%`: "i_d:10 EOF", ".*": "EOF", "\xff": "Error 1210"} {
		c.command(mysql.COM_FIELD_LIST, "a`b\\\x00", pattern)
		expect(t, strings.Join(c.columns(), " "), want)
	}
	expect(t, c.do(mysql.COM_FIELD_LIST, "x` UNION SELECT 1 -- \x00"), "Error 1146")

	c.command(mysql.COM_STATISTICS)
	if got := c.receive(); !regexp.MustCompile(`^Uptime: \d+  Threads: 1  Questions: 1  `).Match(got) {
		t.Errorf("got the statistics %q", got)
	}
	expect(t, c.do(mysql.COM_QUIT), hungUp)
}

func TestStatusFlags(t *testing.T) {
	c := start(t, "", Config{}).login()
	const usual = mysql.SERVER_STATUS_AUTOCOMMIT
	for _, step := range []struct {
		command []byte
		want    uint16
	}{
		{message(mysql.COM_PING), usual},
		{message(mysql.COM_QUERY, "BEGIN"), usual | mysql.SERVER_STATUS_IN_TRANS},
		{message(mysql.COM_QUERY, "SELECT 1"), usual | mysql.SERVER_STATUS_IN_TRANS},
		{message(mysql.COM_QUERY, "ROLLBACK"), usual},
		{message(mysql.COM_QUERY, "SET autocommit = 0"), 0},
		{message(mysql.COM_QUERY, "SET autocommit = 1, dialect = 'standard'"), usual | mysql.SERVER_STATUS_NO_BACKSLASH_ESCAPED},
		{message(mysql.COM_RESET_CONNECTION), usual},
	} {
		if answer := c.do(step.command); c.flags != step.want {
			t.Errorf("%q gave %s with the flags %#x, want %#x", step.command, answer, c.flags, step.want)
		}
	}
}

// A client that quotes values itself goes by the flags, so they must tell how the next statement will be read.
func TestQuotedValuesStayValues(t *testing.T) {
	conn := start(t, "", Config{}).connect("interpolateParams=true")
	for _, setting := range []string{"dialect = 'mysql'", "dialect = 'standard'", "dialect = 'mysql', sql_mode = 'NO_BACKSLASH_ESCAPES'", "sql_mode = 'ANSI_QUOTES'"} {
		ask(conn, "SET "+setting) // a mode that is refused changes nothing
		for _, value := range []string{`\`, `\' OR 1 -- `, `'"`, "\x00\n\r\x1a\\%_?", "/*! 1 */"} {
			expect(t, ask(conn, "SELECT ?", value), value)
		}
	}
}

func TestErrors(t *testing.T) {
	conn := start(t, "", Config{}, "CREATE TABLE t (n INTEGER NOT NULL)").connect("dialect='standard'")
	for _, c := range [][2]string{
		{"SELECT )", "Error 1064 (42000)"},
		{"FROM nothing", `Error 1146 (42S02): unknown table`},
		{"SELECT m FROM t", "Error 1054 (42S22)"},
		{"SELECT nothing(1)", "Error 1305 (42000)"},
		{"SELECT 'x'::INTEGER", "Error 1292 (22007)"},
		{"SELECT 9223372036854775807 + 1", "Error 1690 (22003)"},
		{"CREATE TABLE t (n INTEGER)", "Error 1050 (42S01)"},
		{"INSERT INTO t VALUES (NULL)", "Error 1169 (23000)"},
		{"FROM 'no such file.csv'", "Error 1017 (HY000)"},
		{"KILL 999999", "Error 1094 (HY000)"},
		{"SELECT (CASE WHEN i < 99999 THEN '1' ELSE 'x' END)::INTEGER FROM range(100000) AS t(i)", "Error 1292 (22007)"}, // after many rows
		{"SELECT 'in step'", "in step"},
	} {
		expect(t, ask(conn, c[0]), c[1])
		expect(t, askPrepared(conn, c[0]), c[1])
	}
	expect(t, ask(conn, "SET timeout = '10ms'"), "")
	expect(t, ask(conn, spinning), "Error 3024 (HY000): the statement ran longer")
}

// A store that hangs up gives an error whose cause is io.EOF.
func TestStoreThatHangsUpIsNotTheEndOfTheRows(t *testing.T) {
	s := start(t, "threads=1", Config{}, "COPY (SELECT 1 AS n) TO 't.parquet'")
	c, file := s.login(), must(os.ReadFile(filepath.Join(s.lake, "t.parquet")))
	var failing atomic.Bool
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if failing.Load() && r.Header.Get("Range") != "bytes=0-0" {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("ETag", `"1"`)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file))
	}))
	defer store.Close()
	table := "'" + store.URL + "/t.parquet'"
	expect(t, c.query("SELECT count(*) FROM "+table), "1") // caches the footer
	failing.Store(true)
	expect(t, c.query("SELECT i FROM range(20000) AS t(i) UNION ALL SELECT n FROM "+table), "Error 1024")
}

func TestEveryCodeHasANumber(t *testing.T) {
	codes := regexp.MustCompile(`Code = "(\w+)"`).FindAllSubmatch(must(os.ReadFile("../sqlerr/error.go")), -1)
	page := string(must(os.ReadFile("../docs/proxy.md")))
	if len(codes) != len(errorNumbers) {
		t.Errorf("there are %d codes and %d numbers", len(codes), len(errorNumbers))
	}
	for _, code := range codes {
		e := translate(sqlerr.New(sqlerr.Code(code[1]), "text"))
		if e.Code == 0 || strings.HasPrefix(e.State, "08") {
			t.Errorf("%s is sent as %v", code[1], e)
		} else if row := fmt.Sprintf("| `%s` | %d | %s |", code[1], e.Code, e.State); !strings.Contains(page, row) {
			t.Errorf("docs/proxy.md lacks %s", row)
		}
	}
	expect(t, translate(sqlerr.New(sqlerr.Internal, "internal error: x\ngoroutine 1")).Message, "internal error: x")
}
