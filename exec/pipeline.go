package exec

import (
	"context"
	"sync"
	"time"

	"github.com/lakesql/lakesql/exec/internal/width"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/vector"
)

// pushFunc takes a batch that is not empty, and is done with it when it returns.
type pushFunc = func(*vector.Batch) error

// consumer takes the batches of one worker. endTask follows every task, even one that gave no rows.
type consumer struct {
	push    pushFunc
	endTask func() error
}

// sink makes the consumer for a worker. It may be called for several pipelines, one after another.
type sink func(*worker) consumer

// after returns a sink that puts a streaming operator before s. wrap is called once for each worker.
func (s sink) after(wrap func(next pushFunc) pushFunc) sink {
	return func(w *worker) consumer {
		next := s(w)
		return consumer{push: wrap(next.push), endTask: next.endTask}
	}
}

// collecting returns a consumer that has nothing to do when a task ends.
func collecting(push pushFunc) consumer {
	return consumer{push: push, endTask: func() error { return nil }}
}

// worker is one goroutine's part in a pipeline. The order of the rows is that of (pipeline, task).
type worker struct {
	ctx      context.Context
	pipeline int64
	index    int // from 0 within the pipeline
	task     int
}

// perWorker holds a state for each worker index, over all the pipelines that feed one operator.
type perWorker[T any] struct {
	mu     sync.Mutex
	states map[int]*T
	all    []*T
}

func (p *perWorker[T]) get(w *worker, create func() *T) *T {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.states[w.index] == nil {
		if p.states == nil {
			p.states = map[int]*T{}
		}
		p.states[w.index] = create()
		p.all = append(p.all, p.states[w.index])
	}
	return p.states[w.index]
}

// producer does one worker's tasks.
type producer struct {
	// claim, if set, takes the next piece of work or reports that none is left. One runs at a time.
	claim func() (bool, error)
	run   func(task int) error
	close func()
}

// yieldEvery is the number of batches after which a worker lets those of other queries have a turn.
const yieldEvery = 64

// pacing returns a function for a worker to call for each batch's worth of work. It fails once ctx has ended.
func (q *query) pacing(ctx context.Context) func() error {
	batches := 0
	return func() error {
		if batches++; batches%yieldEvery == 0 && q.env.Pool.waiting.Load() > 0 {
			q.env.Pool.without(ctx, func() {})
		}
		return ctx.Err()
	}
}

// parallel runs up to the given number of tasks on up to the given number of workers, of which the caller is one.
func (q *query) parallel(tasks, workers int, out sink, open func(w *worker, push pushFunc) producer) error {
	q.pipelines++
	ctx, cancel := context.WithCancel(q.ctx)
	defer cancel()
	p := &pipeline{query: q, ctx: ctx, id: q.pipelines, tasks: tasks, out: out, open: open}
	var first error
	var once sync.Once
	profile := q.profile
	if profile != nil {
		defer moveTime(time.Now(), profile, nil) // its workers' time stands for it
	}
	work := func(index int) {
		if profile != nil {
			defer moveTime(time.Now(), nil, profile)
		}
		if err := p.work(index); err != nil {
			once.Do(func() { first = err })
			cancel()
		}
	}
	var others sync.WaitGroup
	if workers = min(workers, tasks); q.workerLimit > 0 {
		workers = min(workers, q.workerLimit)
	}
	for index := 1; index < workers; index++ {
		others.Go(func() {
			q.env.Pool.acquire(ctx)
			defer q.env.Pool.release()
			work(index)
		})
	}
	if work(0); workers > 1 {
		q.env.Pool.without(q.ctx, others.Wait)
	}
	return first
}

// each runs a function for every task, in parallel.
func (q *query) each(tasks int, out sink, run func(task int, push pushFunc) error) error {
	return q.parallel(tasks, q.env.Threads, out, func(_ *worker, push pushFunc) producer {
		return producer{run: func(task int) error { return run(task, push) }}
	})
}

// serial makes one task of all that run pushes. run may itself run pipelines.
func (q *query) serial(out sink, run func(push pushFunc) error) error {
	return q.each(1, out, func(_ int, push pushFunc) error { return run(push) })
}

func discard(*worker) consumer { return collecting(nil) }

type pipeline struct {
	*query
	ctx   context.Context
	id    int64
	tasks int
	out   sink
	open  func(*worker, pushFunc) producer

	mu   sync.Mutex
	next int
}

func (p *pipeline) work(index int) (err error) {
	defer panics.Into(&err)
	w := &worker{ctx: p.ctx, pipeline: p.id, index: index}
	var out consumer
	pace := p.pacing(p.ctx)
	source := p.open(w, func(b *vector.Batch) error {
		if err := pace(); err != nil {
			return err
		}
		return out.push(b)
	})
	if source.close != nil {
		defer source.close()
	}
	for {
		if more, err := p.claim(w, source); !more {
			return err
		}
		if out.endTask == nil {
			out = p.out(w)
		}
		if err := source.run(w.task); err != nil {
			return err
		}
		if err := out.endTask(); err != nil {
			return err
		}
	}
}

func (p *pipeline) claim(w *worker, source producer) (bool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.ctx.Err(); err != nil || p.next == p.tasks {
		return false, err
	}
	if source.claim != nil {
		if more, err := source.claim(); !more {
			return false, err
		}
	}
	w.task = p.next
	p.next++
	return true, nil
}

// inPieces pushes b in batches of the usual size.
func inPieces(b *vector.Batch, push pushFunc) error {
	if b.Len <= 2*vector.BatchSize {
		return push(b)
	}
	for from := 0; from < b.Len; from += vector.BatchSize {
		if err := push(b.Slice(from, min(from+vector.BatchSize, b.Len))); err != nil {
			return err
		}
	}
	return nil
}

// narrowly pushes b in pieces if its rows are wide.
func (q *query) narrowly(b *vector.Batch, push pushFunc) error {
	step := width.RowsThatFit(b)
	if step >= b.Len {
		return push(b)
	}
	for from := 0; from < b.Len; from += step {
		if err := q.check(); err != nil {
			return err
		}
		if err := push(b.Slice(from, min(from+step, b.Len))); err != nil {
			return err
		}
	}
	return nil
}

func pieces(n, size int) int { return (n + size - 1) / size }
