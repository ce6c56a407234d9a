// Package files makes one table of many files, in any formats and on any sources.
//
// A statement first lists a table, which fixes its objects and their versions
// and is all that a cached result needs. Opening the listing then reads each
// file's layout and merges their columns. A URL that a table.Provider serves goes to that instead.
package files

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sources"
	_ "github.com/lakesql/lakesql/sources/s3" // every lake reads S3
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// Config says where a lake is and how to reach it.
type Config struct {
	// Location is a path or URL. Empty means the working directory.
	Location string
	// SourceOptions are the DSN options for which IsSourceOption is true.
	SourceOptions map[string]string
	// Mounts serve the URLs under each prefix from a file system.
	Mounts map[string]fs.FS
	// SourceConfigs are typed settings for sources, such as an aws.Config.
	SourceConfigs []any
	// AllowScripts lets a table have the option script, whose code a format runs.
	AllowScripts bool
	// Logger may be nil.
	Logger *slog.Logger
}

// Lake finds the tables at a location. It is safe for concurrent use.
type Lake struct {
	root         string
	store        *sources.Store // serves root, unless provider does
	provider     table.Provider
	providers    *providers
	sources      *sources.Set
	allowScripts bool
	// epoch is part of the key of every reusable listing. It moves on when an
	// object turns out to have changed, so that a restarted statement lists afresh.
	epoch atomic.Int64
}

// epochs numbers the epochs of all lakes, which may share a cache but not their mounts or credentials.
var epochs atomic.Int64

// NewLake checks the configuration. It reads nothing.
func NewLake(config Config) (*Lake, error) {
	root, err := sources.Absolute(config.Location)
	if err != nil {
		return nil, err
	}
	shared := sources.Config{Options: config.SourceOptions, Mounts: config.Mounts, Values: config.SourceConfigs, Logger: config.Logger}
	l := &Lake{root: root, allowScripts: config.AllowScripts}
	l.providers = &providers{config: table.Config{Config: shared, Location: root}, made: map[int]table.Provider{}}
	if l.sources, err = sources.NewSet(forSources(shared)); err != nil {
		return nil, err
	}
	if l.provider, err = l.providers.of(root); err == nil && l.provider == nil {
		l.store, err = l.sources.For(root)
	}
	if err != nil {
		return nil, err
	}
	l.epoch.Store(epochs.Add(1))
	return l, nil
}

// Close releases the lake's connections.
func (l *Lake) Close() error { return errors.Join(l.sources.Close(), l.providers.close()) }

// noticeChange returns err, having dropped the reusable listings if it shows them to be wrong.
func (l *Lake) noticeChange(err error) error {
	if err != nil && sqlerr.Is(err, sqlerr.Changed) {
		l.epoch.Store(epochs.Add(1))
	}
	return err
}

// Tables returns the names of the tables directly under the location, sorted.
func (l *Lake) Tables(ctx context.Context, env formats.Env, maxStaleness time.Duration) ([]string, error) {
	if l.provider != nil {
		return l.provider.Names(ctx, env, l.root)
	}
	d, err := browser{l, l.store, env, maxStaleness}.directory(ctx, false)
	if err != nil {
		return nil, err
	}
	return d.names(), nil
}

// Ping checks that the location can be listed. In a store without real folders, an empty one cannot be told from none.
func (l *Lake) Ping(ctx context.Context, env formats.Env) error {
	if l.provider == nil && !l.store.Remote() {
		if _, err := l.store.Stat(ctx, env.Meter, l.root); err != nil {
			return err
		}
	}
	_, err := l.Tables(ctx, env, 0)
	return err
}

// Ref says which files make a table. Either Name or Paths is set.
type Ref struct {
	// Name is a table directly under the location.
	Name string
	// Paths are files, folders, globs or URLs, relative to the location.
	Paths []string
	// Options holds format, the options of this package and those of the format.
	Options formats.Options
	// Columns, if set, are the table's, in place of those of its files. Such a table may have no files.
	Columns []vector.Field
	// Register, if set, chooses among the files at Paths.
	Register *Register
	// Hints are conditions that every wanted row passes.
	Hints []Hint
	// Zone is the statement's time zone, in which hints and folder names without one are read. Nil means UTC.
	Zone *time.Location
	// MaxStaleness is how old a reused listing may be.
	MaxStaleness time.Duration
	// Confine refuses anything outside the location.
	Confine bool
	// Fenced refuses a symbolic link that leads out of the table's own folder, and a table of the location that is itself one.
	Fenced bool
	// Brief has formats infer columns from a sample, however small the files are.
	Brief bool
	// Sample says that the first few rows will do, so the columns are taken from
	// the first files alone. Scanning a later one that does not fit them fails with sqlerr.Changed.
	Sample bool
	// Thorough makes formats that infer their columns read every file whole to do so.
	Thorough bool
	// NamesColumns says that the statement has no * or the like, so a column that inference missed does it no harm.
	NamesColumns bool
}

// Hint is a condition on one column, which lets a listing pass over partition folders.
type Hint struct {
	Column string
	// Predicate has values typed as the SQL wrote them. Its Column is not read.
	Predicate predicate.Expr
}

// StoreOf returns the store that serves a URI with the lake's options.
func (l *Lake) StoreOf(uri string) (*sources.Store, error) { return l.sources.For(uri) }
