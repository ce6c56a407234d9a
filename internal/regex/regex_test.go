package regex

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// agree holds every method to package regexp.
func agree(t *testing.T, m *Matcher, text string) {
	t.Helper()
	re := m.Pattern
	if got, want := m.Matches(text), re.MatchString(text); got != want {
		t.Fatalf("%q in %q: Matches is %v", re, text, got)
	}
	if got, want := m.First(text), re.FindStringSubmatchIndex(text); !slices.Equal(got, want) {
		t.Fatalf("%q in %q: First is %v, want %v", re, text, got, want)
	}
	for _, limit := range []int{-1, 0, 2} {
		if got, want := m.All(text, limit), re.FindAllStringSubmatchIndex(text, limit); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("%q in %q: All(%d) is %v, want %v", re, text, limit, got, want)
		}
	}
	if whole, err := regexp.Compile(`\A(?:` + re.String() + `)\z`); err == nil && m.MatchesWhole(text) != whole.MatchString(text) {
		t.Fatalf("%q on %q: MatchesWhole is %v", re, text, m.MatchesWhole(text))
	}
}

func pick(r *rand.Rand, choices ...string) string { return choices[r.IntN(len(choices))] }

func randomPattern(r *rand.Rand, depth int) string {
	var pattern string
	for range 1 + r.IntN(3) {
		if depth > 0 && r.IntN(3) == 0 {
			pattern += pick(r, "(", "(", "(?:", "(?i:", "(?s:", "(?m:", "(?U:") + randomPattern(r, depth-1)
			pattern += pick(r, "", "", "|", "|"+randomPattern(r, depth-1)) + ")"
		} else {
			pattern += pick(r, "a", "b", "ab", "k", "é", "日", " ", ".", "[ab]", "[^a]", "[^é]", `\w`, `\S`, `\pL`, "[é-日]", "^", "$", `\b`, `\B`, `\x{fffd}`)
		}
		pattern += pick(r, "", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "{2,}")
	}
	return pattern
}

func TestRandomPatternsMatchAsRegexpDoes(t *testing.T) {
	r, patterns := rand.New(rand.NewPCG(1, 2)), 5000
	if testing.Short() {
		patterns = 300
	}
	decided, found := 0, 0
	for range patterns {
		m, err := Compile(randomPattern(r, 2))
		if err != nil {
			t.Fatal(err)
		}
		for range 8 {
			var text string
			for range r.IntN(9) {
				text += pick(r, "a", "a", "a", "b", "b", "ab", "A", "k", "\u212a", "é", "É", "日", " ", "\n", pick(r, "a", "b", "\ufffd", "\xa9"))
			}
			agree(t, m, text)
			if result := m.first(text, false); result != gaveUp {
				decided, found = decided+1, found+int(result)
			}
		}
	}
	if decided < 4*patterns || found < patterns {
		t.Errorf("of %d searches, only %d needed no help, and %d of those matched", 8*patterns, decided, found)
	}
}

func TestCostlySearchesAreHandedOver(t *testing.T) {
	for pattern, text := range map[string]string{
		`^(a+)+$`:        strings.Repeat("a", 100) + "!",
		`(x|y)[xy]*\d`:   strings.Repeat("x", 5000),
		`(x|y)[xy]*?\d`:  strings.Repeat("x", 5000),
		`^(?:(a)|(b))*$`: strings.Repeat("ab", maxChoices),
	} {
		m := New(regexp.MustCompile(pattern))
		if result := m.first(text, false); result != gaveUp {
			t.Errorf("%q was searched to the end", pattern)
		}
		agree(t, m, text)
	}
}

func TestUsualSearchesNeedNoHelp(t *testing.T) {
	line := `203.0.113.9 - anna [05/Mar/2026:10:11:12 +0000] "GET /größe?id=7 HTTP/1.1" 200 ` + strings.Repeat("1", 500)
	for _, pattern := range []string{`^(\S+) \S+ (\S+) \[(.*?)\] "(\w+) (.*) .*" (\d{3}) (\d+|-)$`, `.*\d[x-z]`, `\d+[x-z]`, `(?i)größe\?ID=(\d)`} {
		m := New(regexp.MustCompile(pattern))
		if m.first(line, false) == gaveUp {
			t.Errorf("%q was handed over", pattern)
		}
		agree(t, m, line)
	}
}

func FuzzMatcher(f *testing.F) {
	f.Add(`^[a-z]+://(?:www\.)?([^/]+)/.*$`, "https://www.example.com/a")
	f.Add(`(?i)(k|é)+?\b|(\pL{1,3})*`, "Kéé k")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if m, err := Compile(pattern); err == nil {
			agree(t, m, text)
		}
	})
}
