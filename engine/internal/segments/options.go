package segments

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lakesql/lakesql/engine/internal/parquetwrite"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// The formats.
const (
	parquetFormat = "parquet"
	csvFormat     = "csv"
	jsonFormat    = "json"
)

// Options are those of a statement that writes files.
type Options struct {
	PartitionBy, SplitBy, Bloom []string
	// MaxRows is 0 if a file may have any number.
	MaxRows                              int64
	ReturnFiles, CreateTable, AddColumns bool

	format, compression, prefix, null     string
	delimiter                             byte
	groupRows                             int64
	overwrite, appends, writePartitions   bool
	noHeader, escapeFormulas, exactValues bool
	given                                 []ast.Option
}

// The options that each statement has.
var (
	OptimizeOptions = []string{"max_rows_per_file", "row_group_size", "compression", "bloom_filter", "return_files"}
	InsertOptions   = append([]string{"split_by", "create_table", "add_columns"}, OptimizeOptions...)
	CopyOptions     = append([]string{
		"format", "partition_by", "write_partition_columns", "split_by", "file_prefix", "overwrite", "append", "header", "delimiter", "null", "escape_formulas",
	}, OptimizeOptions...)
)

// synonyms are DuckDB's other names for options.
var synonyms = map[string]string{"delim": "delimiter", "sep": "delimiter", "nullstr": "null", "codec": "compression"}

// formatOf has the options that apply to one format only.
var formatOf = map[string]string{
	"row_group_size": parquetFormat, "bloom_filter": parquetFormat, "header": csvFormat, "delimiter": csvFormat, "null": csvFormat, "escape_formulas": csvFormat,
}

// ParseOptions reads the given options, which must be among known.
func ParseOptions(given []ast.WriteOption, known []string, valueOf func(ast.Option) (vector.Value, error)) (*Options, error) {
	o := &Options{format: parquetFormat}
	if slices.Contains(known, "format") {
		o.format = ""
	}
	for _, option := range given {
		option.Name = cmp.Or(synonyms[option.Name], option.Name)
		if !slices.Contains(known, option.Name) {
			return nil, sqlerr.New(sqlerr.Invalid, "this statement has no option %q%s", option.Name, suggest.Hint(option.Name, known)).At(option.Offset())
		}
		var value vector.Value
		if option.Value != nil {
			var err error
			if value, err = valueOf(option.Option); err != nil {
				return nil, err
			}
		}
		if err := o.set(option.Name, value, option.Columns); err != nil {
			return nil, badOption(option.Option, err.Error())
		}
		o.given = append(o.given, option.Option)
	}
	return o, nil
}

func badOption(option ast.Option, fault string) error {
	return sqlerr.New(sqlerr.Invalid, "the option %s %s", strings.ToUpper(option.Name), fault).At(option.Offset())
}

func (o *Options) set(name string, value vector.Value, columns []string) (err error) {
	if value.Null {
		return errors.New("cannot be NULL")
	}
	flags := map[string]*bool{
		"return_files": &o.ReturnFiles, "create_table": &o.CreateTable, "add_columns": &o.AddColumns, "overwrite": &o.overwrite, "append": &o.appends,
		"write_partition_columns": &o.writePartitions, "header": &o.noHeader, "escape_formulas": &o.escapeFormulas,
	}
	if list := map[string]*[]string{"partition_by": &o.PartitionBy, "split_by": &o.SplitBy, "bloom_filter": &o.Bloom}[name]; list != nil {
		*list = columns
		return nil
	}
	text := value.String()
	if flag := flags[name]; flag != nil {
		on, err := strconv.ParseBool(text)
		if *flag = on != (name == "header"); err != nil {
			return errors.New("takes true or false")
		}
		return nil
	} else if count := map[string]*int64{"max_rows_per_file": &o.MaxRows, "row_group_size": &o.groupRows}[name]; count != nil {
		if *count, err = strconv.ParseInt(text, 10, 64); err != nil || *count < 1 {
			return errors.New("takes a whole number of rows, of at least 1")
		}
		return nil
	} else if value.Type.Kind != vector.Varchar {
		return errors.New("takes text")
	}
	switch name {
	case "format":
		if o.format = map[string]string{"parquet": parquetFormat, "csv": csvFormat, "json": jsonFormat, "jsonl": jsonFormat, "ndjson": jsonFormat}[strings.ToLower(text)]; o.format == "" {
			return errors.New("takes parquet, csv or json")
		}
	case "compression":
		o.compression = strings.ToLower(text)
		if _, known := parquetwrite.Codecs[o.compression]; !known {
			return errors.New("takes one of " + strings.Join(slices.Sorted(maps.Keys(parquetwrite.Codecs)), ", "))
		}
	case "file_prefix":
		if o.prefix = text; text == "" || text[0] == '.' || text[0] == '_' || strings.ContainsAny(text, `/\`) || strings.ContainsFunc(text, unicode.IsControl) {
			return errors.New("takes the start of a file's name: no slash, and no . or _ first, since that hides a file")
		}
	case "delimiter":
		if text == `\t` {
			text = "\t"
		}
		if len(text) != 1 || !strings.Contains("\t\x01\x1f !#$%&*,/:;<=>?@^_`|~", text) {
			return errors.New("takes one ASCII character that is no letter, digit, quote, bracket or part of a number")
		}
		o.delimiter = text[0]
	case "null":
		o.null = text
	}
	return nil
}

// textExtensions are those of the compressions that CSV and JSON can have.
var textExtensions = map[string]string{"none": "", "uncompressed": "", "gzip": ".gz", "zstd": ".zst"}

var formatByExtension = map[string]string{
	".parquet": parquetFormat, ".parq": parquetFormat, ".pq": parquetFormat, ".csv": csvFormat, ".tsv": csvFormat, ".json": jsonFormat, ".jsonl": jsonFormat, ".ndjson": jsonFormat,
}

// settle takes from a path's name what the options leave open, and checks that they go together.
func (o *Options) settle(name string, isFolder bool) error {
	name, implied := strings.ToLower(name), "none"
	for compression, extension := range textExtensions {
		if stem, ok := strings.CutSuffix(name, extension); ok && extension != "" {
			name, implied = stem, compression
			break
		}
	}
	extension := name[max(0, strings.LastIndexByte(name, '.')):]
	if o.format = cmp.Or(o.format, formatByExtension[extension]); o.format == "" && !isFolder {
		return sqlerr.New(sqlerr.Invalid, "the path names no format; end it in .parquet, .csv or .jsonl, or in / for a folder, or give the option FORMAT")
	}
	if o.format = cmp.Or(o.format, parquetFormat); o.format != parquetFormat {
		o.compression = cmp.Or(o.compression, implied)
	}
	if o.delimiter == 0 && extension == ".tsv" {
		o.delimiter = '\t'
	}
	o.delimiter = cmp.Or(o.delimiter, ',')
	for _, option := range o.given {
		_, isForText := textExtensions[o.compression]
		switch only := formatOf[option.Name]; {
		case only != "" && only != o.format:
			return badOption(option, "applies only to "+only)
		case option.Name == "compression" && o.format != parquetFormat && !isForText:
			return badOption(option, "takes none, gzip or zstd for "+o.format)
		case option.Name == "null" && strings.ContainsAny(o.null, "\"\r\n"+string(o.delimiter)):
			return badOption(option, "cannot have a quote, a line end or the delimiter")
		case option.Name == "append" && o.appends && o.overwrite:
			return badOption(option, "does not go with OVERWRITE")
		}
	}
	return nil
}

func (o *Options) extension() string {
	if o.format == parquetFormat {
		return ".parquet"
	}
	return map[string]string{csvFormat: ".csv", jsonFormat: ".jsonl"}[o.format] + textExtensions[o.compression]
}

// Positions finds the columns that an option names.
func Positions(columns []vector.Field, names []string, option string) (positions []int, _ error) {
	for _, name := range names {
		at := vector.FindField(columns, name)
		if at < 0 {
			var all []string
			for _, c := range columns {
				all = append(all, c.Name)
			}
			return nil, sqlerr.New(sqlerr.UnknownColumn, "%s names the unknown column %q%s", option, name, suggest.Hint(name, all))
		} else if slices.Contains(positions, at) {
			return nil, sqlerr.New(sqlerr.Invalid, "%s names the column %q twice", option, name)
		} else if slices.ContainsFunc(columns[at+1:], func(c vector.Field) bool { return c.Name == columns[at].Name }) {
			return nil, sqlerr.New(sqlerr.Invalid, "%s names %q, and the query has several columns of that name", option, name)
		}
		positions = append(positions, at)
	}
	return positions, nil
}
