// Package binder resolves the names and types of a query and builds its first plan.
package binder

import (
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// Catalog finds what FROM names.
type Catalog interface {
	Lookup(ref Ref) (Relation, error)
}

// Ref is a table's name, or paths with reader options.
type Ref struct {
	Name    []string
	Paths   []string
	Options formats.Options
	// Hints are true of every row that is wanted. They are typed as written, since no column is known yet.
	Hints []Hint
	// Sample says that a few rows will do.
	Sample bool
	// Views are those through which the statement reaches the reference, outermost first.
	Views []*ast.CreateView
	// InPolicy says that a policy's condition has the reference, directly or through Views.
	InPolicy bool
}

// View returns the view whose query has the reference, or nil.
func (r *Ref) View() *ast.CreateView {
	if len(r.Views) == 0 {
		return nil
	}
	return r.Views[len(r.Views)-1]
}

// Hint is a condition on one column.
type Hint struct {
	Column    string
	Predicate predicate.Expr
}

// Relation is a table or a view.
type Relation struct {
	Table table.Table
	View  *ast.CreateView
	// Rows must all be passed, and Columns, if not nil, are the only ones that may be read.
	Rows    []RowFilter
	Columns []string
	// Guarded says that the reader may see a view's rows, but not its query or the rows that it leaves out.
	Guarded bool
	// CaseBlind says that tests on a table's text ignore case.
	CaseBlind bool
}

// Request is a query and all that its meaning depends on.
type Request struct {
	Query    *ast.Query
	Catalog  Catalog
	Settings *function.Settings
	Params   []vector.Value
	// Session may be nil.
	Session Session
	// NullsFirst says where NULL sorts by default, ascending and descending.
	NullsFirst [2]bool
	// Targets, if set, are the columns of a table that the rows are for.
	Targets []Target
}

// Target is a column that takes the query's column Source or, if that is negative, Default.
type Target struct {
	Type    vector.Type
	Source  int
	Default ast.Expr // nil for NULL
}

const (
	// maxWork bounds the nodes of a plan, which aliases and views can make exponential in the text.
	maxWork      = 8 << 20
	maxViewDepth = 60
	maxColumns   = 20_000
	// maxChain bounds what is a flat list in the text but nests in the plan, where depth costs stack and quadratic time.
	maxChain = 1000
)

type binder struct {
	Request
	plan   *plan.Plan
	ids    *plan.IDs
	nested []nestedQuery
	ctes   *cte
	// sample is the SELECT, if any, whose first few rows are the whole result.
	sample     *ast.Select
	recursions int
	views      []*ast.CreateView
	inPolicy   bool
	caseBlind  plan.ColumnSet
	viewDepth  int
	cteDepth   int
	work       int
}

// failure carries an error up to Bind, which spares every step between from checking.
type failure struct{ err *sqlerr.Error }

// Bind returns the plan of a query, whose columns it numbers from ids.
func Bind(request Request, ids *plan.IDs) (*plan.Plan, error) {
	b := &binder{Request: request, plan: &plan.Plan{}, ids: ids, sample: sampledSelect(request.Query)}
	if err := try(func() {
		b.plan.Result = b.statement()
		b.ignoreCase()
	}); err != nil {
		return nil, err
	}
	return b.plan, nil
}

type noTables struct{}

func (noTables) Lookup(Ref) (Relation, error) {
	return Relation{}, sqlerr.New(sqlerr.Unsupported, "an option must be a constant")
}

// OptionValue returns the value of an option as readers take it.
func OptionValue(option ast.Option, settings *function.Settings) (value vector.Value, _ error) {
	b := &binder{Request: Request{Catalog: noTables{}, Settings: settings}, plan: &plan.Plan{}, ids: &plan.IDs{}}
	err := try(func() {
		if value = b.constant(option.Value, "an option"); slices.Contains(typeOptions, option.Name) {
			value = typedNulls(option, option.Name, value)
		}
	})
	if err != nil {
		return value, err
	}
	return value, nil
}

func try(f func()) *sqlerr.Error { return panics.Catch[failure](f).err }

type placed interface{ Offset() int }

func fail(at placed, code sqlerr.Code, format string, args ...any) {
	panic(failure{sqlerr.New(code, format, args...).At(at.Offset())})
}

func check(at placed, err error) {
	if err != nil {
		panic(failure{sqlerr.From(err, sqlerr.Invalid).At(at.Offset())})
	}
}

func (b *binder) charge(at placed, nodes int) {
	if b.work += nodes; b.work > maxWork {
		fail(at, sqlerr.Limit, "the query grows past the limit of %d terms once its aliases and views are written out", maxWork)
	}
	if b.work%workBetweenChecks < nodes {
		b.checkStopped(at)
	}
}

const workBetweenChecks = 64

func (b *binder) checkStopped(at placed) {
	if b.Settings.Stopped != nil {
		check(at, b.Settings.Stopped())
	}
}

func checkChain(at placed, length int, of string) {
	if length > maxChain {
		fail(at, sqlerr.Limit, "a chain of %s is longer than the limit of %d", of, maxChain)
	}
}

// reuse accounts for one more copy of e.
func (b *binder) reuse(at placed, e *plan.Expr) *plan.Expr {
	e.Walk(func(*plan.Expr) { b.charge(at, 1) })
	return e
}

func (b *binder) statement() plan.Result {
	if b.Targets == nil {
		return b.query(b.Query, nil)
	}
	var types []vector.Type
	for _, t := range b.Targets {
		if t.Source >= len(types) {
			types = append(types, make([]vector.Type, t.Source+1-len(types))...)
		}
		if t.Source >= 0 {
			types[t.Source] = t.Type
		}
	}
	var rows plan.Result
	if values, ok := b.Query.Body.(*ast.Values); ok && len(values.Rows[0]) == len(types) && b.Query.IsBare() {
		rows = b.values(values, nil, types)
	} else if rows = b.query(b.Query, nil); len(rows.Output) != len(types) {
		fail(b.Query, sqlerr.Invalid, "%d values were given for %d columns", len(rows.Output), len(types))
	}
	exprs := make([]*plan.Expr, len(b.Targets))
	for i, t := range b.Targets {
		switch exprs[i] = plan.Null(t.Type); {
		case t.Source >= 0:
			exprs[i] = b.cast(b.Query, rows.Output[t.Source].Ref(), t.Type)
		case t.Default != nil:
			exprs[i] = b.cast(b.Query, b.expr(t.Default, newScope(nil, "DEFAULT")), t.Type)
		}
	}
	return b.project(b.Query, rows.Node, exprs, make([]string, len(exprs)))
}

// project computes exprs over input. A column that is only passed on keeps its ID.
func (b *binder) project(at placed, input plan.Node, exprs []*plan.Expr, names []string) plan.Result {
	input, exprs = b.liftAll(at, input, exprs)
	available := plan.SetOf(input.Columns())
	var passed plan.ColumnSet
	node, output := &plan.Project{Input: input}, make([]plan.Column, len(exprs))
	for i, e := range exprs {
		if e.Op != plan.Ref || !available.Has(e.Column) {
			output[i] = b.ids.New(names[i], e.Type)
			node.Items = append(node.Items, plan.Item{Column: output[i], Expr: e})
			continue
		}
		if !passed.Has(e.Column) {
			passed.Add(e.Column)
			node.Items = append(node.Items, plan.Item{Column: e.AsColumn(), Expr: e})
		}
		output[i] = plan.Column{ID: e.Column, Name: names[i], Type: e.Type}
	}
	return plan.Result{Node: node, Output: output}
}

func namesOf(columns []plan.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}
