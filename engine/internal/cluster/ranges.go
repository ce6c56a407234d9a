package cluster

import (
	"cmp"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strings"

	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/vector"
)

// Sorted rows are dealt to tasks by ranges of their keys, so that the tasks' rows in turn are in order. Nobody knows
// the ranges until all rows are computed. So each task first sends its rows to itself and a sample of their keys to
// everyone, and in the next stage all tasks derive the same bounds from those samples and pass their rows on.

const (
	// allSamples are shared among the tasks, as long as each has minSamples.
	allSamples = 1 << 14
	minSamples = 64
	// maxSampleBytes cuts long keys. The start of a key divides the rows as well as a whole one, if less evenly.
	maxSampleBytes = 256
)

// ranging says how keys are ordered and where ranges may end.
type ranging struct {
	Orders []keys.Order
	// The rows that agree in the first Grouped keys are a group. One of up to WholeRows stays in one task.
	Grouped   int
	WholeRows int64
}

// sample is a row's key, of which the first GroupBytes are its group's.
type sample struct {
	Key        string
	GroupBytes int
}

// survey is what a task tells of its rows.
type survey struct {
	Rows    int64
	Samples []sample
	// Hashes is the sum over all keys, so that the surveys differ if a repeated task computes other keys.
	Hashes uint64
}

// ranger surveys or routes the rows of one task.
type ranger struct {
	*ranging
	task   int
	survey survey
	// room is the number of samples to keep.
	room   int
	random *rand.Rand
	// bounds has the first key of each task but the first.
	bounds []string

	hasher  keys.Hasher
	encoded *vector.Vector
}

func newRanger(r *ranging, task, tasks int) *ranger {
	random := rand.New(rand.NewPCG(uint64(task), 0)) // seeded, since a repeated task should draw the same sample
	return &ranger{ranging: r, task: task, room: max(minSamples, allSamples/tasks), random: random, encoded: vector.New(vector.Blob.Type())}
}

// encode ends each key with the task's number, so that a large run of equal keys can be divided too.
func (r *ranger) encode(b *vector.Batch) {
	r.encoded.Reset(vector.Blob.Type(), 0)
	task := vector.Constant(vector.Value{Type: vector.Int64.Type(), Int: int64(r.task)}, b.Len)
	keys.Encode(r.encoded, append(slices.Clip(b.Columns), task), append(slices.Clip(r.Orders), keys.Order{}), b.Len)
}

// observe keeps a uniform sample of the keys that it has seen.
func (r *ranger) observe(b *vector.Batch) {
	s := &r.survey
	for row, hash := range r.hasher.Hash(b.Columns, b.Len) {
		s.Rows, s.Hashes = s.Rows+1, s.Hashes+hash
		if len(s.Samples) < r.room {
			s.Samples = append(s.Samples, r.sampleOf(b.Slice(row, row+1)))
		} else if at := r.random.Int64N(s.Rows); at < int64(r.room) {
			s.Samples[at] = r.sampleOf(b.Slice(row, row+1))
		}
	}
}

func (r *ranger) sampleOf(row *vector.Batch) sample {
	r.encode(row)
	keys.Encode(r.encoded, row.Columns[:r.Grouped], r.Orders, 1)
	key := r.encoded.BytesAt(0)
	return sample{string(key[:min(len(key), maxSampleBytes)]), min(len(r.encoded.BytesAt(1)), maxSampleBytes)}
}

// deal adds each row's position to the list of its task.
func (r *ranger) deal(b *vector.Batch, rows [][]int32) {
	r.encode(b)
	for row := range b.Len {
		key := r.encoded.BytesAt(row)
		task := sort.Search(len(r.bounds), func(i int) bool { return string(key) < r.bounds[i] })
		rows[task] = append(rows[task], int32(row))
	}
}

// weighted is a key, and about how many rows there are from it to the next.
type weighted struct {
	sample
	rows float64
}

func (w weighted) group() string { return w.Key[:w.GroupBytes] }

// settle chooses the bounds from every task's survey. It returns a checksum of those, which is not 0.
func (r *ranger) settle(messages [][]byte) (checksum uint32, _ error) {
	var all []weighted
	var total float64
	for _, message := range messages {
		var s survey
		if err := decode(message, &s, nil); err != nil {
			return 0, err
		}
		for _, sample := range s.Samples {
			all = append(all, weighted{sample, float64(s.Rows) / float64(len(s.Samples))})
		}
		total, checksum = total+float64(s.Rows), crc32.Update(checksum, crc32.IEEETable, message)
	}
	slices.SortStableFunc(all, func(a, b weighted) int { return strings.Compare(a.Key, b.Key) })
	share, before := total/float64(len(messages)), 0.0
	for _, run := range r.runsOf(all, share) {
		for len(r.bounds) < min(int((before+run.rows/2)/share), len(messages)-1) {
			r.bounds = append(r.bounds, run.Key)
		}
		before += run.rows
	}
	return cmp.Or(checksum, 1), nil
}

// runsOf merges sorted samples into the runs that are not divided: a whole group, or equal parts of one that is more than a task's share.
func (r *ranging) runsOf(all []weighted, share float64) (runs []weighted) {
	for len(all) > 0 {
		size, rows := 0, 0.0
		for ; size < len(all) && all[size].group() == all[0].group(); size++ {
			rows += all[size].rows
		}
		partRows := rows / math.Ceil(rows/max(share, float64(r.WholeRows)))
		runs = append(runs, weighted{sample: sample{Key: all[0].group()}})
		before, end := 0.0, partRows
		for _, next := range all[:size] {
			if before > 0 && before+next.rows/2 > end {
				runs, end = append(runs, weighted{sample: next.sample}), end+partRows
			}
			runs[len(runs)-1].rows, before = runs[len(runs)-1].rows+next.rows, before+next.rows
		}
		all = all[size:]
	}
	return runs
}
