package rules

import (
	"math"
	"sync"

	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// Guesses for what statistics do not say.
const (
	unknownShare   = 0.25 // of rows that pass a condition
	equalShare     = 0.05 // of rows that equal a constant
	elementsInList = 10
)

// columnEstimate describes a column where it is defined.
type columnEstimate struct {
	distinct  float64
	known     bool // distinct is more than an upper bound
	hasRange  bool
	low, high float64
	nullShare float64
	// tableRows is the size of the table that the column comes from, before filters.
	tableRows float64
}

// estimator guesses the sizes of results. No answer depends on it.
type estimator struct {
	plan    *plan.Plan
	known   map[plan.Node]float64
	columns map[plan.ColumnID]func() columnEstimate
	// stopped is set only to order joins.
	stopped func() error
}

func newEstimator(p *plan.Plan) *estimator {
	return &estimator{plan: p, known: map[plan.Node]float64{}, columns: map[plan.ColumnID]func() columnEstimate{}}
}

// rows estimates the rows of n, and learns about its columns.
func (s *estimator) rows(n plan.Node) float64 {
	rows, ok := s.known[n]
	if !ok {
		rows = min(max(s.compute(n), 1), 1e30)
		s.known[n] = rows
	}
	return rows
}

func (s *estimator) compute(n plan.Node) float64 {
	switch n := n.(type) {
	case *plan.Scan:
		t := s.plan.Tables[n.Table]
		for _, c := range n.Read {
			s.columns[c.ID] = sync.OnceValue(func() columnEstimate { return summarize(t, c.Index) })
		}
		return float64(t.Rows()) * s.share(n.Filters)
	case *plan.Values:
		return float64(len(n.Rows))
	case *plan.Series:
		return float64(n.Count)
	case *plan.SharedScan:
		query := s.plan.Shared[n.Index]
		for i, c := range n.Output {
			s.define(plan.Item{Column: c, Expr: query.Output[n.Positions[i]].Ref()})
		}
		return s.rows(query.Node)
	case *plan.Filter:
		return s.rows(n.Input) * s.share(n.Conditions)
	case *plan.Project:
		s.define(n.Items...)
		return s.rows(n.Input)
	case *plan.Expand:
		return s.rows(n.Input) * float64(len(n.Rows))
	case *plan.Unnest:
		return s.rows(n.Input) * elementsInList
	case *plan.Aggregate:
		input, groups := s.rows(n.Input), 1.0
		s.define(n.Keys...)
		for _, key := range n.Keys {
			groups = min(groups*s.distinct(key.Expr, input), input)
		}
		return groups
	case *plan.Limit:
		if n.Count != plan.NoLimit {
			return min(s.rows(n.Input), float64(n.Count))
		}
	case *plan.Join:
		return s.joinRows(n)
	case *plan.Union:
		for i, c := range n.Output {
			s.define(plan.Item{Column: c, Expr: n.Inputs[0].Output[i].Ref()})
		}
	}
	rows := 0.0
	for _, input := range plan.Inputs(n) {
		rows += s.rows(input)
	}
	return rows
}

func (s *estimator) define(items ...plan.Item) {
	for _, it := range items {
		if !it.Passes() {
			s.columns[it.ID] = sync.OnceValue(func() columnEstimate { return s.describe(it.Expr) })
		}
	}
}

func summarize(t table.Table, column int) columnEstimate {
	summary, rows := t.Summary(column), max(float64(t.Rows()), 1)
	c := columnEstimate{distinct: rows, tableRows: rows, nullShare: min(float64(summary.Nulls)/rows, 1)}
	if summary.Distinct > 0 {
		c.distinct, c.known = min(rows, float64(summary.Distinct)), true
	}
	if summary.HasBounds {
		low, lowOK := asNumber(summary.Min)
		high, highOK := asNumber(summary.Max)
		c.low, c.high, c.hasRange = low, high, lowOK && highOK && low <= high
		if c.hasRange && summary.Min.Type.Class() == vector.IntClass {
			c.distinct, c.known = min(c.distinct, high-low+1), true
		}
	}
	return c
}

func asNumber(v vector.Value) (float64, bool) {
	switch v.Type.Class() {
	case vector.IntClass:
		return float64(v.Int), !v.Null
	case vector.FloatClass:
		return v.Float, !v.Null && v.Float-v.Float == 0
	}
	return 0, false
}

// describe gives an expression at most as many values as the columns that it reads.
func (s *estimator) describe(e *plan.Expr) columnEstimate {
	if column := plan.StoredColumn(e); column != nil {
		if known := s.columns[column.Column]; known != nil {
			return known()
		}
		return columnEstimate{distinct: math.MaxFloat32, tableRows: math.MaxFloat32}
	}
	c := columnEstimate{distinct: 1}
	for id := range plan.Used(e).All() {
		part := s.describe(&plan.Expr{Op: plan.Ref, Column: id})
		c.distinct, c.tableRows = min(c.distinct*part.distinct, math.MaxFloat32), max(c.tableRows, part.tableRows)
	}
	return c
}

func (s *estimator) distinct(e *plan.Expr, rows float64) float64 {
	return max(min(s.describe(e).distinct, rows), 1)
}

// share estimates the part of the rows that pass all conditions. Bounds on one column narrow one range.
func (s *estimator) share(conditions []*plan.Expr) float64 {
	type span struct {
		column    plan.ColumnID
		whole     columnEstimate
		low, high float64
	}
	var spans []span
	share := 1.0
	for _, c := range conditions {
		if c.Op >= plan.Less && c.Op <= plan.GreaterEqual && c.Args[0].Op == plan.Ref && c.Args[1].Op == plan.Const {
			whole := s.describe(c.Args[0])
			if bound, ok := asNumber(*c.Args[1].Value); ok && whole.hasRange {
				at := 0
				for at < len(spans) && spans[at].column != c.Args[0].Column {
					at++
				}
				if at == len(spans) {
					spans = append(spans, span{c.Args[0].Column, whole, whole.low, whole.high})
				}
				if c.Op <= plan.LessEqual {
					spans[at].high = min(spans[at].high, bound)
				} else {
					spans[at].low = max(spans[at].low, bound)
				}
				continue
			}
		}
		share *= s.shareOf(c)
	}
	for _, r := range spans {
		step := (r.whole.high-r.whole.low)/max(r.whole.distinct-1, 1) + math.SmallestNonzeroFloat32
		share *= (max(r.high-r.low, 0) + step) / (r.whole.high - r.whole.low + step)
	}
	return share
}

func (s *estimator) shareOf(c *plan.Expr) float64 {
	equal := func() float64 {
		if column := s.describe(c.Args[0]); column.known && plan.Used(c.Args[1:]...) == nil {
			return 1 / max(column.distinct, 1)
		}
		return equalShare
	}
	switch c.Op {
	case plan.And:
		return s.share(c.Args)
	case plan.Or:
		missed := 1.0
		for _, term := range c.Args {
			missed *= 1 - s.share([]*plan.Expr{term})
		}
		return 1 - missed
	case plan.Not:
		return 1 - min(s.shareOf(c.Args[0]), 0.9)
	case plan.Equal, plan.NotDistinct:
		return equal()
	case plan.NotEqual, plan.Distinct:
		return 1 - min(equal(), 0.9)
	case plan.In:
		return min(float64(len(c.Values))*equal(), 0.9)
	case plan.IsNull:
		return max(s.describe(c.Args[0]).nullShare, 0.01)
	case plan.Call:
		return equalShare // a pattern, most likely
	}
	return unknownShare
}

func (s *estimator) joinRows(n *plan.Join) float64 {
	left, right := s.rows(n.Left), s.rows(n.Right)
	keys, rest := n.Keys()
	leftKeys, rightKeys, divisor := 1.0, 1.0, keyDivisor{}
	for _, key := range keys {
		a, b := s.distinct(key.Left, left), s.distinct(key.Right, right)
		leftKeys, rightKeys = min(leftKeys*a, left), min(rightKeys*b, right)
		divisor.add(max(a, b), min(s.describe(key.Left).tableRows, s.describe(key.Right).tableRows))
	}
	pairs := left * right / divisor.value() * s.share(rest)
	switch n.Kind {
	case plan.Inner:
		return pairs
	case plan.LeftOuter:
		return max(pairs, left)
	case plan.RightOuter:
		return max(pairs, right)
	case plan.FullOuter:
		return max(pairs, left, right)
	case plan.Semi:
		return left * min(rightKeys/leftKeys, 1)
	case plan.RightSemi:
		return right * min(leftKeys/rightKeys, 1)
	case plan.Anti:
		return left / 2
	case plan.RightAnti:
		return right / 2
	}
	return left
}

// keyDivisor says by how much the equalities between two tables divide their cross product.
// Several columns are taken to be a key of the smaller table, and not independent.
type keyDivisor struct{ product, largest, tableRows float64 }

func (d *keyDivisor) add(distinct, tableRows float64) {
	d.product, d.largest, d.tableRows = max(d.product, 1)*distinct, max(d.largest, distinct), max(d.tableRows, tableRows)
}

func (d *keyDivisor) value() float64 { return max(min(d.product, d.tableRows), d.largest, 1) }

// Estimator returns a function that guesses the rows of the nodes of a plan.
func Estimator(p *plan.Plan) func(plan.Node) float64 { return newEstimator(p).rows }
