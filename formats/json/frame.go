package json

import (
	"bytes"
	"math/bits"

	"github.com/lakesql/lakesql/formats/internal/marks"
	"github.com/lakesql/lakesql/formats/internal/record"
)

// frame is how a file holds its records.
type frame struct {
	// inArrays says that they are the elements of the arrays that path leads to. Otherwise they follow one another.
	inArrays bool
	path     []string
	// pretty says that the first takes several lines.
	pretty bool
	// ofMessage says that each message chooses between these two by its first byte.
	ofMessage bool
}

// After a fault only a { at the start of a line begins a record, so that no part of an indented one is taken for a row.
var valuesMessage, arrayMessage = frame{pretty: true, ofMessage: true}, frame{inArrays: true, ofMessage: true}

func detectFrame(head []byte, path []string) frame {
	var l lexer
	l.look(record.NewWindow(head, false, stringMarks))
	start := l.space(0)
	end := l.skip(start, 0)
	if len(path) > 0 {
		return frame{inArrays: true, path: path}
	}
	if l.data[start] == '[' {
		// Arrays of plain values, one after another, are rows themselves.
		first := l.data[l.space(start+1)]
		return frame{inArrays: end < 0 || first == '{' || first == ']' || l.space(end) == l.end}
	}
	if end < 0 {
		return frame{pretty: bytes.HasPrefix(head[start:], []byte("{\n")) || bytes.HasPrefix(head[start:], []byte("{\r"))}
	}
	return frame{pretty: bytes.IndexByte(head[start:end], '\n') >= 0}
}

func (f *frame) framer() *record.Framer {
	switch {
	case len(f.path) > 0:
		return nil
	case f.inArrays:
		return &record.Framer{Advance: advance, First: firstElement}
	}
	return &record.Framer{
		First: func(_ record.State, data []byte, n int) int { return firstSeam(data, n) },
		Guess: func(data []byte) int { return firstSeam(data, len(data)) },
	}
}

// maxSeamGap bounds the spaces in a seam, so that a window always holds the whole of one.
const maxSeamGap = record.History / 2

// seamBefore returns the position of the } of a seam that ends at pos, or -1.
//
// A seam is a }, a line break and a { that starts a line. No string has a line
// break and no array lacks a comma, so a seam lies between two records in any valid file.
func seamBefore(data []byte, pos int) int {
	if pos == 0 || data[pos] != '{' || data[pos-1] != '\n' {
		return -1
	}
	at := pos - 1
	for at > max(0, pos-maxSeamGap) && isSpace(data[at]) {
		at--
	}
	if data[at] != '}' {
		return -1
	}
	return at
}

// firstSeam returns the end of the first seam that starts in the first n bytes, or -1.
func firstSeam(data []byte, n int) int {
	for pos := 0; pos < n+maxSeamGap; {
		at := bytes.Index(data[pos:], []byte("\n{"))
		if at < 0 {
			break
		}
		pos += at + 1
		if seam := seamBefore(data, pos); seam >= 0 && seam < n {
			return pos
		}
	}
	return -1
}

// The state inside an array is the depth of nesting, above two flags.
const (
	inString record.State = 1 << iota
	afterBackslash
	level
)

func step(s record.State, c byte) record.State {
	switch {
	case s&afterBackslash != 0:
		return s &^ afterBackslash
	case c == '"':
		return s ^ inString
	case s&inString != 0:
		if c == '\\' {
			s |= afterBackslash
		}
	case c == '[' || c == '{':
		s += level
	case c == ']' || c == '}':
		s -= level
	}
	return s
}

// advance counts the brackets outside strings, 64 bytes at a time where there is no backslash.
func advance(s record.State, data []byte) record.State {
	const words = 64
	var found [4][words]uint64
	for len(data) >= 64 {
		n := min(words, len(data)/64)
		for i, pair := range [...]string{`""`, `\\`, `[{`, `]}`} {
			marks.Set{Bytes: [4]byte{pair[0], pair[1], pair[0], pair[1]}}.Find(found[i][:n], data)
		}
		for i, inside := range found[0][:n] {
			if found[1][i] != 0 || s&afterBackslash != 0 {
				for _, c := range data[64*i:][:64] {
					s = step(s, c)
				}
				continue
			}
			for shift := 1; shift < 64; shift *= 2 {
				inside ^= inside << shift
			}
			inside ^= -uint64(s & inString)
			s = s&^inString | record.State(inside>>63)
			s += level * record.State(bits.OnesCount64(found[2][i]&^inside)-bits.OnesCount64(found[3][i]&^inside))
		}
		data = data[64*n:]
	}
	for _, c := range data {
		s = step(s, c)
	}
	return s
}

// firstElement returns the position after the first comma between records in the first n bytes, or -1.
func firstElement(s record.State, data []byte, n int) int {
	for pos, c := range data[:n] {
		if s == level && c == ',' {
			return pos + 1
		}
		s = step(s, c)
	}
	return -1
}
