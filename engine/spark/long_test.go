package spark

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
)

var long = flag.Bool("long", false, "also run the tests that take minutes; they kill Spark workers of scripts/test-servers, and start the cluster again")

// onWholeCluster has the script replace the cluster if it lacks a process, before the test and after it.
func onWholeCluster(t *testing.T) (options, worker string) {
	if onSpark(t); !*long {
		t.Skip("it takes minutes; give -long")
	}
	start := func() {
		printed, err := exec.Command("../../scripts/test-servers", "start", "spark").Output()
		address := regexp.MustCompile(`LAKESQL_SPARK=(\S+)`).FindSubmatch(printed)
		if err != nil || address == nil {
			t.Fatalf("starting Spark: %v", err)
		}
		os.Setenv("LAKESQL_SPARK", string(address[1])) // the tests that follow need it too
	}
	start()
	t.Cleanup(start)
	return onSpark(t)
}

// killMachine waits until it is time and the first Spark worker runs one of the test's tasks. Then it kills that worker, its executor and the task.
// The channel says whether that came to pass before stop was closed.
func killMachine(t *testing.T, worker string, isTime func() bool, stop <-chan struct{}) <-chan bool {
	recorded, err := os.ReadFile(filepath.Join(os.Getenv("LAKESQL_SPARK_FOLDER"), "worker1.pid"))
	if err != nil {
		t.Fatal(err)
	}
	sparkWorker, _ := strconv.Atoi(strings.Fields(string(recorded))[0])
	killed := make(chan bool, 1)
	go func() {
		defer close(killed)
		for {
			select {
			case <-stop:
				return
			case <-time.After(20 * time.Millisecond):
			}
			tasks, executors := processesOf(t, worker)
			for i := 0; i < len(tasks) && isTime(); i++ {
				if parent, _ := exec.Command("ps", "-o", "ppid=", "-p", strconv.Itoa(executors[i])).Output(); strings.TrimSpace(string(parent)) == strconv.Itoa(sparkWorker) {
					killed <- exec.Command("kill", "-KILL", strconv.Itoa(sparkWorker), strconv.Itoa(executors[i]), strconv.Itoa(tasks[i])).Run() == nil
					return
				}
			}
		}
	}()
	return killed
}

// survives runs work while a machine is lost, and checks by Spark's records that a stage which had finished ran again.
func survives(t *testing.T, worker string, isTime func() bool, work func()) {
	before, stop := len(events(t)), make(chan struct{})
	killed := killMachine(t, worker, isTime, stop)
	func() {
		defer close(stop)
		work()
	}()
	if !<-killed {
		t.Fatal("no Spark worker was killed")
	}
	eventually(t, "Spark has recorded the loss and a second attempt of a stage", func() bool {
		log := events(t)[before:]
		return strings.Contains(log, "SparkListenerExecutorRemoved") && regexp.MustCompile(`"SparkListenerStageCompleted".*"Stage Attempt ID":[1-9]`).MatchString(log)
	})
	log := events(t)[before:]
	t.Logf("tasks: %d succeeded, %d lost with the executor, %d failed to fetch", strings.Count(log, `"Reason":"Success"`), strings.Count(log, `"Reason":"ExecutorLostFailure"`), strings.Count(log, `"Reason":"FetchFailed"`))
}

func TestKilledSparkWorkerInAQuery(t *testing.T) {
	options, worker := onWholeCluster(t)
	db, seen := open(t, newLake(t, 2_000_000)+"?"+options+"&spark_tasks=4"), map[int]bool{}
	isJoining := func() bool {
		ids, _ := processesOf(t, worker)
		for _, id := range ids {
			seen[id] = true
		}
		return len(seen) > 9 // each scan has four tasks
	}
	survives(t, worker, isJoining, func() {
		if got := answer(t, db, joinAndGroup); got != "1000000 1000000 99" {
			t.Errorf("got %s", got)
		}
	})
}

func TestKilledSparkWorkerInAnIngestion(t *testing.T) {
	_, worker := onWholeCluster(t)
	folder, state, options := newEvents(t, 4_000_000), t.TempDir(), optionsFor(worker)
	want := ingestEvents(t, folder, t.TempDir(), map[string]string{})
	options["spark_tasks"] = "4"
	isWriting := func() bool {
		unfinished, _ := filepath.Glob(filepath.Join(state, "_data", ".*.tmp"))
		begun, _ := filepath.Glob(filepath.Join(state, "_data", "*"))
		return len(unfinished) > 0 && len(begun) > 2 // the marker, and a file from each machine
	}
	survives(t, worker, isWriting, func() {
		if got := ingestEvents(t, folder, state, options); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	})
	t.Log(want)
}

func TestClientsMemoryIsFlatInAWrite(t *testing.T) {
	options, _ := onWholeCluster(t)
	var peaks []int
	for _, rows := range []int{1_000_000, 12_000_000} {
		lake := newLake(t, rows)
		client := exec.Command(os.Args[0], "client", lake+"?"+options+"&memory=64MiB&state="+t.TempDir(),
			"CREATE TABLE t AS SELECT s, count(*) AS n, max(id) AS id, max(x) AS top FROM a LEFT JOIN b USING (k) GROUP BY s ORDER BY s")
		printed, err := client.CombinedOutput()
		var written, spilled, peak int
		if _, scanErr := fmt.Sscan(string(printed), &written, &spilled, &peak); err != nil || scanErr != nil || written != rows {
			t.Fatalf("%s%v", printed, err)
		}
		t.Logf("%d rows: the workers spilled %d MiB, and the client peaked at %d MiB resident", rows, spilled>>20, peak>>10)
		peaks = append(peaks, peak)
	}
	if peaks[1] > peaks[0]*3/2 {
		t.Errorf("the client's peak grew from %d to %d KiB", peaks[0], peaks[1])
	}
}

// runClient prints the rows that a statement affects, the bytes that are spilled, and the KiB that this process has held at most. It needs Linux.
func runClient(dsn, statement string) error {
	db, err := sql.Open("lakesql", dsn)
	if err != nil {
		return err
	}
	defer db.Close()
	var stats driver.Stats
	result, err := db.ExecContext(driver.WithStats(context.Background(), func(s driver.Stats) { stats = s }), statement)
	if err != nil {
		return err
	}
	rows, _ := result.RowsAffected()
	status, err := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	fmt.Println(rows, stats.SpilledBytes, peak)
	return err
}
