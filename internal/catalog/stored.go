package catalog

import (
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Columns returns those of a table that lakesql keeps, in memory or in the state, and otherwise nil. o may be nil.
func (o *Object) Columns() []ast.ColumnDef {
	if t := o.Table(); t != nil {
		return t.declared
	} else if o == nil {
		return nil
	}
	return o.storedColumns
}

// Define returns a stored table's columns, with their defaults parsed.
func (c *Catalog) Define(entry *state.Entry) ([]ast.ColumnDef, error) {
	columns := make([]ast.ColumnDef, len(entry.Stored.Columns))
	for i, stored := range entry.Stored.Columns {
		field, readable := stored.Field()
		columns[i] = ast.ColumnDef{Name: field.Name, Type: field.Type, NotNull: stored.NotNull, DefaultText: stored.Default}
		if stored.Default != "" {
			columns[i].Default = c.parseDefault(dialectOf(entry.MySQL), stored.Default)
			readable = readable && columns[i].Default != nil
		}
		if !readable {
			return nil, sqlerr.New(sqlerr.BadData, "the column %q of the table %q has a type or a DEFAULT that cannot be kept in the state", stored.Name, entry.Name)
		}
	}
	return columns, nil
}

// parseDefault returns nil unless text is one expression without parameters.
func (c *Catalog) parseDefault(dialect ast.Dialect, text string) ast.Expr {
	statements, err := c.parse(dialect, "SELECT "+text)
	if err != nil || len(statements) != 1 || len(statements[0].Params) > 0 {
		return nil
	}
	if rows, ok := statements[0].Statement.(*ast.Query).Body.(*ast.Select); ok && len(rows.Items) == 1 {
		return rows.Items[0].Expr
	}
	return nil
}

// Store makes t an entry's table, and its SQL a statement that declares t's columns. That is only ever shown.
func Store(entry *state.Entry, t *state.Table) {
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	if entry.MySQL {
		quote = func(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
	}
	columns := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		field, _ := c.Field()
		if columns[i] = quote(c.Name) + " " + field.Type.String(); c.NotNull {
			columns[i] += " NOT NULL"
		}
		if c.Default != "" {
			columns[i] += " DEFAULT " + c.Default
		}
	}
	entry.Stored, entry.SQL = t, "CREATE TABLE "+quote(entry.Name)+" ("+strings.Join(columns, ", ")+")"
}

// CheckNotNull fails if a column that is declared NOT NULL has a NULL.
func CheckNotNull(columns []ast.ColumnDef, b *vector.Batch) error {
	for i, c := range columns {
		if !c.NotNull {
			continue
		} else if err := CheckColumnNotNull(c.Name, b.Columns[i], b.Len); err != nil {
			return err
		}
	}
	return nil
}

// CheckColumnNotNull fails if one of a column's rows is NULL.
func CheckColumnNotNull(name string, v *vector.Vector, rows int) error {
	for row := 0; v.MayHaveNulls() && row < rows; row++ {
		if v.IsNull(row) {
			return sqlerr.New(sqlerr.Constraint, "the column %q cannot be NULL", name)
		}
	}
	return nil
}

// EntryOf returns the table or view of a manifest that has a name, or nil.
func EntryOf(m *state.Manifest, name string) *state.Entry { return find(m, key(ast.TableObject, name)) }
