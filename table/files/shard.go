package files

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/internal/logged"
	"github.com/lakesql/lakesql/vector"
)

// Shard is plain data from which another process opens some of a table's files, at the same versions and with the same columns.
// It is for the engine, and not meant for other callers.
type Shard struct {
	// Ref is as it was listed. If the table has a log, that is read again as far as Pin, and must then give the same Version.
	Ref        Ref
	Pin        logPin
	Version    string
	Inference  formats.Inference
	Files      []shardFile
	Partitions []vector.Field
	Columns    []table.Column
}

type shardFile struct {
	sources.Object
	Named      bool
	Partitions []shardPartition
}

type shardPartition struct {
	Name, Key, Text   string
	Null, EscapedNull bool
}

// Sharder divides a table.
type Sharder struct {
	table *fileTable
	// examples are the files that give the table its columns and conventions. Every shard has them.
	examples   []int
	snapshotID string
}

// NewSharder returns nil unless t is made of files that another process can find without being told a secret.
func NewSharder(t table.Table) *Sharder {
	files, ok := t.(*fileTable)
	if !ok || files.listing.sampled && !files.declared {
		return nil
	}
	s, covered := &Sharder{table: files}, map[string]bool{}
	if files.snapshot != nil {
		s.snapshotID = files.listing.snapshotID()
	}
	mounts := slices.Collect(maps.Keys(files.listing.lake.providers.config.Mounts))
	for i := range files.members {
		m := &files.members[i]
		if m.store.Unlisted() || slices.ContainsFunc(mounts, func(prefix string) bool {
			folder, _ := sources.Absolute(prefix) // NewLake has checked it
			return sources.Within(folder, m.URI)
		}) {
			return nil
		} else if files.snapshot != nil {
			continue
		}
		before := len(covered)
		for _, line := range files.Outline(i) {
			covered[line] = true
		}
		if len(covered) > before {
			s.examples = append(s.examples, i)
		}
	}
	return s
}

// Lake returns the location and the options with which the table was found.
func (s *Sharder) Lake() Config { return s.table.listing.lake.Portable() }

// Portable returns what another process can use of the lake's configuration. It is for the engine, and not meant for other callers.
func (l *Lake) Portable() Config {
	return Config{Location: l.root, SourceOptions: l.providers.config.Options, AllowScripts: l.allowScripts}
}

// Shard returns one that has the given objects, and a function that gives their positions in it.
func (s *Sharder) Shard(objects []int) (*Shard, func(object int) int) {
	l := s.table.listing
	shard := &Shard{Ref: l.ref, Columns: s.table.columns, Inference: s.table.inspector.inference}
	if l.snapshot != nil {
		shard.Pin, shard.Version = l.pin, s.snapshotID
		return shard, func(object int) int { return object }
	}
	shard.Ref.Paths, shard.Ref.Hints = nil, nil
	chosen := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.examples, objects))))
	for _, i := range chosen {
		f := shardFile{Object: l.files[i].Object, Named: l.files[i].named}
		for _, p := range l.files[i].partitions {
			f.Partitions = append(f.Partitions, shardPartition{p.name, p.key, p.text, p.null, p.escapedNull})
		}
		shard.Files = append(shard.Files, f)
	}
	for _, c := range l.partitions {
		shard.Partitions = append(shard.Partitions, vector.Field{Name: c.name, Type: c.kind.Type()})
	}
	return shard, func(object int) int { at, _ := slices.BinarySearch(chosen, object); return at }
}

// snapshotID is the same on every machine, unlike a listing's version, which has the device numbers of local files.
func (l *Listing) snapshotID() string {
	parts := []string{l.options.id}
	for i := range l.files {
		parts = append(parts, l.files[i].URI, l.files[i].logged.Version)
	}
	return logged.Digest(parts...)
}

// Open returns the shard's files as a table.
func (s *Shard) Open(ctx context.Context, env formats.Env, lake *Lake) (table.Table, error) {
	l, err := s.list(ctx, env, lake)
	if err != nil {
		return nil, err
	}
	env.Zone = l.zone
	t, err := l.Open(ctx, env)
	if err == nil && !slices.EqualFunc(t.Columns(), s.Columns, func(a, b table.Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }) {
		return nil, sqlerr.New(sqlerr.Changed, "a part of the table has other columns than the whole; declaring them settles that").InFile(l.files[0].URI)
	}
	return t, err
}

func (s *Shard) list(ctx context.Context, env formats.Env, lake *Lake) (*Listing, error) {
	if s.Files == nil {
		l, err := lake.listPinned(ctx, env, s.Ref, s.Pin)
		if err == nil && l.snapshotID() != s.Version {
			return nil, sqlerr.New(sqlerr.Changed, "the files of the table's snapshot have changed since the statement began").InFile(s.Pin.Folder)
		}
		return l, err
	}
	l, err := lake.newListing(s.Ref)
	if err != nil {
		return nil, err
	}
	l.inferred = &s.Inference
	for _, c := range s.Partitions {
		l.partitions = append(l.partitions, partitionColumn{c.Name, strings.ToLower(c.Name), c.Type.Kind})
	}
	for _, shared := range s.Files {
		f := file{named: shared.Named}
		if f.store, err = lake.sources.For(shared.URI); err != nil {
			return nil, err
		} else if f.Object, err = f.store.Adopt(ctx, env.Meter, shared.Object); err != nil {
			return nil, err
		}
		for _, p := range shared.Partitions {
			f.partitions = append(f.partitions, partition{p.Name, p.Key, p.Text, p.Null, p.EscapedNull})
		}
		l.files = append(l.files, f)
	}
	return l, nil
}
