package engine

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/meter"
)

const (
	// retryPause is how long a view whose refresh failed is left alone, unless someone asks.
	retryPause = time.Minute
	// closeWait is how long Close lets queued work finish, so that a short-lived program still stores it.
	closeWait = 3 * time.Second
)

// maintainer does an engine's background work, one job at a time. It has goroutines only while there is some.
type maintainer struct {
	engine *Engine
	// damaged has the cause for each segment that cannot be used, by the name of its list of inputs.
	damaged sync.Map

	mu       sync.Mutex
	ctx      context.Context
	stop     context.CancelFunc
	closed   bool
	jobs     []job
	idle     chan struct{} // closed when the worker ends; nil if there is none
	timer    *time.Timer
	wakeAt   time.Time
	statuses map[string]*viewStatus // by the entry's ID
	repeats  *simplelru.LRU[string, int]
}

type job struct {
	name string
	run  func(ctx context.Context) error
}

// viewStatus is what this process knows of a view or an index.
type viewStatus struct {
	hits        int64
	lastRefresh time.Time
	lastError   error
	busy        chan struct{}
}

// status must be called with mu held.
func (m *maintainer) status(id string) *viewStatus {
	if m.statuses[id] == nil {
		if m.statuses == nil {
			m.statuses = map[string]*viewStatus{}
		}
		m.statuses[id] = &viewStatus{busy: make(chan struct{}, 1)}
	}
	return m.statuses[id]
}

func (m *maintainer) statusOf(id string) viewStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	return *m.status(id)
}

// lock keeps this process's refreshes of one object from doing the same work.
func (m *maintainer) lock(ctx context.Context, id string) (unlock func(), err error) {
	busy := m.statusOf(id).busy
	select {
	case busy <- struct{}{}:
		return func() { <-busy }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (m *maintainer) noteRefresh(id string, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.status(id).lastRefresh, m.status(id).lastError = time.Now(), err
}

// submit queues a job, unless one of its name is waiting.
func (m *maintainer) submit(name string, run func(ctx context.Context) error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, waiting := range m.jobs {
		if waiting.name == name {
			return
		}
	}
	if m.closed || m.engine.options.readOnly {
		return
	}
	if m.jobs = append(m.jobs, job{name, run}); m.ctx == nil {
		m.ctx, m.stop = context.WithCancel(context.Background())
	}
	if m.idle == nil {
		m.idle = make(chan struct{})
		go m.work()
	}
}

func (m *maintainer) work() {
	for {
		m.mu.Lock()
		if len(m.jobs) == 0 || m.ctx.Err() != nil {
			close(m.idle)
			m.idle = nil
			m.mu.Unlock()
			return
		}
		next := m.jobs[0]
		m.jobs = m.jobs[1:]
		m.mu.Unlock()
		if err := next.run(m.ctx); err != nil && m.engine.logger != nil && m.ctx.Err() == nil {
			m.engine.logger.Warn("background work failed", "job", next.name, "error", err)
		}
	}
}

func (m *maintainer) close() {
	m.mu.Lock()
	idle := m.idle
	if m.closed = true; m.timer != nil {
		m.timer.Stop()
	}
	m.mu.Unlock()
	if idle != nil {
		defer time.AfterFunc(closeWait, m.stop).Stop()
		<-idle
	}
}

// inBackground runs a statement as the engine itself, under the given values of some options.
func (m *maintainer) inBackground(ctx context.Context, recorded map[string]string, script *Script, run func(*statement) error) (err error) {
	s := m.engine.ownSession(m.engine.options.settings)
	s.background, s.settings.timeout, s.settings.maxStaleness = true, 0, 0
	if err := s.settings.restore(recorded); err != nil {
		return err
	}
	st := s.newStatement(ctx, script, 0, nil)
	defer func() { st.finish(err) }()
	defer panics.Into(&err)
	if err := st.loadCatalog(); err != nil {
		return err
	}
	return run(st)
}

func scriptOf(statement ast.Statement) *Script {
	return &Script{statements: []ast.Parsed{{Statement: statement}}}
}

func (m *maintainer) refreshSoon(o *catalog.Object) {
	if s := m.statusOf(o.ID); s.lastError == nil || time.Since(s.lastRefresh) > retryPause {
		m.queueRefresh(o)
	}
}

func (m *maintainer) queueRefresh(o *catalog.Object) {
	named := ast.Named{Kind: ast.ObjectKind(o.Kind), Name: []string{o.Name}}
	if index, ok := o.Declaration.(*ast.CreateIndex); ok {
		named.Name = index.Name
	}
	m.submit("refresh "+o.Kind+" "+o.Name, func(ctx context.Context) error {
		return m.inBackground(ctx, o.Settings, scriptOf(&ast.Refresh{Named: named}), func(st *statement) error {
			if _, err := st.refresh(named); err != nil {
				return err
			}
			return st.tidy()
		})
	})
}

// watchIntervals refreshes the views whose intervals have passed, and sets the timer for the next.
func (m *maintainer) watchIntervals(snapshot *catalog.Snapshot) {
	for _, o := range snapshot.Objects {
		if o.Refresh == "" || o.Refresh == refreshAuto || o.Refresh == refreshManual {
			continue
		}
		interval, _ := time.ParseDuration(o.Refresh)
		interval = max(interval, minInterval)
		m.mu.Lock()
		s, now := m.status(o.ID), time.Now()
		if s.lastRefresh.IsZero() {
			s.lastRefresh = now.Add(-max(m.engine.clock().Sub(o.RefreshedAt), 0))
		}
		due := now.Sub(s.lastRefresh) >= interval
		if due {
			s.lastRefresh = now
		}
		m.wakeBy(s.lastRefresh.Add(interval))
		if m.mu.Unlock(); due {
			m.queueRefresh(o)
		}
	}
}

// wakeBy must be called with mu held.
func (m *maintainer) wakeBy(at time.Time) {
	if m.closed || m.timer != nil && m.wakeAt.After(time.Now()) && !m.wakeAt.After(at) {
		return
	} else if m.timer != nil {
		m.timer.Stop()
	}
	m.wakeAt, m.timer = at, time.AfterFunc(time.Until(at), func() {
		m.submit("watch intervals", func(ctx context.Context) error {
			snapshot, _ := m.engine.catalog.Snapshot(ctx, &meter.Meter{}) // if the state is out of reach, the last one that was read will do
			m.watchIntervals(snapshot)
			return nil
		})
	})
}
