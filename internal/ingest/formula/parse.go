package formula

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

const maxDepth = 50

var tokenPattern = regexp.MustCompile(`^(?s:` + strings.Join([]string{
	`(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[lLdDfFgGiI]?`, `[\pL_$][\pL\d_$]*`, `'(?:[^'\\]|\\.)*'`, `"(?:[^"\\]|\\.)*"`, `&&|\|\||[=!<>]=|.`,
}, "|") + `)`)

// parser reads the C-like syntax that Groovy and Druid's expressions share. It panics with a *sqlerr.Error.
type parser struct {
	token, rest string
	// quotesNames says that double quotes make a name, and not a string.
	quotesNames bool
	depth       int
}

func refuse(code sqlerr.Code, format string, args ...any) { panic(sqlerr.New(code, format, args...)) }

func parseInfix(text string, quotesNames bool) ast.Expr {
	p := &parser{rest: text, quotesNames: quotesNames}
	p.advance()
	e := p.binary(0)
	p.expect("")
	return e
}

func (p *parser) advance() (passed string) {
	passed, p.rest = p.token, strings.TrimSpace(p.rest)
	p.token = tokenPattern.FindString(p.rest)
	p.rest = p.rest[len(p.token):]
	return passed
}

func (p *parser) accept(token string) bool {
	found := p.token == token
	if found {
		p.advance()
	}
	return found
}

func (p *parser) expect(token string) {
	if !p.accept(token) {
		p.unexpected()
	}
}

func (p *parser) unexpected() {
	if p.token == "" {
		refuse(sqlerr.Syntax, "the expression ends too soon")
	}
	refuse(sqlerr.Syntax, "the expression has unsupported or wrong syntax at %.30q", p.token+p.rest)
}

var (
	precedence  = [][]string{{"||"}, {"&&"}, {"==", "!="}, {"<", "<=", ">", ">="}, {"+", "-"}, {"*", "/", "%"}, {"^"}}
	comparisons = map[string]ast.CompareOp{"==": ast.Equal, "!=": ast.NotEqual, "<": ast.Less, "<=": ast.LessEqual, ">": ast.Greater, ">=": ast.GreaterEqual}
)

func (p *parser) binary(level int) ast.Expr {
	if level == len(precedence) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for chain := 0; slices.Contains(precedence[level], p.token); chain++ {
		operator := p.advance()
		right := p.binary(level + 1)
		op, compares := comparisons[operator]
		switch isLogical := level < 2; {
		case isLogical && chain > 0:
			left.(*ast.Logical).Args = append(left.(*ast.Logical).Args, right)
		case isLogical:
			left = &ast.Logical{Or: operator == "||", Args: []ast.Expr{left, right}}
		case chain > 0 && operator == "^":
			refuse(sqlerr.Unsupported, "a chain of ^ needs parentheses")
		case chain == maxDepth:
			refuse(sqlerr.Limit, "the expression has more than %d operators in a row", maxDepth)
		case compares:
			left = &ast.Compare{Op: op, Left: left, Right: right}
		default:
			left = &ast.Call{Name: operator, Args: []ast.Expr{left, right}}
		}
	}
	return left
}

func (p *parser) unary() ast.Expr {
	if p.depth++; p.depth > maxDepth {
		refuse(sqlerr.Limit, "the expression is nested deeper than %d levels", maxDepth)
	}
	defer func() { p.depth-- }()
	switch {
	case p.accept("!"):
		return &ast.Not{Operand: p.unary()}
	case p.accept("-"):
		operand := p.unary()
		if number, ok := operand.(*ast.Literal); ok && number.Kind == ast.NumberLiteral && number.Text[0] != '-' {
			return &ast.Literal{Kind: ast.NumberLiteral, Text: "-" + number.Text}
		}
		return &ast.Call{Name: "-", Args: []ast.Expr{&ast.Literal{Kind: ast.NumberLiteral, Text: "0"}, operand}}
	case p.accept("("):
		e := p.binary(0)
		p.expect(")")
		return e
	}
	return p.operand()
}

var (
	numberStart = regexp.MustCompile(`^\.?\d`)
	nameStart   = regexp.MustCompile(`^[\pL_$]`)
)

func (p *parser) operand() ast.Expr {
	switch token := p.token; {
	case numberStart.MatchString(token):
		return &ast.Literal{Kind: ast.NumberLiteral, Text: strings.TrimRight(p.advance(), "lLdDfFgGiI")}
	case len(token) > 1 && token[0] == '"' && p.quotesNames:
		return &ast.Name{Parts: []string{unescape(p.advance())}}
	case len(token) > 1 && token[0] == '"' && strings.Contains(strings.ReplaceAll(token, `\$`, ""), "$"):
		refuse(sqlerr.Unsupported, "a string with $ in double quotes is not supported; use single quotes")
	case len(token) > 1 && (token[0] == '"' || token[0] == '\''):
		return &ast.Literal{Kind: ast.StringLiteral, Text: unescape(p.advance())}
	case p.accept("null"):
		return &ast.Literal{}
	case token == "true" || token == "false":
		return &ast.Literal{Kind: ast.BoolLiteral, Text: p.advance()}
	case !nameStart.MatchString(token):
		p.unexpected()
	}
	name := p.advance()
	if !p.accept("(") {
		return &ast.Name{Parts: []string{name}}
	}
	call := &ast.Call{Name: strings.ToLower(name)}
	for !p.accept(")") {
		if len(call.Args) > 0 {
			p.expect(",")
		}
		call.Args = append(call.Args, p.binary(0))
	}
	return call
}

var escapePattern = regexp.MustCompile(`(?s)(\\u[0-9a-fA-F]{4})+|\\.`)

func unescape(quoted string) string {
	return escapePattern.ReplaceAllStringFunc(quoted[1:len(quoted)-1], func(escape string) string {
		var text string
		if json.Unmarshal([]byte(`"`+escape+`"`), &text) == nil {
			return text
		}
		return escape[1:]
	})
}
