package parser

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// tags reads TAGS (columns), and then FILE 'path' (values) any number of times.
func (p *parser) tags(table *ast.CreateTable) {
	pos := p.pos()
	if !p.accept("tags") {
		return
	}
	table.Tags = p.columnList()
	for i, tag := range table.Tags {
		isTag := func(name string) bool { return strings.EqualFold(name, tag) }
		if !slices.ContainsFunc(table.Columns, func(c ast.ColumnDef) bool { return isTag(c.Name) && !c.Type.IsNested() }) || slices.ContainsFunc(table.Tags[:i], isTag) {
			fail(sqlerr.Invalid, pos, "the tag %.64q must be named once, and be a declared column that is no list, struct or map", tag)
		}
	}
	for p.accept("file") {
		file := ast.TaggedFile{Path: p.stringLiteral().Text}
		p.expect("(")
		for more := true; more; more = p.more() {
			if p.accept("null") {
				file.Values = append(file.Values, nil)
			} else {
				file.Values = append(file.Values, &p.stringLiteral().Text)
			}
		}
		if len(file.Values) != len(table.Tags) {
			fail(sqlerr.Invalid, p.pos(), "a file needs a value for each of the %d tags", len(table.Tags))
		}
		p.expect(")")
		table.Files = append(table.Files, file)
	}
}

// addFile reads TABLE t ADD FILE 'path' [TAGS (name = value, ...)]. It refuses any other ALTER TABLE.
func (p *parser) addFile(pos ast.Pos) ast.Statement {
	add := &ast.AddFile{Named: p.named(pos, "ALTER")}
	if !p.accept("add", "file") {
		unsupported(pos, "ALTER TABLE without ADD FILE")
	}
	if add.Path = p.stringLiteral().Text; p.accept("tags") {
		add.Tags = p.options()
	}
	return add
}
