package segments

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/formats"
	_ "github.com/lakesql/lakesql/formats/parquet"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/internal/vectortest"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/vector"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// identical tells apart the values that SQL takes for equal: the two zeros, and a month and 30 days.
func identical(a, b vector.Value) bool {
	if a.Null || b.Null || len(a.Items) != len(b.Items) {
		return a.Null && b.Null
	}
	for i := range a.Items {
		if !identical(a.Items[i], b.Items[i]) {
			return false
		}
	}
	return a.Type.Equal(b.Type) && a.Int == b.Int && math.Float64bits(a.Float) == math.Float64bits(b.Float) && a.Wide == b.Wide && a.Str == b.Str
}

// read returns the rows of a table for which the first column passes a comparison, which may be Unknown.
func read(t *Table, env formats.Env, op predicate.Op, value vector.Value) *vector.Batch {
	req := &formats.Request{}
	all := &vector.Batch{}
	for i, c := range t.Columns() {
		req.Columns, all.Columns = append(req.Columns, formats.Column{Index: i, Type: c.Type}), append(all.Columns, vector.New(c.Type))
	}
	if op != predicate.Unknown {
		req.Filters = []formats.Filter{{Columns: []int{0}, Exact: true, Predicate: predicate.Expr{Op: op, Values: []vector.Value{value}},
			Select: func(columns []*vector.Vector, n int) ([]int32, error) { return passing(columns[0], n, op, value), nil }}}
	}
	s := t.NewScanner(env, req)
	defer s.Close()
	for _, split := range must(t.Splits(context.Background(), env, req)) {
		must(0, s.Scan(context.Background(), split, func(b *vector.Batch) error { all.Append(b); return nil }))
	}
	return all
}

func passing(v *vector.Vector, n int, op predicate.Op, value vector.Value) (rows []int32) {
	wanted := map[predicate.Op]int{predicate.Less: -1, predicate.Equal: 0, predicate.Greater: 1}[op]
	for row := range n {
		if !v.IsNull(row) && min(max(v.Value(row).Compare(value), -1), 1) == wanted {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// Random values in every encoding come back bit for bit, and no statistic, page index or bloom filter hides one.
func TestStoredRowsComeBackExactly(t *testing.T) {
	rounds := 60
	if testing.Short() {
		rounds = 10
	}
	folder := t.TempDir()
	store := state.At(must(must(sources.NewSet(sources.Config{})).For(folder)), folder)
	for round := range rounds {
		random := rand.New(rand.NewPCG(uint64(round), 1))
		env := exec.Env{Env: formats.Env{Meter: &meter.Meter{Memory: meter.NewBudget(1 << 30).Open()}}, Pool: exec.NewPool(3), Threads: 3, Budget: 1 << 30, Settings: &function.Settings{Zone: time.UTC}}
		var fields []vector.Field
		var columns []state.Column
		want := &vector.Batch{}
		for i := range 3 {
			fields = append(fields, vector.Field{Name: fmt.Sprint("c", i), Type: vectortest.Type(random, i+i/2)})
			columns, want.Columns = append(columns, state.ColumnOf(fields[i])), append(want.Columns, vector.New(fields[i].Type))
		}
		options := Options{Encoding: Encoding{Bloom: []string{"c0", "c1"}, Compression: []string{"snappy", "zstd", "gzip", "lz4", "brotli", "none"}[round%6]}}
		batches, size := 1+random.IntN(8), 40
		if round%13 == 0 {
			batches, size = 24, 4000 // several pages
		} else {
			options.MaxRows, options.GroupRows = 1+random.Int64N(150), 1+random.Int64N(60)
		}
		w := must(NewWriter(t.Context(), env, StoredJob(store, options, fields)))
		for range batches {
			b := &vector.Batch{Len: 1 + random.IntN(size)}
			for _, f := range fields {
				b.Columns = append(b.Columns, vectortest.Vector(random, f.Type, b.Len))
			}
			want.Append(b)
			must(0, w.Write(t.Context(), b))
		}
		must(0, w.Commit())
		stored := NewTable(store, state.NewTable(columns, w.Segments()))
		got := read(stored, env.Env, predicate.Unknown, vector.Value{})
		if got.Len != want.Len {
			t.Fatalf("round %d: %d rows of %d came back", round, got.Len, want.Len)
		}
		for i, v := range want.Columns {
			for row := range want.Len {
				if !identical(got.Columns[i].Value(row), v.Value(row)) {
					t.Fatalf("round %d: row %d of %s is %s, not %s", round, row, v.Type, got.Columns[i].Value(row), v.Value(row))
				}
			}
		}
		for _, op := range []predicate.Op{predicate.Less, predicate.Equal, predicate.Greater} {
			value := vectortest.Value(random, fields[0].Type)
			value.Null = false
			if got, want := read(stored, env.Env, op, value).Len, len(passing(want.Columns[0], want.Len, op, value)); got != want {
				t.Fatalf("round %d: %d rows pass comparison %d with %s, not %d", round, got, op, value, want)
			}
		}
	}
}
