package kafka

import (
	"encoding/binary"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// A registry's framing is a zero and the schema's id in four bytes. For protobuf the message's indexes follow.
const (
	headerBytes = 5
	maxIndexes  = 256
)

var errHeader = sqlerr.New(sqlerr.BadData, "the value's schema registry header is damaged or cut short")

func isFramed(value []byte) bool { return len(value) > 0 && value[0] == 0 }

// splitIndexes returns the bytes that say which of a file's messages this is: a count and as many positions, as zigzag varints.
func splitIndexes(data []byte) (indexes, rest []byte, ok bool) {
	count, end := binary.Varint(data)
	if end <= 0 || count < 0 || count > maxIndexes {
		return nil, nil, false
	}
	for range count {
		index, n := binary.Varint(data[end:])
		if end += n; n <= 0 || index < 0 {
			return nil, nil, false
		}
	}
	return data[:end], data[end:], true
}

// indexList returns what splitIndexes gave as the option message_index. A count of none stands for the first message.
func indexList(indexes []byte) vector.Value {
	list := vector.Value{Type: vector.ListOf(vector.Int64.Type())}
	for _, n := binary.Varint(indexes); len(indexes) > n; {
		var index int64
		indexes = indexes[n:]
		index, n = binary.Varint(indexes)
		list.Items = append(list.Items, vector.IntValue(index))
	}
	if list.Items == nil {
		list.Items = []vector.Value{vector.IntValue(0)}
	}
	return list
}
