package meter

import (
	"slices"
	"sync"
	"sync/atomic"
)

// maxWarnings bounds what one statement keeps.
const maxWarnings = 1000

// Meter collects what one statement uses. It is safe for concurrent use, and the zero Meter is ready.
type Meter struct {
	Memory *Memory

	FilesTotal     atomic.Int64 // files listed for the tables that were scanned
	FilesRead      atomic.Int64 // files from which data, and not only metadata, was read
	RowGroupsTotal atomic.Int64 // row groups in the files that partition values did not rule out
	RowGroupsRead  atomic.Int64 // row groups from which a data page was read
	PagesRead      atomic.Int64 // data pages decompressed
	RowsScanned    atomic.Int64 // rows that were decoded or tested, before filters
	RowsRejected   atomic.Int64 // bad records that were skipped
	BytesRead      atomic.Int64 // bytes fetched from sources, metadata included
	Requests       atomic.Int64 // listing and read calls made to sources
	SpilledBytes   atomic.Int64
	SplitsTotal    atomic.Int64 // splits of the scans that have started
	SplitsDone     atomic.Int64
	RowsWritten    atomic.Int64 // rows that have reached a file, which may yet be discarded
	BytesWritten   atomic.Int64

	mu       sync.Mutex
	warnings []string
	tallies  map[string]int64
}

// Warn records a warning, once.
func (m *Meter) Warn(message string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.warnings) < maxWarnings && !slices.Contains(m.warnings, message) {
		m.warnings = append(m.warnings, message)
	}
}

// Warnings returns the warnings so far.
func (m *Meter) Warnings() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.warnings)
}

// Restart forgets what an abandoned attempt found. The work that it did still counts.
func (m *Meter) Restart() {
	for _, count := range []*atomic.Int64{&m.FilesTotal, &m.FilesRead, &m.RowGroupsTotal, &m.RowGroupsRead, &m.RowsRejected, &m.SplitsTotal, &m.SplitsDone, &m.RowsWritten, &m.BytesWritten} {
		count.Store(0)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.warnings, m.tallies = nil, nil
}
