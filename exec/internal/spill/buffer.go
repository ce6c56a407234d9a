package spill

import (
	"cmp"
	"slices"
	"sync"

	"github.com/lakesql/lakesql/internal/rawbatch"
	"github.com/lakesql/lakesql/vector"
)

// Buffer is a list of chunks. Several Writers may fill it at once; it is read when they are done.
type Buffer struct {
	Types []vector.Type
	Rows  int
	Bytes int64

	store  *Store
	mu     sync.Mutex
	chunks []*Chunk
}

// NewBuffer returns an empty buffer for rows of the given types.
func (s *Store) NewBuffer(types []vector.Type) *Buffer { return &Buffer{Types: types, store: s} }

// Chunks returns the chunks by their writers' Order, and then as they were written.
func (b *Buffer) Chunks() []*Chunk {
	slices.SortStableFunc(b.chunks, func(x, y *Chunk) int { return cmp.Compare(x.order, y.order) })
	return b.chunks
}

// Drain calls visit for the rows of every chunk, and empties the buffer as it goes.
func (b *Buffer) Drain(visit func(*vector.Batch) error) error {
	defer b.Free()
	for _, c := range b.Chunks() {
		batch, err := b.store.Take(c, b.Types)
		if err != nil {
			return err
		}
		if err := visit(batch); err != nil {
			return err
		}
	}
	return nil
}

// Free empties the buffer.
func (b *Buffer) Free() {
	for _, c := range b.chunks {
		b.store.free(c)
	}
	b.chunks = nil
}

// Writer gathers rows into chunks for a Buffer. It is not safe for concurrent use.
type Writer struct {
	// Order places the chunks that are written from now on.
	Order int64

	buffer *Buffer
	staged *vector.Batch
	// rowsPerChunk follows the width of the rows.
	rowsPerChunk int
}

// NewWriter returns a writer, which must be flushed at the end.
func (b *Buffer) NewWriter() *Writer {
	return &Writer{buffer: b, staged: vector.NewBatch(b.Types), rowsPerChunk: 1}
}

// Append adds copies of src's rows.
func (w *Writer) Append(src *vector.Batch) error {
	if w.staged.Len == 0 && src.Len <= w.rowsPerChunk && 2*src.Len > w.rowsPerChunk {
		return w.store(src)
	}
	return w.stage(src.Len, func(from, to int) {
		for i, v := range w.staged.Columns {
			v.AppendRange(src.Columns[i], from, to)
		}
		w.staged.Len += to - from
	})
}

// AppendRows adds copies of the given rows of src.
func (w *Writer) AppendRows(src *vector.Batch, rows []int32) error {
	return w.stage(len(rows), func(from, to int) { w.staged.AppendRows(src, rows[from:to]) })
}

func (w *Writer) stage(n int, copyRows func(from, to int)) error {
	for from := 0; from < n; {
		to := min(n, from+w.rowsPerChunk-w.staged.Len)
		copyRows(from, to)
		if from = to; w.staged.Len < w.rowsPerChunk {
			break
		}
		if w.adapt(w.staged.Len, rawbatch.UsedBytes(w.staged)); 4*w.staged.Len > 3*w.rowsPerChunk {
			if err := w.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// adapt lets chunks grow only by steps, since a few rows say little about the next.
func (w *Writer) adapt(rows int, bytes int64) {
	most := int64(min(16*w.rowsPerChunk, vector.BatchSize))
	w.rowsPerChunk = int(min(max(w.buffer.store.chunkBytes*int64(rows)/max(bytes, 1), 1), most))
}

// Flush makes a chunk of the rows that wait for one.
func (w *Writer) Flush() error {
	if w.staged.Len == 0 {
		return nil
	}
	defer w.staged.Clear()
	return w.store(w.staged)
}

func (w *Writer) store(rows *vector.Batch) error {
	b := w.buffer
	c, err := b.store.add(rows)
	if err != nil {
		return err
	}
	c.order = w.Order
	w.adapt(c.Rows, c.Bytes)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.chunks, b.Rows, b.Bytes = append(b.chunks, c), b.Rows+c.Rows, b.Bytes+c.Bytes
	return nil
}
