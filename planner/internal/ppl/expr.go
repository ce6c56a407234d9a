package ppl

import (
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func call(at ast.Pos, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Pos: at, Name: name, Args: args}
}

func not(e ast.Expr) ast.Expr { return &ast.Not{Pos: ast.Pos(e.Offset()), Operand: e} }

func isNull(e ast.Expr) ast.Expr { return &ast.IsNull{Pos: ast.Pos(e.Offset()), Operand: e} }

func isPresent(e ast.Expr) ast.Expr { return not(isNull(e)) }

// expr reads OR, XOR, AND, NOT, comparisons, sums and products, from the loosest to the tightest.
func (p *parser) expr() ast.Expr {
	defer p.enter()()
	return p.junction("or", func() ast.Expr {
		return p.chain([]string{"xor"}, func() ast.Expr { return p.junction("and", p.negation) })
	})
}

func (p *parser) junction(word string, operand func() ast.Expr) ast.Expr {
	all := &ast.Logical{Pos: p.pos(), Or: word == "or", Args: []ast.Expr{operand()}}
	for p.accept(word) {
		all.Args = append(all.Args, operand())
	}
	if len(all.Args) == 1 {
		return all.Args[0]
	}
	return all
}

// chain reads operators that group from the left.
func (p *parser) chain(operators []string, operand func() ast.Expr) ast.Expr {
	e := operand()
	for length := 1; p.is(operators...); length++ {
		at, operator := p.pos(), strings.ToLower(p.take())
		if length > maxChain {
			fail(sqlerr.Limit, at, "a chain of operators is longer than the limit of %d", maxChain)
		}
		e = binary(at, operator, e, operand())
	}
	return e
}

func binary(at ast.Pos, operator string, left, right ast.Expr) ast.Expr {
	switch operator {
	case "xor":
		return &ast.Compare{Pos: at, Op: ast.NotEqual, Left: not(left), Right: not(right)}
	case "/":
		operator = "ppl_divide"
	case "%":
		operator = "mysql_mod"
	}
	return call(at, operator, left, right)
}

func (p *parser) negation() ast.Expr {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.enter()()
	return not(p.negation())
}

var comparisons = map[string]ast.CompareOp{
	"=": ast.Equal, "==": ast.Equal, "!=": ast.NotEqual, "<>": ast.NotEqual, "<": ast.Less, "<=": ast.LessEqual, ">": ast.Greater, ">=": ast.GreaterEqual,
}

func (p *parser) comparison() (e ast.Expr) {
	left, at := p.sum(), p.pos()
	if op, ok := comparisons[p.peek()]; ok {
		p.take()
		return &ast.Compare{Pos: at, Op: op, Left: left, Right: p.sum()}
	}
	negated := p.accept("not")
	switch {
	case p.accept("in"):
		p.refuseSubsearch()
		p.expect("(")
		e = &ast.In{Pos: at, Operand: left, List: commas(p, p.sum)}
		p.expect(")")
	case p.accept("between"):
		low := p.sum()
		p.expect("and")
		e = &ast.Between{Pos: at, Operand: left, Low: low, High: p.sum()}
	case p.accept("like", "ilike"):
		e = like(at, "ilike", left, p.sum())
	case negated:
		p.unexpected("IN, BETWEEN or LIKE")
	case p.accept("is"):
		negated, e = p.accept("not"), isNull(left)
		p.expect("null")
	case p.is("regexp", "contains"):
		unsupported(at, "the operator %s", strings.ToUpper(p.peek()))
	default:
		return left
	}
	if negated {
		return not(e)
	}
	return e
}

func like(at ast.Pos, name string, text, pattern ast.Expr) ast.Expr {
	return call(at, name, text, pattern, ast.String(at, `\`))
}

func (p *parser) sum() ast.Expr {
	return p.chain([]string{"+", "-"}, func() ast.Expr { return p.chain([]string{"*", "/", "%"}, p.unary) })
}

func (p *parser) unary() ast.Expr {
	if !p.is("-", "+") {
		return p.primary()
	}
	defer p.enter()()
	at, sign := p.pos(), p.take()
	if sign == "-" && p.next.kind == numberToken {
		return p.number(sign)
	}
	return call(at, sign, p.unary())
}

func (p *parser) number(sign string) *ast.Literal {
	return &ast.Literal{Pos: p.pos(), Kind: ast.NumberLiteral, Text: sign + strings.ToLower(p.take())}
}

func (p *parser) refuseSubsearch() {
	if p.is("[") || p.is("exists") && p.peekSecond() == "[" {
		unsupported(p.pos(), "a subsearch")
	}
}

func (p *parser) primary() ast.Expr {
	p.refuseSubsearch()
	switch at := p.pos(); {
	case p.next.kind == numberToken:
		return p.number("")
	case p.next.kind == stringToken:
		return ast.String(at, unquote(p.take()))
	case p.next.kind == paramToken:
		return p.Param(at, p.take())
	case p.accept("("):
		e := p.expr()
		p.expect(")")
		return e
	case p.next.kind == quotedToken:
	case p.next.kind != wordToken:
		p.unexpected("an expression")
	case p.accept("null"):
		return &ast.Literal{Pos: at}
	case p.is("true", "false"):
		return &ast.Literal{Pos: at, Kind: ast.BoolLiteral, Text: strings.ToLower(p.take())}
	case p.is("interval") && scan(p.text, p.next.end).kind == numberToken, p.is("interval") && p.peekSecond() == "(", p.isNegativeInterval():
		return p.interval()
	case p.is("date", "time", "timestamp") && p.peekSecond() == "'":
		kind := castTypes[strings.ToLower(p.take())]
		return &ast.Cast{Pos: at, Operand: p.primary(), Type: kind.Type()}
	case p.peekSecond() == "(":
		return p.function()
	}
	return p.field()
}

// isNegativeInterval tells INTERVAL -1 DAY from a field's name and a minus.
func (p *parser) isNegativeInterval() bool {
	if !p.is("interval") || p.peekSecond() != "-" {
		return false
	}
	amount := scan(p.text, scan(p.text, p.next.end).end)
	return timeUnits[p.spell(scan(p.text, amount.end))]
}

var timeUnits = map[string]bool{
	"microsecond": true, "millisecond": true, "second": true, "minute": true, "hour": true, "day": true, "week": true, "month": true, "quarter": true, "year": true,
}

func (p *parser) timeUnit() string {
	if p.next.kind != wordToken {
		p.unexpected("a unit such as DAY")
	} else if !timeUnits[p.peek()] {
		unsupported(p.pos(), "the unit %.64q", p.peek())
	}
	return strings.ToLower(p.take())
}

func (p *parser) interval() ast.Expr {
	at := p.pos()
	p.take()
	amount := p.unary()
	return call(at, "to_"+p.timeUnit()+"s", amount)
}

var castTypes = map[string]vector.Kind{
	"string": vector.Varchar, "boolean": vector.Bool, "int": vector.Int32, "integer": vector.Int32, "long": vector.Int64, "float": vector.Float,
	"double": vector.Double, "date": vector.Date, "time": vector.Time, "timestamp": vector.Timestamp, "json": vector.JSON,
}

func (p *parser) cast(at ast.Pos) ast.Expr {
	operand := p.expr()
	p.expect("as")
	kind, known := castTypes[p.peek()]
	if p.next.kind != wordToken {
		p.unexpected("a type")
	} else if !known {
		unsupported(p.pos(), "the type %.64q", p.peek())
	}
	if p.take(); kind.Type().IsInteger() {
		operand = call(at, "ppl_whole", operand)
	}
	return &ast.Cast{Pos: at, Operand: operand, Type: kind.Type()}
}
