package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/simplify"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

const (
	bytesPerTask = 256 << 20
	// maxTasks bounds the endings of a shuffle, of which there is one for each pair of tasks.
	maxTasks = 1000
	// inlineResultBytes is what may come back through the scheduler if there is storage. Spark's driver takes 1 GiB.
	inlineResultBytes = 64 << 20
	// inlineFeedBytes is the same for what the client sends, and maxFeedBytes the limit if there is no storage.
	inlineFeedBytes = 1 << 20
	maxFeedBytes    = 32 << 20
)

// The inputs on which a task gets its orders. They sort before all others.
const (
	surveyInput   = -3
	fragmentInput = -2
	taskInput     = -1
)

// ErrFeedTooLarge says that the plan had better run on the client alone.
var ErrFeedTooLarge = sqlerr.New(sqlerr.Limit, "the rows that only this process can read are too many to send to the cluster without spark_storage")

// Statement is what one statement lends to its jobs.
type Statement struct {
	*Cluster
	Context context.Context
	Env     exec.Env
	// MemoryCap is the user's, or 0.
	MemoryCap int64
	// Now returns the statement's time, or zero if nothing has asked for it.
	Now func() time.Time
	// Store serves Storage, or is nil.
	Store *sources.Store
}

// job is the fragments below one that sends its rows to the client.
type job struct {
	*cutter
	// fragments has each after those that it receives from. A fragment's place here is the number of that input.
	fragments []*fragment
	feeds     []*fragment
	scalars   []*plan.Expr

	// These are set by a run.
	tasks    int
	shuffled int64
}

func newRemote(c *cutter, last *fragment) *plan.Remote {
	j := &job{cutter: c}
	j.add(last)
	remote := &plan.Remote{Job: j, Scalars: j.scalars, Output: last.Output}
	for _, feed := range j.feeds {
		remote.Feeds = append(remote.Feeds, feed.Result)
	}
	return remote
}

func (j *job) add(f *fragment) {
	if f.isFeed {
		j.feeds, j.fragments = append(j.feeds, f), append(j.fragments, f)
		return
	}
	plan.Walk(f.Node, func(n plan.Node) {
		if input := j.received(n); input != nil {
			j.add(input)
		}
		for _, e := range plan.Exprs(n) {
			e.Walk(func(e *plan.Expr) {
				if isScalar(e) && plan.Find(j.scalars, e) < 0 {
					j.scalars = append(j.scalars, e)
				}
			})
		}
	})
	j.fragments = append(j.fragments, f)
}

// received returns the fragment whose rows n scans, or nil.
func (j *job) received(n plan.Node) (f *fragment) {
	if scan, ok := n.(*plan.Scan); ok {
		f, _ = j.plan.Tables[scan.Table].(*fragment)
	}
	return f
}

func (j *job) Describe() []string {
	lines := []string{"On " + j.Name()}
	if j.tasks > 0 {
		lines[0] += fmt.Sprintf(" (tasks=%d shuffled_bytes=%d)", j.tasks, j.shuffled)
	}
	for i, f := range slices.Backward(j.fragments) {
		to := [...]string{toClient: "the client", toEveryone: "every task", byKeys: "tasks by", toItself: "the same task, with a sample of", byRanges: "tasks by ranges of"}[f.route]
		for at, key := range f.Output[f.sent:] {
			to += strings.Repeat(",", min(at, 1)) + " " + key.Name
		}
		if f.isFeed {
			lines = append(lines, fmt.Sprintf("  Stage %d is the client's input %d below, sent to %s", i+1, slices.Index(j.feeds, f)+1, to))
			continue
		}
		heading := fmt.Sprintf("  Stage %d, sent to %s", i+1, to)
		if f.writing != nil {
			heading = fmt.Sprintf("  Stage %d, written as %s files by its tasks", i+1, f.writing.Format)
		}
		lines = append(lines, heading)
		named := plan.BottomUp(f.Node, func(n plan.Node) plan.Node {
			if input := j.received(n); input != nil {
				n.(*plan.Scan).Name = fmt.Sprint("stage ", slices.Index(j.fragments, input)+1)
			}
			return n
		})
		for _, line := range (&plan.Plan{Result: plan.Result{Node: named}}).Describe(nil) {
			lines = append(lines, "    "+line)
		}
	}
	return lines
}

// run is one run of a job.
type run struct {
	*job
	ctx     context.Context
	feed    func(i int, emit func(*vector.Batch) error) error
	storage *storage
	// trees has each fragment with the values of its scalars.
	trees map[*fragment]plan.Node
}

func (j *job) Run(ctx context.Context, scalars []*plan.Expr, feed func(int, func(*vector.Batch) error) error) (_ plan.Pieces, err error) {
	r := &run{job: j, ctx: ctx, feed: feed, trees: map[*fragment]plan.Node{}}
	if j.Store != nil {
		r.storage = &storage{j.Store, sources.Child(j.Storage, "lakesql-"+rand.Text()+"-")}
	}
	out := &result{run: r, inbox: &inbox{meter: j.Env.Meter, tempDir: j.Env.TempDir, storage: r.storage}}
	defer func() {
		if err != nil {
			out.Close()
		}
	}()
	scans, size, err := r.findSplits(scalars)
	if err != nil {
		return nil, err
	}
	if err := r.chooseTasks(size); err != nil {
		return nil, err
	}
	last := j.fragments[len(j.fragments)-1]
	stage, err := r.stageOf(last, scans)
	if err != nil {
		return nil, err
	}
	j.Env.Meter.SplitsTotal.Add(int64(j.tasks))
	defer j.Env.Meter.SplitsDone.Add(int64(j.tasks))
	meter.Wait(ctx, func(ctx context.Context) {
		err = j.Scheduler.Run(ctx, stage, j.tasks, func(text []byte) error {
			line, data, err := parseLine(text)
			if err == nil {
				_, err = out.inbox.take(line, data)
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	j.shuffled = out.inbox.shuffled
	types := plan.Types(last.Output)
	if last.writing != nil {
		types = []vector.Type{stagedType}
	}
	out.delivery, err = out.inbox.complete(len(j.fragments)-1, j.tasks, types)
	return out, err
}

// findSplits returns those of each scan of a table, and their size.
func (r *run) findSplits(scalars []*plan.Expr) (scans map[*plan.Scan][]table.Split, size int64, err error) {
	scans = map[*plan.Scan][]table.Split{}
	for _, f := range r.fragments {
		if f.isFeed {
			continue
		}
		r.trees[f] = plan.MapAllExprs(f.Node, func(e *plan.Expr) *plan.Expr {
			if !e.Any(isScalar) {
				return e
			}
			return simplify.Expr(e.Replace(func(e *plan.Expr) *plan.Expr {
				if isScalar(e) {
					return scalars[plan.Find(r.scalars, e)]
				}
				return nil
			}), r.Env.Settings)
		})
		plan.Walk(r.trees[f], func(n plan.Node) {
			if scan, ok := n.(*plan.Scan); ok && err == nil && r.received(n) == nil {
				t := r.plan.Tables[scan.Table].(table.Divisible)
				scans[scan], err = exec.Splits(r.ctx, r.Env.Env, t, scan)
				size += bytesOf(t, scans[scan])
			}
		})
	}
	return scans, size, err
}

func (r *run) chooseTasks(size int64) (err error) {
	if r.tasks = r.Tasks; r.tasks > 0 {
		return nil
	}
	var slots int
	meter.Wait(r.ctx, func(ctx context.Context) { slots, err = r.Slots(ctx) })
	waves := (int(size/bytesPerTask) + slots) / max(slots, 1) // whole ones, so that no slot idles through the last
	r.tasks = min(max(waves*slots, 2), maxTasks)
	return err
}

// stageOf renumbers the scans of a fragment's tree, which is the run's own.
func (r *run) stageOf(f *fragment, scans map[*plan.Scan][]table.Split) (_ *Stage, err error) {
	stage := &Stage{}
	give := func(l Line) error { stage.Given = append(stage.Given, l); return nil }
	spec := r.specOf(f)
	tasks := make([]taskSpec, r.tasks)
	plan.Walk(r.trees[f], func(n plan.Node) {
		scan, ok := n.(*plan.Scan)
		if !ok || err != nil {
			return
		}
		input, received := scanInput{}, r.received(n)
		switch {
		case received == nil:
			for task, s := range divide(r.plan.Tables[scan.Table], r.sources[scan.Table], scans[scan], r.tasks) {
				tasks[task].Shares = append(tasks[task].Shares, s)
			}
		case received.isFeed:
			input = scanInput{slices.Index(r.fragments, received), 1, plan.Types(scan.Columns())}
			err = r.send(received, input, give)
		default:
			var below *Stage
			input = scanInput{slices.Index(r.fragments, received), r.tasks, plan.Types(scan.Columns())}
			if received.route == toItself {
				input.Senders = 1
			}
			below, err = r.stageOf(received, scans)
			stage.Inputs = append(stage.Inputs, below)
		}
		scan.Table, scan.Name, spec.Scans = len(spec.Scans), "", append(spec.Scans, input)
	})
	if err != nil {
		return nil, err
	}
	err = (&stream{Line{Task: Everyone, Input: fragmentInput}, give}).send(specKind, spec.encode())
	for task := range tasks {
		err = errors.Join(err, (&stream{Line{Task: task, Input: taskInput}, give}).send(specKind, encode(tasks[task])))
	}
	return stage, err
}

func (r *run) specOf(f *fragment) *fragmentSpec {
	s := &fragmentSpec{
		Settings: settings{Zone: r.Env.Settings.Zone, IntegerDivision: r.Env.Settings.IntegerDivision, NowMicros: r.Now().UnixMicro()},
		Tree:     plan.Result{Node: r.trees[f], Output: f.Output}, Sent: f.sent, Route: f.route, Number: slices.Index(r.fragments, f), Tasks: r.tasks,
		Ranging: f.ranging, Writing: r.fragments[len(r.fragments)-1].writing, Memory: r.Memory, MemoryCap: r.MemoryCap, NoSkipping: r.Env.NoSkipping, AlwaysSpill: r.Env.AlwaysSpill,
	}
	if r.storage != nil {
		s.StoragePrefix = r.storage.prefix
		s.Storage, _ = r.placeOf(r.Lake) // it has no options if one of them holds a secret
	}
	return s
}

func (r *run) send(f *fragment, to scanInput, give func(Line) error) error {
	out := &outbox{ctx: r.ctx, meter: r.Env.Meter, types: to.Types, inline: inlineFeedBytes, storage: r.storage}
	out.open(f.route, r.tasks, to.Number, 0, give)
	err := r.feed(slices.Index(r.feeds, f), func(b *vector.Batch) error {
		if out.storage == nil && out.sent > maxFeedBytes {
			return ErrFeedTooLarge
		}
		return out.add(b)
	})
	if err != nil {
		return err
	}
	return out.close(func() ending { return ending{} })
}

type result struct {
	*delivery
	run   *run
	inbox *inbox
}

// Close removes the run's files from shared storage, those of failed tasks too.
func (r *result) Close() {
	r.inbox.close()
	if s := r.run.storage; s != nil {
		segments.Sweep(r.run.ctx, r.run.Env.Meter, s.Store, r.run.Storage, path.Base(s.prefix), nil)
	}
}
