package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/sqlerr"
)

// Every commit writes all dashboards again, so they must stay small.
const (
	maxDashboardName     = 200
	maxDashboardBytes    = 64 << 10
	maxDashboardsOfUser  = 50
	maxAllDashboardBytes = 16 << 20
)

// Dashboard is a page of the web console, kept in the catalog. It holds no rights: its queries run as whoever views it.
type Dashboard struct {
	// ID is empty for one that is yet to be saved.
	ID string `json:"id"`
	// Revision is new at each change. A change must name the revision that it was made from.
	Revision string `json:"revision"`
	Name     string `json:"name"`
	// Shared shows it to every user, and not just to its owner and to admins.
	Shared bool `json:"shared"`
	// Definition is JSON, whose meaning is the console's.
	Definition string `json:"definition"`

	// The engine sets the rest. Owner is empty if that user has been dropped.
	Owner    string    `json:"owner"`
	Editable bool      `json:"editable"`
	SavedAt  time.Time `json:"saved_at"`
}

// withCatalog runs what is no SQL as a statement of the session, so that it has the user's present rights.
func (s *Session) withCatalog(ctx context.Context, run func(*statement) error) (err error) {
	st := s.newStatement(ctx, scriptOf(&ast.Show{}), 0, nil)
	st.unrecorded = true
	defer func() { st.finish(err) }()
	defer panics.Into(&err)
	if err := st.start(); err != nil {
		return err
	}
	return run(st)
}

// Dashboards returns those that the user may see, oldest first.
func (s *Session) Dashboards(ctx context.Context) (visible []Dashboard, err error) {
	err = s.withCatalog(ctx, func(st *statement) error {
		manifest, err := st.engine.catalog.Current(st.ctx, &st.meter)
		if err != nil {
			return err
		}
		for _, d := range manifest.Dashboards {
			if st.seesDashboard(d) {
				visible = append(visible, st.presentDashboard(d))
			}
		}
		return nil
	})
	return visible, err
}

// SaveDashboard adds a dashboard, or replaces the one with its ID. It fails with sqlerr.Changed if someone else has saved that meanwhile.
func (s *Session) SaveDashboard(ctx context.Context, d Dashboard) (saved Dashboard, err error) {
	switch {
	case strings.TrimSpace(d.Name) == "" || !utf8.ValidString(d.Name) || utf8.RuneCountInString(d.Name) > maxDashboardName:
		return saved, sqlerr.New(sqlerr.Invalid, "a dashboard needs a name of 1 to %d characters", maxDashboardName)
	case len(d.Definition) > maxDashboardBytes:
		return saved, sqlerr.New(sqlerr.Limit, "a dashboard may have at most %d KiB", maxDashboardBytes>>10)
	case !utf8.ValidString(d.Definition) || !json.Valid([]byte(d.Definition)):
		return saved, sqlerr.New(sqlerr.Invalid, "a dashboard's definition must be JSON")
	}
	err = s.changeDashboards(ctx, func(st *statement, next *state.Manifest) (err error) {
		at := len(next.Dashboards)
		if d.ID == "" {
			next.Dashboards = append(next.Dashboards, state.Dashboard{ID: state.NewID(), Owner: st.user.ID})
		} else if at, err = st.findOwnDashboard(next, d.ID, d.Revision); err != nil {
			return err
		}
		kept := &next.Dashboards[at]
		kept.Revision, kept.Name, kept.Shared, kept.Definition, kept.SavedAt = state.NewID(), d.Name, d.Shared, d.Definition, next.Time
		saved = st.presentDashboard(*kept)
		return checkDashboardQuota(next.Dashboards, kept.Owner)
	})
	return saved, err
}

// DropDashboard removes a dashboard, unless it has changed since the given revision.
func (s *Session) DropDashboard(ctx context.Context, id, revision string) error {
	return s.changeDashboards(ctx, func(st *statement, next *state.Manifest) error {
		at, err := st.findOwnDashboard(next, id, revision)
		if err == nil {
			next.Dashboards = slices.Delete(next.Dashboards, at, at+1)
		}
		return err
	})
}

func (s *Session) changeDashboards(ctx context.Context, change func(*statement, *state.Manifest) error) error {
	return s.withCatalog(ctx, func(st *statement) error {
		if st.engine.options.readOnly {
			return sqlerr.New(sqlerr.ReadOnly, "the option read_only forbids changing a dashboard")
		}
		err := st.engine.catalog.Commit(st.ctx, &st.meter, func(next *state.Manifest) error { return change(st, next) })
		if err == nil {
			st.tidySoon()
		}
		return err
	})
}

func (st *statement) seesDashboard(d state.Dashboard) bool { return d.Shared || st.user.Owns(d.Owner) }

func (st *statement) presentDashboard(d state.Dashboard) Dashboard {
	shown := Dashboard{ID: d.ID, Revision: d.Revision, Name: d.Name, Shared: d.Shared, Definition: d.Definition, Editable: st.user.Owns(d.Owner), SavedAt: d.SavedAt}
	if d.Owner == "" {
		shown.Owner = access.Admin
	} else if owner := st.catalog.Access.ByID(d.Owner); owner != nil {
		shown.Owner = owner.Name
	}
	return shown
}

func (st *statement) findOwnDashboard(m *state.Manifest, id, revision string) (int, error) {
	switch at := slices.IndexFunc(m.Dashboards, func(d state.Dashboard) bool { return d.ID == id && st.seesDashboard(d) }); {
	case at < 0:
		return 0, sqlerr.New(sqlerr.NotFound, "there is no such dashboard; it may have been deleted")
	case !st.user.Owns(m.Dashboards[at].Owner):
		return 0, sqlerr.New(sqlerr.Denied, "only its owner or an admin may change a dashboard")
	case m.Dashboards[at].Revision != revision:
		return 0, sqlerr.New(sqlerr.Changed, "the dashboard was changed elsewhere meanwhile; load it again, and repeat your change")
	default:
		return at, nil
	}
}

func checkDashboardQuota(all []state.Dashboard, owner string) error {
	var owned, bytes int
	for _, d := range all {
		if bytes += len(d.Definition); d.Owner == owner {
			owned++
		}
	}
	if owned > maxDashboardsOfUser {
		return sqlerr.New(sqlerr.Limit, "a user may have at most %d dashboards", maxDashboardsOfUser)
	} else if bytes > maxAllDashboardBytes {
		return sqlerr.New(sqlerr.Limit, "all dashboards together may have at most %d MiB", maxAllDashboardBytes>>20)
	}
	return nil
}
