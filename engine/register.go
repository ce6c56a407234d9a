package engine

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/files"
	"github.com/lakesql/lakesql/vector"
)

func registerOf(table *ast.CreateTable) *files.Register {
	if table.Tags == nil {
		return nil
	}
	register := &files.Register{Tags: table.Tags}
	for _, f := range table.Files {
		register.Files = append(register.Files, files.RegisteredFile(f))
	}
	return register
}

// addFile registers a file by adding it to the table's declaration, and returns 1. It returns 0 if the table has it as it is.
func (st *statement) addFile(n *ast.AddFile) (int64, error) {
	if !st.user.IsAdmin() {
		return 0, sqlerr.New(sqlerr.Denied, "only an admin may name a path or a URL")
	} else if catalog.HoldsSecret(n.Path) {
		return 0, errSecret
	}
	o, err := st.find(n.Named)
	if err != nil {
		return 0, err
	}
	table, ok := o.Declaration.(*ast.CreateTable)
	if !ok || table.Location == nil {
		return 0, sqlerr.New(sqlerr.Invalid, "only a table with a LOCATION can have a file added")
	}
	file := ast.TaggedFile{Path: n.Path}
	if file.Values, err = st.tagValues(table, n.Tags); err != nil {
		return 0, err
	}
	alone := *table
	if table.Tags != nil {
		alone.Files = []ast.TaggedFile{file}
	}
	found, err := st.urisOf(o, &alone)
	if err != nil {
		return 0, err
	} else if uri, _ := sources.Locate(st.engine.connections.base.Location, n.Path); !slices.Contains(found, uri) {
		return 0, sqlerr.New(sqlerr.NotFound, "the table's location has no data file %q", n.Path)
	} else if table.Tags == nil || slices.ContainsFunc(table.Files, func(f ast.TaggedFile) bool { return reflect.DeepEqual(f, file) }) {
		return 0, nil
	}
	return 1, st.engine.catalog.Commit(st.ctx, &st.meter, func(next *state.Manifest) error {
		entry := next.ByID(o.ID)
		if entry == nil {
			return st.missing(n.Kind, o.Name)
		}
		entry.SQL += fileClause(file, entry.MySQL)
		return st.checkRegister(entry, found[0])
	})
}

// checkRegister reads a declaration back as the catalog will, since others may have added to it meanwhile. Only its last file may be uri.
func (st *statement) checkRegister(entry *state.Entry, uri string) error {
	dialect := ast.Standard
	if entry.MySQL {
		dialect = ast.MySQL
	}
	statements, err := planner.Parse(dialect, entry.SQL)
	if err != nil {
		return sqlerr.New(sqlerr.Limit, "the table's declaration cannot take another file: %s", sqlerr.From(err, sqlerr.Limit).Message)
	}
	registered := statements[0].Statement.(*ast.CreateTable).Files
	for _, f := range registered[:len(registered)-1] {
		if other, _ := sources.Locate(st.engine.connections.base.Location, f.Path); other == uri {
			return sqlerr.New(sqlerr.Exists, "the file is registered already, as %q, and its tags cannot change", f.Path)
		}
	}
	return nil
}

// tagValues spells each as a folder's name would. A tag that is not given is NULL.
func (st *statement) tagValues(table *ast.CreateTable, given []ast.Option) ([]*string, error) {
	options, err := st.optionValues(given)
	if err != nil {
		return nil, err
	}
	values := make([]*string, len(table.Tags))
	for name, value := range options {
		at := slices.IndexFunc(table.Tags, func(tag string) bool { return strings.EqualFold(tag, name) })
		if at < 0 {
			return nil, sqlerr.New(sqlerr.UnknownColumn, "the table has no tag %q%s", name, suggest.Hint(name, table.Tags))
		} else if value.Null {
			continue
		}
		column := table.Columns[slices.IndexFunc(table.Columns, func(c ast.ColumnDef) bool { return strings.EqualFold(c.Name, name) })]
		if column.Type.Kind == vector.Timestamp { // by way of an instant, since a plain cast would drop an offset
			instant := vector.Type{Kind: vector.TimestampTZ, Nanos: column.Type.Nanos}
			if value, err = function.CastValue(value, instant, &function.Settings{Zone: time.UTC}); err != nil {
				return nil, err
			}
			value.Type = column.Type
		}
		values[at] = new(value.String())
	}
	return values, nil
}

// urisOf returns the files that a table would have under another declaration. Planning a read of it checks their tags.
func (st *statement) urisOf(o *catalog.Object, declaration *ast.CreateTable) (uris []string, err error) {
	defer func(present *catalog.Snapshot) { st.catalog = present }(st.catalog)
	st.catalog, st.settings.maxStaleness = st.catalog.With(&catalog.Object{Entry: o.Entry, Declaration: declaration}), 0
	err = st.attempt(func(t *tables) error {
		if _, err := t.draft(selectAllFrom(declaration.Pos, o.Name), nil); err != nil {
			return err
		}
		uris = t.listed[0].listing.URIs()
		return nil
	})
	return uris, err
}

func fileClause(file ast.TaggedFile, mysql bool) string {
	quoted := func(text string) string {
		if mysql {
			text = strings.ReplaceAll(text, `\`, `\\`)
		}
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	values := make([]string, len(file.Values))
	for i, value := range file.Values {
		if values[i] = "NULL"; value != nil {
			values[i] = quoted(*value)
		}
	}
	return "\nFILE " + quoted(file.Path) + " (" + strings.Join(values, ", ") + ")"
}
