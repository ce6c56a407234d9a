package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/lakesql/lakesql/engine"
)

// runner runs texts in one session, with rows to standard output and all else to standard error.
type runner struct {
	session *engine.Session
	output  outputOptions
}

// run stops at the first statement that fails. It runs none if any does not parse.
func (r *runner) run(ctx context.Context, sql string) error {
	script, err := r.session.Prepare(sql)
	if err != nil {
		return err
	}
	for i, shown := 0, false; i < script.Len(); i++ {
		hadColumns, err := r.runStatement(ctx, script, i, shown)
		if err != nil {
			return err
		}
		shown = shown || hadColumns
	}
	return nil
}

func (r *runner) runStatement(ctx context.Context, script *engine.Script, index int, follows bool) (hadColumns bool, err error) {
	var stats engine.Stats
	bar := newProgressBar()
	ctx = engine.WithStats(bar.attach(ctx), func(s engine.Stats) { stats = s })
	var rows int64
	var warnings []string
	result, err := r.session.Run(ctx, script, index, nil)
	if err == nil {
		if rows, hadColumns = result.RowsAffected, len(result.Columns) > 0; hadColumns {
			out := bufio.NewWriterSize(stdout{bar}, 64<<10)
			writer := newRowWriter(out, r.output, result.Columns, r.session.Zone(), follows)
			rows, err = copyRows(ctx, writer, out, result)
			warnings = writer.warnings()
		}
		result.Close()
	}
	bar.finish()
	printWarnings(append(stats.Warnings, warnings...))
	if err == nil && r.output.timing {
		fmt.Fprintln(os.Stderr, summary(rows, hadColumns, stats))
	}
	return hadColumns, err
}

func printWarnings(warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(os.Stderr, "warning:", printable(warning))
	}
}

func copyRows(ctx context.Context, writer rowWriter, out *bufio.Writer, result *engine.Result) (rows int64, err error) {
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			writer.end()
			return rows, out.Flush()
		} else if err == nil {
			err = ctx.Err() // rows from the cache never look at it
		}
		if err != nil {
			return rows, err
		}
		writer.write(batch)
		rows += int64(batch.Len)
		if err := out.Flush(); err != nil {
			return rows, err
		}
	}
}

func summary(rows int64, hadColumns bool, stats engine.Stats) string {
	text := fmt.Sprintf("%d rows", rows)
	if rows == 1 {
		text = "1 row"
	} else if rows == 0 && !hadColumns {
		text = "done"
	}
	if stats.Elapsed < time.Second {
		text += fmt.Sprintf(" in %.1f ms", float64(stats.Elapsed)/float64(time.Millisecond))
	} else {
		text += fmt.Sprintf(" in %.2f s", stats.Elapsed.Seconds())
	}
	if stats.Cache == "hit" {
		text += ", from the cache"
	}
	return text
}
