// Package decompress opens an input as the bytes that it stands for. It knows
// gzip, zstd, bzip2, xz and lz4 by their magic numbers, never by a file's name,
// and reads concatenated members whole.
package decompress

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	inputBuffer = 64 << 10
	// headerBytes covers the header in which a codec states how much memory it needs.
	headerBytes = 1040
	// magicBytes covers every codec's magic number, and a zstd frame's header.
	magicBytes = 18
)

// Reader yields an input's decompressed bytes. Its errors are io.EOF or *sqlerr.Error values; see IsCutShort.
type Reader struct {
	uri     string
	body    io.Closer
	source  source
	codec   *codec
	decoded io.Reader
	memory  *meter.Memory
	// forDecoder is touched only by the goroutine that decodes.
	forDecoder, forAhead int64
	ahead                *ahead
}

// source remembers a failure of the store, which must not be reported as damage.
type source struct {
	io.Reader
	err error
	// ranOut says that more was asked for than there is.
	ranOut bool
}

func (s *source) Read(p []byte) (int, error) {
	n, err := s.Reader.Read(p)
	if s.ranOut = errors.Is(err, io.EOF); err != nil && !s.ranOut {
		s.err = err
	}
	return n, err
}

// Open starts reading in, which need not be compressed. The decoder's memory comes from memory, which may be nil.
func Open(ctx context.Context, memory *meter.Memory, in formats.Input) (*Reader, error) {
	body, err := in.Stream(ctx, 0)
	if err != nil {
		return nil, err
	}
	return newReader(in.URI(), memory, body, in.Size())
}

// OpenPrefix is Open for an input that may grow while it is read.
func OpenPrefix(ctx context.Context, memory *meter.Memory, in formats.Input) (*Reader, error) {
	growing, ok := in.(formats.GrowingInput)
	if !ok {
		return Open(ctx, memory, in)
	}
	body, err := growing.StreamPrefix(ctx)
	if err != nil {
		return nil, err
	}
	return newReader(in.URI(), memory, body, in.Size())
}

// NewReader is Open for any bytes, which may be slow to come: it waits for no more than it needs. It leaves from open.
func NewReader(memory *meter.Memory, from io.Reader) (*Reader, error) {
	return newReader("", memory, io.NopCloser(from), inputBuffer)
}

func newReader(uri string, memory *meter.Memory, body io.ReadCloser, size int64) (*Reader, error) {
	r := &Reader{uri: uri, body: body, source: source{Reader: body}, memory: memory}
	if err := r.start(int(min(size, inputBuffer))); err != nil {
		r.Close()
		return nil, r.explain(err)
	}
	return r, nil
}

func (r *Reader) start(bufferSize int) error {
	buffered := bufio.NewReaderSize(&r.source, max(bufferSize, headerBytes))
	_, _ = buffered.Peek(magicBytes) // a short input is no fault, and source keeps any other
	head, _ := buffered.Peek(min(buffered.Buffered(), headerBytes))
	if r.decoded, r.codec = buffered, codecOf(head); r.codec == nil || r.source.err != nil {
		return r.source.err
	}
	need := r.codec.memory(head)
	if err := r.reserve(need); err != nil {
		return err
	}
	decoded, err := r.codec.open(buffered, need, r.reserve)
	if err == nil {
		r.decoded = decoded
	}
	return err
}

// reserve makes the decoder's memory at least need bytes.
func (r *Reader) reserve(need int64) error {
	if need <= r.forDecoder {
		return nil
	}
	err := r.memory.Reserve(need-r.forDecoder, "decompressing "+r.codec.name)
	if err == nil {
		r.forDecoder = need
	}
	return err
}

// Compressed reports whether the input is compressed.
func (r *Reader) Compressed() bool { return r.codec != nil }

// Prompt reports whether Read gives what the input has so far without waiting for what follows it.
func (r *Reader) Prompt() bool { return r.codec == nil || r.codec.name == "zstd" }

func (r *Reader) Read(p []byte) (int, error) {
	if r.ahead != nil {
		return r.ahead.read(p)
	}
	return r.decode(p)
}

func (r *Reader) decode(p []byte) (int, error) {
	n, err := r.decoded.Read(p)
	if err != nil && (err != io.EOF || r.source.err != nil) { //nolint:errorlint // a wrapped EOF is a truncated file
		err = r.explain(err)
	}
	return n, err
}

func (r *Reader) explain(err error) error {
	if r.source.err != nil {
		err = r.source.err
	} else if _, ours := errors.AsType[*sqlerr.Error](err); !ours && r.codec != nil {
		if errors.Is(err, io.ErrUnexpectedEOF) && !r.source.ranOut {
			err = errors.New("a block ends too soon")
		}
		err = sqlerr.New(sqlerr.BadData, "the %s data is damaged or cut short: %w", r.codec.name, err)
	}
	return sqlerr.From(err, sqlerr.IO).InFile(r.uri)
}

// IsCutShort reports whether err says that the compressed data stops before its end.
func IsCutShort(err error) bool {
	return sqlerr.Is(err, sqlerr.BadData) && errors.Is(err, io.ErrUnexpectedEOF)
}

// Close ends the read and gives back the decoder's memory.
func (r *Reader) Close() {
	if r.ahead != nil {
		r.ahead.await()
	}
	if closer, ok := r.decoded.(io.Closer); ok {
		_ = closer.Close() // Read has reported any damage
	}
	_ = r.body.Close() // nothing was written
	r.memory.Release(r.forDecoder + r.forAhead)
	r.forDecoder, r.forAhead = 0, 0
}

// Head returns up to n of an input's first bytes, decompressed. Whether the input may be unfinished is left to its format.
func Head(ctx context.Context, memory *meter.Memory, in formats.Input, n int) ([]byte, error) {
	head := make([]byte, min(in.Size(), int64(n)))
	err := in.ReadRanges(ctx, formats.Range{Data: head})
	_, mayGrow := in.(formats.GrowingInput)
	if mayHaveGrown := mayGrow && sqlerr.Is(err, sqlerr.Changed); !mayHaveGrown && (err != nil || codecOf(head) == nil) {
		return head, err
	}
	r, err := OpenPrefix(ctx, memory, in)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if head, err = io.ReadAll(io.LimitReader(r, int64(n))); len(head) > 0 && IsCutShort(err) {
		return head, nil
	}
	return head, err
}
