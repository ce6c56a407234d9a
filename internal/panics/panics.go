// Package panics keeps a fault of ours from ending the process that we are a guest in.
package panics

import (
	"runtime/debug"

	"github.com/lakesql/lakesql/sqlerr"
)

// Into turns a panic into an internal error. It must itself be the deferred call.
func Into(err *error) {
	if r := recover(); r != nil {
		*err = sqlerr.New(sqlerr.Internal, "internal error: %v\n%s", r, debug.Stack())
	}
}
