// Package xml reads the elements of an XML document that a path picks. Importing it registers the format "xml".
// docs/influx-xml-javascript.md has the columns and the options.
package xml

import (
	"bytes"
	"context"
	"fmt"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/formats/internal/rows"
)

func init() {
	formats.Register(formats.Definition{
		Name: "xml", Extensions: []string{".xml"}, Certainty: formats.ByLooks, New: newFormat,
		Sniff: func(head []byte) bool { return bytes.HasPrefix(record.AsText(head), []byte("<?xml")) },
	})
}

func newFormat(options formats.Options) (formats.InputFormat, error) {
	s := option.NewSet("xml", options)
	text, given := s.Text("records")
	inValues := text
	if !given {
		text, inValues = "/*/*", "/*" // a stream's value is mostly one record
	}
	ofValues, _ := parsePath(inValues)
	records, ok := parsePath(text)
	if !ok {
		s.Refuse("records", "element names or * joined by / or //, such as '/feed/entry'; WHERE takes the place of XPath's predicates")
	}
	f := &rows.Untyped{Markup: true, Open: func(_ context.Context, _ formats.Env, r *rows.Reader) (rows.Next, rows.Parse, error) {
		d, err := openDocument(r, records)
		if err != nil {
			return nil, nil, err
		}
		return d.next, d.parse, nil
	}}
	f.OpenValues = func(_ context.Context, r *rows.Reader) (rows.Parse, error) {
		return func(m rows.Message, yield func([]rows.Member) error) error {
			r.Reset(m.Data)
			d, err := openDocument(r, ofValues)
			if err != nil {
				return err
			}
			return rows.Each(d.next, func(m rows.Message) error { return d.parse(m, yield) })
		}, nil
	}
	f.IfEmpty = fmt.Sprintf("the XML has no value at %q; the option records gives the path to its rows", text)
	f.ReadOptions(s)
	return f, s.Err()
}
