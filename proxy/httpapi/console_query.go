package httpapi

import (
	"context"
	"errors"
	"time"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const (
	maxConsoleRows  = 10_000
	maxConsoleBytes = 8 << 20
	// quietTime passes before the first report of progress, so that a quick error has its own status.
	quietTime = 200 * time.Millisecond
)

type consoleRequest struct {
	Query      string      `json:"query"`
	Parameters []parameter `json:"parameters"`
	MaxRows    int         `json:"max_rows"`
	NoCache    bool        `json:"no_cache"`
	// Allow is "query", the default, "statement" or "script". A chart's text may be another user's, and must not write as its viewer.
	Allow string `json:"allow"`
	// Behind gives the query a table of the rows behind some columns of another: see engine.Session.RowsBehind.
	Behind *struct {
		Source  string   `json:"source"`
		Columns []string `json:"columns"`
	} `json:"behind"`
}

// consoleResult has each value as text, since a browser would round a large number.
type consoleResult struct {
	Columns   []consoleColumn `json:"columns"`
	Rows      [][]*string     `json:"rows"`
	Truncated bool            `json:"truncated"`
	Traced    bool            `json:"traced,omitempty"`
	Report    report          `json:"report"`
}

type consoleColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// consoleQuery answers with lines of JSON: any number with "progress", and then one with "result" or "error".
func consoleQuery(c *call) error {
	var request consoleRequest
	if err := c.decodeBody(&request); err != nil {
		return err
	}
	if request.NoCache {
		if err := c.turnCacheOff(); err != nil {
			return err
		}
	}
	result := consoleResult{Columns: []consoleColumn{}, Rows: [][]*string{}}
	script, err := request.prepare(c.session)
	if err != nil {
		return err
	}
	params, err := bindParameters(script.Params(), request.Parameters)
	if err == nil && request.Behind != nil {
		script, result.Traced, err = c.session.RowsBehind(c.ctx, script, request.Behind.Source, request.Behind.Columns)
	}
	if err != nil {
		return err
	}
	maxRows := maxConsoleRows
	if request.MaxRows > 0 {
		maxRows = min(request.MaxRows, maxRows)
	}
	// The observer has stopped by the time that fill returns, so only one goroutine writes at a time.
	err = result.fill(engine.WithProgress(c.ctx, c.sendProgress), c, script, params, maxRows)
	if err == nil {
		return c.sendLine("result", result)
	} else if c.status == 0 || sqlerr.Is(err, sqlerr.Internal) {
		return err
	}
	return c.sendLine("error", describe(err))
}

func (r *consoleRequest) prepare(session *engine.Session) (*engine.Script, error) {
	script, err := session.Prepare(r.Query)
	switch {
	case err != nil:
		return nil, err
	case script.Len() == 0:
		return nil, sqlerr.New(sqlerr.Invalid, "there is no statement to run")
	case r.Allow == "script", r.Allow == "statement" && script.Len() == 1, (r.Allow == "query" || r.Allow == "") && script.IsQuery():
		return script, nil
	}
	return nil, sqlerr.New(sqlerr.Invalid, "the text must be a single query here")
}

func (c *call) turnCacheOff() error {
	script, err := c.session.Prepare("SET cache = 'off'")
	if err == nil {
		_, err = c.session.Exec(c.ctx, script, 0, nil)
	}
	return err
}

func (c *call) sendLine(key string, value any) error {
	c.Header().Set("Content-Type", "application/x-ndjson")
	_, err := c.Write(append(appendJSON(nil, map[string]any{key: value}), '\n'))
	return err
}

func (c *call) sendProgress(p engine.Progress) {
	if p.Elapsed < quietTime {
		return
	}
	progress := map[string]int64{"done": p.SplitsDone, "total": p.SplitsTotal, "rows": p.RowsScanned, "bytes": p.BytesRead, "elapsed_ms": p.Elapsed.Milliseconds()}
	if c.sendLine("progress", progress) != nil {
		c.cancel()
	}
}

var errEnoughRows = errors.New("the console shows no more rows")

func (r *consoleResult) fill(ctx context.Context, c *call, script *engine.Script, params []vector.Value, maxRows int) error {
	var stats engine.Stats
	result, err := c.runScript(observeStats(ctx, &stats), script, params)
	if err != nil {
		return err
	}
	for _, column := range result.Columns {
		r.Columns = append(r.Columns, consoleColumn{column.Name, column.Type.String()})
	}
	bytes := 0
	err = eachBatch(ctx, result, func(b *vector.Batch) error {
		for row := range b.Len {
			if r.Truncated = len(r.Rows) == maxRows || bytes > maxConsoleBytes; r.Truncated {
				return errEnoughRows
			}
			cells := make([]*string, len(b.Columns))
			for i, v := range b.Columns {
				if bytes += len("null,"); !v.IsNull(row) {
					text := string(v.AppendText(nil, row, c.session.Zone()))
					cells[i], bytes = &text, bytes+len(text)
				}
			}
			r.Rows = append(r.Rows, cells)
		}
		return nil
	})
	result.Close()
	r.Report = reportOf(stats)
	if r.Report.RowsAffected = result.RowsAffected; r.Truncated {
		return nil
	}
	return err
}
