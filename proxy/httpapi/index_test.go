package httpapi

import (
	"fmt"
	"sync"
	"testing"
)

const virtualIndex = `{
	"settings": {"index": {"number_of_shards": 3}, "source": {"type": "virtual", "location": "_logs", "format": "csv", "compression": "gz"}},
	"mappings": {"_meta": {"path": {"type": "keyword"}}, "properties": {
		"date": {"tag": "true", "type": "date"}, "region": {"tag": true, "type": "keyword"}, "@timestamp": {"type": "date"}, "it\"s": {"type": "integer"}}}}`

func TestAVirtualIndex(t *testing.T) {
	lake, options := t.TempDir(), "state="+t.TempDir()
	s := startIn(t, lake, options, Config{})
	for i := range 8 {
		s.addFile(fmt.Sprintf("_logs/region=folder/%d.csv", i), fmt.Sprintf("@timestamp,\"it\"\"s\"\n2022-12-01T10:00:00Z,%d\n", i))
	}
	register := func(file, tags string) string {
		return s.ask("POST /myIndex/_doc/", `{"path": "_logs/region=folder/`+file+`"`+tags+`}`).at("result")
	}
	expect(t, s.ask("PUT /myIndex", virtualIndex).at(), `{"acknowledged":true,"index":"myIndex","shards_acknowledged":true}`)
	expect(t, s.ask("PUT /myIndex", virtualIndex).at(), `400 exists: a table named "myIndex" exists already`)
	expect(t, s.sql("FROM myIndex"), "[]")
	expect(t, register("0.csv", `, "date": "2022-12-01", "region": "iad"`), `"created"`)
	expect(t, register("0.csv", `, "date": "2022-12-01", "region": "iad"`), `"noop"`)
	expect(t, register("1.csv", `, "date": "2022-12-02T03:00:00+01:00", "region": "') FILE '\\"`), `"created"`)
	expect(t, register("2.csv", ""), `"created"`)
	expect(t, register("./0.csv", `, "region": "other"`), "400 exists: the file is registered already...")
	expect(t, register("3.csv", `, "date": "soon"`), "400 conversion: ...")
	expect(t, register("3.csv", `, "regoin": "iad"`), `400 unknown_column: the table has no tag "regoin"; did you mean "region"?`)
	expect(t, register("9.csv", ""), "404 not_found: ...")
	s.addFile("outside.csv", "a\n1\n")
	expect(t, register("../../outside.csv", ""), "404 not_found: ...")

	s = startIn(t, lake, options, Config{})
	expect(t, s.sql(`SELECT date, region, "it""s" FROM myIndex`), `[["2022-12-01 00:00:00","iad",0],["2022-12-02 02:00:00","') FILE '\\",1],[null,null,2]]`)
	a := s.ask("GET /myIndex/_search", `{"size": 0, "query": {"term": {"region": "iad"}}, "aggs": {"t": {"max": {"field": "@timestamp"}}}}`)
	expect(t, a.at("hits", "total", "value")+a.at("aggregations", "t", "value_as_string")+a.at("lakesql", "files_read"), `1"2022-12-01T10:00:00.000Z"1`)

	var group sync.WaitGroup
	for i := 3; i < 8; i++ {
		group.Go(func() { expect(t, register(fmt.Sprint(i, ".csv"), `, "region": "iad"`), `"created"`) })
	}
	group.Wait()
	expect(t, s.ppl("source=myIndex region='iad' | stats count()"), "[[6]]")
}

func TestOtherTagsAreAnotherTable(t *testing.T) {
	s := start(t, "", Config{})
	s.addFile("_logs/1.csv", "n\n1\n")
	for _, region := range []string{"iad", "sfo"} {
		s.exec("CREATE OR REPLACE TABLE t (region VARCHAR, n INT) LOCATION '_logs' TAGS (region) FILE '_logs/1.csv' ('" + region + "')")
		eventually(t, "the result is cached", func() bool {
			a := s.ask("POST /_plugins/_sql", queryBody("SELECT region, sum(n) FROM t GROUP BY ALL"))
			expect(t, a.at("datarows"), `[["`+region+`",1]]`)
			return a.at("lakesql", "cache") == `"hit"`
		})
	}
}

func TestAnIndexWithoutTags(t *testing.T) {
	s := start(t, "", Config{})
	path := s.addFile("_logs/1.json", `{"http": {"status": 200, "other": 1}}`)
	expect(t, s.ask("PUT /inferred", `{"settings": {"source": {"location": "_logs"}}}`).at("acknowledged"), "true")
	expect(t, s.ask("PUT /mapped", `{"settings": {"source": {"location": "_logs"}}, "mappings": {"properties": {"http": {"properties": {"status": {"type": "short"}}}}}}`).at("acknowledged"), "true")
	expect(t, s.sql("FROM inferred, mapped"), `[[{"status":200,"other":1},{"status":200}]]`)
	s.exec("CREATE CONNECTION c LOCATION '_logs'")
	expect(t, s.ask("PUT /logs-2026.03", `{"settings": {"source": {"location": "_logs"}}}`).at("acknowledged"), "true")
	for _, name := range []string{"logs-2026.03", "c.1"} {
		expect(t, s.ask("GET /"+name+"/_search", "").at("hits", "total", "value"), "1")
	}
	expect(t, s.ask("POST /mapped/_doc", `{"path": "`+path+`"}`).at("result"), `"noop"`)
	expect(t, s.ask("POST /mapped/_doc", `{"message": "a row"}`).at(), "400 unsupported: storing a document...")
	for body, want := range map[string]string{
		`{"settings": {"index": {}}}`: "400 unsupported: only a virtual index...",
		`{"aliases": {}}`:             `400 unsupported: the key "aliases" is not supported`,
		`{"settings": {"source": {"location": "_logs", "colour": 1}}}`:                                                   "400 invalid: ...",
		`{"settings": {"source": {"location": "_logs"}}, "mappings": {"properties": {"a": {"type": "geo_point"}}}}`:      `400 unsupported: the type "geo_point"...`,
		`{"settings": {"source": {"location": "_logs"}}, "mappings": {"properties": {"a": {"analyzer": "english"}}}}`:    `400 unsupported: the mapping of "a"...`,
		`{"settings": {"source": {"location": "_logs"}}, "mappings": {"properties": {"a": {"type": "int) LOCATION "}}}}`: "400 unsupported: the type ...",
	} {
		expect(t, s.ask("PUT /other", body).at(), want)
	}
}

func TestOnlyAnAdminReachesFiles(t *testing.T) {
	s := start(t, "confine=true", Config{})
	s.addFile("_logs/1.csv", "a\n1\n")
	ann := s.addUser("ann")
	s.exec("GRANT WRITE, CREATE VIEW, CREATE CONNECTION TO ann; GRANT ALL ON *.* TO ann")
	expect(t, s.ask("PUT /t", virtualIndex).at("acknowledged"), "true")
	expect(t, ann.ask("PUT /mine", virtualIndex).at(), "403 denied: only an admin may name a path or a URL")
	for _, path := range []string{"_logs/1.csv", "_logs/none.csv"} {
		expect(t, ann.ask("POST /t/_doc", `{"path": "`+path+`"}`).at(), "403 denied: only an admin may name a path or a URL")
	}
	expect(t, ann.ppl("source='_logs/1.csv'"), "403 denied: ...")
	expect(t, ann.ask("GET /_logs%2F1.csv/_search", "").at(), `404 unknown_table: unknown table "_logs/1.csv"; only an admin may name a file`)
	expect(t, s.ask("PUT /outside", `{"settings": {"source": {"location": "`+t.TempDir()+`"}}}`).at(), "403 denied: ...")
	expect(t, start(t, "read_only=true", Config{}).ask("PUT /t", virtualIndex).at(), "403 read_only: ...")
}
