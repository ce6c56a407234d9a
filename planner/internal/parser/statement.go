package parser

import (
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

func (p *parser) statement() ast.Statement {
	pos := p.pos()
	switch p.peek(0) {
	case "explain":
		return p.explain()
	case "describe", "desc":
		p.at++
		return p.describe(pos)
	case "show":
		return p.show()
	case "set", "reset":
		return p.set()
	case "create":
		return p.create()
	case "insert":
		return p.insert()
	case "copy":
		return p.copyTo()
	case "optimize":
		return p.optimize()
	case "drop":
		return p.drop()
	case "refresh":
		return p.refresh()
	case "alter":
		return p.alter()
	case "grant", "revoke":
		return p.grant()
	case "use":
		p.at++
		return &ast.Use{Pos: pos, Database: p.label()}
	case "kill":
		p.at++
		p.accept("connection")
		return &ast.Kill{Pos: pos, Query: p.accept("query"), Connection: p.expr()}
	case "begin", "start", "commit", "end", "rollback", "abort":
		return p.transaction()
	case "delete", "truncate", "update":
		fail(sqlerr.Unsupported, pos, "%s is not supported; INSERT INTO ... REPLACE WHERE changes or removes a stored table's rows", p.upper())
	case "analyze", "attach", "call", "checkpoint", "comment", "deallocate", "detach",
		"execute", "export", "force", "import", "install", "load", "merge", "pragma", "prepare",
		"reindex", "release", "rename", "replace", "savepoint", "vacuum":
		unsupported(pos, p.upper())
	}
	if !p.isAny("(", "values") && !p.startsQuery(0) {
		p.unexpected("a statement")
	}
	return p.query()
}

func (p *parser) atStatementEnd() bool { return p.isAny("", ";") }

func (p *parser) explain() ast.Statement {
	explain := &ast.Explain{Pos: p.pos()}
	p.at++
	explain.Analyze = p.acceptAny("analyze", "analyse") || p.accept("(", "analyze", ")")
	if p.is("(") && p.isName(1) && !p.startsQuery(1) || p.isAny("verbose", "format") {
		unsupported(p.pos(), "an option of EXPLAIN other than ANALYZE")
	}
	pos, word := p.pos(), p.upper()
	switch {
	case p.isAny("update", "delete", "drop", "set"):
		unsupported(pos, "EXPLAIN "+word)
	case !p.isAny("create", "insert", "copy"):
		explain.Query = p.query()
	case explain.Analyze:
		unsupported(pos, "EXPLAIN ANALYZE "+word)
	default:
		explain.Write = p.statement()
		if created, _ := explain.Write.(*ast.CreateTable); word == "CREATE" && (created == nil || created.As == nil) {
			unsupported(pos, "EXPLAIN CREATE, other than of a table AS a query,")
		}
	}
	return explain
}

func (p *parser) transaction() ast.Statement {
	statement := &ast.Transaction{Pos: p.pos(), Begin: p.isAny("begin", "start"), Rollback: p.isAny("rollback", "abort")}
	if p.accept("start") {
		p.expect("transaction")
	} else {
		p.at++
		p.acceptAny("transaction", "work")
	}
	// A transaction can only read, so READ ONLY asks for nothing more.
	if statement.Begin {
		p.accept("read", "only")
	}
	if statement.Begin && p.dialect == ast.MySQL {
		p.accept("read", "write") // clients ask for it by habit, and a write is refused when it comes
	}
	p.refuse("read", "write")
	p.refuse("isolation", "level")
	if p.isAny("to", "and") {
		unsupported(p.pos(), "a savepoint or a chained transaction")
	}
	return statement
}
