// Package web holds what the sources that speak HTTP have in common.
package web

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// ErrChanged says that the listed version of an object is gone.
var ErrChanged = sqlerr.New(sqlerr.Changed, "the object changed or was removed while it was being read")

// NewTransport returns a transport for many parallel reads of one host.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second,
		DisableCompression: true, // offsets must count the stored bytes
	}
}

// NewStoreClient returns a client that follows no redirect, since its requests carry credentials.
func NewStoreClient() *http.Client {
	return &http.Client{Transport: NewTransport(), CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// NetworkError explains a request that got no whole answer. It drops the URL, whose query may be a secret.
func NetworkError(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	_, refused := errors.AsType[*sqlerr.Error](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, unresolved := errors.AsType[*net.DNSError](err)
	if refused || untrusted || unresolved && lookup.IsNotFound || errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	return sources.Transient(err)
}

// IsTransient reports whether a request that got this status may succeed if it is made again.
func IsTransient(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500 && status != http.StatusNotImplemented
}

// StatusError explains a refusal. The reason may be empty.
func StatusError(server string, status int, reason string) error {
	err := sqlerr.New(sqlerr.IO, "%s answered %d %s", server, status, http.StatusText(status))
	if reason != "" {
		err.Message += ": " + reason
	}
	switch {
	case status == http.StatusNotFound || status == http.StatusGone:
		err.Code = sqlerr.NotFound
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		err.Code = sqlerr.Denied
	case status == http.StatusPreconditionFailed || status == http.StatusRequestedRangeNotSatisfiable:
		err.Code, err.Message = sqlerr.Changed, ErrChanged.Message
	case IsTransient(status):
		return sources.Transient(err)
	}
	return err
}

// CheckRange fails unless an answer with this Content-Range starts at offset in an object of the given size.
func CheckRange(contentRange string, offset, size int64) error {
	span, total, ranged := strings.Cut(contentRange, "/")
	switch {
	case !ranged && offset == 0:
		return nil
	case ranged && total != "*" && total != strconv.FormatInt(size, 10):
		return ErrChanged
	case !strings.HasPrefix(span, fmt.Sprintf("bytes %d-", offset)):
		return sqlerr.New(sqlerr.IO, "the server did not send the bytes that were asked for")
	}
	return nil
}
