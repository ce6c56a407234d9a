// Package jsonint reads the counts in requests and specifications.
package jsonint

import (
	"math"
	"strconv"
)

// Parse reads a whole number, also as 5.0 or 5e6: JSON has one kind of number, and programs that hold theirs as floats write them so.
func Parse(text string) (n int64, ok bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || f != math.Trunc(f) || math.Abs(f) >= 1<<53 { // from there on, digits may have been lost
		return 0, false
	}
	return int64(f), true
}
