package files

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// Register names the files of a table with declared columns, and gives some of those columns a value for each.
type Register struct {
	Tags  []string
	Files []RegisteredFile
}

// RegisteredFile has a value for each tag, spelled as in a key=value folder, or nil for NULL.
type RegisteredFile struct {
	Path   string
	Values []*string
}

var errNoRegister = sqlerr.New(sqlerr.Invalid, "only a table of plain files can have files registered")

// keepRegistered leaves out the listed files that the register lacks, so that it can name nothing outside the table's
// location. Tags become partitions, which a scan skips by. They come first, and so win over a folder with the same key.
func (s *lister) keepRegistered(register *Register) error {
	if s.snapshot != nil {
		return errNoRegister
	}
	byURI := map[string]*RegisteredFile{}
	for i := range register.Files {
		uri, err := sources.Locate(s.lake.root, register.Files[i].Path)
		if err != nil {
			return err
		} else if byURI[uri] == nil {
			byURI[uri] = &register.Files[i]
		}
	}
	s.files = slices.DeleteFunc(s.files, func(f file) bool { return byURI[f.URI] == nil })
	for i := range s.files {
		f, tags := &s.files[i], make([]partition, len(register.Tags))
		for k, name := range register.Tags {
			tags[k] = partition{name: name, key: strings.ToLower(name), text: hiveNull, null: true}
			if value := byURI[f.URI].Values[k]; value != nil {
				tags[k].text, tags[k].null = *value, false
			}
		}
		f.partitions, f.tagged = append(tags, f.partitions...), true
	}
	return nil
}
