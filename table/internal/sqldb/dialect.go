package sqldb

import (
	"context"
	"database/sql"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Dialect is how one kind of server is asked, so that its answers mean what ours would.
type Dialect interface {
	quote(name string) string
	// tables returns those that have the given name in any case, with or without their schema. An empty name matches all.
	tables(ctx context.Context, tx *sql.Tx, name string) ([]tableName, error)
	// describe says how to read the columns of a table, or of a query if the table's name is empty.
	describe(ctx context.Context, tx *sql.Tx, of tableName, types []*sql.ColumnType) ([]column, error)
	// constant returns SQL that compares with a key of v's type as v does, or "" if there is none. bind makes a parameter.
	constant(v vector.Value, bind func(any) string) string
	// hasPrefix tests a key of text.
	hasPrefix(key, prefix string, bind func(any) string) string
	// indexable returns a condition that an index can serve, and that holds wherever c is one of values, or "".
	indexable(c *column, values []vector.Value, bind func(any) string) string
	// groupBy returns the terms that tell c's values apart.
	groupBy(c *column) []string
	orderBy(c *column, desc, nullsFirst bool) string
	placeholder(n int) string
	// classify returns the code for one of the server's errors, and whether another attempt may succeed.
	classify(err error) (_ sqlerr.Code, transient bool)
}

// column is a column of a remote table, or of a query's result.
type column struct {
	vector.Field
	// stored is its quoted name.
	stored string
	// value is what is selected.
	value string
	// key, unless it is empty, compares and sorts on the server as the value does here, in the rows for which valid is true.
	key string
	// valid is empty, or a condition that is not true just where the value is NULL.
	valid string
	// ranked says that the server has min and max for key, and that they can be read like value.
	ranked bool
	// native is the type that it would have had, if another was declared.
	native vector.Type
	// wallIsUTC says that an instant comes without a zone, in UTC.
	wallIsUTC bool
	// viaJSON says that value is the JSON text of a list.
	viaJSON bool
}

// guardedKey returns key, or NULL where it does not stand for the value.
func (c *column) guardedKey() string {
	if c.valid == "" {
		return c.key
	}
	return "CASE WHEN " + c.valid + " THEN " + c.key + " END"
}

type tableName struct {
	schema, name string
	// visible says that the server finds the table without its schema.
	visible bool
	rows    int64 // an estimate
}

// String returns the one name that Provider.Names has for the table.
func (t tableName) String() string {
	if t.visible {
		return t.name
	}
	return t.schema + "." + t.name
}

func (t tableName) quoted(d Dialect) string {
	if t.schema == "" {
		return d.quote(t.name)
	}
	return d.quote(t.schema) + "." + d.quote(t.name)
}

func quoteWith(mark, name string) string {
	return mark + strings.ReplaceAll(name, mark, mark+mark) + mark
}

func queryTables(ctx context.Context, tx *sql.Tx, query string, args ...any) ([]tableName, error) {
	var found []tableName
	err := eachRow(ctx, tx, query, args, func(rows *sql.Rows) error {
		var t tableName
		err := rows.Scan(&t.schema, &t.name, &t.visible, &t.rows)
		found = append(found, t)
		return err
	})
	return found, err
}

func eachRow(ctx context.Context, tx *sql.Tx, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := tx.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// detect asks a server what it is.
func detect(ctx context.Context, db *sql.DB) (Dialect, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	var answer string
	if conn.QueryRowContext(ctx, "SELECT current_setting('server_version_num')").Scan(&answer) == nil && len(answer) == 6 {
		return Postgres, nil
	} else if conn.QueryRowContext(ctx, "SELECT @@global.max_sort_length").Scan(&answer) == nil {
		return mysql{}, nil
	}
	return plain{}, conn.PingContext(ctx) // a broken connection must not pass for another kind of server
}

// inCommonEra reports whether a date or timestamp has four digits in its year, which every server reads alike.
func inCommonEra(v vector.Value) bool {
	text := v.String()
	return len(text) >= 10 && text[4] == '-' && text[0] > '0' && text[0] <= '9' && !strings.Contains(text, "BC")
}
