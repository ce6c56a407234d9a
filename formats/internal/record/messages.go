package record

import (
	"context"
	"slices"
	"sort"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// gapBytes is how many zeros follow each message, for the parsers that stop at a window's padding.
const gapBytes = 8

// messages lays many messages out in one window, and shows a Cutter each in turn as if it were a whole file.
// So their records share batches, and a damaged one cannot run into the next.
type messages struct {
	reader
	ends    []int
	current int
	begun   bool    // the current one
	origins []int32 // of the batch's rows
}

func (m *messages) load(c Cutter, values [][]byte) error {
	size := 0
	for _, value := range values {
		size += len(value) + gapBytes
	}
	m.Data, m.ends, m.current, m.begun, m.Stop, m.Final = m.Data[:0], m.ends[:0], 0, false, noStop, true
	if size > noStop/2 {
		return sqlerr.New(sqlerr.Limit, "a batch of messages is longer than the limit of 1 GiB")
	} else if err := m.makeRoom(size); err != nil {
		return err
	}
	for _, value := range values {
		m.ends = append(m.ends, len(m.Data)+len(value))
		m.Data = append(append(m.Data, value...), make([]byte, gapBytes)...)
	}
	m.mark(c.Marks())
	for _, end := range m.ends {
		m.Marks[end>>6] |= 1 << (end & 63)
	}
	return nil
}

// next cuts a batch, which may be empty, and reports false once there is none.
func (m *messages) next(c Cutter) bool {
	b, more := &m.batch, m.current < len(m.ends)
	*b, m.origins = Batch{Starts: b.Starts[:0], Ends: b.Ends[:0], Faults: b.Faults[:0], Done: true}, m.origins[:0]
	starter, _ := c.(interface{ Begin(first bool) })
	for b.Done && m.current < len(m.ends) && len(b.Faults) == 0 && b.Err == nil {
		if !m.begun {
			if m.Pos, m.begun = 0, true; m.current > 0 {
				m.Pos = m.ends[m.current-1] + gapBytes
			}
			if starter != nil {
				starter.Begin(true)
			}
		}
		m.Data, b.Done = m.Data[:m.ends[m.current]], false
		for c.Cut(&m.Window, b); len(m.origins) < b.Len(); {
			m.origins = append(m.origins, int32(m.current))
		}
		if b.Done {
			m.current, m.begun = m.current+1, false
		}
	}
	return more
}

// Traits implements formats.MessageFormat.
func (o *Options) Traits() formats.MessageTraits {
	return formats.MessageTraits{Infers: o.Columns == nil, InfersAll: o.InferAll, SkipsBad: o.SkipBad}
}

// ProbeMessages returns a probe whose only use is Survey.
func (o *Options) ProbeMessages(env formats.Env, name string, values formats.Values) (*Probe, error) {
	if o.encoding != detectEncoding && o.encoding != inUTF8 {
		return nil, sqlerr.New(sqlerr.Unsupported, "messages can be read only as UTF-8")
	}
	p := &Probe{File: &File{URI: name, lineEnd: '\n', sampled: true, ofMessages: true}, values: values}
	p.reader.account.Memory = env.Meter.Memory
	return p, nil
}

func (p *Probe) surveyMessages(c Cutter, observe func(*Window, *Batch)) error {
	if p.values == nil {
		return nil
	}
	m := messages{reader: p.reader}
	defer m.close()
	for values, err := range p.values {
		if err == nil {
			err = m.load(c, values)
		}
		for err == nil && m.next(c) {
			if err = m.batch.Err; err == nil {
				observe(&m.Window, &m.batch)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type messageDecoder struct {
	messages
	parser  Parser
	account Account // the parser's
	// planned counts the columns that are decoded, of which the first asked are wanted.
	planned, asked int
	kept           []int32
	out            vector.Batch
}

// NewDecoder implements formats.MessageFormat for layouts that are Layouts.
func (o *Options) NewDecoder(env formats.Env, layout formats.Layout, columns []formats.Column, _ bool) (_ formats.MessageDecoder, err error) {
	l, d := layout.(Layout), &messageDecoder{asked: len(columns)}
	d.file, d.account.Memory, d.reader.account.Memory = l.Source(), env.Meter.Memory, env.Meter.Memory
	plan := newPlan(env, l, columns, o.SkipBad, &d.account)
	if d.parser, err = l.NewParser(plan); err != nil {
		d.Close()
		return nil, err
	}
	d.planned = len(plan.Columns)
	return d, nil
}

func (d *messageDecoder) Close() {
	d.close()
	d.account.Release()
}

func (d *messageDecoder) Decode(_ context.Context, values [][]byte, sink formats.MessageSink) error {
	if err := d.load(d.parser, values); err != nil {
		return err
	}
	for b := &d.batch; d.next(d.parser); {
		d.checkUTF8()
		d.out.Len, d.out.Columns = b.Len(), d.out.Columns[:0]
		for c := 0; c < d.planned && b.Len() > 0 && b.Err == nil; c++ {
			if c < d.asked {
				d.out.Columns = append(d.out.Columns, d.parser.Column(c, &d.Window, b, nil))
			} else if d.parser.CanMisfit(c) {
				d.parser.Column(c, &d.Window, b, nil)
			}
		}
		err := b.Err
		if err == nil && len(b.Faults) > 0 {
			err = d.reject(sink)
		}
		if err == nil && d.out.Len > 0 {
			err = sink.Rows(&d.out, d.origins)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reject reports the batch's faults, one for each record, and drops the rows that have them. None is fatal, since its message ends it.
func (d *messageDecoder) reject(sink formats.MessageSink) error {
	b := &d.batch
	b.sortFaults()
	var dropped []int
	for _, f := range b.Faults {
		if row := b.rowOf(f); row >= 0 && len(dropped) > 0 && dropped[len(dropped)-1] == row {
			continue
		} else if row >= 0 {
			dropped = append(dropped, row)
		}
		code := sqlerr.BadData
		if f.Severity == Misfit {
			code = sqlerr.Changed
		}
		if err := sink.Fault(sort.SearchInts(d.ends, f.At), sqlerr.New(code, "%s", f.Message)); err != nil {
			return err
		}
	}
	if dropped == nil {
		return nil
	}
	d.kept = d.kept[:0]
	for row := range b.Len() {
		if _, bad := slices.BinarySearch(dropped, row); !bad {
			d.origins[len(d.kept)], d.kept = d.origins[row], append(d.kept, int32(row))
		}
	}
	d.origins = d.origins[:len(d.kept)]
	d.out.Keep(d.kept)
	return nil
}
