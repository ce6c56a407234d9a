package engine

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/engine/internal/views"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/files"
)

// tables finds the tables of one attempt at a statement, and lists each once.
type tables struct {
	*statement
	// thorough is set once an attempt has failed in a way that a look at every file may mend.
	thorough bool
	// noHints is set once an attempt needed files that hints had left out.
	noHints bool
	listed  []*listedTable
	stored  map[string]*segments.Table // by the ID of its entry
	usage   *usage                     // the statement's, once it is needed

	views   *views.Context
	defined map[*catalog.Object]*definition
	// metDamage says that a stored file was found damaged, and that another attempt will do without it.
	metDamage atomic.Bool
}

type listedTable struct {
	place
	listing *files.Listing
	// table is files with its index, if it has one. Both are nil until the plan reads them.
	table, files table.Table
}

// errNeedsAllFiles says that two references to one table want different files of it.
var errNeedsAllFiles = errors.New("the table must be listed whole")

// errNeedsAllRows says that the statement uses a column whose type a sample did not show.
var errNeedsAllRows = errors.New("the table's columns must be inferred from all its rows")

// objectName returns the last part of a name, which only the database's may come before.
func objectName(parts []string) (string, error) {
	for _, part := range parts[:len(parts)-1] {
		if !strings.EqualFold(part, database) && !strings.EqualFold(part, "main") {
			return "", sqlerr.New(sqlerr.UnknownTable, "unknown table %q; the name of a file goes in single quotes", strings.Join(parts, "."))
		}
	}
	return parts[len(parts)-1], nil
}

// Lookup implements the planner's catalog. A declared name hides a file's.
func (t *tables) Lookup(wanted planner.Ref) (planner.Relation, error) {
	if len(wanted.Name) == 1 && wanted.Name[0] != shownName && wanted.Views == nil && !wanted.InPolicy && t.database != database {
		wanted.Name = []string{t.database, wanted.Name[0]}
	}
	wanted.Name = t.withoutSchema(wanted.Name)
	if found, isSystem, err := t.systemRelation(wanted.Name); isSystem {
		return found, err
	}
	c, err := t.clear(&wanted, t.user)
	if c.hidesSomething() && !t.user.IsAdmin() {
		t.withheld.Store(true)
		t.underPolicy = t.underPolicy || c.limits.Rows != nil
	}
	if err != nil {
		return planner.Relation{}, err
	}
	o, p, err := t.locate(wanted)
	switch {
	case err != nil:
		return planner.Relation{}, err
	case o.Is(ast.MaterializedObject):
		return c.limit(t.materialized(o, c))
	case o != nil:
		return c.limit(t.declaredRelation(o), nil)
	}
	return c.limit(t.filesOf(wanted, p, c))
}

func (t *tables) declaredRelation(o *catalog.Object) planner.Relation {
	if rows := o.Table(); rows != nil {
		return planner.Relation{Table: rows}
	} else if o.Stored != nil {
		return planner.Relation{Table: t.storedTable(o)}
	}
	return planner.Relation{View: o.View()}
}

func (t *tables) filesOf(wanted planner.Ref, p place, c clearance) (planner.Relation, error) {
	ref := &p.ref
	ref.Confine = t.isConfined() && !p.trusted && (wanted.View() == nil || !t.catalog.Trusts(wanted.View()))
	ref.Fenced, ref.Brief = c.fenced, t.brief
	ref.MaxStaleness, ref.Sample, ref.Thorough = t.settings.maxStaleness, (wanted.Sample || t.brief) && !t.thorough, t.thorough
	if t.thorough {
		ref.MaxStaleness = 0
	}
	uses := []*usage{t.usageIn(wanted.View()), t.usageIn(nil)}
	if wanted.InPolicy || c.limits.Rows != nil {
		uses = append(uses, usageOfExprs(t.catalog.PolicyConditions()...)) // all, since one's subquery may read any table
	}
	ref.NamesColumns = uses[0].namesColumns() && !wanted.InPolicy
	if !t.noHints && !t.settings.noPushdown {
		for _, hint := range wanted.Hints {
			ref.Hints = append(ref.Hints, files.Hint(hint))
		}
	}
	listed, err := t.list(p)
	if sqlerr.Is(err, sqlerr.UnknownTable) && c.fenced {
		err = sqlerr.New(sqlerr.UnknownTable, "unknown table %q", ref.Name) // a near name may not be the user's to see
	} else if sqlerr.Is(err, sqlerr.UnknownTable) {
		if hint := suggest.Hint(ref.Name, t.catalog.Names(ast.TableObject)); hint != "" {
			err = sqlerr.New(sqlerr.UnknownTable, "unknown table %q%s", ref.Name, hint)
		}
	}
	if err == nil && listed.table == nil {
		err = t.open(listed)
	}
	if err != nil {
		return planner.Relation{}, err
	}
	if files.IsGuessed(listed.files) && !t.thorough && !ref.Sample && slices.ContainsFunc(listed.table.Columns(), func(c table.Column) bool {
		return slices.ContainsFunc(uses, func(u *usage) bool { return u.usesUntyped(c.Name, c.Type) })
	}) {
		return planner.Relation{}, errNeedsAllRows
	}
	return planner.Relation{Table: listed.table}, nil
}

// usageIn returns the usage of a view's query, or of the statement if view is nil.
func (t *tables) usageIn(view *ast.CreateView) *usage {
	if view != nil {
		return usageOf(view.Query)
	}
	if t.usage == nil {
		t.usage = usageOf(t.Statement)
	}
	return t.usage
}

func (p *place) sameFiles(other place) bool {
	return p.lake == other.lake && p.name == other.name && slices.Equal(p.ref.Paths, other.ref.Paths) && reflect.DeepEqual(p.ref.Options, other.ref.Options)
}

func (t *tables) list(p place) (*listedTable, error) {
	ref := p.ref
	for _, l := range t.listed {
		if l.sameFiles(p) && l.ref.Confine == ref.Confine && l.ref.Fenced == ref.Fenced && l.ref.NamesColumns == ref.NamesColumns {
			if l.listing.Pruned() && !reflect.DeepEqual(l.ref.Hints, ref.Hints) {
				return nil, errNeedsAllFiles
			}
			return l, nil
		}
	}
	start := time.Now()
	listing, err := p.lake.List(t.ctx, t.env, ref)
	if t.listingTime += time.Since(start); err != nil {
		return nil, err
	}
	t.listed = append(t.listed, &listedTable{place: p, listing: listing})
	return t.listed[len(t.listed)-1], nil
}

// isTypeError reports whether the SQL does not suit the columns' types, which a full read may widen.
func isTypeError(err error) bool {
	e, ok := errors.AsType[*sqlerr.Error](err)
	return ok && e.Position > 0 && (e.Code == sqlerr.TypeMismatch || e.Code == sqlerr.Conversion)
}

// maxRestarts bounds the attempts that follow a change in a file.
const maxRestarts = 3

// attempt calls try until it succeeds, or fails in a way that starting again cannot mend. try must deliver no rows if it fails.
func (st *statement) attempt(try func(*tables) error) error {
	t := &tables{statement: st}
	for restarts := 0; ; {
		err := try(t)
		next := &tables{statement: st, thorough: t.thorough, noHints: t.noHints}
		partial := slices.ContainsFunc(t.listed, func(l *listedTable) bool { return l.ref.Sample || l.listing.Pruned() })
		guessed := slices.ContainsFunc(t.listed, func(l *listedTable) bool { return files.IsGuessed(l.files) })
		switch {
		case err != nil && t.metDamage.Load():
		case errors.Is(revealed(err), errNeedsAllFiles) && !t.noHints:
			next.noHints = true
		case sqlerr.Is(err, sqlerr.UnknownColumn) && (partial || guessed) && (!t.thorough || !t.noHints):
			next.thorough, next.noHints = true, true
		case guessed && !t.thorough && (isTypeError(err) || errors.Is(revealed(err), errNeedsAllRows)):
			next.thorough = true
		case sqlerr.Is(err, sqlerr.Changed) && restarts < maxRestarts:
			next.thorough, restarts = true, restarts+1
		case err != nil && st.withheld.Load(): // before a caller gives it a place in the user's text
			return withhold(sqlerr.From(err, sqlerr.IO))
		default:
			return err
		}
		t = next
		st.meter.Restart()
	}
}
