package engine

import (
	"reflect"
	"slices"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// storedTable returns the same table for every reference of an attempt, since views are matched to a query by that.
func (t *tables) storedTable(o *catalog.Object) *segments.Table {
	if t.stored[o.ID] == nil {
		if t.stored == nil {
			t.stored = map[string]*segments.Table{}
		}
		t.stored[o.ID] = segments.NewTable(t.engine.catalog.Store, o.Stored)
	}
	return t.stored[o.ID]
}

func storedColumns(columns []ast.ColumnDef) []state.Column {
	stored := make([]state.Column, len(columns))
	for i, c := range columns {
		stored[i] = state.ColumnOf(vector.Field{Name: c.Name, Type: c.Type})
		stored[i].NotNull, stored[i].Default = c.NotNull, c.DefaultText
	}
	return stored
}

// staged is the files that one change to a stored table has written. Those that its commit does not name are removed again.
type staged struct {
	*statement
	table   string
	writers []*segments.Writer
	// named has the segments of the table as the commit leaves it.
	named []state.RowFile
}

// write stores a draft's first outputs, one for each column, as segments. It splits them by the other outputs.
func (s *staged) write(d *planner.Draft, columns []ast.ColumnDef, options segments.Options) (*segments.Writer, error) {
	var fields []vector.Field
	positions := make([]int, len(d.Output))
	for i := range positions {
		if positions[i] = i; i < len(columns) {
			fields = append(fields, vector.Field{Name: columns[i].Name, Type: columns[i].Type})
		}
	}
	job := segments.StoredJob(s.engine.catalog.Store, options, fields)
	job.Order = segments.Arrange(d, positions[:len(columns)], positions[len(columns):])
	for i, c := range columns {
		if c.NotNull {
			job.NotNull = append(job.NotNull, i)
		}
	}
	w, err := s.writeFiles(d, job, s.engine.lake)
	if err == nil {
		s.writers = append(s.writers, w)
	}
	return w, err
}

// settle takes the outcome of the change. If that is in doubt, it leaves the files to the state's clean-up.
func (s *staged) settle(err error) error {
	if state.MayHaveCommitted(err) {
		return err
	}
	named := map[string]bool{}
	for _, segment := range s.named {
		named[s.engine.catalog.URI(segment.File)] = err == nil
	}
	for _, w := range s.writers {
		if !slices.ContainsFunc(w.Files, func(f *segments.File) bool { return named[f.URI] }) {
			w.Abort()
		}
	}
	return err
}

// createStored returns the number of rows that it stored.
func (st *statement) createStored(n *ast.CreateTable, o *catalog.Object) (rows int64, err error) {
	if n.Keys != nil {
		return 0, sqlerr.New(sqlerr.Unsupported, "a stored table can have no PRIMARY KEY or UNIQUE, since nothing would enforce it")
	}
	err = st.attempt(func(t *tables) (err error) {
		s, columns := &staged{statement: st}, n.Columns
		defer func() { err = s.settle(err) }()
		var d *planner.Draft
		if n.As != nil {
			if d, err = t.draft(n.As, nil); err != nil {
				return err
			}
			columns = definitionsOf(fieldsOf(d.Plan), n.Pos)
		}
		if _, err := catalog.NewTable(columns, nil); err != nil {
			return err
		}
		if d != nil {
			if err := t.reuseWork(d); err != nil {
				return err
			}
			w, err := s.write(d, columns, segments.Options{})
			if err != nil {
				return err
			}
			s.named, rows = w.Segments(), filesResult(false, w.Files).RowsAffected
		}
		catalog.Store(o.Entry, state.NewTable(storedColumns(columns), s.named))
		if _, err := st.engine.catalog.Define(o.Entry); err != nil {
			return sqlerr.New(sqlerr.Invalid, "%s", sqlerr.From(err, sqlerr.Invalid).Message)
		}
		return st.engine.catalog.Create(st.ctx, &st.meter, st.user, n.Create, *o.Entry, nil)
	})
	return rows, err
}

// insertStored adds a query's rows to target, or to a new table if that is nil, in one commit with all else that the statement changes.
func (t *tables) insertStored(n *ast.Insert, name string, target *catalog.Object, options *segments.Options, columns []ast.ColumnDef, targets []planner.Target) (_ *Result, err error) {
	s := &staged{statement: t.statement, table: name}
	defer func() { err = s.settle(err) }()
	d, err := t.draft(n.Query, targets)
	if err != nil {
		return nil, err
	}
	mine := storedColumns(columns)
	var replacing *replacement
	if n.Replace != nil {
		if replacing, err = s.newReplacement(n.Replace, columns, *options); err != nil {
			return nil, err
		} else if target != nil && t.stored[target.ID] != nil {
			replacing.read = target.Stored
		}
	}
	if err := t.reuseWork(d); err != nil {
		return nil, err
	}
	w, err := s.write(d, columns, *options)
	if err != nil {
		return nil, err
	}
	added := w.Segments()
	if replacing != nil && target != nil {
		// Most of the work is done here, where it holds up no other commit.
		if _, err := replacing.apply(state.NewTable(mine, target.Stored.Segments)); err != nil {
			return nil, err
		}
	}
	t.admitted = true // to wait for a place while holding the commit could deadlock
	return filesResult(options.ReturnFiles, w.Files), t.engine.catalog.Commit(t.ctx, &t.meter, func(next *state.Manifest) (err error) {
		entry := catalog.EntryOf(next, name)
		if entry == nil && target == nil {
			created := t.newObject(name).Entry
			created.Kind, created.Stored = string(ast.TableObject), &state.Table{}
			next.Entries = append(next.Entries, *created)
			entry = &next.Entries[len(next.Entries)-1]
		} else if entry == nil || entry.Stored == nil || target != nil && entry.ID != target.ID || target == nil && entry.Owner != t.user.ID {
			return sqlerr.New(sqlerr.Changed, "the table %q was dropped or replaced meanwhile", name)
		}
		merged, ok := mergeColumns(entry.Stored.Columns, mine)
		if !ok || entry.Stored.Columns != nil && len(merged) > len(entry.Stored.Columns) && !options.AddColumns {
			return sqlerr.New(sqlerr.Changed, "the table %q was given other columns meanwhile", name)
		}
		kept := entry.Stored.Segments
		if replacing != nil {
			if kept, err = replacing.apply(state.NewTable(merged, kept)); err != nil {
				return err
			}
		}
		s.named = slices.Concat(kept, added)
		catalog.Store(entry, state.NewTable(merged, s.named))
		return nil
	})
}

// mergeColumns returns the longer of a table's columns and those that rows were written with, if it only adds ones that may be left NULL.
func mergeColumns(longer, shorter []state.Column) ([]state.Column, bool) {
	if len(longer) < len(shorter) {
		longer, shorter = shorter, longer
	}
	return longer, slices.EqualFunc(longer[:len(shorter)], shorter, func(a, b state.Column) bool { return reflect.DeepEqual(a, b) }) &&
		!slices.ContainsFunc(longer[len(shorter):], func(c state.Column) bool { return c.NotNull || c.Default != "" })
}
