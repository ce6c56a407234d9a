package coerce

import (
	"encoding/hex"
	"encoding/json"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lakesql/lakesql/vector"
)

func isTemporal(t vector.Type) bool { return t.IsTimestamp() || t.Kind == vector.Date }

// MayBecome reports whether any value of a file's type can be one of a declared type.
func MayBecome(from, to vector.Type) bool {
	switch {
	case from.Kind == vector.Null:
		return true
	case from.IsNested() || to.IsNested():
		for i, at := range MatchFields(to.Fields, from.Fields) {
			if at >= 0 && !MayBecome(from.Fields[at].Type, to.Fields[i].Type) {
				return false
			}
		}
		return from.Kind == to.Kind
	case from.Kind == vector.Blob && to.Kind == vector.UUID:
		return true
	case from.Kind == vector.Varchar:
		return to.Kind != vector.Interval
	}
	return Fits(from, to) || to.Kind == vector.Varchar || from.IsNumeric() && to.IsNumeric() || isTemporal(from) && isTemporal(to)
}

// KeepsOrder reports whether a file's statistics can judge a constant of the table's type.
func KeepsOrder(from, to vector.Type) bool {
	return from.Kind == to.Kind && !from.IsNested() || Fits(from, to) || from.IsInteger() && to.IsInteger()
}

// Exactly returns a value that is not NULL in another plain type, if nothing is lost by that.
func Exactly(v vector.Value, to vector.Type, zone *time.Location) (out vector.Value, ok bool) {
	out = vector.Value{Type: to, Str: v.Str}
	switch {
	case to.IsNumeric():
		return exactNumber(v, to)
	case isTemporal(to):
		if m, ok := MomentOf(v); ok {
			return m.as(to, zone)
		}
	case to.Kind == vector.Varchar && v.Type.Kind != vector.Blob:
		return vector.StringValue(v.String()), true
	case to.Kind == vector.Varchar, to.Kind == vector.Blob:
		return out, to.Kind == vector.Blob || utf8.ValidString(v.Str)
	case to.Kind == vector.JSON:
		return out, json.Valid([]byte(v.Str))
	case to.Kind == vector.Bool:
		on, ok := AsFlag(v)
		return vector.BoolValue(on), ok
	case to.Kind == vector.UUID && v.Type.Kind == vector.Blob:
		return out, len(v.Str) == 16
	case to.Kind == vector.UUID:
		bytes, err := hex.DecodeString(strings.ReplaceAll(v.Str, "-", ""))
		return vector.Value{Type: to, Str: string(bytes)}, err == nil && len(bytes) == 16
	case to.Kind == vector.Time:
		t, err := time.Parse(time.DateTime, "1970-01-01 "+v.Str)
		return vector.Value{Type: to, Int: t.UnixNano()}, err == nil
	}
	return out, false
}

// numeral bounds the exponent, which big.Rat would work out however large.
var numeral = regexp.MustCompile(`^[-+]?\d{1,400}(\.\d{1,400})?([eE][-+]?\d{1,3})?$`)

func rational(text string) (*big.Rat, bool) {
	if !numeral.MatchString(text) {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

// exactNumber takes a float for the digits that it prints as, or for its exact value: 0.1 and 2^60 both survive.
func exactNumber(v vector.Value, to vector.Type) (out vector.Value, ok bool) {
	out.Type = to
	width := 64
	if to.Kind == vector.Float {
		width = 32
	}
	if v.Type.IsFloat() && to.IsFloat() && (math.IsNaN(v.Float) || float64(float32(v.Float)) == v.Float) {
		out.Float = v.Float
		return out, true
	}
	text := v.String()
	x, ok := rational(text)
	if !ok {
		return out, false
	}
	if to.IsFloat() {
		var err error
		if out.Float, err = strconv.ParseFloat(text, width); err != nil {
			return out, false
		}
		printed, _ := rational(strconv.FormatFloat(out.Float, 'e', -1, width))
		return out, x.Cmp(printed) == 0 || x.Cmp(new(big.Rat).SetFloat64(out.Float)) == 0
	}
	if v.Type.IsFloat() && x.IsInt() {
		x.SetFloat64(v.Float)
	}
	digits := x.Mul(x, new(big.Rat).SetInt(tenTo(to.Scale))).Num()
	low, high := limitsOf(to)
	if !x.IsInt() || digits.Cmp(low) < 0 || digits.Cmp(high) > 0 {
		return out, false
	}
	if to.Class() == vector.IntClass {
		out.Int = digits.Int64()
	} else {
		out.Wide = vector.Int128{Lo: new(big.Int).And(digits, new(big.Int).SetUint64(math.MaxUint64)).Uint64(), Hi: digits.Rsh(digits, 64).Int64()}
	}
	return out, true
}

func tenTo(n uint8) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

var valueBits = [...]uint{
	vector.Int8: 7, vector.Int16: 15, vector.Int32: 31, vector.Int64: 63, vector.HugeInt: 127,
	vector.Uint8: 8, vector.Uint16: 16, vector.Uint32: 32, vector.Uint64: 64,
}

// limitsOf returns the range of an integer type, or of a decimal's digits.
func limitsOf(t vector.Type) (low, high *big.Int) {
	one := big.NewInt(1)
	if t.Kind == vector.Decimal {
		high = new(big.Int).Sub(tenTo(t.Precision), one)
		return new(big.Int).Neg(high), high
	}
	if low, high = new(big.Int), new(big.Int).Lsh(one, valueBits[t.Kind]); t.Kind < vector.Uint8 {
		low.Neg(high)
	}
	return low, high.Sub(high, one)
}

// narrow fills out, whose NULLs are set, and returns the first slot that would lose something, or -1. The common cases box no value.
func narrow(out, v *vector.Vector, zone *time.Location) int {
	switch from, to := v.Type, out.Type; {
	case from.IsInteger() && to.IsInteger() && from.Class() == vector.IntClass && to.Class() == vector.IntClass:
		lowest, highest := limitsOf(to)
		low, high := lowest.Int64(), highest.Int64()
		for i, x := range v.Ints[:out.Len] {
			if out.Ints[i] = x; (x < low || x > high) && !isNullAt(v, i) {
				return i
			}
		}
	case from.IsTimestamp() && to.IsTimestamp() && !to.Nanos && (from.Kind == vector.TimestampTZ || to.Kind == vector.Timestamp || zone == time.UTC):
		copy(out.Ints, v.Ints)
		for i := 0; from.Nanos && i < out.Len; i++ {
			if x := v.Ints[i]; !isInfinite(x) {
				if out.Ints[i] = x / 1000; x%1000 != 0 && !isNullAt(v, i) {
					return i
				}
			}
		}
	default:
		for i := range out.Len {
			if isNullAt(v, i) {
				continue
			}
			value, ok := Exactly(v.Value(i), to, zone)
			if !ok {
				return i
			}
			out.Set(i, value)
		}
	}
	return -1
}

// AsFlag reads a BOOLEAN, 0 or 1, or the text of one.
func AsFlag(v vector.Value) (on, ok bool) {
	switch {
	case v.Null:
		return false, false
	case v.Type.Kind == vector.Bool, v.Type.IsInteger() && v.Type.Class() == vector.IntClass:
		return v.Int == 1, v.Int == 0 || v.Int == 1
	}
	on = strings.EqualFold(v.Str, "true")
	return on, on || strings.EqualFold(v.Str, "false")
}
