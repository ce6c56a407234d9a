package parser

import (
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// mysqlRelease is the number that the n of /*!n ... */ is compared with.
const mysqlRelease = 80036

// mysqlScanner skips MySQL's blanks and comments.
type mysqlScanner struct {
	// markers are the ranges of /*!n and */ around text that counts as SQL. While one is open their number is odd.
	markers [][2]int
	// inert are the places of the ! of markers inside another, which only start a comment.
	inert []int
}

func (m *mysqlScanner) skipBlank(s string, i int) int {
	for i < len(s) {
		open := len(m.markers)%2 == 1
		switch c := s[i]; {
		case c == ' ' || c >= '\t' && c <= '\r':
			i++
		case c == '#', c == '-' && byteAt(s, i+1) == '-' && byteAt(s, i+2) <= ' ':
			for i < len(s) && s[i] != '\n' {
				i++
			}
		case c == '/' && byteAt(s, i+1) == '*':
			if end := endOfMarker(s, i); end > 0 && !open {
				m.markers, i = append(m.markers, [2]int{i, end}), end
			} else if length := strings.Index(s[i+2:], "*/"); length >= 0 {
				if end > 0 {
					m.inert = append(m.inert, i+2)
				}
				i += length + 4
			} else {
				fail(sqlerr.Syntax, ast.Pos(i), "the comment is not closed")
			}
		case open && c == '*' && byteAt(s, i+1) == '/':
			m.markers, i = append(m.markers, [2]int{i, i + 2}), i+2
		case wideSpace(s, i) > 0:
			i += wideSpace(s, i)
		default:
			return i
		}
	}
	if len(m.markers)%2 == 1 {
		fail(sqlerr.Syntax, ast.Pos(m.markers[len(m.markers)-1][0]), "the comment is not closed")
	}
	return i
}

// endOfMarker returns where the SQL starts in the comment at i, or 0 if it is only a comment.
func endOfMarker(s string, i int) int {
	if byteAt(s, i+2) != '!' {
		return 0
	}
	start, end := i+3, i+3
	for end < start+6 && isDigit(byteAt(s, end)) {
		end++
	}
	if end < start+5 {
		return start
	}
	if release, _ := strconv.Atoi(s[start:end]); release > mysqlRelease {
		return 0
	}
	return end
}

// withoutMarkers blanks the markers, so that any run of tokens can be stored and parsed again.
func (m *mysqlScanner) withoutMarkers(sql string) string {
	if m.markers == nil {
		return sql
	}
	text := []byte(sql)
	for _, i := range m.inert {
		text[i] = ' '
	}
	for _, marker := range m.markers {
		for i := marker[0]; i < marker[1]; i++ {
			text[i] = ' '
		}
		if marker[0] >= 2 && sql[marker[0]-2:marker[0]] == "--" { // a blank here would start a comment
			fail(sqlerr.Syntax, ast.Pos(marker[0]), "syntax error: expected an expression")
		}
	}
	return string(text)
}

// mysqlSymbols lists a symbol before any that it starts with.
var mysqlSymbols = [...]string{"<=>", "->>", "<=", ">=", "<>", "!=", "||", "&&", "::", ":=", "=>", "->", "<<", ">>"}

func scanMySQLToken(s string, i int) (kind tokenKind, end int) {
	c, next := s[i], byteAt(s, i+1)
	switch {
	case c == '\'' || c == '"':
		return stringToken, scanQuoted(s, i, true)
	case next == '\'' && (c == 'x' || c == 'b' || c == 'n'):
		return stringToken, scanQuoted(s, i+1, c == 'n')
	case isLetter(c), c == '$' && !isDigit(next), isDigit(c) && startsNameWithDigit(s, i):
		for end = scanWord(s, i); byteAt(s, end) == '$'; {
			end = scanWord(s, end+1)
		}
		return wordToken, end
	case isDigit(c) || strings.IndexByte(".`?$", c) >= 0:
		return scanToken(s, i)
	}
	for _, symbol := range &mysqlSymbols {
		if symbol[0] == c && strings.HasPrefix(s[i:], symbol) {
			return symbolToken, i + len(symbol)
		}
	}
	return symbolToken, i + 1
}

// startsNameWithDigit tells 2fa and 1st, which are names, from 1e3 and 0x1f.
func startsNameWithDigit(s string, i int) bool {
	word := s[i:scanWord(s, i)]
	rest := strings.TrimLeft(word, "0123456789")
	switch {
	case rest == "":
		return false
	case len(word) > 2 && word[:2] == "0x":
		return strings.TrimLeft(word[2:], "0123456789abcdef") != ""
	case len(word) > 2 && word[:2] == "0b":
		return strings.TrimLeft(word[2:], "01") != ""
	}
	return rest[0] != 'e' || scanNumber(s, i) <= i+len(word)-len(rest)
}

// unescapeMySQL decodes a string with its quotes. \% and \_ keep their backslash, for LIKE.
func unescapeMySQL(quoted string) string {
	quote, s := quoted[0], quoted[1:len(quoted)-1]
	if strings.IndexByte(s, '\\') < 0 {
		return unquote(quoted)
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		switch c {
		case quote:
			i++
		case '\\':
			i++
			c = s[i]
			if k := strings.IndexByte("0bnrtZ", c); k >= 0 {
				c = "\x00\b\n\r\t\x1a"[k]
			} else if c == '%' || c == '_' {
				out = append(out, '\\')
			}
		}
		out = append(out, c)
	}
	return string(out)
}
