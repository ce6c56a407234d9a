package record

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"math"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/decompress"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	// smallBytes is the size up to which sampling a file saves nothing.
	smallBytes = 1 << 20
	// pieceBytes is how much is sampled from the middle of a file, and from its tail.
	pieceBytes = 128 << 10
	// assumedRatio guesses how much a compressed file inflates.
	assumedRatio = 6
)

// errForeign starts an inspection again in Windows-1252.
var errForeign = errors.New("the text is not UTF-8")

// Probe reads a file for a format's inference.
type Probe struct {
	*File
	reader reader
	census census
	// limit is how many bytes are read from the start of the file, unless it has no more than whole.
	limit, whole int64
	// headOnly says that the columns are declared, so the survey is only for the encoding and the length of rows.
	headOnly bool
	// values stand in for the file, if it is one of messages.
	values formats.Values
}

// Inspect opens an input and calls infer, which may have to start again in another encoding.
func Inspect(ctx context.Context, env formats.Env, in formats.Input, o *Options, infer func(*Probe) (Layout, error)) (formats.Layout, error) {
	attempt := func(e encoding) (Layout, error) {
		p := &Probe{File: &File{URI: in.URI(), size: in.Size(), encoding: e, guessed: o.encoding == detectEncoding, lineEnd: '\n'}}
		p.choose(env, in, o)
		p.reader.account.Memory = env.Meter.Memory
		p.reader.moveTo(ctx, in, p.File, 0, math.MaxInt64)
		defer p.reader.close()
		if err := p.open(); err != nil {
			return nil, err
		}
		return infer(p)
	}
	layout, err := attempt(o.encoding)
	if errors.Is(err, errForeign) {
		if layout, err = attempt(inWindows1252); err == nil {
			layout.Source().Warnings = append(layout.Source().Warnings, "it is not UTF-8, and was read as Windows-1252; the option encoding names another")
		}
	}
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.IO).InFile(in.URI())
	}
	return layout, nil
}

func (p *Probe) choose(env formats.Env, in formats.Input, o *Options) {
	p.declared = o.Columns != nil
	switch p.limit, p.whole = streamBytes, formats.InferWholeBytes; {
	case o.InferAll || env.Inference == formats.InferAll:
		p.whole = math.MaxInt64
	case p.declared:
		p.limit, p.whole, p.headOnly = 1, 1, true
	case env.Inference == formats.InferSample:
		p.whole = smallBytes
	}
	switch p.splitBytes = localSplitBytes; {
	case o.splitBytes > 0:
		p.splitBytes = min(o.splitBytes, MaxRecordBytes)
	case in.Remote():
		p.splitBytes = remoteSplitBytes
	}
}

func (p *Probe) open() (err error) {
	r := &p.reader
	if r.body, err = decompress.Open(r.ctx, r.account.Memory, r.in); err != nil {
		return err
	}
	buffered := bufio.NewReaderSize(r.body, 512)
	first, err := buffered.Peek(512)
	if _, failed := errors.AsType[*sqlerr.Error](err); failed {
		return err
	}
	if p.encoding == detectEncoding || p.encoding == inUTF16 {
		named := p.encoding
		if p.encoding = byteOrder(first); named == inUTF16 && p.encoding == inUTF8 {
			p.encoding = inUTF16LE
		}
	}
	p.streamed, r.stream = r.body.Compressed() || p.encoding != inUTF8, p.encoding.decode(buffered)
	if p.streamed || p.size <= p.whole {
		p.limit = p.whole
	}
	if err := r.fill(int(min(streamBytes, 4096+16*p.size))); err != nil {
		return err
	}
	if p.hasMark = bytes.HasPrefix(r.Data, []byte(ByteOrderMark)); p.hasMark {
		p.Start, r.Pos = int64(len(ByteOrderMark)), len(ByteOrderMark)
	}
	if bytes.IndexByte(r.Data, '\n') < 0 && bytes.IndexByte(r.Data, '\r') >= 0 ||
		bytes.Count(r.Data, []byte{'\r'}) > 2*bytes.Count(r.Data, []byte{'\n'}) {
		p.lineEnd = '\r'
	}
	if kind := binaryKind(r.Data); kind != "" {
		return sqlerr.New(sqlerr.BadData, "the file is %s, and no text", kind)
	}
	return p.checkEncoding(r.Data[:max(bytes.LastIndexAny(r.Data, "\r\n"), 0)])
}

// binaryKind names the files that most often come with a text file's name.
func binaryKind(head []byte) string {
	for magic, kind := range map[string]string{
		"PK\x03\x04": "a zip archive or an Excel workbook", "\xd0\xcf\x11\xe0": "an Excel 97 workbook",
		"PAR1\x15": "Parquet", "\xff\xfe\x00\x00": "UTF-32", ByteOrderMark + "\x00": "UTF-32",
	} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return kind
		}
	}
	if len(head) > 262 && string(head[257:262]) == "ustar" && head[256] == 0 {
		return "a tar archive"
	}
	return ""
}

func (p *Probe) checkEncoding(text []byte) error {
	if !p.guessed || p.encoding != inUTF8 || p.hasMark {
		return nil
	}
	if p.census.count(text); p.census.isForeign() {
		return errForeign
	}
	return nil
}

// Head returns the bytes from Start on that have been read, and whether the file ends with them.
func (p *Probe) Head() (_ []byte, final bool) { return p.reader.Data[p.reader.Pos:], p.reader.Final }

// LineEnd returns the byte that the file's lines end in.
func (p *Probe) LineEnd() byte { return p.lineEnd }

// ReadMore makes Head longer. hint says what may have made a record too long, should it be.
func (p *Probe) ReadMore(hint string) error { return p.reader.extend(hint) }

// Skip moves Start on, within Head.
func (p *Probe) Skip(n int) error {
	head, _ := p.Head()
	p.Start, p.reader.Pos = p.Start+int64(n), p.reader.Pos+n
	return p.checkEncoding(head[:n])
}

// ErrorAt returns an error about a position in Head.
func (p *Probe) ErrorAt(pos int, e *sqlerr.Error) error { return p.reader.errorAt(p.reader.Pos+pos, e) }

// Survey shows observe the records that inference is to go by. It leaves bad
// ones for a scan to report, unless there is no other.
func (p *Probe) Survey(c Cutter, skipBad bool, observe func(*Window, *Batch)) error {
	if p.ofMessages {
		return p.surveyMessages(c, observe)
	}
	r := &p.reader
	var firstFault error
	for {
		more, err := p.step(c)
		if err != nil {
			return err
		} else if !more {
			break
		}
		if observe(&r.Window, &r.batch); p.rows == 0 && firstFault == nil && len(r.batch.Faults) > 0 {
			if f := r.batch.Faults[0]; !skipBad || f.Severity == Fatal {
				firstFault = r.faultError(f)
			}
		}
		p.rows += int64(r.batch.Len())
		if p.sampled = !r.batch.Done && (!r.Final || p.headOnly) && r.base+int64(r.Pos) >= p.limit && (p.rows > 0 || firstFault != nil); p.sampled {
			break
		}
	}
	if p.rows == 0 && firstFault != nil {
		return unreadable{firstFault}
	}
	if !p.sampled {
		return nil
	}
	size := p.size
	if r.body.Compressed() {
		size *= assumedRatio
	}
	p.rows = max(p.rows, int64(float64(p.rows)*float64(size)/float64(r.base+int64(r.Pos))))
	if p.streamed || p.headOnly || p.Framer == nil || p.Framer.Guess == nil {
		return nil
	}
	if err := p.surveyPiece(c, p.size/2, observe); err != nil {
		return err
	}
	return p.surveyPiece(c, p.size-pieceBytes, observe)
}

// unreadable is the first fault of a file in which inference found no good record.
type unreadable struct{ error }

func (u unreadable) Unwrap() error { return u.error }

// IsUnreadable reports whether Survey failed only for want of a good record.
func IsUnreadable(err error) bool { return errors.As(err, new(unreadable)) }

func (p *Probe) step(c Cutter) (bool, error) {
	more, err := p.reader.next(c)
	if more {
		err = p.checkEncoding(p.reader.rows())
	}
	return more, err
}

// surveyPiece gives up at a fault, which may mean that the piece did not start with a record.
func (p *Probe) surveyPiece(c Cutter, offset int64, observe func(*Window, *Batch)) error {
	r := &p.reader
	r.moveTo(r.ctx, r.in, p.File, max(offset, p.Start), math.MaxInt64)
	if err := r.fill(pieceBytes); err != nil {
		return err
	}
	for r.Pos = p.Framer.Guess(r.Data); r.Pos >= 0 && !r.batch.NeedsMore; {
		if more, err := p.step(c); err != nil || !more || len(r.batch.Faults) > 0 {
			return err
		}
		observe(&r.Window, &r.batch)
	}
	return nil
}
