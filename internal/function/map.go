package function

import (
	"slices"

	"github.com/lakesql/lakesql/vector"
)

func addMaps(r *registry) {
	r.add("map", "(keys, values), MAP {key: value, ...}", "A map from two lists. Keys must differ and must not be NULL.", "map(['a', 'b'], [1, 2])", "{a=1, b=2}",
		takes(vector.MapOf(vector.Type{}, vector.Type{}), func(r *row) error { return r.setList(0) }), mapFromLists)
	r.add("map_from_entries", "(list of pairs)", "A map from a list of structs, each a key and a value.", "map_from_entries([row('a', 1)])", "{a=1}", mapFromEntries)
	r.add("map_concat", "(map, ...)", "Merges maps, passing over NULLs. The last value for a key wins.",
		"map_concat(map(['a', 'b'], [1, 2]), map(['a'], [3]))", "{a=3, b=2}", mapConcat)
	r.add("map_keys", "(map)", "The list of keys.", "map_keys(map(['a'], [1]))", "[a]", mapColumn(0))
	r.add("map_values", "(map)", "The list of values.", "map_values(map(['a'], [1]))", "[1]", mapColumn(1))
	r.add("map_entries", "(map)", "The list of keys with their values.", "map_entries(map(['a'], [1]))", "[{'key': a, 'value': 1}]",
		onMap(func(t vector.Type) *Scalar { return batchScalar(vector.ListOf(t.Elem()), identity, t) }))
	r.add("map_extract_value", "(map, key), map[key]", "The value for a key, or NULL.", "map_extract_value(map(['a'], [1]), 'a')", "1", mapValue)
	r.add("map_extract", "(map, key)", "A list that holds the value for a key, or is empty.", "map_extract(map(['a'], [1]), 'a')", "[1]",
		withKey(vector.ListOf, func(r *row, values *vector.Vector, at int) error {
			return r.setPicked(values, appendRange(r.picks[:0], max(at, 0), at+1))
		}))
	r.add("map_contains", "(map, key)", "Whether the map has the key.", "map_contains(map(['a'], [1]), 'b')", "false", mapContains)
	r.add("cardinality", "(map or list)", "The number of entries.", "cardinality(map(['a'], [1]))", "1",
		onMap(func(t vector.Type) *Scalar {
			return batchScalar(ubigint, func(out *vector.Vector, args []*vector.Vector) error {
				for i := range out.Wides {
					out.Wides[i] = vector.Wide(int64(args[0].Spans[i&args[0].Mask()].Len()))
				}
				return nil
			}, t)
		}), listLength)
}

func onMap(bind func(t vector.Type) *Scalar) overload {
	return overload(func(c *call) (*Scalar, error) {
		if len(c.args) != 1 || c.args[0].Type.Kind != vector.Map {
			return nil, nil
		}
		return bind(c.args[0].Type), nil
	}).total()
}

func mapColumn(k int) overload {
	return onMap(func(t vector.Type) *Scalar {
		return batchScalar(vector.ListOf(t.Elem().Fields[k].Type), func(out *vector.Vector, args []*vector.Vector) error {
			spread(out.Spans, args[0].Spans, args[0].Const)
			out.BorrowChildren(args[0].Children[0].Children[k])
			return nil
		}, t)
	})
}

// withKey takes a map and a key. f gets the key's place among the values, or -1.
// A file may repeat a key, and Parquet and protobuf both say that the last value then counts.
func withKey(result func(value vector.Type) vector.Type, f func(r *row, values *vector.Vector, at int) error) overload {
	return overload(func(c *call) (*Scalar, error) {
		if len(c.args) != 2 || c.args[0].Type.Kind != vector.Map {
			return nil, nil
		}
		entry := c.args[0].Type.Elem().Fields
		key, ok := CommonType(Arg{Type: entry[0].Type}, c.args[1])
		if !ok {
			return nil, nil
		}
		return c.rowScalar(result(entry[1].Type), func(r *row) error {
			entries, from, to := r.list(0)
			at := to - 1
			for at >= from && vector.Compare(entries.Children[0], at, r.args[1], r.i) != 0 {
				at--
			}
			if at < from {
				at = -1
			}
			return f(r, entries.Children[1], at)
		}, vector.MapOf(key, entry[1].Type), key), nil
	}).total()
}

func mapValue(c *call) (*Scalar, error) {
	return withKey(func(t vector.Type) vector.Type { return t }, func(r *row, values *vector.Vector, at int) error {
		if at < 0 {
			return r.setNull()
		}
		return r.setFrom(values, at)
	})(c)
}

func mapContains(c *call) (*Scalar, error) {
	return withKey(func(vector.Type) vector.Type { return boolean }, func(r *row, _ *vector.Vector, at int) error { return r.setBool(at >= 0) })(c)
}

func mapFromLists(c *call) (*Scalar, error) {
	keys, keysOK := c.listType(0)
	values, valuesOK := c.listType(1)
	if !keysOK || !valuesOK {
		return nil, nil
	}
	return takes(vector.MapOf(keys.Elem(), values.Elem()), func(r *row) error {
		keys, from, to := r.list(0)
		values, first, end := r.list(1)
		if to-from != end-first {
			return r.invalid("there are %d keys and %d values", to-from, end-first)
		}
		return r.setMap(keys, from, values, first, to-from)
	}, keys, values)(c)
}

func mapFromEntries(c *call) (*Scalar, error) {
	t, ok := c.listType(0)
	if !ok || t.Elem().Kind != vector.Struct || len(t.Elem().Fields) != 2 {
		return nil, nil
	}
	result := vector.MapOf(t.Elem().Fields[0].Type, t.Elem().Fields[1].Type)
	return onList(&result, func(r *row, pairs *vector.Vector, from, to int) error {
		return r.setMap(pairs.Children[0], from, pairs.Children[1], from, to-from)
	})(c)
}

func mapConcat(c *call) (*Scalar, error) {
	t, ok := commonOf(c.args...)
	if !ok || t.Kind != vector.Map {
		return nil, nil
	}
	s := c.rowScalar(t, func(r *row) error {
		if r.memoized == nil {
			r.memoized = &vector.Vector{}
		}
		all, anyMap := r.memoized.(*vector.Vector), false
		all.Reset(t.Elem(), 0)
		for k := range r.args {
			if !r.null(k) {
				all.AppendRange(r.list(k))
				anyMap = true
			}
		}
		if !anyMap {
			return r.setNull()
		}
		// A key keeps its first place and takes its last entry.
		keys := all.Children[0]
		r.picks = appendRange(r.picks[:0], 0, 2*all.Len)
		byKey, winners := r.picks[:all.Len], r.picks[all.Len:]
		slices.SortStableFunc(byKey, ascending(keys))
		var first int32
		for k, at := range byKey {
			if k == 0 || vector.Compare(keys, int(at), keys, int(first)) != 0 {
				first = at
			}
			winners[at] = -1
			winners[first] = at
		}
		entries, start := r.items()
		entries.AppendRows(all, slices.DeleteFunc(winners, func(at int32) bool { return at < 0 }))
		return r.setList(start)
	}, slices.Repeat([]vector.Type{t}, len(c.args))...)
	s.SeesNulls = true
	return s, nil
}

func (r *row) setMap(keys *vector.Vector, firstKey int, values *vector.Vector, firstValue, n int) error {
	r.picks = appendRange(r.picks[:0], firstKey, firstKey+n)
	slices.SortFunc(r.picks, ascending(keys))
	for k, at := range r.picks {
		if keys.IsNull(int(at)) || k > 0 && vector.Compare(keys, int(at), keys, int(r.picks[k-1])) == 0 {
			return r.invalid("the key %s is NULL or occurs twice", excerpt(keys.Value(int(at)).String()))
		}
	}
	entries, start := r.items()
	entries.Extend(n)
	for k := range n {
		copySlot(entries.Children[0], start+k, keys, firstKey+k)
		copySlot(entries.Children[1], start+k, values, firstValue+k)
	}
	return r.setList(start)
}

// ascending orders rows of a vector, NULLs last.
func ascending(v *vector.Vector) func(a, b int32) int {
	return func(a, b int32) int { return vector.Compare(v, int(a), v, int(b)) }
}
