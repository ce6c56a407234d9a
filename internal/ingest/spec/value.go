package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/internal/jsonint"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
)

// Value is a part of a specification, or the place of one that is absent or null.
// Its methods report a fault by a panic that Catch turns into an error.
type Value struct {
	// Name is the field's, if it is one.
	Name       string
	file, path string
	token      json.Token
	children   []*Value
}

type fault struct{ err error }

// Catch returns the fault that ends work, if one does.
func Catch(work func()) error { return panics.Catch[fault](work).err }

// OutOfSQL returns a copy of e without its place in the SQL, which the author of a specification has never seen.
func OutOfSQL(e *sqlerr.Error) *sqlerr.Error {
	moved := sqlerr.New(e.Code, "%w", e.Unwrap())
	if moved.Message = e.Message; e.File != "" {
		moved.File, moved.Line, moved.Column = e.File, e.Line, e.Column
	}
	return moved
}

// Fail blames v.
func (v *Value) Fail(format string, args ...any) {
	v.Check(sqlerr.New(sqlerr.Invalid, format, args...))
}

// Check blames v for an error, if there is one. A place in SQL is dropped, since the user wrote none.
func (v *Value) Check(err error) {
	if err == nil {
		return
	}
	e := OutOfSQL(sqlerr.From(err, sqlerr.Invalid))
	if e.File == "" {
		e.File, e.Message = v.file, v.path+": "+e.Message
	}
	panic(fault{e})
}

// Path returns the JSON path of v.
func (v *Value) Path() string { return v.path }

// Given reports whether v is there and not null.
func (v *Value) Given() bool { return v.token != nil }

// IsObject reports whether v is one.
func (v *Value) IsObject() bool { return v.token == json.Delim('{') }

// IsArray reports whether v is one.
func (v *Value) IsArray() bool { return v.token == json.Delim('[') }

// Required returns v, which must be given.
func (v *Value) Required() *Value {
	if !v.Given() {
		v.Fail("this field is required")
	}
	return v
}

func (v *Value) member(name string) *Value {
	step := "." + name
	if name == "" || strings.ContainsAny(name, ".[]\" \n") {
		step = "[" + strconv.Quote(name) + "]"
	}
	return &Value{Name: name, file: v.file, path: v.path + step}
}

// Fields returns an object's fields in their order.
func (v *Value) Fields() []*Value {
	if v.Given() && !v.IsObject() {
		v.Fail("this must be an object")
	}
	return v.children
}

// Get returns a field, which may also go by other names.
func (v *Value) Get(names ...string) *Value {
	found := v.member(names[0])
	for _, field := range v.Fields() {
		if field.Given() && slices.Contains(names, field.Name) {
			if found.Given() {
				field.Fail("this field cannot go with %s", found.Name)
			}
			found = field
		}
	}
	return found
}

// Only returns v, which must have no field with a value but those that are named, with spaces between.
func (v *Value) Only(names ...string) *Value {
	known := strings.Fields(strings.Join(names, " "))
	for _, field := range v.Fields() {
		isEmpty := !field.Given() || (field.IsObject() || field.IsArray()) && len(field.children) == 0
		if hint := suggest.Hint(field.Name, known); !slices.Contains(known, field.Name) && (!isEmpty || hint != "") {
			field.Fail("this field is unknown or not supported%s", hint)
		}
	}
	return v
}

// Items returns an array's elements.
func (v *Value) Items() []*Value {
	if v.Given() && !v.IsArray() {
		v.Fail("this must be an array")
	}
	return v.children
}

// Each returns an array's elements, or else v alone.
func (v *Value) Each() []*Value {
	if v.IsArray() || !v.Given() {
		return v.children
	}
	return []*Value{v}
}

// Texts returns the strings of an array.
func (v *Value) Texts() (texts []string) {
	for _, item := range v.Items() {
		texts = append(texts, item.Required().Text(""))
	}
	return texts
}

// Text returns a string. Like the methods below, it takes what stands for an absent value.
func (v *Value) Text(absent string) string {
	text, ok := v.token.(string)
	if !v.Given() {
		return absent
	} else if !ok {
		v.Fail("this must be a string")
	}
	return text
}

// Scalar returns a string, a number or a boolean as text, and whether it is a string.
func (v *Value) Scalar() (text string, isString bool) {
	if v.Required(); v.IsObject() || v.IsArray() {
		v.Fail("this must be a string, a number or a boolean")
	}
	_, isString = v.token.(string)
	return fmt.Sprint(v.token), isString
}

// Int returns an integer that is at least lowest. It may be written as a string.
func (v *Value) Int(absent, lowest int64) int64 {
	if !v.Given() {
		return absent
	}
	n, ok := jsonint.Parse(fmt.Sprint(v.token))
	if !ok || n < lowest {
		v.Fail("this must be a whole number of at least %d", lowest)
	}
	return n
}

// Bool returns a boolean. It may be written as a string.
func (v *Value) Bool(absent bool) bool {
	text := fmt.Sprint(v.token)
	if !v.Given() {
		return absent
	} else if text != "true" && text != "false" {
		v.Fail("this must be true or false")
	}
	return text == "true"
}

// Choice returns one of some words, which have spaces between, whatever its case. If absent is empty, v is required.
func (v *Value) Choice(absent, words string) string {
	if absent == "" {
		v.Required()
	}
	text, all := v.Text(absent), strings.Fields(words)
	at := slices.IndexFunc(all, func(word string) bool { return strings.EqualFold(word, text) })
	if at < 0 {
		v.Fail("%q is unknown or not supported; there are %s", text, strings.Join(all, ", "))
	}
	return all[at]
}

// JSON returns v as standard JSON.
func (v *Value) JSON() string {
	if !v.IsObject() && !v.IsArray() {
		text, _ := json.Marshal(v.token) // a token always can be
		return string(text)
	}
	parts := make([]string, len(v.children))
	for i, child := range v.children {
		if parts[i] = child.JSON(); v.IsObject() {
			parts[i] = (&Value{token: child.Name}).JSON() + ":" + parts[i]
		}
	}
	if v.IsObject() {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return "[" + strings.Join(parts, ",") + "]"
}
