package exec

import (
	"context"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/eval"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// remoteWorkers is how many splits are fetched at once from a slow source, memory allowing.
const remoteWorkers = 16

// selectFunc is formats.Filter.Select.
type selectFunc = func(columns []*vector.Vector, n int) ([]int32, error)

// scanFilter is a filter with a way to make each worker's Select.
type scanFilter struct {
	formats.Filter
	newSelect func() selectFunc
	// tightened, if set, gives the Predicate for the next split.
	tightened func() predicate.Expr
	// arranged, if set, returns the splits with those first that will tighten it most.
	arranged func([]table.Split) []table.Split
}

func columnsOf(n *plan.Scan) (request formats.Request, read []plan.Column) {
	for _, c := range n.Read {
		read, request.Columns = append(read, c.Column), append(request.Columns, formats.Column{Index: c.Index, Search: c.Search, Type: c.Type, FilterOnly: c.FilterOnly})
	}
	return request, read
}

// Splits returns those that a scan of t would read, if no join told it more.
func Splits(ctx context.Context, env formats.Env, t table.Table, n *plan.Scan) ([]table.Split, error) {
	request, read := columnsOf(n)
	filters, possible, err := scanFilters(n.Filters, read)
	if !possible {
		return nil, err
	}
	for _, f := range filters {
		request.Filters = append(request.Filters, f.Filter)
	}
	return t.Splits(ctx, env, &request)
}

func (q *query) scan(n *plan.Scan, runtime []runtimeFilter, out sink) error {
	t := q.plan.Tables[n.Table]
	request, read := columnsOf(n)
	var given []int
	for i, c := range n.Read {
		if !c.FilterOnly {
			given = append(given, i)
		}
	}
	filters, possible, err := scanFilters(n.Filters, read)
	if !possible {
		return err
	}
	for _, f := range runtime {
		if at := plan.Position(read, f.column); at >= 0 && !q.env.NoSkipping {
			if filter, useful := f.forScan(t, n.Read[at], at); useful {
				filters = append(filters, filter)
			}
		}
	}
	for _, f := range filters {
		request.Filters = append(request.Filters, f.Filter)
	}
	splits, err := t.Splits(q.ctx, q.env.Env, &request)
	if err != nil {
		return err
	}
	q.env.Meter.SplitsTotal.Add(int64(len(splits)))
	for _, f := range filters {
		if f.arranged != nil {
			splits = f.arranged(splits)
		}
	}
	workers := q.env.Threads
	if t.Remote() {
		workers = max(workers, int(min(remoteWorkers, q.env.Budget/(4*bytesPerWorker))))
	}
	return q.parallel(len(splits), workers, picking(given, out), func(w *worker, push pushFunc) producer {
		own := formats.Request{Columns: request.Columns}
		for _, f := range filters {
			f.Select = f.newSelect()
			own.Filters = append(own.Filters, f.Filter)
		}
		scanner, ctx := t.NewScanner(q.env.Env, &own), w.ctx
		if 2*len(splits) <= q.env.Threads {
			ctx = meter.WithSpare(ctx, q.env.Pool.GoIfFree)
		}
		return producer{close: scanner.Close, run: func(task int) error {
			defer q.env.Meter.SplitsDone.Add(1)
			for i, f := range filters {
				if f.tightened != nil {
					own.Filters[i].Predicate = f.tightened()
				}
			}
			return scanner.Scan(ctx, splits[task], push)
		}}
	})
}

// scanFilters makes one filter of the conditions on each single column, and one of every other. It reports whether any row can pass.
func scanFilters(conditions []*plan.Expr, read []plan.Column) (filters []scanFilter, possible bool, err error) {
	var groups [][]*plan.Expr
	groupOf := map[plan.ColumnID]int{}
	for _, c := range plan.Operands(plan.And, conditions...) {
		used := plan.Used(c).Select(read)
		if len(used) == 0 { // a subquery's value has made it constant
			if value, err := eval.Value(c); err != nil || value.Null || value.Int == 0 {
				return nil, false, err
			}
			continue
		}
		at, ok := groupOf[used[0].ID]
		if !ok || len(used) > 1 {
			at, groups = len(groups), append(groups, nil)
		}
		if groups[at] = append(groups[at], c); len(used) == 1 {
			groupOf[used[0].ID] = at
		}
	}
	for _, group := range groups {
		used := plan.Used(group...).Select(read)
		f := scanFilter{newSelect: func() selectFunc {
			condition, batch := eval.NewCondition(group, used), &vector.Batch{}
			return func(columns []*vector.Vector, n int) ([]int32, error) {
				batch.Len, batch.Columns = n, columns
				return condition.Select(batch)
			}
		}}
		for _, c := range used {
			f.Columns = append(f.Columns, plan.Position(read, c.ID))
		}
		f.Predicate, f.Exact = plan.Predicate(plan.Junction(plan.And, group), read)
		filters = append(filters, f)
	}
	return filters, true, nil
}

// oneColumnFilter returns an inexact filter on the column at a position.
func oneColumnFilter(position int, p predicate.Expr, newSelector func() func(*vector.Vector, int) []int32) scanFilter {
	return scanFilter{Filter: formats.Filter{Columns: []int{position}, Predicate: p}, newSelect: func() selectFunc {
		selectRows := newSelector()
		return func(columns []*vector.Vector, n int) ([]int32, error) { return selectRows(columns[0], n), nil }
	}}
}

func (q *query) values(n *plan.Values, out sink) error {
	return q.parallel(pieces(len(n.Rows), vector.BatchSize), 1, out, func(_ *worker, push pushFunc) producer {
		return producer{run: func(task int) error {
			rows := n.Rows[task*vector.BatchSize : min(len(n.Rows), (task+1)*vector.BatchSize)]
			b := vector.NewBatch(plan.Types(n.Output))
			b.Len = len(rows)
			for _, row := range rows {
				for i, e := range row {
					value, err := eval.Value(e)
					if err != nil {
						return err
					}
					b.Columns[i].AppendValue(value)
				}
			}
			return push(b)
		}}
	})
}

// rowsPerTask is the size of a task over rows that are generated or held in memory.
const rowsPerTask = 16 * vector.BatchSize

func (q *query) series(n *plan.Series, out sink) error {
	return q.parallel(int(n.Count/rowsPerTask+min(n.Count%rowsPerTask, 1)), q.env.Threads, out, func(_ *worker, push pushFunc) producer {
		b := vector.NewBatch([]vector.Type{n.Output.Type})
		return producer{run: func(task int) error {
			first := int64(task) * rowsPerTask
			for left := min(rowsPerTask, n.Count-first); left > 0; left -= int64(b.Len) {
				b.Len = int(min(left, vector.BatchSize))
				b.Columns[0].Reset(n.Output.Type, b.Len)
				for i := range b.Columns[0].Ints {
					b.Columns[0].Ints[i] = n.Start + (first+int64(i))*n.Step
				}
				if err := push(b); err != nil {
					return err
				}
				first += int64(b.Len)
			}
			return nil
		}}
	})
}
