// Package influx reads InfluxDB's line protocol. Importing it registers the format "influx".
// docs/influx-xml-javascript.md has the columns and the options.
package influx

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/influxdata/line-protocol/v2/lineprotocol"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/rows"
	"github.com/lakesql/lakesql/vector"
)

const measurementColumn, timeColumn = "measurement", "time"

var (
	timeType     = vector.Type{Kind: vector.TimestampTZ, Nanos: true}
	nanosPerUnit = map[string]int64{"": 1, "ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
)

func init() {
	formats.Register(formats.Definition{Name: "influx", Extensions: []string{".lp", ".influx"}, Certainty: formats.ByLooks, New: newFormat})
}

func newFormat(given formats.Options) (formats.InputFormat, error) {
	s := option.NewSet("influx", given)
	unit := nanosPerUnit[s.Choice("precision", "ns", "us", "ms", "s")]
	f := &rows.Untyped{Open: func(_ context.Context, _ formats.Env, r *rows.Reader) (rows.Next, rows.Parse, error) {
		p := &parser{unit: unit, seen: map[string]bool{}}
		return points(r), p.parse, r.DropMark()
	}}
	f.OpenValues = func(context.Context, *rows.Reader) (rows.Parse, error) {
		return (&parser{unit: unit, seen: map[string]bool{}}).parse, nil
	}
	f.ReadOptions(s)
	return f, s.Err()
}

type parser struct {
	unit int64 // in nanoseconds
	row  []rows.Member
	seen map[string]bool
}

func (p *parser) parse(m rows.Message, yield func([]rows.Member) error) error {
	if !utf8.Valid(m.Data) {
		return errors.New("the line is not UTF-8")
	}
	for d := lineprotocol.NewDecoderWithBytes(m.Data); d.Next(); {
		if err := p.readPoint(d); err != nil {
			if located, ok := errors.AsType[*lineprotocol.DecodeError](err); ok {
				return located.Err // its line counts from this point's first
			}
			return err
		}
		if err := yield(p.row); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) readPoint(d *lineprotocol.Decoder) error {
	measurement, err := d.Measurement()
	if err != nil {
		return err
	}
	clear(p.seen)
	p.row = append(p.row[:0],
		rows.Member{Name: measurementColumn, Value: vector.StringValue(string(measurement))},
		rows.Member{Name: timeColumn, Value: vector.NullValue(timeType)})
	for {
		key, value, err := d.NextTag()
		if err != nil {
			return err
		} else if key == nil {
			break
		} else if err := p.add(string(key), "_tag", vector.StringValue(string(value))); err != nil {
			return err
		}
	}
	for {
		key, value, err := d.NextField()
		if err != nil {
			return err
		} else if key == nil {
			break
		} else if err := p.add(string(key), "_field", valueOf(value)); err != nil {
			return err
		}
	}
	return p.readTime(d)
}

func (p *parser) add(key, suffix string, value vector.Value) error {
	if strings.EqualFold(key, measurementColumn) || strings.EqualFold(key, timeColumn) {
		key += suffix
	}
	if p.seen[key] {
		return fmt.Errorf("the key %q is given twice", key)
	}
	p.seen[key], p.row = true, append(p.row, rows.Member{Name: key, Value: value})
	return nil
}

// readTime does its own arithmetic, since the library's lets a large count of seconds wrap around.
func (p *parser) readTime(d *lineprotocol.Decoder) error {
	text, err := d.TimeBytes()
	if text == nil || err != nil {
		return err
	}
	count, err := strconv.ParseInt(string(text), 10, 64)
	nanos := count * p.unit
	if err != nil || nanos/p.unit != count {
		return fmt.Errorf("the time %.30s is outside the years 1678 to 2261; the option precision gives its unit", text)
	}
	p.row[1].Value = vector.Value{Type: timeType, Int: nanos}
	return nil
}

func valueOf(v lineprotocol.Value) vector.Value {
	switch v.Kind() {
	case lineprotocol.Int:
		return vector.IntValue(v.IntV())
	case lineprotocol.Uint:
		return vector.Value{Type: vector.Uint64.Type(), Wide: vector.Int128{Lo: v.UintV()}}
	case lineprotocol.Float:
		return vector.DoubleValue(v.FloatV())
	case lineprotocol.Bool:
		return vector.BoolValue(v.BoolV())
	}
	return vector.StringValue(v.StringV())
}
