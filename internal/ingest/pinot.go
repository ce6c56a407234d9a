package ingest

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

type pinotJob struct {
	*Job
	ctx   context.Context
	table *pinotTable
}

// Segments prepares a specification of Pinot's segment processing framework. It changes the session's time zone.
func Segments(ctx context.Context, session *engine.Session, root *spec.Value, overwrite bool) (*Job, error) {
	j := &pinotJob{Job: &Job{session: session}, ctx: ctx}
	return j.Job, spec.Catch(func() {
		root.Only("inputSegmentsDir inputFormat outputSegmentsDir schemaFile tableConfigFile recordTransformerConfig recordFilterConfig",
			"partitioningConfig partitionerConfigs collectorConfig segmentConfig")
		j.table = readPinotTable(root)
		output := located(root.Get("outputSegmentsDir"))
		j.set(ctx, root, "time_zone = 'UTC'")
		input := j.read(root, output)
		r := j.transform(input, root.Get("recordTransformerConfig").Only("transformFunctionsMap").Get("transformFunctionsMap"))
		r = r.where(counted(j.filter(r, root.Get("recordFilterConfig")), filtered))
		r = records{r.from, append(j.columns(r), field{segmentColumn, j.partition(r, root.Get("partitioningConfig", "partitionerConfigs"))})}.step("")
		j.rows = j.reduce(r, root.Get("collectorConfig"))
		j.write(r, output, root.Get("segmentConfig"), overwrite)
	})
}

func (j *Job) set(ctx context.Context, at *spec.Value, setting string) {
	_, err := j.query(ctx, "SET "+setting)
	at.Check(err)
}

func (j *pinotJob) read(root *spec.Value, output string) records {
	at := root.Get("inputSegmentsDir").Required()
	in := reading{options: map[string]string{}}
	for _, path := range at.Each() {
		if in.paths = append(in.paths, located(path)); sources.Within(located(path), output) {
			path.Fail("outputSegmentsDir lies in this folder, so its rows would be there twice")
		}
	}
	if format := root.Get("inputFormat"); format.IsObject() {
		in.set(format)
	} else if format.Given() {
		in.options["format"] = formula.Quote(strings.ToLower(format.Text("")))
	}
	columns, err := j.columnsOf(j.ctx, in.query())
	at.Check(err)
	j.input = in.query()
	// Text that the schema calls a string must stay as it is spelled. A format that states its types refuses the option.
	var spelled []vector.Field
	for _, c := range j.table.columns {
		if found := vector.FindField(columns, c.Name); found >= 0 && (c.Type.Kind == vector.Varchar || c.Type.Kind == vector.Blob) && !columns[found].Type.IsNested() {
			spelled = append(spelled, vector.Field{Name: columns[found].Name, Type: formula.Text})
		}
	}
	if spelled != nil && in.options["types"] == "" && in.options["columns"] == "" {
		in.options["types"] = declaration(spelled)
		if retyped, err := j.columnsOf(j.ctx, in.query()); err == nil {
			j.input, columns = in.query(), retyped
		} else if !sqlerr.Is(err, sqlerr.Invalid) {
			at.Check(err)
		}
	}
	return recordsOf("input", columns)
}

func (j *pinotJob) formula(r records, at *spec.Value, translate func(string, formula.Columns) (formula.Value, error)) formula.Value {
	v, err := translate(at.Required().Text(""), r.get)
	return j.checked(j.ctx, r, at, v, err)
}

// transform gives the records the schema's columns and types, and then applies the functions, all to the values before any of them.
func (j *pinotJob) transform(r records, functions *spec.Value) records {
	for _, d := range j.table.derived {
		if !r.has(d.name) {
			r = r.with(field{d.name, j.formula(r, d.function, formula.Pinot)}).step("")
		}
	}
	for _, c := range j.table.columns {
		if r.has(c.Name) || !functions.Get(c.Name).Given() {
			v, _ := j.orNull(r, c.at)(c.Name)
			r = r.with(field{c.Name, conform(v, c.Type)})
		}
	}
	r = r.step("")
	var results []field
	for _, function := range functions.Fields() {
		f := field{function.Name, j.formula(r, function, formula.Pinot)}
		if at := slices.IndexFunc(j.table.columns, func(c pinotColumn) bool { return strings.EqualFold(c.Name, f.name) }); at >= 0 {
			f.Value = conform(f.Value, j.table.columns[at].Type)
		} else if j.table.columns != nil {
			j.warn("%s: the schema has no such column, so it is not written", function.Path())
		}
		results = append(results, f)
	}
	return r.with(results...).step("")
}

// filter returns the condition for dropping a record.
func (j *pinotJob) filter(r records, config *spec.Value) string {
	function, drop := config.Only("recordFilterType filterFunction").Get("filterFunction"), "false"
	if config.Get("recordFilterType").Choice(when(function.Given(), "FILTER_FUNCTION", "NO_OP"), "FILTER_FUNCTION NO_OP") != "NO_OP" {
		drop = j.formula(r, function, formula.PinotCondition).SQL
	}
	if j.table.filter.Given() {
		drop += " OR " + j.formula(r, j.table.filter, formula.PinotCondition).SQL
	}
	return drop
}

func when[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}

func (j *pinotJob) columns(r records) (columns []field) {
	if j.table.columns == nil {
		return slices.DeleteFunc(slices.Clone(r.fields), func(f field) bool { return strings.EqualFold(f.name, segmentColumn) })
	}
	for _, c := range j.table.columns {
		v, err := r.get(c.Name)
		c.at.Check(err)
		columns = addColumn(columns, c.at, field{c.Name, v})
	}
	return columns
}

// partition combines the partitioners that are given with that of the table config.
func (j *pinotJob) partition(r records, configs *spec.Value) formula.Value {
	var keys []formula.Value
	usesTable := false
	for _, c := range configs.Each() {
		switch c.Get("partitionerType").Choice("NO_OP", "NO_OP ROUND_ROBIN COLUMN_VALUE TRANSFORM_FUNCTION TABLE_PARTITION_CONFIG") {
		case "NO_OP":
			c.Only("partitionerType")
		case "ROUND_ROBIN":
			n := c.Only("partitionerType numPartitions").Get("numPartitions").Required().Int(0, 1)
			keys = append(keys, formula.Make(formula.Long, fmt.Sprintf("(row_number() OVER () - 1) %% %d", n)))
		case "COLUMN_VALUE":
			keys = append(keys, r.named(c.Only("partitionerType columnName").Get("columnName")))
		case "TRANSFORM_FUNCTION":
			keys = append(keys, j.formula(r, c.Only("partitionerType transformFunction").Get("transformFunction"), formula.Pinot))
		default:
			name, own := c.Only("partitionerType columnName columnPartitionConfig").Get("columnName"), c.Get("columnPartitionConfig")
			if usesTable = true; own.Given() {
				keys = append(keys, hashPartition(r.named(name), own))
			} else if name.Given() && j.table.partitions.Get(name.Text("")).Given() {
				keys = append(keys, hashPartition(r.named(name), j.table.partitions.Get(name.Text(""))))
			} else if usesTable = false; name.Given() || len(j.table.partitions.Fields()) == 0 {
				c.Fail("neither columnPartitionConfig nor the table config says how to partition this column")
			}
		}
	}
	for _, config := range when(usesTable, nil, j.table.partitions.Fields()) {
		v, err := r.get(config.Name)
		config.Check(err)
		keys = append(keys, hashPartition(v, config))
	}
	switch len(keys) {
	case 0:
		return formula.Make(formula.Long, "0")
	case 1:
		return keys[0]
	}
	return formula.Call(vector.Type{}, "row", keys...)
}

var partitionFunctions = map[string]string{
	"Murmur": "(murmur2($1) & 2147483647) % $2", "HashCode": "(abs(java_hash($1)) & 2147483647) % $2",
	"ByteArray": "(abs(java_hash(encode($1))) & 2147483647) % $2", "Modulo": "($1 % $2 + $2) % $2",
}

func hashPartition(v formula.Value, config *spec.Value) formula.Value {
	name := config.Only("functionName numPartitions").Get("functionName").Choice("", "Murmur Murmur2 HashCode ByteArray Modulo")
	n := formula.Value{SQL: fmt.Sprint(config.Get("numPartitions").Required().Int(0, 1))}
	if v.Type.IsTimestamp() {
		v = v.As(formula.Long)
	}
	return formula.Make(formula.Long, partitionFunctions[strings.TrimSuffix(name, "2")], v.As(when(name == "Modulo", formula.Long, formula.Text)), n)
}

// reduce returns the query for the rows of all segments.
func (j *pinotJob) reduce(r records, config *spec.Value) string {
	kind := config.Only("collectorType aggregatorTypeMap sortOrder").Get("collectorType").Choice("CONCAT", "CONCAT ROLLUP DEDUP")
	aggregators := config.Get("aggregatorTypeMap")
	chosen := map[string]string{}
	for _, a := range aggregators.Fields() {
		_, err := r.get(a.Name)
		a.Check(err)
		f := r.fields[position(r.fields, a.Name)]
		if chosen[f.name] = a.Choice("", "SUM MIN MAX"); kind != "ROLLUP" {
			a.Fail("an aggregator needs the collectorType ROLLUP")
		} else if j.table.columns != nil && !j.table.isMetric(f.name) || chosen[f.name] == "SUM" && !f.Type.IsNumeric() {
			a.Fail("this column is no metric")
		}
	}
	if kind != "CONCAT" {
		var keys, metrics []field
		for _, f := range r.fields {
			if chosen[f.name] != "" || kind == "ROLLUP" && j.table.isMetric(f.name) {
				total := formula.Call(f.Type, when(chosen[f.name] == "", "SUM", chosen[f.name]), f.Value)
				metrics = append(metrics, field{f.name, formula.Make(f.Type, "CAST($1 AS "+f.Type.String()+")", total)})
			} else {
				keys = append(keys, f)
			}
		}
		groups := r.grouped(keys, metrics)
		r = records{groups.from, r.fields}.with(groups.fields...) // in the same order as before
	}
	var order []string
	for _, name := range when(config.Get("sortOrder").Given(), config.Get("sortOrder"), j.table.sorted).Items() {
		r.named(name)
		order = append(order, name.Text(""))
	}
	return r.query(order)
}

// filePrefix is what COPY takes. Its own refusal would name an option that the user never wrote, and a dry run would miss it.
var filePrefix = regexp.MustCompile(`^[^._/\\\p{Cc}][^/\\\p{Cc}]*$`)

func (j *pinotJob) write(r records, folder string, config *spec.Value, overwrite bool) {
	named := config.Only("maxNumRecordsPerSegment segmentNamePrefix").Get("segmentNamePrefix")
	prefix := named.Text(j.table.name)
	if !filePrefix.MatchString(prefix) {
		named.Fail("%q cannot start a file's name: give a prefix with no slash or control character, and no . or _ first", prefix)
	}
	options := fmt.Sprintf("FORMAT parquet, FILE_PREFIX %s, SPLIT_BY (%s), MAX_ROWS_PER_FILE %d, RETURN_FILES",
		formula.Quote(prefix), segmentColumn, config.Get("maxNumRecordsPerSegment").Int(defaultSegmentRows, 1))
	var blooms []string
	for _, name := range j.table.blooms.Items() {
		r.named(name)
		blooms = append(blooms, formula.Name(name.Text("")))
	}
	if blooms != nil {
		options += ", BLOOM_FILTER (" + strings.Join(blooms, ", ") + ")"
	}
	j.Target = sources.Redact(sources.Child(folder, prefix+"_*.parquet"))
	j.statement = func(context.Context) (string, error) {
		return fmt.Sprintf("COPY (%s) TO %s (%s%s)", j.withInput(j.rows), formula.Quote(sources.Child(folder, "")), options, when(overwrite, ", OVERWRITE", "")), nil
	}
}
