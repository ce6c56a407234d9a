package httpapi

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lakesql/lakesql/sqlerr"
)

// readBody reads to the end, because net/http watches for a hang-up only from then on.
func (c *call) readBody(limit int) (err error) {
	if c.body, err = c.decodedBody(int64(limit)); err == nil {
		// A file that Windows saved may have a byte-order mark, and then may be UTF-16.
		c.body, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), c.body)
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return refuse(http.StatusRequestEntityTooLarge, "the body is larger than the limit of %d bytes (--max-body)", limit)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return refuse(http.StatusRequestTimeout, "the body did not arrive in time (--stall-timeout)")
	} else if err != nil {
		return refuse(http.StatusBadRequest, "the body cannot be read: %v", err)
	}
	return c.control.SetReadDeadline(time.Time{})
}

func (c *call) decodedBody(limit int64) ([]byte, error) {
	if c.request.ContentLength > limit {
		return nil, &http.MaxBytesError{Limit: limit}
	}
	body, err := io.ReadAll(http.MaxBytesReader(c.writer, c.request.Body, limit))
	encoding := strings.ToLower(c.request.Header.Get("Content-Encoding"))
	if err != nil || len(body) == 0 || encoding == "" || encoding == "identity" {
		return body, err
	} else if encoding != "gzip" {
		return nil, errors.New("its Content-Encoding is not gzip")
	}
	plain, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(http.MaxBytesReader(c.writer, plain, limit))
}

// decodeBody reads the body as one JSON value. It refuses a key for which into has no field, and keeps numbers as json.Number.
func (c *call) decodeBody(into any) error {
	if !utf8.Valid(c.body) {
		return sqlerr.New(sqlerr.Invalid, "the body is not UTF-8")
	}
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mismatch.Type.Kind() == reflect.Struct {
		return sqlerr.New(sqlerr.Invalid, "%q has a JSON %s in place of an object", cmp.Or(mismatch.Field, "body"), mismatch.Value)
	} else if ok {
		return sqlerr.New(sqlerr.Invalid, "%q in the body cannot be a JSON %s", mismatch.Field, mismatch.Value)
	} else if errors.Is(err, io.EOF) {
		return sqlerr.New(sqlerr.Invalid, "the request needs a body in JSON")
	} else if err != nil {
		if key, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
			return sqlerr.New(sqlerr.Unsupported, "the key %.200s is not supported", key)
		}
		return sqlerr.New(sqlerr.Syntax, "the body is no JSON: %v", err)
	} else if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return sqlerr.New(sqlerr.Syntax, "the body goes on after its JSON value")
	}
	return nil
}

// allowParameters refuses any other in the URL, so that none is ignored. All routes take pretty.
func (c *call) allowParameters(names ...string) error {
	for name := range c.request.URL.Query() {
		if name != "pretty" && !slices.Contains(names, name) {
			return sqlerr.New(sqlerr.Unsupported, "the URL's parameter %.200q is not supported", name)
		}
	}
	return nil
}
