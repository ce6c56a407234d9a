package exec_test

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

// heapGrowth returns the most that the heap grew by while work ran.
func heapGrowth(work func()) (most int64) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	used := func() int64 {
		metrics.Read(sample)
		return int64(sample[0].Value.Uint64())
	}
	runtime.GC()
	before, done := used(), make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for {
		select {
		case <-done:
			return most
		case <-time.After(time.Millisecond):
			most = max(most, used()-before)
		}
	}
}

// A batch of these rows is small while they share their values, and hundreds of MiB once each has a copy.
func TestRowsThatShareLongValuesAreCopiedAFewAtATime(t *testing.T) {
	if testing.Short() {
		t.Skip("it copies a gigabyte")
	}
	const rows = "(SELECT repeat('x', 150000 + i::INTEGER) s FROM range(2) t(i)), range(1000) u(j)"
	for query, want := range map[string]string{
		"SELECT sum(strlen(s) + j) n FROM (SELECT s, j FROM " + rows + " ORDER BY j, strlen(s) OFFSET 1)": "{'n': 300850000}",
		"SELECT sum(strlen(s || j)) n FROM " + rows:                                                       "{'n': 300006780}",
		"SELECT sum(j) n FROM " + rows + " WHERE s || j LIKE '%7'":                                        "{'n': 100400}",
		"SELECT sum(len(l)) n FROM (SELECT list(i) OVER () l FROM range(50000) t(i) LIMIT 1000)":          "{'n': 50000000}",
	} {
		var got string
		var err error
		if grown := heapGrowth(func() { got, _, err = run(t, "&memory=32MiB", query) }); err != nil || got != want || grown > 192<<20 {
			t.Errorf("%s gave %s, want %s; the heap grew by %d MiB: %v", query, got, want, grown>>20, err)
		}
	}
}
