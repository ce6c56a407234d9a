package ppl

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
)

var commands = []string{"dedup", "eval", "fields", "head", "parse", "rare", "rename", "sort", "stats", "table", "top", "where"}

func (p *parser) command() {
	at, name := p.pos(), p.peek()
	if p.next.kind != wordToken {
		p.unexpected("a command")
	}
	switch p.take(); name {
	case "where":
		p.filter(at, p.expr())
	case "fields", "table":
		p.fields(at)
	case "eval":
		p.eval(at)
	case "rename":
		p.rename(at)
	case "parse":
		p.parse(at)
	case "sort":
		p.sortCommand(at)
	case "head":
		p.head(at)
	case "dedup":
		p.dedup(at)
	case "stats":
		p.stats(at)
	case "top", "rare":
		p.frequent(at, name == "top")
	default:
		fail(sqlerr.Unsupported, at, "the command %.64q is not supported in PPL%s", name, suggest.Hint(name, commands))
	}
}

func (p *parser) source() {
	at := p.pos()
	if p.accept("search"); !p.is("source") || !Starts(p.text, int(at)) {
		if p.is("describe", "show", "explain") {
			unsupported(p.pos(), "the command %q", p.peek())
		}
		p.unexpected("source=")
	}
	p.take()
	p.expect("=")
	if alias := (ast.Alias{Name: rowsAlias}); p.next.kind == stringToken {
		p.start(at, &ast.TablePath{Pos: p.pos(), Path: unquote(p.take()), Alias: alias})
	} else {
		p.start(at, &ast.TableName{Pos: p.pos(), Parts: p.path("a table", "-*"), Alias: alias})
		if name := p.block.From[0].(*ast.TableName); p.is(",") || strings.Contains(p.textFrom(name.Pos), "*") {
			unsupported(name.Pos, "a list or a pattern of sources")
		}
	}
	for !p.atCommandEnd() {
		p.accept("and")
		p.filter(p.pos(), p.searchTerm())
	}
}

// searchTerm reads the part of the search command on whose meaning OpenSearch's versions agree.
func (p *parser) searchTerm() ast.Expr {
	at := p.pos()
	if !p.is("earliest", "latest", "or", "not", "(", "'") {
		field := p.field()
		if op, ok := comparisons[p.peek()]; ok {
			if p.take(); p.next.kind != wordToken && p.next.kind != quotedToken || p.is("true", "false") {
				if value := p.unary(); !strings.Contains(p.textFrom(at), "*") {
					return &ast.Compare{Pos: at, Op: op, Left: field, Right: value}
				}
			}
		}
	}
	fail(sqlerr.Unsupported, at, "a search other than comparisons of fields with constants is not supported in PPL; use where")
	return nil
}

// path reads names with dots between them and no blanks. A bare name may also hold the characters in extra.
func (p *parser) path(what, extra string) (parts []string) {
	for i := p.next.start; ; i++ {
		start := i
		if strings.HasPrefix(p.text[i:], "`") {
			i = endOfQuote(p.text, i)
			parts = append(parts, unquote(p.text[start:i]))
		} else {
			for i = endOfWord(p.text, i); i < len(p.text) && strings.IndexByte("@"+extra, p.text[i]) >= 0; {
				i = endOfWord(p.text, i+1)
			}
			parts = append(parts, p.text[start:i])
		}
		if parts[len(parts)-1] == "" {
			fail(sqlerr.Syntax, ast.Pos(start), "syntax error: expected %s", what)
		} else if !strings.HasPrefix(p.text[i:], ".") {
			p.skipTo(i)
			return parts
		}
	}
}

func (p *parser) fieldName(extra string) string {
	if p.next.kind == numberToken {
		p.unexpected("a field")
	}
	at, name := p.pos(), strings.Join(p.path("a field", extra), ".")
	if strings.Count(name, ".") >= maxNesting {
		fail(sqlerr.Limit, at, "a name has more than the limit of %d parts", maxNesting)
	}
	return name
}

func (p *parser) field() *ast.Name { return ast.Field(p.pos(), p.fieldName("")) }

func nameOf(field *ast.Name) string { return strings.Join(field.Parts, ".") }

func (p *parser) count(what string) int64 {
	n, err := strconv.ParseInt(p.peek(), 10, 64)
	if err != nil {
		p.unexpected(what)
	}
	p.take()
	return n
}

func (p *parser) optionalCount(otherwise int64) int64 {
	if p.next.kind != numberToken {
		return otherwise
	}
	return p.count("a whole number")
}

// options reads any name=value into a *bool or a *string.
func (p *parser) options(known map[string]any) {
	for p.next.kind == wordToken && p.peekSecond() == "=" {
		at, name := p.pos(), strings.ToLower(p.take())
		p.take()
		switch into := known[name].(type) {
		case *bool:
			if *into = p.is("true"); !p.accept("true", "false") {
				p.unexpected("true or false")
			}
		case *string:
			if p.next.kind == stringToken {
				*into = unquote(p.take())
			} else {
				*into = p.fieldName("")
			}
		default:
			unsupported(at, "the option %.64q", name)
		}
	}
}

func (p *parser) fields(at ast.Pos) {
	kind := ast.KeepColumns
	if p.accept("-") {
		kind = ast.DropColumns
	} else {
		p.accept("+")
	}
	var edits []ast.StarEdit
	var items []ast.SelectItem
	named := map[string]bool{}
	for more := true; more; more = p.accept(",") || !p.atCommandEnd() {
		start, name := p.pos(), p.fieldName("*-")
		edit := ast.StarEdit{Pos: start, Kind: kind, Name: name}
		if !strings.Contains(name, "*") {
			edit.Value = ast.Field(start, name)
		}
		if !named[name] {
			named[name], edits, items = true, append(edits, edit), append(items, ast.SelectItem{Expr: edit.Value, Alias: name})
		}
	}
	if kind == ast.DropColumns || slices.ContainsFunc(edits, func(e ast.StarEdit) bool { return e.Value == nil }) {
		p.edit(at, edits...)
	} else {
		p.open(at)
		p.project(items)
	}
}

// eval gives each assignment a block, since it may read those before it.
func (p *parser) eval(at ast.Pos) {
	for more := true; more; more = p.accept(",") {
		edit := ast.StarEdit{Pos: p.pos(), Kind: ast.SetColumn, Name: p.fieldName("")}
		p.expect("=")
		edit.Value = p.expr()
		p.edit(at, edit)
	}
}

func (p *parser) rename(at ast.Pos) {
	for more := true; more; more = p.accept(",") {
		start, from := p.pos(), p.fieldName("*-")
		p.expect("as")
		to := p.fieldName("*-")
		if strings.Contains(from+to, "*") {
			unsupported(start, "a wildcard in rename")
		}
		p.edit(at, ast.StarEdit{Pos: start, Kind: ast.RenameColumn, Name: to, Value: ast.Field(start, from)})
	}
}

// parse gives empty text where the pattern does not match the whole field.
func (p *parser) parse(at ast.Pos) {
	field, start := p.field(), p.pos()
	if p.next.kind != stringToken {
		p.unexpected("a pattern in quotes")
	}
	pattern := unquote(p.take())
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		fail(sqlerr.Invalid, start, "the pattern is not in RE2's syntax: %.200s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	var edits []ast.StarEdit
	for group, name := range compiled.SubexpNames() {
		if name != "" {
			found := call(start, "regexp_extract", field, ast.String(start, `\A(?:`+pattern+`)\z`), ast.Integer(start, int64(group)))
			edits = append(edits, ast.StarEdit{Pos: start, Kind: ast.SetColumn, Name: name, Value: call(start, "coalesce", found, ast.String(start, ""))})
		}
	}
	if edits == nil {
		fail(sqlerr.Invalid, start, "the pattern has no named group, such as (?<name>.+)")
	}
	p.edit(at, edits...)
}

func (p *parser) sortCommand(at ast.Pos) {
	count := p.optionalCount(0)
	if p.sort(at, commas(p, p.sortKey)); count > 0 {
		p.limit(at, ast.Integer(at, count), nil)
	}
}

func (p *parser) sortKey() ast.OrderItem {
	descending, signed := p.is("-"), p.accept("+", "-")
	var key ast.Expr
	if at, reading := p.pos(), p.peek(); p.peekSecond() == "(" {
		if !p.accept("auto", "str", "num") {
			unsupported(at, "sorting by %.64s()", reading)
		}
		p.take()
		if key = p.field(); reading != "auto" {
			key = &ast.Cast{Pos: at, Operand: key, Type: castTypes[map[string]string{"str": "string", "num": "double"}[reading]].Type()}
		}
		p.expect(")")
	} else {
		key = p.field()
	}
	if !signed {
		descending = p.is("desc", "d")
		p.accept("asc", "a", "desc", "d")
	}
	return sortedBy(key, descending)
}

func (p *parser) head(at ast.Pos) {
	var count, skip ast.Expr
	if p.next.kind == paramToken {
		count = p.Param(p.pos(), p.take())
	} else {
		count = ast.Integer(at, p.optionalCount(10))
	}
	if p.accept("from") {
		skip = ast.Integer(at, p.count("the number of rows to skip"))
	}
	p.limit(at, count, skip)
}

// dedup keeps the first rows of each kind, in the order in which they came. Where a sort's keys say what
// that is, only the rows that are kept need sorting. Otherwise it numbers them all.
func (p *parser) dedup(at ast.Pos) {
	const placeName = "#place"
	count := p.optionalCount(1)
	keys := commas(p, func() ast.Expr { return p.field() })
	var keepEmpty, consecutive bool
	if p.options(map[string]any{"keepempty": &keepEmpty, "consecutive": &consecutive}); count < 1 {
		fail(sqlerr.Invalid, at, "dedup must keep at least 1 row")
	} else if consecutive && (count > 1 || keepEmpty) {
		unsupported(at, "consecutive=true with a count or with keepempty=true")
	}
	place := ast.Field(at, placeName)
	inOrder, byKeys := []ast.OrderItem{{Expr: place}}, p.order != nil && !consecutive
	if byKeys {
		inOrder = p.order
	}
	kept := &ast.Logical{Pos: at, Or: true}
	for _, key := range keys {
		if keepEmpty {
			kept.Args = append(kept.Args, &ast.IsNull{Pos: at, Operand: key})
		} else {
			p.filter(at, isPresent(key))
		}
		if consecutive {
			previous := &ast.Call{Pos: at, Name: "lag", Args: []ast.Expr{key}, Over: &ast.Window{Pos: at, OrderBy: inOrder}}
			kept.Args = append(kept.Args, &ast.Compare{Pos: at, Op: ast.Distinct, Left: key, Right: previous})
		}
	}
	if !consecutive {
		kept.Args = append(kept.Args, amongFirst(at, count, keys, inOrder))
	}
	order := p.order
	if byKeys {
		p.openUnordered(at)
	} else {
		p.edit(at, ast.StarEdit{Pos: at, Kind: ast.SetColumn, Name: placeName, Value: &ast.Call{Pos: at, Name: "row_number", Over: &ast.Window{Pos: at}}})
		p.edit(at, ast.StarEdit{Pos: at, Kind: ast.DropColumns, Name: placeName, Value: place})
	}
	p.block.Qualify, p.query.OrderBy, p.order, p.whole = kept, inOrder, order, false
}

func amongFirst(at ast.Pos, count int64, partition []ast.Expr, order []ast.OrderItem) ast.Expr {
	number := &ast.Call{Pos: at, Name: "row_number", Over: &ast.Window{Pos: at, PartitionBy: partition, OrderBy: order}}
	return &ast.Compare{Pos: at, Op: ast.LessEqual, Left: number, Right: ast.Integer(at, count)}
}
