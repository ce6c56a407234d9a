// Package sources defines where objects come from, and turns any source into
// the input that formats read.
//
// An InputSource only lists objects and opens byte ranges, one attempt at a
// time. Retries, range merging and counting are added once, by Store and Input.
package sources

import (
	"context"
	"io"
)

// InputSource lists objects and reads them. It is safe for concurrent use.
//
// A URI is an absolute local path or scheme://rest, with forward slashes and
// no percent-escapes. Errors should be *sqlerr.Error values, wrapped by
// Transient if another attempt may succeed. A source that is also an io.Closer is closed with its Set.
type InputSource interface {
	// Stat describes what is at uri, or fails with sqlerr.NotFound. A store without real folders may give NotFound for one.
	Stat(ctx context.Context, uri string) (Entry, error)
	// List returns one page of a folder, in any order. A missing folder is empty, or sqlerr.NotFound.
	List(ctx context.Context, req ListRequest) (Page, error)
	// Open prepares to read the listed version of an object. A remote source makes no request yet.
	Open(object Object) (Reader, error)
	// Remote reports whether each request is slow.
	Remote() bool
}

// Resolver is an InputSource that has symbolic links.
type Resolver interface {
	// Resolve returns uri with every link in it followed.
	Resolve(uri string) (string, error)
}

// Unlisted is an InputSource that has no folders. Each of its URIs names one object just as it
// is written, so it is never a glob, and the Object that Stat returns may be shown under another.
type Unlisted interface {
	Unlisted()
}

// Object is one version of a file.
type Object struct {
	// URI is shown to users, so it holds no secret.
	URI  string
	Size int64
	// Version differs whenever the contents do. It is empty if the source cannot promise that.
	Version string
	// Pin is whatever the source needs in order to notice, while reading, that the object has changed. It is never shown.
	Pin string
}

// Entry is a file or a folder.
type Entry struct {
	// Name is the path below the listed folder. Stat leaves it empty.
	Name string
	// Object describes a file. A folder's Version, if it has one, differs whenever the names in it do.
	Object
	Folder bool
	// Link marks a symbolic link.
	Link bool
	// NeedsStat says that only Name, Folder and Link are set, and that a link may yet lead to a folder.
	NeedsStat bool
}

// ListRequest asks for one page of a folder.
type ListRequest struct {
	Folder string
	// Prefix starts every name that is wanted. A source may return others too.
	Prefix string
	// Deep lets a source return, in place of each subfolder, all that is below it.
	Deep bool
	// Token is the previous page's Next.
	Token string
	// Limit, unless it is 0, is how many entries are enough for this page. A source may return more.
	Limit int
}

// Page is part of a listing.
type Page struct {
	Entries []Entry
	// Deep says that the source did as ListRequest.Deep allows, so no folder among Entries needs listing.
	Deep bool
	// Next is empty on the last page.
	Next string
}

// Reader reads one version of one object. It is safe for concurrent use. One
// that is also an io.ReaderAt is read that way if its source is not remote.
type Reader interface {
	// Range opens length bytes at offset. It fails with sqlerr.Changed if the version is gone.
	Range(ctx context.Context, offset, length int64) (io.ReadCloser, error)
	Close() error
}

// Checker is a Reader that cannot pin a version, and so looks for changes after reading.
type Checker interface {
	// Check fails with sqlerr.Changed unless the object is still the version that was opened.
	Check() error
}
