package cluster

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/rawbatch"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// inbox keeps what a task or the client is sent, on disk, so that no row is used before all are known to have come.
type inbox struct {
	assembler
	meter   *meter.Meter
	tempDir string
	storage *storage
	// countsBroadcasts is false for all but the first of the tasks that are sent the same lines.
	countsBroadcasts bool
	shuffled         int64
	// surveys is the checksum on which all senders that have one must agree.
	surveys uint32

	file     *os.File
	unlinked bool
	size     int64
	inputs   map[int]*delivery
}

// delivery is the batches of one input.
type delivery struct {
	*inbox
	types  []vector.Type
	pieces []piece
	ended  int
}

// piece is a batch in the inbox's file, or else in shared storage.
type piece struct {
	reference
	sender int
	offset int64
}

func (in *inbox) input(number int) *delivery {
	if in.inputs == nil {
		in.inputs = map[int]*delivery{}
	}
	if in.inputs[number] == nil {
		in.inputs[number] = &delivery{inbox: in}
	}
	return in.inputs[number]
}

// take returns a specification if the line completes one.
func (in *inbox) take(l Line, text []byte) (spec []byte, _ error) {
	k, message, err := in.add(l, text)
	d, p := in.input(l.Input), piece{sender: l.Sender, offset: in.size}
	switch {
	case err != nil || k == partKind:
		return nil, err
	case k == specKind:
		return message, nil
	case k == endKind:
		d.ended++
		return nil, in.end(message)
	case k == referenceKind:
		err = decode(message, &p.reference, nil)
	default:
		p.Size, p.Checksum, err = int64(len(message)), crc32.ChecksumIEEE(message), in.store(message)
	}
	d.pieces = append(d.pieces, p)
	return nil, err
}

var errRangesDiffer = sqlerr.New(sqlerr.Changed, "a task that the cluster ran again gave other rows than before")

func (in *inbox) end(message []byte) error {
	var e ending
	if err := decode(message, &e, nil); err != nil {
		return err
	} else if in.surveys = cmp.Or(in.surveys, e.Surveys); e.Surveys != 0 && e.Surveys != in.surveys {
		return errRangesDiffer
	} else if e.Broadcast && !in.countsBroadcasts {
		return nil
	}
	in.shuffled += e.Shuffled
	return e.addTo(in.meter)
}

func (in *inbox) store(message []byte) (err error) {
	if in.file == nil {
		if in.file, err = os.CreateTemp(in.tempDir, "lakesql-exchange-*"); err != nil {
			return sqlerr.New(sqlerr.IO, "cannot keep the cluster's rows in temp_dir: %w", err)
		}
		in.unlinked = os.Remove(in.file.Name()) == nil
	}
	if _, err = in.file.WriteAt(message, in.size); err != nil {
		return sqlerr.New(sqlerr.IO, "cannot keep the cluster's rows in temp_dir: %w", err)
	}
	in.size += int64(len(message))
	return nil
}

func (in *inbox) close() {
	if in.file == nil {
		return
	} else if in.file.Close(); !in.unlinked {
		_ = os.Remove(in.file.Name()) // nothing more can be done about it
	}
}

// complete returns an input's batches in their senders' order, if all of those have ended.
func (in *inbox) complete(number, senders int, types []vector.Type) (*delivery, error) {
	d := in.input(number)
	if d.types = types; d.ended != senders {
		return nil, errDamaged
	}
	slices.SortStableFunc(d.pieces, func(a, b piece) int { return cmp.Compare(a.sender, b.sender) })
	return d, nil
}

func (d *delivery) Len() int { return len(d.pieces) }

func (d *delivery) Read(ctx context.Context, i int) (_ *vector.Batch, err error) {
	p := d.pieces[i]
	message := make([]byte, p.Size)
	if p.URI == "" {
		_, err = d.file.ReadAt(message, p.offset)
	} else {
		err = d.fetch(ctx, p.URI, message)
	}
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.IO)
	}
	raw, err := s2.Decode(nil, message)
	if err != nil || crc32.ChecksumIEEE(message) != p.Checksum {
		return nil, errDamaged
	}
	rows, size := binary.Uvarint(raw)
	return rawbatch.Read(raw[size:], d.types, int(rows)), nil
}

func (d *delivery) fetch(ctx context.Context, uri string, message []byte) error {
	entry, err := d.storage.Stat(ctx, d.meter, uri)
	if sqlerr.Is(err, sqlerr.NotFound) {
		return sqlerr.New(sqlerr.IO, "another machine wrote this file, and this one cannot see it; spark_storage must be shared").InFile(uri)
	} else if err != nil {
		return err
	}
	in := d.storage.Input(d.meter, entry.Object)
	defer in.Close()
	return in.ReadRanges(ctx, formats.Range{Data: message})
}

// deliveredTable lets a worker's plan scan a delivery. Its scans read every column.
type deliveredTable struct {
	unknownTable
	*delivery
}

// unknownTable answers what only planning asks.
type unknownTable struct{}

func (unknownTable) Columns() []table.Column     { return nil }
func (unknownTable) Version() string             { return "" }
func (unknownTable) Rows() int64                 { return 0 }
func (unknownTable) Summary(int) formats.Summary { return formats.Summary{} }
func (unknownTable) Remote() bool                { return false }

func (unknownTable) Splits(context.Context, formats.Env, *formats.Request) ([]table.Split, error) {
	return nil, nil
}

func (unknownTable) NewScanner(formats.Env, *formats.Request) table.Scanner {
	return &deliveryScanner{}
}

func (t deliveredTable) Splits(context.Context, formats.Env, *formats.Request) ([]table.Split, error) {
	splits := make([]table.Split, t.Len())
	for i := range splits {
		splits[i].Object = i
	}
	return splits, nil
}

func (t deliveredTable) NewScanner(_ formats.Env, req *formats.Request) table.Scanner {
	return &deliveryScanner{t.delivery, req}
}

type deliveryScanner struct {
	*delivery
	request *formats.Request
}

func (s *deliveryScanner) Scan(ctx context.Context, split table.Split, emit func(*vector.Batch) error) error {
	whole, err := s.Read(ctx, split.Object)
	for from := 0; err == nil && from < whole.Len; from += vector.BatchSize {
		b := whole.Slice(from, min(whole.Len, from+vector.BatchSize))
		if err = table.Filter(b, s.request); err == nil && b.Len > 0 {
			err = emit(b)
		}
	}
	return err
}

func (s *deliveryScanner) Close() {}
