package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/text/encoding/unicode"

	"github.com/lakesql/lakesql/internal/rowtext"
)

// The tests run the test binary as the command.
func TestMain(m *testing.M) {
	if os.Getenv("LAKESQL_TEST_AS_COMMAND") != "" {
		main()
	}
	os.Exit(m.Run())
}

func command(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir = newLake(t)
	cmd.Env = append(os.Environ(), "LAKESQL_TEST_AS_COMMAND=1", "LAKESQL_HISTORY=", "TERM=xterm", "LC_ALL=C", "GORACE=atexit_sleep_ms=0")
	return cmd
}

func planets(t *testing.T) []byte {
	type planet struct {
		Name  string `parquet:"name"`
		Moons int64  `parquet:"moon_count"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []planet{{"Earth", 1}, {"Mars", 2}, {"Neptune", 16}}); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func inUTF16(t *testing.T, text string) string {
	encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func newLake(t *testing.T) string {
	dir := t.TempDir()
	for name, data := range map[string][]byte{
		"planets.parquet": planets(t), "_init.sql": []byte("CREATE VIEW few AS SELECT name FROM planets WHERE moon_count < 2;"), "_bad.sql": []byte("DROP VIEW nothing"),
		"_windows.sql":     []byte(inUTF16(t, "CREATE VIEW v AS\r\nSELECT 'Zoë' AS a;\r\n")),
		"_mixed/a.parquet": planets(t), "_mixed/blob": {0, 1, 2, 0xff, 0, 0, 0, 3},
	} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func invoke(t *testing.T, stdin string, args ...string) (stdout, stderr string, status int) {
	cmd := command(t, args...)
	var out, errs strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errs
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func TestCalls(t *testing.T) {
	const values = `SELECT 1.50 AS d, NULL AS n, '' AS e, 'a,"b"' AS s, [1, NULL] AS l, DATE '2026-03-04' AS day`
	query := func(args ...string) []string { return append([]string{"query"}, args...) }
	for name, c := range map[string]struct {
		args           []string
		stdin          string
		stdout, stderr string // the whole of one, and part of the other
		status         int
	}{
		"table":     {args: query("FROM planets"), stdout: "name    | moon_count\n--------+-----------\nEarth   |          1\nMars    |          2\nNeptune |         16\n"},
		"wide text": {args: query("SELECT * FROM (VALUES ('日本', 1), ('e\u0301', NULL)) t(a, b)"), stdout: "a    |    b\n-----+-----\n日本 |    1\ne\u0301    | NULL\n"},
		"controls": {
			args:   query("SELECT chr(27) || '[2J' || chr(10) || chr(155) || chr(8238) AS \"\a\""),
			stdout: `\x07` + "\n" + strings.Repeat("-", 21) + "\n" + `\x1b[2J\n\u009b\u202e` + "\n",
		},
		"no rows":       {args: query("SELECT 1 AS a WHERE false"), stdout: "a\n-\n"},
		"csv":           {args: query("--format", "csv", values), stdout: "d,n,e,s,l,day\n" + `1.50,,"","a,""b""","[1,null]",2026-03-04` + "\n"},
		"raw csv":       {args: query("--format=csv", "--raw-csv", "SELECT '=1' AS a"), stdout: "a\n=1\n"},
		"guarded csv":   {args: query("--format=csv", `SELECT '=1' AS "@a", -1 AS b, '-1' AS c`), stdout: "'@a,b,c\n'=1,-1,-1\n", stderr: "before 2 CSV field"},
		"jsonl":         {args: query(values, "--format", "jsonl"), stdout: `{"d":1.50,"n":null,"e":"","s":"a,\"b\"","l":[1,null],"day":"2026-03-04"}` + "\n"},
		"json":          {args: query("--format=json", "SELECT * FROM range(2) t(i); SELECT 1 WHERE false"), stdout: "[\n{\"i\":0},\n{\"i\":1}\n]\n[]\n"},
		"json controls": {args: query("--format=jsonl", "SELECT chr(27) || chr(127) || chr(155) || 'é' AS a"), stdout: `{"a":"\u001B\u007f\u009bé"}` + "\n"},
		"equal keys":    {args: query("--format=jsonl", "SELECT 1 AS a, 2 AS a, 3 AS a_1"), stdout: `{"a":1,"a_2":2,"a_1":3}` + "\n", stderr: `the key "a_2"`},
		"several": {
			args:   query("--format=csv", "CREATE TABLE t (a INT); INSERT INTO t VALUES (7); FROM t; SET time_zone = '+02:00'; SELECT TIMESTAMPTZ '2026-01-01 00:00:00Z' AS b"),
			stdout: "a\n7\n\nb\n2026-01-01 02:00:00+02\n",
		},
		"comment first":   {args: query("--format=csv", "-- note\nSELECT 1 AS a"), stdout: "a\n1\n"},
		"timing":          {args: query("--timing", "--format=csv", "SELECT 1 AS a"), stdout: "a\n1\n", stderr: "1 row in "},
		"warning":         {args: query("--format=csv", "SELECT count(*) AS n FROM '_mixed'"), stdout: "n\n3\n", stderr: "warning: "},
		"init":            {args: query("--init", "_init.sql", "--dsn", "?read_only=true", "--format=csv", "FROM few"), stdout: "name\nEarth\n"},
		"standard input":  {args: query("--format=csv", "SELECT count(*) AS n FROM '-'; SELECT max(name) AS m FROM '-'"), stdin: string(planets(t)), stdout: "n\n3\n\nm\nNeptune\n"},
		"csv on input":    {args: query("--format=jsonl", "FROM '-'"), stdin: "a;b\n1;x\n2;y\n", stdout: `{"a":1,"b":"x"}` + "\n" + `{"a":2,"b":"y"}` + "\n"},
		"json on input":   {args: query("--format=csv", "SELECT a.b FROM '-'"), stdin: `{"a": {"b": 1}}`, stdout: "b\n1\n"},
		"script on input": {args: []string{"--format=csv"}, stdin: "SELECT 1 AS a;\nSELECT 2 AS b", stdout: "a\n1\n\nb\n2\n"},
		"utf-16 script":   {args: []string{"--format=csv"}, stdin: inUTF16(t, "SELECT 'Zoë' AS a"), stdout: "a\nZoë\n"},
		"utf-16 init":     {args: query("--init=_windows.sql", "--format=csv", "FROM v"), stdout: "a\nZoë\n"},
		"tilde in dsn":    {args: query("--dsn=?state=~/state", "--format=csv", "SELECT 1 AS a"), stdout: "a\n1\n", stderr: "home folder"},

		"missing location":      {args: query("--dsn=nowhere", "FROM planets"), stderr: `"planets"; the location does not exist`, status: 1},
		"text in double quotes": {args: query(`FROM planets WHERE name = "Mars"`), stderr: `"Mars"; text goes in plain single quotes`, status: 1},
		"text in curly quotes":  {args: query("FROM planets WHERE name = ‘Mars’"), stderr: "text goes in plain single quotes", status: 1},
		"misspelled in quotes":  {args: query(`SELECT "nme" FROM planets`), stderr: `did you mean "name"? (line`, status: 1},
		"copy of a bare query":  {args: query("COPY SELECT 1 TO 'x.csv'"), stderr: "query in parentheses", status: 1},
		"second init fails":     {args: query("--init=_init.sql", "--init=_bad.sql", "SELECT 1"), stderr: "in init script 2: ", status: 1},
		"input is taken":        {stdin: "FROM '-'", stderr: "use lakesql query", status: 1},
		"confined input":        {args: query("--dsn=?confine=true", "FROM '-'"), stdin: string(planets(t)), stderr: "confine", status: 1},
		"stops at failure":      {args: query("--format=csv", "SELECT 1 AS a; FROM planet; SELECT 2"), stdout: "a\n1\n", stderr: `"planets"`, status: 1},
		"syntax runs none":      {args: query("SELECT 1; SELECT )"), stderr: "line 1, column 18", status: 1},
		"controls in error":     {args: query("FROM '\x1b[2J.parquet'"), stderr: `\x1b[2J`, status: 1},
		"failing init":          {args: query("--init=_bad.sql", "SELECT 1"), stderr: `in the init script: `, status: 1},
		"missing init":          {args: query("--init=nothing.sql", "SELECT 1"), stderr: "nothing.sql", status: 2},
		"bad dsn":               {args: query("--dsn=?thread=1", "SELECT 1"), stderr: `"threads"`, status: 2},
		"bad format":            {args: query("--format=xml", "SELECT 1"), stderr: "jsonl", status: 2},
		"bad flag":              {args: query("--fast", "SELECT 1"), stderr: "--fast", status: 2},
		"no sql":                {args: query(), stderr: "one argument", status: 2},
		"unquoted sql":          {args: query("SELECT", "1"), stderr: "one argument", status: 2},
		"bad command":           {args: []string{"qurey"}, stderr: `"query"`, status: 2},
	} {
		t.Run(name, func(t *testing.T) {
			stdout, stderr, status := invoke(t, c.stdin, c.args...)
			if stdout != c.stdout || status != c.status || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" {
				t.Errorf("got status %d, output\n%s\nand errors %q\nwant status %d, output\n%s\nand errors with %q", status, stdout, stderr, c.status, c.stdout, c.stderr)
			}
		})
	}
}

func TestVersionAndHelp(t *testing.T) {
	for arg, want := range map[string]string{
		"version": "lakesql ", "--version": "lakesql ", "--help": "--format FORMAT", "help": "lakesql query",
		"help serve": "--mysql", "help search": "lakesql search", "help ingest": "--dry-run", "help segments": "--overwrite", "help worker": "Spark's executors",
	} {
		if stdout, stderr, status := invoke(t, "", strings.Fields(arg)...); !strings.Contains(stdout, want) || stderr != "" || status != 0 {
			t.Errorf("%s: got %q, %q and status %d", arg, stdout, stderr, status)
		}
	}
}

func TestMisplacedDSNIsNotRepeated(t *testing.T) {
	if _, stderr, status := invoke(t, "", "https://me:hunter2@127.0.0.1/"); status != 2 || strings.Contains(stderr, "hunter2") {
		t.Errorf("got %q and status %d", stderr, status)
	}
}

func TestGuardedCSVCanBeUndone(t *testing.T) {
	texts := []string{"=1+1", "+x", "-x", "@a", "\t=1", " =1", "'=1", "''=1", "'quoted", "-", "-1.5e3", "a\r\nb", "a;=1", `"=1"`, "plain"}
	var rows []string
	for _, text := range texts {
		rows = append(rows, "('"+strings.ReplaceAll(text, "'", "''")+"')")
	}
	stdout, _, _ := invoke(t, "", "query", "--format=csv", "VALUES "+strings.Join(rows, ", "))
	records, err := csv.NewReader(strings.NewReader(stdout)).ReadAll()
	if err != nil || len(records) != len(texts)+1 {
		t.Fatalf("got %q, %v", records, err)
	}
	for i, text := range texts {
		got, dangerous := records[i+1][0], i < 8
		if dangerous {
			text = "'" + text
		}
		if got != strings.ReplaceAll(text, "\r\n", "\n") || rowtext.ReadsAsFormula([]byte(got)) != dangerous { // encoding/csv drops the \r
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestLongTableWidensWithoutLosingRows(t *testing.T) {
	stdout, _, _ := invoke(t, "", "query", fmt.Sprintf("SELECT i FROM range(%d) t(i)", 2*pageRows))
	if !strings.HasPrefix(stdout, "   i\n----\n   0\n") || !strings.Contains(stdout, "\n9999\n\n    i\n-----\n10000\n") || strings.Count(stdout, "\n") != 2*pageRows+5 {
		t.Errorf("got %d lines, from %.40q", strings.Count(stdout, "\n"), stdout)
	}
}

func TestLateFailureLeavesJSONUnfinished(t *testing.T) {
	stdout, stderr, status := invoke(t, "", "query", "--format=json", "--dsn=?threads=1", "SELECT (CASE WHEN i < 50000 THEN '1' ELSE 'x' END)::INT FROM range(60000) t(i)")
	if status != 1 || stdout == "" || json.Valid([]byte(stdout)) {
		t.Errorf("got status %d, %d bytes and %q", status, len(stdout), stderr)
	}
}

func TestClosedPipeEndsQuietly(t *testing.T) {
	cmd := command(t, "query", "--format=csv", "FROM range(1000000000000)")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	pipe, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		_, err = bufio.NewReader(pipe).ReadString('\n')
	}
	if err != nil {
		t.Fatal(err)
	}
	pipe.Close()
	if err := cmd.Wait(); err != nil || stderr.Len() > 0 {
		t.Errorf("got %v and %q", err, stderr.String())
	}
}
