package kql

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	spaces     = " \t\r\n"
	delimiters = `():<>"{}`
)

type tokenKind uint8

const (
	end tokenKind = iota
	symbol
	keyword
	bare
	quoted
)

// token is a run of the query. That of a quoted one leaves out the quotes.
type token struct {
	kind       tokenKind
	start, end int
	// word is a symbol, or a keyword in upper case.
	word string
}

func (t token) isText() bool { return t.kind >= bare }

func (t token) position() int {
	if t.kind == quoted {
		return max(t.start-1, 0)
	}
	return t.start
}

type lexer struct {
	text string
	pos  int
}

// failure carries an error up to try.
type failure struct{ err error }

func errorAt(text string, pos int, message string) *sqlerr.Error {
	place := "at its end"
	if near := strings.ToValidUTF8(text[pos:min(len(text), pos+20)], ""); pos < len(text) {
		place = "near " + strconv.Quote(near)
	}
	return sqlerr.New(sqlerr.Syntax, "KQL, at position %d, %s: %s", 1+utf8.RuneCountInString(text[:pos]), place, message).At(pos)
}

func (l *lexer) fail(pos int, format string, args ...any) {
	panic(failure{errorAt(l.text, pos, fmt.Sprintf(format, args...))})
}

func try(f func()) error { return panics.Catch[failure](f).err }

func (l *lexer) skipSpace() { l.pos = len(l.text) - len(strings.TrimLeft(l.text[l.pos:], spaces)) }

func (l *lexer) scan() token {
	l.skipSpace()
	start, rest := l.pos, l.text[l.pos:]
	switch {
	case rest == "":
		return token{kind: end, start: start, end: start}
	case rest[0] == '"':
		if l.pos++; !l.skipTo(`"`) {
			l.fail(start, "the quote is never closed")
		}
		l.pos++
		return token{kind: quoted, start: start + 1, end: l.pos - 1}
	case strings.IndexByte(delimiters, rest[0]) >= 0:
		if l.pos++; strings.HasPrefix(rest, "<=") || strings.HasPrefix(rest, ">=") {
			l.pos++
		}
		return token{symbol, start, l.pos, l.text[start:l.pos]}
	}
	if l.skipTo(spaces + delimiters); isKeyword(l.text[start:l.pos]) {
		return token{keyword, start, l.pos, strings.ToUpper(l.text[start:l.pos])}
	}
	return token{kind: bare, start: start, end: l.pos}
}

func isKeyword(word string) bool {
	return strings.EqualFold(word, "and") || strings.EqualFold(word, "or") || strings.EqualFold(word, "not")
}

// skipTo moves to the first of stops that is not escaped, and reports whether there is one.
func (l *lexer) skipTo(stops string) bool {
	for ; l.pos < len(l.text); l.pos++ {
		if c := l.text[l.pos]; strings.IndexByte(stops, c) >= 0 {
			return true
		} else if c == '\\' && l.pos+1 < len(l.text) {
			l.pos++
		}
	}
	return false
}

// char is a byte of a key or a literal. Only one that was written as it is can be a wildcard, a separator or a namespace.
type char struct {
	byte
	unescaped bool
}

func (c char) is(b byte) bool { return c.unescaped && c.byte == b }

func plain(chars []char) string {
	text := make([]byte, len(chars))
	for i, c := range chars {
		text[i] = c.byte
	}
	return string(text)
}

// unescape returns what a token stands for.
func (l *lexer) unescape(t token, isKey bool) (chars []char) {
	for pos := t.start; pos < t.end; pos++ {
		if l.text[pos] != '\\' {
			chars = append(chars, char{l.text[pos], true})
			continue
		}
		if pos++; pos == t.end {
			l.fail(pos-1, `a backslash is written \\`)
		}
		c := l.text[pos]
		switch control := strings.IndexByte("trnbf", c); {
		case strings.IndexByte(`\"{}()<>*?@$!#`, c) >= 0, c == '.' && isKey:
			chars = append(chars, char{byte: c})
		case control >= 0 && (control < 3 || t.kind == quoted):
			chars = append(chars, char{byte: "\t\r\n\b\f"[control]})
		case c == 'u':
			r, size := l.codePoint(pos-1, t.end)
			for _, b := range utf8.AppendRune(nil, r) {
				chars = append(chars, char{byte: b})
			}
			pos += size - 2
		default:
			l.fail(pos-1, `there is no such escape here; put the text in quotes, and write a backslash as \\`)
		}
	}
	return chars
}

// codePoint reads \uXXXX, or a surrogate pair of them.
func (l *lexer) codePoint(pos, end int) (_ rune, size int) {
	unit := func(at int) rune {
		if at+6 <= end && l.text[at:at+2] == `\u` {
			if x, err := strconv.ParseUint(l.text[at+2:at+6], 16, 16); err == nil {
				return rune(x)
			}
		}
		return -1
	}
	r := unit(pos)
	if r < 0 {
		l.fail(pos, `\u needs four hexadecimal digits`)
	} else if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if r = utf16.DecodeRune(r, unit(pos+6)); r == utf8.RuneError {
		l.fail(pos, "this is half a surrogate pair")
	}
	return r, 12
}

// spell is the reverse of unescape, with quotes where they are needed.
func spell(chars []char, isKey bool) string {
	var text []byte
	needsQuotes := len(chars) == 0
	for i, c := range chars {
		special := c.byte == '*' || c.byte == '?' && !isKey || isKey && (c.byte == '.' || i == 0 && strings.IndexByte("@$!#", c.byte) >= 0)
		needsQuotes = needsQuotes || strings.IndexByte(spaces+delimiters, c.byte) >= 0
		switch {
		case c.byte < ' ':
			text = fmt.Appendf(text, `\u%04x`, c.byte)
		case c.byte == '"' || c.byte == '\\' || special && !c.unescaped:
			text = append(text, '\\', c.byte)
		default:
			text = append(text, c.byte)
		}
	}
	if needsQuotes || isKeyword(string(text)) {
		return `"` + string(text) + `"`
	}
	return string(text)
}
