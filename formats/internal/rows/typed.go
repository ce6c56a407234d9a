package rows

import (
	"context"
	"fmt"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/decompress"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const (
	assumedRecordBytes = 100
	layoutBytes        = 256
)

// Decode adds the rows of one message, wherever it came from. Its errors are those of Cursor.Append.
type Decode func(message []byte, b *Builder) error

// Typed is a format whose options state its columns.
type Typed struct {
	Columns []vector.Field
	SkipBad bool
	Framing Framing
	// FramesValues says that the framing was asked for, and so applies within a stream's value too. Otherwise that is one message.
	FramesValues bool
	// Decoder returns a decoder for one worker.
	Decoder func() Decode
}

// CheckColumns refuses columns that are past the limits. It is quick even if a schema's types double at each level.
func CheckColumns(columns []vector.Field) error {
	if len(columns) == 0 {
		return sqlerr.New(sqlerr.Unsupported, "the schema has no fields")
	}
	left := MaxColumns
	return checkFields(columns, 0, &left)
}

func checkFields(fields []vector.Field, depth int, left *int) error {
	if *left -= len(fields); *left < 0 {
		return ErrTooWide
	} else if depth > MaxDepth {
		return ErrTooDeep
	}
	for _, f := range fields {
		if err := checkFields(f.Type.Fields, depth+1, left); err != nil {
			return err
		}
	}
	return nil
}

// Inspect reads nothing.
func (f *Typed) Inspect(_ context.Context, _ formats.Env, in formats.Input) (formats.Layout, error) {
	return &typedLayout{f, in.Size()/assumedRecordBytes + 1}, nil
}

// NewScanner implements formats.InputFormat.
func (f *Typed) NewScanner(env formats.Env) formats.Scanner { return NewScanner(env, f.SkipBad) }

type typedLayout struct {
	format *Typed
	rows   int64
}

func (l *typedLayout) Columns() []vector.Field { return l.format.Columns }

func (l *typedLayout) MemorySize() int64 { return layoutBytes }

func (l *typedLayout) Splits(formats.Env, *formats.Request) []formats.Split {
	return []formats.Split{{Rows: l.rows}}
}

func (l *typedLayout) Open(ctx context.Context, env formats.Env, in formats.Input, _ formats.Split, account *record.Account) (Cursor, error) {
	c, err := openMessages(ctx, env, in, account)
	if err != nil {
		return nil, err
	}
	decode := l.format.Decoder()
	c.next, c.decode = l.format.Framing(c.reader), func(m Message, b *Builder) error { return decode(m.Data, b) }
	return c, nil
}

// messages is the Cursor of a file that is read from its start.
type messages struct {
	source  *decompress.Reader
	reader  *Reader
	next    Next
	decode  func(Message, *Builder) error
	current Message
	number  int
}

func openMessages(ctx context.Context, env formats.Env, in formats.Input, account *record.Account) (*messages, error) {
	source, err := decompress.Open(ctx, env.Meter.Memory, in)
	if err != nil {
		return nil, err
	}
	return &messages{source: source, reader: NewReader(ctx, source, account)}, nil
}

func (c *messages) Next() (err error) {
	c.number++
	c.reader.BeginRecord()
	if c.current, err = c.next(); err == nil && len(c.current.Data) > MaxRecordBytes {
		return ErrTooLong
	}
	return err
}

func (c *messages) Append(b *Builder) error { return c.decode(c.current, b) }

func (c *messages) Place() Place {
	if c.current.Line > 0 {
		return Place{Line: c.current.Line, Text: c.current.Data}
	}
	return Place{Label: fmt.Sprint("record ", c.number)}
}

func (c *messages) Close() { c.source.Close() }
