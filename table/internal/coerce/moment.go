package coerce

import (
	"time"

	"github.com/lakesql/lakesql/vector"
)

const (
	microsPerDay = 86_400_000_000
	// farthest is how far from 1970, in microseconds, a Moment may lie.
	farthest = 1 << 59
)

// Moment is an instant if it is zoned, and otherwise a clock's reading, held as UTC.
type Moment struct {
	time.Time
	Zoned bool
}

var (
	wallLayouts   = []string{time.DateOnly, "2006-01-02 15:04:05", "2006-01-02 15:04"}
	offsetLayouts = []string{"2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z0700", "2006-01-02 15:04:05Z07"}
)

// MomentOf reads a date, a timestamp or the ISO 8601 text of one. It refuses the infinite, and times thousands of years away.
func MomentOf(v vector.Value) (m Moment, ok bool) {
	switch {
	case v.Type.Kind == vector.Varchar:
		return parseMoment(v.Str)
	case v.Type.Kind == vector.Date:
		m.Time, ok = time.UnixMicro(v.Int*microsPerDay), max(v.Int, -v.Int) < farthest/microsPerDay
	case v.Type.IsTimestamp() && v.Type.Nanos:
		m.Time, ok = time.Unix(0, v.Int), !isInfinite(v.Int)
	case v.Type.IsTimestamp():
		m.Time, ok = time.UnixMicro(v.Int), -farthest < v.Int && v.Int < farthest
	}
	return Moment{m.UTC(), v.Type.Kind == vector.TimestampTZ}, ok
}

func isInfinite(ticks int64) bool { return ticks == 1<<63-1 || ticks <= 1-1<<63 }

func parseMoment(text string) (Moment, bool) {
	if day := len(time.DateOnly); len(text) > day && text[day] == 'T' {
		text = text[:day] + " " + text[day+1:]
	}
	for _, layout := range wallLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return Moment{t, false}, true
		}
	}
	for _, layout := range offsetLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return Moment{t, true}, true
		}
	}
	return Moment{}, false
}

// WallClock returns what t's own clocks show, as UTC.
func WallClock(t time.Time) time.Time {
	_, seconds := t.Zone()
	return t.Add(time.Duration(seconds) * time.Second).UTC()
}

// as gives a moment a date's or a timestamp's type, if that keeps all of it. A reading becomes an instant in zone.
func (m Moment) as(to vector.Type, zone *time.Location) (_ vector.Value, ok bool) {
	t := m.Time
	if to.Kind == vector.TimestampTZ && !m.Zoned {
		if t = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone); !WallClock(t).Equal(m.Time) {
			return vector.Value{}, false // the clocks skipped it
		}
	}
	switch {
	case to.Kind == vector.Date:
		return vector.Value{Type: to, Int: t.UnixMicro() / microsPerDay}, t.UnixMicro()%microsPerDay == 0 && t.Nanosecond() == 0
	case to.Nanos:
		return vector.Value{Type: to, Int: t.UnixNano()}, time.Unix(0, t.UnixNano()).Equal(t)
	}
	return vector.Value{Type: to, Int: t.UnixMicro()}, t.Nanosecond()%1000 == 0
}
