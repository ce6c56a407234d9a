// Package thrift reads Thrift structs by their IDL, in the binary, compact and JSON protocols, without generated code.
//
// Importing it registers the format "thrift". docs/avro-protobuf-thrift.md has the types and the options.
package thrift

import (
	"cmp"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/formats/internal/rows"
	"github.com/lakesql/lakesql/sqlerr"
)

func init() {
	formats.Register(formats.Definition{Name: "thrift", New: newFormat})
}

var protocols = map[string]func() protocol{
	"binary":  func() protocol { return &binaryProtocol{} },
	"compact": func() protocol { return &compactProtocol{} },
	"json":    func() protocol { return &jsonProtocol{} },
}

func newFormat(given formats.Options) (formats.InputFormat, error) {
	s := option.NewSet("thrift", given)
	var options record.Options
	options.ReadRecords(s)
	text, hasSchema := s.Text("schema")
	name, _ := s.Text("message")
	protocolName := cmp.Or(s.Choice("protocol", "binary", "compact", "json"), "binary")
	newProtocol := protocols[protocolName]
	framings := map[string]rows.Framing{"concatenated": concatenated(newProtocol)}
	if protocolName == "json" {
		framings = map[string]rows.Framing{"concatenated": spaced(concatenated(newProtocol)), "lines": filledLines}
	}
	framing := rows.ReadFraming(s, framings)
	framed := framing != nil
	if !framed {
		framing = framings["concatenated"]
	}
	if err := s.Err(); err != nil {
		return nil, err
	} else if !hasSchema {
		return nil, sqlerr.New(sqlerr.Invalid, "thrift needs the option schema or schema_file")
	}
	root, err := compile(text, name)
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.Invalid)
	}
	newDecoder := func() rows.Decode { return (&decoder{root: root, wire: newProtocol()}).addRow }
	return &rows.Typed{Columns: root.typ.Fields, SkipBad: options.SkipBad, Framing: framing, FramesValues: framed, Decoder: newDecoder}, nil
}

func concatenated(newProtocol func() protocol) rows.Framing {
	return func(r *rows.Reader) rows.Next {
		wire := newProtocol()
		return rows.Concatenated(func(data []byte) (int, error) {
			wire.reset(data)
			err := skip(wire, structType, 0)
			return len(data) - wire.left(), err
		})(r)
	}
}
