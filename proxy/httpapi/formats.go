package httpapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/rowtext"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func (l language) formatFor(query url.Values) (resultFormat, error) {
	switch name, guard := strings.ToLower(query.Get("format")), query.Get("sanitize") != "false"; name {
	case "", "jdbc":
		return &jdbcFormat{textType: l.textType}, nil
	case "jsonl":
		return &linesFormat{}, nil
	case "csv":
		return &csvFormat{rowtext.CSV{Delimiter: ',', Guard: guard}}, nil
	default:
		return nil, sqlerr.New(sqlerr.Unsupported, "the format %.50q is not supported; there are jdbc, jsonl and csv", name)
	}
}

func appendJSON(out []byte, value any) []byte {
	text, _ := json.Marshal(value) // callers pass only what has a JSON form
	return append(out, text...)
}

// appendBrokenJSON appends a line that is no JSON.
func appendBrokenJSON(out []byte, message string) []byte {
	return append(appendJSON(append(out, "error: "...), message), '\n')
}

// jdbcFormat is OpenSearch's default.
type jdbcFormat struct {
	textType string
	result   *engine.Result
	zone     *time.Location
	rows     int64
}

// jdbcTypes has the narrowest of OpenSearch's types that holds a kind, where there is one. All others are text.
var jdbcTypes = map[vector.Kind]string{
	vector.Null: "undefined", vector.Bool: "boolean", vector.Int8: "byte", vector.Int16: "short", vector.Int32: "integer", vector.Int64: "long",
	vector.HugeInt: "long", vector.Uint8: "short", vector.Uint16: "integer", vector.Uint32: "long", vector.Uint64: "long",
	vector.Float: "float", vector.Double: "double", vector.Decimal: "double", vector.JSON: "object", vector.Date: "date", vector.Time: "time",
	vector.Timestamp: "timestamp", vector.TimestampTZ: "timestamp", vector.Interval: "interval",
	vector.List: "array", vector.Struct: "struct", vector.Map: "struct",
}

func (*jdbcFormat) contentType() string { return jsonType }

func (f *jdbcFormat) begin(out []byte, result *engine.Result, zone *time.Location) []byte {
	f.result, f.zone = result, zone
	schema := make([]map[string]string, len(result.Columns))
	for i, column := range result.Columns {
		schema[i] = map[string]string{"name": column.Name, "type": cmp.Or(jdbcTypes[column.Type.Kind], f.textType)}
	}
	return append(appendJSON(append(out, `{"schema":`...), schema), `,"datarows":[`...)
}

func (f *jdbcFormat) row(out []byte, b *vector.Batch, row int) []byte {
	if f.rows++; f.rows > 1 {
		out = append(out, ',')
	}
	out = append(out, '\n', '[')
	for _, v := range b.Columns {
		out = append(v.AppendJSON(out, row, f.zone), ',')
	}
	return append(out[:len(out)-1], ']')
}

func (f *jdbcFormat) end(out []byte, stats *engine.Stats) []byte {
	r := reportOf(*stats)
	for _, column := range f.result.Columns {
		r.Types = append(r.Types, column.Type.String())
	}
	r.RowsAffected = f.result.RowsAffected
	out = fmt.Appendf(out, `],"total":%d,"size":%[1]d,"status":200,"lakesql":`, f.rows)
	return append(appendJSON(out, r), '}', '\n')
}

func (*jdbcFormat) broken(out []byte, message string) []byte {
	return appendBrokenJSON(append(out, '\n'), message)
}

// report is what an answer says beyond OpenSearch's shape, under the key lakesql.
type report struct {
	Types          []string `json:"types,omitempty"`
	RowsAffected   int64    `json:"rows_affected,omitempty"`
	Warnings       []string `json:"warnings,omitempty"`
	Cache          string   `json:"cache"`
	View           string   `json:"view,omitempty"`
	ElapsedMillis  float64  `json:"elapsed_ms"`
	Withheld       bool     `json:"withheld,omitempty"`
	FilesTotal     int64    `json:"files_total"`
	FilesRead      int64    `json:"files_read"`
	RowGroupsTotal int64    `json:"row_groups_total"`
	RowGroupsRead  int64    `json:"row_groups_read"`
	RowsScanned    int64    `json:"rows_scanned"`
	BytesRead      int64    `json:"bytes_read"`
}

func reportOf(s engine.Stats) report {
	return report{
		Warnings: s.Warnings, Cache: s.Cache, View: s.View, ElapsedMillis: float64(s.Elapsed.Microseconds()) / 1000, Withheld: s.Withheld,
		FilesTotal: s.FilesTotal, FilesRead: s.FilesRead, RowGroupsTotal: s.RowGroupsTotal, RowGroupsRead: s.RowGroupsRead,
		RowsScanned: s.RowsScanned, BytesRead: s.BytesRead,
	}
}

// linesFormat is an object for each row, one to a line.
type linesFormat struct{ objects *rowtext.JSON }

func (*linesFormat) contentType() string { return "application/x-ndjson" }

func (f *linesFormat) begin(out []byte, result *engine.Result, zone *time.Location) []byte {
	if len(result.Columns) > 0 {
		f.objects = rowtext.NewJSON(rowtext.DistinctNames(result.Columns, func(name string) string { return name }), zone)
	}
	return out
}

func (f *linesFormat) row(out []byte, b *vector.Batch, row int) []byte {
	return append(f.objects.AppendRow(out, b, row), '\n')
}

func (*linesFormat) end(out []byte, _ *engine.Stats) []byte { return out }

func (*linesFormat) broken(out []byte, message string) []byte { return appendBrokenJSON(out, message) }

type csvFormat struct{ rowtext.CSV }

func (*csvFormat) contentType() string { return "text/csv; charset=UTF-8" }

func (f *csvFormat) begin(out []byte, result *engine.Result, zone *time.Location) []byte {
	if f.Zone = zone; len(result.Columns) == 0 {
		return out
	}
	return f.AppendHeader(out, result.Columns)
}

func (f *csvFormat) row(out []byte, b *vector.Batch, row int) []byte { return f.AppendRow(out, b, row) }

func (f *csvFormat) end(out []byte, stats *engine.Stats) []byte {
	if f.Guarded > 0 {
		stats.Warnings = append(stats.Warnings, fmt.Sprintf("a ' was put before %d CSV field(s) that a spreadsheet could run as a formula; sanitize=false leaves them as they are", f.Guarded))
	}
	return out
}

// broken opens a quote that never closes. The message may quote data, so it loses whatever could start a field of its own.
func (*csvFormat) broken(out []byte, message string) []byte {
	plain := strings.NewReplacer(`"`, "'", ",", " ", ";", " ", "\t", " ", "\r", " ", "\n", " ").Replace(message)
	return append(out, `"error: `+plain...)
}
