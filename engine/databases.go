package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// The databases that every engine has. Each connection is another.
const (
	database          = catalog.Database
	informationSchema = "information_schema"
	systemDatabase    = "system"
)

// databases returns those that the user may see, without the engine's own.
func (st *statement) databases() []string {
	return append([]string{database}, slices.DeleteFunc(st.catalog.Names(ast.ConnectionObject), func(name string) bool {
		_, ok := st.granted(st.user, access.Select, access.Table{Database: name})
		return !ok
	})...)
}

func (st *statement) allDatabases() []string {
	return slices.Sorted(slices.Values(append(st.databases(), informationSchema, systemDatabase)))
}

// findDatabase returns a database's name as it was declared. The empty name is that of the one in use.
func (st *statement) findDatabase(name string) (string, error) {
	if name == "" {
		name = st.database
	} else if strings.EqualFold(name, "main") {
		name = database
	}
	all := st.allDatabases()
	if at := slices.IndexFunc(all, func(other string) bool { return strings.EqualFold(name, other) }); at >= 0 {
		return all[at], nil
	}
	return "", sqlerr.New(sqlerr.UnknownDatabase, "unknown database %q%s", name, suggest.Hint(name, all))
}

func (st *statement) use(n *ast.Use) error {
	name, err := st.findDatabase(n.Database)
	if err == nil {
		st.session.setDatabase(name)
	}
	return err
}

// Use makes a database the one in which bare table names are looked up.
func (s *Session) Use(ctx context.Context, name string) error {
	script := scriptOf(&ast.Use{Database: name})
	script.statements[0].Text = "USE " + backticked(name)
	_, err := s.Exec(ctx, script, 0, nil)
	return err
}

// fileTables returns the names of the files and folders directly under the location of a database.
func (st *statement) fileTables(name string) ([]string, error) {
	lake, root := st.engine.lake, st.engine.connections.base.Location
	if name != database {
		connected, err := st.lakeOf(st.catalog.Find(ast.ConnectionObject, name))
		if err != nil {
			return nil, err
		}
		lake, root = connected.Lake, connected.root
	}
	names, err := lake.Tables(st.ctx, st.env, st.settings.maxStaleness)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return sources.Child(root, name) == st.engine.stateRoot }), err
}

// The kinds of table, as information_schema spells them.
const (
	baseTable  = "BASE TABLE"
	viewTable  = "VIEW"
	systemView = "SYSTEM VIEW"
)

type namedTable struct {
	access.Table
	kind string
}

// tablesOf returns, sorted, the tables and views of a database that the user may read. It reads no file.
func (st *statement) tablesOf(name string) (all []namedTable, _ error) {
	add := func(table, kind string) {
		all = append(all, namedTable{access.Table{Database: name, Name: table}, kind})
	}
	if own := systemTables()[name]; own != nil {
		for _, t := range own {
			add(t.name, systemView)
		}
	} else {
		files, err := st.fileTables(name)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if name != database || st.catalog.Find(ast.TableObject, file) == nil {
				add(file, baseTable)
			}
		}
		for _, o := range st.catalog.Objects {
			if name == database && o.Is(ast.TableObject) {
				add(o.Name, baseTable)
			} else if name == database && o.View() != nil && !o.Automatic {
				add(o.Name, viewTable)
			}
		}
		all = slices.DeleteFunc(all, func(t namedTable) bool {
			_, ok := st.granted(st.user, access.Select, t.Table)
			return !ok
		})
	}
	slices.SortFunc(all, func(a, b namedTable) int { return strings.Compare(a.Name, b.Name) })
	return all, nil
}

// columnsOf returns the columns of SELECT * for the user. If brief, a few files and a sample of each will do. Several calls may run at once.
func (st *statement) columnsOf(name access.Table, brief bool) (columns []vector.Field, err error) {
	q := selectAllFrom(ast.Pos(st.Statement.Offset()), name.Database, name.Name)
	own := &statement{
		Parsed: ast.Parsed{Statement: &ast.Describe{Query: q}}, engine: st.engine, session: st.session, script: st.script, ctx: st.ctx,
		settings: st.settings, catalog: st.catalog, user: st.user, database: st.database, meter: meter.Meter{Memory: st.meter.Memory},
		refreshing: true, brief: brief,
	}
	own.lendSettings()
	defer func() {
		st.meter.BytesRead.Add(own.meter.BytesRead.Load())
		st.meter.Requests.Add(own.meter.Requests.Load())
		if err != nil && own.withheld.Load() {
			err = withhold(sqlerr.From(err, sqlerr.IO))
		}
	}()
	defer panics.Into(&err)
	return own.plannedColumns(q)
}

func (st *statement) plannedColumns(q *ast.Query) (columns []vector.Field, err error) {
	err = st.attempt(func(t *tables) error {
		d, err := t.draft(q, nil)
		if err == nil {
			columns = fieldsOf(d.Plan)
		}
		return err
	})
	return columns, err
}
