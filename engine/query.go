package engine

import (
	"context"
	"errors"

	"github.com/lakesql/lakesql/engine/internal/cluster"
	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/vector"
)

func (t *tables) draft(q *ast.Query, targets []planner.Target) (*planner.Draft, error) {
	return planner.Begin(planner.Request{
		Query: q, Catalog: t, Settings: &t.functions, Params: t.params, NullsFirst: t.settings.nullsFirst, Targets: targets, Session: t,
	})
}

func fieldsOf(p *plan.Plan) []vector.Field {
	fields := make([]vector.Field, len(p.Output))
	for i, c := range p.Output {
		fields[i] = vector.Field{Name: c.Name, Type: c.Type}
	}
	return fields
}

func (st *statement) query(q *ast.Query) (result *Result, err error) {
	memoKey := st.memoKey()
	err = st.attempt(func(t *tables) error {
		if result = t.recall(memoKey); result != nil {
			return nil
		}
		d, err := t.draft(q, nil)
		if err != nil {
			return err
		}
		var claim *flight
		key := t.resultKey(d.Plan)
		if st.whyMissed = key.whyNone; key.whyNone == "" {
			t.remember(memoKey, key.result)
			if claim = st.engine.flights.join(st.ctx, key.result, func() bool { result = st.cachedResult(key.result); return result != nil }); result != nil {
				return nil
			}
			st.whyMissed = t.whyNotCached(key)
		}
		handedOver := false
		defer func() {
			if !handedOver {
				claim.leave(true)
			}
		}()
		if err := t.reuseWork(d); err != nil {
			return err
		}
		p := d.Finish()
		handedOver = true
		result, err = st.stream(p, claim, key)
		return err
	})
	if err == nil && st.engine.options.autoViews && !st.settings.noRewrite && !st.usesSession && st.database == database {
		st.noteRun()
	}
	return result, err
}

func (st *statement) run(ctx context.Context, p *plan.Plan, profiles exec.Profiles, emit func(context.Context, *vector.Batch) error) error {
	if err := st.admit(ctx, p); err != nil {
		return err
	}
	return st.runDistributed(ctx, p, st.distributed(ctx, p), profiles, emit, emit)
}

// runDistributed runs what the cluster has made of a plan, or else the plan itself, whose rows then go to emitHere.
func (st *statement) runDistributed(ctx context.Context, p, distributed *plan.Plan, profiles exec.Profiles, emit, emitHere func(context.Context, *vector.Batch) error) error {
	env := st.execEnv()
	env.Profiles = profiles
	if distributed == p {
		return exec.Run(ctx, p, env, emitHere)
	}
	emitted, warnings := false, st.meter.Warnings()
	err := exec.Run(ctx, distributed, env, func(ctx context.Context, b *vector.Batch) error {
		emitted = true
		return emit(ctx, b)
	})
	if errors.Is(err, cluster.ErrFeedTooLarge) && !emitted {
		st.runAgain(warnings, cluster.ErrFeedTooLarge.Message+", so the statement ran here")
		return exec.Run(ctx, p, env, emitHere)
	}
	return err
}

// collect runs a query to its end for a statement that needs all of its rows.
func (st *statement) collect(q *ast.Query) (result *Result, err error) {
	err = st.attempt(func(t *tables) error {
		result, err = t.collectFor(q, nil)
		return err
	})
	return result, err
}

func (t *tables) collectFor(q *ast.Query, targets []planner.Target) (*Result, error) {
	d, err := t.draft(q, targets)
	if err != nil {
		return nil, err
	}
	if err := t.reuseWork(d); err != nil {
		return nil, err
	}
	if t.explaining {
		return nil, t.explainWrite(t.distributed(t.ctx, d.Finish()), "The rows are kept in memory")
	}
	result := &Result{Columns: fieldsOf(d.Plan)}
	var bytes int64
	return result, t.run(t.ctx, d.Finish(), nil, func(_ context.Context, b *vector.Batch) error {
		b = b.Clone()
		result.batches, bytes = append(result.batches, b), bytes+b.Size()
		return t.engine.catalog.Fits(bytes)
	})
}
