package conformance_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/ulikunitz/xz"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lakesql/lakesql/internal/kvirtest"
)

// This file makes inputs that are small on disk and far larger once they are read.

// numbered joins n copies of a pattern, in which # is the copy's number.
func numbered(n int, pattern, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(pattern, "#", fmt.Sprint(i))
	}
	return strings.Join(parts, separator)
}

func nested(n int, open, core, end string) string {
	return strings.Repeat(open, n) + core + strings.Repeat(end, n)
}

// inflating returns zstd frames that stand for head, so many MiB of a unit, and tail.
func inflating(head, unit string, mebibytes int, tail string) []byte {
	filler := kvirtest.Zstd(bytes.Repeat([]byte(unit), 1<<20/len(unit)))
	return slices.Concat(kvirtest.Zstd([]byte(head)), bytes.Repeat(filler, mebibytes), kvirtest.Zstd([]byte(tail)))
}

// xzWithHugeSecondDictionary returns two streams, of which the second asks for 4 GiB.
func xzWithHugeSecondDictionary() []byte {
	var stream bytes.Buffer
	w := must(xz.NewWriter(&stream))
	must(w.Write([]byte("1,2\n")))
	must(0, w.Close())
	second := bytes.Clone(stream.Bytes())
	header := second[12:24]
	header[4] = 40
	binary.LittleEndian.PutUint32(header[8:], crc32.ChecksumIEEE(header[:8]))
	return append(stream.Bytes(), second...)
}

func parquetFile(pages []byte, footer format.FileMetaData) []byte {
	encoded := must(thrift.Marshal(new(thrift.CompactProtocol), &footer))
	return slices.Concat([]byte("PAR1"), pages, encoded, binary.LittleEndian.AppendUint32(nil, uint32(len(encoded))), []byte("PAR1"))
}

// parquetSchema has some leaves inside depth structs, beside the root.
func parquetSchema(depth, leaves int) (schema []format.SchemaElement) {
	required := thrift.New(format.Required)
	for range depth {
		schema = append(schema, format.SchemaElement{Name: "s", RepetitionType: required, NumChildren: thrift.New[int32](1)})
	}
	schema = append(schema, format.SchemaElement{Name: "s", RepetitionType: required, NumChildren: thrift.New(int32(leaves))})
	for i := range leaves {
		schema = append(schema, format.SchemaElement{Name: fmt.Sprint("c", i), RepetitionType: required, Type: thrift.New(format.ByteArray)})
	}
	return schema
}

func emptyParquet(depth, leaves int) []byte {
	return parquetFile(nil, format.FileMetaData{Schema: parquetSchema(depth, leaves)})
}

// parquetWithValue has one page, which holds one value.
func parquetWithValue(mebibytes int) []byte {
	body := inflating(string(binary.LittleEndian.AppendUint32(nil, uint32(mebibytes<<20))), "x", mebibytes, "")
	page := append(must(thrift.Marshal(new(thrift.CompactProtocol), &format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: int32(4 + mebibytes<<20), CompressedPageSize: int32(len(body)),
		DataPageHeader: thrift.New(format.DataPageHeader{NumValues: 1, Encoding: format.Plain}),
	})), body...)
	chunk := format.ColumnChunk{MetaData: format.ColumnMetaData{
		Type: format.ByteArray, Encoding: []format.Encoding{format.Plain}, PathInSchema: []string{"c0"}, Codec: format.Zstd,
		NumValues: 1, TotalCompressedSize: int64(len(page)), DataPageOffset: 4,
	}}
	return parquetFile(page, format.FileMetaData{Schema: parquetSchema(0, 1), NumRows: 1, RowGroups: []format.RowGroup{{Columns: []format.ColumnChunk{chunk}, NumRows: 1}}})
}

func protoNumber(id protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, id, protowire.VarintType), uint64(value))
}

func protoBytes(id protowire.Number, value []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, id, protowire.BytesType), value)
}

func orcFile(footer []byte, codec int) []byte {
	postscript := slices.Concat(protoNumber(1, len(footer)), protoNumber(2, codec), protoNumber(3, 1<<20), protoBytes(8000, []byte("ORC")))
	return slices.Concat([]byte("ORC"), footer, postscript, []byte{byte(len(postscript))})
}

// emptyORC has some integer columns inside depth structs, beside the root.
func emptyORC(depth, leaves int) []byte {
	const typesField, intKind, structKind = 4, 3, 12
	var footer []byte
	for level := range depth + 1 {
		members, message := 1, protoNumber(1, structKind)
		if level == depth {
			members = leaves
		}
		for i := range members {
			message = append(append(message, protoNumber(2, level+1+i)...), protoBytes(3, fmt.Append(nil, "c", i))...)
		}
		footer = append(footer, protoBytes(typesField, message)...)
	}
	return orcFile(append(footer, bytes.Repeat(protoBytes(typesField, protoNumber(1, intKind)), leaves)...), 0)
}

func orcWithFooter(mebibytes int) []byte {
	const zstdCodec = 5
	block := kvirtest.Zstd(make([]byte, 1<<20))
	header := binary.LittleEndian.AppendUint32(nil, uint32(2*len(block)))[:3]
	return orcFile(bytes.Repeat(append(header, block...), mebibytes), zstdCodec)
}

// avroFile has one block of one record, unless that is nil.
func avroFile(schema, codec string, block []byte) []byte {
	sized := func(text string) string { return string(binary.AppendVarint(nil, int64(len(text)))) + text }
	const marker = "0123456789abcdef"
	file := "Obj\x01\x04" + sized("avro.schema") + sized(schema) + sized("avro.codec") + sized(codec) + "\x00" + marker
	if block != nil {
		file += "\x02" + sized(string(block)) + marker
	}
	return []byte(file)
}

func avroWithValue(mebibytes int) []byte {
	return avroFile(`"bytes"`, "zstandard", inflating(string(binary.AppendVarint(nil, int64(mebibytes)<<20)), "x", mebibytes, ""))
}

// kvirWithValue has an event whose one string claims so many MiB, and has them.
func kvirWithValue(mebibytes int) []byte {
	head, _, _ := strings.Cut(string(kvirtest.Stream(`{"s":"here"}`)), "\x41\x04here")
	const stringWith32BitLength = "\x43"
	return inflating(head+stringWith32BitLength+string(binary.BigEndian.AppendUint32(nil, uint32(mebibytes<<20))), "x", mebibytes, "\x00")
}
