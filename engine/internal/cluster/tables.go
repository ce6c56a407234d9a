package cluster

import (
	"context"
	"slices"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/engine/internal/views"
	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/files"
)

// share is one task's part of a scan. Its zero value has no rows.
type share struct {
	Place place
	// One of Files and Stored is set. The state that has Stored is at Place.Location.
	Files  *files.Shard
	Stored *state.Table
	Splits []table.Split
	// Numbers, if the scan reads the number of each row's file, gives the client's number for each of the task's.
	Numbers map[int]int
}

// source describes some objects of a table, and says what position each then has.
type source func(objects []int) (share, func(object int) int)

// sourceOf returns nil for a table that only this process can read.
func (c *Cluster) sourceOf(t table.Table) source {
	t, _ = views.Unwrap(t)
	if stored, ok := t.(*segments.Table); ok {
		p, ok := c.placeOf(c.Lake)
		if p.Location = c.State; !ok || catalog.HoldsSecret(c.State) {
			return nil
		}
		return func(objects []int) (share, func(int) int) {
			return share{Place: p, Stored: stored.Only(objects)}, func(object int) int { at, _ := slices.BinarySearch(objects, object); return at }
		}
	}
	sharder := files.NewSharder(t)
	if sharder == nil {
		return nil
	}
	p, ok := c.placeOf(sharder.Lake())
	if empty, _ := sharder.Shard(nil); !ok || slices.ContainsFunc(empty.Ref.Paths, catalog.HoldsSecret) {
		return nil
	}
	return func(objects []int) (share, func(int) int) {
		shard, position := sharder.Shard(objects)
		return share{Place: p, Files: shard}, position
	}
}

func (c *cutter) isWorthSending(n *plan.Scan, minBytes int64) bool {
	t, ok := c.plan.Tables[n.Table].(table.Divisible)
	if !ok {
		return false
	}
	var size int64
	for _, object := range t.Objects() {
		size += object.Size
	}
	if size < minBytes {
		return false
	} else if _, known := c.sources[n.Table]; !known {
		c.sources[n.Table] = c.sourceOf(t)
	}
	if c.sources[n.Table] == nil || minBytes == 0 {
		return c.sources[n.Table] != nil
	}
	known := *n
	known.Filters = slices.DeleteFunc(slices.Clone(n.Filters), func(e *plan.Expr) bool { return e.Any(isScalar) })
	env := c.Env.Env
	env.Meter = &meter.Meter{Memory: env.Meter.Memory} // the scan itself will count
	splits, err := exec.Splits(c.Context, env, t, &known)
	return err == nil && bytesOf(t, splits) >= minBytes // a local scan meets the error again
}

func isScalar(e *plan.Expr) bool { return e.Op == plan.ScalarResult }

// bytesOf estimates the size of some splits.
func bytesOf(t table.Divisible, splits []table.Split) int64 {
	var chosen, all, rows int64
	for i, split := range splits {
		if i == 0 || splits[i-1].Object != split.Object {
			chosen += t.Objects()[split.Object].Size
		}
		rows += split.Part.Rows
	}
	for _, object := range t.Objects() {
		all += object.Size
	}
	if inner, _ := views.Unwrap(t); rows > 0 && rows < inner.Rows() {
		return min(chosen, int64(float64(all)*float64(rows)/float64(inner.Rows())))
	}
	return chosen
}

// divide gives each task a run of the splits, so that the tasks' rows in turn are in the table's order.
func divide(t table.Table, of source, splits []table.Split, tasks int) []share {
	weight := func(s table.Split) float64 { return float64(max(s.Part.Rows, 1)) }
	var total, before float64
	for _, split := range splits {
		total += weight(split)
	}
	runs := make([][]table.Split, tasks)
	for _, split := range splits {
		task := min(tasks-1, int((before+weight(split)/2)/total*float64(tasks)))
		runs[task], before = append(runs[task], split), before+weight(split)
	}
	_, numbered := views.Unwrap(t)
	shares := make([]share, tasks)
	for task, run := range runs {
		if run == nil {
			continue
		}
		var objects []int
		for _, split := range run {
			objects = append(objects, split.Object)
		}
		s, position := of(slices.Compact(slices.Sorted(slices.Values(objects))))
		if numbered {
			s.Numbers = map[int]int{}
		}
		for _, split := range run {
			if s.Splits = append(s.Splits, table.Split{Object: position(split.Object), Part: split.Part}); numbered {
				s.Numbers[position(split.Object)] = split.Object
			}
		}
		shares[task] = s
	}
	return shares
}

// assignedTable has only a task's splits.
type assignedTable struct {
	table.Divisible
	splits []table.Split
}

func (t assignedTable) Splits(context.Context, formats.Env, *formats.Request) ([]table.Split, error) {
	return t.splits, nil
}

func (s *share) open(ctx context.Context, env formats.Env, lake *files.Lake) (t table.Table, err error) {
	if s.Files != nil {
		t, err = s.Files.Open(ctx, env, lake)
	} else if objects, storeErr := lake.StoreOf(s.Place.Location); storeErr != nil {
		err = storeErr
	} else {
		t = segments.NewTable(state.At(objects, s.Place.Location), s.Stored)
	}
	if err != nil {
		return nil, err
	}
	whole := t.(table.Divisible)
	wanted := make([]bool, len(whole.Objects()))
	for _, split := range s.Splits {
		wanted[split.Object] = true
	}
	if _, err := whole.SplitsOf(ctx, env, &formats.Request{}, wanted); err != nil { // it opens the objects
		return nil, err
	}
	if s.Numbers != nil {
		whole = views.Numbered(whole, func(object int) int { return s.Numbers[object] })
	}
	return assignedTable{whole, s.Splits}, nil
}
