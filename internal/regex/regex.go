// Package regex finds the matches that package regexp finds, several times as fast on short texts.
//
// It backtracks, with whole runs of a class and whole literals as single steps. Backtracking can take
// exponential time, so the steps are counted: past a multiple of the text's length, package regexp
// takes over, and the time stays linear.
package regex

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

// stepsPerByte makes a search that is given up cost about as much as the one that replaces it.
const stepsPerByte = 32

// Matcher is one worker's way to search with a pattern. Its results are valid until its next call.
type Matcher struct {
	// Pattern must have Perl's syntax and prefer the leftmost first match, as regexp.Compile's do.
	Pattern *regexp.Regexp

	longest *regexp.Regexp
	machine
	found   []int
	matches [][]int
}

// New returns a Matcher for a pattern from regexp.Compile.
func New(pattern *regexp.Regexp) *Matcher {
	return &Matcher{Pattern: pattern, machine: machine{program: compile(pattern.String()), groups: make([]int, 2+2*pattern.NumSubexp())}}
}

// Compile is regexp.Compile and New.
func Compile(pattern string) (*Matcher, error) {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	return New(compiled), nil
}

// begin readies the machine for a text. It returns matched if a search is to follow.
func (m *Matcher) begin(text string, whole bool) outcome {
	switch {
	case m.program == nil:
		return gaveUp
	case !strings.Contains(text, m.required):
		return failed
	case !utf8.ValidString(text):
		return gaveUp
	}
	m.whole, m.steps = whole, stepsPerByte*len(text)+len(m.code)
	return matched
}

func (m *Matcher) first(text string, whole bool) outcome {
	if result := m.begin(text, whole); result != matched {
		return result
	}
	return m.search(text, 0)
}

// Matches reports whether the pattern matches anywhere.
func (m *Matcher) Matches(text string) bool {
	if result := m.first(text, false); result != gaveUp {
		return result == matched
	}
	return m.Pattern.MatchString(text)
}

// MatchesWhole reports whether the pattern can match all of the text.
func (m *Matcher) MatchesWhole(text string) bool {
	if result := m.first(text, true); result != gaveUp {
		return result == matched
	}
	if m.longest == nil {
		m.longest = regexp.MustCompile(m.Pattern.String())
		m.longest.Longest()
	}
	// The leftmost longest match is the whole text exactly when the whole text can match.
	at := m.longest.FindStringIndex(text)
	return at != nil && at[1]-at[0] == len(text)
}

// First is FindStringSubmatchIndex of package regexp.
func (m *Matcher) First(text string) []int {
	switch m.first(text, false) {
	case matched:
		return m.groups
	case failed:
		return nil
	}
	return m.Pattern.FindStringSubmatchIndex(text)
}

// All is FindAllStringSubmatchIndex of package regexp.
func (m *Matcher) All(text string, limit int) [][]int {
	m.found, m.matches = m.found[:0], m.matches[:0]
	result := m.begin(text, false)
	for from, lastEnd := 0, -1; result == matched && from <= len(text) && len(m.matches) != limit; {
		if result = m.search(text, from); result != matched {
			break
		}
		end := m.groups[1]
		// An empty match does not count where another has just ended.
		if end != lastEnd {
			m.found = append(m.found, m.groups...)
			m.matches = append(m.matches, m.found[len(m.found)-len(m.groups):])
		}
		if lastEnd = end; end > from {
			from = end
		} else {
			from = nextCharacter(text, from)
		}
	}
	if result == gaveUp {
		return m.Pattern.FindAllStringSubmatchIndex(text, limit)
	}
	return m.matches
}

func nextCharacter(text string, at int) int {
	for at++; at < len(text) && !utf8.RuneStart(text[at]); at++ {
	}
	return at
}
