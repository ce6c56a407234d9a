package parser

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

func (p *parser) insert() ast.Statement {
	insert := &ast.Insert{Pos: p.pos()}
	p.refuse("insert", "or", "replace")
	p.refuse("insert", "or", "ignore")
	p.refuse("insert", "ignore")
	p.expect("insert", "into")
	insert.Table = p.path()
	if insert.ByName = p.accept("by", "name"); !insert.ByName {
		p.accept("by", "position")
		if !p.startsQuery(1) && p.peek(1) != "(" {
			insert.Columns = p.optionalColumnList()
		}
	}
	if p.is("with", "(") {
		insert.Options = p.writeOptions()
	}
	if p.accept("replace", "where") {
		insert.Replace = p.expr()
	}
	p.refuse("default", "values")
	insert.Query = p.query()
	p.refuse("on", "conflict")
	p.refuse("on", "duplicate", "key")
	p.refuse("returning")
	return insert
}

func (p *parser) copyTo() ast.Statement {
	statement := &ast.Copy{Pos: p.pos()}
	p.at++
	if pos := p.pos(); p.accept("(") {
		statement.Query = p.query()
		p.expect(")")
	} else if p.isAny("select", "with") {
		p.unexpected("a table, or a query in parentheses")
	} else {
		rows := &ast.Select{Pos: pos, From: []ast.TableExpr{&ast.TableName{Pos: pos, Parts: p.path()}}}
		for _, name := range p.optionalColumnList() {
			rows.Items = append(rows.Items, ast.SelectItem{Expr: &ast.Name{Pos: pos, Parts: []string{name}}, Text: name})
		}
		if rows.Items == nil {
			rows.Items = []ast.SelectItem{{Expr: &ast.Star{Pos: pos}}}
		}
		statement.Query = &ast.Query{Pos: pos, Body: rows}
	}
	if p.is("from") {
		fail(sqlerr.Unsupported, p.pos(), "COPY FROM is not supported; use INSERT INTO ... SELECT * FROM 'path'")
	}
	if p.expect("to"); p.kind(0) == stringToken {
		statement.Path = p.stringLiteral()
	} else if p.kind(0) == paramToken || p.is(":") {
		statement.Path = p.primary()
	} else {
		p.unexpected("a path in single quotes")
	}
	if p.isAny("with", "(") {
		statement.Options = p.writeOptions()
	}
	return statement
}

func (p *parser) optimize() ast.Statement {
	statement := &ast.Optimize{Named: ast.Named{Pos: p.pos(), Kind: ast.TableObject}}
	p.expect("optimize", "table")
	if statement.Name = p.path(); p.isAny("with", "(") {
		statement.Options = p.writeOptions()
	}
	return statement
}

// columnOptions take the names of columns.
var columnOptions = []string{"partition_by", "split_by", "bloom_filter"}

// writeOptions reads [WITH] (name [=] value, ...).
func (p *parser) writeOptions() (options []ast.WriteOption) {
	p.accept("with")
	p.expect("(")
	for more := true; more; more = p.more() {
		option := ast.WriteOption{Option: ast.Option{Pos: p.pos(), Name: strings.ToLower(p.label())}}
		if slices.ContainsFunc(options, func(other ast.WriteOption) bool { return other.Name == option.Name }) {
			fail(sqlerr.Invalid, option.Pos, "the option %.64q is given twice", option.Name)
		}
		switch assigned := p.acceptAny("=", "=>"); {
		case slices.Contains(columnOptions, option.Name):
			listed := p.accept("(")
			for more := true; more; more = listed && p.more() {
				option.Columns = append(option.Columns, p.labelOrString())
			}
			if listed {
				p.expect(")")
			}
		case !assigned && p.isAny(",", ")"):
			option.Value = &ast.Literal{Pos: option.Pos, Kind: ast.BoolLiteral, Text: "true"}
		default:
			option.Value = p.optionValue()
		}
		options = append(options, option)
	}
	p.expect(")")
	return options
}
