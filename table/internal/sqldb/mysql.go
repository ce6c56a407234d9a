package sqldb

import (
	"context"
	"database/sql"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// MySQL is the dialect of MySQL and MariaDB, for connections whose time zone is UTC.
var MySQL Dialect = mysql{inUTC: true}

type mysql struct{ inUTC bool }

func (mysql) quote(name string) string { return quoteWith("`", name) }
func (mysql) placeholder(int) string   { return "?" }

func (mysql) tables(ctx context.Context, tx *sql.Tx, name string) ([]tableName, error) {
	return queryTables(ctx, tx, `SELECT table_schema, table_name, DATABASE() IS NOT NULL, COALESCE(table_rows, 0) FROM information_schema.tables
		WHERE (table_schema = DATABASE() OR DATABASE() IS NULL AND table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys'))
		AND (? = '' OR LOWER(table_name) = LOWER(?) OR LOWER(CONCAT(table_schema, '.', table_name)) = LOWER(?))`, name, name, name)
}

var mysqlKinds = map[string]vector.Kind{
	"TINYINT": vector.Int8, "SMALLINT": vector.Int16, "MEDIUMINT": vector.Int32, "INT": vector.Int32, "BIGINT": vector.Int64,
	"UNSIGNED TINYINT": vector.Uint8, "UNSIGNED SMALLINT": vector.Uint16, "UNSIGNED MEDIUMINT": vector.Uint32, "UNSIGNED INT": vector.Uint32,
	"UNSIGNED BIGINT": vector.Uint64, "BIT": vector.Uint64, "YEAR": vector.Int16, "FLOAT": vector.Float, "DOUBLE": vector.Double, "DECIMAL": vector.Double,
	"DATE": vector.Date, "DATETIME": vector.Timestamp, "TIMESTAMP": vector.TimestampTZ, "TIME": vector.Time, "JSON": vector.JSON,
	"BINARY": vector.Blob, "VARBINARY": vector.Blob, "TINYBLOB": vector.Blob, "BLOB": vector.Blob, "MEDIUMBLOB": vector.Blob, "LONGBLOB": vector.Blob,
	"GEOMETRY": vector.Blob, "VECTOR": vector.Blob,
}

func (d mysql) describe(ctx context.Context, tx *sql.Tx, of tableName, types []*sql.ColumnType) (columns []column, err error) {
	var precisions map[string]int64
	if of.name != "" && slices.ContainsFunc(types, func(t *sql.ColumnType) bool { return t.DatabaseTypeName() == "DECIMAL" }) {
		if precisions, err = d.precisions(ctx, tx, of); err != nil {
			return nil, err
		}
	}
	columns = make([]column, len(types))
	for i, t := range types {
		c, name, typeName := &columns[i], d.quote(t.Name()), t.DatabaseTypeName()
		kind, known := mysqlKinds[typeName]
		*c = column{Field: vector.Field{Name: t.Name(), Type: kind.Type()}, stored: name, value: name, key: name, ranked: true}
		switch {
		case !known: // as bytes, text neither ignores case and final spaces nor depends on the connection's character set
			c.Type, c.value = vector.Varchar.Type(), "CAST(CONVERT("+name+" USING utf8mb4) AS BINARY)"
			c.key = c.value
		case typeName == "DECIMAL":
			precision, scale, _ := t.DecimalSize()
			precision++ // the protocol's length does not tell a sign from a digit
			if declared, ok := precisions[t.Name()]; ok {
				precision = declared
			}
			if precision > vector.MaxDecimal {
				c.key = ""
			} else {
				c.Type = vector.DecimalOf(int(precision), int(min(scale, precision)))
			}
		case typeName == "BIT" || typeName == "YEAR": // a year equals its last two digits
			c.value = "CAST(" + name + " AS UNSIGNED)"
			c.key = c.value
		case c.Type.IsFloat(): // otherwise it is shown and compared to its declared digits only
			c.value = "(" + name + " + 0e0)"
			c.key = c.value
		case kind == vector.Date || c.Type.IsTimestamp():
			if c.valid = fmt.Sprintf("MONTH(%[1]s) > 0 AND DAYOFMONTH(%[1]s) > 0", name); kind == vector.TimestampTZ && !d.inUTC {
				c.key = "(CAST('1970-01-01' AS DATETIME(6)) + INTERVAL UNIX_TIMESTAMP(" + name + ") * 1000000 MICROSECOND)"
			}
			c.value, c.wallIsUTC = c.guardedKey(), true
		case kind == vector.Time || kind == vector.JSON || typeName == "GEOMETRY" || typeName == "VECTOR":
			c.key = ""
		}
	}
	return columns, nil
}

func (mysql) precisions(ctx context.Context, tx *sql.Tx, of tableName) (map[string]int64, error) {
	precisions := map[string]int64{}
	const query = `SELECT table_name, column_name, numeric_precision FROM information_schema.columns WHERE table_schema = ? AND table_name = ? AND data_type = 'decimal'`
	return precisions, eachRow(ctx, tx, query, []any{of.schema, of.name}, func(rows *sql.Rows) error {
		var table, name string
		var precision int64
		err := rows.Scan(&table, &name, &precision)
		if table == of.name {
			precisions[name] = precision
		}
		return err
	})
}

func (mysql) constant(v vector.Value, bind func(any) string) string {
	switch t := v.Type; {
	case t.Kind == vector.Varchar || t.Kind == vector.Blob:
		return "UNHEX(" + bind(hex.EncodeToString([]byte(v.Str))) + ")"
	case t.IsInteger() && t.Class() == vector.IntClass:
		return bind(v.Int)
	case t.IsInteger() || t.Kind == vector.Decimal:
		return fmt.Sprintf("CAST(%s AS DECIMAL(65, %d))", bind(v.String()), t.Scale)
	case t.IsFloat() && !math.IsNaN(v.Float) && !math.IsInf(v.Float, 0):
		return bind(v.Float)
	case (t.Kind == vector.Date || t.IsTimestamp()) && !t.Nanos && inCommonEra(v):
		return "CAST(" + bind(strings.TrimSuffix(v.String(), "+00")) + " AS DATETIME(6))"
	}
	return ""
}

func (d mysql) hasPrefix(key, prefix string, bind func(any) string) string {
	return "LEFT(" + key + ", " + strconv.Itoa(len(prefix)) + ") = " + d.constant(vector.StringValue(prefix), bind)
}

// portableText is in every character set. A value that a column's set lacks would make the comparison fail.
var portableText = regexp.MustCompile(`^[A-Za-z0-9 !"#$%&'()*+,./:;<=>?_-]*$`)

func (mysql) indexable(c *column, values []vector.Value, bind func(any) string) string {
	if slices.ContainsFunc(values, func(v vector.Value) bool { return !portableText.MatchString(v.Str) }) {
		return ""
	}
	bound := make([]string, len(values))
	for i, v := range values {
		bound[i] = bind(v.Str)
	}
	return c.stored + " IN (" + strings.Join(bound, ", ") + ")"
}

// groupBy adds a digest of long values, since the server looks only at their first max_sort_length bytes.
func (mysql) groupBy(c *column) []string {
	if c.Type.Class() == vector.BytesClass {
		return []string{c.key, "SHA2(" + c.key + ", 256)"}
	}
	return []string{c.guardedKey()}
}

func (mysql) orderBy(c *column, desc, nullsFirst bool) string {
	if c.Type.Class() == vector.BytesClass {
		return "" // max_sort_length again
	}
	key := c.guardedKey()
	return when(nullsFirst == desc, "("+key+") IS NULL"+when(nullsFirst, " DESC")+", ") + key + when(desc, " DESC")
}

var mysqlError = regexp.MustCompile(`Error (\d+)(?: \((\w+)\))?:`)

func (mysql) classify(err error) (sqlerr.Code, bool) {
	match := mysqlError.FindStringSubmatch(err.Error())
	if match == nil {
		return sqlerr.IO, isBrokenConnection(err) || strings.Contains(err.Error(), "invalid connection")
	}
	switch number, state := match[1], match[2]; {
	case slices.Contains([]string{"1044", "1045", "1130", "1142", "1143", "1698"}, number):
		return sqlerr.Denied, false
	case state == "25006":
		return sqlerr.ReadOnly, false
	case number == "1049":
		return sqlerr.NotFound, false
	case strings.HasPrefix(state, "42"):
		return sqlerr.Invalid, false
	default:
		return sqlerr.IO, number == "1040" || strings.HasPrefix(state, "08") || state == "40001"
	}
}
