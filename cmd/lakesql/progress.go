package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/lakesql/lakesql/engine"
)

const (
	// progressDelay keeps quick statements from flickering.
	progressDelay = 500 * time.Millisecond
	barWidth      = 20
)

// progressBar draws on standard error, if that is a terminal. It is safe for concurrent use.
type progressBar struct {
	// rowsGoToFile says that rows can reach the screen neither directly nor through a pipe.
	rowsGoToFile bool

	mu      sync.Mutex
	stopped bool
	drawn   int // columns
}

func newProgressBar() *progressBar {
	if !isTerminal(os.Stderr) {
		return &progressBar{stopped: true}
	}
	info, err := os.Stdout.Stat()
	return &progressBar{rowsGoToFile: err == nil && info.Mode().IsRegular()}
}

func (b *progressBar) attach(ctx context.Context) context.Context {
	if b.stopped {
		return ctx
	}
	return engine.WithProgress(ctx, b.draw)
}

func (b *progressBar) draw(p engine.Progress) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopped || p.Elapsed < progressDelay {
		return
	}
	line := progressLine(p)
	if p.RowsWritten > 0 {
		line += fmt.Sprintf("  %d written", p.RowsWritten)
	}
	// A line that wraps could not be rubbed out.
	if width, _, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		line = line[:min(len(line), width-1)]
	}
	fmt.Fprintf(os.Stderr, "\r%-*s", b.drawn, line)
	b.drawn = max(b.drawn, len(line))
}

// progressLine gives the share of the scans that have started, and only the time where there are none.
func progressLine(p engine.Progress) string {
	if p.SplitsTotal == 0 {
		return fmt.Sprintf("running  %.1f s", p.Elapsed.Seconds())
	}
	done := min(p.SplitsDone, p.SplitsTotal)
	return fmt.Sprintf("[%-*s] %3d%%  %d rows  %.1f MiB  %.1f s", barWidth, strings.Repeat("#", int(barWidth*done/p.SplitsTotal)),
		100*done/p.SplitsTotal, p.RowsScanned, float64(p.BytesRead)/(1<<20), p.Elapsed.Seconds())
}

// yield clears the way for rows.
func (b *progressBar) yield() {
	if !b.rowsGoToFile {
		b.finish()
	}
}

// finish rubs the bar out for good.
func (b *progressBar) finish() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.drawn > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", b.drawn, "")
	}
	b.stopped, b.drawn = true, 0
}
