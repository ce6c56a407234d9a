package spark

import (
	"encoding/binary"

	"github.com/lakesql/lakesql/sqlerr"
)

// Spark answers in Arrow's streaming format. All that we ask for is one column of strings without NULLs,
// which these few lines read in place of a library that would double the size of a program.

var errArrow = sqlerr.New(sqlerr.IO, "Spark's answer is not the column of text that was asked for")

// bounded reads little-endian numbers, and panics with errArrow outside its bytes.
type bounded []byte

func (b bounded) slice(at, length int64) bounded {
	if at < 0 || length < 0 || at > int64(len(b)) || length > int64(len(b))-at {
		panic(errArrow)
	}
	return b[at : at+length]
}

func (b bounded) uint16(at int64) int64 { return int64(binary.LittleEndian.Uint16(b.slice(at, 2))) }
func (b bounded) int32(at int64) int64 {
	return int64(int32(binary.LittleEndian.Uint32(b.slice(at, 4))))
}
func (b bounded) int64(at int64) int64 { return int64(binary.LittleEndian.Uint64(b.slice(at, 8))) }

// member returns where a FlatBuffers table has a member, or -1 if it has the default.
func (b bounded) member(table, index int64) int64 {
	layout := table - b.int32(table)
	if slot := 4 + 2*index; slot < b.uint16(layout) && b.uint16(layout+slot) != 0 {
		return table + b.uint16(layout+slot)
	}
	return -1
}

func (b bounded) follow(at int64) int64 { return at + b.int32(at) }

// The members of Arrow's Message and RecordBatch, and the header type of the latter.
const (
	headerTypeMember, headerMember, bodyLengthMember = 1, 2, 3
	nodesMember, buffersMember, compressionMember    = 1, 2, 3
	recordBatchHeader                                = 3
)

func eachString(stream bounded, emit func([]byte) error) (err error) {
	defer func() {
		if r := recover(); r == errArrow {
			err = errArrow
		} else if r != nil {
			panic(r)
		}
	}()
	// A message is a marker, the length of its metadata, that, and a body. A length of 0 ends the stream.
	for at := int64(0); at < int64(len(stream)) && stream.int32(at+4) != 0 && err == nil; {
		metadata := stream.slice(at+8, stream.int32(at+4))
		message, body := metadata.follow(0), bounded(nil)
		if length := metadata.member(message, bodyLengthMember); length >= 0 {
			body = stream.slice(at+8+int64(len(metadata)), metadata.int64(length))
		}
		if metadata.slice(metadata.member(message, headerTypeMember), 1)[0] == recordBatchHeader {
			err = eachOfBatch(metadata, metadata.follow(metadata.member(message, headerMember)), body, emit)
		}
		at += 8 + int64(len(metadata)+len(body))
	}
	return err
}

func eachOfBatch(metadata bounded, batch int64, body bounded, emit func([]byte) error) error {
	// Both are vectors: a count, and then pairs of 64-bit numbers.
	nodes, buffers := metadata.follow(metadata.member(batch, nodesMember)), metadata.follow(metadata.member(batch, buffersMember))
	rows, nulls := metadata.int64(nodes+4), metadata.int64(nodes+12)
	if metadata.int32(nodes) != 1 || metadata.int32(buffers) != 3 || nulls != 0 || metadata.member(batch, compressionMember) >= 0 {
		return errArrow
	}
	buffer := func(i int64) bounded {
		return body.slice(metadata.int64(buffers+4+16*i), metadata.int64(buffers+12+16*i))
	}
	offsets, text := buffer(1), buffer(2)
	for row := range rows {
		start := offsets.int32(4 * row)
		if err := emit(text.slice(start, offsets.int32(4*row+4)-start)); err != nil {
			return err
		}
	}
	return nil
}
