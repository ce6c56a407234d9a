package parser

import (
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/planner/internal/ppl"
	"github.com/lakesql/lakesql/sqlerr"
)

// startsPipeline looks only where a whole query may start, and where source= is no SQL.
func startsPipeline(s string, i int, before []token) bool {
	if len(before) > 0 {
		switch last := before[len(before)-1]; s[last.start:last.end] {
		case ";", "as", "explain", "analyze", "describe":
		default:
			return false
		}
	}
	return ppl.Starts(s, i)
}

func (p *parser) pipeline() *ast.Query {
	t := p.token(0)
	p.at++
	return ppl.Parse(p.sql[:t.end], int(t.start), ppl.Host{Param: p.paramAt, AsInMySQL: resolveCall})
}

// ParsePPL returns the query of a text that is one pipeline.
func ParsePPL(text string) (parsed ast.Parsed, err error) {
	defer catch(&err)
	checkLength(text)
	start := ppl.SkipBlank(text, 0)
	end := ppl.End(text, start)
	p := &parser{sql: text, tokens: []token{{start: int32(start), end: int32(end)}}}
	q, rest := p.pipeline(), ppl.SkipBlank(text, end)
	if rest < len(text) && (text[rest] != ';' || ppl.SkipBlank(text, rest+1) < len(text)) {
		fail(sqlerr.Syntax, ast.Pos(rest), "syntax error: expected the end of the text")
	}
	return ast.Parsed{Statement: q, Text: text[start:end], Params: p.params.names}, nil
}
