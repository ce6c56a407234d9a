// Package cluster runs parts of a plan on other machines.
//
// A plan is cut into fragments wherever rows must change hands. Every fragment runs as the same number of tasks, each a
// worker process that reads lines and writes lines. A Scheduler only starts those processes and carries the lines between
// them, so all reading and computing is the engine's own. A file that a task writes counts only if the client hears of it, so a task may be repeated.
package cluster

import (
	"context"
	"sync/atomic"
)

// Everyone, as a Line's Task, sends it to each task.
const Everyone = -1

// Line is part of a message to a task. As text it is these fields with tabs between them, and Data is in Base64.
type Line struct {
	Task, Input, Sender, Number int
	Data                        string
}

// Filler is the Input of lines that mean nothing. A Scheduler may add them after a task's last line. A worker takes one now and
// then, so that whoever feeds it stays busy, notices when the job is cancelled, and ends the process.
const Filler = 1 << 30

// Stage is a fragment's tasks. Each gets the lines for it among those given and those that the input stages write, sorted by their numbers.
type Stage struct {
	Given  []Line
	Inputs []*Stage
}

// Scheduler runs workers. It is safe for concurrent use.
type Scheduler interface {
	// Name says what it is, for EXPLAIN.
	Name() string
	// Slots returns how many tasks can run at once.
	Slots(ctx context.Context) (int, error)
	// Run gives emit the text of each line that a stage writes. Of a task that runs several times, one run counts.
	// If a worker fails, the error is FailureIn of what it wrote to standard error.
	Run(ctx context.Context, last *Stage, tasks int, emit func(line []byte) error) error
	Close() error
}

// Dialer checks the options whose names start with spark, and does no I/O.
type Dialer func(options map[string]string) (Scheduler, error)

var dialer atomic.Pointer[Dialer]

// Register is called by the package that has the Scheduler.
func Register(d Dialer) { dialer.Store(&d) }
