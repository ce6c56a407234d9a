package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
)

func TestRepeatedAggregateReadsOnlyWhatChanged(t *testing.T) {
	const query = "SELECT count(*), max(ms), count(DISTINCT host) FROM events WHERE host <> 'h0'"
	lake := lakeOfHours(t, 5)
	db := open(t, string(lake))
	expectWork(t, db, query, "200 59 2", "miss 5")
	lake.putHour(5)
	settle()
	expectWork(t, db, query, "240 59 2", "partial 1")
	expectWork(t, db, query, "240 59 2", "hit 0")
	lake.put("events/000.parquet", parquetOf([]event{{epoch, "new", 1000}}))
	expectWork(t, db, query, "201 1000 3", "partial 1")
	lake.remove("events/000.parquet")
	expectWork(t, db, query, "200 59 2", "partial 0")
}

func TestSlidingWindowReadsOnlyItsEdges(t *testing.T) {
	const query = "SELECT count(*) FROM events WHERE ts >= ? AND ts < ? AND host LIKE '%1'"
	text := folder(t.TempDir())
	for hour := range 8 {
		var lines strings.Builder
		for _, e := range hourOf(hour) {
			fmt.Fprintf(&lines, `{"ts": %q, "host": %q}`+"\n", e.TS.Format(time.RFC3339), e.Host)
		}
		text.put(fmt.Sprintf("events/%d.json", hour), []byte(lines.String()))
	}
	at := func(minutes int) time.Time { return epoch.Add(time.Duration(minutes) * time.Minute) }
	// A text file tells its bounds only when it is scanned, so the first run reads all of them.
	for lake, first := range map[folder]string{lakeOfHours(t, 8): "miss 6", text: "miss 8"} {
		db := open(t, string(lake))
		expectWork(t, db, query, "100", first, at(30), at(330))
		expectWork(t, db, query, "100", "partial 2", at(36), at(336))
		expectWork(t, db, query, "100", "partial 3", at(90), at(390))
	}
}

func TestPartialsStepAsideWhenAsLargeAsTheInput(t *testing.T) {
	lake := folder(t.TempDir())
	for file := range 3 {
		rows := make([]event, 30_000)
		for i := range rows {
			rows[i] = event{epoch, fmt.Sprint("host ", file, " ", i), 1}
		}
		lake.put(fmt.Sprintf("events/%d.parquet", file), parquetOf(rows))
	}
	settle()
	db := open(t, string(lake))
	expectWork(t, db, "SELECT count(*) FROM (SELECT host, sum(ms) AS n FROM events GROUP BY host) WHERE n = 1", "90000", "miss 3")
	if kinds, _, _ := fetch(t.Context(), db, "SHOW CACHE", []string{"kind", "entries"}); !strings.Contains(kinds, "partial 0") {
		t.Errorf("the cache holds %s", kinds)
	}
}

func TestCacheStaysWithinItsSize(t *testing.T) {
	const size = 256 << 10
	db := open(t, fmt.Sprint(lakeOfHours(t, 10), "?cache=", size))
	for i := range 150 {
		expect(t, db, fmt.Sprintf("SELECT count(*) FROM (SELECT ms, sum(ms + %d) AS n FROM events GROUP BY ms) WHERE n >= 0", i), "60")
	}
	sizes, _, err := fetch(t.Context(), db, "SHOW CACHE", []string{"bytes"})
	total := 0
	for field := range strings.SplitSeq(sizes, "; ") {
		var n int
		must(fmt.Sscan(field, &n))
		total += n
	}
	if err != nil || total > size || total < size/2 {
		t.Errorf("the cache holds %d bytes: %v", total, err)
	}
}

// gated holds up every read of a file's first bytes, which only a scan makes, and counts them.
type gated struct {
	fs.FS
	scans   atomic.Int32
	release chan struct{}
}

type gatedFile struct {
	*os.File
	gate *gated
}

func (g *gated) Open(name string) (fs.File, error) {
	file, err := g.FS.Open(name)
	if err != nil || !strings.HasSuffix(name, ".parquet") {
		return file, err
	}
	return gatedFile{file.(*os.File), g}, nil
}

func (f gatedFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset <= 4 {
		f.gate.scans.Add(1)
		<-f.gate.release
	}
	return f.File.ReadAt(p, offset)
}

func TestIdenticalQueriesRunOnce(t *testing.T) {
	const rows = 50_000
	callers := sized(64, 6)
	lake, events := folder(t.TempDir()), make([]event, rows)
	for i := range events {
		events[i].TS = epoch.Add(time.Duration(i) * time.Second)
	}
	lake.put("events.parquet", parquetOf(events))
	settle()
	for _, cancelFirst := range []bool{false, true} {
		gate := &gated{FS: os.DirFS(string(lake)), release: make(chan struct{})}
		db := connect(t, driver.Config{Location: "gated://lake", Mounts: map[string]fs.FS{"gated://lake": gate}})
		var ran atomic.Int32
		ask := func(ctx context.Context) error {
			got, stats, err := fetch(ctx, db, "SELECT ts FROM events", nil)
			if stats.Cache != "hit" {
				ran.Add(1)
			}
			if err == nil && strings.Count(got, ";") != rows-1 {
				return errors.New("rows are missing")
			}
			return err
		}
		var group sync.WaitGroup
		first, cancel := context.WithCancel(t.Context())
		group.Go(func() {
			if err := ask(first); errors.Is(err, context.Canceled) != cancelFirst || err != nil && !cancelFirst {
				t.Errorf("the first caller got %v", err)
			}
		})
		for gate.scans.Load() == 0 {
			time.Sleep(time.Millisecond)
		}
		for range callers - 1 {
			group.Go(func() {
				if err := ask(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		for db.Stats().InUse < callers {
			time.Sleep(time.Millisecond)
		}
		want := int32(1)
		if cancelFirst {
			cancel()
			want++
		}
		close(gate.release)
		group.Wait()
		if cancel(); ran.Load() != want {
			t.Errorf("%d of %d queries ran, not %d", ran.Load(), callers, want)
		}
	}
}
