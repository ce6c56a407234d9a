// Package rawbatch writes vectors as they lie in memory. That suits what lives no longer than its query, and is read by the same build.
package rawbatch

import (
	"encoding/binary"
	"unsafe"

	"github.com/lakesql/lakesql/vector"
)

func raw[T bool | int64 | float64 | vector.Int128 | vector.Span](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(*new(T))))
}

// slots returns the memory of a flat vector's fixed-size values.
func slots(v *vector.Vector) []byte {
	switch v.Type.Class() {
	case vector.IntClass:
		return raw(v.Ints[:v.Len])
	case vector.FloatClass:
		return raw(v.Floats[:v.Len])
	case vector.WideClass:
		return raw(v.Wides[:v.Len])
	case vector.StructClass:
		return nil
	}
	return raw(v.Spans[:v.Len])
}

// Append adds a batch whose vectors are flat and own their values.
func Append(data []byte, b *vector.Batch) []byte {
	for _, v := range b.Columns {
		data = encode(data, v)
	}
	return data
}

// Read returns the rows that Append wrote. They borrow their text from data, which must be undamaged.
func Read(data []byte, types []vector.Type, rows int) *vector.Batch {
	b := vector.NewBatch(types)
	b.Len = rows
	for _, v := range b.Columns {
		data = decode(data, v, rows)
	}
	return b
}

func encode(data []byte, v *vector.Vector) []byte {
	data = append(binary.AppendUvarint(data, uint64(len(v.Nulls))), raw(v.Nulls)...)
	data = append(data, slots(v)...)
	data = append(binary.AppendUvarint(data, uint64(len(v.Bytes))), v.Bytes...)
	for _, child := range v.Children {
		data = encode(binary.AppendUvarint(data, uint64(child.Len)), child)
	}
	return data
}

func decode(data []byte, v *vector.Vector, rows int) []byte {
	length := func() int {
		n, size := binary.Uvarint(data)
		data = data[size:]
		return int(n)
	}
	if v.Reset(v.Type, rows); length() > 0 {
		data = data[copy(raw(v.MakeNulls()), data):]
	}
	data = data[copy(slots(v), data):]
	n := length()
	v.Bytes, data = data[:n:n], data[n:]
	for _, child := range v.Children {
		rows := length()
		data = decode(data, child, rows)
	}
	return data
}

// UsedBytes returns the size of the values in a batch that owns them, without spare capacity.
func UsedBytes(b *vector.Batch) int64 { return usedBytes(b.Columns) }

func usedBytes(columns []*vector.Vector) (size int64) {
	for _, v := range columns {
		size += int64(len(v.Nulls)+len(slots(v))+len(v.Bytes)) + usedBytes(v.Children)
	}
	return size
}
