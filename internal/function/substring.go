package function

import (
	"encoding/binary"
	"unicode/utf8"
	"unsafe"

	"github.com/lakesql/lakesql/vector"
)

// skipChars returns the offset in text of the character that has n before it, or len(text).
func skipChars(text string, n int64) int {
	if n >= int64(len(text)) {
		return len(text)
	}
	at := 0
	for ; n > 0 && at < len(text); n-- {
		for at++; at < len(text) && !utf8.RuneStart(text[at]); {
			at++
		}
	}
	return at
}

func charCount(text string) int64 {
	data, ascii := unsafe.Slice(unsafe.StringData(text), len(text)), 0
	for len(data)-ascii >= 8 && binary.LittleEndian.Uint64(data[ascii:])&highBits == 0 {
		ascii += 8
	}
	return int64(ascii + utf8.RuneCountInString(text[ascii:]))
}

// charRange returns the characters from from, counting from 0, up to to.
func charRange(text string, from, to int64) string {
	from = max(from, 0)
	text = text[skipChars(text, from):]
	return text[:skipChars(text, max(to, from)-from)]
}

// farthest is beyond the length of any value, and small enough to add to itself.
const farthest = 1 << 40

func clampPosition(x int64) int64 { return min(max(x, -farthest), farthest) }

func substring(c *call) (*Scalar, error) {
	return c.first(takesBatch(varchar, substringKernel, varchar, bigint).total(),
		takesBatch(varchar, substringKernel, varchar, bigint, bigint).total())
}

// substringKernel copies nothing: its spans point into the argument's bytes.
func substringKernel(out *vector.Vector, args []*vector.Vector) error {
	in, starts, startMask := args[0], args[1].Ints, args[1].Mask()
	lengths, lengthMask, mask := []int64{2 * farthest}, 0, in.Mask()
	if len(args) == 3 {
		lengths, lengthMask = args[2].Ints, args[2].Mask()
	}
	for i := range out.Spans {
		if out.Nulls != nil && out.Nulls[i] {
			continue
		}
		text, from, n := in.StringAt(i&mask), clampPosition(starts[i&startMask]), lengths[i&lengthMask]
		if from < 0 {
			from += charCount(text)
		} else {
			from--
		}
		to := from + min(max(n, -2*farthest), 2*farthest)
		if n < 0 {
			from, to = to, from
		}
		from = max(from, 0)
		offset := skipChars(text, from)
		out.Spans[i] = vector.MakeSpan(in.Spans[i&mask].Start()+offset, skipChars(text[offset:], max(to-from, 0)))
	}
	out.BorrowBytes(in.Bytes)
	return nil
}
