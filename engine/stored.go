package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/engine/internal/views"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// resultSettings are the options that can change a result, and so are recorded with what is stored.
var resultSettings = []string{"time_zone", "null_order", "integer_division"}

func (s *settings) recorded() map[string]string {
	recorded := map[string]string{}
	for _, name := range resultSettings {
		recorded[name] = s.spelled(name)
	}
	return recorded
}

func (s *settings) restore(recorded map[string]string) error {
	for _, name := range resultSettings {
		if value, ok := recorded[name]; ok {
			if err := sessionOptions[name](s, value); err != nil {
				return badOption(name, err)
			}
		}
	}
	return nil
}

func (t *tables) viewContext() *views.Context {
	if t.views == nil {
		s := &t.settings
		t.views = &views.Context{
			Ctx: t.ctx, Env: t.env, State: t.engine.catalog.Store, Budget: t.engine.options.memory,
			Settings: fmt.Sprint(s.zone, s.nullsFirst, s.integerDivision), Source: t.sourceOf, Damaged: t.noteDamage,
			Run: func(p *plan.Plan, emit func(*vector.Batch) error) error {
				return t.run(t.ctx, p, nil, func(_ context.Context, b *vector.Batch) error { return emit(b) })
			},
		}
	}
	return t.views
}

// source identifies a table by what it is called, so that the segments computed from it can be found before it is opened.
func (p *place) source() string {
	if p.name != "" {
		return strings.ToLower(p.name)
	}
	return plan.Digest(p.ref.Paths)
}

func (t *tables) sourceOf(read table.Table) string {
	for _, l := range t.listed {
		if l.table == read {
			return l.source()
		}
	}
	for id, stored := range t.stored {
		if stored == read {
			return id
		}
	}
	return ""
}

// noteDamage puts all that the file's owner has stored out of use, so that one restart is enough however many of its files are damaged.
func (t *tables) noteDamage(damaged state.File, cause error) {
	t.metDamage.Store(true)
	for _, o := range t.catalog.Objects {
		if slices.ContainsFunc(o.Files(), func(f state.File) bool { return f.Name == damaged.Name }) {
			for _, s := range o.Segments {
				t.engine.maintainer.damaged.Store(s.Inputs.Name, strings.TrimPrefix(cause.Error(), "lakesql: "))
			}
		}
	}
}

// sound returns an object's entry without the segments that are known to be damaged, which it has rebuilt.
func (t *tables) sound(o *catalog.Object) *state.Entry {
	entry := *o.Entry
	entry.Segments = slices.DeleteFunc(slices.Clone(o.Segments), func(s state.Segment) bool {
		cause, damaged := t.engine.maintainer.damaged.Load(s.Inputs.Name)
		if damaged {
			t.damageWarnings = append(t.damageWarnings, fmt.Sprintf("the %s %q is being rebuilt: %s", o.Kind, o.Name, cause))
		}
		return damaged
	})
	if len(entry.Segments) < len(o.Segments) && !t.refreshing {
		t.meter.Warn(t.damageWarnings[len(t.damageWarnings)-1])
		t.engine.maintainer.refreshSoon(o)
	}
	return &entry
}

// open opens a listed table, with the help of what views and its index remember.
func (t *tables) open(l *listedTable) (err error) {
	defer func(start time.Time) { t.openingTime += time.Since(start) }(time.Now())
	env := t.env
	env.Zone = t.settings.zone
	index := t.catalog.Find(ast.IndexObject, l.name)
	var segments []state.Segment
	for _, o := range t.catalog.Objects {
		helps := o == index && !t.settings.noPushdown || o.Is(ast.MaterializedObject) && !t.settings.noRewrite
		if helps && slices.ContainsFunc(o.Segments, func(s state.Segment) bool { return s.Source == l.source() }) {
			segments = append(segments, t.sound(o).Segments...)
		}
	}
	var outlines func(reading, uri, version string) []string
	if segments != nil {
		if outlines, err = views.Outlines(t.viewContext(), segments, l.source()); err != nil {
			return err
		}
	}
	if l.files, err = l.listing.OpenOutlined(t.ctx, env, outlines); err != nil {
		return err
	}
	if listed, ok := l.files.(table.Divisible); ok && (l.ref.Confine || l.ref.Fenced) && t.engine.stateRoot != "" {
		if slices.ContainsFunc(listed.Objects(), func(o table.Object) bool { return state.Holds(t.engine.stateRoot, o.URI) }) {
			return sqlerr.New(sqlerr.Denied, "the state cannot be read as data under the option confine, or by anyone but an admin")
		}
	}
	l.table = l.files
	if index == nil || t.settings.noPushdown {
		return nil
	}
	if indexed, err := t.indexOn(l.files, index); err == nil {
		l.table = indexed
	} else if !l.listing.Pruned() && !l.ref.Sample {
		t.meter.Warn(fmt.Sprintf("the skipping index on %q is not used: %s", l.name, sqlerr.From(err, sqlerr.Invalid).Message))
	}
	return nil
}

func (t *tables) indexOn(read table.Table, o *catalog.Object) (*views.Index, error) {
	files, ok := read.(table.Divisible)
	if !ok {
		return nil, sqlerr.New(sqlerr.Invalid, "only a table over files can have a skipping index")
	}
	return views.NewIndex(t.viewContext(), files, o.Declaration.(*ast.CreateIndex).Columns, t.sound(o).Segments)
}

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

// useViews lets the materialized views answer what they can of a draft.
func (t *tables) useViews(draft *planner.Draft) error {
	if t.settings.noRewrite || len(t.listed)+len(t.stored) == 0 {
		return nil
	}
	var candidates []*views.Outcome
	for _, o := range t.catalog.Objects {
		if o.Is(ast.MaterializedObject) && t.defined[o] == nil {
			if d, err := t.define(o, true); err == nil { // a view that cannot be planned is no concern of this query's
				d.Note = "it answers only to its name, because " + d.WhyRecomputed
				t.keepDefinition(d)
			}
		}
		if d := t.defined[o]; d != nil && d.WhyRecomputed == "" {
			candidates = append(candidates, d.Outcome)
		}
	}
	if candidates == nil {
		return nil
	}
	return views.Rewrite(t.viewContext(), draft, candidates)
}

// reuseWork makes the draft read from views and cached states, and has the views that were behind refreshed.
func (t *tables) reuseWork(draft *planner.Draft) error {
	if err := t.useViews(draft); err != nil || t.explaining {
		return err
	}
	t.viewsUsed = nil
	for _, o := range t.catalog.Objects {
		d := t.defined[o]
		if d != nil && d.Used {
			t.viewsUsed = append(t.viewsUsed, o.Name)
		}
		if d != nil && d.Behind && o.Refresh == refreshAuto && t.hasSettingsOf(o) {
			t.engine.maintainer.refreshSoon(o)
		}
	}
	t.noteUse()
	if t.env.Cache == nil {
		return nil
	}
	reused, err := views.UsePartials(t.viewContext(), draft)
	if reused {
		t.cacheStatus = "partial"
	}
	return err
}

func (st *statement) hasSettingsOf(o *catalog.Object) bool {
	return !slices.ContainsFunc(resultSettings, func(name string) bool { return o.Settings[name] != st.settings.spelled(name) })
}

// viewNotes says, for EXPLAIN, what became of each view over the statement's tables.
func (t *tables) viewNotes() (notes []string) {
	for _, o := range t.catalog.Objects {
		if d := t.defined[o]; d != nil && d.Used {
			notes = append(notes, fmt.Sprintf("View %s %s", o.Name, d.Note))
		} else if d != nil && t.user.Owns(o.Owner) {
			notes = append(notes, fmt.Sprintf("View %s is not used: %s", o.Name, d.Note))
		}
	}
	return notes
}
