package rules

import (
	"slices"

	"github.com/lakesql/lakesql/internal/plan"
)

// maxInferred bounds the conditions at one join from which others are inferred.
const maxInferred = 500

func within(side plan.ColumnSet) func(*plan.Expr) bool {
	return func(e *plan.Expr) bool { return plan.Used(e).Within(side) && !e.Volatile() }
}

func (f *filterPusher) pushIntoJoin(n *plan.Join, above []*plan.Expr) plan.Node {
	join := *dropPadding(n, above).(*plan.Join)
	left, right := plan.SetOf(join.Left.Columns()), plan.SetOf(join.Right.Columns())
	own := slices.DeleteFunc(plan.Operands(plan.And, join.Conditions...), func(c *plan.Expr) bool { return c.Is(true) })
	if join.Kind == plan.Inner {
		own, above = append(own, above...), nil
	}
	// A condition above the join may go to a side that is never padded.
	var toLeft, toRight []*plan.Expr
	if !join.Kind.PadsLeft() {
		toLeft, above = partition(above, within(left))
	}
	if !join.Kind.PadsRight() {
		toRight, above = partition(above, within(right))
	}
	// The join's own may go to a side whose unmatched rows are dropped anyway, and so may all that follows from them.
	inferred := carriedAcrossKeys(slices.Concat(own, toLeft, toRight))
	if !join.Kind.KeepsUnmatchedLeft() {
		toLeft, own = f.takeFor(left, toLeft, own, inferred)
		join.Left = dropPadding(join.Left, own)
	}
	if !join.Kind.KeepsUnmatchedRight() {
		toRight, own = f.takeFor(right, toRight, own, inferred)
		join.Right = dropPadding(join.Right, own)
	}
	join.Left, join.Right, join.Conditions = f.push(join.Left, toLeft), f.push(join.Right, toRight), own
	return filtered(&join, above)
}

// takeFor moves to pushed the conditions that read only one side, and adds what the others imply about it.
func (f *filterPusher) takeFor(side plan.ColumnSet, pushed, own, inferred []*plan.Expr) (newPushed, rest []*plan.Expr) {
	taken, rest := partition(own, within(side))
	pushed = append(pushed, taken...)
	for _, c := range inferred {
		if within(side)(c) {
			pushed = append(pushed, c)
		}
	}
	for _, c := range rest {
		if implied := impliedAbout(side, c); implied != nil && f.stopped() == nil && plan.Find(pushed, implied) < 0 {
			pushed = append(pushed, implied)
		}
	}
	return pushed, rest
}

// impliedAbout returns a condition on one side that follows from c, or nil:
// (a = 1 AND b = 2) OR (a = 3 AND b = 4) implies a = 1 OR a = 3.
func impliedAbout(side plan.ColumnSet, c *plan.Expr) *plan.Expr {
	if within(side)(c) && !c.CanFail() {
		return c
	}
	if c.Op != plan.And && c.Op != plan.Or {
		return nil
	}
	var terms []*plan.Expr
	for _, term := range c.Args {
		if implied := impliedAbout(side, term); implied != nil {
			terms = append(terms, implied)
		} else if c.Op == plan.Or {
			return nil
		}
	}
	if terms == nil {
		return nil
	}
	return plan.Junction(c.Op, terms)
}

// carriedAcrossKeys returns the new conditions that follow in the way that b < 5 does from a = b and a < 5.
func carriedAcrossKeys(conditions []*plan.Expr) []*plan.Expr {
	var equalities, bounds []*plan.Expr
	for _, c := range conditions {
		switch {
		case c.Op != plan.In && !c.Op.IsComparison() || c.Args[0].Op != plan.Ref:
		case c.Op == plan.In || c.Args[1].Op == plan.Const || c.Args[1].Op == plan.ScalarResult:
			bounds = append(bounds, c)
		case c.Op == plan.Equal && c.Args[1].Op == plan.Ref:
			equalities = append(equalities, c)
		}
	}
	known := len(bounds)
	for i := 0; i < len(bounds) && len(bounds) < maxInferred; i++ {
		for _, equality := range equalities {
			for side, column := range equality.Args {
				if column.Column == bounds[i].Args[0].Column && len(bounds) < maxInferred {
					if carried := (plan.Substitution{column.Column: equality.Args[1-side]}).Apply(bounds[i]); plan.Find(bounds, carried) < 0 {
						bounds = append(bounds, carried)
					}
				}
			}
		}
	}
	return bounds[known:]
}

// dropPadding turns the outer joins at the top of n into inner ones where the conditions would reject their padded rows.
func dropPadding(n plan.Node, conditions []*plan.Expr) plan.Node {
	original, ok := n.(*plan.Join)
	if !ok || len(conditions) == 0 {
		return n
	}
	rejects := func(side plan.Node) bool {
		padded := plan.SetOf(side.Columns())
		return slices.ContainsFunc(conditions, func(c *plan.Expr) bool { return rejectsNull(c, padded) })
	}
	join := *original
	switch join.Kind {
	case plan.LeftOuter, plan.RightOuter, plan.FullOuter:
		padsLeft, padsRight := join.Kind.PadsLeft() && !rejects(join.Left), join.Kind.PadsRight() && !rejects(join.Right)
		switch {
		case !padsLeft && !padsRight:
			join.Kind = plan.Inner
		case !padsLeft:
			join.Kind = plan.LeftOuter
		case !padsRight:
			join.Kind = plan.RightOuter
		}
	}
	return &join
}

// rejectsNull reports whether c cannot be true when the given columns are all NULL.
func rejectsNull(c *plan.Expr, null plan.ColumnSet) bool {
	switch {
	case c.Op == plan.And:
		return slices.ContainsFunc(c.Args, func(term *plan.Expr) bool { return rejectsNull(term, null) })
	case c.Op == plan.Or:
		return !slices.ContainsFunc(c.Args, func(term *plan.Expr) bool { return !rejectsNull(term, null) })
	case c.Op == plan.Not && c.Args[0].Op == plan.IsNull:
		return becomesNull(c.Args[0].Args[0], null)
	}
	return becomesNull(c, null)
}

func becomesNull(e *plan.Expr, null plan.ColumnSet) bool {
	switch {
	case e.Op == plan.Ref:
		return null.Has(e.Column)
	case e.Op.IsComparison(), e.Op == plan.Not, e.Op == plan.In, e.Op == plan.Member, e.Op == plan.Call && !e.Func.SeesNulls:
		return slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return becomesNull(arg, null) })
	}
	return false
}
