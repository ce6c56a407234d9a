package ast

import "github.com/lakesql/lakesql/vector"

// Dialect says how a text is read. The parser resolves it, so a tree means the same whatever its dialect was.
type Dialect uint8

// The dialects.
const (
	Standard Dialect = iota
	MySQL
)

// Parsed is one statement of a SQL text. Its positions are offsets into the whole text.
type Parsed struct {
	Statement Statement
	Text      string
	// Params has an entry for each parameter Index of the whole text: the name, or "" for ? and $n.
	Params []string
}

// Statement is a *Query or one of the types below.
type Statement interface{ Offset() int }

// Explain is EXPLAIN [ANALYZE].
type Explain struct {
	Pos
	Analyze bool
	// Query is nil if Write is set, which is a *Copy, an *Insert or a *CreateTable with As.
	Query *Query
	Write Statement
}

// Describe is DESCRIBE or SHOW COLUMNS FROM. A table stands as SELECT * FROM it.
type Describe struct {
	Pos
	Query *Query
}

// Show is SHOW. What has the words after it, in lower case and joined by spaces. The rest is set where it was written.
type Show struct {
	Pos
	What               string
	Full, Global       bool
	Table              []string
	Database, User     string
	Like, Where, Limit Expr
}

// Set is SET name = value, SET name TO value or SET TIME ZONE value (Name is then
// time_zone). A bare word is a string. Value is nil for RESET name and for DEFAULT.
type Set struct {
	Pos
	Name  string
	Value Expr
	// User says that Name is that of a variable such as @name.
	User bool
}

// SetList is a SET of several things.
type SetList struct {
	Pos
	Items []*Set
}

// Use is USE.
type Use struct {
	Pos
	Database string
}

// Kill is KILL [CONNECTION], or KILL QUERY if Query.
type Kill struct {
	Pos
	Connection Expr
	Query      bool
}

// ColumnDef declares a column.
type ColumnDef struct {
	Pos
	Name    string
	Type    vector.Type
	NotNull bool
	Default Expr
	// DefaultText is Default as written.
	DefaultText string
}

// Create holds what all CREATE statements share.
type Create struct {
	Pos
	Name        []string
	OrReplace   bool
	IfNotExists bool
	Temporary   bool
}

// CreateTable is CREATE TABLE, with Columns, a Location or both, or with As.
type CreateTable struct {
	Create
	Columns  []ColumnDef
	Keys     [][]string // PRIMARY KEY (whose columns are also NotNull) and UNIQUE
	As       *Query
	Location *Location
	// Tags, if set, are the columns whose values come with each of Files, which are then the only ones.
	Tags  []string
	Files []TaggedFile
}

// CreateView is CREATE [MATERIALIZED] VIEW.
type CreateView struct {
	Create
	Columns []string
	// Types is nil, or has the type after each of Columns as written, or "". Query has their casts.
	Types []string
	Query *Query
	Text  string // the query as written

	Materialized bool
	Options      []Option
}

// Insert is INSERT INTO.
type Insert struct {
	Pos
	Table   []string
	Columns []string
	ByName  bool
	Options []WriteOption
	// Replace, if set, is true of the table's rows that go as the new ones come.
	Replace Expr
	Query   *Query
}

// WriteOption is an option of a statement that writes files. It has a Value or Columns. Its name alone stands for true.
type WriteOption struct {
	Option
	Columns []string
}

// Copy is COPY ... TO. A table stands as SELECT * FROM it. Path is a string or a parameter.
type Copy struct {
	Pos
	Query   *Query
	Path    Expr
	Options []WriteOption
}

// Optimize is OPTIMIZE TABLE.
type Optimize struct {
	Named
	Options []WriteOption
}

// Transaction is BEGIN or START TRANSACTION if Begin, ROLLBACK if Rollback, and otherwise COMMIT.
type Transaction struct {
	Pos
	Begin, Rollback bool
}
