package driver

import (
	"database/sql/driver"
	"math"
	"reflect"
	"time"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/vector"
)

type rows struct {
	result     *engine.Result
	converters []converter
	batch      *vector.Batch
	row        int
}

var _ interface {
	driver.RowsColumnTypeDatabaseTypeName
	driver.RowsColumnTypeScanType
	driver.RowsColumnTypeNullable
	driver.RowsColumnTypePrecisionScale
	driver.RowsColumnTypeLength
} = (*rows)(nil)

func newRows(result *engine.Result, zone *time.Location) *rows {
	r := &rows{result: result, converters: make([]converter, len(result.Columns))}
	for i, c := range result.Columns {
		r.converters[i] = converterFor(c.Type, zone)
	}
	return r
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.result.Columns))
	for i, c := range r.result.Columns {
		names[i] = c.Name
	}
	return names
}

func (r *rows) Close() error {
	r.result.Close()
	return nil
}

func (r *rows) Next(dest []driver.Value) (err error) {
	for r.batch == nil || r.row == r.batch.Len {
		if r.batch, err = r.result.Next(); err != nil {
			return withoutBadConn(err)
		}
		r.row = 0
	}
	for i, v := range r.batch.Columns {
		if dest[i] = nil; v.Nulls == nil || !v.Nulls[r.row] {
			dest[i] = r.converters[i](v, r.row)
		}
	}
	r.row++
	return nil
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	t := r.result.Columns[i].Type
	if t.Kind == vector.Decimal {
		return t.Kind.String()
	}
	return t.String()
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	switch t := r.result.Columns[i].Type; {
	case t.Kind == vector.Bool:
		return reflect.TypeFor[bool]()
	case t.IsInteger() && t.Class() == vector.IntClass:
		return reflect.TypeFor[int64]()
	case t.IsInteger() || t.Kind == vector.Null:
		return reflect.TypeFor[any]()
	case t.IsFloat():
		return reflect.TypeFor[float64]()
	case t.Kind == vector.Blob:
		return reflect.TypeFor[[]byte]()
	case t.Kind == vector.Date || t.IsTimestamp():
		return reflect.TypeFor[time.Time]()
	}
	return reflect.TypeFor[string]()
}

// ColumnTypeNullable says yes for every column: the next file of a table may lack it.
func (r *rows) ColumnTypeNullable(int) (nullable, ok bool) { return true, true }

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.result.Columns[i].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == vector.Decimal
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	if t := r.result.Columns[i].Type; t.Class() == vector.BytesClass && t.Kind != vector.UUID {
		return math.MaxInt64, true
	}
	return 0, false
}
