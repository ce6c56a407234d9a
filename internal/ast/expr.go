// Package ast is the syntax of statements. Trees are immutable once parsed, so they can be cached and shared.
package ast

import "github.com/lakesql/lakesql/vector"

// Pos is a byte offset into the SQL text.
type Pos int

// Offset returns the offset; nodes get it by embedding Pos.
func (p Pos) Offset() int { return int(p) }

// Expr is an expression. Parentheses leave no node.
type Expr interface{ Offset() int }

// LiteralKind tells the literals apart.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral   LiteralKind = iota
	BoolLiteral               // Text is "true" or "false"
	NumberLiteral             // Text is decimal digits with any point, exponent and leading minus
	StringLiteral             // Text is decoded
	BlobLiteral               // Text is the bytes
)

// Literal is a constant. A typed literal such as DATE '2020-01-01' is a Cast of a string.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// Param is a placeholder. Index counts from 0: ? in source order, $n as n-1, :name by first appearance.
type Param struct {
	Pos
	Index int
	Name  string
}

// Variable is @name or, if System, @@name with any scope before the name. Name is in lower case.
type Variable struct {
	Pos
	Name           string
	System, Global bool
}

// Assign is @name := Value, which later items of the same select list may read. Name is in lower case.
type Assign struct {
	Pos
	Name  string
	Value Expr
}

// Name is a dotted path as written: a column, with any table before it and struct members after it.
type Name struct {
	Pos
	Parts []string
	// IsField says that it names no table and no alias. See Field.
	IsField bool
}

// Star is * or t.*, in a select list. count(*) is a Call without arguments.
type Star struct {
	Pos
	Qualifier []string
	Exclude   []*Name
	Replace   []SelectItem
	Edits     []StarEdit
	// Inner says that a column reaches the result only if the statement names it elsewhere.
	Inner bool
}

// Call applies a function or an operator. Name is in lower case. Operators and
// special forms are calls too:
//
//	a + b, - * / // % ^ || & | << >>       by symbol, as are -> and ->> and prefix - + ~; DIV is //, MOD is %, ** is ^
//	a LIKE b [ESCAPE c], ILIKE             like(a, b[, c]), ilike; NOT LIKE is a Not around it
//	a SIMILAR TO b                         regexp_full_match(a, b)
//	a REGEXP b, RLIKE, a ~ b               regexp_matches(a, b)
//	a AT TIME ZONE z                       timezone(z, a)
//	EXTRACT(f FROM a)                      date_part('f', a)
//	SUBSTRING, TRIM, POSITION, OVERLAY     substring(s, from[, n]), trim/ltrim/rtrim(s[, chars]), strpos(s, part), overlay
//	a[i], a[i:j]                           element_at(a, i), slice(a, i, j) with 1 and -1 for absent bounds
//	[a, b], ARRAY[a, b]                    list_value(a, b)
//	(a, b), ROW(a, b)                      row(a, b)
//	{k: a}, MAP {k: a}                     struct_pack(k => a), map([k], [a])
//	INTERVAL e DAY, 14 days                to_days(e), and so on; INTERVAL '1 day' is a Cast
//	CURRENT_DATE and its kin               current_date()
//	COALESCE, NULLIF, IF, GROUPING, UNNEST by name
//
// What has another meaning in MySQL's dialect has a name of its own, such as mysql_left,
// and the conversions that MySQL applies to arguments are calls too, such as mysql_text.
type Call struct {
	Pos
	Name        string
	Args        []Expr
	ArgNames    []string // nil, or one for each of Args, empty where it is positional
	Distinct    bool
	OrderBy     []OrderItem // inside the parentheses, or WITHIN GROUP
	WithinGroup bool
	IgnoreNulls bool
	Filter      Expr
	Over        *Window
}

// Lambda is x -> body or lambda x: body, as an argument of a list function.
type Lambda struct {
	Pos
	Params []string
	Body   Expr
}

// Member is (e).name, on something that is not a Name.
type Member struct {
	Pos
	Of   Expr
	Name string
}

// Cast is CAST, TRY_CAST, :: or a typed literal.
type Cast struct {
	Pos
	Operand Expr
	Type    vector.Type
	Try     bool
}

// Logical is a whole chain of AND or of OR, so that a long one is not deep.
type Logical struct {
	Pos
	Or   bool
	Args []Expr
}

// Not is NOT, and the negation in NOT IN, NOT BETWEEN, NOT LIKE, IS NOT NULL and NOT EXISTS.
type Not struct {
	Pos
	Operand Expr
}

// CompareOp is a comparison operator.
type CompareOp uint8

// The comparison operators.
const (
	Equal CompareOp = iota
	NotEqual
	Less
	LessEqual
	Greater
	GreaterEqual
	Distinct    // IS DISTINCT FROM
	NotDistinct // IS NOT DISTINCT FROM, <=>
)

// Compare is a comparison. a IS TRUE is CAST(a AS BOOLEAN) NotDistinct true.
type Compare struct {
	Pos
	Op          CompareOp
	Left, Right Expr
	Converts    bool // operands of different types meet by MySQL's rules
}

// IsNull is IS NULL or IS UNKNOWN.
type IsNull struct {
	Pos
	Operand Expr
}

// Between is BETWEEN.
type Between struct {
	Pos
	Operand, Low, High Expr
	Converts           bool // as in Compare
}

// In is IN with a list, which may be empty.
type In struct {
	Pos
	Operand  Expr
	List     []Expr
	Converts bool // as in Compare
}

// Case is CASE; Operand and Else may be nil.
type Case struct {
	Pos
	Operand  Expr
	Whens    []When
	Else     Expr
	Converts bool // as in Compare, and so do the results
}

// When is one arm of a Case.
type When struct{ Condition, Result Expr }

// Subquery is a query used as one value.
type Subquery struct {
	Pos
	Query *Query
}

// Exists is EXISTS.
type Exists struct {
	Pos
	Query *Query
}

// Quantified is Left Op ANY (Query) or ALL. IN (Query) is = ANY, and
// ANY (list) has the query SELECT unnest(list).
type Quantified struct {
	Pos
	Op       CompareOp
	All      bool
	Left     Expr
	Query    *Query
	Converts bool // as in Compare
}

// Window is an OVER clause or a WINDOW definition.
type Window struct {
	Pos
	Base        string // the named window that it is or extends
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       *Frame
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The frame units.
const (
	Range FrameUnit = iota
	Rows
	Groups
)

// BoundKind is the form of a frame bound, in frame order.
type BoundKind uint8

// The forms of bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Exclusion is a frame's EXCLUDE clause.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNothing Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Frame is a window frame. Offsets are set for Preceding and Following.
type Frame struct {
	Unit                   FrameUnit
	Start, End             BoundKind
	StartOffset, EndOffset Expr
	Exclude                Exclusion
}
