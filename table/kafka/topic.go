package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/stream"
	"github.com/lakesql/lakesql/vector"
)

const (
	// What ListOffsets takes in place of a time.
	earliest, latest = -2, -1
	readCommitted    = 1
	// maxRanges bounds a partition's. Past it they double in length.
	maxRanges = 4096
)

var (
	errNoTopic  = sqlerr.New(sqlerr.NotFound, "there is no such topic")
	errReplaced = sqlerr.New(sqlerr.Changed, "the topic was deleted while it was being read")
	errPartial  = errors.New("the broker's answer leaves out what was asked for")
)

// topic is a stream.Seeker.
type topic struct {
	*cluster
	name, uri  string
	id         [16]byte // zero before Kafka 2.8
	span       int64
	partitions []partition
	// lasting says that a record at an offset stays as it is until it expires, or until an unclean election.
	lasting, mayElectUnclean bool
	// leaders is nil once a request has failed, since they may have moved.
	leaders atomic.Pointer[map[int32]int32]
}

type partition struct {
	number, epoch int32
	start, end    int64
}

func (c *cluster) openTopic(ctx context.Context, env formats.Env, name string, span int64) (stream.Log, error) {
	t := &topic{cluster: c, name: name, uri: c.uri + "/" + name, span: span}
	return t, c.do(ctx, env, t.uri, t.findEnds)
}

func (t *topic) metadata(ctx context.Context) (*kmsg.MetadataResponseTopic, map[int32]int32, error) {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.name}}
	response, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return nil, nil, err
	} else if len(response.Topics) != 1 {
		return nil, nil, errPartial
	}
	found, leaders := &response.Topics[0], map[int32]int32{}
	if found.ErrorCode == kerr.UnknownTopicOrPartition.Code {
		return nil, nil, errNoTopic
	}
	for _, p := range found.Partitions {
		leaders[p.Partition] = p.Leader
	}
	if err = kerr.ErrorForCode(found.ErrorCode); err == nil && len(leaders) == 0 {
		err = errPartial
	}
	return found, leaders, err
}

func (t *topic) findEnds(ctx context.Context) error {
	found, leaders, err := t.metadata(ctx)
	if err != nil {
		return err
	}
	starts, err := t.listOffsets(ctx, leaders, earliest)
	if err != nil {
		return err
	}
	ends, err := t.listOffsets(ctx, leaders, latest)
	if err != nil {
		return err
	}
	t.id, t.partitions = found.TopicID, nil
	t.leaders.Store(&leaders)
	for _, p := range found.Partitions {
		t.partitions = append(t.partitions, partition{p.Partition, p.LeaderEpoch, starts[p.Partition], ends[p.Partition]})
	}
	slices.SortFunc(t.partitions, func(a, b partition) int { return cmp.Compare(a.number, b.number) })
	return t.readPolicy(ctx)
}

// readPolicy takes a topic whose settings the user may not see for a compacted one.
func (t *topic) readPolicy(ctx context.Context) error {
	const cleanup, unclean = "cleanup.policy", "unclean.leader.election.enable"
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{
		{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: t.name, ConfigNames: []string{cleanup, unclean}},
	}
	response, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return err
	}
	for _, resource := range response.Resources {
		for _, config := range resource.Configs {
			switch {
			case config.Value == nil:
			case config.Name == cleanup:
				t.lasting = !strings.Contains(*config.Value, "compact") && t.id != [16]byte{}
			case config.Name == unclean:
				t.mayElectUnclean = *config.Value == "true"
			}
		}
	}
	return nil
}

// listOffsets asks each partition's leader for the first offset at a time in milliseconds, which is -1 if there is none.
func (t *topic) listOffsets(ctx context.Context, leaders map[int32]int32, at int64) (map[int32]int64, error) {
	led, offsets := map[int32][]kmsg.ListOffsetsRequestTopicPartition{}, map[int32]int64{}
	for number, leader := range leaders {
		p := kmsg.NewListOffsetsRequestTopicPartition()
		if p.Partition, p.Timestamp = number, at; leader < 0 {
			return nil, fmt.Errorf("partition %d: %w", number, kerr.LeaderNotAvailable)
		}
		led[leader] = append(led[leader], p)
	}
	for _, leader := range slices.Sorted(maps.Keys(led)) {
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel, request.Topics = readCommitted, []kmsg.ListOffsetsRequestTopic{{Topic: t.name, Partitions: led[leader]}}
		response, err := request.RequestWith(ctx, t.client.Broker(int(leader)))
		if err != nil {
			return nil, err
		}
		for _, answer := range response.Topics {
			for _, p := range answer.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					return nil, fmt.Errorf("partition %d: %w", p.Partition, err)
				} else if p.Offset >= 0 || at >= 0 {
					offsets[p.Partition] = p.Offset
				}
			}
		}
	}
	if len(offsets) != len(leaders) {
		return nil, errPartial
	}
	return offsets, nil
}

// withLeaders makes a request, and finds the leaders anew before each further attempt.
func (t *topic) withLeaders(ctx context.Context, env formats.Env, request func(ctx context.Context, leaders map[int32]int32) error) error {
	return t.do(ctx, env, t.uri, func(ctx context.Context) error {
		known := t.leaders.Load()
		if known == nil {
			found, leaders, err := t.metadata(ctx)
			if errors.Is(err, errNoTopic) || err == nil && found.TopicID != t.id {
				return errReplaced
			} else if err != nil {
				return err
			}
			known = &leaders
			t.leaders.Store(known)
		}
		err := request(ctx, *known)
		if err != nil {
			t.leaders.Store(nil)
		}
		return err
	})
}

func (t *topic) Seek(ctx context.Context, env formats.Env, time int64) (map[int64]int64, error) {
	starts := map[int64]int64{}
	return starts, t.withLeaders(ctx, env, func(ctx context.Context, leaders map[int32]int32) error {
		offsets, err := t.listOffsets(ctx, leaders, time/1000)
		for _, p := range t.partitions {
			if starts[int64(p.number)] = offsets[p.number]; offsets[p.number] < 0 {
				starts[int64(p.number)] = p.end
			}
		}
		return err
	})
}

func (t *topic) version(p partition, start, end int64) string {
	if !t.lasting {
		return ""
	} else if !t.mayElectUnclean {
		p.epoch = 0 // any other election keeps what was committed
	}
	return fmt.Sprintf("%x %d %d-%d;", t.id, p.epoch, start, end)
}

func (t *topic) Describe() stream.Description {
	var version strings.Builder
	for _, p := range t.partitions {
		version.WriteString(t.version(p, p.start, p.end))
	}
	return stream.Description{
		URI: t.uri, Version: version.String(), PartitionWord: "partition", OffsetWord: "offset",
		Partition: vector.Int32, Offset: vector.Int64, Key: vector.Blob,
	}
}

func (t *topic) Ranges(context.Context, formats.Env) (ranges []stream.Range, _ error) {
	for _, p := range t.partitions {
		span := t.span
		for (p.end-p.start)/span > maxRanges {
			span *= 2
		}
		for start := p.start; start < p.end; start += span - start%span {
			end := min(p.end, start-start%span+span)
			ranges = append(ranges, stream.Range{
				Partition: vector.Value{Type: vector.Int32.Type(), Int: int64(p.number)}, First: vector.IntValue(start), Last: vector.IntValue(end - 1),
				Version: t.version(p, start, end), Rows: end - start,
			})
		}
	}
	return ranges, nil
}
