// Package ppl turns a pipeline of OpenSearch's Piped Processing Language into a query of package ast.
//
// It is part of the SQL parser, which hands it the text of a query that starts with source=. Like that
// parser's, its functions fail by panicking with a *sqlerr.Error. docs/ppl.md describes the language.
package ppl

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// The limits bound the depth of a tree, so that later passes may recurse freely.
const (
	maxNesting = 60
	maxChain   = 1000
	maxSteps   = 200
)

// Host is what a pipeline shares with the SQL around it.
type Host struct {
	// Param numbers a placeholder.
	Param func(at ast.Pos, text string) ast.Expr
	// AsInMySQL gives a call the meaning that it has there, as most of PPL's functions have.
	AsInMySQL func(*ast.Call) ast.Expr
}

// Starts reports whether a pipeline starts at i.
func Starts(text string, i int) bool {
	const blanks = " \t\r\n"
	rest := text[i:]
	if after, ok := cutWord(rest, "search"); ok {
		rest = strings.TrimLeft(after, blanks)
	}
	rest, ok := cutWord(rest, "source")
	return ok && strings.HasPrefix(strings.TrimLeft(rest, blanks), "=")
}

func cutWord(text, word string) (string, bool) {
	end := endOfWord(text, 0)
	return text[end:], strings.EqualFold(text[:end], word)
}

// End returns where the pipeline at start ends: before a semicolon or a view's WITH (, or with the text.
func End(text string, start int) int {
	for end := start; ; {
		t := scan(text, end)
		word := text[t.start:t.end]
		if t.kind == endToken || word == ";" || strings.EqualFold(word, "with") && strings.HasPrefix(text[SkipBlank(text, t.end):], "(") {
			return end
		}
		end = t.end
	}
}

// Parse returns the query of the pipeline that fills text from start on.
func Parse(text string, start int, host Host) *ast.Query {
	p := &parser{Host: host, text: text, next: scan(text, start)}
	p.source()
	for count := 1; p.accept("|"); count++ {
		checkSteps(p.pos(), count)
		p.command()
	}
	if p.next.kind != endToken {
		p.unexpected(`"|" or the end of the pipeline`)
	}
	return p.query
}

type parser struct {
	Host
	pipeline
	text    string
	next    token
	lastEnd int // of the token before next
	nesting int
}

func fail(code sqlerr.Code, at ast.Pos, format string, args ...any) {
	panic(sqlerr.New(code, format, args...).At(int(at)))
}

func unsupported(at ast.Pos, format string, args ...any) {
	fail(sqlerr.Unsupported, at, format+" is not supported in PPL", args...)
}

func (p *parser) pos() ast.Pos { return ast.Pos(p.next.start) }

// peek returns the next token in lower case. Quotes are part of it, so nothing in them equals a keyword.
func (p *parser) peek() string { return p.spell(p.next) }

func (p *parser) peekSecond() string { return p.spell(scan(p.text, p.next.end)) }

func (p *parser) spell(t token) string {
	if t.kind == stringToken {
		return "'"
	}
	return strings.ToLower(p.text[t.start:t.end])
}

// skipTo goes on reading at an offset.
func (p *parser) skipTo(offset int) { p.lastEnd, p.next = offset, scan(p.text, offset) }

// take consumes a token and returns it as written.
func (p *parser) take() string {
	start := p.pos()
	p.skipTo(p.next.end)
	return p.textFrom(start)
}

func (p *parser) textFrom(start ast.Pos) string { return p.text[start:p.lastEnd] }

func (p *parser) is(choices ...string) bool { return slices.Contains(choices, p.peek()) }

func (p *parser) accept(choices ...string) bool {
	found := p.is(choices...)
	if found {
		p.take()
	}
	return found
}

func (p *parser) expect(text string) {
	if !p.accept(text) {
		p.unexpected(`"` + text + `"`)
	}
}

// unexpected fails without quoting the token, which may be a string that holds a secret.
func (p *parser) unexpected(wanted string) {
	if p.next.kind == endToken {
		fail(sqlerr.Syntax, p.pos(), "syntax error at the end of the pipeline: expected %s", wanted)
	}
	fail(sqlerr.Syntax, p.pos(), "syntax error: expected %s", wanted)
}

func (p *parser) atCommandEnd() bool { return p.is("", "|") }

// enter counts a level of nesting, until leave is called.
func (p *parser) enter() (leave func()) {
	if p.nesting++; p.nesting > maxNesting {
		fail(sqlerr.Limit, p.pos(), "the expression is nested deeper than the limit of %d levels", maxNesting)
	}
	return func() { p.nesting-- }
}

// commas reads one or more of something.
func commas[T any](p *parser, read func() T) []T {
	items := []T{read()}
	for p.accept(",") {
		items = append(items, read())
	}
	return items
}
