package regex

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

type byteSet [4]uint64

func (s *byteSet) add(b byte)      { s[b>>6] |= 1 << (b & 63) }
func (s *byteSet) has(b byte) bool { return s[b>>6]>>(b&63)&1 != 0 }

func (s *byteSet) addAll(other *byteSet) {
	for i, word := range other {
		s[i] |= word
	}
}

func (s *byteSet) overlaps(other *byteSet) bool {
	return s[0]&other[0]|s[1]&other[1]|s[2]&other[2]|s[3]&other[3] != 0
}

// Bytes from 0x80 to 0xbf are inside a character, so no set of first bytes has them.
var anyFirstByte = byteSet{1<<64 - 1, 1<<64 - 1, 0, 1<<64 - 1}

// class is a set of characters, for valid UTF-8.
type class struct {
	// bytes has the members in ASCII and, if all other characters are members, every other byte.
	bytes [256]bool
	// ranges are pairs of bounds. They are set if only some of the characters past ASCII are members.
	ranges []rune
	// onlyStop is the single byte that is not among bytes, or -1.
	onlyStop int
	first    byteSet
}

func newClass(ranges []rune) *class {
	c := &class{onlyStop: -1}
	for pair := range slices.Chunk(ranges, 2) {
		low, high := pair[0], pair[1]
		for b := low; b <= min(high, utf8.RuneSelf-1); b++ {
			c.bytes[b] = true
			c.first.add(byte(b))
		}
		if high < utf8.RuneSelf {
			continue
		}
		if c.first[3] = anyFirstByte[3]; low > utf8.RuneSelf || high < unicode.MaxRune {
			c.ranges = ranges
			continue
		}
		for b := utf8.RuneSelf; b < len(c.bytes); b++ {
			c.bytes[b] = true
		}
	}
	if stop := slices.Index(c.bytes[:], false); !slices.Contains(c.bytes[stop+1:], false) {
		c.onlyStop = stop
	}
	return c
}

// foldedClass holds a character in each of its cases.
func foldedClass(r rune) *class {
	ranges := []rune{r, r}
	for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	slices.Sort(ranges)
	return newClass(ranges)
}

// width returns the length of the character at a place, or 0 if it is no member.
func (c *class) width(text string, at int) int {
	if at >= len(text) {
		return 0
	} else if b := text[at]; b < utf8.RuneSelf {
		if c.bytes[b] {
			return 1
		}
		return 0
	}
	r, size := utf8.DecodeRuneInString(text[at:])
	if i, isBound := slices.BinarySearch(c.ranges, r); isBound || i%2 == 1 || c.bytes[text[at]] {
		return size
	}
	return 0
}

// runEnd returns the place of the first character from at on that is no member.
func (c *class) runEnd(text string, at int) int {
	if c.onlyStop >= 0 {
		if n := strings.IndexByte(text[at:], byte(c.onlyStop)); n >= 0 {
			return at + n
		}
		return len(text)
	}
	for {
		for at < len(text) && c.bytes[text[at]] {
			at++
		}
		if c.ranges == nil {
			return at
		}
		size := c.width(text, at)
		if size == 0 {
			return at
		}
		at += size
	}
}
