package parquet

import (
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/vector"
)

// stats returns what the footer says of a node, which may be nil.
func (g *rowGroup) stats(n *node) (s predicate.Stats) {
	if n == nil {
		return s
	}
	if n.leaf == nil {
		s.NoNulls = n.def == 0
		return s
	}
	l, k := n.leaf, &g.chunks[n.leaf.index]
	l.describeNulls(&s, k.nulls, g.rows)
	if k.min != nil && k.max != nil && (k.legacyBounds && l.trustLegacyBounds || !k.legacyBounds && l.trustBounds) {
		l.describeBounds(&s, k.min, k.max)
	}
	return s
}

// pageStats returns what the column index says of page i.
func (l *leaf) pageStats(k *chunk, index *format.ColumnIndex, i int, rows int64) (s predicate.Stats) {
	nulls := int64(-1)
	if len(index.NullCounts) > 0 {
		nulls = index.NullCounts[i]
	} else if index.NullPages[i] {
		nulls = rows
	}
	// Some writers mark a page without statistics as a null page, so only a count that agrees proves it.
	if index.NullPages[i] != (nulls == rows) {
		nulls = -1
	}
	l.describeNulls(&s, nulls, rows)
	// Told to leave bounds out, parquet-go omits the chunk's and writes zeros for the pages'.
	if !index.NullPages[i] && l.trustBounds && k.min != nil {
		l.describeBounds(&s, index.MinValues[i], index.MaxValues[i])
	}
	return s
}

func (l *leaf) describeNulls(s *predicate.Stats, nulls, rows int64) {
	s.AllNulls = l.typ.Kind == vector.Null || l.max.def > 0 && nulls == rows
	s.NoNulls = !s.AllNulls && (l.max.def == 0 || nulls == 0)
}

// describeBounds leaves NoNaN unset: writers keep NaN out of the bounds, and do not say whether they met one.
func (l *leaf) describeBounds(s *predicate.Stats, low, high []byte) {
	s.HasBounds = l.decodeBound(&s.Min, low) && l.decodeBound(&s.Max, high) && s.Min.Compare(s.Max) <= 0
}

func (l *leaf) decodeBound(v *vector.Value, raw []byte) bool {
	v.Type = l.typ
	class := l.typ.Class()
	if class == vector.BytesClass {
		v.Str = string(raw)
		return l.typ.Kind != vector.UUID || len(raw) == l.width
	}
	if len(raw) == 0 || l.width != 0 && len(raw) != l.width {
		return false
	}
	switch class {
	case vector.IntClass:
		var x [1]int64
		err := l.toInts(x[:], raw, len(raw))
		v.Int = x[0]
		return err == nil
	case vector.FloatClass:
		var x [1]float64
		l.toFloats(x[:], raw, len(raw))
		v.Float = x[0]
		return !math.IsNaN(v.Float)
	}
	var x [1]vector.Int128
	err := l.toWides(x[:], raw, len(raw))
	v.Wide = x[0]
	return err == nil
}
