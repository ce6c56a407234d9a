// Package rowtext spells rows as CSV and as JSON, for the command's output and for COPY.
package rowtext

import (
	"bytes"
	"regexp"
	"time"
	"unicode"

	"github.com/lakesql/lakesql/vector"
)

// AppendCell spells a value that is not NULL as the driver would: lists, structs and maps as JSON.
func AppendCell(dst []byte, v *vector.Vector, row int, zone *time.Location) []byte {
	if v.Type.IsNested() {
		return v.AppendJSON(dst, row, zone)
	}
	return v.AppendText(dst, row, zone)
}

// CSV is not encoding/csv, which cannot tell NULL (nothing) from the empty string (""). It is not safe for concurrent use.
type CSV struct {
	// Delimiter must be no part of a number.
	Delimiter byte
	// Null stands for NULL. Text that equals it is quoted.
	Null string
	Zone *time.Location
	// Guard puts a ' before text that a spreadsheet could run as a formula, and Guarded counts that.
	Guard   bool
	Guarded int64
	// Escape, if set, rewrites text before it is quoted.
	Escape func(dst, text []byte) []byte

	text []byte
}

// AppendHeader appends the line that names the columns.
func (c *CSV) AppendHeader(dst []byte, columns []vector.Field) []byte {
	for _, column := range columns {
		dst = append(c.appendField(dst, []byte(column.Name)), c.Delimiter)
	}
	return append(dst[:len(dst)-1], '\n')
}

// AppendRow appends one line.
func (c *CSV) AppendRow(dst []byte, b *vector.Batch, row int) []byte {
	for _, v := range b.Columns {
		switch {
		case v.IsNull(row):
			dst = append(dst, c.Null...)
		case v.Type.IsNumeric():
			start := len(dst)
			if dst = v.AppendText(dst, row, c.Zone); string(dst[start:]) == c.Null {
				dst = append(dst[:start], `"`+c.Null+`"`...)
			}
		default:
			c.text = AppendCell(c.text[:0], v, row, c.Zone)
			dst = c.appendField(dst, c.text)
		}
		dst = append(dst, c.Delimiter)
	}
	return append(dst[:len(dst)-1], '\n')
}

// needsQuotes includes the separators that spreadsheets use in other locales.
var needsQuotes = [256]bool{',': true, ';': true, '\t': true, '"': true, '\r': true, '\n': true}

func (c *CSV) appendField(line, text []byte) []byte {
	if c.Guard && ReadsAsFormula(text) {
		text = append([]byte{'\''}, text...)
		c.Guarded++
	}
	if c.Escape != nil {
		text = c.Escape(nil, text)
	}
	quoted := len(text) == 0 || text[0] == ' ' || text[len(text)-1] == ' ' || string(text) == c.Null
	for i := 0; i < len(text) && !quoted; i++ {
		quoted = needsQuotes[text[i]] || text[i] == c.Delimiter
	}
	if !quoted {
		return append(line, text...)
	}
	line = append(line, '"')
	for _, b := range text {
		if line = append(line, b); b == '"' {
			line = append(line, b)
		}
	}
	return append(line, '"')
}

var signedNumber = regexp.MustCompile(`^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// ReadsAsFormula looks past apostrophes too, so that taking one off every guarded field gives back exactly what was there.
func ReadsAsFormula(text []byte) bool {
	rest := bytes.TrimLeftFunc(text, func(r rune) bool { return r == '\'' || r == '\ufeff' || unicode.IsSpace(r) || unicode.IsControl(r) })
	if len(rest) == 0 {
		return false
	}
	return rest[0] == '=' || rest[0] == '@' || (rest[0] == '+' || rest[0] == '-') && len(rest) > 1 && !signedNumber.Match(rest)
}
