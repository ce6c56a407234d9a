package sources

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

// Writer is an InputSource that can keep lakesql's own state.
type Writer interface {
	// Create stores a whole object durably, or fails with sqlerr.Exists. Nobody ever sees part of one.
	// An interrupted call may leave a file beside it whose name starts with the object's and a dot.
	Create(ctx context.Context, uri string, data []byte) error
	// Remove deletes an object, if it is there.
	Remove(ctx context.Context, uri string) error
}

// Writable reports whether the store's source is a Writer.
func (s *Store) Writable() bool {
	_, ok := s.source.(Writer)
	return ok
}

// Create is Writer.Create with retries. After a lost answer, it may report that its own object exists.
func (s *Store) Create(ctx context.Context, m *meter.Meter, uri string, data []byte) error {
	return s.call(ctx, m, uri, func(ctx context.Context) error { return s.source.(Writer).Create(ctx, uri, data) })
}

// Remove is Writer.Remove with retries.
func (s *Store) Remove(ctx context.Context, m *meter.Meter, uri string) error {
	return s.call(ctx, m, uri, func(ctx context.Context) error { return s.source.(Writer).Remove(ctx, uri) })
}

// Create links a finished file to its name, since a link, unlike a rename, replaces nothing.
func (local) Create(_ context.Context, uri string, data []byte) error {
	folder := filepath.Dir(uri)
	if err := makeFolder(folder, 0o700); err != nil {
		return fileError(err)
	}
	file, err := os.CreateTemp(folder, filepath.Base(uri)+".*")
	if err != nil {
		return fileError(err)
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Link(file.Name(), uri)
	}
	_ = os.Remove(file.Name()) // what is left is collected later
	if errors.Is(err, fs.ErrExist) {
		return sqlerr.New(sqlerr.Exists, "the file exists already")
	} else if err == nil {
		err = syncFolder(folder)
	}
	if err != nil {
		return fileError(err)
	}
	return nil
}

func makeFolder(folder string, mode fs.FileMode) error {
	_, err := os.Stat(folder)
	if parent := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && parent != folder {
		if err = makeFolder(parent, mode); err == nil {
			if err = os.Mkdir(folder, mode); err == nil || errors.Is(err, fs.ErrExist) {
				err = syncFolder(parent)
			}
		}
	}
	return err
}

func syncFolder(folder string) error {
	if runtime.GOOS == "windows" {
		return nil // it cannot sync a folder, and journals names by itself
	}
	opened, err := os.Open(folder)
	if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}

func (local) Remove(_ context.Context, uri string) error {
	if err := os.Remove(uri); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fileError(err)
	}
	return nil
}
