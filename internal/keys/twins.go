package keys

import (
	"math"
	"slices"

	"github.com/lakesql/lakesql/vector"
)

// HasTwins reports whether two values of a type can be equal and yet differ, as 0.0 and -0.0 do, or a month and 30 days.
func HasTwins(t vector.Type) bool {
	return t.IsFloat() || t.Kind == vector.Interval || slices.ContainsFunc(t.Fields, func(f vector.Field) bool { return HasTwins(f.Type) })
}

// preferTwins calls preferTwin for each row of v and the key in stored that it equals.
func preferTwins(stored, v *vector.Vector, numbers []int32) {
	if v.Type.IsFloat() && v.Dict == nil && !v.Const {
		for row, f := range v.Floats[:len(numbers)] {
			if math.Float64bits(f) == 0 || f != f {
				preferTwin(stored, int(numbers[row]), v, row)
			}
		}
		return
	}
	for row, key := range numbers {
		preferTwin(stored, int(key), v, row)
	}
}

// preferTwin leaves in stored the same one of two equal values, whichever came first, so that a group's key
// does not depend on how workers are scheduled. It prefers a float without the sign bit, and an interval in larger units.
func preferTwin(stored *vector.Vector, key int, v *vector.Vector, row int) {
	if v, row = v.Locate(row); v.Nulls != nil && v.Nulls[row] {
		return
	}
	switch v.Type.Class() {
	case vector.FloatClass:
		if !math.Signbit(v.Floats[row]) {
			stored.Floats[key] = v.Floats[row]
		}
	case vector.WideClass:
		if v.Wides[row].Cmp(stored.Wides[key]) > 0 {
			stored.Wides[key] = v.Wides[row]
		}
	case vector.ListClass:
		for i := range v.Spans[row].Len() {
			preferTwin(stored.Children[0], stored.Spans[key].Start()+i, v.Children[0], v.Spans[row].Start()+i)
		}
	case vector.StructClass:
		for i, member := range v.Children {
			preferTwin(stored.Children[i], key, member, row)
		}
	}
}
