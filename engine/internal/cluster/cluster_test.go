package cluster_test

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakesql/lakesql/conformance"
	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/engine/internal/cluster"
	"github.com/lakesql/lakesql/sqlerr"
)

// inProcess schedules as Spark does, with a function call for each worker. The option spark names it among schedulers.
type inProcess struct {
	jobs atomic.Int64
	// tamper, if set, may change the lines that a stage's tasks are about to get.
	tamper func([]cluster.Line) []cluster.Line
	// repeats has every stage run once for nothing, as if its executors were then lost.
	repeats bool
	// finished, if set, is called when all of a job's tasks have run, and may fail it.
	finished func() error
}

var schedulers = map[string]*inProcess{}

func init() {
	cluster.Register(func(options map[string]string) (cluster.Scheduler, error) { return schedulers[options["spark"]], nil })
}

func (*inProcess) Name() string                       { return "a test" }
func (*inProcess) Slots(context.Context) (int, error) { return 3, nil }
func (*inProcess) Close() error                       { return nil }

func (s *inProcess) Run(ctx context.Context, last *cluster.Stage, tasks int, emit func([]byte) error) error {
	s.jobs.Add(1)
	out, err := s.stage(ctx, last, tasks)
	if err == nil && s.finished != nil {
		err = s.finished()
	}
	for line := range strings.Lines(out) {
		if err == nil {
			err = emit([]byte(strings.TrimSuffix(line, "\n")))
		}
	}
	return err
}

func (s *inProcess) stage(ctx context.Context, stage *cluster.Stage, tasks int) (string, error) {
	lines := slices.Clone(stage.Given)
	for _, input := range stage.Inputs {
		text, err := s.stage(ctx, input, tasks)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(text) {
			fields, n := strings.Fields(line), [4]int{}
			for i := range n {
				n[i], _ = strconv.Atoi(fields[i])
			}
			lines = append(lines, cluster.Line{Task: n[0], Input: n[1], Sender: n[2], Number: n[3], Data: fields[4]})
		}
	}
	slices.SortFunc(lines, func(a, b cluster.Line) int { return cmp.Or(a.Input-b.Input, a.Sender-b.Sender, a.Number-b.Number) })
	if s.tamper != nil {
		lines = s.tamper(lines)
	}
	var in, out bytes.Buffer
	for task := tasks - 1; task >= 0; task-- { // backwards, since nothing may rest on the order of tasks
		for _, l := range lines {
			if l.Task == task || l.Task == cluster.Everyone {
				fmt.Fprintf(&in, "%d\t%d\t%d\t%d\t%s\n", task, l.Input, l.Sender, l.Number, l.Data)
			}
		}
	}
	if s.repeats {
		engine.Work(ctx, bytes.NewReader(in.Bytes()), io.Discard, "")
	}
	failure := engine.Work(ctx, &in, &out, "")
	return out.String(), cluster.FailureIn(failure)
}

func open(t *testing.T, dsn string) *sql.DB {
	db, err := sql.Open("lakesql", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func distributed(t *testing.T, dsn string) (*sql.DB, *inProcess) {
	s := &inProcess{}
	schedulers[t.Name()] = s
	if !strings.Contains(dsn, "spark_min_bytes") {
		dsn += "&spark_min_bytes=0"
	}
	return open(t, dsn+"&spark="+t.Name()), s
}

// With a state, the scripts' tables are files that workers can read.
func TestConformance(t *testing.T) {
	for _, name := range []string{"aggregates", "joins", "nested", "select", "sets", "subqueries", "windows", "kql", "ppl"} {
		t.Run(name, func(t *testing.T) {
			script, err := fs.ReadFile(conformance.Scripts(), name+".test")
			if err != nil {
				t.Fatal(err)
			}
			db, s := distributed(t, t.TempDir()+"?state="+t.TempDir())
			report, err := conformance.Run(t.Context(), db, string(script), conformance.Options{})
			if err != nil || s.jobs.Load() == 0 {
				t.Fatalf("%d jobs ran: %v", s.jobs.Load(), err)
			}
			for _, failure := range report.Failures {
				t.Error(failure)
			}
		})
	}
}

// settle waits until the files that were just written have versions.
func settle() { time.Sleep(60 * time.Millisecond) }

// newLake has enough rows for partitioned joins and aggregations.
func newLake(t *testing.T) string {
	lake := t.TempDir()
	run(t, open(t, lake), `COPY (SELECT range AS id, range % 5 AS day, nullif(range * 7 % 90001, 14) AS k, 'v' || range % 1000 AS s, [range, 1] AS l,
			TIMESTAMPTZ '2026-03-28' + to_seconds(range * 3) AS ts FROM range(120000)) TO 'a/' (PARTITION_BY (day), ROW_GROUP_SIZE 10000);
		COPY (SELECT nullif(range * 3, 9) AS k, range / 8 AS x, lpad((range % 7)::VARCHAR, 2, '0') AS code FROM range(70000)) TO 'b/' (FORMAT csv, MAX_ROWS_PER_FILE 30000);
		COPY (SELECT 13 AS k, 'only here' AS extra) TO 'b/z.csv'; COPY (SELECT 'v' || range AS s, range AS n FROM range(10)) TO 'small.jsonl'`)
	settle()
	return lake
}

func try(db *sql.DB, query string) (lines []string, stats driver.Stats, _ error) {
	rows, err := db.QueryContext(driver.WithStats(context.Background(), func(s driver.Stats) { stats = s }), query)
	if err != nil {
		return nil, stats, err
	}
	defer rows.Close()
	names, _ := rows.Columns()
	for rows.Next() {
		cells, targets := make([]any, len(names)), make([]any, len(names))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, stats, err
		}
		lines = append(lines, fmt.Sprintln(cells...))
	}
	err = rows.Err()
	rows.Close()
	return lines, stats, err
}

func run(t *testing.T, db *sql.DB, query string) string {
	t.Helper()
	lines, _, err := try(db, query)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return strings.Join(lines, "")
}

func TestSameRowsAsOneMachine(t *testing.T) {
	lake, storage := newLake(t)+"?time_zone=Europe/Paris", t.TempDir()
	local := open(t, lake)
	db, s := distributed(t, lake+"&spark_storage="+storage)
	const digest = "SELECT count(*), count(a.id), count(b.x), sum(hash(a.id, b.x) % 1000) FROM a "
	for query, planHas := range map[string]string{
		"SELECT id, day, _file FROM a WHERE id % 9000 = 1": "sent to the client",
		digest + "JOIN b USING (k)":                        "tasks by k", digest + "FULL JOIN b ON a.k + 1 = b.k": "tasks by key", digest + "RIGHT JOIN b ON a.k IS NOT DISTINCT FROM b.k": "tasks by k",
		"SELECT count(*) FROM a WHERE k NOT IN (SELECT k FROM b)":                                                                                                                  "every task",
		"SELECT count(*) FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND x > id)":                                                                                     "tasks by",
		"SELECT n, count(*) FROM a JOIN (VALUES ('v1', 1), ('v2', 2)) v(s, n) USING (s) GROUP BY n ORDER BY n":                                                                     "the client's input",
		"SELECT sum(n) FROM a JOIN small USING (s)":                                                                                                                                "every task",
		"SELECT count(*) FROM a JOIN (SELECT range AS k, md5(range::VARCHAR) AS m FROM range(90000)) r USING (k) WHERE m < s":                                                      "the client's input",
		"SELECT sum(hash(id, c) % 1000) FROM (SELECT id, count(*) AS c FROM a GROUP BY id) g":                                                                                      "tasks by id",
		"SELECT day, first(id), string_agg(s) FILTER (id < 30), median(k), list(id ORDER BY id DESC) FILTER (id < 9), count(DISTINCT k) FROM a GROUP BY ROLLUP (day) ORDER BY day": "Aggregate",
		"SELECT sum(r * id) FROM (SELECT id, rank() OVER (PARTITION BY s ORDER BY k, id) AS r FROM a) w":                                                                           "tasks by s",
		"SELECT id FROM a ORDER BY k DESC, id LIMIT 3 OFFSET 2":                                                                                                                    "Limit",
		"SELECT id FROM a WHERE s = 'v7' LIMIT 30":                                                                                                                                 "Limit",
		"SELECT count(*) FROM a WHERE id > (SELECT avg(x) FROM b)":                                                                                                                 "Scalar",
		"SELECT code, extra, count(*) FROM b GROUP BY ALL ORDER BY ALL":                                                                                                            "Aggregate",
		"SELECT count(*), sum(k) FROM (SELECT k FROM a UNION ALL SELECT k FROM b) u":                                                                                               "Union",
		"SELECT strftime(date_trunc('day', ts), '%d %z') AS d, sum(u) FROM (SELECT ts, unnest(l) AS u FROM a) q GROUP BY d ORDER BY d":                                             "Unnest",
		"SELECT count(*) FROM b WHERE kql('code: 03 AND x > 100')":                                                                                                                 "Aggregate",
		"WITH g AS (SELECT s, sum(id) AS t FROM a GROUP BY s) SELECT s FROM g WHERE t = (SELECT max(t) FROM g)":                                                                    "Shared",
	} {
		before := s.jobs.Load()
		if got, want := run(t, db, query), run(t, local, query); got != want || s.jobs.Load() == before {
			t.Errorf("%s\nafter %d jobs got\n%.500swant\n%.500s", query, s.jobs.Load()-before, got, want)
		}
		if plan := run(t, db, "EXPLAIN "+query); !strings.Contains(plan, planHas) || !strings.Contains(plan, "On a test") {
			t.Errorf("the plan of %s lacks %q:\n%s", query, planHas, plan)
		}
	}
	if left, _ := os.ReadDir(storage); len(left) > 0 {
		t.Errorf("%d files were left in the storage", len(left))
	}
}

func TestWhatStaysHere(t *testing.T) {
	db, s := distributed(t, newLake(t)+"?spark_min_bytes=300KiB")
	for _, query := range []string{
		"SELECT count(*) FROM small", "SELECT id FROM a LIMIT 3", "SELECT s FROM a WHERE day = 2 AND id = 7", "SELECT count(*) FROM 'data:text/csv,a%0A1'", "SELECT count(*) FROM a WHERE id > 120000",
	} {
		if run(t, db, query); s.jobs.Load() > 0 {
			t.Fatalf("%s was sent away", query)
		}
	}
	if plan := run(t, db, "EXPLAIN SELECT id, random() FROM a"); strings.Index(plan, "random") > strings.Index(plan, "On a test") {
		t.Errorf("a task that runs again must give the same rows:\n%s", plan)
	}
}

func TestCacheViewsAndPoliciesApply(t *testing.T) {
	lake := newLake(t)
	dsn := lake + "?state=" + t.TempDir()
	db, s := distributed(t, dsn)
	const query = "SELECT day, count(*) FROM a WHERE day < 2 GROUP BY day ORDER BY day"
	want := run(t, db, query)
	ran := s.jobs.Swap(0)
	if _, stats, _ := try(db, query); ran == 0 || s.jobs.Load() > 0 || stats.Cache != "hit" || want != "0 24000\n1 24000\n" {
		t.Errorf("%d jobs, %+v, %s", s.jobs.Load(), stats, want)
	}
	run(t, db, `CREATE MATERIALIZED VIEW m WITH (refresh = 'manual') AS SELECT day, s, sum(id) AS total FROM a GROUP BY ALL;
		CREATE USER ann IDENTIFIED BY 'pw'; GRANT SELECT ON a TO ann; CREATE POLICY p ON a TO ann USING (s = 'v1')`)
	if err := os.RemoveAll(filepath.Join(lake, "a", "day=3")); err != nil {
		t.Fatal(err)
	}
	const totals = "SELECT day, sum(id) FROM a GROUP BY day ORDER BY day"
	if got, stats, _ := try(open(t, dsn), totals); s.jobs.Load() == 0 || stats.View != "m" || strings.Join(got, "") != run(t, open(t, lake), totals) {
		t.Errorf("the view that workers computed: %d jobs, %+v, %s", s.jobs.Load(), stats, got)
	}
	restricted, s := distributed(t, dsn+"&user=ann")
	if got := run(t, restricted, "SELECT count(*), max(k) > 0 FROM a"); got != "120 true\n" || s.jobs.Load() == 0 {
		t.Errorf("under the policy: %s", got)
	}
}

func TestRefreshRunsOnTheCluster(t *testing.T) {
	lake := newLake(t)
	dsn := lake + "?state=" + t.TempDir()
	local := open(t, dsn)
	run(t, local, `CREATE MATERIALIZED VIEW m WITH (refresh = 'manual') AS SELECT day, count(*) AS n, sum(id) AS total FROM a GROUP BY day;
		COPY (FROM a WHERE id < 500) TO 'a/' (PARTITION_BY (day), APPEND)`)
	settle()
	db, s := distributed(t, dsn)
	if _, stats, err := try(db, "REFRESH MATERIALIZED VIEW m"); err != nil || s.jobs.Load() == 0 || stats.RowsScanned != 500 {
		t.Errorf("the workers must read the new files alone: %d jobs, %+v, %v", s.jobs.Load(), stats, err)
	}
	got, stats, err := try(open(t, dsn), "SELECT count(*) FROM a GROUP BY day")
	if err != nil || stats.View != "m" || stats.RowsScanned > 100 || !slices.Equal(got, slices.Repeat([]string{"24100\n"}, 5)) {
		t.Errorf("%q, %+v, %v", got, stats, err)
	}
}

// Each table gains its last commit between the client's planning and the tasks.
func TestTasksReadTheClientsSnapshot(t *testing.T) {
	corpus := os.Getenv("LAKESQL_CORPUS")
	if corpus == "" {
		t.Skip("LAKESQL_CORPUS is not set")
	}
	for table, commits := range map[string]string{"delta/snapshot-data3/delta": "_delta_log/*.json", "iceberg/data/persistent/is_null_is_not_null": "metadata/*.metadata.json"} {
		lake := t.TempDir()
		if err := os.CopyFS(filepath.Join(lake, "t"), os.DirFS(filepath.Join(corpus, table))); err != nil {
			t.Fatal(err)
		}
		all, _ := filepath.Glob(filepath.Join(lake, "t", commits))
		last, aside := all[len(all)-1], filepath.Join(lake, "aside")
		newest := run(t, open(t, lake), "FROM t")
		if err := os.Rename(last, aside); err != nil {
			t.Fatal(err)
		}
		want := run(t, open(t, lake), "FROM t")
		db, s := distributed(t, lake+"?cache=off")
		s.tamper = func(lines []cluster.Line) []cluster.Line {
			if err := os.Rename(aside, last); err != nil {
				t.Error(err)
			}
			return lines
		}
		if got := run(t, db, "FROM t"); got != want || want == newest || s.jobs.Load() != 1 {
			t.Errorf("%s: %d jobs gave\n%swant\n%s", table, s.jobs.Load(), got, want)
		}
	}
}

func TestCountsAndErrorsComeBack(t *testing.T) {
	lake := newLake(t)
	db, s := distributed(t, lake+"?cache=off")
	_, stats, err := try(db, "SELECT count(*) FROM a JOIN b USING (k) WHERE tally(CASE WHEN id < 10 THEN 'few' ELSE 'many' END) <> ''")
	_, local, _ := try(open(t, lake), "SELECT count(*) FROM a JOIN b USING (k) WHERE tally(CASE WHEN id < 10 THEN 'few' ELSE 'many' END) <> ''")
	if err != nil || stats.RowsScanned != 190001 || stats.Tallies["few"] != local.Tallies["few"] || stats.Tallies["many"] == 0 {
		t.Errorf("%+v, %v", stats, err)
	}
	if _, _, err := try(db, "SELECT sum(s::INTEGER) FROM a"); !sqlerr.Is(err, sqlerr.Conversion) {
		t.Errorf("got %v", err)
	}
	s.tamper = func(lines []cluster.Line) []cluster.Line {
		s.tamper = nil
		if err := os.WriteFile(filepath.Join(lake, "small.jsonl"), []byte(`{"n": 100}`), 0o600); err != nil {
			t.Error(err)
		}
		return lines
	}
	if got := run(t, db, "SELECT sum(n) FROM small"); got != "100\n" {
		t.Errorf("a file that changes under a job must start it again: %s", got)
	}
}

func TestDamageNeverPassesForSuccess(t *testing.T) {
	db, s := distributed(t, newLake(t)+"?cache=off&spark_tasks=2")
	const query = "SELECT count(*) FROM (SELECT id FROM a WHERE id < 100000 GROUP BY id) g"
	for name, damage := range map[string]func(lines []cluster.Line, at int) []cluster.Line{
		"lost":    func(lines []cluster.Line, at int) []cluster.Line { return slices.Delete(lines, at, at+1) },
		"doubled": func(lines []cluster.Line, at int) []cluster.Line { return slices.Insert(lines, at, lines[at]) },
		"cut": func(lines []cluster.Line, at int) []cluster.Line {
			lines[at].Data = lines[at].Data[:len(lines[at].Data)-4]
			return lines
		},
	} {
		for at, damaged := 0, true; damaged; at++ {
			damaged = false
			s.tamper = func(lines []cluster.Line) []cluster.Line {
				if lines[len(lines)-1].Input < 0 || at >= len(lines) { // the first stage, which is sent no rows
					return lines
				}
				damaged = true
				return damage(lines, at)
			}
			if _, _, err := try(db, query); damaged != sqlerr.Is(err, sqlerr.IO) || !damaged && (err != nil || at < 8) {
				t.Errorf("line %d %s: %v", at, name, err)
			}
		}
	}
}

func TestEveryFormatOfTheCorpus(t *testing.T) {
	corpus := os.Getenv("LAKESQL_CORPUS")
	if corpus == "" {
		t.Skip("LAKESQL_CORPUS is not set")
	}
	local := open(t, corpus)
	db, s := distributed(t, corpus+"?cache=off")
	for _, format := range []string{"avro", "csv", "delta", "iceberg/data/persistent", "json", "kvir", "orc", "parquet"} {
		entries, _ := filepath.Glob(filepath.Join(corpus, format, "*"))
		deeper, _ := filepath.Glob(filepath.Join(corpus, format, "*", "*"))
		before := s.jobs.Load()
		for _, path := range append(entries, deeper...) {
			if s.jobs.Load()-before >= 12 || strings.Contains(path, "expected") || !isSmall(path) {
				continue
			}
			query := "FROM '" + path + "'"
			if want, _, err := try(local, query); err == nil {
				if got, _, err := try(db, query); err != nil || !slices.Equal(got, want) {
					t.Errorf("%s: %d rows, %v; want %d", query, len(got), err, len(want))
				}
			}
		}
		if s.jobs.Load() == before {
			t.Errorf("no table in %s was sent away", format)
		}
	}
}

func isSmall(path string) bool {
	var size int64
	err := filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			size += info.Size()
		}
		return err
	})
	return err == nil && size < 100<<10
}
