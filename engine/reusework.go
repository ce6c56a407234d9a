package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/engine/internal/views"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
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
