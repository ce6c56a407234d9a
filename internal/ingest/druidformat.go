package ingest

import (
	"fmt"
	"slices"

	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/vector"
)

// druidFormat is an inputFormat, or the same parts of a parser.
type druidFormat struct {
	reading
	name string
	// These may be absent.
	at, flatten, listDelimiter *spec.Value
}

var formatNames = map[string]string{"avro_ocf": "avro", "avro_stream": "avro", "avro_hadoop": "avro", "lines": "text"}

const druidFormats = "json csv tsv regex lines javascript influx xml parquet orc avro_ocf avro_stream avro_hadoop avro protobuf thrift kvir"

// readFormat also finds the timestampSpec and the dimensionsSpec, which the older form has in its parser.
func (j *druidJob) readFormat() *druidFormat {
	at, parser := j.io.Get("inputFormat"), j.schema.Get("parser")
	j.time, j.dimensions = j.schema.Get("timestampSpec"), j.schema.Get("dimensionsSpec")
	f := &druidFormat{reading: reading{options: map[string]string{}}, at: at, flatten: at.Get("flattenSpec"), listDelimiter: at.Get("listDelimiter")}
	common, decoder := "type flattenSpec options", at
	switch {
	case parser.Given():
		for _, newer := range []*spec.Value{at, j.time, j.dimensions} {
			if newer.Given() {
				newer.Fail("this cannot go with dataSchema.parser")
			}
		}
		at, decoder = parser.Only("type parseSpec encoding avroBytesDecoder protoBytesDecoder descriptor protoMessageType").Get("parseSpec").Required(), parser
		common, j.time, j.dimensions = "format flattenSpec options timestampSpec dimensionsSpec", at.Get("timestampSpec"), at.Get("dimensionsSpec")
		f.at, f.flatten, f.listDelimiter = at, at.Get("flattenSpec"), at.Get("listDelimiter")
		f.text("encoding", parser.Get("encoding"))
		if f.name = parser.Get("type").Choice("string", "string map "+druidFormats); f.name == "string" || f.name == "map" {
			f.name = at.Get("format").Choice("json", "timeAndDims "+druidFormats)
		}
	case at.Given():
		f.name = at.Get("type").Choice("", druidFormats)
	}
	if formatNames[f.name] != "" {
		f.name = formatNames[f.name]
	}
	f.options["format"], f.options["on_error"], f.options["hive_partitioning"] = formula.Quote(f.name), "'skip'", "false"
	f.configure(common, decoder)
	f.set(at.Get("options"))
	return f
}

func (f *druidFormat) text(option string, at *spec.Value) {
	if at.Given() {
		f.options[option] = formula.Quote(at.Text(""))
	}
}

func (f *druidFormat) configure(common string, decoder *spec.Value) {
	switch at := f.at; f.name {
	case "csv", "tsv":
		at.Only(common, "columns findColumnsFromHeader hasHeaderRow skipHeaderRows delimiter listDelimiter")
		names, hasHeader := at.Get("columns").Texts(), at.Get("findColumnsFromHeader", "hasHeaderRow").Bool(false)
		f.options["header"], f.options["skip"] = fmt.Sprint(hasHeader), fmt.Sprint(at.Get("skipHeaderRows").Int(0, 0))
		f.options["delimiter"], f.options["all_varchar"] = formula.Quote(at.Get("delimiter").Text(when(f.name == "csv", ",", "\t"))), "true"
		if names == nil && !hasHeader {
			at.Fail("this needs columns, or findColumnsFromHeader")
		} else if !hasHeader {
			f.options["names"] = list(names)
		}
	case "regex":
		f.text("pattern", at.Only(common, "pattern columns listDelimiter").Get("pattern").Required())
		f.options["all_varchar"] = "true"
	case "json":
		at.Only(common, "keepNullColumns assumeNewlineDelimited useJsonNodeReader")
	case "javascript":
		f.text("script", at.Only(common, "function").Get("function").Required())
	case "avro":
		at.Only(common, "avroBytesDecoder binaryAsString")
		if inline := decoder.Get("avroBytesDecoder").Only("type schema"); inline.Given() {
			inline.Get("type").Choice("", "schema_inline")
			f.options["schema"] = formula.Quote(inline.Get("schema").Required().JSON())
		}
	case "protobuf":
		if at.Only(common, "protoBytesDecoder"); decoder.Get("protoBytesDecoder").Given() {
			decoder = decoder.Get("protoBytesDecoder").Only("type descriptor protoMessageType")
			decoder.Get("type").Choice("file", "file")
		}
		if f.text("message", decoder.Get("protoMessageType")); decoder.Get("descriptor").Given() {
			f.options["descriptor_set_file"] = formula.Quote(located(decoder.Get("descriptor")))
		}
	case "parquet", "orc":
		at.Only(common, "binaryAsString")
		delete(f.options, "on_error")
	case "kvir":
		delete(f.options, "on_error")
		fallthrough
	default:
		at.Only(common)
	}
}

// splitLists names a pattern's groups, and makes a list of each field in which some record has the listDelimiter.
func (j *druidJob) splitLists(r records, format *druidFormat) records {
	if names := format.at.Get("columns"); format.name == "regex" && names.Given() {
		if len(names.Texts()) != len(r.fields) {
			names.Fail("the pattern has %d groups", len(r.fields))
		}
		for i, name := range names.Texts() {
			r.fields[i].name = name
		}
	}
	delimiter := formula.String(format.listDelimiter.Text(""))
	if format.listDelimiter.Text("") == "" {
		return r
	}
	probe := records{from: r.from}
	for _, f := range r.fields {
		probe.fields = append(probe.fields, field{f.name, formula.Make(formula.Boolean, "count_if(contains($1, $2)) > 0", f.As(formula.Text), delimiter)})
	}
	found, err := j.query(j.ctx, j.withInput(probe.query(nil)))
	format.listDelimiter.Check(err)
	for i, isList := range found.rows[0] {
		if f := &r.fields[i]; !isList.Null && isList.Int != 0 {
			f.Value = formula.Call(vector.ListOf(formula.Text), "string_split", f.Value, delimiter)
		}
	}
	return r
}

// flatten adds the fields of a flattenSpec, and returns the names of all that may be discovered as dimensions.
func (j *druidJob) flatten(r records, at *spec.Value) (_ records, discovered []string) {
	var fields []field
	for _, f := range at.Only("useFieldDiscovery fields").Get("fields").Items() {
		if !f.IsObject() {
			v, _ := j.orNull(r, f)(f.Text(""))
			fields = append(fields, field{f.Text(""), v})
			continue
		}
		name, columns := f.Only("type name expr nodes").Get("name").Required().Text(""), j.orNull(r, f)
		var v formula.Value
		var err error
		switch f.Get("type").Choice("root", "root path jq tree") {
		case "root":
			v, err = columns(name)
		case "tree":
			for i, node := range f.Get("nodes").Required().Texts() {
				if v = v.Member(node); i == 0 {
					v, err = columns(node)
				}
			}
		default:
			v, err = formula.Path(f.Get("expr").Required().Text(""), columns)
		}
		if f.Get("expr").Check(err); v.SQL == "" || v.SQL == formula.Null.SQL {
			j.warn("%s: no record has a value there", f.Path())
			v = formula.Null
		}
		fields = append(fields, field{name, v})
	}
	for _, f := range slices.Concat(fields, when(at.Get("useFieldDiscovery").Bool(true), r.fields, nil)) {
		discovered = append(discovered, f.name)
	}
	return r.with(fields...), discovered
}
