// Package search answers a request in OpenSearch's search DSL with a few queries of package ast, and shapes their rows as its response.
//
// What a request means goes by the types of its fields, so it is compiled twice. The first time, each type is guessed from the
// values that the field is compared with. That filter only narrows the listing from which the real types come.
// docs/search.md describes the language.
package search

import (
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// The limits are OpenSearch's defaults, but for those on nesting and on aggregations.
const (
	maxWindow       = 10_000
	maxBuckets      = 65_535
	maxClauses      = 1024
	maxTerms        = 65_536
	maxNesting      = 20
	maxAggregations = 100
)

// Lake runs the queries of one search, all over the same versions of the table's files.
type Lake interface {
	// Columns plans a query. The first that it is given names every field that the others will.
	Columns(*ast.Query) ([]vector.Field, error)
	Rows(q *ast.Query, params []vector.Value) ([]*vector.Batch, error)
	Now() time.Time
	// Zone is the one in which the queries read a time without an offset.
	Zone() *time.Location
}

// search is one compilation of a request. Its methods fail by panicking with a failure.
type search struct {
	lake  Lake
	table []string
	// types is nil while they are being guessed, and named then collects the fields.
	types map[string]vector.Type
	named []string

	where                         ast.Expr
	hits                          hits
	aggregations                  []*aggregation
	clauses, aggregated, bucketed int
}

type failure struct{ error }

func fail(code sqlerr.Code, format string, args ...any) {
	panic(failure{sqlerr.New(code, format, args...).At(0)}) // a place says that it is about the user's own text
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Run returns the members "hits" and "aggregations" of the response, for encoding/json. The body may be empty.
func Run(lake Lake, table []string, body []byte) (response map[string]any, err error) {
	err = panics.Catch[failure](func() { response = run(lake, table, body) }).error
	return response, err
}

func run(lake Lake, table []string, body []byte) map[string]any {
	request, guess := decode(body), &search{lake: lake, table: table}
	guess.compile(request)
	types, columns := guess.probe()
	s := &search{lake: lake, table: table, types: types}
	s.compile(request)

	root, total := &bucket{}, int64(0)
	if s.hits.counted || s.aggregations != nil {
		total = s.aggregate(root)
	}
	response := map[string]any{"hits": s.fetchHits(columns, total)}
	if s.aggregations != nil {
		response["aggregations"] = root.results
	}
	return response
}

func (s *search) compile(request any) {
	o := objectOf(request, "a search", "query", "from", "size", "sort", "_source", "aggs", "aggregations", "track_total_hits")
	if o.has("query") {
		s.where = s.query(o.members["query"], 0)
	}
	s.readHits(o)
	s.aggregations = s.readAggregations(o, 0)
}

// probe returns the types of the named fields and, if the hits have a source, the table's columns.
func (s *search) probe() (types map[string]vector.Type, columns []vector.Field) {
	items := []ast.Expr{integer(1)}
	for _, name := range s.named {
		items = append(items, ast.Field(0, name))
	}
	if s.hits.size > 0 && s.hits.withSource {
		items = append(items, &ast.Star{})
	}
	found, err := s.lake.Columns(queryOf(s.selecting(s.where, items...)))
	if err != nil && s.where != nil { // a guess may have been wrong
		found, err = s.lake.Columns(queryOf(s.selecting(nil, items...)))
	}
	check(err)
	types = map[string]vector.Type{}
	for i, name := range s.named {
		types[name] = found[1+i].Type
	}
	return types, found[1+len(s.named):]
}

func (s *search) selecting(where ast.Expr, items ...ast.Expr) *ast.Select {
	// The alias keeps a field from being taken for the table's name.
	from := &ast.TableName{Parts: s.table, Alias: ast.Alias{Name: "#rows"}}
	sel := &ast.Select{From: []ast.TableExpr{from}, Where: where}
	for _, item := range items {
		sel.Items = append(sel.Items, ast.SelectItem{Expr: item, Text: "value"})
	}
	return sel
}

func queryOf(sel *ast.Select) *ast.Query { return &ast.Query{Body: sel} }

// eachRow calls use with the columns of a batch, and a row of them.
func (s *search) eachRow(q *ast.Query, params []vector.Value, use func(columns []*vector.Vector, row int)) {
	batches, err := s.lake.Rows(q, params)
	check(err)
	for _, b := range batches {
		for row := range b.Len {
			use(b.Columns, row)
		}
	}
}

func call(name string, args ...ast.Expr) *ast.Call { return &ast.Call{Name: name, Args: args} }

func text(s string) ast.Expr { return ast.String(0, s) }

func integer(n int64) ast.Expr { return ast.Integer(0, n) }

func boolean(b bool) ast.Expr {
	if b {
		return &ast.Literal{Kind: ast.BoolLiteral, Text: "true"}
	}
	return &ast.Literal{Kind: ast.BoolLiteral, Text: "false"}
}

func cast(e ast.Expr, to vector.Kind) ast.Expr { return &ast.Cast{Operand: e, Type: to.Type()} }

func compare(left ast.Expr, op ast.CompareOp, right ast.Expr) ast.Expr {
	return &ast.Compare{Op: op, Left: left, Right: right}
}

func present(e ast.Expr) ast.Expr { return &ast.Not{Operand: &ast.IsNull{Operand: e}} }

func allOf(terms ...ast.Expr) ast.Expr { return junction(false, terms) }

func anyOf(terms ...ast.Expr) ast.Expr { return junction(true, terms) }

func junction(or bool, terms []ast.Expr) ast.Expr {
	switch len(terms) {
	case 0:
		return boolean(!or)
	case 1:
		return terms[0]
	}
	return &ast.Logical{Or: or, Args: terms}
}
