package segments

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Fence says where a COPY may not write.
type Fence struct {
	// Within, if set, is the only folder that may be written in.
	Within string
	// State is the state's location, if there is one.
	State string
}

// Destination is the file or the folder of a COPY, with what was there before.
type Destination struct {
	*Options
	ctx      context.Context
	meter    *meter.Meter
	store    *sources.Store
	uri      string
	isFolder bool
	// existing is the innermost of uri and its folders that was there.
	existing string

	// old are the files that have a name which this COPY could give. They go, unless it appends.
	old map[string]bool
	// unused has the lowest number for a new file in each folder.
	unused map[string]int64
	// links are the partition folders that are symbolic links.
	links    map[string]bool
	stranger string

	folder string
	number int64
}

// NewDestination checks a path, and looks at what is there. A path that ends in a slash is a folder's.
func NewDestination(ctx context.Context, m *meter.Meter, store *sources.Store, uri string, endsInSlash bool, o *Options, fence Fence) (*Destination, error) {
	d := &Destination{Options: o, ctx: ctx, meter: m, store: store, uri: uri, old: map[string]bool{}, unused: map[string]int64{}, links: map[string]bool{}}
	if err := d.checkFence(fence); err != nil {
		return nil, err
	} else if !store.CanUpload() {
		return nil, sqlerr.New(sqlerr.Unsupported, "lakesql cannot write files to this source").InFile(sources.Redact(uri))
	}
	d.isFolder = endsInSlash || o.PartitionBy != nil || o.SplitBy != nil || o.MaxRows > 0 || o.prefix != "" || o.appends
	isFile := false
	if !d.isFolder || !store.Remote() {
		entry, err := store.Stat(ctx, m, uri)
		if err != nil && !sqlerr.Is(err, sqlerr.NotFound) {
			return nil, err
		} else if isFile = err == nil && !entry.Folder; isFile && d.isFolder {
			return nil, sqlerr.New(sqlerr.Exists, "this COPY writes a folder, and a file has its name").InFile(uri)
		}
		d.isFolder = d.isFolder || entry.Folder
	}
	if err := o.settle(uri[strings.LastIndexByte(uri, '/')+1:], d.isFolder); err != nil {
		return nil, err
	}
	if isFile {
		d.old[uri] = true
	} else if d.isFolder {
		o.prefix = cmp.Or(o.prefix, "data")
		if err := d.survey(uri, regexp.MustCompile(`^`+regexp.QuoteMeta(o.prefix)+`_(\d{1,18})\.(parquet|(csv|jsonl?)(\.gz|\.zst)?)$`)); err != nil {
			return nil, err
		}
	}
	switch {
	case o.appends:
		clear(d.old)
	case len(d.old) == 0 || o.overwrite:
		clear(d.unused)
	case d.isFolder:
		return nil, sqlerr.New(sqlerr.Exists, "the folder has such files already; give the option OVERWRITE or APPEND, or another FILE_PREFIX").InFile(slices.Min(slices.Collect(maps.Keys(d.old))))
	default:
		return nil, sqlerr.New(sqlerr.Exists, "the file exists already; the option OVERWRITE replaces it").InFile(uri)
	}
	return d, nil
}

// resolve follows the links in as much of a path as exists, and also returns that much.
func (d *Destination) resolve(uri string) (resolved, existing string, err error) {
	for existing = uri; ; existing = parentOf(existing) {
		if resolved, err = d.store.Resolve(existing); !sqlerr.Is(err, sqlerr.NotFound) || existing == parentOf(existing) {
			if rest := strings.TrimPrefix(uri[len(existing):], "/"); rest != "" {
				resolved = sources.Child(resolved, rest)
			}
			return resolved, existing, err
		}
	}
}

func parentOf(uri string) string { return uri[:max(strings.LastIndexByte(uri, '/'), 1)] }

// identity is the same for two paths to one file. It ignores case, as some file systems do.
func (d *Destination) identity(uri string) (string, error) {
	if d.store.Remote() || strings.Contains(uri, "://") {
		return uri, nil
	}
	resolved, _, err := d.resolve(uri)
	return strings.ToLower(resolved), err
}

func (d *Destination) checkFence(fence Fence) error {
	outside := sqlerr.New(sqlerr.Denied, "the option confine forbids writing outside the location").InFile(sources.Redact(d.uri))
	if fence.Within != "" && !sources.Within(fence.Within, d.uri) {
		return outside
	}
	if _, path, isURL := strings.Cut(d.uri, "://"); isURL && slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool { return strings.Trim(name, ".") == "" }) {
		return sqlerr.New(sqlerr.Invalid, "a URL to write to cannot have an empty part, . or ..").InFile(sources.Redact(d.uri))
	}
	resolved, existing, err := d.resolve(d.uri)
	if d.existing = existing; err != nil {
		return err
	}
	if fence.Within != "" {
		if root, _, err := d.resolve(fence.Within); err != nil || !sources.Within(root, resolved) {
			return cmp.Or(err, error(outside))
		}
	}
	if fence.State == "" {
		return nil
	}
	root, err := d.identity(fence.State)
	if err != nil {
		return err
	}
	if own, err := d.identity(d.uri); err != nil || state.Holds(root, own) {
		return cmp.Or(err, error(sqlerr.New(sqlerr.Denied, "COPY cannot write into the state").InFile(d.uri)))
	}
	return nil
}

// survey looks through a folder and the partition folders in it.
func (d *Destination) survey(folder string, ours *regexp.Regexp) error {
	page, err := d.store.List(d.ctx, d.meter, sources.ListRequest{Folder: folder, Deep: d.PartitionBy != nil})
	if err != nil {
		return err
	}
	for _, entry := range page.Entries {
		uri, path := sources.Child(folder, entry.Name), strings.Split(entry.Name, "/")
		name := path[len(path)-1]
		inPartitions := !slices.ContainsFunc(path[:len(path)-1], func(name string) bool { return !strings.Contains(name, "=") })
		switch match := ours.FindStringSubmatch(name); {
		case inPartitions && match != nil && !entry.Folder:
			number, _ := strconv.ParseInt(match[1], 10, 64) // it has at most 18 digits
			d.old[uri], d.unused[parentOf(uri)] = true, max(d.unused[parentOf(uri)], number+1)
		case entry.Link && strings.Contains(name, "="):
			d.links[uri], d.stranger = true, uri
		case inPartitions && entry.Folder && strings.Contains(name, "="):
			if !page.Deep {
				if err := d.survey(uri, ours); err != nil {
					return err
				}
			}
		case name != "" && name[0] != '.' && name[0] != '_':
			d.stranger = uri
		}
	}
	return nil
}

// Replaces reports whether the COPY would replace or remove any file.
func (d *Destination) Replaces() bool { return len(d.old) > 0 }

// Spares fails if the COPY would replace or remove one of the given files.
func (d *Destination) Spares(inputs []string) error {
	if !d.Replaces() {
		return nil
	}
	doomed := make(map[string]bool, len(d.old))
	for uri := range d.old {
		id, err := d.identity(uri)
		if doomed[id] = true; err != nil {
			return err
		}
	}
	for _, uri := range inputs {
		if id, err := d.identity(uri); err == nil && doomed[id] {
			return sqlerr.New(sqlerr.Denied, "OVERWRITE cannot replace a file that the statement reads").InFile(uri)
		}
	}
	return nil
}

// Plan returns the job for a query's columns, and the positions of those that it writes and of its keys.
func (d *Destination) Plan(columns []vector.Field) (job Job, written, keys []int, err error) {
	partitions, err := Positions(columns, d.PartitionBy, "PARTITION_BY")
	if err != nil {
		return job, nil, nil, err
	}
	splits, err := Positions(columns, d.SplitBy, "SPLIT_BY")
	if err != nil {
		return job, nil, nil, err
	}
	var names []string
	for _, at := range partitions {
		if err := checkPartitionColumn(columns[at]); err != nil {
			return job, nil, nil, err
		}
		names = append(names, columns[at].Name)
	}
	job = Job{Options: d.Options, Store: d.store, NeedsFile: partitions == nil, Name: func(keys []vector.Value) (sources.UploadRequest, error) { return d.next(names, keys) }}
	for i, c := range columns {
		if !slices.Contains(splits, i) && (d.writePartitions || !slices.Contains(partitions, i)) {
			written, job.Columns = append(written, i), append(job.Columns, c)
		}
	}
	if d.folder = ""; d.isFolder {
		job.Staging = &Staging{Folder: d.uri, Prefix: ".lakesql-" + rand.Text() + "-", Suffix: ".tmp"}
	}
	return job, written, slices.Concat(partitions, splits), nil
}

func (d *Destination) next(partitions []string, keys []vector.Value) (sources.UploadRequest, error) {
	uri := d.uri
	for i, column := range partitions {
		name, err := partitionFolder(column, keys[i])
		if uri = sources.Child(uri, name); err != nil {
			return sources.UploadRequest{}, err
		} else if d.links[uri] {
			return sources.UploadRequest{}, sqlerr.New(sqlerr.Denied, "COPY does not follow a partition folder that is a symbolic link").InFile(uri)
		}
	}
	if d.isFolder {
		if d.number++; uri != d.folder {
			d.folder, d.number = uri, d.unused[uri]
		}
		uri = sources.Child(uri, fmt.Sprint(d.prefix, "_", d.number, d.extension()))
	}
	return sources.UploadRequest{URI: uri, Replace: d.old[uri]}, nil
}

// Finish follows the commit, and removes the old files that no new one has replaced.
func (d *Destination) Finish(files []*File) error {
	if files == nil {
		d.Undo(nil)
	}
	for _, f := range files {
		delete(d.old, f.URI)
	}
	stale := slices.Sorted(maps.Keys(d.old))
	err := d.store.Each(context.WithoutCancel(d.ctx), len(stale), func(ctx context.Context, i int) error { return d.store.Remove(ctx, d.meter, stale[i]) })
	if d.removeEmptyFolders(stale); d.overwrite && d.stranger != "" {
		d.meter.Warn(fmt.Sprintf("OVERWRITE replaces only the files named %s_N, and left others such as %s", d.prefix, d.stranger))
	}
	return err
}

// Undo follows an abort, and removes the folders that were made for the files.
func (d *Destination) Undo(files []*File) {
	uris := make([]string, len(files))
	for i, f := range files {
		uris[i] = f.URI
	}
	if d.isFolder { // which staging may have made
		uris = append(uris, sources.Child(d.uri, d.prefix))
	}
	d.removeEmptyFolders(uris)
}

func (d *Destination) removeEmptyFolders(files []string) {
	if d.store.Remote() {
		return
	}
	for _, uri := range files {
		for folder := parentOf(uri); len(folder) > len(d.existing); folder = parentOf(folder) {
			// Remove refuses a folder that has anything in it, but would take a file or a link.
			if entry, err := d.store.Stat(context.WithoutCancel(d.ctx), d.meter, folder); err == nil && entry.Folder {
				_ = d.store.Remove(context.WithoutCancel(d.ctx), d.meter, folder)
			}
		}
	}
}
