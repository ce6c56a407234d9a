package sources

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

const defaultPatience = 30 * time.Second

// Requester treats the requests to a service that holds no objects as a Store does a source's. It is safe for concurrent use.
type Requester struct {
	logger   *slog.Logger
	patience time.Duration
}

// NewRequester reads the option stall_timeout, which bounds each attempt.
func NewRequester(config Config) (r Requester, err error) {
	r = Requester{config.Logger, defaultPatience}
	if text, given := config.Options["stall_timeout"]; given {
		if r.patience, err = time.ParseDuration(text); err != nil || r.patience <= 0 {
			return r, sqlerr.New(sqlerr.Invalid, "the option stall_timeout takes a duration such as 30s")
		}
	}
	return r, nil
}

// Patience returns how long an attempt may take.
func (r Requester) Patience() time.Duration { return r.patience }

// Do makes a request, and makes it again if it stalls or its error is Transient. The final error names uri.
func (r Requester) Do(ctx context.Context, m *meter.Meter, uri string, request func(context.Context) error) (err error) {
	meter.Wait(ctx, func(ctx context.Context) {
		retries := backoff{logger: r.logger, uri: uri}
		for again := true; again; {
			m.Requests.Add(1)
			attempt, cancel := context.WithTimeoutCause(ctx, r.patience, errStalled)
			if err = request(attempt); err != nil && errors.Is(context.Cause(attempt), errStalled) {
				err = Transient(errStalled)
			}
			cancel()
			again, err = retries.after(ctx, err)
		}
	})
	return err
}

type slowSource struct{ InputSource }

func (slowSource) Remote() bool { return true }

// Each is Store.Each for slow requests.
func (Requester) Each(ctx context.Context, n int, work func(ctx context.Context, i int) error) error {
	return (&Store{source: slowSource{}}).Each(ctx, n, work)
}
