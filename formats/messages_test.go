package formats_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/vector"
)

// transcript is a formats.MessageSink that notes the rows and faults of each value.
type transcript struct {
	first        int
	rows, faults []string
}

func (s *transcript) Rows(b *vector.Batch, origins []int32) error {
	for row, origin := range origins {
		line := fmt.Append(nil, s.first+int(origin))
		for _, v := range b.Columns {
			line = v.AppendJSON(append(line, ' '), row, nil)
		}
		s.rows = append(s.rows, string(line))
	}
	return nil
}

func (s *transcript) Fault(origin int, _ error) error {
	s.faults = append(s.faults, fmt.Sprint(s.first+origin))
	return nil
}

// FuzzMessagesDoNotAffectEachOther decodes values together, and each alone. A | lies between them.
func FuzzMessagesDoNotAffectEachOther(f *testing.F) {
	for _, seed := range []string{
		`{"a": 1, "l": [{"x": "y"}]}|{"a": "|2}|[{"a": 3}, {"l": []}]||{"l": [{"x": 1}, |{"a": 4} {"a": 5}`,
		"1,\"a\n|b\",2|3,c\r\n4,d|\"|5,e\r|\n6,\xff", "1|2|tr|ue|\xef\xbb|\xbf1", string(bytes.Repeat([]byte("{\"a\": 1}\n"), 5000)) + `|{"a": 2}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		values := bytes.Split(data, []byte("|"))
		for _, d := range formats.Registered() {
			if d.Name != "json" && d.Name != "csv" && d.Name != "text" {
				continue
			}
			env := formats.Env{Meter: &meter.Meter{}}
			made, _ := d.New(formats.Options{"on_error": vector.StringValue("skip")})
			format := made.(formats.MessageFormat)
			layout, err := format.InspectMessages(t.Context(), env, "", func(yield func([][]byte, error) bool) { yield(values, nil) })
			if err != nil {
				continue
			}
			var columns []formats.Column
			for i, c := range layout.Columns() {
				columns = append(columns, formats.Column{Index: i, Type: c.Type})
			}
			decode := func(values [][]byte, sink *transcript) {
				decoder, err := format.NewDecoder(env, layout, columns, false)
				if err != nil {
					t.Fatal(err)
				}
				defer decoder.Close()
				if err := decoder.Decode(t.Context(), values, sink); err != nil {
					t.Fatal(err)
				}
			}
			var together, apart transcript
			decode(values, &together)
			for apart.first = range values {
				decode(values[apart.first:][:1], &apart)
			}
			if !slices.Equal(together.rows, apart.rows) || !slices.Equal(together.faults, apart.faults) {
				t.Errorf("%s: together they give %q, and apart %q", d.Name, append(together.rows, together.faults...), append(apart.rows, apart.faults...))
			}
		}
	})
}
