package web

import (
	"strings"

	"github.com/lakesql/lakesql/sources"
)

// KeyPrefix returns what the keys below a folder start with, in a store whose folders are only parts of keys.
func KeyPrefix(folder string) string {
	if folder == "" {
		return ""
	}
	return folder + "/"
}

// AppendKey adds the entry for a listed key, which is a folder if it ends in a slash. It leaves out the folder's own marker.
func AppendKey(entries []sources.Entry, req sources.ListRequest, keyPrefix, key string, object sources.Object) []sources.Entry {
	name, below := strings.CutPrefix(key, keyPrefix)
	if !below || name == "" {
		return entries
	} else if name, isFolder := strings.CutSuffix(name, "/"); isFolder {
		return append(entries, sources.Entry{Name: name, Folder: true})
	}
	object.URI = sources.Child(req.Folder, name)
	return append(entries, sources.Entry{Name: name, Object: object})
}
