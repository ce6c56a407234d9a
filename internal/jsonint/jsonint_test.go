package jsonint

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]int64{"5": 5, "-5.00": -5, "5e6": 5_000_000, "2.5E1": 25, "9223372036854775807": 1<<63 - 1} {
		if got, ok := Parse(text); !ok || got != want {
			t.Errorf("%s gave %d, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "n/a", "5.5", "NaN", "Infinity", "9007199254740993.0", "9223372036854775808"} {
		if got, ok := Parse(text); ok {
			t.Errorf("%s gave %d", text, got)
		}
	}
}
