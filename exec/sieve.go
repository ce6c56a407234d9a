package exec

import (
	"bytes"

	"github.com/lakesql/lakesql/exec/internal/spill"
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/vector"
)

const (
	// rowsPerTrial is how many rows show whether a sieve drops enough of them.
	rowsPerTrial  = 1 << 16
	maxSieveBytes = 32 << 20
	sliceBytes    = 24
)

// sieve drops, before they are sorted, the rows that cannot rank among a window's Top: those for which
// one worker has seen that many strictly earlier keys in the same partition. It may forget and keep more.
type sieve struct {
	top, payload int
	types        []vector.Type // of the partition keys
	orders       []keys.Order
	claim        *spill.Claim

	partitions *keys.Grouper
	leaders    []leaders // by partition
	bytes      int64     // of leaders

	backoff backoff
	kept    int // in this trial
	encoded vector.Vector
	rows    []int32
	passed  subset
}

// sortedLeaders is sorted, with a sieve before each worker's sort.
func (q *query) sortedLeaders(n *plan.Window, payload []*plan.Expr, by []plan.SortKey, out sink) error {
	var sieves perWorker[sieve]
	defer func() {
		for _, s := range sieves.all {
			s.claim.Release()
		}
	}()
	return q.sorted(n.Input, payload, by, 0, func(collect sink) sink {
		return func(w *worker) consumer {
			s, next := sieves.get(w, func() *sieve { return q.newSieve(n, len(payload)) }), collect(w)
			return collecting(func(b *vector.Batch) error {
				b, err := s.sift(b)
				if err != nil || b.Len == 0 {
					return err
				}
				return next.push(b)
			})
		}
	}, out)
}

// newSieve is for batches of some payload columns, the partition keys and then the order keys.
func (q *query) newSieve(n *plan.Window, payload int) *sieve {
	s := &sieve{top: int(n.Top), payload: payload, claim: q.store.NewClaim("a window")}
	for _, e := range n.Partition {
		s.types = append(s.types, e.Type)
	}
	for _, key := range n.Order {
		s.orders = append(s.orders, key.Order)
	}
	s.forget()
	return s
}

func (s *sieve) forget() {
	s.partitions, s.leaders, s.bytes = keys.NewGrouper(s.types), nil, 0
	s.claim.Release()
}

func (s *sieve) partitionsOf(columns []*vector.Vector, n int) (numbers []int32, count int) {
	if len(columns) == 0 {
		return make([]int32, n), 1
	}
	numbers = s.partitions.Insert(columns, n)
	return numbers, s.partitions.Len()
}

func (s *sieve) sift(b *vector.Batch) (*vector.Batch, error) {
	if s.backoff.rests(b.Len) {
		return b, nil
	}
	by := b.Columns[s.payload:]
	partitionOf, partitions := s.partitionsOf(by[:len(s.types)], b.Len)
	for len(s.leaders) < partitions {
		s.leaders, s.bytes = append(s.leaders, nil), s.bytes+2*sliceBytes
	}
	s.encoded.Reset(vector.Blob.Type(), 0)
	keys.Encode(&s.encoded, by[len(s.types):], s.orders, b.Len)
	// The second pass lets later rows of the batch beat earlier ones, as they do when the newest of a log are wanted.
	s.rows = s.rows[:0]
	for row, p := range partitionOf {
		if key := s.encoded.BytesAt(row); s.leaders[p].admits(key, s.top) {
			s.bytes += s.leaders[p].add(key, s.top)
			s.rows = append(s.rows, int32(row))
		}
	}
	still := s.rows[:0]
	for _, row := range s.rows {
		if s.leaders[partitionOf[row]].admits(s.encoded.BytesAt(int(row)), s.top) {
			still = append(still, row)
		}
	}
	return s.passed.of(b, still), s.review(len(still))
}

func (s *sieve) review(kept int) error {
	size := s.bytes + s.partitions.Size()
	fits, err := s.claim.Try(min(size, maxSieveBytes))
	if fits = fits && size <= maxSieveBytes; !fits {
		s.forget()
	}
	if s.kept += kept; !fits || s.backoff.tried >= rowsPerTrial {
		s.backoff.endTrial(s.kept)
		s.kept = 0
	}
	return err
}

// leaders holds the earliest encoded keys of a partition. Once there are enough, it is a heap with the last of them first.
type leaders [][]byte

func (l leaders) admits(key []byte, top int) bool {
	return len(l) < top || bytes.Compare(key, l[0]) <= 0
}

// add takes a key that l admits, and returns the bytes by which l has grown.
func (l *leaders) add(key []byte, top int) int64 {
	if len(*l) < top {
		if *l = append(*l, bytes.Clone(key)); len(*l) == top {
			for i := top / 2; i >= 0; i-- {
				l.sink(i)
			}
		}
		return int64(2*sliceBytes + len(key))
	}
	last := &(*l)[0]
	before := cap(*last)
	*last = append((*last)[:0], key...)
	grown := cap(*last) - before
	l.sink(0)
	return int64(grown)
}

func (l leaders) sink(i int) {
	for child := 2*i + 1; child < len(l); i, child = child, 2*child+1 {
		if child+1 < len(l) && bytes.Compare(l[child+1], l[child]) > 0 {
			child++
		}
		if bytes.Compare(l[i], l[child]) >= 0 {
			return
		}
		l[i], l[child] = l[child], l[i]
	}
}
