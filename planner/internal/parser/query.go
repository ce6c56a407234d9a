package parser

import (
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// startsQuery looks past any parentheses, to tell ((SELECT 1) UNION ...) from ((SELECT 1) + 1).
func (p *parser) startsQuery(ahead int) bool {
	if p.kind(ahead) == pipelineToken {
		return true
	}
	switch p.peek(ahead) {
	case "select", "with", "from", "table", "pivot", "unpivot", "describe", "show", "summarize":
		return true
	case "values":
		return p.peek(ahead+1) == "(" || p.mysql() && p.peek(ahead+1) == "row"
	case "(":
		switch p.peek(p.pastBrackets(ahead)) {
		case "", ";", ")", "union", "intersect", "except", "order", "limit", "offset", "fetch":
			return p.startsQuery(ahead + 1)
		}
	}
	return false
}

func (p *parser) parenthesizedQuery() *ast.Query {
	p.expect("(")
	q := p.query()
	p.expect(")")
	return q
}

func (p *parser) query() *ast.Query {
	if p.kind(0) == pipelineToken {
		return p.pipeline()
	}
	q := &ast.Query{Pos: p.pos()}
	checkNesting(p.level(), q.Pos)
	if p.accept("with") {
		q.Recursive = p.accept("recursive")
		for more := true; more; more = p.accept(",") {
			q.With = append(q.With, p.cte())
		}
	}
	q.Body = p.setOperations(false)
	if p.accept("order", "by") {
		if p.accept("all") {
			q.OrderByAll = new(p.direction(nil))
		} else {
			q.OrderBy = p.orderItems()
		}
	}
	p.limits(q)
	p.refuse("for", "update")
	p.refuse("for", "share")
	if inner, ok := q.Body.(*ast.Query); ok && q.IsBare() {
		return inner
	}
	return q
}

func (p *parser) cte() ast.CTE {
	cte := ast.CTE{Pos: p.pos()}
	cte.Name, cte.Columns = p.name(), p.optionalColumnList()
	p.refuse("using", "key")
	p.expect("as")
	if !p.accept("not", "materialized") {
		p.accept("materialized")
	}
	cte.Query = p.parenthesizedQuery()
	p.refuseAny("search", "cycle")
	return cte
}

// setOperations reads a chain of INTERSECT, or else of UNION and EXCEPT, which bind less tightly.
func (p *parser) setOperations(intersect bool) ast.Body {
	input := func() ast.Body {
		if intersect {
			return p.body()
		}
		return p.setOperations(true)
	}
	body := input()
	var last *ast.SetOperation
	for length := 0; ; {
		next := ast.SetOperation{Pos: p.pos(), Converts: p.mysql()}
		switch {
		case intersect && p.accept("intersect"):
			next.Op = ast.Intersect
		case !intersect && p.accept("union"):
			next.Op = ast.Union
		case !intersect && p.accept("except"):
			next.Op = ast.Except
		default:
			return body
		}
		if next.All = p.accept("all"); !next.All {
			p.accept("distinct")
		}
		next.ByName = next.Op == ast.Union && p.accept("by", "name")
		p.refuse("corresponding")
		if last == nil || last.Op != next.Op || last.All != next.All || last.ByName != next.ByName {
			p.lengthen(&length, "different set operators")
			next.Inputs = []ast.Body{body}
			last = new(next)
			body = last
		}
		last.Inputs = append(last.Inputs, input())
	}
}

func (p *parser) body() ast.Body {
	pos := p.pos()
	switch p.peek(0) {
	case "select", "from":
		return p.selectBlock()
	case "values":
		return p.values()
	case "table":
		p.at++
		return selectAll(pos, p.namedTable()).Body
	case "(":
		q := p.parenthesizedQuery()
		if q.IsBare() {
			return q.Body
		}
		return q
	case "pivot", "unpivot", "summarize":
		p.refuse(p.peek(0))
	case "describe", "show", "insert", "update", "delete":
		unsupported(pos, p.upper()+" inside a query")
	}
	p.unexpected("a query")
	return nil
}

func starItems(pos ast.Pos) []ast.SelectItem {
	return []ast.SelectItem{{Expr: &ast.Star{Pos: pos}, Text: "*"}}
}

func selectAll(pos ast.Pos, from ast.TableExpr) *ast.Query {
	return &ast.Query{Pos: pos, Body: &ast.Select{Pos: pos, Items: starItems(pos), From: []ast.TableExpr{from}}}
}

func (p *parser) values() *ast.Values {
	values := &ast.Values{Pos: p.pos(), Converts: p.mysql()}
	p.expect("values")
	for more := true; more; more = p.more() {
		pos := p.pos()
		if p.mysql() {
			p.accept("row")
		}
		if p.expect("("); p.is(")") {
			p.unexpected("an expression")
		}
		row := p.exprList(")")
		if len(values.Rows) > 0 && len(row) != len(values.Rows[0]) {
			fail(sqlerr.Syntax, pos, "the rows of VALUES must all have the same length")
		}
		values.Rows = append(values.Rows, row)
	}
	return values
}

func (p *parser) orderItems() []ast.OrderItem {
	var items []ast.OrderItem
	for more := true; more; more = p.more() {
		items = append(items, p.direction(p.expr()))
	}
	return items
}

func (p *parser) direction(key ast.Expr) ast.OrderItem {
	item := ast.OrderItem{Expr: key, Desc: p.is("desc")}
	if p.acceptAny("asc", "desc"); p.mysql() {
		item = mysqlOrder(item)
	}
	if p.accept("nulls") {
		item.Nulls = ast.NullsLast
		if p.is("first") {
			item.Nulls = ast.NullsFirst
		}
		if !p.acceptAny("first", "last") {
			p.unexpected("FIRST or LAST")
		}
	}
	return item
}

// limits reads OFFSET and one of LIMIT and FETCH, in either order.
func (p *parser) limits(q *ast.Query) {
	for limited := false; ; {
		switch {
		case q.Skip == nil && p.accept("offset"):
			q.Skip = p.expr()
			p.acceptAny("row", "rows")
		case !limited && p.accept("limit"):
			limited = true
			if p.accept("all") {
				continue
			}
			if p.peek(1) == "%" && p.endsList(2) {
				unsupported(p.pos(), "LIMIT with a percentage")
			}
			if q.Limit = p.expr(); q.Skip == nil && p.accept(",") {
				q.Skip, q.Limit = q.Limit, p.expr()
			}
			p.refuse("percent")
		case !limited && p.accept("fetch"):
			limited, q.Limit = true, p.fetchCount()
		default:
			return
		}
	}
}

func (p *parser) fetchCount() ast.Expr {
	if !p.acceptAny("first", "next") {
		p.unexpected("FIRST or NEXT")
	}
	count := ast.Expr(number(p.pos(), "1"))
	if !p.isAny("row", "rows") {
		count = p.expr()
	}
	if p.refuse("percent"); !p.acceptAny("row", "rows") {
		p.unexpected("ROWS")
	}
	p.refuse("with", "ties")
	p.expect("only")
	return count
}
