// Package http reads http:// and https:// URLs: by ranges where the server has them, and from a download where it has not.
package http

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/lakesql/lakesql/internal/bytesize"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sources/internal/scratch"
	"github.com/lakesql/lakesql/sqlerr"
)

const limitOption = "max_download"

func init() {
	sources.Register(sources.Definition{Schemes: []string{"http", "https"}, Options: []string{limitOption}, New: newSource})
}

func newSource(config sources.Config) (sources.InputSource, error) {
	s := &source{client: newClient(), tempDir: scratch.DirIn(config.Values), maxDownload: math.MaxInt64}
	if value, given := config.Options[limitOption]; given && !strings.EqualFold(value, "off") {
		if err := bytesize.Parse(&s.maxDownload, value); err != nil {
			return nil, sqlerr.New(sqlerr.Invalid, "the option %s takes %w", limitOption, err)
		}
	}
	return s, nil
}

type source struct {
	client      *http.Client
	tempDir     scratch.Dir
	maxDownload int64
	// downloads holds those made outside any statement.
	downloads scratch.Scope
}

func (s *source) Remote() bool { return true }
func (s *source) Unlisted()    {}

func (s *source) Close() error {
	s.client.CloseIdleConnections()
	s.downloads.Close()
	return nil
}

func (s *source) List(context.Context, sources.ListRequest) (sources.Page, error) {
	return sources.Page{}, nil
}

// Stat asks for one byte, since a signed URL is good for GET alone and HEAD says nothing sure about ranges.
func (s *source) Stat(ctx context.Context, url string) (sources.Entry, error) {
	response, err := s.get(ctx, url, http.Header{"Range": {"bytes=0-0"}})
	if err != nil {
		return sources.Entry{}, err
	}
	defer response.Body.Close()
	p := pinOf(url, response)
	switch status := response.StatusCode; {
	case status == http.StatusPartialContent || status == http.StatusRequestedRangeNotSatisfiable:
		_, _ = io.CopyN(io.Discard, response.Body, 1024) // so that the connection can be used again
		if p.Ranges = true; status == http.StatusPartialContent && p.identifies() {
			return p.entry(), nil
		}
		// Ranges that cannot be pinned could come from different versions.
		if response, err = s.get(ctx, url, nil); err != nil {
			return sources.Entry{}, err
		}
		defer response.Body.Close()
	case status == http.StatusOK && p.identifies():
		return p.entry(), nil // the download waits for the first read, which a cached result spares
	}
	if response.StatusCode != http.StatusOK {
		return sources.Entry{}, statusError(response)
	}
	p = pin{URL: url, Download: rand.Text()}
	file, err := scratch.ScopeOf(ctx, &s.downloads).File(p.Download, func() (*scratch.File, error) { return s.download(ctx, response) })
	if err != nil {
		return sources.Entry{}, err
	}
	p.Size = file.Size()
	return p.entry(), nil
}

func (s *source) download(ctx context.Context, response *http.Response) (*scratch.File, error) {
	if response.ContentLength > s.maxDownload {
		return nil, s.errTooLong()
	}
	file, err := scratch.Copy(s.tempDir, sources.KeepAlive(ctx, http.MaxBytesReader(nil, response.Body, s.maxDownload)))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return nil, s.errTooLong()
	} else if _, local := errors.AsType[*sqlerr.Error](err); err != nil && !local {
		err = sources.Transient(sqlerr.New(sqlerr.IO, "the download broke off: %w", err))
	}
	return file, err
}

func (s *source) errTooLong() error {
	return sqlerr.New(sqlerr.Limit, "the download is longer than the limit of %d bytes; raise the option %s", s.maxDownload, limitOption)
}

func (s *source) Open(object sources.Object) (sources.Reader, error) {
	p, err := parsePin(object.Pin)
	return &reader{s, p, object.Version}, err
}

type reader struct {
	source  *source
	pin     pin
	version string
}

func (r *reader) Close() error { return nil }

var errChanged = sqlerr.New(sqlerr.Changed, "the file changed while it was being read")

func (r *reader) Range(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	if r.pin.Ranges {
		response, err := r.get(ctx, http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)}})
		if err != nil {
			return nil, err
		}
		first, _, _ := contentRange(response)
		if response.StatusCode == http.StatusPartialContent && first == offset {
			return response.Body, nil
		}
		response.Body.Close() // a server may ignore any one range
	}
	file, err := scratch.ScopeOf(ctx, &r.source.downloads).File(r.pin.Download+r.version, func() (*scratch.File, error) { return r.download(ctx) })
	if err != nil {
		return nil, err
	}
	return file.Section(offset, length), nil
}

func (r *reader) download(ctx context.Context) (*scratch.File, error) {
	if r.pin.Download != "" {
		return nil, errChanged // the only copy of that version has gone with its statement
	}
	response, err := r.get(ctx, http.Header{})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	file, err := r.source.download(ctx, response)
	if err == nil && file.Size() != r.pin.Size {
		file.Close()
		return nil, errChanged
	}
	return file, err
}

// get returns a response that holds bytes of the pinned version. It checks that too, since not every server heeds conditions.
func (r *reader) get(ctx context.Context, header http.Header) (*http.Response, error) {
	if r.pin.ETag != "" {
		header.Set("If-Match", r.pin.ETag)
	} else {
		header.Set("If-Unmodified-Since", r.pin.Modified)
	}
	response, err := r.source.get(ctx, r.pin.URL, header)
	if err != nil {
		return nil, err
	}
	switch response.StatusCode {
	case http.StatusOK, http.StatusPartialContent:
		if r.pin.matches(response) {
			return response, nil
		}
		err = errChanged
	case http.StatusPreconditionFailed, http.StatusRequestedRangeNotSatisfiable, http.StatusNotFound, http.StatusGone:
		err = errChanged
	default:
		err = statusError(response)
	}
	response.Body.Close()
	return nil, err
}
