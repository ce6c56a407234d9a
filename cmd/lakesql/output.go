package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/lakesql/lakesql/vector"
)

type outputOptions struct {
	format string
	rawCSV bool
	timing bool
}

var formatNames = []string{"table", "csv", "json", "jsonl"}

func checkFormat(name string) error {
	if !slices.Contains(formatNames, name) {
		return fmt.Errorf("unknown format %q; there are table, csv, json and jsonl", name)
	}
	return nil
}

// rowWriter writes one result to a bufio.Writer, which keeps any error for its Flush.
type rowWriter interface {
	write(*vector.Batch)
	// end is called only for a result that is complete.
	end()
	warnings() []string
}

// newRowWriter starts a result. Follows says that another has been written before it.
func newRowWriter(out *bufio.Writer, options outputOptions, columns []vector.Field, zone *time.Location, follows bool) rowWriter {
	if options.format == "json" || options.format == "jsonl" {
		return newJSONWriter(out, columns, zone, options.format == "json")
	}
	if follows {
		_ = out.WriteByte('\n')
	}
	if options.format == "csv" {
		return newCSVWriter(out, columns, zone, !options.rawCSV, isTerminal(os.Stdout))
	}
	return newTableWriter(out, columns, zone)
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// stdout is standard output, which takes the screen over from a progress bar.
type stdout struct{ bar *progressBar }

func (s stdout) Write(p []byte) (int, error) {
	s.bar.yield()
	n, err := os.Stdout.Write(p)
	return n, outputError(err)
}

// errPipeClosed says that the reader of standard output has all that it wants.
var errPipeClosed = errors.New("standard output is closed")

func outputError(err error) error {
	const windowsBrokenPipe, windowsPipeClosing = 109, 232
	errno, _ := errors.AsType[syscall.Errno](err)
	if errno == syscall.EPIPE || runtime.GOOS == "windows" && (errno == windowsBrokenPipe || errno == windowsPipeClosing) {
		return errPipeClosed
	}
	return err
}
