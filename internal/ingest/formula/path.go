package formula

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

var pathStep = regexp.MustCompile(`^(?:\.?\[\s*(?:(-?\d+)|'([^']*)'|"([^"]*)"|\*?)\s*\]|\.([^.\[\]()*|\s]+))`)

// step is a member's name, an element's place from 0, or all elements.
type step struct {
	name, index string
}

func parsePath(path string) (steps []step) {
	for rest := strings.TrimPrefix(strings.TrimSpace(path), "$"); rest != ""; {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil || len(steps) == maxDepth {
			refuse(sqlerr.Unsupported, "a path may only have names, indexes and [*], and %q is none of them", rest)
		}
		steps, rest = append(steps, step{cmp.Or(match[2], match[3], match[4]), match[1]}), rest[len(match[0]):]
	}
	return steps
}

// Path follows a JsonPath or a jq path, whose first name is a column. It gives Null for what no record has.
func Path(path string, columns Columns) (Value, error) {
	return catch(func() Value {
		steps := parsePath(path)
		if len(steps) == 0 || steps[0].name == "" {
			refuse(sqlerr.Unsupported, "a path must start with the name of a field")
		}
		root, err := columns(steps[0].name)
		check(err)
		return follow(root, steps[1:])
	})
}

// Member returns a member of a struct, a map or JSON.
func (v Value) Member(name string) Value {
	switch v.Type.Kind {
	case vector.Struct:
		if at := vector.FindField(v.Type.Fields, name); at >= 0 {
			return Call(v.Type.Fields[at].Type, "struct_extract", v, String(v.Type.Fields[at].Name))
		}
	case vector.Map:
		return Call(v.Type.Elem().Fields[1].Type, "map_extract_value", v, String(name))
	case vector.JSON:
		return Call(v.Type, "json_extract", v, String("/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(name)))
	}
	return Null
}

// asDocument takes text for JSON.
func (v Value) asDocument() Value {
	if v.Type.Kind == vector.Varchar {
		return v.As(vector.JSON.Type())
	}
	return v
}

func followPath(v Value, path string) Value { return follow(v, parsePath(path)) }

func follow(v Value, steps []step) Value {
	for i, s := range steps {
		if s.name != "" {
			v = v.Member(s.name)
			continue
		} else if v.Type.Kind == vector.JSON {
			v = Call(vector.ListOf(v.Type), "json_extract", v, String("$[*]"))
		} else if v.Type.Kind != vector.List {
			return Null
		}
		place, err := strconv.Atoi(s.index)
		if err != nil {
			element := Value{SQL: fmt.Sprint("element", len(steps)-i), Type: v.Type.Elem()}
			each := follow(element, steps[i+1:])
			return Make(vector.ListOf(each.Type), "list_transform($1, lambda $2: $3)", v, element, each)
		} else if place >= 0 {
			place++
		}
		v = Call(v.Type.Elem(), "element_at", v, Value{SQL: strconv.Itoa(place)})
	}
	return v
}
