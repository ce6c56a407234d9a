package files

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// walk finds the files that match a glob below one folder, a level at a time.
type walk struct {
	browser
	glob    glob
	types   *partitionTypes
	hints   []Hint
	confine bool
	// fence, if set, is the folder that no link may lead out of.
	fence string
	// table, if set, is the folder that was named as a whole, and so may be a table with a log. A format that is given overrides that.
	table       string
	ignoresLogs bool

	// hintedKeys are the hinted columns that have partition folders, as far as scouting shows.
	hintedKeys []string
	// passedOver are the folders that hints ruled out.
	passedOver []*folder
}

// folder is a place that a walk has reached.
type folder struct {
	uri        string
	positions  []int // in the glob
	partitions []partition
	linkedFrom []string        // the real paths of the folders whose links led here
	tree       *tree           // its contents, if a deep listing has given them
	listed     []sources.Entry // its own entries, if scouting has given them

	// What a visit found.
	visited bool
	folders []*folder
	files   []sources.Entry
}

// run returns the files below start, sorted by URI.
func (w *walk) run(ctx context.Context, start *folder) ([]file, error) {
	if err := w.scout(ctx, start); err != nil {
		return nil, err
	}
	return w.gather(ctx, []*folder{start})
}

// gather returns the files below the folders of one level, sorted by URI.
func (w *walk) gather(ctx context.Context, level []*folder) ([]file, error) {
	var files []file
	for len(level) > 0 {
		if err := w.visitAll(ctx, level, w.listsDeep); err != nil {
			return nil, err
		}
		found, err := w.filesIn(ctx, level...)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
		var next []*folder
		for _, parent := range level {
			for _, f := range parent.folders {
				if len(f.partitions) > len(parent.partitions) && w.rulesOut(&f.partitions[len(parent.partitions)]) {
					w.passedOver = append(w.passedOver, f)
				} else {
					next = append(next, f)
				}
			}
		}
		level = next
	}
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.URI, b.URI) })
	return files, nil
}

func (w *walk) rulesOut(p *partition) bool {
	return slices.ContainsFunc(w.hints, func(h Hint) bool { return h.rulesOut(p) })
}

// listsDeep reports whether nothing below f is likely to be passed over.
func (w *walk) listsDeep(f *folder) bool {
	return w.glob.takesAllBelow(f.positions) &&
		!slices.ContainsFunc(w.hintedKeys, func(key string) bool { return findPartition(f.partitions, key) == nil })
}

// visitAll fills in each folder's files and subfolders, and notes the subfolders' partition values.
func (w *walk) visitAll(ctx context.Context, level []*folder, deep func(*folder) bool) error {
	err := w.store.Each(ctx, len(level), func(ctx context.Context, i int) error {
		return w.visit(ctx, level[i], deep != nil && deep(level[i]))
	})
	if err != nil {
		return err
	}
	for _, parent := range level {
		for _, f := range parent.folders {
			if len(f.partitions) > len(parent.partitions) {
				w.types.observe(&f.partitions[len(parent.partitions)])
			}
		}
	}
	return nil
}

func (w *walk) entriesOf(ctx context.Context, f *folder, deep bool) ([]sources.Entry, error) {
	if f.listed != nil {
		return f.listed, nil
	} else if f.tree == nil {
		page, err := w.list(ctx, sources.ListRequest{Folder: f.uri, Prefix: w.glob.prefix(f.positions), Deep: deep})
		if err != nil || !page.Deep {
			return page.Entries, err
		}
		f.tree = &tree{}
		f.tree.addAll(page.Entries)
	}
	return f.tree.entries, nil
}

func (w *walk) visit(ctx context.Context, f *folder, deep bool) error {
	if f.visited {
		return nil
	}
	f.visited = true
	entries, err := w.entriesOf(ctx, f, deep)
	if err == nil {
		err = w.noticeLog(ctx, f.uri, entries)
	}
	if err != nil {
		return err
	}
	// A folder that exists is never taken for a pattern.
	if segment := w.glob[f.positions[0]]; len(f.positions) == 1 && segment != anyDepth {
		if i := slices.IndexFunc(entries, func(e sources.Entry) bool { return e.Folder && e.Name == segment }); i >= 0 {
			entries = entries[i : i+1]
		}
	}
	for _, entry := range entries {
		if err := w.consider(ctx, f, entry); err != nil {
			return err
		}
	}
	return nil
}

// consider adds an entry to its folder's files or subfolders if it matches.
func (w *walk) consider(ctx context.Context, parent *folder, entry sources.Entry) error {
	name := entry.Name
	wanted := !entry.Folder && w.glob.matchesFile(parent.positions, name)
	var inside []int
	if entry.Folder || entry.Link {
		inside = w.glob.enter(parent.positions, name)
	}
	if !wanted && len(inside) == 0 {
		// Nobody hides a folder this way. It comes of joining a key to a prefix that ends in a slash.
		if entry.Folder && (name == "" || name == "." || name == "..") && w.glob.entersAny(parent.positions) {
			w.env.Meter.Warn(fmt.Sprintf("the keys below %s/ were passed over: no folder can have that name", sources.Redact(sources.Child(parent.uri, name))))
		}
		return nil
	}
	if entry.Folder || entry.NeedsStat {
		entry.URI = sources.Child(parent.uri, name)
	}
	linkedFrom := parent.linkedFrom
	if entry.Link {
		var err error
		if entry, linkedFrom, err = w.follow(ctx, parent, entry.URI); err != nil || entry.URI == "" {
			return err
		}
	}
	switch {
	case !entry.Folder && wanted:
		parent.files = append(parent.files, entry)
	case entry.Folder && len(inside) > 0:
		f := &folder{uri: entry.URI, positions: inside, partitions: w.types.descend(parent.partitions, name), linkedFrom: linkedFrom}
		if parent.tree != nil {
			f.tree = parent.tree.folders[name]
		}
		parent.folders = append(parent.folders, f)
	}
	return nil
}

// follow describes a link's target. It gives no URI for a link that dangles or leads round in a circle.
func (w *walk) follow(ctx context.Context, parent *folder, link string) (_ sources.Entry, linkedFrom []string, _ error) {
	if w.confine {
		if err := w.browser.confine(link); err != nil {
			return sources.Entry{}, nil, err
		}
	}
	if w.fence != "" {
		if err := w.browser.fence(w.fence, link); err != nil {
			return sources.Entry{}, nil, err
		}
	}
	entry, err := w.stat(ctx, link)
	if err != nil || !entry.Folder {
		return entry, nil, err
	}
	here, err := w.store.Resolve(parent.uri)
	if err != nil {
		return entry, nil, err
	}
	target, err := w.store.Resolve(link)
	linkedFrom = append(slices.Clip(parent.linkedFrom), here)
	if err != nil || slices.ContainsFunc(linkedFrom, func(from string) bool { return sources.Within(target, from) }) {
		return sources.Entry{}, nil, err
	}
	return entry, linkedFrom, nil
}

// statBatch is how many files one goroutine describes at a time; a few are not worth starting one.
const statBatch = 32

// filesIn describes the files of visited folders.
func (w *walk) filesIn(ctx context.Context, folders ...*folder) ([]file, error) {
	var files []file
	var undescribed []int
	for _, f := range folders {
		for _, entry := range f.files {
			if entry.NeedsStat {
				undescribed = append(undescribed, len(files))
			}
			files = append(files, file{Object: entry.Object, store: w.store, partitions: f.partitions})
		}
	}
	batches := slices.Collect(slices.Chunk(undescribed, statBatch))
	err := w.store.Each(ctx, len(batches), func(ctx context.Context, b int) error {
		for _, i := range batches[b] {
			entry, err := w.stat(ctx, files[i].URI)
			if err != nil && !sqlerr.Is(err, sqlerr.Unsupported) {
				return err
			}
			if files[i].Object = entry.Object; entry.Folder {
				files[i].URI = ""
			}
		}
		return nil
	})
	return slices.DeleteFunc(files, func(f file) bool {
		if f.URI == "" || f.Size > 0 {
			return f.URI == "" // removed since it was listed
		}
		format, _ := formatByName(f.URI)
		return format == nil // a marker
	}), err
}

// filesPassedOver returns the files of the first folder that has any among, or below, the given ones.
func (w *walk) filesPassedOver(ctx context.Context, folders []*folder) ([]file, error) {
	for _, f := range folders {
		if err := w.visitAll(ctx, []*folder{f}, nil); err != nil {
			return nil, err
		}
		files, err := w.filesIn(ctx, f)
		if err == nil && len(files) == 0 {
			files, err = w.filesPassedOver(ctx, f.folders)
		}
		if err != nil || len(files) > 0 {
			return files, err
		}
	}
	return nil, nil
}

// survey looks at the names of the folders below those that were passed over,
// as far as one could change the type of a partition column. So a column has
// the same type whatever the hints, and the last level of folders is still not listed.
func (w *walk) survey(ctx context.Context, columns []partitionColumn) error {
	for level := slices.Clone(w.passedOver); len(level) > 0; {
		level = slices.DeleteFunc(level, func(f *folder) bool {
			return !slices.ContainsFunc(columns, func(c partitionColumn) bool {
				return !w.types.isSettled(c.key) && findPartition(f.partitions, c.key) == nil
			})
		})
		if err := w.visitAll(ctx, level, nil); err != nil {
			return err
		}
		var next []*folder
		for _, f := range level {
			next = append(next, f.folders...)
		}
		level = next
	}
	return nil
}
