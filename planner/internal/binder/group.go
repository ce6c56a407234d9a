package binder

import (
	"slices"
	"strconv"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const maxGroupingSets = 4096

// groupBy is a bound GROUP BY clause. Each set lists positions in keys.
type groupBy struct {
	keys []*plan.Expr
	sets [][]int
}

// grouping is a call of GROUPING.
type grouping struct {
	at     placed
	column plan.Column
	args   []*plan.Expr
}

func (b *binder) grouping(e *ast.Call, s *scope) *plan.Expr {
	leave := s.enter("GROUPING", 0)
	g := grouping{e, b.ids.New("grouping", vector.Int64.Type()), b.exprs(e.Args, s)}
	leave()
	for plan.Used(g.args...) == nil && s.allowed&allowAggregates == 0 && s.parent != nil {
		s = s.parent // a constant can be a key of any enclosing query
	}
	s = b.owner(e, s, g.args)
	for _, other := range s.groupings {
		if slices.EqualFunc(other.args, g.args, plan.Same) {
			return other.column.Ref()
		}
	}
	s.groupings = append(s.groupings, g)
	return s.define(g.column, allowAggregates)
}

func (g *groupBy) add(key *plan.Expr) int {
	if at := plan.Find(g.keys, key); at >= 0 {
		return at
	}
	g.keys = append(g.keys, key)
	return len(g.keys) - 1
}

// ordinal returns the position, from 0, that an integer literal names among n outputs.
func ordinal(e ast.Expr, clause string, n int) (int, bool) {
	if literal, ok := e.(*ast.Literal); ok && literal.Kind == ast.NumberLiteral {
		if at, err := strconv.Atoi(literal.Text); err == nil {
			if at < 1 || at > n {
				fail(e, sqlerr.Invalid, "%s position %d is not between 1 and %d", clause, at, n)
			}
			return at - 1, true
		}
	}
	return 0, false
}

func (b *binder) groupBy(sel *ast.Select, s *scope, outputs []*plan.Expr) groupBy {
	defer s.enter("GROUP BY", 0)()
	g := groupBy{sets: [][]int{nil}}
	if sel.GroupByAll {
		for _, e := range outputs {
			if b.reads(e).Intersects(s.from) && try(func() { s.requireFor(sel, e) }) == nil {
				g.sets[0] = append(g.sets[0], g.add(e))
			}
		}
	}
	positions := map[ast.Expr]int{}
	for _, item := range sel.GroupBy {
		choices := [][]ast.Expr{{item}}
		if sets, ok := item.(*ast.GroupingSets); ok {
			choices = sets.Sets
		}
		if len(g.sets)*len(choices) > maxGroupingSets {
			fail(item, sqlerr.Limit, "GROUP BY has more than the limit of %d grouping sets", maxGroupingSets)
		}
		var product [][]int
		for _, set := range g.sets {
			for _, choice := range choices {
				combined := slices.Clone(set)
				for _, e := range choice {
					if _, bound := positions[e]; !bound {
						positions[e] = g.add(b.groupKey(e, s, outputs))
					}
					combined = append(combined, positions[e])
				}
				product = append(product, combined)
			}
		}
		g.sets = product
	}
	return g
}

func (b *binder) groupKey(e ast.Expr, s *scope, outputs []*plan.Expr) *plan.Expr {
	if at, ok := ordinal(e, "GROUP BY", len(outputs)); ok {
		s.requireFor(e, outputs[at])
		return outputs[at]
	} else if key := s.constantKey(e); key != nil {
		return key
	}
	return b.expr(e, s)
}

// group aggregates input, and returns the function that restates an expression over its rows as one over the groups.
func (b *binder) group(at placed, input plan.Node, g groupBy, s *scope) (plan.Node, func(*plan.Expr) *plan.Expr) {
	node := &plan.Aggregate{Keys: b.items(g.keys), Calls: s.aggregates}
	node = b.lift(at, input, node).(*plan.Aggregate)
	var set *plan.Expr
	if len(g.sets) > 1 {
		node, set = b.groupingSets(node, g)
	}
	groupings := plan.Substitution{}
	for _, call := range s.groupings {
		groupings[call.column.ID] = groupingValue(call, g, set)
	}
	var restate func(e *plan.Expr) *plan.Expr
	nested := map[int]int{}
	restate = func(e *plan.Expr) *plan.Expr {
		return e.Replace(func(e *plan.Expr) *plan.Expr {
			switch key := plan.Find(g.keys, e); {
			case key >= 0 && e.Op != plan.Const:
				return node.Keys[key].Ref()
			case e.Op == plan.NestedQuery:
				return b.restateNested(e.MapArgs(restate), restate, nested)
			case e.Op != plan.Ref:
				return nil
			case s.from.Has(e.Column):
				if e.Position > 0 {
					at = ast.Pos(e.Position - 1)
				}
				fail(at, sqlerr.Invalid, "the column %q must appear in GROUP BY or inside an aggregate such as any_value", e.Name)
			}
			return groupings.Apply(e)
		})
	}
	return node, restate
}

// items gives each expression a new column.
func (b *binder) items(exprs []*plan.Expr) []plan.Item {
	items := make([]plan.Item, len(exprs))
	for i, e := range exprs {
		items[i] = plan.Item{Column: b.ids.New(e.String(), e.Type), Expr: e}
	}
	return items
}

// groupingSets repeats each row for every set, with NULL for the keys that the set lacks, and
// groups by the set's number too. Where it can, it groups by all keys first and repeats only the states.
func (b *binder) groupingSets(all *plan.Aggregate, g groupBy) (grouped *plan.Aggregate, set *plan.Expr) {
	grouped = &plan.Aggregate{Calls: slices.Clone(all.Calls)}
	input := plan.Extended(all.Input, all.Keys...)
	carried := all.Input.Columns()
	if len(all.Keys) > 0 && !slices.ContainsFunc(all.Calls, func(c plan.AggregateCall) bool { return c.Distinct || c.Func.OrderMatters }) {
		partial := &plan.Aggregate{Input: all.Input, Keys: all.Keys, Calls: slices.Clone(all.Calls)}
		for i, call := range all.Calls {
			state := b.ids.New(call.Name, call.Func.State)
			partial.Calls[i].Column, partial.Calls[i].Phase = state, plan.Partial
			grouped.Calls[i] = plan.AggregateCall{Column: call.Column, Func: call.Func, Phase: plan.Merge, Args: []*plan.Expr{state.Ref()}}
		}
		input, carried = partial, partial.Columns()[len(all.Keys):]
	}
	expand := &plan.Expand{Input: input}
	for _, key := range all.Keys {
		expand.Output = append(expand.Output, b.ids.New(key.Name, key.Type))
	}
	expand.Output = append(expand.Output, b.ids.New("set", vector.Int64.Type()))
	grouped.Input, grouped.Keys = expand, b.items(plan.Refs(expand.Output))
	expand.Output = append(expand.Output, carried...)
	for number, members := range g.sets {
		var row []*plan.Expr
		var seed []vector.Value
		for i, key := range all.Keys {
			if row, seed = append(row, key.Ref()), append(seed, vector.NullValue(key.Type)); !slices.Contains(members, i) {
				row[i] = plan.Null(key.Type)
			}
		}
		expand.Rows = append(expand.Rows, slices.Concat(row, []*plan.Expr{plan.Int(int64(number))}, plan.Refs(carried)))
		if len(members) == 0 {
			grouped.Seeds = append(grouped.Seeds, append(seed, vector.IntValue(int64(number))))
		}
	}
	return grouped, grouped.Keys[len(all.Keys)].Ref()
}

// groupingValue has a bit for each argument, the last lowest, which is set where the row's set lacks it.
func groupingValue(call grouping, g groupBy, set *plan.Expr) *plan.Expr {
	choice := &plan.Expr{Op: plan.Case, Type: call.column.Type}
	for number, members := range g.sets {
		var bits int64
		for _, arg := range call.args {
			key := plan.Find(g.keys, arg)
			if key < 0 {
				fail(call.at, sqlerr.Invalid, "%s is an argument of GROUPING, so it must appear in GROUP BY", arg)
			}
			if bits <<= 1; !slices.Contains(members, key) {
				bits++
			}
		}
		if number < len(g.sets)-1 {
			choice.Args = append(choice.Args, plan.Condition(plan.Equal, set, plan.Int(int64(number))))
		}
		choice.Args = append(choice.Args, plan.Int(bits))
	}
	return choice
}
