package cluster_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/sqlerr"
)

// guarded returns the DSN of a lake in which ann sees the 120 rows of a that have s = 'v1', by a policy that joins.
func guarded(t *testing.T) string {
	dsn := newLake(t) + "?state=" + t.TempDir()
	run(t, open(t, dsn), `CREATE TABLE readers AS SELECT 'ann' AS who, 'v1' AS s; CREATE USER ann; GRANT WRITE, CREATE VIEW TO ann; GRANT SELECT (id, day, s) ON a TO ann;
		CREATE POLICY p ON a TO ann USING (s IN (SELECT s FROM readers WHERE who = current_user()))`)
	return dsn
}

func TestWorkersStoreOnlyWhatAPolicyAllows(t *testing.T) {
	dsn := guarded(t)
	admin := open(t, dsn)
	ann, s := distributed(t, dsn+"&user=ann")
	var staged []string
	s.finished = func() error {
		_, state, _ := strings.Cut(dsn, "state=")
		staged = namesIn(t, state)
		return nil
	}
	want := run(t, admin, "SELECT id, s, day FROM a WHERE s = 'v1' ORDER BY id")
	for i, statement := range []string{
		"CREATE TABLE t0 AS FROM a",
		// The cast would fail on any hidden row.
		"INSERT INTO t1 BY NAME WITH (CREATE_TABLE, SPLIT_BY (odd)) SELECT *, id % 2000 AS odd FROM a ORDER BY if(s = 'v1', '1', s)::INTEGER, id",
	} {
		before := len(staged)
		run(t, ann, statement)
		if got := run(t, admin, fmt.Sprintf("FROM t%d ORDER BY id", i)); got != want || len(staged) <= before || !strings.Contains(fmt.Sprint(staged), "-job.") {
			t.Errorf("%s staged %s, and stored\n%.200s", statement, staged, got)
		}
	}
	run(t, ann, "CREATE MATERIALIZED VIEW m WITH (refresh = 'manual') AS SELECT s, count(*) AS n FROM a GROUP BY s")
	run(t, admin, "COPY (FROM a WHERE id < 2000) TO 'a/' (PARTITION_BY (day), APPEND)")
	settle()
	jobs := s.jobs.Load()
	if got := run(t, ann, "REFRESH MATERIALIZED VIEW m; FROM m"); got != "v1 122\n" || s.jobs.Load() == jobs {
		t.Errorf("after %d jobs her view has %s", s.jobs.Load()-jobs, got)
	}
}

func TestTheClusterTellsNothingOfHiddenRows(t *testing.T) {
	dsn := guarded(t)
	run(t, open(t, dsn), "CREATE VIEW numbers AS SELECT s::INTEGER AS n FROM a; GRANT SELECT ON numbers TO ann; CREATE POLICY q ON b USING (code::DATE IS NULL); GRANT SELECT ON b TO ann")
	ann, s := distributed(t, dsn+"&user=ann")
	for _, statement := range []string{"SELECT sum(n) FROM numbers", "CREATE TABLE t AS FROM numbers ORDER BY n", "CREATE TABLE t AS FROM b"} {
		jobs := s.jobs.Load()
		if _, _, err := try(ann, statement); !sqlerr.Is(err, sqlerr.Conversion) || !strings.Contains(err.Error(), "may not see") || s.jobs.Load() == jobs {
			t.Errorf("%s: after %d jobs got %v", statement, s.jobs.Load()-jobs, err)
		}
	}
	for _, statement := range []string{"SELECT day, count(*) FROM a GROUP BY day", "CREATE TABLE t AS FROM a ORDER BY id"} {
		if plan := run(t, ann, "EXPLAIN "+statement); !strings.Contains(plan, "Stage") || strings.Contains(plan, "readers") || strings.Contains(plan, "who") {
			t.Errorf("%s:\n%s", statement, plan)
		}
		if _, stats, err := try(ann, statement); err != nil || !stats.Withheld || stats.RowsScanned != 0 {
			t.Errorf("%s: %+v, %v", statement, stats, err)
		}
	}
}
