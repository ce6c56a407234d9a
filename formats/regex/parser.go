package regex

import (
	"bytes"
	"regexp"
	"unsafe"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/marks"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/formats/internal/scalar"
	"github.com/lakesql/lakesql/internal/regex"
)

// syntax cuts a file into lines. A split has those that follow its line ends.
type syntax struct {
	pattern *regexp.Regexp
	lineEnd byte
}

func (s syntax) first(_ record.State, data []byte, n int) int {
	if at := bytes.IndexByte(data[:n], s.lineEnd); at >= 0 {
		return at + 1
	}
	return -1
}

func (s syntax) NewParser(_ formats.Env, _ *record.File, g *record.Grid) record.Parser {
	p := parser{syntax: s, Grid: g}
	if s.pattern != nil {
		p.matcher = regex.New(s.pattern)
	}
	return p
}

func (s syntax) Decoder() scalar.Decoder { return scalar.Decoder{QuotedNulls: s.pattern != nil} }

type parser struct {
	syntax
	*record.Grid
	matcher *regex.Matcher
}

func (p parser) Marks() marks.Set {
	return marks.Set{Bytes: [4]byte{p.lineEnd, p.lineEnd, p.lineEnd, p.lineEnd}}
}

func (parser) TooLong() string { return "" }

func (parser) Begin(bool) {}

func (p parser) Cut(w *record.Window, b *record.Batch) {
	for !b.IsFull(p.Rows) {
		start := w.Pos
		if b.Done = start > w.Stop || start == len(w.Data) && w.Final; b.Done {
			return
		}
		end := w.NextMark(start)
		if b.NeedsMore = end == len(w.Data) && !w.Final; b.NeedsMore {
			return
		}
		if w.Pos = min(end+1, len(w.Data)); end > start && w.Data[end-1] == '\r' {
			end--
		}
		if p.pattern == nil {
			p.Cells[p.Places[0]+b.Len()] = scalar.MakeCell(start, end) | scalar.Quoted
			b.Add(start, end)
		} else if len(bytes.TrimSpace(w.Data[start:end])) > 0 {
			p.match(w.Data, start, end, b)
		}
	}
}

func (p parser) match(data []byte, start, end int, b *record.Batch) {
	bounds := p.matcher.First(unsafe.String(&data[start], end-start))
	if bounds == nil {
		message := "the line " + record.Quote(data[start:end]) + " does not match the pattern"
		b.Faults = append(b.Faults, record.Fault{At: start, Start: start, End: end, Message: message})
		return
	}
	for group, place := range p.Places {
		var cell scalar.Cell
		if from := bounds[2*group]; from >= 0 {
			cell = scalar.MakeCell(start+from, start+bounds[2*group+1])
		}
		p.Cells[place+b.Len()] = cell
	}
	b.Add(start, end)
}
