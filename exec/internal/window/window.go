// Package window computes window functions over sorted rows.
package window

import (
	"sort"

	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/vector"
)

// Block is some whole partitions, in order. It holds only what the functions read.
type Block struct {
	// Inputs has a flat column for each expression that Inputs lists.
	Inputs *vector.Batch
	// Partitions and Peers hold the first row of each partition and of each run
	// of rows that tie in the order, and then the number of rows. Peers may be nil unless NeedsPeers.
	Partitions, Peers []int32
}

// Inputs returns the expressions whose values the calls need for a whole partition, each once. Constants are not among them.
func Inputs(calls []plan.WindowCall) []*plan.Expr {
	var inputs []*plan.Expr
	for _, call := range calls {
		for _, e := range append([]*plan.Expr{call.Filter, call.Frame.StartExpr, call.Frame.EndExpr, call.Frame.RangeKey}, call.Args...) {
			if e != nil && e.Op != plan.Const && plan.Find(inputs, e) < 0 {
				inputs = append(inputs, e)
			}
		}
	}
	return inputs
}

// NeedsPeers reports whether any call depends on ties.
func NeedsPeers(calls []plan.WindowCall) bool {
	for _, call := range calls {
		switch call.Function {
		case "row_number", "ntile", "lag", "lead":
		case "rank", "dense_rank", "percent_rank", "cume_dist":
			return true
		default:
			if usesPeers(call.Frame) {
				return true
			}
		}
	}
	return false
}

// place is where a row lies in its block.
type place struct {
	row        int32
	start, end int32 // of its partition
	// peers is the row's run in Block.Peers, and firstPeers and endPeers bound those of its partition.
	peers, firstPeers, endPeers int32
}

// Evaluator computes the calls of one window for one block. It is not safe for concurrent use.
type Evaluator struct {
	block     *Block
	functions []function
	places    []place
	results   []*vector.Vector
}

// function fills out, which is empty, with the value for each place.
type function func(out *vector.Vector, places []place) error

// NewEvaluator prepares the calls. order is that of the first ORDER BY key. check is called now and then.
func NewEvaluator(calls []plan.WindowCall, order keys.Order, block *Block, check func() error) *Evaluator {
	e, inputs := &Evaluator{block: block}, Inputs(calls)
	column := func(expr *plan.Expr) *vector.Vector {
		if expr == nil {
			return nil
		} else if expr.Op == plan.Const {
			return vector.Constant(*expr.Value, block.Inputs.Len)
		}
		return block.Inputs.Columns[plan.Find(inputs, expr)]
	}
	for _, call := range calls {
		args := make([]*vector.Vector, len(call.Args))
		for i, arg := range call.Args {
			args[i] = column(arg)
		}
		frames := &framer{Frame: call.Frame, peers: block.Peers, order: order,
			starts: column(call.Frame.StartExpr), ends: column(call.Frame.EndExpr), key: column(call.Frame.RangeKey)}
		var f function
		switch call.Function {
		case "":
			f = (&frameAggregate{f: call.Aggregate, args: args, filter: column(call.Filter), frames: frames, rows: block.Inputs.Len, check: check}).compute
		case "lag", "lead":
			f = neighbour(args, call.Function == "lead", call.IgnoreNulls)
		case "first_value", "last_value", "nth_value":
			f = valueInFrame(args, frames, call.Function == "last_value", call.IgnoreNulls)
		case "ntile":
			f = ntile(args[0])
		default:
			f = ranking(call.Function, block.Peers)
		}
		e.functions, e.results = append(e.functions, f), append(e.results, vector.New(call.Type))
	}
	return e
}

// Compute returns a column for each call over the rows from to to, valid until its next use.
func (e *Evaluator) Compute(from, to int) ([]*vector.Vector, error) {
	partitions, peers := e.block.Partitions, e.block.Peers
	containing := func(starts []int32, row int32) int32 {
		return int32(sort.Search(len(starts), func(i int) bool { return starts[i] > row }) - 1)
	}
	partition := containing(partitions, int32(from)) - 1
	p := place{peers: containing(peers, int32(from))}
	e.places = e.places[:0]
	for p.row = int32(from); p.row < int32(to); p.row++ {
		if peers != nil && peers[p.peers+1] <= p.row {
			p.peers++
		}
		if p.row >= p.end {
			partition++
			p.start, p.end = partitions[partition], partitions[partition+1]
			p.firstPeers, p.endPeers = containing(peers, p.start), containing(peers, p.end)
		}
		e.places = append(e.places, p)
	}
	for i, f := range e.functions {
		e.results[i].Reset(e.results[i].Type, 0)
		if err := f(e.results[i], e.places); err != nil {
			return nil, err
		}
	}
	return e.results, nil
}
