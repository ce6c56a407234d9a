package awsconfig

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"

	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// ResponseOf returns the answer that an error came with, or an empty one if there was none.
func ResponseOf(err error) *http.Response {
	if e, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && e.Response != nil && e.Response.Response != nil {
		return e.Response.Response
	}
	return &http.Response{}
}

// ExplainNetwork returns the cause of a request that got no answer, or one that broke off, and says whether it may pass.
func ExplainNetwork(err error) (passing bool, cause error) {
	_, sent := errors.AsType[*smithyhttp.RequestSendError](err)
	answered := ResponseOf(err).StatusCode != 0
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	return (sent || answered) && !untrusted && !errors.Is(err, http.ErrSchemeMismatch) && (lookup == nil || !lookup.IsNotFound), err
}
