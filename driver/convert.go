package driver

import (
	"database/sql/driver"
	"time"

	"github.com/lakesql/lakesql/vector"
)

// converter returns the Go value in a row of a flat vector, which is not NULL.
type converter func(v *vector.Vector, row int) driver.Value

const (
	secondsPerDay = 86_400
	// longText gets a box of its own, so that its neighbours in a block do not keep it alive.
	longText = 256
)

func converterFor(t vector.Type, zone *time.Location) converter {
	switch {
	case t.Kind == vector.Bool:
		return func(v *vector.Vector, row int) driver.Value { return v.Ints[row] != 0 }
	case t.IsInteger() && t.Class() == vector.IntClass:
		var ints boxes[int64]
		return func(v *vector.Vector, row int) driver.Value { return ints.box(v.Ints[row]) }
	case t.IsInteger():
		asText := textConverter(t, zone)
		return func(v *vector.Vector, row int) driver.Value {
			if small, fits := v.Wides[row].Int64(); fits {
				return small
			}
			return asText(v, row)
		}
	case t.IsFloat():
		var floats boxes[float64]
		return func(v *vector.Vector, row int) driver.Value { return floats.box(v.Floats[row]) }
	case t.Kind == vector.Blob:
		// A copy, since the batch may be in the cache.
		return func(v *vector.Vector, row int) driver.Value { return append([]byte{}, v.BytesAt(row)...) }
	case t.Kind == vector.Date || t.IsTimestamp():
		return timeConverter(t, zone)
	}
	return textConverter(t, zone)
}

func timeConverter(t vector.Type, zone *time.Location) converter {
	var times boxes[time.Time]
	if t.Kind == vector.Timestamp {
		zone = time.UTC
	}
	switch {
	case t.Kind == vector.Date:
		return func(v *vector.Vector, row int) driver.Value {
			return times.box(time.Unix(v.Ints[row]*secondsPerDay, 0).UTC())
		}
	case t.Nanos:
		return func(v *vector.Vector, row int) driver.Value { return times.box(time.Unix(0, v.Ints[row]).In(zone)) }
	}
	return func(v *vector.Vector, row int) driver.Value { return times.box(time.UnixMicro(v.Ints[row]).In(zone)) }
}

func textConverter(t vector.Type, zone *time.Location) converter {
	var texts boxes[string]
	box := func(text []byte) driver.Value {
		if len(text) >= longText {
			return string(text)
		}
		return texts.box(string(text))
	}
	if t.Kind == vector.Varchar || t.Kind == vector.JSON {
		return func(v *vector.Vector, row int) driver.Value { return box(v.BytesAt(row)) }
	}
	appendValue := (*vector.Vector).AppendText
	if t.IsNested() {
		appendValue = (*vector.Vector).AppendJSON
	}
	var text []byte
	return func(v *vector.Vector, row int) driver.Value {
		text = appendValue(v, text[:0], row, zone)
		return box(text)
	}
}
