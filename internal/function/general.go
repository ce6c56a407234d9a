package function

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func addGeneral(r *registry) {
	r.add("greatest", "(value, ...)", "The highest value that is not NULL.", "greatest(1, NULL, 3)", "3", extreme(1))
	r.add("least", "(value, ...)", "The lowest value that is not NULL.", "least('b', 'a')", "a", extreme(-1))
	r.add("typeof", "(value)", "The name of the value's type.", "typeof(1.5)", "DECIMAL(2,1)", func(c *call) (*Scalar, error) {
		if len(c.args) != 1 {
			return nil, nil
		}
		name := c.args[0].Type.String()
		return takesAny(1, varchar, func(r *row) error { return r.setString(name) }).total().seesNulls()(c)
	})
	r.add("hash", "(value, ...)", "A 64-bit hash, the same for equal values of one type. It is not DuckDB's hash.", "hash(1) % 1", "0",
		takesAny(1, ubigint, func(r *row) error {
			var h uint64
			for _, a := range r.args {
				h = hashValue(h, a, r.i)
			}
			return r.setWide(vector.Int128{Lo: h})
		}).total().seesNulls())
	r.add("uuid uuidv4 gen_random_uuid", "()", "A random UUID.", "typeof(uuid())", "UUID", newUUID(uuid.NewRandom))
	r.add("uuidv7", "()", "A random UUID that starts with the time.", "typeof(uuidv7())", "UUID", newUUID(uuid.NewV7))
	r.add("error", "(message)", "Fails the statement with a message.", "error(NULL)", "NULL",
		takes(vector.Type{}, func(r *row) error { return sqlerr.New(sqlerr.Invalid, "%s", r.str(0)) }, varchar).volatile())
	r.add("tally", "(label)", "The label, after counting the row for it in the Tallies that driver.WithStats reports.", "tally('late')", "late", overload(tally).volatile())
}

func tally(c *call) (*Scalar, error) {
	count := c.Tally
	return takesBatch(varchar, func(out *vector.Vector, args []*vector.Vector) error {
		labels, mask := args[0], args[0].Mask()
		out.BorrowBytes(labels.Bytes)
		for i := 0; i < out.Len; {
			if out.IsNull(i) {
				i++
				continue
			}
			first, label := i, labels.StringAt(i&mask)
			for ; i < out.Len && !out.IsNull(i) && labels.StringAt(i&mask) == label; i++ {
				out.Spans[i] = labels.Spans[i&mask]
			}
			if count == nil {
				continue
			} else if err := count(label, int64(i-first)); err != nil {
				return err
			}
		}
		return nil
	}, varchar)(c)
}

// takesAny takes at least the given number of arguments, of any types.
func takesAny(least int, result vector.Type, f rowFunc) overload {
	return func(c *call) (*Scalar, error) {
		if len(c.args) < least {
			return nil, nil
		}
		return c.rowScalar(result, f, c.types()...), nil
	}
}

func newUUID(generate func() (uuid.UUID, error)) overload {
	return takes(vector.UUID.Type(), func(r *row) error {
		id, err := generate()
		if err != nil {
			return sqlerr.From(err, sqlerr.Internal)
		}
		return r.setText(append(r.text(), id[:]...))
	}).volatile()
}

func extreme(sign int) overload {
	return overload(func(c *call) (*Scalar, error) {
		t, ok := commonOf(c.args...)
		if len(c.args) == 0 || !ok {
			return nil, nil
		}
		return c.rowScalar(t, func(r *row) error {
			var best *vector.Vector
			for _, a := range r.args {
				if !a.IsNull(r.i) && (best == nil || sign*vector.Compare(a, r.i, best, r.i) > 0) {
					best = a
				}
			}
			if best == nil {
				return r.setNull()
			}
			return r.setFrom(best, r.i&best.Mask())
		}, slices.Repeat([]vector.Type{t}, len(c.args))...), nil
	}).total().seesNulls()
}

// setFrom copies a slot of src, which has the result's type.
func (r *row) setFrom(src *vector.Vector, slot int) error {
	copySlot(r.out, r.i, src, slot)
	return nil
}

func copySlot(dst *vector.Vector, i int, src *vector.Vector, slot int) {
	if src.Nulls != nil && src.Nulls[slot] {
		dst.SetNull(i)
		return
	}
	switch dst.Type.Class() {
	case vector.IntClass:
		dst.Ints[i] = src.Ints[slot]
	case vector.FloatClass:
		dst.Floats[i] = src.Floats[slot]
	case vector.WideClass:
		dst.Wides[i] = src.Wides[slot]
	case vector.BytesClass:
		dst.SetBytes(i, src.BytesAt(slot))
	case vector.ListClass:
		span := src.Spans[slot]
		dst.Spans[i] = vector.MakeSpan(dst.Children[0].Len, span.Len())
		dst.Children[0].AppendRange(src.Children[0], span.Start(), span.End())
	case vector.StructClass:
		for k, member := range dst.Children {
			copySlot(member, i, src.Children[k], slot)
		}
	}
}

// mix is fixed, not seeded, because users keep its results and sample by them.
func mix(h, x uint64) uint64 {
	h = (h ^ x) + 0x9e3779b97f4a7c15
	h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
	h = (h ^ h>>27) * 0x94d049bb133111eb
	return h ^ h>>31
}

func hashValue(h uint64, v *vector.Vector, i int) uint64 {
	if v.IsNull(i) {
		return mix(mix(h, 1), math.MaxUint64)
	}
	i &= v.Mask()
	switch v.Type.Class() {
	case vector.IntClass:
		return mix(h, uint64(v.Ints[i]))
	case vector.FloatClass:
		f := v.Floats[i]
		if f == 0 || math.IsNaN(f) {
			return mix(h, uint64(boolInt(f != 0)))
		}
		return mix(h, math.Float64bits(f))
	case vector.WideClass:
		x := v.Wides[i]
		if v.Type.Kind == vector.Interval {
			x = vector.IntervalLength(x)
		}
		return mix(mix(h, x.Lo), uint64(x.Hi))
	case vector.BytesClass:
		for chunk := range slices.Chunk(v.BytesAt(i), 8) {
			var word [8]byte
			copy(word[:], chunk)
			h = mix(h, binary.LittleEndian.Uint64(word[:]))
		}
	case vector.ListClass:
		for j := v.Spans[i].Start(); j < v.Spans[i].End(); j++ {
			h = hashValue(h, v.Children[0], j)
		}
	case vector.StructClass:
		for _, member := range v.Children {
			h = hashValue(h, member, i)
		}
		return h
	}
	return mix(h, uint64(v.Spans[i].Len()))
}
