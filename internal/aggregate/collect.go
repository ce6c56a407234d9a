package aggregate

import (
	"fmt"
	"slices"

	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// These aggregates need every value of a group.
var collectDefinitions = []definition{
	{"list array_agg", "x", "The values as a list, NULLs included.", bindList},
	{"string_agg group_concat listagg", "text [, separator]", "The values joined by the separator, which is a comma if left out.", bindStringAgg},
	{"mode", "x", "The most frequent value; the first to appear wins a tie.", bindMode},
	{"histogram", "x", "A map from each value to the number of times that it appears.", bindHistogram},
}

// summarizer appends to out the result for a group that has some rows of args. It may reorder rows.
type summarizer func(out *vector.Vector, args []*vector.Vector, rows []int32) error

// collecting returns an aggregate that keeps its arguments until the result is wanted. An empty group gives NULL.
func collecting(params []vector.Type, result vector.Type, skipNulls bool, summarize summarizer) *Func {
	tuple := tupleOf(params...)
	return &Func{Params: params, Result: result, State: vector.ListOf(tuple), New: func() Accumulator {
		return &summarizing{collector{rows: vector.New(tuple), skipNulls: skipNulls}, summarize}
	}}
}

// collector keeps the rows of all groups in one vector, and sorts them out when asked.
type collector struct {
	skipNulls bool
	rows      *vector.Vector
	groupOf   []int32
	groups    int

	byGroup []int32 // the rows, group after group
	ends    []int32 // where each group ends in byGroup
	picked  []int32
}

func (a *collector) Grow(n int) { a.groups = max(a.groups, n) }

// Size counts byGroup and ends before they exist, since a result will need them.
func (a *collector) Size() int64 { return a.rows.Size() + 8*int64(cap(a.groupOf)) + 4*int64(a.groups) }

func (a *collector) Update(groups []int32, args []*vector.Vector) error {
	a.picked = a.picked[:0]
	for i, g := range groups {
		if !a.skipNulls || !isNull(args[0], i) {
			a.picked, a.groupOf = append(a.picked, int32(i)), append(a.groupOf, g)
		}
	}
	a.rows.AppendRows(&vector.Vector{Type: a.rows.Type, Len: len(groups), Children: args}, a.picked)
	return nil
}

func (a *collector) Merge(groups []int32, states *vector.Vector) error {
	a.picked = a.picked[:0]
	for i, g := range groups {
		for row := states.Spans[i].Start(); row < states.Spans[i].End(); row++ {
			a.picked, a.groupOf = append(a.picked, int32(row)), append(a.groupOf, g)
		}
	}
	a.rows.AppendRows(states.Children[0], a.picked)
	return nil
}

// rowsOf returns a group's rows in the order of their arrival.
func (a *collector) rowsOf(g int) []int32 {
	if len(a.byGroup) != len(a.groupOf) || len(a.ends) != a.groups {
		a.byGroup, a.ends = keys.Resize(a.byGroup, len(a.groupOf)), make([]int32, a.groups)
		for _, g := range a.groupOf {
			a.ends[g]++
		}
		var total int32
		for g, n := range a.ends {
			a.ends[g], total = total, total+n
		}
		for row, g := range a.groupOf {
			a.byGroup[a.ends[g]] = int32(row)
			a.ends[g]++
		}
	}
	if g == 0 {
		return a.byGroup[:a.ends[0]]
	}
	return a.byGroup[a.ends[g-1]:a.ends[g]]
}

func (a *collector) States(out *vector.Vector, first int) {
	for i := range out.Len {
		rows := a.rowsOf(first + i)
		out.Spans[i] = vector.MakeSpan(out.Children[0].Len, len(rows))
		out.Children[0].AppendRows(a.rows, rows)
	}
}

type summarizing struct {
	collector
	summarize summarizer
}

func (a *summarizing) Results(out *vector.Vector, first int) error {
	n := out.Len
	out.Reset(out.Type, 0)
	for g := first; g < first+n; g++ {
		if a.picked = append(a.picked[:0], a.rowsOf(g)...); len(a.picked) == 0 {
			out.AppendNulls(1)
		} else if err := a.summarize(out, a.rows.Children, a.picked); err != nil {
			return err
		}
	}
	return nil
}

// Arranged returns f over rows that are first sorted by further arguments, one
// for each of orders, and, if distinct, rid of those that repeat f's own arguments.
func Arranged(f *Func, sortTypes []vector.Type, orders []keys.Order, distinct bool) *Func {
	params := slices.Concat(f.Params, sortTypes)
	tuple := tupleOf(params...)
	return &Func{
		Name: f.Name, Options: fmt.Sprint(f.Options, orders, distinct), Params: params, Result: f.Result, State: vector.ListOf(tuple),
		Origin: func() *Binding {
			b := f.Origin()
			b.IsArranged, b.SortTypes, b.Orders, b.Distinct = true, sortTypes, orders, distinct
			return b
		},
		New: func() Accumulator {
			return &arranging{collector: collector{rows: vector.New(tuple)}, inner: f, orders: orders, distinct: distinct}
		},
	}
}

type arranging struct {
	collector
	inner    *Func
	orders   []keys.Order
	distinct bool
}

func (a *arranging) Results(out *vector.Vector, first int) error {
	var rows []int32
	groups := vector.New(bigint)
	for i := range out.Len {
		rows = append(rows, a.rowsOf(first+i)...)
		for at := groups.Extend(len(rows) - groups.Len); at < groups.Len; at++ {
			groups.Ints[at] = int64(i)
		}
	}
	var tuples vector.Vector
	tuples.Gather(a.rows, rows)
	own := len(a.inner.Params)
	order, err := keys.SortRows(append([]*vector.Vector{groups}, tuples.Children[own:]...), append([]keys.Order{{}}, a.orders...), len(rows), a.inner.stopped)
	if err != nil {
		return err
	}
	if a.distinct {
		table := keys.NewTable(append([]vector.Type{bigint}, a.inner.Params...), 0)
		numbers := new(keys.Cursor).Insert(table, append([]*vector.Vector{groups}, tuples.Children[:own]...), len(rows))
		seen := make([]bool, table.Len())
		order = slices.DeleteFunc(order, func(row int32) (repeated bool) {
			repeated, seen[numbers[row]] = seen[numbers[row]], true
			return repeated
		})
	}
	var arranged vector.Vector
	arranged.Gather(&tuples, order)
	for i, row := range order {
		order[i] = int32(groups.Ints[row])
	}
	inner := a.inner.New()
	inner.Grow(out.Len)
	if err := inner.Update(order, arranged.Children[:own]); err != nil {
		return err
	}
	return inner.Results(out, 0)
}

// startList appends a list of n elements, which the caller must append to the result.
func startList(out *vector.Vector, n int) *vector.Vector {
	at := out.Extend(1)
	out.Spans[at] = vector.MakeSpan(out.Children[0].Len, n)
	return out.Children[0]
}

func bindList(c *call) (*Func, error) {
	t := c.args[0].Type
	f := collecting([]vector.Type{t}, vector.ListOf(t), false, func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
		startList(out, len(rows)).AppendRows(args[0], rows)
		return nil
	})
	f.OrderMatters = true
	return f, nil
}

func bindStringAgg(c *call) (*Func, error) {
	text, separator := vector.Varchar.Type(), vector.StringValue(",")
	if len(c.args) > 1 {
		var err error
		if separator, err = c.constant(1, text); err != nil {
			return nil, err
		}
	}
	f := collecting([]vector.Type{text}, text, true, func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
		if separator.Null {
			out.AppendNulls(1)
			return nil
		}
		at, start := out.Extend(1), len(out.Bytes)
		for i, row := range rows {
			if i > 0 {
				out.Bytes = append(out.Bytes, separator.Str...)
			}
			if out.Bytes = append(out.Bytes, args[0].BytesAt(int(row))...); len(out.Bytes)-start > vector.MaxValueBytes {
				return sqlerr.New(sqlerr.Limit, "the result of string_agg is longer than the limit of 64 MiB for one value")
			}
		}
		out.Spans[at] = vector.MakeSpan(start, len(out.Bytes)-start)
		return nil
	})
	f.OrderMatters, f.Options = true, fmt.Sprintf("%q %t", separator.Str, separator.Null)
	return f, nil
}

// tally calls visit, in the order of the values, with the first row that has each and the number that do.
func (c *call) tally(v *vector.Vector, rows []int32, visit func(first int32, count int)) error {
	if err := c.sortByValue(v, rows); err != nil {
		return err
	}
	for start := 0; start < len(rows); {
		end := start + 1
		for end < len(rows) && vector.Compare(v, int(rows[start]), v, int(rows[end])) == 0 {
			end++
		}
		visit(slices.Min(rows[start:end]), end-start)
		start = end
	}
	return nil
}

// radixWorthwhile is the number of rows from which encoding keys beats comparing values.
const radixWorthwhile = 256

func (c *call) sortByValue(v *vector.Vector, rows []int32) error {
	if len(rows) < radixWorthwhile {
		slices.SortFunc(rows, func(a, b int32) int { return vector.Compare(v, int(a), v, int(b)) })
		return nil
	}
	order, err := keys.SortRows([]*vector.Vector{{Type: v.Type, Len: len(rows), Dict: v, Codes: rows}}, []keys.Order{{}}, len(rows), c.stopped())
	if err != nil {
		return err
	}
	for i, at := range order {
		order[i] = rows[at]
	}
	copy(rows, order)
	return nil
}

func bindMode(c *call) (*Func, error) {
	t := c.args[0].Type
	f := collecting([]vector.Type{t}, t, true, func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
		best, most := int32(0), 0
		err := c.tally(args[0], rows, func(first int32, count int) {
			if count > most || count == most && first < best {
				best, most = first, count
			}
		})
		out.AppendRange(args[0], int(best), int(best)+1)
		return err
	})
	f.OrderMatters = true
	return f, nil
}

func bindHistogram(c *call) (*Func, error) {
	t, counts := c.args[0].Type, vector.Uint64.Type()
	return collecting([]vector.Type{t}, vector.MapOf(t, counts), true, func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
		histogram := vector.Value{Type: out.Type}
		err := c.tally(args[0], rows, func(first int32, count int) {
			histogram.Items = append(histogram.Items, vector.Value{Items: []vector.Value{args[0].Value(int(first)), {Wide: vector.Wide(int64(count))}}})
		})
		out.AppendValue(histogram)
		return err
	}), nil
}
