package kafka

import (
	"bytes"
	"testing"
)

func FuzzIndexes(f *testing.F) {
	for _, seed := range []string{"", "\x00rest", "\x04\x02\x00", "\x7e\x00", "\x02\x01", "\x02\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		indexes, rest, ok := splitIndexes(data)
		if !ok {
			return
		}
		if n := len(indexList(indexes).Items); !bytes.Equal(append(bytes.Clone(indexes), rest...), data) || n < 1 || n > maxIndexes {
			t.Errorf("%x became %d indexes in %x, and %x", data, n, indexes, rest)
		}
	})
}
