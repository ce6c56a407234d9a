package sqldb

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

const (
	defaultSplits = 4
	maxSplits     = 64
	// unknownRows stands in for an estimate that the server does not have.
	unknownRows = 10_000
	columnBytes = 256
)

// options say what to read of a database.
type options struct {
	table, query string
	// listed says that table must be the very name that Names gives, since grants and policies go by it.
	listed      bool
	splitColumn string
	splits      int64
}

func readOptions(ref table.Ref, inPath string) (options, error) {
	o := options{table: ref.Name + inPath, listed: ref.Name != "", splits: defaultSplits}
	texts := map[string]*string{"table": &o.table, "query": &o.query, "split_column": &o.splitColumn}
	for _, name := range slices.Sorted(maps.Keys(ref.Options)) {
		switch value, text := ref.Options[name], texts[name]; {
		case name == "splits":
			if o.splits = value.Int; value.Null || !value.Type.IsInteger() || o.splits < 1 || o.splits > maxSplits || ref.Options["split_column"].Str == "" {
				return o, sqlerr.New(sqlerr.Invalid, "the option splits must be a number from 1 to %d, and needs split_column", maxSplits)
			}
		case text == nil:
			return o, sqlerr.New(sqlerr.Invalid, "a database's table has no option %q%s", name, suggest.Hint(name, []string{"table", "query", "split_column", "splits"}))
		case value.Null || value.Type.Kind != vector.Varchar || value.Str == "":
			return o, sqlerr.New(sqlerr.Invalid, "the option %s must be text", name)
		case *text != "":
			return o, sqlerr.New(sqlerr.Invalid, "the table is named twice")
		default:
			*text = value.Str
		}
	}
	if (o.table == "") == (o.query == "") {
		return o, sqlerr.New(sqlerr.Invalid, "say what to read with one of the options table and query")
	} else if o.query != "" && ref.Confine {
		return o, sqlerr.New(sqlerr.Denied, "the option confine forbids sending a query to a database")
	}
	return o, nil
}

// relation is a table or a query on a server. It is immutable once described.
type relation struct {
	*server
	speaks  Dialect
	shown   string
	from    string
	columns []column
	rows    int64
	// splits ranges of the column at splitAt are read side by side.
	splitAt int
	splits  int64

	version string
	taken   time.Time
	zone    *time.Location
}

// Version leaves out the zone, which is among the settings of every cached result.
func (r *relation) Version() string { return r.version }

func (r *relation) Open(_ context.Context, env formats.Env) (table.Table, error) {
	r = new(*r) // statements with other zones may share the snapshot
	r.zone = env.Zone
	var all table.Query
	for i := range r.columns {
		all.Columns = append(all.Columns, i)
	}
	if _, unknown := r.speaks.(plain); unknown || env.NoSkipping {
		return r.answer(all), nil
	}
	return delegate{r.answer(all)}, nil
}

func (r *relation) describe(tx *transaction, o options, declared []vector.Field) (err error) {
	var name tableName
	// The line break ends a comment.
	r.speaks, r.from = tx.Dialect, "("+strings.TrimRight(o.query, "; \t\r\n")+"\n) q"
	if o.query == "" {
		if name, err = findTable(tx, o); err != nil {
			return err
		}
		r.from = name.quoted(tx.Dialect)
	}
	if r.rows = name.rows; r.rows <= 0 {
		r.rows = unknownRows
	}
	types, err := columnTypes(tx, "SELECT * FROM "+r.from+" WHERE 1 = 0")
	if err != nil {
		return err
	}
	for i, t := range types {
		if slices.ContainsFunc(types[:i], func(other *sql.ColumnType) bool { return other.Name() == t.Name() }) {
			return sqlerr.New(sqlerr.Invalid, "two columns are named %q; give them names of their own with AS", t.Name())
		}
	}
	if r.columns, err = tx.describe(tx.ctx, tx.Tx, name, types); err != nil {
		return err
	} else if err := r.declare(declared); err != nil {
		return err
	}
	return r.splitBy(o)
}

func columnTypes(tx *transaction, query string) ([]*sql.ColumnType, error) {
	rows, err := tx.QueryContext(tx.ctx, query)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err == nil && !rows.Next() {
		err = rows.Err()
	}
	return types, err
}

func findTable(tx *transaction, o options) (tableName, error) {
	found, err := tx.tables(tx.ctx, tx.Tx, o.table)
	if err != nil {
		return tableName{}, err
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		matches := slices.DeleteFunc(slices.Clone(found), func(t tableName) bool {
			return !same(t.String(), o.table) && (o.listed || !same(t.schema+"."+t.name, o.table))
		})
		if len(matches) == 1 {
			return matches[0], nil
		} else if len(matches) > 1 {
			return tableName{}, sqlerr.New(sqlerr.Invalid, "the name %q fits both %s and %s", o.table, matches[0].quoted(tx.Dialect), matches[1].quoted(tx.Dialect))
		}
	}
	if len(found) == 0 {
		found, _ = tx.tables(tx.ctx, tx.Tx, "") // only for a hint
	}
	names, hint := make([]string, len(found)), ""
	for i, t := range found {
		if names[i] = t.String(); strings.EqualFold(t.name, o.table) || strings.EqualFold(t.schema+"."+t.name, o.table) {
			hint = "; did you mean " + vector.QuoteName(names[i]) + "?"
		}
	}
	if hint == "" {
		hint = suggest.Hint(o.table, names)
	}
	return tableName{}, sqlerr.New(sqlerr.UnknownTable, "unknown table %q%s", o.table, hint)
}

func (r *relation) find(name string) (int, error) {
	fields, names := make([]vector.Field, len(r.columns)), make([]string, len(r.columns))
	for i, c := range r.columns {
		fields[i], names[i] = c.Field, c.Name
	}
	if at := vector.FindField(fields, name); at >= 0 {
		return at, nil
	}
	return 0, sqlerr.New(sqlerr.Invalid, "the database has no column %q here%s", name, suggest.Hint(name, names))
}

// declare keeps the declared columns. The server knows nothing of how one that gets another type compares.
func (r *relation) declare(declared []vector.Field) error {
	if declared == nil {
		return nil
	}
	columns := make([]column, len(declared))
	for i, field := range declared {
		at, err := r.find(field.Name)
		if err != nil {
			return err
		}
		if columns[i] = r.columns[at]; !field.Type.Equal(columns[i].Type) {
			columns[i].key, columns[i].native = "", columns[i].Type
		}
		columns[i].Field = field
	}
	r.columns = columns
	return nil
}

func (r *relation) splitBy(o options) (err error) {
	if r.splits = 1; o.splitColumn == "" {
		return nil
	} else if r.splitAt, err = r.find(o.splitColumn); err != nil {
		return err
	}
	c := &r.columns[r.splitAt]
	isWhole := c.Type.IsInteger() || c.Type.Kind == vector.Decimal && c.Type.Scale == 0
	if c.key == "" || !isWhole && c.Type.Kind != vector.Date && !c.Type.IsTimestamp() {
		return sqlerr.New(sqlerr.Invalid, "split_column must be an integer, date or timestamp of PostgreSQL, MySQL or MariaDB, and keep its own type")
	}
	// A split that is ahead holds its connection until those before it are done.
	if r.splits = o.splits; r.db.Stats().MaxOpenConnections > 0 {
		r.splits = min(r.splits, int64(r.db.Stats().MaxOpenConnections))
	}
	return nil
}
