package spark

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/ingest"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/sqlerr"
)

// newEvents returns a folder of CSV files whose records span four days. One in a thousand has no time, and one in ten is of the host h3.
func newEvents(t *testing.T, records int) string {
	folder := t.TempDir()
	answer(t, open(t, folder), fmt.Sprintf(`COPY (SELECT if(range %% 1000 = 0, 'never', (TIMESTAMP '2026-03-01' + to_seconds(range * 7919 %% 345600))::VARCHAR) AS ts,
		'h' || range %% 10 AS host, md5((range // 2)::VARCHAR) AS trace, range AS n FROM range(%d)) TO './' (FORMAT csv, MAX_ROWS_PER_FILE %d); SELECT 1`, records, records/8))
	return folder
}

// ingestEvents rolls them up into the table t of a new state. It returns the report and a digest of the table.
func ingestEvents(t *testing.T, folder, state string, options map[string]string) string {
	t.Helper()
	options["state"] = state
	e, err := engine.Open(engine.Config{Options: options})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	session, err := e.NewSession(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	root, _ := spec.Parse("spec.json", fmt.Appendf(nil, `{"type": "index_parallel", "spec": {"dataSchema": {"dataSource": "t", "timestampSpec": {"column": "ts"},
		"dimensionsSpec": {"dimensions": ["trace"]}, "metricsSpec": [{"type": "count", "name": "hits"}, {"type": "longSum", "name": "total", "fieldName": "n"}],
		"transformSpec": {"filter": {"type": "not", "field": {"type": "selector", "dimension": "host", "value": "h3"}}},
		"granularitySpec": {"segmentGranularity": "DAY", "queryGranularity": "DAY", "intervals": ["2026-03-01/P4D"]}},
		"ioConfig": {"inputSource": {"type": "local", "baseDir": %q}, "inputFormat": {"type": "csv", "findColumnsFromHeader": true}}}}`, folder))
	job, err := ingest.Druid(t.Context(), session, root)
	if err != nil {
		t.Fatal(err)
	}
	report, err := job.Run(t.Context())
	if files, _ := os.ReadDir(filepath.Join(state, "_data")); err != nil || len(files) != int(report.Segments) {
		t.Fatalf("%+v, %v, and the state has %v", report, err, files)
	}
	return fmt.Sprintf("%+v %s", report, answer(t, open(t, "?state="+state), "SELECT concat_ws(' ', count(*), sum(hits), sum(total), sum(hash(t) % 1000)) FROM t"))
}

func optionsFor(worker string) map[string]string {
	return map[string]string{"spark": os.Getenv("LAKESQL_SPARK"), "spark_min_bytes": "0", "spark_worker": worker}
}

func TestIngestionOnSpark(t *testing.T) {
	_, worker := onSpark(t)
	folder := newEvents(t, 200_000)
	if got, want := ingestEvents(t, folder, t.TempDir(), optionsFor(worker)), ingestEvents(t, folder, t.TempDir(), map[string]string{}); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestCopyOnSpark(t *testing.T) {
	options, _ := onSpark(t)
	lake := newLake(t, 40_000)
	answer(t, open(t, lake+"?"+options), "COPY (SELECT *, id % 3 AS p FROM a ORDER BY s) TO 'out/' (PARTITION_BY (p)); SELECT 1")
	const digest = "SELECT concat_ws(' ', count(*), sum(hash(id, s) % 1000)) FROM "
	files, _ := filepath.Glob(filepath.Join(lake, "out", "*"))
	if got, want := answer(t, open(t, lake), digest+"out WHERE p = id % 3"), answer(t, open(t, lake), digest+"a"); got != want || len(files) != 3 {
		t.Errorf("got %s in %s, want %s", got, files, want)
	}
}

func TestCancellingEndsTheWorkersAndRemovesTheirFiles(t *testing.T) {
	options, worker := onSpark(t)
	lake, out := newLake(t, 200_000), t.TempDir()
	db := open(t, lake+"?"+options)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	failed := make(chan error)
	go func() {
		// Each task starts with some quick rows, and then has an hour's work.
		_, err := db.ExecContext(ctx, "COPY (SELECT levenshtein(w, reverse(w)) FROM (SELECT repeat(s, if(id % 50000 < 9000, 1, 100)) AS w FROM a) q) TO '"+out+"' (MAX_ROWS_PER_FILE 200)")
		failed <- err
	}()
	eventually(t, "both workers run and files are staged", func() bool {
		ids, _ := processesOf(t, worker)
		files, _ := os.ReadDir(out)
		return len(ids) == 2 && len(files) > 2
	})
	cancel()
	if err := <-failed; !sqlerr.Is(err, sqlerr.Canceled) {
		t.Errorf("got %v", err)
	}
	eventually(t, "no worker runs", func() bool { ids, _ := processesOf(t, worker); return len(ids) == 0 })
	if files, _ := os.ReadDir(out); len(files) > 0 {
		t.Errorf("%v are left", files)
	}
}
