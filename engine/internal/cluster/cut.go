package cluster

import (
	"slices"

	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/planner"
)

const (
	// fewRows are cheaper to compute on the client and send along than to give a stage of their own.
	fewRows = 50_000
	// broadcastRatio is how many times more rows the streaming side of a join must have for the other to go to every task.
	broadcastRatio   = 8
	maxBroadcastRows = 2_000_000
)

// fragment is a tree whose rows change hands at its top. As a table, it is what its receivers scan.
type fragment struct {
	unknownTable
	// Result gives the columns that are sent, and then the keys.
	plan.Result
	sent  int
	route route
	// isFeed says that the client computes it.
	isFeed bool
	// ranging goes with the routes toItself and byRanges, and writing may go with toClient.
	ranging *ranging
	writing *writing
}

// part is a node and where it runs. A spread one runs in every task, each of which gives a share of its rows.
type part struct {
	plan.Node
	spread bool
}

// cutter makes a plan's fragments. Its fragments and the tables that they scan are all among the plan's Tables.
type cutter struct {
	*Statement
	plan *plan.Plan
	ids  *plan.IDs
	rows func(plan.Node) float64
	// sources has a nil for a table that cannot be read elsewhere.
	sources map[int]source
	jobs    int
}

// Distribute returns a finished plan with Remote nodes for what is worth running elsewhere, or else the same plan.
func (st *Statement) Distribute(p *plan.Plan) *plan.Plan {
	c := st.newCutter(p)
	for _, r := range c.plan.Results() {
		r.Node = c.gathered(c.place(r.Node, st.MinBytes))
	}
	if c.jobs == 0 {
		return p
	}
	return c.plan
}

func (st *Statement) newCutter(p *plan.Plan) *cutter {
	cut := &plan.Plan{Result: p.Result, Shared: slices.Clone(p.Shared), Scalars: slices.Clone(p.Scalars), Tables: slices.Clone(p.Tables)}
	return &cutter{Statement: st, plan: cut, ids: plan.UnusedIDs(p.Results()...), rows: planner.Estimator(p), sources: map[int]source{}}
}

// isRepeatable reports whether a task that runs again computes the same from the node's expressions.
func isRepeatable(n plan.Node) bool {
	return !slices.ContainsFunc(plan.Exprs(n), func(e *plan.Expr) bool {
		return e.Any(func(e *plan.Expr) bool {
			return e.Op == plan.Call && e.Func.Volatile && !e.Calls("tally") && !e.Calls("error")
		})
	})
}

// place spreads what it can of a tree, starting from the scans of at least minBytes.
func (c *cutter) place(n plan.Node, minBytes int64) part {
	switch n := n.(type) {
	case *plan.Recursion, *plan.Remote:
		return part{n, false}
	case *plan.Scan:
		return part{n, isRepeatable(n) && c.isWorthSending(n, minBytes)}
	case *plan.Limit:
		if n.Count != plan.NoLimit && endsEarly(n.Input) {
			return part{n, false}
		}
	}
	var inputs []part
	for _, input := range plan.Inputs(n) {
		inputs = append(inputs, c.place(input, minBytes))
	}
	if isRepeatable(n) && slices.ContainsFunc(inputs, func(p part) bool { return p.spread }) {
		if placed := c.above(n, inputs); placed.Node != nil {
			return placed
		}
	}
	nodes := make([]plan.Node, len(inputs))
	for i, input := range inputs {
		nodes[i] = c.gathered(input)
	}
	return part{over(n, nodes...), false}
}

// endsEarly reports whether the first rows of a scan are the first of n.
func endsEarly(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return endsEarly(n.Input)
	case *plan.Scan:
		return n.Filters == nil
	}
	return false
}

// over returns n with other inputs.
func over(n plan.Node, inputs ...plan.Node) plan.Node {
	return plan.MapInputs(n, func(plan.Node) (next plan.Node) {
		next, inputs = inputs[0], inputs[1:]
		return next
	})
}

// above places a node of which some input is spread. It gives no node if all of them must come to the client.
func (c *cutter) above(n plan.Node, inputs []part) part {
	input := inputs[0].Node
	switch n := n.(type) {
	case *plan.Filter, *plan.Project, *plan.Expand, *plan.Unnest:
		return part{over(n, input), true}
	case *plan.Aggregate:
		return c.aggregate(n, input)
	case *plan.Join:
		return c.join(n, inputs[0], inputs[1])
	case *plan.Window:
		if len(n.Partition) > 0 {
			return part{over(n, c.exchange(inputs[0], byKeys, n.Partition)), true}
		}
	case *plan.Sort:
		if n.Top > 0 {
			return part{over(n, c.gathered(part{&plan.Limit{Input: over(n, input), Count: n.Top}, true})), false}
		}
	case *plan.Limit:
		if n.Count == plan.NoLimit && n.Skip == 0 {
			return part{over(n, input), true}
		} else if first := n.Count + n.Skip; n.Count != plan.NoLimit && first > 0 {
			return part{over(n, c.gathered(part{&plan.Limit{Input: input, Count: first}, true})), false}
		}
	case *plan.Union:
		nodes := make([]plan.Node, len(inputs))
		for i, original := range n.Inputs {
			if inputs[i] = c.enlist(original.Node, inputs[i]); !inputs[i].spread {
				return part{}
			}
			nodes[i] = inputs[i].Node
		}
		return part{over(n, nodes...), true}
	}
	return part{}
}

// enlist spreads a part that was too small to be worth that, if it can, since it meets one that is spread.
func (c *cutter) enlist(original plan.Node, placed part) part {
	if !placed.spread {
		if spread := c.place(original, 0); spread.spread {
			return spread
		}
	}
	return placed
}

// aggregate has each task group its own rows, and then merges their states.
func (c *cutter) aggregate(n *plan.Aggregate, input plan.Node) part {
	first, second := &plan.Aggregate{Input: input}, &plan.Aggregate{Seeds: n.Seeds}
	for _, key := range n.Keys {
		column := c.ids.New(key.Name, key.Type)
		first.Keys, second.Keys = append(first.Keys, plan.Item{Column: column, Expr: key.Expr}), append(second.Keys, plan.Item{Column: key.Column, Expr: column.Ref()})
	}
	for _, call := range n.Calls {
		state := call
		state.Column, state.Phase = c.ids.New(call.Name, call.Func.State), plan.Partial
		merge := plan.AggregateCall{Column: call.Column, Func: call.Func, Phase: plan.Merge, Args: []*plan.Expr{state.Ref()}}
		if call.Phase.TakesStates() {
			state.Phase = plan.Combine
		}
		if call.Phase.GivesState() {
			merge.Phase = plan.Combine
		}
		first.Calls, second.Calls = append(first.Calls, state), append(second.Calls, merge)
	}
	if len(n.Keys) == 0 || n.Seeds != nil || c.rows(n) <= fewRows {
		second.Input = c.gathered(part{first, true})
		return part{second, false}
	}
	second.Input = c.exchange(part{first, true}, byKeys, plan.ItemExprs(second.Keys))
	return part{second, true}
}

func (c *cutter) join(n *plan.Join, left, right part) part {
	leftRows, rightRows := c.rows(n.Left), c.rows(n.Right)
	if leftRows > fewRows {
		left = c.enlist(n.Left, left)
	}
	if rightRows > fewRows {
		right = c.enlist(n.Right, right)
	}
	if c.Storage == "" && (!left.spread && leftRows > maxBroadcastRows || !right.spread && rightRows > maxBroadcastRows) {
		return part{}
	}
	keys, _ := n.Keys()
	// A task cannot tell whether a row that all tasks have met its match in another.
	mayBroadcast := left.spread && n.Kind.GivesLeft() && !n.Kind.KeepsUnmatchedRight()
	if mayBroadcast && (keys == nil || rightRows <= fewRows || rightRows <= maxBroadcastRows && rightRows*broadcastRatio <= leftRows) {
		return part{over(n, left.Node, c.exchange(right, toEveryone, nil)), true}
	} else if keys == nil {
		return part{}
	}
	var leftKeys, rightKeys []*plan.Expr
	for _, key := range keys {
		leftKeys, rightKeys = append(leftKeys, key.Left), append(rightKeys, key.Right)
	}
	return part{over(n, c.exchange(left, byKeys, leftKeys), c.exchange(right, byKeys, rightKeys)), true}
}

func (c *cutter) fragmentOf(p part, r route, keys []*plan.Expr) *fragment {
	columns := slices.Clone(p.Columns())
	f := &fragment{sent: len(columns), route: r, isFeed: !p.spread}
	var computed []plan.Item
	for _, key := range keys {
		column := key.AsColumn()
		if key.Op != plan.Ref {
			column = c.ids.New("key", key.Type)
			computed = append(computed, plan.Item{Column: column, Expr: key})
		}
		columns = append(columns, column)
	}
	f.Result = plan.Result{Node: plan.Extended(p.Node, computed...), Output: columns}
	return f
}

// exchange ends a fragment, and returns the scan by which the next one receives its rows.
func (c *cutter) exchange(p part, r route, keys []*plan.Expr) plan.Node {
	return c.scanOf(c.fragmentOf(p, r, keys))
}

func (c *cutter) scanOf(f *fragment) plan.Node {
	c.plan.Tables = append(c.plan.Tables, f)
	scan := &plan.Scan{Table: len(c.plan.Tables) - 1}
	for i, column := range f.Output[:f.sent] {
		scan.Read = append(scan.Read, plan.ScanColumn{Column: column, Index: i})
	}
	return scan
}

// gathered returns a node that gives all of a part's rows on the client.
func (c *cutter) gathered(p part) plan.Node {
	if !p.spread {
		return p.Node
	}
	c.jobs++
	return newRemote(c, c.fragmentOf(p, toClient, nil))
}
