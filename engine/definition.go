package engine

import (
	"errors"
	"time"

	"github.com/lakesql/lakesql/engine/internal/views"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
)

// definer is the catalog by which the definition of a materialized view is planned. Every view in it is its query.
// The grants and policies of the owners apply, but not those of whoever runs the statement.
type definer struct {
	*tables
	// automatic stands in for the view that a reference is in, if the view's query is planned bare.
	automatic *ast.CreateView
	// passive allows only the tables that the statement reads itself.
	passive bool
	// hasPolicy is set if any table that the view reads has one.
	hasPolicy *bool
}

var errNotRead = errors.New("the query does not read all of the view's tables")

func (d definer) Lookup(wanted planner.Ref) (planner.Relation, error) {
	if _, isSystem, _ := d.systemRelation(wanted.Name); isSystem {
		return planner.Relation{}, sqlerr.New(sqlerr.Unsupported, "a materialized view cannot read a system table")
	} else if wanted.Views == nil && d.automatic != nil && !wanted.InPolicy {
		wanted.Views = []*ast.CreateView{d.automatic}
	}
	wanted.Name = d.withoutSchema(wanted.Name)
	c, err := d.clear(&wanted, d.catalog.User(""))
	if !d.passive && c.hidesSomething() && !d.user.IsAdmin() { // what is stored has the warnings about all that was read
		d.withheld.Store(true)
	}
	if *d.hasPolicy = *d.hasPolicy || c.hasPolicy && wanted.Views != nil; err != nil {
		return planner.Relation{}, err
	}
	return c.limit(d.find(wanted, c))
}

func (d definer) find(wanted planner.Ref, c clearance) (planner.Relation, error) {
	o, p, err := d.locate(wanted)
	switch {
	case err != nil:
		return planner.Relation{}, err
	case o != nil:
		return d.declaredRelation(o), nil
	case !d.passive:
		wanted.Sample = false
		return d.filesOf(wanted, p, c)
	}
	for _, l := range d.listed {
		if l.table != nil && l.sameFiles(p) {
			return planner.Relation{Table: l.table}, nil
		}
	}
	return planner.Relation{}, errNotRead
}

func selectAllFrom(at ast.Pos, name ...string) *ast.Query {
	return &ast.Query{Pos: at, Body: &ast.Select{Pos: at, Items: []ast.SelectItem{{Expr: &ast.Star{Pos: at}}}, From: []ast.TableExpr{&ast.TableName{Pos: at, Parts: name}}}}
}

// clockShift changes every field of a time.
const clockShift = 400*24*time.Hour + time.Hour + time.Minute + time.Second + time.Millisecond

// definition is a view as planned by one attempt.
type definition struct {
	*views.Outcome
	object               *catalog.Object
	usesClock, hasPolicy bool
}

func (t *tables) define(o *catalog.Object, passive bool) (*definition, error) {
	at := ast.Pos(t.Statement.Offset())
	d, now := &definition{object: o}, t.now
	finder := &definer{tables: t, passive: passive, hasPolicy: &d.hasPolicy}
	request := planner.Request{Query: selectAllFrom(at, o.Name), Catalog: finder, NullsFirst: t.settings.nullsFirst}
	if o.Automatic {
		var err error
		if request.Params, err = storedParams(o.Params, &t.functions); err != nil {
			return nil, err
		}
		request.Query, finder.automatic = o.View().Query, o.View()
	}
	begin := func(shift time.Duration) (*planner.Draft, error) {
		request.Settings = &function.Settings{Zone: t.functions.Zone, IntegerDivision: t.functions.IntegerDivision, Stopped: t.ctx.Err, Now: func() time.Time {
			if d.usesClock = true; !passive {
				now = t.functions.Now()
			} else if now.IsZero() {
				now = t.engine.clock()
			}
			return now.Add(shift)
		}}
		return planner.Begin(request)
	}
	draft, err := begin(0)
	if err != nil {
		return nil, err
	}
	c := *t.viewContext()
	var later *planner.Draft
	if d.usesClock {
		c.Day, finder.passive = now.In(t.settings.zone).Format(time.DateOnly), true
		if later, err = begin(clockShift); err != nil {
			return nil, err
		}
	}
	d.Outcome = &views.Outcome{View: views.Define(&c, t.sound(o), draft, later)}
	return d, nil
}

// materialized returns a view's stored rows if it is kept whole and is current, and otherwise its query, which useViews may yet answer.
func (t *tables) materialized(o *catalog.Object, c clearance) (planner.Relation, error) {
	if t.settings.noRewrite || t.refreshing {
		return t.declaredRelation(o), nil
	}
	d := t.defined[o]
	if d == nil {
		var err error
		if d, err = t.define(o, false); err != nil && c.limits.Guarded {
			return planner.Relation{}, sqlerr.From(err, sqlerr.Invalid).Hidden("the view %q cannot be read", o.Name)
		} else if err != nil {
			moved := *sqlerr.From(err, sqlerr.Invalid) // to where the view is named
			moved.Position = 0
			return planner.Relation{}, &moved
		}
		d.Named = true
		t.keepDefinition(d)
	}
	if d.WhyRecomputed == "" {
		return t.declaredRelation(o), nil
	} else if d.hasPolicy && c.bound {
		d.Note = "a policy applies to the rows that it is computed from"
		return t.declaredRelation(o), nil
	}
	rows, storable, err := d.Whole(t.viewContext())
	if d.Used, d.Note = rows != nil, "answers with all its rows"; d.Used || err != nil {
		return planner.Relation{Table: rows}, err
	}
	d.Behind, d.Note = storable && !d.usesClock, "its inputs have changed, and it is recomputed because "+d.WhyRecomputed
	return t.declaredRelation(o), nil
}

func (t *tables) keepDefinition(d *definition) {
	if t.defined == nil {
		t.defined = map[*catalog.Object]*definition{}
	}
	t.defined[d.object] = d
}
