package rules

import (
	"slices"

	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/vector"
)

// maxRanks is the most ranks that are worth following for each partition.
const maxRanks = 10_000

// keepTop tells a sort how many of its rows a limit above it will take.
func (o *optimizer) keepTop(root plan.Node) plan.Node {
	var bound func(n plan.Node, top int64) plan.Node
	bound = func(n plan.Node, top int64) plan.Node {
		switch n := n.(type) {
		case *plan.Sort:
			return &plan.Sort{Input: n.Input, Keys: n.Keys, Top: top}
		case *plan.Project:
			return &plan.Project{Input: bound(n.Input, top), Items: n.Items}
		}
		return n
	}
	return plan.BottomUp(root, func(n plan.Node) plan.Node {
		if limit, ok := n.(*plan.Limit); ok && limit.Count > 0 && limit.Count+limit.Skip > 0 {
			return &plan.Limit{Input: bound(limit.Input, limit.Count+limit.Skip), Count: limit.Count, Skip: limit.Skip}
		}
		return n
	})
}

// keepRanks tells a window how many ranks of each partition a filter above it will take.
func (o *optimizer) keepRanks(root plan.Node) plan.Node {
	return plan.BottomUp(root, func(n plan.Node) plan.Node {
		filter, ok := n.(*plan.Filter)
		if !ok {
			return n
		}
		window, ok := filter.Input.(*plan.Window)
		if !ok || len(window.Order) == 0 || slices.ContainsFunc(window.Calls, func(c plan.WindowCall) bool { return !isRank(c) }) {
			return n
		}
		bounded := *window
		for _, c := range filter.Conditions {
			if last := lastRank(c, window); last > 0 && last <= maxRanks && (bounded.Top == 0 || last < bounded.Top) {
				bounded.Top = last
			}
		}
		return &plan.Filter{Input: &bounded, Conditions: filter.Conditions}
	})
}

// isRank reports whether a call counts the earlier rows and looks at no later one.
func isRank(c plan.WindowCall) bool { return c.Function == "row_number" || c.Function == "rank" }

// lastRank returns the highest value of one of the window's calls that can meet a condition, or 0 if it sets no bound.
func lastRank(c *plan.Expr, window *plan.Window) int64 {
	if c.Op != plan.Equal && c.Op != plan.Less && c.Op != plan.LessEqual {
		return 0
	}
	rank, bound := c.Args[0], c.Args[1]
	isCall := func(call plan.WindowCall) bool { return call.ID == rank.Column }
	if rank.Op != plan.Ref || !slices.ContainsFunc(window.Calls, isCall) || bound.Op != plan.Const || bound.Value.Null || bound.Type.Kind != vector.Int64 {
		return 0
	} else if c.Op == plan.Less {
		return bound.Value.Int - 1
	}
	return bound.Value.Int
}
