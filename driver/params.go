package driver

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// bindParams puts the arguments in the order of the parameters, whose names are empty for ? and $n.
func bindParams(names []string, args []driver.NamedValue) ([]vector.Value, error) {
	if len(args) != len(names) {
		return nil, sqlerr.New(sqlerr.Invalid, "the statement has %d parameters, but got %d arguments", len(names), len(args))
	}
	values, given := make([]vector.Value, len(names)), make([]bool, len(names))
	for at, arg := range args {
		if arg.Name != "" {
			if at = slices.Index(names, arg.Name); at < 0 {
				at = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, arg.Name) })
			}
		}
		if at < 0 {
			return nil, sqlerr.New(sqlerr.Invalid, "the statement has no parameter :%s", arg.Name)
		} else if given[at] {
			return nil, sqlerr.New(sqlerr.Invalid, "the parameter :%s got two arguments", names[at])
		}
		var err error
		if values[at], err = toValue(arg.Value, 0); err != nil {
			return nil, sqlerr.New(sqlerr.Invalid, "argument %d: %w", arg.Ordinal, err)
		}
		given[at] = true
	}
	return values, nil
}

// maxDepth stops at a slice or a pointer that contains itself.
const maxDepth = 60

func toValue(arg any, depth int) (vector.Value, error) {
	v := reflect.ValueOf(arg)
	if arg == nil || v.Kind() == reflect.Pointer && v.IsNil() && !speaksForNil(v.Type()) {
		return vector.Value{Null: true}, nil
	} else if depth > maxDepth {
		return vector.Value{}, fmt.Errorf("it nests past the limit of %d levels", maxDepth)
	}
	switch arg := arg.(type) {
	case driver.Valuer:
		plain, err := arg.Value()
		if err != nil {
			return vector.Value{}, err
		}
		return toValue(plain, depth+1)
	case time.Time:
		return instant(arg)
	case time.Duration:
		return vector.Value{Type: vector.Interval.Type(), Wide: vector.MakeInterval(0, 0, arg.Microseconds())}, nil
	case json.RawMessage:
		return function.CastValue(vector.Value{Type: vector.Varchar.Type(), Str: string(arg), Null: arg == nil}, vector.JSON.Type(), utc)
	}
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return vector.BoolValue(v.Bool()), nil
	case v.CanInt():
		return vector.IntValue(v.Int()), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return vector.IntValue(int64(v.Uint())), nil
	case v.CanUint():
		return vector.Value{Type: vector.Uint64.Type(), Wide: vector.Int128{Lo: v.Uint()}}, nil
	case kind == reflect.Float32:
		return vector.Value{Type: vector.Float.Type(), Float: v.Float()}, nil
	case kind == reflect.Float64:
		return vector.DoubleValue(v.Float()), nil
	case kind == reflect.String && !utf8.ValidString(v.String()):
		return vector.Value{}, errors.New("the string is not valid UTF-8; pass bytes as a []byte")
	case kind == reflect.String:
		return withinLimit(vector.StringValue(v.String()))
	case kind == reflect.Pointer:
		return toValue(v.Elem().Interface(), depth+1)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return withinLimit(vector.Value{Type: vector.Blob.Type(), Str: string(v.Bytes()), Null: v.IsNil()})
	case kind == reflect.Slice || kind == reflect.Array:
		return toList(v, depth)
	}
	return vector.Value{}, fmt.Errorf("a %T has no SQL type", arg)
}

// speaksForNil reports whether a pointer type has a Value method of its own, which database/sql calls even on nil.
func speaksForNil(pointer reflect.Type) bool {
	valuer := reflect.TypeFor[driver.Valuer]()
	return pointer.Implements(valuer) && !pointer.Elem().Implements(valuer)
}

var utc = &function.Settings{Zone: time.UTC}

func withinLimit(v vector.Value) (vector.Value, error) {
	if len(v.Str) > vector.MaxValueBytes {
		return v, fmt.Errorf("it is longer than the limit of %d MiB for one value", vector.MaxValueBytes>>20)
	}
	return v, nil
}

// instant keeps nanoseconds if t has them and lies in the years that they can count.
func instant(t time.Time) (vector.Value, error) {
	v := vector.Value{Type: vector.TimestampTZ.Type(), Int: t.UnixMicro()}
	if year := t.Year(); year < -290_000 || year > 290_000 {
		return v, fmt.Errorf("the year %d is out of range", year)
	} else if t.Nanosecond()%1000 != 0 && year > 1678 && year < 2262 {
		v.Type.Nanos, v.Int = true, t.UnixNano()
	}
	return v, nil
}

func toList(slice reflect.Value, depth int) (vector.Value, error) {
	items := make([]vector.Value, slice.Len())
	var elem vector.Type
	for i := range items {
		var err error
		if items[i], err = toValue(slice.Index(i).Interface(), depth+1); err != nil {
			return vector.Value{}, err
		} else if items[i].Type.Equal(elem) {
			continue
		}
		common, ok := function.CommonType(function.Arg{Type: elem}, function.Arg{Type: items[i].Type})
		if !ok {
			return vector.Value{}, fmt.Errorf("a slice cannot mix %s and %s", elem, items[i].Type)
		}
		elem = common
	}
	for i, item := range items {
		if !item.Type.Equal(elem) {
			var err error
			if items[i], err = function.CastValue(item, elem, utc); err != nil {
				return vector.Value{}, err
			}
		}
	}
	return vector.Value{Type: vector.ListOf(elem), Items: items}, nil
}
