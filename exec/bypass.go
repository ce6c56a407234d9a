package exec

import (
	"github.com/lakesql/lakesql/exec/internal/spill"
	"github.com/lakesql/lakesql/exec/internal/width"
	"github.com/lakesql/lakesql/vector"
)

// bypass decides when a worker's table is not worth filling: most rows would be hashed into it only
// to leave as states, which are larger than they were. A trial lasts until the table is emptied.
type bypass struct {
	backoff
	scatterer *spill.Scatterer
	// widest bounds the arguments of a row that passes by. A long text that is only counted, say, is far larger than its state.
	widest int64
}

func (p *bypass) takes(args []*vector.Vector, rows int) bool {
	if p.left > 0 && width.PerRow(args, rows) > p.widest {
		p.tried += rows
		return false
	}
	return p.rests(rows)
}

// decide is told how many groups the table held when it was emptied, and the bytes of their states.
func (p *bypass) decide(groups int, stateBytes int64) {
	p.widest = 2 * stateBytes / int64(groups)
	p.endTrial(groups)
}
