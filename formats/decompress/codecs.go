package decompress

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

type codec struct {
	name    string
	matches func(head []byte) bool
	// memory returns what the decoder will hold, given the input's first bytes.
	memory func(head []byte) int64
	// open is given what memory returned, and a function that raises it.
	open func(r *bufio.Reader, memory int64, reserve func(int64) error) (io.Reader, error)
}

// zstdWindow is the largest window of any level short of --ultra and --long.
const zstdWindow = 8 << 20

var codecs = []codec{
	{
		name: "gzip", matches: startsWith("\x1f\x8b\x08"), memory: fixed(128 << 10),
		open: func(r *bufio.Reader, _ int64, _ func(int64) error) (io.Reader, error) { return gzip.NewReader(r) },
	},
	{
		name: "lz4", memory: lz4Memory,
		matches: func(head []byte) bool {
			return startsWith("\x04\x22\x4d\x18")(afterSkippable(head)) || startsWith("\x02\x21\x4c\x18")(head)
		},
		open: func(r *bufio.Reader, _ int64, _ func(int64) error) (io.Reader, error) { return lz4.NewReader(r), nil },
	},
	{
		name: "zstd", memory: zstdMemory,
		matches: func(head []byte) bool { return startsWith("\x28\xb5\x2f\xfd")(head) || isSkippable(head) },
		open: func(r *bufio.Reader, memory int64, _ func(int64) error) (io.Reader, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
				zstd.WithDecoderMaxWindow(uint64(max(memory, zstdWindow))))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		},
	},
	{
		name: "bzip2", memory: fixed(4 << 20),
		// Three letters could start a text, so the first block's magic has to follow, or that of the end.
		matches: func(head []byte) bool {
			return len(head) >= 10 && startsWith("BZh")(head) && (string(head[4:10]) == "1AY&SY" || string(head[4:10]) == "\x17\x72\x45\x38\x50\x90")
		},
		open: func(r *bufio.Reader, _ int64, _ func(int64) error) (io.Reader, error) { return bzip2.NewReader(r), nil },
	},
	{
		name: "xz", matches: startsWith(xzMagic), memory: fixed(xzState),
		open: func(r *bufio.Reader, _ int64, reserve func(int64) error) (io.Reader, error) {
			return &xzReader{from: countingReader{Reader: r}, reserve: reserve}, nil
		},
	},
}

func codecOf(head []byte) *codec {
	for i := range codecs {
		if codecs[i].matches(head) {
			return &codecs[i]
		}
	}
	return nil
}

func startsWith(magic string) func([]byte) bool {
	return func(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }
}

func fixed(n int64) func([]byte) int64 { return func([]byte) int64 { return n } }

// isSkippable recognizes the frame that zstd and lz4 both allow for other people's data.
func isSkippable(head []byte) bool {
	return len(head) >= 8 && binary.LittleEndian.Uint32(head)&^0xf == 0x184d2a50
}

func afterSkippable(head []byte) []byte {
	for isSkippable(head) {
		head = head[min(int64(len(head)), 8+int64(binary.LittleEndian.Uint32(head[4:]))):]
	}
	return head
}

func zstdMemory(head []byte) int64 {
	const blocks = 1 << 20
	var h zstd.Header
	if h.Decode(afterSkippable(head)) != nil {
		return zstdWindow + blocks
	}
	if h.SingleSegment {
		h.WindowSize = h.FrameContentSize
	}
	return int64(min(h.WindowSize, 1<<50)) + blocks
}

func lz4Memory(head []byte) int64 {
	if head = afterSkippable(head); len(head) < 6 || head[0] != 4 {
		return 16 << 20 // the legacy frame's blocks are 8 MiB
	}
	return 2 << (8 + 2*(head[5]>>4&7))
}
