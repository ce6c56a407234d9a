// Package protobuf reads Protocol Buffers messages by a .proto text or a descriptor set, without generated code.
//
// Importing it registers the format "protobuf". docs/avro-protobuf-thrift.md has the types and the options.
package protobuf

import (
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/formats/internal/rows"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func init() {
	formats.Register(formats.Definition{Name: "protobuf", New: newFormat})
}

func newFormat(given formats.Options) (formats.InputFormat, error) {
	s := option.NewSet("protobuf", withSetAsText(given))
	var options record.Options
	options.ReadRecords(s)
	text, hasText := s.Text("schema")
	set, hasSet := s.Text("descriptor_set")
	imports := s.Named("imports")
	name, _ := s.Text("message")
	indexes := s.Ints("message_index")
	micros := s.Choice("timestamps", "ns", "us") == "us"
	framing := rows.ReadFraming(s, nil)
	framed := framing != nil
	if !framed {
		framing = rows.Varint
	}
	if err := s.Err(); err != nil {
		return nil, err
	} else if name != "" && indexes != nil {
		return nil, sqlerr.New(sqlerr.Invalid, "the option message rules out message_index")
	} else if hasText == hasSet {
		return nil, sqlerr.New(sqlerr.Invalid, "protobuf needs one of the options schema, schema_file, descriptor_set and descriptor_set_file")
	}
	load := func(text string) ([]protoreflect.FileDescriptor, error) { return compileText(text, imports) }
	if hasSet {
		load, text = loadSet, set
	}
	files, err := load(text)
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.Invalid)
	}
	descriptor, err := findMessage(files, name)
	if indexes != nil {
		descriptor, err = messageAt(files[len(files)-1], indexes)
	}
	if err != nil {
		return nil, err
	}
	root := newPlanner(micros).plan(descriptor)
	newDecoder := func() rows.Decode { return (&decoder{root: root}).addRow }
	return &rows.Typed{Columns: root.typ.Fields, SkipBad: options.SkipBad, Framing: framing, FramesValues: framed, Decoder: newDecoder}, rows.CheckColumns(root.typ.Fields)
}

// withSetAsText lets the descriptor set, which is a BLOB, be read as a string is.
func withSetAsText(given formats.Options) formats.Options {
	options := formats.Options{}
	for name, value := range given {
		if name == "descriptor_set" && value.Type.Kind == vector.Blob {
			value.Type = vector.Varchar.Type()
		}
		options[name] = value
	}
	return options
}
