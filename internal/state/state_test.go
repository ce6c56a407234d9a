package state

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func storeAt(root string, now *time.Time) *Store {
	s := At(must(must(sources.NewSet(sources.Config{})).For(root)), root)
	s.now = func() time.Time { return *now }
	return s
}

func naming(f File) func(*Manifest) error {
	return func(next *Manifest) error {
		next.Entries = []Entry{{Name: "v", Segments: []Segment{{Inputs: f}}}}
		return nil
	}
}

func TestFilesOutliveTheirLastManifestByTheGracePeriod(t *testing.T) {
	root, now, ctx, m := filepath.ToSlash(t.TempDir()), time.Now(), t.Context(), &meter.Meter{}
	s, idle := storeAt(root, &now), storeAt(root, &now)
	put := func() File { return must(s.Put(ctx, m, ".json", []byte("{}"), 0)) }
	check := func(when string, want map[*File]bool, manifests int) {
		t.Helper()
		must(0, s.Collect(ctx, m))
		for f, kept := range want {
			if _, err := s.Get(ctx, m, *f); (err == nil) != kept {
				t.Errorf("%s, %s gives %v", when, f.Name, err)
			}
		}
		if got := len(must(os.ReadDir(root + "/_manifests"))); got != manifests {
			t.Errorf("%s, there are %d manifests, not %d", when, got, manifests)
		}
	}
	first, orphan := put(), put()
	must(idle.Current(ctx, m))
	must(0, s.Commit(ctx, m, naming(first)))
	must(0, os.WriteFile(root+"/_data/notes.txt", nil, 0o600))
	check("at first", map[*File]bool{&first: true, &orphan: true}, 1)

	now = now.Add(5 * Grace)
	second := put()
	must(0, s.Commit(ctx, m, naming(second)))
	check("just after an old file was replaced", map[*File]bool{&first: true, &orphan: false, &second: true}, 2)

	now = now.Add(Grace + time.Minute)
	check("later", map[*File]bool{&first: false, &second: true}, 1)
	must(os.Stat(root + "/_data/notes.txt"))
	// The manifest after the one that it knows is gone, which must not pass for there being none.
	if current := must(idle.Current(ctx, m)); current.Number != 2 {
		t.Errorf("a process that was idle sees manifest %d", current.Number)
	}
}

func TestStalledWriterGivesUp(t *testing.T) {
	now, ctx, m := time.Now(), t.Context(), &meter.Meter{}
	s := storeAt(filepath.ToSlash(t.TempDir()), &now)
	f := must(s.Put(ctx, m, ".json", nil, 0))
	now = now.Add(Grace/2 + time.Minute)
	for stall, change := range map[string]func(*Manifest) error{
		"after writing a file":       naming(f),
		"after reading the manifest": func(*Manifest) error { now = now.Add(Grace); return nil },
	} {
		if err := s.Commit(ctx, m, change); !sqlerr.Is(err, sqlerr.IO) || must(s.Current(ctx, m)).Number != 0 {
			t.Errorf("a stall %s gave %v", stall, err)
		}
	}
}

func TestSegmentsWaitADayForTheirCommitButGoAnHourAfterTheirTable(t *testing.T) {
	root, now, ctx, m := filepath.ToSlash(t.TempDir()), time.Now(), t.Context(), &meter.Meter{}
	s := storeAt(root, &now)
	write := func(finished bool) File {
		request := s.NewRowFile()
		output := must(s.Objects().Output(ctx, m, request))
		if must(0, output.Close(ctx)); finished {
			must(0, output.Commit(ctx))
		}
		return File{Name: filepath.Base(request.URI)}
	}
	commit := func(entries ...Entry) error {
		return s.Commit(ctx, m, func(next *Manifest) error { next.Entries = entries; return nil })
	}
	after := func(wait time.Duration, want int) {
		t.Helper()
		now = now.Add(wait)
		must(0, s.Collect(ctx, m))
		if left := must(os.ReadDir(root + "/_data")); len(left) != want {
			t.Fatalf("there are %v, and not %d files", left, want)
		}
	}
	slow, orphan, _ := write(true), write(true), write(false)
	must(0, commit())
	after(5*Grace, 3)
	must(0, commit(Entry{Stored: &Table{Segments: []RowFile{{File: slow}}}}))
	must(0, commit())
	after(Grace/2, 3)
	now = now.Add(Grace)
	must(0, commit())
	after(0, 2)
	after(rowsLease, 0)
	if err := commit(Entry{Stored: &Table{Segments: []RowFile{{File: orphan}}}}); !sqlerr.Is(err, sqlerr.IO) {
		t.Errorf("committing a segment that was cleaned up gave %v", err)
	}
}
