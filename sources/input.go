package sources

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

// streamBuffer is how much of a remote stream is fetched in one wait.
const streamBuffer = 256 << 10

// Input is the formats.Input for one version of an object. It opens the object
// at the first read, and never returns bytes of another version.
type Input struct {
	store  *Store
	meter  *meter.Meter
	object Object

	opening sync.Once
	reader  Reader
	err     error
	wasRead atomic.Bool
}

var _ formats.Input = (*Input)(nil)

// Input returns an input, which the caller must close, whose reads count in m.
func (s *Store) Input(m *meter.Meter, object Object) *Input {
	return &Input{store: s, meter: m, object: object}
}

// URI names the object.
func (in *Input) URI() string { return in.object.URI }

// Size returns the object's length in bytes.
func (in *Input) Size() int64 { return in.object.Size }

// Version is empty if the object has none.
func (in *Input) Version() string { return in.object.Version }

// Remote reports whether each request is slow.
func (in *Input) Remote() bool { return in.store.Remote() }

// WasRead reports whether any read has been asked for.
func (in *Input) WasRead() bool { return in.wasRead.Load() }

func (in *Input) open() error {
	in.opening.Do(func() {
		defer panics.Into(&in.err)
		in.wasRead.Store(true)
		in.reader, in.err = in.store.source.Open(in.object)
		in.err = failure(in.err, in.object.URI)
	})
	return in.err
}

// Close releases the object. No read may be under way.
func (in *Input) Close() {
	in.opening.Do(func() {})
	if in.err == nil && in.reader != nil {
		_ = in.reader.Close() // nothing was written, so nothing can be lost
	}
	in.reader, in.err = nil, errClosed
}

var errClosed = sqlerr.New(sqlerr.Internal, "an input was read after it was closed")

// check takes the outcome of a read, and reports a change to the object in preference to it.
func (in *Input) check(err error) error {
	if checker, ok := in.reader.(Checker); ok {
		if changed := checker.Check(); changed != nil {
			err = changed
		}
	}
	return failure(err, in.object.URI)
}

func (in *Input) checkBounds(offset, length int64) error {
	if offset < 0 || length > in.object.Size-offset || length < 0 {
		return sqlerr.New(sqlerr.BadData, "%d bytes at offset %d lie outside the file's %d bytes",
			length, offset, in.object.Size).InFile(in.object.URI)
	}
	return nil
}

// ReadRanges fills every range, or fails.
func (in *Input) ReadRanges(ctx context.Context, ranges ...formats.Range) error {
	for _, r := range ranges {
		if err := in.checkBounds(r.Offset, int64(len(r.Data))); err != nil {
			return err
		}
	}
	if err := in.open(); err != nil {
		return err
	}
	if file, ok := in.reader.(io.ReaderAt); ok && !in.Remote() {
		return in.check(in.readAt(ctx, file, ranges))
	}
	var err error
	requests := mergeRanges(ranges)
	in.wait(ctx, func(ctx context.Context) {
		err = in.store.Each(ctx, len(requests), func(ctx context.Context, i int) error { return in.fetch(ctx, requests[i]) })
	})
	return in.check(err)
}

func (in *Input) wait(ctx context.Context, read func(context.Context)) {
	if in.Remote() {
		meter.Wait(ctx, read)
	} else {
		read(ctx)
	}
}

func (in *Input) readAt(ctx context.Context, file io.ReaderAt, ranges []formats.Range) (err error) {
	defer panics.Into(&err)
	for _, r := range ranges {
		if err := ctx.Err(); err != nil {
			return err
		}
		n, err := file.ReadAt(r.Data, r.Offset)
		in.meter.Requests.Add(1)
		in.meter.BytesRead.Add(int64(n))
		if n < len(r.Data) {
			if errors.Is(err, io.EOF) {
				return io.ErrUnexpectedEOF
			}
			return err
		}
	}
	return nil
}

// fetch fills ascending, disjoint ranges with one request, straight from its body.
func (in *Input) fetch(ctx context.Context, ranges []formats.Range) error {
	b := in.newBody(ranges[0].Offset, end(ranges[len(ranges)-1]))
	defer b.close()
	var gap []byte
	for _, r := range ranges {
		for b.offset < r.Offset {
			if gap == nil {
				gap = make([]byte, 16<<10)
			}
			if err := b.fill(ctx, gap[:min(int64(len(gap)), r.Offset-b.offset)]); err != nil {
				return err
			}
		}
		if err := b.fill(ctx, r.Data); err != nil {
			return err
		}
	}
	return nil
}

// Stream reads from offset to Size. Read it on the goroutine that was given ctx.
func (in *Input) Stream(ctx context.Context, offset int64) (io.ReadCloser, error) {
	if err := in.checkBounds(offset, in.object.Size-offset); err != nil {
		return nil, err
	}
	if err := in.open(); err != nil {
		return nil, err
	}
	s := &stream{ctx, in.newBody(offset, in.object.Size)}
	if !in.Remote() {
		return s, nil
	}
	return struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(s, int(min(streamBuffer, in.object.Size-offset))), s}, nil
}

type stream struct {
	ctx  context.Context
	body *body
}

func (s *stream) Read(p []byte) (n int, err error) {
	left := s.body.end - s.body.offset
	if left == 0 {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), left)]
	in := s.body.in
	in.wait(s.ctx, func(ctx context.Context) { err = s.body.fill(ctx, p) })
	if err = in.check(err); err != nil {
		s.body.err = err
		return 0, err
	}
	return len(p), nil
}

func (s *stream) Close() error {
	s.body.close()
	return nil
}
