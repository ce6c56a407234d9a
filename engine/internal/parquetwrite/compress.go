package parquetwrite

import (
	"bytes"
	"errors"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Codecs are those that can be written, by name.
var Codecs = map[string]format.CompressionCodec{
	"none": format.Uncompressed, "uncompressed": format.Uncompressed, "snappy": format.Snappy, "gzip": format.Gzip,
	"zstd": format.Zstd, "brotli": format.Brotli, "lz4": format.Lz4Raw, "lz4_raw": format.Lz4Raw,
}

// Encoders are pooled because making one costs more than encoding a page.
var (
	gzipWriters  = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	zstdEncoders = sync.Pool{New: func() any {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true)) // the options are valid
		return e
	}}
)

// Compress returns src compressed, in dst's memory if that is enough. With gzip and zstd, results can be joined into one stream.
func Compress(codec format.CompressionCodec, dst, src []byte) ([]byte, error) {
	switch dst = dst[:0]; codec {
	case format.Snappy:
		return s2.EncodeSnappy(grow(&dst, s2.MaxEncodedLen(len(src))), src), nil
	case format.Zstd:
		e := zstdEncoders.Get().(*zstd.Encoder)
		defer zstdEncoders.Put(e)
		return e.EncodeAll(src, dst), nil
	case format.Lz4Raw:
		n, err := lz4.CompressBlock(src, grow(&dst, lz4.CompressBlockBound(len(src))), nil)
		return dst[:n], err
	case format.Gzip:
		w, out := gzipWriters.Get().(*gzip.Writer), bytes.NewBuffer(dst)
		defer gzipWriters.Put(w)
		w.Reset(out)
		_, err := w.Write(src)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	case format.Brotli:
		out := bytes.NewBuffer(dst)
		w := brotli.NewWriterOptions(out, brotli.WriterOptions{Quality: 4, LGWin: 20})
		_, err := w.Write(src)
		err = errors.Join(err, w.Close())
		return out.Bytes(), err
	}
	return append(dst, src...), nil
}
