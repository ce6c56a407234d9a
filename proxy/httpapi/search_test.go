package httpapi

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// The clock of the tests shows Wednesday 2026-03-18 14:30:15 UTC.
const events = `CREATE TABLE events AS SELECT id, ts::TIMESTAMP AS ts, (ts || 'Z')::TIMESTAMPTZ AS instant, ts::DATE AS day, host, status, ms::DOUBLE AS ms,
	status < 400 AS ok, message, tags, {path: path, "at": ts::TIMESTAMP} AS http, NULL AS nothing FROM (VALUES
	(1, '2026-01-31 23:59:59.9995', 'a', 200, 1.5, 'Disk full on 10.0.0.1.', ['x', 'y', 'x'], '/a_b'),
	(2, '2026-03-16 00:00:00', 'b', 500, 22, 'disks are FULL', ['y'], '/aXb'),
	(3, '2026-03-17 12:00:00', 'a', 200, NULL, 'peer 10.0.0.12 left', [], '/c*'),
	(4, '2026-03-18 03:00:00', 'a', 404, 7, 'full-text', NULL, NULL),
	(5, '2026-03-18 14:00:00', NULL, 200, -3, NULL, ['z'], '/c%'),
	(6, NULL, 'C', 500, 10, '', ['y', 'z'], '/a')) AS t(id, ts, host, status, ms, message, tags, path)`

func (s testServer) search(body string, path ...string) string {
	return s.ask("POST /events/_search", body).at(path...)
}

// found returns the ids of the rows that a request finds, or its error.
func (s testServer) found(body string) string {
	var hits []struct {
		Source struct{ ID int } `json:"_source"`
	}
	text, ids := s.search(body, "hits", "hits"), ""
	if json.Unmarshal([]byte(text), &hits) != nil {
		return text
	}
	for _, hit := range hits {
		ids += fmt.Sprint(hit.Source.ID)
	}
	return ids
}

func TestSearchQueries(t *testing.T) {
	// A search is in UTC whatever the server's zone is.
	for _, options := range []string{"", "time_zone=Asia/Tokyo"} {
		s := start(t, options, Config{})
		s.exec(events)
		for _, c := range [][2]string{
			{`"match_all": {}`, "123456"},
			{`"term": {"host.keyword": "a"}`, "134"},
			{`"term": {"host": {"value": "c", "case_insensitive": true}}`, "6"},
			{`"term": {"host": "' OR ''='"}`, ""},
			{`"term": {"host": "2026-99-99"}`, ""},
			{`"term": {"status": "500"}`, "26"},
			{`"term": {"status": 200.5}`, ""},
			{`"term": {"ok": false}`, "246"},
			{`"term": {"tags": "y"}`, "126"},
			{`"term": {"nothing": 1}`, ""},
			{`"term": {"instant": "2026-03-18"}`, "45"},
			{`"terms": {"status": [404, "500"], "boost": 2}`, "246"},
			{`"terms": {"day": ["2026-03-16", "2026-03-17"]}`, "23"},
			{`"terms": {"status": []}`, ""},
			{`"exists": {"field": "tags"}`, "1256"},
			{`"exists": {"field": "http.path"}`, "12356"},
			{`"prefix": {"http.path": "/a_"}`, "1"},
			{`"wildcard": {"http.path": "/a?b"}`, "12"},
			{`"wildcard": {"http.path": {"value": "*C\\*", "case_insensitive": true}}`, "3"},
			{`"wildcard": {"http.path": "*%"}`, "5"},
			{`"match": {"message": "FULL disk"}`, "124"},
			{`"match": {"message": {"query": "full disk", "operator": "AND"}}`, "1"},
			{`"match": {"message": "10.0.0.1"}`, "1"},
			{`"match": {"message": "?"}`, ""},
			{`"match": {"message.keyword": "full"}`, ""},
			{`"match": {"status": 404}`, "4"},
			{`"range": {"ms": {"gt": 1.5, "lte": "10"}}`, "46"},
			{`"range": {"host": {"from": "a", "include_lower": false, "to": null}}`, "2"},
			{`"range": {"ts": {"lte": "2026-01-31"}}`, "1"},
			{`"range": {"ts": {"gt": "2026-01-31T23:59:59.999Z"}}`, "2345"},
			{`"range": {"instant": {"gte": "now-1h"}}`, "5"},
			{`"range": {"instant": {"gte": "now-1d/d", "lt": "now/d"}}`, "3"},
			{`"range": {"ts": {"gt": "now-1d/d", "lte": "now/d"}}`, "45"},
			{`"range": {"ts": {"gte": "now/w"}}`, "2345"},
			{`"range": {"ts": {"gte": "now/d", "time_zone": "America/New_York"}}`, "5"},
			{`"range": {"ts": {"lt": "2026-03-18T05:00", "time_zone": "+02:00"}}`, "123"},
			{`"range": {"ts": {"lte": "2026-03-31||-1M/M"}}`, "1"},
			{`"range": {"day": {"gte": "2026-03-16T00:00:01Z", "lte": 1773792000000}}`, "345"},
			{`"range": {"ts": {"gte": "17/03/2026", "lt": 1773792000, "format": "dd/MM/yyyy||epoch_second"}}`, "3"},
			{`"bool": {}`, "123456"},
			{`"bool": {"must_not": {"term": {"host": "a"}}}`, "256"},
			{`"bool": {"should": [{"term": {"id": 1}}, {"term": {"id": 2}}], "must_not": [{"term": {"id": 1}}]}`, "2"},
			{`"bool": {"filter": {"term": {"status": 200}}, "should": {"term": {"id": 1}}}`, "135"},
			{`"bool": {"should": [{"term": {"host": "a"}}, {"term": {"status": 200}}, {"range": {"ms": {"lt": 0}}}], "minimum_should_match": "-34%"}`, "135"},
		} {
			expect(t, c[0]+" "+s.found(`{"query": {`+c[0]+`}}`), c[0]+" "+c[1])
		}
		for _, field := range []string{"ts", "instant", "day"} {
			expect(t, s.search(`{"aggs": {"a": {"date_histogram": {"field": "`+field+`", "fixed_interval": "7d", "min_doc_count": 2}}}}`, "aggregations", "a", "buckets"),
				`[{"doc_count":4,"key":1773273600000,"key_as_string":"2026-03-12T00:00:00.000Z"}]`)
		}
	}
}

func TestSearchHits(t *testing.T) {
	s := start(t, "", Config{})
	s.exec(events)
	expect(t, s.search(`{"from": 1.0, "size": 1e0, "_source": ["id", "t*", "http.at"]}`, "hits"), `{"hits":[{"_id":"1","_index":"events","_score":1.0,`+
		`"_source":{"id":2,"ts":"2026-03-16T00:00:00Z","tags":["y"],"http":{"at":"2026-03-16T00:00:00Z"}}}],"max_score":1.0,"total":{"relation":"eq","value":6}}`)
	expect(t, s.ask("GET /events/_search?size=1&sort=ts:desc,id&_source=http&_source_excludes=*.at&track_total_hits=false", "").at("hits"),
		`{"hits":[{"_id":"0","_index":"events","_score":null,"_source":{"http":{"path":"/c%"}},"sort":[1773842400000,5]}],"max_score":null}`)
	expect(t, s.ask("GET /lake.events/_search?size=1", `{"_source": false}`).at("hits", "hits"), `[{"_id":"0","_index":"lake.events","_score":1.0}]`)
	expect(t, s.found(`{"sort": [{"host": "desc"}, "_score", {"ms": {"order": "asc", "missing": "_first"}}]}`), "231465")
	expect(t, s.found(`{"sort": [{"tags": "desc"}, "id"]}`), "561234")
}

func TestSearchAggregations(t *testing.T) {
	s := start(t, "", Config{})
	s.exec(events)
	const exact = `,"doc_count_error_upper_bound":0,"sum_other_doc_count":`
	for _, c := range [][2]string{
		{`"stats": {"field": "ms"}`, `{"avg":7.5,"count":5,"max":22.0,"min":-3.0,"sum":37.5}`},
		{`"avg": {"field": "ms", "missing": "4.5"}, "meta": {"a": 1}`, `{"meta":{"a":1},"value":7.0}`},
		{`"terms": {"field": "nothing", "missing": "none"}`, `{"buckets":[{"doc_count":6,"key":"none"}]` + exact + `0}`},
		{`"cardinality": {"field": "host"}`, `{"value":3}`},
		{`"sum": {"field": "nothing"}`, `{"value":0}`},
		{`"max": {"field": "day"}`, `{"value":1773792000000,"value_as_string":"2026-03-18T00:00:00.000Z"}`},
		{`"percentiles": {"field": "id", "percents": [50, 100]}`, `{"values":{"100.0":6.0,"50.0":3.5}}`},
		{`"terms": {"field": "host", "size": 2}`, `{"buckets":[{"doc_count":3,"key":"a"},{"doc_count":1,"key":"C"}]` + exact + `1}`},
		{`"terms": {"field": "host", "size": 1, "missing": "A", "order": {"_key": "asc"}}`, `{"buckets":[{"doc_count":1,"key":"A"}]` + exact + `5}`},
		{`"terms": {"field": "status", "size": 1, "min_doc_count": 2, "order": {"_count": "asc"}}`, `{"buckets":[{"doc_count":2,"key":500}]` + exact + `4}`},
		{`"terms": {"field": "ok", "size": 1}`, `{"buckets":[{"doc_count":3,"key":0,"key_as_string":"false"}]` + exact + `3}`},
		{`"terms": {"field": "nothing"}`, `{"buckets":[]` + exact + `0}`},
		{
			`"terms": {"field": "tags", "size": 2, "order": {"m": "asc"}}, "aggs": {"m": {"min": {"field": "id"}}, "s": {"terms": {"field": "status", "size": 1}}}`,
			`{"buckets":[{"doc_count":1,"key":"x","m":{"value":1},"s":{"buckets":[{"doc_count":1,"key":200}]` + exact + `0}},` +
				`{"doc_count":3,"key":"y","m":{"value":1},"s":{"buckets":[{"doc_count":2,"key":500}]` + exact + `1}}]` + exact + `2}`,
		},
		{
			`"histogram": {"field": "ms", "interval": 10, "offset": 1, "extended_bounds": {"max": 31}}, "aggs": {"s": {"sum": {"field": "id"}}}`,
			`{"buckets":[{"doc_count":1,"key":-9.0,"s":{"value":5}},{"doc_count":3,"key":1.0,"s":{"value":11}},{"doc_count":0,"key":11.0,"s":{"value":0}},` +
				`{"doc_count":1,"key":21.0,"s":{"value":2}},{"doc_count":0,"key":31.0,"s":{"value":0}}]}`,
		},
		{
			`"date_histogram": {"field": "ts", "calendar_interval": "month", "format": "yyyy-MM", "order": {"m": "desc"}},
			"aggs": {"m": {"max": {"field": "id"}}, "h": {"histogram": {"field": "status", "interval": 1000}}}`,
			`{"buckets":[{"doc_count":4,"h":{"buckets":[{"doc_count":4,"key":0.0}]},"key":1772323200000,"key_as_string":"2026-03","m":{"value":5}},` +
				`{"doc_count":1,"h":{"buckets":[{"doc_count":1,"key":0.0}]},"key":1767225600000,"key_as_string":"2026-01","m":{"value":1}},` +
				`{"doc_count":0,"h":{"buckets":[]},"key":1769904000000,"key_as_string":"2026-02","m":{"value":null}}]}`,
		},
	} {
		expect(t, s.search(`{"size": 0, "aggs": {"a": {`+c[0]+`}}}`, "aggregations", "a"), c[1])
	}
}

func TestDateHistogramsAndZones(t *testing.T) {
	s := start(t, "", Config{})
	for _, c := range [][3]string{
		// New York's clocks skip from 2:00 to 3:00 on March 8, and show 1:00 to 2:00 twice on November 1.
		{"03-08 04:59, 03-08 05:00, 03-10 03:59", `"calendar_interval": "1d", "time_zone": "America/New_York"`, "03-07T00:00-05:00=1 03-08T00:00-05:00=1 03-09T00:00-04:00=1"},
		{"11-01 05:30, 11-01 06:30", `"calendar_interval": "hour", "time_zone": "America/New_York"`, "11-01T01:00-04:00=1 11-01T01:00-05:00=1"},
		{"03-08 05:30, 03-08 08:30", `"fixed_interval": "2h", "time_zone": "America/New_York"`, "03-08T00:00-05:00=1 03-08T03:00-04:00=0 03-08T04:00-04:00=1"},
		{"03-08 00:29, 03-08 00:30", `"fixed_interval": "1h", "time_zone": "Asia/Kolkata"`, "03-08T05:00+05:30=1 03-08T06:00+05:30=1"},
		{"03-08 23:30", `"calendar_interval": "week", "time_zone": "+01:00"`, "03-09T00:00+01:00=1"},
		{"03-08 05:00, 03-08 06:00", `"calendar_interval": "day", "offset": "+6h"`, "03-07T06:00Z=1 03-08T06:00Z=1"},
		{"03-17 05:00", `"interval": "1d", "extended_bounds": {"min": "2026-03-16", "max": "now"}`, "03-16T00:00Z=0 03-17T00:00Z=1 03-18T00:00Z=0"},
	} {
		for _, kind := range []string{"TIMESTAMP", "TIMESTAMPTZ"} {
			s.exec(fmt.Sprintf("CREATE OR REPLACE TABLE events AS SELECT ('2026-' || unnest(string_split('%s', ', ')) || ':00')::%s AS ts", c[0], kind))
			var buckets []struct {
				Key   string `json:"key_as_string"`
				Count int    `json:"doc_count"`
			}
			text := s.search(`{"aggs": {"a": {"date_histogram": {"field": "ts", "format": "MM-dd'T'HH:mmXXX", `+c[1]+`}}}}`, "aggregations", "a", "buckets")
			if err := json.Unmarshal([]byte(text), &buckets); err != nil {
				t.Fatal(text)
			}
			var got []string
			for _, b := range buckets {
				got = append(got, fmt.Sprintf("%s=%d", b.Key, b.Count))
			}
			expect(t, strings.Join(got, " "), c[2])
		}
	}
}

var refusedSearches = [][2]string{
	{`[]`, "400 syntax: a search must be an object"},
	{`{"query": `, "400 syntax: the body is no JSON..."},
	{`{"size": 1, "size": 2}`, `400 syntax: an object has the key "size" twice`},
	{`{"agg": {}}`, `400 unsupported: "agg" is not supported in a search; did you mean "aggs"?`},
	{`{"from": 9991}`, "400 limit: from + size is above the limit of 10000..."},
	{`{"query": {"fuzzy": {"host": "a"}}}`, `400 unsupported: the query "fuzzy" is not supported`},
	{`{"query": {"match": {"host": {"query": "a", "fuzziness": 1}}}}`, `400 unsupported: "fuzziness" is not supported in match`},
	{`{"query": {"term": {"host": "a", "id": 1}}}`, "400 syntax: term must have exactly one field"},
	{`{"query": {"term": {"hots": "a"}}}`, `400 unknown_column: unknown field "hots"; did you mean "host"?`},
	{`{"query": {"term": {"id": "1 OR 1"}}}`, `400 invalid: the field "id" is a INTEGER, which "1 OR 1" is not`},
	{`{"query": {"terms": {"id": {"index": "other"}}}}`, "400 unsupported: terms takes a list..."},
	{`{"query": {"prefix": {"id": "1"}}}`, "400 type_mismatch: prefix takes text..."},
	{`{"query": {"range": {"ts": {"gte": "now-1x"}}}}`, `400 invalid: "now-1x" is no date math...`},
	{`{"query": {"range": {"ts": {"gte": "now+999999999y"}}}}`, "400 out_of_range: ..."},
	{`{"query": {"range": {"ts": {"gte": "2026", "format": "YYYY-ww"}}}}`, `400 unsupported: the format "YYYY-ww"...`},
	{`{"query": ` + strings.Repeat(`{"bool": {"must": `, 30) + `{}` + strings.Repeat("}}", 30) + "}", "400 limit: the query is nested..."},
	{`{"aggs": {"a": {"top_hits": {}}}}`, `400 unsupported: the aggregation "top_hits" is not supported`},
	{`{"aggs": {"a": {"avg": {"script": "1"}}}}`, `400 unsupported: "script" is not supported in avg`},
	{`{"aggs": {"a": {"avg": {"field": "host"}}}}`, "400 type_mismatch: avg takes numbers..."},
	{`{"aggs": {"a": {"terms": {"field": "host", "order": {"b>c": "asc"}}}}}`, `400 unsupported: ordering by "b>c"...`},
	{`{"aggs": {"a": {"date_histogram": {"field": "ts", "calendar_interval": "2d"}}}}`, `400 invalid: "calendar_interval" in date_histogram must be one...`},
	{`{"aggs": {"a": {"date_histogram": {"field": "ts", "fixed_interval": "1ms"}}}}`, "400 limit: the search makes more than the limit of 65535 buckets..."},
	{`{"aggs": {"a": {"terms": {"field": "id"}, "aggs": {"b": {"histogram": {"field": "id", "interval": 1, "extended_bounds": {"max": 20000}}}}}}}`, "400 limit: ..."},
}

func TestRefusedSearches(t *testing.T) {
	s := start(t, "", Config{})
	s.exec(events)
	for _, c := range refusedSearches {
		expect(t, s.search(c[0]), c[1])
	}
	expect(t, s.ask("GET /none/_search", "").at(), `404 unknown_table: unknown table "none"...`)
	expect(t, s.ask("GET /ev*/_search", "").at(), "400 unsupported: a list or a pattern...")
	expect(t, s.ask("GET /events/_search?q=a", "").at(), `400 unsupported: the URL's parameter "q"...`)
}

func TestASearchReusesWork(t *testing.T) {
	s := start(t, "", Config{})
	s.addFile("events/day=2026-03-17/a.csv", "ts,host,ms\n2026-03-17 10:00:00,a,1\n2026-03-17 11:00:00,b,2\n")
	s.addFile("events/day=2026-03-18/a.csv", "ts,host,ms\n2026-03-18 10:00:00,a,3\n")
	s.addFile("events/day=2020-01-01/damaged.parquet", "PAR1 a file that only a listing without the filter would open")
	const today = `{"query": {"range": {"day": {"gte": "now/d"}}}}`
	expect(t, s.search(today, "hits", "total", "value"), "1")
	eventually(t, "the search is a hit", func() bool { return s.search(today, "lakesql", "cache") == `"hit"` })

	s.exec("CREATE TABLE sound LOCATION 'events/day=2026*/*.csv'")
	s.exec("CREATE MATERIALIZED VIEW hourly AS SELECT time_bucket(INTERVAL 1 HOUR, ts), host, count(*), avg(ms) FROM sound GROUP BY ALL")
	s.settle("hourly")
	a := s.ask("POST /sound/_search", `{"size": 0, "query": {"range": {"ts": {"gte": "now-7d/d"}}}, "aggs": {"h": {"terms": {"field": "host", "size": 1},
		"aggs": {"d": {"date_histogram": {"field": "ts", "calendar_interval": "1M"}, "aggs": {"m": {"avg": {"field": "ms"}}}}}}}}`)
	expect(t, a.at("aggregations", "h", "buckets"), `[{"d":{"buckets":[{"doc_count":2,"key":1772323200000,"key_as_string":"2026-03-01T00:00:00.000Z","m":{"value":2.0}}]},"doc_count":2,"key":"a"}]`)
	expect(t, a.at("lakesql", "view")+a.at("lakesql", "files_read"), `"hourly"0`)
}

func FuzzSearch(f *testing.F) {
	s := start(f, "", Config{})
	s.exec(events)
	for _, c := range refusedSearches {
		f.Add(c[0])
	}
	f.Add(`{"query": {"bool": {"should": [{"match": {"tags": "x y"}}, {"wildcard": {"host": "?\\"}}, {"range": {"day": {"lt": "now-1M/w", "time_zone": "+01:00"}}}]}}, "sort": [{"tags": "desc"}], "_source": "h*"}`)
	f.Add(`{"aggs": {"a": {"terms": {"field": "tags", "order": {"b.max": "asc"}}, "aggs": {"b": {"stats": {"field": "nothing", "missing": 1}}, "c": {"date_histogram": {"field": "day", "fixed_interval": "5h", "offset": "-1m"}}}}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		session := must(s.engine.NewSession(t.Context()))
		defer session.Close()
		response, err := session.Search(t.Context(), "events", []byte(body))
		if err == nil {
			_, err = json.Marshal(response)
		}
		if err != nil && describe(err).status != 400 {
			t.Fatal(err)
		}
	})
}
