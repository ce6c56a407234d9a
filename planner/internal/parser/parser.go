// Package parser turns SQL text into the trees of package ast.
//
// The grammar of SELECT blocks, operators, CASE and joins is that of
// github.com/xwb1989/sqlparser. The library speaks an old MySQL and misreads
// much else without complaint, so it never sees the user's text: the scanner
// makes tokens, the lowering pass respells them as pieces from a small fixed
// vocabulary, and the converter walks the library's tree and the pieces in step.
// docs/parser.md has an example.
package parser

import (
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// The limits bound the depth and size of a tree, so that later passes may recurse freely.
const (
	maxText            = 16 << 20
	maxNesting         = 60
	maxChain           = 1000
	maxParamNumber     = 1 << 20
	maxGroupingSets    = 4096
	maxGroupingMembers = 1 << 20
)

// parser holds the state of one call. Its methods fail by panicking with a
// *sqlerr.Error, which the entry points return.
type parser struct {
	dialect ast.Dialect
	sql     string
	folded  string // sql with ASCII letters in lower case, so offsets hold in both
	tokens  []token
	at      int // index of the next token

	pieces []piece // lowered text that the library has not parsed yet; a stack

	nesting         int // levels that have no bracket: CASE, NOT and other prefixes
	itemDepth       int // brackets around the select item being read, or -1
	groupingMembers int
	params          parameters
}

// Parse returns the statements of sql, without the empty ones.
func Parse(dialect ast.Dialect, sql string) (parsed []ast.Parsed, err error) {
	defer catch(&err)
	p := newParser(dialect, sql)
	var statements []ast.Parsed
	for p.kind(0) != endToken {
		if p.accept(";") {
			continue
		}
		start := p.pos()
		statement := p.statement()
		if p.kind(0) != endToken && !p.is(";") {
			p.unexpected("the end of the statement")
		}
		statements = append(statements, ast.Parsed{Statement: statement, Text: p.textFrom(start)})
	}
	for i := range statements {
		statements[i].Params = p.params.names
	}
	return statements, nil
}

// ParseType returns the type that text spells, as CAST accepts it.
func ParseType(text string) (parsed vector.Type, err error) {
	defer catch(&err)
	p := newParser(ast.Standard, text)
	t := p.dataType()
	if p.kind(0) != endToken {
		p.unexpected("the end of the type")
	}
	return t, nil
}

func newParser(dialect ast.Dialect, sql string) *parser {
	checkLength(sql)
	p := &parser{dialect: dialect, sql: sql, folded: foldASCII(sql), itemDepth: -1}
	if p.mysql() {
		var scanner mysqlScanner
		p.tokens = scan(p.folded, scanner.skipBlank, scanMySQLToken)
		p.sql = scanner.withoutMarkers(sql)
	} else {
		p.tokens = scan(p.folded, skipBlank, scanToken)
	}
	return p
}

func checkLength(sql string) {
	if len(sql) > maxText {
		fail(sqlerr.Limit, maxText, "the SQL text is longer than the limit of %d MiB", maxText>>20)
	}
}

func (p *parser) mysql() bool { return p.dialect == ast.MySQL }

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *sqlerr.Error:
		*err = cause
	default:
		*err = sqlerr.New(sqlerr.Internal, "the parser failed: %v", cause)
	}
}

func fail(code sqlerr.Code, pos ast.Pos, format string, args ...any) {
	panic(sqlerr.New(code, format, args...).At(int(pos)))
}

func unsupported(pos ast.Pos, what string) {
	fail(sqlerr.Unsupported, pos, "%s is not supported", what)
}

func checkNesting(level int, pos ast.Pos) {
	if level > maxNesting {
		fail(sqlerr.Limit, pos, "the SQL is nested deeper than the limit of %d levels", maxNesting)
	}
}

// lengthen counts one more link of a chain that becomes a left-deep tree.
func (p *parser) lengthen(length *int, of string) {
	if *length++; *length > maxChain {
		fail(sqlerr.Limit, p.pos(), "a chain of %s is longer than the limit of %d", of, maxChain)
	}
}

// level is how deeply the next token is nested.
func (p *parser) level() int { return p.nesting + p.depth() }

func (p *parser) depth() int { return int(p.token(0).depth) }

func (p *parser) enter() {
	p.nesting++
	checkNesting(p.level(), p.pos())
}

func (p *parser) leave() { p.nesting-- }
