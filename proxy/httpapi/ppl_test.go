package httpapi

import (
	"regexp"
	"strings"
	"testing"
)

func (s testServer) ppl(text string) string {
	return s.ask("POST /_plugins/_ppl", queryBody(text)).at("datarows")
}

// settle refreshes the only view until it has all files. One that was written a moment ago has no version yet.
func (s testServer) settle(view string) {
	nonePending := regexp.MustCompile(`false,\d+,\d+,0,`)
	eventually(s.t, "the view has every file", func() bool {
		s.exec("REFRESH MATERIALIZED VIEW " + view)
		return nonePending.MatchString(s.sql("SHOW MATERIALIZED VIEWS"))
	})
}

func TestPPLRoute(t *testing.T) {
	s := start(t, "", Config{})
	s.addFile("web-logs/day=1/a.csv", "host,ms\na,1\nb,2\n")
	s.addFile("web-logs/day=2/a.csv", "host,ms\na,3\n")
	a := s.ask("POST /_plugins/_ppl", `{"query": "// one day\nsource=web-logs | where day = ? | stats avg(ms) by host;", "parameters": [{"value": 2}]}`)
	expect(t, a.at(), `{"schema":[{"name":"avg(ms)","type":"double"},{"name":"host","type":"string"}],"datarows":[[3.0,"a"]],"total":1,...`)
	expect(t, a.at("lakesql", "files_total"), "1")
	expect(t, s.ppl("source=web-logs\n| fields hots"), `400 unknown_column: unknown field "hots"; did you mean "host"? (line 2, column 10...`)
	// Written out, the last value would have 2^150 terms.
	expect(t, s.ppl("source=web-logs | eval a = ms * 0"+strings.Repeat(", a = a + a", 150)+" | where a = 0 | stats count()"), "[[3]]")
	expect(t, s.ppl("DROP TABLE t"), "400 syntax: syntax error: expected source=...")
	expect(t, s.ask("POST /_plugins/_ppl/_explain", queryBody("source=web-logs | sort - ms | fields host | head 1")).at("lakesql", "plan"), `["Limit 1","  Top 1 by ms DESC",...`)
}

func TestAViewInPPL(t *testing.T) {
	lake, options := t.TempDir(), "cache=off&state="+t.TempDir()
	s := startIn(t, lake, options, Config{})
	s.addFile("myIndex/1.csv", "@timestamp,host\n2026-03-01 10:01:00,a\n2026-03-01 10:02:00,a\n2026-03-01 10:06:00,b\n,b\n")
	s.exec(`CREATE MATERIALIZED VIEW reqCnt (
		cnt    long,
		time   timestamp,
		status string
	)
	AS source=myIndex | stats count() as cnt by span(5mins), host
	WITH (
		REFRESH=MANUAL
	)`)
	s.settle("reqCnt")

	s = startIn(t, lake, options, Config{})
	s.addFile("myIndex/2.csv", "@timestamp,host\n2026-03-01 10:07:00,b\n")
	expect(t, s.sql("SELECT * FROM reqCnt"), `[[2,"2026-03-01 10:00:00","a"],[2,"2026-03-01 10:05:00","b"]]`)
	expect(t, s.sql("SHOW CREATE MATERIALIZED VIEW reqCnt"), `[["reqCnt","CREATE MATERIALIZED VIEW reqCnt (cnt long, time timestamp, status string) WITH (refresh = 'manual') AS source=myIndex | stats count() as cnt by span(5mins), host"]]`)
	s.settle("reqCnt")
	s.addFile("myIndex/3.csv", "@timestamp,host\n2026-03-02 10:07:00,c\n")
	expect(t, s.sql("SHOW MATERIALIZED VIEWS"), `[["reqCnt","incremental",null,"manual",false,1,3,1,4,...`) // of three files, one is to be read
	for query, want := range map[string]string{
		"source=myIndex | where host = 'b' | stats count() by span(1h)":  `[[2,"2026-03-01 10:00:00"]]`,
		"source=myIndex | top 1 host":                                    `[["b",3]]`,
		"SELECT host, count(*) FROM myIndex GROUP BY host ORDER BY host": `[["a",2],["b",3],["c",1]]`,
	} {
		a := s.ask("POST /_plugins/_sql", queryBody(query))
		expect(t, a.at("datarows")+a.at("lakesql", "view"), want+`"reqCnt"`)
	}
}
