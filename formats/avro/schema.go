package avro

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/rows"
	"github.com/lakesql/lakesql/vector"
)

// encoding is how a value is written.
type encoding uint8

const (
	nullEncoding encoding = iota
	booleanEncoding
	intEncoding
	longEncoding
	floatEncoding
	doubleEncoding
	bytesEncoding
	fixedEncoding
	enumEncoding
	recordEncoding
	arrayEncoding
	unionEncoding
	// jsonEncoding is a record that is shown as JSON.
	jsonEncoding
)

// maxDecimalDigits bounds the cost of spelling a decimal that is too wide for DECIMAL.
const maxDecimalDigits = 1000

// node is a type of a schema. A map is an array of records with a key and a value, which is how it is written.
type node struct {
	encoding encoding
	typ      vector.Type
	// name is a named type's full name, or else the word for the type.
	name string
	// children are a record's fields, a union's branches, an array's item, or the record behind JSON.
	children []*node
	// members gives each branch's position in the struct that a union of several types becomes.
	members []int
	symbols [][]byte
	size    int
	// factor turns a time into the unit of typ.
	factor int64
	// A decimal has a scale, and, if it is a DECIMAL, a magnitude below bound.
	decimal bool
	scale   int
	bound   vector.Int128
}

var primitives = map[string]node{
	"null":    {encoding: nullEncoding},
	"boolean": {encoding: booleanEncoding, typ: vector.Bool.Type()},
	"int":     {encoding: intEncoding, typ: vector.Int32.Type()},
	"long":    {encoding: longEncoding, typ: vector.Int64.Type()},
	"float":   {encoding: floatEncoding, typ: vector.Float.Type()},
	"double":  {encoding: doubleEncoding, typ: vector.Double.Type()},
	"bytes":   {encoding: bytesEncoding, typ: vector.Blob.Type()},
	"string":  {encoding: bytesEncoding, typ: vector.Varchar.Type()},
}

// times are the logical types over integers, by the primitive's name and their own.
var times = map[string]node{
	"int date":                    {typ: vector.Date.Type()},
	"int time-millis":             {typ: vector.Time.Type(), factor: 1e6},
	"long time-micros":            {typ: vector.Time.Type(), factor: 1e3},
	"long timestamp-millis":       {typ: vector.TimestampTZ.Type(), factor: 1e3},
	"long timestamp-micros":       {typ: vector.TimestampTZ.Type()},
	"long timestamp-nanos":        {typ: vector.Type{Kind: vector.TimestampTZ, Nanos: true}},
	"long local-timestamp-millis": {typ: vector.Timestamp.Type(), factor: 1e3},
	"long local-timestamp-micros": {typ: vector.Timestamp.Type()},
	"long local-timestamp-nanos":  {typ: vector.Type{Kind: vector.Timestamp, Nanos: true}},
}

// parseSchema returns a record whose fields are the columns. Any other type becomes the one field, value.
// Each of imports defines named types for the schemas after it.
func parseSchema(text []byte, imports ...option.NamedText) (*node, error) {
	known := names{}
	for _, imported := range imports {
		if _, err := known.parseText([]byte(imported.Text)); err != nil {
			return nil, fmt.Errorf("the import %q: %w", imported.Name, err)
		}
	}
	root, err := known.parseText(text)
	if err != nil {
		return nil, err
	}
	if root.encoding != recordEncoding {
		root = &node{encoding: recordEncoding, children: []*node{root}, typ: vector.StructOf(vector.Field{Name: "value", Type: root.typ})}
	}
	return root, rows.CheckColumns(root.typ.Fields)
}

// names holds the named types so far. A record has no type until its last field is parsed.
type names map[string]*node

func (known names) parseText(text []byte) (*node, error) {
	var schema any
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &schema); err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	root, err := known.parse(schema, "")
	if err != nil {
		return nil, fmt.Errorf("the schema is not valid: %w", err)
	}
	return root, nil
}

func (known names) parse(schema any, space string) (*node, error) {
	switch schema := schema.(type) {
	case string:
		return known.find(schema, space)
	case []any:
		return known.parseUnion(schema, space)
	case map[string]any:
		return known.parseObject(schema, space)
	}
	return nil, errors.New("a type is missing, or is no name, list or object")
}

func (known names) find(name, space string) (*node, error) {
	if n, ok := primitives[name]; ok {
		n.name = name
		return &n, nil
	}
	for _, full := range []string{fullName(name, space), name} {
		if n := known[full]; n != nil {
			return usable(n), nil
		}
	}
	return nil, fmt.Errorf("the type %q is not defined", name)
}

// usable shows as JSON a record that has no members, or none yet since it holds itself.
func usable(n *node) *node {
	if n.encoding == recordEncoding && len(n.typ.Fields) == 0 {
		return &node{encoding: jsonEncoding, typ: vector.JSON.Type(), name: n.name, children: []*node{n}}
	}
	return n
}

func fullName(name, space string) string {
	if space == "" || strings.Contains(name, ".") {
		return name
	}
	return space + "." + name
}

func (known names) parseObject(schema map[string]any, space string) (*node, error) {
	switch word, _ := schema["type"].(string); word {
	case "record", "error", "enum", "fixed":
		return known.parseNamed(word, schema, space)
	case "array":
		item, err := known.parse(schema["items"], space)
		if err != nil {
			return nil, err
		}
		return &node{encoding: arrayEncoding, name: word, typ: vector.ListOf(item.typ), children: []*node{item}}, nil
	case "map":
		value, err := known.parse(schema["values"], space)
		if err != nil {
			return nil, err
		}
		typ := vector.MapOf(vector.Varchar.Type(), value.typ)
		entry := &node{encoding: recordEncoding, typ: typ.Elem(), children: []*node{new(primitives["string"]), value}}
		return &node{encoding: arrayEncoding, name: word, typ: typ, children: []*node{entry}}, nil
	default:
		n, err := known.parse(schema["type"], space)
		if _, primitive := primitives[word]; primitive {
			n.annotate(word, schema)
		}
		return n, err
	}
}

func (known names) parseNamed(word string, schema map[string]any, space string) (*node, error) {
	name, _ := schema["name"].(string)
	if own, given := schema["namespace"].(string); given {
		space = own
	}
	n := &node{name: fullName(name, space)}
	if known[n.name] != nil {
		return nil, fmt.Errorf("the type %q is defined twice", n.name)
	}
	known[n.name] = n
	switch word {
	case "fixed":
		var ok bool
		if n.size, ok = wholeNumber(schema["size"], rows.MaxRecordBytes); !ok {
			return nil, fmt.Errorf("%q has no size from 0 to 64 MiB", n.name)
		}
		n.encoding, n.typ = fixedEncoding, vector.Blob.Type()
		n.annotate(word, schema)
	case "enum":
		n.encoding, n.typ = enumEncoding, vector.Varchar.Type()
		symbols, _ := schema["symbols"].([]any)
		for _, symbol := range symbols {
			text, ok := symbol.(string)
			if !ok {
				return nil, fmt.Errorf("a symbol of %q is no string", n.name)
			}
			n.symbols = append(n.symbols, []byte(text))
		}
	default:
		if err := known.parseFields(n, schema["fields"]); err != nil {
			return nil, err
		}
	}
	return usable(n), nil
}

func (known names) parseFields(n *node, schema any) error {
	fields, ok := schema.([]any)
	if n.encoding = recordEncoding; !ok {
		return fmt.Errorf("%q has no list of fields", n.name)
	}
	var members []vector.Field
	taken := map[string]bool{"": true}
	for _, field := range fields {
		object, _ := field.(map[string]any)
		name, _ := object["name"].(string)
		if taken[name] {
			return fmt.Errorf("a field of %q has no name of its own", n.name)
		}
		child, err := known.parse(object["type"], n.name[:max(0, strings.LastIndexByte(n.name, '.'))])
		if err != nil {
			return err
		}
		taken[name], n.children, members = true, append(n.children, child), append(members, vector.Field{Name: name, Type: child.typ})
	}
	n.typ = vector.StructOf(members...)
	return nil
}

func (known names) parseUnion(branches []any, space string) (*node, error) {
	n := &node{encoding: unionEncoding}
	if len(branches) > rows.MaxColumns {
		return nil, rows.ErrTooWide
	}
	var members []vector.Field
	for _, schema := range branches {
		branch, err := known.parse(schema, space)
		if err != nil {
			return nil, err
		} else if branch.encoding == unionEncoding {
			return nil, errors.New("a union holds a union")
		}
		n.children, n.members = append(n.children, branch), append(n.members, len(members))
		if branch.encoding == nullEncoding {
			continue
		}
		name := branch.name[strings.LastIndexByte(branch.name, '.')+1:]
		if name == "" || slices.ContainsFunc(members, func(f vector.Field) bool { return strings.EqualFold(f.Name, name) }) {
			name = fmt.Sprintf("%s#%d", name, len(members))
		}
		members = append(members, vector.Field{Name: name, Type: branch.typ})
	}
	if len(members) > 1 {
		n.typ = vector.StructOf(members...)
	} else if n.members = nil; len(members) == 1 {
		n.typ = members[0].Type
	}
	return n, nil
}

func wholeNumber(x any, most int) (int, bool) {
	f, ok := x.(float64)
	return int(f), ok && f >= 0 && f <= float64(most) && f == math.Trunc(f)
}

// annotate applies a logical type. One that is unknown or misplaced is ignored, as the specification demands.
func (n *node) annotate(word string, schema map[string]any) {
	logical, _ := schema["logicalType"].(string)
	switch time, isTime := times[word+" "+logical]; {
	case isTime:
		n.typ, n.factor = time.typ, time.factor
		if adjusted, given := schema["adjust-to-utc"].(bool); given && !adjusted && n.typ.Kind == vector.TimestampTZ {
			n.typ.Kind = vector.Timestamp // Iceberg's way to write a wall-clock time
		}
	case logical == "uuid" && (word == "string" || n.size == 16):
		n.typ = vector.UUID.Type()
	case logical == "duration" && n.size == 12:
		n.typ = vector.Interval.Type()
	case logical == "decimal" && n.typ.Kind == vector.Blob:
		precision, ok := wholeNumber(schema["precision"], maxDecimalDigits)
		scale, hasScale := wholeNumber(schema["scale"], precision)
		if !ok || precision == 0 || !hasScale && schema["scale"] != nil {
			return
		}
		if n.decimal, n.scale, n.typ = true, scale, vector.Varchar.Type(); precision <= vector.MaxDecimal {
			n.typ, n.bound = vector.DecimalOf(precision, scale), powerOfTen(precision)
		}
	}
}
