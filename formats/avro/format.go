// Package avro reads Avro container files, and bare messages whose schema is given.
//
// Importing it registers the format "avro". docs/avro-protobuf-thrift.md has the types and the options.
package avro

import (
	"bytes"
	"errors"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/formats/internal/rows"
	"github.com/lakesql/lakesql/sqlerr"
)

func init() {
	formats.Register(formats.Definition{Name: "avro", Extensions: []string{".avro"}, Sniff: isContainer, Certainty: formats.ByMagic, New: newFormat})
}

const magic = "Obj\x01"

func isContainer(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

func newFormat(given formats.Options) (formats.InputFormat, error) {
	s := option.NewSet("avro", given)
	var options record.Options
	options.ReadRecords(s)
	text, hasSchema := s.Text("schema")
	if !hasSchema {
		if _, framed := s.Text("framing"); framed {
			s.Refuse("framing", "given with schema or schema_file")
		}
		splitBytes, _ := s.Int(1, "split_size")
		return &containerFormat{skipBad: options.SkipBad, splitBytes: splitBytes}, s.Err()
	}
	root, err := parseSchema([]byte(text), s.Named("imports")...)
	concatenated := rows.Concatenated(func(data []byte) (int, error) {
		d := decoder{data: data}
		err := d.skip(root, 0)
		return d.pos, err
	})
	framing := rows.ReadFraming(s, map[string]rows.Framing{"concatenated": concatenated})
	framed := framing != nil
	if !framed {
		framing = concatenated
	}
	if s.Err() != nil {
		return nil, s.Err()
	} else if err != nil {
		return nil, sqlerr.From(err, sqlerr.Invalid)
	}
	decode := func(message []byte, b *rows.Builder) error {
		d := decoder{data: message}
		err := d.addRow(root, b)
		if err == nil && d.pos < len(message) {
			return errors.New("the message goes on after the schema's last field")
		}
		return err
	}
	return &rows.Typed{Columns: root.typ.Fields, SkipBad: options.SkipBad, Framing: bare(framing), FramesValues: framed, Decoder: func() rows.Decode { return decode }}, nil
}

// bare refuses a container, whose header might otherwise pass for messages.
func bare(framing rows.Framing) rows.Framing {
	return func(r *rows.Reader) rows.Next {
		if head, _ := r.Peek(len(magic)); isContainer(head) { // the framing meets any error again
			return func() (rows.Message, error) {
				return rows.Message{}, errors.New("this is a container file, which has its own schema: leave the option out")
			}
		}
		return framing(r)
	}
}
