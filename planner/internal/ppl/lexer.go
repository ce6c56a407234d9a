package ppl

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or a bare name, which may start with @
	quotedToken           // a name in backticks
	numberToken
	stringToken // in single or double quotes
	paramToken  // ?, $1, $name or :name
	symbolToken
)

type token struct {
	kind       tokenKind
	start, end int
}

// SkipBlank returns where the next token starts, past spaces and comments.
func SkipBlank(s string, i int) int {
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b':
			i += size
		case strings.HasPrefix(s[i:], "//"):
			line, _, _ := strings.Cut(s[i:], "\n")
			i += len(line)
		case strings.HasPrefix(s[i:], "/*"):
			length := strings.Index(s[i+2:], "*/")
			if length < 0 {
				fail(sqlerr.Syntax, ast.Pos(i), "the comment is not closed")
			}
			i += length + 4
		default:
			return i
		}
	}
	return i
}

// scan returns the first token at or after i.
func scan(s string, i int) token {
	start := SkipBlank(s, i)
	if start == len(s) {
		return token{endToken, start, start}
	}
	c, rest := s[start], s[start+1:]
	switch {
	case c == '\'' || c == '"':
		return token{stringToken, start, endOfQuote(s, start)}
	case c == '`':
		return token{quotedToken, start, endOfQuote(s, start)}
	case isDigit(s, start) || c == '.' && isDigit(s, start+1) && endOfWord(s, start-1) != start:
		return token{numberToken, start, endOfNumber(s, start)}
	case c == '?':
		return token{paramToken, start, start + 1}
	case c == '$' && endOfWord(rest, 0) > 0, c == ':' && endOfWord(rest, 0) > 0 && !isDigit(rest, 0):
		return token{paramToken, start, endOfWord(s, start+1)}
	case c == '@':
		return token{wordToken, start, endOfWord(s, start+1)}
	case endOfWord(s, start) > start:
		return token{wordToken, start, endOfWord(s, start)}
	case strings.IndexByte("<>=!", c) >= 0 && strings.HasPrefix(rest, "="), c == '<' && strings.HasPrefix(rest, ">"):
		return token{symbolToken, start, start + 2}
	}
	return token{symbolToken, start, start + 1}
}

func isDigit(s string, i int) bool { return i < len(s) && s[i] >= '0' && s[i] <= '9' }

func endOfWord(s string, i int) int {
	for i >= 0 && i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		if r != '_' && !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			break
		}
		i += size
	}
	return i
}

func endOfDigits(s string, i int) int {
	for isDigit(s, i) {
		i++
	}
	return i
}

func endOfNumber(s string, i int) int {
	if i = endOfDigits(s, i); strings.HasPrefix(s[i:], ".") {
		i = endOfDigits(s, i+1)
	}
	if i < len(s) && s[i]|0x20 == 'e' {
		digits := i + 1
		if digits < len(s) && (s[digits] == '+' || s[digits] == '-') {
			digits++
		}
		if isDigit(s, digits) {
			return endOfDigits(s, digits)
		}
	}
	return i
}

func endOfQuote(s string, start int) int {
	quote := s[start]
	for i := start + 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && quote != '`', s[i] == quote && i+1 < len(s) && s[i+1] == quote:
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	fail(sqlerr.Syntax, ast.Pos(start), "the quote is not closed")
	return 0
}

// unquote drops a backslash only before a quote or another one, so that a pattern's \d needs no second.
func unquote(quoted string) string {
	quote, s := quoted[0], quoted[1:len(quoted)-1]
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == quote || s[i] == '\\' && quote != '`' && strings.IndexByte(`\'"`, s[i+1]) >= 0 {
			i++
		}
		out.WriteByte(s[i])
	}
	return out.String()
}
