package search

import (
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// metric has an aggregate for each part of its result.
type metric struct {
	kind    string
	parts   []string
	columns []ast.Expr
}

func (s *search) readMetric(kind string, body any) *metric {
	own := map[string][]string{"cardinality": {"precision_threshold"}, "percentiles": {"percents"}}[kind]
	o := objectOf(body, kind, append(own, "field", "missing")...)
	f, m := s.valueOf(o), &metric{kind: kind}
	f.requireSingle(kind)
	add := func(part string, aggregate ast.Expr) {
		m.parts, m.columns = append(m.parts, part), append(m.columns, aggregate)
	}
	if kind == "min" || kind == "max" {
		f.require(f.isNumber() || f.isTime(), kind, "numbers or times")
	} else if kind != "cardinality" && kind != "value_count" {
		f.require(f.isNumber(), kind, "numbers")
	}
	switch kind {
	case "value_count":
		add("value", call("count", f.value))
	case "cardinality":
		add("value", &ast.Call{Name: "count", Args: []ast.Expr{f.value}, Distinct: true})
	case "sum":
		add("value", call("coalesce", call("sum", f.value), integer(0)))
	case "stats":
		for _, part := range []string{"count", "min", "max", "avg"} {
			add(part, call(part, f.value))
		}
		add("sum", call("coalesce", call("sum", f.value), integer(0)))
	case "percentiles":
		percents := o.list("percents")
		if !o.has("percents") {
			percents = []any{"1", "5", "25", "50", "75", "95", "99"}
		} else if len(percents) > maxAggregations {
			fail(sqlerr.Limit, "percentiles has more than the limit of %d percents", maxAggregations)
		}
		for _, item := range percents {
			percent := object{kind, map[string]any{"percents": item}}.number("percents")
			if percent < 0 || percent > 100 {
				o.wrong("percents", "from 0 to 100")
			}
			name := strconv.FormatFloat(percent, 'f', -1, 64)
			if !strings.Contains(name, ".") {
				name += ".0"
			}
			add(name, call("quantile_cont", cast(f.value, vector.Double), double(percent/100)))
		}
	default:
		add("value", call(kind, f.value))
	}
	return m
}

// double has an exponent, so that it is no decimal.
func double(f float64) ast.Expr {
	return &ast.Literal{Kind: ast.NumberLiteral, Text: strconv.FormatFloat(f, 'e', -1, 64)}
}

// ofNoRows returns the metric's columns in an empty bucket.
func (m *metric) ofNoRows() (values []vector.Value) {
	for _, column := range m.columns {
		if name := column.(*ast.Call).Name; name == "count" || name == "coalesce" {
			values = append(values, vector.IntValue(0))
		} else {
			values = append(values, vector.Value{Null: true})
		}
	}
	return values
}

func (m *metric) result(values []vector.Value) map[string]any {
	result := map[string]any{}
	for i, part := range m.parts {
		if result[part] = keyOf(values[i]); isTime(values[i].Type) && !values[i].Null {
			result[part+"_as_string"] = defaultClock.format(timeOf(values[i]))
		}
	}
	if m.kind == "percentiles" {
		return map[string]any{"values": result}
	}
	return result
}
