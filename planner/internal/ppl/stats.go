package ppl

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// timeField is the one that span, earliest and latest use unless they are given another.
const timeField = "@timestamp"

// groupKey is a key of stats. One that is required has no group for NULL.
type groupKey struct {
	ast.SelectItem
	isSpan, required bool
}

// stats gives the aggregates, then any span, then the other keys, in the order of the keys.
func (p *parser) stats(at ast.Pos) {
	nullable := true
	p.options(map[string]any{"bucket_nullable": &nullable})
	items := commas(p, func() ast.SelectItem {
		start, value := p.pos(), p.aggregate()
		return ast.SelectItem{Expr: value, Alias: p.alias(p.textFrom(start))}
	})
	var keys []groupKey
	for more := p.accept("by"); more; more = p.accept(",") {
		if !p.is("span") || p.peekSecond() != "(" {
			field := p.field()
			keys = append(keys, groupKey{SelectItem: ast.SelectItem{Expr: field, Alias: nameOf(field)}})
		} else if keys != nil && keys[0].isSpan {
			unsupported(p.pos(), "a second span")
		} else {
			keys = slices.Insert(keys, 0, p.span())
		}
	}
	p.options(nil)
	block := p.openUnordered(at)
	var order []ast.OrderItem
	var required []ast.Expr
	for _, key := range keys {
		items, block.GroupBy = append(items, key.SelectItem), append(block.GroupBy, key.Expr)
		output := &ast.Name{Pos: at, Parts: []string{key.Alias}, IsField: true}
		if order = append(order, sortedBy(output, false)); key.required || !nullable {
			required = append(required, isPresent(output))
		}
	}
	if p.project(distinctlyNamed(items)); required != nil {
		// The limit keeps the test above the groups. They are then those of the same GROUP BY in SQL, so views and cached states serve both.
		p.limit(at, ast.Integer(at, math.MaxInt64), nil)
		p.filter(at, &ast.Logical{Pos: at, Args: required})
	}
	if order != nil {
		p.sort(at, order)
	}
}

func distinctlyNamed(items []ast.SelectItem) []ast.SelectItem {
	taken := map[string]bool{}
	for _, item := range items {
		name := strings.ToLower(item.Alias)
		if taken[name] {
			fail(sqlerr.Invalid, ast.Pos(item.Expr.Offset()), "two fields of the result are named %.64q", item.Alias)
		}
		taken[name] = true
	}
	return items
}

func (p *parser) alias(otherwise string) string {
	if !p.accept("as") {
		return otherwise
	}
	return p.fieldName("")
}

// plainAggregates take one value. Each has its name in SQL.
var plainAggregates = map[string]string{
	"sum": "sum", "avg": "avg", "min": "min", "max": "max", "var_samp": "var_samp", "var_pop": "var_pop",
	"stddev_samp": "stddev_samp", "stddev_pop": "stddev_pop", "distinct_count_approx": "approx_count_distinct",
}

var percentileName = regexp.MustCompile(`^p(?:erc)?(\d+(?:\.\d+)?)$`)

func (p *parser) aggregate() ast.Expr {
	at := p.pos()
	if p.next.kind != wordToken {
		p.unexpected("an aggregate")
	}
	name := strings.ToLower(p.fieldName(""))
	isCount := name == "count" || name == "c"
	if isCount && !p.is("(") {
		return call(at, "count")
	}
	p.expect("(")
	if isCount && (p.is(")") || p.accept("*")) {
		p.expect(")")
		return call(at, "count")
	}
	c := &ast.Call{Pos: at, Name: plainAggregates[name]}
	if isCount && p.is("eval") && p.peekSecond() == "(" {
		p.take()
		c.Filter = p.primary()
	} else {
		c.Args = []ast.Expr{p.expr()}
	}
	quantile := func(percent string) {
		value, err := strconv.ParseFloat(percent, 64)
		if err != nil || value > 100 {
			fail(sqlerr.Invalid, at, "a percentile must be a number from 0 to 100")
		}
		c.Name, c.Args = "quantile_disc", append(c.Args, &ast.Literal{Pos: at, Kind: ast.NumberLiteral, Text: strconv.FormatFloat(value/100, 'g', 15, 64)})
	}
	switch shortcut := percentileName.FindStringSubmatch(name); {
	case c.Name != "":
	case isCount:
		c.Name = "count"
	case name == "dc" || name == "distinct_count":
		c.Name, c.Distinct = "count", true
	case name == "median":
		quantile("50")
	case shortcut != nil:
		quantile(shortcut[1])
	case name == "percentile" || name == "percentile_approx":
		if p.expect(","); p.next.kind != numberToken {
			p.unexpected("a percentage")
		}
		quantile(p.take())
	case name == "earliest" || name == "latest":
		when := ast.Field(at, timeField)
		if p.accept(",") {
			when = p.field()
		}
		c.Name, c.Args = map[string]string{"earliest": "arg_min", "latest": "arg_max"}[name], append(c.Args, when)
	case name == "values":
		text := &ast.Cast{Pos: at, Operand: c.Args[0], Type: vector.Varchar.Type()}
		c.Name, c.Args, c.Distinct, c.Filter, c.OrderBy = "list", []ast.Expr{text}, true, isPresent(text), []ast.OrderItem{{Expr: text}}
	default:
		unsupported(at, "the aggregate %.64q", name)
	}
	p.expect(")")
	return c
}

// spanUnit is a length of time in milliseconds, or else in months.
type spanUnit struct{ millis, months int64 }

var spanUnits = func() map[string]spanUnit {
	units := map[string]spanUnit{}
	for names, unit := range map[string]spanUnit{
		"ms millisecond milliseconds": {millis: 1}, "s sec secs second seconds": {millis: 1000}, "m min mins minute minutes": {millis: 60_000},
		"h hr hrs hour hours": {millis: 3_600_000}, "d day days": {millis: 86_400_000}, "w week weeks": {millis: 7 * 86_400_000},
		"M mon month months": {months: 1}, "q qtr qtrs quarter quarters": {months: 3}, "y yr yrs year years": {months: 12},
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

func (p *parser) span() groupKey {
	at, key := p.pos(), groupKey{isSpan: true}
	p.take()
	p.take()
	field := ast.Field(at, timeField)
	if p.next.kind != numberToken {
		field = p.field()
		p.expect(",")
	}
	if p.next.kind != numberToken {
		p.unexpected("the width of the span")
	}
	width := p.number("")
	if size, _ := strconv.ParseFloat(width.Text, 64); size <= 0 {
		fail(sqlerr.Invalid, width.Pos, "the width of a span must be above 0")
	} else if key.required = p.next.kind == wordToken; key.required {
		key.Expr = p.timeSpan(field, width)
	} else {
		key.Expr = call(at, "ppl_span", field, width)
	}
	p.expect(")")
	key.Alias = p.alias(strings.Join(strings.Fields(p.textFrom(at)), ""))
	return key
}

func (p *parser) timeSpan(field *ast.Name, width *ast.Literal) ast.Expr {
	at, name := p.pos(), p.take()
	unit, known := spanUnits[name] // only M differs from its lower case
	if !known {
		unit, known = spanUnits[strings.ToLower(name)]
	}
	count, err := strconv.ParseInt(width.Text, 10, 24)
	if !known {
		unsupported(at, "the unit %.64q", name)
	} else if err != nil {
		fail(sqlerr.Invalid, width.Pos, "the width of a span of time must be a whole number below %d", 1<<23)
	}
	return ast.TimeBucket(width.Pos, field, count*unit.millis, count*unit.months, unit == spanUnits["w"])
}

// frequent is top and rare. Values that are equally frequent come in their own order.
func (p *parser) frequent(at ast.Pos, most bool) {
	count, showCount, countName, useNull := p.optionalCount(10), true, "count", true
	p.options(map[string]any{"showcount": &showCount, "countfield": &countName, "usenull": &useNull})
	values, groups := commas(p, p.field), []*ast.Name(nil)
	if p.accept("by") {
		groups = commas(p, p.field)
	}
	if !useNull {
		for _, value := range values {
			p.filter(at, isPresent(value))
		}
	}
	block, frequency := p.openUnordered(at), call(at, "count")
	var items []ast.SelectItem
	var order []ast.OrderItem
	for _, field := range slices.Concat(groups, values) {
		items, block.GroupBy = append(items, ast.SelectItem{Expr: field, Alias: nameOf(field)}), append(block.GroupBy, field)
		order = append(order, sortedBy(field, false))
	}
	if showCount {
		items = append(items, ast.SelectItem{Expr: frequency, Alias: countName})
	}
	p.project(distinctlyNamed(items))
	if p.query.OrderBy = slices.Insert(order, len(groups), sortedBy(frequency, most)); groups == nil {
		p.limit(at, ast.Integer(at, count), nil)
	} else {
		block.Qualify = amongFirst(at, count, block.GroupBy[:len(groups)], p.query.OrderBy[len(groups):])
	}
}
