package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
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

// The files disagree on types and columns, and have values at which bounds are easily wrong.
func TestSkippingChangesNoTopOfAnyKindOfTable(t *testing.T) {
	f := folder(t.TempDir())
	writer := open(t, f.stateful())
	for part := range 6 {
		rows := fmt.Sprintf(`SELECT %[1]d * 100 + i AS id, (x - 20)::%[2]s AS whole, (x / 4)::%[3]s AS exact, (DATE '2026-01-01' + x::INTEGER)::%[4]s AS at,
			CASE x %% 13 WHEN 0 THEN '-0.0' WHEN 1 THEN '0.0' WHEN 2 THEN 'nan' WHEN 3 THEN '-inf' ELSE (0.1 * x)::VARCHAR END::%[5]s AS inexact,
			repeat('é', 150) || x AS long, x > 20 AS flag, to_days(x::INTEGER) AS span, x::HUGEINT - 20 AS huge %[6]s
			FROM (SELECT i, if(i %% 7 = %[1]d %% 3 * 4, NULL, %[1]d * 5 %% 6 * 7 + i // 3) AS x FROM range(30) t(i))`, part,
			[]string{"TINYINT", "BIGINT"}[part%2], []string{"DECIMAL(5, 2)", "DECIMAL(25, 3)"}[part%2], []string{"DATE", "TIMESTAMP"}[part%2],
			[]string{"FLOAT", "DOUBLE"}[part%2], strings.Repeat(", x AS late", part/3))
		run(t, writer, fmt.Sprintf(`COPY (%[1]s) TO 'evolved/p=%[2]s/' (ROW_GROUP_SIZE 8, APPEND); COPY (%[1]s) TO 'lines/p=%[2]s/' (FORMAT csv, APPEND);
			INSERT INTO kept BY NAME WITH (CREATE_TABLE, ADD_COLUMNS, MAX_ROWS_PER_FILE 16) %[1]s`, rows, []string{"9", "10", "__HIVE_DEFAULT_PARTITION__"}[part%3]))
	}
	settle()
	skipping, plain := open(t, f.stateful()+"&cache=off&threads=1"), open(t, f.stateful()+"&cache=off&pushdown=off")
	const stored = "whole exact at inexact long flag span huge late"
	for from, keys := range map[string]string{
		"evolved": stored + " p", "kept": stored, "lines": "p",
		"(FROM kept UNION ALL BY NAME SELECT -id - 1 AS id, inexact, late FROM evolved)":            "inexact late",
		"kept LEFT JOIN (SELECT whole, max(id) AS other FROM evolved GROUP BY whole) USING (whole)": "whole other",
	} {
		for key := range strings.FieldsSeq(keys) {
			for _, order := range []string{"", "DESC", "NULLS FIRST", "DESC NULLS FIRST"} {
				for _, limit := range []string{"4 OFFSET 20", "2"}[:sized(2, 1)] {
					query := fmt.Sprintf(`SELECT * FROM %s ORDER BY "%s" %s, id LIMIT %s`, from, key, order, limit)
					want, _, err := fetch(t.Context(), plain, query, nil)
					if err != nil {
						t.Fatal(err)
					}
					expect(t, skipping, query, want)
				}
			}
		}
	}
}

// Where a split of a CSV file starts depends on the quotes before it, so to read the last one first is to read the file twice.
func TestTopByAPartitionReadsTextOnce(t *testing.T) {
	f := folder(t.TempDir())
	run(t, open(t, string(f)), "COPY (SELECT range // 40000 AS p, 100000 + range AS n, 'a,b' AS s FROM range(120000)) TO 't/' (FORMAT csv, PARTITION_BY (p))")
	db := open(t, string(f)+"?cache=off&threads=1")
	const query = "SELECT n FROM read('t', split_size => 100000) ORDER BY p %s, n LIMIT 1"
	first, last := expect(t, db, fmt.Sprintf(query, "ASC"), "100000"), expect(t, db, fmt.Sprintf(query, "DESC"), "180000")
	if last.RowsScanned != 40000 || last.BytesRead != first.BytesRead {
		t.Errorf("the last file took %d rows and %d bytes, and the first %d bytes", last.RowsScanned, last.BytesRead, first.BytesRead)
	}
}
