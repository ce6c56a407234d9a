package record

import (
	"context"
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// scanner reads splits for one worker.
//
// A column that can misfit is decoded for every row before any filter runs, so
// that no filter hides a fault. The others are decoded for the rows that are left.
type scanner struct {
	env      formats.Env
	skipBad  bool
	rejected int
	reader   reader

	layout  Layout
	request *formats.Request
	parser  Parser
	account Account // the parser's

	// whole holds each column that has been decoded for all the batch's rows, and nil for the rest.
	whole     []*vector.Vector
	gathered  []vector.Vector
	rows      []int32 // those that are left, if not all
	arguments []*vector.Vector
	out       vector.Batch
}

// NewScanner returns a scanner for layouts that are Layouts.
func NewScanner(env formats.Env, o *Options) formats.Scanner {
	s := &scanner{env: env, skipBad: o.SkipBad}
	s.account.Memory, s.reader.account.Memory = env.Meter.Memory, env.Meter.Memory
	return s
}

func (*scanner) AppliesFilters() {}

func (s *scanner) Close() {
	s.reader.close()
	s.account.Release()
	s.layout, s.parser = nil, nil
}

func newPlan(env formats.Env, layout Layout, columns []formats.Column, skipBad bool, account *Account) Plan {
	plan := Plan{Env: env, Columns: slices.Clone(columns), CheckAll: skipBad, Account: account}
	if skipBad { // which rows there are must not depend on the columns that a statement reads
		wanted := make([]bool, len(layout.Columns()))
		for _, c := range columns {
			if c.Search == nil {
				wanted[c.Index] = true
			}
		}
		for i, f := range layout.Columns() {
			if !wanted[i] && layout.IsDeclared(i) {
				plan.Columns = append(plan.Columns, formats.Column{Index: i, Type: f.Type})
			}
		}
	}
	return plan
}

func (s *scanner) prepare(layout Layout, req *formats.Request) error {
	if layout == s.layout && req == s.request {
		return nil
	}
	plan := newPlan(s.env, layout, req.Columns, s.skipBad, &s.account)
	s.account.Release()
	s.layout = nil
	parser, err := layout.NewParser(plan)
	if err != nil {
		return err
	}
	s.layout, s.request, s.parser = layout, req, parser
	s.whole, s.gathered = make([]*vector.Vector, len(plan.Columns)), make([]vector.Vector, len(req.Columns))
	s.out.Columns = make([]*vector.Vector, len(req.Columns))
	return nil
}

func (s *scanner) Scan(ctx context.Context, in formats.Input, layout formats.Layout, split formats.Split, req *formats.Request, emit func(*vector.Batch) error) error {
	defer s.reader.closeStream()
	more, err := s.begin(ctx, in, layout.(Layout), split, req)
	for more && err == nil {
		if more, err = s.next(); !more || err != nil {
			break
		}
		n := s.reader.batch.Len()
		s.env.Meter.RowsScanned.Add(int64(n))
		if len(s.reader.batch.Faults) > 0 {
			if err = s.reject(); err != nil {
				break
			}
			n = len(s.rows)
		}
		if err := s.deliver(n, emit); err != nil {
			return err
		}
	}
	return InFile(err, in)
}

// InFile names the input in an error, which may be nil.
func InFile(err error, in formats.Input) error {
	if err == nil {
		return nil
	}
	e := sqlerr.From(err, sqlerr.IO)
	if e.Code == sqlerr.Canceled {
		return e
	}
	return e.InFile(in.URI())
}

func (s *scanner) begin(ctx context.Context, in formats.Input, layout Layout, split formats.Split, req *formats.Request) (bool, error) {
	if err := s.prepare(layout, req); err != nil {
		return false, err
	}
	s.parser.Begin(split.Start == layout.Source().Start)
	return s.reader.begin(ctx, in, layout.Source(), split)
}

// next cuts a batch and finds all its faults.
func (s *scanner) next() (bool, error) {
	r := &s.reader
	if more, err := r.next(s.parser); !more {
		return false, err
	}
	r.checkUTF8()
	for c := range s.whole {
		if s.whole[c] = nil; r.batch.Len() > 0 && s.parser.CanMisfit(c) {
			s.whole[c] = s.parser.Column(c, &r.Window, &r.batch, nil)
		}
	}
	return r.batch.Err == nil, r.batch.Err
}

// column returns a column for the n rows that are left.
func (s *scanner) column(c, n int) *vector.Vector {
	r := &s.reader
	switch {
	case n == r.batch.Len():
		if s.whole[c] == nil {
			s.whole[c] = s.parser.Column(c, &r.Window, &r.batch, nil)
		}
		return s.whole[c]
	case s.whole[c] == nil:
		return s.parser.Column(c, &r.Window, &r.batch, s.rows)
	}
	s.gathered[c].Gather(s.whole[c], s.rows)
	return &s.gathered[c]
}

// deliver emits those of the n rows that pass the filters.
func (s *scanner) deliver(n int, emit func(*vector.Batch) error) error {
	for i := 0; n > 0 && i < len(s.request.Filters); i++ {
		f := &s.request.Filters[i]
		s.arguments = s.arguments[:0]
		for _, c := range f.Columns {
			s.arguments = append(s.arguments, s.column(c, n))
		}
		if err := s.reader.batch.Err; err != nil {
			return err
		}
		passed, err := f.Select(s.arguments, n)
		if err != nil {
			return err
		}
		if n == s.reader.batch.Len() {
			s.rows = append(s.rows[:0], passed...)
		} else {
			for j, row := range passed {
				s.rows[j] = s.rows[row]
			}
			s.rows = s.rows[:len(passed)]
		}
		n = len(passed)
	}
	if n == 0 {
		return nil
	}
	for c := range s.request.Columns {
		if s.out.Columns[c] = nil; !s.request.Columns[c].FilterOnly {
			s.out.Columns[c] = s.column(c, n)
		}
	}
	if s.out.Len = n; s.reader.batch.Err != nil {
		return s.reader.batch.Err
	}
	return emit(&s.out)
}
