// Package parquetwrite encodes batches as Parquet, with statistics, page indexes and bloom filters.
//
// Row groups are encoded apart from each other and from their file, and so are the columns of one, so
// any number of workers can share the work. A File then only gives them their places.
package parquetwrite

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Options say how the files of a Schema are written.
type Options struct {
	Codec format.CompressionCodec
	// Bloom has the positions of the columns that get bloom filters, on every value within them.
	Bloom []int
	// Order is that of the rows.
	Order []SortColumn
	// Exact stores HUGEINT and INTERVAL as their 128 bits, labelled DECIMAL(38,0), since Parquet's own types cannot hold every value.
	Exact bool
}

// SortColumn is one key of an order.
type SortColumn struct {
	Column           int
	Desc, NullsFirst bool
}

// Schema is the columns and options of any number of files. It is immutable.
type Schema struct {
	options  Options
	elements []format.SchemaElement
	leaves   []*leaf
	sorting  []format.SortingColumn
}

// leaf is a column as the file stores it.
type leaf struct {
	typ      vector.Type
	physical format.Type
	column   int
	// route has the child to take at each level from the column's vector down.
	route          []int
	path           []string
	maxDef, maxRep int32
	// isKey marks the key of a map, which is the only value that cannot be NULL.
	isKey bool
	// ordered says that Parquet orders the stored values as SQL does.
	ordered      bool
	bloom, exact bool
}

// NewSchema takes columns whose names differ.
func NewSchema(columns []vector.Field, options Options) (*Schema, error) {
	s := &Schema{options: options, elements: []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(columns)))}}}
	for i, c := range columns {
		if err := s.add(c.Name, c.Type, leaf{column: i, bloom: slices.Contains(options.Bloom, i), exact: options.Exact}); err != nil {
			return nil, sqlerr.New(sqlerr.Unsupported, "the column %q cannot be written as Parquet: %w", c.Name, err)
		}
	}
	for _, key := range options.Order {
		at := slices.IndexFunc(s.leaves, func(l *leaf) bool { return l.column == key.Column && l.route == nil && l.ordered })
		if at < 0 {
			break
		}
		s.sorting = append(s.sorting, format.SortingColumn{ColumnIdx: int32(at), Descending: key.Desc, NullsFirst: key.NullsFirst})
	}
	return s, nil
}

// add appends the elements of a value that stands where l says.
func (s *Schema) add(name string, t vector.Type, l leaf) error {
	e := format.SchemaElement{Name: name, RepetitionType: thrift.New(format.Required)}
	if l.path = append(slices.Clip(l.path), name); !l.isKey {
		e.RepetitionType.V = format.Optional
		l.maxDef++
	}
	if !t.IsNested() {
		l.typ = t
		l.describe(&e)
		s.elements, s.leaves = append(s.elements, e), append(s.leaves, &l)
		return nil
	}
	members, names := t.Fields, []string{"element"}
	if e.NumChildren = thrift.New(int32(1)); t.Kind == vector.Struct {
		if names = memberNames(members); len(members) == 0 {
			return fmt.Errorf("a STRUCT has no members")
		}
		e.NumChildren.V = int32(len(members))
		s.elements = append(s.elements, e)
	} else {
		repeated := format.SchemaElement{Name: "list", RepetitionType: thrift.New(format.Repeated), NumChildren: thrift.New(int32(1))}
		if annotate(&e, &format.ListType{}, deprecated.List); t.Kind == vector.Map {
			annotate(&e, &format.MapType{}, deprecated.Map)
			repeated.Name, repeated.NumChildren.V = "key_value", 2
			members, names, l.route = t.Elem().Fields, []string{"key", "value"}, append(slices.Clip(l.route), 0)
		}
		s.elements = append(s.elements, e, repeated)
		l.path, l.maxDef, l.maxRep = append(l.path, repeated.Name), l.maxDef+1, l.maxRep+1
	}
	for i, member := range members {
		below := l
		below.route, below.isKey = append(slices.Clip(l.route), i), t.Kind == vector.Map && i == 0
		if err := s.add(names[i], member.Type, below); err != nil {
			return err
		}
	}
	return nil
}

// memberNames names the members of a tuple v1, v2 and so on.
func memberNames(members []vector.Field) []string {
	names := make([]string, len(members))
	for i, member := range members {
		if names[i] = member.Name; member.Name == "" {
			names[i] = fmt.Sprint("v", i+1)
		}
	}
	return names
}

func annotate(e *format.SchemaElement, logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
	e.LogicalType.Value, e.ConvertedType = logical, thrift.New(converted)
}

// The widths of the fixed-length values.
const (
	wideBytes     = 16
	intervalBytes = 12
)

// describe settles how the leaf is stored, and says so in e. A converted type is added where old readers take it to mean the same.
func (l *leaf) describe(e *format.SchemaElement) {
	t := l.typ
	l.physical, l.ordered = format.Int32, true
	fixed := func(width int32) { l.physical, e.TypeLength = format.FixedLenByteArray, thrift.New(width) }
	decimal := func(precision, scale uint8) {
		annotate(e, &format.DecimalType{Precision: int32(precision), Scale: int32(scale)}, deprecated.Decimal)
		e.Precision, e.Scale = thrift.New(int32(precision)), thrift.New(int32(scale))
		if precision > vector.MaxShortDecimal {
			fixed(wideBytes)
		} else if precision > 9 {
			l.physical = format.Int64
		}
	}
	switch t.Kind {
	case vector.Null:
		e.LogicalType.Value, l.ordered = &format.NullType{}, false
	case vector.Bool:
		l.physical = format.Boolean
	case vector.Int8, vector.Int16, vector.Int32, vector.Int64:
		step := t.Kind - vector.Int8
		annotate(e, &format.IntType{BitWidth: 8 << step, IsSigned: true}, deprecated.Int8+deprecated.ConvertedType(step))
	case vector.Uint8, vector.Uint16, vector.Uint32, vector.Uint64:
		step := t.Kind - vector.Uint8
		annotate(e, &format.IntType{BitWidth: 8 << step}, deprecated.Uint8+deprecated.ConvertedType(step))
	case vector.HugeInt:
		decimal(vector.MaxDecimal, 0)
	case vector.Decimal:
		decimal(t.Precision, t.Scale)
	case vector.Float:
		l.physical = format.Float
	case vector.Double:
		l.physical = format.Double
	case vector.Varchar:
		l.physical = format.ByteArray
		annotate(e, &format.StringType{}, deprecated.UTF8)
	case vector.JSON:
		l.physical = format.ByteArray
		annotate(e, &format.JsonType{}, deprecated.Json)
	case vector.Blob:
		l.physical = format.ByteArray
	case vector.UUID:
		fixed(wideBytes)
		e.LogicalType.Value = &format.UUIDType{}
	case vector.Date:
		annotate(e, &format.DateType{}, deprecated.Date)
	case vector.Time:
		l.physical, e.LogicalType.Value = format.Int64, &format.TimeType{Unit: format.TimeUnit{Value: &format.NanoSeconds{}}}
	case vector.Timestamp, vector.TimestampTZ:
		logical := &format.TimestampType{IsAdjustedToUTC: t.Kind == vector.TimestampTZ, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
		if l.physical, e.LogicalType.Value = format.Int64, logical; t.Nanos {
			logical.Unit.Value = &format.NanoSeconds{}
		} else {
			e.ConvertedType = thrift.New(deprecated.TimestampMicros)
		}
	case vector.Interval:
		if l.ordered = false; l.exact {
			decimal(vector.MaxDecimal, 0)
		} else {
			fixed(intervalBytes)
			e.ConvertedType = thrift.New(deprecated.Interval)
		}
	}
	if t.Kind == vector.Int64 || t.Kind == vector.Uint64 {
		l.physical = format.Int64
	}
	e.Type, l.bloom = thrift.New(l.physical), l.bloom && l.ordered && t.Kind != vector.Bool
}
