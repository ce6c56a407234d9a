package files

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/vector"
)

// farthest stands for no bound. It lies beyond any folder's time, and adding a lateness to it cannot overflow.
const farthest = 1 << 60

// window is a range of numbers, with both its ends.
type window struct{ low, high int64 }

// windows are sorted and apart.
type windows []window

var unbounded = windows{{-farthest, farthest}}

func merged(all windows) (out windows) {
	slices.SortFunc(all, func(a, b window) int { return cmp.Compare(a.low, b.low) })
	for _, w := range all {
		if last := len(out) - 1; last >= 0 && w.low <= out[last].high+1 {
			out[last].high = max(out[last].high, w.high)
		} else {
			out = append(out, w)
		}
	}
	return out
}

func (ws windows) intersect(others windows) (out windows) {
	for len(ws) > 0 && len(others) > 0 {
		if w := (window{max(ws[0].low, others[0].low), min(ws[0].high, others[0].high)}); w.low <= w.high {
			out = append(out, w)
		}
		if ws[0].high < others[0].high {
			ws = ws[1:]
		} else {
			others = others[1:]
		}
	}
	return out
}

func (ws windows) touch(w window) bool { return len(ws.intersect(windows{w})) > 0 }

func (ws windows) cover(w window) bool {
	return slices.ContainsFunc(ws, func(own window) bool { return own.low <= w.low && w.high <= own.high })
}

// placer returns the lowest and the highest number that a constant may stand for, if it can tell.
type placer func(vector.Value) (window, bool)

// windowsOf encloses the values of a column that can pass the hints.
func windowsOf(hints []Hint, column string, place placer) windows {
	all := predicate.Expr{Op: predicate.And}
	for _, h := range hints {
		if strings.EqualFold(h.Column, column) {
			all.Args = append(all.Args, h.Predicate)
		}
	}
	return place.passing(&all)
}

func (place placer) passing(e *predicate.Expr) (ws windows) {
	switch e.Op {
	case predicate.And:
		ws = unbounded
		for i := range e.Args {
			ws = ws.intersect(place.passing(&e.Args[i]))
		}
		return ws
	case predicate.Or:
		for i := range e.Args {
			ws = append(ws, place.passing(&e.Args[i])...)
		}
		return merged(ws)
	case predicate.Equal, predicate.In, predicate.Less, predicate.LessEqual, predicate.Greater, predicate.GreaterEqual:
	default:
		return unbounded
	}
	for _, v := range e.Values {
		w, ok := place(v)
		switch {
		case !ok:
			return unbounded
		case e.Op == predicate.Less:
			w = window{-farthest, w.high - 1}
		case e.Op == predicate.LessEqual:
			w.low = -farthest
		case e.Op == predicate.Greater, e.Op == predicate.GreaterEqual: // a column may be finer than the numbers
			w.high = farthest
		}
		ws = append(ws, w)
	}
	return merged(ws)
}

// placeInTime places constants, in microseconds, among the values of a column of the
// given kind. Null stands for either kind of timestamp; one without a zone counts as UTC.
func placeInTime(column vector.Kind, zone *time.Location) placer {
	return func(v vector.Value) (window, bool) {
		m, ok := coerce.MomentOf(v)
		if !ok {
			return window{}, false
		}
		var readings []time.Time
		if m.Zoned || column != vector.TimestampTZ {
			readings = append(readings, m.Time)
		}
		if m.Zoned && column != vector.TimestampTZ {
			readings = append(readings, coerce.WallClock(m.Time)) // a cast from text drops the offset
		}
		// Near a change of the clocks, the offsets on both sides of it may apply.
		for _, days := range [...]int{-2, 0, 2} {
			_, seconds := m.AddDate(0, 0, days).In(zone).Zone()
			if offset := time.Duration(seconds) * time.Second; m.Zoned && column != vector.TimestampTZ {
				readings = append(readings, m.Add(offset))
			} else if !m.Zoned && column != vector.Timestamp {
				readings = append(readings, m.Add(-offset))
			}
		}
		latest := slices.MaxFunc(readings, time.Time.Compare).Add(time.Microsecond - 1)
		return window{slices.MinFunc(readings, time.Time.Compare).UnixMicro(), latest.UnixMicro()}, true
	}
}

// placeNearDay leaves room for any zone, and for a cast that drops the time of day.
func placeNearDay(v vector.Value) (window, bool) {
	m, ok := coerce.MomentOf(v)
	day := m.Truncate(24 * time.Hour).UnixMicro()
	return window{day - 2*microsPerDay, day + 3*microsPerDay - 1}, ok
}

func placeInteger(v vector.Value) (window, bool) {
	v, ok := coerce.Exactly(v, vector.Int32.Type(), time.UTC)
	return window{v.Int, v.Int}, ok
}

// periodOf returns the time that a folder's fields stand for, as far as they narrow it down step by step.
func periodOf(partitions []partition) window {
	number := func(key string) (int64, bool) {
		if p := findPartition(partitions, key); p != nil && !p.null {
			return readValue(p.text).Int, true
		}
		return 0, false
	}
	var start, end time.Time
	if days, ok := number("date"); ok {
		start = time.UnixMicro(days * microsPerDay).UTC()
	} else {
		year, ok := number("year")
		if !ok {
			return unbounded[0]
		}
		start = time.Date(int(year), 1, 1, 0, 0, 0, 0, time.UTC)
		month, ok := number("month")
		if !ok {
			return between(start, start.AddDate(1, 0, 0))
		}
		start = start.AddDate(0, int(month)-1, 0)
		day, ok := number("day")
		if !ok {
			return between(start, start.AddDate(0, 1, 0))
		}
		start = start.AddDate(0, 0, int(day)-1)
	}
	end = start.AddDate(0, 0, 1)
	if hour, ok := number("hour"); ok {
		start = start.Add(time.Duration(hour) * time.Hour)
		end = start.Add(time.Hour)
		if minute, ok := number("minute"); ok {
			start = start.Add(time.Duration(minute) * time.Minute)
			end = start.Add(time.Minute)
		}
	}
	return between(start, end)
}

func between(start, end time.Time) window { return window{start.UnixMicro(), end.UnixMicro() - 1} }
