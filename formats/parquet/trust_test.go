package parquet

import (
	"bytes"
	"math"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/vector"
)

func statsOf(t *testing.T, file []byte) predicate.Stats {
	l := query{}.mustRun(t, memoryInput(file)).layout.(*layout)
	return l.groups[0].stats(l.root.children[0])
}

// Version 3 states that there is no NULL. Version 10 does too, and its bounds are b and c.
func TestStatisticsOfArrowsCategoriesHideNoRows(t *testing.T) {
	for version, bounded := range map[string]bool{"3": true, "10": false, "11": true} {
		file := readFile(t, "testdata/pyarrow_"+version+"_categories.parquet")
		wantLines(t, query{request: where(predicate.Expr{Op: predicate.IsNull})}, file, "null")
		wantLines(t, query{request: where(predicate.Expr{Op: predicate.IsNotNull})}, file, `"b"`, `"c"`, `"a"`, `"d"`)
		wantLines(t, query{request: where(compare(0, predicate.Equal, vector.StringValue("a")))}, file, `"a"`)
		wantLines(t, query{request: where(compare(0, predicate.GreaterEqual, vector.StringValue("b")))}, file, `"b"`, `"c"`, `"d"`)
		if statsOf(t, file).HasBounds != bounded {
			t.Errorf("version %s: HasBounds is not %v", version, bounded)
		}
	}
}

func TestOldArrowIsTrustedWithoutADictionaryOfText(t *testing.T) {
	type plainText struct {
		X *string `parquet:"x,plain"`
	}
	type codedNumber struct {
		X *int64 `parquet:"x,dict"`
	}
	for _, file := range [][]byte{write(t, []plainText{{new("a")}}), write(t, []codedNumber{{new(int64(1))}})} {
		file = withFooter(t, file, func(_ *[]byte, footer *format.FileMetaData) { footer.CreatedBy = "parquet-cpp-arrow version 9.0.0" })
		if s := statsOf(t, file); !s.HasBounds || !s.NoNulls {
			t.Errorf("got %+v", s)
		}
	}
}

func TestBoundsOfAnUnknownTypeProveNothing(t *testing.T) {
	type row struct{ X []byte }
	file := withFooter(t, write(t, []row{{[]byte("a")}, {[]byte("B")}, {[]byte("c")}}), func(_ *[]byte, footer *format.FileMetaData) {
		footer.Schema[1].LogicalType.Value, footer.Schema[1].ConvertedType = &format.BsonType{}, thrift.Null[deprecated.ConvertedType]{}
		// These are the bounds in an order that ignores case.
		footer.RowGroups[0].Columns[0].MetaData.Statistics = format.Statistics{MinValue: []byte("a"), MaxValue: []byte("c")}
	})
	// The member of the union goes from number 13 to number 9, which is reserved.
	file[bytes.LastIndex(file, []byte("\xdc\x00\x00"))] = 0x9c
	wantLines(t, query{request: where(compare(0, predicate.Equal, vector.Value{Type: vector.Blob.Type(), Str: "B"}))}, file, `"B"`)
	asText := query{options: map[string]vector.Value{"binary_as_string": vector.BoolValue(true)}}.mustRun(t, memoryInput(file))
	if got := asText.layout.Columns()[0].Type; got.Kind != vector.Varchar {
		t.Errorf("binary_as_string gives %s", got)
	}
}

func TestFloatBoundsInEachOrder(t *testing.T) {
	type row struct{ X float64 }
	double := func(x float64) []byte { return le.AppendUint64(nil, math.Float64bits(x)) }
	file := withFooter(t, write(t, []row{{1}, {math.NaN()}, {2}}), func(_ *[]byte, footer *format.FileMetaData) {
		k := &footer.RowGroups[0].Columns[0]
		footer.CreatedBy, k.ColumnIndexOffset, k.MetaData.Statistics = "another", 0, format.Statistics{MinValue: double(1), MaxValue: double(2)}
	})
	// The footer ends in its one ColumnOrder, whose member's number is in the high bits.
	member := len(file) - trailerBytes - len("\x1c\x00\x00\x00")
	for order, bounded := range map[byte]bool{1: true, 2: true, 9: false} {
		if file[member] = order<<4 | 0xc; statsOf(t, file).HasBounds != bounded {
			t.Errorf("order %d: HasBounds is not %v", order, bounded)
		}
		if got := (query{request: where(compare(0, predicate.Greater, vector.DoubleValue(2)))}).mustRun(t, memoryInput(file)); len(got.rows) != 1 {
			t.Errorf("order %d: got %v, want the NaN", order, got.lines())
		}
	}
}
