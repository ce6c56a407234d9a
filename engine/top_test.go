package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestTopOfSortedFilesReadsOnlyTheirEnds(t *testing.T) {
	f := lakeOfHours(t, 24)
	db := open(t, string(f)+"?cache=off&threads=1")
	for order, want := range map[string]string{"ts DESC": "23 58; 23 59", "ts": "0 0; 0 1", "ts DESC NULLS FIRST": "23 58; 23 59"} {
		if stats := expect(t, db, "SELECT hour(ts), ms FROM events ORDER BY "+order+" LIMIT 2", want); stats.RowGroupsRead != 1 {
			t.Errorf("ORDER BY %s read %d row groups", order, stats.RowGroupsRead)
		}
	}
}

func TestSkippingChangesNoTop(t *testing.T) {
	type row struct {
		ID    int64    `parquet:"id"`
		Whole *int32   `parquet:"whole,optional"`
		Real  *float64 `parquet:"part,optional"`
		Text  *string  `parquet:"text,optional"`
	}
	random, f := rand.New(rand.NewPCG(3, 3)), folder(t.TempDir())
	for file := range 12 {
		var rows []row
		for base, holes := random.IntN(40), random.IntN(3); len(rows) < 20; {
			x := base + random.IntN(6)
			r := row{int64(100*file + len(rows)), new(int32(x)), new(float64(x - 20)), new(fmt.Sprint(x))}
			if random.IntN(8) < holes {
				r = row{ID: r.ID}
			} else if len(rows) > 0 && file%4 == 1 && random.IntN(10) == 0 {
				r.Real = new(math.NaN())
			}
			rows = append(rows, r)
		}
		f.put(fmt.Sprintf("t/%02d.parquet", file), parquetOf(rows))
	}
	skipping, plain := open(t, string(f)+"?cache=off"), open(t, string(f)+"?cache=off&pushdown=off")
	for _, key := range []string{"whole", "part", "text", "whole::BIGINT"} {
		for _, order := range []string{"", "DESC", "NULLS FIRST", "DESC NULLS FIRST"} {
			for _, limit := range []string{"1", "7 OFFSET 2", "45"} {
				query := fmt.Sprintf("SELECT id FROM t WHERE id %% 5 > 0 ORDER BY %s %s, id DESC LIMIT %s", key, order, limit)
				want, _, err := fetch(t.Context(), plain, query, nil)
				if err != nil {
					t.Fatal(err)
				}
				expect(t, skipping, query, want)
			}
		}
	}
}
