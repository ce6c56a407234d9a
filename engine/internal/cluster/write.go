package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/files"
	"github.com/lakesql/lakesql/vector"
)

// writing has a fragment's tasks stage its rows as files. What they send is a row for each file, with a segments.Staged in it.
type writing struct {
	segments.Assignment
	Place place
}

var stagedType = vector.Blob.Type()

// DistributeWrite is Distribute for a plan whose rows w is to write, in a store that lake reaches. It reports whether
// the workers write them. Then w must be staged before the plan runs, and the plan's rows are for Adopt.
func (st *Statement) DistributeWrite(p *plan.Plan, w *segments.Writer, lake files.Config) (_ *plan.Plan, workersWrite bool) {
	assignment := w.Assignment()
	destination, ok := st.placeOf(lake)
	if assignment == nil || !ok {
		return st.Distribute(p), false
	}
	c := st.newCutter(p)
	rows := c.arranged(p.Node, len(p.Output)-len(w.Columns), cmp.Or(w.MaxRows, segments.SegmentRows))
	if rows == nil {
		return st.Distribute(p), false
	}
	for _, r := range c.plan.Results() {
		if r != &c.plan.Result {
			r.Node = c.gathered(c.place(r.Node, st.MinBytes))
		}
	}
	last := &fragment{Result: plan.Result{Node: rows, Output: p.Output}, sent: len(p.Output), route: toClient, writing: &writing{*assignment, destination}}
	remote := newRemote(c, last)
	remote.Output = []plan.Column{c.ids.New("file", stagedType)}
	c.plan.Result = plan.Result{Node: remote, Output: remote.Output}
	return c.plan, true
}

// arranged spreads n so that the tasks' rows in turn are in its order, or returns nil. If n is sorted, it is first by the grouped keys that split the files.
func (c *cutter) arranged(n plan.Node, grouped int, wholeRows int64) plan.Node {
	if !isRepeatable(n) {
		return nil
	}
	switch n := n.(type) {
	case *plan.Project:
		if input := c.arranged(n.Input, grouped, wholeRows); input != nil {
			return over(n, input)
		}
		return nil
	case *plan.Sort:
		input := c.place(n.Input, c.MinBytes)
		if !input.spread || n.Top > 0 {
			return nil
		}
		r := &ranging{Grouped: min(grouped, len(n.Keys)), WholeRows: wholeRows}
		var by []*plan.Expr
		for _, key := range n.Keys {
			by, r.Orders = append(by, key.Expr), append(r.Orders, key.Order)
		}
		return over(n, c.exchangeByRanges(input, by, r))
	}
	if placed := c.place(n, c.MinBytes); placed.spread {
		return placed.Node
	}
	return nil
}

func (c *cutter) exchangeByRanges(p part, by []*plan.Expr, r *ranging) plan.Node {
	surveyed := c.fragmentOf(p, toItself, by)
	// Keys are computed once, and travel with the rows.
	keys := slices.Clone(surveyed.Output[surveyed.sent:])
	surveyed.Output = append(slices.Clone(surveyed.Node.Columns()), keys...)
	surveyed.sent, surveyed.ranging = len(surveyed.Output)-len(keys), r
	dealt := &fragment{Result: plan.Result{Node: c.scanOf(surveyed), Output: slices.Concat(p.Columns(), keys)}, sent: len(p.Columns()), route: byRanges, ranging: r}
	return c.scanOf(dealt)
}

func (s *fragmentSpec) writes() bool { return s.Writing != nil && s.Route == toClient }

const cannotWrite = "the cluster's workers cannot write the files: "

// CannotWrite reports whether a job failed because the client alone can write in its folder.
func CannotWrite(err error) bool {
	e, ok := errors.AsType[*sqlerr.Error](err)
	return ok && strings.HasPrefix(e.Message, cannotWrite)
}

// openDestination is for the tasks of every stage, so that a job which could not write its rows does not compute them first.
func (t *task) openDestination(ctx context.Context) error {
	w := t.fragment.Writing
	if w == nil {
		return nil
	}
	lake, err := t.openLake(w.Place)
	if err == nil {
		t.destination, err = lake.StoreOf(w.Folder)
	}
	if err == nil {
		err = w.Probe(ctx, &t.meter, t.destination)
	}
	if err != nil && ctx.Err() == nil {
		return sqlerr.New(sqlerr.IO, "%s%s", cannotWrite, sqlerr.From(err, sqlerr.IO).Message)
	}
	return err
}

// write runs a task's plan into files, and gives emit a row for each.
func (t *task) write(ctx context.Context, env exec.Env, p *plan.Plan, emit func(*vector.Batch) error) error {
	staged, err := t.fragment.Writing.Write(ctx, env, t.destination, func(rows func(context.Context, *vector.Batch) error) error { return exec.Run(ctx, p, env, rows) })
	for i := 0; i < len(staged) && err == nil; i++ {
		err = emit(&vector.Batch{Len: 1, Columns: []*vector.Vector{vector.Constant(vector.Value{Type: stagedType, Str: string(encode(staged[i]))}, 1)}})
	}
	return err
}

// Adopt gives w the files that some rows of a distributed write describe.
func Adopt(w *segments.Writer, b *vector.Batch) error {
	for row := range b.Len {
		var file segments.Staged
		if err := decode([]byte(b.Columns[0].Value(row).Str), &file, nil); err != nil {
			return err
		} else if err := w.Adopt(file); err != nil {
			return err
		}
	}
	return nil
}
