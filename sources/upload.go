package sources

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

// Uploader is a Writer that takes an object in parts, so that none has to fit in memory.
type Uploader interface {
	Writer
	// Upload starts an object. Nobody sees it until it is committed.
	Upload(ctx context.Context, request UploadRequest) (Upload, error)
}

// UploadRequest describes an object to be written.
type UploadRequest struct {
	URI string
	// Replace lets the commit replace an object. Otherwise that fails with sqlerr.Exists.
	Replace bool
	// Private keeps a file, and the folders that are made for it, to their owner.
	Private bool
}

// Upload is an object that is being written. It is not safe for concurrent use. A call that fails may be repeated if the source is remote.
type Upload interface {
	// Part adds data. Parts are numbered from 1, and only the last may be empty or, if the source is remote, smaller than MinPartBytes.
	Part(ctx context.Context, number int, data []byte, last bool) error
	// Commit follows the last part, and makes the whole object appear at once and durably.
	Commit(ctx context.Context) error
	// Abort removes all that was written. After a Commit, successful or not, that includes the object, unless it may have replaced another.
	Abort(ctx context.Context) error
}

// MinPartBytes is the size of the first parts of a remote object. It grows, so that the 10,000 parts that S3 allows are enough for 400 GB.
const MinPartBytes = 8 << 20

const (
	partsPerGrowth = 1000
	// localPartBytes only saves system calls.
	localPartBytes = 256 << 10
)

// CanUpload reports whether the store's source is an Uploader.
func (s *Store) CanUpload() bool {
	_, ok := s.source.(Uploader)
	return ok
}

// Output is an Upload with buffering and retries. It is not safe for concurrent use.
type Output struct {
	store  *Store
	meter  *meter.Meter
	uri    string
	upload Upload
	buffer []byte
	parts  int
}

// Output starts an object, which must be committed or aborted.
func (s *Store) Output(ctx context.Context, m *meter.Meter, request UploadRequest) (*Output, error) {
	o := &Output{store: s, meter: m, uri: request.URI}
	err := o.seeThrough(ctx, func(ctx context.Context) (err error) {
		o.upload, err = s.source.(Uploader).Upload(ctx, request)
		return err
	})
	if err != nil {
		return nil, err
	}
	return o, nil
}

// seeThrough lets a request that is under way go on for a while after ctx has ended. Without its answer, what it did could not be undone.
func (o *Output) seeThrough(ctx context.Context, request func(context.Context) error) error {
	const patience = 5 * time.Second
	return o.store.call(ctx, o.meter, o.uri, func(ctx context.Context) error {
		lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, cancel) })()
		return request(lasting)
	})
}

func (o *Output) partBytes() int {
	if o.store.Remote() {
		return MinPartBytes * (1 + o.parts/partsPerGrowth)
	}
	return localPartBytes
}

// Write adds data, and does not keep it.
func (o *Output) Write(ctx context.Context, data []byte) error {
	o.meter.BytesWritten.Add(int64(len(data)))
	for len(o.buffer)+len(data) > o.partBytes() {
		n := o.partBytes() - len(o.buffer)
		if err := o.hold(data[:n]); err != nil {
			return err
		} else if err := o.send(ctx, false); err != nil {
			return err
		}
		data = data[n:]
	}
	return o.hold(data)
}

func (o *Output) hold(data []byte) error {
	if need := len(o.buffer) + len(data); need > cap(o.buffer) {
		size := min(max(need, 2*cap(o.buffer)), o.partBytes())
		if o.parts > 0 {
			size = o.partBytes()
		}
		if err := o.meter.Memory.Reserve(int64(size-cap(o.buffer)), "writing a file"); err != nil {
			return err
		}
		o.buffer = append(make([]byte, 0, size), o.buffer...)
	}
	o.buffer = append(o.buffer, data...)
	return nil
}

func (o *Output) send(ctx context.Context, last bool) error {
	o.parts++
	err := o.store.call(ctx, o.meter, o.uri, func(ctx context.Context) error { return o.upload.Part(ctx, o.parts, o.buffer, last) })
	if o.buffer = o.buffer[:0]; last || o.store.Remote() { // a request that was given up may still be reading it
		o.dropBuffer()
	}
	return err
}

func (o *Output) dropBuffer() {
	o.meter.Memory.Release(int64(cap(o.buffer)))
	o.buffer = nil
}

// Close ends the object, and gives back its memory and its file descriptor. It stays unseen.
func (o *Output) Close(ctx context.Context) error { return o.send(ctx, true) }

// Commit is Upload.Commit, for an output that is closed.
func (o *Output) Commit(ctx context.Context) error {
	return o.seeThrough(ctx, o.upload.Commit)
}

// Abort is Upload.Abort.
func (o *Output) Abort(ctx context.Context) error {
	o.dropBuffer()
	return o.store.call(ctx, o.meter, o.uri, o.upload.Abort)
}

// localUpload is a hidden file beside the one that it will become.
type localUpload struct {
	UploadRequest
	hidden string
	// file is nil if the hidden one was complete already.
	file      *os.File
	published bool
}

// Upload names the hidden file with a dot, the start of the object's name, and a random ending.
func (local) Upload(ctx context.Context, request UploadRequest) (Upload, error) {
	const keptOfName = 100
	folder, name, mode := filepath.Dir(request.URI), []rune(filepath.Base(request.URI)), request.folderMode()
	for len(string(name)) > keptOfName {
		name = name[:len(name)-1]
	}
	if err := makeFolder(folder, mode); err != nil {
		return nil, fileError(err)
	}
	file, err := os.OpenFile(filepath.Join(folder, "."+string(name)+"."+rand.Text()+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&0o666)
	if err != nil {
		return nil, fileError(err)
	}
	u := &localUpload{UploadRequest: request, hidden: file.Name(), file: file}
	if err := u.keepPermissions(); err != nil {
		_ = u.Abort(ctx)
		return nil, err
	}
	return u, nil
}

// keepPermissions gives the hidden file those of the one that it will replace, so that a private file stays private.
func (u *localUpload) keepPermissions() error {
	old, err := os.Stat(u.URI)
	if !u.Replace || err != nil {
		return nil //nolint:nilerr // there is no file to take them from
	}
	own, err := os.Stat(u.hidden)
	if err == nil && own.Mode().Perm() != old.Mode().Perm() { // a file system without permissions may refuse the call
		err = os.Chmod(u.hidden, old.Mode().Perm())
	}
	if err != nil {
		return fileError(err)
	}
	return nil
}

func (u *localUpload) Part(_ context.Context, _ int, data []byte, last bool) error {
	_, err := u.file.Write(data)
	if err == nil && last {
		err = errors.Join(u.file.Sync(), u.file.Close())
	}
	if err != nil {
		return fileError(err)
	}
	return nil
}

func (u *localUpload) Commit(context.Context) (err error) {
	if u.Replace {
		err = os.Rename(u.hidden, u.URI)
	} else if err = os.Link(u.hidden, u.URI); err == nil {
		_ = os.Remove(u.hidden) // nobody reads a hidden file
	} else if _, missing := os.Lstat(u.URI); errors.Is(missing, fs.ErrNotExist) { // the file system has no links
		err = os.Rename(u.hidden, u.URI)
	} else if missing == nil {
		return sqlerr.New(sqlerr.Exists, "the file exists already")
	}
	if u.published = err == nil; u.published {
		err = syncFolder(filepath.Dir(u.URI))
	}
	if err != nil {
		return fileError(err)
	}
	return nil
}

func (u *localUpload) Abort(ctx context.Context) error {
	_ = u.file.Close() // it may be closed already
	if u.published && !u.Replace {
		return local{}.Remove(ctx, u.URI)
	}
	return local{}.Remove(ctx, u.hidden)
}
