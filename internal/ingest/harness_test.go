package ingest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "github.com/lakesql/lakesql/driver/all"
	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/ingest/spec"
)

// workspace is the working directory, with an engine whose state lies in it.
type workspace struct {
	t      *testing.T
	engine *engine.Engine
}

func newWorkspace(t *testing.T, files map[string]string, options ...string) *workspace {
	t.Chdir(t.TempDir())
	config := engine.Config{Options: map[string]string{"state": "_state"}}
	for i := 0; i < len(options); i += 2 {
		config.Options[options[i]] = options[i+1]
	}
	e, err := engine.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	w := &workspace{t, e}
	for name, text := range files {
		w.put(name, text)
	}
	return w
}

func (w *workspace) put(name, text string) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		w.t.Fatal(err)
	} else if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
}

func (w *workspace) session() *engine.Session {
	session, err := w.engine.NewSession(w.t.Context())
	if err != nil {
		w.t.Fatal(err)
	}
	w.t.Cleanup(session.Close)
	return session
}

func (w *workspace) try(text string) (report Report, _ error) {
	root, err := spec.Parse("spec.json", []byte(text))
	if err != nil {
		return report, err
	}
	var job *Job
	if strings.Contains(text, "dataSchema") {
		job, err = Druid(w.t.Context(), w.session(), root)
	} else {
		job, err = Segments(w.t.Context(), w.session(), root, true)
	}
	if err != nil {
		return report, err
	}
	report, err = job.Run(w.t.Context())
	report.Warnings = append(job.Warnings, report.Warnings...)
	return report, err
}

// run checks the numbers of records that are read, filtered and rejected, and of the rows and segments written.
func (w *workspace) run(text string, want ...int64) Report {
	w.t.Helper()
	r, err := w.try(text)
	if err != nil {
		w.t.Fatal(err)
	} else if got := [...]int64{r.Read, r.Filtered, r.Rejected, r.Written, r.Segments}; got != [5]int64(want) {
		w.t.Errorf("got the counts %v, want %v", got, want)
	}
	return r
}

func (w *workspace) refuses(text, problem string) {
	w.t.Helper()
	if _, err := w.try(text); err == nil || !strings.Contains(err.Error(), problem) {
		w.t.Errorf("got %v, want an error with %q", err, problem)
	}
}

func (w *workspace) expect(query string, want ...string) {
	w.t.Helper()
	found, err := (&Job{session: w.session()}).query(w.t.Context(), query)
	if err != nil {
		w.t.Fatalf("%s: %v", query, err)
	}
	var got []string
	for _, row := range found.rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = cell.String()
		}
		got = append(got, strings.Join(cells, "|"))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		w.t.Errorf("%s\ngot:\n%s\nwant:\n%s", query, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (w *workspace) exec(statement string) {
	w.t.Helper()
	if _, err := (&Job{session: w.session()}).query(w.t.Context(), statement); err != nil {
		w.t.Fatalf("%s: %v", statement, err)
	}
}
