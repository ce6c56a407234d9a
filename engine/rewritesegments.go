package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// mayRewrite checks that the user may do more to a stored table than add rows.
func (st *statement) mayRewrite(o *catalog.Object) error {
	if err := st.mayChange(ast.Named{Kind: ast.TableObject, Name: []string{o.Name}}); err != nil || st.user.IsAdmin() {
		return err
	}
	if slices.ContainsFunc(st.catalog.Access.Policies, func(p access.Policy) bool { return p.On.Is(access.Table{Database: database, Name: o.Name}) }) {
		return sqlerr.New(sqlerr.Denied, "only an admin may do this to a table that has a policy")
	}
	return nil
}

// onlyTable is a catalog in which every name is one table.
type onlyTable struct{ table.Table }

func (c onlyTable) Lookup(planner.Ref) (planner.Relation, error) {
	return planner.Relation{Table: c.Table}, nil
}

// draftOver plans a SELECT, whose FROM it fills in, over some segments.
func (s *staged) draftOver(part *state.Table, rows ast.Select, order []ast.OrderItem) (*planner.Draft, error) {
	rows.Pos = ast.Pos(s.Statement.Offset())
	rows.From = []ast.TableExpr{&ast.TableName{Pos: rows.Pos, Parts: []string{s.table}}}
	return planner.Begin(planner.Request{
		Query: &ast.Query{Pos: rows.Pos, Body: &rows, OrderBy: order}, Catalog: onlyTable{segments.NewTable(s.engine.catalog.Store, part)},
		Settings: &s.functions, Params: s.params, NullsFirst: s.settings.nullsFirst,
	})
}

// rewrite stores anew those rows of some segments that pass a condition, which may be nil.
// The segments have one split. They keep it, their bloom filters, and as much of an order as they share.
func (s *staged) rewrite(part *state.Table, where ast.Expr, options segments.Options) (*segments.Writer, []state.RowFile, error) {
	shared := part.Segments[0].Order
	options.Bloom, options.FewestFiles = slices.Clone(options.Bloom), true
	for _, segment := range part.Segments {
		for len(shared) > len(segment.Order) || !slices.Equal(shared, segment.Order[:len(shared)]) {
			shared = shared[:len(shared)-1]
		}
		for _, at := range segment.Bloom {
			if name := part.Columns[at].Name; !slices.ContainsFunc(options.Bloom, func(other string) bool { return access.Same(name, other) }) {
				options.Bloom = append(options.Bloom, name)
			}
		}
	}
	var order []ast.OrderItem
	for _, key := range shared {
		item := ast.OrderItem{Expr: &ast.Name{Parts: []string{part.Columns[key.Column].Name}}, Desc: key.Desc, Nulls: ast.NullsLast}
		if key.NullsFirst {
			item.Nulls = ast.NullsFirst
		}
		order = append(order, item)
	}
	d, err := s.draftOver(part, ast.Select{Items: []ast.SelectItem{{Expr: &ast.Star{}}}, Where: where}, order)
	if err != nil {
		return nil, nil, err
	}
	w, err := s.write(d, definitionsOf(fieldsOf(d.Plan), 0), options)
	if err != nil {
		return nil, nil, err
	}
	written := w.Segments()
	for i := range written {
		written[i].Split = part.Segments[0].Split
	}
	return w, written, nil
}

// replacement takes the rows that pass a condition out of a table. It looks at each segment once, so
// that it can be applied again, cheaply, to whatever other writers have made of the table meanwhile.
type replacement struct {
	*staged
	condition ast.Expr
	options   segments.Options
	// remainders has what is left of each segment, by its name, and touched the names of those that lose rows.
	remainders map[string][]state.RowFile
	touched    map[string]bool
	// read, if set, is the version of the table that the new rows were computed from.
	read *state.Table
}

func (s *staged) newReplacement(condition ast.Expr, columns []ast.ColumnDef, options segments.Options) (*replacement, error) {
	r := &replacement{staged: s, condition: condition, options: options, remainders: map[string][]state.RowFile{}, touched: map[string]bool{}}
	refusal := sqlerr.New(sqlerr.Invalid, "the condition of REPLACE WHERE cannot read a table or a variable, or call a function such as random()").At(condition.Offset())
	if usageOfExprs(condition).readsOutside {
		return nil, refusal
	}
	d, err := r.matching(state.NewTable(storedColumns(columns), nil))
	if err == nil && plan.Volatile(d.Node) {
		return nil, refusal
	}
	return r, err
}

func (r *replacement) matching(part *state.Table) (*planner.Draft, error) {
	return r.draftOver(part, ast.Select{Items: []ast.SelectItem{{Expr: &ast.Call{Name: "count"}}}, Where: r.condition}, nil)
}

// apply returns the segments of t without the rows that pass the condition.
func (r *replacement) apply(t *state.Table) (kept []state.RowFile, _ error) {
	for _, segment := range t.Segments {
		if _, known := r.remainders[segment.Name]; !known {
			remainder, err := r.remainder(state.NewTable(t.Columns, []state.RowFile{segment}))
			if err != nil {
				return nil, err
			}
			r.remainders[segment.Name] = remainder
		}
		kept = append(kept, r.remainders[segment.Name]...)
	}
	if r.read != nil && !slices.Equal(r.touchedIn(r.read), r.touchedIn(t)) {
		// Rows that the query never saw would be lost, or rows that are gone would come back.
		return nil, sqlerr.New(sqlerr.Changed, "the rows to be replaced, which the statement also reads, were changed meanwhile")
	}
	return kept, nil
}

func (r *replacement) touchedIn(t *state.Table) (names []string) {
	for _, segment := range t.Segments {
		if r.touched[segment.Name] {
			names = append(names, segment.Name)
		}
	}
	return names
}

// remainder reads nothing of a segment that its statistics rule out.
func (r *replacement) remainder(part *state.Table) ([]state.RowFile, error) {
	d, err := r.matching(part)
	if err != nil {
		return nil, err
	}
	var matches int64
	err = r.run(r.ctx, d.Finish(), nil, func(_ context.Context, b *vector.Batch) error {
		matches = b.Columns[0].Value(0).Int
		return nil
	})
	if r.touched[part.Segments[0].Name] = matches > 0; err != nil || matches == part.Segments[0].Rows {
		return nil, err
	} else if matches == 0 {
		return part.Segments, nil
	}
	truth := func(text string) ast.Expr { return &ast.Literal{Kind: ast.BoolLiteral, Text: text} }
	_, written, err := r.rewrite(part, &ast.Case{Whens: []ast.When{{Condition: r.condition, Result: truth("false")}}, Else: truth("true")}, r.options)
	return written, err
}

// merge is some segments, and those that hold the same rows in their place.
type merge struct {
	old, merged []state.RowFile
	files       []*segments.File
}

// planMerges groups by their split the segments that do not have the wanted size, where that makes fewer or smaller ones.
func planMerges(all []state.RowFile, maxRows int64) (merges []*merge) {
	bySplit := map[string]*merge{}
	for _, segment := range all {
		if segment.Rows == maxRows {
			continue
		} else if bySplit[segment.Split] == nil {
			bySplit[segment.Split] = &merge{}
			merges = append(merges, bySplit[segment.Split])
		}
		bySplit[segment.Split].old = append(bySplit[segment.Split].old, segment)
	}
	return slices.DeleteFunc(merges, func(m *merge) bool {
		var rows, largest int64
		for _, segment := range m.old {
			rows, largest = rows+segment.Rows, max(largest, segment.Rows)
		}
		return largest < maxRows && (rows-1)/maxRows+1 == int64(len(m.old))
	})
}

// optimize merges segments. It drops a merge if another writer has replaced any of its segments first.
func (st *statement) optimize(n *ast.Optimize) (_ *Result, err error) {
	options, err := st.writeOptions(n.Options, segments.OptimizeOptions)
	if err != nil {
		return nil, err
	}
	o, err := st.findOwn(n.Named)
	if err == nil {
		err = cmp.Or(checkKept(o), st.mayRewrite(o))
	}
	if err != nil || o.Stored == nil { // a table in memory has no segments
		return filesResult(options.ReturnFiles, nil), err
	}
	s := &staged{statement: st, table: o.Name}
	defer func() { err = s.settle(err) }()
	merges := planMerges(o.Stored.Segments, cmp.Or(options.MaxRows, segments.SegmentRows))
	for _, m := range merges {
		w, merged, err := s.rewrite(state.NewTable(o.Stored.Columns, m.old), nil, *options)
		if err != nil {
			return nil, err
		}
		m.merged, m.files = merged, w.Files
	}
	var files []*segments.File
	dropped := false
	err = st.engine.catalog.Commit(st.ctx, &st.meter, func(next *state.Manifest) error {
		entry := next.ByID(o.ID)
		if entry == nil {
			return sqlerr.New(sqlerr.Changed, "the table %q was dropped or replaced meanwhile", o.Name)
		}
		present, successors := map[string]bool{}, map[string][]state.RowFile{}
		for _, segment := range entry.Stored.Segments {
			present[segment.Name], successors[segment.Name] = true, []state.RowFile{segment}
		}
		files, dropped, s.named = nil, false, nil
		for _, m := range merges {
			if slices.ContainsFunc(m.old, func(old state.RowFile) bool { return !present[old.Name] }) {
				dropped = true
				continue
			}
			for _, old := range m.old {
				successors[old.Name] = nil
			}
			successors[m.old[0].Name], files = m.merged, append(files, m.files...)
		}
		if files == nil {
			return state.ErrUnchanged
		}
		for _, segment := range entry.Stored.Segments {
			s.named = append(s.named, successors[segment.Name]...)
		}
		catalog.Store(entry, state.NewTable(entry.Stored.Columns, s.named))
		return nil
	})
	if dropped {
		st.notes.Warn("another writer replaced some segments meanwhile, so not all were merged")
	}
	return filesResult(options.ReturnFiles, files), err
}
