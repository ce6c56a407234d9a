package sqldb

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// builder is the sql.Scanner that collects one column. A driver's value that is of the column's type is stored as it is.
// Any other goes through its text and a cast, so that it either converts exactly or fails.
type builder struct {
	column
	// read is the type that the values have, from which they are cast to a declared one.
	read     vector.Type
	settings function.Settings
	bytes    *int64

	values vector.Vector
	// texts are the values of the rows at textRows.
	texts    vector.Vector
	textRows []int32
	scratch  []byte
}

func newBuilder(c column, zone *time.Location, bytes *int64) *builder {
	b := &builder{column: c, read: c.Type, settings: function.Settings{Zone: cmp.Or(zone, time.UTC)}, bytes: bytes}
	// A number that is too long for us is a DOUBLE only for want of a better type, and its text has all the digits.
	if c.native.Kind != vector.Null && (c.native.Kind != vector.Double || !c.Type.IsNumeric() && c.Type.Kind != vector.Varchar) && !c.viaJSON {
		b.read = c.native
	}
	return b
}

func (b *builder) clear() {
	b.values.Reset(b.read, 0)
	b.texts.Reset(vector.Varchar.Type(), 0)
	b.textRows = b.textRows[:0]
}

var integerRanges = map[vector.Kind][2]int64{
	vector.Bool: {0, 1}, vector.Int8: {math.MinInt8, math.MaxInt8}, vector.Int16: {math.MinInt16, math.MaxInt16},
	vector.Int32: {math.MinInt32, math.MaxInt32}, vector.Uint8: {0, math.MaxUint8}, vector.Uint16: {0, math.MaxUint16}, vector.Uint32: {0, math.MaxUint32},
}

func (b *builder) holds(n int64) bool {
	if b.read.Kind == vector.Int64 {
		return true
	}
	bounds, ok := integerRanges[b.read.Kind]
	return ok && n >= bounds[0] && n <= bounds[1]
}

func (b *builder) Scan(value any) error {
	if value == nil {
		b.values.AppendNulls(1)
		return nil
	}
	switch v := value.(type) {
	case int64:
		if b.holds(v) {
			return b.addInt(v)
		}
		return b.addText(strconv.AppendInt(b.scratch[:0], v, 10))
	case float64:
		if b.read.Kind == vector.Float {
			v = float64(float32(v))
		} else if b.read.IsInteger() && v != math.Trunc(v) {
			return b.unfit(fmt.Errorf("%v is no whole number", v))
		} else if b.read.Kind != vector.Double {
			return b.addText(strconv.AppendFloat(b.scratch[:0], v, 'f', -1, 64))
		}
		at := b.values.Extend(1)
		b.values.Floats[at] = v
		*b.bytes += 8
		return nil
	case time.Time:
		return b.addTime(v)
	case []byte:
		return b.addText(v)
	case string:
		return b.addText(unsafe.Slice(unsafe.StringData(v), len(v)))
	}
	b.scratch = fmt.Append(b.scratch[:0], value)
	return b.addText(b.scratch)
}

func (b *builder) addInt(n int64) error {
	at := b.values.Extend(1)
	b.values.Ints[at] = n
	*b.bytes += 8
	return nil
}

const secondsPerDay = 86400

// addTime goes by the clock on the wall, since a driver's zone is only where it was told to put it.
// The exception is an instant that the server did not turn into UTC itself.
func (b *builder) addTime(t time.Time) error {
	_, offset := t.Zone()
	wall := t.Add(time.Duration(offset) * time.Second)
	switch kind := b.read.Kind; {
	case kind == vector.Date:
		return b.addInt(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
	case kind == vector.Time:
		return b.addText(t.AppendFormat(b.scratch[:0], "15:04:05.999999999"))
	case kind == vector.TimestampTZ && !b.wallIsUTC:
		return b.addInt(t.UnixMicro())
	case b.read.IsTimestamp():
		return b.addInt(wall.UnixMicro())
	}
	return b.addText(t.AppendFormat(b.scratch[:0], time.RFC3339Nano))
}

func (b *builder) addText(text []byte) error {
	if *b.bytes += int64(len(text)); len(text) > vector.MaxValueBytes {
		return sqlerr.New(sqlerr.Limit, "a value of the column %q is longer than the limit of %d MiB", b.Name, vector.MaxValueBytes>>20)
	}
	if b.read.Kind == vector.Blob || b.read.Kind == vector.Varchar && utf8.Valid(text) {
		b.values.SetBytes(b.values.Extend(1), text)
		return nil
	} else if b.read.Kind == vector.Varchar {
		return b.unfit(fmt.Errorf("%.40q is not UTF-8; declare the column as a BLOB", text))
	}
	b.textRows = append(b.textRows, int32(b.values.Len))
	b.values.AppendNulls(1)
	b.texts.SetBytes(b.texts.Extend(1), text)
	return nil
}

func (b *builder) unfit(cause error) error {
	e := sqlerr.From(cause, sqlerr.Conversion)
	return sqlerr.New(e.Code, "the column %q: %s", b.Name, e.Message)
}

// finish returns the column's values, which are valid until clear.
func (b *builder) finish() (_ *vector.Vector, err error) {
	values := &b.values
	if len(b.textRows) > 0 {
		if values, err = b.withTexts(); err != nil {
			return nil, b.unfit(err)
		}
	}
	if values, err = cast(values, b.Type, &b.settings); err != nil {
		return nil, b.unfit(err)
	}
	return values, nil
}

func (b *builder) withTexts() (parsed *vector.Vector, err error) {
	utc := &function.Settings{Zone: time.UTC}
	if parsed = &b.texts; b.viaJSON {
		if parsed, err = cast(parsed, vector.JSON.Type(), utc); err != nil {
			return nil, err
		}
	}
	if parsed, err = cast(parsed, b.read, utc); err != nil || parsed.Len == b.values.Len {
		return parsed, err
	}
	merged := vector.New(b.read)
	for i, row := range b.textRows {
		merged.AppendRange(&b.values, merged.Len, int(row))
		merged.AppendRange(parsed, i, i+1)
	}
	merged.AppendRange(&b.values, merged.Len, b.values.Len)
	return merged, nil
}

// cast returns a flat vector.
func cast(v *vector.Vector, to vector.Type, settings *function.Settings) (*vector.Vector, error) {
	if v.Type.Equal(to) {
		return v, nil
	}
	f, err := function.BindCast(v.Type, to, false, settings)
	if err != nil {
		return nil, err
	}
	out := &vector.Vector{}
	out.Reset(to, v.Len)
	if v.Nulls != nil && !f.SeesNulls {
		copy(out.MakeNulls(), v.Nulls)
	}
	return out, f.NewKernel()(out, []*vector.Vector{v})
}
