// Package planner turns SQL text into an optimized plan. It is a stage of the engine, and not meant for other callers.
package planner

import (
	"slices"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/simplify/motion"
	"github.com/lakesql/lakesql/planner/internal/binder"
	"github.com/lakesql/lakesql/planner/internal/parser"
	"github.com/lakesql/lakesql/planner/internal/rules"
	"github.com/lakesql/lakesql/vector"
)

// What Plan needs of its caller.
type (
	Request   = binder.Request
	Ref       = binder.Ref
	Relation  = binder.Relation
	Target    = binder.Target
	Hint      = binder.Hint
	Session   = binder.Session
	RowFilter = binder.RowFilter
	Policy    = binder.Policy
)

// Parse returns the statements of a text.
func Parse(dialect ast.Dialect, sql string) ([]ast.Parsed, error) {
	return parser.Parse(dialect, sql)
}

// ParsePPL returns the query of a text that is one pipeline.
func ParsePPL(text string) (ast.Parsed, error) { return parser.ParsePPL(text) }

// ReservedWords returns, sorted, the words that need quotes to be a name.
func ReservedWords() []string { return parser.ReservedWords() }

// ParseType returns the type that a CAST would name so.
func ParseType(text string) (vector.Type, error) { return parser.ParseType(text) }

// Draft is a plan that does not yet depend on the sizes of its tables, so it stays
// the same as they grow. This is the form in which stored results are matched to it.
type Draft struct {
	*plan.Plan
	IDs      *plan.IDs
	Settings *function.Settings
}

// Begin binds a query and applies the rules that need no statistics.
func Begin(request Request) (*Draft, error) {
	d := &Draft{IDs: &plan.IDs{}, Settings: request.Settings}
	var err error
	if d.Plan, err = binder.Bind(request, d.IDs); err != nil {
		return nil, err
	}
	if err := rules.Normalize(d.Plan, d.IDs, d.Settings); err != nil {
		return nil, err
	}
	return d, nil
}

// Branch returns a draft for r, which may read d's tables but none of its shared or scalar queries.
func (d *Draft) Branch(r plan.Result) *Draft {
	return &Draft{Plan: &plan.Plan{Result: r, Tables: slices.Clone(d.Tables)}, IDs: d.IDs, Settings: d.Settings}
}

// Finish applies the remaining rules. The draft must not be used afterwards.
func (d *Draft) Finish() *plan.Plan {
	rules.Optimize(d.Plan, d.IDs, d.Settings)
	motion.Tabulate(d.Plan, d.IDs, d.Settings)
	return d.Plan
}

// Plan binds and optimizes a query.
func Plan(request Request) (*plan.Plan, error) {
	d, err := Begin(request)
	if err != nil {
		return nil, err
	}
	return d.Finish(), nil
}

// OptionValue returns the value of an option as readers take it.
func OptionValue(option ast.Option, settings *function.Settings) (vector.Value, error) {
	return binder.OptionValue(option, settings)
}

// Estimator returns a function that guesses the rows of the nodes of a plan.
func Estimator(p *plan.Plan) func(plan.Node) float64 { return rules.Estimator(p) }
