package main

import (
	"bufio"
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/lakesql/lakesql/internal/rowtext"
	"github.com/lakesql/lakesql/vector"
)

const (
	// Widths are taken from a page of rows at a time, so that memory stays bounded.
	pageRows  = 10_000
	pageBytes = 16 << 20
	// maxPadding keeps one huge value from widening every row. A longer value is written whole, out of line.
	maxPadding = 200
)

// tableWriter aligns columns. If a later page needs wider ones, it repeats the header.
type tableWriter struct {
	out     *bufio.Writer
	columns []vector.Field
	zone    *time.Location

	header    []cell
	widths    []int
	headerDue bool
	started   bool
	page      []cell // row after row
	pageSize  int
}

type cell struct {
	text  string
	width int
}

func newTableWriter(out *bufio.Writer, columns []vector.Field, zone *time.Location) *tableWriter {
	t := &tableWriter{out: out, columns: columns, zone: zone, widths: make([]int, len(columns)), headerDue: true}
	for i, c := range columns {
		t.header = append(t.header, t.measure(i, printable(c.Name)))
	}
	return t
}

func (t *tableWriter) measure(column int, text string) cell {
	c := cell{text, runewidth.StringWidth(text)}
	if width := min(c.width, maxPadding); width > t.widths[column] {
		t.widths[column], t.headerDue = width, true
	}
	return c
}

func (t *tableWriter) write(b *vector.Batch) {
	var raw, shown []byte
	for row := range b.Len {
		for i, v := range b.Columns {
			text := "NULL"
			if !v.IsNull(row) {
				raw = rowtext.AppendCell(raw[:0], v, row, t.zone)
				shown = appendPrintable(shown[:0], raw)
				text = string(shown)
			}
			t.page, t.pageSize = append(t.page, t.measure(i, text)), t.pageSize+len(text)+1
		}
		if len(t.page) >= pageRows*len(t.columns) || t.pageSize >= pageBytes {
			t.writePage()
		}
	}
}

func (t *tableWriter) end()               { t.writePage() }
func (t *tableWriter) warnings() []string { return nil }

func (t *tableWriter) writePage() {
	if t.headerDue {
		if t.started {
			_ = t.out.WriteByte('\n')
		}
		t.writeRow(t.header)
		rules := make([]string, len(t.widths))
		for i, width := range t.widths {
			rules[i] = strings.Repeat("-", width)
		}
		_, _ = t.out.WriteString(strings.Join(rules, "-+-") + "\n")
	}
	for row := range slices.Chunk(t.page, len(t.columns)) {
		t.writeRow(row)
	}
	t.page, t.pageSize, t.headerDue, t.started = t.page[:0], 0, false, true
}

var blanks = bytes.Repeat([]byte{' '}, maxPadding)

func (t *tableWriter) writeRow(row []cell) {
	line := t.out.AvailableBuffer()
	for i, c := range row {
		if i > 0 {
			line = append(line, " | "...)
		}
		switch padding := blanks[:max(0, t.widths[i]-c.width)]; {
		case t.columns[i].Type.IsNumeric():
			line = append(append(line, padding...), c.text...)
		case i < len(row)-1:
			line = append(append(line, c.text...), padding...)
		default:
			line = append(line, c.text...)
		}
	}
	_, _ = t.out.Write(append(line, '\n'))
}
