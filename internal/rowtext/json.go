package rowtext

import (
	"fmt"
	"time"

	"github.com/lakesql/lakesql/vector"
)

// DistinctNames returns the columns' names, with _1, _2 and so on after one that an earlier column has, as fold sees them.
func DistinctNames(columns []vector.Field, fold func(string) string) []string {
	named, used, names := map[string]bool{}, map[string]bool{}, make([]string, len(columns))
	for _, c := range columns {
		named[fold(c.Name)] = true
	}
	for i, c := range columns {
		names[i] = c.Name
		for n := 1; used[fold(names[i])] || names[i] != c.Name && named[fold(names[i])]; n++ {
			names[i] = fmt.Sprintf("%s_%d", c.Name, n)
		}
		used[fold(names[i])] = true
	}
	return names
}

// JSON spells a row as an object. It is safe for concurrent use.
type JSON struct {
	zone *time.Location
	keys [][]byte // each with the punctuation before and after it
}

// NewJSON takes a key for each column.
func NewJSON(keys []string, zone *time.Location) *JSON {
	j := &JSON{zone: zone}
	for _, key := range keys {
		j.keys = append(j.keys, append(vector.Constant(vector.StringValue(key), 1).AppendJSON([]byte{','}, 0, zone), ':'))
	}
	j.keys[0][0] = '{'
	return j
}

// AppendRow appends one object, and no line end.
func (j *JSON) AppendRow(dst []byte, b *vector.Batch, row int) []byte {
	for i, v := range b.Columns {
		dst = v.AppendJSON(append(dst, j.keys[i]...), row, j.zone)
	}
	return append(dst, '}')
}
