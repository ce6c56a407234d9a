package httpapi

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// An answer is held back until it has this size or age, so that most errors still get their own status.
const (
	heldBytes = 256 << 10
	heldTime  = time.Second
	// maxUnchunked bounds an answer to HTTP/1.0, which is held whole because there a broken one looks complete.
	maxUnchunked = 16 << 20
)

const warningHeader = "Lakesql-Warning"

// resultFormat spells one result.
type resultFormat interface {
	contentType() string
	begin(out []byte, result *engine.Result, zone *time.Location) []byte
	row(out []byte, b *vector.Batch, row int) []byte
	// end follows only a complete result. It may add to the warnings.
	end(out []byte, stats *engine.Stats) []byte
	// broken follows a part of one, and leaves a text that no parser of the format accepts.
	broken(out []byte, message string) []byte
}

func eachBatch(ctx context.Context, result *engine.Result, use func(*vector.Batch) error) error {
	for {
		b, err := result.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if err := ctx.Err(); err != nil { // rows from the cache never look at it
			return err
		} else if err := use(b); err != nil {
			return err
		}
	}
}

// observeStats returns a context under which stats gets those of each statement that ends, with the warnings of all so far.
func observeStats(ctx context.Context, stats *engine.Stats) context.Context {
	return engine.WithStats(ctx, func(s engine.Stats) {
		s.Warnings = append(stats.Warnings, s.Warnings...)
		*stats = s
	})
}

// sendResult runs a script, and streams the rows of its last statement. ctx must derive from the call's.
func (c *call) sendResult(ctx context.Context, script *engine.Script, params []vector.Value, format resultFormat) error {
	var stats engine.Stats
	sent := time.Now()
	result, err := c.runScript(observeStats(ctx, &stats), script, params)
	if err != nil {
		return err
	}
	defer result.Close()
	out, chunked := format.begin(nil, result, c.session.Zone()), c.request.ProtoAtLeast(1, 1)
	flush := func() (err error) {
		if !chunked && len(out) > maxUnchunked {
			return sqlerr.New(sqlerr.Limit, "an answer of more than %d MiB needs HTTP/1.1", maxUnchunked>>20)
		} else if chunked {
			c.Header().Set("Content-Type", format.contentType())
			_, err = c.Write(out)
			out, sent = out[:0], time.Now()
		}
		return err
	}
	err = eachBatch(ctx, result, func(b *vector.Batch) error {
		for row := range b.Len {
			if out = format.row(out, b, row); len(out) >= heldBytes {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		if time.Since(sent) >= heldTime {
			return flush()
		}
		return nil
	})
	if err != nil {
		if c.status != 0 {
			_, _ = c.Write(format.broken(out, describe(err).Details))
		}
		return err
	}
	out = format.end(out, &stats)
	if c.status == 0 {
		c.addWarnings(warningHeader, stats.Warnings)
		return c.send(http.StatusOK, format.contentType(), out)
	}
	c.addWarnings(http.TrailerPrefix+warningHeader, stats.Warnings)
	_, err = c.Write(out)
	return err
}

// addWarnings keeps within what proxies allow for headers, and clients for trailers.
func (c *call) addWarnings(header string, warnings []string) {
	const most, longest = 4, 500
	for i, warning := range warnings {
		if i == most {
			c.Header().Add(header, strconv.Quote(strconv.Itoa(len(warnings)-most)+" more"))
			return
		}
		quoted := strconv.QuoteToASCII(warning)
		if len(quoted) > longest {
			quoted = strings.TrimRight(quoted[:longest], `\`) + `..."`
		}
		c.Header().Add(header, quoted)
	}
}
