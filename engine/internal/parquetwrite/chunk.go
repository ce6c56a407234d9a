package parquetwrite

import (
	"hash/crc32"
	"math/bits"
	"strings"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/bloom/xxhash"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const (
	// A page is the unit that an index can skip. It ends at the first row past either limit.
	pageRows  = 16384
	pageBytes = 1 << 20
	// maxPageBytes is the most that our own reader takes.
	maxPageBytes = 256 << 20
	// A dictionary is given up if it passes this size, or has an entry for more than one value in dictionaryShare.
	dictionaryBytes = 1 << 20
	dictionaryShare = 5
	// maxBoundBytes is the longest bound in the footer. It has no flag to say that one was cut short.
	maxBoundBytes = 4096
	// bloomBits for each value give at most about one false positive in a hundred.
	bloomBits = 11
)

// chunk is one leaf of one row group, encoded. Its offsets count from the start of data.
type chunk struct {
	data, bloom, columnIndex []byte
	meta                     format.ColumnMetaData
	pages                    []format.PageLocation
	bounds                   bounds
}

// Encoder is one worker's scratch space. The zero Encoder is ready.
type Encoder struct {
	shredder
	*chunk
	converted        vector.Vector
	dictionaries     [2]*keys.Table // of numbers and of bytes
	cursor           keys.Cursor
	codes            []int32
	seen             []bool
	entries          vector.Vector
	page, compressed []byte
}

// Size returns the bytes that the encoder holds.
func (e *Encoder) Size() int64 {
	size := int64(4*(cap(e.defs)+cap(e.reps)+cap(e.slots)+cap(e.codes))+cap(e.seen)+cap(e.page)+cap(e.compressed)) +
		e.gathered.Size() + e.converted.Size() + e.entries.Size()
	for _, d := range e.dictionaries {
		if d != nil {
			size += d.Size()
		}
	}
	return size
}

// pageSpan is the entries, values and rows before the end of a page.
type pageSpan struct{ entries, values, rows int }

func (e *Encoder) encodeChunk(c *chunk, l *leaf, codec format.CompressionCodec, column *vector.Vector) error {
	values, entries, err := e.shred(l, column)
	if err != nil {
		return err
	}
	stored, err := l.stored(values, &e.converted)
	if err != nil {
		return err
	}
	*c = chunk{data: c.data[:0], bounds: bounds{none: true}, meta: format.ColumnMetaData{
		Type: l.physical, PathInSchema: l.path, Codec: codec, NumValues: int64(entries), Encoding: []format.Encoding{format.Plain, format.RLE},
	}}
	e.chunk = c
	distinct, encoding := stored, format.Plain
	if dictionary := e.makeDictionary(stored); dictionary != nil {
		distinct, encoding = dictionary, format.RLEDictionary
		c.meta.Encoding = append(c.meta.Encoding, encoding)
		c.meta.EncodingStats = append(c.meta.EncodingStats, format.PageEncodingStats{PageType: format.DictionaryPage, Encoding: format.Plain, Count: 1})
		e.page = l.appendPlain(e.page[:0], dictionary, 0, dictionary.Len)
		header := format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(dictionary.Len)})}
		if err := e.addPage(header); err != nil {
			return err
		} else if !l.typ.IsFloat() { // whose zeros are two entries
			c.meta.Statistics.DistinctCount = int64(dictionary.Len)
		}
	}
	c.meta.DataPageOffset = int64(len(c.data))
	var pages []pageStats
	for from := (pageSpan{}); from.entries < entries; {
		to, stats := e.endOfPage(from, entries, stored, encoding == format.Plain), pageStats{}
		if e.appendLevels(from, to); encoding == format.Plain {
			e.page = l.appendPlain(e.page, stored, from.values, to.values)
		} else {
			width := max(1, bits.Len(uint(distinct.Len-1)))
			e.page = appendHybrid(append(e.page, byte(width)), e.codes[from.values:to.values], width)
		}
		if stats.nulls = int64(to.entries - from.entries - to.values + from.values); encoding != format.Plain && l.typ.Class() == vector.BytesClass {
			stats.bounds = e.boundsOfCodes(distinct, e.codes[from.values:to.values])
		} else {
			stats.bounds = boundsOf(values, from.values, to.values)
		}
		offset := len(c.data)
		err := e.addPage(format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
			NumValues: int32(to.entries - from.entries), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
			Statistics: format.Statistics{NullCount: stats.nulls},
		})})
		if err != nil {
			return err
		}
		c.pages = append(c.pages, format.PageLocation{Offset: int64(offset), CompressedPageSize: int32(len(c.data) - offset), FirstRowIndex: int64(from.rows)})
		pages, from = append(pages, stats), to
	}
	c.meta.TotalCompressedSize = int64(len(c.data))
	c.meta.EncodingStats = append(c.meta.EncodingStats, format.PageEncodingStats{PageType: format.DataPage, Encoding: encoding, Count: int32(len(pages))})
	if err := c.describe(l, pages); err != nil || !l.bloom {
		return err
	}
	return c.addBloom(l, distinct)
}

// makeDictionary sets codes and returns the distinct values, or returns nil if there are too many.
func (e *Encoder) makeDictionary(stored *vector.Vector) *vector.Vector {
	if e.physical == format.Boolean || stored.Len < dictionaryShare {
		return nil
	}
	table := &e.dictionaries[keys.Bit(stored.Type.Kind == vector.Blob)]
	if *table == nil {
		*table = keys.NewTable([]vector.Type{stored.Type}, 0)
	}
	(*table).Clear()
	e.codes = e.codes[:0]
	distinct := (*table).Keys.Columns[0]
	for from := 0; from < stored.Len; from += vector.BatchSize {
		piece := stored.Slice(from, min(from+vector.BatchSize, stored.Len))
		e.codes = append(e.codes, e.cursor.Insert(*table, []*vector.Vector{piece}, piece.Len)...)
		if distinct.Len > stored.Len/dictionaryShare || 8*distinct.Len+len(distinct.Bytes) > dictionaryBytes {
			return nil
		}
	}
	return distinct
}

// boundsOfCodes compares each entry of a dictionary of text at most once.
func (e *Encoder) boundsOfCodes(dictionary *vector.Vector, codes []int32) bounds {
	e.seen = keys.Resize(e.seen, dictionary.Len)
	clear(e.seen)
	for _, code := range codes {
		e.seen[code] = true
	}
	e.entries.Reset(e.typ, 0)
	for code, seen := range e.seen {
		if seen {
			e.entries.Spans = append(e.entries.Spans, dictionary.Spans[code])
		}
	}
	e.entries.BorrowBytes(dictionary.Bytes)
	return boundsOf(&e.entries, 0, len(e.entries.Spans))
}

func (e *Encoder) endOfPage(from pageSpan, entries int, stored *vector.Vector, plain bool) pageSpan {
	varies := plain && e.physical == format.ByteArray
	if len(e.defs) == 0 && !varies {
		end := min(from.entries+pageRows, entries)
		return pageSpan{end, end, end}
	}
	to := from
	for size := 0; to.entries < entries; to.entries++ {
		if len(e.reps) == 0 || e.reps[to.entries] == 0 {
			if to.rows-from.rows == pageRows || size >= pageBytes {
				break
			}
			to.rows++
		}
		if len(e.defs) == 0 || e.defs[to.entries] == e.maxDef {
			if size += 8; varies {
				size += stored.Spans[to.values].Len()
			}
			to.values++
		}
	}
	return to
}

// appendLevels starts a data page.
func (e *Encoder) appendLevels(from, to pageSpan) {
	e.page = e.page[:0]
	add := func(levels []int32, highest int32) {
		start, width := len(e.page), bits.Len32(uint32(highest))
		if e.page = le.AppendUint32(e.page, 0); len(levels) == 0 {
			e.page = appendRun(e.page, highest, to.entries-from.entries, width)
		} else {
			e.page = appendHybrid(e.page, levels[from.entries:to.entries], width)
		}
		le.PutUint32(e.page[start:], uint32(len(e.page)-start-4))
	}
	if e.maxRep > 0 {
		add(e.reps, e.maxRep)
	}
	add(e.defs, e.maxDef)
}

func marshal(value any) ([]byte, error) { return thrift.Marshal(&thrift.CompactProtocol{}, value) }

// addPage compresses page and adds it to the chunk.
func (e *Encoder) addPage(header format.PageHeader) (err error) {
	if len(e.page) > maxPageBytes {
		return sqlerr.New(sqlerr.Limit, "one row is past the limit of %d MiB for a Parquet page", maxPageBytes>>20)
	}
	if e.compressed, err = Compress(e.meta.Codec, e.compressed, e.page); err != nil {
		return err
	}
	header.UncompressedPageSize, header.CompressedPageSize, header.CRC = int32(len(e.page)), int32(len(e.compressed)), int32(crc32.ChecksumIEEE(e.compressed))
	encoded, err := marshal(&header)
	e.data = append(append(e.data, encoded...), e.compressed...)
	e.meta.TotalUncompressedSize += int64(len(encoded) + len(e.page))
	return err
}

type pageStats struct {
	bounds
	nulls int64
}

// describe gives the chunk its statistics and its column index.
func (c *chunk) describe(l *leaf, pages []pageStats) (err error) {
	for _, page := range pages {
		c.bounds.include(page.bounds)
		c.meta.Statistics.NullCount += page.nulls
	}
	if c.bounds.unknown = c.bounds.unknown || !l.ordered; c.bounds.unknown {
		return nil
	}
	if !c.bounds.none && max(len(c.bounds.min.Str), len(c.bounds.max.Str)) <= maxBoundBytes {
		c.meta.Statistics.MinValue, c.meta.Statistics.MaxValue = l.encode(c.bounds)
	}
	c.bounds = c.bounds.shortened()
	c.bounds.min.Str, c.bounds.max.Str = strings.Clone(c.bounds.min.Str), strings.Clone(c.bounds.max.Str)
	var index format.ColumnIndex
	ascends, descends, previous := true, true, bounds{none: true}
	for _, page := range pages {
		b := page.shortened()
		low, high := l.encode(b)
		index.NullPages, index.NullCounts = append(index.NullPages, b.none), append(index.NullCounts, page.nulls)
		if index.MinValues, index.MaxValues = append(index.MinValues, low), append(index.MaxValues, high); b.none {
			continue
		} else if !previous.none {
			lows, highs := b.min.Compare(previous.min), b.max.Compare(previous.max)
			ascends, descends = ascends && min(lows, highs) >= 0, descends && max(lows, highs) <= 0
		}
		previous = b
	}
	if ascends {
		index.BoundaryOrder = format.Ascending
	} else if descends {
		index.BoundaryOrder = format.Descending
	}
	c.columnIndex, err = marshal(&index)
	return err
}

func (c *chunk) addBloom(l *leaf, stored *vector.Vector) error {
	blocks := max(1, bloom.NumSplitBlocksOf(int64(stored.Len), bloomBits))
	filter := make(bloom.SplitBlockFilter, 1<<bits.Len(uint(blocks-1))) // Arrow reads only a power of two
	for i := range stored.Len {
		switch l.physical {
		case format.Int32, format.Float:
			filter.Insert(xxhash.Sum64Uint32(uint32(stored.Ints[i])))
		case format.Int64, format.Double:
			filter.Insert(xxhash.Sum64Uint64(uint64(stored.Ints[i])))
		default:
			filter.Insert(xxhash.Sum64(stored.BytesAt(i)))
		}
	}
	header, err := marshal(&format.BloomFilterHeader{
		NumBytes: int32(len(filter.Bytes())), Algorithm: format.BloomFilterAlgorithm{Value: &format.SplitBlockAlgorithm{}},
		Hash: format.BloomFilterHash{Value: &format.XxHash{}}, Compression: format.BloomFilterCompression{Value: &format.BloomFilterUncompressed{}},
	})
	c.bloom = append(header, filter.Bytes()...)
	return err
}
