package stream

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// NewFormat makes the format that the option format names, which is "" if it was not given, from the other options.
type NewFormat func(name string, options formats.Options) (formats.MessageFormat, error)

// rawFormat is the name under which values are not decoded.
const rawFormat = "raw"

// RegisteredFormat is the NewFormat of the formats that files have. JSON is the default.
func RegisteredFormat(name string, options formats.Options) (formats.MessageFormat, error) {
	if name == "" {
		name = "json"
	}
	names := []string{rawFormat}
	for _, d := range formats.Registered() {
		if names = append(names, d.Name); d.Name != name {
			continue
		}
		made, err := d.New(options)
		if err != nil {
			return nil, sqlerr.From(err, sqlerr.Invalid)
		} else if format, ok := made.(formats.MessageFormat); ok {
			return format, nil
		} else if name == "avro" {
			return nil, sqlerr.New(sqlerr.Invalid, "Avro messages need the option schema, schema_file or, for Kafka, schema_registry")
		}
		return nil, sqlerr.New(sqlerr.Unsupported, "the format %s reads files, and not a stream's messages", name)
	}
	return nil, sqlerr.New(sqlerr.Invalid, "unknown format %q%s", name, suggest.Hint(name, names))
}

// Reading is how a stream's messages become rows.
type Reading struct {
	format   formats.MessageFormat // nil for raw values
	declared []vector.Field
	// These are the Ref's.
	thorough, namesColumns bool
	// id is equal for equal readings.
	id string
}

// NewReading checks ref's options, which must be the format's alone. context identifies what else newFormat depends on.
func NewReading(ref table.Ref, context string, newFormat NewFormat) (r Reading, err error) {
	r = Reading{declared: ref.Columns, thorough: ref.Thorough, namesColumns: ref.NamesColumns}
	options := formats.Options{}
	parts := []any{context, vector.StructOf(ref.Columns...).String()}
	for _, name := range slices.Sorted(maps.Keys(ref.Options)) {
		options[name] = ref.Options[name]
		parts = append(parts, name, options[name].Type.String(), string(vector.Constant(options[name], 1).AppendJSON(nil, 0, nil)))
	}
	r.id = digest(parts...)
	name := ""
	if given, ok := options["format"]; ok {
		name = strings.ToLower(given.String())
	}
	if delete(options, "format"); name == rawFormat {
		if len(options) > 0 || len(r.declared) > 0 {
			return r, sqlerr.New(sqlerr.Invalid, "the format raw takes no options and no columns; its values are in _value")
		}
		return r, nil
	}
	for _, name := range []string{"columns", "types", "column_types", "dtypes", "names", "column_names"} {
		if _, given := options[name]; given && len(r.declared) > 0 {
			return r, sqlerr.New(sqlerr.Invalid, "the option %s cannot be used where the table's columns are declared", name)
		}
	}
	if r.format, err = newFormat(name, options); err != nil || len(r.declared) == 0 || !r.format.Traits().Infers {
		return r, err
	}
	columns := vector.Value{Type: vector.StructOf(r.declared...)}
	for _, c := range r.declared {
		columns.Items = append(columns.Items, vector.NullValue(c.Type))
	}
	options["columns"] = columns
	r.format, err = newFormat(name, options)
	return r, err
}

func digest(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", parts)))
}

// TakeCount removes from ref an option that is a whole number from 1 to most, and returns otherwise if it is absent.
func TakeCount(ref *table.Ref, name string, otherwise, most int64) (int64, error) {
	v, given := ref.Options[name]
	if !given {
		return otherwise, nil
	} else if v.Null || !v.Type.IsInteger() || v.Int < 1 || v.Int > most {
		return 0, sqlerr.New(sqlerr.Invalid, "the option %s must be a whole number from 1 to %d", name, most)
	}
	ref.Options = maps.Clone(ref.Options)
	delete(ref.Options, name)
	return v.Int, nil
}

// Find calls open with a name, and if there is no such stream, with the one among names that differs from it only in case.
func Find(name string, names func() ([]string, error), open func(name string) (Log, error)) (Log, error) {
	log, err := open(name)
	if !sqlerr.Is(err, sqlerr.NotFound) {
		return log, err
	}
	all, err := names()
	if err != nil {
		return nil, err
	}
	alike := slices.DeleteFunc(slices.Clone(all), func(other string) bool { return !strings.EqualFold(other, name) })
	if len(alike) != 1 {
		return nil, sqlerr.New(sqlerr.UnknownTable, "unknown table %q%s", name, suggest.Hint(name, all))
	}
	return open(alike[0])
}

type snapshot struct {
	Reading
	log         Log
	description Description
}

type takenLog struct {
	Log
	at time.Time
}

// Snapshot returns the table over the log that open gives. While ref allows, that is the one it last gave for the same identity.
func (r Reading) Snapshot(env formats.Env, ref table.Ref, identity string, open func() (Log, error)) (table.Snapshot, error) {
	key := cache.Key{Kind: "stream.ends", ID: digest(identity, ref.Location, ref.Name, ref.Confine)}
	if ref.MaxStaleness > 0 {
		if found, ok := env.Cache.Get(key); ok && time.Since(found.(takenLog).at) <= ref.MaxStaleness {
			return &snapshot{r, found.(takenLog).Log, found.(takenLog).Describe()}, nil
		}
	}
	at := time.Now()
	log, err := open()
	if err != nil {
		return nil, err
	}
	description := log.Describe()
	if description.Version != "" && (ref.MaxStaleness > 0 || ref.Thorough) {
		env.Cache.Put(key, takenLog{log, at}, 4*int64(len(description.Version)))
	}
	return &snapshot{r, log, description}, nil
}

func (s *snapshot) Version() string {
	if s.description.Version == "" {
		return ""
	}
	return digest(s.description.Version, s.id, s.thorough, s.namesColumns)
}

func (s *snapshot) Open(ctx context.Context, env formats.Env) (_ table.Table, err error) {
	t := &streamTable{snapshot: s, zone: env.Zone}
	if t.ranges, err = s.log.Ranges(ctx, env); err != nil {
		return nil, err
	}
	for _, r := range t.ranges {
		uri := fmt.Sprintf("%s, %s %s from %s", s.description.URI, s.description.PartitionWord, r.Partition, r.First)
		t.objects, t.rows = append(t.objects, table.Object{URI: uri, Version: r.Version, Size: r.Rows, LacksStatistics: true}), t.rows+r.Rows
	}
	if s.format != nil {
		err = t.infer(ctx, env)
	}
	if err == nil {
		err = t.nameColumns()
	}
	if err == nil {
		return t, nil
	} else if e := sqlerr.From(err, sqlerr.BadData); e.Code != sqlerr.Canceled {
		return nil, e.InFile(s.description.URI)
	}
	return nil, err
}
