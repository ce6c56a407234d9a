package segments

import (
	"hash/crc32"
	"sync"
	"sync/atomic"

	"github.com/lakesql/lakesql/engine/internal/parquetwrite"
	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/rowtext"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/vector"
)

// block is some rows of one file, and what they are encoded as.
type block struct {
	rows             *vector.Batch
	group            *parquetwrite.Group
	text, compressed []byte
	charged          int64
}

func (b *block) size() int64 {
	size := b.rows.Size() + int64(cap(b.text)+cap(b.compressed))
	if b.group != nil {
		size += b.group.Size()
	}
	return size
}

type encoder struct {
	parquetwrite.Encoder
	charged int64
}

// blocks bounds the blocks of a Writer, in number and in bytes, and charges them and its encoders to the budget.
type blocks struct {
	memory *meter.Memory
	// free has room for as many blocks as there may be.
	free     chan *block
	count    int
	limit    int64
	held     atomic.Int64
	encoders chan *encoder
}

func (s *blocks) limitBlocks(env exec.Env, remote bool) {
	// Small files are written several at once, since each waits for its store. A remote one may hold a part meanwhile.
	const atOnce, bytesPerThread = 16, 48 << 20
	most := max(env.Threads+1, atOnce)
	if remote {
		most = min(most, max(2, int(env.Budget/(8*sources.MinPartBytes))))
	}
	s.memory, s.limit = env.Meter.Memory, min(env.Budget/8, int64(env.Threads)*bytesPerThread)
	s.free, s.encoders = make(chan *block, most), make(chan *encoder, env.Threads)
}

// take returns an empty block. There may always be two, so that one is filled while the other is written.
func (s *blocks) take(await func() *block) *block {
	for {
		var b *block
		select {
		case b = <-s.free:
		default:
			if s.count < 2 || s.count < cap(s.free) && s.held.Load() < s.limit/2 {
				s.count++
				return &block{}
			}
			b = await()
		}
		if s.count <= 2 || s.held.Load() <= s.limit {
			return b
		}
		s.count--
		_ = s.charge(&b.charged, 0) // giving back cannot fail
	}
}

// charge makes size the memory that is held for something, in place of what was charged for it.
func (s *blocks) charge(charged *int64, size int64) error {
	if size < *charged {
		s.memory.Release(*charged - size)
	} else if err := s.memory.Reserve(size-*charged, "writing a file"); err != nil {
		return err
	}
	s.held.Add(size - *charged)
	*charged = size
	return nil
}

// release drops the blocks and encoders, none of which may be in use.
func (s *blocks) release() {
	s.memory.Release(s.held.Swap(0))
	s.free, s.encoders = nil, nil
}

// encode runs in a slot of the pool. first says that the block starts its file.
func (w *Writer) encode(b *block, first bool) (err error) {
	if w.schema == nil {
		err = w.encodeText(b, first)
	} else if b.rows.Len > 0 {
		w.encodeGroup(b)
	}
	if err != nil {
		return err
	}
	return w.charge(&b.charged, b.size())
}

func (w *Writer) encodeText(b *block, first bool) (err error) {
	b.text, b.compressed = b.text[:0], b.compressed[:0]
	csv := rowtext.CSV{Delimiter: w.Delimiter, Null: w.Null, Zone: w.env.Settings.Zone, Guard: w.EscapeFormulas}
	if first && w.json == nil && !w.NoHeader {
		b.text = csv.AppendHeader(b.text, w.Columns)
	}
	for row := range b.rows.Len {
		if w.json != nil {
			b.text = append(w.json.AppendRow(b.text, b.rows, row), '\n')
		} else {
			b.text = csv.AppendRow(b.text, b.rows, row)
		}
	}
	if textExtensions[w.Compression] != "" && (first || len(b.text) > 0) {
		b.compressed, err = parquetwrite.Compress(parquetwrite.Codecs[w.Compression], b.compressed, b.text)
		b.text, b.compressed = b.compressed, b.text
	}
	return err
}

// encodeGroup shares the leaves with helpers, as far as slots and memory are free.
func (w *Writer) encodeGroup(b *block) {
	if b.group == nil {
		b.group = w.schema.NewGroup()
	}
	var next atomic.Int64
	work := func() error {
		e := &encoder{}
		select {
		case e = <-w.encoders:
		default:
		}
		for leaf := int(next.Add(1)) - 1; leaf < b.group.Leaves() && w.ctx.Err() == nil; leaf = int(next.Add(1)) - 1 {
			if err := b.group.Encode(&e.Encoder, b.rows, leaf); err != nil {
				return err
			} else if err := w.charge(&e.charged, e.Size()); err != nil {
				return err
			}
		}
		select {
		case w.encoders <- e:
			return nil
		default:
			return w.charge(&e.charged, 0)
		}
	}
	const bytesPerHelper = 64 << 20
	var helpers sync.WaitGroup
	for range min(w.env.Threads-1, b.group.Leaves()-1, b.rows.Len/vector.BatchSize, int(w.env.Budget/bytesPerHelper)) {
		if helpers.Add(1); !w.env.Pool.GoIfFree(func() { defer helpers.Done(); w.try(work) }) {
			helpers.Done()
		}
	}
	w.try(work)
	helpers.Wait()
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// store adds an encoded block to its file.
func (w *Writer) store(f *File, b *block, last bool) (err error) {
	write := func(data []byte) error {
		f.Bytes, f.checksum = f.Bytes+int64(len(data)), crc32.Update(f.checksum, castagnoli, data)
		return f.output.Write(w.ctx, data)
	}
	if f.output == nil {
		if f.output, err = w.Store.Output(w.ctx, w.env.Meter, f.request); err == nil && w.schema != nil {
			f.parquet, err = w.schema.NewFile(write)
		}
	}
	switch {
	case err != nil:
	case w.schema == nil:
		err = write(b.text)
	case b.rows.Len > 0:
		before := f.parquet.Size()
		err = f.parquet.Add(b.group, b.rows.Len)
		if err == nil {
			err = w.memory.Reserve(f.parquet.Size()-before, "the footer of a Parquet file")
		}
	}
	if w.env.Meter.RowsWritten.Add(int64(b.rows.Len)); err != nil || !last {
		return err
	}
	if w.schema != nil {
		if err := w.closeParquet(f); err != nil {
			return err
		}
	}
	return f.output.Close(w.ctx)
}

func (w *Writer) closeParquet(f *File) error {
	if w.ExactValues {
		f.summaries = make([]formats.Summary, min(len(w.Columns), describedColumns))
		for i := range f.summaries {
			if !w.Columns[i].Type.IsNested() {
				f.summaries[i] = f.parquet.Summary(i)
			}
		}
	}
	err := f.parquet.Close()
	w.memory.Release(f.parquet.Size())
	f.parquet = nil
	return err
}
