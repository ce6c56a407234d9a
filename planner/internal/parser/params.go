package parser

import (
	"strconv"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// parameters numbers the placeholders of a whole text. The parser never reads
// a token twice, so it meets them in source order.
type parameters struct {
	style   string
	names   []string
	indexOf map[string]int
}

func (p *parser) param() ast.Expr { return p.paramAt(p.pos(), p.take()) }

func (p *parser) paramAt(pos ast.Pos, text string) ast.Expr {
	switch {
	case text == "?":
		p.params.use("?", pos)
		p.params.names = append(p.params.names, "")
		return &ast.Param{Pos: pos, Index: len(p.params.names) - 1}
	case isDigit(text[1]):
		return p.params.numbered(pos, text[1:])
	}
	return p.params.named(pos, text[1:])
}

// use allows one style in a text, because two would give different placeholders the same index.
func (s *parameters) use(style string, pos ast.Pos) {
	if s.style != "" && s.style != style {
		unsupported(pos, "mixing "+s.style+" and "+style+" parameters")
	}
	s.style = style
}

func (s *parameters) numbered(pos ast.Pos, digits string) ast.Expr {
	s.use("$n", pos)
	n, err := strconv.Atoi(digits)
	if err != nil || n > maxParamNumber {
		fail(sqlerr.Limit, pos, "the parameter's number is above the limit of %d", maxParamNumber)
	}
	if n == 0 {
		fail(sqlerr.Syntax, pos, "parameters are numbered from 1")
	}
	s.names = append(s.names, make([]string, max(0, n-len(s.names)))...)
	return &ast.Param{Pos: pos, Index: n - 1}
}

func (s *parameters) named(pos ast.Pos, name string) ast.Expr {
	s.use(":name", pos)
	index, seen := s.indexOf[name]
	if !seen {
		if s.indexOf == nil {
			s.indexOf = map[string]int{}
		}
		index = len(s.names)
		s.indexOf[name], s.names = index, append(s.names, name)
	}
	return &ast.Param{Pos: pos, Index: index, Name: name}
}
