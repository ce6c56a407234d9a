package parquetwrite

import (
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// shredder takes one leaf out of a column. An entry is a value, or a NULL or an empty list at any level above it.
type shredder struct {
	*leaf
	// defs and reps have the levels of each entry. Either is empty if the leaf has none, and defs also if every entry is a value.
	defs, reps []int32
	slots      []int32 // of the values
	gathered   vector.Vector
	nullKey    bool
}

// shred returns the leaf's values, none of them NULL, and the number of its entries. column is flat.
func (s *shredder) shred(l *leaf, column *vector.Vector) (values *vector.Vector, entries int, err error) {
	s.leaf, s.defs, s.reps, s.slots, s.nullKey = l, s.defs[:0], s.reps[:0], s.slots[:0], false
	if l.route == nil && column.Nulls == nil && l.typ.Kind != vector.Null {
		return column, column.Len, nil
	}
	for row := range column.Len {
		s.visit(column, row, l.route, 0, 0, 0, false)
	}
	if s.nullKey {
		return nil, 0, sqlerr.New(sqlerr.Conversion, "a MAP has a NULL key, which Parquet cannot hold")
	}
	for _, child := range l.route {
		column = column.Children[child]
	}
	s.gathered.Gather(column, s.slots)
	return &s.gathered, len(s.defs), nil
}

func (s *shredder) add(def, rep int32) {
	if s.defs = append(s.defs, def); s.maxRep > 0 {
		s.reps = append(s.reps, rep)
	}
}

// visit adds the entries of one slot. def counts the levels above it that exist, and lists the lists among them.
// rep is the level at which its first entry repeats.
func (s *shredder) visit(v *vector.Vector, slot int, route []int, def, rep, lists int32, isKey bool) {
	if v.Nulls != nil && v.Nulls[slot] || v.Type.Kind == vector.Null {
		s.nullKey = s.nullKey || isKey
		s.add(def, rep)
		return
	}
	if !isKey {
		def++
	}
	switch {
	case len(route) == 0:
		s.add(def, rep)
		s.slots = append(s.slots, int32(slot))
	case v.Type.Kind == vector.Struct:
		s.visit(v.Children[route[0]], slot, route[1:], def, rep, lists, false)
	case v.Spans[slot].Len() == 0:
		s.add(def, rep)
	default:
		elements, route, isKey := v.Children[0], route[1:], false
		if v.Type.Kind == vector.Map { // its entries are no level of their own
			elements, route, isKey = elements.Children[route[0]], route[1:], route[0] == 0
		}
		for element := v.Spans[slot].Start(); element < v.Spans[slot].End(); element++ {
			s.visit(elements, element, route, def+1, rep, lists+1, isKey)
			rep = lists + 1
		}
	}
}
