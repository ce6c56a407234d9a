package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

func init() {
	sources.Register(sources.Definition{
		Schemes: []string{"mem"},
		New:     func(sources.Config) (sources.InputSource, error) { return &memory, nil },
	})
}

// memoryStore holds contents by URI.
type memoryStore struct{ objects sync.Map }

var memory memoryStore

type object struct {
	sources.Object
	data []byte
}

// put gives each content its own version, which is all that the cache needs in order never to be stale.
func (m *memoryStore) put(uri string, data []byte) {
	version := fmt.Sprintf("%x", sha256.Sum256(data))
	m.objects.Store(uri, object{sources.Object{URI: uri, Size: int64(len(data)), Version: version}, data})
}

// Remote is true of a store that has no real folders, as well as of a slow one.
func (*memoryStore) Remote() bool { return true }

func (m *memoryStore) Stat(_ context.Context, uri string) (sources.Entry, error) {
	if found, ok := m.objects.Load(uri); ok {
		return sources.Entry{Object: found.(object).Object}, nil
	}
	return sources.Entry{}, sqlerr.New(sqlerr.NotFound, "there is no such object")
}

func (m *memoryStore) List(_ context.Context, req sources.ListRequest) (page sources.Page, _ error) {
	seen := map[string]bool{}
	for uri, found := range m.objects.Range {
		path, below := strings.CutPrefix(uri.(string), req.Folder+"/")
		name, _, nested := strings.Cut(path, "/")
		if below && !nested {
			page.Entries = append(page.Entries, sources.Entry{Name: name, Object: found.(object).Object})
		} else if below && !seen[name] {
			page.Entries, seen[name] = append(page.Entries, sources.Entry{Name: name, Folder: true}), true
		}
	}
	return page, nil
}

func (m *memoryStore) Open(listed sources.Object) (sources.Reader, error) {
	if found, ok := m.objects.Load(listed.URI); ok && found.(object).Version == listed.Version {
		return found.(object), nil
	}
	return nil, sqlerr.New(sqlerr.Changed, "the object changed after it was listed")
}

func (o object) Range(_ context.Context, offset, length int64) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(o.data[offset : offset+length])), nil
}

func (object) Close() error { return nil }
