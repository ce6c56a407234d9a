package exec

import (
	"bytes"
	"sync"
	"sync/atomic"

	"github.com/lakesql/lakesql/exec/internal/spill"
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/vector"
)

// rowsPerRun bounds a run even if memory allows more, so that sorting it stays near the cache and can be canceled.
const rowsPerRun = 1 << 17

// sorting is what the workers of one sort share. Each sorts its rows in runs, which are then
// merged. A stored row is the payload followed by its encoded key.
type sorting struct {
	*query
	types  []vector.Type
	orders []keys.Order
	top    int
	// cutoff is a value of the first key that enough rows have reached, so that any row beyond it is not among the top.
	cutoff atomic.Pointer[vector.Vector]

	mu   sync.Mutex
	runs []*spill.Buffer
}

func (q *query) sort(n *plan.Sort, out sink) error {
	columns := n.Input.Columns()
	positions := make([]int, len(columns))
	for i := range positions {
		positions[i] = i
	}
	return q.sorted(n.Input, plan.Refs(columns), n.Keys, n.Top, nil, picking(positions, out))
}

// sorted gives out the values of payload and the encoded key for each row of input, in order.
// If top is positive, rows after that many may be missing. sift, if given, sees the payload and the keys first.
func (q *query) sorted(input plan.Node, payload []*plan.Expr, by []plan.SortKey, top int64, sift func(sink) sink, out sink) error {
	s := &sorting{query: q}
	exprs := append([]*plan.Expr(nil), payload...)
	for _, e := range payload {
		s.types = append(s.types, e.Type)
	}
	s.types = append(s.types, vector.Blob.Type())
	for _, key := range by {
		exprs, s.orders = append(exprs, key.Expr), append(s.orders, key.Order)
	}
	var filters []runtimeFilter
	if top > 0 && top < rowsPerRun/2 {
		if s.top = int(top); by[0].Expr.Op == plan.Ref && !by[0].Expr.Type.IsNested() {
			filters = []runtimeFilter{s.cutoffFilter(input, by[0].Expr)}
		}
	}
	var builders perWorker[runBuilder]
	defer func() {
		for _, b := range builders.all {
			b.claim.Release()
		}
		for _, run := range s.runs {
			run.Free()
		}
	}()
	collect := sink(func(w *worker) consumer { return collecting(builders.get(w, s.newBuilder).push) })
	if sift != nil {
		collect = sift(collect)
	}
	err := q.run(input, filters, q.computing(exprs, input.Columns(), collect))
	if err != nil {
		return err
	}
	err = q.each(len(builders.all), discard, func(i int, _ pushFunc) error {
		defer builders.all[i].release()
		return builders.all[i].storeRun()
	})
	if err != nil {
		return err
	}
	return s.merge(out)
}

// runBuilder collects one worker's rows.
type runBuilder struct {
	*sorting
	rows, spare *vector.Batch
	firstKey    *vector.Vector // kept only for a top
	sorter      keys.Sorter
	claim       *spill.Claim
	within      func(*vector.Vector, int) []int32
	candidates  subset
	// lastKey is the encoded key of the last row of the top so far. It settles ties in the first key.
	lastKey []byte
	encoded vector.Vector
	before  []int32
	winners subset
}

func (s *sorting) newBuilder() *runBuilder {
	return &runBuilder{sorting: s, rows: vector.NewBatch(s.types), claim: s.store.NewClaim("a sort"), within: s.newCutoffSelector()}
}

func (r *runBuilder) release() {
	r.rows, r.spare, r.firstKey, r.sorter = vector.NewBatch(r.types), nil, nil, keys.Sorter{}
	r.claim.Release()
}

// push takes a batch of the payload and then the keys.
func (r *runBuilder) push(b *vector.Batch) error {
	payload := len(r.types) - 1
	if r.top > 0 {
		if b = r.beforeLastKey(r.candidates.of(b, r.within(b.Columns[payload], b.Len))); b.Len == 0 {
			return nil
		}
		if r.firstKey == nil {
			r.firstKey = vector.New(b.Columns[payload].Type)
		}
		r.firstKey.Append(b.Columns[payload])
	}
	for i, v := range r.rows.Columns[:payload] {
		v.Append(b.Columns[i])
	}
	keys.Encode(r.rows.Columns[payload], b.Columns[payload:], r.orders, b.Len)
	if r.rows.Len += b.Len; r.top > 0 && r.rows.Len >= 2*r.top {
		r.keepTop()
	}
	fits, err := r.claim.Try(r.rows.Size()*int64(1+keys.Bit(r.top > 0)) + keys.SortBytesPerRow*int64(r.rows.Len))
	if err != nil || fits && r.rows.Len < rowsPerRun && !r.env.AlwaysSpill {
		return err
	}
	if err = r.storeRun(); !fits {
		r.release()
	}
	return err
}

func (r *runBuilder) beforeLastKey(b *vector.Batch) *vector.Batch {
	if r.lastKey == nil || b.Len == 0 {
		return b
	}
	r.encoded.Reset(vector.Blob.Type(), 0)
	keys.Encode(&r.encoded, b.Columns[len(r.types)-1:], r.orders, b.Len)
	r.before = r.before[:0]
	for row := range b.Len {
		if bytes.Compare(r.encoded.BytesAt(row), r.lastKey) < 0 {
			r.before = append(r.before, int32(row))
		}
	}
	return r.winners.of(b, r.before)
}

func (r *runBuilder) order() []int32 {
	order := r.sorter.Sort(r.rows.Columns[len(r.types)-1])
	if r.top > 0 && len(order) > r.top {
		return order[:r.top]
	}
	return order
}

func (r *runBuilder) keepTop() {
	order := r.order()
	if r.spare == nil {
		r.spare = vector.NewBatch(r.types)
	}
	r.spare.Clear()
	r.spare.AppendRows(r.rows, order)
	r.rows, r.spare = r.spare, r.rows
	r.lastKey = append(r.lastKey[:0], r.rows.Columns[len(r.types)-1].BytesAt(r.top-1)...)
	kept := vector.New(r.firstKey.Type)
	kept.AppendRows(r.firstKey, order)
	if r.firstKey = kept; !kept.IsNull(r.top - 1) {
		r.cutoff.Store(vector.Constant(kept.Value(r.top-1), 1))
	}
}

func (r *runBuilder) storeRun() error {
	if r.rows.Len == 0 {
		return nil
	}
	run := r.store.NewBuffer(r.types)
	r.mu.Lock()
	r.runs = append(r.runs, run)
	r.mu.Unlock()
	writer := run.NewWriter()
	for order := r.order(); len(order) > 0; order = order[min(len(order), rowsPerTask):] {
		if err := writer.AppendRows(r.rows, order[:min(len(order), rowsPerTask)]); err != nil {
			return err
		}
		if err := r.check(); err != nil {
			return err
		}
	}
	r.rows.Clear()
	r.firstKey = nil
	return writer.Flush()
}
