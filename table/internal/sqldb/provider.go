// Package sqldb makes tables of what other SQL databases hold.
package sqldb

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/secret"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
)

// ConnectTimeout bounds the time to reach a server and log in.
const ConnectTimeout = 10 * time.Second

const (
	defaultPatience = 5 * time.Minute
	maxIdleTime     = time.Minute
)

// Driver reaches the servers of some URL schemes.
type Driver struct {
	Schemes []string
	// Dialect is nil if each server must be asked for its own.
	Dialect Dialect
	// Open returns the pool for a database. It does no I/O.
	Open func(Address) (*sql.DB, error)
	// Lent says that the pools belong to the program, and that a URL's host is all of the address.
	Lent bool
}

// Address says where a database is and how to log in.
type Address struct {
	// URL has the database as its path, and the user, sslmode and sslrootcert of the options.
	URL *url.URL
	// Password, if it is given, is read for each new connection.
	Password secret.Variable
	// Values are the engine's typed settings.
	Values []any
}

// Register makes a driver's schemes known to the engine.
func Register(d Driver) {
	options := []string{"stall_timeout"}
	if !d.Lent {
		options = append(options, "username", "password_env", "sslmode", "sslrootcert")
	}
	table.Register(table.Definition{Schemes: d.Schemes, Options: options, New: func(config table.Config) (_ table.Provider, err error) {
		p := &provider{Driver: d, config: config, id: rand.Text(), patience: defaultPatience, servers: map[string]*server{}}
		if text, given := config.Options["stall_timeout"]; given {
			if p.patience, err = time.ParseDuration(text); err != nil || p.patience <= 0 {
				return nil, sqlerr.New(sqlerr.Invalid, "the option stall_timeout takes a duration such as 30s")
			}
		}
		p.password, err = secret.VariableOf(config.Options, "password_env")
		return p, err
	}})
}

type provider struct {
	Driver
	config   table.Config
	id       string
	patience time.Duration
	password secret.Variable

	mu      sync.Mutex
	servers map[string]*server
}

// split divides a location into the URL of a database and the table, if any, that follows it in the path.
func (p *provider) split(location string) (database *url.URL, name string, err error) {
	if database, err = url.Parse(location); err != nil { // its error quotes the password
		return nil, "", sqlerr.New(sqlerr.Invalid, "this is no valid URL; write characters such as @, / and %% in a password as %%XX")
	}
	path := strings.TrimPrefix(database.Path, "/")
	if p.Lent {
		path, name = "", path
	} else {
		path, name, _ = strings.Cut(path, "/")
	}
	database.Path, database.RawPath = when(path != "", "/")+path, ""
	return database, name, nil
}

func (p *provider) serverAt(location string, confine bool) (_ *server, name string, _ error) {
	database, name, err := p.split(location)
	if err != nil {
		return nil, "", err
	}
	key := database.String()
	// The options' credentials go to no other server, and a query string could name one.
	own, _, err := p.split(p.config.Location)
	isOwn := err == nil && own.Scheme == database.Scheme && own.Host == database.Host && own.RawQuery == database.RawQuery
	if confine && (!isOwn || own.String() != key) {
		return nil, "", sqlerr.New(sqlerr.Denied, "the option confine forbids reading outside the location")
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.servers[key] == nil {
		s := &server{shown: sources.Redact(key), patience: p.patience, dialect: p.Dialect}
		s.password, _ = database.User.Password()
		address := Address{URL: database, Values: p.config.Values}
		if isOwn {
			p.applyOptions(&address)
		}
		if s.db, err = p.Open(address); err != nil {
			return nil, "", err
		} else if !p.Lent {
			s.db.SetMaxIdleConns(defaultSplits)
			s.db.SetConnMaxIdleTime(maxIdleTime)
		}
		p.servers[key] = s
	}
	return p.servers[key], name, nil
}

func (p *provider) applyOptions(a *Address) {
	if name := p.config.Options["username"]; name != "" && a.URL.User == nil {
		a.URL.User = url.User(name)
	}
	if _, spelled := a.URL.User.Password(); !spelled {
		a.Password = p.password
	}
	query := a.URL.Query()
	for _, name := range []string{"sslmode", "sslrootcert"} {
		if value := p.config.Options[name]; value != "" && !query.Has(name) {
			query.Set(name, value)
		}
	}
	a.URL.RawQuery = query.Encode()
}

func (p *provider) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for s := range maps.Values(p.servers) {
		if !p.Lent {
			err = errors.Join(err, s.db.Close())
		}
	}
	return err
}

func (p *provider) Names(ctx context.Context, env formats.Env, location string) (names []string, _ error) {
	s, name, err := p.serverAt(location, false)
	if err != nil {
		return nil, naming(err, sources.Redact(location))
	} else if name != "" {
		return nil, sqlerr.New(sqlerr.Invalid, "this location must end with the database, and not with a table").InFile(sources.Redact(location))
	}
	var found []tableName
	err = s.ask(ctx, env.Meter, func(tx *transaction) (err error) {
		found, err = tx.tables(tx.ctx, tx.Tx, "")
		return err
	})
	for _, t := range found {
		names = append(names, t.String())
	}
	slices.Sort(names)
	return names, naming(err, s.shown)
}

// Snapshot gives a version only under max_staleness, and then a random one that lasts that long.
// Whatever is cached under it was read after it was made, so no row is older than allowed.
func (p *provider) Snapshot(ctx context.Context, env formats.Env, ref table.Ref) (table.Snapshot, error) {
	s, inPath, err := p.serverAt(ref.Location, ref.Confine)
	if err != nil {
		return nil, naming(err, sources.Redact(ref.Location))
	}
	wanted, err := readOptions(ref, inPath)
	if err != nil {
		return nil, naming(err, s.shown)
	}
	mayReuse := ref.MaxStaleness > 0 && env.Cache != nil
	key := cache.Key{Kind: "database", ID: fmt.Sprintf("%s %p %#v %v", p.id, s, wanted, ref.Columns)}
	if mayReuse {
		if kept, ok := env.Cache.Get(key); ok && time.Since(kept.(*relation).taken) < ref.MaxStaleness {
			return kept.(*relation), nil
		}
	}
	r := &relation{server: s, taken: time.Now(), shown: s.shown + "/" + cmp.Or(wanted.table, "(query)")}
	if err := s.ask(ctx, env.Meter, func(tx *transaction) error { return r.describe(tx, wanted, ref.Columns) }); err != nil {
		return nil, naming(err, r.shown)
	}
	if mayReuse {
		r.version = rand.Text()
		env.Cache.Put(key, r, int64(len(key.ID)+columnBytes*len(r.columns)))
	}
	return r, nil
}
