package record

import (
	"cmp"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/lakesql/lakesql/sqlerr"
)

// checkUTF8 adds a fault for each row that is not valid text.
func (r *reader) checkUTF8() {
	if utf8.Valid(r.rows()) {
		return
	}
	b, f := &r.batch, r.file
	for i, start := range b.Starts {
		at := firstInvalid(r.Data[start:b.Ends[i]])
		if at < 0 {
			continue
		}
		fault := Fault{At: int(start) + at}
		if fault.Message = fmt.Sprintf("the byte %#x is not UTF-8", r.Data[fault.At]); !f.ofMessages {
			fault.Message += " (encoding => 'windows-1252' reads that encoding)"
		}
		if f.sampled && f.guessed && !f.hasMark {
			fault.Severity = Misfit
		}
		b.Faults = append(b.Faults, fault)
	}
}

// rowOf returns the row that a fault is in, or -1 if its record is no row.
func (b *Batch) rowOf(f Fault) int {
	if f.End != 0 {
		return -1
	}
	row, exact := slices.BinarySearch(b.Starts, int32(f.At))
	if !exact {
		row--
	}
	return row
}

func (b *Batch) sortFaults() {
	slices.SortStableFunc(b.Faults, func(x, y Fault) int { return cmp.Compare(x.At, y.At) })
}

func (r *reader) faultError(f Fault) error {
	switch {
	case f.Severity == Misfit && r.file.sampled:
		return r.errorAt(f.At, sqlerr.New(sqlerr.Changed,
			"%s; inference read a sample of the file, and sample_size => -1 makes it read all", f.Message))
	case f.Severity == Fatal:
		return r.errorAt(f.At, sqlerr.New(sqlerr.BadData, "%s", f.Message))
	}
	return r.errorAt(f.At, sqlerr.New(sqlerr.BadData, "%s; on_error => 'skip' leaves such records out", f.Message))
}

// reject deals with the batch's faults, and leaves in s.rows the rows that have none.
func (s *scanner) reject() error {
	r := &s.reader
	b := &r.batch
	b.sortFaults()
	s.rows = s.rows[:0]
	next := 0 // the first row that is neither kept nor rejected
	for _, f := range b.Faults {
		if !s.skipBad || f.Severity != Bad {
			return r.faultError(f)
		}
		if row := b.rowOf(f); row >= 0 {
			if row < next {
				continue
			}
			s.keep(next, row)
			next = row + 1
		}
		err := s.env.Meter.Reject(&s.rejected, func() (string, error) {
			line, column, err := r.locate(f.At)
			return fmt.Sprintf("%s, line %d, column %d: skipped: %s", r.in.URI(), line, column, f.Message), err
		})
		if err != nil {
			return err
		}
	}
	s.keep(next, b.Len())
	return nil
}

func (s *scanner) keep(from, to int) {
	for row := from; row < to; row++ {
		s.rows = append(s.rows, int32(row))
	}
}
