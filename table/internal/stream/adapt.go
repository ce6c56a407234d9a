package stream

import (
	"cmp"
	"context"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/vector"
)

// adapter gives a layout's columns the places and types of a table's.
type adapter struct {
	formats.MessageDecoder
	formats.MessageSink
	columns []adapted
	out     vector.Batch
}

type adapted struct {
	field     vector.Field
	from      int // a position among the decoded columns; -1 if the layout lacks it
	converter *coerce.Converter
}

// Adapt returns a decoder of some of fields, which are matched to the layout's by name. One that it lacks is NULL.
func Adapt(env formats.Env, format formats.MessageFormat, layout formats.Layout, fields []vector.Field, columns []formats.Column, sampled bool) (_ formats.MessageDecoder, err error) {
	a, own := &adapter{}, layout.Columns()
	places := coerce.MatchFields(fields, own)
	var read []formats.Column
	for _, c := range columns {
		f, at := fields[c.Index], places[c.Index]
		column := adapted{field: vector.Field{Name: f.Name, Type: c.Type}, from: -1}
		if at >= 0 {
			if !coerce.MayBecome(own[at].Type, f.Type) {
				return nil, sqlerr.New(sqlerr.SchemaConflict, "column %q is declared as %s, and the messages have it as %s", f.Name, f.Type, own[at].Type)
			}
			c.Index, column.from = at, len(read)
			c.Type, column.converter = coerce.NewConverter(c.Type, f.Type, own[at].Type, cmp.Or(env.Zone, time.UTC))
			read = append(read, c)
		}
		a.columns = append(a.columns, column)
	}
	if a.MessageDecoder, err = format.NewDecoder(env, layout, read, sampled); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *adapter) Decode(ctx context.Context, values [][]byte, sink formats.MessageSink) error {
	a.MessageSink = sink
	return a.MessageDecoder.Decode(ctx, values, a)
}

func (a *adapter) Rows(b *vector.Batch, origins []int32) error {
	a.out.Len, a.out.Columns = b.Len, a.out.Columns[:0]
	for _, c := range a.columns {
		if c.from < 0 {
			a.out.Columns = append(a.out.Columns, vector.Constant(vector.NullValue(c.field.Type), b.Len))
			continue
		}
		v, err := c.converter.Convert(b.Columns[c.from])
		if err != nil {
			return a.Fault(int(origins[c.culprit(b.Columns[c.from])]), sqlerr.New(sqlerr.Conversion, "in column %q, %w", c.field.Name, err))
		}
		a.out.Columns = append(a.out.Columns, v)
	}
	return a.MessageSink.Rows(&a.out, origins)
}

// culprit returns the first row that cannot be converted.
func (c *adapted) culprit(v *vector.Vector) (row int) {
	for ; row < v.Len-1; row++ {
		alone := vector.New(v.Type)
		alone.AppendRange(v, row, row+1)
		if _, err := c.converter.Convert(alone); err != nil {
			break
		}
	}
	return row
}

// Run passes on to a sink what comes of some consecutive values, the first of which the sink knows as First.
type Run struct {
	Sink    formats.MessageSink
	First   int
	origins []int32
}

// Rows implements formats.MessageSink.
func (r *Run) Rows(b *vector.Batch, origins []int32) error {
	r.origins = r.origins[:0]
	for _, origin := range origins {
		r.origins = append(r.origins, origin+int32(r.First))
	}
	return r.Sink.Rows(b, r.origins)
}

// Fault implements formats.MessageSink.
func (r *Run) Fault(origin int, err error) error { return r.Sink.Fault(origin+r.First, err) }
