package meter

import (
	"maps"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
)

const (
	maxLabels     = 1000
	maxLabelBytes = 256
)

// Tally counts n more rows for a label, which it copies.
func (m *Meter) Tally(label string, n int64) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.tallies[label]; !known && (len(m.tallies) == maxLabels || len(label) > maxLabelBytes) {
		return sqlerr.New(sqlerr.Limit, "tally takes at most %d labels of %d bytes", maxLabels, maxLabelBytes)
	} else if m.tallies == nil {
		m.tallies = map[string]int64{}
	}
	m.tallies[strings.Clone(label)] += n // assignment replaces the key too
	return nil
}

// Tallies returns the counts so far.
func (m *Meter) Tallies() map[string]int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.tallies)
}
