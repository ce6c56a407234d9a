package binder

import (
	"slices"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/simplify"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func (b *binder) exprs(list []ast.Expr, s *scope) []*plan.Expr {
	bound := make([]*plan.Expr, len(list))
	for i, e := range list {
		bound[i] = b.expr(e, s)
	}
	return bound
}

func (b *binder) condition(e ast.Expr, s *scope) *plan.Expr {
	return b.cast(e, b.expr(e, s), vector.Bool.Type())
}

func (b *binder) expr(e ast.Expr, s *scope) *plan.Expr {
	b.charge(e, 1)
	if key := s.keyWithin(e); key != nil {
		return key
	}
	switch e := e.(type) {
	case *ast.Literal:
		return literal(e)
	case *ast.Param:
		return yielding(b.param(e))
	case *ast.Variable:
		if e.System {
			return b.sessionVariable(e)
		}
		return b.userVariable(e, s)
	case *ast.Assign:
		return b.assign(e, s)
	case *ast.Name:
		bound, _ := b.name(e, s)
		return bound
	case *ast.Member:
		return simplify.Fold(b.member(e, b.expr(e.Of, s), e.Name))
	case *ast.Call:
		return b.anyCall(e, s)
	case *ast.Cast:
		return b.convert(e, b.expr(e.Operand, s), e.Type, e.Try)
	case *ast.Logical:
		defer b.mayBeSkipped(s)()
		args := make([]*plan.Expr, len(e.Args))
		for i, arg := range e.Args {
			args[i] = b.condition(arg, s)
		}
		if e.Or {
			return simplify.Fold(plan.Junction(plan.Or, args))
		}
		return simplify.Fold(plan.Junction(plan.And, args))
	case *ast.Not:
		return simplify.Fold(plan.Condition(plan.Not, b.condition(e.Operand, s)))
	case *ast.IsNull:
		return simplify.Fold(plan.Condition(plan.IsNull, b.expr(e.Operand, s)))
	case *ast.Compare:
		return b.compareAs(e, e.Converts, compareOp(e.Op), b.expr(e.Left, s), b.expr(e.Right, s))
	case *ast.Between:
		return b.withOperand(e, b.expr(e.Operand, s), func(operand func() *plan.Expr) *plan.Expr {
			return plan.Condition(plan.And,
				b.compareAs(e, e.Converts, plan.GreaterEqual, operand(), b.expr(e.Low, s)),
				b.compareAs(e, e.Converts, plan.LessEqual, operand(), b.expr(e.High, s)))
		})
	case *ast.In:
		return b.in(e, s)
	case *ast.Case:
		if e.Operand == nil {
			return b.choice(e, s, nil)
		}
		return b.withOperand(e, b.expr(e.Operand, s), func(operand func() *plan.Expr) *plan.Expr { return b.choice(e, s, operand) })
	case *ast.Subquery:
		return b.scalarSubquery(e, s)
	case *ast.Exists:
		return b.exists(e, s)
	case *ast.Quantified:
		return b.quantified(e, s)
	case *ast.Star:
		fail(e, sqlerr.Invalid, "* is allowed only as an item of a select list")
	case *ast.Lambda:
		fail(e, sqlerr.Invalid, "a lambda is allowed only as the second argument of list_transform or list_filter")
	}
	fail(e, sqlerr.Invalid, "grouping sets are allowed only in GROUP BY")
	return nil
}

func compareOp(op ast.CompareOp) plan.Op { return plan.Equal + plan.Op(op-ast.Equal) }

func literal(e *ast.Literal) *plan.Expr {
	switch e.Kind {
	case ast.BoolLiteral:
		return plan.Bool(e.Text == "true")
	case ast.StringLiteral:
		return yielding(vector.StringValue(e.Text))
	case ast.BlobLiteral:
		digits := plan.Constant(vector.Value{Type: vector.Blob.Type(), Str: e.Text})
		digits.Literal = true // MySQL reads it as a number where one is wanted
		return digits
	case ast.NumberLiteral:
		value, err := function.ParseNumber(e.Text)
		check(e, err)
		return yielding(value)
	}
	return plan.Null(vector.Type{})
}

// yielding returns a constant that, if it is a string or an integer, takes the type that its context wants.
func yielding(value vector.Value) *plan.Expr {
	e := plan.Constant(value)
	e.Literal = !value.Null && (value.Type.Kind == vector.Varchar || value.Type.IsInteger())
	return e
}

func (b *binder) param(e *ast.Param) vector.Value {
	if e.Index >= len(b.Params) || b.viewDepth > 0 {
		fail(e, sqlerr.Invalid, "parameter %d has no value", e.Index+1)
	}
	return b.Params[e.Index]
}

// withOperand lets build use a value several times, which is still computed once if it is volatile.
func (b *binder) withOperand(at placed, value *plan.Expr, build func(operand func() *plan.Expr) *plan.Expr) *plan.Expr {
	if !value.Volatile() {
		return simplify.Fold(build(func() *plan.Expr { return b.reuse(at, value) }))
	}
	variable := b.variable("operand", value.Type)
	body := build(func() *plan.Expr { return variable })
	return &plan.Expr{Op: plan.Let, Type: body.Type, Column: variable.Column, Args: []*plan.Expr{value, body}}
}

func (b *binder) variable(name string, t vector.Type) *plan.Expr {
	e := b.ids.New(name, t).Ref()
	e.Op = plan.Variable
	return e
}

func (b *binder) choice(e *ast.Case, s *scope, operand func() *plan.Expr) *plan.Expr {
	var conditions, results []*plan.Expr
	assigned := make([][]binding, len(e.Whens)+1)
	for i, when := range e.Whens {
		end := b.mayBeSkipped(s)
		if operand == nil {
			conditions = append(conditions, b.condition(when.Condition, s))
		} else {
			conditions = append(conditions, b.compareAs(when.Condition, e.Converts, plan.Equal, operand(), b.expr(when.Condition, s)))
		}
		if i > 0 {
			end()
		}
		results = append(results, nil)
		results[i], assigned[i] = b.branch(when.Result, s)
	}
	if results = append(results, plan.Null(vector.Type{})); e.Else != nil {
		results[len(conditions)], assigned[len(conditions)] = b.branch(e.Else, s)
	}
	if b.joinBranches(e, s, conditions, assigned); e.Converts {
		results = b.asOneColumn(e, results)
	}
	return b.caseOf(e, conditions, results)
}

// caseOf takes a result for each condition, and then the ELSE.
func (b *binder) caseOf(at placed, conditions, results []*plan.Expr) *plan.Expr {
	results = b.unify(at, "CASE", results)
	choice := &plan.Expr{Op: plan.Case, Type: results[0].Type}
	for i, condition := range conditions {
		choice.Args = append(choice.Args, condition, results[i])
	}
	choice.Args = append(choice.Args, results[len(conditions)])
	return simplify.Fold(choice)
}

func (b *binder) in(e *ast.In, s *scope) *plan.Expr {
	exprs := []*plan.Expr{b.expr(e.Operand, s)}
	for _, item := range e.List {
		if param, ok := item.(*ast.Param); ok && b.param(param).Type.Kind == vector.List && exprs[0].Type.Kind != vector.List {
			for _, value := range b.param(param).Items {
				exprs = append(exprs, yielding(value))
			}
		} else {
			exprs = append(exprs, b.expr(item, s))
		}
	}
	if e.Converts {
		exprs = b.asCompared(e, exprs)
	}
	exprs = b.comparable(e, plan.Equal, exprs)
	var values []vector.Value
	others := slices.DeleteFunc(exprs[1:], func(item *plan.Expr) bool {
		known := item.Op == plan.Const && !item.Value.Null
		if known {
			values = append(values, *item.Value)
		}
		return known
	})
	return b.withOperand(e, exprs[0], func(operand func() *plan.Expr) *plan.Expr {
		var terms []*plan.Expr
		if values != nil {
			terms = append(terms, simplify.Fold(simplify.In(operand(), values)))
		}
		for _, item := range others {
			terms = append(terms, simplify.Fold(plan.Condition(plan.Equal, operand(), item)))
		}
		return plan.Junction(plan.Or, terms)
	})
}

// constant binds an expression whose value must be known while planning.
func (b *binder) constant(e ast.Expr, clause string) vector.Value {
	return b.valueOf(e, b.expr(e, newScope(nil, clause)), clause)
}
