package parquet

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/formats/parquet/internal/compact"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	trailerBytes    = 8         // the footer's length and the magic
	remoteTailBytes = 128 << 10 // a guess that holds most footers, and saves a round trip
	minChunkBytes   = 12        // less than any column chunk takes in a footer
	maxGroupRows    = 1 << 40
)

type rowGroup struct {
	firstRow, rows int64
	chunks         []chunk // one for each leaf
}

// extent is a run of a file's bytes.
type extent struct{ offset, size int64 }

func (e extent) end() int64 { return e.offset + e.size }

func (e extent) within(size int64) bool {
	return e.offset >= int64(len(magic)) && e.size > 0 && e.size <= size && e.offset <= size-e.size
}

// chunk is the part of format.ColumnChunk that reading needs. Footers are mostly
// chunks and are parsed at every uncached statement, so these are read directly:
// that is several times faster, and tells an absent null count from zero.
type chunk struct {
	pages            extent
	dictionaryBytes  int64 // 0 if unknown
	uncompressedSize int64
	values           int64
	nulls            int64 // negative if unknown
	distinct         int64
	min, max         []byte // nil if absent

	bloom, columnIndex, offsetIndex extent

	codec         format.CompressionCodec
	legacyBounds  bool // min and max were found by signed comparison, whatever the type
	allDictionary bool // every data page is dictionary-encoded
	anyDictionary bool
	encrypted     bool
	external      bool // the pages are in another file
}

func readFooter(ctx context.Context, memory *meter.Memory, in formats.Input) ([]byte, error) {
	size := in.Size()
	if size < int64(len(magic))+trailerBytes {
		return nil, sqlerr.New(sqlerr.BadData, "not a Parquet file: it has only %d bytes", size)
	}
	tailSize := int64(trailerBytes)
	if in.Remote() {
		tailSize = min(size, remoteTailBytes)
	}
	tail := make([]byte, tailSize)
	if err := in.ReadRanges(ctx, formats.Range{Offset: size - tailSize, Data: tail}); err != nil {
		return nil, err
	}
	tail, trailer := tail[:tailSize-trailerBytes], tail[tailSize-trailerBytes:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(trailer[4:]) == "PARE":
		return nil, errEncrypted()
	case string(trailer[4:]) != magic:
		return nil, sqlerr.New(sqlerr.BadData, "not a Parquet file, or a truncated one: it does not end in %s", magic)
	case length > size-trailerBytes-int64(len(magic)):
		return nil, damaged("its footer of %d bytes is longer than the file", length)
	case length > maxBlockBytes:
		return nil, sqlerr.New(sqlerr.Limit, "the Parquet footer is past the limit of %d MiB", maxBlockBytes>>20)
	case length <= int64(len(tail)):
		return bytes.Clone(tail[int64(len(tail))-length:]), nil
	}
	// The layout outlives the statement, so the reservation only proves that it fits.
	if err := memory.Reserve(length, "reading a Parquet footer"); err != nil {
		return nil, err
	}
	defer memory.Release(length)
	footer := make([]byte, length)
	missing := len(footer) - len(tail)
	copy(footer[missing:], tail)
	return footer, in.ReadRanges(ctx, formats.Range{Offset: size - trailerBytes - length, Data: footer[:missing]})
}

func errEncrypted() error {
	return sqlerr.New(sqlerr.Unsupported, "encrypted Parquet is not supported")
}

// parseFooter reads a format.FileMetaData. The layout keeps the footer's bytes.
func (f inputFormat) parseFooter(footer []byte, dataEnd int64) (*layout, error) {
	l := &layout{footerBytes: len(footer), dataEnd: dataEnd}
	var (
		elements  []format.SchemaElement
		orders    []int
		createdBy []byte
		bySpark   bool
		hasGroups bool
	)
	c := &compact.Cursor{Data: footer}
	for id, t := c.Field(0); t != thrift.STOP; id, t = c.Field(id) {
		switch id {
		case 2:
			var err error
			if elements, err = parseSchemaElements(c, t); err != nil {
				return nil, err
			}
		case 4:
			hasGroups = t == thrift.LIST
			for n, item := c.List(t); n > 0 && c.Err == nil; n-- {
				if g := parseRowGroup(c, item); g.rows != 0 {
					l.groups = append(l.groups, g)
				}
			}
		case 5:
			bySpark = hasSparkKey(c, t)
		case 6:
			createdBy = c.Bytes(t)
		case 7:
			orders = parseColumnOrders(c, t)
		default:
			c.Skip(t)
		}
	}
	if c.Err == nil && !hasGroups {
		c.Err = compact.ErrMalformed
	}
	if c.Err != nil {
		return nil, damaged("the footer cannot be read: %w", c.Err)
	}
	if f.int96Unit == "" && bySpark {
		f.int96Unit = "us"
	}
	if err := l.buildSchema(elements, f); err != nil {
		return nil, err
	}
	for i, leaf := range l.leaves {
		order := noOrder
		if len(orders) == len(l.leaves) {
			order = orders[i]
		}
		leaf.decideTrust(order, createdBy)
	}
	if err := l.countRows(); err != nil {
		return nil, err
	}
	l.dropFalseStatistics(arrowVersion(createdBy))
	return l, nil
}

func parseSchemaElements(c *compact.Cursor, t thrift.Type) ([]format.SchemaElement, error) {
	n, _ := c.List(t)
	if n > 16*maxColumns {
		return nil, errTooManyColumns()
	}
	var decoder compact.Decoder
	elements := make([]format.SchemaElement, 0, min(n, 1024))
	for i := range n {
		elements = append(elements, format.SchemaElement{})
		size, err := decoder.Decode(c.Data[c.Pos:], &elements[i])
		if err != nil {
			return nil, damaged("the schema cannot be read: %w", err)
		}
		// The decoder leaves a union empty if it does not know the member.
		if e := &elements[i]; e.LogicalType.Value == nil && !e.ConvertedType.Valid && hasLogicalType(c.Data[c.Pos:]) {
			e.LogicalType.Value = unknownType{}
		}
		c.Pos += size
	}
	return elements, nil
}

func hasLogicalType(element []byte) bool {
	c := compact.Cursor{Data: element}
	for id, t := c.Field(0); t != thrift.STOP; id, t = c.Field(id) {
		if id == 10 {
			_, member := c.FirstField(t)
			return member != thrift.STOP
		}
		c.Skip(t)
	}
	return false
}

func hasSparkKey(c *compact.Cursor, t thrift.Type) (found bool) {
	for n, item := c.List(t); n > 0 && c.Err == nil; n-- {
		for id, t := c.FirstField(item); t != thrift.STOP; id, t = c.Field(id) {
			if text := c.Bytes(t); id == 1 && bytes.HasPrefix(text, []byte("org.apache.spark.")) {
				found = true
			}
		}
	}
	return found
}

// parseColumnOrders returns the member that is set in each format.ColumnOrder.
func parseColumnOrders(c *compact.Cursor, t thrift.Type) []int {
	n, item := c.List(t)
	orders := make([]int, min(n, maxColumns+1))
	for i := 0; i < n && c.Err == nil; i++ {
		for id, t := c.FirstField(item); t != thrift.STOP; id, t = c.Field(id) {
			orders[min(i, maxColumns)] = id
			c.Skip(t)
		}
	}
	return orders
}

func parseRowGroup(c *compact.Cursor, t thrift.Type) rowGroup {
	g := rowGroup{rows: -1}
	for id, t := c.FirstField(t); t != thrift.STOP; id, t = c.Field(id) {
		switch id {
		case 1:
			start := c.Pos
			n, item := c.List(t)
			g.chunks = make([]chunk, min(n, maxColumns+1))
			for i := 0; i < n && c.Err == nil; i++ {
				g.chunks[min(i, maxColumns)].parse(c, item)
			}
			// Keeps the memory for chunks in proportion to the footer.
			if c.Pos-start < n*minChunkBytes && c.Err == nil {
				c.Pos, c.Err = len(c.Data), compact.ErrMalformed
			}
		case 3:
			g.rows = c.Int(t)
		default:
			c.Skip(t)
		}
	}
	if g.rows < 0 && c.Err == nil {
		c.Pos, c.Err = len(c.Data), compact.ErrMalformed
	}
	return g
}

func (k *chunk) parse(c *compact.Cursor, t thrift.Type) {
	k.nulls = -1
	for id, t := c.FirstField(t); t != thrift.STOP; id, t = c.Field(id) {
		switch id {
		case 1:
			k.external = len(c.Bytes(t)) > 0
		case 3:
			k.parseMetadata(c, t)
		case 4:
			k.offsetIndex.offset = c.Int(t)
		case 5:
			k.offsetIndex.size = c.Int(t)
		case 6:
			k.columnIndex.offset = c.Int(t)
		case 7:
			k.columnIndex.size = c.Int(t)
		case 8:
			k.encrypted = true
			c.Skip(t)
		default:
			c.Skip(t)
		}
	}
}

const plainDictionary = format.PlainDictionary //nolint:staticcheck // deprecated for writers, who use it all the same

// encodingSet has a bit for each format.Encoding.
type encodingSet uint64

const (
	dictionaryEncodings encodingSet = 1<<plainDictionary | 1<<format.RLEDictionary
	levelEncodings      encodingSet = 1<<format.RLE | 1<<format.BitPacked
)

func (s *encodingSet) add(encoding int64) { *s |= 1 << min(uint64(encoding), 63) }

func (k *chunk) parseMetadata(c *compact.Cursor, t thrift.Type) {
	var dictionaryOffset int64
	var listed, ofDataPages encodingSet
	for id, t := c.FirstField(t); t != thrift.STOP; id, t = c.Field(id) {
		switch id {
		case 2:
			for n, item := c.List(t); n > 0 && c.Err == nil; n-- {
				listed.add(c.Int(item))
			}
		case 4:
			k.codec = format.CompressionCodec(c.Int(t))
		case 5:
			k.values = c.Int(t)
		case 6:
			k.uncompressedSize = c.Int(t)
		case 7:
			k.pages.size = c.Int(t)
		case 9:
			k.pages.offset = c.Int(t)
		case 11:
			dictionaryOffset = c.Int(t)
		case 12:
			k.parseStatistics(c, t)
		case 13:
			ofDataPages = parseEncodingStats(c, t)
		case 14:
			k.bloom.offset = c.Int(t)
		case 15:
			k.bloom.size = c.Int(t)
		default:
			c.Skip(t)
		}
	}
	// Some writers put 0 for "no dictionary".
	if dictionaryOffset > 0 && dictionaryOffset < k.pages.offset {
		k.dictionaryBytes, k.pages.offset = k.pages.offset-dictionaryOffset, dictionaryOffset
	}
	k.anyDictionary = listed&dictionaryEncodings != 0
	// The list alone cannot prove it for RLE_DICTIONARY, whose dictionary page is listed as PLAIN.
	k.allDictionary = listed&^levelEncodings == 1<<plainDictionary
	if ofDataPages != 0 {
		k.allDictionary = ofDataPages&^dictionaryEncodings == 0
	}
}

func parseEncodingStats(c *compact.Cursor, t thrift.Type) (ofDataPages encodingSet) {
	for n, item := c.List(t); n > 0 && c.Err == nil; n-- {
		var pageType, encoding int64
		for id, t := c.FirstField(item); t != thrift.STOP; id, t = c.Field(id) {
			switch x := c.Int(t); id {
			case 1:
				pageType = x
			case 2:
				encoding = x
			}
		}
		if format.PageType(pageType) != format.DictionaryPage {
			ofDataPages.add(encoding)
		}
	}
	return ofDataPages
}

func (k *chunk) parseStatistics(c *compact.Cursor, t thrift.Type) {
	var legacyMin, legacyMax []byte
	for id, t := c.FirstField(t); t != thrift.STOP; id, t = c.Field(id) {
		switch {
		case id == 1:
			legacyMax = c.Bytes(t)
		case id == 2:
			legacyMin = c.Bytes(t)
		case id == 3 && t == thrift.I64:
			k.nulls = c.Int(t)
		case id == 4:
			k.distinct = c.Int(t)
		case id == 5:
			k.max = c.Bytes(t)
		case id == 6:
			k.min = c.Bytes(t)
		default:
			c.Skip(t)
		}
	}
	if k.min == nil || k.max == nil {
		k.min, k.max, k.legacyBounds = legacyMin, legacyMax, true
	}
}
