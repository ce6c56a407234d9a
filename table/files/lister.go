package files

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/iceberg"
)

// sampleFiles is how many files give a sampled table its columns.
const sampleFiles = 64

// lister makes one Listing.
type lister struct {
	*Listing
	env   formats.Env
	types partitionTypes
	walks []*walk
	// examples are files that a template's hints ruled out, which give the columns if there are no others.
	examples []file
}

// List finds a table's files. It reads none of them.
func (l *Lake) List(ctx context.Context, env formats.Env, ref Ref) (_ *Listing, err error) {
	if ref.Options, err = l.attach(ctx, env, ref); err != nil {
		return nil, err
	}
	if provided, err := l.listProvided(ctx, env, ref); provided != nil && ref.Register != nil {
		return nil, errNoRegister
	} else if provided != nil || err != nil {
		return provided, err
	}
	listing, err := l.newListing(ref)
	if err != nil {
		return nil, err
	}
	options := &listing.options
	if options.template != nil && len(ref.Paths) == 0 {
		return nil, sqlerr.New(sqlerr.Invalid, "the option path needs a location")
	}
	if ref.Hints = options.usableHints(ref.Hints); env.NoSkipping || ref.Register != nil || options.noPartitions && options.template == nil {
		ref.Hints = nil
	}
	listing.ref = ref
	s := lister{Listing: listing, env: env}
	s.types.options = &s.options
	if len(ref.Paths) == 0 {
		err = s.addTable(ctx)
	}
	for i := 0; err == nil && i < len(ref.Paths); i++ {
		err = s.addPath(ctx, ref.Paths[i])
	}
	if err == nil && ref.Register != nil {
		err = s.keepRegistered(ref.Register)
	}
	if o := &s.options; err == nil && s.snapshot == nil && (o.log != "" || o.version != nil || o.asOf != nil) {
		err = sqlerr.New(sqlerr.Invalid, "the formats delta and iceberg, and the options version and as_of, need the folder of such a table")
	} else if err == nil {
		err = s.finish(ctx)
	}
	if err != nil {
		return nil, err
	} else if len(ref.Hints) > 0 && s.mayHoldStrays() {
		ref.Hints = nil
		return l.List(ctx, env, ref)
	}
	return s.Listing, nil
}

func (l *Lake) newListing(ref Ref) (*Listing, error) {
	options, err := parseOptions(ref.Options)
	if err == nil {
		err = options.declare(ref.Columns)
	}
	return &Listing{lake: l, ref: ref, options: options, zone: cmp.Or(ref.Zone, time.UTC), thorough: ref.Thorough, namesColumns: ref.NamesColumns, brief: ref.Brief}, err
}

// mayHoldStrays reports whether files of another format were kept that one of the
// wanted format, in a folder that hints ruled out, would have had left out.
func (s *lister) mayHoldStrays() bool {
	o := &s.options
	if !s.pruned || o.format == nil || len(o.format.Extensions) == 0 || o.template == nil && o.declared == nil {
		return false
	}
	return slices.ContainsFunc(s.files, func(f file) bool {
		format, _ := formatByName(f.URI)
		return !f.named && format != nil && format.Name != o.format.Name
	})
}

func (s *lister) browser(store *sources.Store) browser {
	return browser{s.lake, store, s.env, s.ref.MaxStaleness}
}

func (s *lister) addTable(ctx context.Context) error {
	if s.ref.Name == "" {
		return sqlerr.New(sqlerr.Invalid, "a table needs a name or at least one path")
	}
	b := s.browser(s.lake.store)
	entry, err := b.findTable(ctx, s.ref.Name)
	if err != nil {
		return err
	}
	uri := entry.URI
	if s.ref.Fenced && entry.Link {
		return errFenced
	} else if s.ref.Confine && entry.Link {
		if err := b.confine(uri); err != nil {
			return err
		}
	}
	if entry.NeedsStat && !entry.Folder {
		if entry, err = b.stat(ctx, uri); err != nil {
			return err
		}
	}
	if entry.URI != "" && !entry.Folder {
		return s.addFile(ctx, b, entry)
	}
	found, err := s.addFolder(ctx, b, uri)
	if err == nil && !found && s.options.declared == nil {
		return sqlerr.New(sqlerr.NotFound, "the table %q has no data files", s.ref.Name).InFile(sources.Redact(uri))
	}
	return err
}

func (s *lister) addPath(ctx context.Context, path string) error {
	if path == "" {
		return sqlerr.New(sqlerr.Invalid, "a path is empty")
	}
	root := s.lake.root
	uri, err := sources.Locate(root, path)
	if err != nil {
		return err
	}
	literal := 0
	if sources.Within(root, uri) {
		literal = len(root)
	} else if s.ref.Confine {
		return outside(uri)
	}
	store, err := s.lake.sources.For(uri)
	if err != nil {
		return err
	}
	b := s.browser(store)
	if s.options.template != nil {
		return s.addBelow(ctx, b, uri)
	} else if store.Unlisted() {
		if sources.IsAbsolute(path) {
			uri = path // a final slash counts
		}
		return s.addUnlisted(ctx, b, uri)
	}
	base, g := splitGlob(uri, literal)
	if s.ref.Confine {
		if err = b.confine(uri); err == nil && g != nil {
			err = b.confine(base)
		}
		if err != nil {
			return err
		}
	}
	found, err := s.addLiteral(ctx, b, uri, strings.HasSuffix(path, "/"), g != nil)
	if err == nil && !found && g != nil {
		if found, err = s.addMatches(ctx, b, base, g, ""); err == nil && !found {
			found, err = s.addMatches(ctx, b, base, append(g, anyDepth), "") // it may match folders
		}
	}
	if err == nil && !found && s.options.declared == nil {
		return sqlerr.New(sqlerr.NotFound, "no data file matches this path").InFile(sources.Redact(uri))
	}
	return err
}

// addUnlisted adds the one object that uri names, on a store that has no folders.
func (s *lister) addUnlisted(ctx context.Context, b browser, uri string) error {
	if s.ref.Confine {
		// Web servers also follow %2e%2e, ..%2f, ..\ and ..; and some decode twice.
		below, _, _ := strings.Cut(strings.TrimPrefix(uri, s.lake.root), "?")
		if plain, err := url.PathUnescape(below); err != nil || strings.Contains(plain, "..") || strings.Contains(strings.ToLower(plain), "%2e") {
			return outside(uri)
		}
	}
	entry, err := b.stat(ctx, uri)
	if err != nil {
		return err
	} else if entry.URI == "" {
		return sqlerr.New(sqlerr.NotFound, "there is no file at this URL").InFile(sources.Redact(uri))
	}
	return s.addFile(ctx, b, entry)
}

// addLiteral adds the file or folder at uri, if there is one.
func (s *lister) addLiteral(ctx context.Context, b browser, uri string, isFolder, maybeGlob bool) (bool, error) {
	if isFolder && b.store.Remote() && !maybeGlob {
		return s.addFolder(ctx, b, uri)
	}
	entry, err := b.stat(ctx, uri)
	switch {
	case err != nil && b.store.Remote() && sqlerr.Is(err, sqlerr.Denied):
		// A policy for one prefix refuses to say whether a key outside it exists.
		if maybeGlob {
			return false, nil
		}
		if found, listErr := s.addFolder(ctx, b, uri); found && listErr == nil {
			return true, nil
		}
		return false, err
	case err != nil:
		return false, err
	case entry.URI == "" && (!b.store.Remote() || strings.Contains(uri, "*")):
		return false, nil
	case entry.URI == "" || entry.Folder:
		return s.addFolder(ctx, b, uri)
	case entry.Size == 0 && b.store.Remote(): // perhaps the marker of a folder
		if found, err := s.addFolder(ctx, b, uri); found || err != nil {
			return found, err
		}
	}
	return true, s.addFile(ctx, b, entry)
}

func (s *lister) addFile(ctx context.Context, b browser, entry sources.Entry) error {
	if s.options.log == icebergLog || s.options.format == nil && iceberg.IsMetadata(entry.URI) && strings.Contains(entry.URI, "/"+iceberg.MetadataFolder+"/") {
		return s.addMetadataFile(ctx, b, entry.Object)
	}
	partitions := s.partitionsOf(entry.URI[:max(0, strings.LastIndexByte(entry.URI, '/'))])
	s.files = append(s.files, file{Object: entry.Object, store: b.store, partitions: partitions, named: true})
	return nil
}

func (s *lister) addFolder(ctx context.Context, b browser, uri string) (found bool, err error) {
	before, kind := len(s.files), s.options.log
	if kind == "" {
		found, err = s.addMatches(ctx, b, uri, glob{anyDepth}, uri)
	}
	if kind != "" || errors.As(err, &kind) {
		return true, s.addLogged(ctx, b, kind, uri, sources.Object{})
	}
	s.files = s.files[:before+len(s.dropOtherFormats(s.files[before:]))]
	return found, err
}

// dropOtherFormats leaves out, in place, the files of another format that lie beside the wanted one's, such as a manifest.
func (s *lister) dropOtherFormats(files []file) []file {
	isWanted := func(f file) bool {
		format, _ := formatByName(f.URI)
		return format != nil && format.Name == s.options.format.Name
	}
	if s.options.format == nil || !slices.ContainsFunc(files, isWanted) {
		return files
	}
	return slices.DeleteFunc(files, func(f file) bool {
		format, _ := formatByName(f.URI)
		return format != nil && !isWanted(f)
	})
}

func (s *lister) fenceAt(base string) string {
	if s.ref.Fenced {
		return base
	}
	return ""
}

// addMatches reports whether any file matches, or may match below a folder that hints ruled out.
// table is base if that was named as a whole.
func (s *lister) addMatches(ctx context.Context, b browser, base string, g glob, table string) (found bool, err error) {
	w := &walk{browser: b, glob: g, types: &s.types, hints: s.ref.Hints, confine: s.ref.Confine, fence: s.fenceAt(base), table: table, ignoresLogs: s.options.format != nil}
	files, err := w.run(ctx, &folder{uri: base, positions: g.reach(nil, 0), partitions: s.partitionsOf(base)})
	if err != nil {
		return false, err
	}
	s.files = append(s.files, files...)
	// A declared table needs no file for its columns, but a glob has to tell whether it matched.
	if len(files) == 0 && (s.options.declared == nil || !slices.Equal(g, glob{anyDepth})) {
		if files, err = w.filesPassedOver(ctx, w.passedOver); len(files) == 0 {
			return false, err
		}
	}
	if len(w.passedOver) > 0 {
		s.walks = append(s.walks, w)
	}
	return len(files) > 0 || len(w.passedOver) > 0, nil
}

// partitionsOf reads the partitions in a folder's own path. Those of the lake's location are none.
func (s *lister) partitionsOf(folder string) []partition {
	if !strings.Contains(folder, "=") || sources.Within(folder, s.lake.root) {
		return nil
	}
	if sources.Within(s.lake.root, folder) {
		folder = folder[len(s.lake.root):]
	}
	var partitions []partition
	for name := range strings.SplitSeq(folder, "/") {
		partitions = s.types.descend(partitions, name)
	}
	for i := range partitions {
		s.types.observe(&partitions[i])
	}
	return partitions
}

func (s *lister) finish(ctx context.Context) error {
	s.pruned, s.noRows = s.pruned || len(s.walks) > 0, len(s.files) == 0
	if s.options.declared != nil {
		s.walks = nil // what they passed over can change no column
	} else if s.noRows {
		s.files = s.examples
	}
	// Files outside every partition folder may be mere notes, so they cannot be relied on for the columns.
	if len(s.walks) > 0 && !slices.ContainsFunc(s.files, func(f file) bool { return len(f.partitions) > 0 }) {
		ruledOut, err := s.walks[0].filesPassedOver(ctx, s.walks[0].passedOver)
		if err != nil {
			return err
		}
		if s.files = s.dropOtherFormats(append(s.files, ruledOut...)); len(s.files) == 0 {
			return sqlerr.New(sqlerr.Changed, "the table's files were removed while they were being listed")
		}
	}
	s.sampled = (s.ref.Sample || s.noRows) && len(s.files) > sampleFiles
	s.partitions = partitionColumnsOf(s.files)
	for _, w := range s.walks {
		if err := w.survey(ctx, s.partitions); err != nil {
			return err
		}
	}
	for i := range s.partitions {
		s.partitions[i].kind = s.types.of(s.partitions[i].key)
	}
	if t := s.options.template; t != nil {
		s.partitions = nil
		for _, name := range t.fields {
			key := strings.ToLower(name)
			s.partitions = append(s.partitions, partitionColumn{name, key, s.options.kindOf(key)})
		}
	}
	s.version = s.digest()
	return nil
}
