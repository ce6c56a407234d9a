package search

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/lakesql/lakesql/internal/jsonint"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
)

// decode refuses a key that comes twice, since one of two filters would be lost.
func decode(body []byte) any {
	if len(bytes.TrimSpace(body)) == 0 {
		return map[string]any{}
	} else if !utf8.Valid(body) {
		fail(sqlerr.Syntax, "the body is not UTF-8")
	}
	d := json.NewDecoder(bytes.NewReader(body))
	d.UseNumber()
	value := decodeValue(d, 0)
	if _, err := d.Token(); !errors.Is(err, io.EOF) {
		fail(sqlerr.Syntax, "the body goes on after its JSON value")
	}
	return value
}

func nextToken(d *json.Decoder) json.Token {
	token, err := d.Token()
	if err != nil {
		fail(sqlerr.Syntax, "the body is no JSON, at byte %d: %v", d.InputOffset(), err)
	}
	return token
}

func decodeValue(d *json.Decoder, depth int) any {
	if depth > 10*maxNesting {
		fail(sqlerr.Limit, "the body is nested deeper than the limit of %d levels", 10*maxNesting)
	}
	switch token := nextToken(d); token {
	case json.Delim('['):
		items := []any{}
		for d.More() {
			items = append(items, decodeValue(d, depth+1))
		}
		nextToken(d)
		return items
	case json.Delim('{'):
		members := map[string]any{}
		for d.More() {
			key, _ := nextToken(d).(string)
			if _, taken := members[key]; taken {
				fail(sqlerr.Syntax, "an object has the key %.64q twice", key)
			}
			members[key] = decodeValue(d, depth+1)
		}
		nextToken(d)
		return members
	default:
		return token
	}
}

// object is one of the request's. what names it in messages.
type object struct {
	what    string
	members map[string]any
}

// objectOf refuses by name any key but the given ones, if there are any.
func objectOf(value any, what string, keys ...string) object {
	members, ok := value.(map[string]any)
	if !ok {
		fail(sqlerr.Syntax, "%s must be an object", what)
	}
	o := object{what, members}
	for _, key := range o.keys() {
		if keys != nil && !slices.Contains(keys, key) {
			fail(sqlerr.Unsupported, "%.64q is not supported in %s%s", key, what, suggest.Hint(key, keys))
		}
	}
	return o
}

func (o object) keys() []string { return slices.Sorted(maps.Keys(o.members)) }

func (o object) has(key string) bool { return o.members[key] != nil }

func (o object) only(what string) (key string, value any) {
	if len(o.members) != 1 {
		fail(sqlerr.Syntax, "%s must have exactly one %s", o.what, what)
	}
	key = o.keys()[0]
	return key, o.members[key]
}

func (o object) wrong(key, wanted string) {
	fail(sqlerr.Invalid, "%.64q in %s must be %s", key, o.what, wanted)
}

// scalarText spells a string, a number or a boolean. OpenSearch takes each of them for the others.
func scalarText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return value.String(), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}

func (o object) text(key, otherwise string) string {
	text, ok := scalarText(o.members[key])
	if !o.has(key) {
		return otherwise
	} else if !ok {
		o.wrong(key, "a string")
	}
	return text
}

func (o object) required(key string) string {
	if !o.has(key) {
		fail(sqlerr.Invalid, "%s needs %q", o.what, key)
	}
	return o.text(key, "")
}

func (o object) flag(key string, otherwise bool) bool {
	text := o.text(key, strconv.FormatBool(otherwise))
	if text != "true" && text != "false" {
		o.wrong(key, "true or false")
	}
	return text == "true"
}

func (o object) count(key string, otherwise int64) int64 {
	n, ok := jsonint.Parse(o.text(key, strconv.FormatInt(otherwise, 10)))
	if !ok || n < 0 || n > math.MaxInt32 {
		o.wrong(key, "a whole number from 0 to 2147483647")
	}
	return n
}

func (o object) number(key string) float64 {
	f, err := strconv.ParseFloat(o.text(key, "0"), 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		o.wrong(key, "a number")
	}
	return f
}

// list takes a lone value for a list of one.
func (o object) list(key string) []any {
	if items, ok := o.members[key].([]any); ok || !o.has(key) {
		return items
	}
	return []any{o.members[key]}
}
