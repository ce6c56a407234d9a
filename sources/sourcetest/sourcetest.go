// Package sourcetest checks that a source keeps the promises of sources.InputSource, on which right answers rest.
//
//	func TestContract(t *testing.T) {
//		sourcetest.Run(t, func(t *testing.T) sourcetest.Fixture { ... })
//	}
package sourcetest

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// Fixture is an empty folder in the store under test, and a way to fill it that does not use the source.
type Fixture struct {
	// Config reaches the store. Its source must be registered.
	Config sources.Config
	// Folder is a URI without a final slash.
	Folder string
	// Put creates or replaces the object at a path below Folder.
	Put func(name string, data []byte)
	// Remove deletes such an object.
	Remove func(name string)
	// PageSize is the most entries in a page of a listing, or 0 if there are no pages. More objects than that are made.
	PageSize int
	// URI gives an object's URI, for a source that wants it escaped. Without it, the name is appended to Folder.
	URI func(name string) string
}

// Run runs the contract as subtests, each with a new fixture. Those of listings are skipped for a sources.Unlisted.
func Run(t *testing.T, newFixture func(*testing.T) Fixture) {
	checks := map[string]func(*subject){
		"Missing": (*subject).missing, "Names": (*subject).names, "Ranges": (*subject).ranges, "Empty": (*subject).empty,
		"Listing": (*subject).listing, "Pages": (*subject).pages, "Versions": (*subject).versions, "Pinning": (*subject).pinning,
	}
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		t.Run(name, func(t *testing.T) {
			s := &subject{T: t, Fixture: newFixture(t)}
			set, err := sources.NewSet(s.Config)
			s.must(err)
			defer func() { s.must(set.Close()) }()
			s.store, err = set.For(s.Folder)
			s.must(err)
			checks[name](s)
		})
	}
}

type subject struct {
	*testing.T
	Fixture
	store *sources.Store
	meter meter.Meter
}

func (s *subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *subject) uri(name string) string {
	if s.URI != nil {
		return s.URI(name)
	}
	return sources.Child(s.Folder, name)
}

func (s *subject) stat(name string) sources.Object {
	s.Helper()
	entry, err := s.store.Stat(s.Context(), &s.meter, s.uri(name))
	if s.must(err); entry.Folder || entry.URI == "" {
		s.Fatalf("Stat of the file %q gave %+v", name, entry)
	}
	return entry.Object
}

func (s *subject) read(object sources.Object, offset int64) ([]byte, error) {
	in := s.store.Input(&s.meter, object)
	defer in.Close()
	stream, err := in.Stream(s.Context(), offset)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	return io.ReadAll(stream)
}

func (s *subject) wantContents(object sources.Object, offset int64, want []byte) {
	s.Helper()
	if got, err := s.read(object, offset); err != nil || !bytes.Equal(got, want) {
		s.Errorf("%s from offset %d: got %d bytes, %.40q, and want %d, %.40q (%v)", object.URI, offset, len(got), got, len(want), want, err)
	}
}

// walk returns the files below a folder by their paths, as a scan finds them. The prefix applies at the top.
func (s *subject) walk(folder, prefix string, deep bool) map[string]sources.Object {
	s.Helper()
	page, err := s.store.List(s.Context(), &s.meter, sources.ListRequest{Folder: strings.TrimSuffix(s.uri(folder), "/"), Prefix: prefix, Deep: deep})
	if s.must(err); page.Deep && !deep {
		s.Errorf("the listing of %q is deep, which was not allowed", folder)
	}
	files := map[string]sources.Object{}
	for _, entry := range page.Entries {
		path := folder + entry.Name
		_, repeated := files[path]
		switch {
		case entry.Name == "" || strings.HasSuffix(entry.Name, "/") || !page.Deep && strings.Contains(entry.Name, "/") || repeated:
			s.Errorf("the listing of %q has a malformed or repeated name, %q", folder, entry.Name)
		case !strings.HasPrefix(entry.Name, prefix), entry.Folder && page.Deep:
		case entry.Folder:
			maps.Copy(files, s.walk(path+"/", "", deep))
		case entry.NeedsStat:
			files[path] = s.stat(path)
		default:
			files[path] = entry.Object
		}
	}
	return files
}

// wantListing expects files that each hold their own name.
func (s *subject) wantListing(prefix string, want ...string) {
	s.Helper()
	if s.store.Unlisted() {
		s.Skip("the source has no folders")
	}
	for _, deep := range []bool{false, true} {
		files := s.walk("", prefix, deep)
		if got := slices.Sorted(maps.Keys(files)); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			s.Errorf("with the prefix %q and Deep %v, the files are %q; want %q", prefix, deep, got, want)
		}
		for name, object := range files {
			if object.URI != s.uri(name) || object.Size != int64(len(name)) {
				s.Errorf("%q is listed as %s, of %d bytes", name, object.URI, object.Size)
			}
		}
	}
}

func (s *subject) putAll(names ...string) {
	for _, name := range names {
		s.Put(name, []byte(name))
	}
}

func (s *subject) missing() {
	s.putAll("here/file")
	for _, name := range []string{"absent", "here/absent", "here/fil"} {
		if _, err := s.store.Stat(s.Context(), &s.meter, s.uri(name)); !sqlerr.Is(err, sqlerr.NotFound) {
			s.Errorf("Stat of %q gave %v, not NotFound", name, err)
		}
	}
	if files := s.walk("her/", "", true); len(files) > 0 {
		s.Errorf("a folder that does not exist has %v", files)
	}
	if entry, err := s.store.Stat(s.Context(), &s.meter, s.uri("here")); !s.store.Unlisted() && !entry.Folder && !sqlerr.Is(err, sqlerr.NotFound) {
		s.Errorf("Stat of a folder gave %+v, %v", entry, err)
	}
}

func (s *subject) names() {
	names := []string{"a b", "a+b", "a%20b", "100%", "k=v&w/x#y", "ünï/çødé 日本", "[1]", "a;b,c@d'e"}
	s.putAll(names...)
	for _, name := range names {
		s.wantContents(s.stat(name), 0, []byte(name))
	}
	s.wantListing("", names...)
}

func (s *subject) listing() {
	s.putAll("a", "ab", "a-b/c", "b/c/d", "b/c.d", "bc/e")
	s.wantListing("", "a", "ab", "a-b/c", "b/c/d", "b/c.d", "bc/e")
	s.wantListing("b", "b/c/d", "b/c.d", "bc/e")
	s.wantListing("z")
	s.Remove("ab")
	s.putAll("a2")
	s.wantListing("a", "a", "a2", "a-b/c")
	for name, listed := range s.walk("", "", true) {
		s.wantContents(listed, 0, []byte(name))
		if stated := s.stat(name).Version; stated != listed.Version && stated != "" && listed.Version != "" {
			s.Errorf("%q has the version %q in a listing and %q by Stat", name, listed.Version, stated)
		}
	}
}

func (s *subject) pages() {
	var names []string
	for i := range s.PageSize + 2 {
		names = append(names, fmt.Sprintf("%05d", i), fmt.Sprintf("%05d.d/file", i))
	}
	s.putAll(names...)
	s.wantListing("", names...)
}

func (s *subject) empty() {
	s.Put("empty", nil)
	s.wantContents(s.stat("empty"), 0, nil)
}

func (s *subject) ranges() {
	data := make([]byte, 1<<20+17)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	s.Put("data", data)
	object, size := s.stat("data"), len(data)
	if object.Size != int64(size) {
		s.Fatalf("the size is %d, not %d", object.Size, size)
	}
	s.wantContents(object, 0, data)
	s.wantContents(object, 700_001, data[700_001:])
	in := s.store.Input(&s.meter, object)
	defer in.Close()
	spans := [][2]int{{0, 1}, {size - 1, size}, {1, 513}, {262_000, 263_000}, {500_000, size}, {0, size}}
	s.must(s.store.Each(s.Context(), len(spans), func(ctx context.Context, i int) error {
		want := data[spans[i][0]:spans[i][1]]
		got := formats.Range{Offset: int64(spans[i][0]), Data: make([]byte, len(want))}
		if err := in.ReadRanges(ctx, got); err != nil || bytes.Equal(got.Data, want) {
			return err
		}
		return fmt.Errorf("the bytes %v are wrong", spans[i])
	}))
}

// versions changes an object quickly and keeps its size, which a coarse time stamp would miss.
func (s *subject) versions() {
	seen := map[string]int{}
	for i := range 4 {
		if i == 3 {
			s.Remove("file")
		}
		contents := fmt.Append(nil, "contents ", i)
		s.Put("file", contents)
		object := s.stat("file")
		s.wantContents(object, 0, contents)
		if earlier, repeated := seen[object.Version]; repeated && object.Version != "" {
			s.Errorf("the contents %d and %d share the version %q", earlier, i, object.Version)
		}
		if again := s.stat("file").Version; again != object.Version && object.Version != "" {
			s.Errorf("the version went from %q to %q with no change", object.Version, again)
		}
		seen[object.Version] = i
	}
}

func (s *subject) pinning() {
	const old = "the old contents"
	for name, contents := range map[string]string{"same size": "THE NEW CONTENTS", "longer": "LONGER THAN THE OLD CONTENTS", "shorter": "NEW", "removed": ""} {
		s.Put(name, []byte(old))
		object := s.stat(name)
		if contents == "" {
			s.Remove(name)
		} else {
			s.Put(name, []byte(contents))
		}
		if object.Version == "" && len(contents) == len(old) {
			continue // such a source promises nothing here, and nothing read from it is cached
		}
		for _, offset := range []int64{0, 5} {
			if got, err := s.read(object, offset); !sqlerr.Is(err, sqlerr.Changed) && (err != nil || string(got) != old[offset:]) {
				s.Errorf("%s: the listed version reads as %q, %v; want the old bytes or the code Changed", name, got, err)
			}
		}
	}
}
