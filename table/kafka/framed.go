package kafka

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/formats"
	_ "github.com/lakesql/lakesql/formats/avro" // a registry may hold any of the three
	_ "github.com/lakesql/lakesql/formats/json"
	_ "github.com/lakesql/lakesql/formats/protobuf"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/table/internal/stream"
	"github.com/lakesql/lakesql/vector"
)

// framedFormat decodes each value by the schema that its header names, and one without a header as JSON.
// The columns are those of all the schemas that occur, merged as the columns of files are.
type framedFormat struct {
	*registry
	json     formats.MessageFormat
	declared []vector.Field
	// forSchemas are the options that go to the format of each.
	forSchemas formats.Options
}

// newFormat is a stream.NewFormat.
func (r *registry) newFormat(name string, options formats.Options) (formats.MessageFormat, error) {
	_, hasSchema := options["schema"]
	_, hasSet := options["descriptor_set"]
	if r == nil || hasSchema || hasSet || !slices.Contains([]string{"", "json", "avro", "protobuf"}, name) {
		return stream.RegisteredFormat(name, options)
	}
	f := &framedFormat{registry: r, declared: options["columns"].Type.Fields, forSchemas: formats.Options{}}
	for _, name := range []string{"types", "column_types", "dtypes"} {
		if _, given := options[name]; given {
			return nil, sqlerr.New(sqlerr.Invalid, "the option %s cannot be used with a schema registry; columns can", name)
		}
	}
	var err error
	if f.json, err = stream.RegisteredFormat("json", options); err == nil && f.json.Traits().SkipsBad {
		f.forSchemas["on_error"] = vector.StringValue("skip")
	}
	return f, err
}

func (f *framedFormat) Traits() formats.MessageTraits { return f.json.Traits() }

// writer is how the values with one header are decoded.
type writer struct {
	id uint32
	// format and layout are nil for JSON.
	format formats.MessageFormat
	layout formats.Layout
	// fault, if set, makes each of them a bad record.
	fault error
}

// writers finds those of values, for one worker.
type writers struct {
	*framedFormat
	env        formats.Env
	byHeader   map[string]*writer
	isProtobuf map[uint32]bool
}

func (f *framedFormat) newWriters(env formats.Env) *writers {
	return &writers{f, env, map[string]*writer{}, map[uint32]bool{}}
}

var unframed, damaged = &writer{}, &writer{fault: errHeader}

// of returns a value's writer, and the value without its header.
func (w *writers) of(ctx context.Context, value []byte) (_ *writer, payload []byte, err error) {
	if !isFramed(value) {
		return unframed, value, nil
	} else if len(value) < headerBytes {
		return damaged, nil, nil
	}
	id, payload := binary.BigEndian.Uint32(value[1:]), value[headerBytes:]
	isProtobuf, known := w.isProtobuf[id]
	if !known {
		schema, err := w.schema(ctx, id)
		if err != nil && !sqlerr.Is(err, sqlerr.NotFound) {
			return nil, nil, err
		}
		isProtobuf = err == nil && schema.SchemaType == "PROTOBUF"
		w.isProtobuf[id] = isProtobuf
	}
	var indexes []byte
	if isProtobuf {
		var ok bool
		if indexes, payload, ok = splitIndexes(payload); !ok {
			return damaged, nil, nil
		}
	}
	header := value[:len(value)-len(payload)]
	found := w.byHeader[string(header)]
	if found == nil {
		if found, err = w.compile(ctx, id, indexes); err != nil {
			return nil, nil, err
		}
		w.byHeader[string(header)] = found
	}
	return found, payload, nil
}

func (w *writers) schema(ctx context.Context, id uint32) (*registered, error) {
	return w.get(ctx, w.env, fmt.Sprint("/schemas/ids/", id))
}

func (w *writers) compile(ctx context.Context, id uint32, indexes []byte) (*writer, error) {
	made := &writer{id: id}
	schema, err := w.schema(ctx, id)
	if sqlerr.Is(err, sqlerr.NotFound) {
		made.fault = sqlerr.New(sqlerr.BadData, "the schema registry has no schema %d", id)
		return made, nil
	} else if err != nil {
		return nil, err
	} else if schema.SchemaType == "JSON" {
		return unframed, nil
	}
	options := maps.Clone(w.forSchemas)
	if options["schema"] = vector.StringValue(schema.Schema); indexes != nil {
		options["message_index"] = indexList(indexes)
	}
	if options["imports"], err = w.imports(ctx, w.env, schema); err != nil {
		return nil, err
	}
	if made.format, err = stream.RegisteredFormat(strings.ToLower(cmp.Or(schema.SchemaType, "avro")), options); err != nil {
		made.fault = sqlerr.New(sqlerr.BadData, "the registry's schema %d cannot be used: %s", id, sqlerr.From(err, sqlerr.Invalid).Message)
		return made, nil
	}
	made.layout, err = made.format.InspectMessages(ctx, w.env, "", nil)
	return made, err
}

type framedLayout struct {
	formats.Layout // that of the JSON
	// schemas has the columns of each header that occurs.
	schemas map[string][]vector.Field
	columns []vector.Field
}

func (l *framedLayout) Columns() []vector.Field { return l.columns }

func (l *framedLayout) MemorySize() int64 {
	const fieldBytes = 256
	return l.Layout.MemorySize() + fieldBytes*int64(len(l.columns)*(1+len(l.schemas)))
}

func (l *framedLayout) Clues() []string { return l.Layout.(formats.Conventional).Clues() }

func (l *framedLayout) Conventions() []string { return l.Layout.(formats.Conventional).Conventions() }

func (f *framedFormat) InspectMessages(ctx context.Context, env formats.Env, name string, values formats.Values) (_ formats.Layout, err error) {
	l, w := &framedLayout{schemas: map[string][]vector.Field{}, columns: f.declared}, f.newWriters(env)
	if f.declared != nil {
		l.Layout, err = f.json.InspectMessages(ctx, env, name, nil)
		return l, err
	}
	l.Layout, err = f.json.InspectMessages(ctx, env, name, func(yield func([][]byte, error) bool) {
		for batch, err := range values {
			var texts [][]byte
			for i := 0; i < len(batch) && err == nil; i++ {
				found, payload, failure := w.of(ctx, batch[i])
				if err = failure; found == unframed {
					texts = append(texts, payload)
				}
			}
			if !yield(texts, err) {
				return
			}
		}
	})
	if err != nil {
		return nil, err
	}
	for header, found := range w.byHeader {
		if found.layout != nil {
			l.schemas[header] = found.layout.Columns()
		}
	}
	return l, l.merge()
}

// merge takes the schemas in the order of their ids, so that a new one adds its columns at the end.
func (l *framedLayout) merge() error {
	all := [][]vector.Field{l.Layout.Columns()}
	for _, header := range slices.Sorted(maps.Keys(l.schemas)) {
		all = append(all, l.schemas[header])
	}
	for _, fields := range all {
		var conflict int
		if l.columns, conflict = coerce.WidenFields(l.columns, fields); conflict >= 0 {
			return sqlerr.New(sqlerr.SchemaConflict, "column %q is a %s in one schema, and of a type that does not go with that in another; the option columns chooses one",
				fields[conflict].Name, fields[conflict].Type)
		}
	}
	return nil
}

func (f *framedFormat) Reconcile(env formats.Env, layouts []formats.Layout, _ []vector.Field) ([]formats.Layout, error) {
	merged := &framedLayout{schemas: map[string][]vector.Field{}}
	var texts []formats.Layout
	for _, l := range layouts {
		texts = append(texts, l.(*framedLayout).Layout)
		maps.Copy(merged.schemas, l.(*framedLayout).schemas)
	}
	texts, err := f.json.(formats.Reconciler).Reconcile(env, texts, nil)
	if err != nil {
		return nil, err
	}
	merged.Layout = texts[0]
	return []formats.Layout{merged}, merged.merge()
}
