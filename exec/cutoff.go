package exec

import (
	"slices"

	"github.com/lakesql/lakesql/internal/eval"
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// cutoffFilter lets the scans below a top-N drop the rows, and skip the row groups, that are beyond its cutoff.
func (s *sorting) cutoffFilter(input plan.Node, key *plan.Expr) runtimeFilter {
	return runtimeFilter{key.Column, func(t table.Table, c plan.ScanColumn, position int) (scanFilter, bool) {
		f := oneColumnFilter(position, predicate.Expr{}, s.newCutoffSelector)
		if c.Type.Equal(key.Type) {
			f.tightened = func() predicate.Expr { return s.cutoffPredicate(position) }
			if onlyScans(input) && t.Summary(c.Index).HasBounds {
				f.arranged = func(splits []table.Split) []table.Split { return s.endsFirst(stretchesOf(t, splits)) }
			}
		}
		return f, true
	}}
}

// onlyScans reports whether nothing between a scan and n's output can depend on the order of the rows.
func onlyScans(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return onlyScans(n.Input)
	case *plan.Filter:
		return onlyScans(n.Input)
	}
	_, isScan := n.(*plan.Scan)
	return isScan
}

// endsFirst starts at the end where the top is if the keys ascend, as times mostly do, and then tries
// the other. In sorted data, either way round, the cutoff then rules out all that lies between.
func (s *sorting) endsFirst(stretches [][]table.Split) []table.Split {
	if s.orders[0].Desc {
		slices.Reverse(stretches)
	}
	if n := len(stretches); n > 2 {
		last := stretches[n-1]
		copy(stretches[2:], stretches[1:])
		stretches[1] = last
	}
	return slices.Concat(stretches...)
}

// stretchesOf cuts splits into those that can change places. A file without statistics stays in
// order: no part of it can be skipped alone, and to find a later part may mean reading the earlier ones.
func stretchesOf(t table.Table, splits []table.Split) (stretches [][]table.Split) {
	files, divisible := t.(table.Divisible)
	for len(splits) > 0 {
		n, object := 1, splits[0].Object
		for n < len(splits) && splits[n].Object == object && divisible && files.Objects()[object].LacksStatistics {
			n++
		}
		stretches, splits = append(stretches, splits[:n]), splits[n:]
	}
	return stretches
}

func (s *sorting) beyondCutoff() plan.Op {
	return [2]plan.Op{plan.Greater, plan.Less}[keys.Bit(s.orders[0].Desc)]
}

func (s *sorting) cutoffPredicate(position int) predicate.Expr {
	cutoff := s.cutoff.Load()
	if cutoff == nil {
		return predicate.Expr{}
	}
	within := predicate.Expr{Op: s.beyondCutoff().Negated().PredicateOp(), Column: position, Values: []vector.Value{cutoff.Value(0)}}
	if s.orders[0].NullsFirst {
		return predicate.Expr{Op: predicate.Or, Args: []predicate.Expr{within, {Op: predicate.IsNull, Column: position}}}
	}
	return within
}

// newCutoffSelector returns a function that lists the values of the first key that are not beyond the cutoff.
func (s *sorting) newCutoffSelector() func(v *vector.Vector, n int) []int32 {
	var flat vector.Vector
	var beyond, rows []int32
	op := s.beyondCutoff()
	return func(v *vector.Vector, n int) []int32 {
		cutoff := s.cutoff.Load()
		if cutoff == nil {
			return keys.AllRows(n)
		}
		if rows = keys.Resize(rows, n); !s.orders[0].NullsFirst {
			return eval.Compare(op.Negated(), v.Flat(&flat), cutoff, rows)
		}
		beyond = eval.Compare(op, v.Flat(&flat), cutoff, keys.Resize(beyond, n))
		return eval.Without(rows, keys.AllRows(n), beyond)
	}
}
