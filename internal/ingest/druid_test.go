package ingest

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/kafkatest"
	"github.com/lakesql/lakesql/internal/s3test"
	"github.com/lakesql/lakesql/internal/sqldbtest"
)

const edits = `{"timestamp": "2018-06-27T01:00:00.000Z", "page": "Go", "isNew": true, "added": 1, "seen": "2018-01-01T00:00:00Z"}
{"timestamp": "2018-06-27T01:00:00.000Z", "page": "Go", "isNew": true, "added": 2, "seen": "2018-01-01T00:00:00Z"}
{"timestamp": "2018-06-27T23:30:00-02:00", "page": "SQL", "added": 4}
{"timestamp": "2019-01-01T00:00:00Z", "page": "Late", "added": 8}
{"timestamp": "yesterday", "page": "Bad", "added": 16}
{"timestamp": broken
`

// druidSpec takes the fields of dataSchema, ioConfig and tuningConfig.
func druidSpec(schema, io, tuning string) string {
	return fmt.Sprintf(`{"type": "index_parallel", "spec": {"dataSchema": {"dataSource": "wiki", %s}, "ioConfig": {"type": "index_parallel", %s}, "tuningConfig": {%s}}}`, schema, io, tuning)
}

func inline(format, data string) string {
	return fmt.Sprintf(`"inputSource": {"type": "inline", "data": %q}, "inputFormat": %s`, data, format)
}

const (
	asJSON   = `{"type": "json"}`
	asCSV    = `{"type": "csv", "columns": ["timestamp", "k"]}`
	everyRow = "SELECT * FROM wiki ORDER BY ALL"
	byTime   = `"timestampSpec": {}, "dimensionsSpec": {"dimensions": ["k"]}`
)

func TestIngestionOverHTTP(t *testing.T) {
	var zipped bytes.Buffer
	zip := gzip.NewWriter(&zipped)
	fmt.Fprint(zip, edits)
	zip.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "p@ss" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = w.Write(zipped.Bytes())
	}))
	defer server.Close()
	t.Setenv("WIKI_PASSWORD", "p@ss")
	w := newWorkspace(t, nil)
	w.run(druidSpec(`"timestampSpec": {"column": "timestamp", "format": "iso"}, "dimensionsSpec": {"dimensions": ["page", "isNew", "seen", "cityName"]},
		"metricsSpec": [{"type": "count", "name": "count"}, {"type": "longSum", "name": "added", "fieldName": "added"}],
		"granularitySpec": {"type": "uniform", "segmentGranularity": "DAY", "rollup": true, "intervals": ["2018/2019"]}`,
		`"inputSource": {"type": "http", "uris": ["`+server.URL+`/wikipedia.json.gz"], "httpAuthenticationUsername": "u",
			"httpAuthenticationPassword": {"type": "environment", "variable": "WIKI_PASSWORD"}}, "inputFormat": {"type": "json"}, "appendToExisting": false`,
		`"type": "index_parallel", "maxNumConcurrentSubTasks": 10`), 6, 1, 2, 2, 2)
	w.expect(everyRow, "2018-06-27 01:00:00+00|Go|true|2018-01-01T00:00:00Z|NULL|2|3", "2018-06-28 01:30:00+00|SQL|NULL|NULL|NULL|1|4")
	w.expect("SELECT column_name FROM information_schema.columns WHERE table_name = 'wiki'", "__time", "page", "isNew", "seen", "cityName", "count", "added")
}

func TestReplacingAndAppending(t *testing.T) {
	w := newWorkspace(t, nil)
	const keys = "SELECT string_agg(k, ' ' ORDER BY __time, k) FROM wiki"
	w.run(druidSpec(byTime, inline(asCSV, "2020-01-01T05,a\n2020-01-02T05,b\n2020-01-03T05,c\n2020-01-04T05,d"), ""), 4, 0, 0, 4, 4)
	w.run(druidSpec(byTime, inline(asCSV, "2020-01-02T06,B")+`, "appendToExisting": true`, ""), 1, 0, 0, 1, 1)
	w.expect(keys, "a b B c d")
	w.run(druidSpec(byTime, inline(asCSV, "2020-01-02T23,x\n2020-01-04,y"), ""), 2, 0, 0, 2, 2)
	w.expect(keys, "a x c y")
	twoDays := byTime + `, "granularitySpec": {"intervals": ["2020-01-01T12/P1D"]}`
	w.run(druidSpec(twoDays, inline(asCSV, "2020-01-01,z\n2020-01-03,late")+`, "dropExisting": false`, ""), 2, 1, 0, 1, 1)
	w.expect(keys, "z x c y")
	w.run(druidSpec(twoDays, inline(asCSV, "2020-01-01,Z"), ""), 1, 0, 0, 1, 1)
	w.expect(keys, "Z c y")
	w.refuses(druidSpec(twoDays, inline(asCSV, "01.01.2020,q"), ""), "none of the 1 records can be parsed")
	w.refuses(druidSpec(twoDays, inline(asCSV, "2020-01-01,q\nx,q\n1,2,3"), `"maxParseExceptions": 1`), "2 records cannot be parsed")
	w.expect(keys, "Z c y")
	w.run(druidSpec(byTime+`, "granularitySpec": {"segmentGranularity": "ALL"}`, inline(asCSV, "2021-01-01,new\n2022-01-01,newer"), ""), 2, 0, 0, 2, 1)
	w.expect(keys, "new newer")
}

func TestReingestingRollsUpAnInterval(t *testing.T) {
	w := newWorkspace(t, nil)
	w.run(druidSpec(byTime+`, "metricsSpec": [{"type": "count", "name": "n"}], "granularitySpec": {"segmentGranularity": "MONTH", "rollup": false}`,
		inline(asCSV, "2020-01-01T01,a\n2020-01-01T01,a\n2020-01-01T02,b\n2020-01-01T03,spam\n2020-01-02T01,a"), `"maxRowsPerSegment": 3`), 5, 0, 0, 5, 2)
	w.run(druidSpec(`"timestampSpec": {"column": "__time", "format": "millis"}, "dimensionsSpec": {"dimensionExclusions": ["k"]},
		"metricsSpec": [{"type": "longSum", "name": "n", "fieldName": "n"}, {"type": "stringLast", "name": "latest", "fieldName": "k"}], "granularitySpec": {"queryGranularity": "DAY"}`,
		`"inputSource": {"type": "druid", "dataSource": "wiki", "interval": "2020-01-01/P1D", "filter": {"type": "not", "field": {"type": "selector", "dimension": "k", "value": "spam"}}}`, ""), 3, 0, 0, 1, 1)
	w.expect(everyRow, "2020-01-01 00:00:00+00|NULL|3|b", "2020-01-02 01:00:00+00|a|1|NULL")
}

func TestFlattenTransformAndMetrics(t *testing.T) {
	w := newWorkspace(t, map[string]string{"in [1]/deep/a.json": `{"t": 1600000000, "user": {"name": "ann", "tags": ["z", "a", "z"]}, "items": [{"price": 2.5}, {"price": 1}], "size": "7"}
{"t": 1600000100, "user": {"name": "ann", "tags": ["a", "z"]}, "items": [{"price": 4}], "size": "big"}
{"t": 1600000200, "user": {"name": "bot"}, "items": []}`, "in [1]/notes.txt": "no"})
	report := w.run(druidSpec(`"timestampSpec": {"column": "t", "format": "posix"},
		"dimensionsSpec": {"dimensions": ["name", {"name": "tags", "multiValueHandling": "SORTED_SET"}]},
		"transformSpec": {"transforms": [{"type": "expression", "name": "name", "expression": "upper(name)"}, {"type": "expression", "name": "cents", "expression": "price * 100"}],
			"filter": {"type": "selector", "dimension": "name", "value": "ANN"}},
		"metricsSpec": [{"type": "longMax", "name": "cents", "fieldName": "cents"}, {"type": "doubleSum", "name": "size", "fieldName": "size"}, {"type": "floatFirst", "name": "half", "expression": "price / 2"},
			{"type": "filtered", "filter": {"type": "bound", "dimension": "price", "lower": "3", "ordering": "numeric"}, "aggregator": {"type": "count", "name": "dear"}}],
		"granularitySpec": {"queryGranularity": {"type": "period", "period": "P1D", "timeZone": "Asia/Tokyo"}, "segmentGranularity": "MONTH"}`,
		`"inputSource": {"type": "local", "baseDir": "in [1]", "filter": "*.json"}, "inputFormat": {"type": "json", "flattenSpec": {"fields": [
			{"type": "path", "name": "price", "expr": "$.items[0].price"}, {"type": "jq", "name": "name", "expr": ".user.name"}, {"type": "tree", "name": "tags", "nodes": ["user", "tags"]}]}}`, ""), 3, 1, 0, 1, 1)
	w.expect(everyRow, "2020-09-12 15:00:00+00|ANN|[a, z]|400|7.0|1.25|1")
	if len(report.Warnings) != 1 || !strings.Contains(report.Warnings[0], "no number: 1") {
		t.Errorf("the size that is no number must be warned of: %q", report.Warnings)
	}
}

func TestFirehoseAndParser(t *testing.T) {
	w := newWorkspace(t, map[string]string{"in/a.tsv": "title\nwhen\tzip\ttags\tn\n27/06/2018 01:02\t01234\ta|b\t1.9\n\t1.50\tc\t2\n"})
	w.run(`{"type": "index", "spec": {"dataSchema": {"dataSource": "wiki", "parser": {"type": "string", "parseSpec": {"format": "tsv", "hasHeaderRow": true, "skipHeaderRows": 1, "listDelimiter": "|",
		"timestampSpec": {"column": "when", "format": "dd/MM/yyyy HH:mm", "missingValue": "2010-01-01"}, "dimensionsSpec": {"dimensions": [{"name": "n", "type": "long"}], "includeAllDimensions": true}}}},
		"ioConfig": {"type": "index", "firehose": {"type": "local", "baseDir": "in", "filter": "a.tsv"}}}}`, 2, 0, 0, 2, 2)
	w.expect(everyRow, "2010-01-01 00:00:00+00|2|1.50|[c]", "2018-06-27 01:02:00+00|1|01234|[a, b]")
}

func TestTimestampFormats(t *testing.T) {
	w := newWorkspace(t, nil)
	for format, values := range map[string][]string{
		"auto": {`1600000000500`, `"1600000000500"`, `"2020-09-13 12:26:40.5"`}, "posix": {`1600000000.5`}, "ruby": {`"1600000000.500"`},
		"millis": {`1600000000500`}, "micro": {`1600000000500999`}, "nano": {`1600000000500999999`, `"1600000000500999999"`}, "yyyyMMddHHmmssSSS": {`20200913122640500`},
	} {
		for _, value := range values {
			w.run(druidSpec(`"timestampSpec": {"format": "`+format+`"}, "granularitySpec": {"segmentGranularity": "ALL"}`, inline(asJSON, `{"timestamp": `+value+`}`), ""), 1, 0, 0, 1, 1)
			w.expect(everyRow, "2020-09-13 12:26:40.5+00")
		}
	}
	w.refuses(druidSpec(`"timestampSpec": {"format": "posix"}`, inline(asJSON, `{"timestamp": 1600000000500999999}`), ""), "none of the 1 records")
}

func TestFilters(t *testing.T) {
	w := newWorkspace(t, nil)
	const data = `{"timestamp": 1, "k": "9", "n": 9, "tags": ["x", "y"]}` + "\n" + `{"timestamp": 2, "k": "10", "n": 11, "tags": []}` + "\n" + `{"timestamp": 3, "k": "Ab%"}` + "\n" + `{"timestamp": 4}`
	for filter, want := range map[string]string{
		`"selector", "dimension": "n", "value": "9"`: "1", `"selector", "dimension": "k", "value": null`: "4", `"in", "dimension": "k", "values": ["10", null]`: "24",
		`"bound", "dimension": "k", "lower": "5"`: "13", `"bound", "dimension": "k", "lower": "9", "lowerStrict": true, "ordering": "numeric"`: "2",
		`"range", "column": "n", "matchValueType": "LONG", "upper": 11, "upperOpen": true`: "1", `"equals", "column": "k", "matchValueType": "LONG", "matchValue": 10`: "2",
		`"null", "column": "n"`: "34", `"like", "dimension": "k", "pattern": "%!%", "escape": "!"`: "3", `"regex", "dimension": "k", "pattern": "^\\d+$"`: "12",
		`"search", "dimension": "k", "query": {"type": "insensitive_contains", "value": "aB"}`: "3", `"columnComparison", "dimensions": ["k", "n"]`: "14",
		`"not", "field": {"type": "selector", "dimension": "k", "value": "9"}`: "23", `"or", "fields": [{"type": "false"}, {"type": "expression", "expression": "n > 9"}]`: "2",
		`"selector", "dimension": "tags", "value": "y"`: "1", `"selector", "dimension": "tags"`: "234", `"interval", "dimension": "__time", "intervals": ["1970-01-01T00:00:00.002Z/PT0.002S"]`: "23",
	} {
		if _, err := w.try(druidSpec(byTime+`, "transformSpec": {"filter": {"type": `+filter+`}}`, inline(asJSON, data), "")); err != nil {
			t.Fatalf("%s: %v", filter, err)
		}
		w.expect("SELECT string_agg(epoch_ms(__time)::VARCHAR, '' ORDER BY __time) FROM wiki -- "+filter, want)
	}
}

func TestOtherFormats(t *testing.T) {
	w := newWorkspace(t, nil, "javascript", "on")
	w.exec("COPY (SELECT TIMESTAMP '2020-01-01' AS timestamp, 'parquet' AS k) TO 'in.parquet'")
	for _, io := range []string{
		`"inputSource": {"type": "local", "files": ["in.parquet"]}, "inputFormat": {"type": "parquet"}`,
		inline(`{"type": "regex", "pattern": "(\\S+) (.*)", "columns": ["timestamp", "k"]}`, "2020-01-02 regex"),
		inline(`{"type": "javascript", "function": "function(line) { return {timestamp: '2020-01-03', k: line} }"}`, "javascript"),
		inline(`{"type": "xml", "options": {"records": "//row"}}`, `<a><b><row timestamp="2020-01-04" k="xml"/></b></a>`),
		inline(`{"type": "avro_stream", "avroBytesDecoder": {"type": "schema_inline", "schema":
			{"type": "record", "name": "r", "fields": [{"name": "timestamp", "type": "string"}, {"name": "k", "type": "string"}]}}}`, "(2020-01-05T00:00:00Z$avro without files"),
	} {
		w.run(druidSpec(byTime, io, ""), 1, 0, 0, 1, 1)
	}
	w.expect("SELECT day(__time), k FROM wiki ORDER BY 1", "1|parquet", "2|regex", "3|javascript", "4|xml", "5|avro without files")
}

func TestSourcesCombined(t *testing.T) {
	bucket, database := s3test.New(t), sqldbtest.Postgres(t)
	bucket.Put("logs/2020/a.csv", []byte("2020-01-01,prefix\n"))
	bucket.Put("logs/2020/a.txt", []byte("2020-01-01,unwanted\n"))
	bucket.Put("one", []byte("2020-01-02,object\n"))
	database.Exec("CREATE TABLE events AS SELECT '2020-01-03' AS timestamp, 'database' AS k")
	password, _ := database.URL.User.Password()
	w := newWorkspace(t, nil, "endpoint", bucket.Endpoint)
	w.run(druidSpec(byTime, fmt.Sprintf(`"inputFormat": %s, "inputSource": {"type": "combining", "delegates": [
		{"type": "s3", "prefixes": ["s3://%s/logs"], "objectGlob": "**.csv"}, {"type": "s3", "objects": [{"bucket": "%[2]s", "path": "one"}]},
		{"type": "sql", "sqls": ["SELECT * FROM events"], "database": {"type": "postgresql", "connectorConfig": {"connectURI": "jdbc:postgresql://%s%s", "user": "lake", "password": %q}}}]}`,
		asCSV, bucket.Name, database.URL.Host, database.URL.Path, password), ""), 3, 0, 0, 3, 3)
	w.expect("SELECT k FROM wiki ORDER BY __time", "prefix", "object", "database")
}

func TestFaultsInADruidSpecification(t *testing.T) {
	w := newWorkspace(t, nil)
	one := inline(asCSV, "2020-01-01,a")
	for text, problem := range map[string]string{
		druidSpec(byTime, one, `"maxRowPerSegment": 1`):                                                                                       `$.spec.tuningConfig.maxRowPerSegment: this field is unknown or not supported; did you mean "maxRowsPerSegment"?`,
		druidSpec(byTime+`, "metricsSpec": [{"type": "hyperUnique", "name": "u"}]`, one, ""):                                                  `$.spec.dataSchema.metricsSpec[0].type: "hyperUnique" is unknown`,
		druidSpec(byTime+`, "metricsSpec": [{"type": "count", "name": "K"}]`, one, ""):                                                        `$.spec.dataSchema.metricsSpec[0]: the name "K" is empty or taken`,
		druidSpec(byTime+`, "granularitySpec": {"intervals": ["2019/2018"]}`, one, ""):                                                        "$.spec.dataSchema.granularitySpec.intervals[0]: this interval is empty",
		druidSpec(byTime+`, "granularitySpec": {"queryGranularity": "daily"}`, one, ""):                                                       "$.spec.dataSchema.granularitySpec.queryGranularity: ",
		druidSpec(`"timestampSpec": {"column": "time"}`, one, ""):                                                                             `$.spec.dataSchema.timestampSpec.column: the input has no field "time"`,
		druidSpec(`"dimensionsSpec": {}`, one, ""):                                                                                            "$.spec.dataSchema.timestampSpec: this field is required",
		druidSpec(byTime, `"inputSource": {"type": "inline", "data": "a"}`, ""):                                                               "$.spec.ioConfig.inputFormat: this field is required",
		druidSpec(byTime, `"inputSource": {"type": "local", "files": ["no"]}, "inputFormat": `+asCSV, ""):                                     "no data file",
		druidSpec(byTime+`, "transformSpec": {"filter": {"type": "selector", "dimension": "k", "extractionFn": {"type": "upper"}}}`, one, ""): "$.spec.dataSchema.transformSpec.filter.extractionFn: ",
	} {
		w.refuses(text, problem)
	}
	w.expect("SHOW TABLES")
}

func TestIngestionFromKafka(t *testing.T) {
	brokers := kafkatest.New(t)
	from := func(topic, format string) string {
		return druidSpec(byTime, fmt.Sprintf(`"inputSource": {"type": "kafka", "topic": %q, "consumerProperties": {"bootstrap.servers": %q}}, "inputFormat": %s`,
			topic, strings.TrimPrefix(brokers.URL, "kafka://"), format), "")
	}
	for topic, c := range map[string]struct {
		format string
		values []string
	}{
		"json": {asJSON, []string{`{"timestamp": "2020-01-01T05:00:00Z", "k": "007"}`, `{"timestamp": "2020-01-02T06:00:00Z", "k": "2020-01-01"}`, `{"timestamp": broken`}},
		"csv":  {asCSV, []string{"2020-01-01T05:00:00Z,007", "2020-01-02T06:00:00Z,2020-01-01", "yesterday,c"}},
	} {
		t.Run(topic, func(t *testing.T) {
			brokers.Topic(topic, 2, c.values...)
			w := newWorkspace(t, nil)
			w.run(from(topic, c.format), 3, 0, 1, 2, 2)
			w.expect(everyRow, "2020-01-01 05:00:00+00|007", "2020-01-02 06:00:00+00|2020-01-01")
		})
	}
}
