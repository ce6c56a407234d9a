package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// Table is one version of a table that is kept in memory. It is immutable.
type Table struct {
	*definition
	version int64
	batches []*vector.Batch
	rows    int64
	bytes   int64
}

// definition is what all versions of a table share.
type definition struct {
	declared []ast.ColumnDef
	columns  []table.Column
	// uniques belong to the newest version, and are used under the catalog's lock.
	uniques []unique
}

type unique struct {
	columns []int
	taken   *keys.Table
}

// NewTable returns a table without rows. Each of uniques names the columns of a key.
func NewTable(columns []ast.ColumnDef, uniques [][]string) (*Table, error) {
	d, positions := &definition{declared: columns}, map[string]int{}
	for i, c := range columns {
		if _, taken := positions[strings.ToLower(c.Name)]; taken {
			return nil, sqlerr.New(sqlerr.Invalid, "two columns are named %q", c.Name).At(c.Offset())
		}
		positions[strings.ToLower(c.Name)], d.columns = i, append(d.columns, table.Column{Name: c.Name, Type: c.Type})
	}
	for _, names := range uniques {
		var u unique
		var types []vector.Type
		for _, name := range names {
			at := positions[strings.ToLower(name)]
			u.columns, types = append(u.columns, at), append(types, columns[at].Type)
		}
		u.taken = keys.NewTable(types, 0)
		d.uniques = append(d.uniques, u)
	}
	return &Table{definition: d}, nil
}

// smallBatch is the size below which the last batch is copied to take more rows, so that single inserts make no tiny batches.
const smallBatch = vector.BatchSize / 8

func (t *Table) with(rows []*vector.Batch, version int64) (*Table, error) {
	for _, b := range rows {
		if err := CheckNotNull(t.declared, b); err != nil {
			return nil, err
		}
	}
	if err := t.takeKeys(rows); err != nil {
		return nil, err
	}
	next := &Table{definition: t.definition, version: version, batches: slices.Clone(t.batches), rows: t.rows, bytes: t.bytes}
	for _, b := range rows {
		next.rows += int64(b.Len)
		if last := len(next.batches) - 1; last >= 0 && next.batches[last].Len < smallBatch {
			joined := next.batches[last].Clone()
			joined.Append(b)
			b, next.bytes, next.batches = joined, next.bytes-next.batches[last].Size(), next.batches[:last]
		}
		next.batches, next.bytes = append(next.batches, b), next.bytes+b.Size()
	}
	return next, nil
}

// takeKeys records the rows' keys if none is repeated, and otherwise records nothing. A key with a NULL repeats nothing.
func (t *Table) takeKeys(rows []*vector.Batch) error {
	var cursor keys.Cursor
	added := make([]*keys.Table, len(t.uniques))
	for i, u := range t.uniques {
		types := make([]vector.Type, len(u.columns))
		for j, at := range u.columns {
			types[j] = t.columns[at].Type
		}
		added[i] = keys.NewTable(types, 0)
		for _, b := range rows {
			key, before := u.keysOf(b), int32(added[i].Len())
			taken := slices.Clone(cursor.Find(u.taken, key.Columns, key.Len))
			seen := make([]bool, key.Len)
			for row, number := range cursor.Insert(added[i], key.Columns, key.Len) {
				if taken[row] != keys.Absent || number < before || seen[number-before] {
					return t.repeated(u, key, row)
				}
				seen[number-before] = true
			}
		}
	}
	for i, u := range t.uniques {
		cursor.Insert(u.taken, added[i].Keys.Columns, added[i].Len())
	}
	return nil
}

func (u unique) keysOf(b *vector.Batch) *vector.Batch {
	rows := slices.DeleteFunc(slices.Clone(keys.AllRows(b.Len)), func(row int32) bool {
		return slices.ContainsFunc(u.columns, func(at int) bool { return b.Columns[at].IsNull(int(row)) })
	})
	key := &vector.Batch{Len: len(rows)}
	for i, at := range u.columns {
		key.Columns = append(key.Columns, &vector.Vector{})
		key.Columns[i].Gather(b.Columns[at], rows)
	}
	return key
}

func (t *Table) repeated(u unique, key *vector.Batch, row int) error {
	parts := make([]string, len(u.columns))
	for i, at := range u.columns {
		parts[i] = t.columns[at].Name + " = " + strconv.Quote(key.Columns[i].Value(row).String())
	}
	return sqlerr.New(sqlerr.Constraint, "the key %s is taken", strings.Join(parts, ", "))
}
