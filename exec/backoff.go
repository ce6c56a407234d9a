package exec

// longestRest is the most trials' worth of rows that pass a step by before it is tried again.
const longestRest = 64

// backoff decides when a step that is there to shrink the rows is not worth its cost.
// Data changes, so the step is tried again now and then, ever less often.
type backoff struct {
	tried  int // rows that the step has taken in this trial
	left   int // rows still to pass it by
	trials int
}

// rests reports whether some rows pass the step by. If not, they count for its trial.
func (p *backoff) rests(rows int) bool {
	if p.left > 0 {
		p.left -= rows
		return true
	}
	p.tried += rows
	return false
}

// endTrial is told how many rows were left of those that the step took.
func (p *backoff) endTrial(remaining int) {
	if 4*remaining > 3*p.tried {
		p.trials = min(max(4*p.trials, 4), longestRest)
	} else {
		p.trials = 0
	}
	p.left, p.tried = p.trials*p.tried, 0
}
