package coerce

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/vector"
)

// Widen returns the narrowest type that holds the values of a and of b.
//
// Some pairs have one only for the values that occur in practice: large integers
// with floats, and dates or microseconds with finer timestamps. Converting those checks each value.
func Widen(a, b vector.Type) (vector.Type, bool) {
	if a.Kind == b.Kind && a.IsNested() {
		fields, conflict := WidenFields(a.Fields, b.Fields)
		return vector.Type{Kind: a.Kind, Fields: fields}, conflict < 0
	}
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == vector.Null, a.Equal(b), a.IsFloat() && b.IsFloat():
		return b, true
	case a.IsInteger() && b.IsInteger():
		return widenIntegers(a, b), true
	case a.IsInteger() && b.IsFloat():
		if integerDigits[a.Kind] > 5 {
			return vector.Double.Type(), true
		}
		return b, true
	case (a.IsInteger() || a.Kind == vector.Decimal) && b.Kind == vector.Decimal:
		scale := int(max(a.Scale, b.Scale))
		precision := max(wholeDigits(a), wholeDigits(b)) + scale
		return vector.DecimalOf(precision, scale), precision <= vector.MaxDecimal
	case a.Kind == vector.Varchar && b.Kind == vector.JSON:
		return a, true
	case a.Kind == vector.Varchar && b.Kind == vector.Blob, a.Kind == vector.Date && b.Kind == vector.Timestamp:
		return b, true
	case a.Kind == b.Kind && a.IsTimestamp():
		return vector.Type{Kind: a.Kind, Nanos: true}, true
	}
	return a, false
}

var integerDigits = [...]int{
	vector.Int8: 3, vector.Int16: 5, vector.Int32: 10, vector.Int64: 19, vector.HugeInt: 39,
	vector.Uint8: 3, vector.Uint16: 5, vector.Uint32: 10, vector.Uint64: 20,
}

func wholeDigits(t vector.Type) int {
	if t.Kind == vector.Decimal {
		return int(t.Precision - t.Scale)
	}
	return integerDigits[t.Kind]
}

// widenIntegers needs a.Kind below b.Kind. Signed kinds come first, and each group ascends by width.
func widenIntegers(a, b vector.Type) vector.Type {
	if a.Kind >= vector.Uint8 || b.Kind < vector.Uint8 {
		return b
	}
	return max(a.Kind, b.Kind-vector.Uint8+vector.Int16).Type()
}

// WidenFields merges more into fields by name. It returns the position in more of the first that conflicts, or -1.
func WidenFields(fields, more []vector.Field) (merged []vector.Field, conflict int) {
	merged = slices.Clone(fields)
	for i, at := range MatchFields(more, fields) {
		if at < 0 {
			merged = append(merged, more[i])
			continue
		}
		var ok bool
		if merged[at].Type, ok = Widen(merged[at].Type, more[i].Type); !ok {
			return nil, i
		}
	}
	return merged, -1
}

// MatchFields returns for each of fields its position among others, or -1.
// Names ignore case, but exact matches are made first and none of others is used twice.
func MatchFields(fields, others []vector.Field) []int {
	matches := make([]int, len(fields))
	taken := make([]bool, len(others))
	left := 0
	for i := range fields {
		if i < len(others) && fields[i].Name == others[i].Name {
			matches[i], taken[i] = i, true
		} else {
			matches[i] = -1
			left++
		}
	}
	for _, spell := range [...]func(string) string{func(name string) string { return name }, strings.ToLower} {
		if left == 0 {
			break
		}
		free := map[string]int{}
		for j, other := range slices.Backward(others) {
			if !taken[j] {
				free[spell(other.Name)] = j
			}
		}
		for i := range fields {
			if j, ok := free[spell(fields[i].Name)]; ok && matches[i] < 0 && !taken[j] {
				matches[i], taken[j] = j, true
				left--
			}
		}
	}
	return matches
}

// Fits reports whether a type needs no widening to hold the values of another.
func Fits(from, into vector.Type) bool {
	wider, ok := Widen(into, from)
	return ok && wider.Equal(into)
}
