package kvir

import (
	"context"
	"errors"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// checker decodes all of an event, so that which events are bad does not depend on the columns that a statement reads.
type checker struct {
	builder
	// declared are the targets of the declared columns, and targets those with their members.
	declared, targets []*target
}

func (s *scanner) newChecker(l *layout) *checker {
	c, root, read := &checker{}, &target{field: l.row}, s.targets
	c.decoder, s.targets = &s.decoder, nil
	root.listMembers()
	for i, f := range l.row.members {
		if f.declared {
			root.addMember(s.newTarget(f, f.typ, l.Columns()[i].Name))
		}
	}
	c.declared, c.targets, s.targets = root.members, s.targets, read
	s.bindings = append(s.bindings, &binding{c.decoder, []*target{root}})
	return c
}

// check returns what is wrong with the current event. A nil checker finds nothing.
func (c *checker) check() error {
	if c == nil {
		return nil
	}
	return c.decodeAll()
}

func (c *checker) decodeAll() (err error) {
	for i := 0; i < len(c.pairs) && err == nil; i++ {
		if v := c.valueOf(c.pairs[i]); v.types == stringType {
			_, err = c.text(v)
		} else if v.types == arrayType {
			_, err = c.array(v)
		}
	}
	c.rendered = c.rendered[:0]
	for i := 0; i < len(c.targets) && err == nil; i++ {
		t := c.targets[i]
		t.cells, t.objects = t.cells[:0], t.objects[:0]
		err = c.gather(t)
	}
	for i := 0; i < len(c.declared) && err == nil; i++ {
		_, err = c.build(c.declared[i], []int32{0})
	}
	return err
}

func (s *scanner) reject(in formats.Input, fault error) error {
	message := sqlerr.From(fault, sqlerr.BadData).Message
	if !sqlerr.Is(fault, sqlerr.BadData) {
		return fault
	} else if !s.format.SkipBad {
		return sqlerr.New(sqlerr.BadData, "%s; on_error => 'skip' leaves such events out", message)
	}
	return s.env.Meter.Reject(&s.rejected, func() (string, error) { return in.URI() + ": skipped: " + message, nil })
}

var errSampleFull = errors.New("the sample is full")

// Sample gives an event's number as its line, and its JSON as its text.
func (s *scanner) Sample(ctx context.Context, in formats.Input, l formats.Layout, limit int) (records []formats.Record, err error) {
	defer s.end()
	var req formats.Request
	for i, f := range l.Columns() {
		req.Columns = append(req.Columns, formats.Column{Index: i, Type: f.Type})
	}
	add := func(r formats.Record) error {
		if r.Line = int(s.decoder.events); s.decoder.fault == nil {
			if raw, err := s.builder.appendObject(nil, rootKey); err == nil {
				r.Raw = string(raw)
			}
		}
		if records = append(records, r); len(records) == limit {
			return errSampleFull
		}
		return s.account.Grow(len(r.Raw) + len(r.Parsed) + len(r.Error))
	}
	if err = s.begin(ctx, in, l.(*layout), &req, true); err == nil {
		s.capacity = 1
		err = s.run(ctx, func(b *vector.Batch) error {
			row := vector.Vector{Type: vector.StructOf(l.Columns()...), Len: b.Len, Children: b.Columns}
			return add(formats.Record{Parsed: string(row.AppendJSON(nil, 0, s.env.Zone))})
		}, func(fault error) error { return add(formats.Record{Error: sqlerr.From(fault, sqlerr.BadData).Message}) })
	}
	if errors.Is(err, errSampleFull) {
		err = nil
	}
	return records, record.InFile(err, in)
}
