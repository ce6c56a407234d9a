package parser

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// objectKind reads the kind of object after a verb, and refuses the kinds that do not exist.
func (p *parser) objectKind(pos ast.Pos, verb string) ast.ObjectKind {
	for _, kind := range []ast.ObjectKind{ast.TableObject, ast.ViewObject, ast.MaterializedObject, ast.ConnectionObject, ast.IndexObject} {
		if p.accept(strings.Fields(string(kind))...) {
			return kind
		}
	}
	if p.accept("external", "table") {
		return ast.TableObject
	}
	if p.isAny("unique", "recursive", "external", "persistent") && p.kind(1) == wordToken {
		verb += " " + p.upper()
		p.at++
		unsupported(pos, verb+" "+p.upper())
	}
	if p.isAny("index", "schema", "database", "sequence", "type", "macro", "function", "secret", "trigger",
		"user", "role", "policy", "procedure", "extension") {
		unsupported(pos, verb+" "+p.upper())
	}
	p.unexpected("TABLE, VIEW, MATERIALIZED VIEW, CONNECTION or SKIPPING INDEX")
	return ""
}

func (p *parser) objectName(kind ast.ObjectKind) []string {
	if kind == ast.IndexObject {
		p.expect("on")
	}
	return p.path()
}

// named reads the kind and name of an object. If any kinds are given, the verb applies only to those.
func (p *parser) named(pos ast.Pos, verb string, kinds ...ast.ObjectKind) ast.Named {
	kind := p.objectKind(pos, verb)
	if kinds != nil && !slices.Contains(kinds, kind) {
		unsupported(pos, verb+" "+strings.ToUpper(string(kind)))
	}
	return ast.Named{Pos: pos, Kind: kind, Name: p.objectName(kind)}
}

func (p *parser) create() ast.Statement {
	create := ast.Create{Pos: p.pos()}
	p.at++
	create.OrReplace = p.accept("or", "replace")
	create.Temporary = p.acceptAny("temp", "temporary")
	if p.startsAccessObject() {
		return p.createAccess(create)
	}
	kind := p.objectKind(create.Pos, "CREATE")
	create.IfNotExists = p.accept("if", "not", "exists")
	create.Name = p.objectName(kind)
	switch kind {
	case ast.TableObject:
		return p.createTable(create)
	case ast.ConnectionObject:
		return &ast.CreateConnection{Create: create, Location: *p.location()}
	case ast.IndexObject:
		return &ast.CreateIndex{Create: create, Columns: p.indexColumns()}
	}
	return p.createView(create, kind == ast.MaterializedObject)
}

func (p *parser) location() *ast.Location {
	location := &ast.Location{Pos: p.pos()}
	p.expect("location")
	if location.Path = p.stringLiteral().Text; p.accept("with") {
		location.Options = p.options()
	}
	return location
}

func (p *parser) options() (options []ast.Option) {
	p.expect("(")
	for more := true; more; more = p.more() {
		option := ast.Option{Pos: p.pos(), Name: strings.ToLower(p.label())}
		if slices.ContainsFunc(options, func(other ast.Option) bool { return other.Name == option.Name }) {
			fail(sqlerr.Invalid, option.Pos, "the option %.64q is given twice", option.Name)
		}
		if !p.acceptAny("=", "=>") {
			p.unexpected(`"="`)
		}
		option.Value = p.optionValue()
		options = append(options, option)
	}
	p.expect(")")
	return options
}

// optionValue takes a bare word for a string.
func (p *parser) optionValue() ast.Expr {
	if pos := p.pos(); p.isLabel(0) && !p.isAny("true", "false", "null") && (p.peek(1) == "," || p.peek(1) == ")") {
		return &ast.Literal{Pos: pos, Kind: ast.StringLiteral, Text: p.label()}
	}
	return p.expr()
}

func (p *parser) indexColumns() (columns []ast.IndexColumn) {
	p.expect("(")
	for more := true; more; more = p.more() {
		column := ast.IndexColumn{Name: &ast.Name{Pos: p.pos(), Parts: p.path()}}
		if column.Kind = p.peek(0); !p.acceptAny("minmax", "values", "bloom") {
			p.unexpected("MINMAX, VALUES or BLOOM")
		}
		columns = append(columns, column)
	}
	p.expect(")")
	return columns
}

func (p *parser) drop() ast.Statement {
	drop := &ast.Drop{Named: ast.Named{Pos: p.pos()}}
	p.at++
	if p.startsAccessObject() {
		return p.dropAccess(drop.Pos)
	}
	drop.Kind = p.objectKind(drop.Pos, "DROP")
	drop.IfExists = p.accept("if", "exists")
	if drop.Name = p.objectName(drop.Kind); p.is(",") {
		unsupported(p.pos(), "DROP of several objects")
	}
	p.refuse("cascade")
	p.accept("restrict")
	return drop
}

func (p *parser) refresh() ast.Statement {
	pos := p.pos()
	p.at++
	return &ast.Refresh{Named: p.named(pos, "REFRESH", ast.MaterializedObject, ast.IndexObject)}
}

func (p *parser) alter() ast.Statement {
	pos := p.pos()
	p.at++
	if p.startsAccessObject() {
		return p.alterAccess(pos)
	} else if p.is("table") {
		return p.addFile(pos)
	}
	alter := &ast.Alter{Named: p.named(pos, "ALTER", ast.MaterializedObject)}
	p.expect("set")
	alter.Options = p.options()
	return alter
}
