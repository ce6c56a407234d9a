package secret

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
)

const maxFileBytes = 1 << 20

// File is a file that an option names. The zero File stands for an option that was not given.
type File struct{ option, path string }

// FileOf returns the file that an option names. It refuses a value that may be the secret.
func FileOf(options map[string]string, option string) (File, error) {
	path, given := options[option]
	if !given {
		return File{}, nil
	} else if !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") || strings.ContainsAny(path, "\r\n") {
		return File{}, sqlerr.New(sqlerr.Invalid, "the option %s takes a path that is absolute or starts with ~/, and never the secret itself", option)
	}
	return File{option, path}, nil
}

// Given reports whether the option was.
func (f File) Given() bool { return f.path != "" }

// Read returns the file's present contents, or nil if the option was not given.
func (f File) Read() ([]byte, error) {
	if !f.Given() {
		return nil, nil
	}
	unreadable := sqlerr.New(sqlerr.Denied, "the file that the option %s names cannot be read", f.option)
	path := f.path
	if below, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, unreadable
		}
		path = filepath.Join(home, below)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil || len(data) > maxFileBytes {
		return nil, unreadable
	}
	return data, nil
}
