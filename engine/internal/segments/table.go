package segments

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

var parquet = sync.OnceValue(func() formats.InputFormat {
	all := formats.Registered()
	format, _ := all[slices.IndexFunc(all, func(d formats.Definition) bool { return d.Name == parquetFormat })].New(nil) // it has no options to refuse
	return format
})

// Table reads one version of a stored table, or some of its segments, for one statement.
type Table struct {
	store    *state.Store
	stored   *state.Table
	version  string
	columns  []table.Column
	segments []state.RowFile
	objects  []table.Object
	rows     int64

	layouts []atomic.Pointer[formats.Layout]
	// counted and read say what the statement's meter has been told.
	counted atomic.Bool
	read    []atomic.Bool
}

var _ table.Divisible = (*Table)(nil)

// NewTable reads nothing yet.
func NewTable(store *state.Store, stored *state.Table) *Table {
	n := len(stored.Segments)
	t := &Table{store: store, stored: stored, version: "stored " + stored.Version, segments: stored.Segments, layouts: make([]atomic.Pointer[formats.Layout], n), read: make([]atomic.Bool, n)}
	for _, c := range stored.Columns {
		field, _ := c.Field() // the catalog has checked it
		t.columns = append(t.columns, table.Column{Name: field.Name, Type: field.Type})
	}
	for _, s := range stored.Segments {
		// A name is never used again, and stays the same if the state moves.
		t.objects, t.rows = append(t.objects, table.Object{URI: s.Name, Version: "segment", Size: s.Size}), t.rows+s.Rows
	}
	return t
}

// Only returns the description of a table that has just the given segments.
func (t *Table) Only(segments []int) *state.Table {
	only := &state.Table{Version: t.stored.Version, Columns: t.stored.Columns}
	for _, i := range segments {
		only.Segments = append(only.Segments, t.segments[i])
	}
	return only
}

func (t *Table) Columns() []table.Column { return t.columns }
func (t *Table) Version() string         { return t.version }
func (t *Table) Rows() int64             { return t.rows }
func (t *Table) Remote() bool            { return t.store.Objects().Remote() }
func (t *Table) Reading() string         { return "stored segments" }
func (t *Table) Conventions() string     { return "" }
func (t *Table) Grows() bool             { return true }
func (t *Table) Objects() []table.Object { return t.objects }
func (t *Table) Outline(int) []string    { return nil }

func (t *Table) Summary(column int) (all formats.Summary) {
	if column < 0 {
		return all
	}
	bounded, counted := true, true
	for i := range t.segments {
		s, _ := summaryOf(&t.segments[i], column, t.columns[column].Type)
		if all.Nulls += s.Nulls; s.Nulls == t.segments[i].Rows {
			continue
		}
		bounded, counted, all.Distinct = bounded && s.HasBounds, counted && s.Distinct > 0, max(all.Distinct, s.Distinct)
		if bounded && (!all.HasBounds || s.Min.Compare(all.Min) < 0) {
			all.Min = s.Min
		}
		if bounded && (!all.HasBounds || s.Max.Compare(all.Max) > 0) {
			all.Max = s.Max
		}
		all.HasBounds = bounded
	}
	if !counted {
		all.Distinct = 0
	}
	return all
}

// Judge answers from the manifest alone.
func (t *Table) Judge(_ context.Context, _ formats.Env, req *formats.Request, wanted []bool) ([][]predicate.Verdict, error) {
	verdicts := make([][]predicate.Verdict, len(t.segments))
	for i := range t.segments {
		if wanted[i] {
			verdicts[i] = t.judge(i, req)
		}
	}
	return verdicts, nil
}

func (t *Table) judge(segment int, req *formats.Request) []predicate.Verdict {
	stats := func(column int, path []string) predicate.Stats {
		at := req.Columns[column].Index
		if at < 0 || len(path) > 0 && at < t.segments[segment].Columns {
			return predicate.Stats{}
		}
		return statsOf(&t.segments[segment], at, t.columns[at].Type)
	}
	verdicts := make([]predicate.Verdict, len(req.Filters))
	for i := range req.Filters {
		verdicts[i] = req.Filters[i].Predicate.Prune(stats)
	}
	return verdicts
}

func (t *Table) Splits(ctx context.Context, env formats.Env, req *formats.Request) ([]table.Split, error) {
	return t.SplitsOf(ctx, env, req, slices.Repeat([]bool{true}, len(t.segments)))
}

func (t *Table) SplitsOf(ctx context.Context, env formats.Env, req *formats.Request, wanted []bool) (splits []table.Split, _ error) {
	if !t.counted.Swap(true) {
		env.Meter.FilesTotal.Add(int64(len(t.segments)))
	}
	var chosen []int
	for i := range t.segments {
		if wanted[i] && (env.NoSkipping || !slices.Contains(t.judge(i, req), predicate.None)) {
			chosen = append(chosen, i)
		}
	}
	if err := t.store.Objects().Each(ctx, len(chosen), func(ctx context.Context, i int) error { return t.inspect(ctx, env, chosen[i]) }); err != nil {
		return nil, err
	}
	for _, i := range chosen {
		layout := *t.layouts[i].Load()
		for _, part := range layout.Splits(env, &t.adapt(req, layout).request) {
			splits = append(splits, table.Split{Object: i, Part: part})
		}
	}
	return splits, nil
}

// inspect gets a segment's layout, and holds it to what the manifest says.
func (t *Table) inspect(ctx context.Context, env formats.Env, segment int) error {
	s := &t.segments[segment]
	key := cache.Key{Kind: "segment", ID: s.Name}
	if t.layouts[segment].Load() != nil {
		return nil
	} else if kept, ok := env.Cache.Get(key); ok {
		t.layouts[segment].Store(new(kept.(formats.Layout)))
		return nil
	}
	in, err := t.store.Open(ctx, env.Meter, s.File)
	if err != nil {
		return missing(err)
	}
	defer in.Close()
	layout, err := parquet().Inspect(ctx, env, in)
	if err != nil {
		return missing(err)
	}
	if s.Columns > len(t.columns) || layout.(formats.Summarizer).Rows() != s.Rows ||
		!slices.EqualFunc(layout.Columns(), t.columns[:s.Columns], func(f vector.Field, c table.Column) bool { return holds(f.Type, c.Type) }) {
		return sqlerr.New(sqlerr.BadData, "the segment does not have the rows and columns that the manifest gives it").InFile(in.URI())
	}
	t.layouts[segment].Store(&layout)
	env.Cache.Put(key, layout, layout.MemorySize())
	return nil
}

// holds reports whether a file's type is the one that a table's is written as.
func holds(stored, wanted vector.Type) bool {
	if wanted.Kind == vector.HugeInt || wanted.Kind == vector.Interval {
		return stored.Equal(vector.DecimalOf(vector.MaxDecimal, 0))
	} else if !wanted.IsNested() {
		return stored.Equal(wanted)
	}
	return stored.Kind == wanted.Kind && slices.EqualFunc(stored.Fields, wanted.Fields, func(a, b vector.Field) bool { return holds(a.Type, b.Type) })
}

// missing explains the error for a segment that is not there.
func missing(err error) error {
	if !sqlerr.Is(err, sqlerr.NotFound) {
		return err
	}
	explained := *sqlerr.From(err, sqlerr.NotFound)
	explained.Code, explained.Message = sqlerr.BadData, "a segment of a stored table is missing; restore it from a backup"
	return &explained
}
