package kafka

import (
	"context"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/table/internal/stream"
	"github.com/lakesql/lakesql/vector"
)

// framedDecoder gives each run of values that have one writer to that writer's decoder.
type framedDecoder struct {
	writers  *writers
	layout   *framedLayout
	columns  []formats.Column
	sampled  bool
	decoders map[*writer]formats.MessageDecoder
	payloads [][]byte
	run      stream.Run
}

func (f *framedFormat) NewDecoder(env formats.Env, layout formats.Layout, columns []formats.Column, sampled bool) (formats.MessageDecoder, error) {
	return &framedDecoder{
		writers: f.newWriters(env), layout: layout.(*framedLayout), columns: columns, sampled: sampled, decoders: map[*writer]formats.MessageDecoder{},
	}, nil
}

func (d *framedDecoder) Close() {
	for _, decoder := range d.decoders {
		decoder.Close()
	}
}

func (d *framedDecoder) Decode(ctx context.Context, values [][]byte, sink formats.MessageSink) error {
	var current *writer
	d.payloads, d.run.Sink, d.run.First = d.payloads[:0], sink, 0
	for i, value := range values {
		w, payload, err := d.writers.of(ctx, value)
		if err == nil && w != current && i > 0 {
			err = d.decodeRun(ctx, current)
			d.payloads, d.run.First = d.payloads[:0], i
		}
		if err != nil {
			return err
		}
		current, d.payloads = w, append(d.payloads, payload)
	}
	if current == nil {
		return nil
	}
	return d.decodeRun(ctx, current)
}

func (d *framedDecoder) decodeRun(ctx context.Context, w *writer) (err error) {
	if w.fault != nil {
		for i := 0; i < len(d.payloads) && err == nil; i++ {
			err = d.run.Fault(i, w.fault)
		}
		return err
	}
	if d.decoders[w] == nil {
		format, layout, columns := w.format, w.layout, d.layout.columns
		if w == unframed {
			format, layout = d.writers.json, d.layout.Layout
		} else if d.sampled && !coerce.Fits(vector.StructOf(layout.Columns()...), vector.StructOf(columns...)) {
			return d.run.Fault(0, sqlerr.New(sqlerr.Changed, "the schema %d does not fit the columns", w.id))
		}
		// A member that only a schema has may first occur in JSON here, and must not be passed over.
		env := d.writers.env
		env.NamesColumns = env.NamesColumns && len(d.layout.schemas) == 0
		decoder, err := stream.Adapt(env, format, layout, columns, d.columns, d.sampled)
		if err != nil {
			return d.run.Fault(0, err)
		}
		d.decoders[w] = decoder
	}
	return d.decoders[w].Decode(ctx, d.payloads, &d.run)
}
