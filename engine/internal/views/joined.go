package views

import (
	"slices"

	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/simplify"
)

// replaceBelowJoin answers an aggregate over a join that no view has, such as one with a query's own top few keys, or returns nil.
// It groups one side first, by all that the join and the keys need of it. A state is then merged once for each match, as its rows would have been.
func (r *rewriter) replaceBelowJoin(a *plan.Aggregate) plan.Node {
	if !slices.ContainsFunc(r.views, func(v *Outcome) bool { return v.Groups() }) || plan.Volatile(a) ||
		slices.ContainsFunc(a.Calls, func(c plan.AggregateCall) bool { return c.Phase.TakesStates() || c.Distinct || dependsOnOrder(c) }) {
		return nil
	}
	var above []*plan.Expr // conditions between the join and the aggregate
	for a = new(*a); ; {
		switch input := a.Input.(type) {
		case *plan.Filter:
			a.Input, above = input.Input, slices.Concat(input.Conditions, above)
		case *plan.Project:
			definitions, terms := plan.Definitions(input.Items), 0
			a = plan.MapExprs(a, definitions.Apply).(*plan.Aggregate)
			a.Input, above = input.Input, plan.Condition(plan.And, above...).MapArgs(definitions.Apply).Args
			if slices.ContainsFunc(slices.Concat(plan.Exprs(a), above), func(e *plan.Expr) bool {
				return e.Any(func(*plan.Expr) bool { terms++; return terms > maxTerms })
			}) {
				return nil
			}
		case *plan.Join:
			if kind := input.Kind; kind.GivesLeft() && !kind.PadsLeft() && kind != plan.Single {
				if replacement := r.replaceSide(a, above, *input, true); replacement != nil {
					return replacement
				}
			}
			if input.Kind == plan.Inner || input.Kind == plan.RightOuter {
				return r.replaceSide(a, above, *input, false)
			}
			return nil
		default:
			return nil
		}
	}
}

func (r *rewriter) replaceSide(a *plan.Aggregate, above []*plan.Expr, join plan.Join, left bool) plan.Node {
	side, other := &join.Right, &join.Left
	if left {
		side, other = other, side
	}
	own := plan.SetOf((*side).Columns())
	for _, call := range a.Calls {
		operands := append([]*plan.Expr{call.Filter}, call.Args...)
		if !plan.Used(operands...).Within(own) || slices.ContainsFunc(operands, failsOnSomeData) {
			return nil
		}
	}
	grouped, possible := &plan.Aggregate{Input: *side, Calls: partial(r.draft.IDs, a, nil).Node.(*plan.Aggregate).Calls}, true
	// overKeys returns e with its largest parts that read only this side as keys.
	overKeys := func(e *plan.Expr) *plan.Expr {
		return e.Replace(func(part *plan.Expr) *plan.Expr {
			if used := plan.Used(part); used.Len() == 0 || !used.Within(own) {
				return nil
			} else if failsOnSomeData(part) || keys.HasTwins(part.Type) && part != e || part.Any(func(e *plan.Expr) bool { return e.Op == plan.Variable }) {
				possible = possible && part.Op != plan.Ref
				return nil
			}
			at := plan.Find(plan.ItemExprs(grouped.Keys), part)
			if at < 0 {
				at, grouped.Keys = len(grouped.Keys), append(grouped.Keys, plan.Item{Column: r.draft.IDs.New(part.String(), part.Type), Expr: part})
			}
			return grouped.Keys[at].Ref()
		})
	}
	join.Keep = nil
	joined := plan.MapExprs(&join, overKeys).(*plan.Join)
	states := &plan.Project{}
	for _, key := range a.Keys {
		states.Items = append(states.Items, plan.Item{Column: r.draft.IDs.New(key.Name, key.Type), Expr: overKeys(key.Expr)})
	}
	conditions := make([]*plan.Expr, len(above))
	for i, c := range above {
		conditions[i] = overKeys(c)
	}
	if !possible || len(grouped.Keys) == 0 { // without keys, no rows would still give a state
		return nil
	}
	if *side = r.replace(grouped, nil, false); *side == nil {
		if *side = r.replaceBelowJoin(grouped); *side == nil {
			return nil
		}
	}
	states.Items = append(states.Items, plan.Pass(grouped.Columns()[len(grouped.Keys):])...)
	*other = r.visit(*other, plan.Used(slices.Concat(plan.Exprs(joined), plan.Exprs(states), conditions)...), false)
	joined.Left, joined.Right = join.Left, join.Right
	states.Input = plan.Filtered(joined, conditions...)
	return merged(a, plan.Result{Node: states, Output: states.Columns()})
}

// failsOnSomeData reports whether e, which may be nil, could fail on a row that a join would have kept from it.
// It passes over what only an overflow makes fail: sums, products and functions of times.
func failsOnSomeData(e *plan.Expr) bool {
	return e != nil && e.Any(func(call *plan.Expr) bool {
		if call.Op != plan.Call || call.Func.Total || call.Calls("+") || call.Calls("-") || call.Calls("*") {
			return false
		}
		return call.Any(func(e *plan.Expr) bool { return e.Op == plan.Ref && !simplify.IsTime(e.Type) })
	})
}
