package parquetwrite

import (
	"math"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const magic = "PAR1"

// Group is an encoded row group. It can be used again once a File has taken it.
type Group struct {
	schema *Schema
	chunks []chunk
}

// NewGroup returns a group that has yet to be encoded.
func (s *Schema) NewGroup() *Group { return &Group{schema: s, chunks: make([]chunk, len(s.leaves))} }

// Leaves returns the number of the group's chunks.
func (g *Group) Leaves() int { return len(g.chunks) }

// Encode encodes one leaf of rows, which are flat. Different leaves may be encoded at once.
func (g *Group) Encode(e *Encoder, rows *vector.Batch, leaf int) error {
	l := g.schema.leaves[leaf]
	if err := e.encodeChunk(&g.chunks[leaf], l, g.schema.options.Codec, rows.Columns[l.column]); err != nil {
		explained := *sqlerr.From(err, sqlerr.IO)
		explained.Message = "in the column " + vector.QuoteName(l.path[0]) + ", " + explained.Message
		return &explained
	}
	return nil
}

// Size returns the bytes that the group holds.
func (g *Group) Size() (size int64) {
	for i := range g.chunks {
		size += int64(cap(g.chunks[i].data) + cap(g.chunks[i].bloom))
	}
	return size
}

// File is one file that is being written.
type File struct {
	schema *Schema
	write  func([]byte) error
	offset int64
	footer format.FileMetaData
	// The indexes follow all row groups, so that a reader gets many with one request.
	columnIndexes, offsetIndexes [][]byte
	size                         int64
	bounds                       []bounds // of each leaf
}

// NewFile starts a file. write must not keep its argument.
func (s *Schema) NewFile(write func([]byte) error) (*File, error) {
	f := &File{schema: s, write: write, bounds: slices.Repeat([]bounds{{none: true}}, len(s.leaves)), footer: format.FileMetaData{
		Version: 1, Schema: s.elements, RowGroups: []format.RowGroup{}, CreatedBy: "lakesql version 1",
		ColumnOrders: slices.Repeat([]format.ColumnOrder{{Value: &format.TypeDefinedOrder{}}}, len(s.leaves)),
	}}
	_, _, err := f.append([]byte(magic))
	return f, err
}

// append returns where data went, or zeros if there is none.
func (f *File) append(data []byte) (offset int64, length int32, err error) {
	if len(data) == 0 {
		return 0, 0, nil
	}
	f.offset += int64(len(data))
	return f.offset - int64(len(data)), int32(len(data)), f.write(data)
}

// Size approximates the bytes that the file holds until it is closed.
func (f *File) Size() int64 { return f.size }

// Add writes a group of so many rows, with all its leaves encoded.
func (f *File) Add(g *Group, rows int) (err error) {
	group := format.RowGroup{NumRows: int64(rows), SortingColumns: f.schema.sorting, FileOffset: f.offset, Ordinal: int16(min(len(f.footer.RowGroups), math.MaxInt16))}
	for i := range g.chunks {
		c := &g.chunks[i]
		meta, start := c.meta, f.offset
		if meta.DataPageOffset > 0 {
			meta.DictionaryPageOffset = start
		}
		meta.DataPageOffset += start
		for page := range c.pages {
			c.pages[page].Offset += start
		}
		locations, err := marshal(&format.OffsetIndex{PageLocations: c.pages})
		if err == nil {
			_, _, err = f.append(c.data)
		}
		if err != nil {
			return err
		}
		f.bounds[i].include(c.bounds)
		f.columnIndexes, f.offsetIndexes = append(f.columnIndexes, c.columnIndex), append(f.offsetIndexes, locations)
		f.size += int64(2*int(unsafe.Sizeof(format.ColumnChunk{})) + len(c.columnIndex) + len(locations) + len(meta.Statistics.MinValue) + len(meta.Statistics.MaxValue))
		group.Columns = append(group.Columns, format.ColumnChunk{MetaData: meta})
		group.TotalByteSize, group.TotalCompressedSize = group.TotalByteSize+meta.TotalUncompressedSize, group.TotalCompressedSize+meta.TotalCompressedSize
	}
	for i := 0; i < len(g.chunks) && err == nil; i++ {
		meta := &group.Columns[i].MetaData
		meta.BloomFilterOffset, meta.BloomFilterLength, err = f.append(g.chunks[i].bloom)
	}
	f.footer.RowGroups, f.footer.NumRows = append(f.footer.RowGroups, group), f.footer.NumRows+int64(rows)
	return err
}

// maxFooterBytes is the most that our own reader takes.
const maxFooterBytes = 256 << 20

// Close writes the indexes and the footer.
func (f *File) Close() (err error) {
	chunkAt := func(i int) *format.ColumnChunk { return &f.footer.RowGroups[i/len(f.bounds)].Columns[i%len(f.bounds)] }
	for i := 0; i < len(f.columnIndexes) && err == nil; i++ {
		chunkAt(i).ColumnIndexOffset, chunkAt(i).ColumnIndexLength, err = f.append(f.columnIndexes[i])
	}
	for i := 0; i < len(f.offsetIndexes) && err == nil; i++ {
		chunkAt(i).OffsetIndexOffset, chunkAt(i).OffsetIndexLength, err = f.append(f.offsetIndexes[i])
	}
	if err != nil {
		return err
	}
	footer, err := marshal(&f.footer)
	if err != nil {
		return err
	} else if len(footer) > maxFooterBytes {
		return sqlerr.New(sqlerr.Limit, "the Parquet footer is past the limit of %d MiB; write larger row groups or more files", maxFooterBytes>>20)
	}
	_, _, err = f.append(append(le.AppendUint32(footer, uint32(len(footer))), magic...))
	return err
}

// Summary describes a column that is not nested. Bounds, which it has only if there is no NaN, and Nulls are proofs.
func (f *File) Summary(column int) (s formats.Summary) {
	at := slices.IndexFunc(f.schema.leaves, func(l *leaf) bool { return l.column == column })
	b, counted := f.bounds[at], true
	s.HasBounds, s.Min, s.Max = !b.none && !b.unknown, b.min, b.max
	for _, group := range f.footer.RowGroups {
		stats := &group.Columns[at].MetaData.Statistics
		s.Nulls, s.Distinct, counted = s.Nulls+stats.NullCount, max(s.Distinct, stats.DistinctCount), counted && stats.DistinctCount > 0
	}
	if !counted {
		s.Distinct = 0
	}
	return s
}
