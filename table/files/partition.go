package files

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const (
	hiveNull = "__HIVE_DEFAULT_PARTITION__"
	// spelledNull is NULL in a column of any type but text.
	spelledNull  = "NULL"
	microsPerDay = 86_400_000_000
)

// partition is what a key=value folder says of the files below it.
type partition struct {
	name string
	key  string // name in lower case
	text string
	null bool
	// escapedNull marks the word NULL written with an escape, as COPY writes it where it is text.
	escapedNull bool
}

func parsePartition(folder string) (partition, bool) {
	name, text, _ := strings.Cut(folder, "=")
	if name == "" || name == folder {
		return partition{}, false
	}
	name = unescape(name)
	return partition{name, strings.ToLower(name), unescape(text), text == hiveNull, text != spelledNull && unescape(text) == spelledNull}, true
}

// unescape decodes %XX. Any other % stands for itself, as in Hive.
func unescape(s string) string {
	if !strings.Contains(s, "%") && utf8.ValidString(s) {
		return s
	}
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && i+2 < len(s) {
			if code, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		out = append(out, c)
	}
	return strings.ToValidUTF8(string(out), "\uFFFD")
}

// findPartition returns the outermost of a path's partitions that has the key, or nil.
func findPartition(path []partition, key string) *partition {
	if i := slices.IndexFunc(path, func(p partition) bool { return p.key == key }); i >= 0 {
		return &path[i]
	}
	return nil
}

// readValue reads text as an integer, a date or a timestamp, or else keeps it as it is.
func readValue(text string) vector.Value {
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return vector.IntValue(i)
	}
	const day = len(time.DateOnly)
	if len(text) == day {
		if t, err := time.Parse(time.DateOnly, text); err == nil {
			return vector.Value{Type: vector.Date.Type(), Int: t.UnixMicro() / microsPerDay}
		}
	} else if len(text) >= len(time.DateTime) && (text[day] == ' ' || text[day] == 'T') && !strings.Contains(text, ",") {
		if t, err := time.Parse(time.DateTime, text[:day]+" "+text[day+1:]); err == nil && t.Nanosecond()%1000 == 0 {
			return vector.Value{Type: vector.Timestamp.Type(), Int: t.UnixMicro()}
		}
	}
	return vector.StringValue(text)
}

// kind returns the type that the partition would have by itself. 007 stays text, since 7 is another value.
func (p *partition) kind() vector.Kind {
	if p.null || p.text == spelledNull && !p.escapedNull {
		return vector.Null
	}
	v := readValue(p.text)
	if v.Type.Kind == vector.Int64 && strconv.FormatInt(v.Int, 10) != p.text {
		return vector.Varchar
	}
	return v.Type.Kind
}

// value returns the partition's value in its column's type. Only a declared type can fail.
func (p *partition) value(kind vector.Kind) (vector.Value, *sqlerr.Error) {
	if p.null || p.text == spelledNull && kind != vector.Varchar {
		return vector.NullValue(kind.Type()), nil
	}
	if kind == vector.Varchar {
		return vector.StringValue(p.text), nil
	}
	v := readValue(p.text)
	switch from := v.Type.Kind; {
	case from == kind, from == vector.Int64 && kind == vector.Int32 && v.Int == int64(int32(v.Int)):
	case from == vector.Date && kind == vector.Timestamp:
		v.Int *= microsPerDay
	default:
		return v, sqlerr.New(sqlerr.Conversion, "the value %q of partition %q is no %s", p.text, p.name, kind)
	}
	v.Type = kind.Type()
	return v, nil
}

// partitionTypes infers each partition column's type from all of its folders.
type partitionTypes struct {
	options *options
	seen    map[string]vector.Kind
}

func (t *partitionTypes) observe(p *partition) {
	if t.isSettled(p.key) {
		return
	}
	if t.seen == nil {
		t.seen = map[string]vector.Kind{}
	}
	switch before, kind := t.seen[p.key], p.kind(); {
	case before == vector.Null:
		t.seen[p.key] = kind
	case kind != vector.Null && kind != before:
		t.seen[p.key] = vector.Varchar
	}
}

// isSettled reports whether no further folder can change a column's type.
func (t *partitionTypes) isSettled(key string) bool {
	_, declared := t.options.partitionTypes[key]
	return declared || t.options.textPartitions || t.seen[key] == vector.Varchar
}

func (t *partitionTypes) of(key string) vector.Kind {
	if kind, declared := t.options.partitionTypes[key]; declared {
		return kind
	}
	if kind := t.seen[key]; kind != vector.Null {
		return kind
	}
	return vector.Varchar
}

// descend returns the partitions of a subfolder, given its parent's. Of two folders with one key, the outer counts.
func (t *partitionTypes) descend(parent []partition, folder string) []partition {
	if p, ok := parsePartition(folder); ok && !t.options.noPartitions && t.options.template == nil && findPartition(parent, p.key) == nil {
		return append(slices.Clip(parent), p)
	}
	return parent
}

// partitionColumn is a column whose values come from folder names.
type partitionColumn struct {
	name, key string
	kind      vector.Kind
}

// partitionColumnsOf returns the files' partition columns, without their types, sorted by name as in DuckDB.
func partitionColumnsOf(files []file) []partitionColumn {
	var columns []partitionColumn
	for i := range files {
		for _, p := range files[i].partitions {
			if !slices.ContainsFunc(columns, func(c partitionColumn) bool { return c.key == p.key }) {
				columns = append(columns, partitionColumn{name: p.name, key: p.key})
			}
		}
	}
	slices.SortFunc(columns, func(a, b partitionColumn) int { return strings.Compare(a.name, b.name) })
	return columns
}
