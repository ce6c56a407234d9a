package function

import (
	"regexp"
	"testing"
	"time"

	"github.com/lakesql/lakesql/vector"
)

// Whatever text a cast accepts, the value's own text must read back as the same value.
func FuzzCastFromText(f *testing.F) {
	for _, seed := range []string{"-1.5e3", "1_0", "2020-01-02 03:04:05.6+07", "0001-01-01 (BC)", "1 year -2 days 03:04", `[a, 'b\'', NULL]`,
		"{a: 1, b: [x]}", "{k=1}", `\x00a`, "550e8400-e29b-41d4-a716-446655440000",
		"['a\x04', '\x00']", "['\u00a0a', 'b\u2003']", "{'\u0085k\x1f'=1}"} {
		f.Add(seed)
	}
	settings := settingsIn(time.UTC)
	types := []vector.Type{boolean, bigint, hugeint, double, vector.DecimalOf(9, 2), vector.DecimalOf(38, 20), date, timeOfDay, timestamp, timestampTZ,
		{Kind: vector.Timestamp, Nanos: true}, interval, blob, vector.UUID.Type(), vector.ListOf(varchar), vector.MapOf(varchar, bigint),
		vector.StructOf(vector.Field{Name: "a", Type: bigint}, vector.Field{Name: "b", Type: vector.ListOf(varchar)})}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseNumber(text)
		for _, to := range types {
			v, err := CastValue(vector.StringValue(text), to, settings)
			if err != nil {
				continue
			}
			if again, err := CastValue(vector.StringValue(v.String()), to, settings); err != nil || again.Compare(v) != 0 {
				t.Errorf("%q as %s is %q, which reads as %q, %v", text, to, v, again, err)
			}
		}
	})
}

// Formats, patterns and paths may be refused, but never panic or depend on their operands' shapes.
func FuzzPatterns(f *testing.F) {
	f.Add("2020-01-02 3 PM", "%Y-%m-%d %-I %p")
	f.Add(`{"a": [1, {"b": "\u00e9"}]}`, `$.a[#-1]."b"`)
	f.Add("abc", "%1$-5.2s {0:*^7} {1:,d} _%")
	settings := settingsIn(time.UTC)
	f.Fuzz(func(t *testing.T, text, pattern string) {
		if longDigits.MatchString(pattern) {
			t.Skip("wide fields only take time")
		}
		a, b := constantArg(vector.StringValue(text), false), constantArg(vector.StringValue(pattern), false)
		when, number := constantArg(vector.Value{Type: timestamp, Int: 1e15}, false), constantArg(vector.IntValue(-1234), false)
		for name, args := range map[string][]Arg{
			"strptime": {a, b}, "str_to_date": {a, b}, "strftime": {when, b}, "date_format": {when, b}, "like": {a, b}, "ilike": {a, b},
			"json_extract_string": {a, b}, "json_contains": {a, b}, "printf": {b, a, number}, "format": {b, a, number},
		} {
			func() {
				defer func() {
					if r := recover(); r != nil {
						if _, refused := r.(refusal); !refused {
							t.Errorf("%s: %v", name, r)
						}
					}
				}()
				(&evaluator{t: t, settings: settings}).call(name, args...)
			}()
		}
	})
}

var longDigits = regexp.MustCompile(`[1-9]\d{4,}`)
