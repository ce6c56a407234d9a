package spill

import "testing"

// HookFiles has hook called before each use of a spill file, until the test ends. Its error takes the place of that use.
func HookFiles(t *testing.T, hook func(operation string) error) {
	usual := createFile
	t.Cleanup(func() { createFile = usual })
	createFile = func(dir string) (file, error) {
		if err := hook("create"); err != nil {
			return nil, err
		}
		f, err := usual(dir)
		return hookedFile{f, hook}, err
	}
}

type hookedFile struct {
	file
	hook func(operation string) error
}

func (f hookedFile) WriteAt(p []byte, offset int64) (int, error) {
	if err := f.hook("write"); err != nil {
		n, _ := f.file.WriteAt(p[:len(p)/2], offset) // as on a full disk
		return n, err
	}
	return f.file.WriteAt(p, offset)
}

func (f hookedFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.hook("read"); err != nil {
		return 0, err
	}
	return f.file.ReadAt(p, offset)
}
