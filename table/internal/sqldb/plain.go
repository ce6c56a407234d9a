package sqldb

import (
	"context"
	"database/sql"
	"reflect"
	"strings"
	"time"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// plain is the dialect of a server that we do not know. Its columns have no key, so it is
// only asked for columns by name, and the methods that compare are never reached.
type plain struct{ Dialect }

func (plain) quote(name string) string { return quoteWith(`"`, name) }

func (plain) classify(err error) (sqlerr.Code, bool) { return sqlerr.IO, isBrokenConnection(err) }

var catalogQueries = []string{
	`SELECT '', name, 1, 0 FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\'`,
	`SELECT table_schema, table_name, 0, 0 FROM information_schema.tables WHERE lower(table_schema) NOT IN ('information_schema', 'system', 'sys')`,
}

func (plain) tables(ctx context.Context, tx *sql.Tx, name string) (found []tableName, err error) {
	for _, query := range catalogQueries {
		if found, err = queryTables(ctx, tx, query); err == nil {
			break
		}
	}
	if err != nil && name != "" && !isBrokenConnection(err) { // there is no catalog to ask
		if schema, rest, qualified := strings.Cut(name, "."); qualified {
			return []tableName{{schema: schema, name: rest}}, nil
		}
		return []tableName{{name: name, visible: true}}, nil
	}
	uses := map[string]int{}
	for _, t := range found {
		uses[strings.ToLower(t.name)]++
	}
	for i := range found {
		found[i].visible = uses[strings.ToLower(found[i].name)] == 1
	}
	return found, err
}

var kindsByGoType = map[reflect.Type]vector.Kind{
	reflect.TypeFor[sql.NullBool](): vector.Bool, reflect.TypeFor[sql.NullByte](): vector.Int64, reflect.TypeFor[sql.NullInt16](): vector.Int64,
	reflect.TypeFor[sql.NullInt32](): vector.Int64, reflect.TypeFor[sql.NullInt64](): vector.Int64, reflect.TypeFor[sql.NullFloat64](): vector.Double,
	reflect.TypeFor[sql.NullTime](): vector.TimestampTZ, reflect.TypeFor[time.Time](): vector.TimestampTZ, reflect.TypeFor[bool](): vector.Bool,
}

var kindsByName = map[string]vector.Kind{
	"BOOL": vector.Bool, "BOOLEAN": vector.Bool, "TINYINT": vector.Int64, "SMALLINT": vector.Int64, "INT": vector.Int64, "INTEGER": vector.Int64,
	"BIGINT": vector.Int64, "REAL": vector.Double, "FLOAT": vector.Double, "DOUBLE": vector.Double, "DOUBLE PRECISION": vector.Double,
	"DECIMAL": vector.Double, "NUMERIC": vector.Double, "BLOB": vector.Blob, "BINARY": vector.Blob, "VARBINARY": vector.Blob,
	"DATE": vector.Date, "DATETIME": vector.Timestamp, "DATETIME2": vector.Timestamp, "TIMESTAMP": vector.Timestamp,
}

func (d plain) describe(_ context.Context, _ *sql.Tx, _ tableName, types []*sql.ColumnType) ([]column, error) {
	columns := make([]column, len(types))
	for i, t := range types {
		columns[i] = column{Field: vector.Field{Name: t.Name(), Type: plainType(t)}, stored: d.quote(t.Name()), value: d.quote(t.Name())}
	}
	return columns, nil
}

func plainType(t *sql.ColumnType) vector.Type {
	name, _, _ := strings.Cut(strings.ToUpper(t.DatabaseTypeName()), "(")
	precision, scale, sized := t.DecimalSize()
	if (name == "DECIMAL" || name == "NUMERIC") && sized && precision > 0 && precision <= vector.MaxDecimal && scale >= 0 && scale <= precision {
		return vector.DecimalOf(int(precision), int(scale))
	} else if kind, ok := kindsByName[strings.TrimSpace(name)]; ok {
		return kind.Type()
	}
	scanned := t.ScanType()
	switch kind, ok := kindsByGoType[scanned]; {
	case ok:
		return kind.Type()
	case scanned == nil:
	case reflect.Zero(scanned).CanInt():
		return vector.Int64.Type()
	case reflect.Zero(scanned).CanUint():
		return vector.Uint64.Type()
	case reflect.Zero(scanned).CanFloat():
		return vector.Double.Type()
	}
	return vector.Varchar.Type()
}
