package exec

import (
	"cmp"
	"slices"

	"github.com/lakesql/lakesql/exec/internal/spill"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/vector"
)

// mergedDirectly is the most groups that one worker merges alone, without partitions.
const mergedDirectly = 1 << 15

// aggregation is what the workers of one Aggregate share.
//
// Each worker groups its rows in a table of its own. One that grows too large for the
// processor's cache or for the budget is emptied, as keys and states, into partitions,
// which are then merged one by one. That serves parallel merging and spilling alike.
// Where a table would hold about one group a row, the rows go to partitions as they are.
type aggregation struct {
	*query
	node     *plan.Aggregate
	keyTypes []vector.Type
	// feeds has one call for each accumulator, and feedOf the accumulator of each of the node's calls.
	feeds  []plan.AggregateCall
	feedOf []int
	// stateTypes are the types of the keys and then of each accumulator's state.
	stateTypes []vector.Type
	// rowParts takes the inputs that pass the tables by. It is nil if their order matters.
	rowParts *spill.Partitions
}

func (q *query) aggregate(n *plan.Aggregate, filters []runtimeFilter, out sink) error {
	a := &aggregation{query: q, node: n, keyTypes: plan.Types(plan.ItemColumns(n.Keys))}
	a.stateTypes = slices.Clone(a.keyTypes)
	for _, call := range n.Calls {
		at := slices.IndexFunc(a.feeds, func(feed plan.AggregateCall) bool {
			return call.Func.SharesState(feed.Func) && call.Phase.TakesStates() == feed.Phase.TakesStates() &&
				plan.Same(call.Filter, feed.Filter) && slices.EqualFunc(call.Args, feed.Args, plan.Same)
		})
		if at < 0 {
			at, a.feeds, a.stateTypes = len(a.feeds), append(a.feeds, call), append(a.stateTypes, call.Func.State)
		}
		a.feedOf = append(a.feedOf, at)
	}
	parts := q.store.NewPartitions(a.stateTypes, 0)
	defer parts.Free()
	var tables perWorker[groupTable]
	defer func() {
		for _, t := range tables.all {
			t.claim.Release()
		}
	}()
	newTable := func() *groupTable { return a.newTable(parts, 0) }
	first := tables.get(&worker{}, newTable)
	first.seed(n.Seeds)
	if filters = through(filters, n.Keys); n.Seeds != nil {
		filters = nil
	}
	var err error
	if exprs := a.inputs(); slices.ContainsFunc(n.Calls, func(c plan.AggregateCall) bool { return c.Func.OrderMatters }) {
		err = q.inOrder(func(out sink) error { return q.run(n.Input, filters, q.computing(exprs, n.Input.Columns(), out)) }, first.update)
	} else {
		types := make([]vector.Type, len(exprs))
		for i, e := range exprs {
			types[i] = e.Type
		}
		a.rowParts = q.store.NewPartitions(types, 0)
		defer a.rowParts.Free()
		err = q.run(n.Input, filters, q.computing(exprs, n.Input.Columns(), func(w *worker) consumer { return collecting(tables.get(w, newTable).update) }))
	}
	if err != nil {
		return err
	}
	return a.finish(tables.all, parts, out)
}

// inputs returns the keys, and then each accumulator's arguments and filter.
func (a *aggregation) inputs() []*plan.Expr {
	exprs := plan.ItemExprs(a.node.Keys)
	for _, feed := range a.feeds {
		for _, arg := range feed.Args {
			if feed.Filter != nil && arg.CanFail() {
				arg = plan.If(feed.Filter, arg, plan.Null(arg.Type))
			}
			exprs = append(exprs, arg)
		}
		if feed.Filter != nil {
			exprs = append(exprs, feed.Filter)
		}
	}
	return exprs
}

func (a *aggregation) finish(tables []*groupTable, parts *spill.Partitions, out sink) error {
	groups, spilled := 0, false
	for _, t := range tables {
		groups, spilled = groups+t.len(), spilled || t.scatterer != nil
	}
	if first := tables[0]; !spilled && (groups <= mergedDirectly || groups == first.len()) {
		for _, t := range tables[1:] {
			if err := t.eachState(first.mergeStates); err != nil {
				return err
			}
		}
		return a.serial(out, first.emit)
	}
	err := a.each(len(tables), discard, func(i int, _ pushFunc) error { return tables[i].close() })
	if err != nil {
		return err
	}
	return a.parallel(spill.Fanout, a.env.Threads, out, func(_ *worker, push pushFunc) producer {
		t := a.newTable(nil, 1)
		return producer{close: t.claim.Release, run: func(part int) error {
			var rows *spill.Buffer
			if a.rowParts != nil {
				rows = a.rowParts.Buffers[part]
			}
			return t.mergePart(parts.Buffers[part], rows, 1, push)
		}}
	})
}

// mergePart emits the groups of one partition, whose rows may be nil. The table is empty before and after.
func (t *groupTable) mergePart(states, rows *spill.Buffer, level int, push pushFunc) error {
	if states.Rows == 0 && (rows == nil || rows.Rows == 0) {
		return nil
	}
	parts := t.store.NewPartitions(t.stateTypes, level)
	defer parts.Free()
	t.parts, t.level, t.scatterer = parts, level, nil
	err := states.Drain(func(b *vector.Batch) error {
		if err := t.mergeStates(b); err != nil {
			return err
		}
		return t.makeRoom()
	})
	if err == nil && rows != nil {
		err = rows.Drain(func(b *vector.Batch) error { return cmp.Or(t.update(b), t.check()) })
	}
	if err != nil {
		return err
	} else if t.scatterer == nil {
		defer t.clear()
		return t.emit(push)
	}
	if err := t.close(); err != nil {
		return err
	}
	for _, part := range parts.Buffers {
		if err := t.mergePart(part, nil, level+1, push); err != nil {
			return err
		}
	}
	return nil
}
