package views

import (
	"slices"

	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/vector"
)

// implied reports whether c is true of every row for which all of facts are. It may miss that it is.
func implied(c *plan.Expr, facts []*plan.Expr) bool {
	switch {
	case slices.ContainsFunc(facts, func(fact *plan.Expr) bool { return follows(c, fact) }):
		return true
	case c.Op == plan.Or:
		return slices.ContainsFunc(c.Args, func(term *plan.Expr) bool { return implied(term, facts) })
	case isNotIn(c):
		return !slices.ContainsFunc(c.Args[0].Values, func(v vector.Value) bool {
			return !implied(plan.Condition(plan.NotEqual, c.Args[0].Args[0], plan.Constant(v)), facts)
		})
	case c.Op == plan.And:
		return !slices.ContainsFunc(c.Args, func(term *plan.Expr) bool { return !implied(term, facts) })
	}
	return false
}

func follows(c, fact *plan.Expr) bool {
	if plan.Same(c, fact) || c.Op.IsComparison() && plan.Same(plan.Condition(c.Op.Mirrored(), c.Args[1], c.Args[0]), fact) {
		return true
	}
	wantedOp, wantedOperand, wanted := comparedWithConstants(c)
	switch {
	case fact.Op == plan.Or:
		return !slices.ContainsFunc(fact.Args, func(term *plan.Expr) bool { return !follows(c, term) })
	case c.Op == plan.Or:
		return slices.ContainsFunc(c.Args, func(term *plan.Expr) bool { return follows(term, fact) })
	case fact.Op == plan.And:
		return slices.ContainsFunc(fact.Args, func(term *plan.Expr) bool { return follows(c, term) })
	case isNotNull(c):
		return isNullWith(fact, c.Args[0].Args[0]) || isNotNull(fact) && isNullWith(fact.Args[0].Args[0], c.Args[0].Args[0])
	case isNotIn(fact):
		return wantedOp == plan.NotEqual && plan.Same(wantedOperand, fact.Args[0].Args[0]) && passes(wanted[0], plan.In, fact.Args[0].Values)
	}
	op, operand, values := comparedWithConstants(fact)
	switch {
	case operand == nil || !plan.Same(operand, wantedOperand):
		return false
	case op == plan.In && wantedOp == plan.NotEqual:
		return !passes(wanted[0], plan.In, values)
	case op == plan.In:
		return !slices.ContainsFunc(values, func(v vector.Value) bool { return !passes(v, wantedOp, wanted) })
	}
	// The fact is a bound. What holds at the bound, or just beside it, holds further on the same side.
	order := values[0].Compare(wanted[0])
	switch below := op == plan.Less || op == plan.LessEqual; {
	case op == plan.NotEqual || wantedOp == plan.In:
		return false
	case below && (wantedOp == plan.Greater || wantedOp == plan.GreaterEqual), !below && (wantedOp == plan.Less || wantedOp == plan.LessEqual):
		return false
	case order == 0:
		return op == plan.Less || op == plan.Greater || op == wantedOp
	default:
		return below == (order < 0)
	}
}

func isNotNull(e *plan.Expr) bool { return e.Op == plan.Not && e.Args[0].Op == plan.IsNull }

func isNotIn(e *plan.Expr) bool { return e.Op == plan.Not && e.Args[0].Op == plan.In }

// isNullWith reports whether e is NULL wherever operand is.
func isNullWith(e, operand *plan.Expr) bool {
	strict := e.Op.IsComparison() || e.Op == plan.Not || e.Op == plan.In || e.Op == plan.Member || e.Op == plan.Call && !e.Func.SeesNulls
	return plan.Same(e, operand) || strict && slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return isNullWith(arg, operand) })
}

// synonyms leads from the columns that the conditions make interchangeable to one of them.
func synonyms(conditions []*plan.Expr) plan.Substitution {
	chosen := plan.Substitution{}
	for _, c := range conditions {
		if c.Op != plan.Equal || c.Args[0].Op != plan.Ref || c.Args[1].Op != plan.Ref || keys.HasTwins(c.Args[0].Type) {
			continue
		}
		from, to := chosen.Apply(c.Args[0]), chosen.Apply(c.Args[1])
		for id, e := range chosen {
			if e.Column == from.Column {
				chosen[id] = to
			}
		}
		chosen[from.Column] = to
	}
	return chosen
}

// comparedWithConstants takes apart a comparison with a constant, or an IN list. An equality comes back as a list.
func comparedWithConstants(e *plan.Expr) (plan.Op, *plan.Expr, []vector.Value) {
	switch {
	case e.Op == plan.In:
		return plan.In, e.Args[0], e.Values
	case !e.Op.IsComparison() || e.Args[1].Op != plan.Const || e.Args[1].Value.Null:
		return 0, nil, nil
	case e.Op == plan.Equal:
		return plan.In, e.Args[0], []vector.Value{*e.Args[1].Value}
	}
	return e.Op, e.Args[0], []vector.Value{*e.Args[1].Value}
}

func passes(v vector.Value, op plan.Op, constants []vector.Value) bool {
	switch order := v.Compare(constants[0]); op {
	case plan.Less:
		return order < 0
	case plan.LessEqual:
		return order <= 0
	case plan.Greater:
		return order > 0
	case plan.GreaterEqual:
		return order >= 0
	}
	_, found := slices.BinarySearchFunc(constants, v, vector.Value.Compare)
	return found
}
