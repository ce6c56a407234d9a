package cluster

import (
	"encoding/json"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
)

const (
	failureMark = "lakesql worker failed: "
	// maxFailureBytes bounds a message and a file's name, since Spark passes on only the start of standard error.
	maxFailureBytes = 600
)

// Failure returns the line by which a worker tells the client of its error.
func Failure(err error) string {
	e := *sqlerr.From(err, sqlerr.IO)
	e.Message, e.File = e.Message[:min(len(e.Message), maxFailureBytes)], e.File[max(0, len(e.File)-maxFailureBytes):]
	text, _ := json.Marshal(e) // it has only strings and numbers
	return failureMark + string(text)
}

// FailureIn returns the error that a text quotes from a worker, or nil.
func FailureIn(text string) error {
	_, text, _ = strings.Cut(text, failureMark)
	e := &sqlerr.Error{}
	if json.NewDecoder(strings.NewReader(text)).Decode(e) == nil && e.Code != "" {
		return e
	}
	return nil
}
