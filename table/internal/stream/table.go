package stream

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// batchBytes is the size of values past which a batch of messages ends.
const batchBytes = 2 << 20

// streamTable is a table.Divisible. Its columns are those of the values, and then those of the envelope.
type streamTable struct {
	*snapshot
	zone    *time.Location
	ranges  []Range
	objects []table.Object
	rows    int64

	layout  formats.Layout // nil for raw values
	guessed bool
	// fields are the values' columns under the names that the layout has for them.
	fields  []vector.Field
	columns []table.Column

	counted sync.Once
	seeking sync.Mutex
	sought  map[int64]map[int64]int64 // by time
}

// nameColumns lets no value pass for a column of the envelope, which a policy may rely on.
func (t *streamTable) nameColumns() error {
	envelope := t.description.envelope()
	if t.fields = t.declared; len(t.fields) == 0 && t.layout != nil {
		t.fields = slices.Clone(t.layout.Columns())
	}
	for i, f := range t.fields {
		if vector.FindField(envelope, f.Name) >= 0 && len(t.declared) > 0 {
			return sqlerr.New(sqlerr.Invalid, "the column %q cannot be declared, since every stream has it", f.Name)
		}
		for vector.FindField(envelope, f.Name) >= 0 || f.Name != t.fields[i].Name && vector.FindField(t.fields, f.Name) >= 0 {
			f.Name += "_1"
		}
		if f.Type.Kind == vector.Null && !t.guessed {
			f.Type, t.fields[i].Type = vector.Varchar.Type(), vector.Varchar.Type()
		}
		t.columns = append(t.columns, table.Column{Name: f.Name, Type: f.Type, Guessed: t.guessed})
	}
	for i, f := range envelope {
		t.columns = append(t.columns, table.Column{Name: f.Name, Type: f.Type, Hidden: i != valueColumn || len(t.fields) > 0, Guessed: t.guessed})
	}
	return nil
}

func (t *streamTable) Columns() []table.Column { return t.columns }

// Version covers the columns, since a sample gives others once more ranges have been read.
func (t *streamTable) Version() string {
	if version := t.snapshot.Version(); version != "" {
		return digest(version, vector.StructOf(t.fields...).String(), t.Conventions())
	}
	return ""
}

func (t *streamTable) Rows() int64 { return t.rows }

func (t *streamTable) Summary(int) formats.Summary { return formats.Summary{} }

func (t *streamTable) Remote() bool { return true }

func (t *streamTable) Reading() string { return t.id }

func (t *streamTable) Conventions() string {
	if layout, ok := t.layout.(formats.Conventional); ok {
		return strings.Join(layout.Conventions(), "\n")
	}
	return ""
}

func (t *streamTable) Grows() bool { return true }

func (t *streamTable) Objects() []table.Object { return t.objects }

func (t *streamTable) Outline(int) []string { return nil }

func (t *streamTable) Splits(ctx context.Context, env formats.Env, req *formats.Request) ([]table.Split, error) {
	return t.SplitsOf(ctx, env, req, slices.Repeat([]bool{true}, len(t.ranges)))
}

// read gives each a range's messages in batches, while the budget covers the page that they came in.
func (t *streamTable) read(ctx context.Context, env formats.Env, r Range, each func([]Message) error) error {
	return t.log.Read(ctx, env, r, func(page []Message) error {
		const messageBytes = 256
		var held int64
		for i := range page {
			held += int64(len(page[i].Key) + len(page[i].Value) + messageBytes)
		}
		if err := env.Meter.Memory.Reserve(held, "reading a stream"); err != nil {
			return err
		}
		defer env.Meter.Memory.Release(held)
		for len(page) > 0 {
			n := 0
			for size := 0; n < min(len(page), vector.BatchSize) && size < batchBytes; n++ {
				size += len(page[n].Value)
			}
			if err := ctx.Err(); err != nil {
				return sqlerr.From(err, sqlerr.Canceled)
			} else if err := each(page[:n]); err != nil {
				return err
			}
			page = page[n:]
		}
		return nil
	})
}
