package engine_test

import (
	"bufio"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lakesql/lakesql/internal/s3test"
)

// TestStatementsProcess is the other process of the tests below. It runs its statements, and prints the number of each that has succeeded.
func TestStatementsProcess(t *testing.T) {
	dsn := os.Getenv("STATEMENTS_DSN")
	if dsn == "" {
		t.Skip("it runs only as a child of other tests")
	}
	db := open(t, dsn)
	must(0, db.Ping())
	fmt.Println(0)
	for i, statement := range strings.Split(os.Getenv("STATEMENTS"), "\n") {
		run(t, db, statement)
		fmt.Println(i + 1)
	}
}

// statementsProcess is another process that runs statements.
type statementsProcess struct {
	*exec.Cmd
	t     *testing.T
	lines *bufio.Scanner
	// done is the number that it has said have succeeded.
	done int
}

// startStatements returns once the process is about to run the first.
func startStatements(t *testing.T, dsn string, statements []string) *statementsProcess {
	p := &statementsProcess{Cmd: exec.Command(os.Args[0], "-test.run=^TestStatementsProcess$"), t: t}
	p.Env = append(os.Environ(), "STATEMENTS_DSN="+dsn, "STATEMENTS="+strings.Join(statements, "\n"))
	p.lines = bufio.NewScanner(must(p.StdoutPipe()))
	must(0, p.Start())
	p.next()
	return p
}

// next waits for the process to say something, and reports false at its end.
func (p *statementsProcess) next() bool {
	if !p.lines.Scan() {
		return false
	} else if n, err := strconv.Atoi(p.lines.Text()); err == nil {
		p.done = n
	} else if p.lines.Text() != "PASS" {
		p.t.Errorf("the process said %q", p.lines.Text())
	}
	return true
}

func (p *statementsProcess) finish() error {
	for p.next() {
	}
	return p.Wait()
}

// change returns one of the ways to change a table, in several segments, and the table's steps after it. Each step has the 60 rows of events.
func change(step int, before []int) (statement string, after []int) {
	rows := fmt.Sprintf("SELECT %d AS step, ms FROM events", step)
	switch step % 5 {
	case 0:
		return "CREATE OR REPLACE TABLE t AS " + rows, []int{step}
	case 3:
		return "OPTIMIZE TABLE t (MAX_ROWS_PER_FILE 100)", before
	case 4: // the oldest step shares its segment with the next
		return fmt.Sprintf("INSERT INTO t WITH (MAX_ROWS_PER_FILE 25) REPLACE WHERE step = %d %s", before[0], rows), append(before[1:len(before):len(before)], step)
	}
	return "INSERT INTO t WITH (MAX_ROWS_PER_FILE 25) " + rows, append(before[:len(before):len(before)], step)
}

const stepsOfTable = "SELECT list(step ORDER BY step), bool_and(n = 60 AND total = 1770) FROM (SELECT step, count(*) AS n, sum(ms) AS total FROM t GROUP BY step)"

func wholeSteps(steps []int) string { return strings.ReplaceAll(fmt.Sprint(steps), " ", ",") + " true" }

func TestKilledChangeLeavesATableOldOrNew(t *testing.T) {
	kills := 100
	if testing.Short() {
		kills = 10
	}
	lake, random := lakeOfHours(t, 1), rand.New(rand.NewPCG(3, 4))
	first, steps := change(0, nil)
	run(t, open(t, lake.stateful()), first)
	input, next, unannounced := lake.text("events/000.parquet"), 1, 0
	for round := range kills {
		statements, outcomes := make([]string, 1000), [][]int{steps}
		for i := range statements {
			statements[i], steps = change(next+i, steps)
			outcomes = append(outcomes, steps)
		}
		// The first statement shows how long one takes here, so that the kills fall all over the next ones.
		p, started := startStatements(t, lake.stateful(), statements), time.Now()
		p.next()
		time.Sleep(time.Duration(random.Float64() * 2 * float64(time.Since(started))))
		if must(0, p.Process.Kill()); p.finish() == nil {
			t.Fatal("the process had ended before it was killed")
		}
		done := p.done
		db := open(t, lake.stateful()+"&read_only=true")
		got, _, err := fetch(t.Context(), db, stepsOfTable, nil)
		if got != wholeSteps(outcomes[done]) {
			done, unannounced = done+1, unannounced+1
		}
		if steps, next = outcomes[done], next+done; err != nil || got != wholeSteps(steps) {
			t.Fatalf("after kill %d, the table has %s, which is neither %v nor %v: %v", round, got, outcomes[done-1], steps, err)
		}
		must(0, db.Close())
	}
	t.Logf("%d changes were committed, %d of them just before a kill", next-1, unannounced)
	if lake.text("events/000.parquet") != input {
		t.Error("the input has changed")
	}
}

// checkConcurrentChanges has processes and goroutines insert, replace and optimize at once, while a reader checks that it sees only whole statements.
func checkConcurrentChanges(t *testing.T, dsn string, rounds int) {
	db := open(t, dsn)
	run(t, db, "CREATE TABLE t AS SELECT 'counter' AS writer, 0::BIGINT AS round, range AS n FROM range(10)")
	scripts := map[string][]string{}
	for round := range rounds {
		for _, writer := range []string{"a", "b"} {
			scripts[writer] = append(scripts[writer], fmt.Sprintf("INSERT INTO t WITH (MAX_ROWS_PER_FILE 6) SELECT '%s', %d, range FROM range(10)", writer, round))
		}
		scripts["replacer"] = append(scripts["replacer"], fmt.Sprintf("INSERT INTO t REPLACE WHERE writer = 'replacer' SELECT 'replacer', %d, range FROM range(10)", round))
		scripts["optimizer"] = append(scripts["optimizer"], fmt.Sprintf("OPTIMIZE TABLE t (MAX_ROWS_PER_FILE %d)", 30+round))
	}
	var writers sync.WaitGroup
	for _, name := range []string{"a", "replacer", "optimizer"} {
		p := startStatements(t, dsn, scripts[name])
		writers.Go(func() {
			if err := p.finish(); err != nil || p.done != rounds {
				t.Errorf("%s ran %d statements: %v", name, p.done, err)
			}
		})
	}
	for _, name := range []string{"b", "optimizer"} {
		writers.Go(func() {
			if _, err := db.Exec(strings.Join(scripts[name], ";")); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
	counted := make([]int, 2)
	for i := range counted {
		writers.Go(func() { counted[i] = count(t, open(t, dsn), rounds/2) })
	}
	ended := make(chan struct{})
	go func() { writers.Wait(); close(ended) }()
	for running := true; running; {
		select {
		case <-ended:
			running = false
		case <-time.After(5 * time.Millisecond):
		}
		if broken, _, err := fetch(t.Context(), db, "SELECT writer, round, count(*) FROM t GROUP BY ALL HAVING count(*) <> 10 OR sum(n) <> 45", nil); broken != "" || err != nil {
			t.Errorf("a reader saw %s: %v", broken, err)
			<-ended
			return
		}
	}
	expect(t, db, "SELECT writer, count(*), max(round) FROM t GROUP BY writer",
		fmt.Sprintf("a %d %d; b %[1]d %[2]d; counter 10 %d; replacer 10 %[2]d", 10*rounds, rounds-1, counted[0]+counted[1]))
}

// count replaces rows with what it reads of them, and returns how often that succeeded. It may lose to other writers, but must then say so.
func count(t *testing.T, db *sql.DB, times int) (succeeded int) {
	for range times {
		_, err := db.Exec("INSERT INTO t REPLACE WHERE writer = 'counter' SELECT writer, round + 1, n FROM t WHERE writer = 'counter'")
		if err == nil {
			succeeded++
		} else if !strings.Contains(err.Error(), "were changed meanwhile") {
			t.Error(err)
		}
	}
	return succeeded
}

func TestConcurrentChangesOnDisk(t *testing.T) {
	checkConcurrentChanges(t, folder(t.TempDir()).stateful(), 12)
}

func TestConcurrentChangesOnS3(t *testing.T) {
	bucket := s3test.New(t)
	checkConcurrentChanges(t, bucket.DSN("lake")+"&state="+bucket.URL("state"), 4)
}

// The folder was written by the first release with stored tables, and must open whole in every later one. Never rewrite it.
func TestStateOfFormatVersion2(t *testing.T) {
	state := t.TempDir()
	must(0, os.CopyFS(state, os.DirFS("testdata/state-v2")))
	db := connect(t, fixtureLake(state))
	expect(t, db, "SHOW TABLES", "kinds; logs; readings; totals")
	expect(t, db, "FROM readings", "a 0 <nil> <nil>; a 1 <nil> <nil>; a 2 <nil> <nil>; b 10 <nil> <nil>; b 11 <nil> <nil>; c 20 x 1.5")
	expect(t, db, "FROM totals", "a 3; b 21; c 20")
	expect(t, db, "SELECT huge, back::VARCHAR, pair::VARCHAR, entries, id, price, nanos::VARCHAR FROM kinds WHERE huge < 0 AND id IS NOT NULL AND price > 1",
		`-170141183460469231731687303715884105727 -1 month 00:00:00.000001 (1, a) {"k":[1,null]} 00000000-0000-0000-0000-00000000002a 12.50 2026-01-01 00:00:00.123456789`)
	if stats := expect(t, db, "SELECT host FROM readings WHERE ms = 11", "b"); stats.FilesRead != 1 {
		t.Errorf("it read %d segments", stats.FilesRead)
	}
	expectError(t, db, "INSERT INTO readings (ms) VALUES (1)", "cannot be NULL")
	run(t, db, "INSERT INTO readings (host) VALUES ('d'); OPTIMIZE TABLE readings")
	expect(t, db, "FROM totals", "a 3; b 21; c 20; d -1")
}
