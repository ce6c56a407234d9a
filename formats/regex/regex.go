// Package regex reads text a line at a time. Importing it registers the format
// "text", whose one column is the line, and "regex", whose columns are a pattern's groups.
package regex

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/formats/internal/scalar"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func init() {
	formats.Register(formats.Definition{Name: "regex", Certainty: formats.ByLooks, New: newRegex})
	formats.Register(formats.Definition{
		Name: "text", New: newText, Certainty: formats.LastResort,
		Sniff: func(head []byte) bool { return record.AsText(head) != nil },
	})
}

type inputFormat struct {
	record.Options
	rules scalar.Rules
	// pattern is nil for plain lines.
	pattern *regexp.Regexp
	names   []string
	groups  []int // the group of each name; 0 is the whole line
}

func newText(given formats.Options) (formats.InputFormat, error) {
	f := &inputFormat{rules: scalar.Rules{Verbatim: true}, names: []string{"line"}, groups: []int{0}}
	s := option.NewSet("text", given)
	f.ReadSource(s)
	f.Columns = []vector.Field{{Name: f.names[0], Type: vector.Varchar.Type()}}
	return f, s.Err()
}

func newRegex(given formats.Options) (formats.InputFormat, error) {
	f := &inputFormat{}
	s := option.NewSet("regex", given)
	f.Read(s)
	f.rules.ReadOptions(s)
	pattern, ok := s.Text("pattern")
	if err := s.Err(); err != nil {
		return nil, err
	} else if !ok {
		return nil, sqlerr.New(sqlerr.Invalid, `regex needs the option pattern, such as pattern => '(?<level>\w+) (?<message>.*)'`)
	}
	var err error
	if f.pattern, err = regexp.Compile(pattern); err != nil {
		return nil, sqlerr.New(sqlerr.Invalid, "the option pattern: %w", err)
	}
	return f, f.nameGroups()
}

// nameGroups takes the named groups, or all of them if none has a name.
func (f *inputFormat) nameGroups() error {
	all := f.pattern.SubexpNames()
	named := slices.ContainsFunc(all, func(name string) bool { return name != "" })
	for group := 1; group < len(all); group++ {
		name := all[group]
		if !named {
			name = fmt.Sprintf("column%d", group-1)
		}
		if slices.ContainsFunc(f.names, func(other string) bool { return strings.EqualFold(name, other) }) {
			return sqlerr.New(sqlerr.Invalid, "the option pattern has two groups named %q", name)
		}
		if name != "" {
			f.names, f.groups = append(f.names, name), append(f.groups, group)
		}
	}
	if len(f.names) == 0 {
		return sqlerr.New(sqlerr.Invalid, "the option pattern has no group; each (?<name>...) is a column")
	}
	if f.Columns == nil {
		return nil
	}
	var names []string
	var groups []int
	for at, c := range f.Columns {
		if named {
			at = slices.IndexFunc(f.names, func(name string) bool { return strings.EqualFold(name, c.Name) })
		}
		if at < 0 || at >= len(f.groups) {
			return sqlerr.New(sqlerr.Invalid, "the option pattern has no group for the column %q", c.Name)
		}
		names, groups = append(names, c.Name), append(groups, f.groups[at])
	}
	f.names, f.groups = names, groups
	return nil
}

func (f *inputFormat) Inspect(ctx context.Context, env formats.Env, in formats.Input) (formats.Layout, error) {
	return record.Inspect(ctx, env, in, &f.Options, func(p *record.Probe) (record.Layout, error) {
		return f.infer(env, p)
	})
}

func (f *inputFormat) InspectMessages(_ context.Context, env formats.Env, name string, values formats.Values) (formats.Layout, error) {
	p, err := f.ProbeMessages(env, name, values)
	if err != nil {
		return nil, err
	}
	return f.infer(env, p)
}

func (f *inputFormat) infer(env formats.Env, p *record.Probe) (record.Layout, error) {
	s := syntax{pattern: f.pattern, lineEnd: p.LineEnd()}
	p.Framer = &record.Framer{First: s.first, Guess: func(data []byte) int { return s.first(0, data, len(data)) }}
	l := &record.Flat{Syntax: s, Width: slices.Max(f.groups) + 1, Fields: f.groups, Names: f.names}
	return l, l.Infer(env, p, &f.Options, &f.rules)
}

func (f *inputFormat) Reconcile(env formats.Env, layouts []formats.Layout, others []vector.Field) ([]formats.Layout, error) {
	return record.ReconcileFlat(env, layouts, others)
}

func (f *inputFormat) NewScanner(env formats.Env) formats.Scanner {
	return record.NewScanner(env, &f.Options)
}
