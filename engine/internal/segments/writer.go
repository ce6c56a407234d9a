package segments

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/lakesql/lakesql/engine/internal/parquetwrite"
	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/catalog"
	"github.com/lakesql/lakesql/internal/rowtext"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const (
	groupRows = 122_880
	textRows  = 32_768
	// maxBlockBytes bounds the values of a block even if the budget allows more.
	maxBlockBytes = 128 << 20
	// fileBytes is about what a finished file holds until the commit.
	fileBytes = 512
	// abortLimit bounds the cleaning up of one file.
	abortLimit = time.Minute
)

// Job says what a Writer writes, and where.
type Job struct {
	*Options
	// Columns are written. A batch has further columns, its keys, if it is to be split where they change.
	Columns []vector.Field
	// NotNull has the positions of the columns that refuse NULL.
	NotNull []int
	Order   []parquetwrite.SortColumn
	Store   *sources.Store
	// Name is called for each file, in order.
	Name func(keys []vector.Value) (sources.UploadRequest, error)
	// NeedsFile has a file written even if there are no rows.
	NeedsFile bool
	// Staging is nil unless other machines may write the files.
	Staging *Staging
}

// File is one that a Writer has written.
type File struct {
	URI         string
	Rows, Bytes int64

	request sources.UploadRequest
	// stagedAs is the name under which another machine wrote it, if it is to get another.
	stagedAs  string
	keys      []vector.Value
	checksum  uint32
	summaries []formats.Summary
	output    *sources.Output
	parquet   *parquetwrite.File
	// written is closed once the blocks that were given out so far are in the file.
	written chan struct{}
}

// Writer turns rows into files. It collects them in blocks, a row group or some lines each, which other
// goroutines encode and write while it fills the next. One goroutine at a time may call its methods.
type Writer struct {
	Job
	Files []*File

	env    exec.Env
	ctx    context.Context
	fail   context.CancelCauseFunc
	schema *parquetwrite.Schema // nil for text
	json   *rowtext.JSON

	blockRows, blockBytes int64
	// file is the one that takes rows, keys its keys, and filling its block. Each may be nil.
	file    *File
	keys    *vector.Batch
	filling *block

	blocks
	working  sync.WaitGroup
	isStaged bool
}

// NewWriter starts a job, which ends with a successful Commit or with Abort. Both may be needed.
func NewWriter(ctx context.Context, env exec.Env, job Job) (w *Writer, err error) {
	w = &Writer{Job: job, env: env, blockRows: textRows, blockBytes: min(env.Budget/32, maxBlockBytes)}
	w.Columns = slices.Clone(job.Columns)
	if len(w.Columns) == 0 {
		return nil, sqlerr.New(sqlerr.Invalid, "no column is left to write")
	}
	names := rowtext.DistinctNames(w.Columns, strings.ToLower)
	for i, name := range names {
		if name != w.Columns[i].Name {
			env.Meter.Warn("another column is named " + vector.QuoteName(w.Columns[i].Name) + " too, so this one is written as " + vector.QuoteName(name))
		}
		w.Columns[i].Name = name
	}
	switch job.Format {
	case jsonFormat:
		w.json = rowtext.NewJSON(names, env.Settings.Zone)
	case parquetFormat:
		options := parquetwrite.Options{Codec: parquetwrite.Codecs[cmp.Or(job.Compression, "snappy")], Order: job.Order, Exact: job.ExactValues}
		if options.Bloom, err = Positions(w.Columns, job.Bloom, "BLOOM_FILTER"); err != nil {
			return nil, err
		}
		if w.schema, err = parquetwrite.NewSchema(w.Columns, options); err != nil {
			return nil, err
		}
		w.blockRows = cmp.Or(job.GroupRows, groupRows)
	}
	w.ctx, w.fail = context.WithCancelCause(ctx)
	w.limitBlocks(env, job.Store.Remote())
	return w, nil
}

// Write takes the next rows. ctx is that of exec's emit.
func (w *Writer) Write(ctx context.Context, b *vector.Batch) error {
	for _, at := range w.NotNull {
		if err := catalog.CheckColumnNotNull(w.Columns[at].Name, b.Columns[at], b.Len); err != nil {
			return err
		}
	}
	keys := &vector.Batch{Len: b.Len, Columns: b.Columns[len(w.Columns):]}
	maxRows := cmp.Or(w.MaxRows, math.MaxInt64)
	for from := 0; from < b.Len; {
		if w.file == nil || w.file.Rows == maxRows || w.differs(keys, from) {
			if err := w.nextFile(ctx, keys.Slice(from, from+1).Clone()); err != nil {
				return err
			}
		}
		if err := w.takeBlock(ctx); err != nil {
			return err
		}
		rows := w.filling.rows
		n := int(min(int64(b.Len-from), maxRows-w.file.Rows, w.blockRows-int64(rows.Len)))
		if w.differs(keys, from+n-1) {
			n = sort.Search(n, func(i int) bool { return w.differs(keys, from+i) })
		}
		var used int64
		for i, v := range rows.Columns {
			v.AppendRange(b.Columns[i], from, from+n)
			used += usedBytes(v)
		}
		rows.Len, w.file.Rows, from = rows.Len+n, w.file.Rows+int64(n), from+n
		if err := w.charge(&w.filling.charged, w.filling.size()); err != nil {
			return err
		}
		if int64(rows.Len) == w.blockRows || used >= w.blockBytes {
			w.giveOut(false)
		}
	}
	return context.Cause(w.ctx)
}

func (w *Writer) differs(keys *vector.Batch, row int) bool {
	for i, key := range keys.Columns {
		if vector.Compare(key, row, w.keys.Columns[i], 0) != 0 {
			return true
		}
	}
	return false
}

// usedBytes is Size without the spare capacity.
func usedBytes(v *vector.Vector) int64 {
	size := int64(len(v.Nulls) + 8*(len(v.Ints)+len(v.Floats)+len(v.Spans)) + 16*len(v.Wides) + len(v.Bytes))
	for _, child := range v.Children {
		size += usedBytes(child)
	}
	return size
}

func (w *Writer) nextFile(ctx context.Context, keys *vector.Batch) error {
	if err := w.endFile(ctx); err != nil {
		return err
	}
	var values []vector.Value
	for _, key := range keys.Columns {
		values = append(values, key.Value(0))
	}
	request, err := w.Name(values)
	if err != nil {
		return err
	}
	w.file, w.keys = &File{URI: request.URI, request: request}, keys
	if w.ExactValues {
		w.file.keys = values
	}
	return w.track(w.file)
}

func (w *Writer) track(f *File) error {
	w.Files = append(w.Files, f)
	return w.env.Meter.Memory.Reserve(fileBytes+2*int64(len(f.URI)), "keeping track of the files written")
}

func (w *Writer) endFile(ctx context.Context) error {
	if w.file == nil {
		return nil
	} else if err := w.takeBlock(ctx); err != nil {
		return err
	}
	w.giveOut(true)
	w.file = nil
	return nil
}

func (w *Writer) takeBlock(ctx context.Context) error {
	if w.filling != nil {
		return nil
	}
	w.filling = w.take(func() (b *block) {
		meter.Wait(ctx, func(context.Context) { b = <-w.free })
		return b
	})
	if w.filling.rows == nil {
		w.filling.rows = &vector.Batch{}
		for _, c := range w.Columns {
			w.filling.rows.Columns = append(w.filling.rows.Columns, vector.New(c.Type))
		}
	}
	return context.Cause(w.ctx)
}

// giveOut hands the filling block to a goroutine, which writes it after the file's earlier ones.
func (w *Writer) giveOut(last bool) {
	b, f, earlier, written := w.filling, w.file, w.file.written, make(chan struct{})
	w.filling, f.written = nil, written
	w.working.Go(func() {
		defer func() { w.free <- b }()
		defer close(written)
		w.env.Pool.Do(w.ctx, func() { w.try(func() error { return w.encode(b, earlier == nil) }) })
		if earlier != nil {
			<-earlier
		}
		w.try(func() error { return w.store(f, b, last) })
		b.rows.Clear()
	})
}

// try runs work unless the job has failed, and fails the job if work does.
func (w *Writer) try(work func() error) {
	defer func() {
		if fault := recover(); fault != nil {
			w.fail(sqlerr.New(sqlerr.Internal, "internal error while writing: %v", fault))
		}
	}()
	if w.ctx.Err() == nil {
		if err := work(); err != nil {
			w.fail(err)
		}
	}
}

// Commit completes the files and then makes them all appear. Once it has begun to replace any, it can no longer be canceled.
func (w *Writer) Commit() (err error) {
	if w.NeedsFile && w.Files == nil {
		err = w.nextFile(w.ctx, &vector.Batch{})
	}
	if err == nil {
		err = w.endFile(w.ctx)
	}
	if err != nil {
		return err
	}
	w.working.Wait()
	if w.release(); w.ctx.Err() != nil {
		return context.Cause(w.ctx)
	}
	defer w.fail(nil)
	if err := w.copyStaged(); err != nil {
		return err
	}
	// The new names go first, since that much can be undone.
	ctx := w.ctx
	for _, replacing := range []bool{false, true} {
		files := slices.DeleteFunc(slices.Clone(w.Files), func(f *File) bool { return f.output == nil || f.request.Replace != replacing })
		if err := w.Store.Each(ctx, len(files), func(ctx context.Context, i int) error { return files[i].output.Commit(ctx) }); err != nil {
			return err
		}
		ctx = context.WithoutCancel(ctx)
	}
	w.unstage(w.Files)
	return nil
}

var errAborted = errors.New("the files are not wanted")

// Abort removes what was written, even after Commit. It gives up, with a warning, if the store fails.
func (w *Writer) Abort() {
	w.fail(errAborted)
	w.working.Wait()
	w.release()
	err := w.Store.Each(context.WithoutCancel(w.ctx), len(w.Files), func(ctx context.Context, i int) error {
		if w.Files[i].output == nil {
			return nil
		}
		ctx, cancel := context.WithTimeout(ctx, abortLimit)
		defer cancel()
		return w.Files[i].output.Abort(ctx)
	})
	if err != nil {
		w.env.Meter.Warn("some of what was written could not be removed: " + strings.TrimPrefix(err.Error(), "lakesql: "))
	}
	w.unstage(nil)
}
