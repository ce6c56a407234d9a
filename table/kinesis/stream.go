package kinesis

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/stream"
	"github.com/lakesql/lakesql/vector"
)

const (
	// maxRanges bounds a shard's, since each edge costs requests. Past it they double in length.
	maxRanges   = 32
	assumedRows = 100_000
)

// dataStream is a stream.Log.
type dataStream struct {
	*service
	name, uri string
	// identity differs for a stream that was deleted and made again.
	identity string
	// now is by the service's clock, and up to a second before the snapshot began.
	now     time.Time
	seconds int64
	// shards are those with records, closed ones too. In the order of their ids, parents come before their children.
	shards []*shard
}

func (s *service) openStream(ctx context.Context, env formats.Env, name string, seconds int64) (stream.Log, error) {
	d := &dataStream{service: s, name: name, uri: root + name, seconds: seconds}
	answer, err := call(ctx, env, s, d.uri, (*kinesis.Client).DescribeStreamSummary, &kinesis.DescribeStreamSummaryInput{StreamName: &name})
	if err != nil {
		return nil, err
	}
	summary := answer.StreamDescriptionSummary
	if summary == nil {
		return nil, sqlerr.New(sqlerr.IO, "Kinesis gave no description of the stream").InFile(d.uri)
	}
	d.identity = fmt.Sprint(aws.ToString(summary.StreamARN), " ", aws.ToTime(summary.StreamCreationTimestamp).UnixMilli(), " ")
	var told bool
	if d.now, told = middleware.GetServerTime(answer.ResultMetadata); !told {
		d.now = time.Now()
	}
	if err := d.listShards(ctx, env); err != nil {
		return nil, err
	}
	err = s.requester.Each(ctx, len(d.shards), func(ctx context.Context, i int) error { return d.shards[i].findEnds(ctx, env) })
	d.shards = slices.DeleteFunc(d.shards, func(s *shard) bool { return s.first.sequence == "" })
	return d, err
}

func (d *dataStream) listShards(ctx context.Context, env formats.Env) error {
	input := &kinesis.ListShardsInput{StreamName: &d.name}
	for pages := (pageCount{}); input != nil; {
		page, err := call(ctx, env, d.service, d.uri, (*kinesis.Client).ListShards, input)
		if err != nil {
			return err
		}
		known := len(d.shards)
		for _, s := range page.Shards {
			id := aws.ToString(s.ShardId)
			if at, listed := d.find(id); !listed {
				d.shards = slices.Insert(d.shards, at, &shard{dataStream: d, id: id})
			}
		}
		if input = nil; page.NextToken != nil {
			input = &kinesis.ListShardsInput{NextToken: page.NextToken}
		}
		if err := pages.add(len(d.shards) > known, d.uri); err != nil {
			return err
		}
	}
	if len(d.shards) == 0 {
		return sqlerr.New(sqlerr.IO, "Kinesis lists no shard of the stream").InFile(d.uri)
	}
	return nil
}

func (d *dataStream) find(id string) (int, bool) {
	return slices.BinarySearchFunc(d.shards, id, func(s *shard, id string) int { return strings.Compare(s.id, id) })
}

func (d *dataStream) Describe() stream.Description {
	version := []string{d.identity}
	for _, s := range d.shards {
		version = append(version, s.id, s.first.sequence, s.last.sequence)
	}
	return stream.Description{
		URI: d.uri, Version: strings.Join(version, " "), PartitionWord: "shard", OffsetWord: "sequence number",
		Partition: vector.Varchar, Offset: vector.Varchar, Key: vector.Varchar,
	}
}

func (d *dataStream) Ranges(ctx context.Context, env formats.Env) ([]stream.Range, error) {
	each := make([][]stream.Range, len(d.shards))
	err := d.requester.Each(ctx, len(each), func(ctx context.Context, i int) (err error) {
		each[i], err = d.shards[i].ranges(ctx, env)
		return err
	})
	return slices.Concat(each...), err
}

// ranges cuts the shard at the first record of each period, since sequence numbers cannot be computed.
func (s *shard) ranges(ctx context.Context, env formats.Env) (ranges []stream.Range, _ error) {
	add := func(first, last mark, omitsLast bool, before int64) {
		ranges = append(ranges, stream.Range{
			Partition: vector.StringValue(s.id), First: vector.StringValue(first.sequence), Last: vector.StringValue(last.sequence), OmitsLast: omitsLast,
			Before: before, Version: fmt.Sprint(s.identity, first.sequence, "-", last.sequence, omitsLast), Rows: assumedRows,
		})
	}
	period, first := s.seconds, s.first
	for (s.last.arrival.Unix()-first.arrival.Unix())/period > maxRanges {
		period *= 2
	}
	for edge := int64(0); ; {
		if edge = (max(edge, first.arrival.Unix())/period + 1) * period; edge > s.last.arrival.Unix() {
			break
		}
		next, err := s.boundary(ctx, env, time.Unix(edge, 0))
		if err != nil {
			return nil, err
		} else if compareSequences(first.sequence, next.sequence) < 0 && compareSequences(next.sequence, s.last.sequence) <= 0 {
			add(first, next, true, time.Unix(edge, 0).Add(min(clockSlack, time.Duration(period)*time.Second/60)).UnixMicro())
			first = next
		}
	}
	add(first, s.last, false, 0)
	return ranges, nil
}

// Read succeeds only once it has seen the record at which the range ends.
func (d *dataStream) Read(ctx context.Context, env formats.Env, r stream.Range, each func([]stream.Message) error) error {
	at, _ := d.find(r.Partition.Str)
	s, started, ended := d.shards[at], false, false
	var messages []stream.Message
	err := s.walk(ctx, env, atSequence(r.First.Str), pageRecords, true, func(records []types.Record) (enough bool, _ error) {
		if len(records) == 0 {
			return false, nil
		}
		// A busy stream expires all the time, so starting again would not help. No later snapshot has this range's version.
		if !started && markOf(&records[0]).sequence != r.First.Str {
			env.Meter.Warn(fmt.Sprintf("%s: the oldest records of the shard %s expired while the statement ran, and are left out", d.uri, s.id))
		}
		started, messages = true, messages[:0]
		for i := 0; i < len(records) && !enough; i++ {
			m := markOf(&records[i])
			order := compareSequences(m.sequence, r.Last.Str)
			if enough, ended = order >= 0, order == 0; order < 0 || ended && !r.OmitsLast {
				value := records[i].Data
				if value == nil { // Kinesis has no tombstones
					value = []byte{}
				}
				messages = append(messages, stream.Message{Sequence: m.sequence, Time: m.arrival.UnixMicro(), Key: []byte(aws.ToString(records[i].PartitionKey)), Value: value})
			}
		}
		return enough, each(messages)
	})
	if err == nil && !ended {
		return sqlerr.New(sqlerr.Changed, "the shard %s no longer has the sequence number %s", s.id, r.Last.Str).InFile(d.uri)
	}
	return err
}
