package stream

import (
	"context"
	"fmt"
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// scanner is the formats.MessageSink of its decoder.
type scanner struct {
	table *streamTable
	env   formats.Env
	req   *formats.Request
	// early are the filters on the envelope alone. They run before decoding, so they can step over a bad message.
	early []formats.Filter
	late  formats.Request
	// decoded are the values' columns among the request's.
	decoded  []formats.Column
	decoder  formats.MessageDecoder
	rejected int

	part     Range
	emit     func(*vector.Batch) error
	messages []Message
	values   [][]byte
	run      Run
	// counting holds 0, 1, 2 and so on.
	counting []int32
	envelope []vector.Vector // one for each of the request's columns
	out      vector.Batch
}

func (t *streamTable) NewScanner(env formats.Env, req *formats.Request) table.Scanner {
	env.Zone, env.NamesColumns = t.zone, t.namesColumns
	s := &scanner{table: t, env: env, req: req, envelope: make([]vector.Vector, len(req.Columns))}
	for _, c := range req.Columns {
		if c.Index < len(t.fields) {
			s.decoded = append(s.decoded, c)
		}
	}
	for _, f := range req.Filters {
		if slices.ContainsFunc(f.Columns, func(c int) bool { return req.Columns[c].Index < len(t.fields) }) {
			s.late.Filters = append(s.late.Filters, f)
		} else {
			s.early = append(s.early, f)
		}
	}
	s.run.Sink = s
	return s
}

func (s *scanner) Close() {
	if s.decoder != nil {
		s.decoder.Close()
	}
	s.decoder = nil
}

func (s *scanner) Scan(ctx context.Context, split table.Split, emit func(*vector.Batch) error) (err error) {
	t, whole := s.table, &s.table.ranges[split.Object]
	if s.decoder == nil && t.format != nil {
		if s.decoder, err = Adapt(s.env, t.format, t.layout, t.fields, s.decoded, t.guessed); err != nil {
			return sqlerr.From(err, sqlerr.Invalid).InFile(t.description.URI)
		}
	}
	s.part, s.emit = *whole, emit
	s.part.First.Int, s.part.Last.Int = split.Part.Start, split.Part.End-1
	s.env.Meter.FilesRead.Add(1)
	seen := noTimes
	err = t.read(ctx, s.env, s.part, func(messages []Message) error {
		seen.add(messages)
		s.messages = messages
		if err := s.filterEarly(); err != nil {
			return err
		}
		return s.decode(ctx)
	})
	if s.messages = nil; err == nil && whole.Version != "" && s.part.First.Int == whole.First.Int && s.part.Last.Int == whole.Last.Int {
		s.env.Cache.Put(timesKey(whole), seen, 32)
	}
	clear(s.values[:cap(s.values)])
	return err
}

// positions returns the numbers from first up to end.
func (s *scanner) positions(first, end int) []int32 {
	for len(s.counting) < end {
		s.counting = append(s.counting, int32(len(s.counting)))
	}
	return s.counting[first:end]
}

func (s *scanner) filterEarly() error {
	for _, f := range s.early {
		if len(s.messages) == 0 {
			break
		}
		var arguments []*vector.Vector
		for _, c := range f.Columns {
			arguments = append(arguments, s.fill(c, s.positions(0, len(s.messages))))
		}
		passed, err := f.Select(arguments, len(s.messages))
		if err != nil {
			return err
		}
		for i, at := range passed {
			s.messages[i] = s.messages[at]
		}
		s.messages = s.messages[:len(passed)]
	}
	return nil
}

// decode takes the messages in runs, so that rows keep their order. A tombstone is a row whose value has only NULLs.
func (s *scanner) decode(ctx context.Context) (err error) {
	isBare := func(i int) bool { return s.decoder == nil || s.messages[i].Value == nil }
	for first, end := 0, 0; first < len(s.messages) && err == nil; first = end {
		for s.values = s.values[:0]; end < len(s.messages) && isBare(end) == isBare(first); end++ {
			s.values = append(s.values, s.messages[end].Value)
		}
		if s.run.First = first; !isBare(first) {
			err = s.decoder.Decode(ctx, s.values, &s.run)
			continue
		}
		nulls := vector.Batch{Len: end - first}
		for _, c := range s.decoded {
			nulls.Columns = append(nulls.Columns, vector.Constant(vector.NullValue(c.Type), nulls.Len))
		}
		err = s.Rows(&nulls, s.positions(first, end))
	}
	return err
}

func (s *scanner) Rows(b *vector.Batch, origins []int32) error {
	s.env.Meter.RowsScanned.Add(int64(b.Len))
	s.out.Len, s.out.Columns = b.Len, s.out.Columns[:0]
	decoded := b.Columns
	for i, c := range s.req.Columns {
		if c.Index < len(s.table.fields) {
			s.out.Columns, decoded = append(s.out.Columns, decoded[0]), decoded[1:]
		} else {
			s.out.Columns = append(s.out.Columns, s.fill(i, origins))
		}
	}
	if err := table.Filter(&s.out, &s.late); err != nil || s.out.Len == 0 {
		return err
	}
	return s.emit(&s.out)
}

// fill returns one of the request's columns that is of the envelope, for some messages.
func (s *scanner) fill(column int, messages []int32) *vector.Vector {
	c, v := s.req.Columns[column], &s.envelope[column]
	which := c.Index - len(s.table.fields)
	if which == partitionColumn {
		return vector.Constant(s.part.Partition, len(messages))
	}
	v.Reset(c.Type, len(messages))
	for row, at := range messages {
		switch m := &s.messages[at]; {
		case which == offsetColumn && m.Sequence == "":
			v.Ints[row] = m.Offset
		case which == offsetColumn:
			v.SetString(row, m.Sequence)
		case which == timestampColumn && m.Time >= 0:
			v.Ints[row] = m.Time
		case which == timestampColumn, which == keyColumn && m.Key == nil, which == valueColumn && m.Value == nil:
			v.SetNull(row)
		case row > 0 && at == messages[row-1]: // a message of many rows is not copied for each
			v.Spans[row] = v.Spans[row-1]
		case which == keyColumn:
			v.SetBytes(row, m.Key)
		default:
			v.SetBytes(row, m.Value)
		}
	}
	return v
}

func (s *scanner) Fault(origin int, fault error) error {
	t, e := s.table, *sqlerr.From(fault, sqlerr.BadData)
	d := &t.description
	place := fmt.Sprintf("%s %s, %s %s", d.PartitionWord, s.part.Partition, d.OffsetWord, s.messages[origin].place(d.Offset))
	switch {
	case e.Code == sqlerr.Canceled, e.File != "": // it is not about the message
		return &e
	case e.Code == sqlerr.Changed && t.guessed:
		e.Message += "; inference read a sample of the stream, and sample_size => -1 makes it read all"
	case e.Code != sqlerr.Changed && e.Code != sqlerr.BadData:
	case t.format.Traits().SkipsBad:
		return s.env.Meter.Reject(&s.rejected, func() (string, error) { return fmt.Sprintf("%s, %s: skipped: %s", d.URI, place, e.Message), nil })
	default:
		e.Code, e.Message = sqlerr.BadData, e.Message+"; on_error => 'skip' leaves such records out"
	}
	e.Message = place + ": " + e.Message
	return e.InFile(d.URI)
}
