package stream

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// Times need not ascend with offsets. An index tells where the first message as late as some time is, but only
// reading a range tells that it has none as early. So an upper bound on the time skips only ranges that were read before.

// times are the bounds of those of a range's messages.
type times struct {
	low, high int64
	hasNull   bool
}

var noTimes = times{low: math.MaxInt64, high: math.MinInt64}

func (b *times) add(messages []Message) {
	for i := range messages {
		if at := messages[i].Time; at < 0 {
			b.hasNull = true
		} else {
			b.low, b.high = min(b.low, at), max(b.high, at)
		}
	}
}

func (b times) stats() predicate.Stats {
	t := vector.TimestampTZ.Type()
	return predicate.Stats{
		HasBounds: b.low <= b.high, Min: vector.Value{Type: t, Int: b.low}, Max: vector.Value{Type: t, Int: b.high},
		NoNulls: !b.hasNull, AllNulls: b.low > b.high,
	}
}

func timesKey(r *Range) cache.Key {
	return cache.Key{Kind: "stream.times", ID: r.Partition.String() + " " + r.Version}
}

func knownTimes(env formats.Env, r *Range) times {
	if r.Version != "" {
		if found, ok := env.Cache.Get(timesKey(r)); ok {
			return found.(times)
		}
	}
	if r.Before != 0 {
		return times{0, r.Before - 1, true}
	}
	return times{0, math.MaxInt64, true}
}

// judge says how many of a range's messages pass a filter. Without a range, only their times are known.
func (t *streamTable) judge(req *formats.Request, f *formats.Filter, r *Range, when times) predicate.Verdict {
	return f.Predicate.Prune(func(column int, _ []string) predicate.Stats {
		switch at := req.Columns[column].Index - len(t.fields); {
		case at == timestampColumn:
			return when.stats()
		case at == partitionColumn && r != nil:
			return predicate.Stats{HasBounds: true, Min: r.Partition, Max: r.Partition, NoNulls: true}
		case at == offsetColumn && r != nil: // digits are in the order of their numbers only if there are as many
			return predicate.Stats{HasBounds: len(r.First.Str) == len(r.Last.Str), Min: r.First, Max: r.Last, NoNulls: true}
		}
		return predicate.Stats{}
	})
}

// starts returns for each partition an offset before which the filter passes no message by its time, or nil.
func (t *streamTable) starts(ctx context.Context, env formats.Env, req *formats.Request, f *formats.Filter) (_ map[int64]int64, err error) {
	seeker, ok := t.log.(Seeker)
	if !ok {
		return nil, nil
	}
	// low becomes the first time that the filter may pass.
	low, high := int64(0), int64(1<<62)
	for low < high {
		if middle := low + (high-low)/2; t.judge(req, f, nil, times{0, middle, true}) == predicate.None {
			low = middle + 1
		} else {
			high = middle
		}
	}
	if low == 0 {
		return nil, nil
	}
	t.seeking.Lock()
	found := t.sought[low]
	t.seeking.Unlock()
	if found != nil {
		return found, nil
	} else if found, err = seeker.Seek(ctx, env, low); err != nil {
		return nil, err
	}
	t.seeking.Lock()
	defer t.seeking.Unlock()
	if t.sought == nil {
		t.sought = map[int64]map[int64]int64{}
	}
	t.sought[low] = found
	return found, nil
}

// narrow returns a range without the offsets at its ends that the filter rules out, and what it says of the whole.
func (t *streamTable) narrow(req *formats.Request, f *formats.Filter, r Range, when times, starts map[int64]int64) (Range, predicate.Verdict) {
	verdict := t.judge(req, f, &r, when)
	if verdict != predicate.Some || !r.isNumbered() {
		return r, verdict
	}
	mayPass := func(first, last int64) bool {
		part := r
		part.First.Int, part.Last.Int = first, last
		return t.judge(req, f, &part, when) != predicate.None
	}
	first, last := max(r.First.Int, starts[r.Partition.Int]), r.Last.Int
	if first <= last {
		first += int64(sort.Search(int(last-first+1), func(n int) bool { return mayPass(first, first+int64(n)) }))
	}
	if first > last {
		return r, predicate.None
	}
	last -= int64(sort.Search(int(last-first), func(n int) bool { return mayPass(last-int64(n), last) }))
	r.First.Int, r.Last.Int = first, last
	return r, verdict
}

// prune returns for each wanted range the part that may pass all the filters, and each filter's verdict.
func (t *streamTable) prune(ctx context.Context, env formats.Env, req *formats.Request, wanted []bool) ([]Range, [][]predicate.Verdict, error) {
	parts, verdicts := slices.Clone(t.ranges), make([][]predicate.Verdict, len(t.ranges))
	for j := range req.Filters {
		if env.NoSkipping {
			break
		}
		f := &req.Filters[j]
		starts, err := t.starts(ctx, env, req, f)
		if err != nil {
			return nil, nil, err
		}
		for i, r := range t.ranges {
			if wanted[i] {
				part, verdict := t.narrow(req, f, r, knownTimes(env, &r), starts)
				parts[i].First.Int, parts[i].Last.Int = max(parts[i].First.Int, part.First.Int), min(parts[i].Last.Int, part.Last.Int)
				verdicts[i] = append(verdicts[i], verdict)
			}
		}
	}
	for i := range verdicts {
		if wanted[i] && verdicts[i] == nil {
			verdicts[i] = make([]predicate.Verdict, len(req.Filters))
		}
	}
	return parts, verdicts, nil
}

func (t *streamTable) Judge(ctx context.Context, env formats.Env, req *formats.Request, wanted []bool) ([][]predicate.Verdict, error) {
	_, verdicts, err := t.prune(ctx, env, req, wanted)
	return verdicts, err
}

func (t *streamTable) SplitsOf(ctx context.Context, env formats.Env, req *formats.Request, wanted []bool) (splits []table.Split, err error) {
	t.counted.Do(func() { env.Meter.FilesTotal.Add(int64(len(t.ranges))) })
	parts, verdicts, err := t.prune(ctx, env, req, wanted)
	for i, r := range parts {
		if wanted[i] && r.First.Int <= r.Last.Int && !slices.Contains(verdicts[i], predicate.None) {
			splits = append(splits, table.Split{Object: i, Part: formats.Split{Start: r.First.Int, End: r.Last.Int + 1, Rows: r.Rows}})
		}
	}
	return splits, err
}
