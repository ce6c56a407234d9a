package rows

import (
	"context"
	"io"
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// messageDecoder is the formats.MessageDecoder of Typed and Untyped. A bad value gives no rows at all.
type messageDecoder struct {
	scanner
	request formats.Request
	origins []int32
	// open returns the decoder of the values that come with one context.
	open   func(ctx context.Context, r *Reader) (Decode, error)
	ctx    context.Context
	decode Decode
	// misfit, if set, says whether the values so far need other columns.
	misfit func() error
}

func newMessageDecoder(env formats.Env, l formats.Layout, columns []formats.Column, skipBad bool) *messageDecoder {
	d := &messageDecoder{scanner: scanner{env: env, skipBad: skipBad, account: record.Account{Memory: env.Meter.Memory}}}
	d.request.Columns = columns
	d.begin(l, &d.request)
	return d
}

func (d *messageDecoder) Close() {
	d.scanner.Close()
	d.account.Release()
}

func (d *messageDecoder) Decode(ctx context.Context, values [][]byte, sink formats.MessageSink) (err error) {
	if d.ctx != ctx {
		if d.decode, err = d.open(ctx, NewReader(ctx, nil, &d.account)); err != nil {
			return err
		}
		d.ctx = ctx
	}
	b := &d.builder
	b.clear()
	d.origins = d.origins[:0]
	for i, value := range values {
		b.mark()
		fault := d.decode(value, b)
		if fault != nil {
			b.takeBack()
		}
		for len(d.origins) < b.len {
			d.origins = append(d.origins, int32(i))
		}
		flush := b.len > 0 && (b.isFull() || i == len(values)-1)
		if d.misfit != nil && (flush || fault != nil) {
			if misfit := d.misfit(); misfit != nil {
				return sink.Fault(i, misfit)
			}
		}
		if fault != nil {
			err = sink.Fault(i, sqlerr.From(fault, sqlerr.BadData))
		}
		if flush && err == nil {
			err = sink.Rows(d.project(&d.request), d.origins)
			b.clear()
			d.origins = d.origins[:0]
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Each calls use for the messages that next finds.
func Each(next Next, use func(Message) error) error {
	for {
		m, err := next()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a truncated value
			return nil
		} else if err != nil {
			return err
		} else if err := use(m); err != nil {
			return err
		}
	}
}

// Traits implements formats.MessageFormat.
func (f *Typed) Traits() formats.MessageTraits { return formats.MessageTraits{SkipsBad: f.SkipBad} }

// InspectMessages implements formats.MessageFormat.
func (f *Typed) InspectMessages(context.Context, formats.Env, string, formats.Values) (formats.Layout, error) {
	return &typedLayout{format: f}, nil
}

// NewDecoder implements formats.MessageFormat.
func (f *Typed) NewDecoder(env formats.Env, l formats.Layout, columns []formats.Column, _ bool) (formats.MessageDecoder, error) {
	d := newMessageDecoder(env, l, columns, f.SkipBad)
	d.open = func(_ context.Context, r *Reader) (Decode, error) {
		decode := f.Decoder()
		if !f.FramesValues {
			return decode, nil
		}
		return func(value []byte, b *Builder) error {
			r.Reset(value)
			return Each(f.Framing(r), func(m Message) error { return decode(m.Data, b) })
		}, nil
	}
	return d, nil
}

// Traits implements formats.MessageFormat.
func (f *Untyped) Traits() formats.MessageTraits { return f.options.Traits() }

// InspectMessages implements formats.MessageFormat.
func (f *Untyped) InspectMessages(ctx context.Context, env formats.Env, _ string, values formats.Values) (formats.Layout, error) {
	if f.options.Columns != nil {
		return &untypedLayout{format: f, columns: f.options.Columns}, nil
	}
	account := &record.Account{Memory: env.Meter.Memory}
	defer account.Release()
	parse, err := f.OpenValues(ctx, NewReader(ctx, nil, account))
	if err != nil {
		return nil, err
	}
	l := &untypedLayout{format: f, shape: &shape{kind: vector.Struct}}
	observe := f.observing(l.shape)
	for batch, err := range values {
		for i := 0; i < len(batch) && err == nil; i++ {
			if err = parse(Message{Data: batch[i], Line: 1}, observe); err != nil && isBad(err) {
				err = nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
	l.columns, l.agreed = f.columnsOf(l.shape), l.shape
	return l, nil
}

// NewDecoder implements formats.MessageFormat. After a sample inference goes on, since a
// value that would change the columns might else be converted to them, or be taken for a bad one.
func (f *Untyped) NewDecoder(env formats.Env, layout formats.Layout, columns []formats.Column, sampled bool) (formats.MessageDecoder, error) {
	l, d := layout.(*untypedLayout), newMessageDecoder(env, layout, columns, f.options.SkipBad)
	root := l.newConverter(env)
	add := func(row []Member) error { return root.addRow(&d.builder, row) }
	if sampled && l.agreed != nil {
		seen := &shape{kind: vector.Struct}
		seen.merge(l.agreed, f.markupRules())
		observe, store := f.observing(seen), add
		add = func(row []Member) error {
			if err := observe(row); err != nil {
				return err
			}
			return store(row)
		}
		d.misfit = func() error {
			for _, c := range f.columnsOf(seen) {
				if !slices.ContainsFunc(l.columns, func(known vector.Field) bool { return known.Name == c.Name && known.Type.Equal(c.Type) }) {
					return sqlerr.New(sqlerr.Changed, "the values up to here make the column %q a %s", c.Name, c.Type)
				}
			}
			return nil
		}
	}
	d.open = func(ctx context.Context, r *Reader) (Decode, error) {
		parse, err := f.OpenValues(ctx, r)
		return func(value []byte, _ *Builder) error { return parse(Message{Data: value, Line: 1}, add) }, err
	}
	return d, nil
}
