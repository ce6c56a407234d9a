package parser

import (
	"github.com/lakesql/lakesql/internal/ast"
)

// createView reads what follows a view's name. The options may stand before AS or after the query.
func (p *parser) createView(create ast.Create, materialized bool) *ast.CreateView {
	view := &ast.CreateView{Create: create, Materialized: materialized}
	casts := p.viewColumns(view)
	if materialized && p.accept("with") {
		view.Options = p.options()
	}
	p.expect("as")
	start := p.pos()
	view.Query = p.query()
	view.Text = p.textFrom(start)
	if materialized && view.Options == nil && p.accept("with") {
		view.Options = p.options()
	}
	if casts != nil {
		view.Query = &ast.Query{Pos: start, Body: &ast.Select{
			Pos: start, Items: []ast.SelectItem{{Expr: &ast.Star{Pos: start, Replace: casts, Inner: true}}},
			From: []ast.TableExpr{&ast.Derived{Pos: start, Query: view.Query, Alias: ast.Alias{Columns: view.Columns}}},
		}}
	}
	return view
}

// viewColumns reads any list of columns, and returns a cast for each that has a type.
func (p *parser) viewColumns(view *ast.CreateView) (casts []ast.SelectItem) {
	if !p.accept("(") {
		return nil
	}
	for more := true; more; more = p.more() {
		column, written := &ast.Name{Pos: p.pos(), Parts: []string{p.name()}}, ""
		if start := p.pos(); !p.isAny(",", ")") {
			casts = append(casts, ast.SelectItem{Expr: &ast.Cast{Pos: start, Operand: column, Type: p.dataType()}, Alias: column.Parts[0]})
			written = p.textFrom(start)
		}
		view.Columns, view.Types = append(view.Columns, column.Parts[0]), append(view.Types, written)
	}
	if p.expect(")"); casts == nil {
		view.Types = nil
	}
	return casts
}
