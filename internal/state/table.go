package state

import (
	"context"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Table is a table whose rows the state keeps. Unlike a view's, they cannot be computed again. It is immutable.
type Table struct {
	// Version is new after every change.
	Version string `json:"version"`
	// Columns are only ever added to, so a segment has the first few of them.
	Columns  []Column  `json:"columns"`
	Segments []RowFile `json:"segments,omitempty"`
}

// Column is a column of a Table, or a member of a type. Default is SQL.
type Column struct {
	Name      string   `json:"name"`
	Kind      string   `json:"type"`
	Precision uint8    `json:"precision,omitempty"`
	Scale     uint8    `json:"scale,omitempty"`
	Nanos     bool     `json:"nanos,omitempty"`
	Members   []Column `json:"members,omitempty"`
	NotNull   bool     `json:"not_null,omitempty"`
	Default   string   `json:"default,omitempty"`
}

// ColumnOf returns a column without constraints.
func ColumnOf(f vector.Field) Column {
	c := Column{Name: f.Name, Kind: f.Type.Kind.String(), Precision: f.Type.Precision, Scale: f.Type.Scale, Nanos: f.Type.Nanos}
	for _, member := range f.Type.Fields {
		c.Members = append(c.Members, ColumnOf(member))
	}
	return c
}

// Field returns the column's name and type, and reports false if this release has no such type.
func (c Column) Field() (f vector.Field, known bool) {
	f = vector.Field{Name: c.Name, Type: vector.Type{Precision: c.Precision, Scale: c.Scale, Nanos: c.Nanos}}
	for f.Type.Kind <= vector.Map && f.Type.Kind.String() != c.Kind {
		f.Type.Kind++
	}
	known = f.Type.Kind <= vector.Map && f.Type.IsNested() == (len(c.Members) > 0)
	for _, member := range c.Members {
		field, ok := member.Field()
		f.Type.Fields, known = append(f.Type.Fields, field), known && ok
	}
	return f, known
}

// RowFile is one segment of a Table: a Parquet file.
type RowFile struct {
	File
	// Columns is the number of the table's columns that the file has. The rest are NULL.
	Columns int `json:"columns"`
	// Split is equal for the segments that may be merged.
	Split string    `json:"split,omitempty"`
	Order []SortKey `json:"order,omitempty"`
	// Bloom has the positions of the columns with bloom filters.
	Bloom []int `json:"bloom,omitempty"`
	// Stats describe the first columns, but not nested ones.
	Stats []Stats `json:"stats,omitempty"`
}

// SortKey is one key of the order of a segment's rows.
type SortKey struct {
	Column     int  `json:"column"`
	Desc       bool `json:"desc,omitempty"`
	NullsFirst bool `json:"nulls_first,omitempty"`
}

// Stats describe one column of a segment.
type Stats struct {
	// Bounds, if there are any, are a lower and an upper one, and say that there is no NaN.
	Bounds []string `json:"bounds,omitempty"`
	Nulls  int64    `json:"nulls,omitempty"`
	// Distinct is an estimate, or 0.
	Distinct int64 `json:"distinct,omitempty"`
}

// NewTable returns a table with a version of its own.
func NewTable(columns []Column, segments []RowFile) *Table {
	return &Table{Version: NewID(), Columns: columns, Segments: segments}
}

// Objects returns the store of the state's files.
func (s *Store) Objects() *sources.Store { return s.objects }

// NewRowFile names a segment, which counts once a commit names it.
func (s *Store) NewRowFile() sources.UploadRequest {
	return sources.UploadRequest{URI: s.uri(dataFolder, rowsPrefix+s.newName(".parquet")), Private: true}
}

// Open returns a segment for reading in parts.
func (s *Store) Open(ctx context.Context, m *meter.Meter, f File) (*sources.Input, error) {
	object := sources.Object{URI: s.URI(f), Size: f.Size}
	if !s.objects.Remote() { // a local file is read only as the version that a Stat has seen
		entry, err := s.objects.Stat(ctx, m, object.URI)
		if err != nil {
			return nil, err
		} else if entry.Size != f.Size {
			return nil, sqlerr.New(sqlerr.BadData, "the file has %d bytes, and was written with %d", entry.Size, f.Size).InFile(object.URI)
		}
		object = entry.Object
	}
	return s.objects.Input(m, object), nil
}
