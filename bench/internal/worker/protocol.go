// Package worker runs a database/sql driver in a child process. Each engine's
// CPU time and resident size are then its own, lakesql is measured as it ships
// (without cgo), and a crash or a hang costs one query.
package worker

import (
	"time"

	"github.com/lakesql/lakesql/bench/internal/answer"
)

// Request is one statement to run and measure.
type Request struct {
	SQL    string
	Repeat int  // run this many times and report the mean; 0 means once
	Warm   bool // run once more beforehand, outside the timing
	Reopen bool // open and close a database around each run, inside the timing
	Digest bool // return a digest in place of the rows
	Typed  bool // with Digest: the columns are an integer, a timestamp, text and a double, and are scanned as such
}

// Response is the answer to a Request, and its cost.
type Response struct {
	Result       answer.Result
	Digest       answer.Digest
	Error        string
	Wall, CPU    time.Duration
	PeakResident int64 // the process's, in bytes, while the request ran; 0 if unknown
}
