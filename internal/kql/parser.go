package kql

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxHeight  = 256
	maxFilters = 20_000
)

var tooDeep = fmt.Sprintf("the query nests past the limit of %d levels", maxHeight)

var comparisons = map[string]Test{":": Equal, "<": Less, "<=": LessEqual, ">": Greater, ">=": GreaterEqual}

type parser struct {
	lexer
	next           token
	ignoreCase     bool
	depth, filters int
}

func parse(text string, ignoreCase bool) (e *Expr, _ error) {
	p := parser{lexer: lexer{text: text}, ignoreCase: ignoreCase}
	err := try(func() {
		if p.advance(); p.next.kind == end {
			p.fail(0, "the query is empty; * matches every event that has a value")
		}
		e = p.query(nil, "")
	})
	return e, err
}

// advance returns the token that was next.
func (p *parser) advance() token {
	t := p.next
	p.next = p.scan()
	return t
}

func (p *parser) take(word string) bool {
	found := p.next.word == word
	if found {
		p.advance()
	}
	return found
}

// query reads up to closer, which is empty for the end of the text. Its keys lie below within, unless that is nil.
func (p *parser) query(within *Key, closer string) *Expr {
	e := &Expr{Op: And, Args: []*Expr{p.unary(within)}}
	for p.next.word == "AND" || p.next.word == "OR" {
		op := And
		if p.advance().word == "OR" {
			op = Or
		}
		if op != e.Op { // neither binds tighter
			e = &Expr{Op: op, Args: []*Expr{e}}
		}
		e.Args = append(e.Args, p.unary(within))
	}
	switch t := p.next; {
	case closer == "" && t.kind == end, closer != "" && p.take(closer):
	case t.kind == bare && strings.IndexByte("=!", p.text[t.start]) >= 0:
		p.fail(t.position(), "KQL has no = and no !=; write key: value, or NOT key: value")
	case t.isText() || t.word == "NOT" || t.word == "(":
		p.fail(t.position(), "expected AND or OR; a value with spaces goes in quotes")
	case t.word == ":":
		p.fail(t.position(), "expected AND or OR; a value with a colon goes in quotes")
	case closer == "":
		p.fail(t.position(), "expected AND, OR or the end of the query")
	default:
		p.fail(t.position(), "expected AND, OR or %s", closer)
	}
	return e
}

func (p *parser) unary(within *Key) *Expr {
	if p.depth++; p.depth > maxHeight+1 {
		p.fail(p.next.position(), "%s", tooDeep)
	}
	defer func() { p.depth-- }()
	switch {
	case p.take("NOT"):
		return &Expr{Op: not, Args: []*Expr{p.unary(within)}}
	case p.take("("):
		return p.query(within, ")")
	case !p.next.isText():
		p.fail(p.next.position(), "expected a key, a value, NOT or (")
	}
	first := p.advance()
	test, isFilter := comparisons[p.next.word]
	if !isFilter {
		return p.filter(p.below(first, within, Key{parts: []part{{any: true}}}), Equal, p.literal(first))
	}
	key := p.key(first, within)
	switch operator := p.advance(); {
	case test == Equal && p.take("{"):
		return p.query(&key, "}")
	case test == Equal && p.take("("):
		return p.list(key)
	case p.next.kind == keyword:
		p.fail(p.next.position(), "expected a value after %s; the word %s goes in quotes", operator.word, p.next.word)
	case !p.next.isText():
		p.fail(p.next.position(), "expected a value after %s", operator.word)
	}
	word := p.text[p.next.start:p.next.end]
	if p.next.kind == bare && (word == "timestamp" || word == "date") && strings.HasPrefix(p.text[p.pos:], "(") {
		return p.filter(key, test, p.time())
	}
	return p.filter(key, test, p.literal(p.advance()))
}

func (p *parser) literal(t token) literal { return newLiteral(p.unescape(t, false), p.ignoreCase) }

func (p *parser) filter(key Key, test Test, l literal) *Expr {
	if p.filters++; p.filters > maxFilters {
		p.fail(p.next.position(), "the query has more than the limit of %d values", maxFilters)
	}
	return (&Filter{Key: key, Test: test, literal: l}).Expr()
}

// list reads what follows key: (.
func (p *parser) list(key Key) *Expr {
	e, negated := &Expr{Op: Or}, false
	if p.next.kind == keyword {
		word := p.advance().word
		if negated = word == "NOT"; word == "AND" {
			e.Op = And
		}
	}
	for p.next.isText() {
		e.Args = append(e.Args, p.filter(key, Equal, p.literal(p.advance())))
	}
	switch {
	case p.next.kind == keyword:
		p.fail(p.next.position(), "expected a value or ); a list has its operator first, as in key: (OR 1 2)")
	case !p.take(")"):
		p.fail(p.next.position(), "expected a value or )")
	case e.Args == nil:
		return p.filter(key, Equal, literal{})
	case negated:
		return &Expr{Op: not, Args: []*Expr{e}}
	}
	return e
}

func (p *parser) key(t token, within *Key) (key Key) {
	chars := p.unescape(t, true)
	if len(chars) > 0 && chars[0].unescaped && strings.IndexByte("@$!#", chars[0].byte) >= 0 {
		if within != nil {
			p.fail(t.position(), `a key between braces cannot start with %c; \%[1]c is that character`, chars[0].byte)
		}
		key.foreign, chars = chars[0].byte != '@', chars[1:]
		if isEveryKey := len(chars) == 1 && chars[0].is('*') && !strings.HasPrefix(strings.TrimLeft(p.text[p.pos:], spaces), "{"); !key.foreign && !isEveryKey {
			key.parts = []part{{name: AutoKey}}
		}
	}
	for more := true; more; {
		name := chars
		dot := slices.IndexFunc(chars, func(c char) bool { return c.is('.') })
		if more = dot >= 0; more {
			name, chars = chars[:dot], chars[dot+1:]
		}
		switch {
		case len(name) == 0:
			p.fail(t.position(), `the key has an empty part; \. is a dot within a name`)
		case len(name) == 1 && name[0].is('*'):
			key.parts = append(key.parts, part{any: true})
		default:
			key.parts = append(key.parts, part{name: plain(name)})
		}
	}
	return p.below(t, within, key)
}

// below puts within, which may be nil, before a key.
func (p *parser) below(t token, within *Key, key Key) Key {
	if within != nil {
		key = Key{parts: slices.Concat(within.parts, key.parts), foreign: within.foreign}
	}
	size := 0
	for _, part := range key.parts {
		size += len(part.name)
	}
	if len(key.parts) > maxParts || size > maxKeyBytes {
		p.fail(t.position(), "the key is past the limit of %d parts and %d bytes", maxParts, maxKeyBytes)
	}
	return key
}

// time reads timestamp("text" [, "pattern"]), whose first word is the next token. Backslashes are the pattern's own.
func (p *parser) time() literal {
	var args []token
	for p.pos++; len(args) == 0 || len(args) == 1 && strings.HasPrefix(p.text[p.pos:], ","); p.skipSpace() {
		p.pos += len(args)
		t := p.scan()
		if !t.isText() {
			p.fail(t.position(), "expected text in quotes")
		}
		args = append(args, t)
	}
	if p.advance(); !p.take(")") {
		p.fail(p.next.position(), "expected ); a time goes in quotes")
	}
	text, patterns := p.text[args[0].start:args[0].end], usualPatterns
	if len(args) == 2 {
		patterns = []string{p.text[args[1].start:args[1].end]}
	}
	for _, pattern := range patterns {
		nanos, err := parseTime(text, pattern)
		if err != nil {
			p.fail(args[len(args)-1].position(), "%v", err)
		} else if nanos != nil {
			return timeLiteral(nanos)
		}
	}
	if len(args) == 2 {
		p.fail(args[0].position(), "the time does not fit its pattern")
	}
	p.fail(args[0].position(), `the time is in no known layout, such as "2026-03-14T09:30:00Z"; a second argument gives its pattern`)
	return literal{}
}
