package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func (st *statement) isConfined() bool { return st.engine.options.confine && !st.session.trusted }

// newObject returns the object that the statement declares.
func (st *statement) newObject(name string) *catalog.Object {
	entry := &state.Entry{Kind: string(catalog.KindOf(st.Statement)), Name: name, ID: state.NewID(), SQL: st.Text, MySQL: st.script.dialect == ast.MySQL, Owner: st.user.ID, Trusted: !st.isConfined()}
	return &catalog.Object{Entry: entry, Declaration: st.Statement}
}

// create tries the declaration out, as others will find it, and commits it if that works. It returns the rows that it stored.
func (st *statement) create(how ast.Create) (int64, error) {
	kind := catalog.KindOf(st.Statement)
	name, err := objectName(how.Name)
	if kind == ast.IndexObject {
		name, err = st.tableName(how.Name)
	}
	if err != nil {
		return 0, err
	}
	o, old := st.newObject(name), st.catalog.Find(kind, name)
	if err := st.mayCreate(name, old); err != nil {
		return 0, err
	}
	switch {
	case how.IfNotExists && (old != nil || kind != ast.IndexObject && kind != ast.ConnectionObject && st.isFile(name)):
		return 0, nil
	case how.Temporary && st.engine.catalog.Durable():
		return 0, sqlerr.New(sqlerr.Unsupported, "TEMP is not supported when the option state is set")
	case old != nil:
		if err := catalog.Clash(how, o.Kind, old.Entry); err != nil {
			return 0, err
		}
		o.Segments = old.Segments // those that still fit need not be computed again
	}
	if n, ok := st.Statement.(*ast.CreateTable); ok && n.Location == nil {
		return st.createKept(n, o)
	}
	st.catalog = st.catalog.With(o)
	switch n := st.Statement.(type) {
	case *ast.CreateTable:
		err = st.checkTable(n, name)
	case *ast.CreateConnection:
		err = st.checkConnection(n, o)
	case *ast.CreateView:
		if err = st.checkView(n, name); err == nil && n.Materialized {
			o.Refresh, err = st.refreshMode(n.Options)
		}
	}
	if err == nil && (kind == ast.MaterializedObject || kind == ast.IndexObject) {
		err = st.populate(o)
	}
	if err != nil {
		return 0, err
	}
	return 0, st.engine.catalog.Create(st.ctx, &st.meter, st.user, how, *o.Entry, nil)
}

func (st *statement) populate(o *catalog.Object) error {
	update, err := st.compute(o, nil)
	if err != nil {
		return err
	}
	st.apply(update, o.Entry)
	all := &state.Manifest{}
	for _, other := range st.catalog.Objects {
		all.Entries = append(all.Entries, *other.Entry)
	}
	return st.engine.fitsInMemory(all)
}

func definitionsOf(fields []vector.Field, at ast.Pos) []ast.ColumnDef {
	columns := make([]ast.ColumnDef, len(fields))
	for i, f := range fields {
		columns[i] = ast.ColumnDef{Pos: at, Name: f.Name, Type: f.Type}
	}
	return columns
}

// createKept creates a table whose rows lakesql keeps: in the state if there is one, and otherwise in memory.
func (st *statement) createKept(n *ast.CreateTable, o *catalog.Object) (_ int64, err error) {
	for _, c := range n.Columns {
		if usageOfExprs(c.Default).readsOutside {
			return 0, sqlerr.New(sqlerr.Invalid, "a DEFAULT cannot read a table or a variable, since it would do so with the rights of whoever inserts").At(c.Default.Offset())
		}
	}
	if st.engine.catalog.Durable() {
		return st.createStored(n, o)
	}
	columns, rows := n.Columns, &Result{}
	if n.As != nil {
		if rows, err = st.collect(n.As); err != nil {
			return 0, err
		}
		columns = definitionsOf(rows.Columns, n.Pos)
	}
	if o.Rows, err = catalog.NewTable(columns, n.Keys); err != nil {
		return 0, err
	}
	return countRows(rows.batches), st.engine.catalog.Create(st.ctx, &st.meter, st.user, n.Create, *o.Entry, rows.batches)
}

var errSecret = sqlerr.New(sqlerr.Invalid, "a URL with credentials or a query may hold a secret, so it cannot be declared")

// keepsSecret fails if one of the tables was named by a URL that must not be stored.
func (t *tables) keepsSecret() error {
	if slices.ContainsFunc(t.listed, func(l *listedTable) bool { return slices.ContainsFunc(l.ref.Paths, catalog.HoldsSecret) }) {
		return errSecret
	}
	return nil
}

func (st *statement) checkTable(n *ast.CreateTable, name string) error {
	if catalog.HoldsSecret(n.Location.Path) {
		return errSecret
	} else if n.Keys != nil || slices.ContainsFunc(n.Columns, func(c ast.ColumnDef) bool { return c.NotNull || c.Default != nil }) {
		return sqlerr.New(sqlerr.Unsupported, "a table over files can have no NOT NULL, DEFAULT or key, since nothing would enforce it")
	} else if _, err := catalog.NewTable(n.Columns, nil); err != nil {
		return err
	}
	first := selectAllFrom(n.Pos, name)
	first.Limit = &ast.Literal{Kind: ast.NumberLiteral, Text: "0"}
	return st.attempt(func(t *tables) error {
		_, err := t.draft(first, nil)
		return err
	})
}

func (st *statement) checkConnection(n *ast.CreateConnection, o *catalog.Object) error {
	switch {
	case st.isConfined():
		return sqlerr.New(sqlerr.Denied, "the option confine forbids new connections")
	case catalog.HoldsSecret(n.Location.Path):
		return errSecret
	case strings.EqualFold(o.Name, database) || strings.EqualFold(o.Name, "main"):
		return sqlerr.New(sqlerr.Exists, "%q is the name of the DSN's own location", o.Name)
	case systemTables()[strings.ToLower(o.Name)] != nil:
		return sqlerr.New(sqlerr.Exists, "%q is the name of a database of the engine's own", o.Name)
	}
	lake, err := st.lakeOf(o)
	if err != nil {
		return err
	}
	return lake.Ping(st.ctx, st.env)
}

// checkView plans the view's own query first, so that an error has its place in the text, and then the view as others will read it.
func (st *statement) checkView(n *ast.CreateView, name string) error {
	if len(st.params) > 0 {
		return sqlerr.New(sqlerr.Invalid, "a view cannot have parameters")
	}
	st.refreshing = true
	return st.attempt(func(t *tables) error {
		for _, q := range []*ast.Query{n.Query, selectAllFrom(n.Pos, name)} {
			if _, err := t.draft(q, nil); err != nil {
				return err
			}
		}
		if st.engine.catalog.Durable() {
			return t.keepsSecret()
		}
		return nil
	})
}

// isFile reports whether a name is that of a table under the location. One that cannot be listed has none.
func (st *statement) isFile(name string) bool {
	names, _ := st.engine.lake.Tables(st.ctx, st.env, 0)
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// missing is the error for a name that SQL did not declare.
func (st *statement) missing(kind ast.ObjectKind, name string) error {
	if (kind == ast.TableObject || kind == ast.ViewObject) && st.isFile(name) {
		return sqlerr.New(sqlerr.ReadOnly, "%q is a table over files, which lakesql never changes", name)
	} else if kind == ast.IndexObject {
		kind += " on"
	}
	return sqlerr.New(sqlerr.UnknownTable, "unknown %s %q%s", kind, name, suggest.Hint(name, st.catalog.Names(kind)))
}

func (st *statement) drop(n *ast.Drop) error {
	name, err := st.tableName(n.Name)
	if err != nil {
		return err
	} else if err := st.mayChange(n.Named); err != nil && n.IfExists && st.catalog.Find(n.Kind, name) == nil {
		return nil
	} else if err != nil {
		return err
	}
	if found, err := st.engine.catalog.Drop(st.ctx, &st.meter, st.user, n.Kind, name); found || n.IfExists || err != nil {
		return err
	}
	return st.missing(n.Kind, name)
}

// showCreate gives a statement that would declare the object as it is now.
func (st *statement) showCreate(n ast.Named) (*Result, error) {
	isMySQL := st.script.dialect == ast.MySQL
	if isMySQL && n.Kind == ast.TableObject {
		return st.showCreateTable(n.Name)
	}
	if o := st.catalog.Find(n.Kind, n.Name[len(n.Name)-1]); o != nil && len(n.Name) == 1 {
		n.Kind = ast.ObjectKind(o.Kind) // as in MySQL, SHOW CREATE TABLE shows a view too
	}
	o, err := st.findOwn(n)
	if sqlerr.Is(err, sqlerr.ReadOnly) {
		err = sqlerr.New(sqlerr.Invalid, "no statement declared %q, which is a file or folder under the location; DESCRIBE gives its columns", n.Name[len(n.Name)-1])
	}
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.Invalid).At(n.Offset())
	}
	sql := o.SQL
	if view := o.View(); view != nil && view.Materialized {
		quote := vector.QuoteName
		if o.MySQL {
			quote = backticked
		}
		sql = "CREATE MATERIALIZED VIEW " + quote(o.Name)
		if view.Columns != nil {
			names := make([]string, len(view.Columns))
			for i, name := range view.Columns {
				if names[i] = quote(name); view.Types != nil && view.Types[i] != "" {
					names[i] += " " + view.Types[i]
				}
			}
			sql += " (" + strings.Join(names, ", ") + ")"
		}
		sql += " WITH (refresh = '" + o.Refresh + "') AS " + view.Text
	}
	if isMySQL && o.View() != nil {
		return &newListing("View Create+View character_set_client collation_connection").add(o.Name, sql, textCharset, textCollation).Result, nil
	}
	return &newListing("name statement").add(o.Name, sql).Result, nil
}

// tidySoon has files that nothing needs removed, in the background.
func (st *statement) tidySoon() {
	if m := &st.engine.maintainer; st.engine.catalog.Durable() {
		m.submit("clean up", func(ctx context.Context) error {
			return m.inBackground(ctx, nil, scriptOf(&ast.Show{}), (*statement).tidy)
		})
	}
}
