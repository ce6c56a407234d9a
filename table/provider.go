package table

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/vector"
)

// Provider serves tables that are not made of files, such as those of a database or a stream.
// It is safe for concurrent use. One that is also an io.Closer is closed with its engine.
type Provider interface {
	// Names returns, sorted, the tables at a location.
	Names(ctx context.Context, env formats.Env, location string) ([]string, error)
	// Snapshot fixes what a statement will read of a table. It is all that a cached result needs.
	Snapshot(ctx context.Context, env formats.Env, ref Ref) (Snapshot, error)
}

// Snapshot is a table that has yet to be opened.
type Snapshot interface {
	// Version is that of the table that Open returns.
	Version() string
	Open(ctx context.Context, env formats.Env) (Table, error)
}

// Ref names a table of a Provider.
type Ref struct {
	// Location is a URL as the user wrote it. It may hold a secret, so errors show it through sources.Redact.
	Location string
	// Name is one of Provider.Names at Location, in any case. It is empty if Location and Options say which table is meant.
	Name string
	// Options are those of read(...) or of the table's declaration. The provider refuses any that it does not know.
	Options formats.Options
	// Columns, if set, were declared.
	Columns []vector.Field
	// MaxStaleness is how old the rows may be.
	MaxStaleness time.Duration
	// Confine says that Location has been checked to lie in the lake, and that the options may lead to no table outside Names.
	Confine bool
	// Thorough says that inferred columns have proved wrong, so they must now come from all the rows.
	Thorough bool
	// NamesColumns says that the statement has no * or the like, so a column that inference missed does it no harm.
	NamesColumns bool
}

// Config is what a Provider is made from. A DSN has one provider for each Definition, and so has each connection.
type Config struct {
	// Config holds all the source options of the DSN or connection, those of other providers and sources among them.
	sources.Config
	// Location is that of the DSN or connection. A secret that the options name is for the server there.
	Location string
}

// Definition introduces a Provider to the engine.
type Definition struct {
	// Schemes are the URL schemes that it serves, in lower case.
	Schemes []string
	// Options are the names of the DSN and connection options that it reads. Others may read the same.
	Options []string
	// New checks those options and returns the provider. It does no I/O.
	New func(Config) (Provider, error)
}

var registry struct {
	sync.RWMutex
	definitions []Definition
}

// Register adds a provider. Call it from an init function; it panics if a scheme is taken.
func Register(d Definition) {
	registry.Lock()
	defer registry.Unlock()
	for _, other := range registry.definitions {
		if slices.ContainsFunc(d.Schemes, func(scheme string) bool { return slices.Contains(other.Schemes, scheme) }) {
			panic("table: Register called twice for a scheme of " + d.Schemes[0])
		}
	}
	registry.definitions = append(registry.definitions, d)
}

// Registered returns the providers in the order of their registration. The caller must not change the slice.
func Registered() []Definition {
	registry.RLock()
	defer registry.RUnlock()
	return registry.definitions
}
