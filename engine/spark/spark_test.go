package spark

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	_ "github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/s3test"
	"github.com/lakesql/lakesql/sqlerr"
)

// The test binary is the worker too, so that both sides are one build.
func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "worker" {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		failure := engine.Work(ctx, os.Stdin, os.Stdout, "")
		if stop(); failure != "" {
			fmt.Fprintln(os.Stderr, failure)
			time.Sleep(200 * time.Millisecond)
			os.Exit(1)
		}
		return
	} else if len(os.Args) == 4 && os.Args[1] == "client" {
		if err := runClient(os.Args[2], os.Args[3]); err != nil {
			fmt.Println(err)
		}
		return
	}
	os.Exit(m.Run())
}

func open(t *testing.T, dsn string) *sql.DB {
	db, err := sql.Open("lakesql", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

// onSpark returns the options for the cluster, and the path of the worker, which is the test's own and needs quoting.
func onSpark(t *testing.T) (options, worker string) {
	if os.Getenv("LAKESQL_SPARK") == "" {
		t.Skip("LAKESQL_SPARK is not set; see scripts/test-servers")
	} else if testing.Short() {
		t.Skip("Spark is slow")
	}
	self, err := os.Executable()
	worker = filepath.Join(t.TempDir(), `it's ${a} "worker"`)
	if err != nil || os.Symlink(self, worker) != nil {
		t.Fatal("cannot link the test binary", err)
	}
	return "spark=" + os.Getenv("LAKESQL_SPARK") + "&spark_min_bytes=0&cache=off&spark_worker=" + url.PathEscape(worker), worker
}

func answer(t *testing.T, db *sql.DB, query string) (text string) {
	t.Helper()
	if err := db.QueryRow(query).Scan(&text); err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return text
}

func newLake(t *testing.T, rows int) string {
	lake := t.TempDir()
	answer(t, open(t, lake), fmt.Sprintf(`COPY (SELECT range AS id, range * 7 %% %[1]d AS k, md5(range::VARCHAR) AS s FROM range(%[1]d)) TO 'a/' (MAX_ROWS_PER_FILE %d);
		COPY (SELECT range * 2 AS k, range %% 100 AS x FROM range(%d)) TO 'b.csv'; SELECT 1`, rows, rows/4, rows/2))
	return lake
}

func events(t *testing.T) string {
	logs, _ := filepath.Glob(filepath.Join(os.Getenv("LAKESQL_SPARK_FOLDER"), "events", "app-*"))
	if len(logs) != 1 {
		t.Fatalf("Spark's event logs are %v", logs)
	}
	text, err := os.ReadFile(logs[0])
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

const joinAndGroup = `SELECT concat_ws(' ', count(*), sum(n), max(top)) FROM (SELECT s, count(*) AS n, max(x) AS top FROM a JOIN b USING (k) GROUP BY s) g`

func TestSameRowsOnSpark(t *testing.T) {
	options, _ := onSpark(t)
	lake, before := newLake(t, 200_000), len(events(t))
	db := open(t, lake+"?"+options)
	if got := answer(t, db, joinAndGroup); got != "100000 100000 99" {
		t.Errorf("got %s", got)
	}
	if _, err := db.Exec("SELECT sum(s::INTEGER) FROM a"); !sqlerr.Is(err, sqlerr.Conversion) {
		t.Errorf("a worker's error must keep its kind: %v", err)
	}
	eventually(t, "Spark has recorded tasks on two executors", func() bool {
		executors := map[string]bool{}
		for _, match := range regexp.MustCompile(`"SparkListenerTaskEnd".*?"Success".*?"Executor ID":"(\d+)"`).FindAllStringSubmatch(events(t)[before:], -1) {
			executors[match[1]] = true
		}
		return len(executors) >= 2
	})
}

func TestLargeResultReturnsThroughS3(t *testing.T) {
	options, _ := onSpark(t)
	bucket := s3test.New(t)
	bucket.PutFS("lake", os.DirFS(newLake(t, 40_000)))
	// Each row's text is different and does not compress, and all of it is more than may go through the driver.
	const wide = "SELECT list_transform(range(64), lambda i: unhex(sha256(s || i))) AS digests, id FROM a ORDER BY id"
	const query = "SELECT concat_ws(' ', count(*), sum(hash(digests, id) % 1000)) FROM (" + wide + " LIMIT 40000) w"
	db := open(t, bucket.DSN("lake")+"&"+options+"&spark_storage="+bucket.URL("shared"))
	if got, want := answer(t, db, query), answer(t, open(t, bucket.DSN("lake")), query); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := db.Exec("FROM read('" + bucket.URL("shared") + "/*', format => 'text')"); !sqlerr.Is(err, sqlerr.NotFound) {
		t.Errorf("the storage must be empty afterwards: %v", err)
	}
}

func TestKvIROnSpark(t *testing.T) {
	options, _ := onSpark(t)
	if os.Getenv("LAKESQL_CORPUS") == "" {
		t.Skip("LAKESQL_CORPUS is not set")
	}
	streams, _ := filepath.Glob(filepath.Join(os.Getenv("LAKESQL_CORPUS"), "kv*", "*.clp*"))
	if len(streams) == 0 {
		t.Fatal("the corpus has no kv-ir stream")
	}
	query := "SELECT concat_ws(' ', count(*), count_if(kql('*: *a*')), max(to_json(e))) FROM '" + streams[len(streams)-1] + "' e"
	if got, want := answer(t, open(t, "?"+options), query), answer(t, open(t, ""), query); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWrongWorkerSaysWhatToDo(t *testing.T) {
	options, _ := onSpark(t)
	lake := newLake(t, 100)
	options = options[:strings.Index(options, "spark_worker")]
	for worker, advice := range map[string]string{"/no/such/lakesql": "install the command lakesql", "false": "in this program's version"} {
		if _, err := open(t, lake+"?"+options+"spark_worker="+worker).Exec("SELECT max(s) FROM a"); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("%s: %v", worker, err)
		}
	}
}

// processesOf returns the ids of the processes that run a test's own worker, and those of their parents.
func processesOf(t *testing.T, worker string) (ids, parents []int) {
	listing, err := exec.Command("ps", "-eww", "-o", "pid=,ppid=,args=").Output()
	if err != nil {
		t.Error(err)
	}
	for line := range strings.Lines(string(listing)) {
		if fields := strings.Fields(line); strings.HasSuffix(line, worker+" worker\n") {
			id, _ := strconv.Atoi(fields[0])
			parent, _ := strconv.Atoi(fields[1])
			ids, parents = append(ids, id), append(parents, parent)
		}
	}
	return ids, parents
}

// The executor is killed once it has shuffle files that a later stage needs. Its Spark worker then starts another.
func TestKilledExecutorLosesNoRow(t *testing.T) {
	options, worker := onSpark(t)
	db, before := open(t, newLake(t, 400_000)+"?"+options+"&memory=16MiB&state="+t.TempDir()), len(events(t))
	failed := make(chan error)
	go func() {
		_, err := db.Exec("CREATE TABLE copied AS SELECT s, count(*) AS n, max(x) AS top FROM a JOIN b USING (k) GROUP BY s")
		failed <- err
	}()
	seen := map[int]bool{}
	eventually(t, "an executor is killed", func() bool {
		ids, executors := processesOf(t, worker)
		for i, id := range ids {
			if seen[id] = true; len(seen) > 4 { // each scan has two tasks
				executor, err := os.FindProcess(executors[i])
				return err == nil && executor.Kill() == nil
			}
		}
		return false
	})
	if err := <-failed; err != nil {
		t.Fatal(err)
	}
	if got := answer(t, db, "SELECT concat_ws(' ', count(*), count(DISTINCT s), sum(n), sum(top)) FROM copied"); got != "200000 200000 200000 9900000" {
		t.Errorf("got %s", got)
	}
	if !strings.Contains(events(t)[before:], "ExecutorLostFailure") {
		t.Error("Spark recorded no lost task")
	}
}
