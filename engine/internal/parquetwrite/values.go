package parquetwrite

import (
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

var le = binary.LittleEndian

// decimalLimit is 10^38, the first number that DECIMAL(38,0) cannot hold.
var decimalLimit = vector.Int128{Hi: 0x4b3b4ca85a86c47a, Lo: 0x098a224000000000}

// stored returns values, which has no NULL, as the file has them: a BIGINT vector of the bits of
// numbers, or a BLOB vector. Two are equal exactly if their bytes are. The result may use scratch.
func (l *leaf) stored(values, scratch *vector.Vector) (*vector.Vector, error) {
	n := values.Len
	switch class := l.typ.Class(); {
	case class == vector.BytesClass:
		return &vector.Vector{Type: vector.Blob.Type(), Len: n, Spans: values.Spans[:n], Bytes: values.Bytes}, nil
	case class == vector.IntClass:
		if l.typ.Kind == vector.Date {
			if at := slices.IndexFunc(values.Ints[:n], func(days int64) bool { return days != int64(int32(days)) }); at >= 0 {
				return nil, unfit(values, at, "")
			}
		}
		return &vector.Vector{Type: vector.Int64.Type(), Len: n, Ints: values.Ints[:n]}, nil
	case l.physical == format.FixedLenByteArray:
		return scratch, l.storeWides(values, scratch)
	}
	scratch.Reset(vector.Int64.Type(), n)
	switch l.physical {
	case format.Float:
		for i, x := range values.Floats[:n] {
			scratch.Ints[i] = int64(math.Float32bits(float32(x)))
		}
	case format.Double:
		for i, x := range values.Floats[:n] {
			scratch.Ints[i] = int64(math.Float64bits(x))
		}
	default:
		for i, x := range values.Wides[:n] {
			scratch.Ints[i] = int64(x.Lo)
		}
	}
	return scratch, nil
}

func (l *leaf) storeWides(values, out *vector.Vector) error {
	out.Reset(vector.Blob.Type(), values.Len)
	var buffer [wideBytes]byte
	for i, x := range values.Wides[:values.Len] {
		if l.typ.Kind == vector.Interval && !l.exact {
			months, days, micros := vector.IntervalParts(x)
			if months < 0 || days < 0 || micros < 0 || micros%1000 != 0 || micros/1000 > math.MaxUint32 {
				return unfit(values, i, ", which has no sign, counts whole milliseconds and at most 1,193 hours")
			}
			out.SetBytes(i, le.AppendUint32(le.AppendUint32(le.AppendUint32(buffer[:0], uint32(months)), uint32(days)), uint32(micros/1000)))
			continue
		}
		if l.typ.Kind == vector.HugeInt && !l.exact && (x.Cmp(decimalLimit) >= 0 || x.Cmp(decimalLimit.Neg()) <= 0) {
			return unfit(values, i, ", a DECIMAL(38,0)")
		}
		out.SetBytes(i, binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(buffer[:0], uint64(x.Hi)), x.Lo))
	}
	return nil
}

func unfit(values *vector.Vector, row int, why string) error {
	return sqlerr.New(sqlerr.OutOfRange, "the %s %s does not fit Parquet's type for it%s; CAST it to VARCHAR", values.Type, values.Value(row), why)
}

// appendPlain appends some stored values in the encoding PLAIN.
func (l *leaf) appendPlain(dst []byte, stored *vector.Vector, from, to int) []byte {
	switch l.physical {
	case format.Boolean:
		packed := grow(&dst, (to-from+7)/8)
		clear(packed)
		for i, x := range stored.Ints[from:to] {
			packed[i/8] |= byte(x) << (i % 8)
		}
	case format.Int32, format.Float:
		out := grow(&dst, 4*(to-from))
		for i, x := range stored.Ints[from:to] {
			le.PutUint32(out[4*i:], uint32(x))
		}
	case format.Int64, format.Double:
		out := grow(&dst, 8*(to-from))
		for i, x := range stored.Ints[from:to] {
			le.PutUint64(out[8*i:], uint64(x))
		}
	case format.ByteArray:
		for _, span := range stored.Spans[from:to] {
			dst = append(le.AppendUint32(dst, uint32(span.Len())), stored.Bytes[span.Start():span.End()]...)
		}
	default:
		for i := from; i < to; i++ {
			dst = append(dst, stored.BytesAt(i)...)
		}
	}
	return dst
}

// grow lengthens a slice by n bytes, and returns those.
func grow(b *[]byte, n int) []byte {
	at := len(*b)
	*b = slices.Grow(*b, n)[:at+n]
	return (*b)[at:]
}

// packedGroup is the number of values that are bit-packed together.
const packedGroup = 8

func appendRun(dst []byte, value int32, length, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(length)<<1)
	return le.AppendUint32(dst, uint32(value))[:len(dst)+(width+7)/8]
}

// appendHybrid appends numbers of width bits in Parquet's mix of runs and bit-packed groups.
func appendHybrid(dst []byte, values []int32, width int) []byte {
	for len(values) > 0 {
		packed, run := 0, 0
		for ; packed < len(values); packed += packedGroup {
			if run = runLength(values[packed:]); run >= 2*packedGroup || packed+run == len(values) {
				break
			}
		}
		if packed > 0 {
			dst = binary.AppendUvarint(dst, uint64(packed/packedGroup)<<1|1)
			out := grow(&dst, packed/packedGroup*width)
			clear(out) // the last group may be short
			bitpack.Pack(out, values[:min(packed, len(values))], uint(width))
		}
		if packed >= len(values) {
			break
		}
		dst, values = appendRun(dst, values[packed], run, width), values[packed+run:]
	}
	return dst
}

func runLength(values []int32) int {
	n := 1
	for n < len(values) && values[n] == values[0] {
		n++
	}
	return n
}

// bounds are the lowest and the highest of some values.
type bounds struct {
	min, max vector.Value
	// none says that there were no values. unknown says that one was NaN, whose place readers disagree on.
	none, unknown bool
}

// boundsOf looks at some of values, which has no NULL.
func boundsOf(values *vector.Vector, from, to int) bounds {
	b := bounds{min: vector.Value{Type: values.Type}, max: vector.Value{Type: values.Type}, none: from == to}
	if b.none {
		return b
	}
	switch values.Type.Class() {
	case vector.IntClass:
		b.min.Int, b.max.Int = extremes(values.Ints[from:to])
	case vector.FloatClass:
		b.min.Float, b.max.Float = extremes(values.Floats[from:to])
		b.unknown = math.IsNaN(b.min.Float)
	case vector.WideClass:
		b.min.Wide, b.max.Wide = slices.MinFunc(values.Wides[from:to], vector.Int128.Cmp), slices.MaxFunc(values.Wides[from:to], vector.Int128.Cmp)
	default:
		b.min.Str, b.max.Str = values.StringAt(from), values.StringAt(from)
		for i := from + 1; i < to; i++ {
			if s := values.StringAt(i); s < b.min.Str {
				b.min.Str = s
			} else if s > b.max.Str {
				b.max.Str = s
			}
		}
	}
	return b
}

func extremes[T int64 | float64](values []T) (low, high T) {
	low, high = values[0], values[0]
	for _, x := range values {
		low, high = min(low, x), max(high, x)
	}
	return low, high
}

func (b *bounds) include(other bounds) {
	switch {
	case other.none:
	case b.none || other.unknown:
		*b = other
	case !b.unknown:
		if other.min.Compare(b.min) < 0 {
			b.min = other.min
		}
		if other.max.Compare(b.max) > 0 {
			b.max = other.max
		}
	}
}

// shortBound is the length to which text is cut in an index.
const shortBound = 64

// shortened returns bounds that enclose b and, where that is possible, are short.
func (b bounds) shortened() bounds {
	isText := b.min.Type.Kind != vector.Blob
	b.min.Str = cut(b.min.Str, isText)
	if len(b.max.Str) <= shortBound {
		return b
	}
	for prefix := cut(b.max.Str, isText); prefix != ""; {
		last, size := rune(prefix[len(prefix)-1]), 1
		if isText {
			last, size = utf8.DecodeLastRuneInString(prefix)
		}
		switch prefix = prefix[:len(prefix)-size]; {
		case !isText && last < math.MaxUint8:
			b.max.Str = prefix + string([]byte{byte(last + 1)})
			return b
		case isText && last != utf8.RuneError && utf8.ValidRune(last+1):
			b.max.Str = prefix + string(last+1)
			return b
		}
	}
	return b
}

func cut(s string, isText bool) string {
	n := min(len(s), shortBound)
	for isText && n > 0 && n < len(s) && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// encode returns bounds as statistics have them. Neither is nil.
func (l *leaf) encode(b bounds) (low, high []byte) {
	if b.none || l.typ.Class() == vector.BytesClass {
		return append([]byte{}, b.min.Str...), append([]byte{}, b.max.Str...)
	}
	if b.min.Float == 0 { // the zeros are equal, so the bounds must enclose both
		b.min.Float = math.Copysign(0, -1)
	}
	if b.max.Float == 0 {
		b.max.Float = 0
	}
	pair := vector.New(l.typ)
	pair.AppendValue(b.min)
	pair.AppendValue(b.max)
	stored, _ := l.stored(pair, &vector.Vector{}) // both have been stored before
	return l.appendPlain(nil, stored, 0, 1), l.appendPlain(nil, stored, 1, 2)
}
