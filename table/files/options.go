package files

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/vector"
)

// options are a Ref's options, sorted into this package's and the formats'.
type options struct {
	format         *formats.Definition // nil to go by each file's name or content
	noPartitions   bool
	textPartitions bool
	partitionTypes map[string]vector.Kind // declared, by lower-case name
	fileNameColumn string
	// sampleRecords, if set, makes the table show that many records as sample() does.
	sampleRecords *int
	forFormats    formats.Options
	// declared, if set, are the table's columns.
	declared []vector.Field
	// template, if set, is all that gives columns to folders. timeColumn and lateness tie a stored column to its times.
	template   *template
	timeColumn string
	lateness   time.Duration
	// log is the kind that the option format names, if it does. version and asOf choose a version of such a table.
	log           logKind
	version, asOf *vector.Value
	// id is equal for equal options.
	id string
}

func parseOptions(given formats.Options) (options, error) {
	var o options
	if len(given) == 0 {
		return o, nil
	}
	o.forFormats = formats.Options{}
	var id []byte
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if err := o.set(name, given[name]); err != nil {
			return o, err
		}
		id = appendValue(appendText(id, name), given[name])
	}
	o.id = string(id)
	_, hasLateness := given["lateness"]
	return o, o.checkTemplate(hasLateness)
}

func (o *options) set(name string, value vector.Value) error {
	on, isFlag := coerce.AsFlag(value)
	switch name {
	case "format":
		return o.setFormat(value)
	case "version":
		o.version = &value
		return nil
	case "as_of":
		o.asOf = &value
		return nil
	case "sample_records":
		return o.setSampleRecords(value)
	case "hive_types":
		return o.setPartitionTypes(value)
	case "lateness":
		return o.setLateness(value)
	case "path", "time_column":
		return o.setTemplate(name, value)
	case "hive_partitioning":
		o.noPartitions = !on
	case "hive_types_autocast":
		o.textPartitions = !on
	case "union_by_name": // columns always match by name
	case "filename":
		if on {
			o.fileNameColumn = "filename"
		} else if !isFlag && value.Str != "" {
			o.fileNameColumn, isFlag = value.Str, true
		}
	default:
		o.forFormats[name] = value
		return nil
	}
	if !isFlag {
		return sqlerr.New(sqlerr.Invalid, "the option %s must be true or false", name)
	}
	return nil
}

func (o *options) setTemplate(name string, value vector.Value) (err error) {
	switch {
	case value.Null || value.Type.Kind != vector.Varchar || value.Str == "":
		return sqlerr.New(sqlerr.Invalid, "the option %s must be a string that is not empty", name)
	case name == "path":
		o.template, err = parseTemplate(value.Str)
	default:
		o.timeColumn = value.Str
	}
	return err
}

func (o *options) setFormat(value vector.Value) error {
	if kind := logKind(strings.ToLower(value.Str)); kind == deltaLog || kind == icebergLog {
		o.log = kind
		return nil
	}
	definitions := formats.Registered()
	names := make([]string, len(definitions))
	for i := range definitions {
		if names[i] = definitions[i].Name; strings.EqualFold(names[i], value.Str) {
			o.format = &definitions[i]
			return nil
		}
	}
	names = slices.Sorted(slices.Values(append(names, string(deltaLog), string(icebergLog))))
	return sqlerr.New(sqlerr.Invalid, "unknown format %q (there are: %s)%s",
		value.String(), strings.Join(names, ", "), suggest.Hint(value.Str, names))
}

var partitionKinds = map[string]vector.Kind{
	"varchar": vector.Varchar, "text": vector.Varchar, "string": vector.Varchar,
	"bigint": vector.Int64, "integer": vector.Int32, "int": vector.Int32,
	"date": vector.Date, "timestamp": vector.Timestamp,
}

func (o *options) setPartitionTypes(value vector.Value) error {
	if value.Null || value.Type.Kind != vector.Struct {
		return sqlerr.New(sqlerr.Invalid, "the option hive_types must be a struct, such as {'month': 'BIGINT'}")
	}
	o.partitionTypes = map[string]vector.Kind{}
	for i, field := range value.Type.Fields {
		kind, ok := partitionKinds[strings.ToLower(value.Items[i].Str)]
		if !ok {
			return sqlerr.New(sqlerr.Invalid, "hive_types must give %q one of VARCHAR, BIGINT, INTEGER, DATE and TIMESTAMP", field.Name)
		}
		o.partitionTypes[strings.ToLower(field.Name)] = kind
	}
	return nil
}

// appendText adds s to an identifier so that no two sequences of texts give the same one.
func appendText(id []byte, s string) []byte {
	return append(append(strconv.AppendInt(id, int64(len(s)), 10), ':'), s...)
}

func appendValue(id []byte, v vector.Value) []byte {
	id = appendText(id, v.Type.String())
	if v.Null {
		return append(id, '-')
	}
	if !v.Type.IsNested() {
		return appendText(id, v.String())
	}
	for _, item := range v.Items {
		id = appendValue(id, item)
	}
	return append(id, ';')
}
