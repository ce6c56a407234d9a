package files

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/coerce"
	"github.com/lakesql/lakesql/table/internal/delta"
	"github.com/lakesql/lakesql/table/internal/iceberg"
	"github.com/lakesql/lakesql/table/internal/logged"
	"github.com/lakesql/lakesql/vector"
)

// logKind is a kind of table whose log, and not a listing, says which files it has. As an error, it ends a walk that has found one.
type logKind string

const (
	deltaLog   logKind = "delta"
	icebergLog logKind = "iceberg"
)

func (k logKind) Error() string { return "the folder is a table of the format " + string(k) }

// logPin leads to one snapshot, whatever is committed later.
type logPin struct {
	Kind   logKind
	Folder string
	// Delta is a version's number. Iceberg is a metadata file, in which the table's options always choose the same snapshot.
	Delta   string
	Iceberg sources.Object
}

// listPinned is List for a table whose snapshot another process has chosen.
func (l *Lake) listPinned(ctx context.Context, env formats.Env, ref Ref, pin logPin) (*Listing, error) {
	listing, err := l.newListing(ref)
	if err != nil {
		return nil, err
	}
	store, err := l.sources.For(pin.Folder)
	if err == nil && pin.Kind == icebergLog {
		pin.Iceberg, err = store.Adopt(ctx, env.Meter, pin.Iceberg)
	}
	if err != nil {
		return nil, err
	}
	s := lister{Listing: listing, env: env}
	s.types.options, s.pin = &s.options, pin
	if err := s.addLogged(ctx, s.browser(store), pin.Kind, pin.Folder, pin.Iceberg); err != nil {
		return nil, err
	}
	return listing, s.finish(ctx)
}

// logIn returns the kind of log among a folder's entries, or "".
func (b browser) logIn(ctx context.Context, folder string, entries []sources.Entry) (logKind, error) {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e sources.Entry) bool { return e.Name == name && (e.Folder || e.Link) })
	}
	if has(delta.LogFolder) {
		return deltaLog, nil
	} else if !has(iceberg.MetadataFolder) {
		return "", nil
	}
	page, err := b.list(ctx, sources.ListRequest{Folder: sources.Child(folder, iceberg.MetadataFolder)})
	if slices.ContainsFunc(page.Entries, func(e sources.Entry) bool { return iceberg.IsMetadata(e.Name) }) {
		return icebergLog, nil
	}
	return "", err
}

// noticeLog ends the walk if its own folder has a log. One that is merely passed on the way gets a warning.
func (w *walk) noticeLog(ctx context.Context, folder string, entries []sources.Entry) error {
	if w.ignoresLogs {
		return nil
	}
	kind, err := w.logIn(ctx, folder, entries)
	if kind != "" && folder == w.table {
		return kind
	} else if kind != "" {
		w.env.Meter.Warn(fmt.Sprintf("%s is a table of the format %s, and its files are read without its log, so deleted rows may show; name that folder alone", folder, kind))
	}
	return err
}

// logAccess finds the files that a log names, as far as a statement may read them.
type logAccess struct {
	lake            *Lake
	store           *sources.Store
	root, id        string
	confine, fenced bool
	parquet         formats.InputFormat
	maxStaleness    time.Duration
}

func (a *logAccess) reader(ctx context.Context, env formats.Env) *logged.Reader {
	b := browser{a.lake, a.store, env, a.maxStaleness}
	return &logged.Reader{
		Ctx: ctx, Env: env, Store: a.store, Root: a.root, Parquet: a.parquet,
		Find: func(o logged.Object) (sources.Object, error) { return a.find(ctx, b, o) },
		List: func(folder string) ([]sources.Entry, error) {
			if err := a.allow(b, folder); err != nil {
				return nil, err
			}
			page, err := b.list(ctx, sources.ListRequest{Folder: folder})
			return page.Entries, err
		},
	}
}

// allow keeps whoever wrote a log from choosing what else is read.
func (a *logAccess) allow(b browser, uri string) error {
	scheme := func(uri string) string { return uri[:max(0, strings.Index(uri, "://"))] }
	store, _ := a.lake.sources.For(uri) // one store may have several schemes, as s3 and s3a, or az and abfss
	switch {
	case !sources.IsAbsolute(uri) || scheme(uri) != scheme(a.root) && store != a.store || a.store.Unlisted() && !sources.Within(a.root, uri):
		return sqlerr.New(sqlerr.Unsupported, "a table's log names a file on another kind of store than its own").InFile(sources.Redact(uri))
	case a.fenced && !sources.Within(a.root, uri):
		return sqlerr.New(sqlerr.Denied, "the table's log names a file outside its folder, and only an admin may read that")
	case a.fenced:
		if err := b.fence(a.root, uri); err != nil {
			return err
		}
	}
	if a.confine {
		return b.confine(uri)
	}
	return nil
}

// find spares a slow store the request where the log gives the size. Both formats promise that a name is never used twice.
func (a *logAccess) find(ctx context.Context, b browser, o logged.Object) (sources.Object, error) {
	if err := a.allow(b, o.URI); err != nil {
		return sources.Object{}, err
	} else if o.Size > 0 && a.store.Remote() {
		return sources.Object{URI: o.URI, Size: o.Size, Version: fmt.Sprint("logged ", a.id, " ", o.Size)}, nil
	}
	entry, err := b.stat(ctx, o.URI)
	if err == nil && (entry.URI == "" || entry.Folder) {
		err = sqlerr.New(sqlerr.NotFound, "the table's log names this file, and it is not there").InFile(o.URI)
	}
	return entry.Object, err
}

// addLogged makes the listing that of a version of the table in a folder, or of an Iceberg table's metadata file.
func (s *lister) addLogged(ctx context.Context, b browser, kind logKind, folder string, metadata sources.Object) (err error) {
	o := &s.options
	switch {
	case len(s.ref.Paths) > 1:
		return sqlerr.New(sqlerr.Invalid, "a table of the format %s cannot be one of several paths", string(kind)).InFile(folder)
	case o.declared != nil:
		return sqlerr.New(sqlerr.Invalid, "a table of the format %s has the columns that its log gives; declare none", string(kind))
	case len(o.forFormats) > 0:
		return sqlerr.New(sqlerr.Invalid, "a table of the format %s has the options version and as_of, and no option %q", string(kind), slices.Min(slices.Collect(maps.Keys(o.forFormats))))
	}
	// Neither format has nanoseconds in INT96, and both go past the years that those allow.
	if o.forFormats = (formats.Options{"int96": vector.StringValue("us")}); o.setFormat(vector.StringValue("parquet")) != nil {
		return sqlerr.New(sqlerr.Unsupported, "a table of the format %s needs the format parquet", string(kind))
	}
	s.log = &logAccess{lake: s.lake, store: b.store, root: folder, confine: s.ref.Confine, fenced: s.ref.Fenced, maxStaleness: s.ref.MaxStaleness}
	if s.log.parquet, err = o.format.New(o.forFormats); err != nil {
		return err
	}
	r := s.log.reader(ctx, s.env)
	wanted, err := o.wantedVersion(s.zone)
	if s.pin.Delta != "" {
		wanted = logged.Wanted{Version: s.pin.Delta}
	}
	if err == nil && kind == icebergLog && metadata.URI == "" {
		metadata, err = iceberg.Newest(r)
	}
	if err == nil && kind == icebergLog {
		s.snapshot, err = iceberg.Read(r, metadata, wanted)
	} else if err == nil {
		s.snapshot, wanted, err = delta.Read(r, wanted)
		s.pin.Delta = wanted.Version
	}
	if err != nil {
		return err
	}
	s.pin.Kind, s.pin.Folder, s.pin.Iceberg = kind, folder, metadata
	return s.addSnapshot(ctx, r)
}

// positionColumn counts a file's rows. It is hidden, as _file is.
const positionColumn = "_pos"

func (s *lister) addSnapshot(ctx context.Context, r *logged.Reader) error {
	o, row := &s.options, logged.Nest(vector.Struct, s.snapshot.Columns...)
	position := vector.Field{Name: positionColumn, Type: vector.Int64.Type()}
	if vector.FindField(row.Type.Fields, positionColumn) >= 0 {
		position.Name = "\x00position"
	}
	o.declared, s.mappings, s.log.id, s.ref.Sample = append(row.Type.Fields, position), row.Members, s.snapshot.ID, false
	// Which version is read decides only the files, so work is shared between versions.
	reading := []string{s.snapshot.ID, o.fileNameColumn, fmt.Sprint(o.sampleRecords != nil), fmt.Sprintf("%s %#v", row.Type, row.Members)}
	if o.sampleRecords != nil {
		reading = append(reading, fmt.Sprint(*o.sampleRecords))
	}
	for _, c := range s.snapshot.Columns {
		reading = append(reading, fmt.Sprint(c.Default != nil, cmp.Or(c.Default, &vector.Value{}).String()))
	}
	o.id, s.files = logged.Digest(reading...), make([]file, len(s.snapshot.Files))
	return s.log.store.Each(ctx, (len(s.files)+statBatch-1)/statBatch, func(_ context.Context, batch int) (err error) {
		for i := batch * statBatch; i < min(len(s.files), (batch+1)*statBatch) && err == nil; i++ {
			f := &s.files[i]
			f.store, f.logged = s.log.store, s.snapshot.Files[i]
			f.Object, err = r.Find(f.logged.Object)
		}
		return err
	})
}

func (o *options) wantedVersion(zone *time.Location) (wanted logged.Wanted, _ error) {
	if o.version != nil && o.asOf != nil {
		return wanted, sqlerr.New(sqlerr.Invalid, "give either the option version or as_of")
	} else if o.version != nil {
		wanted.Version = o.version.String()
	} else if o.asOf != nil {
		at, ok := coerce.Exactly(*o.asOf, vector.TimestampTZ.Type(), zone)
		if wanted.AsOf = time.UnixMicro(at.Int); !ok || o.asOf.Null {
			return wanted, sqlerr.New(sqlerr.Invalid, "the option as_of must be a time")
		}
	}
	return wanted, nil
}

// addMetadataFile takes the folder above the file's for the table's.
func (s *lister) addMetadataFile(ctx context.Context, b browser, file sources.Object) error {
	folder := file.URI[:max(0, strings.LastIndexByte(file.URI, '/'))]
	return s.addLogged(ctx, b, icebergLog, strings.TrimSuffix(folder, "/"+iceberg.MetadataFolder), file)
}
