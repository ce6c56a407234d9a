package sqlerr

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"testing"
)

func TestAFailureNeverPassesForTheEnd(t *testing.T) {
	hungUp := &url.Error{Op: "Get", Err: fmt.Errorf("%w: %w", fs.ErrClosed, io.EOF)}
	for _, err := range []error{New(IO, "reading: %w", hungUp), From(hungUp, IO).InFile("a.csv")} {
		if errors.Is(err, io.EOF) || !errors.Is(err, io.ErrUnexpectedEOF) || !errors.Is(err, fs.ErrClosed) {
			t.Errorf("%v has the wrong causes", err)
		}
		if found, _ := errors.AsType[*url.Error](err); found != hungUp {
			t.Errorf("%v leads to %v", err, found)
		}
	}
}
