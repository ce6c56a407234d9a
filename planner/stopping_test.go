package planner

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/plan"
)

func TestPlanningCanBeStoppedAtEachCheck(t *testing.T) {
	statements, err := Parse(ast.Standard, `WITH sold AS (FROM orders)
		SELECT name FROM items i, (FROM sold UNION ALL FROM sold) o, customers c
		WHERE o.item = i.id AND o.customer = c.id AND (kind = 'a' AND region = 'b' OR kind = 'c' AND total > 1 + 1)`)
	if err != nil {
		t.Fatal(err)
	}
	tables, stoppedInFinish := newShop(t), 0
	for stopAt, checks := 1, 1; checks >= stopAt-1; stopAt++ {
		checks = 0
		d, err := Begin(Request{Query: statements[0].Statement.(*ast.Query), Catalog: tables, Settings: &function.Settings{Zone: time.UTC, Stopped: func() error {
			if checks++; checks >= stopAt {
				return context.Canceled
			}
			return nil
		}}})
		if stopped := checks >= stopAt; stopped != errors.Is(err, context.Canceled) {
			t.Fatalf("stopped at check %d of %d: got %v", stopAt, checks, err)
		} else if stopped {
			continue
		}
		p := d.Finish()
		if checks >= stopAt {
			stoppedInFinish++
		}
		// Whatever order the joins are left in, they keep their conditions.
		equalities := 0
		plan.Walk(p.Node, func(n plan.Node) {
			equalities += len(slices.DeleteFunc(slices.Clone(plan.Exprs(n)), func(e *plan.Expr) bool { return e.Op != plan.Equal || e.Args[1].Op == plan.Const }))
		})
		if equalities != 2 {
			t.Errorf("stopped at check %d, the plan has %d keys", stopAt, equalities)
		}
	}
	if stoppedInFinish == 0 {
		t.Error("the rules that use statistics never ask whether to stop")
	}
}
