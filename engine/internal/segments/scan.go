package segments

import (
	"context"
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// adapter fits a request to a segment, which lacks the columns that were added since, and labels a few types otherwise.
type adapter struct {
	// request is for the file.
	request formats.Request
	// positions has the place of each wanted column in request, or -1.
	positions []int
	// afterwards has the filters that the file cannot apply.
	afterwards formats.Request
	// direct says that the file's batches are the table's.
	direct bool
}

func (t *Table) adapt(req *formats.Request, layout formats.Layout) *adapter {
	stored, a := layout.Columns(), &adapter{}
	differs := func(at int) bool {
		index := req.Columns[at].Index
		return index >= len(stored) || !stored[index].Type.Equal(t.columns[index].Type)
	}
	a.direct = true
	for at := range req.Columns {
		a.direct = a.direct && !differs(at)
	}
	if a.direct {
		a.request = *req
		return a
	}
	for at, c := range req.Columns {
		if a.positions = append(a.positions, -1); c.Index >= len(stored) {
			continue
		} else if differs(at) {
			c.Type = stored[c.Index].Type
		}
		c.FilterOnly = false
		a.positions[at], a.request.Columns = len(a.request.Columns), append(a.request.Columns, c)
	}
	for _, f := range req.Filters {
		if slices.ContainsFunc(f.Columns, differs) {
			a.afterwards.Filters = append(a.afterwards.Filters, f)
			continue
		}
		f.Columns, f.Predicate = slices.Clone(f.Columns), a.moved(f.Predicate)
		for i, at := range f.Columns {
			f.Columns[i] = a.positions[at]
		}
		a.request.Filters = append(a.request.Filters, f)
	}
	return a
}

func (a *adapter) moved(e predicate.Expr) predicate.Expr {
	if e.Op != predicate.Unknown && e.Op != predicate.And && e.Op != predicate.Or {
		e.Column = a.positions[e.Column]
	}
	e.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		e.Args[i] = a.moved(arg)
	}
	return e
}

// relabeled returns a view of a flat vector as a type that is stored alike.
func relabeled(v *vector.Vector, t vector.Type) *vector.Vector {
	view := v.Slice(0, v.Len)
	view.Type, view.Children = t, slices.Clone(view.Children)
	for i, child := range view.Children {
		view.Children[i] = relabeled(child, t.Fields[i].Type)
	}
	return view
}

type scanner struct {
	table   *Table
	env     formats.Env
	request *formats.Request
	reader  formats.Scanner

	// These are of the segment that is open.
	segment int
	input   *sources.Input
	*adapter
}

func (t *Table) NewScanner(env formats.Env, req *formats.Request) table.Scanner {
	return &scanner{table: t, env: env, request: req, reader: parquet().NewScanner(env)}
}

func (s *scanner) Scan(ctx context.Context, split table.Split, emit func(*vector.Batch) error) (err error) {
	layout := *s.table.layouts[split.Object].Load()
	if s.input == nil || s.segment != split.Object {
		s.closeSegment()
		if s.input, err = s.table.store.Open(ctx, s.env.Meter, s.table.segments[split.Object].File); err != nil {
			return missing(err)
		}
		s.segment, s.adapter = split.Object, s.table.adapt(s.request, layout)
	}
	var refusal error
	err = s.reader.Scan(ctx, s.input, layout, split.Part, &s.adapter.request, func(b *vector.Batch) error {
		if s.direct {
			refusal = emit(b)
		} else {
			refusal = s.deliver(b, emit)
		}
		return refusal
	})
	if s.input.WasRead() && !s.table.read[s.segment].Swap(true) {
		s.env.Meter.FilesRead.Add(1)
	}
	if refusal != nil {
		return err
	}
	return missing(err)
}

// deliver works in pieces, since a batch without vectors may count a whole row group.
func (s *scanner) deliver(read *vector.Batch, emit func(*vector.Batch) error) error {
	for from := 0; from < read.Len; from += vector.BatchSize {
		piece := read.Slice(from, min(from+vector.BatchSize, read.Len))
		b := &vector.Batch{Len: piece.Len}
		for at, c := range s.request.Columns {
			var v *vector.Vector
			if s.positions[at] < 0 {
				v = vector.Constant(vector.NullValue(c.Type), b.Len)
			} else if v = piece.Columns[s.positions[at]]; !v.Type.Equal(c.Type) {
				v = relabeled(v.Flat(&vector.Vector{}), s.table.columns[c.Index].Type).Members(c.Type)
			}
			b.Columns = append(b.Columns, v)
		}
		if err := table.Filter(b, &s.afterwards); err != nil {
			return err
		} else if b.Len > 0 {
			if err := emit(b); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *scanner) closeSegment() {
	if s.input != nil {
		s.input.Close()
		s.input = nil
	}
}

func (s *scanner) Close() {
	s.reader.Close()
	s.closeSegment()
}
