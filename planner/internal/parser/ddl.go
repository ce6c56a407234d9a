package parser

import (
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

func (p *parser) createTable(create ast.Create) ast.Statement {
	table := tableDefinition{CreateTable: &ast.CreateTable{Create: create}}
	if p.accept("as") {
		table.As = p.query()
		p.refuse("with", "no", "data")
		p.accept("with", "data")
		return table.CreateTable
	}
	if p.is("location") {
		table.Location = p.location()
		return table.CreateTable
	}
	p.refuseAny("like", "with")
	if p.is("(") && p.peek(p.pastBrackets(0)) == "as" {
		unsupported(p.pos(), "CREATE TABLE with both columns and AS")
	}
	p.expect("(")
	for more := true; more; more = p.more() {
		p.tableElement(&table)
	}
	p.expect(")")
	if p.is("location") {
		table.Location = p.location()
		p.tags(table.CreateTable)
	}
	p.refuseAny("with", "partitioned", "engine", "on")
	table.checkKeys()
	return table.CreateTable
}

type tableDefinition struct {
	*ast.CreateTable
	primary []string
}

func (t *tableDefinition) addKey(pos ast.Pos, columns []string, primary bool) {
	if primary {
		if t.primary != nil {
			fail(sqlerr.Invalid, pos, "a table can have only one primary key")
		}
		t.primary = columns
	}
	t.Keys = append(t.Keys, columns)
}

// checkKeys runs last, because a key may come before its columns.
func (t *tableDefinition) checkKeys() {
	if t.Columns == nil {
		fail(sqlerr.Invalid, t.Pos, "a table needs a column")
	}
	columns := make(map[string]*ast.ColumnDef, len(t.Columns))
	for i := range t.Columns {
		columns[strings.ToLower(t.Columns[i].Name)] = &t.Columns[i]
	}
	for _, key := range t.Keys {
		for _, name := range key {
			if columns[strings.ToLower(name)] == nil {
				fail(sqlerr.UnknownColumn, t.Pos, "a key names the column %.64q, which the table lacks", name)
			}
		}
	}
	for _, name := range t.primary {
		columns[strings.ToLower(name)].NotNull = true
	}
}

func (p *parser) tableElement(table *tableDefinition) {
	pos := p.pos()
	named := p.constraintName()
	p.refuse("check", "(")
	p.refuse("foreign", "key")
	switch {
	case p.accept("primary", "key"):
		table.addKey(pos, p.columnList(), true)
	case p.is("unique", "("):
		p.at++
		table.addKey(pos, p.columnList(), false)
	case named:
		p.unexpected("PRIMARY KEY or UNIQUE")
	default:
		p.columnDefinition(table)
	}
}

func (p *parser) constraintName() bool {
	found := p.accept("constraint")
	if found {
		p.name()
	}
	return found
}

func (p *parser) columnDefinition(table *tableDefinition) {
	column := ast.ColumnDef{Pos: p.pos()}
	column.Name = p.name()
	p.refuseGenerated()
	column.Type = p.dataType()
	for {
		pos := p.pos()
		named := p.constraintName()
		switch {
		case p.accept("not", "null"):
			column.NotNull = true
		case p.accept("null"):
		case column.Default == nil && p.accept("default"):
			start := p.pos()
			column.Default = p.arithmetic()
			column.DefaultText = p.textFrom(start)
		case p.accept("primary", "key"):
			table.addKey(pos, []string{column.Name}, true)
		case p.accept("unique"):
			table.addKey(pos, []string{column.Name}, false)
		default:
			p.refuseGenerated()
			p.refuseAny("check", "references", "collate", "auto_increment", "autoincrement", "comment")
			if named {
				p.unexpected("a constraint")
			}
			table.Columns = append(table.Columns, column)
			return
		}
	}
}

func (p *parser) refuseGenerated() {
	if p.isAny("generated", "as") {
		unsupported(p.pos(), "a generated column")
	}
}
