package rules

import (
	"slices"

	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/simplify"
)

// maxGrowth bounds the terms that a condition may gain by taking in a column's definition.
const maxGrowth = 100

type filterPusher struct {
	*optimizer
	// wanted has, for each shared query, a condition from each of its readers.
	wanted map[int][]*plan.Expr
}

// push returns n with the conditions, and its own, applied as early as they can be.
func (f *filterPusher) push(n plan.Node, conditions []*plan.Expr) plan.Node {
	if f.stopped() != nil {
		return plan.Filtered(n, conditions...)
	}
	conditions = slices.DeleteFunc(plan.Operands(plan.And, conditions...), func(c *plan.Expr) bool { return c.Is(true) })
	if slices.ContainsFunc(conditions, func(c *plan.Expr) bool { return c.Op == plan.Const }) {
		return &plan.Values{Output: n.Columns()}
	}
	if filter, ok := n.(*plan.Filter); ok {
		return f.push(filter.Input, slices.Concat(filter.Conditions, conditions))
	}
	volatile, conditions := partition(simplify.Bounds(conditions, f.settings), (*plan.Expr).Volatile)
	return plan.Filtered(f.pushInto(n, conditions), volatile...)
}

func (f *filterPusher) pushInto(n plan.Node, conditions []*plan.Expr) plan.Node {
	var below []*plan.Expr
	switch n := n.(type) {
	case *plan.Scan:
		return intoScan(n, conditions)
	case *plan.SharedScan:
		f.noteReader(n, conditions)
	case *plan.Join:
		return f.pushIntoJoin(n, conditions)
	case *plan.Union:
		union := &plan.Union{Output: n.Output}
		for _, input := range n.Inputs {
			if f.stopped() != nil {
				return plan.Filtered(n, conditions...)
			}
			items := make([]plan.Item, len(n.Output))
			for i, c := range n.Output {
				items[i] = plan.Item{Column: c, Expr: input.Output[i].Ref()}
			}
			renamed, _ := f.restate(conditions, items)
			union.Inputs = append(union.Inputs, plan.Result{Node: f.push(input.Node, renamed), Output: input.Output})
		}
		return union
	case *plan.Sort:
		below, conditions = conditions, nil
	case *plan.Limit:
		if n.Count == plan.NoLimit && n.Skip == 0 {
			return f.pushPastBarrier(n, conditions)
		}
	case *plan.Project:
		below, conditions = f.restate(conditions, n.Items)
	case *plan.Unnest:
		below, conditions = f.restate(conditions, plan.Pass(n.Keep))
	case *plan.Aggregate:
		if len(n.Keys) > 0 && n.Seeds == nil {
			below, conditions = f.restate(conditions, n.Keys)
			for _, c := range conditions {
				if implied := impliedAbout(plan.SetOf(plan.ItemColumns(n.Keys)), c); implied != nil {
					onKeys, _ := f.restate([]*plan.Expr{implied}, n.Keys)
					below = append(below, onKeys...)
				}
			}
		}
	case *plan.Window:
		var keys []plan.Column
		for _, e := range n.Partition {
			if e.Op == plan.Ref {
				keys = append(keys, e.AsColumn())
			}
		}
		below, conditions = f.restate(conditions, plan.Pass(keys))
	}
	return filtered(plan.MapInputs(n, func(input plan.Node) plan.Node { return f.push(input, below) }), conditions)
}

// filtered puts the conditions that can fail last, so that the others guard them.
func filtered(n plan.Node, conditions []*plan.Expr) plan.Node {
	risky, safe := partition(conditions, (*plan.Expr).CanFail)
	return plan.Filtered(n, append(safe, risky...)...)
}

// intoScan keeps back a condition that can fail while another may be its guard, since a reader chooses its own order.
func intoScan(n *plan.Scan, conditions []*plan.Expr) plan.Node {
	inside, above := partition(conditions, func(c *plan.Expr) bool {
		return plan.Used(c).Len() > 0 && (!c.CanFail() || len(conditions) == 1)
	})
	scan := *n
	scan.Filters = slices.Concat(n.Filters, inside)
	return filtered(&scan, above)
}

func size(e *plan.Expr) int {
	n := 0
	e.Walk(func(*plan.Expr) { n++ })
	return n
}

// restate returns the conditions that read only the columns of items, in terms of their definitions, and the rest.
func (f *filterPusher) restate(conditions []*plan.Expr, items []plan.Item) (restated, rest []*plan.Expr) {
	if len(conditions) == 0 {
		return nil, nil
	}
	definitions, defined := plan.Definitions(items), plan.SetOf(plan.ItemColumns(items))
	for _, c := range conditions {
		if plan.Used(c).Within(defined) {
			if below := definitions.Apply(c); !below.Volatile() && size(below) <= size(c)+maxGrowth {
				restated = append(restated, f.simplified(below))
				continue
			}
		}
		rest = append(rest, c)
	}
	return restated, rest
}
