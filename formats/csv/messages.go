package csv

import (
	"bytes"
	"context"
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/sqlerr"
)

// InspectMessages detects no dialect, since a stream's first values come and go. Nor has a stream a header.
func (f *inputFormat) InspectMessages(_ context.Context, env formats.Env, name string, values formats.Values) (formats.Layout, error) {
	p, err := f.ProbeMessages(env, name, values)
	if err != nil {
		return nil, err
	} else if f.header.value || f.skip.value > 0 {
		return nil, sqlerr.New(sqlerr.Unsupported, "messages have no header and no lines to skip; the option names or columns names their fields")
	}
	d := f.givenDialect(f.delimiters[0])
	d.quotedNulls = f.quotedNulls.value
	names := slices.Clone(f.names)
	if f.Columns != nil {
		names = nil
		for _, c := range f.Columns {
			names = append(names, c.Name)
		}
	} else {
		for batch, err := range values {
			if err != nil {
				return nil, err
			}
			t := f.try(d, bytes.Join(batch[:min(len(batch), trialLines)], []byte{'\n'}), true)
			names = append(names, make([]string, max(1, len(names), commonestWidth(t.lines))-len(names))...)
			break
		}
	}
	l := &record.Flat{Syntax: &d, Delimiter: d.delimiter[0], Width: len(names), Names: namesOf(names), Fields: count(len(names))}
	return l, l.Infer(env, p, &f.Options, &f.rules)
}
