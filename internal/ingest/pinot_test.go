package ingest

import (
	"fmt"
	"testing"
)

var campaigns = map[string]string{
	"in/a.csv": "campaign,clicks,cost,epochMillis\n1.50,1,0.5,1597795200001\n1.50,2,0.25,1597881599999\nxyz,4,,1597800000000\n,8,1,1597800000000\n",
	"in/b.jsonl": `{"campaign": "xyz", "clicks": 16, "epochMillis": 1597881600000}
{"campaign": "xyz", "clicks": 32, "cost": 2, "epochMillis": 1597810000000}
{"clicks": 64, "cost": 3, "epochMillis": 1597810000000}`,
	"schema.json": `{"schemaName": "ads", "dimensionFieldSpecs": [{"name": "campaign", "dataType": "STRING", "defaultNullValue": "none"}],
		"metricFieldSpecs": [{"name": "clicks", "dataType": "INT"}, {"name": "cost", "dataType": "DOUBLE"}],
		"dateTimeFieldSpecs": [{"name": "epochMillis", "dataType": "LONG", "format": "1:MILLISECONDS:EPOCH", "granularity": "1:MILLISECONDS"}]}`,
	"table.json": `{"tableName": "clicks", "tableType": "OFFLINE", "segmentsConfig": {"timeColumnName": "epochMillis"}, "tableIndexConfig": {"loadMode": "MMAP"}}`,
}

func pinotSpec(rest string) string {
	return `{"inputSegmentsDir": "in", "outputSegmentsDir": "out/", "schemaFile": "schema.json", "tableConfigFile": "table.json", ` + rest + "}"
}

const (
	allSegments     = "SELECT parse_filename(_file, true), * FROM 'out' ORDER BY ALL"
	clicksBySegment = "SELECT string_agg(clicks::VARCHAR, ' ' ORDER BY clicks) FROM 'out' GROUP BY _file ORDER BY _file"
)

func TestRollUpOfOneDay(t *testing.T) {
	w := newWorkspace(t, campaigns)
	w.run(pinotSpec(`
		"recordTransformerConfig": {"transformFunctionsMap": {"epochMillis": "round(epochMillis, 86400000)" // to the day
		}},
		"recordFilterConfig": {"recordFilterType": "FILTER_FUNCTION", "filterFunction": "Groovy({epochMillis != \"1597795200000\"}, epochMillis)"},
		"partitioningConfig": {"partitionerType": "COLUMN_VALUE", "columnName": "epochMillis"},
		"collectorConfig": {"collectorType": "ROLLUP", "aggregatorTypeMap": {"clicks": "SUM", "cost": "MAX"}},
		"segmentConfig": {"maxNumRecordsPerSegment": 200_000}`), 7, 1, 0, 3, 1)
	w.expect(allSegments, "clicks_0|1.50|3|0.5|1597795200000", "clicks_0|xyz|36|2.0|1597795200000", "clicks_0|NULL|72|3.0|1597795200000")
	w.expect("SELECT DISTINCT typeof(clicks) FROM 'out'", "INTEGER")
}

func TestSortedSegmentsOfAFixedSize(t *testing.T) {
	w := newWorkspace(t, campaigns)
	w.run(pinotSpec(`"recordFilterConfig": {"filterFunction": "cost < 0.3 OR clicks IN (16)"}, "collectorConfig": {"sortOrder": ["campaign", "clicks"]},
		"segmentConfig": {"maxNumRecordsPerSegment": 2, "segmentNamePrefix": "merged"}`), 7, 2, 0, 5, 3)
	w.expect("SELECT parse_filename(_file, true), clicks FROM 'out'", "merged_0|1", "merged_0|4", "merged_1|32", "merged_1|8", "merged_2|64")
}

func TestDeduplicationWithoutASchema(t *testing.T) {
	w := newWorkspace(t, map[string]string{"in.txt": "a;1\na;1\na;\na;\nb;1\nbroken;1;2\n"})
	w.run(`{"inputSegmentsDir": "in.txt", "outputSegmentsDir": "out", "collectorConfig": {"collectorType": "DEDUP"},
		"inputFormat": {"format": "csv", "delimiter": ";", "header": false, "columns": {"k": "VARCHAR", "order": "INTEGER"}, "on_error": "skip"}}`, 6, 0, 1, 3, 1)
	w.expect(allSegments, "segment_0|a|1", "segment_0|a|NULL", "segment_0|b|1")
}

func TestPartitioners(t *testing.T) {
	w := newWorkspace(t, campaigns)
	for config, want := range map[string][]string{
		`{"partitionerType": "ROUND_ROBIN", "numPartitions": 3}`:                                                                                         {"1 8 64", "2 16", "4 32"},
		`{"partitionerType": "COLUMN_VALUE", "columnName": "campaign"}`:                                                                                  {"1 2", "4 16 32", "8 64"},
		`{"partitionerType": "TRANSFORM_FUNCTION", "transformFunction": "toEpochDays(epochMillis)"}`:                                                     {"1 2 4 8 32 64", "16"},
		`{"partitionerType": "TABLE_PARTITION_CONFIG", "columnName": "clicks", "columnPartitionConfig": {"functionName": "Modulo", "numPartitions": 3}}`: {"1 4 16 64", "2 8 32"},
	} {
		w.run(pinotSpec(`"partitioningConfig": `+config), 7, 0, 0, 7, int64(len(want)))
		w.expect(clicksBySegment, want...)
	}
	w.put("table.json", `{"tableName": "clicks", "tableIndexConfig": {"bloomFilterColumns": ["campaign"],
		"segmentPartitionConfig": {"columnPartitionMap": {"clicks": {"functionName": "Modulo", "numPartitions": 3}}}}}`)
	w.run(pinotSpec(`"partitionerConfigs": [{"partitionerType": "TRANSFORM_FUNCTION", "transformFunction": "toEpochDays(epochMillis)"}]`), 7, 0, 0, 7, 3)
	w.expect(clicksBySegment, "1 4 64", "2 8 32", "16")
}

// Java gives "21", "abc" and "foobar" the hash codes 1599, 96354 and -1268878963; Kafka's murmur2 gives -973932308, 479470107 and -790332482.
func TestPartitionFunctionsAgreeWithJava(t *testing.T) {
	w := newWorkspace(t, map[string]string{"in.csv": "k,n\n21,1\nabc,1\nfoobar,1\n"})
	for function, want := range map[string][]string{"Murmur": {"abc", "foobar", "21"}, "HashCode": {"abc", "21", "foobar"}, "ByteArray": {"abc", "foobar", "21"}} {
		w.run(fmt.Sprintf(`{"inputSegmentsDir": "in.csv", "outputSegmentsDir": "out", "partitioningConfig": {"partitionerType": "TABLE_PARTITION_CONFIG",
			"columnName": "k", "columnPartitionConfig": {"functionName": %q, "numPartitions": 1000}}}`, function), 3, 0, 0, 3, 3)
		w.expect("SELECT k FROM 'out'", want...)
	}
}

func TestTableConfigDerivesAndFilters(t *testing.T) {
	w := newWorkspace(t, map[string]string{
		"in/a.jsonl":  `{"ms": 172800000, "tags": "x", "extra": 1}` + "\n" + `{"ms": 0, "tags": "y"}`,
		"schema.json": `{"dimensionFieldSpecs": [{"name": "day", "dataType": "INT"}, {"name": "tags", "dataType": "STRING", "singleValueField": false}, {"name": "absent", "dataType": "STRING"}]}`,
		"table.json":  `{"ingestionConfig": {"transformConfigs": [{"columnName": "day", "transformFunction": "toEpochDays(ms)"}], "filterConfig": {"filterFunction": "Groovy({day == 0}, day)"}}}`,
	})
	if report := w.run(pinotSpec(`"collectorConfig": {}`), 2, 1, 0, 1, 1); len(report.Warnings) != 1 {
		t.Errorf("the absent column must be warned of: %q", report.Warnings)
	}
	w.expect(allSegments, "segment_0|2|[x]|NULL")
}

func TestFaultsInAPinotSpecification(t *testing.T) {
	w := newWorkspace(t, campaigns)
	for rest, problem := range map[string]string{
		`"segmentConfig": {"maxNumRecordPerSegment": 1}`:                                           `spec.json: $.segmentConfig.maxNumRecordPerSegment: this field is unknown or not supported; did you mean`,
		`"segmentConfig": {"maxNumRecordsPerSegment": 0}`:                                          "$.segmentConfig.maxNumRecordsPerSegment: this must be a whole number",
		`"collectorConfig": {"collectorType": "ROLLUP", "aggregatorTypeMap": {"clicks": "AVG"}}`:   `$.collectorConfig.aggregatorTypeMap.clicks: "AVG" is unknown`,
		`"collectorConfig": {"collectorType": "ROLLUP", "aggregatorTypeMap": {"campaign": "MAX"}}`: "no metric",
		`"collectorConfig": {"sortOrder": ["click"]}`:                                              `$.collectorConfig.sortOrder[0]: the input has no field "click"; did you mean "clicks"?`,
		`"recordFilterConfig": {"filterFunction": "CAST(cost AS UUID) IS NULL"}`:                   "$.recordFilterConfig.filterFunction: ",
		`"partitioningConfig": {"partitionerType": "TABLE_PARTITION_CONFIG"}`:                      "$.partitioningConfig: neither",
		`"segmentConfig": {"segmentNamePrefix": "../x"}`:                                           `$.segmentConfig.segmentNamePrefix: "../x" cannot`,
		`"segmentConfig": {"segmentNamePrefix": "a\tb"}`:                                           `$.segmentConfig.segmentNamePrefix: "a\tb" cannot`,
		`"recordTransformerConfig": {"transformFunctionsMap": {"clicks": "epochMillis"}}`:          "INTEGER",
	} {
		w.refuses(pinotSpec(rest), problem)
	}
	w.refuses(`{"inputSegmentsDir": "in", "outputSegmentsDir": "in/merged"}`, "$.inputSegmentsDir: outputSegmentsDir lies in")
	w.expect("SELECT count(*) FROM 'in'", "7")
	w.expect("SHOW TABLES", "in", "schema", "table")
}
