package rows

import (
	"bytes"
	"context"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lakesql/lakesql/formats/internal/record"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	firstBuffer = 64 << 10
	// framingBytes is what a record's length or line end may add to it.
	framingBytes = 16
)

// ErrCutShort says that the data ends inside a record.
var ErrCutShort = errors.New("the data is cut short")

// Reader is a buffer on a stream. It grows only as data arrives, so a damaged length allocates nothing.
type Reader struct {
	ctx     context.Context
	source  io.Reader
	value   bytes.Reader
	account *record.Account
	buffer  []byte
	pos     int
	err     error
	// taken counts the bytes that Read has given since the current record began.
	taken int
}

// NewReader returns a reader whose buffer is charged to account.
func NewReader(ctx context.Context, source io.Reader, account *record.Account) *Reader {
	return &Reader{ctx: ctx, source: source, account: account}
}

// Reset starts anew on some bytes.
func (r *Reader) Reset(data []byte) {
	r.value.Reset(data)
	r.source, r.buffer, r.pos, r.err, r.taken = &r.value, r.buffer[:0], 0, nil, 0
}

// Peek returns all the unread bytes at hand: at least n, unless the data ends first. They are valid until the next Peek.
func (r *Reader) Peek(n int) ([]byte, error) {
	for len(r.buffer)-r.pos < n && r.err == nil {
		r.err = r.fill()
	}
	if len(r.buffer)-r.pos < n && r.err != io.EOF { //nolint:errorlint // a wrapped EOF is a truncated file
		return nil, sqlerr.From(r.err, sqlerr.IO)
	}
	return r.buffer[r.pos:], nil
}

func (r *Reader) fill() error {
	if err := r.ctx.Err(); err != nil {
		return sqlerr.From(err, sqlerr.Canceled)
	}
	if len(r.buffer) == cap(r.buffer) {
		unread, room := r.buffer[r.pos:], r.buffer[:0]
		if 2*len(unread) >= cap(room) {
			size := max(firstBuffer, 2*cap(room))
			if err := r.account.Grow(size - cap(room)); err != nil {
				return err
			}
			room = make([]byte, 0, size)
		}
		r.buffer, r.pos = append(room, unread...), 0
	}
	n, err := r.source.Read(r.buffer[len(r.buffer):cap(r.buffer)])
	r.buffer = r.buffer[:len(r.buffer)+n]
	return err
}

// Discard passes over n bytes that Peek has shown.
func (r *Reader) Discard(n int) { r.pos += n }

// Take returns the next n bytes, which are valid until the next call.
func (r *Reader) Take(n int) ([]byte, error) {
	data, err := r.Peek(n)
	if err != nil {
		return nil, err
	} else if len(data) < n {
		return nil, ErrCutShort
	}
	r.pos += n
	return data[:n:n], nil
}

// Read is for a parser that finds its own records. It fails once it has given more than a record may hold.
func (r *Reader) Read(p []byte) (int, error) {
	data, err := r.ahead()
	n := copy(p, data[:min(len(data), firstBuffer)])
	r.pos, r.taken = r.pos+n, r.taken+n
	return n, err
}

// ReadByte is Read for one byte.
func (r *Reader) ReadByte() (byte, error) {
	data, err := r.ahead()
	if err != nil {
		return 0, err
	}
	r.pos, r.taken = r.pos+1, r.taken+1
	return data[0], nil
}

func (r *Reader) ahead() ([]byte, error) {
	if r.taken > MaxRecordBytes+firstBuffer {
		return nil, ErrTooLong
	}
	data, err := r.Peek(1)
	if err == nil && len(data) == 0 {
		err = io.EOF
	}
	return data, err
}

// BeginRecord restarts Read's count, for a parser that has passed over bytes that belong to no record.
func (r *Reader) BeginRecord() { r.taken = 0 }

// DropMark passes over a byte order mark, and turns the UTF-16 that one may announce into UTF-8.
func (r *Reader) DropMark() error {
	head, err := r.Peek(3)
	if bytes.HasPrefix(head, []byte("\ufeff")) {
		r.Discard(3)
	} else if bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")) {
		rest := io.MultiReader(bytes.NewReader(bytes.Clone(head)), r.source)
		r.source = transform.NewReader(rest, unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder())
		r.buffer, r.pos, r.err = r.buffer[:0], 0, nil
	}
	return err
}
