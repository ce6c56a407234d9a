package spill_test

import (
	"database/sql"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	_ "github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/exec/internal/spill"
	"github.com/lakesql/lakesql/internal/leaktest"
	"github.com/lakesql/lakesql/sqlerr"
)

// spillingQueries each give one number, to which every row that passes through the operator contributes.
var spillingQueries = []struct {
	name, options, sql string
	want               int64
}{
	{"aggregation", "spill=always", "SELECT sum(n * k) FROM (SELECT i % 10 AS k, count(*) AS n FROM range(3000) r(i) GROUP BY 1)", 300 * 45},
	{"distinct aggregate", "spill=always", "SELECT count(DISTINCT i % 7) * count(DISTINCT i % 3) FROM range(3000) r(i)", 21},
	{"join", "spill=always", "SELECT sum(a.i * b.j) FROM range(8) a(i) JOIN range(6) b(j) ON i = j", 55},
	{"full join", "spill=always", "SELECT count(*) FROM range(6) a(i) FULL JOIN range(3, 8) b(j) ON i = j", 8},
	{"NOT IN", "spill=always", "SELECT sum(i) FROM range(8) a(i) WHERE i NOT IN (SELECT j * 2 FROM range(4) b(j))", 16},
	{"sort", "spill=always", "SELECT list_position(list(i), 1000) FROM (SELECT i FROM range(5000) r(i) ORDER BY -i)", 4000},
	{"window", "spill=always", "SELECT sum(s) FROM (SELECT count(*) OVER (PARTITION BY i % 2 ORDER BY i) AS s FROM range(3000) r(i))", 1500 * 1501},
	{"shared CTE", "spill=always", "WITH c AS (SELECT i FROM range(5000) r(i) WHERE i % 2 = 0) SELECT (SELECT count(*) FROM c) + (SELECT sum(i) FROM c)", 2500 + 2499*2500},
	{"recursion", "spill=always", "WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 5) SELECT sum(i) FROM r", 15},
	// Here chunks start in memory, and are written out to make room.
	{"eviction", "memory=4MiB", "WITH c AS (SELECT i, repeat('x', 200) || i AS s FROM range(10000) r(i) WHERE i >= 0) SELECT count(*) FROM c a JOIN c b USING (s)", 10000},
}

// fault fails one use of the spill file, and counts the uses by kind.
type fault struct {
	sync.Mutex
	countdown int
	fail      func() error
	uses      map[string]int
}

func (f *fault) hook(operation string) error {
	f.Lock()
	defer f.Unlock()
	f.uses[operation]++
	if f.countdown--; f.countdown == 0 {
		return f.fail()
	}
	return nil
}

func TestEachUseOfTheFileFailsInTurn(t *testing.T) {
	// The kinds take turns. A read that ends early must not pass for the end of the rows.
	kinds := []func() error{
		func() error { return errors.New("injected") }, func() error { return io.EOF }, func() error { panic("injected") },
	}
	for _, q := range spillingQueries {
		t.Run(q.name, func(t *testing.T) {
			temp, f := t.TempDir(), &fault{}
			spill.HookFiles(t, f.hook)
			db, err := sql.Open("lakesql", t.TempDir()+"?cache=off&threads=2&temp_dir="+temp+"&"+q.options)
			if err != nil {
				t.Fatal(err)
			}
			defer db.Close()
			// Eviction uses thousands of chunks alike, so past the first ones a sample of the turns is enough.
			for turn := 1; f.countdown <= 0; turn += 1 + min(turn/everyTurnUpTo, 1)*turn/4 {
				f.countdown, f.fail, f.uses = turn, kinds[turn%len(kinds)], map[string]int{}
				var got int64
				err := db.QueryRow(q.sql).Scan(&got)
				leaktest.ExpectIdle(t, temp)
				leaktest.ExpectEmpty(t, temp)
				named := sqlerr.Is(err, sqlerr.IO) && strings.Contains(err.Error(), "temp_dir") || sqlerr.Is(err, sqlerr.Internal) && strings.Contains(err.Error(), "injected")
				if err == nil && got != q.want || err != nil && (!named || f.countdown > 0) {
					t.Fatalf("failing use %d of %v: got %d, %v; want %d", turn, f.uses, got, err, q.want)
				}
			}
			if f.uses["write"] == 0 || f.uses["read"] == 0 {
				t.Errorf("the query made only %v", f.uses)
			}
		})
	}
}

const everyTurnUpTo = 80
