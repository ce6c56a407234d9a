package cluster

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// fragmentSpec is what all the tasks of a stage are told.
type fragmentSpec struct {
	// Settings must be decoded before Tree, whose functions are bound under them.
	Settings settings
	Tree     plan.Result
	Scans    []scanInput
	// Sent is how many of the tree's outputs are sent, as the input Number of those who receive them. The others are keys.
	Sent, Number, Tasks int
	Route               route
	Ranging             *ranging
	// Writing is the job's. Only the fragment that sends to the client writes.
	Writing *writing

	Memory, MemoryCap       int64
	NoSkipping, AlwaysSpill bool
	Storage                 place
	StoragePrefix           string
}

type settings struct {
	Zone            *time.Location
	IntegerDivision bool
	NowMicros       int64
}

// scanInput is the input that a scan receives. If it has no Senders, the scan reads the task's next share instead.
type scanInput struct {
	Number, Senders int
	Types           []vector.Type
}

// taskSpec is what one task alone is told.
type taskSpec struct{ Shares []share }

// encode starts with a line that every build can read.
func (s *fragmentSpec) encode() []byte {
	release, shapes := protocol()
	return append([]byte(shapes+" "+release+"\n"), encode(*s)...)
}

// decodeFragment completes functions, which has all but the statement's settings.
func decodeFragment(message []byte, functions *function.Settings) (*fragmentSpec, error) {
	heading, message, _ := bytes.Cut(message, []byte("\n"))
	wantedShapes, wanted, _ := strings.Cut(string(heading), " ")
	if release, shapes := protocol(); shapes != wantedShapes || release != wanted && release != "" && wanted != "" {
		return nil, sqlerr.New(sqlerr.Unsupported, "a worker has lakesql %s (protocol %s), and this program has %s (protocol %s); install the program's version on every worker, at the path in spark_worker",
			cmp.Or(release, "(devel)"), shapes, cmp.Or(wanted, "(devel)"), wantedShapes)
	}
	var own settings
	if err := (&decoder{data: message}).into(&own); err != nil {
		return nil, err
	}
	functions.Zone, functions.IntegerDivision = own.Zone, own.IntegerDivision
	functions.Now = func() time.Time { return time.UnixMicro(own.NowMicros) }
	s := &fragmentSpec{}
	return s, decode(message, s, functions)
}
