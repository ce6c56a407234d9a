package sqldb

import (
	"context"
	"database/sql"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// batchBytes ends a batch of long values early.
const batchBytes = 4 << 20

// reader turns one result into batches.
type reader struct {
	tx       *transaction
	rows     *sql.Rows
	builders []*builder
	targets  []any
	// held is the number of rows in the builders, and bytes the length of their text.
	held  int
	bytes int64
	done  bool
}

// read emits the wanted results of q. Until the first batch has come, a broken connection is replaced.
// After that it is an error, since the server need not give the same rows again.
func (r *relation) read(ctx context.Context, env formats.Env, q *table.Query, wanted []result, hints []predicate.Expr, emit func(*vector.Batch) error) error {
	s := statement{Dialect: r.speaks}
	text := s.selection(r, q, wanted, hints)
	if text == "" {
		return sqlerr.New(sqlerr.Limit, "the query needs more than %d parameters; leave out split_column", maxParameters).InFile(r.shown)
	}
	in := &reader{}
	for _, c := range wanted {
		for _, part := range c.parts {
			b := newBuilder(part, r.zone, &in.bytes)
			in.builders, in.targets = append(in.builders, b), append(in.targets, b)
		}
	}
	if in.targets == nil {
		in.targets = []any{new(any)}
	}
	tx, err := r.begin(ctx, env.Meter, func(tx *transaction) (err error) {
		in.tx, in.done = tx, false
		if in.rows, err = tx.QueryContext(tx.ctx, text, s.args...); err == nil {
			err = in.fetch()
		}
		if err != nil && in.rows != nil && in.rows.Err() == nil {
			tx.abandon()
		}
		return err
	})
	if err != nil {
		return naming(err, r.shown)
	}
	defer func() {
		if !in.done {
			tx.abandon()
		}
		tx.end()
	}()
	for {
		if in.held > 0 {
			if err := in.deliver(env.Meter, wanted, r.shown, emit); err != nil {
				return err
			}
		}
		if in.done {
			return nil
		}
		meter.Wait(ctx, func(context.Context) { err = in.fetch() })
		if err != nil {
			return naming(tx.failure(err), r.shown)
		}
	}
}

// fetch fills the builders with the next rows.
func (in *reader) fetch() error {
	for _, b := range in.builders {
		b.clear()
	}
	in.held, in.bytes = 0, 0
	defer in.tx.watchdog.Stop()
	for heard := (time.Time{}); in.held < vector.BatchSize && in.bytes < batchBytes; in.held++ {
		if time.Since(heard) > in.tx.server.patience/16 {
			heard = time.Now()
			in.tx.watchdog.Reset(in.tx.server.patience)
		}
		if !in.rows.Next() {
			in.done = true
			return in.rows.Err()
		} else if err := in.rows.Scan(in.targets...); err != nil {
			return err
		}
	}
	return nil
}

func (in *reader) deliver(m *meter.Meter, wanted []result, shown string, emit func(*vector.Batch) error) error {
	m.RowsScanned.Add(int64(in.held))
	m.BytesRead.Add(in.bytes)
	if err := m.Memory.Reserve(in.bytes, "reading from a database"); err != nil {
		return err
	}
	defer m.Memory.Release(in.bytes)
	batch, builders := &vector.Batch{Len: in.held}, in.builders
	for _, c := range wanted {
		parts := make([]*vector.Vector, len(c.parts))
		for i := range parts {
			var err error
			if parts[i], err = builders[i].finish(); err != nil {
				return naming(err, shown)
			}
		}
		if builders = builders[len(parts):]; len(parts) > 1 {
			unscaled := &vector.Vector{Type: c.Type.Fields[0].Type, Len: in.held, Wides: parts[0].Wides}
			parts[0] = &vector.Vector{Type: c.Type, Len: in.held, Children: []*vector.Vector{unscaled, parts[1]}}
		}
		batch.Columns = append(batch.Columns, parts[0])
	}
	return emit(batch)
}
