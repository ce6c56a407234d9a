package sources

import (
	"context"
	"io/fs"
	"path/filepath"

	"github.com/lakesql/lakesql/meter"
)

// Copier is an Uploader that makes an object from another of its own, without the bytes passing through this process.
type Copier interface {
	Uploader
	// Copy starts an object that nobody sees until it is committed. Its Commit or Abort may remove the object at from.
	Copy(ctx context.Context, request UploadRequest, from string) (Copy, error)
}

// Copy is an Upload that gets its parts from another object.
type Copy interface {
	Upload
	// CopyPart stands for Part. Only the one part of an empty object has the length 0.
	CopyPart(ctx context.Context, number int, offset, length int64) error
}

// copyPartBytes is small enough for a store to answer before it is taken to have stalled. S3's 10,000 parts then hold 1.3 TB.
const copyPartBytes = 128 << 20

// CanCopy reports whether the store's source is a Copier.
func (s *Store) CanCopy() bool {
	_, ok := s.source.(Copier)
	return ok
}

// Copy returns a closed Output with the bytes of an object that is no longer needed under its own name.
// Even after an error, an Output that is not nil must be aborted.
func (s *Store) Copy(ctx context.Context, m *meter.Meter, request UploadRequest, from Object) (*Output, error) {
	var copied Copy
	o := &Output{store: s, meter: m, uri: request.URI}
	err := o.seeThrough(ctx, func(ctx context.Context) (err error) {
		copied, err = s.source.(Copier).Copy(ctx, request, from.URI)
		return err
	})
	if err != nil {
		return nil, err
	}
	o.upload = copied
	for offset := int64(0); err == nil && (offset == 0 || offset < from.Size); offset += copyPartBytes {
		o.parts++
		err = s.call(ctx, m, o.uri, func(ctx context.Context) error {
			return copied.CopyPart(ctx, o.parts, offset, min(copyPartBytes, from.Size-offset))
		})
	}
	return o, err
}

// Copy takes the other file for the hidden one, which the commit gives its new name.
func (local) Copy(_ context.Context, request UploadRequest, from string) (Copy, error) {
	if err := makeFolder(filepath.Dir(request.URI), request.folderMode()); err != nil {
		return nil, fileError(err)
	}
	u := &localUpload{UploadRequest: request, hidden: from}
	if err := u.keepPermissions(); err != nil {
		return nil, err
	}
	return u, nil
}

func (*localUpload) CopyPart(context.Context, int, int64, int64) error { return nil }

func (r UploadRequest) folderMode() fs.FileMode {
	if r.Private {
		return 0o700
	}
	return 0o777
}
