package aggregate

import (
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/vector"
)

// These aggregates keep one value for each group.
var pickDefinitions = []definition{
	{"min", "x", "The lowest value.", bindExtreme(lowest)},
	{"max", "x", "The highest value.", bindExtreme(highest)},
	{"bool_and every", "condition", "Whether the condition is always true.", bindBool(lowest)},
	{"bool_or", "condition", "Whether the condition is ever true.", bindBool(highest)},
	{"bit_and", "x", "The bitwise AND.", bindBits(func(a, b int64) int64 { return a & b })},
	{"bit_or", "x", "The bitwise OR.", bindBits(func(a, b int64) int64 { return a | b })},
	{"bit_xor", "x", "The bitwise XOR.", bindBits(func(a, b int64) int64 { return a ^ b })},
	{"first arbitrary", "x", "The first value, even if it is NULL.", bindPick(earliest, false)},
	{"last", "x", "The last value, even if it is NULL.", bindPick(latest, false)},
	{"any_value", "x", "The first value that is not NULL.", bindPick(earliest, true)},
	{"arg_min argmin min_by", "x, key", "The x of the row with the lowest key.", bindPick(lowest, true)},
	{"arg_max argmax max_by", "x, key", "The x of the row with the highest key.", bindPick(highest, true)},
}

// preference says which row to keep. lowest and highest are the sign of a comparison that a better row wins.
type preference int

const (
	lowest   preference = -1
	highest  preference = 1
	earliest preference = 0
	latest   preference = 2
)

func bindExtreme(prefer preference) func(*call) (*Func, error) {
	return func(c *call) (*Func, error) {
		t := c.args[0].Type
		f := &Func{Params: []vector.Type{t}, Result: t, State: t}
		switch class := t.Class(); {
		case class == vector.IntClass:
			f.New = func() Accumulator { return &intFold{prefer: prefer} }
		case class == vector.FloatClass:
			f.New = func() Accumulator {
				return &extreme[float64]{prefer: prefer, slots: floatsOf, compare: vector.CompareFloats}
			}
		case class == vector.WideClass && t.Kind != vector.Interval:
			f.New = func() Accumulator {
				return &extreme[vector.Int128]{prefer: prefer, slots: widesOf, compare: vector.Int128.Cmp}
			}
		default:
			f = newPick(f.Params, prefer, true)
		}
		f.IgnoresDuplicates = true
		return f, nil
	}
}

func bindBool(prefer preference) func(*call) (*Func, error) {
	return func(c *call) (*Func, error) {
		if kind := c.args[0].Type.Kind; kind != vector.Bool && kind != vector.Null {
			return nil, c.mismatch()
		}
		c.args = append(c.args[:0:0], c.args[0])
		c.args[0].Type = vector.Bool.Type()
		return bindExtreme(prefer)(c)
	}
}

func bindBits(combine func(a, b int64) int64) func(*call) (*Func, error) {
	return func(c *call) (*Func, error) {
		t := c.args[0].Type
		if !t.IsInteger() && t.Kind != vector.Null {
			return nil, c.mismatch()
		} else if t.Class() != vector.IntClass || t.Kind == vector.Null {
			t = bigint
		}
		return &Func{Params: []vector.Type{t}, Result: t, State: t, New: func() Accumulator { return &intFold{combine: combine} }}, nil
	}
}

func bindPick(prefer preference, skipNulls bool) func(*call) (*Func, error) {
	return func(c *call) (*Func, error) {
		var params []vector.Type
		for _, arg := range c.args {
			params = append(params, arg.Type)
		}
		f := newPick(params, prefer, skipNulls)
		f.OrderMatters = true
		return f, nil
	}
}

func newPick(params []vector.Type, prefer preference, skipNulls bool) *Func {
	state := tupleOf(params...)
	return &Func{Params: params, Result: params[0], State: state, New: func() Accumulator {
		return &picker{prefer: prefer, skipNulls: skipNulls, rows: vector.New(state)}
	}}
}

// intFold combines integers with combine, or if that is nil keeps the extreme.
type intFold struct {
	prefer  preference
	combine func(a, b int64) int64
	values  []int64
	seen    []bool
}

func (a *intFold) Grow(n int)  { a.values, a.seen = grown(a.values, n), grown(a.seen, n) }
func (a *intFold) Clear()      { a.values, a.seen = cleared(a.values), cleared(a.seen) }
func (a *intFold) Size() int64 { return 9 * int64(cap(a.values)) }

func (a *intFold) Update(groups []int32, args []*vector.Vector) error {
	return a.Merge(groups, args[0])
}

func (a *intFold) UpdateWhole(args []*vector.Vector, n int) bool {
	v := args[0]
	if a.combine != nil || v.Nulls != nil || !a.seen[0] {
		return false
	}
	low, high := a.values[0], a.values[0]
	for _, x := range v.Ints[:n] {
		low, high = min(low, x), max(high, x)
	}
	if a.values[0] = low; a.prefer == highest {
		a.values[0] = high
	}
	return true
}

func (a *intFold) Merge(groups []int32, v *vector.Vector) error {
	values, seen, nulls := a.values, a.seen, v.Nulls
	for i, x := range v.Ints[:len(groups)] {
		switch g := groups[i]; {
		case nulls != nil && nulls[i]:
		case !seen[g]:
			values[g], seen[g] = x, true
		case a.prefer == lowest:
			values[g] = min(values[g], x)
		case a.prefer == highest:
			values[g] = max(values[g], x)
		default:
			values[g] = a.combine(values[g], x)
		}
	}
	return nil
}

func (a *intFold) States(out *vector.Vector, first int) {
	copy(out.Ints, a.values[first:])
	nullUnless(out, a.seen[first:])
}

func (a *intFold) Results(out *vector.Vector, first int) error {
	a.States(out, first)
	return nil
}

func nullUnless(out *vector.Vector, seen []bool) {
	for i := range out.Len {
		if !seen[i] {
			out.SetNull(i)
		}
	}
}

// extreme keeps the lowest or the highest of some floats or wide integers.
type extreme[T any] struct {
	prefer  preference
	slots   func(*vector.Vector) []T
	compare func(a, b T) int
	values  []T
	seen    []bool
}

func floatsOf(v *vector.Vector) []float64      { return v.Floats }
func widesOf(v *vector.Vector) []vector.Int128 { return v.Wides }

func (a *extreme[T]) Grow(n int)  { a.values, a.seen = grown(a.values, n), grown(a.seen, n) }
func (a *extreme[T]) Clear()      { a.values, a.seen = cleared(a.values), cleared(a.seen) }
func (a *extreme[T]) Size() int64 { return 17 * int64(cap(a.values)) }

func (a *extreme[T]) Update(groups []int32, args []*vector.Vector) error {
	return a.Merge(groups, args[0])
}

func (a *extreme[T]) Merge(groups []int32, v *vector.Vector) error {
	for i, x := range a.slots(v)[:len(groups)] {
		if g := groups[i]; !isNull(v, i) && (!a.seen[g] || a.compare(x, a.values[g]) == int(a.prefer)) {
			a.values[g], a.seen[g] = x, true
		}
	}
	return nil
}

func (a *extreme[T]) States(out *vector.Vector, first int) {
	copy(a.slots(out), a.values[first:])
	nullUnless(out, a.seen[first:])
}

func (a *extreme[T]) Results(out *vector.Vector, first int) error {
	a.States(out, first)
	return nil
}

// picker keeps the arguments of one row for each group. The last argument is the key.
// A better row is appended, and those that it replaced are dropped now and then.
type picker struct {
	prefer    preference
	skipNulls bool
	rows      *vector.Vector // tuples of the arguments
	kept      []int32        // for each group, its place in rows plus one, or 0
}

func (a *picker) Grow(n int)  { a.kept = grown(a.kept, n) }
func (a *picker) Size() int64 { return 4*int64(cap(a.kept)) + a.rows.Size() }

func (a *picker) Update(groups []int32, args []*vector.Vector) error {
	return a.Merge(groups, &vector.Vector{Type: a.rows.Type, Len: len(groups), Children: args})
}

func (a *picker) Merge(groups []int32, tuples *vector.Vector) error {
	last := len(tuples.Children) - 1
	value, key, keptKey := tuples.Children[0], tuples.Children[last], a.rows.Children[last]
	for i, g := range groups {
		if isNull(tuples, i) || a.skipNulls && (isNull(value, i) || isNull(key, i)) {
			continue
		}
		if at := int(a.kept[g]) - 1; at < 0 || a.prefer == latest ||
			a.prefer != earliest && vector.Compare(key, i, keptKey, at) == int(a.prefer) {
			a.rows.AppendRange(tuples, i, i+1)
			a.kept[g] = int32(a.rows.Len)
		}
	}
	if a.rows.Len > 2*len(a.kept)+64 {
		live := vector.New(a.rows.Type)
		a.appendKept(live, a.rows, a.kept)
		for g := range a.kept {
			a.kept[g] = int32(keys.Bit(a.kept[g] != 0) * (g + 1))
		}
		a.rows = live
	}
	return nil
}

func (a *picker) appendKept(out, from *vector.Vector, kept []int32) {
	for _, at := range kept {
		if at == 0 {
			out.AppendNulls(1)
		} else {
			out.AppendRange(from, int(at)-1, int(at))
		}
	}
}

func (a *picker) States(out *vector.Vector, first int) {
	kept := a.kept[first : first+out.Len]
	out.Reset(out.Type, 0)
	a.appendKept(out, a.rows, kept)
}

func (a *picker) Results(out *vector.Vector, first int) error {
	kept := a.kept[first : first+out.Len]
	out.Reset(out.Type, 0)
	a.appendKept(out, a.rows.Children[0], kept)
	return nil
}
