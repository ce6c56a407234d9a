// Package json reads JSON: one value on each line, values one after another in any
// layout, one array of them, or an array inside a document. Importing it registers
// the format "json". docs/text-formats.md has the rules and the options.
package json

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/formats/internal/scalar"
)

func init() {
	formats.Register(formats.Definition{
		Name: "json", Extensions: []string{".json", ".jsonl", ".ndjson"}, Sniff: sniff, Certainty: formats.ByLooks, New: newFormat,
	})
}

type inputFormat struct {
	record.Options
	rules scalar.Rules
	// path leads from each document to its array of records.
	path []string
}

func newFormat(given formats.Options) (formats.InputFormat, error) {
	f := &inputFormat{rules: scalar.Rules{Verbatim: true}}
	s := option.NewSet("json", given)
	f.Read(s)
	f.rules.ReadDateOptions(s)
	if f.path = s.Texts("records"); len(f.path) == 1 && !given["records"].Type.IsNested() {
		f.path = strings.Split(strings.TrimPrefix(f.path[0], "$."), ".")
	}
	if slices.Contains(f.path, "") {
		s.Refuse("records", "a key, keys joined by points, or a list of keys")
	}
	s.Flag("auto_detect") // whatever is not given is detected
	return f, s.Err()
}

// sniff takes text for JSON if it starts with an object or an array that is valid as far as it goes.
func sniff(head []byte) bool {
	text := bytes.TrimLeft(record.AsText(head), whitespace)
	if len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return false
	}
	var l lexer
	l.look(record.NewWindow(text, false, stringMarks))
	end := l.skip(0, 0)
	if end < 0 {
		return l.ranOut()
	}
	next := l.space(end)
	return next == l.end || text[next] == '{' || text[next] == '[' || text[0] == '{' && text[end] < ' '
}

func (f *inputFormat) Inspect(ctx context.Context, env formats.Env, in formats.Input) (formats.Layout, error) {
	return record.Inspect(ctx, env, in, &f.Options, func(p *record.Probe) (record.Layout, error) {
		head, final := p.Head()
		for !final && len(bytes.TrimLeft(head, whitespace)) == 0 {
			if err := p.Skip(len(head)); err != nil {
				return nil, err
			}
			if err := p.ReadMore(""); err != nil {
				return nil, err
			}
			head, final = p.Head()
		}
		l := &layout{File: p.File, format: f, frame: detectFrame(head, f.path)}
		p.Framer = l.frame.framer()
		return l, l.infer(env, p)
	})
}

func (f *inputFormat) InspectMessages(_ context.Context, env formats.Env, name string, values formats.Values) (formats.Layout, error) {
	p, err := f.ProbeMessages(env, name, values)
	if err != nil {
		return nil, err
	}
	l := &layout{File: p.File, format: f, frame: frame{inArrays: true, path: f.path}}
	if len(f.path) == 0 {
		l.frame = valuesMessage
	}
	return l, l.infer(env, p)
}

func (f *inputFormat) NewScanner(env formats.Env) formats.Scanner {
	return record.NewScanner(env, &f.Options)
}
