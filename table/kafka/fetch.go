package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/stream"
)

// A first fetch is small, for LIMIT and for samples. Later ones ask for what the range is likely to have left.
const firstFetchBytes, leastFetchBytes, mostFetchBytes = 128 << 10, 16 << 10, 1 << 20

// Read goes by the offsets of batches and not of records, since aborted and compacted ones leave gaps.
func (t *topic) Read(ctx context.Context, env formats.Env, r stream.Range, each func([]stream.Message) error) error {
	var messages []stream.Message
	for offset, size := r.First.Int, int32(firstFetchBytes); offset <= r.Last.Int; {
		var got page
		err := t.withLeaders(ctx, env, func(ctx context.Context, leaders map[int32]int32) (err error) {
			got, err = t.fetch(ctx, leaders[int32(r.Partition.Int)], int32(r.Partition.Int), offset, size)
			return err
		})
		if err != nil {
			return err
		}
		env.Meter.BytesRead.Add(int64(got.bytes))
		if messages, err = t.decode(messages[:0], &got, r.Last.Int); err != nil {
			return err
		} else if err := each(messages); err != nil {
			return err
		}
		left := float64(r.Last.Int+1-got.next) * float64(got.bytes) / float64(got.next-offset)
		offset, size = got.next, int32(min(max(1.1*left, leastFetchBytes), mostFetchBytes))
	}
	return nil
}

// page is one fetch's answer, which covers the offsets from first up to next.
type page struct {
	*kmsg.FetchResponseTopicPartition
	first, next int64
	bytes       int
}

func (t *topic) fetch(ctx context.Context, leader, number int32, offset int64, size int32) (page, error) {
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = number, offset, size
	request := kmsg.NewPtrFetchRequest()
	request.MaxBytes, request.IsolationLevel = size, readCommitted
	request.Topics = []kmsg.FetchRequestTopic{{Topic: t.name, TopicID: t.id, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	if leader < 0 {
		return page{}, kerr.LeaderNotAvailable
	}
	response, err := request.RequestWith(ctx, t.client.Broker(int(leader)))
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil {
		return page{}, err
	} else if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return page{}, errPartial
	}
	answer := &response.Topics[0].Partitions[0]
	switch err = kerr.ErrorForCode(answer.ErrorCode); {
	case errors.Is(err, kerr.OffsetOutOfRange):
		err = sqlerr.New(sqlerr.Changed, "partition %d, offset %d: the record expired or was cut off while the topic was being read", number, offset)
		return page{}, err
	case err == nil && !hasWholeBatch(answer.RecordBatches):
		err = errors.New("the broker gives no record where it has said that there is one")
	}
	if err != nil {
		return page{}, fmt.Errorf("partition %d, offset %d: %w", number, offset, err)
	}
	return page{FetchResponseTopicPartition: answer, first: offset, bytes: len(answer.RecordBatches)}, nil
}

// hasWholeBatch reads the length that follows a batch's first offset, in every version of the format.
func hasWholeBatch(data []byte) bool {
	const header = 12
	return len(data) > header && int64(len(data)-header) >= int64(binary.BigEndian.Uint32(data[header-4:]))
}

// decode appends the page's committed messages up to the offset last, and sets its next.
func (t *topic) decode(messages []stream.Message, p *page, last int64) ([]stream.Message, error) {
	options := kgo.ProcessFetchPartitionOpts{Offset: p.first, IsolationLevel: kgo.ReadCommitted(), Topic: t.name, Partition: p.Partition}
	decoded, next := kgo.ProcessFetchPartition(options, p.FetchResponseTopicPartition, t.client.OptValue(kgo.WithDecompressor).(kgo.Decompressor), nil)
	if p.next = next; decoded.Err != nil || next <= p.first {
		cause := cmp.Or(decoded.Err, errors.New("the broker's records end before it"))
		return nil, sqlerr.New(sqlerr.BadData, "partition %d, offset %d: %w", p.Partition, next, cause).InFile(t.uri)
	}
	for _, r := range decoded.Records {
		m := stream.Message{Offset: r.Offset, Time: r.Timestamp.UnixMicro(), Key: r.Key, Value: r.Value}
		if r.Attrs.TimestampType() < 0 || r.Timestamp.Year() > maxYear {
			m.Time = -1
		}
		if r.Offset <= last {
			messages = append(messages, m)
		}
	}
	return messages, nil
}

// maxYear is the last that a TIMESTAMPTZ surely holds.
const maxYear = 100_000
