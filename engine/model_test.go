package engine_test

import (
	"database/sql"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/s3test"
)

var (
	modelSteps = flag.Int("steps", 1000, "steps of the model test")
	modelSeed  = flag.Uint64("seed", 1, "seed of the model test")
)

var modelViews = map[string]string{
	"hourly":  "SELECT time_bucket(INTERVAL 1 HOUR, ts) AS hour, host, count(*) AS n, sum(ms) AS total, avg(ms) AS mean, stddev(ms) AS spread, max(ms) AS worst FROM events GROUP BY ALL",
	"uniques": "SELECT host, count(DISTINCT ms) AS kinds, approx_count_distinct(ms % 40) AS about, median(ms) AS middle FROM events GROUP BY host",
	"teams":   "SELECT team, count(*) AS n, sum(ms) AS total FROM events LEFT JOIN hosts USING (host) GROUP BY team",
	"slow":    "SELECT ts, host, ms, team FROM events JOIN hosts USING (host) WHERE ms > 70",
	"lately":  "SELECT host, count(*) AS n, min(ms) AS best FROM events WHERE ts >= now() - INTERVAL 12 HOUR GROUP BY host",
	"ranked":  "SELECT ms, count(*) OVER (ORDER BY ms) AS up_to FROM events WHERE ms < 5",
}

// modelQueries may have # for a number below 100, and @ for a time.
var modelQueries = []string{
	"SELECT * FROM hourly", "SELECT * FROM uniques", "SELECT * FROM teams", "SELECT * FROM slow", "SELECT * FROM lately", "SELECT * FROM ranked",
	"SELECT host, sum(total) FROM hourly WHERE hour >= @ GROUP BY host",
	"SELECT team, count(*) FROM slow WHERE ms > # GROUP BY team",
	"SELECT date_trunc('day', ts), count(*), avg(ms), stddev(ms) FROM events WHERE host <> 'h1' GROUP BY 1",
	"SELECT host, max(ms) FROM events WHERE ts >= @ AND ts < @ + INTERVAL 9 HOUR GROUP BY host",
	"SELECT sum(ms), typeof(min(ms)), count(*) FILTER (WHERE ms % 2 = 0) FROM events",
	"SELECT team, host, count(*) FROM events JOIN hosts USING (host) WHERE ms % 3 = 1 GROUP BY ROLLUP (team, host)",
	"SELECT count(*) FROM events WHERE host NOT IN (SELECT host FROM hosts WHERE team = 't1')",
	"SELECT * FROM events WHERE ms = # AND ts > @",
}

type wideEvent struct {
	TS   time.Time `parquet:"ts,timestamp(microsecond)"`
	Host string    `parquet:"host"`
	MS   int64     `parquet:"ms"`
}

type notedEvent struct {
	Note string    `parquet:"note"`
	TS   time.Time `parquet:"ts,timestamp(microsecond)"`
	Host *string   `parquet:"host,optional"`
	MS   int32     `parquet:"ms"`
}

// model is a lake that keeps changing.
type model struct {
	random  *rand.Rand
	put     func(name string, data []byte)
	remove  func(name string)
	files   map[string]int // the hour that each starts at
	made    int
	minutes atomic.Int64
}

func (m *model) now() time.Time { return epoch.Add(time.Duration(m.minutes.Load()) * time.Minute) }

// write gives a plain file the same size whatever its values. A few files widen a column or add one.
func (m *model) write(name string, hour int) {
	events := hourOf(hour)
	for i := range events {
		events[i].Host, events[i].MS = fmt.Sprint("h", m.random.IntN(5)), m.random.Int32N(100)
	}
	switch m.files[name] = hour; m.random.IntN(40) {
	case 0:
		m.put(name, parquetOf([]wideEvent{{events[0].TS, "h1", 1 << 33}, {events[59].TS, "h2", 3}}))
	case 1:
		m.put(name, parquetOf([]notedEvent{{"no host", events[7].TS, nil, 80}, {"late", events[9].TS.Add(-30 * time.Hour), new("h0"), 1}}))
	default:
		m.put(name, parquetOf(events))
	}
}

func (m *model) add(hour int) {
	m.made++
	m.write(fmt.Sprintf("events/%05d.parquet", m.made), hour)
}

func (m *model) writeHosts() {
	lines := "host,team\n"
	for range 5 { // a host may be missing, or be in two teams
		lines += fmt.Sprintf("h%d,t%d\n", m.random.IntN(5), m.random.IntN(3))
	}
	m.put("hosts.csv", []byte(lines))
}

func pick[T any](random *rand.Rand, list []T) T { return list[random.IntN(len(list))] }

func (m *model) change() {
	hour, name := int(m.minutes.Load()/60), pick(m.random, slices.Sorted(maps.Keys(m.files)))
	switch choice := m.random.IntN(20); {
	case len(m.files) > 16, choice < 5 && len(m.files) > 4:
		m.remove(name)
		delete(m.files, name)
	case choice < 11:
		m.minutes.Add(60)
		m.add(hour)
	case choice < 13:
		m.add(hour - 1 - m.random.IntN(20)) // late events
	case choice < 18:
		m.write(name, m.files[name])
	case choice < 19:
		m.writeHosts()
	default:
		m.minutes.Add(m.random.Int64N(50))
	}
}

// checkModel compares, after every kind of change, a DB that reuses all it can with one that reuses nothing.
func checkModel(t *testing.T, m *model, dsn, state string) {
	m.random, m.files = rand.New(rand.NewPCG(*modelSeed, 0)), map[string]int{}
	m.minutes.Store(8 * 60)
	for hour := range 8 {
		m.add(hour)
	}
	m.writeHosts()
	start := func(options string) *sql.DB {
		config := must(driver.ParseDSN(dsn + options))
		config.Clock = m.now
		return connect(t, config)
	}
	plain, db := start("&cache=off&pushdown=off"), start("&auto_views=on&state="+state)
	views := slices.Sorted(maps.Keys(modelViews))
	for i, name := range views {
		run(t, plain, "CREATE VIEW "+name+" AS "+modelViews[name])
		run(t, db, fmt.Sprintf("CREATE MATERIALIZED VIEW %s WITH (refresh = %s) AS %s", name, []string{"manual", "auto"}[i%2], modelViews[name]))
	}
	run(t, db, "CREATE SKIPPING INDEX ON events (ms VALUES, ts MINMAX, host BLOOM)")
	steps, queries, reuse := sized(*modelSteps, *modelSteps/6), 0, map[string]int{}
	for step := range steps {
		switch choice := m.random.IntN(100); {
		case choice < 14:
			m.change()
		case choice < 20:
			run(t, db, "REFRESH MATERIALIZED VIEW "+pick(m.random, views))
		case choice < 21:
			run(t, db, "REFRESH SKIPPING INDEX ON events")
		case choice < 23:
			must(0, db.Close())
			db = start("&auto_views=on&state=" + state + pick(m.random, []string{"", "", "&cache=off", "&cache=200KiB"}))
		default:
			at := m.now().Add(-time.Duration(m.random.IntN(40)) * 30 * time.Minute).Format("TIMESTAMPTZ '2006-01-02 15:04:05Z'")
			query := strings.NewReplacer("#", fmt.Sprint(m.random.IntN(100)), "@", at).Replace(pick(m.random, modelQueries))
			want, _, err := fetch(t.Context(), plain, query, nil)
			if err != nil {
				t.Fatalf("step %d, %s: %v", step, query, err)
			}
			got, stats, err := fetch(t.Context(), db, query, nil)
			if err != nil || got != want {
				t.Fatalf("step %d, %s, %+v\n got %.2000s, %v\nwant %.2000s", step, query, stats, got, err, want)
			}
			if queries++; stats.View != "" && stats.Cache != "hit" {
				reuse["view"]++
			} else {
				reuse[stats.Cache]++
			}
		}
	}
	reused := reuse["view"] + reuse["hit"] + reuse["partial"]
	t.Logf("%d steps, %d queries, %d%% reused stored work: %v", steps, queries, 100*reused/queries, reuse)
	if 100*reused < 30*queries || reuse["view"] == 0 || reuse["partial"] == 0 {
		t.Error("too little was reused")
	}
}

func TestModelOnDisk(t *testing.T) {
	lake := folder(t.TempDir())
	checkModel(t, &model{put: lake.put, remove: lake.remove}, string(lake)+"?threads=2", lake.path("state"))
}

func TestModelOnS3(t *testing.T) {
	bucket := s3test.New(t)
	m := &model{put: func(name string, data []byte) { bucket.Put("lake/"+name, data) }, remove: func(name string) { bucket.Delete("lake/" + name) }}
	checkModel(t, m, bucket.DSN("lake"), bucket.URL("lake/state"))
}
