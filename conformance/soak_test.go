package conformance_test

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/leaktest"
	"github.com/lakesql/lakesql/sqlerr"
)

var (
	soakLength = flag.Duration("soak", 3*time.Second, "length of the soak")
	soakSeed   = flag.Uint64("seed", 1, "seed of the soak's choices")
)

const (
	soakParts   = 5
	soakReaders = 4
	soakRounds  = 6
	// soakCache is so small that it evicts within the first round.
	soakCache = 1 << 20
	// heapSlack covers a cache that was emptier after the first round, and the history of statements filling up.
	heapSlack = soakCache + 1<<20
)

var soakTables = []string{"parquet", "csv", "jsonl", "stored"}

// generations bounds what a reader may see of a part: nothing older than done as it starts, nor newer than begun as it ends.
type generations struct{ begun, done atomic.Int64 }

type soak struct {
	t             *testing.T
	db            *sql.DB
	lake, staging string
	parts         map[string]*[soakParts]generations

	mu     sync.Mutex
	counts map[string]int
}

func TestSoak(t *testing.T) {
	s, temp, state := &soak{t: t, lake: t.TempDir(), staging: t.TempDir(), counts: map[string]int{}}, t.TempDir(), t.TempDir()
	s.db = sql.OpenDB(must(driver.NewConnector(driver.Config{
		Location: s.lake, State: state, TempDir: temp, CacheSize: soakCache, Memory: 64 << 20, Threads: 3,
	})))
	defer s.db.Close()
	s.declare()
	var goroutines, descriptors int
	var heap int64
	for round := range uint64(soakRounds) {
		s.round(round, time.Now().Add(*soakLength/soakRounds))
		leaktest.ExpectIdle(t, s.lake, temp, state)
		leaktest.ExpectEmpty(t, temp)
		if round == 0 {
			goroutines, descriptors, heap = runtime.NumGoroutine(), len(leaktest.OpenFiles("")), leaktest.LiveHeap()
		}
		heapNow, descriptorsNow := leaktest.LiveHeap(), len(leaktest.OpenFiles(""))
		// database/sql's own goroutines, which watch each query's context, end in their own time.
		for patience := time.Now().Add(10 * time.Second); runtime.NumGoroutine() > goroutines && time.Now().Before(patience); {
			time.Sleep(time.Millisecond)
		}
		t.Logf("round %d: %d goroutines, %d descriptors, %d KiB of heap, %v", round, runtime.NumGoroutine(), descriptorsNow, heapNow>>10, s.counts)
		if runtime.NumGoroutine() > goroutines || descriptorsNow > descriptors || heapNow > heap+heapSlack {
			t.Fatalf("after the first round there were %d goroutines, %d descriptors and %d KiB", goroutines, descriptors, heap>>10)
		}
	}
	for _, outcome := range []string{"answered", "canceled", "closed early", "spilled", "changes"} {
		if s.counts[outcome] == 0 {
			t.Errorf("the soak counted none of %q", outcome)
		}
	}
}

func (s *soak) declare() {
	must(s.db.Exec("CREATE TABLE stored (part BIGINT, generation BIGINT, n BIGINT, host VARCHAR, ms BIGINT)"))
	s.parts = map[string]*[soakParts]generations{}
	for _, table := range soakTables {
		s.parts[table] = new([soakParts]generations)
		for part := range int64(soakParts) {
			s.change(table, part)
		}
		must(s.db.Exec(strings.ReplaceAll(`CREATE MATERIALIZED VIEW @_totals WITH (refresh = 'manual') AS
			SELECT part, generation, host, count(*) AS readings, sum(ms) AS total FROM @ GROUP BY ALL`, "@", table)))
	}
}

func (s *soak) count(outcome string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.counts[outcome]++
}

// round goes on past its end until each reader has had some turns, so that a slow machine tests as much.
func (s *soak) round(round uint64, end time.Time) {
	var readers, writer sync.WaitGroup
	for reader := range uint64(soakReaders) {
		readers.Go(func() {
			random := rand.New(rand.NewPCG(*soakSeed, round<<8|reader))
			for turn := 0; (turn < 8 || time.Now().Before(end)) && !s.t.Failed(); turn++ {
				s.read(random)
			}
		})
	}
	var finished atomic.Bool
	writer.Go(func() {
		for random := rand.New(rand.NewPCG(*soakSeed, round<<8|soakReaders)); !finished.Load(); time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond) {
			table := soakTables[random.IntN(len(soakTables))]
			s.change(table, random.Int64N(soakParts))
			if random.IntN(8) == 0 {
				s.exec("REFRESH MATERIALIZED VIEW " + table + "_totals")
			} else if random.IntN(30) == 0 {
				s.exec("OPTIMIZE TABLE stored")
			}
		}
	})
	readers.Wait()
	finished.Store(true)
	writer.Wait()
}

func (s *soak) exec(statement string) {
	if _, err := s.db.Exec(statement); err != nil {
		s.t.Errorf("%s: %v", statement, err)
	}
}

// change gives a part its next generation.
func (s *soak) change(table string, part int64) {
	state := &s.parts[table][part]
	generation := state.begun.Add(1)
	defer state.done.Store(generation)
	s.count("changes")
	path, staged := filepath.Join(s.lake, table, fmt.Sprint(part, ".", table)), filepath.Join(s.staging, "next")
	switch count := readingCount(part, generation); {
	case table == "stored":
		s.exec(fmt.Sprintf(insertReadings, part, generation, count))
	case count == 0:
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.t.Error(err)
		}
	default:
		put(staged, fileEncoders[table](readings(part, generation)))
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Rename(staged, path)))
	}
}

// read runs one query, perhaps stops it, and checks whatever rows it gave.
func (s *soak) read(random *rand.Rand) {
	table, q, number := soakTables[random.IntN(len(soakTables))], soakQueries[random.IntN(len(soakQueries))], random.Int64N(10)*11
	query := []string{"SET spill = 'always'; ", "SET spill = 'auto'; ", "SET spill = 'auto'; "}[random.IntN(3)] +
		strings.NewReplacer("@", table, "#", fmt.Sprint(number)).Replace(q.sql)
	ctx, cancel := context.WithCancel(driver.WithStats(s.t.Context(), func(stats driver.Stats) {
		if stats.SpilledBytes > 0 {
			s.count("spilled")
		} else if stats.Cache == "hit" || stats.Cache == "partial" {
			s.count("cache " + stats.Cache)
		}
	}))
	defer cancel()
	limit := -1
	switch random.IntN(6) {
	case 0:
		defer time.AfterFunc(time.Duration(random.Int64N(1<<random.IntN(18)))*time.Microsecond, cancel).Stop()
	case 1:
		limit = random.IntN(1 << random.IntN(14))
	}
	var oldest [soakParts]int64
	for part := range oldest {
		oldest[part] = s.parts[table][part].done.Load()
	}
	lines, err := fetch(ctx, s.db, limit, query)
	switch {
	case err == nil && len(lines) == limit:
		s.count("closed early")
	case err == nil:
		s.count("answered")
	case ctx.Err() != nil && (errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "Rows are closed")):
		s.count("canceled")
	case sqlerr.Is(err, sqlerr.Changed):
		s.count("overtaken by a change")
	default:
		s.t.Errorf("%s: %v", query, err)
	}
	whole, byPart := err == nil && len(lines) != limit, map[string][]string{}
	for _, line := range lines {
		part, _, _ := strings.Cut(line, " ")
		byPart[part] = append(byPart[part], line)
	}
	for part := range int64(soakParts) {
		got, newest, matches := byPart[fmt.Sprint(part)], s.parts[table][part].begun.Load(), false
		for generation := oldest[part]; generation <= newest && !matches; generation++ {
			want := q.expected(part, generation, number)
			if !whole {
				want = want[:min(len(want), len(got))]
			}
			matches = slices.Equal(got, want)
		}
		if delete(byPart, fmt.Sprint(part)); !matches {
			s.t.Errorf("%s: the %d rows of part %d are of no generation from %d to %d: %.300s", query, len(got), part, oldest[part], newest, strings.Join(got, "; "))
		}
	}
	if len(byPart) > 0 {
		s.t.Errorf("%s: rows of the parts %v", query, slices.Collect(maps.Keys(byPart)))
	}
}
