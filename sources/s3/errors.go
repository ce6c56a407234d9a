package s3

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"github.com/lakesql/lakesql/internal/awsconfig"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

var errChanged = sqlerr.New(sqlerr.Changed, "the object changed while it was being read")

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

// explain gives the SDK's error a code, and marks it if another attempt may succeed.
func explain(c *awsconfig.Session[*s3.Client], err error) error {
	status := awsconfig.ResponseOf(err).StatusCode
	if status < http.StatusMultipleChoices {
		passing, err := awsconfig.ExplainNetwork(err)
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
