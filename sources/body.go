package sources

import (
	"context"
	"errors"
	"io"

	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/sources/internal/pace"
)

// body is a run of an object's bytes. If a response breaks, it asks for the rest.
type body struct {
	in          *Input
	offset, end int64
	retries     backoff
	err         error // final, since the caller may have lost bytes with it

	response io.ReadCloser // nil between requests
	attempt  attempt
}

func (in *Input) newBody(offset, end int64) *body {
	return &body{in: in, offset: offset, end: end, retries: backoff{logger: in.store.logger, uri: in.object.URI}}
}

// fill reads the next len(p) bytes.
func (b *body) fill(ctx context.Context, p []byte) error {
	for len(p) > 0 && b.err == nil {
		n, err := b.read(ctx, p)
		if n > 0 {
			p, b.offset, b.retries.failures = p[n:], b.offset+int64(n), 0
			b.in.meter.BytesRead.Add(int64(n))
		}
		if err != nil {
			b.close()
			if len(p) > 0 {
				_, b.err = b.retries.after(ctx, err)
			}
		}
	}
	return b.err
}

func (b *body) read(ctx context.Context, p []byte) (_ int, err error) {
	// Readers close what they have open on an error, and would take a source's panic for damaged data.
	defer panics.Into(&err)
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if b.response == nil {
		b.in.meter.Requests.Add(1)
		b.attempt = startAttempt(ctx)
		response, err := b.in.reader.Range(b.attempt.ctx, b.offset, b.end-b.offset)
		if err != nil {
			defer b.attempt.end()
			return 0, b.attempt.explain(err)
		}
		b.response = response
	}
	// The watchdog runs only during a read: a slow consumer is no stall.
	b.attempt.watchdog.Reset(pace.StallLimit)
	n, err := b.response.Read(p)
	b.attempt.watchdog.Stop()
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF // fill ignores it if nothing is missing
	}
	if err != nil && b.in.Remote() {
		err = Transient(b.attempt.explain(err))
	}
	return n, err
}

func (b *body) close() {
	if b.response != nil {
		_ = b.response.Close() // the bytes that were wanted have been counted
		b.attempt.end()
		b.response = nil
	}
}
