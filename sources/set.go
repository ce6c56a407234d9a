package sources

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/lakesql/lakesql/sqlerr"
)

// Set holds the sources of one engine. It is safe for concurrent use.
type Set struct {
	config Config
	local  *Store
	mounts []mountPoint // longest prefix first

	mu     sync.Mutex
	stores map[*Definition]*Store
}

type mountPoint struct {
	prefix string
	store  *Store
}

// NewSet checks the configuration. It does no I/O.
func NewSet(config Config) (*Set, error) {
	config.Options = maps.Clone(config.Options)
	s := &Set{config: config, local: &Store{source: local{}}, stores: map[*Definition]*Store{}}
	for prefix, fsys := range config.Mounts {
		uri, err := Absolute(prefix)
		if err != nil {
			return nil, err
		}
		if fsys == nil {
			return nil, sqlerr.New(sqlerr.Invalid, "the mount %s has no file system", Redact(prefix))
		}
		s.mounts = append(s.mounts, mountPoint{uri, &Store{source: mount{uri, fsys}}})
	}
	slices.SortFunc(s.mounts, func(a, b mountPoint) int { return cmp.Compare(len(b.prefix), len(a.prefix)) })
	for _, name := range slices.Sorted(maps.Keys(config.Options)) {
		d := findDefinition(func(d *Definition) bool { return slices.Contains(d.Options, name) })
		if d == nil {
			return nil, sqlerr.New(sqlerr.Invalid, "unknown option %q", name)
		}
		if _, err := s.storeOf(d); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// optIn has, by scheme, the packages here that package driver does not link.
var optIn = map[string]string{
	"gs": "gcs", "gcs": "gcs", "hdfs": "hdfs",
	"az": "azure", "azure": "azure", "abfs": "azure", "abfss": "azure", "wasb": "azure", "wasbs": "azure",
}

// For returns the store that serves a URI.
func (s *Set) For(uri string) (*Store, error) {
	for _, m := range s.mounts {
		if Within(m.prefix, uri) {
			return m.store, nil
		}
	}
	scheme, _ := splitScheme(uri)
	if scheme = cmp.Or(placelessScheme(uri), scheme); scheme == "" {
		return s.local, nil
	}
	d := findDefinition(func(d *Definition) bool { return slices.Contains(d.Schemes, scheme) })
	if d == nil && uri == "-" {
		return nil, sqlerr.New(sqlerr.Unsupported, "this program does not read standard input, since it does not import driver/all; a file of that name is './-'")
	} else if name := optIn[scheme]; d == nil && name != "" {
		return nil, sqlerr.New(sqlerr.Unsupported, `this program does not read %s://, since it lacks: import _ "github.com/lakesql/lakesql/sources/%s"`, scheme, name).InFile(Redact(uri))
	} else if d == nil {
		return nil, sqlerr.New(sqlerr.Unsupported, "no source or mount serves %s://", scheme).InFile(Redact(uri))
	}
	return s.storeOf(d)
}

func (s *Set) storeOf(d *Definition) (*Store, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stores[d] == nil {
		source, err := d.New(s.config)
		if err != nil {
			return nil, sqlerr.From(err, sqlerr.Invalid)
		}
		s.stores[d] = &Store{source: source, logger: s.config.Logger}
	}
	return s.stores[d], nil
}

// Close releases the sources' connections.
func (s *Set) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, store := range s.stores {
		if closer, ok := store.source.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	if err != nil {
		return sqlerr.From(err, sqlerr.IO)
	}
	return nil
}
