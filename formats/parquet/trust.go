package parquet

import (
	"bytes"
	"math"
	"strconv"

	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/vector"
)

// The members of format.ColumnOrder.
const (
	noOrder = iota
	typeDefinedOrder
	totalOrder // IEEE 754's, whose bounds leave NaN out unless there is nothing else
)

// decideTrust settles which bounds order the leaf's values as its type does.
func (l *leaf) decideTrust(order int, createdBy []byte) {
	unsigned := l.typ.Kind >= vector.Uint8 && l.typ.Kind <= vector.Uint64
	l.trustLegacyBounds = !l.unordered && !unsigned && !l.isByteArray()
	l.trustBounds = !l.unordered && (order == typeDefinedOrder || order == totalOrder && l.typ.IsFloat()) || l.trustLegacyBounds && order == noOrder
	// Until it took the name parquet-cpp-arrow, this writer compared binary decimals wrongly.
	if l.typ.Kind == vector.Decimal && l.isByteArray() && arrowVersion(createdBy) < 4 {
		l.trustBounds = false
	}
	// A NaN makes this writer's vector code lose other values from the bounds, and nothing shows whether there was one.
	if l.typ.IsFloat() && bytes.Contains(createdBy, []byte("parquet-go")) {
		l.trustBounds, l.trustLegacyBounds = false, false
	}
}

// arrowVersion returns the major version of Arrow's C++ writer, which pyarrow uses, or the highest int for another writer.
func arrowVersion(createdBy []byte) int {
	if bytes.HasPrefix(createdBy, []byte("parquet-cpp version")) {
		return 3 // the last to go by this name
	}
	version, isArrow := bytes.CutPrefix(createdBy, []byte("parquet-cpp-arrow version "))
	major, _, _ := bytes.Cut(version, []byte("."))
	if n, err := strconv.Atoi(string(major)); isArrow && err == nil {
		return n
	}
	return math.MaxInt
}

// dropFalseStatistics forgets what Arrow got wrong for text that it was handed as a dictionary, such as pandas' categories.
// Before version 6 it counted none of the NULLs. From then until 11 it looked only at the first piece of a chunk, for bounds too.
func (l *layout) dropFalseStatistics(arrow int) {
	if arrow >= 11 {
		return
	}
	for i, leaf := range l.leaves {
		for _, g := range l.groups {
			if k := &g.chunks[i]; leaf.physical == format.ByteArray && k.anyDictionary {
				if k.nulls = -1; arrow >= 6 {
					k.min, k.max = nil, nil
				}
			}
		}
	}
}
