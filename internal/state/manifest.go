// Package state keeps what SQL declares, and the files of stored tables, views and indexes, safe for several processes.
//
// Data files are immutable, and numbered manifests say which of them count. A commit creates
// the next manifest if nobody else has, so a crash leaves the old state or the new one.
// docs/state.md describes the format.
package state

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/sqlerr"
)

// FormatVersion is the newest format that this code reads. It writes 1 unless there is a stored table or a dashboard, which a reader of that would drop.
const FormatVersion = 2

// Manifest is the whole state at one moment. One that a Store has returned is immutable.
type Manifest struct {
	Number int64 `json:"number"`
	// Commit is random, so that a writer can recognize its own manifest.
	Commit  string       `json:"commit"`
	Time    time.Time    `json:"time"`
	Entries []Entry      `json:"entries"`
	Access  access.Rules `json:"access,omitzero"`
	// Dashboards are in the order of their creation.
	Dashboards []Dashboard `json:"dashboards,omitempty"`
	// Retired are the files that recent manifests named and this one does not, with when they went. A query may still read them.
	Retired map[string]time.Time `json:"retired,omitempty"`
}

// Entry is a declared object.
type Entry struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// ID differs each time that a name is created.
	ID  string `json:"id"`
	SQL string `json:"sql"`
	// MySQL says that SQL is in that dialect.
	MySQL bool `json:"mysql,omitempty"`
	// Owner is the ID of the user that declared the object. It is empty for admin.
	Owner string `json:"owner,omitempty"`
	// Trusted says that the object was declared where confine did not apply.
	Trusted bool `json:"trusted,omitempty"`

	// Settings are those that segments are computed under, and Refresh says when.
	Settings map[string]string `json:"settings,omitempty"`
	Refresh  string            `json:"refresh,omitempty"`
	// Automatic marks a view that the engine made for a repeated query, whose Params it keeps.
	Automatic   bool      `json:"automatic,omitempty"`
	Params      []Param   `json:"params,omitempty"`
	Segments    []Segment `json:"segments,omitempty"`
	RefreshedAt time.Time `json:"refreshed_at,omitzero"`
	UsedAt      time.Time `json:"used_at,omitzero"`
	LastError   string    `json:"last_error,omitempty"`

	// Stored holds a table whose rows are files of the state.
	Stored *Table `json:"table,omitempty"`
	// Rows holds a table that lives in memory, and so only in a Store without a location.
	Rows any `json:"-"`
}

// Param is the value of a parameter, as a CAST reads it.
type Param struct {
	Type string  `json:"type"`
	Text *string `json:"text"`
}

// Segment is what was computed from some input files.
type Segment struct {
	// Signature identifies the computation. The segment is of use only to one with the same.
	Signature string `json:"signature"`
	// Source identifies the table that the inputs belong to.
	Source string `json:"source,omitempty"`
	// Inputs lists those files with their versions.
	Inputs File   `json:"inputs"`
	Parts  []File `json:"parts"`
}

// File is an immutable data file.
type File struct {
	Name     string `json:"name"`
	Size     int64  `json:"size"`
	Checksum uint32 `json:"crc32c"`
	Rows     int64  `json:"rows"`

	data []byte // in a Store without a location
}

// Files returns all of the entry's files.
func (e *Entry) Files() []File {
	var files []File
	for _, s := range e.Segments {
		files = append(append(files, s.Inputs), s.Parts...)
	}
	if e.Stored != nil {
		for _, s := range e.Stored.Segments {
			files = append(files, s.File)
		}
	}
	return files
}

// Size returns the bytes and the rows of the entry's segments.
func (e *Entry) Size() (bytes, rows int64) {
	for _, s := range e.Segments {
		bytes += s.Inputs.Size
		for _, part := range s.Parts {
			bytes, rows = bytes+part.Size, rows+part.Rows
		}
	}
	return bytes, rows
}

// ByID returns the entry with an ID, or nil.
func (m *Manifest) ByID(id string) *Entry {
	if at := slices.IndexFunc(m.Entries, func(e Entry) bool { return e.ID == id }); at >= 0 {
		return &m.Entries[at]
	}
	return nil
}

// Remove drops the entry with an ID.
func (m *Manifest) Remove(id string) {
	m.Entries = slices.DeleteFunc(m.Entries, func(e Entry) bool { return e.ID == id })
}

func (m *Manifest) fileNames() map[string]bool {
	names := map[string]bool{}
	for i := range m.Entries {
		for _, f := range m.Entries[i].Files() {
			names[f.Name] = true
		}
	}
	return names
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

func (m *Manifest) encode() ([]byte, error) {
	body, err := json.Marshal(m)
	version := 1
	if len(m.Dashboards) > 0 || slices.ContainsFunc(m.Entries, func(e Entry) bool { return e.Stored != nil }) {
		version = FormatVersion
	}
	return fmt.Appendf(nil, `{"format_version":%d,"crc32c":%d,"state":%s}`+"\n", version, checksum(body), body), err
}

func decode(data []byte, number int64) (*Manifest, *sqlerr.Error) {
	var envelope struct {
		FormatVersion int             `json:"format_version"`
		Checksum      uint32          `json:"crc32c"`
		State         json.RawMessage `json:"state"`
	}
	err, m := json.Unmarshal(data, &envelope), &Manifest{}
	switch {
	case envelope.FormatVersion > FormatVersion:
		return nil, sqlerr.New(sqlerr.Unsupported, "the state has format_version %d, and this release reads up to %d; upgrade lakesql", envelope.FormatVersion, FormatVersion)
	case err != nil || envelope.FormatVersion < 1 || checksum(envelope.State) != envelope.Checksum || json.Unmarshal(envelope.State, m) != nil || m.Number != number:
		return nil, sqlerr.New(sqlerr.BadData, "the manifest is damaged; restore it, or remove it to go back to the one before")
	}
	for name := range m.fileNames() {
		if name == "" || strings.ContainsAny(name, `/\`) || name[0] == '.' {
			return nil, sqlerr.New(sqlerr.BadData, "the manifest names a file outside its data folder")
		}
	}
	return m, nil
}
