package main

import (
	"bufio"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/lakesql/lakesql/internal/rowtext"
	"github.com/lakesql/lakesql/vector"
)

// jsonWriter writes an object for each row, one to a line, and for the format json an array around them.
type jsonWriter struct {
	out     *bufio.Writer
	objects *rowtext.JSON
	asArray bool
	started bool
	renamed []string
}

func newJSONWriter(out *bufio.Writer, columns []vector.Field, zone *time.Location, asArray bool) *jsonWriter {
	// Most readers would keep only one of two equal keys.
	keys := rowtext.DistinctNames(columns, func(name string) string { return name })
	w := &jsonWriter{out: out, objects: rowtext.NewJSON(keys, zone), asArray: asArray}
	for i, c := range columns {
		if keys[i] != c.Name {
			w.renamed = append(w.renamed, fmt.Sprintf("another column is named %q too, so this one has the key %q", c.Name, keys[i]))
		}
	}
	return w
}

func (w *jsonWriter) write(b *vector.Batch) {
	var line []byte
	for row := range b.Len {
		if line = line[:0]; w.asArray && w.started {
			line = append(line, ",\n"...)
		} else if w.asArray {
			line = append(line, "[\n"...)
		}
		if line = w.objects.AppendRow(line, b, row); !w.asArray {
			line = append(line, '\n')
		}
		_, _ = w.out.Write(escapeHighControls(line))
		w.started = true
	}
}

// escapeHighControls escapes the characters that JSON allows raw and a terminal acts on. They can only be inside strings.
func escapeHighControls(line []byte) []byte {
	const del = 0x7f
	first := slices.IndexFunc(line, func(c byte) bool { return c >= del })
	if first < 0 {
		return line
	}
	escaped := slices.Grow(line[:first:first], len(line)-first)
	for _, r := range string(line[first:]) {
		if r >= del && controlsTerminal(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	return escaped
}

func (w *jsonWriter) end() {
	if w.asArray && w.started {
		_, _ = w.out.WriteString("\n]\n")
	} else if w.asArray {
		_, _ = w.out.WriteString("[]\n")
	}
}

func (w *jsonWriter) warnings() []string { return w.renamed }
