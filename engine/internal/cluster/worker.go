package cluster

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/simplify/motion"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/files"
	"github.com/lakesql/lakesql/vector"
)

// FillerBytes is the length of a filler's data: enough that taking one lets the feeder write again.
const FillerBytes = 8 << 10

// Fillers is how many last a task for some hours, since it takes them more slowly as it goes on.
const Fillers = 400

const (
	firstFillerPause = 250 * time.Millisecond
	// pauseRatio is how many times longer a task has run than it waits for its next filler.
	pauseRatio = 50
)

// Worker runs the tasks whose lines it is given, one after another.
type Worker struct {
	// Memory is its budget if the job sets none.
	Memory  int64
	TempDir string

	in  *bufio.Reader
	out *bufio.Writer
	// source is what in reads.
	source *sipper
	// line and data are the line that has been read and not yet used. ended says that there is none.
	line  Line
	data  []byte
	ended bool
}

// sipper can be made to read little at a time.
type sipper struct {
	io.Reader
	most int
}

func (s *sipper) Read(p []byte) (int, error) { return s.Reader.Read(p[:min(len(p), s.most)]) }

// Work returns when its input has ended.
func (w *Worker) Work(ctx context.Context, in io.Reader, out io.Writer) error {
	w.source = &sipper{in, math.MaxInt}
	w.in, w.out = bufio.NewReaderSize(w.source, 2*maxPartBytes), bufio.NewWriterSize(out, 64<<10)
	err := w.advance()
	for err == nil && !w.ended {
		err = w.runTask(ctx, w.line.Task)
	}
	_, _ = io.Copy(io.Discard, w.in) // a feeder that met a closed pipe would report that, and not our error
	return err
}

func (w *Worker) advance() error {
	text, err := w.in.ReadSlice('\n')
	if w.ended = len(text) == 0 && errors.Is(err, io.EOF); w.ended {
		return nil
	} else if err != nil {
		return errDamaged
	}
	w.line, w.data, err = parseLine(text[:len(text)-1])
	return err
}

// task is one being run.
type task struct {
	*Worker
	number    int
	meter     meter.Meter
	functions function.Settings
	inbox     inbox
	fragment  *fragmentSpec
	spec      *taskSpec
	surveys   [][]byte
	lakes     []*files.Lake
	// destination is set if the job writes files.
	destination *sources.Store
}

func (w *Worker) runTask(ctx context.Context, number int) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	ctx, end := sources.BeginStatement(ctx)
	defer end()
	t := &task{Worker: w, number: number}
	t.functions, t.inbox = function.Settings{Stopped: ctx.Err, Tally: t.meter.Tally}, inbox{meter: &t.meter, tempDir: w.TempDir, countsBroadcasts: number == 0}
	defer t.close()
	if err := t.receive(); err != nil {
		return err
	}
	done, sipped := make(chan struct{}), make(chan error, 1)
	go func() { sipped <- t.takeFillers(done, cancel) }()
	err := t.run(ctx)
	close(done)
	return cmp.Or(<-sipped, err)
}

func (t *task) close() {
	t.inbox.close()
	for _, lake := range t.lakes {
		lake.Close()
	}
}

func (t *task) hasLine() bool { return !t.ended && t.line.Task == t.number }

func (t *task) receive() error {
	for t.hasLine() && t.line.Input != Filler {
		spec, err := t.inbox.take(t.line, t.data)
		if spec != nil && t.line.Input == fragmentInput {
			t.fragment, err = decodeFragment(spec, &t.functions)
		} else if spec != nil && t.line.Input == surveyInput {
			t.surveys = append(t.surveys, spec)
		} else if spec != nil {
			t.spec = &taskSpec{}
			err = decode(spec, t.spec, nil)
		}
		if err == nil {
			err = t.advance()
		}
		if err != nil {
			return err
		}
	}
	if t.fragment == nil || t.spec == nil {
		return errDamaged
	}
	return nil
}

var errAbandoned = errors.New("the worker's input ended while it ran")

// takeFillers reads slowly until the task is done, and then the rest at once. If the input ends before the last filler, whoever fed it is gone.
func (t *task) takeFillers(done <-chan struct{}, cancel context.CancelCauseFunc) (err error) {
	t.source.most = FillerBytes
	for start := time.Now(); err == nil && t.hasLine(); {
		if t.in.Buffered() < FillerBytes {
			select {
			case <-done:
				t.source.most = math.MaxInt
			case <-time.After(max(firstFillerPause, time.Since(start)/pauseRatio)):
			}
		}
		last := t.line
		if err = t.advance(); last.Input != Filler {
			err = errDamaged
		} else if t.ended && last.Number < Fillers-1 {
			err = errAbandoned
		}
	}
	if t.source.most = math.MaxInt; err != nil {
		cancel(err)
	}
	return err
}

func (t *task) openLake(p place) (*files.Lake, error) {
	lake, err := p.open(t.TempDir)
	if err == nil {
		t.lakes = append(t.lakes, lake)
	}
	return lake, err
}

func (t *task) run(ctx context.Context) (err error) {
	f := t.fragment
	budget := access.Lowest(cmp.Or(f.Memory, t.Memory), f.MemoryCap)
	t.meter.Memory = meter.NewBudget(budget).Open()
	// A task has one of the scheduler's processors.
	env := exec.Env{
		Env: formats.Env{Meter: &t.meter, NoSkipping: f.NoSkipping}, Settings: &t.functions,
		Pool: exec.NewPool(1), Threads: 1, Budget: budget, TempDir: t.TempDir, AlwaysSpill: f.AlwaysSpill,
	}
	if err := t.openStorage(); err != nil {
		return err
	} else if err := t.openDestination(ctx); err != nil {
		return err
	}
	p := &plan.Plan{Result: f.Tree}
	if p.Tables, err = t.tables(ctx, env.Env); err != nil {
		return err
	}
	motion.Tabulate(p, plan.UnusedIDs(&p.Result), &t.functions)
	out, err := t.openOutbox(ctx)
	if err != nil {
		return err
	} else if f.writes() {
		err = t.write(ctx, env, p, out.add)
	} else {
		err = exec.Run(ctx, p, env, func(_ context.Context, b *vector.Batch) error { return out.add(b) })
	}
	if err != nil {
		return err
	} else if err := out.close(func() ending { return endingOf(&t.meter, &t.inbox) }); err != nil {
		return err
	}
	return t.out.Flush()
}

func (t *task) openOutbox(ctx context.Context) (_ *outbox, err error) {
	f := t.fragment
	out := &outbox{ctx: ctx, meter: &t.meter, types: plan.Types(f.Tree.Output[:f.Sent]), inline: math.MaxInt64, storage: t.inbox.storage}
	if f.Route == toClient {
		out.inline = inlineResultBytes / int64(f.Tasks)
	}
	if f.writes() {
		out.types = []vector.Type{stagedType}
	} else if f.Ranging != nil {
		out.ranger = newRanger(f.Ranging, t.number, f.Tasks)
	}
	if f.Route == byRanges {
		if len(t.surveys) != f.Tasks {
			return nil, errDamaged
		}
		t.inbox.surveys, err = out.ranger.settle(t.surveys)
	}
	out.open(f.Route, f.Tasks, f.Number, t.number, func(l Line) error {
		_, err := fmt.Fprintf(t.out, "%d\t%d\t%d\t%d\t%s\n", l.Task, l.Input, l.Sender, l.Number, l.Data)
		return err
	})
	return out, err
}

func (t *task) openStorage() error {
	if t.fragment.StoragePrefix == "" {
		return nil
	}
	lake, err := t.openLake(t.fragment.Storage)
	if err != nil {
		return err
	}
	store, err := lake.StoreOf(t.fragment.StoragePrefix)
	t.inbox.storage = &storage{store, t.fragment.StoragePrefix}
	return err
}

func (t *task) tables(ctx context.Context, env formats.Env) (tables []table.Table, err error) {
	shares := t.spec.Shares
	for _, scan := range t.fragment.Scans {
		var next table.Table
		if scan.Senders > 0 {
			received := deliveredTable{}
			received.delivery, err = t.inbox.complete(scan.Number, scan.Senders, scan.Types)
			next = received
		} else {
			next, err = t.openShare(ctx, env, &shares[0])
			shares = shares[1:]
		}
		if tables = append(tables, next); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

func (t *task) openShare(ctx context.Context, env formats.Env, s *share) (table.Table, error) {
	if s.Splits == nil {
		return unknownTable{}, nil
	}
	lake, err := t.openLake(s.Place)
	if err != nil {
		return nil, err
	}
	return s.open(ctx, env, lake)
}
