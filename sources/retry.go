package sources

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/lakesql/lakesql/sources/internal/pace"
	"github.com/lakesql/lakesql/sqlerr"
)

// maxAttempts counts failures in a row; a byte received starts the count again.
const maxAttempts = 7

var errStalled = errors.New("the server stopped answering")

type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// Transient marks an error after which the same request may succeed.
func Transient(err error) error { return transient{err} }

// backoff decides whether, and when, a request about one object is made again.
type backoff struct {
	logger   *slog.Logger
	uri      string
	failures int
}

// after takes an attempt's outcome. It either waits and asks for another attempt, or returns the final error.
func (b *backoff) after(ctx context.Context, err error) (again bool, final error) {
	if err == nil {
		return false, nil
	}
	if ctx.Err() != nil {
		return false, failure(ctx.Err(), b.uri)
	}
	cause, ok := errors.AsType[transient](err)
	if !ok {
		return false, failure(err, b.uri)
	}
	if b.failures++; b.failures >= maxAttempts {
		// The context is alive, so a timeout among the causes is the store's and not the statement's.
		final := sqlerr.New(sqlerr.IO, "%w", cause.error)
		if e, ok := errors.AsType[*sqlerr.Error](cause); ok {
			final.Code, final.Message = e.Code, e.Message
		}
		final.Message += " (after several attempts)"
		return false, failure(final, b.uri)
	}
	delay := pace.FirstDelay << (b.failures - 1)
	delay -= rand.N(delay / 2)
	if b.logger != nil {
		b.logger.DebugContext(ctx, "retrying a request", "uri", Redact(b.uri), "error", err, "delay", delay)
	}
	select {
	case <-time.After(delay):
		return true, nil
	case <-ctx.Done():
		return false, failure(ctx.Err(), b.uri)
	}
}

// attempt is one request, which is cancelled if it stalls.
type attempt struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
}

func startAttempt(ctx context.Context) attempt {
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(pace.StallLimit, func() { cancel(errStalled) })
	return attempt{context.WithValue(ctx, watchdogKey{}, watchdog), cancel, watchdog}
}

type watchdogKey struct{}

// KeepAlive is for a source that reads a long body within one call. That call, whose context is ctx, does not count as stalled while bytes arrive.
func KeepAlive(ctx context.Context, body io.Reader) io.Reader {
	if watchdog, ok := ctx.Value(watchdogKey{}).(*time.Timer); ok {
		return watchedReader{body, watchdog}
	}
	return body
}

type watchedReader struct {
	body     io.Reader
	watchdog *time.Timer
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(pace.StallLimit)
	return r.body.Read(p)
}

// explain replaces the error that a stall caused.
func (a attempt) explain(err error) error {
	if err != nil && errors.Is(context.Cause(a.ctx), errStalled) {
		return Transient(errStalled)
	}
	return err
}

func (a attempt) end() {
	a.watchdog.Stop()
	a.cancel(nil)
}
