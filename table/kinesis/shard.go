package kinesis

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	pageRecords = 10_000
	nearPages   = 2
	// clockSlack is how far arrival times are taken to be from the order of their records, at most.
	clockSlack = time.Minute
)

// mark is where a record is. The zero mark stands for none.
type mark struct {
	sequence string
	arrival  time.Time
}

func markOf(r *types.Record) mark {
	return mark{aws.ToString(r.SequenceNumber), aws.ToTime(r.ApproximateArrivalTimestamp)}
}

// compareSequences orders numbers of any length.
func compareSequences(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

type shard struct {
	*dataStream
	id          string
	first, last mark
}

type position = kinesis.GetShardIteratorInput

func atSequence(sequence string) position {
	return position{ShardIteratorType: types.ShardIteratorTypeAtSequenceNumber, StartingSequenceNumber: &sequence}
}

func afterSequence(sequence string) position {
	return position{ShardIteratorType: types.ShardIteratorTypeAfterSequenceNumber, StartingSequenceNumber: &sequence}
}

func atTime(t time.Time) position {
	return position{ShardIteratorType: types.ShardIteratorTypeAtTimestamp, Timestamp: &t}
}

// walk gives each the pages from a position on, until it has had enough or the shard ends. An empty page is no end
// unless Kinesis says that nothing is behind it, and not then either if more is due.
func (s *shard) walk(ctx context.Context, env formats.Env, from position, limit int32, moreIsDue bool, each func([]types.Record) (enough bool, err error)) error {
	var iterator *string
	for pages, behind := (pageCount{}), int64(math.MaxInt64); ; {
		page, err := s.page(ctx, env, from, iterator, limit)
		if errors.Is(err, errExpired) && iterator != nil { // its reader was slow
			iterator = nil
			continue
		} else if err != nil {
			return err
		}
		if n := len(page.Records); n > 0 {
			from = afterSequence(markOf(&page.Records[n-1]).sequence)
		}
		lag := *cmp.Or(page.MillisBehindLatest, new(int64(math.MaxInt64)))
		if iterator = page.NextShardIterator; len(page.Records) == 0 && (iterator == nil || lag == 0 && !moreIsDue) {
			return nil
		} else if enough, err := each(page.Records); enough || err != nil || iterator == nil {
			return err
		} else if err := pages.add(len(page.Records) > 0 || lag < behind, s.uri); err != nil {
			return err
		}
		behind = lag
	}
}

// page follows an iterator, or starts at a position if there is none.
func (s *shard) page(ctx context.Context, env formats.Env, from position, iterator *string, limit int32) (page *kinesis.GetRecordsOutput, err error) {
	turn, _ := s.turns.LoadOrStore(s.name+"/"+s.id, make(chan struct{}, 1))
	meter.Wait(ctx, func(ctx context.Context) {
		select {
		case turn.(chan struct{}) <- struct{}{}:
			defer func() { <-turn.(chan struct{}) }()
		case <-ctx.Done():
			err = sqlerr.From(ctx.Err(), sqlerr.Canceled)
			return
		}
		if iterator == nil {
			from.StreamName, from.ShardId = &s.name, &s.id
			var start *kinesis.GetShardIteratorOutput
			if start, err = call(ctx, env, s.service, s.uri, (*kinesis.Client).GetShardIterator, &from); err != nil {
				return
			}
			iterator = start.ShardIterator
		}
		page, err = call(ctx, env, s.service, s.uri, (*kinesis.Client).GetRecords, &kinesis.GetRecordsInput{ShardIterator: iterator, Limit: &limit})
	})
	if sqlerr.Is(err, sqlerr.NotFound) {
		return nil, sqlerr.New(sqlerr.Changed, "the shard %s expired, or the stream was deleted, while it was being read", s.id).InFile(s.uri)
	} else if err != nil {
		return nil, err
	} else if page.Records == nil { // every answer has a list, so this one was lost on the way
		return nil, sqlerr.New(sqlerr.IO, "Kinesis gave an answer without records for the shard %s", s.id).InFile(s.uri)
	}
	for i := range page.Records {
		env.Meter.BytesRead.Add(int64(len(page.Records[i].Data)))
	}
	return page, nil
}

func (s *shard) firstFrom(ctx context.Context, env formats.Env, from position, isDue bool) (first mark, err error) {
	err = s.walk(ctx, env, from, 1, isDue, func(records []types.Record) (bool, error) {
		if len(records) > 0 {
			first = markOf(&records[0])
		}
		return len(records) > 0, nil
	})
	return first, err
}

// sighting is a shard's last record at some time.
type sighting struct {
	last mark
	at   time.Time
}

// findEnds has to search, since Kinesis tells neither end. It reads on from the last record that it knows, and if the tip is not near,
// reads to the tip from further and further back.
func (s *shard) findEnds(ctx context.Context, env formats.Env) (err error) {
	if s.first, err = s.firstFrom(ctx, env, position{ShardIteratorType: types.ShardIteratorTypeTrimHorizon}, false); err != nil || s.first.sequence == "" {
		return err
	}
	key := cache.Key{Kind: "stream.tip", ID: s.identity + s.id}
	found, _ := env.Cache.Get(key)
	before, _ := found.(sighting)
	if s.last = before.last; compareSequences(s.last.sequence, s.first.sequence) < 0 {
		s.last, before = s.first, sighting{}
	}
	atTip, _, err := s.advance(ctx, env, afterSequence(s.last.sequence), nearPages)
	for back := 2 * time.Second; !atTip && err == nil; back *= 8 {
		if start := s.now.Add(-back); start.After(s.last.arrival) {
			_, atTip, err = s.advance(ctx, env, atTime(start), math.MaxInt)
			atTip = atTip || start.Before(before.at.Add(-clockSlack)) // what came earlier has been seen
		} else {
			atTip, _, err = s.advance(ctx, env, afterSequence(s.last.sequence), math.MaxInt)
		}
	}
	if err == nil {
		env.Cache.Put(key, sighting{s.last, s.now}, 128)
	}
	return err
}

// advance moves the shard's last mark on, through some pages from a position.
func (s *shard) advance(ctx context.Context, env formats.Env, from position, pages int) (atTip, foundRecord bool, err error) {
	err = s.walk(ctx, env, from, pageRecords, false, func(records []types.Record) (bool, error) {
		if len(records) > 0 {
			s.last, foundRecord = markOf(&records[len(records)-1]), true
		}
		// A record that came after the snapshot began is as good as the tip, so writers cannot keep ahead of us.
		if foundRecord && s.last.arrival.After(s.now.Add(time.Second)) {
			return true, nil
		}
		pages--
		return pages == 0, nil
	})
	return pages > 0, foundRecord, err
}

// boundary returns the first record that arrived at or after a time, which is not after the last one's. It never changes.
func (s *shard) boundary(ctx context.Context, env formats.Env, at time.Time) (mark, error) {
	key := cache.Key{Kind: "stream.boundary", ID: s.identity + s.id + at.UTC().String()}
	if found, ok := env.Cache.Get(key); ok {
		return found.(mark), nil
	}
	first, err := s.firstFrom(ctx, env, atTime(at), true)
	if err == nil && first.sequence != "" {
		env.Cache.Put(key, first, 128)
	}
	return first, err
}
