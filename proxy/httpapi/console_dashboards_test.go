package httpapi

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/lakesql/lakesql/engine"
)

func (s testServer) save(d engine.Dashboard) answer {
	return s.ask("POST /_console/dashboards", jsonOf(d))
}

func (s testServer) mustSave(d engine.Dashboard) (saved engine.Dashboard) {
	s.t.Helper()
	if text := s.save(d).at(); json.Unmarshal([]byte(text), &saved) != nil {
		s.t.Fatal(text)
	}
	return saved
}

func (s testServer) drop(d engine.Dashboard) string {
	return s.ask("DELETE /_console/dashboards/"+d.ID+"?revision="+d.Revision, "").at()
}

func (s testServer) dashboards() (described []string) {
	var all []engine.Dashboard
	must(0, json.Unmarshal([]byte(s.ask("GET /_console/dashboards", "").at()), &all))
	for _, d := range all {
		described = append(described, fmt.Sprintf("%s/%s/%t/%s", d.Name, d.Owner, d.Editable, d.Definition))
	}
	return described
}

func TestDashboardsBelongToTheirUser(t *testing.T) {
	s := start(t, "", Config{})
	ann, bob := s.addUser("ann"), s.addUser("bob")
	private := ann.mustSave(engine.Dashboard{Name: "private", Definition: "1", Owner: "bob"})
	shared := ann.mustSave(engine.Dashboard{Name: "shared", Definition: "2", Shared: true})
	expect(t, bob.dashboards(), "[shared/ann/false/2]")
	expect(t, bob.save(private).at(), "404 not_found...")
	expect(t, bob.save(shared).at(), "403 denied...")
	expect(t, bob.drop(shared), "403 denied...")
	s.mustSave(private)
	expect(t, ann.dashboards(), "[private/ann/true/1 shared/ann/true/2]")
	expect(t, ann.drop(private), "409 changed...")
	s.exec("DROP USER ann")
	expect(t, s.addUser("ann").dashboards(), "[shared//false/2]")
	expect(t, s.drop(shared), "{}")
	expect(t, s.dashboards(), "[private//true/1]")
}

func TestOneOfSeveralEditorsWins(t *testing.T) {
	options := "state=" + t.TempDir()
	servers := []testServer{start(t, options, Config{}), start(t, options, Config{})}
	d := servers[0].mustSave(engine.Dashboard{Name: "d", Definition: "0"})
	var editors sync.WaitGroup
	var refused, winner atomic.Int32
	for i := range int32(6) {
		editors.Go(func() {
			edit := engine.Dashboard{ID: d.ID, Revision: d.Revision, Name: d.Name, Definition: fmt.Sprint(i + 1)}
			if strings.HasPrefix(servers[i%2].save(edit).at(), "409 changed") {
				refused.Add(1)
			} else {
				winner.Store(i + 1)
			}
		})
	}
	editors.Wait()
	expect(t, refused.Load(), "5")
	expect(t, servers[1].dashboards(), fmt.Sprintf("[d/admin/true/%d]", winner.Load()))
}

func TestDashboardsAreBounded(t *testing.T) {
	s := start(t, "", Config{})
	largest := `"` + strings.Repeat("x", 64<<10-2) + `"`
	expect(t, s.save(engine.Dashboard{Name: " ", Definition: "{}"}).at(), "400 invalid: a dashboard needs a name...")
	expect(t, s.save(engine.Dashboard{Name: "d", Definition: "{"}).at(), "400 invalid: a dashboard's definition must be JSON")
	expect(t, s.save(engine.Dashboard{Name: "d", Definition: largest + " "}).at(), "400 limit: a dashboard may have at most 64 KiB")
	full := engine.Dashboard{Name: "d", Definition: largest}
	var user testServer
	for i := range 256 {
		if i == 50 {
			expect(t, user.save(full).at(), "400 limit: a user may have at most 50 dashboards")
		}
		if i%50 == 0 {
			user = s.addUser(fmt.Sprint("user", i))
		}
		user.mustSave(full)
	}
	expect(t, user.save(full).at(), "400 limit: all dashboards together...")
	expect(t, start(t, "read_only=true", Config{}).save(full).at(), "403 read_only...")
}

// A release that reads only format 1 would drop dashboards at its next commit.
func TestAStateWithDashboardsHasFormat2(t *testing.T) {
	state := t.TempDir()
	s := start(t, "state="+state, Config{})
	newest := func() string {
		names := must(filepath.Glob(filepath.Join(state, "_manifests", "*.json")))
		return string(must(os.ReadFile(names[len(names)-1])))
	}
	d := s.mustSave(engine.Dashboard{Name: "d", Definition: "{}"})
	s.exec("CREATE VIEW v AS SELECT 1")
	expect(t, newest(), `{"format_version":2,...`)
	expect(t, s.drop(d), "{}")
	expect(t, newest(), `{"format_version":1,...`)
}

// The folder was written by the first release with dashboards, and must open whole in every later one. Never rewrite it.
func TestStoredDashboardsOpen(t *testing.T) {
	state := t.TempDir()
	must(0, os.CopyFS(state, os.DirFS("testdata/state-v2-dashboards")))
	s := start(t, "state="+state, Config{})
	const definition = `{"range":"1440","charts":[{"title":"Größe <b>","query":"","x":"ts","y":"ms","series":"host","time":"ts","timeType":"TIMESTAMP",` +
		`"kind":"line","table":["logs"],"bucket":"1h","aggregate":"avg"}]}`
	s.exec("CREATE VIEW later AS SELECT 1")
	expect(t, s.dashboards(), `[Operations/ann/true/`+definition+` Empty/admin/true/{"range":"all","charts":[]}]`)
	expect(t, s.addUser("bob").dashboards(), `[Operations/ann/false/`+definition+`]`)
}
