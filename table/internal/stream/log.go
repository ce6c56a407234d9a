// Package stream makes a table of a log of messages, such as a Kafka topic or a Kinesis stream.
//
// A Log cuts its partitions into ranges whose edges stay where they are as it grows and expires.
// They are the table's objects, so what was computed from one is reused as for a file.
package stream

import (
	"context"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/vector"
)

// Message is one entry of a log.
type Message struct {
	// Offset or Sequence is its place in the partition, as the log has it.
	Offset   int64
	Sequence string
	// Time counts microseconds since 1970. It is negative if there is none.
	Time int64
	// Key and Value are nil if they are null.
	Key, Value []byte
}

// Range is a run of one partition's messages.
type Range struct {
	Partition vector.Value
	// First and Last bound the messages' places. If they are integers, a Range within them may be read too.
	First, Last vector.Value
	// OmitsLast says that the message at Last belongs to the next range.
	OmitsLast bool
	// Before, unless it is 0, lies after the time of every message.
	Before int64
	// Version is empty if the messages may change. Equal versions in one partition mean equal messages.
	Version string
	// Rows is an estimate.
	Rows int64
}

func (r *Range) isNumbered() bool { return r.First.Type.IsInteger() }

// Description is what is known of a Log without a request.
type Description struct {
	// URI holds no secret.
	URI string
	// Version is empty if any range has none.
	Version string
	// PartitionWord and OffsetWord are what errors call them.
	PartitionWord, OffsetWord string
	// The kinds of the columns _partition, _offset and _key.
	Partition, Offset, Key vector.Kind
}

// Log is a stream up to the ends that it had at one moment. It is safe for concurrent use.
type Log interface {
	Describe() Description
	// Ranges returns each partition's in order.
	Ranges(ctx context.Context, env formats.Env) ([]Range, error)
	// Read gives each all of the range's messages in order, or fails. It returns each's error unchanged. each may change the slice.
	Read(ctx context.Context, env formats.Env, r Range, each func([]Message) error) error
}

// Seeker is a Log of numbered messages that has an index of their times.
type Seeker interface {
	Log
	// Seek returns for each partition an offset before which no message is as late as time.
	Seek(ctx context.Context, env formats.Env, time int64) (map[int64]int64, error)
}

// The columns that every stream has, after those of its values.
const (
	partitionColumn = iota
	offsetColumn
	timestampColumn
	keyColumn
	valueColumn
)

func (d *Description) envelope() []vector.Field {
	return []vector.Field{
		partitionColumn: {Name: "_partition", Type: d.Partition.Type()},
		offsetColumn:    {Name: "_offset", Type: d.Offset.Type()},
		timestampColumn: {Name: "_timestamp", Type: vector.TimestampTZ.Type()},
		keyColumn:       {Name: "_key", Type: d.Key.Type()},
		valueColumn:     {Name: "_value", Type: vector.Blob.Type()},
	}
}

func (m *Message) place(kind vector.Kind) vector.Value {
	return vector.Value{Type: kind.Type(), Int: m.Offset, Str: m.Sequence}
}
