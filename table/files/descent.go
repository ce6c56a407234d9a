package files

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// Going straight to a folder saves a request, and wastes one if there is no such folder.
const (
	// maxStraight is how many subfolders of one folder are gone to without listing it.
	maxStraight = 4
	// maxUnseen is how many folders may be taken to exist below the last one that was seen.
	maxUnseen = 16
)

// descent goes down a template's levels to the folders that hold the files.
type descent struct {
	*walk
	*route
}

// step is a folder at one of a template's levels.
type step struct {
	*folder
	// unseen is how many folders like it were taken to exist. It is 1 if a listing showed it.
	unseen int
}

// addBelow adds the files of a table with a template, whose location is a folder and never a glob.
func (s *lister) addBelow(ctx context.Context, b browser, base string) error {
	if b.store.Unlisted() {
		return sqlerr.New(sqlerr.Invalid, "the option path needs a location that has folders").InFile(sources.Redact(base))
	}
	if s.ref.Confine {
		if err := b.confine(base); err != nil {
			return err
		}
	}
	s.options.id = string(appendText([]byte(s.options.id), base)) // a file's fields depend on where the template starts
	found, err := s.addTemplated(ctx, b, base)
	if err == nil && !found && s.options.declared == nil {
		return sqlerr.New(sqlerr.NotFound, "no data file lies in folders that fit the option path").InFile(sources.Redact(base))
	}
	return err
}

// addTemplated adds the files in the folders below base that fit the template and the hints, and reports whether the table has any.
func (s *lister) addTemplated(ctx context.Context, b browser, base string) (found bool, err error) {
	w := &walk{browser: b, glob: glob{anyDepth}, types: &s.types, confine: s.ref.Confine, fence: s.fenceAt(base)}
	d := descent{w, newRoute(&s.options, s.ref.Hints, s.zone)}
	narrowed := len(d.route.hints) > 0 || !d.filed.cover(unbounded[0])
	files, err := d.files(ctx, step{&folder{uri: base}, 1}, 0)
	if err != nil {
		return false, err
	}
	s.files, s.pruned = append(s.files, s.dropOtherFormats(files)...), s.pruned || narrowed
	if len(files) == 0 && narrowed && s.options.declared == nil {
		d.route = newRoute(&s.options, nil, s.zone)
		if files, err = d.someFiles(ctx, step{&folder{uri: base}, 1}, 0); len(files) > 0 {
			s.examples = s.dropOtherFormats(files)
		}
	}
	return len(files) > 0, err
}

// files returns, sorted by URI, the files below a folder that has passed depth levels.
func (d descent) files(ctx context.Context, start step, depth int) ([]file, error) {
	level := []step{start}
	for ; depth < len(d.segments); depth++ {
		below := make([][]step, len(level))
		err := d.store.Each(ctx, len(level), func(ctx context.Context, i int) (err error) {
			below[i], err = d.subfolders(ctx, level[i], &d.segments[depth], d.takesAllBelow(level[i].partitions))
			return err
		})
		if err != nil {
			return nil, err
		}
		level = slices.Concat(below...)
	}
	leaves := make([]*folder, len(level))
	for i, leaf := range level {
		leaves[i], leaf.positions = leaf.folder, d.glob.reach(nil, 0)
	}
	return d.gather(ctx, leaves)
}

// someFiles returns the files of one folder, to take the columns from. It tries the last names first, which tend to be the newest.
func (d descent) someFiles(ctx context.Context, at step, depth int) (files []file, err error) {
	if depth == len(d.segments) {
		return d.files(ctx, at, depth)
	}
	below, err := d.subfolders(ctx, at, &d.segments[depth], false)
	for i := len(below) - 1; i >= 0 && err == nil && len(files) == 0; i-- {
		files, err = d.someFiles(ctx, below[i], depth+1)
	}
	return files, err
}

// subfolders returns the admitted folders in parent. If deep, one listing may bring all that is below them too.
func (d descent) subfolders(ctx context.Context, parent step, s *segment, deep bool) (steps []step, err error) {
	entries, unseen, err := d.candidates(ctx, parent, s, deep)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := entry.Name
		partitions, ok := s.match(parent.partitions, name)
		if !ok || !d.admits(partitions) {
			continue
		}
		f := &folder{uri: sources.Child(parent.uri, name), partitions: partitions, linkedFrom: parent.linkedFrom}
		if entry.Link {
			if entry, f.linkedFrom, err = d.follow(ctx, parent.folder, f.uri); err != nil {
				return nil, err
			}
		}
		if parent.tree != nil {
			f.tree = parent.tree.folders[name]
		}
		if entry.Folder {
			steps = append(steps, step{f, unseen})
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return strings.Compare(a.uri, b.uri) })
	return steps, nil
}

// candidates lists a folder, unless the names that matter are few. A local one is
// always listed: that costs little, and shows links and the case of each name.
func (d descent) candidates(ctx context.Context, parent step, s *segment, deep bool) (entries []sources.Entry, unseen int, _ error) {
	if parent.tree != nil {
		return parent.tree.entries, 1, nil
	}
	req := sources.ListRequest{Folder: parent.uri, Deep: deep}
	if d.store.Remote() {
		names, whole := d.spell(s, parent.partitions)
		if unseen = parent.unseen * len(names); len(names) == 0 || whole && len(names) <= maxStraight && unseen <= maxUnseen {
			for _, name := range names {
				entries = append(entries, sources.Entry{Name: name, Folder: true})
			}
			return entries, unseen, nil
		}
		req.Prefix = commonPrefix(names)
	}
	page, err := d.list(ctx, req)
	if err != nil || !page.Deep {
		return page.Entries, 1, err
	}
	parent.tree = &tree{}
	parent.tree.addAll(page.Entries)
	return parent.tree.entries, 1, nil
}

func commonPrefix(names []string) string {
	prefix := names[0]
	for _, name := range names {
		for !strings.HasPrefix(name, prefix) {
			_, size := utf8.DecodeLastRuneInString(prefix) // stores take only whole characters
			prefix = prefix[:len(prefix)-size]
		}
	}
	return prefix
}
