package exec

import (
	"github.com/lakesql/lakesql/exec/internal/spill"
	"github.com/lakesql/lakesql/internal/aggregate"
	"github.com/lakesql/lakesql/internal/eval"
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/vector"
)

// groupsPerWorker is the size at which a worker's table is emptied into partitions even if memory allows more.
const groupsPerWorker = 1 << 18

// groupTable is one worker's groups and their states.
type groupTable struct {
	*aggregation
	level        int
	grouper      *keys.Grouper // nil without keys
	accumulators []aggregate.Accumulator
	claim        *spill.Claim
	parts        *spill.Partitions
	scatterer    *spill.Scatterer // set once the table has been emptied
	bypass       bypass

	zeros, picked []int32
	args          []*vector.Vector
	scratch       []vector.Vector
	isTrue        *eval.Condition
}

func (a *aggregation) newTable(parts *spill.Partitions, level int) *groupTable {
	t := &groupTable{aggregation: a, level: level, parts: parts, claim: a.store.NewClaim("an aggregate")}
	t.release()
	return t
}

// release forgets all groups and gives their memory back.
func (t *groupTable) release() {
	if len(t.keyTypes) > 0 {
		t.grouper = keys.NewGrouper(t.keyTypes)
	}
	t.accumulators = make([]aggregate.Accumulator, len(t.feeds))
	for i, feed := range t.feeds {
		t.accumulators[i] = feed.Func.New()
		t.accumulators[i].Grow(t.len())
	}
	t.claim.Release()
}

// clear forgets all groups, and keeps their memory for the next.
func (t *groupTable) clear() {
	t.grouper.Clear()
	for i, accumulator := range t.accumulators {
		if reusable, ok := accumulator.(aggregate.Clearer); ok {
			reusable.Clear()
		} else {
			t.accumulators[i] = t.feeds[i].Func.New()
		}
	}
}

func (t *groupTable) len() int {
	if t.grouper == nil {
		return 1
	}
	return t.grouper.Len()
}

// groupsOf returns the group of each row of a batch that starts with the keys.
func (t *groupTable) groupsOf(b *vector.Batch) []int32 {
	if t.grouper == nil {
		if len(t.zeros) < b.Len {
			t.zeros = make([]int32, b.Len)
		}
		return t.zeros[:b.Len]
	}
	groups := t.grouper.Insert(b.Columns[:len(t.keyTypes)], b.Len)
	for _, accumulator := range t.accumulators {
		accumulator.Grow(t.len())
	}
	return groups
}

func (t *groupTable) seed(seeds [][]vector.Value) {
	for _, seed := range seeds {
		b := &vector.Batch{Len: 1}
		for _, value := range seed {
			b.Columns = append(b.Columns, vector.Constant(value, 1))
		}
		t.groupsOf(b)
	}
}

// update takes a batch of the aggregation's inputs.
func (t *groupTable) update(b *vector.Batch) error {
	if t.bypass.takes(b.Columns[len(t.keyTypes):], b.Len) {
		if t.bypass.scatterer == nil {
			t.bypass.scatterer = t.rowParts.NewScatterer()
		}
		return t.bypass.scatterer.Append(b, b.Columns[:len(t.keyTypes)])
	}
	groups, rest := t.groupsOf(b), b.Columns[len(t.keyTypes):]
	for i, feed := range t.feeds {
		n := len(feed.Args)
		var filter *vector.Vector
		if feed.Filter != nil {
			filter = rest[n]
		}
		if err := t.feed(t.accumulators[i], feed.Phase, groups, rest[:n], filter); err != nil {
			return err
		}
		rest = rest[n+keys.Bit(filter != nil):]
	}
	return t.makeRoom()
}

func (t *groupTable) feed(accumulator aggregate.Accumulator, phase plan.Phase, groups []int32, args []*vector.Vector, filter *vector.Vector) error {
	if len(t.scratch) < 2*len(args) {
		t.scratch = make([]vector.Vector, 2*len(args))
	}
	t.args = append(t.args[:0], args...)
	if filter != nil {
		if column := (plan.Column{Type: filter.Type}); t.isTrue == nil {
			t.isTrue = eval.NewCondition([]*plan.Expr{column.Ref()}, []plan.Column{column})
		}
		rows, err := t.isTrue.Select(&vector.Batch{Len: len(groups), Columns: []*vector.Vector{filter}})
		if err != nil || len(rows) == 0 {
			return err
		}
		t.picked = keys.Resize(t.picked, len(rows))
		for i, row := range rows {
			t.picked[i] = groups[row]
		}
		groups = t.picked
		for i, v := range args {
			t.args[i] = &t.scratch[2*i+1]
			t.args[i].Gather(v, rows)
		}
	}
	for i, v := range t.args {
		t.args[i] = v.Flat(&t.scratch[2*i])
	}
	if phase.TakesStates() {
		return accumulator.Merge(groups, t.args[0])
	} else if whole, ok := accumulator.(aggregate.WholeUpdater); ok && t.grouper == nil && whole.UpdateWhole(t.args, len(groups)) {
		return nil
	}
	return accumulator.Update(groups, t.args)
}

// mergeStates takes a flat batch of keys and states.
func (t *groupTable) mergeStates(b *vector.Batch) error {
	groups := t.groupsOf(b)
	for i, accumulator := range t.accumulators {
		if err := accumulator.Merge(groups, b.Columns[len(t.keyTypes)+i]); err != nil {
			return err
		}
	}
	return t.check()
}

// makeRoom accounts for the table's memory, and empties it into the partitions if it is too large.
func (t *groupTable) makeRoom() error {
	var stateBytes int64
	for _, accumulator := range t.accumulators {
		stateBytes += accumulator.Size()
	}
	if t.grouper == nil {
		return t.claim.Need(stateBytes)
	}
	size := stateBytes + t.grouper.Size()
	if t.level >= spill.MaxLevel || t.level > 0 && t.len() == 1 {
		return t.claim.Need(size)
	}
	// Growing doubles a table, and for a moment the old one is still there.
	fits, err := t.claim.Try(size + size/2)
	if err != nil || fits && (t.level > 0 || t.len() < groupsPerWorker && !t.env.AlwaysSpill) {
		return err
	}
	if err := t.empty(); err != nil {
		return err
	}
	if t.level == 0 && t.rowParts != nil {
		t.bypass.decide(t.len(), stateBytes)
	}
	if fits {
		t.clear()
	} else {
		t.release()
	}
	return nil
}

func (t *groupTable) empty() error {
	if t.scatterer == nil {
		t.scatterer = t.parts.NewScatterer()
	}
	return t.eachState(func(b *vector.Batch) error {
		if err := t.check(); err != nil {
			return err
		}
		return t.scatterer.Append(b, b.Columns[:len(t.keyTypes)])
	})
}

// close moves all that the table has into the partitions.
func (t *groupTable) close() error {
	if err := t.empty(); err != nil {
		return err
	}
	if t.release(); t.bypass.scatterer != nil {
		if err := t.bypass.scatterer.Flush(); err != nil {
			return err
		}
	}
	return t.scatterer.Flush()
}

// eachBatch pushes the groups' keys, followed by columns of the given types that fill sets.
func (t *groupTable) eachBatch(types []vector.Type, fill func(column int, out *vector.Vector, first int) error, push pushFunc) error {
	b := vector.NewBatch(types)
	for first := 0; first < t.len(); first += b.Len {
		b.Len = min(t.len()-first, vector.BatchSize)
		for i := range b.Columns {
			if i < len(t.keyTypes) {
				b.Columns[i] = t.grouper.Keys.Columns[i].Slice(first, first+b.Len)
				continue
			}
			b.Columns[i].Reset(types[i], b.Len)
			if err := fill(i-len(t.keyTypes), b.Columns[i], first); err != nil {
				return err
			}
		}
		if err := push(b); err != nil {
			return err
		}
	}
	return nil
}

func (t *groupTable) eachState(push pushFunc) error {
	return t.eachBatch(t.stateTypes, func(feed int, out *vector.Vector, first int) error {
		t.accumulators[feed].States(out, first)
		return nil
	}, push)
}

func (t *groupTable) emit(push pushFunc) error {
	return t.eachBatch(plan.Types(t.node.Columns()), func(call int, out *vector.Vector, first int) error {
		accumulator := t.accumulators[t.feedOf[call]]
		if t.node.Calls[call].Phase.GivesState() {
			accumulator.States(out, first)
			return nil
		}
		return accumulator.Results(out, first)
	}, push)
}
