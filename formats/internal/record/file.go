package record

import (
	"math"

	"github.com/lakesql/lakesql/formats"
)

// The sizes of splits. A local one stays in the processor's cache; a remote one is worth a request.
const (
	localSplitBytes  = 1 << 20
	remoteSplitBytes = 4 << 20
)

// File is what is known about the bytes of one version of an object. A format's
// layout embeds it, and so has every method of a Layout that is not about columns.
type File struct {
	URI string
	// Start is the offset, in the decoded bytes, of the first record.
	Start int64
	// Framer finds records in the middle of the file. Without one the file is a single split.
	Framer *Framer
	// Warnings are about the file as a whole.
	Warnings []string

	size       int64
	streamed   bool // compressed or transcoded, so it can be read only from its start
	encoding   encoding
	guessed    bool // that encoding
	hasMark    bool
	ofMessages bool // it stands for the values of a stream
	lineEnd    byte
	sampled    bool
	declared   bool // every column
	rows       int64
	splitBytes int64
	chain      chain
}

// Source returns f.
func (f *File) Source() *File { return f }

// Sampled reports whether the columns rest on part of the file only.
func (f *File) Sampled() bool { return f.sampled && !f.declared }

// EstimatedRows guesses the number of rows.
func (f *File) EstimatedRows() int64 { return f.rows }

// Size approximates the bytes that f occupies.
func (f *File) Size() int64 { return 512 + int64(len(f.URI)) + 48*f.splits() }

func (f *File) splits() int64 {
	if f.streamed || f.ofMessages || f.Framer == nil {
		return 1
	}
	return max(1, (f.size-f.Start+f.splitBytes-1)/f.splitBytes)
}

// split returns the i-th run of bytes. The last has no end.
func (f *File) split(i int64) formats.Split {
	s := formats.Split{Start: f.Start + i*f.splitBytes, End: math.MaxInt64, Rows: f.rows / f.splits()}
	if i < f.splits()-1 {
		s.End = s.Start + f.splitBytes
	}
	return s
}

// Splits returns runs of bytes.
func (f *File) Splits(formats.Env, *formats.Request) []formats.Split {
	splits := make([]formats.Split, f.splits())
	for i := range splits {
		splits[i] = f.split(int64(i))
	}
	return splits
}

// Warn repeats the file's warnings for a statement.
func (f *File) Warn(env formats.Env) {
	for _, warning := range f.Warnings {
		env.Meter.Warn(f.URI + ": " + warning)
	}
}
