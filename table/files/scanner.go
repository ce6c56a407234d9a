package files

import (
	"context"
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/table/internal/logged"
	"github.com/lakesql/lakesql/vector"
)

// scanner reads a table's splits for one worker. It keeps one file open.
type scanner struct {
	table   *fileTable
	env     formats.Env
	request *formats.Request
	readers map[string]formats.Scanner // by format

	// The current file.
	member     *member
	contents   contents
	input      *sources.Input
	projection *projection
	plan       *filterPlan

	batch vector.Batch
	sieve sieve
}

func (t *fileTable) NewScanner(env formats.Env, req *formats.Request) table.Scanner {
	if t.snapshot != nil && slices.ContainsFunc(t.snapshot.Files, (*logged.File).HasDeletes) {
		return &deletingScanner{table: t, env: env, request: req, plain: t.newScanner(env, req), scanners: map[string]table.Scanner{}}
	}
	return t.newScanner(env, req)
}

func (t *fileTable) newScanner(env formats.Env, req *formats.Request) table.Scanner {
	env.NamesColumns, env.Zone = t.listing.namesColumns || t.declared, t.zone
	return &scanner{table: t, env: env, request: req, readers: map[string]formats.Scanner{}}
}

func (s *scanner) Scan(ctx context.Context, split table.Split, emit func(*vector.Batch) error) error {
	return s.table.listing.lake.noticeChange(s.scan(ctx, split, emit))
}

func (s *scanner) scan(ctx context.Context, split table.Split, emit func(*vector.Batch) error) error {
	if split.Object < 0 || split.Object >= len(s.table.members) {
		return sqlerr.New(sqlerr.Internal, "a split names file %d of %d", split.Object, len(s.table.members))
	}
	late := split.Object >= s.table.listing.inspected()
	if m := &s.table.members[split.Object]; m != s.member {
		if err := s.moveTo(ctx, m, late); err != nil {
			return err
		}
	}
	if s.contents.layout == nil {
		return nil
	}
	if passes, err := s.plan.prepare(); err != nil || !passes {
		return err
	}
	parts := []formats.Split{split.Part}
	if late {
		parts = s.contents.layout.Splits(s.env, &s.plan.request)
	}
	deliver := emit
	if !s.projection.direct || len(s.plan.afterwards) > 0 {
		deliver = func(b *vector.Batch) error { return s.deliver(ctx, b, emit) }
	}
	defer s.countRead()
	for _, part := range parts {
		err := s.readers[s.contents.format.Name].Scan(ctx, s.input, s.contents.layout, part, &s.plan.request, deliver)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) countRead() {
	if m := s.env.Meter; s.input.WasRead() && s.member.countedIn.Swap(m) != m {
		m.FilesRead.Add(1)
	}
}

func (s *scanner) moveTo(ctx context.Context, m *member, late bool) (err error) {
	s.closeFile()
	if s.contents = m.known(); late {
		if s.contents, err = s.table.inspectLate(ctx, s.env, m.file); err != nil {
			return err
		}
	}
	if s.contents.layout == nil {
		return nil
	}
	format := s.contents.format
	if s.readers[format.Name] == nil {
		reader, err := s.table.inspector.reader(format)
		if err != nil {
			return err
		}
		s.readers[format.Name] = reader.NewScanner(s.env)
	}
	_, filtering := s.readers[format.Name].(formats.FilteringScanner)
	if s.projection == nil || s.projection.shape != s.contents.shape || s.plan.filtering != filtering {
		s.projection = s.table.project(s.request, s.contents.shape)
		s.plan = newFilterPlan(s.projection, filtering, s.convert)
	}
	s.projection.moveTo(m.file)
	s.member, s.input = m, m.store.Input(s.env.Meter, m.Object)
	return nil
}

// deliver turns one of the file's batches into the table's. One without vectors
// may count a whole row group, which is too many rows to give constants to at once.
func (s *scanner) deliver(ctx context.Context, b *vector.Batch, emit func(*vector.Batch) error) error {
	if slices.ContainsFunc(s.plan.request.Columns, func(c formats.Column) bool { return !c.FilterOnly }) {
		return s.deliverRows(b, b.Len, emit)
	}
	for left := b.Len; left > 0; left -= vector.BatchSize {
		if err := ctx.Err(); err != nil {
			return sqlerr.From(err, sqlerr.Canceled)
		}
		if err := s.deliverRows(b, min(left, vector.BatchSize), emit); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) deliverRows(b *vector.Batch, n int, emit func(*vector.Batch) error) (err error) {
	s.batch.Len, s.batch.Columns = n, s.batch.Columns[:0]
	for i := range s.projection.origins {
		var v *vector.Vector
		switch o := &s.projection.origins[i]; {
		case o.position < 0:
			v = o.repeated(n)
		case !s.plan.request.Columns[o.position].FilterOnly:
			if v, err = s.convert(i, o.converter, b.Columns[o.position]); err != nil {
				return err
			}
		}
		s.batch.Columns = append(s.batch.Columns, v)
	}
	passed, err := s.sieve.apply(&s.batch, s.request, s.plan.afterwards)
	if err != nil || passed.Len == 0 {
		return err
	}
	return emit(passed)
}

// convert widens one of the request's columns, and blames a value that would change on its file, or the two that disagree.
func (s *scanner) convert(column int, c *coerce.Converter, v *vector.Vector) (*vector.Vector, error) {
	out, err := c.Convert(v)
	if err == nil {
		return out, nil
	}
	index := s.request.Columns[column].Index
	if s.table.declared {
		return nil, sqlerr.New(sqlerr.Conversion, "in column %q, %s", s.table.fields[index].Name, err.Error()).InFile(s.member.URI)
	}
	own := s.contents.shape.fields[s.contents.shape.positions[index]]
	conflict := sqlerr.From(conflictAmong(s.table.members, s.member, own), sqlerr.SchemaConflict)
	conflict.Message += ", and " + err.Error()
	return nil, conflict
}

func (s *scanner) closeFile() {
	if s.input != nil {
		s.input.Close()
	}
	s.member, s.input = nil, nil
}

func (s *scanner) Close() {
	for _, reader := range s.readers {
		reader.Close()
	}
	clear(s.readers)
	s.closeFile()
}
