// Package exec runs plans. It is a stage of the engine, and not meant for other callers.
//
// Rows are pushed in batches from a source through the operators above it, on
// several workers at once. Running a node means handing it a sink for its rows:
// a streaming operator wraps the sink and runs its input, and one that needs all
// of its input runs that first and then becomes a source itself.
package exec

import (
	"context"
	"fmt"

	"github.com/lakesql/lakesql/exec/internal/spill"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/vector"
)

// Env is what a statement lends to its plan.
type Env struct {
	formats.Env
	Settings *function.Settings
	Pool     *Pool
	Threads  int
	// Budget is the limit of the memory that Meter.Memory draws on.
	Budget  int64
	TempDir string
	// AlwaysSpill makes every operator that can spill do so, for tests.
	AlwaysSpill bool
	// Profiles, if not nil, receives what each node did.
	Profiles Profiles
}

// bytesPerWorker is about what a reader needs, so a small budget allows few workers.
const bytesPerWorker = 32 << 20

// query is one run of a plan. Only one goroutine at a time calls its methods that take a node.
type query struct {
	ctx       context.Context
	plan      *plan.Plan
	env       Env
	store     *spill.Store
	pipelines int64
	// workerLimit, if positive, replaces the usual number of workers.
	workerLimit int
	// profile is that of the node that runs, if profiles are kept.
	profile *Profile

	shared  map[int]*spill.Buffer
	scalars map[int]*plan.Expr
	rounds  map[int]*spill.Buffer // the last round of each recursion
}

// Run gives the plan's rows to emit, in order and one batch at a time, and returns when all its work has stopped.
// An emit that blocks should do so within meter.Wait, on the context that it is given.
func Run(ctx context.Context, p *plan.Plan, env Env, emit func(context.Context, *vector.Batch) error) (err error) {
	env.Threads = int(min(int64(env.Threads), max(env.Budget/bytesPerWorker, 2)))
	q := &query{plan: p, env: env, shared: map[int]*spill.Buffer{}, scalars: map[int]*plan.Expr{}, rounds: map[int]*spill.Buffer{}}
	q.store = spill.NewStore(spill.Config{Meter: env.Meter, Budget: env.Budget, Workers: env.Threads, TempDir: env.TempDir, Always: env.AlwaysSpill})
	defer q.store.Close()
	q.ctx = meter.WithWaiter(ctx, func(wait func()) { env.Pool.without(ctx, wait) })
	env.Pool.acquire(ctx)
	defer env.Pool.release()
	defer panics.Into(&err)
	return q.inOrder(func(out sink) error { return q.runResult(p.Result, nil, out) }, func(b *vector.Batch) error { return emit(q.ctx, b) })
}

// check returns an error once the query is to stop.
func (q *query) check() error { return q.ctx.Err() }

// run gives the rows of a node to out. It may drop those that fail filters.
func (q *query) run(node plan.Node, filters []runtimeFilter, out sink) error {
	if q.env.Profiles != nil {
		return q.profiled(node, filters, out)
	}
	return q.runNode(node, filters, out)
}

func (q *query) runNode(node plan.Node, filters []runtimeFilter, out sink) error {
	node, err := q.withScalars(node)
	if err != nil {
		return err
	}
	switch n := node.(type) {
	case *plan.Scan:
		return q.scan(n, filters, out)
	case *plan.Values:
		return q.values(n, out)
	case *plan.Series:
		return q.series(n, out)
	case *plan.SharedScan:
		return q.sharedScan(n, out)
	case *plan.WorkScan:
		return q.readBuffer(q.rounds[n.Index], out)
	case *plan.Filter:
		return q.filter(n, filters, out)
	case *plan.Project:
		return q.project(n, filters, out)
	case *plan.Expand:
		return q.expand(n, out)
	case *plan.Unnest:
		return q.unnest(n, filters, out)
	case *plan.Union:
		return q.union(n, filters, out)
	case *plan.Limit:
		return q.limit(n, out)
	case *plan.Aggregate:
		return q.aggregate(n, filters, out)
	case *plan.Join:
		return q.join(n, filters, out)
	case *plan.Sort:
		return q.sort(n, out)
	case *plan.Window:
		return q.window(n, out)
	case *plan.Remote:
		return q.remote(n, out)
	case *plan.Recursion:
		return q.recursion(n, out)
	}
	panic(fmt.Sprintf("exec: unknown node %T", node))
}

// runResult gives out exactly the wanted columns.
func (q *query) runResult(r plan.Result, filters []runtimeFilter, out sink) error {
	columns, positions := r.Node.Columns(), make([]int, len(r.Output))
	for i, c := range r.Output {
		if i < len(columns) && columns[i].ID == c.ID {
			positions[i] = i
		} else {
			positions[i] = plan.Position(columns, c.ID)
		}
	}
	return q.run(r.Node, filters, picking(positions, out))
}
