package main

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/lakesql/lakesql/bench/internal/worker"
	_ "github.com/lakesql/lakesql/driver"
)

// writtenBy returns a folder in which lakesql has run some statements, and a DuckDB that finds files there.
func writtenBy(t *testing.T, script string) (duck *sql.DB, folder string) {
	t.Helper()
	folder = t.TempDir()
	lake, err := sql.Open("lakesql", folder+"?state="+filepath.Join(folder, "state"))
	if err == nil {
		defer lake.Close()
		_, err = lake.Exec(script)
	}
	if err == nil {
		duck, err = sql.Open("duckdb", worker.DuckDBOptions)
	}
	if err == nil {
		t.Cleanup(func() { duck.Close() })
		duck.SetMaxOpenConns(1)
		_, err = duck.Exec("SET TimeZone = 'UTC'; SET file_search_path = " + worker.Quote(folder))
	}
	if err != nil {
		t.Fatal(err)
	}
	return duck, folder
}

func expectText(t *testing.T, db *sql.DB, query, want string) {
	t.Helper()
	var got string
	if err := db.QueryRow(query).Scan(&got); err != nil || got != want {
		t.Errorf("%.200s\n got %q, %v\nwant %q", query, got, err, want)
	}
}

// differences counts the rows that only one of two queries has.
func differences(a, b string) string {
	return fmt.Sprintf("SELECT count(*)::VARCHAR FROM ((%s EXCEPT ALL %s) UNION ALL (%[2]s EXCEPT ALL %[1]s))", a, b)
}

// DuckDB computes each column itself, and must find the same values and types in our files.
func TestDuckDBReadsEveryTypeThatWeWrite(t *testing.T) {
	query, err := os.ReadFile("../engine/testdata/every_type.sql")
	if err != nil {
		t.Fatal(err)
	}
	rows := fmt.Sprintf("SELECT *, -i64::HUGEINT * 1000000000000 AS huge FROM (%s)", query)
	script := "CREATE TABLE t AS SELECT * EXCLUDE (span) FROM (" + rows + ");"
	files := map[string]string{"plain": "ROW_GROUP_SIZE 4, COMPRESSION none", "bloom": "BLOOM_FILTER (id, i32, u64, words, f64, d38, day)"}
	for _, codec := range []string{"gzip", "zstd", "lz4", "brotli"} {
		files[codec] = "COMPRESSION " + codec
	}
	for name, options := range files {
		script += fmt.Sprintf("COPY (%s) TO '%s.parquet' (%s);", rows, name, options)
	}
	duck, folder := writtenBy(t, script)
	// Parquet has no 128-bit integer, our TIME has nanoseconds, and a column of NULLs has no type to compare.
	computed := "SELECT * EXCLUDE (nothing) REPLACE (huge::DECIMAL(38,0) AS huge, clock::VARCHAR::TIME_NS AS clock) FROM (" + rows + ")"
	for name := range files {
		read := "SELECT * EXCLUDE (nothing) FROM '" + name + ".parquet'"
		expectText(t, duck, differences(read, computed), "0")
		expectText(t, duck, differences("SELECT column_name, column_type FROM (DESCRIBE "+read+")", "SELECT column_name, column_type FROM (DESCRIBE "+computed+")"), "0")
	}
	expectText(t, duck, "SELECT count(nothing)::VARCHAR FROM 'plain.parquet'", "0")
	segments := worker.Quote(filepath.Join(folder, "state/_data/*.parquet"))
	expectText(t, duck, differences("SELECT * EXCLUDE (nothing) FROM "+segments, "SELECT * EXCLUDE (span) FROM ("+computed+")"), "0")
	// It skips by our statistics and bloom filters, so each must keep the row that is looked for.
	for _, condition := range []string{"id = md5('5')::UUID", "i32 = -350000", "u64 = 18446744073709551610", "f64 = 5 / 7", "day = DATE '1969-06-06'", "d38 = -50000000000000000000000000", "record.a = 6"} {
		expectText(t, duck, "SELECT ((SELECT count(*) FROM 'plain.parquet' WHERE "+condition+"), count(*))::VARCHAR FROM 'bloom.parquet' WHERE "+condition, "(1, 1)")
	}
	expectText(t, duck, "SELECT (count(*) > 0)::VARCHAR FROM 'plain.parquet' WHERE words = ''", "true")
	expectText(t, duck, "SELECT list(bloom_filter_excludes)::VARCHAR FROM parquet_bloom_probe('bloom.parquet', 'i32', -350001)", "[true]")
}

func TestDuckDBReadsOurTextAndPartitions(t *testing.T) {
	const rows = `SELECT v, range AS n FROM range(7000), (VALUES (NULL), (''), ('..'), ('/'), ('a,"b"' || chr(10)), ('NULL'), ('%2F é=')) s(v)`
	duck, _ := writtenBy(t, fmt.Sprintf("COPY (%s) TO 'a.csv.gz'; COPY (%[1]s) TO 'a.jsonl.zst'; COPY (%[1]s) TO 'parts/' (PARTITION_BY v)", rows))
	for _, from := range []string{"read_csv('a.csv.gz', allow_quoted_nulls = false)", "'a.jsonl.zst'", "'parts/*/*.parquet'"} {
		expectText(t, duck, differences("SELECT v, n FROM "+from, rows), "0")
	}
}
