package search

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/sqlerr"
)

// clock says how times are written. A format is one of those below, or a layout of package time.
type clock struct {
	zone    *time.Location
	formats []string
	// fixed says that the zone is an offset.
	fixed bool
}

const (
	isoFormat     = "strict_date_optional_time"
	millisFormat  = "epoch_millis"
	secondsFormat = "epoch_second"
)

var defaultClock = clock{time.UTC, []string{isoFormat, millisFormat}, true}

var namedFormats = map[string]string{
	isoFormat: isoFormat, "date_optional_time": isoFormat, "strict_date_optional_time_nanos": isoFormat, "date_time": isoFormat, "strict_date_time": isoFormat,
	millisFormat: millisFormat, secondsFormat: secondsFormat, "date": time.DateOnly, "strict_date": time.DateOnly, "basic_date": "20060102",
}

var (
	patternPart  = regexp.MustCompile(`y+|u+|M+|d+|H+|m+|s+|\.S+|X+|'.*?'|.`)
	patternParts = map[string]string{
		"yyyy": "2006", "uuuu": "2006", "MM": "01", "MMM": "Jan", "dd": "02", "HH": "15", "mm": "04", "ss": "05", ".SSS": ".000", "XXX": "Z07:00",
		"'T'": "T", "'Z'": "Z", "-": "-", "/": "/", ":": ":", " ": " ", ".": ".",
	}
)

func clockOf(o object) clock {
	c := defaultClock
	if name := o.text("time_zone", "UTC"); name != "UTC" && name != "Z" {
		offset, err := time.Parse("-07:00", name)
		if _, seconds := offset.Zone(); err == nil {
			c.zone = time.FixedZone(name, seconds)
		} else if c.zone, err = time.LoadLocation(name); err != nil || name == "Local" || name == "" {
			o.wrong("time_zone", "an offset such as +01:00, or a name such as Europe/Paris")
		} else {
			c.fixed = false
		}
	}
	if o.has("format") {
		c.formats = strings.Split(o.text("format", ""), "||")
		for i, format := range c.formats {
			if c.formats[i] = namedFormats[format]; c.formats[i] != "" {
				continue
			}
			c.formats[i] = patternPart.ReplaceAllStringFunc(format, func(part string) string {
				if patternParts[part] == "" {
					fail(sqlerr.Unsupported, "the format %.64q is not supported", format)
				}
				return patternParts[part]
			})
		}
	}
	return c
}

func (c clock) format(t time.Time) string {
	switch t = t.In(c.zone); c.formats[0] {
	case isoFormat:
		return t.Format("2006-01-02T15:04:05.000Z07:00")
	case millisFormat:
		return strconv.FormatInt(t.UnixMilli(), 10)
	case secondsFormat:
		return strconv.FormatInt(t.Unix(), 10)
	}
	return t.Format(c.formats[0])
}

var isoLayouts = func() []string {
	layouts := []string{time.DateOnly, "2006-01", "2006"}
	for _, start := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02T15", time.DateTime} {
		layouts = append(layouts, start, start+"Z07:00", start+"Z0700", start+"Z07")
	}
	return layouts
}()

// parse returns the instant that text starts with, and the unit of the last part of the day that it gives.
func (c clock) parse(text string, isNumber bool) (time.Time, byte) {
	for _, format := range c.formats {
		layouts := []string{format}
		switch n, err := strconv.ParseInt(text, 10, 50); {
		case format == millisFormat && err == nil:
			return time.UnixMilli(n), 'l'
		case format == secondsFormat && err == nil:
			return time.Unix(n, 0), 's'
		case format == millisFormat, format == secondsFormat, format == isoFormat && isNumber:
			continue
		case format == isoFormat:
			layouts = isoLayouts
		}
		for _, layout := range layouts {
			if t, err := time.ParseInLocation(layout, text, c.zone); err == nil {
				return t, finestUnit(layout, text, t)
			}
		}
	}
	fail(sqlerr.Invalid, "%.64q is no time in the format that the search gives, which by default is ISO 8601 or milliseconds since 1970", text)
	return time.Time{}, 0
}

var fraction = regexp.MustCompile(`:\d\d[.,]\d`)

func finestUnit(layout, text string, t time.Time) byte {
	switch {
	case t.Nanosecond()%1e6 != 0:
		return 'u'
	case fraction.MatchString(text):
		return 'l'
	case strings.Contains(layout, "05"):
		return 's'
	case strings.Contains(layout, "04"):
		return 'm'
	case strings.Contains(layout, "15"):
		return 'h'
	}
	return 'd'
}

// exactUnits are those whose length no calendar changes. l and u, for milli- and microseconds, are not part of date math.
var exactUnits = map[byte]time.Duration{'u': time.Microsecond, 'l': time.Millisecond, 's': time.Second, 'm': time.Minute, 'h': time.Hour, 'H': time.Hour}

func add(t time.Time, n int, unit byte) time.Time {
	switch unit {
	case 'y':
		return add(t, 12*n, 'M')
	case 'M': // January 31 and a month is February's last day
		later := t.AddDate(0, n, 0)
		if later.Day() != t.Day() {
			later = later.AddDate(0, 0, -later.Day())
		}
		return later
	case 'w':
		return t.AddDate(0, 0, 7*n)
	case 'd':
		return t.AddDate(0, 0, n)
	}
	return time.UnixMicro(t.UnixMicro() + int64(n)*exactUnits[unit].Microseconds()).In(t.Location())
}

func roundDown(t time.Time, unit byte) time.Time {
	year, month, day := t.Date()
	switch unit {
	case 'y':
		month, day = time.January, 1
	case 'M':
		day = 1
	case 'w':
		day -= (int(t.Weekday()) + 6) % 7
	case 'd':
	default:
		_, seconds := t.Zone()
		offset := time.Duration(seconds) * time.Second
		return t.Add(offset).Truncate(exactUnits[unit]).Add(-offset)
	}
	return time.Date(year, month, day, 0, 0, 0, 0, t.Location())
}

var mathStep = regexp.MustCompile(`^(?:([-+])(\d{0,9})|/)([yMwdhHms])`)

// moment reads a time with any date math. It stands for all from start up to end: the unit to which it was rounded, or written.
func (s *search) moment(value any, c clock) (start, end time.Time) {
	written, _ := scalarText(value)
	steps, isNow := strings.CutPrefix(written, "now")
	unit := byte('l')
	if _, isText := value.(string); isNow {
		start = s.lake.Now().Truncate(time.Millisecond)
	} else if anchor, rest, hasMath := strings.Cut(written, "||"); hasMath {
		start, _ = c.parse(anchor, false)
		steps = rest
	} else {
		start, unit = c.parse(written, !isText)
		steps = ""
	}
	// last is what rounding up gives: the same steps, from the last millisecond of each unit that is rounded to.
	start = start.In(c.zone)
	last := start
	for steps != "" {
		step := mathStep.FindStringSubmatch(steps)
		if step == nil {
			fail(sqlerr.Invalid, "%.64q is no date math, such as now-1d/d", written)
		}
		if steps = steps[len(step[0]):]; step[1] == "" {
			start, last = roundDown(start, step[3][0]), add(add(roundDown(last, step[3][0]), 1, step[3][0]), -1, 'l')
			continue
		} else if step[2] == "" {
			step[2] = "1"
		}
		n, _ := strconv.Atoi(step[1] + step[2])
		start, last = add(start, n, step[3][0]), add(last, n, step[3][0])
	}
	if end = add(last, 1, unit); start.Year() < 1 || end.Year() > 10_000 || end.Before(start) {
		fail(sqlerr.OutOfRange, "%.64q lies outside the years 1 to 9999", written)
	}
	return start, end
}
