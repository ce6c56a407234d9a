package ingest

import (
	"os"
	"slices"

	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/vector"
)

// pinotTable is what a schema and a table config say about the rows of segments.
type pinotTable struct {
	name string
	// columns is nil without a schema.
	columns []pinotColumn
	// derived has the function for each column that is computed where the input lacks it.
	derived []derivedColumn
	// These may be absent.
	filter, partitions, sorted, blooms *spec.Value
}

type pinotColumn struct {
	vector.Field
	isMetric bool
	at       *spec.Value
}

type derivedColumn struct {
	name     string
	function *spec.Value
}

var pinotTypes = map[string]vector.Type{
	"INT": vector.Int32.Type(), "LONG": formula.Long, "FLOAT": vector.Float.Type(), "DOUBLE": formula.Double, "BIG_DECIMAL": vector.DecimalOf(vector.MaxDecimal, 18),
	"BOOLEAN": formula.Boolean, "TIMESTAMP": formula.Instant, "STRING": formula.Text, "JSON": vector.JSON.Type(), "BYTES": vector.Blob.Type(),
}

// attached returns the JSON in the file that a field names, or the field if it is absent.
func attached(at *spec.Value) *spec.Value {
	if !at.Given() {
		return at
	}
	text, err := os.ReadFile(at.Text(""))
	at.Check(err)
	root, err := spec.Parse(at.Text(""), text)
	at.Check(err)
	return root
}

func readPinotTable(root *spec.Value) *pinotTable {
	t := &pinotTable{}
	t.readSchema(attached(root.Get("schemaFile")))
	t.readConfig(attached(root.Get("tableConfigFile")))
	return t
}

func (t *pinotTable) readSchema(schema *spec.Value) {
	schema.Only("schemaName dimensionFieldSpecs metricFieldSpecs dateTimeFieldSpecs timeFieldSpec primaryKeyColumns enableColumnBasedNullHandling")
	t.name = schema.Get("schemaName").Text("segment")
	for _, kind := range []string{"dimensionFieldSpecs", "metricFieldSpecs", "dateTimeFieldSpecs"} {
		for _, c := range schema.Get(kind).Items() {
			c.Only("name dataType singleValueField transformFunction", "defaultNullValue maxLength notNull fieldType format granularity sampleValue")
			t.addColumn(c, kind == "metricFieldSpecs")
		}
	}
	if time := schema.Get("timeFieldSpec").Only("incomingGranularitySpec name dataType defaultNullValue"); time.Given() {
		t.addColumn(time.Get("incomingGranularitySpec").Required().Only("name dataType timeType timeUnitSize timeFormat"), false)
	}
	if schema.Given() && t.columns == nil {
		schema.Fail("the schema has no columns")
	}
}

func (t *pinotTable) addColumn(at *spec.Value, isMetric bool) {
	c := pinotColumn{vector.Field{Name: at.Get("name").Required().Text("")}, isMetric, at}
	if c.Type = pinotTypes[at.Get("dataType").Choice("", "INT LONG FLOAT DOUBLE BIG_DECIMAL BOOLEAN TIMESTAMP STRING JSON BYTES")]; !at.Get("singleValueField").Bool(true) {
		c.Type = vector.ListOf(c.Type)
	}
	if function := at.Get("transformFunction"); function.Given() {
		t.derived = append(t.derived, derivedColumn{c.Name, function})
	}
	t.columns = append(t.columns, c)
}

// readConfig passes over the sections that only say how Pinot's servers keep and index a table.
func (t *pinotTable) readConfig(config *spec.Value) {
	config.Only("tableName tableIndexConfig ingestionConfig", "tableType isDimTable segmentsConfig tenants metadata quota task routing query fieldConfigList",
		"instanceAssignmentConfigMap instancePartitionsMap segmentAssignmentConfigMap tierConfigs tunerConfigs dimensionTableConfig upsertConfig dedupConfig")
	t.name = config.Get("tableName").Text(t.name)
	index := config.Get("tableIndexConfig")
	t.partitions, t.sorted, t.blooms = index.Get("segmentPartitionConfig").Get("columnPartitionMap"), index.Get("sortedColumn"), index.Get("bloomFilterColumns")
	ingestion := config.Get("ingestionConfig").Only("transformConfigs filterConfig", "batchIngestionConfig streamIngestionConfig")
	t.filter = ingestion.Get("filterConfig").Only("filterFunction").Get("filterFunction")
	for _, c := range ingestion.Get("transformConfigs").Items() {
		c.Only("columnName transformFunction")
		t.derived = append(t.derived, derivedColumn{c.Get("columnName").Required().Text(""), c.Get("transformFunction").Required()})
	}
}

func (t *pinotTable) isMetric(name string) bool {
	return slices.ContainsFunc(t.columns, func(c pinotColumn) bool { return c.Name == name && c.isMetric })
}

// conform returns v in a column's type.
func conform(v formula.Value, t vector.Type) formula.Value {
	if t.Kind == vector.List && !v.Type.IsNested() && v.Type.Kind != vector.JSON {
		return formula.Make(t, "CASE WHEN $1 IS NOT NULL THEN [$1] END", v.As(t.Elem()))
	} else if t.Kind == vector.Blob && v.Type.Kind == vector.Varchar {
		return formula.Call(t, "unhex", v)
	}
	return v.As(t)
}
