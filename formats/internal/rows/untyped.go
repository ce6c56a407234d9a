package rows

import (
	"context"
	"io"
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/formats/internal/scalar"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Member is a named value of a row. The Items of a list may differ in type, and its Type need give only the Kind.
// So too for a struct, whose Type.Fields need give only the names.
type Member struct {
	Name  string
	Value vector.Value
}

// Parse yields the rows of one message, and returns yield's error. It may reuse a row once yield returns.
// Its errors are those of Cursor.Append.
type Parse func(m Message, yield func(row []Member) error) error

// Untyped is a format whose records name their own values. Unless columns are declared, it infers them from every record.
type Untyped struct {
	// Open starts on a stream. It is called once for inference, and once for each scan.
	Open func(ctx context.Context, env formats.Env, r *Reader) (Next, Parse, error)
	// OpenValues is Open for a stream's values, each of which Parse gets whole. It may use r to read one.
	OpenValues func(ctx context.Context, r *Reader) (Parse, error)
	// Markup says that every scalar is text whose type is to be inferred, and that values are made by Element.
	Markup bool
	// IfEmpty, if set, is a warning for a table in which inference finds no column.
	IfEmpty string

	options record.Options
	rules   scalar.Rules
}

// ReadOptions takes columns, types, on_error and the like.
func (f *Untyped) ReadOptions(s *option.Set) {
	f.options.ReadColumns(s)
	f.options.ReadRecords(s)
	f.rules.Verbatim = true
	f.rules.ReadDateOptions(s)
}

// NewScanner implements formats.InputFormat.
func (f *Untyped) NewScanner(env formats.Env) formats.Scanner {
	return NewScanner(env, f.options.SkipBad)
}

// Inspect leaves damage for a scan to report, unless no row comes before it.
func (f *Untyped) Inspect(ctx context.Context, env formats.Env, in formats.Input) (formats.Layout, error) {
	if f.options.Columns != nil {
		return &untypedLayout{format: f, columns: f.options.Columns, rows: in.Size()/assumedRecordBytes + 1}, nil
	}
	account := &record.Account{Memory: env.Meter.Memory}
	defer account.Release()
	c, parse, err := f.open(ctx, env, in, account)
	if err != nil {
		return nil, record.InFile(err, in)
	}
	defer c.Close()
	l := &untypedLayout{format: f, shape: &shape{kind: vector.Struct}}
	if err := l.survey(ctx, c, parse); err != nil && (l.rows == 0 || !isBad(err)) {
		return nil, record.InFile(c.Place().locate(err), in)
	}
	l.columns = f.columnsOf(l.shape)
	return l, nil
}

func (f *Untyped) open(ctx context.Context, env formats.Env, in formats.Input, account *record.Account) (c *messages, parse Parse, err error) {
	if c, err = openMessages(ctx, env, in, account); err != nil {
		return nil, nil, err
	}
	if c.next, parse, err = f.Open(ctx, env, c.reader); err != nil {
		c.Close()
		return nil, nil, sqlerr.From(err, sqlerr.BadData)
	}
	return c, parse, nil
}

func (f *Untyped) markupRules() *scalar.Rules {
	if !f.Markup {
		return nil
	}
	return &f.rules
}

func (f *Untyped) columnsOf(s *shape) []vector.Field {
	columns := s.fields(f.markupRules())
	for _, declared := range f.options.Types {
		if at := vector.FindField(columns, declared.Name); at >= 0 {
			columns[at].Type = declared.Type
		} else {
			columns = append(columns, declared)
		}
	}
	return columns
}

// Reconcile gives every file the columns of them all.
func (f *Untyped) Reconcile(env formats.Env, layouts []formats.Layout, _ []vector.Field) ([]formats.Layout, error) {
	if f.options.Columns != nil {
		return layouts, nil
	}
	all := &shape{kind: vector.Struct}
	for _, l := range layouts {
		all.merge(l.(*untypedLayout).shape, f.markupRules())
	}
	if all.count() > MaxColumns {
		return nil, ErrTooWide
	} else if len(all.names) == 0 && f.IfEmpty != "" {
		env.Meter.Warn(f.IfEmpty)
	}
	columns, layouts := f.columnsOf(all), slices.Clone(layouts)
	for i, l := range layouts {
		agreed := *l.(*untypedLayout)
		agreed.columns, agreed.agreed, layouts[i] = columns, all, &agreed
	}
	return layouts, nil
}

type untypedLayout struct {
	format  *Untyped
	shape   *shape // nil if the columns are declared
	agreed  *shape // what columns come from
	columns []vector.Field
	rows    int64
}

// observing returns a function that adds rows to a shape.
func (f *Untyped) observing(s *shape) func(row []Member) error {
	o := observer{rules: f.markupRules()}
	return func(row []Member) error {
		for i := range row {
			if err := o.observeMember(s, row[i].Name, &row[i].Value, 0); err != nil {
				return err
			}
		}
		return nil
	}
}

func (l *untypedLayout) survey(ctx context.Context, c *messages, parse Parse) error {
	add := l.format.observing(l.shape)
	observe := func(row []Member) error {
		l.rows++
		return add(row)
	}
	for ctx.Err() == nil {
		if err := c.Next(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a truncated file
			return nil
		} else if err != nil {
			return err
		}
		if err := parse(c.current, observe); err != nil && !isBad(err) {
			return err
		}
	}
	return sqlerr.From(ctx.Err(), sqlerr.Canceled)
}

func (l *untypedLayout) Columns() []vector.Field { return l.columns }

func (l *untypedLayout) Sampled() bool { return false }

func (l *untypedLayout) EstimatedRows() int64 { return l.rows }

func (l *untypedLayout) MemorySize() int64 { return layoutBytes * int64(1+l.shape.count()) }

func (l *untypedLayout) Splits(formats.Env, *formats.Request) []formats.Split {
	return []formats.Split{{Rows: l.rows}}
}

func (l *untypedLayout) newConverter(env formats.Env) *converter {
	root := newConverter(vector.StructOf(l.columns...), &l.format.rules, env.Zone)
	root.complete = l.shape != nil
	return root
}

func (l *untypedLayout) Open(ctx context.Context, env formats.Env, in formats.Input, _ formats.Split, account *record.Account) (Cursor, error) {
	c, parse, err := l.format.open(ctx, env, in, account)
	if err != nil {
		return nil, err
	}
	root := l.newConverter(env)
	c.decode = func(m Message, b *Builder) error {
		return parse(m, func(row []Member) error { return root.addRow(b, row) })
	}
	return c, nil
}
