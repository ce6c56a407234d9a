package exec

import "github.com/lakesql/lakesql/exec/internal/spill"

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
}

func (p *bypass) takes(rows int) bool {
	if p.left > 0 {
		p.left -= rows
		return true
	}
	p.grouped += rows
	return false
}

// decide is told how many groups the table held when it was emptied.
func (p *bypass) decide(groups int) {
	if 4*groups > 3*p.grouped {
		p.tablefuls = min(max(4*p.tablefuls, 4), longestBypass)
	} else {
		p.tablefuls = 0
	}
	p.left, p.grouped = p.tablefuls*p.grouped, 0
}
