package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// IsQuery reports whether the script is a single query, and so changes nothing.
func (s *Script) IsQuery() bool { return s.onlyQuery() != nil }

func (s *Script) onlyQuery() *ast.Query {
	if s.Len() != 1 {
		return nil
	}
	q, _ := s.statements[0].Statement.(*ast.Query)
	return q
}

// RowsBehind returns a query with one more table, named behind, for drilling down into another query, the source.
// That table has the given columns of the source as _key_1, _key_2 and so on, after columns of its own.
//
// If traced is set, its rows are those that the source aggregates, each with the keys of its group. That needs a source which
// groups by those columns and drops no group, or that selects all of such a view of the user's own. Otherwise they are the source's.
func (s *Session) RowsBehind(ctx context.Context, query *Script, source string, columns []string) (_ *Script, traced bool, err error) {
	from, err := s.Prepare(source)
	if err != nil {
		return nil, false, err
	} else if !query.IsQuery() || !from.IsQuery() || len(from.Params()) > 0 {
		return nil, false, sqlerr.New(sqlerr.Invalid, "a drill-down needs a single query, over a source without parameters")
	}
	fields, err := s.Columns(ctx, from, 0)
	if err != nil {
		return nil, false, err
	}
	own := &ast.Select{From: []ast.TableExpr{&ast.Derived{Query: from.onlyQuery(), Alias: ast.Alias{Name: "source"}}}}
	places, names := make([]int, len(columns)), make([]ast.Expr, len(columns))
	for i, column := range columns {
		if places[i] = slices.IndexFunc(fields, func(f vector.Field) bool { return f.Name == column }); places[i] < 0 {
			return nil, false, sqlerr.New(sqlerr.UnknownColumn, "the source has no column %q", column)
		}
		names[i] = &ast.Name{Parts: []string{column}}
	}
	definition, viewID, err := s.definitionOf(ctx, from.onlyQuery())
	if err != nil {
		return nil, false, err
	}
	rows := ungrouped(definition, places, nil)
	if rows != nil {
		_, err := s.Columns(ctx, scriptOf(rows), 0) // it fails if a column is an aggregate
		traced = err == nil
	}
	if !traced {
		rows = &ast.Query{Body: withKeys(own, names)}
	}
	outer, parsed := *query.onlyQuery(), query.statements[0]
	outer.With = append([]ast.CTE{{Name: "behind", Query: rows}}, outer.With...)
	// The cache knows a statement by its text, so this has all that the tree depends on, and is no SQL that anyone could send.
	parsed.Statement, parsed.Text = &outer, fmt.Sprintf("behind %q of %q (view %q, traced %t): %s", columns, source, viewID, traced, parsed.Text)
	return &Script{text: query.text, dialect: query.dialect, statements: []ast.Parsed{parsed}}, traced, nil
}

// definitionOf returns the query of the view that q selects all of, if the user may read its text, and otherwise q.
func (s *Session) definitionOf(ctx context.Context, q *ast.Query) (definition *ast.Query, viewID string, err error) {
	source, condition := allColumnsOf(q)
	name, isName := source.(*ast.TableName)
	if !isName || condition != nil || len(name.Parts) != 1 || s.database != database {
		return q, "", nil
	}
	definition = q
	err = s.withCatalog(ctx, func(st *statement) error {
		if o := st.catalog.Find(ast.ViewObject, name.Parts[0]); o.View() != nil && st.user.Owns(o.Owner) && !o.MySQL {
			definition, viewID = o.View().Query, o.ID
		}
		return nil
	})
	return definition, viewID, err
}

// keepingAllGroups returns q's one SELECT, unless something after its grouping may drop or merge rows.
func keepingAllGroups(q *ast.Query) *ast.Select {
	n, ok := q.Body.(*ast.Select)
	limit, isLiteral := q.Limit.(*ast.Literal)
	unlimited := q.Limit == nil || isLiteral && limit.Text == strconv.FormatInt(math.MaxInt64, 10) // as PPL's stats has it
	if !ok || !unlimited || q.Skip != nil || n.Distinct || n.DistinctOn != nil || n.Having != nil || n.Qualify != nil {
		return nil
	}
	return n
}

func isGrouped(n *ast.Select) bool { return n.GroupByAll || len(n.GroupBy) > 0 }

// allColumnsOf returns t and c if q is SELECT * FROM t [WHERE c], in any order.
func allColumnsOf(q *ast.Query) (ast.TableExpr, ast.Expr) {
	n := keepingAllGroups(q)
	if n == nil || q.With != nil || isGrouped(n) || len(n.From) != 1 || len(n.Items) != 1 {
		return nil, nil
	} else if star, ok := n.Items[0].Expr.(*ast.Star); !ok || star.Qualifier != nil || star.Exclude != nil || star.Replace != nil || star.Edits != nil {
		return nil, nil
	}
	return n.From[0], n.Where
}

// requiredColumns returns the columns that a condition wants not to be NULL, and whether that is all it says. PPL's spans add one such.
func requiredColumns(condition ast.Expr) (names []string, ok bool) {
	switch n := condition.(type) {
	case *ast.Logical:
		for _, term := range n.Args {
			more, ok := requiredColumns(term)
			if !ok {
				return nil, false
			}
			names = append(names, more...)
		}
		return names, !n.Or
	case *ast.Not:
		if test, ok := n.Operand.(*ast.IsNull); ok {
			if name, ok := test.Operand.(*ast.Name); ok && len(name.Parts) == 1 {
				return name.Parts, true
			}
		}
	}
	return nil, condition == nil
}

// ungrouped returns the input of q's aggregate with the outputs at the given places as keys, or nil if those would not tell a row's group.
// It leaves out the rows of groups in which a required output is NULL.
func ungrouped(q *ast.Query, places []int, required []string) *ast.Query {
	source, condition := allColumnsOf(q)
	if inner, isDerived := source.(*ast.Derived); isDerived {
		if more, ok := requiredColumns(condition); ok && inner.Alias.Columns == nil {
			return ungrouped(inner.Query, places, slices.Concat(required, more))
		}
		return nil
	}
	n := keepingAllGroups(q)
	if n == nil || !isGrouped(n) ||
		slices.ContainsFunc(n.GroupBy, func(e ast.Expr) bool { _, isSets := e.(*ast.GroupingSets); return isSets }) ||
		slices.ContainsFunc(n.Items, func(item ast.SelectItem) bool { _, isStar := item.Expr.(*ast.Star); return isStar }) {
		return nil
	}
	var keys []ast.Expr
	for _, place := range places {
		if place >= len(n.Items) {
			return nil
		}
		keys = append(keys, n.Items[place].Expr)
	}
	if usageOfExprs(keys...).hasWindow {
		return nil
	}
	rows := withKeys(n, keys)
	for _, name := range required {
		at := slices.IndexFunc(n.Items, func(item ast.SelectItem) bool { return item.Alias == name })
		if at < 0 {
			return nil
		}
		present := &ast.Not{Operand: &ast.IsNull{Operand: n.Items[at].Expr}}
		if rows.Where == nil {
			rows.Where = present
		} else {
			rows.Where = &ast.Logical{Args: []ast.Expr{rows.Where, present}}
		}
	}
	return &ast.Query{With: q.With, Recursive: q.Recursive, Body: rows}
}

func withKeys(input *ast.Select, keys []ast.Expr) *ast.Select {
	n := &ast.Select{Items: []ast.SelectItem{{Expr: &ast.Star{}}}, From: input.From, Where: input.Where}
	for i, key := range keys {
		n.Items = append(n.Items, ast.SelectItem{Expr: key, Alias: "_key_" + strconv.Itoa(i+1)})
	}
	return n
}
