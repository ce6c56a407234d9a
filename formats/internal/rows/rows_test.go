package rows

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/internal/formattest"
	"github.com/lakesql/lakesql/formats/internal/option"
	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func valueOf(x any) vector.Value {
	switch x := x.(type) {
	case string:
		return vector.StringValue(x)
	case json.Number:
		if n, err := x.Int64(); err == nil {
			return vector.IntValue(n)
		}
		f, _ := x.Float64()
		return vector.DoubleValue(f)
	case []any:
		v := vector.Value{Type: vector.List.Type()}
		for _, item := range x {
			v.Items = append(v.Items, valueOf(item))
		}
		return v
	case map[string]any:
		v := vector.Value{Type: vector.Struct.Type()}
		for _, name := range slices.Sorted(maps.Keys(x)) {
			v.Type.Fields, v.Items = append(v.Type.Fields, vector.Field{Name: name}), append(v.Items, valueOf(x[name]))
		}
		return v
	}
	return vector.Value{Null: true}
}

// objects is a format with a row for each of the JSON objects on a line.
func objects(options formats.Options) *Untyped {
	f := &Untyped{Open: func(_ context.Context, _ formats.Env, r *Reader) (Next, Parse, error) {
		return Lines(r), func(m Message, yield func([]Member) error) error {
			d := json.NewDecoder(bytes.NewReader(m.Data))
			for d.UseNumber(); d.More(); {
				var object map[string]any
				if d.Decode(&object) != nil {
					return errors.New("no object")
				}
				var row []Member
				for _, name := range slices.Sorted(maps.Keys(object)) {
					row = append(row, Member{name, valueOf(object[name])})
				}
				if err := yield(row); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}}
	f.ReadOptions(option.NewSet("objects", options))
	return f
}

func TestInferenceLosesNothing(t *testing.T) {
	for _, c := range []struct{ data, typ, rows string }{
		{`{"a":1} {"a":2.5}`, "DOUBLE", "1.0 2.5 "},
		{`{"a":9007199254740993} {"a":2.5}`, "VARCHAR", `"9007199254740993" "2.5" `},
		{`{"a":1} {"a":"x"} {}`, "VARCHAR", `"1" "x" null `},
		{`{"a":[1,"x"]} {"a":"x"}`, "JSON", `[1,"x"] "x" `},
		{`{"a":[]} {"a":[{"b":1},{"c":"x"},null]}`, "STRUCT(b BIGINT, c VARCHAR)[]", `[] [{"b":1,"c":null},{"b":null,"c":"x"},null] `},
		{`{"a":{}}`, "JSON", `{} `},
		{"\ufeff{\"a\":1}\r\n\r\n{\"a\":2}", "BIGINT", "1 2 "},
		{"\xff\xfe{\x00\"\x00a\x00\"\x00:\x001\x00}\x00", "BIGINT", "1 "},
	} {
		r := formattest.Read(t, objects(nil), []byte(c.data))
		if rows := strings.Join(r.Text(), ""); r.Err != nil || r.Columns[0].Type.String() != c.typ || rows != c.rows {
			t.Errorf("%s gives %v, %s, %v", c.data, r.Columns, rows, r.Err)
		}
	}
}

func TestBadRecordsAreTakenBackWhole(t *testing.T) {
	fields := []vector.Field{{Name: "l", Type: vector.ListOf(vector.Varchar.Type())}, {Name: "n", Type: vector.Int32.Type()}}
	options := formats.Options{"columns": {Type: vector.StructOf(fields...)}}
	data := []byte("{\"l\":[\"a\"],\"n\":\"1\"}\n{\"l\":[\"b\"],\"n\":2} {\"l\":[\"c\"],\"n\":\"x\"}\n{\"l\":[\"d\"],\"n\":3.0}\n")
	if e := sqlerr.From(formattest.Read(t, objects(options), data).Err, sqlerr.Internal); e.Line != 2 || e.File != "memory" {
		t.Errorf("got %v", e)
	}
	options["on_error"] = vector.StringValue("skip")
	f := objects(options)
	r := formattest.Read(t, f, data)
	if got := strings.Join(r.Text(), ""); got != `["a"] 1 ["d"] 3 ` || r.Rejected != 1 || r.Warnings[0] != `memory, line 2: skipped: n: "x" is no INTEGER` {
		t.Errorf("got %s, %+v", got, r)
	}
	env := formats.Env{Meter: &meter.Meter{}}
	l, _ := f.Inspect(t.Context(), env, formattest.Input(data))
	count := 0
	err := f.NewScanner(env).Scan(t.Context(), formattest.Input(data), l, formats.Split{}, &formats.Request{}, func(b *vector.Batch) error { count += b.Len; return nil })
	if err != nil || count != 2 {
		t.Errorf("with no columns there are %d rows: %v", count, err)
	}
	sample, err := f.NewScanner(env).(formats.Sampler).Sample(t.Context(), formattest.Input(data), l, 2)
	if err != nil || len(sample) != 2 || sample[0].Parsed != `{"l":["a"],"n":1}` || sample[1].Line != 2 || sample[1].Error == "" || sample[1].Raw == "" {
		t.Errorf("the sample is %+v, %v", sample, err)
	}
}

func TestFilesAgreeOnTheirColumns(t *testing.T) {
	f, env := objects(nil), formats.Env{Meter: &meter.Meter{}}
	a, _ := f.Inspect(t.Context(), env, formattest.Input(`{"a":1,"s":{"x":1}}`))
	b, _ := f.Inspect(t.Context(), env, formattest.Input(`{"a":"x","s":{"y":[1]}}`))
	agreed, err := f.Reconcile(env, []formats.Layout{a, b}, nil)
	if got := vector.StructOf(agreed[0].Columns()...).String(); err != nil || got != "STRUCT(a VARCHAR, s STRUCT(x BIGINT, y BIGINT[]))" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestLengthsAreNotTrusted(t *testing.T) {
	for data, want := range map[string]error{"\x03\xff\xff\xffabc": ErrCutShort, "\x7f\x00\x00\x00abc": ErrTooLong, "\x00\x00": ErrCutShort} {
		account := &record.Account{Memory: meter.NewBudget(1 << 20).Open()}
		if _, err := Length32(NewReader(t.Context(), strings.NewReader(data), account))(); !errors.Is(err, want) {
			t.Errorf("%q gives %v", data, err)
		}
	}
}

func TestScansKeepToTheBudgetAndTheContext(t *testing.T) {
	endless := &Typed{Columns: []vector.Field{{Name: "l", Type: vector.ListOf(vector.Int64.Type())}}, Framing: Whole, Decoder: func() Decode {
		return func(_ []byte, b *Builder) error {
			row, err := b.AddRow()
			for SetEmpty(b.Columns[0], row); err == nil; {
				_, err = b.AddElement(b.Columns[0], row)
			}
			return err
		}
	}}
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	for ctx, want := range map[context.Context]sqlerr.Code{t.Context(): sqlerr.Memory, canceled: sqlerr.Canceled} {
		budget := meter.NewBudget(1 << 20)
		env, in := formats.Env{Meter: &meter.Meter{Memory: budget.Open()}}, formattest.Input("x")
		l, _ := endless.Inspect(ctx, env, in)
		if err := endless.NewScanner(env).Scan(ctx, in, l, formats.Split{}, formattest.Everything(l), nil); !sqlerr.Is(err, want) || budget.Used() != 0 {
			t.Errorf("got %v with %d bytes kept, want %s", err, budget.Used(), want)
		}
	}
}

func TestMembersAreLeftOutInsideLists(t *testing.T) {
	f, env, in := objects(nil), formats.Env{Meter: &meter.Meter{}}, formattest.Input(`{"l":[{"a":1,"b":"x"}]}`)
	l, _ := f.Inspect(t.Context(), env, in)
	req := &formats.Request{Columns: []formats.Column{{Type: vector.ListOf(vector.StructOf(vector.Field{Name: "b", Type: vector.Varchar.Type()}))}}}
	var got []byte
	err := f.NewScanner(env).Scan(t.Context(), in, l, formats.Split{}, req, func(b *vector.Batch) error { got = b.Columns[0].AppendJSON(nil, 0, nil); return nil })
	if err != nil || string(got) != `[{"b":"x"}]` {
		t.Errorf("got %s, %v", got, err)
	}
}
