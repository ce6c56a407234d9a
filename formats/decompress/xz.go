package decompress

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"slices"

	"github.com/ulikunitz/xz/lzma"
)

const (
	xzMagic = "\xfd7zXZ\x00"
	// xzState is what the decoder holds beside its dictionary.
	xzState = 1 << 20
)

// xzChecks are the checksums that a stream may give its blocks, by their number. 0 is none.
var xzChecks = map[byte]func() hash.Hash{
	0:  nil,
	1:  func() hash.Hash { return crc32.NewIEEE() },
	4:  func() hash.Hash { return crc64.New(crc64.MakeTable(crc64.ECMA)) },
	10: sha256.New,
}

// xzReader reads the container, and leaves each block's LZMA2 data to the library. The library's own reader
// allocates whatever dictionary a block asks for, up to 4 GiB, and gives its caller no chance to refuse.
type xzReader struct {
	from countingReader
	// reserve makes sure that the decoder may hold so many bytes.
	reserve func(int64) error
	err     error

	// flags are those of the stream, and nil between two.
	flags []byte
	// blocks sums up what the stream's index must say.
	blocks xzIndex

	// block is nil between two.
	block                   io.Reader
	check                   hash.Hash
	start, dataStart, plain int64
	// stated holds the compressed and the plain size in the block's header, or -1.
	stated [2]int64
}

type xzIndex struct {
	count uint64
	sum   uint32
}

func (x *xzIndex) add(stored, plain uint64) {
	x.count++
	x.sum = crc32.Update(x.sum, crc32.IEEETable, binary.AppendUvarint(binary.AppendUvarint(nil, stored), plain))
}

// countingReader counts its bytes, and sums those that it gives singly. An end of the input is always unexpected.
type countingReader struct {
	*bufio.Reader
	offset int64
	crc    uint32
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if c.offset += int64(n); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (c *countingReader) take(n int) ([]byte, error) {
	data := make([]byte, n)
	_, err := io.ReadFull(c, data)
	return data, err
}

func (c *countingReader) ReadByte() (byte, error) {
	data, err := c.take(1)
	c.crc = crc32.Update(c.crc, crc32.IEEETable, data)
	return data[0], err
}

// skipPadding reads up to a multiple of four bytes. Every part of a file starts at one.
func (c *countingReader) skipPadding() error {
	for c.offset%4 != 0 {
		if b, err := c.ReadByte(); err != nil {
			return err
		} else if b != 0 {
			return errors.New("its padding is not zero")
		}
	}
	return nil
}

func hasCRC(data, crc []byte) bool {
	return crc32.ChecksumIEEE(data) == binary.LittleEndian.Uint32(crc)
}

func (x *xzReader) Read(p []byte) (n int, _ error) {
	for n == 0 && len(p) > 0 && x.err == nil {
		switch {
		case x.flags == nil:
			x.err = x.startStream()
		case x.block == nil:
			x.err = x.startBlock()
		default:
			n, x.err = x.block.Read(p)
			if x.plain += int64(n); x.check != nil {
				x.check.Write(p[:n])
			}
			if x.err == io.EOF { //nolint:errorlint // only the block's own end is a bare EOF
				x.err = x.endBlock()
			}
		}
	}
	return n, x.err
}

func (x *xzReader) startStream() error {
	if _, err := x.from.Peek(1); err != nil {
		return err
	}
	first, err := x.from.take(4)
	if err != nil || binary.LittleEndian.Uint32(first) == 0 { // padding between streams
		return err
	}
	rest, err := x.from.take(8)
	if err != nil {
		return err
	}
	flags := rest[2:4]
	if _, known := xzChecks[flags[1]]; string(first)+string(rest[:2]) != xzMagic || !hasCRC(flags, rest[4:]) || flags[0] != 0 || !known {
		return errors.New("a stream's header is wrong")
	}
	x.flags, x.blocks = flags, xzIndex{}
	return nil
}

func (x *xzReader) startBlock() error {
	x.start, x.from.crc = x.from.offset, 0
	words, err := x.from.ReadByte()
	if err != nil {
		return err
	} else if words == 0 {
		return x.endStream()
	}
	rest, err := x.from.take(4*int(words) + 3)
	if err != nil {
		return err
	}
	header, crc := append([]byte{words}, rest[:len(rest)-4]...), rest[len(rest)-4:]
	if !hasCRC(header, crc) {
		return errors.New("a block's header fails its checksum")
	}
	dictionary, err := x.parseBlockHeader(header[1], header[2:])
	if err != nil {
		return err
	} else if err := x.reserve(dictionary + xzState); err != nil {
		return err
	}
	x.dataStart, x.plain, x.check = x.from.offset, 0, nil
	if newCheck := xzChecks[x.flags[1]]; newCheck != nil {
		x.check = newCheck()
	}
	x.block, err = lzma.Reader2Config{DictCap: int(dictionary)}.NewReader2(&x.from)
	return err
}

func (x *xzReader) parseBlockHeader(flags byte, fields []byte) (dictionary int64, _ error) {
	for i := range x.stated {
		if x.stated[i] = -1; flags&(0x40<<i) != 0 {
			size, n := binary.Uvarint(fields)
			if n <= 0 || int64(size) < 0 {
				return 0, errors.New("a block's size is impossible")
			}
			x.stated[i], fields = int64(size), fields[n:]
		}
	}
	const lzma2 = "\x21\x01" // its number, and the length of its properties
	properties, ok := bytes.CutPrefix(fields, []byte(lzma2))
	if !ok || flags&0x3f != 0 || len(properties) == 0 || len(bytes.Trim(properties[1:], "\x00")) > 0 {
		return 0, errors.New("a block has filters other than LZMA2")
	}
	return lzma.DecodeDictCap(properties[0])
}

func (x *xzReader) endBlock() error {
	x.block = nil
	for i, size := range [...]int64{x.from.offset - x.dataStart, x.plain} {
		if x.stated[i] >= 0 && x.stated[i] != size {
			return errors.New("a block's size differs from that in its header")
		}
	}
	var sum []byte
	if x.check != nil {
		if sum = x.check.Sum(nil); len(sum) < sha256.Size {
			slices.Reverse(sum) // a CRC is stored with its low byte first
		}
	}
	x.blocks.add(uint64(x.from.offset-x.start)+uint64(len(sum)), uint64(x.plain))
	if err := x.from.skipPadding(); err != nil {
		return err
	}
	stored, err := x.from.take(len(sum))
	if err == nil && !bytes.Equal(stored, sum) {
		return errors.New("a block fails its checksum")
	}
	return err
}

// endStream checks the index, whose first byte has been read, and the footer.
func (x *xzReader) endStream() error {
	count, err := binary.ReadUvarint(&x.from)
	var listed xzIndex
	for err == nil && listed.count < min(count, x.blocks.count) {
		var stored, plain uint64
		if stored, err = binary.ReadUvarint(&x.from); err == nil {
			plain, err = binary.ReadUvarint(&x.from)
		}
		listed.add(stored, plain)
	}
	if err != nil {
		return err
	} else if count != x.blocks.count || listed != x.blocks {
		return errors.New("the index does not match the blocks")
	} else if err := x.from.skipPadding(); err != nil {
		return err
	}
	le := binary.LittleEndian
	footer := append(le.AppendUint32(nil, uint32((x.from.offset-x.start)/4)), x.flags...)
	want := slices.Concat(le.AppendUint32(nil, x.from.crc), le.AppendUint32(nil, crc32.ChecksumIEEE(footer)), footer, []byte("YZ"))
	got, err := x.from.take(len(want))
	if x.flags = nil; err == nil && !bytes.Equal(got, want) {
		return errors.New("a stream's end fails its checksum")
	}
	return err
}
