// Package panics turns panics into errors, so that a fault of ours does not end the process that we are a guest in.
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

// Catch runs work, and returns the T with which it panics, or else T's zero value. Any other panic goes on.
// It lets a deep recursion fail without an error result at each level.
func Catch[T any](work func()) (thrown T) {
	defer func() {
		if r := recover(); r != nil {
			var ours bool
			if thrown, ours = r.(T); !ours {
				panic(r)
			}
		}
	}()
	work()
	return thrown
}
