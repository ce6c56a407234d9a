// Package javascript reads lines of text through a user's function. Importing it registers the format "javascript".
// docs/influx-xml-javascript.md has the rules and the options.
package javascript

import (
	"context"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/rows"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	defaultTimeLimit = time.Second
	maxTimeLimit     = time.Minute
	// maxScriptBytes keeps the library's recursive parser far from the limit on a goroutine's stack.
	maxScriptBytes = 128 << 10
)

func init() {
	formats.Register(formats.Definition{Name: "javascript", Certainty: formats.ByLooks, New: newFormat})
}

func newFormat(given formats.Options) (formats.InputFormat, error) {
	s := option.NewSet("javascript", given)
	script, hasScript := s.Text("script")
	limit := defaultTimeLimit
	if millis, ok := s.Int(1, "time_limit_ms"); millis > maxTimeLimit.Milliseconds() {
		s.Refuse("time_limit_ms", "at most 60000")
	} else if ok {
		limit = time.Duration(millis) * time.Millisecond
	}
	f := &rows.Untyped{}
	if f.ReadOptions(s); s.Err() != nil {
		return nil, s.Err()
	} else if !hasScript {
		return nil, sqlerr.New(sqlerr.Invalid, "javascript needs the option script or script_file, such as script => 'line => ({text: line})'")
	} else if len(script) > maxScriptBytes {
		return nil, sqlerr.New(sqlerr.Limit, "the script is longer than the limit of 128 KiB")
	}
	program, err := compile(script)
	if err != nil {
		return nil, sqlerr.New(sqlerr.Invalid, "the option script: %w", err)
	}
	f.Open = func(ctx context.Context, _ formats.Env, r *rows.Reader) (rows.Next, rows.Parse, error) {
		m, err := start(ctx, program, limit)
		if err != nil {
			return nil, nil, err
		}
		return rows.Lines(r), m.parse, nil
	}
	f.OpenValues = func(ctx context.Context, _ *rows.Reader) (rows.Parse, error) {
		m, err := start(ctx, program, limit)
		return m.parse, err
	}
	return f, nil
}

// compile returns a program whose value is the function: the script itself if it is an expression, or else the one that it names parse.
func compile(script string) (*goja.Program, error) {
	// A comment that names a source map would otherwise open that file.
	tree, err := goja.Parse("script", "("+script+"\n)", parser.WithDisableSourceMaps)
	if err != nil {
		if tree, err = goja.Parse("script", script+"\n;typeof parse === 'function' && parse", parser.WithDisableSourceMaps); err != nil {
			return nil, err
		}
	}
	return goja.CompileAST(tree, false)
}
