// Package option reads a format's options, and refuses those that nobody asked about.
package option

import (
	"maps"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Set is the options of one format. Each method takes an option's name and then
// its synonyms, and reports whether it was given. The first fault waits for Err.
type Set struct {
	format string
	given  formats.Options
	known  []string
	err    error
}

// NewSet returns the set of the given options.
func NewSet(format string, given formats.Options) *Set { return &Set{format: format, given: given} }

// Refuse records that an option is not what it must be.
func (s *Set) Refuse(name, mustBe string) {
	if s.err == nil {
		s.err = sqlerr.New(sqlerr.Invalid, "the option %s must be %s", name, mustBe)
	}
}

// Err returns the first fault. An option that no method was asked for is one.
func (s *Set) Err() error {
	for _, name := range slices.Sorted(maps.Keys(s.given)) {
		if !slices.Contains(s.known, name) {
			return sqlerr.New(sqlerr.Invalid, "%s has no option %q%s", s.format, name, suggest.Hint(name, s.known))
		}
	}
	return s.err
}

func (s *Set) find(names []string) (value vector.Value, spelled string) {
	s.known = append(s.known, names...)
	for _, name := range names {
		if v, ok := s.given[name]; ok {
			if spelled != "" {
				s.Refuse(spelled, "given once, and "+name+" is the same option")
			}
			value, spelled = v, name
		}
	}
	return value, spelled
}

func isText(v vector.Value) bool { return !v.Null && v.Type.Kind == vector.Varchar }

// Text reads a string.
func (s *Set) Text(names ...string) (string, bool) {
	v, name := s.find(names)
	if name != "" && !isText(v) {
		s.Refuse(name, "a string")
	}
	return v.Str, name != ""
}

// Choice reads one of some lower-case words, and returns "" if the option is absent.
func (s *Set) Choice(name string, words ...string) string {
	text, given := s.Text(name)
	if text = strings.ToLower(text); given && !slices.Contains(words, text) {
		s.Refuse(name, "one of '"+strings.Join(words, "', '")+"'")
	}
	return text
}

// Flag reads a boolean.
func (s *Set) Flag(names ...string) (on, given bool) {
	v, name := s.find(names)
	text := strings.ToLower(v.String())
	if name != "" && !slices.Contains([]string{"true", "false", "1", "0"}, text) {
		s.Refuse(name, "true or false")
	}
	return name != "" && (text == "true" || text == "1"), name != ""
}

// Int reads an integer that is at least lowest.
func (s *Set) Int(lowest int64, names ...string) (int64, bool) {
	v, name := s.find(names)
	if name != "" && (v.Null || !v.Type.IsInteger() || v.Type.Class() != vector.IntClass || v.Int < lowest) {
		s.Refuse(name, "a whole number, at least "+vector.IntValue(lowest).String())
	}
	return v.Int, name != ""
}

// Texts reads a string or a list of them, and returns nil if the option is absent.
func (s *Set) Texts(names ...string) []string {
	v, name := s.find(names)
	if name == "" {
		return nil
	}
	items := []vector.Value{v}
	if v.Type.Kind == vector.List {
		items = v.Items
	}
	texts := []string{}
	for _, item := range items {
		if texts = append(texts, item.Str); !isText(item) {
			s.Refuse(name, "a string or a list of strings")
		}
	}
	return texts
}

// Ints reads a list of integers that is not empty, and returns nil if the option is absent.
func (s *Set) Ints(names ...string) (ints []int64) {
	v, name := s.find(names)
	for _, item := range v.Items {
		ints = append(ints, item.Int)
	}
	if name != "" && (v.Type.Kind != vector.List || ints == nil || !v.Type.Elem().IsInteger() || v.Type.Elem().Class() != vector.IntClass) {
		s.Refuse(name, "a list of whole numbers")
	}
	return ints
}

// NamedText is a member of a struct of strings.
type NamedText struct{ Name, Text string }

// Named reads a struct of strings, in its order.
func (s *Set) Named(names ...string) (texts []NamedText) {
	v, name := s.find(names)
	if name != "" && (v.Null || v.Type.Kind != vector.Struct || slices.ContainsFunc(v.Items, func(item vector.Value) bool { return !isText(item) })) {
		s.Refuse(name, "a struct of strings, such as {'name': 'text'}")
		return nil
	}
	for i, item := range v.Items {
		texts = append(texts, NamedText{v.Type.Fields[i].Name, item.Str})
	}
	return texts
}

// Fields reads names with types. They come as a struct of typed NULLs, which is what the planner makes of {name: 'type'}.
func (s *Set) Fields(names ...string) []vector.Field {
	v, name := s.find(names)
	if name != "" && (v.Null || v.Type.Kind != vector.Struct || slices.ContainsFunc(v.Items, func(item vector.Value) bool { return !item.Null })) {
		s.Refuse(name, "a struct of type names, such as {id: 'BIGINT'}")
		return nil
	}
	return v.Type.Fields
}
