// Package rows is the path from records that are decoded one at a time to batches.
//
// It keeps apart the finding of a message in a file (Next) and the decoding of its bytes (Decode, Parse), so that
// the same decoder serves a source that delivers whole messages. Typed and Untyped make a format of the two.
// A format whose records are not delimited supplies a Cursor, and takes only NewScanner.
package rows

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Cursor goes through the records of one split.
type Cursor interface {
	// Next moves to the next record, or returns io.EOF. Any other error ends the scan.
	Next() error
	// Append adds the record's rows. An error without a code, or with sqlerr.BadData, makes it a bad record.
	Append(b *Builder) error
	// Place describes the record that Next last went to, or failed to.
	Place() Place
	Close()
}

// Place says where a record is.
type Place struct {
	Line  int    // from 1; 0 if the format has no lines
	Label string // such as "record 7", if it has none
	Text  []byte // the record, if it is text
}

// Layout is a formats.Layout that NewScanner can read.
type Layout interface {
	formats.Layout
	// Open starts on a split. The cursor's buffers are charged to account.
	Open(ctx context.Context, env formats.Env, in formats.Input, split formats.Split, account *record.Account) (Cursor, error)
}

type scanner struct {
	env      formats.Env
	skipBad  bool
	rejected int
	account  record.Account
	builder  Builder
	out      vector.Batch
}

// NewScanner returns a scanner for a Layout. It is a formats.Sampler.
func NewScanner(env formats.Env, skipBad bool) formats.Scanner {
	return &scanner{env: env, skipBad: skipBad, account: record.Account{Memory: env.Meter.Memory}}
}

func (s *scanner) Close() { s.builder = Builder{} }

func (s *scanner) begin(l formats.Layout, req *formats.Request) {
	// Which records are skipped must not depend on the columns that a statement reads.
	wanted := make([]bool, len(l.Columns()))
	for i := range wanted {
		wanted[i] = s.skipBad
	}
	for _, c := range req.Columns {
		wanted[c.Index] = true
	}
	s.builder.begin(l.Columns(), wanted, &s.account)
}

func (s *scanner) Scan(ctx context.Context, in formats.Input, l formats.Layout, split formats.Split, req *formats.Request, emit func(*vector.Batch) error) error {
	defer s.account.Release()
	s.begin(l, req)
	b := &s.builder
	var emitted error
	flush := func() error {
		if b.len > 0 {
			s.env.Meter.RowsScanned.Add(int64(b.len))
			emitted = emit(s.project(req))
		}
		b.clear()
		return emitted
	}
	err := s.each(ctx, in, l.(Layout), split, func(c Cursor, fault error) error {
		switch {
		case fault != nil:
			return s.reject(in, c.Place(), fault)
		case b.isFull():
			return flush()
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	if emitted != nil {
		return emitted
	}
	return record.InFile(err, in)
}

// each appends the split's records, and calls after with what was wrong with each. A bad one has been taken back by then.
func (s *scanner) each(ctx context.Context, in formats.Input, l Layout, split formats.Split, after func(c Cursor, fault error) error) error {
	c, err := l.Open(ctx, s.env, in, split, &s.account)
	if err != nil {
		return err
	}
	defer c.Close()
	for b, n := &s.builder, 0; ; n++ {
		if n%recordsPerCheck == 0 && ctx.Err() != nil {
			return sqlerr.From(ctx.Err(), sqlerr.Canceled)
		}
		if err := c.Next(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a truncated file
			return nil
		} else if err != nil {
			return c.Place().locate(err)
		}
		b.mark()
		fault := c.Append(b)
		if fault != nil {
			if !isBad(fault) {
				return c.Place().locate(fault)
			}
			b.takeBack()
		}
		if err := after(c, fault); err != nil {
			return err
		}
	}
}

const recordsPerCheck = 64

type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// Fatal marks an error of Append after which the next record cannot be found, so that it ends any scan.
func Fatal(err error) error { return fatalError{err} }

func isBad(err error) bool {
	_, fatal := errors.AsType[fatalError](err)
	return !fatal && sqlerr.From(err, sqlerr.BadData).Code == sqlerr.BadData
}

func (s *scanner) project(req *formats.Request) *vector.Batch {
	s.builder.trim()
	s.out.Len, s.out.Columns = s.builder.len, s.out.Columns[:0]
	for _, c := range req.Columns {
		s.out.Columns = append(s.out.Columns, view(s.builder.Columns[c.Index], c.Type))
	}
	return &s.out
}

// view shows v without the struct members, at any depth, that t lacks.
func view(v *vector.Vector, t vector.Type) *vector.Vector {
	if !t.IsNested() || t.Equal(v.Type) {
		return v
	}
	children := make([]*vector.Vector, len(t.Fields))
	for i, f := range t.Fields {
		children[i] = view(v.Children[vector.FindField(v.Type.Fields, f.Name)], f.Type)
	}
	narrow := &vector.Vector{Type: t, Len: v.Len, Nulls: v.Nulls, Spans: v.Spans}
	narrow.BorrowChildren(children...)
	return narrow
}

// locate adds the place to an error that the data caused.
func (p Place) locate(err error) error {
	e := *sqlerr.From(err, sqlerr.BadData)
	switch {
	case e.Code == sqlerr.Canceled || e.Code == sqlerr.IO || e.Code == sqlerr.Changed || e.Line > 0:
	case p.Line > 0:
		e.Line = p.Line
	case p.Label != "":
		e.Message = p.Label + ": " + e.Message
	}
	return &e
}

func (s *scanner) reject(in formats.Input, p Place, fault error) error {
	message := sqlerr.From(fault, sqlerr.BadData).Message
	if !s.skipBad {
		return p.locate(sqlerr.New(sqlerr.BadData, "%s; on_error => 'skip' leaves such records out", message))
	}
	return s.env.Meter.Reject(&s.rejected, func() (string, error) {
		if p.Line > 0 {
			p.Label = fmt.Sprint("line ", p.Line)
		}
		return fmt.Sprintf("%s, %s: skipped: %s", in.URI(), p.Label, message), nil
	})
}

var errSampleFull = errors.New("the sample is full")

// Sample gives an entry for each row and each bad record. A record without a line has its number as one.
func (s *scanner) Sample(ctx context.Context, in formats.Input, l formats.Layout, limit int) (records []formats.Record, err error) {
	defer s.account.Release()
	wanted := make([]bool, len(l.Columns()))
	for i := range wanted {
		wanted[i] = true
	}
	b, number := &s.builder, 0
	b.begin(l.Columns(), wanted, &s.account)
	describe := func(c Cursor, fault error) error {
		defer b.clear()
		place, before := c.Place(), len(records)
		isBinary := place.Line == 0
		if number++; isBinary {
			place.Line = number
		}
		entry := formats.Record{IsBinary: isBinary, Line: place.Line, Raw: strings.ToValidUTF8(string(place.Text), "\ufffd")}
		if fault != nil {
			entry.Error = sqlerr.From(fault, sqlerr.BadData).Message
			records = append(records, entry)
		}
		row := vector.Vector{Type: vector.StructOf(l.Columns()...), Len: b.len, Children: b.Columns}
		for i := 0; i < b.len && len(records) < limit; i++ {
			entry.Parsed = string(row.AppendJSON(nil, i, s.env.Zone))
			records = append(records, entry)
		}
		for _, r := range records[before:] {
			if err := s.account.Grow(len(r.Raw) + len(r.Parsed) + len(r.Error)); err != nil {
				return err
			}
		}
		if len(records) >= limit {
			return errSampleFull
		}
		return nil
	}
	for _, split := range l.Splits(s.env, &formats.Request{}) {
		if err = s.each(ctx, in, l.(Layout), split, describe); errors.Is(err, errSampleFull) {
			return records[:limit], nil
		} else if err != nil {
			break
		}
	}
	return records, record.InFile(err, in)
}
