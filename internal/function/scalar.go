// Package function holds the scalar functions, operators and casts: each one's signature beside its kernel.
package function

import (
	"time"

	"github.com/lakesql/lakesql/vector"
)

// Settings are what a function may depend on besides its arguments.
type Settings struct {
	Zone            *time.Location // never nil
	IntegerDivision bool
	// Now returns the statement's time. Calling it marks the statement as
	// dependent on the clock, so call it only while binding, and only if needed.
	Now func() time.Time
	// Stopped, if set, returns an error once the statement is to end. Some functions take long over one batch.
	Stopped func() error
	// Tally, if set, counts n more rows for a label.
	Tally func(label string, n int64) error
}

// Arg is what is known about an argument when a call is bound.
type Arg struct {
	Type vector.Type
	Name string // for name => value
	// Const is the value, if it is the same for every row.
	Const *vector.Value
	// Literal marks a string or integer constant, written or passed as a parameter, whose type yields to
	// its context: '2020-01-01' beside a DATE is a DATE, and 1 beside a TINYINT is a TINYINT.
	Literal bool
}

// Kernel computes out from args, which are flat or constant and have the bound
// parameter types. out arrives Reset to the result type with out.Len rows; it
// may borrow the arguments' bytes and children.
//
// Unless the function SeesNulls, out.Nulls already marks the rows in which an
// argument is NULL. Their slots hold anything, and must cause no error.
type Kernel func(out *vector.Vector, args []*vector.Vector) error

// Scalar is a function bound to the types of its arguments. It is immutable.
type Scalar struct {
	// Name is the function's main name, whichever alias was used.
	Name string
	// Params are the types to which the caller must cast the arguments. Any further arguments are constants that binding consumed.
	Params []vector.Type
	Result vector.Type
	// NewKernel returns a kernel for one worker, so it may keep scratch space.
	NewKernel func() Kernel
	// Origin says how another process can make the same function: it gives a *Binding, or an expression that the call stands for.
	// As a function it is no part of a plan's fingerprint.
	Origin    func() any
	SeesNulls bool // it may give a value where an argument is NULL
	Volatile  bool // equal arguments may give different results
	Total     bool // no argument value makes it fail
	Forwards  bool // the result is the first argument once that is cast, so the call can be left out
}

// Binding is the arguments of Bind or, if To is set, of BindCast.
type Binding struct {
	Name string
	Args []Arg
	To   *vector.Type
	Try  bool
}

// Bind binds the function again.
func (b *Binding) Bind(s *Settings) (*Scalar, error) {
	if b.To != nil {
		return BindCast(b.Args[0].Type, *b.To, b.Try, s)
	}
	return Bind(b.Name, b.Args, s)
}
