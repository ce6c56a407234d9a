package conformance_test

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	faultyRoot = "faulty://lake"
	// readsOfAFile is about how many it takes, so that a fault can fall amid records.
	readsOfAFile = 4
)

// faultySources holds each source by the value of the option faulty.
var faultySources sync.Map

func init() {
	sources.Register(sources.Definition{Schemes: []string{"faulty"}, Options: []string{"faulty"}, New: func(config sources.Config) (sources.InputSource, error) {
		found, _ := faultySources.Load(config.Options["faulty"])
		source, _ := found.(*faultySource)
		return source, nil
	}})
}

// faultySource serves a folder, and fails one of its calls: a stat, a listing, an open, a range or a read.
type faultySource struct {
	folder    string
	remote    bool
	fault     func() error
	countdown atomic.Int64
	// open counts the readers and bodies that have not been closed.
	open atomic.Int64
}

// newFaultySource also returns the DSN that leads to it, until the test ends.
func newFaultySource(t *testing.T, folder string, remote bool, failAt int64, fault func() error) (_ *faultySource, dsn string) {
	s, id := &faultySource{folder: folder, remote: remote, fault: fault}, rand.Text()
	s.countdown.Store(failAt)
	faultySources.Store(id, s)
	t.Cleanup(func() { faultySources.Delete(id) })
	return s, faultyRoot + "?faulty=" + id
}

// disarm reports whether the fault has happened, and sees that it will not later.
func (s *faultySource) disarm() bool { return s.countdown.Swap(0) <= 0 }

func (s *faultySource) call() error {
	if s.countdown.Add(-1) == 0 {
		return s.fault()
	}
	return nil
}

func (s *faultySource) Remote() bool { return s.remote }

func (s *faultySource) path(uri string) string {
	return filepath.Join(s.folder, strings.TrimPrefix(uri, faultyRoot))
}

func (s *faultySource) Stat(_ context.Context, uri string) (sources.Entry, error) {
	if err := s.call(); err != nil {
		return sources.Entry{}, err
	}
	return s.describe(uri)
}

func (s *faultySource) describe(uri string) (sources.Entry, error) {
	info, err := os.Stat(s.path(uri))
	if err != nil {
		return sources.Entry{}, sqlerr.From(err, sqlerr.NotFound)
	} else if info.IsDir() {
		return sources.Entry{Object: sources.Object{URI: uri}, Folder: true}, nil
	}
	return sources.Entry{Object: sources.Object{URI: uri, Size: info.Size(), Version: "1"}}, nil
}

func (s *faultySource) List(_ context.Context, req sources.ListRequest) (page sources.Page, _ error) {
	if err := s.call(); err != nil {
		return page, err
	}
	children, err := os.ReadDir(s.path(req.Folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return page, err
	}
	for _, child := range children {
		entry := must(s.describe(sources.Child(req.Folder, child.Name())))
		entry.Name = child.Name()
		page.Entries = append(page.Entries, entry)
	}
	return page, nil
}

func (s *faultySource) Open(object sources.Object) (sources.Reader, error) {
	if err := s.call(); err != nil {
		return nil, err
	}
	file, err := os.Open(s.path(object.URI))
	if err != nil {
		return nil, err
	}
	s.open.Add(1)
	return faultyReader{s, file, int(object.Size/readsOfAFile) + 1}, nil
}

type faultyReader struct {
	source    *faultySource
	file      *os.File
	readBytes int
}

func (r faultyReader) Close() error {
	r.source.open.Add(-1)
	return r.file.Close()
}

// ReadAt is used only if the source is not remote.
func (r faultyReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.source.call(); err != nil {
		return 0, err
	}
	return r.file.ReadAt(p, offset)
}

func (r faultyReader) Range(_ context.Context, offset, length int64) (io.ReadCloser, error) {
	if err := r.source.call(); err != nil {
		return nil, err
	}
	r.source.open.Add(1)
	return faultyBody{r, io.NewSectionReader(r, offset, length)}, nil
}

type faultyBody struct {
	reader  faultyReader
	section *io.SectionReader
}

func (b faultyBody) Read(p []byte) (int, error) {
	return b.section.Read(p[:min(len(p), b.reader.readBytes)])
}

func (b faultyBody) Close() error {
	b.reader.source.open.Add(-1)
	return nil
}
