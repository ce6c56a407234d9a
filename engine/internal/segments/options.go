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

// Encoding is the options that decide what is in a file.
type Encoding struct {
	Format, Compression, Null string
	Delimiter                 byte
	Bloom                     []string
	// MaxRows is 0 if a file may have any number.
	MaxRows, GroupRows                    int64
	NoHeader, EscapeFormulas, ExactValues bool
}

// Options are those of a statement that writes files.
type Options struct {
	Encoding
	PartitionBy, SplitBy                 []string
	ReturnFiles, CreateTable, AddColumns bool
	// FewestFiles keeps the writing to one machine, since each would leave a file that is not full.
	FewestFiles bool

	prefix                              string
	overwrite, appends, writePartitions bool
	given                               []ast.Option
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
	o := &Options{Encoding: Encoding{Format: parquetFormat}}
	if slices.Contains(known, "format") {
		o.Format = ""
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
		"write_partition_columns": &o.writePartitions, "header": &o.NoHeader, "escape_formulas": &o.EscapeFormulas,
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
	} else if count := map[string]*int64{"max_rows_per_file": &o.MaxRows, "row_group_size": &o.GroupRows}[name]; count != nil {
		if *count, err = strconv.ParseInt(text, 10, 64); err != nil || *count < 1 {
			return errors.New("takes a whole number of rows, of at least 1")
		}
		return nil
	} else if value.Type.Kind != vector.Varchar {
		return errors.New("takes text")
	}
	switch name {
	case "format":
		if o.Format = map[string]string{"parquet": parquetFormat, "csv": csvFormat, "json": jsonFormat, "jsonl": jsonFormat, "ndjson": jsonFormat}[strings.ToLower(text)]; o.Format == "" {
			return errors.New("takes parquet, csv or json")
		}
	case "compression":
		o.Compression = strings.ToLower(text)
		if _, known := parquetwrite.Codecs[o.Compression]; !known {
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
		o.Delimiter = text[0]
	case "null":
		o.Null = text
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
	if o.Format = cmp.Or(o.Format, formatByExtension[extension]); o.Format == "" && !isFolder {
		return sqlerr.New(sqlerr.Invalid, "the path names no format; end it in .parquet, .csv or .jsonl, or in / for a folder, or give the option FORMAT")
	}
	if o.Format = cmp.Or(o.Format, parquetFormat); o.Format != parquetFormat {
		o.Compression = cmp.Or(o.Compression, implied)
	}
	if o.Delimiter == 0 && extension == ".tsv" {
		o.Delimiter = '\t'
	}
	o.Delimiter = cmp.Or(o.Delimiter, ',')
	for _, option := range o.given {
		_, isForText := textExtensions[o.Compression]
		switch only := formatOf[option.Name]; {
		case only != "" && only != o.Format:
			return badOption(option, "applies only to "+only)
		case option.Name == "compression" && o.Format != parquetFormat && !isForText:
			return badOption(option, "takes none, gzip or zstd for "+o.Format)
		case option.Name == "null" && strings.ContainsAny(o.Null, "\"\r\n"+string(o.Delimiter)):
			return badOption(option, "cannot have a quote, a line end or the delimiter")
		case option.Name == "append" && o.appends && o.overwrite:
			return badOption(option, "does not go with OVERWRITE")
		}
	}
	return nil
}

func (o *Options) extension() string {
	if o.Format == parquetFormat {
		return ".parquet"
	}
	return map[string]string{csvFormat: ".csv", jsonFormat: ".jsonl"}[o.Format] + textExtensions[o.Compression]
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
