package httpapi

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestJDBCShape(t *testing.T) {
	s := start(t, "", Config{})
	s.addFile("people.csv", "name,age,born\n<b>Ann</b>,31,1995-01-02\nBob,,2001-03-04\n")
	a := s.ask("POST /_plugins/_sql", `{"query": "FROM people", "fetch_size": 5.0}`)
	expect(t, a.at(), `{"schema":[{"name":"name","type":"keyword"},{"name":"age","type":"long"},{"name":"born","type":"date"}],`+
		`"datarows":[["<b>Ann</b>",31,"1995-01-02"],["Bob",null,"2001-03-04"]],"total":2,"size":2,"status":200,"lakesql":{"types":["VARCHAR","BIGINT","DATE"],...`)
	expect(t, a.Header.Get("Content-Type")+" "+a.Header.Get("X-Content-Type-Options"), jsonType+" nosniff")
	expect(t, s.sql("SELECT 12345678901234567890.123456789, [1, NULL], {a: 'x'}, 'nan'::DOUBLE"), `[[12345678901234567890.123456789,[1,null],{"a":"x"},"NaN"]]`)
	expect(t, s.ask("POST /_plugins/_sql", queryBody("CREATE TABLE t (i INT); INSERT INTO t VALUES (1), (2)")).at("lakesql", "rows_affected"), "2")
	s.sql("FROM t")
	expect(t, s.ask("POST /_plugins/_sql", queryBody("FROM t")).at("lakesql", "cache"), `"hit"`)

	expect(t, s.sql("SET time_zone = 'Asia/Tokyo'; SELECT TIMESTAMPTZ '2026-01-01 00:00:00Z'"), `[["2026-01-01 09:00:00+09"]]`)
	expect(t, s.sql("SELECT TIMESTAMPTZ '2026-01-01 00:00:00Z'"), `[["2026-01-01 00:00:00+00"]]`)
	expect(t, s.sql("SELECT 1; SELECT 2"), "400 unsupported: statement 1 gives rows...")
}

func TestErrorShape(t *testing.T) {
	s := start(t, "", Config{})
	var body struct {
		Error  failure
		Status int
	}
	if err := json.Unmarshal([]byte(s.ask("POST /_plugins/_sql", queryBody("SELECT 1\nFROM nothing")).text), &body); err != nil {
		t.Fatal(err)
	}
	e := body.Error
	expect(t, fmt.Sprintln(body.Status, e.Type, e.RootCause[0].Type, e.Code, e.Line, e.Column), "404 index_not_found_exception index_not_found_exception unknown_table 2 6\n")
	for _, c := range [][3]string{
		{"", ``, "400 invalid: the request needs a body..."},
		{"", `{}`, `400 invalid: the body needs a "query"`},
		{"", `{"query": 1}`, `400 invalid: "query" in the body cannot be a JSON number`},
		{"", `{"query": "SELECT ?", "parameters": [1]}`, `400 invalid: "parameters" has a JSON number in place of an object`},
		{"", `["SELECT 1"]`, `400 invalid: "body" has a JSON array in place of an object`},
		{"", `{"query": "SELECT 1"} x`, "400 syntax: the body goes on..."},
		{"", "{\"query\": \"SELECT '\xff'\"}", "400 invalid: the body is not UTF-8"},
		{"", `{"query": "SELECT 1", "filter": {}}`, `400 unsupported: the key "filter" is not supported`},
		{"", `{"query": "SELEC 1"}`, "400 syntax: ..."},
		{"?format=yaml", `{"query": "SELECT 1"}`, `400 unsupported: the format "yaml"...`},
		{"?routing=1", `{"query": "SELECT 1"}`, `400 unsupported: the URL's parameter "routing"...`},
		{"/close", `{}`, "400 unsupported: there is no route POST /_plugins/_sql/close"},
		{"/_explain", `{"query": "SHOW TABLES"}`, "400 unsupported: only a query..."},
	} {
		expect(t, s.ask("POST /_plugins/_sql"+c[0], c[1]).at(), c[2])
	}
}

func TestBodyWithByteOrderMark(t *testing.T) {
	s := start(t, "", Config{})
	for _, saved := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		body, err := saved.NewEncoder().String(queryBody("SELECT 'Zoë'") + "\r\n")
		if err != nil {
			t.Fatal(err)
		}
		expect(t, s.ask("POST /_plugins/_sql", body).at("datarows"), `[["Zoë"]]`)
	}
}

func TestParameters(t *testing.T) {
	s := start(t, "", Config{})
	for parameter, want := range map[string]string{
		`{"type": "integer", "value": 30}`:                          `[[30,"INTEGER"]]`,
		`{"type": "LONG", "value": "9007199254740993"}`:             `[[9007199254740993,"BIGINT"]]`,
		`{"value": 18446744073709551615}`:                           `[[18446744073709551615,"UBIGINT"]]`,
		`{"value": 1.5}`:                                            `[[1.5,"DOUBLE"]]`,
		`{"type": "decimal(22,2)", "value": 1234567890123456789.1}`: `[[1234567890123456789.10,"DECIMAL(22,2)"]]`,
		`{"type": "string", "value": "'; DROP TABLE t --"}`:         `[["'; DROP TABLE t --","VARCHAR"]]`,
		`{"type": "date", "value": "2026-01-02"}`:                   `[["2026-01-02","DATE"]]`,
		`{"type": "boolean", "value": true}`:                        `[[true,"BOOLEAN"]]`,
		`{"type": "keyword", "value": null}`:                        `[[null,"VARCHAR"]]`,
		`{"type": "integer", "value": 1.5}`:                         "400 invalid: parameter 1: 1.5 is no whole number",
		`{"type": "byte", "value": 300}`:                            "400 invalid: parameter 1: ...",
		`{"type": "geo_point", "value": 1}`:                         `400 invalid: parameter 1: the type "geo_point" is not supported`,
		`{"value": {}}`:                                             "400 invalid: parameter 1: the value must be...",
		`{"name": "x", "value": 1}`:                                 "400 invalid: parameter 1: the query has no parameter :x...",
		``:                                                          "400 invalid: the query has 1 parameters, but the request has 0",
	} {
		expect(t, s.ask("POST /_plugins/_sql", `{"query": "SELECT $1, typeof($1)", "parameters": [`+parameter+`]}`).at("datarows"), want)
	}
	expect(t, s.ask("POST /_plugins/_sql", `{"query": "SELECT :a - :b", "parameters": [{"name": "b", "value": 1}, {"name": "a", "value": 3}]}`).at("datarows"), "[[2]]")
}

func TestExplain(t *testing.T) {
	s := start(t, "", Config{})
	s.addFile("t.csv", "a\n1\n")
	var body struct{ Root operator }
	if err := json.Unmarshal([]byte(s.ask("POST /_plugins/_sql/_explain", queryBody("SELECT count(*) FROM t WHERE a > 0")).text), &body); err != nil {
		t.Fatal(err)
	}
	leaf := &body.Root
	for len(leaf.Children) > 0 {
		leaf = leaf.Children[0]
	}
	if leaf.Name != "Scan" || !strings.Contains(leaf.Description["text"], "> 0") || body.Root.Children[0] == leaf {
		t.Errorf("the plan ends in %+v", leaf)
	}
}

func TestStreamedFormats(t *testing.T) {
	s := start(t, "", Config{})
	query := queryBody(`SELECT '=1+1' AS "@a", -2 AS b, NULL AS b, '' AS c, 'x,"y' AS d`)
	a := s.ask("POST /_plugins/_sql?format=csv", query)
	expect(t, a.text, "'@a,b,b,c,d\n'=1+1,-2,,\"\",\"x,\"\"y\"\n")
	expect(t, a.Header.Get(warningHeader), `"a ' was put before 2 CSV field(s)...`)
	expect(t, s.ask("POST /_plugins/_sql?format=csv&sanitize=false", query).text, "@a,b,b,c,d\n=1+1,...")
	expect(t, s.ask("POST /_plugins/_sql?format=jsonl", query).text, `{"@a":"=1+1","b":-2,"b_1":null,"c":"","d":"x,\"y"}`+"\n")

	long := queryBody("SELECT '=' || repeat('x', 50) AS x FROM range(20000)")
	a = s.ask("POST /_plugins/_sql?format=csv", long)
	expect(t, fmt.Sprint(a.err, strings.Count(a.text, "\n"), a.TransferEncoding), "<nil> 20001 [chunked]")
	expect(t, a.Trailer.Get(warningHeader), `"a ' was put before 20000 ...`)
	expect(t, s.ask("POST /_plugins/_sql", long).at("total"), "20000")
}

func TestALateErrorBreaksTheAnswer(t *testing.T) {
	s := start(t, "threads=1", Config{})
	query := queryBody("SELECT CAST(CASE WHEN i < 100000 THEN '1' ELSE 'a,=b\"' END AS INT) AS n, repeat('x', 20) AS x FROM range(200000) AS t(i)")
	for format, parses := range map[string]func(string) bool{
		"jdbc": func(text string) bool { return json.Valid([]byte(text)) },
		"jsonl": func(text string) bool {
			return json.Valid([]byte(text[strings.LastIndexByte(text[:len(text)-1], '\n'):]))
		},
		"csv": func(text string) bool { _, err := csv.NewReader(strings.NewReader(text)).ReadAll(); return err == nil },
	} {
		a := s.ask("POST /_plugins/_sql?format="+format, query)
		if a.StatusCode != 200 || a.err == nil || parses(a.text) || !strings.Contains(a.text, "error: ") {
			t.Errorf("%s: status %d and %v, ending in %q", format, a.StatusCode, a.err, a.text[max(len(a.text)-200, 0):])
		}
	}
	// HTTP/1.0 cannot tell a broken answer from a whole one, so it gets the error alone.
	socket := must(net.Dial("tcp", s.Addr().String()))
	defer socket.Close()
	fmt.Fprintf(socket, "POST /_plugins/_sql?format=csv HTTP/1.0\r\nAuthorization: %s\r\nContent-Length: %d\r\n\r\n%s", s.request("GET /", "").Header.Get("Authorization"), len(query), query)
	expect(t, string(must(io.ReadAll(socket))), "HTTP/1.0 400 ...")
}

func TestMetrics(t *testing.T) {
	s := start(t, "", Config{})
	ann := s.addUser("ann")
	s.sql("FROM secret_name")
	text := s.ask("GET /metrics", "").text
	for _, want := range []string{
		`lakesql_statements_total{outcome="ok"} 1`, `lakesql_statements_total{outcome="unknown_table"} 1`, "lakesql_sessions ", "go_goroutines ",
		`lakesql_http_requests_total{route="POST /_plugins/_sql",status="200"} 1`,
	} {
		if !strings.Contains(text, "\n"+want) || strings.Contains(text, "secret_name") {
			t.Errorf("%s is not in\n%s", want, text)
		}
	}
	expect(t, ann.ask("GET /metrics", "").at(), "403 denied: only an admin...")
	expect(t, s.as("").ask("GET /healthz", "").at(), `{"status":"ok"}`)
}
