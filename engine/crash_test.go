package engine_test

import (
	"bufio"
	"bytes"
	"database/sql"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/s3test"
)

// TestWriterProcess is the other process of the tests below. It declares and refreshes, and prints each view's name once it is committed.
func TestWriterProcess(t *testing.T) {
	dsn, prefix := os.Getenv("WRITER_DSN"), os.Getenv("WRITER_PREFIX")
	if dsn == "" {
		t.Skip("it runs only as a child of other tests")
	}
	db := open(t, dsn)
	must(0, db.Ping())
	fmt.Println("ready")
	for i := range 15 {
		run(t, db, "REFRESH MATERIALIZED VIEW hosts")
		run(t, db, fmt.Sprintf("CREATE VIEW %s_%d AS SELECT %[2]d", prefix, i))
		fmt.Printf("%s_%d\n", prefix, i)
		run(t, db, fmt.Sprintf("CREATE OR REPLACE MATERIALIZED VIEW slow AS SELECT ms FROM events WHERE ms >= 0 AND ms <> %d", 100+i))
	}
}

// startWriter returns once the writer has opened the lake. finish waits for its end, and returns the views that it said it had committed.
func startWriter(t *testing.T, dsn, prefix string) (writer *exec.Cmd, finish func() ([]string, error)) {
	writer = exec.Command(os.Args[0], "-test.run=^TestWriterProcess$")
	writer.Env = append(os.Environ(), "WRITER_DSN="+dsn, "WRITER_PREFIX="+prefix)
	lines := bufio.NewScanner(must(writer.StdoutPipe()))
	if must(0, writer.Start()); !lines.Scan() || lines.Text() != "ready" {
		t.Errorf("the writer said %q", lines.Text())
	}
	return writer, func() (views []string, _ error) {
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), prefix) {
				views = append(views, lines.Text())
			} else if lines.Text() != "PASS" {
				t.Errorf("the writer said %q", lines.Text())
			}
		}
		return views, writer.Wait()
	}
}

func expectViews(t *testing.T, db *sql.DB, committed []string) {
	t.Helper()
	listed, _, err := fetch(t.Context(), db, "SHOW VIEWS", nil)
	for _, name := range committed {
		if !strings.Contains(listed+";", name+";") {
			t.Fatalf("the committed view %s is lost: %v", name, err)
		}
	}
}

func TestKilledWritersLoseNothing(t *testing.T) {
	kills := 100
	if testing.Short() {
		kills = 10
	}
	lake, random := lakeOfHours(t, 2), rand.New(rand.NewPCG(1, 2))
	run(t, open(t, lake.stateful()), "CREATE MATERIALIZED VIEW hosts WITH (refresh = manual) AS "+byHost+"; CREATE MATERIALIZED VIEW slow AS SELECT ms FROM events")
	var committed []string
	interrupted := 0
	for round := range kills {
		if lake.putHour(2 + round); round > 8 {
			lake.remove(fmt.Sprintf("events/%03d.parquet", round-9))
		}
		writer, finish := startWriter(t, lake.stateful(), fmt.Sprint("v", round))
		time.Sleep(time.Duration(random.IntN(25_000)) * time.Microsecond)
		_ = writer.Process.Kill() // it may have ended
		views, err := finish()
		if committed = append(committed, views...); err != nil {
			interrupted++
		}
		db, files := open(t, lake.stateful()+"&read_only=true"), min(3+round, 11)
		expectViews(t, db, committed)
		for query, want := range map[string]string{"FROM hosts": perHost(20 * files), "SELECT count(*) FROM slow": fmt.Sprint(60 * files)} {
			if stats := expect(t, db, query, want); stats.Warnings != nil {
				t.Fatalf("after kill %d: %v", round, stats.Warnings)
			}
		}
		must(0, db.Close())
	}
	if t.Logf("%d writers were interrupted, after %d commits of views", interrupted, len(committed)); interrupted < kills/2 {
		t.Errorf("only %d of %d writers were still at work", interrupted, kills)
	}
}

func checkTwoWriters(t *testing.T, dsn string) {
	db := open(t, dsn)
	run(t, db, "CREATE MATERIALIZED VIEW hosts AS "+byHost)
	var group sync.WaitGroup
	committed := make([][]string, 2)
	for i := range committed {
		group.Go(func() {
			_, finish := startWriter(t, dsn, fmt.Sprint("w", i))
			var err error
			if committed[i], err = finish(); err != nil || len(committed[i]) != 15 {
				t.Errorf("writer %d committed %d views: %v", i, len(committed[i]), err)
			}
		})
	}
	group.Wait()
	expectViews(t, db, append(committed[0], committed[1]...))
	expectWork(t, db, "SELECT sum(ms) FROM slow", "1770", "miss slow 0")
}

func TestTwoWritersOnDisk(t *testing.T) { checkTwoWriters(t, lakeOfHours(t, 1).stateful()) }

func TestTwoWritersOnS3(t *testing.T) {
	bucket := s3test.New(t)
	bucket.Put("lake/events/0.parquet", parquetOf(hourOf(0)))
	checkTwoWriters(t, bucket.DSN("lake")+"&state="+bucket.URL("state"))
}

func flipByte(path string) {
	data := must(os.ReadFile(path))
	data[len(data)/2] ^= 1
	must(0, os.WriteFile(path, data, 0o600))
}

func TestDamagedFilesAreRebuiltWithAWarning(t *testing.T) {
	for _, pattern := range []string{"*.parquet", "*.json"} {
		for how, damage := range map[string]func(string){"flipped": flipByte, "removed": func(path string) { must(0, os.Remove(path)) }} {
			lake := lakeOfHours(t, 3)
			run(t, open(t, lake.stateful()), "CREATE MATERIALIZED VIEW hosts WITH (refresh = manual) AS "+byHost+"; CREATE SKIPPING INDEX ON events (ms BLOOM)")
			for _, path := range must(filepath.Glob(lake.path("state/_data/" + pattern))) {
				damage(path)
			}
			db := open(t, lake.stateful())
			warnings := fmt.Sprint(expect(t, db, "FROM hosts", perHost(60)).Warnings, expect(t, db, "SELECT count(*) FROM events WHERE ms = 7", "3").Warnings)
			if !strings.Contains(warnings, `"hosts" is being rebuilt`) || !strings.Contains(warnings, "_data") {
				t.Errorf("%s %s: the warnings are %s", how, pattern, warnings)
			}
			must(0, db.Close())
			db = open(t, lake.stateful())
			expectWork(t, db, "FROM hosts", perHost(60), "miss hosts 0")
			if stats := expect(t, db, "SELECT count(*) FROM events WHERE ms = 8", "3"); stats.Warnings != nil {
				t.Errorf("%s %s: afterwards, %v", how, pattern, stats.Warnings)
			}
		}
	}
}

func TestDamagedOrNewerManifestIsNamed(t *testing.T) {
	lake := lakeOfHours(t, 1)
	db := open(t, lake.stateful())
	run(t, db, "CREATE VIEW one AS SELECT 1; CREATE VIEW two AS SELECT 2")
	must(0, db.Close())
	const name = "state/_manifests/00000000000000000002.json"
	sound := must(os.ReadFile(lake.path(name)))
	for _, damaged := range [][]byte{nil, sound[:len(sound)/2], bytes.Replace(sound, []byte("SELECT 2"), []byte("SELECT 3"), 1)} {
		lake.put(name, damaged)
		expectError(t, open(t, lake.stateful()), "FROM two", name+": the manifest is damaged")
	}
	lake.put(name, bytes.Replace(sound, []byte(`"format_version":1`), []byte(`"format_version":3`), 1))
	expectError(t, open(t, lake.stateful()), "CREATE VIEW three AS SELECT 3", "format_version 3")
	lake.remove(name)
	expect(t, open(t, lake.stateful()), "SHOW VIEWS", "one")
}

// fixtureLake has files whose versions are the same wherever the test runs.
func fixtureLake(state string) driver.Config {
	files := fstest.MapFS{}
	for day := range 3 {
		files[fmt.Sprintf("logs/%d.csv", day)] = &fstest.MapFile{ModTime: epoch, Data: fmt.Appendf(nil, "host,ms\na,%d\nb,%d\n", day, 10+day)}
	}
	return driver.Config{Location: "fixture://lake", State: state, Mounts: map[string]fs.FS{"fixture://lake": files}}
}

// The folder was written by the first release, and must open whole in every later one. Never rewrite it.
func TestStateOfFormatVersion1(t *testing.T) {
	state := t.TempDir()
	must(0, os.CopyFS(state, os.DirFS("testdata/state-v1")))
	db := connect(t, fixtureLake(state))
	expect(t, db, "SHOW TABLES", "fast; first_day; logs; totals; worst")
	expect(t, db, "SHOW CONNECTIONS", "archive fixture://lake")
	await(t, db, showViews, "name refresh last_error", "totals manual <nil>; worst auto <nil>")
	for query, want := range map[string]string{
		"FROM totals": "a 3 1; b 33 11", "FROM worst": "12", "FROM first_day": "a 0; b 10", "FROM fast": "0; 1; 2", "SELECT count(*) FROM archive.logs": "6",
	} {
		if stats := expect(t, db, query, want); stats.Warnings != nil {
			t.Errorf("%s: %v", query, stats.Warnings)
		}
	}
	// A later release may compute what is stored anew, but must be able to.
	run(t, db, "REFRESH MATERIALIZED VIEW totals; REFRESH SKIPPING INDEX ON logs")
	db = connect(t, fixtureLake(state))
	expectWork(t, db, "FROM totals", "a 3 1; b 33 11", "miss totals 0")
	expectWork(t, db, "SELECT host FROM logs WHERE ms = 11", "b", "miss 1")
}

// So was this folder.
func TestUsersOfFormatVersion1(t *testing.T) {
	state := t.TempDir()
	must(0, os.CopyFS(state, os.DirFS("testdata/state-v1-access")))
	s := openSite(t, folder(t.TempDir()), "state="+state, "SELECT 1")
	if credential := must(s.Credential(t.Context(), "reader")); !credential.Matches("fixture password") || credential.Matches("") || !credential.HasNative() {
		t.Error("the password was not kept")
	}
	s.admin.sees("SHOW ROLES", "europe NULL 1m0s NULL")
	reader := s.as("reader")
	reader.sees("FROM sales", "eu 1")
	reader.sees("FROM own", "1 text")
	reader.sees("CREATE OR REPLACE VIEW own AS SELECT 2; FROM own", "2")
}
