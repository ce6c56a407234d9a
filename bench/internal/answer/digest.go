package answer

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
)

// Digest stands for rows that are too many to keep. Doubles count bit for bit.
type Digest struct {
	Rows     int64
	Multiset uint64 // the same for every order of the rows
	Sequence uint64
	buffer   []byte
}

// Add takes in the next row.
func (d *Digest) Add(row Row) {
	d.buffer = d.buffer[:0]
	for _, v := range row {
		d.buffer = append(d.buffer, byte(v.Kind))
		if v.Kind == Float {
			d.buffer = binary.LittleEndian.AppendUint64(d.buffer, math.Float64bits(v.Float))
		}
		d.buffer = append(binary.AppendUvarint(d.buffer, uint64(len(v.Text))), v.Text...)
	}
	sum := sha256.Sum256(d.buffer)
	d.count(binary.LittleEndian.Uint64(sum[:]))
}

// AddWords takes in a row whose values are already numbers.
func (d *Digest) AddWords(words ...uint64) {
	var hash uint64
	for _, word := range words {
		hash = stir(hash + word)
	}
	d.count(stir(hash))
}

func (d *Digest) count(hash uint64) {
	d.Rows++
	d.Multiset += hash
	d.Sequence = stir(d.Sequence) + hash
}

func stir(x uint64) uint64 {
	const oddMultiplier = 0x9e3779b97f4a7c15
	return (x ^ x>>32) * oddMultiplier
}

// CheckDigest is Check for digests. The query's ORDER BY, if it has one, must
// leave no ties.
func CheckDigest(query string, want, got Digest) error {
	switch {
	case got.Rows != want.Rows:
		return fmt.Errorf("%d rows, want %d", got.Rows, want.Rows)
	case got.Multiset != want.Multiset:
		return fmt.Errorf("the %d rows have different values", got.Rows)
	case got.Sequence != want.Sequence && splitTail(query).ordered:
		return fmt.Errorf("the %d rows are in a different order", got.Rows)
	}
	return nil
}
