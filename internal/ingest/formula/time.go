package formula

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// In this file a time is a Long: milliseconds since 1970.

func floorTo(value, step string) string {
	return fmt.Sprintf("%[1]s - (%[1]s %% %[2]s + %[2]s) %% %[2]s", value, step)
}

// onClocks returns what the clocks of a zone show at a time, and fromClocks undoes that.
func onClocks(millis Value, zone string) Value {
	if zone == "UTC" {
		return millis.As(vector.Timestamp.Type())
	}
	return Call(vector.Timestamp.Type(), "timezone", String(zone), millis.As(Instant))
}

func fromClocks(reading Value, zone string) Value {
	if zone == "UTC" {
		return reading.As(Long)
	}
	return Call(Instant, "timezone", String(zone), reading).As(Long)
}

// NamedPeriods are the ISO 8601 periods of Druid's granularities.
var NamedPeriods = map[string]string{
	"MILLISECOND": "PT0.001S", "NONE": "PT0.001S", "SECOND": "PT1S", "MINUTE": "PT1M", "FIVE_MINUTE": "PT5M", "TEN_MINUTE": "PT10M", "FIFTEEN_MINUTE": "PT15M",
	"THIRTY_MINUTE": "PT30M", "HOUR": "PT1H", "SIX_HOUR": "PT6H", "EIGHT_HOUR": "PT8H", "DAY": "P1D", "WEEK": "P1W", "MONTH": "P1M", "QUARTER": "P3M", "YEAR": "P1Y",
}

// Period is an ISO 8601 period.
type Period struct {
	Months, Days, Millis int64
	inWeeks              bool
}

var periodPattern = regexp.MustCompile(`^P(?:(\d{1,4})Y)?(?:(\d{1,5})M)?(?:(\d{1,6})W)?(?:(\d{1,7})D)?(?:T(?:(\d{1,9})H)?(?:(\d{1,9})M)?(?:(\d{1,12})(?:\.(\d{1,3}))?S)?)?$`)

// ParsePeriod reads a period that is not empty.
func ParsePeriod(text string) (Period, error) {
	match := periodPattern.FindStringSubmatch(strings.ToUpper(text))
	var n [9]int64
	for i := 1; i < len(match); i++ {
		if i == 8 {
			match[i] = (match[i] + "000")[:3]
		}
		n[i], _ = strconv.ParseInt("0"+match[i], 10, 64)
	}
	p := Period{12*n[1] + n[2], 7*n[3] + n[4], ((n[5]*60+n[6])*60+n[7])*1000 + n[8], n[3] > 0}
	if p == (Period{}) {
		return p, sqlerr.New(sqlerr.Invalid, "%q is no ISO 8601 period such as P1D or PT15M", text)
	}
	return p, nil
}

// Floor returns the start of the period that holds a time. Periods count from origin or, if that is Null, from 1970 or the Monday before.
func Floor(millis Value, period string, origin Value, zone string) (Value, error) {
	return catch(func() Value { return floorToPeriod(millis, period, origin, zone) })
}

func floorToPeriod(millis Value, period string, origin Value, zone string) Value {
	p, err := ParsePeriod(period)
	check(err)
	const day = 86_400_000
	start := Value{SQL: "0", Type: Long}
	if origin.SQL != Null.SQL {
		start = onClocks(ParseISO(origin), zone).As(Long)
	} else if p.inWeeks {
		start.SQL = fmt.Sprintf("(%d)", -3*day)
	}
	step := fmt.Sprint(p.Days*day + p.Millis)
	reading := onClocks(millis, zone)
	switch {
	case p.Months > 0 && (step != "0" || origin.SQL != Null.SQL):
		refuse(sqlerr.Unsupported, "a period of months can have neither days nor an origin")
	case p.Months > 0:
		return fromClocks(Make(reading.Type, fmt.Sprintf("time_bucket(to_months(%d), $1, TIMESTAMP '1970-01-01')", p.Months), reading), zone)
	case step == "1":
		return millis
	case zone == "UTC":
		return Make(Long, "$2 + ("+floorTo("($1 - $2)", step)+")", millis, start)
	case p.Days == 0: // an hour that the clocks show twice is two periods
		return Make(Long, fmt.Sprintf("$1 - (($2 - $3) %% %[1]s + %[1]s) %% %[1]s", step), millis, reading.As(Long), start)
	}
	return fromClocks(Make(Long, "$2 + ("+floorTo("($1 - $2)", step)+")", reading.As(Long), start).As(reading.Type), zone)
}

// shiftTime takes a time, a period, a number of them and perhaps a zone.
func shiftTime(l *language, args []Value) Value {
	wantArgs(args, 3, 4)
	p, err := ParsePeriod(constantAt(args, 1, ""))
	check(err)
	return p.Shift(l.convert(args[0], Long), l.convert(args[2], Long), constantAt(args, 3, "UTC"))
}

// Shift returns a time some periods later. Months and days go by a zone's clocks.
func (p Period) Shift(shifted, times Value, zone string) Value {
	if p.Months > 0 || p.Days > 0 {
		shifted = fromClocks(Make(vector.Timestamp.Type(), fmt.Sprintf("$1 + to_months($2 * %d) + to_days($2 * %d)", p.Months, p.Days), onClocks(shifted, zone), times), zone)
	}
	return Make(Long, fmt.Sprint("$1 + $2 * ", p.Millis), shifted, times)
}

// timePart returns a function of a time and perhaps a zone.
func timePart(part string) function {
	return func(l *language, args []Value) Value {
		wantArgs(args, 1, 2)
		return Call(Long, part, onClocks(l.convert(args[0], Long), constantAt(args, 1, "UTC")))
	}
}

func extractTime(l *language, args []Value) Value {
	wantArgs(args, 2, 3)
	unit := strings.ToLower(constantAt(args, 1, ""))
	if unit == "epoch" {
		return Make(Long, "$1 // 1000", l.convert(args[0], Long))
	}
	part, ok := map[string]string{
		"second": "second", "minute": "minute", "hour": "hour", "day": "day", "dow": "isodow", "isodow": "isodow", "doy": "dayofyear",
		"week": "week", "month": "month", "quarter": "quarter", "year": "year", "isoyear": "isoyear",
	}[unit]
	if !ok {
		refuse(sqlerr.Unsupported, "the unit %q is unknown or not supported", unit)
	}
	return timePart(part)(l, append(args[:1], args[2:]...))
}

// ParseISO returns the time that ISO 8601 text stands for, or NULL. A number or a timestamp already is one.
func ParseISO(v Value) Value {
	if v.isTime() || v.Type.IsNumeric() {
		return v.TryAs(Long)
	}
	const shortened = "['%Y-%m-%dT%H', '%Y-%m-%dT%HZ', '%Y-%m-%dT%H:%MZ', '%Y-%m', '%Y']"
	text := Call(Text, "trim", v.As(Text))
	// Our cast also knows words such as infinity.
	return Make(Instant, "CASE WHEN $1 < ':' THEN coalesce(TRY_CAST($1 AS TIMESTAMPTZ), CAST(try_strptime($1, "+shortened+") AS TIMESTAMPTZ)) END", text).As(Long)
}

// ParsePattern returns the time that text in a Joda pattern stands for, or NULL.
func ParsePattern(v Value, pattern string) (Value, error) {
	return catch(func() Value { return parsePattern("try_strptime", v, pattern, "UTC") })
}

func parsePattern(with string, v Value, pattern, zone string) Value {
	format := strftimeOf(pattern)
	if strings.Contains(strings.ToLower(format), "%z") {
		zone = "UTC"
	}
	return fromClocks(Call(vector.Timestamp.Type(), with, v.As(Text), String(format)), zone)
}

// parseTime takes text, and perhaps a pattern and a zone.
func parseTime(l *language, args []Value) Value {
	wantArgs(args, 1, 3)
	pattern, zone := constantAt(args, 1, ""), constantAt(args, 2, "UTC")
	switch {
	case pattern == "" && zone != "UTC":
		refuse(sqlerr.Unsupported, "a zone needs a pattern")
	case pattern == "":
		return ParseISO(args[0])
	case l.lenient:
		return parsePattern("try_strptime", args[0], pattern, zone)
	}
	return parsePattern("strptime", args[0], pattern, zone)
}

// formatTime takes a time, and perhaps a pattern and a zone.
func formatTime(l *language, args []Value) Value {
	wantArgs(args, 1, 3)
	format, zone := strftimeOf(constantAt(args, 1, "yyyy-MM-dd'T'HH:mm:ss.SSSZZ")), constantAt(args, 2, "UTC")
	if hasOffset := strings.Contains(strings.ToLower(format), "%z"); hasOffset && zone != "UTC" {
		refuse(sqlerr.Unsupported, "an offset can be written only for UTC")
	} else if constantAt(args, 1, "") == "" {
		format = strings.Replace(format, "%z", "Z", 1)
	} else if hasOffset {
		format = strings.ReplaceAll(format, "%z", map[bool]string{true: "+00:00", false: "+0000"}[strings.Contains(constantAt(args, 1, ""), "ZZ")])
	}
	return Call(Text, "strftime", onClocks(l.convert(args[0], Long), zone), String(format))
}

var jodaFields = map[string]string{
	"yyyy": "%Y", "YYYY": "%Y", "y": "%Y", "yy": "%y", "YY": "%y", "M": "%-m", "MM": "%m", "MMM": "%b", "MMMM": "%B", "d": "%-d", "dd": "%d", "DDD": "%j",
	"H": "%-H", "HH": "%H", "h": "%-I", "hh": "%I", "m": "%-M", "mm": "%M", "s": "%-S", "ss": "%S", "SSS": "%g", "SSSSSS": "%f", "SSSSSSSSS": "%n",
	"a": "%p", "aa": "%p", "E": "%a", "EEE": "%a", "EEEE": "%A", "Z": "%z", "ZZ": "%z", "X": "%z", "XXX": "%z", "z": "%Z", "zzz": "%Z", "ZZZ": "%Z",
}

func strftimeOf(pattern string) string {
	var format strings.Builder
	for quoted := false; pattern != ""; {
		run := 1
		switch c := pattern[0]; {
		case strings.HasPrefix(pattern, "''"):
			format.WriteByte(c)
			run = 2
		case c == '\'':
			quoted = !quoted
		case c == '%':
			format.WriteString("%%")
		case quoted || c|0x20 < 'a' || c|0x20 > 'z':
			format.WriteByte(c)
		default:
			run = len(pattern) - len(strings.TrimLeft(pattern, pattern[:1]))
			field, ok := jodaFields[pattern[:run]]
			if !ok {
				refuse(sqlerr.Unsupported, "the field %s of a time pattern is not supported", pattern[:run])
			}
			format.WriteString(field)
		}
		pattern = pattern[run:]
	}
	return format.String()
}
