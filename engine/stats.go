package engine

import (
	"context"
	"strings"
	"time"

	"github.com/lakesql/lakesql/meter"
)

// Stats says what a statement used.
type Stats struct {
	// Cache is "off", "miss", "hit", or "partial" if it had the work for some files.
	Cache string
	// View names the materialized views that answered, with commas between them.
	View                          string
	FilesTotal, FilesRead         int64
	RowGroupsTotal, RowGroupsRead int64
	PagesRead                     int64
	RowsScanned, RowsRejected     int64
	BytesRead, Requests           int64
	PeakMemory, SpilledBytes      int64
	// Elapsed includes Queued, the wait that the option max_running caused.
	Elapsed, Queued time.Duration
	Warnings        []string
	// Tallies counts the rows for each label that tally() was given.
	Tallies map[string]int64
	// Withheld says that the counts are left at 0, since they would tell of rows or columns that the user may not see.
	Withheld bool
}

// Progress says how far a running statement is. SplitsTotal grows as further scans start.
type Progress struct {
	SplitsDone, SplitsTotal int64
	RowsScanned, BytesRead  int64
	Elapsed                 time.Duration
	// RowsWritten and BytesWritten count what a COPY, or a change to a stored table, has put in files so far.
	RowsWritten, BytesWritten int64
}

type (
	statsKey    struct{}
	progressKey struct{}
)

// WithStats returns a context that has observe called when a statement that runs under it ends.
func WithStats(ctx context.Context, observe func(Stats)) context.Context {
	return context.WithValue(ctx, statsKey{}, observe)
}

// WithProgress returns a context that has observe called, from another goroutine, about ten times a second while a statement runs, and once as it ends.
func WithProgress(ctx context.Context, observe func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, observe)
}

// stats are the statement's as its user may see them.
func (st *statement) stats() Stats {
	s := st.usedStats()
	if s.Withheld {
		s = Stats{Cache: s.Cache, View: s.View, Elapsed: s.Elapsed, Queued: s.Queued, Withheld: true}
	}
	s.Warnings = st.warnings()
	return s
}

// warnings are the statement's as its user may see them. st may be nil.
func (st *statement) warnings() []string {
	if st == nil {
		return nil
	}
	warnings := st.meter.Warnings()
	if len(warnings) > 0 && st.withheld.Load() {
		warnings = []string{"there are warnings about data that this user may not see in full; an admin sees them by running the statement"}
	}
	return append(warnings, st.notes.Warnings()...)
}

func (st *statement) usedStats() Stats {
	m, elapsed := &st.meter, st.elapsed
	if elapsed == 0 {
		elapsed = time.Since(st.started)
	}
	return Stats{
		Cache: st.cacheStatus, View: strings.Join(st.viewsUsed, ", "), FilesTotal: m.FilesTotal.Load(), FilesRead: m.FilesRead.Load(),
		RowGroupsTotal: m.RowGroupsTotal.Load(), RowGroupsRead: m.RowGroupsRead.Load(), PagesRead: m.PagesRead.Load(),
		RowsScanned: m.RowsScanned.Load(), RowsRejected: m.RowsRejected.Load(), BytesRead: m.BytesRead.Load(), Requests: m.Requests.Load(),
		PeakMemory: m.Memory.Peak(), SpilledBytes: m.SpilledBytes.Load(), Elapsed: elapsed,
		Queued: time.Duration(st.queued.Load()), Tallies: m.Tallies(), Withheld: st.withheld.Load(),
	}
}

type namedCount struct {
	name  string
	value int64
}

// countColumns are the names of counts, for newListing.
const countColumns = "files_total# files_read# row_groups_total# row_groups_read# pages_read# rows_scanned# rows_rejected# bytes_read# requests# peak_memory# spilled_bytes#"

func (s Stats) counts() []namedCount {
	values := []int64{s.FilesTotal, s.FilesRead, s.RowGroupsTotal, s.RowGroupsRead, s.PagesRead, s.RowsScanned, s.RowsRejected, s.BytesRead, s.Requests, s.PeakMemory, s.SpilledBytes}
	counts := make([]namedCount, len(values))
	for i, name := range strings.Fields(countColumns) {
		counts[i] = namedCount{strings.TrimSuffix(name, "#"), values[i]}
	}
	return counts
}

const progressInterval = 100 * time.Millisecond

// reportProgress calls the context's observer, if it has one, until stop is called, and once more then.
func (st *statement) reportProgress() (stop func()) {
	observe, ok := st.ctx.Value(progressKey{}).(func(Progress))
	if !ok {
		return func() {}
	}
	ticker, stopped, done := time.NewTicker(progressInterval), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		defer ticker.Stop()
		for running := true; running; {
			select {
			case <-ticker.C:
			case <-stopped:
				running = false
			}
			m := &st.meter
			if st.withheld.Load() {
				m = &meter.Meter{}
			}
			observe(Progress{m.SplitsDone.Load(), m.SplitsTotal.Load(), m.RowsScanned.Load(), m.BytesRead.Load(), time.Since(st.started), m.RowsWritten.Load(), m.BytesWritten.Load()})
		}
	}()
	return func() {
		close(stopped)
		<-done
	}
}
