package motion

import (
	"math"

	"github.com/lakesql/lakesql/internal/eval"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/function/calendar"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/vector"
)

const (
	// rowsPerCell is how many rows must have been seen for each cell that is computed, so that a table costs little where it does not help.
	rowsPerCell = 8
	// cellsAhead are added on both sides of a batch's, since the next batch is likely to be near.
	cellsAhead = 64
)

// Tabulate makes a finished plan look up the keys and outputs that keep still for a minute or more. BI tools round a time by
// writing it as text and reading it back, which is then done once for each hour or day, and not for each row.
func Tabulate(p *plan.Plan, ids *plan.IDs, settings *function.Settings) {
	for _, r := range p.Results() {
		r.Node = plan.BottomUp(r.Node, func(n plan.Node) plan.Node {
			switch n.(type) {
			case *plan.Aggregate, *plan.Project:
				return plan.MapExprs(n, func(e *plan.Expr) *plan.Expr {
					budget := 10_000 // of terms looked at, since each level of e starts anew
					return e.Replace(func(part *plan.Expr) *plan.Expr { return tabulated(part, ids, settings, &budget) })
				})
			}
			return n
		})
	}
}

// tabulated returns a call that gives e from a table, e itself if nothing in it would gain, or nil.
func tabulated(e *plan.Expr, ids *plan.IDs, settings *function.Settings, budget *int) *plan.Expr {
	var root *plan.Expr
	cost := 0
	mixed := e.Any(func(part *plan.Expr) bool {
		switch *budget--; {
		case root == nil && part.Op == plan.Ref && part.Type.IsTimestamp():
			root = part
		case part.Op == plan.Call:
			if cost++; part.Type.Kind == vector.Varchar || len(part.Args) > 0 && part.Args[len(part.Args)-1].Type.Kind == vector.TimestampTZ {
				cost++
			}
			return part.Func.Volatile
		}
		return *budget < 0 || part.Op == plan.Ref && !plan.Same(part, root) || part.Op >= plan.Variable
	})
	if *budget < 0 || !mixed && (root == nil || cost < 2) {
		return e
	} else if mixed || e.Type.IsNested() {
		return nil
	}
	if root.Type.Nanos { // the cells are those of the time once it is rounded, if e does that
		if rounded := cast(root, root.Type.Kind.Type(), settings); Substitute(e, rounded, plan.Null(rounded.Type)) != nil {
			root = rounded
		}
	}
	x := plan.Column{ID: 1, Name: "t", Type: root.Type}
	body := Substitute(e, root, x.Ref())
	sample := tracker{x.Ref(), settings, Period{firstMonday, firstMonday + calendar.Day}}
	if sample.motionOf(body).edges.even().micros < calendar.Minute {
		return nil
	}
	f := &function.Scalar{
		Name: "tabulated[" + body.String() + "]", Params: []vector.Type{x.Type}, Result: e.Type, SeesNulls: true, Total: !body.CanFail(),
		Origin: func() any { return e },
		NewKernel: func() function.Kernel {
			return (&table{body: body, x: x, settings: settings, direct: eval.NewProjection([]*plan.Expr{body}, []plan.Column{x})}).run
		},
	}
	// The name does not tell all that body is, so the call gets a number as a volatile one does.
	return &plan.Expr{Op: plan.Call, Type: e.Type, Func: f, Args: []*plan.Expr{root}, Index: int(ids.New("", e.Type).ID)}
}

// table is one worker's values of body: for a NULL, and then for each cell from first on.
type table struct {
	body     *plan.Expr
	x        plan.Column
	settings *function.Settings
	direct   *eval.Projection

	values       *vector.Vector
	first, width int64 // in the ticks of x
	cells        int64
	credit       int64 // rows seen, less rowsPerCell for each cell computed

	rows []int32
	flat vector.Vector
}

func (t *table) run(out *vector.Vector, args []*vector.Vector) error {
	one := *args[0]
	one.Len = out.Len
	in := one.Flat(&t.flat)
	times, low, high := in.Ints[:out.Len], int64(math.MaxInt64), int64(math.MinInt64)
	for i, x := range times {
		if in.Nulls == nil || !in.Nulls[i] {
			low, high = min(low, x), max(high, x)
		}
	}
	t.credit += int64(out.Len)
	t.rows = append(t.rows[:0], make([]int32, out.Len)...)
	if low > high || !t.covers(low, high) && !t.fill(low, high) {
		computed, err := t.direct.Eval(&vector.Batch{Len: out.Len, Columns: []*vector.Vector{in}})
		if err != nil {
			return err
		}
		out.Reset(out.Type, 0)
		out.Append(computed.Columns[0])
		return nil
	}
	start, row := t.first, int32(1)
	for i, x := range times {
		if in.Nulls != nil && in.Nulls[i] {
			continue
		}
		if uint64(x-start) >= uint64(t.width) { // neighbours mostly share a cell, which saves the division
			cell := (x - t.first) / t.width
			start, row = t.first+cell*t.width, int32(1+cell)
		}
		t.rows[i] = row
	}
	out.Gather(t.values, t.rows)
	return nil
}

func (t *table) covers(low, high int64) bool {
	return t.values != nil && low >= t.first && high < t.first+t.cells*t.width
}

// fill computes the cells around the times from low to high, and reports whether that was worth it and went well.
func (t *table) fill(low, high int64) bool {
	from, fromOK := Micros(vector.Value{Type: t.x.Type, Int: low})
	to, toOK := Micros(vector.Value{Type: t.x.Type, Int: high})
	if !fromOK || !toOK || t.credit < 2*cellsAhead*rowsPerCell {
		return false
	}
	// The times that are added lie within the margin for which the edges are worked out.
	const margin = cellsAhead * calendar.Day
	g := (&tracker{t.x.Ref(), t.settings, Period{from - margin, to + margin}}).motionOf(t.body).edges.even()
	if g.micros < calendar.Second {
		t.credit = 0
		return false
	}
	ahead := cellsAhead * min(g.micros, calendar.Day)
	from -= ahead + calendar.FloorMod(from-ahead-g.phase, g.micros)
	cells := (to+ahead-from)/g.micros + 1
	if cells > maxCells || cells*rowsPerCell > t.credit {
		return false
	}
	t.credit -= cells * rowsPerCell
	first, firstOK := fromMicros(from, t.x.Type)
	end, endOK := fromMicros(from+cells*g.micros, t.x.Type)
	if !firstOK || !endOK || end.Int-first.Int < 0 {
		return false
	}
	width, starts := (end.Int-first.Int)/cells, vector.New(t.x.Type)
	starts.AppendNulls(1)
	for at := starts.Extend(int(cells)); at < starts.Len; at++ {
		starts.Ints[at] = first.Int + int64(at-1)*width
	}
	values := vector.New(t.body.Type)
	for at := 0; at < starts.Len; at += vector.BatchSize {
		part := starts.Slice(at, min(at+vector.BatchSize, starts.Len))
		computed, err := t.direct.Eval(&vector.Batch{Len: part.Len, Columns: []*vector.Vector{part}})
		if err != nil || values.Size() > maxTableBytes {
			return false // the cell that failed may have no row
		}
		values.Append(computed.Columns[0])
	}
	t.values, t.first, t.width, t.cells = values, first.Int, width, cells
	return true
}

// maxTableBytes keeps a table small enough to go without a share of the query's memory.
const maxTableBytes = 1 << 20
