package cluster

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"strconv"

	"github.com/lakesql/lakesql/sqlerr"
)

// maxPartBytes keeps lines well below the size at which an executor runs out of heap.
const maxPartBytes = 2 << 20

// kind says what a message is. A line's data is a checksum, a kind and some bytes.
type kind byte

const (
	partKind      kind = iota // the start of a message that the next line goes on with
	batchKind                 // rows
	referenceKind             // where in shared storage a batch is
	endKind                   // an ending, after which the sender has no more
	specKind
)

var errDamaged = sqlerr.New(sqlerr.IO, "what came through the cluster is damaged or incomplete; run the statement again")

// checksum leaves out the task, which a Scheduler fills in for Everyone.
func checksum(l Line, data []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum(fmt.Append(nil, l.Input, l.Sender, l.Number), table), table, data)
}

// stream writes the messages of one sender to one task. Its lines are numbered, so none can be lost or doubled unnoticed.
type stream struct {
	next  Line
	write func(Line) error
}

func (s *stream) send(k kind, message []byte) error {
	for {
		n, partOf := min(len(message), maxPartBytes), k
		if n < len(message) {
			partOf = partKind
		}
		data := append(append(make([]byte, 4, 5+n), byte(partOf)), message[:n]...)
		binary.LittleEndian.PutUint32(data, checksum(s.next, data[4:]))
		line := s.next
		line.Data = base64.StdEncoding.EncodeToString(data)
		s.next.Number++
		if err := s.write(line); err != nil || partOf == k {
			return err
		}
		message = message[n:]
	}
}

// parseLine returns a line's numbers, and its data as text.
func parseLine(text []byte) (l Line, data []byte, err error) {
	for _, number := range []*int{&l.Task, &l.Input, &l.Sender, &l.Number} {
		var field []byte
		field, text, _ = bytes.Cut(text, []byte("\t"))
		if *number, err = strconv.Atoi(string(field)); err != nil {
			return l, nil, errDamaged
		}
	}
	return l, text, nil
}

// assembler puts lines together as messages. Those of one sender must come in order, but may be mixed with others'.
type assembler struct {
	streams map[[2]int]*partial
}

type partial struct {
	next    int
	message []byte
}

// add returns partKind until a message is whole.
func (a *assembler) add(l Line, text []byte) (kind, []byte, error) {
	if a.streams == nil {
		a.streams = map[[2]int]*partial{}
	}
	p := a.streams[[2]int{l.Input, l.Sender}]
	if p == nil {
		p = &partial{}
		a.streams[[2]int{l.Input, l.Sender}] = p
	}
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil || len(data) < 5 || l.Number != p.next || binary.LittleEndian.Uint32(data) != checksum(l, data[4:]) {
		return 0, nil, errDamaged
	}
	k, message := kind(data[4]), data[5:]
	if p.next++; p.message != nil || k == partKind {
		message = append(p.message, message...)
	}
	if p.message = nil; k == partKind {
		p.message = message
	} else if k == endKind {
		p.next = -1
	}
	return k, message, nil
}
