package files

import (
	"crypto/sha256"
	"encoding/hex"
	"time"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/internal/logged"
)

// Listing is a table's files at fixed versions. It is safe for concurrent use.
type Listing struct {
	lake                          *Lake
	options                       options
	files                         []file // empty only if the columns are declared
	zone                          *time.Location
	partitions                    []partitionColumn
	sampled                       bool
	pruned                        bool
	thorough, namesColumns, brief bool
	// noRows says that hints ruled out every file, and that files are there only to give the columns.
	noRows  bool
	version string
	ref     Ref
	// inferred, if set, is the inference of the table that this is a shard of.
	inferred *formats.Inference

	// These are set if a log gives the files.
	snapshot *logged.Snapshot
	log      *logAccess
	pin      logPin
	mappings []formats.Mapping

	// provided is set if the table is not made of files.
	provided table.Snapshot
}

type file struct {
	sources.Object
	store      *sources.Store
	partitions []partition
	named      bool // by a path of its own, so it cannot be passed over
	tagged     bool // by a register, so its URI does not settle its partitions
	logged     *logged.File
}

func (l *Listing) digest() string {
	hash := sha256.New()
	id := appendText(make([]byte, 0, 256), l.options.id)
	for _, flag := range [...]bool{l.sampled, l.noRows, l.thorough, l.namesColumns, l.brief} {
		if id = append(id, '0'); flag {
			id[len(id)-1] = '1'
		}
	}
	for _, c := range l.partitions {
		id = append(appendText(id, c.name), byte(c.kind))
	}
	id = append(id, ';')
	for i := range l.files {
		f := &l.files[i]
		if f.Version == "" {
			return ""
		}
		if f.named {
			id = append(id, '!')
		}
		if id = appendText(appendText(id, f.URI), f.Version); f.logged != nil {
			id = appendText(id, f.logged.Version)
		}
		if f.tagged {
			id = appendText(id, f.fullVersion())
		}
		hash.Write(id)
		id = id[:0]
	}
	hash.Write(id)
	return hex.EncodeToString(hash.Sum(nil))
}

// Version is that of the table that Open returns. It is empty if any file has none.
func (l *Listing) Version() string { return l.version }

// Pruned reports whether hints left any folder out, and with it any column that only its files have.
func (l *Listing) Pruned() bool { return l.pruned }

// URIs returns those of the table's files.
func (l *Listing) URIs() []string {
	uris := make([]string, len(l.files))
	for i := range l.files {
		uris[i] = l.files[i].URI
	}
	return uris
}
