package sqlerr

import (
	"errors"
	"io"
)

// asCause keeps an Error from passing for io.EOF, as it would when a server hangs up.
// Whoever reads bytes or rows would take that failure for their end.
func asCause(err error) error {
	if errors.Is(err, io.EOF) {
		return earlyEnd{err}
	}
	return err
}

// earlyEnd is all that its error is, but io.ErrUnexpectedEOF in place of io.EOF.
type earlyEnd struct{ error }

func (e earlyEnd) Is(target error) bool {
	return target == io.ErrUnexpectedEOF || target != io.EOF && errors.Is(e.error, target)
}

func (e earlyEnd) As(target any) bool { return errors.As(e.error, target) }
