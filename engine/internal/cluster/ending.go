package cluster

import (
	"sync/atomic"

	"github.com/lakesql/lakesql/meter"
)

// ending is what some tasks used. It travels with their rows, so a task that ran twice counts once here too.
type ending struct {
	Counts   []int64
	Shuffled int64
	Warnings []string
	Tallies  map[string]int64
	// Broadcast says that every task gets this ending.
	Broadcast bool
	// Surveys is the checksum of those by which the rows were dealt, or 0. Every receiver is told it.
	Surveys uint32
}

// counters leaves out the totals, which the client has counted in choosing the splits.
func counters(m *meter.Meter) []*atomic.Int64 {
	return []*atomic.Int64{&m.FilesRead, &m.RowGroupsRead, &m.PagesRead, &m.RowsScanned, &m.RowsRejected, &m.BytesRead, &m.Requests, &m.SpilledBytes, &m.RowsWritten, &m.BytesWritten}
}

func endingOf(m *meter.Meter, in *inbox) ending {
	e := ending{Shuffled: in.shuffled, Surveys: in.surveys, Warnings: m.Warnings(), Tallies: m.Tallies()}
	for _, counter := range counters(m) {
		e.Counts = append(e.Counts, counter.Load())
	}
	return e
}

func (e *ending) addTo(m *meter.Meter) error {
	for i, counter := range counters(m)[:len(e.Counts)] {
		counter.Add(e.Counts[i])
	}
	for _, warning := range e.Warnings {
		m.Warn(warning)
	}
	for label, n := range e.Tallies {
		if err := m.Tally(label, n); err != nil {
			return err
		}
	}
	return nil
}
