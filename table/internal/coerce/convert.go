// Package coerce finds the type that holds the values of several, and gives values another type without changing them.
package coerce

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/lakesql/lakesql/vector"
)

// Converter turns vectors of a file's type into the table's. A nil converter has nothing to change.
type Converter struct {
	to vector.Type
	// zone is set if to does not hold every value of the file's type, as a declared one need not.
	zone *time.Location
	// members has one entry for each of to.Fields.
	members []memberConverter

	out, flat, codes vector.Vector
	children         []*vector.Vector
	// dictionary is the conversion of source. It is kept so that consumers see one address for one dictionary.
	source, dictionary *vector.Vector
}

type memberConverter struct {
	from int // a position among the members that are read; -1 if the file has no such member
	*Converter
	nulls vector.Vector
}

// NewConverter returns what to read of a file's column in order to give wanted,
// which is the table's type whole less some struct members, and how to convert it.
// zone may be nil if the table's type is the wider one.
func NewConverter(wanted, whole, stored vector.Type, zone *time.Location) (read vector.Type, _ *Converter) {
	if !stored.IsNested() {
		if stored.Equal(wanted) {
			return stored, nil
		}
		if Fits(stored, wanted) {
			zone = nil
		}
		return stored, &Converter{to: wanted, zone: zone}
	}
	c := &Converter{to: wanted}
	read.Kind = stored.Kind
	places := MatchFields(whole.Fields, stored.Fields)
	for i, at := range MatchFields(wanted.Fields, whole.Fields) {
		m := memberConverter{from: -1}
		if places[at] >= 0 {
			field := stored.Fields[places[at]]
			field.Type, m.Converter = NewConverter(wanted.Fields[i].Type, whole.Fields[at].Type, field.Type, zone)
			m.from, read.Fields = len(read.Fields), append(read.Fields, field)
		}
		c.members = append(c.members, m)
	}
	if read.Equal(wanted) {
		return read, nil
	}
	if len(read.Fields) == 0 && len(stored.Fields) > 0 {
		read.Fields = stored.Fields[:1] // some member has to tell which structs are NULL
	}
	return read, c
}

// Convert returns a vector that is valid until the next call, and while v is.
func (c *Converter) Convert(v *vector.Vector) (*vector.Vector, error) {
	switch {
	case c == nil:
		return v, nil
	case v.Dict != nil && !v.Type.IsNested():
		if v.Dict != c.source {
			converted, err := (&Converter{to: c.to, zone: c.zone}).convertSlots(v.Dict, v.Dict.Len)
			if err != nil {
				// The entry at fault may be one that no row uses.
				return c.convertSlots(v.Flat(&c.flat), v.Len)
			}
			c.source, c.dictionary = v.Dict, converted
		}
		c.codes = vector.Vector{Type: c.to, Len: v.Len, Codes: v.Codes, Dict: c.dictionary}
		return &c.codes, nil
	case v.Const:
		out, err := c.convertSlots(v, 1)
		c.out.Const, c.out.Len = true, v.Len
		return out, err
	}
	return c.convertSlots(v.Flat(&c.flat), v.Len)
}

func (c *Converter) convertSlots(v *vector.Vector, n int) (*vector.Vector, error) {
	out := &c.out
	if v.Type.Kind == vector.Null {
		out.Reset(c.to, 0)
		out.AppendNulls(n)
		return out, nil
	}
	if c.to.IsNested() {
		return out, c.convertNested(v, n)
	}
	out.Reset(c.to, n)
	if v.Nulls != nil {
		copy(out.MakeNulls(), v.Nulls)
	}
	lossy := -1
	switch class := c.to.Class(); {
	case c.zone != nil:
		lossy = narrow(out, v, c.zone)
	case class == vector.BytesClass:
		copy(out.Spans, v.Spans)
		out.BorrowBytes(v.Bytes)
	case class == vector.FloatClass:
		lossy = toFloats(out, v)
	case class == vector.WideClass:
		toWides(out, v)
	default:
		lossy = toInts(out, v)
	}
	if lossy >= 0 {
		return nil, fmt.Errorf("the %s %.100s cannot become %s without changing", v.Type, v.Value(lossy), c.to)
	}
	return out, nil
}

func (c *Converter) convertNested(v *vector.Vector, n int) error {
	c.children = slices.Grow(c.children[:0], len(c.members))
	for i := range c.members {
		m := &c.members[i]
		if m.from < 0 {
			if m.nulls.Len != n || n == 0 {
				m.nulls.Reset(c.to.Fields[i].Type, 0)
				m.nulls.AppendNulls(n)
			}
			c.children = append(c.children, &m.nulls)
			continue
		}
		child, err := m.Convert(v.Children[m.from])
		if err != nil {
			return err
		}
		c.children = append(c.children, child)
	}
	c.out = vector.Vector{Type: c.to, Len: n, Nulls: v.Nulls, Spans: v.Spans}
	c.out.BorrowChildren(c.children...)
	return nil
}

func isNullAt(v *vector.Vector, slot int) bool { return v.Nulls != nil && v.Nulls[slot] }

// toFloats returns the first slot whose value a float cannot hold, or -1.
func toFloats(out, v *vector.Vector) int {
	switch v.Type.Class() {
	case vector.FloatClass:
		copy(out.Floats, v.Floats)
	case vector.IntClass:
		for i, x := range v.Ints[:out.Len] {
			f := float64(x)
			if out.Floats[i] = f; (f >= 1<<63 || int64(f) != x) && !isNullAt(v, i) {
				return i
			}
		}
	default:
		for i, x := range v.Wides[:out.Len] {
			if out.Floats[i] = x.Float64(); significantBits(x) > 53 && !isNullAt(v, i) {
				return i
			}
		}
	}
	return -1
}

// significantBits counts from the highest to the lowest set bit of x's magnitude.
func significantBits(x vector.Int128) int {
	if x.Hi < 0 {
		x = x.Neg()
	}
	switch hi := uint64(x.Hi); {
	case hi == 0:
		return bits.Len64(x.Lo) - bits.TrailingZeros64(x.Lo)
	case x.Lo == 0:
		return bits.Len64(hi) - bits.TrailingZeros64(hi)
	default:
		return 64 + bits.Len64(hi) - bits.TrailingZeros64(x.Lo)
	}
}

// toInts returns the first slot whose value overflows, or -1.
func toInts(out, v *vector.Vector) int {
	factor := int64(math.Pow10(int(out.Type.Scale - v.Type.Scale)))
	if v.Type.Kind == vector.Date {
		factor = microsPerDay
	}
	if out.Type.Nanos {
		factor *= 1000
	}
	if factor == 1 {
		copy(out.Ints, v.Ints)
		return -1
	}
	limit := math.MaxInt64 / factor
	for i, x := range v.Ints[:out.Len] {
		if out.Ints[i] = x * factor; (x > limit || x < -limit) && !isNullAt(v, i) {
			return i
		}
	}
	return -1
}

// toWides cannot overflow, since the wider type has room for every digit.
func toWides(out, v *vector.Vector) {
	if v.Type.Class() == vector.WideClass {
		copy(out.Wides, v.Wides)
	} else {
		for i, x := range v.Ints[:out.Len] {
			out.Wides[i] = vector.Wide(x)
		}
	}
	for digits := int(out.Type.Scale - v.Type.Scale); digits > 0; digits -= vector.MaxShortDecimal {
		factor := uint64(math.Pow10(min(digits, vector.MaxShortDecimal)))
		for i, x := range out.Wides {
			hi, lo := bits.Mul64(x.Lo, factor)
			out.Wides[i] = vector.Int128{Lo: lo, Hi: int64(hi) + x.Hi*int64(factor)}
		}
	}
}
