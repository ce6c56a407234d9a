package plan

import (
	"github.com/lakesql/lakesql/internal/aggregate"
	"github.com/lakesql/lakesql/internal/ast"
)

// Window adds a column for each of Calls, which share one partitioning and order.
type Window struct {
	Input     Node
	Partition []*Expr
	Order     []SortKey
	Calls     []WindowCall
	// Top, if positive, says that only rows of at most that rank are wanted. Others may be missing, or have another rank above it.
	Top int64
}

// WindowCall is one window function.
type WindowCall struct {
	Column
	// Function is a ranking or value function's name, and is empty for an Aggregate.
	Function    string
	Aggregate   *aggregate.Func
	Args        []*Expr
	Filter      *Expr
	IgnoreNulls bool
	Frame       Frame
}

// Frame is a window frame. For ROWS and GROUPS a bound's expression is its BIGINT offset. For RANGE
// it is the value at which the frame ends, to be compared with RangeKey, the order key in the same type.
type Frame struct {
	Unit               ast.FrameUnit
	Start, End         ast.BoundKind
	StartExpr, EndExpr *Expr
	RangeKey           *Expr
	Exclude            ast.Exclusion
}

func (n *Window) Columns() []Column { return appendColumns(nil, n) }
