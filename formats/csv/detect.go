package csv

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/formats/internal/record"
)

const (
	// A dialect is judged by up to trialLines records, and by fewer once they have trialBytes.
	trialLines = 100
	trialBytes = 64 << 10
	// maxTitleLines bounds the search for the header.
	maxTitleLines = 40
)

// trial is a file's first records in one dialect.
type trial struct {
	*dialect
	data  []byte
	lines []line // neither blank nor comments
	// titles is how many of lines come before the table.
	titles int
	// fitting counts the table's lines that are as wide as its first, and faults those whose quotes are wrong.
	fitting, faults int
	cutShort        bool
}

func (t *trial) table() []line { return t.lines[t.titles:] }

func (t *trial) width() int {
	if len(t.lines) == 0 {
		return 0
	}
	return t.table()[0].width
}

func (f *inputFormat) try(d dialect, head []byte, final bool) *trial {
	w := record.NewWindow(head, final, d.Marks())
	t := &trial{dialect: &d, data: w.Data}
	for pos, width := 0, 0; pos < len(head) && len(t.lines) < trialLines && (pos < trialBytes || len(t.lines) < 3); {
		l := line{cells: make([]cell, 0, width)}
		if t.cutShort = !d.cut(w, pos, &l); t.cutShort {
			break
		}
		if pos, width = l.end, len(l.cells); !l.isBlank() {
			t.lines = append(t.lines, l)
		}
	}
	if !f.skip.given && (!f.header.given || f.header.value) {
		t.titles = f.countTitles(t)
	}
	for _, l := range t.table() {
		if l.fault != "" {
			t.faults++
		} else if l.width >= t.width() && (l.filled <= t.width() || d.clip) {
			t.fitting++
		}
	}
	return t
}

// beats reports whether t makes a better table than other, which is in a likelier delimiter.
func (t *trial) beats(other *trial) bool {
	// The header has to be split: a delimiter that only some values have is part of them.
	if t.width() < 2 || other.width() < 2 {
		return t.width() > other.width() && t.width() > 1
	}
	if mine, theirs := t.fitting*len(other.table()), other.fitting*len(t.table()); mine != theirs {
		return mine > theirs
	}
	if t.width() != other.width() && other.delimiter != "\t" {
		return t.width() > other.width()
	}
	// Commas are common in values, as in 1,5;2 and in "name, first;age", and the other delimiters are not.
	return other.delimiter == "," && t.width() >= other.width()
}

// givenDialect returns what the options say, and the usual for the rest.
func (f *inputFormat) givenDialect(delimiter string) dialect {
	d := dialect{delimiter: delimiter, quote: '"', comment: f.comment, skipSpace: f.skipSpace.value, pad: f.pad, clip: f.clip, keepBlank: f.keepBlank}
	if f.quote.given {
		d.quote = f.quote.value
	}
	if f.escape.value != d.quote {
		d.escape = f.escape.value
	}
	return d
}

// bestQuoting tries the ways to quote with one delimiter.
func (f *inputFormat) bestQuoting(delimiter string, head []byte, final bool) *trial {
	d := f.givenDialect(delimiter)
	best := f.try(d, head, final)
	consider := func(change func(*dialect), better func(*trial) bool) {
		other := *best.dialect
		change(&other)
		if t := f.try(other, head, final); better(t) {
			best = t
		}
	}
	improves := func(t *trial) bool { return t.faults == 0 && t.fitting*len(best.lines) > best.fitting*len(t.lines) }
	if !f.skipSpace.given && best.isSpaced() {
		consider(func(d *dialect) { d.skipSpace = true }, func(t *trial) bool { return t.faults <= best.faults })
	}
	if !f.escape.given && d.quote != 0 && bytes.Contains(head, []byte{'\\', d.quote}) {
		consider(func(d *dialect) { d.escape = '\\' }, improves)
	}
	if f.quote.given {
		return best
	}
	if !best.hasQuotes(len(best.lines)) && bytes.IndexByte(head, '\'') >= 0 {
		consider(func(d *dialect) { d.quote = '\'' }, func(t *trial) bool {
			return !t.cutShort && len(t.lines) == len(best.lines) && (improves(t) || t.faults == 0 && t.fitting >= best.fitting && t.hasQuotes(t.titles+1))
		})
	}
	if delimiter == "\t" && best.faults > 0 { // many writers of TSV know no quotes
		consider(func(d *dialect) { d.quote, d.escape = 0, 0 }, improves)
	}
	return best
}

// isSpaced reports whether a space follows each delimiter of the table's first line.
func (t *trial) isSpaced() bool {
	if t.width() < 2 || t.delimiter == "\t" || t.delimiter[0] == ' ' {
		return false
	}
	first := t.table()[0]
	text := t.data[first.start:first.end]
	return bytes.Count(text, []byte(t.delimiter+" ")) >= first.width-1 && !slices.ContainsFunc(first.cells[1:], func(c cell) bool {
		return c&quoted != 0 || !bytes.HasPrefix(c.In(t.data), []byte(" "))
	})
}

// hasQuotes reports whether a field of the first n lines is quoted.
func (t *trial) hasQuotes(n int) bool {
	return slices.ContainsFunc(t.lines[:min(n, len(t.lines))], func(l line) bool {
		return l.fault != "" || slices.ContainsFunc(l.cells, func(c cell) bool { return c&quoted != 0 })
	})
}

// quotesEverything reports whether even numbers and empty fields are quoted, which leaves "" as the only way to write NULL.
func (f *inputFormat) quotesEverything(t *trial) bool {
	for _, l := range t.table() {
		if slices.ContainsFunc(l.cells, func(c cell) bool { return c&quoted == 0 }) {
			return false
		}
	}
	return slices.ContainsFunc(t.table(), func(l line) bool { return f.hasTypedValue(t, l) })
}

func (f *inputFormat) bestTrial(delimiters []string, head []byte, final bool) (best *trial) {
	for _, delimiter := range delimiters {
		if best != nil && (!bytes.Contains(head, []byte(delimiter)) || delimiter[0] == f.quote.value) {
			continue
		}
		if t := f.bestQuoting(delimiter, head, final); best == nil || t.beats(best) {
			best = t
		}
	}
	return best
}

// detectDialect leaves the probe where the trial's data starts.
func (f *inputFormat) detectDialect(p *record.Probe) (*trial, error) {
	if err := skipLines(p, f.skip.value); err != nil {
		return nil, err
	}
	delimiters := f.delimiters
	if head, _ := p.Head(); len(head) > len("sep=;") && strings.EqualFold(string(head[:4]), "sep=") && lineEnd(head, 0) == len("sep=;") {
		if len(delimiters) > 1 && head[4] != '"' && head[4] != 0 && head[4] < 0x80 { // Excel's way to name the delimiter
			delimiters = []string{string(head[4:5])}
		}
		if err := skipLines(p, 1); err != nil {
			return nil, err
		}
	}
	for {
		head, final := p.Head()
		if short := 2 * trialBytes; len(head) > short && bytes.Count(head[:short], []byte{'\n'}) > maxTitleLines {
			if t := f.bestTrial(delimiters, head[:short], false); len(t.table()) >= 3 {
				return f.settle(t), nil
			}
		}
		t := f.bestTrial(delimiters, head, final)
		if final || len(t.table()) >= 2 || len(t.lines) > 0 && len(head) > 8*trialBytes {
			return f.settle(t), nil
		}
		if err := p.ReadMore(t.TooLong()); err != nil {
			return nil, err
		}
	}
}

func (f *inputFormat) settle(t *trial) *trial {
	if t.quotedNulls = f.quotedNulls.value; !f.quotedNulls.given {
		t.quotedNulls = f.quotesEverything(t)
	}
	return t
}

func skipLines(p *record.Probe, n int64) error {
	for n > 0 {
		head, final := p.Head()
		var l line
		if !l.finish(&record.Window{Data: head, Final: final}, lineEnd(head, 0)) {
			if err := p.ReadMore(""); err != nil {
				return err
			}
			continue
		}
		if err := p.Skip(l.end); err != nil || l.end == 0 {
			return err
		}
		n--
	}
	return nil
}

func describeTitles(t *trial) string {
	first := t.lines[0]
	return fmt.Sprintf("%d title line(s) above the header were left out, from %s on; the option skip says how many to leave out",
		t.titles, record.Quote(bytes.TrimRight(t.data[first.start:first.end], "\r\n")))
}

// sniff takes text for a table if one delimiter cuts nearly all its lines alike.
func sniff(head []byte) bool {
	text := record.AsText(head)
	if trimmed := bytes.TrimSpace(text); len(trimmed) == 0 || trimmed[0] == '{' || trimmed[0] == '[' || trimmed[0] == '<' {
		return false
	}
	var f inputFormat
	t := f.bestTrial([]string{",", ";", "\t", "|"}, text, len(head) < 4096)
	// A log whose times have a decimal comma has two fields and no header.
	return t.width() > 1 && len(t.table()) > 1 && t.fitting*10 >= len(t.table())*9 && (t.width() > 2 || !f.hasTypedValue(t, t.table()[0]) || f.isTyped(t, t.table(), 1))
}
