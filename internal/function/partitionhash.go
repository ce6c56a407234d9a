package function

import (
	"encoding/binary"
	"unicode/utf16"
)

func murmur2(data []byte) int32 {
	const seed, multiplier = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		word := binary.LittleEndian.Uint32(data) * multiplier
		h = h*multiplier ^ (word^word>>24)*multiplier
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		h = (h ^ binary.LittleEndian.Uint32(tail[:])) * multiplier
	}
	h = (h ^ h>>13) * multiplier
	return int32(h ^ h>>15)
}

func javaHash(data []byte, isArray bool) (h int32) {
	if isArray {
		h = 1
		for _, b := range data {
			h = 31*h + int32(int8(b))
		}
		return h
	}
	var units [2]uint16
	for _, r := range asString(data) {
		for _, unit := range utf16.AppendRune(units[:0], r) {
			h = 31*h + int32(unit)
		}
	}
	return h
}
