package ingest

import (
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/vector"
)

// filter returns the condition for keeping a record. As in Druid since version 28, it is NULL where a value is.
func (j *druidJob) filter(r records, at *spec.Value) formula.Value {
	kind := at.Get("type").Choice("", "and or not true false expression columnComparison selector equals null in bound range like regex search interval")
	switch kind {
	case "true", "false":
		at.Only("type")
		return formula.Make(formula.Boolean, kind)
	case "and", "or":
		operands := []formula.Value{{SQL: when(kind == "and", "true", "false")}}
		for _, operand := range at.Only("type fields").Get("fields").Required().Items() {
			operands = append(operands, j.filter(r, operand))
		}
		return formula.Join(formula.Boolean, " "+kind+" ", operands)
	case "not":
		return formula.Make(formula.Boolean, "NOT $1", j.filter(r, at.Only("type field").Get("field").Required()))
	case "expression":
		return formula.DruidTruth(j.expression(r, at.Only("type expression").Get("expression")))
	case "columnComparison":
		names := at.Only("type dimensions").Get("dimensions").Texts()
		if len(names) != 2 {
			at.Get("dimensions").Fail("this must name two dimensions")
		}
		a, _ := j.orNull(r, at)(names[0])
		b, _ := j.orNull(r, at)(names[1])
		return formula.Make(formula.Boolean, "$1 IS NOT DISTINCT FROM $2", a.As(formula.Text), b.As(formula.Text))
	}
	v, _ := j.orNull(r, at)(at.Get("dimension", "column").Required().Text(""))
	if v.Type.Kind != vector.List {
		return valueFilter(v, at, kind)
	}
	// Any of several values may match, and having none is like having NULL.
	element := formula.Value{SQL: "element", Type: v.Type.Elem()}
	return formula.Make(formula.Boolean, "CASE WHEN length($1) > 0 THEN length(list_filter($1, lambda $2: $3)) > 0 ELSE $4 END",
		v, element, valueFilter(element, at, kind), valueFilter(formula.Null.As(element.Type), at, kind))
}

func valueFilter(v formula.Value, at *spec.Value, kind string) formula.Value {
	only := func(names string) *spec.Value { return at.Only("type dimension column", names) }
	compare := func(op ast.CompareOp, with *spec.Value, asNumber bool) formula.Value {
		if !with.Given() {
			return formula.Make(formula.Boolean, when(op == ast.Equal, "$1 IS NULL", "true"), v)
		}
		text, _ := with.Scalar()
		return formula.DruidCompare(op, when(asNumber && !v.Type.IsNumeric(), v.TryAs(formula.Double), v), formula.String(text))
	}
	isNumeric := func() bool { return at.Get("matchValueType").Choice("STRING", "STRING LONG FLOAT DOUBLE") != "STRING" }
	between := func(lowerOpen, upperOpen string, asNumber bool) formula.Value {
		return formula.Make(formula.Boolean, "$1 AND $2", compare(when(at.Get(lowerOpen).Bool(false), ast.Greater, ast.GreaterEqual), at.Get("lower"), asNumber),
			compare(when(at.Get(upperOpen).Bool(false), ast.Less, ast.LessEqual), at.Get("upper"), asNumber))
	}
	text := func(of *spec.Value) formula.Value { return formula.String(of.Required().Text("")) }
	switch kind {
	case "selector":
		return compare(ast.Equal, only("value").Get("value"), false)
	case "null":
		return compare(ast.Equal, only("").Get("value"), false)
	case "equals":
		return compare(ast.Equal, only("matchValue matchValueType").Get("matchValue").Required(), isNumeric())
	case "in":
		tests := []formula.Value{{SQL: "false"}}
		for _, value := range only("values").Get("values").Required().Items() {
			tests = append(tests, compare(ast.Equal, value, false))
		}
		return formula.Join(formula.Boolean, " OR ", tests)
	case "bound":
		asNumber := only("lower upper lowerStrict upperStrict ordering").Get("ordering").Choice("lexicographic", "lexicographic numeric") == "numeric"
		v = when(asNumber, v, v.As(formula.Text))
		return between("lowerStrict", "upperStrict", asNumber)
	case "range":
		only("lower upper lowerOpen upperOpen matchValueType")
		return between("lowerOpen", "upperOpen", isNumeric())
	case "like":
		return formula.Call(formula.Boolean, "like_escape", v.As(formula.Text), text(only("pattern escape").Get("pattern")), formula.String(at.Get("escape").Text("")))
	case "regex":
		return formula.Call(formula.Boolean, "regexp_matches", v.As(formula.Text), text(only("pattern").Get("pattern")))
	case "search":
		query := only("query").Get("query").Required().Only("type value caseSensitive")
		exact := !strings.HasPrefix(query.Get("type").Choice("", "contains insensitive_contains"), "insensitive") && query.Get("caseSensitive").Bool(false)
		return formula.Make(formula.Boolean, when(exact, "contains($1, $2)", "contains(lower($1), lower($2))"), v.As(formula.Text), text(query.Get("value")))
	}
	intervals := []interval{}
	for _, item := range only("intervals").Get("intervals").Required().Items() {
		intervals = append(intervals, parseInterval(item))
	}
	return formula.Value{SQL: within(v.TryAs(formula.Long), intervals), Type: formula.Boolean}
}
