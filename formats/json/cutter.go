package json

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/lakesql/lakesql/formats/internal/marks"
	"github.com/lakesql/lakesql/formats/internal/record"
)

// spot is where a cutter is among the arrays and objects around the records.
type spot uint8

const (
	atTop spot = iota
	atFirstKey
	atKey
	afterMember
	atFirstElement
	atElement
	afterElement
)

// cutter finds a file's records, and has each of them read.
type cutter struct {
	lexer
	frame *frame
	rows  int
	// read reads the record at pos as a row of the batch. If it fails for a reason other than syntax, it sets refusal.
	read    func(pos, row int) int
	refusal record.Fault

	atStart bool // nothing has been cut since Begin
	spot    spot
	entered int  // how many objects of the path it is in
	found   bool // this document has had its array
	scratch []byte
}

func (*cutter) Marks() marks.Set { return stringMarks }

func (c *cutter) TooLong() string {
	if c.frame.inArrays {
		return ""
	}
	return " (if it wraps an array of records, records => 'key' reads them one by one)"
}

func (c *cutter) Begin(first bool) {
	if c.spot, c.entered, c.atStart = atTop, 0, true; !first {
		c.spot = atElement
	}
}

// Cut stops at a fault, so that what a bad record left in a row is never taken for the next one's.
func (c *cutter) Cut(w *record.Window, b *record.Batch) {
	if c.look(w); c.frame.ofMessage && c.atStart {
		if c.frame, c.atStart = &valuesMessage, false; c.data[c.space(w.Pos)] == '[' {
			c.frame = &arrayMessage
		}
	}
	for b.Len() < c.rows && len(b.Faults) == 0 && !b.NeedsMore && !b.Done {
		pos := c.space(w.Pos)
		w.Pos = pos
		switch outside := !c.frame.inArrays || c.spot == atTop; {
		case !w.Final && c.end-pos < len(record.ByteOrderMark):
			b.NeedsMore = true
		case outside && pos == c.end:
			b.Done = true
		case outside && c.data[pos] == record.ByteOrderMark[0] && string(c.data[pos:pos+3]) == record.ByteOrderMark:
			w.Pos += len(record.ByteOrderMark) // files were joined
		case c.frame.inArrays:
			c.cutInArray(w, b)
		case pos > w.Stop && seamBefore(c.data, pos) >= max(w.Stop, 0):
			b.Done = true
		case !c.cutRecord(w, b):
			c.resume(w, b)
		}
	}
}

// cutRecord takes the record at w.Pos, and reports false if it is no valid JSON.
func (c *cutter) cutRecord(w *record.Window, b *record.Batch) bool {
	start := w.Pos
	c.refusal.Message = ""
	end := c.read(start, b.Len())
	if end < 0 && c.refusal.Message != "" {
		end = c.skip(start, 0)
	}
	if c.data[start] != '{' {
		end = c.checkEnd(start, end)
	}
	switch {
	case end < 0:
		b.NeedsMore = c.ranOut() && !w.Final
		return b.NeedsMore
	case c.refusal.Message != "":
		c.refusal.Start, c.refusal.End = start, end
		b.Faults = append(b.Faults, c.refusal)
	default:
		b.Add(start, end)
	}
	w.Pos, c.spot = end, afterElement
	return true
}

// checkEnd checks what follows a record that has no brackets. A number may go
// on past the window, and a line of plain text may start with one. end may be failed.
func (c *cutter) checkEnd(start, end int) int {
	if end < 0 || c.data[start] == '{' || c.data[start] == '[' {
		return end
	}
	next := c.space(end)
	if next == c.end && !c.window.Final || !c.frame.inArrays && next < c.end && !bytes.ContainsAny(c.data[end:next], "\r\n") {
		return c.fail(next, "a line break")
	}
	return end
}

// resume finds the line on which the next record should start. It passes no seam.
func (c *cutter) resume(w *record.Window, b *record.Batch) {
	start, separator := w.Pos, "\n"
	if c.frame.pretty {
		separator = "\n{"
	}
	end := c.end
	if n := bytes.Index(w.Data[start:], []byte(separator)); n >= 0 {
		end = start + n
	} else if b.NeedsMore = !w.Final; b.NeedsMore {
		return
	}
	fault := record.Fault{At: c.failedAt, Start: start, End: end, Message: c.describe()}
	if fault.At > end {
		fault.At, fault.Message = end, "the line ends before its JSON does"
	}
	b.Faults, w.Pos = append(b.Faults, fault), end
}

// cutInArray takes one record, or one step through what lies around them.
func (c *cutter) cutInArray(w *record.Window, b *record.Batch) {
	pos := w.Pos
	switch char := c.data[pos]; {
	case c.spot == afterElement && char == ',':
		b.Done, c.spot = pos >= w.Stop, atElement
		pos++
	case (c.spot == afterElement || c.spot == atFirstElement) && char == ']':
		pos = c.leave(pos)
	case c.spot == afterElement:
		pos = c.fail(pos, "a comma or ]")
	case c.spot == atFirstElement || c.spot == atElement:
		if c.cutRecord(w, b) {
			return
		}
		pos = failed
	case c.spot == atTop:
		c.found = false
		pos = c.enter(pos)
	default:
		pos = c.stepInObject(pos, b)
	}
	if pos >= 0 {
		w.Pos = pos
	} else if b.NeedsMore = c.ranOut() && !w.Final; !b.NeedsMore {
		fault := record.Fault{Severity: record.Fatal, At: c.failedAt, Start: w.Pos, End: max(c.failedAt, w.Pos) + 1, Message: c.describe()}
		b.Faults, b.Done = append(b.Faults, fault), true
	}
}

// enter reads the bracket of the next value on the way to the records.
func (c *cutter) enter(pos int) int {
	switch arrived := c.entered == len(c.frame.path); {
	case arrived && c.data[pos] == '[':
		c.spot, c.found = atFirstElement, true
	case arrived:
		return c.fail(pos, "the [ of an array of records")
	case c.data[pos] == '{':
		c.spot, c.entered = atFirstKey, c.entered+1
	default:
		return c.fail(pos, fmt.Sprintf("an object with the key %q, which the option records names", c.frame.path[c.entered]))
	}
	return pos + 1
}

func (c *cutter) leave(pos int) int {
	if c.spot = afterMember; c.entered == 0 {
		c.spot = atTop
	}
	return pos + 1
}

func (c *cutter) stepInObject(pos int, b *record.Batch) int {
	switch char := c.data[pos]; {
	case char == '}' && c.spot != atKey:
		if c.entered--; c.entered == 0 && !c.found {
			message := fmt.Sprintf("the document has no array at %q, which the option records names", strings.Join(c.frame.path, "."))
			b.Faults = append(b.Faults, record.Fault{At: pos, Start: pos, End: pos + 1, Message: message})
		}
		return c.leave(pos)
	case c.spot == afterMember && char == ',':
		c.spot = atKey
		return pos + 1
	case c.spot == afterMember:
		return c.fail(pos, "a comma or }")
	}
	closing, value := c.key(pos)
	if value < 0 {
		return failed
	}
	onPath := string(c.keyText(pos, closing, &c.scratch)) == c.frame.path[c.entered-1]
	if onPath && c.data[value] != 'n' {
		return c.enter(value)
	}
	if pos = c.skip(value, c.entered); pos == c.end {
		return c.fail(pos, "a comma or }")
	} else if pos >= 0 {
		c.spot, c.found = afterMember, c.found || onPath
	}
	return pos
}
