package ast

// ObjectKind is a kind of named object, spelled as SQL does in lower case.
type ObjectKind string

// The kinds of object.
const (
	TableObject        ObjectKind = "table"
	ViewObject         ObjectKind = "view"
	MaterializedObject ObjectKind = "materialized view"
	ConnectionObject   ObjectKind = "connection"
	IndexObject        ObjectKind = "skipping index" // named after its table
)

// Option is one name = value of a WITH clause. Name is in lower case, and a bare word is a string.
type Option struct {
	Pos
	Name  string
	Value Expr
}

// Location is LOCATION 'path' [WITH (...)].
type Location struct {
	Pos
	Path    string
	Options []Option
}

// CreateConnection is CREATE CONNECTION.
type CreateConnection struct {
	Create
	Location Location
}

// CreateIndex is CREATE SKIPPING INDEX. Its Name is the table's.
type CreateIndex struct {
	Create
	Columns []IndexColumn
}

// IndexColumn is a column, or a member of one, and the word after it in lower case: minmax, values or bloom.
type IndexColumn struct {
	Name *Name
	Kind string
}

// Named is an object that a statement is about.
type Named struct {
	Pos
	Kind ObjectKind
	Name []string
}

// Drop is DROP.
type Drop struct {
	Named
	IfExists bool
}

// Refresh is REFRESH MATERIALIZED VIEW or REFRESH SKIPPING INDEX.
type Refresh struct{ Named }

// Alter is ALTER MATERIALIZED VIEW ... SET.
type Alter struct {
	Named
	Options []Option
}

// ShowCreate is SHOW CREATE.
type ShowCreate struct{ Named }

// TaggedFile is a file of a table with TAGS. It has a value for each, which is nil for NULL.
type TaggedFile struct {
	Path   string
	Values []*string
}

// AddFile is ALTER TABLE ... ADD FILE.
type AddFile struct {
	Named
	Path string
	Tags []Option
}
