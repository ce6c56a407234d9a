package files

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
)

// fileTable is the table.Table over a listing.
type fileTable struct {
	*schema
	listing   *Listing
	inspector inspector
	members   []member
	remote    bool
	// guessed says that a sample of some file gave its columns.
	guessed   bool
	zone      *time.Location
	rows      int64
	summaries sync.Map // of formats.Summary, by column
	// deletes has those that have been read, by the *logged.File or *logged.Equalities that they are of.
	deletes sync.Map
	// countedIn is the statement whose FilesTotal includes these files.
	countedIn atomic.Pointer[meter.Meter]

	opening sync.Mutex
	// identified says that the table's formats are known. With declared columns, that waits for the first scan.
	identified  bool
	lastShape   atomic.Pointer[shape]
	listObjects sync.Once
	objects     []table.Object

	listConventions sync.Once
	conventions     string
}

// member is one file of a table.
type member struct {
	*file
	contents
	// own is the layout as the file alone suggests it, before its types are reconciled with the others'.
	own formats.Layout
	// deferred says that outline made it needless to inspect the file for the table's columns. opened is set once it has been.
	deferred bool
	outline  []string
	opened   *contents
	// countedIn is the statement whose FilesRead includes this file.
	countedIn atomic.Pointer[meter.Meter]
}

// contents is what inspecting a file gives. It is empty for the files past a sample, and for those that are no data.
type contents struct {
	format *formats.Definition
	layout formats.Layout
	shape  *shape
}

// Open reads the files' layouts, or takes them from the cache, and merges their columns.
func (l *Listing) Open(ctx context.Context, env formats.Env) (table.Table, error) {
	return l.OpenOutlined(ctx, env, nil)
}

// OpenOutlined is Open, but leaves unread the files whose outlines show that others have all their columns.
func (l *Listing) OpenOutlined(ctx context.Context, env formats.Env, outlines Outlines) (table.Table, error) {
	if l.provided != nil {
		return l.provided.Open(ctx, env)
	}
	t := &fileTable{listing: l, zone: env.Zone, inspector: inspector{options: &l.options, inference: l.inference()}, members: make([]member, len(l.files))}
	for i := range l.files {
		t.members[i].file = &l.files[i]
	}
	if l.snapshot != nil {
		return t.openLogged(ctx, env)
	} else if l.options.declared != nil {
		if err := cmp.Or(l.checkTimeColumn(l.options.declared), t.takeDeclared()); err != nil {
			return nil, err
		}
		return t, nil
	}
	t.deferRedundant(outlines)
	if err := t.inspect(ctx, env); err != nil {
		return nil, l.lake.noticeChange(err)
	}
	if err := t.reconcile(env); err != nil {
		return nil, err
	}
	var err error
	if t.schema, err = mergeSchemas(t.members, l); err != nil {
		return nil, err
	}
	if err := l.checkTimeColumn(t.fields); err != nil {
		return nil, err
	}
	t.typeEmptyColumns(env)
	if err := t.placeColumns(); err != nil {
		return nil, err
	}
	t.describeColumns()
	if l.options.sampleRecords != nil {
		return t.sample(ctx, env, *l.options.sampleRecords)
	}
	if l.noRows {
		t.members = nil
	}
	t.rows = t.estimateRows()
	return t, nil
}

// inspected returns how many of the files Open looks at.
func (l *Listing) inspected() int {
	if l.sampled {
		return sampleFiles
	}
	return len(l.files)
}

// slowestStore returns the store that says how many files to work on at once.
func (l *Listing) slowestStore() *sources.Store {
	return l.files[max(0, slices.IndexFunc(l.files, func(f file) bool { return f.store.Remote() }))].store
}

// identifyAll finds out which formats the table has.
func (t *fileTable) identifyAll(ctx context.Context, env formats.Env) ([]identity, error) {
	members := t.members[:t.listing.inspected()]
	identities := make([]identity, len(members))
	err := t.listing.slowestStore().Each(ctx, len(members), func(ctx context.Context, i int) (err error) {
		if !members[i].deferred || t.listing.options.declared != nil {
			identities[i], err = t.inspector.identify(ctx, env, members[i].file)
		}
		return err
	})
	if t.identified = err == nil; t.identified {
		t.inspector.note(members, identities)
	}
	return identities, err
}

func (t *fileTable) inspect(ctx context.Context, env formats.Env) error {
	store, members := t.listing.slowestStore(), t.members[:t.listing.inspected()]
	t.remote = store.Remote()
	identities, err := t.identifyAll(ctx, env)
	if err != nil {
		return err
	}
	for i := range members {
		if !members[i].deferred {
			members[i].format = t.inspector.admit(env, members[i].file, identities[i])
		}
	}
	if len(t.inspector.present) == 0 {
		return unrecognized(members[0].file)
	}
	return store.Each(ctx, len(members), func(ctx context.Context, i int) (err error) {
		if m := &members[i]; m.format != nil && !m.deferred {
			m.layout, err = t.inspector.layout(ctx, env, m.file, m.format)
			m.own = m.layout
		}
		return err
	})
}

func (t *fileTable) placeColumns() error {
	var previous *member
	for i := range t.members {
		m := &t.members[i]
		if len(t.listing.options.partitionTypes) > 0 {
			if err := t.checkPartitions(m.file); err != nil {
				return err
			}
		}
		if m.layout == nil {
			continue
		}
		fields := m.layout.Columns()
		if previous != nil && sameFields(fields, previous.shape.fields) &&
			slices.EqualFunc(m.partitions, previous.partitions, func(a, b partition) bool { return a.key == b.key }) {
			m.shape = previous.shape
			continue
		}
		var misfit int
		if m.shape, misfit = t.shapeOf(m.file, fields); misfit >= 0 {
			return conflictAmong(t.members, m, fields[misfit])
		}
		previous = m
	}
	return nil
}

// inspectLate inspects a file past the sample. It gives no layout for one that is no data.
func (t *fileTable) inspectLate(ctx context.Context, env formats.Env, f *file) (c contents, err error) {
	id, err := t.inspector.identify(ctx, env, f)
	if err != nil {
		return c, err
	}
	if c.format = t.inspector.admit(env, f, id); c.format == nil {
		return c, nil
	} else if t.declared {
		return t.inspectDeclared(ctx, env, f, c.format)
	}
	if c.layout, err = t.inspector.layout(ctx, env, f, c.format); err != nil {
		return c, err
	}
	if c.layout, err = t.reconcileLate(env, c); err != nil {
		return c, err
	}
	var misfit int
	if c.shape, misfit = t.shapeOf(f, c.layout.Columns()); misfit >= 0 {
		return c, sqlerr.New(sqlerr.Changed, "column %q does not fit the columns that the table's other files gave it",
			c.layout.Columns()[misfit].Name).InFile(f.URI)
	}
	return c, nil
}

func (t *fileTable) Columns() []table.Column { return t.columns }

func (t *fileTable) Version() string { return t.listing.version }

func (t *fileTable) Rows() int64 { return t.rows }

func (t *fileTable) Remote() bool { return t.remote }

func (t *fileTable) Splits(ctx context.Context, env formats.Env, req *formats.Request) ([]table.Split, error) {
	return t.SplitsOf(ctx, env, req, slices.Repeat([]bool{true}, len(t.members)))
}

// SplitsOf gives a file past the sample one split, which stands for all of it.
func (t *fileTable) SplitsOf(ctx context.Context, env formats.Env, req *formats.Request, wanted []bool) ([]table.Split, error) {
	read := func(i int) bool { return wanted[i] && (env.NoSkipping || !t.pathRulesOut(t.members[i].file, req)) }
	if err := t.open(ctx, env, read); err != nil {
		return nil, err
	}
	if t.countedIn.Swap(env.Meter) != env.Meter {
		env.Meter.FilesTotal.Add(int64(len(t.members)))
	}
	var splits []table.Split
	var p *projection
	for i := range t.members {
		if err := ctx.Err(); err != nil {
			return nil, sqlerr.From(err, sqlerr.Canceled)
		}
		if !read(i) { // another scan may be opening it
			continue
		}
		switch m := t.members[i].known(); {
		case i >= t.listing.inspected():
			splits = append(splits, table.Split{Object: i})
		case m.layout != nil:
			if p == nil || p.shape != m.shape {
				p = t.project(req, m.shape)
			}
			p.moveTo(t.members[i].file)
			fileRequest := formats.Request{Columns: p.fileColumns, Filters: make([]formats.Filter, len(req.Filters))}
			for j := range req.Filters {
				fileRequest.Filters[j] = p.translate(&req.Filters[j])
			}
			for _, part := range m.layout.Splits(env, &fileRequest) {
				splits = append(splits, table.Split{Object: i, Part: part})
			}
		}
	}
	return splits, nil
}

// pathRulesOut reports whether a file's partition values, its name or its statistics in a log fail a filter.
func (t *fileTable) pathRulesOut(f *file, req *formats.Request) bool {
	stats := t.pathStats(f, req)
	return slices.ContainsFunc(req.Filters, func(f formats.Filter) bool { return f.Predicate.Prune(stats) == predicate.None })
}

func (t *fileTable) pathStats(f *file, req *formats.Request) func(int, []string) predicate.Stats {
	return func(column int, path []string) predicate.Stats {
		if value, ok := t.constant(f, req.Columns[column].Index); ok {
			return constantStats(value)
		}
		return t.loggedStats(f, req.Columns[column].Index, path)
	}
}
