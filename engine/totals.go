package engine

import (
	"context"
	"maps"
	"time"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

// Totals sums up the statements of all sessions since the engine was opened, and says how busy it is now.
type Totals struct {
	// Statements counts those that have ended by their error's code, which is empty for success.
	Statements map[sqlerr.Code]int64
	// Cache counts them by Stats.Cache, and FromViews those that a materialized view answered.
	Cache                                          map[string]int64
	FromViews                                      int64
	RowsScanned, BytesRead, Requests, SpilledBytes int64
	Elapsed, Queued                                time.Duration

	Sessions, Running, Waiting          int64
	MemoryUsed, MemoryLimit, CacheBytes int64
}

func (t *Totals) add(r record) {
	if t.Statements == nil {
		t.Statements, t.Cache = map[sqlerr.Code]int64{}, map[string]int64{}
	}
	t.Statements[r.code]++
	t.Cache[r.Cache]++
	if r.View != "" {
		t.FromViews++
	}
	t.RowsScanned += r.RowsScanned
	t.BytesRead += r.BytesRead
	t.Requests += r.Requests
	t.SpilledBytes += r.SpilledBytes
	t.Elapsed += r.Elapsed
	t.Queued += r.Queued
}

// Totals returns the engine's. Only an admin gets them, since they tell of other users' statements.
func (s *Session) Totals(ctx context.Context) (Totals, error) {
	e := s.engine
	if s.userID != "" {
		snapshot, err := e.catalog.Snapshot(ctx, &meter.Meter{})
		if err != nil {
			return Totals{}, err
		} else if user := snapshot.User(s.userID); user == nil || !user.IsAdmin() {
			return Totals{}, sqlerr.New(sqlerr.Denied, "only an admin may see the engine's totals")
		}
	}
	e.history.mu.Lock()
	t := e.history.totals
	t.Statements, t.Cache = maps.Clone(t.Statements), maps.Clone(t.Cache)
	e.history.mu.Unlock()
	for _, p := range e.sessions.processes() {
		if t.Sessions++; p.queued {
			t.Waiting++
		} else if p.text != "" {
			t.Running++
		}
	}
	t.MemoryUsed, t.MemoryLimit, t.CacheBytes = e.budget.Used(), e.budget.Limit(), e.cache.Size()
	return t, nil
}
