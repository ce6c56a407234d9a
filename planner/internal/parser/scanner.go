package parser

import (
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/planner/internal/ppl"
	"github.com/lakesql/lakesql/sqlerr"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or a bare name
	quotedToken           // a name in backticks or, in the standard dialect, double quotes
	numberToken
	stringToken // with its quotes and any prefix
	paramToken  // ?, ?1, $1 or $name; :name is two tokens, as only the grammar tells it from a slice
	symbolToken
	pipelineToken // all of a query in PPL
)

// token holds no text, so that a long statement costs the collector nothing to scan.
type token struct {
	start, end int32
	closer     int32 // for an opening bracket, the index of its partner or of the end token
	kind       tokenKind
	depth      uint8 // brackets around the token
}

// longSymbols lists a symbol before any that it starts with.
var longSymbols = [...]string{
	"!~~*", "<=>", "->>", "!~~", "~~*", "~~~", "!~*", "<->",
	"<=", ">=", "<>", "!=", "==", "||", "::", ":=", "=>", "->", "<<", ">>", "//", "**",
	"~~", "!~", "~*", "^@", "&&", "@>", "<@",
}

func foldASCII(s string) string {
	var folded strings.Builder
	folded.Grow(len(s))
	for i := range len(s) {
		c := s[i]
		if c >= 'A' && c <= 'Z' {
			c += 'a' - 'A'
		}
		folded.WriteByte(c)
	}
	return folded.String()
}

// scan splits folded text into tokens, the last of which is an endToken.
func scan(s string, skipBlank func(s string, i int) int, scanToken func(s string, i int) (tokenKind, int)) []token {
	tokens := make([]token, 0, min(len(s)/4+4, 4096))
	var open [maxNesting]int
	depth := 0
	for i := skipBlank(s, 0); i < len(s); {
		kind, end := scanToken(s, i)
		if depth == 0 && s[i] == 's' && startsPipeline(s, i, tokens) {
			kind, end = pipelineToken, ppl.End(s, i)
		}
		if c := s[i]; depth > 0 && (c == ')' || c == ']' || c == '}') {
			depth--
			tokens[open[depth]].closer = int32(len(tokens))
		}
		tokens = append(tokens, token{start: int32(i), end: int32(end), kind: kind, depth: uint8(depth)})
		if c := s[i]; c == '(' || c == '[' || c == '{' {
			checkNesting(depth+1, ast.Pos(i))
			open[depth] = len(tokens) - 1
			depth++
		}
		if kind == pipelineToken {
			end = ppl.SkipBlank(s, end)
		}
		i = skipBlank(s, end)
	}
	for _, unclosed := range open[:depth] {
		tokens[unclosed].closer = int32(len(tokens))
	}
	return append(tokens, token{start: int32(len(s)), end: int32(len(s))})
}

func byteAt(s string, i int) byte {
	if i < len(s) {
		return s[i]
	}
	return 0
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c >= 'a' && c <= 'z' || c == '_' || c >= 0x80 }

// wideSpace returns the length of a no-break space, zero-width space or
// byte-order mark at i. They come with SQL that is pasted or read from a file.
func wideSpace(s string, i int) int {
	if byteAt(s, i) >= 0x80 {
		for _, space := range [...]string{"\u00a0", "\u200b", "\u202f", "\u3000", "\ufeff"} {
			if strings.HasPrefix(s[i:], space) {
				return len(space)
			}
		}
	}
	return 0
}

func skipBlank(s string, i int) int {
	for i < len(s) {
		switch c := s[i]; {
		case c == ' ' || c >= '\t' && c <= '\r':
			i++
		case c == '-' && byteAt(s, i+1) == '-':
			for i < len(s) && s[i] != '\n' && s[i] != '\r' {
				i++
			}
		case c == '/' && byteAt(s, i+1) == '*':
			i = skipComment(s, i)
		case wideSpace(s, i) > 0:
			i += wideSpace(s, i)
		default:
			return i
		}
	}
	return i
}

func skipComment(s string, start int) int {
	depth := 0
	for i := start; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	fail(sqlerr.Syntax, ast.Pos(start), "the comment is not closed")
	return 0
}

func scanToken(s string, i int) (kind tokenKind, end int) {
	c, next := s[i], byteAt(s, i+1)
	switch {
	case next == '\'' && (c == 'e' || c == 'x' || c == 'n' || c == 'b'):
		return stringToken, scanQuoted(s, i+1, c == 'e')
	case isLetter(c):
		end = scanWord(s, i)
		for byteAt(s, end) == '$' {
			end = scanWord(s, end+1)
		}
		return wordToken, end
	case isDigit(c) || c == '.' && isDigit(next):
		return numberToken, scanNumber(s, i)
	case c == '\'':
		return stringToken, scanQuoted(s, i, false)
	case c == '"' || c == '`':
		if end = scanQuoted(s, i, false); end == i+2 {
			fail(sqlerr.Syntax, ast.Pos(i), "a quoted name cannot be empty")
		}
		return quotedToken, end
	case c == '?' || c == '$' && isDigit(next):
		for end = i + 1; isDigit(byteAt(s, end)); {
			end++
		}
		return paramToken, end
	case c == '$':
		return scanDollar(s, i)
	case c != ',' && c != '(' && c != ')' && next != ' ':
		for _, symbol := range &longSymbols {
			if symbol[0] == c && strings.HasPrefix(s[i:], symbol) {
				return symbolToken, i + len(symbol)
			}
		}
	}
	return symbolToken, i + 1
}

func scanWord(s string, i int) int {
	for i < len(s) && (isLetter(s[i]) || isDigit(s[i])) && wideSpace(s, i) == 0 {
		i++
	}
	return i
}

func scanQuoted(s string, start int, backslashes bool) int {
	quote := s[start]
	for i := start + 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslashes, s[i] == quote && byteAt(s, i+1) == quote:
			i++
		case s[i] == quote:
			return i + 1
		}
	}
	fail(sqlerr.Syntax, ast.Pos(start), "the quote is not closed")
	return 0
}

// scanDollar reads $name or $tag$text$tag$.
func scanDollar(s string, start int) (kind tokenKind, end int) {
	end = scanWord(s, start+1)
	if byteAt(s, end) != '$' {
		if end == start+1 {
			return symbolToken, end
		}
		return paramToken, end
	}
	tag := s[start : end+1]
	length := strings.Index(s[end+1:], tag)
	if length < 0 {
		fail(sqlerr.Syntax, ast.Pos(start), "the quote is not closed")
	}
	return stringToken, start + length + 2*len(tag)
}

func scanNumber(s string, i int) int {
	if s[i] == '0' && (byteAt(s, i+1) == 'x' || byteAt(s, i+1) == 'b') {
		return scanWord(s, i)
	}
	i = scanDigits(s, i)
	if byteAt(s, i) == '.' {
		i = scanDigits(s, i+1)
	}
	if byteAt(s, i) == 'e' {
		exponent := i + 1
		if sign := byteAt(s, exponent); sign == '+' || sign == '-' {
			exponent++
		}
		if isDigit(byteAt(s, exponent)) {
			return scanDigits(s, exponent)
		}
	}
	return i
}

func scanDigits(s string, i int) int {
	for isDigit(byteAt(s, i)) {
		if i++; byteAt(s, i) == '_' && isDigit(byteAt(s, i+1)) {
			i++
		}
	}
	return i
}
