package segments

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/engine/internal/parquetwrite"
	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Staging is where other machines put the files of one job. No reader sees them there: a COPY's are hidden, and a segment
// counts only once a manifest names it. Every attempt of a task takes fresh names, and the job's Writer keeps those that it is told of.
//
// The Writer puts a marker there first, and removes it before it removes the files that it does not want. A task looks for the
// marker when it starts, which shows that the folder is shared, and when its files are complete, so that a late one leaves none.
type Staging struct {
	// A file's name is Prefix, a random part and Suffix.
	Folder, Prefix, Suffix string
	Private                bool
	// IsFinal says that the files keep these names.
	IsFinal bool
}

func (s *Staging) request(name string) sources.UploadRequest {
	return sources.UploadRequest{URI: sources.Child(s.Folder, s.Prefix+name+s.Suffix), Private: s.Private}
}

func (s *Staging) marker() sources.UploadRequest { return s.request("job") }

// Assignment is what a task needs in order to write a share of a job's rows.
type Assignment struct {
	Staging
	Encoding
	Columns []vector.Field
	NotNull []int
	Order   []parquetwrite.SortColumn
}

// Staged is a file that a task has written.
type Staged struct {
	URI         string
	Rows, Bytes int64
	Keys        []vector.Value
	Checksum    uint32
	Summaries   []formats.Summary
}

// Assignment returns nil if the job's files must be written here.
func (w *Writer) Assignment() *Assignment {
	if w.Staging == nil || !w.Store.CanCopy() {
		return nil
	}
	return &Assignment{*w.Staging, w.Encoding, w.Columns, w.NotNull, w.Order}
}

// Stage must come before any task starts on the Assignment.
func (w *Writer) Stage() error {
	w.isStaged = true
	marker, err := w.Store.Output(w.ctx, w.env.Meter, w.Staging.marker())
	if err != nil {
		return err
	} else if err = marker.Close(w.ctx); err == nil {
		err = marker.Commit(w.ctx)
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), abortLimit)
		defer cancel()
		_ = marker.Abort(ctx) // the first error says more
	}
	return err
}

// Probe fails unless this machine shares the folder with the Writer's, and may write in it.
func (s *Staging) Probe(ctx context.Context, m *meter.Meter, store *sources.Store) error {
	if _, err := store.Stat(ctx, m, s.marker().URI); sqlerr.Is(err, sqlerr.NotFound) {
		return sqlerr.New(sqlerr.NotFound, "the folder is not shared with them")
	} else if err != nil {
		return err
	}
	trial, err := store.Output(ctx, m, s.request(rand.Text()))
	if err != nil {
		return err
	}
	return trial.Abort(context.WithoutCancel(ctx))
}

// Write stages the rows that run gives to its argument. After an error none of its files is left.
func (a *Assignment) Write(ctx context.Context, env exec.Env, store *sources.Store, run func(emit func(context.Context, *vector.Batch) error) error) (files []Staged, err error) {
	var keys [][]vector.Value
	w, err := NewWriter(ctx, env, Job{
		Options: &Options{Encoding: a.Encoding}, Columns: a.Columns, NotNull: a.NotNull, Order: a.Order, Store: store,
		Name: func(values []vector.Value) (sources.UploadRequest, error) {
			keys = append(keys, values)
			return a.request(rand.Text()), nil
		},
	})
	if err != nil {
		return nil, err
	}
	if err = run(w.Write); err == nil {
		err = w.Commit()
	}
	if err == nil {
		_, err = store.Stat(ctx, env.Meter, a.marker().URI)
	}
	if err != nil {
		w.Abort()
		return nil, err
	}
	for i, f := range w.Files {
		files = append(files, Staged{f.URI, f.Rows, f.Bytes, keys[i], f.checksum, f.summaries})
	}
	return files, nil
}

// Adopt takes the place of Write. The files must come in the order of their rows.
func (w *Writer) Adopt(s Staged) (err error) {
	f := &File{URI: s.URI, Rows: s.Rows, Bytes: s.Bytes, checksum: s.Checksum, summaries: s.Summaries}
	if w.Staging.IsFinal {
		f.keys = s.Keys
	} else if f.request, err = w.Name(s.Keys); err != nil {
		return err
	} else {
		f.URI, f.stagedAs = f.request.URI, s.URI
	}
	return w.track(f)
}

// copyStaged readies the adopted files to appear under their own names.
func (w *Writer) copyStaged() error {
	files := slices.DeleteFunc(slices.Clone(w.Files), func(f *File) bool { return f.stagedAs == "" })
	return w.Store.Each(w.ctx, len(files), func(ctx context.Context, i int) (err error) {
		files[i].output, err = w.Store.Copy(ctx, w.env.Meter, files[i].request, sources.Object{URI: files[i].stagedAs, Size: files[i].Bytes})
		return err
	})
}

// unstage removes the marker and then all that tasks have staged, apart from kept.
func (w *Writer) unstage(kept []*File) {
	if !w.isStaged {
		return
	}
	spared := map[string]bool{}
	for _, f := range kept {
		spared[f.URI] = true
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(w.ctx), abortLimit)
	defer cancel()
	_ = w.Store.Remove(ctx, w.env.Meter, w.Staging.marker().URI) // Sweep tries again
	Sweep(w.ctx, w.env.Meter, w.Store, w.Staging.Folder, w.Staging.Prefix, spared)
}

// Sweep removes the files of a folder whose names start with prefix, and the hidden ones that were to get such names.
// It goes on after ctx has ended, and gives up, with a warning, if the store fails.
func Sweep(ctx context.Context, m *meter.Meter, store *sources.Store, folder, prefix string, spared map[string]bool) {
	ctx = context.WithoutCancel(ctx)
	listing, cancel := context.WithTimeout(ctx, abortLimit)
	defer cancel()
	page, err := store.List(listing, m, sources.ListRequest{Folder: folder, Prefix: prefix})
	doomed := slices.DeleteFunc(page.Entries, func(e sources.Entry) bool {
		return !strings.HasPrefix(e.Name, prefix) && !strings.HasPrefix(e.Name, "."+prefix) || spared[sources.Child(folder, e.Name)]
	})
	if err == nil {
		err = store.Each(ctx, len(doomed), func(ctx context.Context, i int) error {
			ctx, cancel := context.WithTimeout(ctx, abortLimit)
			defer cancel()
			return store.Remove(ctx, m, sources.Child(folder, doomed[i].Name))
		})
	}
	if err != nil {
		m.Warn(fmt.Sprintf("the files %s* could not all be removed: %s", sources.Redact(sources.Child(folder, prefix)), sqlerr.From(err, sqlerr.IO).Message))
	}
}
