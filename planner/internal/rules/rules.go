// Package rules is the optimizer: named rewrites, each of which keeps a plan's result.
package rules

import (
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/simplify"
)

type optimizer struct {
	plan     *plan.Plan
	ids      *plan.IDs
	settings *function.Settings
}

// Normalize replaces the trees of p with better ones, by rules that need no statistics.
func Normalize(p *plan.Plan, ids *plan.IDs, settings *function.Settings) error {
	o := &optimizer{plan: p, ids: ids, settings: settings}
	o.inlineShared()
	if err := o.stopped(); err != nil {
		return err
	} else if err := o.placeSearches(); err != nil {
		return err
	}
	o.eachTree(o.simplify)
	o.eachTree(o.pushMembers)
	o.pushAllFilters()
	o.pruneColumns(false)
	o.eachTree(o.splitDistinct)
	return o.stopped()
}

// Optimize makes a normalized plan ready to run. If the statement is stopped meanwhile, the plan is valid but may be slow.
func Optimize(p *plan.Plan, ids *plan.IDs, settings *function.Settings) {
	o := &optimizer{plan: p, ids: ids, settings: settings}
	o.orderJoins()
	o.eachTree(o.keepTop)
	o.pruneColumns(true)
	o.eachTree(o.keepRanks)
	o.delegate()
}

// stopped returns an error once the statement is to end. The rules whose work can
// grow faster than the query ask as they go, and then leave the rest as it is.
func (o *optimizer) stopped() error {
	if o.settings.Stopped == nil {
		return nil
	}
	return o.settings.Stopped()
}

func (o *optimizer) eachTree(rewrite func(plan.Node) plan.Node) {
	for _, r := range o.plan.Results() {
		r.Node = rewrite(r.Node)
	}
}

func (o *optimizer) simplify(n plan.Node) plan.Node { return plan.MapAllExprs(n, o.simplified) }

func (o *optimizer) simplified(e *plan.Expr) *plan.Expr {
	if len(e.Args) == 0 || o.stopped() != nil {
		return e
	}
	return simplify.Expr(e, o.settings)
}

// partition splits a list by a test.
func partition[T any](list []T, test func(T) bool) (passed, failed []T) {
	for _, item := range list {
		if test(item) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return passed, failed
}
