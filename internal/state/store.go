package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// Grace is how long a file outlives the last manifest that names it. A writer gives up after half of it.
const Grace = time.Hour

// The underscores keep both folders out of every listing of data.
const (
	manifestFolder = "_manifests"
	dataFolder     = "_data"
)

// Holds reports whether a URI is that of a file of the state at root.
func Holds(root, uri string) bool {
	return sources.Within(sources.Child(root, manifestFolder), uri) || sources.Within(sources.Child(root, dataFolder), uri)
}

// Store is the state at one location, or in memory. It is safe for concurrent use.
type Store struct {
	root    string
	objects *sources.Store // nil in memory
	now     func() time.Time

	mu      sync.Mutex
	current *Manifest
	// checked is when current was last known to be the newest.
	checked, collected time.Time

	committing chan struct{}
}

// InMemory returns an empty store that lasts as long as its process.
func InMemory() *Store { return At(nil, "") }

// At returns the store in a folder. It reads nothing yet.
func At(objects *sources.Store, root string) *Store {
	// Without its monotonic reading, the clock also counts the time for which the machine was suspended.
	return &Store{root: root, objects: objects, now: func() time.Time { return time.Now().Round(0) }, current: &Manifest{}, committing: make(chan struct{}, 1)}
}

// Durable reports whether the store has a location.
func (s *Store) Durable() bool { return s.objects != nil }

func (s *Store) uri(folder, name string) string {
	return sources.Child(sources.Child(s.root, folder), name)
}

func (s *Store) manifestURI(number int64) string {
	return s.uri(manifestFolder, fmt.Sprintf("%020d.json", number))
}

func manifestNumber(name string) (int64, bool) {
	digits, isJSON := strings.CutSuffix(name, ".json")
	number, err := strconv.ParseInt(digits, 10, 64)
	return number, isJSON && err == nil && len(digits) == 20
}

// Current returns the newest manifest. Asking whether the next one exists is enough if the
// last look was recent, since none is removed before Grace has passed.
func (s *Store) Current(ctx context.Context, m *meter.Meter) (*Manifest, error) {
	s.mu.Lock()
	known, checked, started := s.current, s.checked, s.now()
	s.mu.Unlock()
	if !s.Durable() {
		return known, nil
	}
	if started.Sub(checked).Abs() < Grace/4 {
		if _, err := s.objects.Stat(ctx, m, s.manifestURI(known.Number+1)); sqlerr.Is(err, sqlerr.NotFound) {
			return s.adopt(known, started), nil
		}
	}
	for attempt := 0; ; attempt++ {
		names, err := s.list(ctx, m, manifestFolder)
		if err != nil {
			return nil, err
		}
		var newest int64
		for _, name := range names {
			if number, ok := manifestNumber(name); ok {
				newest = max(newest, number)
			}
		}
		if newest == known.Number {
			return s.adopt(known, started), nil
		} else if newest < known.Number {
			return nil, sqlerr.New(sqlerr.Changed, "the state was removed or rolled back while it was open; open it again").InFile(s.manifestURI(known.Number))
		}
		found, err := s.readManifest(ctx, m, newest)
		if err == nil {
			return s.adopt(found, started), nil
		} else if !sqlerr.Is(err, sqlerr.NotFound) || attempt == 3 {
			return nil, err
		}
	}
}

func (s *Store) adopt(m *Manifest, asOf time.Time) *Manifest {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m.Number >= s.current.Number {
		s.current, s.checked = m, asOf
	}
	return s.current
}

func (s *Store) list(ctx context.Context, m *meter.Meter, folder string) ([]string, error) {
	page, err := s.objects.List(ctx, m, sources.ListRequest{Folder: sources.Child(s.root, folder)})
	names := make([]string, len(page.Entries))
	for i, entry := range page.Entries {
		names[i] = entry.Name
	}
	slices.Sort(names)
	return names, err
}

func (s *Store) readManifest(ctx context.Context, m *meter.Meter, number int64) (*Manifest, error) {
	data, err := s.read(ctx, m, s.manifestURI(number))
	if err != nil {
		return nil, err
	}
	manifest, damage := decode(data, number)
	if damage != nil {
		return nil, damage.InFile(s.manifestURI(number))
	}
	return manifest, nil
}

const (
	maxFileBytes = 1 << 30
	// maxManifestBytes keeps a commit from making a state that nobody can open.
	maxManifestBytes = maxFileBytes / 4
)

// read tries again if the object seems to change, as a local one does when its writer removes its temporary name.
func (s *Store) read(ctx context.Context, m *meter.Meter, uri string) (data []byte, err error) {
	for range 3 {
		var entry sources.Entry
		if entry, err = s.objects.Stat(ctx, m, uri); err != nil {
			return nil, err
		} else if entry.Size > maxFileBytes {
			return nil, sqlerr.New(sqlerr.BadData, "the file is larger than any that lakesql writes").InFile(uri)
		}
		in := s.objects.Input(m, entry.Object)
		data = make([]byte, entry.Size)
		err = in.ReadRanges(ctx, formats.Range{Data: data})
		if in.Close(); !sqlerr.Is(err, sqlerr.Changed) {
			break
		}
	}
	return data, err
}

// ErrUnchanged, from the function given to Commit, says that there is nothing to commit.
var ErrUnchanged = errors.New("the state needs no change")

// Commit applies change to a copy of the newest manifest and makes that the next, starting again if another writer
// came first. change may set an entry's fields, but must replace, and not alter, the slices and maps in them.
func (s *Store) Commit(ctx context.Context, m *meter.Meter, change func(*Manifest) error) error {
	select {
	case s.committing <- struct{}{}:
		defer func() { <-s.committing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		started := s.now()
		base, err := s.Current(ctx, m)
		if err != nil {
			return err
		}
		next := &Manifest{Number: base.Number + 1, Commit: rand.Text(), Time: started.UTC(), Entries: slices.Clone(base.Entries), Access: base.Access.Clone()}
		next.Dashboards = slices.Clone(base.Dashboards)
		if err := change(next); errors.Is(err, ErrUnchanged) {
			return nil
		} else if err != nil {
			return err
		}
		if s.Durable() {
			if err = s.publish(ctx, m, base, next); sqlerr.Is(err, sqlerr.Exists) {
				time.Sleep(mathrand.N(pause))
				continue
			} else if err != nil {
				return err
			}
		}
		s.adopt(next, started)
		return nil
	}
}

var errStalled = sqlerr.New(sqlerr.IO, "the write took so long that its files may have been cleaned up; run it again")

func (s *Store) publish(ctx context.Context, m *meter.Meter, base, next *Manifest) error {
	before, after := base.fileNames(), next.fileNames()
	next.Retired = map[string]time.Time{}
	maps.Copy(next.Retired, base.Retired)
	maps.DeleteFunc(next.Retired, func(name string, at time.Time) bool {
		aged, _ := agesFrom(name) // until a file is old, only this list tells that it is not waiting for its commit
		return next.Time.Sub(at) > Grace && next.Time.Sub(aged) > Grace
	})
	for name := range before {
		if !after[name] {
			next.Retired[name] = next.Time
		}
	}
	data, err := next.encode()
	if err != nil {
		return err
	}
	if len(data) > maxManifestBytes {
		return sqlerr.New(sqlerr.Limit, "the state's manifest would pass the limit of %d MiB; write fewer segments, or OPTIMIZE the tables that have many", maxManifestBytes>>20)
	}
	deadline := next.Time.Add(Grace / 2)
	for name := range after {
		if aged, ok := agesFrom(name); ok && !before[name] && aged.Add(Grace/2).Before(deadline) {
			deadline = aged.Add(Grace / 2)
		}
	}
	if s.now().After(deadline) {
		return errStalled
	}
	err = s.objects.Create(ctx, m, s.manifestURI(next.Number), data)
	if sqlerr.Is(err, sqlerr.Exists) {
		winner, readErr := s.readManifest(ctx, m, next.Number)
		if readErr != nil {
			return inDoubt(readErr)
		} else if winner.Commit != next.Commit {
			return err
		}
		return nil
	} else if err != nil && !s.objects.Remote() { // no request can still be on its way
		if _, absent := s.objects.Stat(context.WithoutCancel(ctx), m, s.manifestURI(next.Number)); sqlerr.Is(absent, sqlerr.NotFound) {
			return err
		}
	}
	return inDoubt(err)
}

type doubt struct{ error }

func (d doubt) Unwrap() error { return d.error }

// inDoubt marks an error after which the manifest may be there all the same. It keeps nil.
func inDoubt(err error) error {
	if err == nil {
		return nil
	}
	explained := *sqlerr.From(err, sqlerr.IO)
	explained.Message += "; the change may have been made all the same"
	if explained.Code == sqlerr.Changed { // which would have the statement run again
		explained.Code = sqlerr.IO
	}
	return doubt{&explained}
}

// MayHaveCommitted reports whether an error of Commit leaves open that the change was made.
func MayHaveCommitted(err error) bool {
	_, ok := errors.AsType[doubt](err)
	return ok
}

// NewID returns an ID for an entry.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

const (
	stampLayout = "20060102T150405Z"
	// rowsPrefix starts the name of a stored table's segment. Clean-up in format version 1 takes such a file for somebody else's.
	rowsPrefix = "rows-"
	// rowsLease is how much longer than another file a segment may wait for its commit, since one statement may write for hours.
	rowsLease = 24 * time.Hour
)

func (s *Store) newName(extension string) string {
	return s.now().UTC().Format(stampLayout) + "-" + NewID() + extension
}

// agesFrom returns the time from which a data file, or the hidden file that was to become it, counts as waiting for its commit.
func agesFrom(name string) (_ time.Time, ours bool) {
	name, isRows := strings.CutPrefix(strings.TrimPrefix(name, "."), rowsPrefix)
	stamp, _, _ := strings.Cut(name, "-")
	at, err := time.Parse(stampLayout, stamp)
	if isRows {
		at = at.Add(rowsLease)
	}
	return at, err == nil
}

// Put stores a data file, which counts once a commit names it. It keeps data.
func (s *Store) Put(ctx context.Context, m *meter.Meter, extension string, data []byte, rows int64) (File, error) {
	f := File{Name: s.newName(extension), Size: int64(len(data)), Checksum: checksum(data), Rows: rows}
	if !s.Durable() {
		f.data = data
		return f, nil
	}
	if err := s.objects.Create(ctx, m, s.URI(f), data); !sqlerr.Is(err, sqlerr.Exists) { // only a retry can have used the name
		return f, err
	}
	return f, nil
}

// URI returns where a data file is.
func (s *Store) URI(f File) string { return s.uri(dataFolder, f.Name) }

// Get returns a data file, which the caller must not change. One that is missing or altered gives sqlerr.BadData.
func (s *Store) Get(ctx context.Context, m *meter.Meter, f File) ([]byte, error) {
	if !s.Durable() {
		return f.data, nil
	}
	data, err := s.read(ctx, m, s.URI(f))
	if sqlerr.Is(err, sqlerr.NotFound) || err == nil && (int64(len(data)) != f.Size || checksum(data) != f.Checksum) {
		return nil, sqlerr.New(sqlerr.BadData, "the file is missing or damaged").InFile(s.URI(f))
	}
	return data, err
}
