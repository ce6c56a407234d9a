package s3

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/lakesql/lakesql/internal/awsconfig"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

var (
	errChanged = sqlerr.New(sqlerr.Changed, "the object changed while it was being read")
	errExists  = sqlerr.New(sqlerr.Exists, "the object exists already")
)

func regionNamedBy(err error) string {
	if region := awsconfig.ResponseOf(err).Header.Get("X-Amz-Bucket-Region"); awsconfig.IsRegion(region) {
		return region
	}
	return ""
}

func mayBeWrongRegion(err error) bool {
	status := awsconfig.ResponseOf(err).StatusCode
	return status == http.StatusMovedPermanently || status == http.StatusTemporaryRedirect || status == http.StatusBadRequest
}

// lateStatuses are those of errors that can come in the body of an answer that began with 200. The SDK calls them all 500.
var lateStatuses = map[string]int{
	"AccessDenied":               http.StatusForbidden,
	"NoSuchKey":                  http.StatusNotFound,
	"NoSuchUpload":               http.StatusNotFound,
	"ConditionalRequestConflict": http.StatusConflict,
	"PreconditionFailed":         http.StatusPreconditionFailed,
}

func statusOf(err error) int {
	status := awsconfig.ResponseOf(err).StatusCode
	if e, ok := errors.AsType[smithy.APIError](err); ok && status == http.StatusInternalServerError {
		return cmp.Or(lateStatuses[e.ErrorCode()], status)
	}
	return status
}

// errUnconfirmed is for an answer that began with 200, and then neither confirmed nor refused a write.
func errUnconfirmed(what string) error {
	return sources.Transient(sqlerr.New(sqlerr.IO, "the store did not say that it had %s", what))
}

// explain gives the SDK's error a code, and marks it if another attempt may succeed.
func explain(c *awsconfig.Session[*s3.Client], err error) error {
	status := statusOf(err)
	if status < http.StatusMultipleChoices {
		passing, err := awsconfig.ExplainNetwork(err)
		if errors.Is(err, io.EOF) { // whose own text explains nothing
			err = sqlerr.New(sqlerr.IO, "the server hung up: %w", io.ErrUnexpectedEOF)
		}
		if passing {
			return sources.Transient(err)
		}
		return err
	}
	code, message := "", http.StatusText(status)
	if e, ok := errors.AsType[smithy.APIError](err); ok && e.ErrorMessage() != "" && e.ErrorMessage() != message {
		code, message = e.ErrorCode(), e.ErrorCode()+": "+e.ErrorMessage()
	}
	failure := func(code sqlerr.Code) error {
		e := sqlerr.From(err, code)
		e.Message = fmt.Sprintf("S3 answered %d, %s", status, message)
		return e
	}
	switch {
	case code == "ExpiredToken" || code == "TokenRefreshRequired" || code == "InvalidTokenId":
		c.Renew()
		return sources.Transient(failure(sqlerr.Denied))
	case status == http.StatusBadRequest && code == "" && !c.IsAnonymous():
		// The answer to HEAD has no body, so this is all that it says of an expired token.
		c.Renew()
		return sources.Transient(failure(sqlerr.IO))
	case status == http.StatusNotFound:
		return failure(sqlerr.NotFound)
	case status == http.StatusPreconditionFailed || status == http.StatusRequestedRangeNotSatisfiable:
		return errChanged
	case status == http.StatusForbidden || status == http.StatusUnauthorized:
		return failure(sqlerr.Denied)
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || code == "RequestTimeout",
		status >= http.StatusInternalServerError && status != http.StatusNotImplemented:
		return sources.Transient(failure(sqlerr.IO))
	}
	return failure(sqlerr.IO)
}
