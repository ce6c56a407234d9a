package cluster_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/engine/internal/cluster"
	"github.com/lakesql/lakesql/internal/ingest"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/internal/s3test"
	"github.com/lakesql/lakesql/sqlerr"
)

const byWorkers = "files by its tasks"

// namesIn lists all the files and folders below one, hidden ones too.
func namesIn(t *testing.T, folder string) (names []string) {
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names[1:]
}

// mustWrite runs a statement whose files the workers have to write.
func mustWrite(t *testing.T, db *sql.DB, statement string) string {
	t.Helper()
	if plan := run(t, db, "EXPLAIN "+statement); !strings.Contains(plan, byWorkers) {
		t.Fatalf("the workers do not write for %s:\n%s", statement, plan)
	}
	return run(t, db, statement)
}

// Where no group of rows is large enough to be divided, the files are those of one machine.
func TestWorkersWriteTheSameFiles(t *testing.T) {
	lake := newLake(t) + "?time_zone=Europe/Paris"
	local := open(t, lake)
	db, s := distributed(t, lake)
	s.repeats = true
	for _, test := range [][2]string{
		{"FROM a WHERE id < 30000 ORDER BY k DESC NULLS FIRST, id", "PARTITION_BY (day), BLOOM_FILTER (s)"},
		{"SELECT id, ts, l, nullif(id % 7, 3) AS p FROM a WHERE id < 9000 ORDER BY -id", "SPLIT_BY (p), FORMAT csv, DELIMITER '|', NULL 'none', COMPRESSION gzip"},
		{"SELECT s, id, x FROM a JOIN b USING (k) WHERE x > (SELECT avg(x) FROM b) ORDER BY s || 'x', id", "FORMAT json, FILE_PREFIX 'joined'"},
		{"SELECT id, repeat('long', 90) || day AS p, day FROM a WHERE id < 900 ORDER BY id", "PARTITION_BY (day), SPLIT_BY (p)"},
		{`SELECT id, ['nan', '-0.0', '0.0', '-inf', NULL][id % 5 + 1]::DOUBLE AS f, [s, NULL][id % 2 + 1] IS NULL AS b, (id % 3 / 8)::DECIMAL(30, 3) AS d, ts::DATE AS on_day,
			to_days((id % 2)::INTEGER) AS span, [day] AS nested FROM a WHERE id < 600 ORDER BY id`, "PARTITION_BY (b, d, on_day), SPLIT_BY (f, span, nested)"},
		{"FROM a WHERE s = 'none' || id", "FORMAT csv"},
		{"FROM a WHERE s = 'none' || id", "PARTITION_BY (day)"},
	} {
		here, there := t.TempDir(), t.TempDir()
		copyTo := func(folder string) string {
			return fmt.Sprintf("COPY (%s) TO '%s/out/' (%s, RETURN_FILES)", test[0], folder, test[1])
		}
		want, got := run(t, local, copyTo(here)), mustWrite(t, db, copyTo(there))
		if strings.ReplaceAll(got, there, here) != want || !slices.Equal(namesIn(t, there), namesIn(t, here)) {
			t.Fatalf("%s gave\n%s%s\nwant\n%s%s", test, got, namesIn(t, there), want, namesIn(t, here))
		}
		for _, name := range namesIn(t, here) {
			mine, _ := os.ReadFile(filepath.Join(here, name))
			if theirs, _ := os.ReadFile(filepath.Join(there, name)); !slices.Equal(mine, theirs) {
				t.Errorf("%s: %s differs", test, name)
			}
		}
	}
	var last driver.Progress
	if _, err := db.ExecContext(driver.WithProgress(t.Context(), func(p driver.Progress) { last = p }), "COPY a TO 'counted/'"); err != nil || last.RowsWritten != 120000 {
		t.Errorf("only one attempt of each task counts: %+v, %v", last, err)
	}
}

func TestLargeGroupsAreDividedInOrder(t *testing.T) {
	lake := newLake(t)
	db, _ := distributed(t, lake+"?spark_tasks=4")
	for i, test := range []struct{ query, options, want string }{
		{"SELECT id FROM a ORDER BY id DESC", "", "SELECT id FROM a ORDER BY id DESC"},
		{"SELECT id, id < 100 AS p FROM a ORDER BY id", ", SPLIT_BY (p)", "SELECT id FROM a ORDER BY id < 100, id"},
		{"SELECT day, 0 AS p FROM a ORDER BY day", ", SPLIT_BY (p)", "SELECT day FROM a ORDER BY day"},
		{"SELECT id FROM a", "", "SELECT id FROM a"},
	} {
		var got strings.Builder
		files := slices.Collect(strings.Lines(mustWrite(t, db, fmt.Sprintf("COPY (%s) TO 'out%d/' (MAX_ROWS_PER_FILE 20000, FORMAT csv, HEADER false, RETURN_FILES%s)", test.query, i, test.options))))
		for number := range files {
			text, err := os.ReadFile(filepath.Join(lake, fmt.Sprintf("out%d/data_%d.csv", i, number)))
			if rows := strings.Count(string(text), "\n"); err != nil || rows > 20000 {
				t.Fatalf("%s: file %d has %d rows: %v", test.query, number, rows, err)
			}
			got.Write(text)
		}
		// Each task but the last leaves a file that is not full, where one machine would go on with it.
		onOneMachine := strings.Count(run(t, open(t, lake), fmt.Sprintf("COPY (%s) TO '%s' (MAX_ROWS_PER_FILE 20000, RETURN_FILES%s)", test.query, t.TempDir(), test.options)), "\n")
		if len(files) <= onOneMachine || got.String() != run(t, open(t, lake), test.want) {
			t.Errorf("%s: wrong rows, or too few tasks, in\n%s", test.query, files)
		}
	}
}

func TestOverwriteAndAppendOnTheCluster(t *testing.T) {
	out := t.TempDir()
	db, s := distributed(t, newLake(t)+"?cache=off")
	copyDays := func(days, option string) string {
		return fmt.Sprintf("COPY (SELECT id, day FROM a WHERE day IN (%s)) TO '%s/' (PARTITION_BY (day), %s)", days, out, option)
	}
	expect := func(want string) {
		t.Helper()
		if got := run(t, open(t, out), "SELECT string_agg(day || ':' || n, ' ' ORDER BY day) FROM (SELECT day, count(*) AS n FROM './' GROUP BY day) g"); got != want+"\n" {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	mustWrite(t, db, copyDays("0, 1", "APPEND"))
	mustWrite(t, db, copyDays("1, 2", "APPEND"))
	before := namesIn(t, out)
	if _, _, err := try(db, copyDays("3", "FORMAT parquet")); !sqlerr.Is(err, sqlerr.Exists) {
		t.Errorf("got %v", err)
	}
	s.finished = func() error {
		if expect("0:24000 1:48000 2:24000"); len(namesIn(t, out)) <= len(before)+1 {
			t.Error("the tasks have staged no file")
		}
		return errors.New("the driver was lost")
	}
	if _, _, err := try(db, copyDays("1, 3", "OVERWRITE")); err == nil || !slices.Equal(namesIn(t, out), before) {
		t.Errorf("a job that fails must leave the old files alone: %s, %v", namesIn(t, out), err)
	}
	s.finished = nil
	mustWrite(t, db, copyDays("1, 3", "OVERWRITE"))
	if expect("1:24000 3:24000"); strings.Join(namesIn(t, out), " ") != "day=1 day=1/data_0.parquet day=3 day=3/data_0.parquet" {
		t.Errorf("got %s", namesIn(t, out))
	}
}

func TestWorkersWriteStoredTables(t *testing.T) {
	lake, state := newLake(t), t.TempDir()
	local := open(t, lake+"?state="+t.TempDir())
	db, s := distributed(t, lake+"?state="+state)
	s.repeats = true
	run(t, local, "CREATE TABLE strict (id BIGINT, k BIGINT NOT NULL)")
	run(t, db, "CREATE TABLE strict (id BIGINT, k BIGINT NOT NULL)")
	for _, statement := range []string{
		"CREATE TABLE t AS FROM a WHERE id < 40000",
		"INSERT INTO t WITH (SPLIT_BY (p), MAX_ROWS_PER_FILE 3000) REPLACE WHERE day = 2 SELECT id, k, s, l, ts, day, id % 2 AS p FROM a WHERE day = 2 ORDER BY id",
		"INSERT INTO t BY NAME WITH (ADD_COLUMNS) SELECT k, x FROM b WHERE k < 900",
		"INSERT INTO strict SELECT id, k FROM a WHERE k IS NOT NULL",
	} {
		run(t, local, statement)
		mustWrite(t, db, statement)
	}
	files := namesIn(t, state)
	if _, _, err := try(db, "INSERT INTO strict SELECT id, k FROM a"); !sqlerr.Is(err, sqlerr.Constraint) || !slices.Equal(namesIn(t, state), files) {
		t.Errorf("%v left %s", err, namesIn(t, state))
	}
	reopened := open(t, lake+"?state="+state)
	for _, query := range []string{"SELECT count(*), sum(hash(t) % 1000) FROM t", "SELECT count(*), sum(k) FROM strict", "SELECT min(k), max(s) FROM t WHERE id BETWEEN 50000 AND 50100"} {
		if got, want := run(t, reopened, query), run(t, local, query); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
	if _, stats, _ := try(reopened, "SELECT * FROM t WHERE id = 100002"); stats.FilesRead > 3 || stats.FilesTotal < 12 {
		t.Errorf("the manifest must have the bounds of the workers' segments: %+v", stats)
	}
	if rows := run(t, reopened, "SELECT count(*) FROM '"+state+"/_data/*' WHERE day IS NULL AND id IS NOT NULL"); rows != run(t, reopened, "SELECT count(*) FROM strict") {
		t.Errorf("the state keeps the files of attempts that did not count: %s", rows)
	}
	if merged := run(t, db, "OPTIMIZE TABLE strict (RETURN_FILES)"); strings.Count(merged, "\n") != 1 {
		t.Errorf("OPTIMIZE must leave as few segments as it can:\n%s", merged)
	}
}

func TestIngestionOnTheCluster(t *testing.T) {
	lake := t.TempDir()
	run(t, open(t, lake), `COPY (SELECT if(range % 1000 = 0, 'never', (TIMESTAMP '2026-03-01' + to_seconds(range * 7))::VARCHAR) AS ts, 'h' || range % 10 AS host, range AS n
		FROM range(60000)) TO 'raw/' (FORMAT csv, MAX_ROWS_PER_FILE 20000)`)
	schedulers[t.Name()] = &inProcess{repeats: true}
	load := func(options map[string]string, interval string) (ingest.Report, string) {
		e, err := engine.Open(engine.Config{Options: options})
		if err != nil {
			t.Fatal(err)
		}
		defer e.Close()
		session, _ := e.NewSession(t.Context())
		defer session.Close()
		root, _ := spec.Parse("spec.json", fmt.Appendf(nil, `{"type": "index_parallel", "spec": {"dataSchema": {"dataSource": "t", "timestampSpec": {"column": "ts"},
			"dimensionsSpec": {"dimensions": ["host", {"type": "long", "name": "n"}]}, "transformSpec": {"filter": {"type": "not", "field": {"type": "selector", "dimension": "host", "value": "h3"}}},
			"granularitySpec": {"segmentGranularity": "DAY", "rollup": false, "intervals": [%q]}},
			"ioConfig": {"inputSource": {"type": "local", "baseDir": %q}, "inputFormat": {"type": "csv", "findColumnsFromHeader": true}}}}`, interval, lake+"/raw"))
		job, err := ingest.Druid(t.Context(), session, root)
		if err != nil {
			t.Fatal(err)
		}
		report, err := job.Run(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return report, run(t, open(t, "?state="+options["state"]), "SELECT count(*), sum(hash(t) % 1000) FROM t")
	}
	here, there := map[string]string{"state": t.TempDir()}, map[string]string{"state": t.TempDir(), "spark": t.Name(), "spark_min_bytes": "0"}
	staged := 0
	schedulers[t.Name()].finished = func() error {
		files, _ := filepath.Glob(filepath.Join(there["state"], "_data", "*.parquet"))
		staged = max(staged, len(files))
		return nil
	}
	for _, interval := range []string{"2026-03-01/P4D", "2026-03-03/P9D"} {
		want, wantRows := load(here, interval)
		if got, rows := load(there, interval); fmt.Sprint(got) != fmt.Sprint(want) || rows != wantRows || got.Read != 60000 || got.Rejected != 60 || staged < 2*int(got.Segments) {
			t.Errorf("%s: %+v, %d files staged, %swant %+v, %s", interval, got, staged, rows, want, wantRows)
		}
	}
}

func TestWorkersWriteToS3(t *testing.T) {
	bucket := s3test.New(t)
	bucket.PutFS("lake", os.DirFS(newLake(t)))
	db, s := distributed(t, bucket.DSN("lake")+"&state="+bucket.URL("state"))
	s.repeats = true
	keys := func(prefix string) (keys []string) {
		listed, err := bucket.Client.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: &bucket.Name, Prefix: &prefix})
		if err != nil {
			t.Fatal(err)
		}
		for _, object := range listed.Contents {
			keys = append(keys, strings.TrimPrefix(*object.Key, prefix))
		}
		return keys
	}
	// One file is larger than a part, and the folder's name needs escaping.
	const rows, folder = "SELECT id, repeat(s, 30) AS s, id < 9 AS p FROM a", "a+b c&é/"
	mustWrite(t, db, "COPY (SELECT id, day < 9 AS p FROM a) TO '"+folder+"' (PARTITION_BY (p), FORMAT csv, MAX_ROWS_PER_FILE 50000)")
	mustWrite(t, db, "COPY ("+rows+") TO '"+folder+"' (PARTITION_BY (p), FORMAT csv, OVERWRITE)")
	mustWrite(t, db, "CREATE TABLE t AS "+rows+" ORDER BY id")
	if copied, stored := keys("lake/"+folder), keys("state/_data/"); strings.Join(copied, " ") != "p=false/data_0.csv p=true/data_0.csv" || len(stored) != 1 {
		t.Errorf("got %s and %s", copied, stored)
	}
	const digest = "SELECT count(*), sum(hash(id, s) % 1000) FROM "
	if want := run(t, db, digest+"("+rows+") q"); run(t, db, digest+"'"+folder+"'") != want || run(t, db, digest+"t") != want {
		t.Error("the rows differ")
	}
}

// Without the marker, a worker finds what it would on another disk at that path.
func TestClientWritesWhereWorkersCannot(t *testing.T) {
	out := t.TempDir()
	db, s := distributed(t, newLake(t)+"?cache=off")
	stages := 0
	s.tamper = func(lines []cluster.Line) []cluster.Line {
		if stages++; os.RemoveAll(filepath.Join(out, "new")) != nil {
			t.Error("cannot remove the marker")
		}
		return lines
	}
	_, stats, err := try(db, "COPY (SELECT id, id FROM a WHERE tally(s[1:1]) = 'v' ORDER BY k) TO '"+out+"/new/'")
	if warnings := strings.Join(stats.Warnings, "\n"); err != nil || !strings.Contains(warnings, "not shared") || !strings.Contains(warnings, "id_1") || stats.Tallies["v"] != 120000 {
		t.Errorf("%+v, %v", stats, err)
	}
	if got := run(t, open(t, out), "SELECT count(*) FROM new"); got != "120000\n" || len(namesIn(t, out)) != 2 || stages != 2 {
		t.Errorf("the first stage must fail, and then the query alone run: %d stages gave %s in %s", stages, got, namesIn(t, out))
	}
}

func TestWhatTheClientWrites(t *testing.T) {
	lake := newLake(t)
	db, _ := distributed(t, lake+"?state="+t.TempDir())
	before := namesIn(t, lake)
	statements := []string{
		"COPY a TO 'one.parquet'", "COPY (SELECT day, count(*) FROM a GROUP BY day) TO 'few/'", "COPY (FROM a ORDER BY k LIMIT 5) TO 'top/'", "CREATE TABLE t AS SELECT id, random() FROM a",
	}
	for _, statement := range statements {
		if plan := run(t, db, "EXPLAIN "+statement); strings.Contains(plan, byWorkers) || !strings.Contains(plan, "On a test") || !strings.Contains(plan, "written and committed here") {
			t.Errorf("%s:\n%s", statement, plan)
		}
	}
	if _, _, err := try(db, "FROM t"); err == nil || !slices.Equal(namesIn(t, lake), before) {
		t.Errorf("EXPLAIN has written: %s, %v", namesIn(t, lake), err)
	}
	run(t, db, strings.Join(statements, "; "))
	if got := run(t, db, "SELECT (SELECT count(*) FROM one), (SELECT count(*) FROM few), (SELECT count(*) FROM top), (SELECT count(*) FROM t)"); got != "120000 5 5 120000\n" {
		t.Errorf("got %s", got)
	}
}
