package ppl

import (
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// pipeline is the query of the commands so far. A command joins the last SELECT block where SQL's order of clauses allows, so
// that a filter stands beside its table, where it can narrow the listing. Rows keep their order from one block to the next.
type pipeline struct {
	query *ast.Query
	block *ast.Select // the body of query
	// whole says that the block gives each row that passes its WHERE as it is.
	whole bool
	// order is what the rows are sorted by, in terms of their present fields.
	order  []ast.OrderItem
	stars  []*ast.Star
	blocks int
}

// rowsAlias names the source, so that no field is taken for a table's name.
const rowsAlias = "#rows"

// checkSteps bounds both the commands and the blocks, since one command may make none or several.
func checkSteps(at ast.Pos, count int) {
	if count > maxSteps {
		fail(sqlerr.Limit, at, "the pipeline has more than the limit of %d steps", maxSteps)
	}
}

func (l *pipeline) start(at ast.Pos, from ast.TableExpr) {
	l.blocks++
	checkSteps(at, l.blocks)
	star := &ast.Star{Pos: at}
	l.block = &ast.Select{Pos: at, Items: []ast.SelectItem{{Expr: star}}, From: []ast.TableExpr{from}}
	l.query, l.whole, l.stars = &ast.Query{Pos: at, Body: l.block}, true, append(l.stars, star)
}

// wrap starts a block that reads the last.
func (l *pipeline) wrap(at ast.Pos) { l.start(l.query.Pos, &ast.Derived{Pos: at, Query: l.query}) }

// open returns a block that has only a source and a filter.
func (l *pipeline) open(at ast.Pos) *ast.Select {
	if !l.whole || l.query.Limit != nil || l.query.OrderBy != nil {
		l.wrap(at)
	}
	return l.block
}

// openUnordered is open for a command to which the order of the rows means nothing.
func (l *pipeline) openUnordered(at ast.Pos) *ast.Select {
	if l.query.Limit == nil {
		l.query.OrderBy = nil
	}
	return l.open(at)
}

func (l *pipeline) filter(at ast.Pos, condition ast.Expr) {
	if !l.whole || l.query.Limit != nil {
		l.wrap(at)
	}
	if earlier := l.block.Where; earlier != nil {
		all, isAnd := earlier.(*ast.Logical)
		if !isAnd || all.Or {
			all = &ast.Logical{Pos: at, Args: []ast.Expr{earlier}}
		}
		all.Args, condition = append(all.Args, condition), all
	}
	l.block.Where = condition
}

// edit changes the fields of each row.
func (l *pipeline) edit(at ast.Pos, edits ...ast.StarEdit) {
	l.open(at).Items[0].Expr.(*ast.Star).Edits = edits
	l.whole, l.order = false, nil
}

// project gives an open block its outputs. No field that the pipeline does not name can reach its result from then on.
func (l *pipeline) project(items []ast.SelectItem) {
	for _, star := range l.stars {
		star.Inner = true
	}
	l.block.Items, l.whole, l.order = items, false, nil
}

func (l *pipeline) limit(at ast.Pos, count, skip ast.Expr) {
	if l.query.Limit != nil {
		l.wrap(at)
	}
	l.query.Limit, l.query.Skip = count, skip
}

// sort leaves rows with equal keys in the order that an earlier sort gave them.
func (l *pipeline) sort(at ast.Pos, keys []ast.OrderItem) {
	l.openUnordered(at)
	l.order = append(keys, l.order...)
	l.query.OrderBy = l.order
}

// sortedBy makes NULL the lowest value.
func sortedBy(key ast.Expr, descending bool) ast.OrderItem {
	if descending {
		return ast.OrderItem{Expr: key, Desc: true, Nulls: ast.NullsLast}
	}
	return ast.OrderItem{Expr: key, Nulls: ast.NullsFirst}
}
