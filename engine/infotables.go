package engine

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/mysqltype"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const (
	// fewTables is how many tables COLUMNS describes as DESCRIBE does. Of more, it looks at some files and a sample of their text.
	fewTables = 8
	// describers is how many tables are opened at once.
	describers = 8
)

// wantedTables returns those that pass the scan's filters on TABLE_SCHEMA and TABLE_NAME.
// A connection that cannot be listed costs a warning, so that it hides no other from a client that browses.
func (f *filling) wantedTables() (all []namedTable, _ error) {
	names, err := wanted(f, f.allDatabases(), 2, func(name string) []string { return []string{catalogName, name} })
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		found, err := f.tablesOf(name)
		if err != nil && (len(names) == 1 || name == database) {
			return nil, err
		} else if all = append(all, found...); err != nil {
			f.meter.Warn(fmt.Sprintf("the tables of %q are left out: %s", name, sqlerr.From(err, sqlerr.IO).Message))
		}
	}
	return wanted(f, all, 3, func(t namedTable) []string { return []string{catalogName, t.Database, t.Name} })
}

func (f *filling) tables() error {
	all, err := f.wantedTables()
	for _, t := range all {
		isBase := t.kind == baseTable
		f.add(catalogName, t.Database, t.Name, t.kind, onlyIf(isBase, engineName), onlyIf(isBase, 10), onlyIf(isBase, "Dynamic"),
			nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, onlyIf(isBase, textCollation), nil, onlyIf(isBase, ""))
		if t.kind == viewTable {
			f.add(viewTable)
		} else {
			f.add("")
		}
	}
	return err
}

func (f *filling) views() error {
	for _, o := range f.catalog.Objects {
		if _, ok := f.granted(f.user, access.Select, access.Table{Database: database, Name: o.Name}); !ok || o.View() == nil || o.Automatic {
			continue
		}
		definition, definer := "", ""
		if f.user.Owns(o.Owner) {
			definition = publicText(o.View().Text)
		}
		if owner := f.catalog.User(o.Owner); owner != nil {
			definer = owner.Name
		}
		f.add(catalogName, database, o.Name, definition, "NONE", "NO", definer, "DEFINER", textCharset, textCollation)
	}
	return nil
}

func (f *filling) columns() error {
	all, err := f.wantedTables()
	if err != nil {
		return err
	}
	described, failures := make([][]vector.Field, len(all)), make([]error, len(all))
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(describers, len(all)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(all)) && f.ctx.Err() == nil; i = next.Add(1) - 1 {
				described[i], failures[i] = f.columnsOf(all[i].Table, len(all) > fewTables)
			}
		})
	}
	workers.Wait()
	for i, t := range all {
		if failures[i] != nil {
			f.meter.Warn(fmt.Sprintf("the columns of %q are left out: %s", t.Name, strings.TrimPrefix(failures[i].Error(), "lakesql: ")))
		}
		for position, c := range described[i] {
			m := mysqltype.Of(c.Type)
			isText, isNumber := isMySQLText(m), m.Precision > 0
			bytes := m.Length
			if isText {
				bytes *= 4
			}
			f.add(catalogName, t.Database, t.Name, c.Name, position+1, nil, f.nullability(t.Table, c.Name), m.Name, orNull(m.Length), orNull(bytes),
				orNull(m.Precision), onlyIf(isNumber && c.Type.Class() != vector.FloatClass, m.Scale), orNull(onlyForTimes(m)),
				onlyIf(isText, textCharset), onlyIf(isText, textCollation), m.Full, "", "", access.Select, "", "", nil)
		}
	}
	return f.ctx.Err()
}

func isMySQLText(m mysqltype.Type) bool {
	return strings.HasSuffix(m.Name, "char") || strings.HasSuffix(m.Name, "text")
}

func onlyForTimes(m mysqltype.Type) int {
	if m.Precision > 0 {
		return 0
	}
	return m.Scale
}

// nullability is NO only where a declaration says so, since the next file of a table may lack any column.
func (st *statement) nullability(t access.Table, column string) string {
	if t.Database == database {
		for _, c := range st.catalog.Find(ast.TableObject, t.Name).Columns() {
			if c.NotNull && c.Name == column {
				return "NO"
			}
		}
	}
	return "YES"
}
