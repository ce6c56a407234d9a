package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
)

// refusal is an error of the protocol's own, as opposed to one of the engine.
type refusal struct {
	status  int
	message string
}

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func (r *refusal) Error() string { return r.message }

// failure is an error as both of OpenSearch's shapes have it: searches read root_cause, and SQL and PPL details.
type failure struct {
	RootCause []cause `json:"root_cause"`
	cause
	Details string `json:"details"`
	// Code, Line and Column are lakesql's.
	Code   sqlerr.Code `json:"code,omitempty"`
	Line   int         `json:"line,omitempty"`
	Column int         `json:"column,omitempty"`

	status int
}

type cause struct {
	Type   string `json:"type"`
	Reason string `json:"reason"`
}

// statuses has the codes that are not 400. None is 502, 503 or 504, on which clients send a request again.
var statuses = map[sqlerr.Code]int{
	sqlerr.UnknownTable: http.StatusNotFound, sqlerr.UnknownDatabase: http.StatusNotFound, sqlerr.NotFound: http.StatusNotFound,
	sqlerr.Denied: http.StatusForbidden, sqlerr.ReadOnly: http.StatusForbidden,
	sqlerr.Changed: http.StatusConflict, sqlerr.Canceled: http.StatusConflict, sqlerr.Memory: http.StatusTooManyRequests,
	sqlerr.IO: http.StatusInternalServerError, sqlerr.BadData: http.StatusInternalServerError,
	sqlerr.SchemaConflict: http.StatusInternalServerError, sqlerr.Internal: http.StatusInternalServerError,
}

// exceptions are OpenSearch's names, on which its clients branch.
var exceptions = map[sqlerr.Code]string{
	sqlerr.Syntax: "parsing_exception", sqlerr.UnknownTable: "index_not_found_exception", sqlerr.Exists: "resource_already_exists_exception",
	sqlerr.Denied: "security_exception", sqlerr.ReadOnly: "cluster_block_exception", sqlerr.Memory: "circuit_breaking_exception",
	sqlerr.Canceled: "task_cancelled_exception", sqlerr.IO: "io_exception", //nolint:misspell // OpenSearch's spelling
}

func describe(err error) (f failure) {
	if own, ok := errors.AsType[*refusal](err); ok {
		f.status, f.Reason, f.Details = own.status, own.message, own.message
		if own.status == http.StatusUnauthorized || own.status == http.StatusForbidden {
			f.Type = exceptions[sqlerr.Denied]
		}
	} else {
		e := sqlerr.From(err, sqlerr.IO)
		f.status, f.Type, f.Code = cmp.Or(statuses[e.Code], http.StatusBadRequest), exceptions[e.Code], e.Code
		f.Reason, f.Details = e.Message, strings.TrimPrefix(e.Error(), "lakesql: ")
		if e.File == "" {
			f.Line, f.Column = e.Line, e.Column
		} else {
			f.Reason = f.Details
		}
		if e.Code == sqlerr.Internal { // the stack is for the operator
			f.Reason, _, _ = strings.Cut(f.Reason, "\n")
			f.Details = f.Reason
		} else if errors.Is(e, context.DeadlineExceeded) {
			f.status, f.Type = http.StatusRequestTimeout, "timeout_exception"
		}
	}
	if f.Type == "" && f.status < http.StatusInternalServerError {
		f.Type = "illegal_argument_exception"
	}
	f.Type = cmp.Or(f.Type, "exception")
	f.RootCause = []cause{f.cause}
	return f
}

// fail answers with an error. If the answer has begun, it breaks the connection, so that no client takes a part for the whole.
func (c *call) fail(err error) {
	if sqlerr.Is(err, sqlerr.Internal) {
		c.logger().Error("a request failed through a fault in lakesql", "error", err)
	}
	if c.status != 0 {
		panic(http.ErrAbortHandler)
	}
	f := describe(err)
	// A browser would answer the challenge to a script's request with a dialog of its own.
	if dest := c.request.Header.Get("Sec-Fetch-Dest"); f.status == http.StatusUnauthorized && (dest == "" || dest == "document") {
		c.Header().Set("WWW-Authenticate", `Basic realm="lakesql", charset="UTF-8"`)
	}
	if c.body == nil && c.request.ContentLength != 0 {
		c.Header().Set("Connection", "close") // rather than wait for a body that nobody wants
	}
	_ = c.sendJSON(f.status, struct {
		Error  failure `json:"error"`
		Status int     `json:"status"`
	}{f, f.status})
}
