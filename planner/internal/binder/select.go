package binder

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// selectList is the outputs of a SELECT, followed by values that only its ORDER BY or DISTINCT ON needs.
type selectList struct {
	exprs   []*plan.Expr
	names   []string
	visible int
}

func (l *selectList) add(e *plan.Expr, name string) {
	l.exprs, l.names = append(l.exprs, e), append(l.names, name)
}

// selectBlock binds a SELECT with the ORDER BY of q, which may use the names of its FROM clause.
// Every clause is first bound over the rows of FROM, and then restated over the groups if there are any.
func (b *binder) selectBlock(sel *ast.Select, q *ast.Query, outer *scope) plan.Result {
	from := b.from(sel, outer)
	node, s := from.node, newScope(outer, "SELECT", from.bindings...)
	s.allowed, s.namedWindows = allowAll, sel.Windows
	node = b.withConstantKeys(sel, node, s)
	list := b.selectList(sel, s)
	endAssignments(sel, s)
	if where := b.clause(sel.Where, s, "WHERE", 0); where != nil {
		node = b.filter(sel.Where, node, where)
	}
	groups := b.groupBy(sel, s, list.exprs)
	grouped := func() bool {
		return sel.GroupBy != nil || sel.Having != nil && !sel.HavingMayFilter || s.aggregates != nil || s.groupings != nil || groups.keys != nil
	}
	s.shadow = func(column *plan.Expr) bool {
		return (grouped() || s.clause == "HAVING") && plan.Find(groups.keys, column) < 0
	}
	having := b.clause(sel.Having, s, "HAVING", allowAggregates)
	qualify := b.clause(sel.Qualify, s, "QUALIFY", allowAggregates|allowWindows)
	order := b.orderBy(q, s, list)
	var distinctOn []int
	for _, e := range sel.DistinctOn {
		distinctOn = append(distinctOn, b.outputFor(e, "DISTINCT ON", s, list))
	}

	restate := func(e *plan.Expr) *plan.Expr { return e }
	if grouped() {
		node, restate = b.group(sel, node, groups, s)
	}
	if having != nil {
		node = b.filter(sel.Having, node, restate(having))
	}
	for _, window := range s.windows {
		node = b.lift(sel, node, plan.MapExprs(window, restate))
	}
	if qualify != nil {
		node = b.filter(sel.Qualify, node, restate(qualify))
	}
	node = b.unnest(sel, node, s.unnests, restate)
	for i, e := range list.exprs {
		list.exprs[i] = restate(e)
	}
	result := b.project(sel, node, list.exprs, list.names)
	if distinctOn != nil {
		result.Node = b.firstOfEach(result, distinctOn, order)
	} else if sel.Distinct {
		result = b.distinct(sel, result, list.visible)
	}
	return sorted(result, order, list.visible)
}

func (b *binder) clause(e ast.Expr, s *scope, name string, allowed allowance) *plan.Expr {
	if e == nil {
		return nil
	}
	defer s.enter(name, allowed)()
	return b.condition(e, s)
}

func (b *binder) selectList(sel *ast.Select, s *scope) *selectList {
	list := &selectList{}
	for _, item := range sel.Items {
		var e *plan.Expr
		name := item.Text
		switch written := item.Expr.(type) {
		case *ast.Star:
			b.expandStar(written, s, list)
			continue
		case *ast.Name:
			e, name = b.name(written, s)
		default:
			if e = s.constantKey(written); e == nil {
				e = b.expr(written, s)
			}
		}
		if item.Alias != "" {
			name = item.Alias
			s.aliases = append(s.aliases, binding{name: name, expr: e})
		}
		list.add(e, name)
	}
	if list.visible = len(list.exprs); list.visible == 0 {
		fail(sel, sqlerr.Invalid, "the select list has no columns")
	} else if list.visible > maxColumns {
		fail(sel, sqlerr.Limit, "the select list has more than the limit of %d columns", maxColumns)
	}
	return list
}

func (b *binder) expandStar(star *ast.Star, s *scope, list *selectList) {
	columns := b.starColumns(star, s)
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	matching := func(at placed, parts ...string) func(binding) bool {
		name := parts[len(parts)-1]
		matches := func(c binding) bool {
			return strings.EqualFold(c.name, name) && (len(parts) == 1 || strings.EqualFold(c.table, parts[len(parts)-2]))
		}
		if !slices.ContainsFunc(columns, matches) {
			fail(at, sqlerr.UnknownColumn, "unknown column %q%s", name, suggest.Hint(name, names))
		}
		return matches
	}
	for _, item := range star.Replace {
		columns[slices.IndexFunc(columns, matching(item.Expr, item.Alias))].expr = b.expr(item.Expr, s)
	}
	for _, excluded := range star.Exclude {
		columns = slices.DeleteFunc(columns, matching(excluded, excluded.Parts...))
	}
	columns = b.edited(columns, star.Edits, s)
	b.charge(star, len(columns))
	for _, c := range columns {
		list.add(c.expr, c.name)
	}
}

func (b *binder) starColumns(star *ast.Star, s *scope) []binding {
	var columns []binding
	for _, c := range s.bindings {
		if !c.hidden && (star.Qualifier == nil && !c.merged || star.Qualifier != nil && strings.EqualFold(c.table, star.Qualifier[len(star.Qualifier)-1])) {
			columns = append(columns, c)
		}
	}
	if columns != nil || star.Qualifier == nil {
		return columns
	}
	value, _ := b.name(&ast.Name{Pos: star.Pos, Parts: star.Qualifier}, s)
	if value.Type.Kind != vector.Struct {
		fail(star, sqlerr.TypeMismatch, "%s is neither a table nor a struct, so .* cannot follow it", value)
	}
	for _, field := range value.Type.Fields {
		columns = append(columns, binding{name: field.Name, expr: b.member(star, value, field.Name)})
	}
	return columns
}

// unnest adds the UNNEST calls of a select list, those that are arguments of others first.
func (b *binder) unnest(at placed, node plan.Node, pending []plan.Item, restate func(*plan.Expr) *plan.Expr) plan.Node {
	for len(pending) > 0 {
		waiting, step := plan.SetOf(plan.ItemColumns(pending)), &plan.Unnest{Keep: node.Columns()}
		var later []plan.Item
		for _, item := range pending {
			if plan.Used(item.Expr).Intersects(waiting) {
				later = append(later, item)
			} else {
				step.Lists = append(step.Lists, item)
			}
		}
		node, pending = b.lift(at, node, plan.MapExprs(step, restate)), later
	}
	return node
}

// distinct groups by the first n outputs. Any others take their value from some row of the group.
func (b *binder) distinct(at placed, r plan.Result, n int) plan.Result {
	node := &plan.Aggregate{Input: r.Node, Keys: b.items(plan.Refs(r.Output[:n]))}
	for _, extra := range r.Output[n:] {
		node.Calls = append(node.Calls, b.simpleAggregate(at, "first", extra.Ref()))
	}
	output := node.Columns()
	for i := range output {
		output[i].Name = r.Output[i].Name
	}
	return plan.Result{Node: node, Output: output}
}

// firstOfEach is DISTINCT ON.
func (b *binder) firstOfEach(r plan.Result, on []int, order []orderKey) plan.Node {
	number := b.ids.New("row_number", vector.Int64.Type())
	window := &plan.Window{Input: r.Node, Order: sortKeys(order, r.Output), Calls: []plan.WindowCall{{Column: number, Function: "row_number"}}}
	for _, at := range on {
		window.Partition = append(window.Partition, r.Output[at].Ref())
	}
	return plan.Filtered(window, plan.Condition(plan.Equal, number.Ref(), plan.Int(1)))
}
