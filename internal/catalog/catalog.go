// Package catalog holds the objects that SQL has declared, in memory or in the stored state.
package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Database names the tables of the DSN's location, and all that SQL declares.
const Database = "lake"

// Object is an entry of the state with its statement parsed. It is immutable.
type Object struct {
	*state.Entry
	// Declaration is a *CreateTable, *CreateView, *CreateConnection or *CreateIndex. It is nil for a table whose rows lakesql keeps.
	Declaration ast.Statement

	storedColumns []ast.ColumnDef
}

// View returns the declaration of a view, materialized or not, or nil. o may be nil.
func (o *Object) View() *ast.CreateView {
	if o == nil {
		return nil
	}
	view, _ := o.Declaration.(*ast.CreateView)
	return view
}

// Table returns the rows of a table in memory, or nil. o may be nil.
func (o *Object) Table() *Table {
	if o == nil {
		return nil
	}
	t, _ := o.Rows.(*Table)
	return t
}

// Is reports whether the object has a kind.
func (o *Object) Is(kind ast.ObjectKind) bool { return o != nil && o.Kind == string(kind) }

// key is the same for names that clash. Tables and views of both kinds share theirs.
func key(kind ast.ObjectKind, name string) string {
	if kind == ast.ViewObject || kind == ast.MaterializedObject {
		kind = ast.TableObject
	}
	return string(kind) + " " + strings.ToLower(name)
}

func keyOf(e *state.Entry) string { return key(ast.ObjectKind(e.Kind), e.Name) }

// Snapshot is the catalog at one moment.
type Snapshot struct {
	// Version differs after every change.
	Version int64
	// Objects are in the order of their creation.
	Objects  []*Object
	Access   access.Rules
	byKey    map[string]*Object
	policies []Policy
	users    sync.Map
}

// Find returns the object that has a name, in any case, among those whose names clash with one of the given kind. It may be nil.
func (s *Snapshot) Find(kind ast.ObjectKind, name string) *Object { return s.byKey[key(kind, name)] }

// Names returns the sorted names that clash with one of the given kind, but for those of automatic views.
func (s *Snapshot) Names(kind ast.ObjectKind) []string {
	var names []string
	for _, o := range s.Objects {
		if keyOf(o.Entry) == key(kind, o.Name) && !o.Automatic {
			names = append(names, o.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Trusts reports whether a view is one of this catalog that was declared where confine did not apply.
func (s *Snapshot) Trusts(view *ast.CreateView) bool {
	o := s.Find(ast.ViewObject, view.Name[len(view.Name)-1])
	return o.View() == view && o.Trusted
}

// With returns a snapshot that has o in place of any object of its name. It is for trying a declaration out.
func (s *Snapshot) With(o *Object) *Snapshot {
	next := &Snapshot{Version: -1, Access: s.Access, policies: s.policies, byKey: map[string]*Object{}}
	maps.Copy(next.byKey, s.byKey)
	next.Objects = append(slices.DeleteFunc(slices.Clone(s.Objects), func(old *Object) bool { return old == s.byKey[keyOf(o.Entry)] }), o)
	next.byKey[keyOf(o.Entry)] = o
	return next
}

// Catalog is safe for concurrent use. A change is made wholly or not at all.
type Catalog struct {
	*state.Store
	parse func(dialect ast.Dialect, sql string) ([]ast.Parsed, error)
	// capacity bounds the bytes of all tables in memory.
	capacity int64
	last     atomic.Pointer[Snapshot]
}

// New returns the catalog that a store holds.
func New(store *state.Store, capacity int64, parse func(dialect ast.Dialect, sql string) ([]ast.Parsed, error)) *Catalog {
	c := &Catalog{Store: store, parse: parse, capacity: capacity}
	c.last.Store(&Snapshot{})
	return c
}

// Snapshot returns the present state, with every change that any process has committed.
func (c *Catalog) Snapshot(ctx context.Context, m *meter.Meter) (*Snapshot, error) {
	manifest, err := c.Current(ctx, m)
	last := c.last.Load()
	if err != nil || manifest.Number == last.Version {
		return last, err
	}
	s := &Snapshot{Version: manifest.Number, Access: manifest.Access, byKey: make(map[string]*Object, len(manifest.Entries))}
	if s.policies, err = c.parsePolicies(&s.Access); err != nil {
		return nil, err
	}
	for i := range manifest.Entries {
		o := &Object{Entry: &manifest.Entries[i]}
		if known := last.byKey[keyOf(o.Entry)]; o.Stored != nil {
			if o.storedColumns, err = c.Define(o.Entry); err != nil {
				return nil, err
			}
		} else if known != nil && known.SQL == o.SQL && known.MySQL == o.MySQL && known.Declaration != nil && o.Rows == nil {
			o.Declaration = known.Declaration
		} else if o.Rows == nil {
			statements, err := c.parse(dialectOf(o.MySQL), o.SQL)
			if err != nil || len(statements) != 1 || KindOf(statements[0].Statement) != ast.ObjectKind(o.Kind) {
				return nil, sqlerr.New(sqlerr.BadData, "the state declares the %s %q in SQL that this release cannot read", o.Kind, o.Name)
			}
			o.Declaration = statements[0].Statement
		}
		s.Objects, s.byKey[keyOf(o.Entry)] = append(s.Objects, o), o
	}
	c.last.Store(s)
	return s, nil
}

func dialectOf(mysql bool) ast.Dialect {
	if mysql {
		return ast.MySQL
	}
	return ast.Standard
}

// KindOf returns the kind of object that a statement creates, or "".
func KindOf(statement ast.Statement) ast.ObjectKind {
	switch n := statement.(type) {
	case *ast.CreateTable:
		return ast.TableObject
	case *ast.CreateConnection:
		return ast.ConnectionObject
	case *ast.CreateIndex:
		return ast.IndexObject
	case *ast.CreateView:
		if n.Materialized {
			return ast.MaterializedObject
		}
		return ast.ViewObject
	}
	return ""
}

// Fits fails if the tables in memory cannot grow by the given bytes.
func (c *Catalog) Fits(bytes int64) error {
	for _, o := range c.last.Load().Objects {
		if t := o.Table(); t != nil {
			bytes += t.bytes
		}
	}
	if bytes > c.capacity {
		return sqlerr.New(sqlerr.Memory, "tables are kept in memory, and together may not exceed %.1f MiB; raise the option memory", float64(c.capacity)/(1<<20))
	}
	return nil
}

func find(m *state.Manifest, wanted string) *state.Entry {
	if at := slices.IndexFunc(m.Entries, func(e state.Entry) bool { return keyOf(&e) == wanted }); at >= 0 {
		return &m.Entries[at]
	}
	return nil
}

// Clash returns the error, if any, for creating an entry of a kind while old, which may be nil, has its name.
func Clash(how ast.Create, kind string, old *state.Entry) error {
	if old == nil || how.IfNotExists || how.OrReplace && old.Kind == kind {
		return nil
	}
	return sqlerr.New(sqlerr.Exists, "a %s named %q exists already", old.Kind, old.Name)
}

// Create adds an entry as the statement says. A table in memory starts with the given rows.
// What is replaced keeps its grants, unless it is a connection that anyone but an admin has moved.
func (c *Catalog) Create(ctx context.Context, m *meter.Meter, by *access.User, how ast.Create, entry state.Entry, rows []*vector.Batch) error {
	return c.Commit(ctx, m, func(next *state.Manifest) (err error) {
		old := find(next, keyOf(&entry))
		if err := Clash(how, entry.Kind, old); err != nil {
			return err
		} else if old != nil && how.IfNotExists {
			return state.ErrUnchanged
		} else if old != nil && !by.Owns(old.Owner) {
			return errReplaced
		} else if old != nil {
			next.Remove(old.ID)
		}
		if entry.Kind == string(ast.ConnectionObject) && !by.IsAdmin() {
			next.Access.DropGrants(access.Table{Database: entry.Name})
		}
		if t, ok := entry.Rows.(*Table); ok {
			entry.Rows, err = c.grown(t, rows, next.Number)
		}
		next.Entries = append(next.Entries, entry)
		return err
	})
}

var errReplaced = sqlerr.New(sqlerr.Changed, "another user has taken the name meanwhile")

// Insert adds rows, which it keeps, to a table in memory.
func (c *Catalog) Insert(ctx context.Context, m *meter.Meter, target *Object, rows []*vector.Batch) error {
	return c.Commit(ctx, m, func(next *state.Manifest) (err error) {
		entry := next.ByID(target.ID)
		if entry == nil {
			return sqlerr.New(sqlerr.Changed, "the table %q was dropped or replaced meanwhile", target.Name)
		}
		entry.Rows, err = c.grown(entry.Rows.(*Table), rows, next.Number)
		return err
	})
}

func (c *Catalog) grown(t *Table, rows []*vector.Batch, version int64) (*Table, error) {
	var bytes int64
	for _, b := range rows {
		bytes += b.Size()
	}
	if err := c.Fits(bytes); err != nil {
		return nil, err
	}
	return t.with(rows, version)
}

// Drop removes an object, with the indexes and grants on it or on its tables, and reports whether there was one of that name.
// Policies stay, so that a table which takes the name is never open by oversight.
func (c *Catalog) Drop(ctx context.Context, m *meter.Meter, by *access.User, kind ast.ObjectKind, name string) (found bool, err error) {
	err = c.Commit(ctx, m, func(next *state.Manifest) error {
		old := find(next, key(kind, name))
		if found = old != nil; !found {
			return state.ErrUnchanged
		} else if old.Kind != string(kind) {
			return sqlerr.New(sqlerr.Invalid, "%q is a %s; use DROP %s", old.Name, old.Kind, strings.ToUpper(old.Kind))
		} else if !by.Owns(old.Owner) {
			return errReplaced
		}
		if kind == ast.ConnectionObject {
			next.Access.DropGrants(access.Table{Database: name})
		} else if kind != ast.IndexObject {
			next.Access.DropGrants(access.Table{Database: Database, Name: name})
		}
		next.Remove(old.ID)
		next.Entries = slices.DeleteFunc(next.Entries, func(e state.Entry) bool {
			return kind == ast.TableObject && keyOf(&e) == key(ast.IndexObject, name) ||
				kind == ast.ConnectionObject && strings.HasPrefix(keyOf(&e), key(ast.IndexObject, name+"."))
		})
		return nil
	})
	return found, err
}
