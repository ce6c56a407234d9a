package window

import (
	"github.com/lakesql/lakesql/internal/aggregate"
	"github.com/lakesql/lakesql/vector"
)

const (
	fanout = 16
	// collectedRows bounds the rows that are held at once for an aggregate that keeps its values.
	collectedRows = 1 << 16
)

// frameAggregate computes an aggregate over each row's frame.
//
// State i of level 0 stands for the 16 rows from 16*i, a state of level 1 for 16 of
// those, and so on. Any frame is then a few rows and states at each end. An
// aggregate whose state is all its values gains nothing from that, and reads the rows.
type frameAggregate struct {
	f      *aggregate.Func
	args   []*vector.Vector
	filter *vector.Vector
	frames *framer
	rows   int
	check  func() error

	levels []*vector.Vector
	// lastFrame and lastResult spare the work for rows that share a frame, even across calls.
	lastFrame  frame
	lastResult *vector.Vector

	// values has a result for each run of places with one frame, and picks has each place's run.
	// If all places have lastFrame, values stays empty.
	values vector.Vector
	picks  []int32

	groups, members []int32
	gathered        []vector.Vector
	results         vector.Vector
}

func (a *frameAggregate) usesTree() bool {
	return a.f.State.Class() != vector.ListClass && a.f.State.Class() != vector.BytesClass
}

// compute gives rows that share a frame the same bytes or elements, since a copy for each would be quadratic.
func (a *frameAggregate) compute(out *vector.Vector, places []place) error {
	var waiting []frame
	size, previous := 0, a.lastFrame
	a.values.Reset(a.f.Result, 0)
	a.picks = a.picks[:0]
	finish := func() error {
		if err := a.aggregate(waiting); err != nil {
			return err
		}
		a.values.Append(&a.results)
		a.lastFrame, a.lastResult = waiting[len(waiting)-1], a.results.Slice(len(waiting)-1, len(waiting))
		waiting, size = waiting[:0], 0
		return nil
	}
	for i := range places {
		f, err := a.frames.frameOf(&places[i])
		if err != nil {
			return err
		}
		if known := a.values.Len + len(waiting); f != previous || known == 0 && a.lastResult == nil {
			if known == 0 && i > 0 {
				a.values.Append(a.lastResult)
			}
			waiting, previous, size = append(waiting, f), f, size+int(max(f[0].to, f[2].to)-f[0].from)
		}
		a.picks = append(a.picks, int32(max(a.values.Len+len(waiting)-1, 0)))
		if size > collectedRows && !a.usesTree() {
			if err := finish(); err != nil {
				return err
			}
		}
	}
	if len(waiting) > 0 {
		if err := finish(); err != nil {
			return err
		}
	}
	if a.values.Len == 0 {
		out.Gather(a.lastResult, a.picks)
	} else {
		out.Gather(&a.values, a.picks)
	}
	return nil
}

// aggregate sets a.results to the result for each frame.
func (a *frameAggregate) aggregate(frames []frame) error {
	accumulator := a.f.New()
	accumulator.Grow(len(frames))
	spans := make([]span, len(frames))
	for part := range len(frame{}) {
		for i, f := range frames {
			spans[i] = f[part]
		}
		if err := a.addSpans(accumulator, spans, -1); err != nil {
			return err
		}
	}
	a.results.Reset(a.f.Result, len(frames))
	return accumulator.Results(&a.results, 0)
}

// addSpans adds span i to group i, from left to right. The spans count the states of a level, or rows at level -1.
func (a *frameAggregate) addSpans(accumulator aggregate.Accumulator, spans []span, level int) error {
	heads, middles, tails := make([]span, len(spans)), make([]span, len(spans)), make([]span, len(spans))
	climbs := false
	for i, s := range spans {
		if whole := (span{(s.from + fanout - 1) / fanout, s.to / fanout}); whole.from < whole.to && a.usesTree() {
			heads[i], middles[i], tails[i] = span{s.from, whole.from * fanout}, whole, span{whole.to * fanout, s.to}
			climbs = true
		} else {
			heads[i] = s
		}
	}
	if err := a.addMembers(accumulator, heads, level); err != nil || !climbs {
		return err
	}
	if len(a.levels) == level+1 {
		if err := a.addLevel(); err != nil {
			return err
		}
	}
	if err := a.addSpans(accumulator, middles, level+1); err != nil {
		return err
	}
	return a.addMembers(accumulator, tails, level)
}

func (a *frameAggregate) addLevel() error {
	below, count := len(a.levels)-1, a.rows/fanout
	if below >= 0 {
		count = a.levels[below].Len / fanout
	}
	spans := make([]span, count)
	for i := range spans {
		spans[i] = span{int32(i * fanout), int32((i + 1) * fanout)}
	}
	accumulator, states := a.f.New(), &vector.Vector{}
	accumulator.Grow(count)
	if err := a.addMembers(accumulator, spans, below); err != nil {
		return err
	}
	states.Reset(a.f.State, count)
	accumulator.States(states, 0)
	a.levels = append(a.levels, states)
	return nil
}

func (a *frameAggregate) addMembers(accumulator aggregate.Accumulator, spans []span, level int) error {
	filtered := level < 0 && a.filter != nil
	for group, s := range spans {
		for member := s.from; member < s.to; member++ {
			if filtered {
				if passes, null := intAt(a.filter, member); null || passes == 0 {
					continue
				}
			}
			if a.groups, a.members = append(a.groups, int32(group)), append(a.members, member); len(a.groups) == vector.BatchSize {
				if err := a.flush(accumulator, level); err != nil {
					return err
				}
			}
		}
	}
	return a.flush(accumulator, level)
}

func (a *frameAggregate) flush(accumulator aggregate.Accumulator, level int) error {
	groups, members := a.groups, a.members
	if a.groups, a.members = groups[:0], members[:0]; len(groups) == 0 {
		return nil
	}
	if err := a.check(); err != nil {
		return err
	}
	if a.gathered == nil {
		a.gathered = make([]vector.Vector, 2*len(a.args)+1)
	}
	if level >= 0 {
		states := &a.gathered[2*len(a.args)]
		states.Gather(a.levels[level], members)
		return accumulator.Merge(groups, states)
	}
	args := make([]*vector.Vector, len(a.args))
	for i, v := range a.args {
		a.gathered[2*i].Gather(v, members)
		args[i] = a.gathered[2*i].Flat(&a.gathered[2*i+1])
	}
	return accumulator.Update(groups, args)
}
