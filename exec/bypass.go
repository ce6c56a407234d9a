package exec

import (
	"github.com/lakesql/lakesql/exec/internal/spill"
	"github.com/lakesql/lakesql/exec/internal/width"
	"github.com/lakesql/lakesql/vector"
)

// longestBypass is the most tablefuls of rows that pass a table by before it is tried again.
const longestBypass = 64

// bypass decides when a worker's table is not worth filling: most rows would be hashed into it only
// to leave as states, which are larger than they were. Data changes, so the table is tried again
// now and then, ever less often.
type bypass struct {
	scatterer *spill.Scatterer
	grouped   int // rows that the table has taken since it was emptied
	left      int // rows still to pass it by
	tablefuls int
	// widest bounds the arguments of a row that passes by. A long text that is only counted, say, is far larger than its state.
	widest int64
}

func (p *bypass) takes(args []*vector.Vector, rows int) bool {
	if p.left > 0 && width.PerRow(args, rows) <= p.widest {
		p.left -= rows
		return true
	}
	p.grouped += rows
	return false
}

// decide is told how many groups the table held when it was emptied, and the bytes of their states.
func (p *bypass) decide(groups int, stateBytes int64) {
	p.widest = 2 * stateBytes / int64(groups)
	if 4*groups > 3*p.grouped {
		p.tablefuls = min(max(4*p.tablefuls, 4), longestBypass)
	} else {
		p.tablefuls = 0
	}
	p.left, p.grouped = p.tablefuls*p.grouped, 0
}
