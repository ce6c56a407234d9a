package main

import (
	"bufio"
	"fmt"
	"time"

	"github.com/lakesql/lakesql/internal/rowtext"
	"github.com/lakesql/lakesql/vector"
)

type csvWriter struct {
	rowtext.CSV
	out *bufio.Writer
}

func newCSVWriter(out *bufio.Writer, columns []vector.Field, zone *time.Location, guard, onTerminal bool) *csvWriter {
	w := &csvWriter{out: out, CSV: rowtext.CSV{Delimiter: ',', Zone: zone, Guard: guard}}
	if onTerminal {
		w.Escape = appendPrintable
	}
	_, _ = out.Write(w.AppendHeader(nil, columns))
	return w
}

func (w *csvWriter) write(b *vector.Batch) {
	var line []byte
	for row := range b.Len {
		line = w.AppendRow(line[:0], b, row)
		_, _ = w.out.Write(line)
	}
}

func (w *csvWriter) end() {}

func (w *csvWriter) warnings() []string {
	if w.Guarded == 0 {
		return nil
	}
	return []string{fmt.Sprintf("a ' was put before %d CSV field(s) that a spreadsheet could run as a formula; --raw-csv leaves them as they are", w.Guarded)}
}
