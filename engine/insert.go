package engine

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func (st *statement) insert(n *ast.Insert) (result *Result, err error) {
	name, err := objectName(n.Table)
	if err != nil {
		return nil, err
	}
	options, err := st.writeOptions(n.Options, segments.InsertOptions)
	switch {
	case err != nil:
		return nil, err
	case !st.engine.catalog.Durable() && (n.Options != nil || n.Replace != nil):
		return nil, sqlerr.New(sqlerr.Unsupported, "an INSERT with options or REPLACE WHERE needs a stored table; set the option state")
	case (options.CreateTable || options.AddColumns) && !n.ByName:
		return nil, sqlerr.New(sqlerr.Invalid, "the options CREATE_TABLE and ADD_COLUMNS need INSERT ... BY NAME")
	}
	again := false
	err = st.attempt(func(t *tables) error {
		if again { // another writer may be why
			if err := st.loadCatalog(); err != nil {
				return err
			}
		}
		again = true
		target, err := st.insertTarget(n, name, options)
		if err != nil {
			return err
		}
		columns, targets, err := t.matchColumns(n, target.Columns(), options, target == nil || options.AddColumns)
		if err != nil {
			return err
		} else if target.Table() == nil {
			result, err = t.insertStored(n, name, target, options, columns, targets)
			return err
		}
		rows, err := t.collectFor(n.Query, targets)
		if err != nil {
			return err
		}
		result = &Result{RowsAffected: countRows(rows.batches)}
		return st.engine.catalog.Insert(st.ctx, &st.meter, target, rows.batches)
	})
	return result, err
}

// insertTarget returns the table that takes the rows, or nil if the statement is to create it.
func (st *statement) insertTarget(n *ast.Insert, name string, options *segments.Options) (*catalog.Object, error) {
	target := st.catalog.Find(ast.TableObject, name)
	if target == nil && options.CreateTable {
		if err := st.mayCreate(name, nil); err != nil || !st.isFile(name) {
			return nil, err
		}
	}
	if _, ok := st.granted(st.user, access.Insert, access.Table{Database: database, Name: name}); !ok {
		return nil, notGranted(st.user, access.Insert, n.Table)
	} else if target == nil {
		return nil, st.missing(ast.TableObject, name)
	} else if err := checkKept(target); err != nil {
		return nil, err
	} else if n.Replace != nil || options.AddColumns {
		return target, st.mayRewrite(target)
	}
	return target, nil
}

// checkKept fails unless lakesql keeps the rows of a table or view.
func checkKept(o *catalog.Object) error {
	if o.Columns() != nil {
		return nil
	} else if o.Is(ast.TableObject) {
		return sqlerr.New(sqlerr.ReadOnly, "%q is a table over files, which lakesql never changes", o.Name)
	}
	return sqlerr.New(sqlerr.ReadOnly, "%q is a view, and takes no rows", o.Name)
}

// matchColumns returns a table's columns, with those that the statement adds, and a target for each and then for each of SPLIT_BY.
func (t *tables) matchColumns(n *ast.Insert, columns []ast.ColumnDef, options *segments.Options, adds bool) ([]ast.ColumnDef, []planner.Target, error) {
	if !n.ByName && options.SplitBy == nil {
		targets, err := targetsOf(columns, n.Columns)
		return columns, targets, err
	}
	d, err := t.draft(n.Query, nil)
	if err != nil {
		return nil, nil, err
	}
	given, listed := fieldsOf(d.Plan), n.Columns
	splits, err := segments.Positions(given, options.SplitBy, "SPLIT_BY")
	if err != nil {
		return nil, nil, err
	}
	var values []int // the positions of the query's other columns
	for i, f := range given {
		if slices.Contains(splits, i) {
			continue
		} else if values = append(values, i); !n.ByName {
			continue
		}
		if listed = append(listed, f.Name); adds && !slices.ContainsFunc(columns, func(c ast.ColumnDef) bool { return strings.EqualFold(c.Name, f.Name) }) {
			columns = append(slices.Clip(columns), ast.ColumnDef{Pos: n.Pos, Name: f.Name, Type: f.Type})
		}
	}
	targets, err := targetsOf(columns, listed)
	if err != nil {
		return nil, nil, err
	}
	if wanted := len(slices.DeleteFunc(slices.Clone(targets), func(t planner.Target) bool { return t.Source < 0 })); wanted != len(values) {
		return nil, nil, sqlerr.New(sqlerr.Invalid, "%d values were given for %d columns", len(values), wanted).At(n.Query.Offset())
	}
	for i, target := range targets {
		if target.Source >= 0 {
			targets[i].Source = values[target.Source]
		}
	}
	for _, at := range splits {
		targets = append(targets, planner.Target{Type: given[at].Type, Source: at})
	}
	return columns, targets, nil
}

func targetsOf(columns []ast.ColumnDef, listed []string) ([]planner.Target, error) {
	targets, names := make([]planner.Target, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		if targets[i], names[i] = (planner.Target{Type: c.Type, Source: i, Default: c.Default}), c.Name; listed != nil {
			targets[i].Source = -1
		}
	}
	for source, name := range listed {
		at := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
		if at < 0 {
			return nil, sqlerr.New(sqlerr.UnknownColumn, "unknown column %q%s", name, suggest.Hint(name, names))
		} else if targets[at].Source >= 0 {
			return nil, sqlerr.New(sqlerr.Invalid, "the column %q is listed twice", name)
		}
		targets[at].Source = source
	}
	return targets, nil
}

func countRows(batches []*vector.Batch) (rows int64) {
	for _, b := range batches {
		rows += int64(b.Len)
	}
	return rows
}
