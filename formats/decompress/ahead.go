package decompress

import (
	"context"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

// chunkBytes takes about a millisecond to decompress, which dwarfs the cost of handing it over.
const chunkBytes = 1 << 20

// ReadAhead has the rest decompressed a chunk ahead of its reader, whenever ctx has a spare processor slot.
// Call it, and Read and Close afterwards, on the goroutine that was given ctx.
func (r *Reader) ReadAhead(ctx context.Context) {
	if start := meter.Spare(ctx); start != nil && r.codec != nil && r.memory.TryReserve(2*chunkBytes) {
		r.forAhead = 2 * chunkBytes
		r.ahead = &ahead{ctx: ctx, start: start, decode: r.decode, buffers: [2][]byte{make([]byte, chunkBytes), make([]byte, chunkBytes)}, done: make(chan chunk, 1)}
	}
}

// ahead fills one buffer while the other is read. While a chunk is pending, only its goroutine touches the decoder.
type ahead struct {
	ctx     context.Context
	start   func(work func()) bool
	decode  func([]byte) (int, error)
	buffers [2][]byte // the first is the next to be filled
	ready   chunk
	pending bool
	done    chan chunk
}

// chunk is some bytes, and the error that follows them.
type chunk struct {
	data []byte
	err  error
}

func (a *ahead) read(p []byte) (n int, _ error) {
	switch {
	case len(a.ready.data) > 0:
	case a.pending:
		a.await()
	case a.ready.err == nil:
		n, a.ready.err = a.decode(p)
	}
	if buffer := a.buffers[0]; !a.pending && a.ready.err == nil && a.start(func() { a.fill(buffer) }) {
		a.pending, a.buffers = true, [2][]byte{a.buffers[1], buffer}
	}
	if n == 0 {
		n = copy(p, a.ready.data)
		a.ready.data = a.ready.data[n:]
	}
	if len(a.ready.data) > 0 {
		return n, nil
	}
	return n, a.ready.err
}

func (a *ahead) fill(buffer []byte) {
	var c chunk
	defer func() {
		if r := recover(); r != nil {
			c.err = sqlerr.New(sqlerr.Internal, "decompressing failed: %v", r)
		}
		a.done <- c
	}()
	for len(c.data) < len(buffer) && c.err == nil {
		var n int
		n, c.err = a.decode(buffer[len(c.data):])
		c.data = buffer[:len(c.data)+n]
	}
}

// await gives up the reader's own slot, which the other goroutine may need after it has waited for a store.
func (a *ahead) await() {
	if a.pending {
		meter.Wait(a.ctx, func(context.Context) { a.ready = <-a.done })
		a.pending = false
	}
}
