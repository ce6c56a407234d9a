package files

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
)

// providers holds a lake's table.Provider for each definition that has been used, by its place in the registry.
type providers struct {
	config table.Config
	mu     sync.Mutex
	made   map[int]table.Provider
}

// OptionNames returns the options that sources and providers read.
func OptionNames() []string {
	names := sources.OptionNames()
	for _, d := range table.Registered() {
		names = append(names, d.Options...)
	}
	return names
}

// IsSourceOption reports whether a source or a provider reads the named DSN option.
func IsSourceOption(name string) bool { return slices.Contains(OptionNames(), name) }

// forSources returns the configuration without the options that only providers read.
func forSources(config sources.Config) sources.Config {
	config.Options = maps.Clone(config.Options)
	maps.DeleteFunc(config.Options, func(name, _ string) bool { return !sources.IsOption(name) && IsSourceOption(name) })
	return config
}

// of returns the provider that serves a URL, or nil if it names files.
func (p *providers) of(location string) (_ table.Provider, err error) {
	scheme, _, isURL := strings.Cut(location, "://")
	definitions := table.Registered()
	at := slices.IndexFunc(definitions, func(d table.Definition) bool { return isURL && slices.Contains(d.Schemes, strings.ToLower(scheme)) })
	if at < 0 {
		return nil, nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.made[at] == nil {
		made, err := definitions[at].New(p.config)
		if err != nil {
			return nil, sqlerr.From(err, sqlerr.Invalid)
		}
		p.made[at] = made
	}
	return p.made[at], nil
}

func (p *providers) close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, provider := range p.made {
		if closer, ok := provider.(io.Closer); ok {
			err = errors.Join(err, closer.Close())
		}
	}
	return err
}

// listProvided returns the listing of a table that a provider serves, or nil if ref names files.
func (l *Lake) listProvided(ctx context.Context, env formats.Env, ref Ref) (*Listing, error) {
	wanted := table.Ref{
		Location: l.root, Name: ref.Name, Options: ref.Options, Columns: ref.Columns,
		MaxStaleness: ref.MaxStaleness, Confine: ref.Confine, Thorough: ref.Thorough, NamesColumns: ref.NamesColumns,
	}
	var provider table.Provider
	if len(ref.Paths) == 0 {
		provider = l.provider
	}
	for _, path := range ref.Paths {
		if !strings.Contains(path, "://") && l.provider == nil {
			continue
		}
		uri, err := sources.Locate(l.root, path)
		if err == nil {
			provider, err = l.providers.of(uri)
		}
		switch wanted.Location = uri; {
		case err != nil:
			return nil, err
		case provider != nil && ref.Confine && !sources.Within(l.root, uri):
			return nil, outside(uri)
		case provider != nil && len(ref.Paths) > 1:
			return nil, sqlerr.New(sqlerr.Invalid, "only files can be in a list of paths; use UNION ALL").InFile(sources.Redact(uri))
		}
	}
	if provider == nil {
		return nil, nil
	}
	snapshot, err := provider.Snapshot(ctx, env, wanted)
	if err != nil {
		return nil, err
	}
	return &Listing{lake: l, provided: snapshot, version: snapshot.Version()}, nil
}
