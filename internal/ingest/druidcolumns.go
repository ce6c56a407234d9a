package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/vector"
)

// metric is a column with its value for one record.
type metric struct {
	field
	// ofGroup is a template over that value and the time.
	ofGroup string
}

var druidTypes = map[string]vector.Type{"string": formula.Text, "long": formula.Long, "float": vector.Float.Type(), "double": formula.Double, "json": vector.JSON.Type()}

// columns returns the dimensions and metrics. If none is listed, every discovered field that nothing else uses is a dimension.
func (j *druidJob) columns(r records, discovered []string) (dimensions []field, metrics []metric) {
	at := j.dimensions.Only("dimensions dimensionExclusions includeAllDimensions useSchemaDiscovery")
	all := []field{{name: timeColumn}}
	for _, d := range at.Get("dimensions").Items() {
		f := j.dimension(r, d)
		all, dimensions = addColumn(all, d, f), append(dimensions, f)
	}
	excluded := append(at.Get("dimensionExclusions").Texts(), j.time.Get("column").Text("timestamp"))
	for _, m := range j.schema.Get("metricsSpec").Items() {
		metrics = append(metrics, j.metric(r, m, "", &excluded))
		all = addColumn(all, m, metrics[len(metrics)-1].field)
	}
	keepsTypes := at.Get("useSchemaDiscovery").Bool(false)
	if dimensions != nil && !keepsTypes && !at.Get("includeAllDimensions").Bool(false) {
		return dimensions, metrics
	}
	for _, name := range discovered {
		if position(all, name) < 0 && !slices.ContainsFunc(excluded, func(other string) bool { return strings.EqualFold(name, other) }) {
			v, _ := r.get(name)
			if !keepsTypes || v.Type.Kind == vector.Null {
				v = asStrings(v, "SORTED_ARRAY")
			}
			all, dimensions = addColumn(all, at, field{name, v}), append(dimensions, field{name, v})
		}
	}
	return dimensions, metrics
}

func (j *druidJob) dimension(r records, at *spec.Value) field {
	name, kind, handling := at, "string", "SORTED_ARRAY"
	if at.IsObject() {
		name = at.Only("type name multiValueHandling", "createBitmapIndex").Get("name")
		kind, handling = at.Get("type").Choice(kind, "string long float double json auto"), at.Get("multiValueHandling").Choice(handling, "SORTED_ARRAY SORTED_SET ARRAY")
	}
	v, _ := j.orNull(r, at)(name.Required().Text(""))
	switch {
	case kind == "string" || kind == "auto" && v.Type.Kind == vector.Null:
		v = asStrings(v, handling)
	case kind == "json":
		v = formula.Call(druidTypes[kind], "to_json", v)
	case kind != "auto":
		v = j.number(v, druidTypes[kind])
	}
	return field{name.Text(""), v}
}

// asStrings returns text, or a list of it.
func asStrings(v formula.Value, handling string) formula.Value {
	if v.Type.Kind == vector.Blob {
		return formula.Call(formula.Text, "decode", v)
	} else if v.Type.Kind != vector.List || v.Type.Elem().IsNested() {
		return v.As(formula.Text)
	}
	element := formula.Value{SQL: "element", Type: v.Type.Elem()}
	v = formula.Make(vector.ListOf(formula.Text), "list_transform($1, lambda $2: $3)", v, element, element.As(formula.Text))
	if handling == "SORTED_SET" {
		v = formula.Call(v.Type, "list_distinct", v)
	}
	return when(handling == "ARRAY", v, formula.Call(v.Type, "list_sort", v))
}

// number converts a value, and notes that a record for which that fails is damaged.
func (j *druidJob) number(v formula.Value, t vector.Type) formula.Value {
	converted := v.TryAs(t)
	if !v.Type.Equal(t) && v.Type.Kind != vector.Null {
		j.unfit = append(j.unfit, formula.Make(formula.Boolean, "$1 IS NULL AND $2 <> ''", converted, v.As(formula.Text)).SQL)
	}
	return converted
}

var aggregatorName = regexp.MustCompile(`^(long|float|double|string)(Sum|Min|Max|First|Last|Any)$`)

var aggregatorTemplates = map[string]string{"Sum": "sum($1)", "Min": "min($1)", "Max": "max($1)", "First": "arg_min($1, $2)", "Last": "arg_max($1, $2)", "Any": "any_value($1)"}

// metric adds the field that an aggregator reads to used.
func (j *druidJob) metric(r records, at *spec.Value, name string, used *[]string) metric {
	kind := at.Get("type").Required().Text("")
	if name == "" {
		name = at.Get("name").Text("")
	}
	switch kind {
	case "filtered":
		m := j.metric(r, at.Only("type name filter aggregator").Get("aggregator").Required(), name, used)
		passes := j.checked(j.ctx, r, at.Get("filter"), j.filter(r, at.Get("filter").Required()), nil)
		otherwise := when(at.Get("aggregator").Get("type").Text("") == "count", long(0), formula.Null)
		m.Value = formula.Make(m.Type, "CASE WHEN $1 THEN $2 ELSE $3 END", passes, m.Value, otherwise)
		return m
	case "count":
		at.Only("type name")
		return metric{field{name, long(1)}, "sum($1)"}
	}
	match := aggregatorName.FindStringSubmatch(kind)
	if match == nil || match[1] == "string" && !slices.Contains([]string{"First", "Last", "Any"}, match[2]) {
		at.Get("type").Fail("%q is unknown or not supported; there are count, filtered, and Sum, Min, Max, First, Last and Any after long, float or double", kind)
	}
	var v formula.Value
	if input := at.Only("type name fieldName expression", "maxStringBytes").Get("fieldName", "expression").Required(); input.Name == "expression" {
		v = j.expression(r, input)
	} else {
		v, _ = j.orNull(r, input)(input.Text(""))
		*used = append(*used, input.Text(""))
	}
	if match[1] == "string" {
		return metric{field{name, v.As(formula.Text)}, aggregatorTemplates[match[2]]}
	}
	return metric{field{name, j.number(v, druidTypes[match[1]])}, aggregatorTemplates[match[2]]}
}

// rollUp returns the keys, of which the last is the segment's, with the metrics before that one.
func (j *druidJob) rollUp(r records, keys []field, metrics []metric) records {
	time, _ := r.get(timeColumn)
	values := make([]field, len(metrics))
	for i, m := range metrics {
		if values[i] = m.field; j.granularity.rollup {
			values[i].Value = formula.Make(m.Type, "CAST("+m.ofGroup+" AS "+m.Type.String()+")", m.Value, time)
		}
	}
	rows := records{r.from, slices.Concat(keys, values)}
	if j.granularity.rollup {
		rows = r.grouped(keys, values)
	}
	last := len(keys) - 1
	rows.fields = slices.Concat(rows.fields[:last], rows.fields[last+1:], rows.fields[last:last+1])
	return rows
}
