package engine_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

func TestPyarrowReadsWhatWeWrite(t *testing.T) {
	python := os.Getenv("LAKESQL_PYTHON")
	if python == "" || testing.Short() {
		t.Skip(`it needs Python with pyarrow; eval "$(scripts/test-clients install)" sets LAKESQL_PYTHON`)
	}
	lake := t.TempDir()
	db := open(t, lake)
	run(t, db, "CREATE VIEW v AS SELECT *, i64::HUGEINT * 1000000000000 AS huge FROM ("+everyType+")")
	for codec, more := range map[string]string{"none": "", "snappy": ", BLOOM_FILTER id", "gzip": ", ROW_GROUP_SIZE 4", "zstd": "", "lz4": "", "brotli": ""} {
		run(t, db, fmt.Sprintf("COPY (FROM v ORDER BY i32 DESC) TO '%s.parquet' (COMPRESSION %[1]s%s)", codec, more))
	}
	run(t, db, `COPY v TO 'rows.csv.gz'; COPY v TO 'rows.jsonl.zst';
		COPY (FROM (VALUES (1, NULL), (2, ''), (3, '..'), (4, 'a/b é%'), (5, 'NULL')) s(n, v)) TO 'parts/' (PARTITION_BY v)`)
	cmd := exec.CommandContext(t.Context(), python, "-c", folder("testdata").text("read_with_pyarrow.py"))
	cmd.Dir, cmd.Env = lake, append(os.Environ(), "PYTHONUTF8=1")
	if output, err := cmd.CombinedOutput(); err != nil || string(output) != folder("testdata").text("read_with_pyarrow.want") {
		t.Errorf("%v\n%s", err, output)
	}
}
