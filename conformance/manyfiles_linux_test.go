package conformance_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

// fileLayouts name file i of a table.
var fileLayouts = []struct {
	name string
	path func(i int) string
}{
	{"plain", func(i int) string { return fmt.Sprintf("%06d.parquet", i) }},
	{"partitioned", func(i int) string { return fmt.Sprintf("day=%d/hour=%d/%d.parquet", i/240, i/10%24, i) }},
	{"folder each", func(i int) string { return fmt.Sprintf("id=%d/data.parquet", i) }},
}

// BenchmarkManyFiles reports the processor time for each file of a table, which must not grow with their number.
// A first run has a new engine, and a repeat one that has answered the statement before.
func BenchmarkManyFiles(b *testing.B) {
	var file bytes.Buffer
	must(0, parquet.Write(&file, readings(0, 0)[:3]))
	for _, layout := range fileLayouts {
		b.Run(layout.name, func(b *testing.B) {
			lake, written := b.TempDir(), 0
			for _, files := range []int{10_000, 100_000} {
				for ; written < files; written++ {
					put(filepath.Join(lake, "t", layout.path(written)), file.Bytes())
				}
				time.Sleep(100 * time.Millisecond) // until the last has a version
				b.Run(fmt.Sprint("plan/", files), func(b *testing.B) {
					measureForEachFile(b, lake, files, "EXPLAIN SELECT host, count(*) FROM t WHERE n > 0 GROUP BY host", "")
				})
				b.Run(fmt.Sprint("run/", files), func(b *testing.B) {
					measureForEachFile(b, lake, files, "SELECT sum(n) FROM t WHERE n > 0", fmt.Sprint(3*files))
				})
			}
		})
	}
}

func measureForEachFile(b *testing.B, lake string, files int, query, want string) {
	used := func() time.Duration {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return processorTime(&usage)
	}
	var took [2]time.Duration
	for b.Loop() {
		db := must(sql.Open("lakesql", lake))
		for run := range took {
			before := used()
			if got, err := fetch(b.Context(), db, -1, query); err != nil || want != "" && got[0] != want {
				b.Fatalf("got %v, %v", got, err)
			}
			took[run] += used() - before
		}
		db.Close()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(took[0].Microseconds())/float64(b.N*files), "first-µs/file")
	b.ReportMetric(float64(took[1].Microseconds())/float64(b.N*files), "repeat-µs/file")
}
