// Package width keeps batches of wide rows short. Rows may share a long value, as after a join or from
// a dictionary, so a batch that is small in memory can be gigabytes to whatever copies it or computes from it.
package width

import "github.com/lakesql/lakesql/vector"

const (
	// bytesPerBatch is about the most that a batch's text and lists may take once each row has its own copy.
	bytesPerBatch = 2 << 20
	// sampledRows is enough to notice a value that fills a good part of a batch.
	sampledRows = 16
)

// RowsThatFit estimates how many rows like those of b take bytesPerBatch. It is at least 1.
func RowsThatFit(b *vector.Batch) int {
	return int(max(bytesPerBatch/(1+PerRow(b.Columns, b.Len)), 1))
}

// PerRow estimates the bytes that a copy of one of some rows takes, in the columns whose width varies.
func PerRow(columns []*vector.Vector, rows int) (width int64) {
	for _, v := range columns {
		if Varies(v.Type) {
			width += meanWidth(v, 0, rows, sampledRows)
		}
	}
	return width
}

// Varies reports whether values of a type can be of any length.
func Varies(t vector.Type) bool { return t.Class() == vector.BytesClass || t.IsNested() }

// meanWidth estimates the bytes of a row from some samples among count rows, starting at first.
func meanWidth(v *vector.Vector, first, count, samples int) int64 {
	samples = min(samples, count)
	var total int64
	for i := range samples {
		// The odd offset keeps rows that repeat with a short period from all being alike.
		total += widthAt(v, first+(i*count/samples+i)%count)
	}
	return total / int64(max(samples, 1))
}

func widthAt(v *vector.Vector, row int) int64 {
	width := int64(8)
	switch v, slot := v.Locate(row); {
	case v.IsNull(slot):
	case v.Type.Class() == vector.BytesClass:
		width += int64(v.Spans[slot].Len())
	case v.Type.Class() == vector.ListClass:
		list := v.Spans[slot]
		for _, elements := range v.Children {
			width += int64(list.Len()) * meanWidth(elements, list.Start(), list.Len(), 2)
		}
	case v.Type.IsNested():
		for _, member := range v.Children {
			width += widthAt(member, slot)
		}
	}
	return width
}
