package function

import (
	"strings"

	"github.com/lakesql/lakesql/internal/function/jsontext"
	"github.com/lakesql/lakesql/vector"
)

// emptyNested returns an empty list or map, or a struct of NULLs.
func emptyNested(shape vector.Type) vector.Value {
	v := vector.Value{Type: shape}
	if shape.Kind == vector.Struct {
		for _, f := range shape.Fields {
			v.Items = append(v.Items, vector.NullValue(f.Type))
		}
	}
	return v
}

// splitJSON reads a JSON array or object as a list, map or struct of text. It drops keys that a struct lacks.
func splitJSON(text string, shape vector.Type) (vector.Value, bool) {
	v, kind := emptyNested(shape), jsontext.Kind(text)
	if kind == 'n' {
		return vector.NullValue(shape), true
	}
	if kind != "{["[boolInt(shape.Kind == vector.List)] {
		return v, false
	}
	part := func(child string, t vector.Type) vector.Value {
		if t.Kind == vector.Varchar {
			return vector.Value{Str: jsontext.Unquote(child), Null: child == "null"}
		}
		return vector.Value{Str: child, Null: child == "null"}
	}
	for key, child := range jsontext.Children(text) {
		switch key = jsontext.Unquote(key); shape.Kind {
		case vector.List:
			v.Items = append(v.Items, part(child, shape.Elem()))
		case vector.Map:
			v.Items = append(v.Items, vector.Value{Items: []vector.Value{{Str: key}, part(child, shape.Elem().Fields[1].Type)}})
		default:
			if k := vector.FindField(shape.Fields, key); k >= 0 {
				v.Items[k] = part(child, shape.Fields[k].Type)
			}
		}
	}
	return v, true
}

// itemSpace is all that an item loses at its ends, since CAST to VARCHAR quotes an item for nothing else that is blank.
const itemSpace = " \t\n\v\f\r"

// splitLiteral is splitJSON for the forms that CAST to VARCHAR writes: [a, b], {k: a}, (a, b) and {k=a}.
func splitLiteral(text string, shape vector.Type) (vector.Value, bool) {
	v := emptyNested(shape)
	if text = strings.TrimSpace(text); len(text) < 2 {
		return v, false
	}
	brackets, rest := text[:1]+text[len(text)-1:], strings.Trim(text[1:len(text)-1], itemSpace)
	tuple := shape.Kind == vector.Struct && brackets == "()"
	if !tuple && brackets != [...]string{"{}", "[]"}[boolInt(shape.Kind == vector.List)] {
		return v, false
	}
	seen := map[string]bool{}
	for k := 0; rest != ""; k++ {
		var key, item vector.Value
		ok := true
		if brackets == "{}" {
			key, rest, ok = cutItem(rest, ":="[boolInt(shape.Kind == vector.Map)])
			ok = ok && !key.Null && rest != "" && !seen[key.Str]
			seen[key.Str] = true
		}
		if ok {
			item, rest, ok = cutItem(rest, ',')
		}
		if shape.Kind == vector.Struct && !tuple {
			k = vector.FindField(shape.Fields, key.Str)
		}
		switch {
		case !ok:
			return v, false
		case shape.Kind == vector.List:
			v.Items = append(v.Items, item)
		case shape.Kind == vector.Map:
			v.Items = append(v.Items, vector.Value{Items: []vector.Value{key, item}})
		case k < 0 || k >= len(v.Items):
			return v, false
		default:
			v.Items[k] = item
		}
	}
	return v, true
}

// cutItem cuts text at the first separator outside quotes and brackets. The
// item loses its own quotes, but not those of values nested in it.
func cutItem(text string, separator byte) (item vector.Value, rest string, ok bool) {
	text = strings.Trim(text, itemSpace)
	var plain []byte
	var quote byte
	depth, kept, quoted := 0, 0, false // kept leaves out trailing space
	for i := 0; i < len(text); i++ {
		c, keep := text[i], true
		switch {
		case quote != 0 && c == '\\' && i+1 < len(text):
			if i++; depth > 0 {
				plain = append(plain, c)
			}
			c = text[i]
		case quote != 0:
			if c == quote {
				quote, keep = 0, depth > 0
			}
		case c == '\'' || c == '"':
			quote, quoted, keep = c, true, depth > 0
		case c == '[' || c == '{' || c == '(':
			depth++
		case c == ']' || c == '}' || c == ')':
			if depth--; depth < 0 {
				return item, "", false
			}
		case c == separator && depth == 0:
			rest, text = text[i+1:], ""
			continue
		}
		if keep {
			plain = append(plain, c)
		}
		if quote != 0 || strings.IndexByte(itemSpace, c) < 0 {
			kept = len(plain)
		}
	}
	item.Str = string(plain[:kept])
	item.Null = !quoted && strings.EqualFold(item.Str, "null")
	return item, rest, quote == 0 && depth == 0
}
