package ast

// Query is a body with the clauses that may surround any body.
type Query struct {
	Pos
	With       []CTE
	Recursive  bool
	Body       Body
	OrderBy    []OrderItem
	OrderByAll *OrderItem // ORDER BY ALL; its Expr is nil
	Limit      Expr
	Skip       Expr // OFFSET
}

// IsBare reports whether a query is only its body.
func (q *Query) IsBare() bool {
	return q.With == nil && q.OrderBy == nil && q.OrderByAll == nil && q.Limit == nil && q.Skip == nil
}

// CTE is one query of a WITH clause.
type CTE struct {
	Pos
	Name    string
	Columns []string
	Query   *Query
}

// Body is a *Select, a *SetOperation, a *Values, or a *Query that was in parentheses.
type Body interface{ Offset() int }

// Select is one SELECT block. FROM t alone, and TABLE t, are SELECT * FROM t.
type Select struct {
	Pos
	Distinct   bool
	DistinctOn []Expr
	Items      []SelectItem
	From       []TableExpr // the items between commas
	Where      Expr
	GroupBy    []Expr // each may be a *GroupingSets
	GroupByAll bool
	Having     Expr
	// HavingMayFilter says that HAVING alone does not make the rows one group.
	HavingMayFilter bool
	Windows         []NamedWindow
	Qualify         Expr
}

// SelectItem is one output of a Select.
type SelectItem struct {
	Expr  Expr
	Alias string
	Text  string // the expression as written, which names a column that has no alias
}

// GroupingSets is ROLLUP, CUBE, GROUPING SETS or (), with its sets written out.
// An expression that is in several sets is the same node in each.
type GroupingSets struct {
	Pos
	Sets [][]Expr
}

// NamedWindow is one definition of a WINDOW clause.
type NamedWindow struct {
	Name   string
	Window *Window
}

// NullOrder is NULLS FIRST or NULLS LAST.
type NullOrder uint8

// The places for NULL.
const (
	NullsDefault NullOrder = iota
	NullsFirst
	NullsLast
)

// OrderItem is one key of an ORDER BY.
type OrderItem struct {
	Expr  Expr
	Desc  bool
	Nulls NullOrder
}

// SetOp is a set operator.
type SetOp uint8

// The set operators.
const (
	Union SetOp = iota
	Intersect
	Except
)

// SetOperation applies one operator from left to right over two or more inputs, so that a long chain is not deep.
type SetOperation struct {
	Pos
	Op     SetOp
	All    bool
	ByName bool
	Inputs []Body
	// Converts says that a value beside text is written as MySQL writes it.
	Converts bool
}

// Values is a VALUES list.
type Values struct {
	Pos
	Rows [][]Expr
	// Converts is as in SetOperation, and also holds for a table's column that takes the value.
	Converts bool
}

// TableExpr is a *TableName, a *TablePath, a *TableCall, a *Derived or a *Join.
type TableExpr interface{ Offset() int }

// Alias renames a table and, optionally, its first columns.
type Alias struct {
	Name    string
	Columns []string
}

// TableName names a table, a view or a CTE.
type TableName struct {
	Pos
	Parts []string
	Alias Alias
}

// TablePath is a file, folder, glob or URL in single quotes.
type TablePath struct {
	Pos
	Path  string
	Alias Alias
}

// TableCall is a table function. In its arguments, name = value and name := value are named too.
type TableCall struct {
	Pos
	Call       *Call
	Ordinality bool
	Alias      Alias
}

// Derived is a query in FROM. A parenthesized join with an alias is SELECT * from it.
type Derived struct {
	Pos
	Query   *Query
	Lateral bool
	Alias   Alias
}

// JoinKind is the kind of a Join.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	CrossJoin
	SemiJoin
	AntiJoin
)

// Join joins two table expressions.
type Join struct {
	Pos
	Kind        JoinKind
	Natural     bool
	Left, Right TableExpr
	On          Expr
	Using       []string
}
