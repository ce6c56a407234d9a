package parquet

import (
	"errors"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/vector"
)

// valueType says how a leaf's values are stored, and what they become.
type valueType struct {
	typ      vector.Type
	physical format.Type
	// width is the bytes of one PLAIN value, and 0 for a byte array. Booleans are unpacked to one byte.
	width int
	// factor takes a time or timestamp to typ's unit. It is 0 where the units agree.
	factor int64
	// hugeScale is the scale of a decimal of over 38 digits, which reads as a DOUBLE.
	hugeScale int
	huge      bool
	// unordered says that statistics do not order the values as typ does.
	unordered bool
}

var physicalTypes = [...]struct {
	kind  vector.Kind
	width int
}{
	format.Boolean:           {vector.Bool, 1},
	format.Int32:             {vector.Int32, 4},
	format.Int64:             {vector.Int64, 8},
	format.Int96:             {vector.Timestamp, 12},
	format.Float:             {vector.Float, 4},
	format.Double:            {vector.Double, 8},
	format.ByteArray:         {vector.Blob, 0},
	format.FixedLenByteArray: {vector.Blob, 0},
}

func valueTypeOf(e *format.SchemaElement, options inputFormat) (valueType, error) {
	physical := e.Type.V
	if physical < 0 || int(physical) >= len(physicalTypes) {
		return valueType{}, errors.New("its physical type is unknown")
	}
	t := valueType{physical: physical, typ: physicalTypes[physical].kind.Type(), width: physicalTypes[physical].width}
	switch physical {
	case format.FixedLenByteArray:
		if t.width = int(e.TypeLength.V); t.width <= 0 || t.width > vector.MaxValueBytes {
			return t, errors.New("its fixed length is impossible")
		}
	case format.Int96:
		t.typ.Nanos, t.unordered = options.int96Unit != "us", true
	}
	annotation := e.LogicalType.Value
	if annotation == nil && e.ConvertedType.Valid {
		if e.ConvertedType.V == deprecated.Interval && physical == format.FixedLenByteArray && t.width == 12 {
			t.typ, t.unordered = vector.Interval.Type(), true
		}
		annotation = modernAnnotation(e)
	}
	if (annotation == nil || annotation == unknownType{}) && options.binaryAsString && t.typ.Kind == vector.Blob {
		t.typ = vector.Varchar.Type()
	}
	return t, t.annotate(annotation)
}

// unknownType is a logical type that is newer than this reader. Statistics are in its order, whatever that is.
type unknownType struct{}

func (unknownType) FieldID() int16 { return 0 }
func (unknownType) String() string { return "unknown" }

// modernAnnotation returns the logical type that a converted type stands for, or nil.
func modernAnnotation(e *format.SchemaElement) format.LogicalTypeValue {
	millis, micros := format.TimeUnit{Value: &format.MilliSeconds{}}, format.TimeUnit{Value: &format.MicroSeconds{}}
	switch c := e.ConvertedType.V; c {
	case deprecated.UTF8, deprecated.Enum:
		return &format.StringType{}
	case deprecated.Json:
		return &format.JsonType{}
	case deprecated.Bson:
		return &format.BsonType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (c - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (c - deprecated.Int8), IsSigned: true}
	}
	return nil
}

// annotate applies a logical type. One that is unknown, or does not suit the
// physical type, leaves the values as they are stored, in an unknown order.
func (t *valueType) annotate(annotation format.LogicalTypeValue) error {
	isBytes, isInteger := t.typ.Kind == vector.Blob, t.typ.IsInteger()
	become := func(suits bool, kind vector.Kind) bool {
		if t.unordered = !suits; suits {
			t.typ = kind.Type()
		}
		return suits
	}
	switch a := annotation.(type) {
	case nil, *format.BsonType:
	case *format.StringType, *format.EnumType:
		become(isBytes, vector.Varchar)
	case *format.JsonType:
		become(isBytes, vector.JSON)
	case *format.UUIDType:
		become(isBytes && t.width == 16, vector.UUID)
	case *format.Float16Type:
		become(isBytes && t.width == 2, vector.Float)
	case *format.DateType:
		become(t.physical == format.Int32, vector.Date)
	case *format.NullType:
		t.typ, t.unordered = vector.Null.Type(), true
	case *format.IntType:
		become(isInteger, integerKind(a, t.physical))
	case *format.TimeType:
		if become(isInteger && a.Unit.Value != nil, vector.Time) && a.Unit.Value.Duration() > time.Nanosecond {
			t.factor = int64(a.Unit.Value.Duration())
		}
	case *format.TimestampType:
		kind := vector.Timestamp
		if a.IsAdjustedToUTC {
			kind = vector.TimestampTZ
		}
		if become(t.physical == format.Int64 && a.Unit.Value != nil, kind) {
			t.typ.Nanos = a.Unit.Value.Duration() == time.Nanosecond
			if a.Unit.Value.Duration() == time.Millisecond {
				t.factor = 1000
			}
		}
	case *format.DecimalType:
		switch {
		case a.Precision < 1 || a.Scale < 0 || a.Scale > a.Precision || !isBytes && !isInteger,
			isInteger && a.Precision > vector.MaxDecimal:
			return errors.New("its decimal type is impossible")
		case a.Precision > vector.MaxDecimal:
			t.typ, t.huge, t.hugeScale, t.unordered = vector.Double.Type(), true, int(a.Scale), true
		default:
			t.typ = vector.DecimalOf(int(a.Precision), int(a.Scale))
		}
	default:
		t.unordered = true
	}
	return nil
}

func integerKind(a *format.IntType, physical format.Type) vector.Kind {
	signed, unsigned := vector.Int32, vector.Uint32
	switch {
	case physical == format.Int64:
		signed, unsigned = vector.Int64, vector.Uint64
	case a.BitWidth == 8:
		signed, unsigned = vector.Int8, vector.Uint8
	case a.BitWidth == 16:
		signed, unsigned = vector.Int16, vector.Uint16
	}
	if a.IsSigned {
		return signed
	}
	return unsigned
}

func (t *valueType) isByteArray() bool {
	return t.physical == format.ByteArray || t.physical == format.FixedLenByteArray
}
