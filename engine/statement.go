package engine

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// statement is one run of a statement.
type statement struct {
	ast.Parsed
	engine  *Engine
	session *Session
	script  *Script
	params  []vector.Value

	ctx       context.Context
	cancel    context.CancelCauseFunc
	timer     *time.Timer
	settings  settings
	database  string
	functions function.Settings
	catalog   *catalog.Snapshot
	user      *access.User
	env       formats.Env
	meter     meter.Meter
	// endReads removes what the statement downloaded.
	endReads func()
	started  time.Time
	// now is the statement's time, and is zero until something asks for it.
	now time.Time
	// usesSession says that the plan holds a value of the connection's, such as a variable.
	usesSession bool
	// withheld says that rows, columns or a view's query are hidden from the user, and so is whatever might tell of them.
	withheld atomic.Bool
	// underPolicy says that a policy keeps rows from the user.
	underPolicy bool

	// refreshing says that the statement computes what views or indexes store, so it reads none of them by name.
	refreshing bool
	// explaining says that a write stops at its plan, which is then in explained.
	explaining bool
	explained  []string
	// brief says that a few files, and a sample of each, will do to find a table's columns.
	brief          bool
	shown          table.Table
	viewsUsed      []string
	damageWarnings []string
	// notes has the warnings that tell nothing of the data.
	notes meter.Meter
	// warningsBefore is the number of the previous statement's.
	warningsBefore int

	admitted          bool
	waiting, hasPlace atomic.Bool
	queued            atomic.Int64

	cacheStatus, whyMissed   string
	listingTime, openingTime time.Duration
	unrecorded               bool
	stopProgress             func()
	finished                 sync.Once
	elapsed                  time.Duration
}

var errTimeout = sqlerr.New(sqlerr.Canceled, "the statement ran longer than the option timeout allows: %w", context.DeadlineExceeded)

func (s *Session) newStatement(ctx context.Context, script *Script, index int, params []vector.Value) *statement {
	st := &statement{
		Parsed: script.statements[index], engine: s.engine, session: s, script: script, params: params,
		settings: s.settings, database: s.database, started: time.Now(), cacheStatus: "off", unrecorded: s.background || s.trusted,
	}
	ctx, st.endReads = sources.BeginStatement(ctx)
	if st.ctx, st.cancel = context.WithCancelCause(ctx); st.settings.timeout > 0 {
		st.stopAfter(st.settings.timeout, errTimeout)
	}
	st.meter.Memory = s.engine.budget.Open()
	st.lendSettings()
	st.stopProgress = st.reportProgress()
	s.begin(st)
	return st
}

func (st *statement) lendSettings() {
	st.env = formats.Env{Meter: &st.meter, Cache: st.engine.cacheUnder(&st.settings), NoSkipping: st.settings.noPushdown}
	st.functions = function.Settings{Zone: st.settings.zone, IntegerDivision: st.settings.integerDivision, Stopped: st.ctx.Err, Tally: st.meter.Tally, Now: func() time.Time {
		if st.now.IsZero() {
			st.now = st.engine.clock()
		}
		return st.now
	}}
}

// stopAfter replaces the statement's time limit.
func (st *statement) stopAfter(limit time.Duration, cause error) {
	if st.timer != nil {
		st.timer.Stop()
	}
	if left := limit - time.Since(st.started); left > 0 {
		st.timer = time.AfterFunc(left, func() { st.cancel(cause) })
	} else {
		st.cancel(cause)
	}
}

// start fixes the catalog, and the rules of access in it, for the statement.
func (st *statement) start() error {
	if err := st.loadCatalog(); err != nil {
		return err
	}
	st.applyCaps()
	return nil
}

func (st *statement) loadCatalog() (err error) {
	if st.catalog, err = st.engine.catalog.Snapshot(st.ctx, &st.meter); err != nil {
		return err
	}
	st.engine.maintainer.watchIntervals(st.catalog)
	if st.user = st.catalog.User(st.session.userID); st.user == nil {
		st.session.orphaned = true
		return errUserDropped
	}
	return nil
}

func (st *statement) dispatch() (*Result, error) {
	if err := st.start(); err != nil {
		return nil, err
	}
	switch n := st.Statement.(type) {
	case *ast.Query:
		return st.query(st.settings.limited(n))
	case *ast.Explain:
		return st.explain(n)
	case *ast.Describe:
		return st.describe(n)
	case *ast.Show:
		return st.show(n)
	case *ast.ShowCreate:
		return st.showCreate(n.Named)
	case *ast.Set:
		return &Result{}, st.set(n)
	case *ast.SetList:
		return &Result{}, st.set(n.Items...)
	case *ast.Use:
		return &Result{}, st.use(n)
	case *ast.Kill:
		return &Result{}, st.kill(n)
	case *ast.Transaction:
		if n.Rollback && st.session.wroteInTransaction {
			st.notes.Warn("a write takes effect at once, so ROLLBACK has undone nothing")
		}
		st.session.SetTransaction(n.Begin)
		return &Result{}, nil
	}
	return st.write()
}

func (st *statement) execEnv() exec.Env {
	return exec.Env{
		Env: st.env, Settings: &st.functions, Pool: st.engine.pool, Threads: min(st.settings.threads, st.engine.options.threads),
		Budget: access.Lowest(st.engine.options.memory, st.user.Caps.Memory), TempDir: st.engine.options.tempDir, AlwaysSpill: st.settings.alwaysSpill,
	}
}

// explainError returns err as the one error type, with its line and column.
func (st *statement) explainError(err error) error {
	if stopped := st.ctx.Err(); stopped != nil && !sqlerr.Is(err, sqlerr.Internal) {
		err = stopped
		if cause, ours := errors.AsType[*sqlerr.Error](context.Cause(st.ctx)); ours {
			err = cause
		}
	}
	explained := sqlerr.From(err, sqlerr.IO)
	if st.withheld.Load() {
		explained = withhold(explained)
	}
	return withQuoteHint(explained, st.script.text).InSQL(st.script.text)
}

// withQuoteHint helps with an unknown column that is near no name, and was quoted as other dialects and word processors quote text.
func withQuoteHint(e *sqlerr.Error, sql string) *sqlerr.Error {
	if e.Code != sqlerr.UnknownColumn || e.Position < 1 || e.Position > len(sql) || !strings.HasPrefix(e.Message, "unknown column") || !strings.HasSuffix(e.Message, `"`) {
		return e
	} else if first, _ := utf8.DecodeRuneInString(sql[e.Position-1:]); !strings.ContainsRune(`"‘’“„`, first) {
		return e
	}
	hinted := *e
	hinted.Message += "; text goes in plain single quotes"
	return &hinted
}

// finish runs when all of the statement's work has stopped.
func (st *statement) finish(err error) {
	st.finished.Do(func() {
		st.elapsed = time.Since(st.started)
		st.leavePlace()
		st.stopProgress()
		st.meter.Memory.Close()
		st.endReads()
		st.session.end(st)
		if observe, ok := st.ctx.Value(statsKey{}).(func(Stats)); ok {
			observe(st.stats())
		}
		if !st.unrecorded {
			st.record(err)
		}
		if st.cancel(nil); st.timer != nil {
			st.timer.Stop()
		}
	})
}
