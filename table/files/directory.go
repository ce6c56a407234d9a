package files

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// directory names the tables directly under a lake's location. It is immutable.
type directory struct {
	tables  map[string][]namedEntry // by lower-case name
	kept    bool                    // in the cache
	missing bool                    // nothing is at the location, not even an empty folder
}

type namedEntry struct {
	table string
	sources.Entry
}

// findTable returns a table's file or folder. Only a name that is found is taken
// on trust from the folder's version, since some network file systems never change it.
func (b browser) findTable(ctx context.Context, name string) (sources.Entry, error) {
	d, err := b.directory(ctx, true)
	if err != nil {
		return sources.Entry{}, err
	}
	entry, err := d.find(name)
	if err == nil || !d.kept {
		return entry, err
	}
	if d, err = b.directory(ctx, false); err != nil {
		return sources.Entry{}, err
	}
	return d.find(name)
}

// directory lists the location. If trusting, it need not when the folder's own version is the same as before.
func (b browser) directory(ctx context.Context, trusting bool) (*directory, error) {
	root := b.lake.root
	var self sources.Entry
	var err error
	if !b.store.Remote() {
		if self, err = b.stat(ctx, root); err != nil {
			return nil, err
		}
	}
	key := cache.Key{Kind: "files.directory", ID: self.Version + root}
	if kept, ok := b.env.Cache.Get(key); ok && trusting {
		return kept.(*directory), nil
	}
	versioned := self.Folder && self.Version != ""
	if versioned {
		b.maxStaleness = 0 // older names must not be kept under this version
	}
	page, size, err := sized(b.list(ctx, sources.ListRequest{Folder: root}))
	if err == nil && len(page.Entries) == 0 && b.store.Remote() {
		self, err = b.stat(ctx, root)
	}
	if err != nil {
		return nil, err
	}
	log, err := b.logIn(ctx, root, page.Entries)
	if err != nil {
		return nil, err
	}
	d := &directory{tables: map[string][]namedEntry{}, missing: len(page.Entries) == 0 && self.URI == "" && !self.Folder}
	if self.URI != "" && !self.Folder || log != "" || slices.ContainsFunc(page.Entries, isPartitionFolder) {
		_, name := formatByName(baseName(cmp.Or(self.URI, root))) // root may hold a secret
		d.add(name, sources.Entry{Object: sources.Object{URI: root}, Folder: len(page.Entries) > 0, NeedsStat: true})
	} else {
		for _, entry := range page.Entries {
			entry.URI = sources.Child(root, entry.Name)
			format, name := formatByName(entry.Name)
			if !isHidden(entry.Name, entry.Folder) && (format != nil || entry.Folder || entry.Link && b.isFolder(ctx, entry.URI)) {
				d.add(name, entry)
			}
			versioned = versioned && (format != nil || !entry.Link) // its target can change unseen
		}
	}
	if d.kept = versioned && b.env.Cache != nil; d.kept {
		b.env.Cache.Put(key, d, 2*size)
	}
	return d, nil
}

// isFolder takes a link that cannot be followed for none, so that it breaks no other table.
func (b browser) isFolder(ctx context.Context, uri string) bool {
	entry, err := b.stat(ctx, uri)
	return err == nil && entry.Folder
}

func isPartitionFolder(entry sources.Entry) bool {
	_, ok := parsePartition(entry.Name)
	return ok && entry.Folder && !isHidden(entry.Name, true)
}

func (d *directory) add(name string, entry sources.Entry) {
	key := strings.ToLower(name)
	d.tables[key] = append(d.tables[key], namedEntry{name, entry})
}

func (d *directory) names() []string {
	var names []string
	for _, entries := range d.tables {
		for _, entry := range entries {
			names = append(names, entry.table)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// find returns the file or folder of a table. Names ignore case, but an exact match wins.
func (d *directory) find(name string) (sources.Entry, error) {
	matches := d.tables[strings.ToLower(name)]
	if len(matches) == 0 { // a file's whole name is taken too
		_, stem := formatByName(name)
		matches = slices.DeleteFunc(slices.Clone(d.tables[strings.ToLower(stem)]), func(e namedEntry) bool { return e.Name != name })
	} else if len(matches) > 1 {
		if exact := slices.DeleteFunc(slices.Clone(matches), func(e namedEntry) bool { return e.table != name }); len(exact) > 0 {
			matches = exact
		}
	}
	switch len(matches) {
	case 0:
		if d.missing {
			return sources.Entry{}, sqlerr.New(sqlerr.UnknownTable, "unknown table %q; the location does not exist", name)
		}
		return sources.Entry{}, sqlerr.New(sqlerr.UnknownTable, "unknown table %q%s", name, suggest.Hint(name, d.names()))
	case 1:
		return matches[0].Entry, nil
	}
	spelled := make([]string, len(matches))
	for i, match := range matches {
		if match.Folder {
			match.Name += "/"
		}
		spelled[i] = strconv.Quote(match.Name)
	}
	return sources.Entry{}, sqlerr.New(sqlerr.Invalid, "the table %q could be %s; write the path in single quotes",
		name, strings.Join(spelled, " or "))
}
