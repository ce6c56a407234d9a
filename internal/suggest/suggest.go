// Package suggest finds the name that a user probably meant.
package suggest

import (
	"fmt"
	"strings"
)

// longest bounds the quadratic comparison; nobody mistypes a longer name by hand.
const longest = 128

// Hint returns `; did you mean "x"?` for the known name nearest to name, or "" if none is near.
func Hint(name string, known []string) string {
	if len(name) > longest {
		return ""
	}
	typed := []rune(strings.ToLower(name))
	best, bestDistance := "", min(3, (len(typed)+2)/3)+1
	for _, candidate := range known {
		if len(candidate) > longest {
			continue
		}
		if d := distance(typed, []rune(strings.ToLower(candidate))); d < bestDistance && d < len(typed) {
			best, bestDistance = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// Tilde returns a note for a path that starts as one in the home folder does in a shell, and otherwise "".
func Tilde(path string) string {
	if path != "~" && !strings.HasPrefix(path, "~/") && !strings.HasPrefix(path, `~\`) {
		return ""
	}
	return "~ does not stand for the home folder here; write that out, or write ./~ for a folder of this name"
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b []rune) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			change := previous[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, previous[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
