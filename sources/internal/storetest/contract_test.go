package storetest_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"
	"time"

	"github.com/lakesql/lakesql/sources/sourcetest"
)

func TestContract(t *testing.T) {
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			sourcetest.Run(t, func(t *testing.T) sourcetest.Fixture { return start(t).Fixture })
		})
	}
	t.Run("Local", func(t *testing.T) { sourcetest.Run(t, newLocal) })
	t.Run("Mount", func(t *testing.T) { sourcetest.Run(t, newMount) })
}

func newLocal(t *testing.T) sourcetest.Fixture {
	folder := t.TempDir()
	return sourcetest.Fixture{
		Folder: filepath.ToSlash(folder),
		Put: func(name string, data []byte) {
			must(0, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
			must(0, os.WriteFile(filepath.Join(folder, name), data, 0o600))
		},
		Remove: func(name string) { must(0, os.Remove(filepath.Join(folder, name))) },
	}
}

// newMount stamps its files in the past, so that they have versions.
func newMount(*testing.T) (f sourcetest.Fixture) {
	files, stamp := fstest.MapFS{}, time.Now().Add(-time.Hour)
	f.Config.Mounts, f.Folder = map[string]fs.FS{"mem://lake": files}, "mem://lake"
	f.Put = func(name string, data []byte) {
		stamp = stamp.Add(time.Second)
		files[name] = &fstest.MapFile{Data: data, ModTime: stamp}
	}
	f.Remove = func(name string) { delete(files, name) }
	return f
}
