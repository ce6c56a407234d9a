package conformance_test

import (
	"bytes"
	"database/sql"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// Parquet's specification of MAP says so.
func TestTheLastValueOfARepeatedMapKeyCounts(t *testing.T) {
	type row struct {
		M map[string]int64 `parquet:"m"`
	}
	var file bytes.Buffer
	w := parquet.NewWriter(&file, parquet.SchemaOf(row{}))
	var values parquet.Row
	for column, entries := range [][]any{{"a", "b", "a"}, {int64(1), int64(2), int64(3)}} {
		for i, entry := range entries {
			values = append(values, parquet.ValueOf(entry).Level(min(i, 1), 1, column))
		}
	}
	must(w.WriteRows([]parquet.Row{values}))
	must(0, w.Close())
	lake := t.TempDir()
	put(filepath.Join(lake, "t.parquet"), file.Bytes())
	db := must(sql.Open("lakesql", lake))
	defer db.Close()
	got, err := fetch(t.Context(), db, -1, "SELECT m['a'], m['b'], m['c'], map_extract(m, 'a') FROM t")
	if err != nil || !slices.Equal(got, []string{"3 2 NULL [3]"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
