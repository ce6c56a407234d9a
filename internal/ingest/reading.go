package ingest

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/vector"
)

// reading is a call of read().
type reading struct {
	paths []string
	// options are SQL, by name.
	options map[string]string
}

func (r reading) query() string {
	sql := "SELECT * FROM read(" + list(r.paths)
	for _, name := range slices.Sorted(maps.Keys(r.options)) {
		sql += ", " + name + " => " + r.options[name]
	}
	return sql + ")"
}

func list(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = formula.Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// declaration returns the value of the option columns or types.
func declaration(columns []vector.Field) string {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = formula.Quote(c.Name) + ": " + formula.Quote(c.Type.String())
	}
	return "{" + strings.Join(items, ", ") + "}"
}

// located returns a path of a specification, which starts at the working directory and not at the DSN's location.
func located(at *spec.Value) string {
	path := at.Required().Text("")
	switch path {
	case "":
		at.Fail("this path is empty")
	case "-":
		return path
	}
	if note := suggest.Tilde(path); note != "" {
		at.Fail("%s", note)
	}
	uri, err := sources.Absolute(path)
	at.Check(err)
	return uri
}

var optionName = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)

// set copies an object's fields as options of read().
func (r reading) set(options *spec.Value) {
	for _, option := range options.Fields() {
		if !optionName.MatchString(option.Name) {
			option.Fail("this is no option of read()")
		}
		r.options[option.Name] = optionValue(option)
	}
}

func optionValue(v *spec.Value) string {
	var items []string
	switch {
	case v.IsArray():
		for _, item := range v.Items() {
			items = append(items, optionValue(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case v.IsObject():
		for _, member := range v.Fields() {
			items = append(items, formula.Quote(member.Name)+": "+optionValue(member))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	text, isString := v.Scalar()
	if isString {
		return formula.Quote(text)
	}
	return text
}
