package table

import (
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/vector"
)

// Delegate is a Table whose server can do part of a query.
type Delegate interface {
	Table
	// Delegated returns the table of q's result, and a line for EXPLAIN. It returns nil unless
	// the server gives all of q just the meaning that lakesql does. It does no I/O.
	Delegated(q Query) (_ Table, description string)
}

// Query is work for a server. Its columns are positions in the table's Columns.
type Query struct {
	// Filters are passed by every row that is read.
	Filters []predicate.Expr
	// Columns are the result's first columns.
	Columns []int
	// Grouped asks for the distinct values of Columns, followed by Aggregates. A group may come in several parts.
	Grouped    bool
	Aggregates []Aggregate
	// Limit, if positive, says that this many rows will do: the first by Order, or any if that is empty. More may come, in any order.
	Limit int64
	Order []Ordering
}

// AggregateKind says what an Aggregate computes.
type AggregateKind uint8

// The kinds.
const (
	CountRows AggregateKind = iota
	Count
	Min
	Max
	// Total is a struct of the unscaled sum of an integer or decimal column, as a HUGEINT, and the number of its values.
	Total
)

// Aggregate is a column of a grouped Query.
type Aggregate struct {
	Kind   AggregateKind
	Column int
	Type   vector.Type // of the result
}

// Ordering is a sort key.
type Ordering struct {
	Column           int
	Desc, NullsFirst bool
}
