// Package sqlerr defines the one error type that lakesql returns.
package sqlerr

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Code says what kind of failure an Error is. Codes are stable; messages are not.
type Code string

// The codes.
const (
	Syntax          Code = "syntax"           // the SQL does not parse
	UnknownTable    Code = "unknown_table"    // no such table or view
	UnknownColumn   Code = "unknown_column"   // no such column or struct member
	UnknownDatabase Code = "unknown_database" // no such database or connection
	UnknownVariable Code = "unknown_variable" // no such system variable or option
	UnknownFunction Code = "unknown_function" // no such function
	UnknownSession  Code = "unknown_session"  // KILL names no connection of this user
	Invalid         Code = "invalid"          // a statement, option or argument that makes no sense
	TypeMismatch    Code = "type_mismatch"    // operands that do not go together
	Conversion      Code = "conversion"       // a value that a cast cannot convert
	OutOfRange      Code = "out_of_range"     // overflow
	Unsupported     Code = "unsupported"      // valid, but lakesql does not do it
	Exists          Code = "exists"           // the name is taken
	Constraint      Code = "constraint"       // a row breaks NOT NULL or a key
	NotFound        Code = "not_found"        // a path or glob matches nothing
	Denied          Code = "denied"           // refused by the store, by confine or for want of a right
	ReadOnly        Code = "read_only"        // a write where none is allowed
	IO              Code = "io"               // the store failed
	BadData         Code = "bad_data"         // a damaged file
	SchemaConflict  Code = "schema_conflict"  // the files of a table disagree
	Changed         Code = "changed"          // an object changed or vanished while it was read
	Limit           Code = "limit"            // past a fixed limit
	Memory          Code = "memory"           // past the memory budget
	Canceled        Code = "canceled"         // the context ended, or the timeout passed
	Internal        Code = "internal"         // a fault in lakesql
)

// Error is a failure, with its place in the SQL or in the data where it has one.
type Error struct {
	Code    Code
	Message string

	// Position counts bytes into the SQL text from 1; it is 0 if the error has no place there.
	Position int
	// File names the object at fault.
	File string
	// Line and Column count from 1, in File if it is set and otherwise in the SQL. 0 is unknown.
	Line, Column int

	near   string
	cause  error
	hidden *Error
}

// New returns an error with a formatted message. The verb %w keeps a cause for errors.Is.
func New(code Code, format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: formatted.Error(), cause: asCause(errors.Unwrap(formatted))}
}

// From returns the Error in err's chain, or else wraps err with the given code.
func From(err error, code Code) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		code = Canceled
	}
	return &Error{Code: code, Message: err.Error(), cause: asCause(err)}
}

// Is reports whether err is an Error with the given code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}

// At returns a copy placed at a byte offset (from 0) of the SQL, unless e has a place already.
func (e *Error) At(offset int) *Error {
	placed := *e
	if e.Position == 0 && e.File == "" {
		placed.Position = offset + 1
	}
	return &placed
}

// Hidden returns an error with e's code and another message, for a user who must not see e's. Neither errors.As nor Unwrap leads to e.
func (e *Error) Hidden(format string, args ...any) *Error {
	return &Error{Code: e.Code, Message: fmt.Sprintf(format, args...) + "; an admin finds the cause in system.queries", hidden: e}
}

// Revealed returns the error that Hidden was called on, or else e.
func (e *Error) Revealed() *Error {
	for e.hidden != nil {
		e = e.hidden
	}
	return e
}

// InFile returns a copy that names the object at fault, unless e names one already.
func (e *Error) InFile(uri string) *Error {
	placed := *e
	if e.File == "" {
		placed.File = uri
	}
	return &placed
}

// InSQL returns a copy whose Position is spelled out as a line and column of sql.
func (e *Error) InSQL(sql string) *Error {
	offset := e.Position - 1
	if offset < 0 || offset > len(sql) || e.File != "" {
		return e
	}
	placed := *e
	placed.Line = 1 + strings.Count(sql[:offset], "\n")
	placed.Column = 1 + utf8.RuneCountInString(sql[strings.LastIndexByte(sql[:offset], '\n')+1:offset])
	// Quoting stops before a string literal, which may be a password or a URL that holds a secret.
	near := sql[offset:min(len(sql), offset+24)]
	if end := strings.IndexAny(near, "'\"\r\n"); end >= 0 {
		near = near[:end]
	}
	if text := strings.ToLower(sql[:offset+len(near)]); strings.Contains(text, "identified") || strings.Contains(text, "password") {
		near = "" // a password may lack its quotes
	}
	placed.near = strings.TrimSpace(strings.ToValidUTF8(near, ""))
	return &placed
}

func (e *Error) Error() string {
	var place []string
	if e.Line > 0 {
		place = append(place, fmt.Sprintf("line %d", e.Line))
	}
	if e.Column > 0 {
		place = append(place, fmt.Sprintf("column %d", e.Column))
	}
	if e.File != "" {
		return "lakesql: " + strings.Join(append([]string{e.File}, place...), ", ") + ": " + e.Message
	}
	if e.near != "" {
		place = append(place, fmt.Sprintf("near %q", e.near))
	}
	if len(place) == 0 {
		return "lakesql: " + e.Message
	}
	return "lakesql: " + e.Message + " (" + strings.Join(place, ", ") + ")"
}

// Unwrap returns the cause, if there is one. That is never io.EOF, for which io.ErrUnexpectedEOF stands.
func (e *Error) Unwrap() error { return e.cause }
