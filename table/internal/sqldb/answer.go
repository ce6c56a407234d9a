package sqldb

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// answer is the table of a query's result.
type answer struct {
	*relation
	query   table.Query
	results []result
	visible []table.Column
}

// answer returns nil if the server cannot compute q's results.
func (r *relation) answer(q table.Query) *answer {
	results, ok := r.results(&q)
	if !ok {
		return nil
	}
	a := &answer{relation: r, query: q, results: results}
	for _, c := range results {
		a.visible = append(a.visible, table.Column{Name: c.Name, Type: c.Type})
	}
	return a
}

// delegate is a whole relation whose server can be given work.
type delegate struct{ *answer }

func (d delegate) Delegated(q table.Query) (table.Table, string) {
	a := d.relation.answer(q)
	if a == nil {
		return nil, ""
	}
	text := (&statement{Dialect: d.speaks}).selection(d.relation, &q, a.results, nil)
	if text == "" {
		return nil, ""
	}
	return a, strings.ReplaceAll(text, "\n", " ")
}

func (a *answer) Columns() []table.Column     { return a.visible }
func (a *answer) Rows() int64                 { return a.rows }
func (a *answer) Summary(int) formats.Summary { return formats.Summary{} }
func (a *answer) Remote() bool                { return true }

// Splits divides the range of the split column evenly. The first and last split have an open end, so
// rows that arrive later are not missed, and the first has the NULLs.
func (a *answer) Splits(ctx context.Context, env formats.Env, _ *formats.Request) ([]table.Split, error) {
	splits := []table.Split{{Part: formats.Split{Start: math.MinInt64, End: math.MaxInt64}}}
	if a.splits == 1 || a.query.Limit > 0 {
		return splits, nil
	}
	t := a.columns[a.splitAt].Type
	extremes := a.answer(table.Query{Filters: a.query.Filters, Grouped: true, Aggregates: []table.Aggregate{
		{Kind: table.Min, Column: a.splitAt, Type: t}, {Kind: table.Max, Column: a.splitAt, Type: t},
	}})
	var low, high vector.Value
	err := extremes.read(ctx, env, &extremes.query, extremes.results, nil, func(b *vector.Batch) error {
		low, high = b.Columns[0].Value(0), b.Columns[1].Value(0)
		return nil
	})
	if err != nil || low.Null {
		return splits, err
	}
	step := (uint64(wholeNumber(high))-uint64(wholeNumber(low)))/uint64(a.splits) + 1
	for edge := wholeNumber(low); uint64(wholeNumber(high))-uint64(edge) > step; {
		edge += int64(step)
		if a.speaks.constant(a.edge(edge), func(any) string { return "?" }) != "" {
			splits[len(splits)-1].Part.End = edge
			splits = append(splits, table.Split{Part: formats.Split{Start: edge, End: math.MaxInt64}})
		}
	}
	return splits, nil
}

func wholeNumber(v vector.Value) int64 {
	if v.Type.Class() == vector.IntClass {
		return v.Int
	} else if n, fits := v.Wide.Int64(); fits {
		return n
	} else if v.Wide.Hi < 0 {
		return math.MinInt64
	}
	return math.MaxInt64
}

func (a *answer) edge(n int64) vector.Value {
	return vector.Value{Type: a.columns[a.splitAt].Type, Int: n, Wide: vector.Wide(n)}
}

// within returns the query for one split.
func (a *answer) within(part formats.Split) *table.Query {
	q := a.query
	compare := func(op predicate.Op, edge int64) predicate.Expr {
		return predicate.Expr{Op: op, Column: a.splitAt, Values: []vector.Value{a.edge(edge)}}
	}
	if q.Filters = slices.Clip(q.Filters); part.Start != math.MinInt64 {
		q.Filters = append(q.Filters, compare(predicate.GreaterEqual, part.Start))
	}
	if part.End != math.MaxInt64 {
		below := compare(predicate.Less, part.End)
		if part.Start == math.MinInt64 {
			below = predicate.Expr{Op: predicate.Or, Args: []predicate.Expr{below, {Op: predicate.IsNull, Column: a.splitAt}}}
		}
		q.Filters = append(q.Filters, below)
	}
	return &q
}

func (a *answer) NewScanner(env formats.Env, req *formats.Request) table.Scanner {
	s := &scanner{answer: a, env: env, request: req}
	for _, c := range req.Columns {
		s.wanted = append(s.wanted, a.results[c.Index])
	}
	if !env.NoSkipping && !a.query.Grouped && a.query.Limit == 0 {
		for _, f := range req.Filters { // among them are a join's keys, and what only looks like a filter that the server can do
			s.hints = append(s.hints, s.onRelation(f.Predicate))
		}
	}
	return s
}

type scanner struct {
	*answer
	env     formats.Env
	request *formats.Request
	wanted  []result
	hints   []predicate.Expr
}

// onRelation restates a predicate on the request's columns as one on the relation's.
func (s *scanner) onRelation(p predicate.Expr) predicate.Expr {
	if p.Op != predicate.Unknown && p.Op != predicate.And && p.Op != predicate.Or {
		p.Column = s.query.Columns[s.request.Columns[p.Column].Index]
	}
	p.Args = slices.Clone(p.Args)
	for i := range p.Args {
		p.Args[i] = s.onRelation(p.Args[i])
	}
	return p
}

func (s *scanner) Scan(ctx context.Context, split table.Split, emit func(*vector.Batch) error) error {
	return s.read(ctx, s.env, s.within(split.Part), s.wanted, s.hints, func(b *vector.Batch) error {
		for i, c := range s.request.Columns {
			if !c.Type.Equal(b.Columns[i].Type) {
				b.Columns[i] = b.Columns[i].Members(c.Type)
			}
		}
		if err := table.Filter(b, s.request); err != nil || b.Len == 0 {
			return err
		}
		return emit(b)
	})
}

func (s *scanner) Close() {}
