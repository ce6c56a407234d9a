package search

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// axis numbers the buckets of a histogram consecutively.
type axis interface {
	// place takes a key as the query gives it, or a BIGINT that is a place already.
	place(key vector.Value) int64
	// describe sets the keys of a bucket in the response.
	describe(place int64, results map[string]any)
	// exists is false of a bucket that the clocks skip.
	exists(place int64) bool
	// extent returns the places of extended_bounds.
	extent() []int64
}

func (s *search) readHistogram(a *aggregation, body any) {
	keys := []string{"field", "interval", "offset", "min_doc_count", "extended_bounds", "order", "missing", "keyed"}
	if a.kind == "date_histogram" {
		keys = append(keys, "calendar_interval", "fixed_interval", "time_zone", "format")
	}
	o, bounds := objectOf(body, a.kind, keys...), object{}
	if o.has("extended_bounds") {
		bounds = objectOf(o.members["extended_bounds"], "extended_bounds", "min", "max")
	}
	if o.flag("keyed", false) {
		fail(sqlerr.Unsupported, `"keyed": true is not supported in %s`, a.kind)
	}
	f := s.valueOf(o)
	f.requireSingle(a.kind)
	if a.minCount = o.count("min_doc_count", 0); a.kind == "histogram" {
		a.key, a.axis = newNumberAxis(f, o, bounds)
	} else {
		a.key, a.axis = s.newTimeAxis(f, o, bounds)
	}
	a.readOrder(o, ordering{column: -1})
}

// completed adds the empty buckets between the first and the last, and sorts them all.
func (s *search) completed(a *aggregation, buckets []*bucket) []*bucket {
	places, taken := slices.Clone(a.axis.extent()), map[int64]bool{}
	for _, b := range buckets {
		places = append(places, a.axis.place(b.key))
		taken[places[len(places)-1]] = true
	}
	if a.minCount == 0 && places != nil {
		empty := []vector.Value{vector.IntValue(0)}
		for _, child := range a.children {
			if child.metric != nil {
				empty = append(empty, child.metric.ofNoRows()...)
			}
		}
		first, last := slices.Min(places), slices.Max(places)
		if last-first > maxBuckets {
			s.countBuckets(last - first)
		}
		for place := first; place <= last; place++ {
			if !taken[place] && a.axis.exists(place) {
				buckets = append(buckets, &bucket{path: "empty", key: vector.IntValue(place), values: empty})
			}
		}
	}
	slices.SortFunc(buckets, func(x, y *bucket) int {
		for _, by := range a.order {
			order := cmp.Compare(a.axis.place(x.key), a.axis.place(y.key))
			if by.column >= 0 {
				left, right := x.values[by.column], y.values[by.column]
				if left.Null != right.Null {
					return map[bool]int{true: 1, false: -1}[left.Null]
				} else if order = 0; !left.Null {
					order = cmp.Compare(magnitude(left), magnitude(right))
				}
			}
			if order != 0 && by.descending {
				return -order
			} else if order != 0 {
				return order
			}
		}
		return 0
	})
	return buckets
}

// magnitude lets the zero of an empty bucket be compared with a sum of any type.
func magnitude(v vector.Value) float64 {
	if isTime(v.Type) {
		return float64(v.Int)
	}
	f, _ := strconv.ParseFloat(v.String(), 64)
	return f
}

type numberAxis struct {
	interval, offset float64
	bounds           []int64
}

func newNumberAxis(f field, o, bounds object) (ast.Expr, axis) {
	f.require(f.isNumber(), "histogram", "numbers")
	o.required("interval")
	x := &numberAxis{interval: o.number("interval"), offset: o.number("offset")}
	if x.interval <= 0 {
		o.wrong("interval", "above 0")
	}
	for _, key := range bounds.keys() {
		if bounds.has(key) {
			x.bounds = append(x.bounds, x.place(vector.DoubleValue(math.Floor((bounds.number(key)-x.offset)/x.interval))))
		}
	}
	value := cast(f.value, vector.Double)
	if x.offset != 0 {
		value = call("-", value, double(x.offset))
	}
	return call("floor", call("/", value, double(x.interval))), x
}

func (x *numberAxis) place(key vector.Value) int64 {
	if !key.Type.IsFloat() {
		return key.Int
	} else if !(math.Abs(key.Float) < 1<<53) {
		fail(sqlerr.OutOfRange, "a value of a histogram is not finite, or lies too many intervals from 0")
	}
	return int64(key.Float)
}

func (x *numberAxis) describe(place int64, results map[string]any) {
	results["key"] = jsonOf(vector.DoubleValue(float64(place)*x.interval + x.offset))
}

func (*numberAxis) exists(int64) bool { return true }

func (x *numberAxis) extent() []int64 { return x.bounds }

// timeAxis counts buckets of some milliseconds, or else months, on the clocks of wall. They are then moved by offset.
type timeAxis struct {
	clock
	wall                   *time.Location
	millis, months, origin int64
	offset                 time.Duration
	bounds                 []int64
}

const (
	dayMillis   = 86_400_000
	firstMonday = 4 * dayMillis
)

var calendarIntervals = map[string]timeAxis{
	"second": {millis: 1000}, "1s": {millis: 1000}, "minute": {millis: 60_000}, "1m": {millis: 60_000}, "hour": {millis: 3_600_000}, "1h": {millis: 3_600_000},
	"day": {millis: dayMillis}, "1d": {millis: dayMillis}, "week": {millis: 7 * dayMillis, origin: firstMonday}, "1w": {millis: 7 * dayMillis, origin: firstMonday},
	"month": {months: 1}, "1M": {months: 1}, "quarter": {months: 3}, "1q": {months: 3}, "year": {months: 12}, "1y": {months: 12},
}

var fixedLength = regexp.MustCompile(`^([-+]?\d{1,9})(ms|s|m|h|d)$`)

func lengthOf(o object, key string) (millis int64) {
	const century = 36_525 * dayMillis
	if parts := fixedLength.FindStringSubmatch(o.text(key, "0s")); parts != nil {
		n, _ := strconv.ParseInt(parts[1], 10, 64)
		if millis = n * map[string]int64{"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": dayMillis}[parts[2]]; max(millis, -millis) <= century {
			return millis
		}
	}
	o.wrong(key, "a length of up to a century in ms, s, m, h or d, such as 90m")
	return 0
}

func (s *search) newTimeAxis(f field, o, bounds object) (ast.Expr, axis) {
	f.require(f.isTime(), "date_histogram", "times")
	given := slices.DeleteFunc([]string{"calendar_interval", "fixed_interval", "interval"}, func(key string) bool { return !o.has(key) })
	if len(given) != 1 {
		fail(sqlerr.Invalid, `date_histogram needs either "calendar_interval" or "fixed_interval"`)
	}
	x, isCalendar := calendarIntervals[o.text(given[0], "")]
	if given[0] == "calendar_interval" && !isCalendar {
		o.wrong(given[0], "one minute, hour, day, week, month, quarter or year, such as 1d")
	} else if given[0] == "fixed_interval" || !isCalendar {
		if x = (timeAxis{millis: lengthOf(o, given[0])}); x.millis <= 0 {
			o.wrong(given[0], "above 0")
		}
	}
	x.clock, x.offset = clockOf(o), time.Duration(lengthOf(o, "offset"))*time.Millisecond
	// Where UTC's buckets are the zone's too, they keep apart the two hours that its clocks show alike.
	if x.wall = x.zone; x.zone != time.UTC && x.millis > 0 && !slices.ContainsFunc([]time.Month{time.January, time.July}, func(month time.Month) bool {
		_, seconds := time.Date(s.lake.Now().Year(), month, 1, 0, 0, 0, 0, x.zone).Zone()
		return int64(seconds)*1000%x.millis != 0 || !x.fixed && 3_600_000%x.millis != 0
	}) {
		x.wall = time.UTC
	}
	for _, key := range bounds.keys() {
		if bounds.has(key) {
			start, _ := s.moment(bounds.members[key], clock{x.zone, append(slices.Clip(x.formats), defaultClock.formats...), x.fixed})
			_, seconds := start.In(x.wall).Zone()
			x.bounds = append(x.bounds, x.placeAt(start.UTC().Add(time.Duration(seconds)*time.Second)))
		}
	}
	return ast.TimeBucket(0, x.wallTime(f), x.millis, x.months, x.origin != 0), &x
}

// wallTime returns what the clocks show, as a time whose buckets in UTC are the wanted ones.
func (x *timeAxis) wallTime(f field) ast.Expr {
	value, shift := f.value, -x.offset
	if f.kind == vector.Null || f.kind == vector.Date && (x.wall != time.UTC || x.offset != 0 || x.millis%dayMillis != 0) {
		value = cast(value, vector.Timestamp)
	}
	if _, seconds := time.Unix(0, 0).In(x.wall).Zone(); x.fixed {
		shift += time.Duration(seconds) * time.Second
	}
	if shift != 0 {
		value = call("+", value, call("to_milliseconds", integer(shift.Milliseconds())))
	}
	if x.fixed || x.wall == time.UTC {
		return value
	} else if f.kind != vector.TimestampTZ {
		value = call("timezone", text("UTC"), value)
	}
	return call("timezone", text(x.wall.String()), value)
}

func floorDiv(a, b int64) int64 { return (a - (a%b+b)%b) / b }

func (x *timeAxis) placeAt(wall time.Time) int64 {
	if x.months > 0 {
		return floorDiv(int64(wall.Year())*12+int64(wall.Month()-1), x.months)
	}
	return floorDiv(wall.UnixMilli()-x.origin, x.millis)
}

func (x *timeAxis) place(key vector.Value) int64 {
	if !isTime(key.Type) {
		return key.Int
	}
	return x.placeAt(timeOf(key))
}

// start returns the first instant of a bucket, before the offset.
func (x *timeAxis) start(place int64) time.Time {
	wall := time.UnixMilli(place*x.millis + x.origin).UTC()
	if x.months > 0 {
		wall = time.Date(0, time.Month(place*x.months+1), 1, 0, 0, 0, 0, time.UTC)
	}
	instant := time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), x.wall)
	from, until := instant.ZoneBounds()
	_, seconds := instant.Zone()
	_, before := from.Add(-time.Second).Zone()
	switch skipped, repeated := time.Duration(wall.Unix()-instant.Unix()-int64(seconds))*time.Second, time.Duration(before-seconds)*time.Second; {
	case skipped > 0:
		return until
	case skipped < 0:
		return from
	case !from.IsZero() && instant.Sub(from) < repeated:
		return instant.Add(-repeated)
	}
	return instant
}

func (x *timeAxis) exists(place int64) bool {
	return x.start(place + 1).After(x.start(place))
}

func (x *timeAxis) describe(place int64, results map[string]any) {
	instant := x.start(place).Add(x.offset)
	results["key"], results["key_as_string"] = instant.UnixMilli(), x.format(instant)
}

func (x *timeAxis) extent() []int64 { return x.bounds }
