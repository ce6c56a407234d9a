package cluster

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"hash/crc32"

	"github.com/klauspost/compress/s2"

	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/rawbatch"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/vector"
)

const (
	// stagedBytes is what a sender holds for all tasks together before it sends.
	stagedBytes     = 16 << 20
	maxMessageBytes = 2 << 20
	maxMessageRows  = 1 << 17
	// hashRound is one that spilling does not use, so a task's rows still spread over its own partitions.
	hashRound = 17
)

// route says who gets a fragment's rows.
type route uint8

const (
	toClient route = iota
	toEveryone
	byKeys
	// toItself keeps rows in the task of the same number, and byRanges then passes them on. See ranges.go.
	toItself
	byRanges
)

// storage is a folder that every machine can reach. A job's files there start with Prefix.
type storage struct {
	*sources.Store
	prefix string
}

type reference struct {
	URI      string
	Size     int64
	Checksum uint32
}

// outbox sends the rows of one task, or of one feed.
type outbox struct {
	ctx   context.Context
	meter *meter.Meter
	types []vector.Type
	// inline is how many more bytes may go as lines if there is storage for the rest.
	inline  int64
	storage *storage
	// sent counts the bytes of batches.
	sent int64
	// ranger goes with the routes toItself and byRanges.
	ranger *ranger

	route   route
	streams []stream
	staged  []*vector.Batch
	hasher  keys.Hasher
	rows    [][]int32
	raw     []byte
}

func (o *outbox) open(r route, tasks, input, sender int, write func(Line) error) {
	if o.route = r; r != byKeys && r != byRanges {
		tasks = 1
	}
	for task := range tasks {
		o.streams, o.staged = append(o.streams, stream{Line{Task: task, Input: input, Sender: sender}, write}), append(o.staged, vector.NewBatch(o.types))
	}
	if o.rows = make([][]int32, tasks); r == toEveryone {
		o.streams[0].next.Task = Everyone
	} else if r == toItself {
		o.streams[0].next.Task = sender
	}
}

// add takes rows whose keys, if they have any, follow the columns that are sent.
func (o *outbox) add(b *vector.Batch) error {
	payload := &vector.Batch{Len: b.Len, Columns: b.Columns[:len(o.types)]}
	by := &vector.Batch{Len: b.Len, Columns: b.Columns[len(o.types):]}
	if o.route == toItself {
		o.ranger.observe(by)
	}
	if len(o.streams) == 1 {
		for from := 0; from < b.Len; from += maxMessageRows { // a batch without columns may count a whole file
			o.staged[0].Append(payload.Slice(from, min(b.Len, from+maxMessageRows)))
			if err := o.flushIfFull(0); err != nil {
				return err
			}
		}
		return nil
	}
	if o.route == byRanges {
		o.ranger.deal(by, o.rows)
	} else {
		o.dealByHash(by)
	}
	for task, rows := range o.rows {
		if o.rows[task] = rows[:0]; len(rows) > 0 {
			o.staged[task].AppendRows(payload, rows)
			if err := o.flushIfFull(task); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *outbox) dealByHash(by *vector.Batch) {
	for row, hash := range o.hasher.Hash(by.Columns, by.Len) {
		task := (keys.Spread(hash, hashRound) >> 32) * uint64(len(o.rows)) >> 32
		o.rows[task] = append(o.rows[task], int32(row))
	}
}

func (o *outbox) flushIfFull(task int) error {
	if b := o.staged[task]; b.Len < maxMessageRows && rawbatch.UsedBytes(b) < min(maxMessageBytes, stagedBytes/int64(len(o.staged))) {
		return nil
	}
	return o.flush(task)
}

func (o *outbox) flush(task int) error {
	b := o.staged[task]
	if b.Len == 0 {
		return nil
	}
	o.raw = rawbatch.Append(binary.AppendUvarint(o.raw[:0], uint64(b.Len)), b)
	b.Clear()
	message := s2.Encode(nil, o.raw)
	o.sent += int64(len(message))
	if o.inline -= int64(len(message)); o.inline >= 0 || o.storage == nil {
		return o.streams[task].send(batchKind, message)
	}
	// Each run of a task has names of its own, so only the files of the run that counts are read.
	stored := reference{o.storage.prefix + rand.Text(), int64(len(message)), crc32.ChecksumIEEE(message)}
	if err := o.storage.Create(o.ctx, o.meter, stored.URI, message); err != nil {
		return err
	}
	return o.streams[task].send(referenceKind, encode(stored))
}

// close sends the rest, and tells the first task what was used on the way, so that it is counted once.
func (o *outbox) close(used func() ending) error {
	for task := range o.streams {
		if err := o.flush(task); err != nil {
			return err
		}
	}
	if own := o.streams[0]; o.route == toItself {
		if err := (&stream{Line{Task: Everyone, Input: surveyInput, Sender: own.next.Sender}, own.write}).send(specKind, encode(o.ranger.survey)); err != nil {
			return err
		}
	}
	last := used()
	last.Shuffled, last.Broadcast = last.Shuffled+o.sent, o.route == toEveryone
	for task := range o.streams {
		if err := o.streams[task].send(endKind, encode(last)); err != nil {
			return err
		}
		last = ending{Surveys: last.Surveys}
	}
	return nil
}
