// Package segments writes a query's rows as files, and reads the tables that are stored as such files.
//
// Exec's sort partitions and orders the rows, in parallel and on disk if need be. A Writer therefore sees one partition
// after another, and fills one file at a time however many there are. Files stay unseen until all of them are complete.
package segments

import (
	"slices"

	"github.com/lakesql/lakesql/engine/internal/parquetwrite"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/planner"
)

// Arrange makes a draft give the outputs at written and then those at keys, with equal keys together and in the
// query's own order among themselves. It returns as much of that order as can be told in written columns.
func Arrange(d *planner.Draft, written, keys []int) (order []parquetwrite.SortColumn) {
	outputs := d.Output
	d.Output = nil
	for _, at := range slices.Concat(written, keys) {
		d.Output = append(d.Output, outputs[at])
	}
	unsorted, by := liftOrder(d.Node, d.IDs, false)
	if len(keys) > 0 {
		var all []plan.SortKey
		for _, c := range d.Output[len(written):] {
			all = append(all, plan.SortKey{Expr: c.Ref()})
		}
		by = slices.DeleteFunc(by, func(key plan.SortKey) bool { return plan.Position(d.Output[len(written):], key.Expr.Column) >= 0 })
		d.Node = &plan.Sort{Input: unsorted, Keys: append(all, by...)}
	}
	for _, key := range by {
		at := plan.Position(d.Output[:len(written)], key.Expr.Column)
		if at < 0 {
			break
		}
		order = append(order, parquetwrite.SortColumn{Column: at, Desc: key.Desc, NullsFirst: key.NullsFirst})
	}
	return order
}

// liftOrder returns n with its sort keys among its columns, and those keys. The sort itself goes unless a limit depends on it.
func liftOrder(n plan.Node, ids *plan.IDs, limited bool) (plan.Node, []plan.SortKey) {
	switch n := n.(type) {
	case *plan.Limit:
		input, by := liftOrder(n.Input, ids, true)
		return &plan.Limit{Input: input, Count: n.Count, Skip: n.Skip}, by
	case *plan.Project:
		input, by := liftOrder(n.Input, ids, limited)
		items := slices.Clone(n.Items)
		for _, key := range by {
			if plan.Position(plan.ItemColumns(items), key.Expr.Column) < 0 {
				items = append(items, plan.Item{Column: key.Expr.AsColumn(), Expr: key.Expr})
			}
		}
		return &plan.Project{Input: input, Items: items}, by
	case *plan.Sort:
		by := slices.Clone(n.Keys)
		var computed []plan.Item
		for i, key := range by {
			if key.Expr.Op != plan.Ref {
				computed = append(computed, plan.Item{Column: ids.New("key", key.Expr.Type), Expr: key.Expr})
				by[i].Expr = computed[len(computed)-1].Ref()
			}
		}
		if limited {
			return &plan.Sort{Input: plan.Extended(n.Input, computed...), Keys: slices.Clone(by)}, by
		}
		return plan.Extended(n.Input, computed...), by
	}
	return n, nil
}
