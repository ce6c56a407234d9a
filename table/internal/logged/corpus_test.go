package logged_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func spellExpected(value any, kind string) string {
	switch x := value.(type) {
	case json.Number:
		if kind == "float" || kind == "double" {
			return fmt.Sprint(must(x.Float64()))
		}
	case map[string]any:
		if bytes, isBytes := x["hex"]; isBytes {
			return bytes.(string)
		}
		return string(must(json.Marshal(x)))
	case []any:
		if !strings.HasPrefix(kind, "map") {
			return string(must(json.Marshal(x)))
		}
		var entries []string
		for _, entry := range x {
			entries = append(entries, fmt.Sprintf("%q:%q", entry.([]any)...))
		}
		return "{" + strings.Join(entries, ",") + "}"
	}
	return fmt.Sprint(value)
}

// unanswered are the tables that the reference reader refuses, each with what we give and why.
var unanswered = map[string]string{
	// Its manifest list holds a snapshot ID that no Avro long can, so the list is not valid Avro.
	"t": "a manifest of the Iceberg table cannot be read",
	// The rows that the corpus's README gives.
	"mytable": "4 d 2025-01-04; 5 e 2025-01-05",
	// Of the rows a to f, equality deletes name b, c and f.
	"mytable_partitioned": "1 a 2025-01-01; 4 d 2025-01-04; 5 e 2025-01-05",
	// The files have no IDs, and a column b that the name mapping lacks. By the specification that is passed over.
	"t1": "10000 rows",
	// The files lack their identity partition column, which the specification takes from the manifest.
	"partition_timestamp":   "2023-05-15T14:30:45 12345 click; 2023-08-22T09:15:20 67890 purchase",
	"partition_timestamptz": "2023-05-15T14:30:45Z 12345 click; 2023-08-22T09:15:20Z 67890 purchase",
}

func TestIcebergCorpus(t *testing.T) {
	root, tables := corpusOf(t, "iceberg"), 0
	db := openLake(t, root)
	answers := json.NewDecoder(bytes.NewReader(must(os.ReadFile(filepath.Join(root, "expected.jsonl")))))
	for answers.UseNumber(); answers.More(); tables++ {
		var want struct {
			Metadata    string
			Rows        int
			Columns     []struct{ Name, Type string }
			All         [][]any
			ReaderError string `json:"reader_error"`
		}
		must(0, answers.Decode(&want))
		folder := filepath.Dir(filepath.Dir(want.Metadata))
		t.Run(filepath.Base(folder), func(t *testing.T) {
			got := ask(t, db, "FROM read(?)", want.Metadata)
			if stated := unanswered[filepath.Base(folder)]; want.ReaderError != "" {
				if stated == "" || got.String() != stated && fmt.Sprint(len(got.rows), " rows") != stated && (got.err == nil || !strings.Contains(got.String(), stated)) {
					t.Errorf("got %d rows: %.300s", len(got.rows), got)
				}
				return
			}
			var rows []string
			for _, row := range want.All {
				cells := make([]string, len(row))
				for i, value := range row {
					// The reference reader takes a partition value of zero for none. The manifest and the folder's name both have 0.
					if _, scale, _ := strings.Cut(want.Columns[i].Type, ", "); value == nil && strings.HasPrefix(filepath.Base(folder), "partition_decimal") {
						value = "0." + strings.Repeat("0", must(strconv.Atoi(strings.TrimSuffix(scale, ")"))))
					}
					cells[i] = spellExpected(value, want.Columns[i].Type)
				}
				rows = append(rows, strings.Join(cells, " "))
			}
			if slices.Sort(rows); len(got.rows) != want.Rows || rows != nil && !slices.Equal(got.rows, rows) {
				t.Errorf("got %d rows: %.900s\nwant %d: %s", len(got.rows), got, want.Rows, strings.Join(rows, "; "))
			}
			if byFolder := ask(t, db, "FROM read(?)", folder); byFolder.String() != got.String() {
				t.Errorf("its folder gives %.300s", byFolder)
			}
			checkSkipping(t, root, folder)
		})
	}
	if tables == 0 {
		t.Fatal("the corpus has no answers")
	}
}

// checkSkipping looks for the ends and some values of each plain column, with and without the log's statistics.
func checkSkipping(t *testing.T, root, folder string) {
	db, plain := openLake(t, root), openLake(t, root+"?pushdown=off&cache=off")
	columns := ask(t, db, "DESCRIBE FROM read(?)", folder).rows
	for _, column := range columns {
		name, kind, _ := strings.Cut(column, " ")
		if strings.ContainsAny(kind, "[ ") && !strings.HasPrefix(kind, "DECIMAL") {
			continue
		}
		for _, order := range []string{"", "DESC NULLS FIRST"} {
			query := fmt.Sprintf(`SELECT "%s" FROM read(?) ORDER BY 1 %s LIMIT 1`, name, order)
			if got, want := ask(t, db, query, folder), ask(t, plain, query, folder); got.String() != want.String() || want.err != nil {
				t.Errorf("%s: got %s, want %s", query, got, want)
			}
		}
		for _, value := range ask(t, plain, fmt.Sprintf(`SELECT DISTINCT hex("%s"::TEXT) FROM read(?) ORDER BY 1 LIMIT 3`, name), folder).rows {
			for _, test := range []string{"= %s", "< %s", ">= %s"} {
				if test = fmt.Sprintf(test, "decode(unhex('"+value+"'))::"+kind); value == "<nil>" {
					test = "IS NULL"
				}
				query := fmt.Sprintf(`SELECT count(*) FROM read(?) WHERE "%s" %s`, name, test)
				if got, want := ask(t, db, query, folder), ask(t, plain, query, folder); got.String() != want.String() || want.err != nil {
					t.Errorf("%s: got %s, want %s", query, got, want)
				}
			}
		}
	}
}

func TestDeltaCorpus(t *testing.T) {
	root := corpusOf(t, "delta")
	db, tables := openLake(t, root), must(os.ReadDir(root))
	if len(tables) == 0 {
		t.Fatal("the corpus has no tables")
	}
	for _, table := range tables {
		t.Run(table.Name(), func(t *testing.T) {
			// Upstream's rows are Parquet too, so they are read as a table that is declared with the same columns.
			var declared []string
			rows := must(db.Query("DESCRIBE FROM read(?)", table.Name()+"/delta"))
			defer rows.Close()
			for rows.Next() {
				var name, kind string
				must(0, rows.Scan(&name, &kind))
				declared = append(declared, `"`+name+`" `+kind)
			}
			expected := table.Name() + "/expected"
			must(db.Exec(fmt.Sprintf("CREATE OR REPLACE TABLE expected (%s) LOCATION '%s' WITH (format = parquet, int96 = us)", strings.Join(declared, ", "), expected)))
			got, want := ask(t, db, "FROM read(?)", table.Name()+"/delta"), ask(t, db, "FROM expected")
			if columns := ask(t, db, "DESCRIBE FROM read_parquet(?)", expected); got.String() != want.String() || got.err != nil || len(columns.rows) != len(declared) {
				t.Errorf("got %.600s\nwant %.600s, with the columns %s", got, want, columns)
			}
			checkSkipping(t, root, table.Name()+"/delta")
		})
	}
}
