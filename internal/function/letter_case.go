package function

import (
	"encoding/binary"
	"sync"
	"unicode"
	"unicode/utf8"
)

// The lowest and the highest bit of each byte of a word.
const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

func cased(to int) overload {
	return takes(varchar, func(r *row) error { return r.setText(appendCased(r.text(), r.str(0), to)) }, varchar)
}

func appendCased(dst []byte, text string, to int) []byte {
	first := byte('a')
	if to == unicode.LowerCase {
		first = 'A'
	}
	for {
		start, n := len(dst), 0
		// Copying a piece at a time keeps this linear where ASCII alternates with other letters.
		dst = append(dst, text[:min(len(text), 64)]...)
		piece := dst[start:]
		for ; len(piece)-n >= 8; n += 8 {
			word := binary.LittleEndian.Uint64(piece[n:])
			if word&highBits != 0 {
				break
			}
			// Adding sets a byte's high bit once it is at or past a bound; the two sums differ there for letters alone.
			letters := ((word + lowBits*uint64(0x80-first)) ^ (word + lowBits*uint64(0x80-first-26))) & highBits
			binary.LittleEndian.PutUint64(piece[n:], word^letters>>2)
		}
		for ; n < len(piece) && piece[n] < utf8.RuneSelf; n++ {
			piece[n] ^= byte(boolInt(piece[n]-first < 26)) << 5
		}
		if dst, text = dst[:start+n], text[n:]; text == "" {
			return dst
		}
		for shifts := caseShifts[to](); text != "" && text[0] >= utf8.RuneSelf; {
			c, size := utf8.DecodeRuneInString(text)
			if int(c) < len(shifts) {
				c = rune(uint16(c) + shifts[c])
			} else {
				c = unicode.To(to, c)
			}
			dst, text = utf8.AppendRune(dst, c), text[size:]
		}
	}
}

// caseShifts gives what to add to a character of the basic plane, modulo its size. unicode.To searches each time.
var caseShifts = [...]func() *[1 << 16]uint16{unicode.UpperCase: shiftsTo(unicode.UpperCase), unicode.LowerCase: shiftsTo(unicode.LowerCase)}

func shiftsTo(to int) func() *[1 << 16]uint16 {
	return sync.OnceValue(func() *[1 << 16]uint16 {
		var shifts [1 << 16]uint16
		for _, letters := range unicode.CaseRanges {
			for c := rune(letters.Lo); c <= rune(letters.Hi) && int(c) < len(shifts); c++ {
				shifts[c] = uint16(unicode.To(to, c) - c)
			}
		}
		return &shifts
	})
}

func initcap(r *row) error {
	dst, to := r.text(), unicode.UpperCase
	for _, c := range r.str(0) {
		dst = utf8.AppendRune(dst, unicode.To(to, c))
		if to = unicode.UpperCase; unicode.IsLetter(c) || unicode.IsDigit(c) {
			to = unicode.LowerCase
		}
	}
	return r.setText(dst)
}
