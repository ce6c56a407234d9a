package sqldb

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Postgres is the dialect of PostgreSQL.
var Postgres Dialect = postgres{}

type postgres struct{}

func (postgres) quote(name string) string { return quoteWith(`"`, name) }
func (postgres) placeholder(n int) string { return "$" + strconv.Itoa(n) }

func (postgres) tables(ctx context.Context, tx *sql.Tx, name string) ([]tableName, error) {
	return queryTables(ctx, tx, `SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), CAST(c.reltuples AS int8)
		FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
		AND (CAST($1 AS text) = '' OR lower($1) IN (lower(CAST(c.relname AS text) COLLATE "default"), lower(n.nspname || '.' || c.relname COLLATE "default")))`, name)
}

var postgresKinds = map[string]vector.Kind{
	"BOOL": vector.Bool, "INT2": vector.Int16, "INT4": vector.Int32, "INT8": vector.Int64, "FLOAT4": vector.Float, "FLOAT8": vector.Double,
	"NUMERIC": vector.Double, "TEXT": vector.Varchar, "VARCHAR": vector.Varchar, "BYTEA": vector.Blob, "UUID": vector.UUID,
	"JSON": vector.JSON, "JSONB": vector.JSON, "DATE": vector.Date, "TIME": vector.Time, "TIMESTAMP": vector.Timestamp,
	"TIMESTAMPTZ": vector.TimestampTZ, "INTERVAL": vector.Interval,
}

func (d postgres) describe(ctx context.Context, tx *sql.Tx, _ tableName, types []*sql.ColumnType) ([]column, error) {
	var encoding string
	if err := tx.QueryRowContext(ctx, "SELECT current_setting('server_encoding')").Scan(&encoding); err != nil {
		return nil, err
	}
	columns := make([]column, len(types))
	for i, t := range types {
		c, name := &columns[i], d.quote(t.Name())
		typeName, isArray := strings.CutPrefix(t.DatabaseTypeName(), "_")
		kind, known := postgresKinds[typeName]
		*c = column{Field: vector.Field{Name: t.Name(), Type: kind.Type()}, stored: name, value: name, key: name, ranked: true}
		switch precision, scale, _ := t.DecimalSize(); {
		case isArray && known && kind != vector.Blob && kind != vector.Interval:
			c.Type, c.value, c.key, c.viaJSON = vector.ListOf(c.Type), "CAST(to_json("+name+") AS text)", "", true
		case isArray || !known || kind == vector.Varchar:
			// The collation C compares the server's bytes, which are ours only in UTF-8.
			c.Type, c.value, c.key = vector.Varchar.Type(), "CAST("+name+" AS text)", ""
			if encoding == "UTF8" {
				c.key = c.value + ` COLLATE "C"`
			}
		case typeName == "NUMERIC" && precision <= vector.MaxDecimal && scale >= 0 && scale <= precision && precision > 0:
			c.Type = vector.DecimalOf(int(precision), int(scale))
		case typeName == "NUMERIC" || kind == vector.JSON:
			c.key = ""
		case kind == vector.Interval: // its text depends on a setting
			c.value, c.key = fmt.Sprintf("CAST(date_part('year', %[1]s) * 12 + date_part('month', %[1]s) AS int8) || ' months ' || CAST(date_part('day', %[1]s) AS int8) || ' days ' || "+
				"(CAST(date_part('hour', %[1]s) * 60 + date_part('minute', %[1]s) AS int8) * 60000000 + CAST(date_part('microseconds', %[1]s) AS int8)) || ' microseconds'", name), ""
		case kind == vector.Bool || kind == vector.UUID || kind == vector.Blob:
			c.ranked = false
		}
	}
	return columns, nil
}

var postgresTypes = map[vector.Kind]string{
	vector.Bool: "bool", vector.Int16: "int8", vector.Int32: "int8", vector.Int64: "int8", vector.Float: "float4", vector.Double: "float8",
	vector.Decimal: "numeric", vector.Varchar: "text", vector.Blob: "bytea", vector.UUID: "uuid", vector.Date: "date", vector.Time: "time",
	vector.Timestamp: "timestamp", vector.TimestampTZ: "timestamptz",
}

func isPostgresText(text string) bool {
	return utf8.ValidString(text) && !strings.Contains(text, "\x00")
}

// constant sends every value as text, which all drivers pass on unchanged.
func (postgres) constant(v vector.Value, bind func(any) string) string {
	text, kind := v.String(), v.Type.Kind
	switch {
	case postgresTypes[kind] == "",
		kind == vector.Varchar && !isPostgresText(text),
		kind == vector.Time && v.Int%1000 != 0,
		(kind == vector.Date || v.Type.IsTimestamp()) && (v.Type.Nanos || !inCommonEra(v)):
		return ""
	case kind == vector.Blob:
		return "decode(" + bind(hex.EncodeToString([]byte(v.Str))) + ", 'hex')"
	}
	return "CAST(" + bind(text) + " AS " + postgresTypes[kind] + ")"
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

func (postgres) hasPrefix(key, prefix string, bind func(any) string) string {
	if !isPostgresText(prefix) {
		return ""
	}
	return key + " LIKE " + bind(likeEscaper.Replace(prefix)+"%")
}

func (d postgres) indexable(c *column, values []vector.Value, bind func(any) string) string {
	return c.value + " IN (" + constants(d, values, bind) + ")"
}

func (postgres) groupBy(c *column) []string { return []string{c.key} }

func (postgres) orderBy(c *column, desc, nullsFirst bool) string {
	return c.key + when(desc, " DESC") + when(nullsFirst && !desc, " NULLS FIRST") + when(!nullsFirst && desc, " NULLS LAST")
}

func (postgres) classify(err error) (sqlerr.Code, bool) {
	var reported interface{ SQLState() string }
	if !errors.As(err, &reported) {
		return sqlerr.IO, isBrokenConnection(err)
	}
	switch state := reported.SQLState(); {
	case strings.HasPrefix(state, "28") || state == "42501":
		return sqlerr.Denied, false
	case state == "25006":
		return sqlerr.ReadOnly, false
	case state == "3D000":
		return sqlerr.NotFound, false
	case strings.HasPrefix(state, "42"):
		return sqlerr.Invalid, false
	default:
		return sqlerr.IO, strings.HasPrefix(state, "08") || strings.HasPrefix(state, "57P") || state == "53300" || state == "40001"
	}
}
