package ingest

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/vector"
)

var epochTemplates = map[string]string{"posix": "$1 * 1000", "ruby": "$1 * 1000", "millis": "$1", "micro": "$1 // 1000", "nano": "$1 // 1000000"}

// timestamp returns a record's time in milliseconds, or NULL.
func (j *druidJob) timestamp(r records) formula.Value {
	at := j.time.Required().Only("column format missingValue")
	name, format, missing := at.Get("column").Text("timestamp"), at.Get("format").Text("auto"), at.Get("missingValue")
	v, err := r.get(name)
	if !missing.Given() {
		at.Get("column").Check(err)
	}
	if v.Type.Kind == vector.JSON {
		v = v.As(formula.Text)
	}
	parsed, err := formula.ParseISO(v), nil
	switch template := epochTemplates[strings.ToLower(format)]; {
	case v.Type.IsTimestamp() || v.Type.Kind == vector.Date || strings.EqualFold(format, "iso") && !v.Type.IsNumeric():
	case strings.Contains(template, "*"): // seconds may have a fraction
		parsed = formula.Make(formula.Double, template, v.TryAs(vector.DecimalOf(28, 6))).TryAs(formula.Long)
	case template != "":
		parsed = formula.Make(formula.Long, template, v.TryAs(formula.Long))
	case strings.EqualFold(format, "iso"):
		parsed = formula.ParseISO(v.As(formula.Text))
	case !strings.EqualFold(format, "auto"):
		parsed, err = formula.ParsePattern(v, format)
	case v.Type.Kind == vector.Varchar:
		parsed = formula.Make(formula.Long, "CASE WHEN ltrim($1, '0123456789') = '' THEN TRY_CAST($1 AS BIGINT) ELSE $2 END", v, parsed)
	}
	if missing.Given() {
		parsed = formula.Make(formula.Long, fmt.Sprintf("CASE WHEN $1 IS NULL THEN %d ELSE $2 END", parseInstant(missing, missing.Text("")).UnixMilli()), v, parsed)
	}
	return j.checked(j.ctx, r, at.Get("format"), parsed, err)
}

func parseInstant(at *spec.Value, text string) time.Time {
	const full = "2006-01-02T15:04:05"
	for _, length := range []int{19, 16, 13, 10, 7, 4} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse(full[:length]+when(length > 10, zone, ""), text); err == nil {
				return t
			}
		}
	}
	at.Fail("%q is no ISO 8601 time such as 2018-01-01T00:00:00Z", text)
	return time.Time{}
}

// interval runs from one time in milliseconds up to another.
type interval struct{ start, end int64 }

var eternity = interval{math.MinInt64, math.MaxInt64}

func parseInterval(at *spec.Value) interval {
	from, to, found := strings.Cut(at.Required().Text(""), "/")
	shift := func(t time.Time, text string, sign int64) time.Time {
		p, err := formula.ParsePeriod(text)
		at.Check(err)
		// A month from 31 January ends with February.
		month := time.Date(t.Year(), t.Month()+time.Month(sign*p.Months)+1, 0, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), t.Location())
		return time.UnixMilli(month.AddDate(0, 0, min(0, t.Day()-month.Day())+int(sign*p.Days)).UnixMilli() + sign*p.Millis)
	}
	var start, end time.Time
	switch {
	case !found:
		at.Fail("an interval is two times, or a time and a period, with / between them")
	case strings.HasPrefix(from, "P"):
		end = parseInstant(at, to)
		start = shift(end, from, -1)
	case strings.HasPrefix(to, "P"):
		start = parseInstant(at, from)
		end = shift(start, to, 1)
	default:
		start, end = parseInstant(at, from), parseInstant(at, to)
	}
	if !start.Before(end) {
		at.Fail("this interval is empty")
	}
	return interval{start.UnixMilli(), end.UnixMilli()}
}

// merged takes rows of a start and an end, sorted by the start, and joins those that touch.
func merged(rows [][]vector.Value) (intervals []interval) {
	for _, row := range rows {
		next := interval{row[0].Int, row[1].Int}
		if last := len(intervals) - 1; row[1].Null {
			return []interval{eternity}
		} else if last >= 0 && next.start <= intervals[last].end {
			intervals[last].end = max(intervals[last].end, next.end)
		} else {
			intervals = append(intervals, next)
		}
	}
	return intervals
}

// period is a granularity. Its text is empty for ALL.
type period struct {
	text, zone string
	origin     formula.Value
	at         *spec.Value
}

func readPeriod(at *spec.Value, absent string) period {
	p := period{zone: "UTC", origin: formula.Null, at: at}
	names := "ALL " + strings.Join(slices.Sorted(maps.Keys(formula.NamedPeriods)), " ")
	if !at.IsObject() {
		p.text = formula.NamedPeriods[at.Choice(absent, names)]
		return p
	}
	switch kind := at.Get("type").Choice("", "period duration "+names); kind {
	case "period":
		p.text, p.zone = at.Only("type period timeZone origin").Get("period").Required().Text(""), at.Get("timeZone").Text("UTC")
	case "duration":
		millis := at.Only("type duration origin").Get("duration").Required().Int(0, 1)
		p.text = fmt.Sprintf("PT%d.%03dS", millis/1000, millis%1000)
	default:
		p.text = formula.NamedPeriods[kind]
		at.Only("type")
	}
	if origin := at.Get("origin"); origin.Given() {
		p.origin = long(parseInstant(origin, origin.Text("")).UnixMilli())
	}
	return p
}

func long(n int64) formula.Value {
	return formula.Make(formula.Long, fmt.Sprintf("CAST(%d AS BIGINT)", n))
}

func (p period) floor(time formula.Value) formula.Value {
	v, err := formula.Floor(time, p.text, p.origin, p.zone)
	p.at.Check(err)
	return v
}

type granularity struct {
	segment, query period
	rollup         bool
	// intervals is nil if all times are wanted.
	intervals []interval
}

// readGranularity widens the intervals to whole segments, as Druid does.
func (j *druidJob) readGranularity(at *spec.Value) granularity {
	at.Only("type segmentGranularity queryGranularity rollup intervals").Get("type").Choice("uniform", "uniform")
	g := granularity{segment: readPeriod(at.Get("segmentGranularity"), "DAY"), query: readPeriod(at.Get("queryGranularity"), "NONE"), rollup: at.Get("rollup").Bool(true)}
	var rows []string
	for _, item := range at.Get("intervals").Items() {
		i := parseInterval(item)
		rows = append(rows, fmt.Sprintf("(%s, %s)", long(i.start).SQL, long(i.end).SQL))
	}
	if rows == nil {
		return g
	}
	r := recordsOf("(VALUES "+strings.Join(rows, ", ")+") given(s, e)", []vector.Field{{Name: "s", Type: formula.Long}, {Name: "e", Type: formula.Long}})
	if g.segment.text != "" {
		r = r.with(field{"s", g.segment.floor(r.fields[0].Value)}, field{"e", g.endOf(g.segment.floor(formula.Make(formula.Long, "$1 - 1", r.fields[1].Value)))})
	}
	widened, err := j.query(j.ctx, r.query([]string{"s"}))
	g.segment.at.Check(err)
	g.intervals = merged(widened.rows)
	return g
}

// endOf returns the end of the segment that starts at a time, or NULL if it has none.
func (g *granularity) endOf(start formula.Value) formula.Value {
	p, err := formula.ParsePeriod(g.segment.text)
	if err != nil {
		return formula.Null
	}
	return p.Shift(start, long(1), g.segment.zone)
}

// truncate returns the time that a row is stored with, which never lies before its segment or interval, and the start of that segment.
func (g *granularity) truncate(time formula.Value) (stored, segment formula.Value) {
	if segment = long(0); g.segment.text != "" {
		segment = g.segment.floor(time)
	} else if g.intervals != nil {
		starts := []formula.Value{}
		for _, i := range g.intervals {
			starts = append(starts, formula.Make(formula.Long, "CASE WHEN $1 >= $2 THEN $2 END", time, long(i.start)))
		}
		segment = formula.Call(formula.Long, "greatest", starts...)
	}
	switch {
	case g.query.text == "":
		return segment, segment
	case g.query.text == formula.NamedPeriods["NONE"] || g.segment.text == "" && g.intervals == nil:
		return g.query.floor(time), segment
	}
	return formula.Call(formula.Long, "greatest", g.query.floor(time), segment), segment
}

// within returns the condition that a time or an instant is in one of some intervals. Nil stands for all times.
func within(time formula.Value, intervals []interval) string {
	if intervals == nil || slices.Contains(intervals, eternity) {
		return "true"
	}
	tests := []formula.Value{{SQL: "false"}}
	for _, i := range intervals {
		tests = append(tests, formula.Make(formula.Boolean, "$1 >= $2 AND $1 < $3", time, long(i.start).As(time.Type), long(i.end).As(time.Type)))
	}
	return formula.Join(formula.Boolean, " OR ", tests).SQL
}
