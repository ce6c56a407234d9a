// Package engine takes a statement from text to batches of rows. The driver and the command are thin layers over it.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/engine/internal/cluster"
	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/files"
)

// Config describes an engine.
type Config struct {
	// Location is a path or URL. Empty means the working directory.
	Location string
	// Options are those of a DSN.
	Options map[string]string
	// Mounts serve the URLs under each prefix from a file system.
	Mounts map[string]fs.FS
	// SourceConfigs are typed settings for sources, such as an aws.Config.
	SourceConfigs []any
	// Init holds SQL that runs once, before the first session starts and before confine and read_only apply.
	Init []string
	// AdminPassword is that of the user admin on connections to a server. If it is empty, admin cannot log in.
	AdminPassword string
	// Logger and Clock may be nil.
	Logger *slog.Logger
	Clock  func() time.Time
}

// Engine is a lake with a catalog, a cache and a memory budget. It is safe for concurrent use.
type Engine struct {
	options       options
	lake          *files.Lake
	catalog       *catalog.Catalog
	cache         *cache.Cache
	budget        *meter.Budget
	pool          *exec.Pool
	flights       flights
	stateRoot     string
	adminPassword *access.Password
	started       time.Time
	sessions      sessions
	history       history
	shares        shares
	stalls        stalls
	// places has an element for each statement that runs. It is nil if any number may.
	places      chan struct{}
	connections connections
	maintainer  maintainer
	// cluster is nil without the option spark, and sharedStorage without spark_storage.
	cluster       *cluster.Cluster
	sharedStorage *sources.Store
	logger        *slog.Logger
	clock         func() time.Time

	initMu sync.Mutex
	// The statements of init before initDone in init[initAt] have succeeded, and defaults holds what they SET.
	init             []string
	initAt, initDone int
	defaults         settings
}

// Open checks the configuration. It reads no data.
func Open(config Config) (*Engine, error) {
	o, err := parseOptions(config.Options)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		options: o, cache: cache.New(o.cacheSize), budget: meter.NewBudget(o.memory), pool: exec.NewPool(o.threads),
		logger: config.Logger, clock: config.Clock, init: config.Init, defaults: o.settings, started: time.Now(),
	}
	e.budget.OnShortage(func(asker *meter.Memory) bool { return e.stalls.reclaim(e.budget, asker) })
	if o.maxRunning > 0 {
		e.places = make(chan struct{}, o.maxRunning)
	}
	if config.AdminPassword != "" {
		if e.adminPassword, err = access.NewPassword(config.AdminPassword, true); err != nil {
			return nil, err
		}
	}
	e.maintainer.engine, e.connections.base = e, files.Config{
		Location: config.Location, SourceOptions: o.source, Mounts: config.Mounts, Logger: config.Logger,
		AllowScripts: o.javascript, SourceConfigs: append([]any{sources.TempDir(o.tempDir)}, config.SourceConfigs...),
	}
	if e.lake, err = files.NewLake(e.connections.base); err != nil {
		return nil, err
	}
	if e.connections.base.Location, err = sources.Absolute(config.Location); err != nil {
		return nil, err
	}
	store, err := e.openState()
	if err == nil {
		err = e.openCluster(config.Options["memory"] != "")
	}
	if err != nil {
		return nil, err
	}
	e.catalog = catalog.New(store, o.memory, planner.Parse)
	if e.clock == nil {
		e.clock = time.Now
	}
	return e, nil
}

func (e *Engine) openState() (_ *state.Store, err error) {
	if e.options.state == "" {
		return state.InMemory(), nil
	}
	if e.stateRoot, err = sources.Absolute(e.options.state); err != nil {
		return nil, err
	}
	objects, err := e.lake.StoreOf(e.stateRoot)
	if err != nil {
		return nil, err
	} else if !objects.Writable() {
		return nil, sqlerr.New(sqlerr.Invalid, "the option state takes a local folder or an S3 URL")
	}
	return state.At(objects, e.stateRoot), nil
}

// Close lets background refreshes finish for a few seconds, and releases the engine's connections to its sources.
func (e *Engine) Close() error {
	if e.maintainer.close(); e.cluster != nil {
		defer e.cluster.Close()
	}
	return errors.Join(e.lake.Close(), e.connections.close())
}

// NewSession starts a session as the user that the option user names, or else as admin. It must be closed.
func (e *Engine) NewSession(ctx context.Context) (*Session, error) {
	credential, err := e.Credential(ctx, cmp.Or(e.options.user, access.Admin))
	if err != nil {
		return nil, err
	} else if !credential.known {
		return nil, sqlerr.New(sqlerr.Denied, "the option user names %q, and there is no such user", e.options.user)
	}
	return e.Connect(ctx, Client{Credential: credential})
}

// runInit returns the settings that sessions start with. If a statement of Init fails, the next call goes on from there.
func (e *Engine) runInit(ctx context.Context) (settings, error) {
	e.initMu.Lock()
	defer e.initMu.Unlock()
	for ; e.initAt < len(e.init); e.initAt, e.initDone = e.initAt+1, 0 {
		s := e.ownSession(e.defaults)
		s.trusted = true
		script, err := s.Prepare(e.init[e.initAt])
		for err == nil && e.initDone < script.Len() {
			if _, err = s.Exec(ctx, script, e.initDone, nil); err == nil {
				e.defaults, e.initDone = s.settings, e.initDone+1
			}
		}
		if err != nil {
			return settings{}, e.blameInit(err)
		}
	}
	return e.defaults, nil
}

// blameInit says whose line and column an error has, since it reaches a caller who has just sent other SQL.
func (e *Engine) blameInit(err error) error {
	blamed, script := *sqlerr.From(err, sqlerr.Invalid), "the init script"
	if len(e.init) > 1 {
		script = fmt.Sprint("init script ", e.initAt+1)
	}
	blamed.Message = "in " + script + ": " + blamed.Message
	return &blamed
}

// ownSession returns a session of admin's that nobody else can see.
func (e *Engine) ownSession(s settings) *Session {
	return &Session{engine: e, userName: access.Admin, settings: s, defaults: e.options.settings, activity: activity{database: database}}
}
