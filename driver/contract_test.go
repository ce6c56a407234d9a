package driver_test

import (
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/s3test"
	"github.com/lakesql/lakesql/sqlerr"
)

type defaulting struct{ value string }

func (d *defaulting) Value() (sqldriver.Value, error) {
	if d == nil {
		return "default", nil
	}
	return d.value, nil
}

func TestANilPointerWithItsOwnValueMethodIsAsked(t *testing.T) {
	expect(t, newLake(t, nil).open(t, ""), "SELECT ?, ?, ?", "default given NULL", (*defaulting)(nil), &defaulting{"given"}, (*sql.NullString)(nil))
}

func TestAnotherDriversBadConnRunsNothingTwice(t *testing.T) {
	db := hooked{newLake(t, files{"t.parquet": numbers(0, 10)}), func(operation, _ string) error {
		if operation == "read" {
			return sqldriver.ErrBadConn
		}
		return nil
	}}.connect(t, "")
	must(db.Exec("CREATE TABLE runs (n INTEGER)"))
	const text = "INSERT INTO runs VALUES (1); FROM t"
	if _, err := db.Exec(text); !sqlerr.Is(err, sqlerr.IO) {
		t.Errorf("got %v", err)
	}
	expectError(t, db, text, sqlerr.IO, "bad connection")
	expect(t, db, "SELECT count(*) FROM runs", "2")
}

func TestConnectingNeverGivesBadConn(t *testing.T) {
	failing := hooked{newLake(t, files{"t.parquet": numbers(0, 10)}), func(operation, _ string) error {
		if operation == "read" {
			return sqldriver.ErrBadConn
		}
		return nil
	}}
	db := connect(t, driver.Config{Location: "hooked://lake", Mounts: map[string]fs.FS{"hooked://lake": failing}, Init: []string{"FROM t"}})
	if err := db.Ping(); !sqlerr.Is(err, sqlerr.IO) || errors.Is(err, sqldriver.ErrBadConn) {
		t.Errorf("got %v", err)
	}
}

func TestPingNeverGivesAnothersBadConn(t *testing.T) {
	db := hooked{newLake(t, nil), func(string, string) error { return sqldriver.ErrBadConn }}.connect(t, "")
	if err := db.Ping(); !sqlerr.Is(err, sqlerr.IO) || errors.Is(err, sqldriver.ErrBadConn) {
		t.Errorf("got %v", err)
	}
}

func TestOpenThatFailsKeepsNoConnection(t *testing.T) {
	s3test.Isolate(t, "key", "secret")
	closed := make(chan struct{}, 1)
	store := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	store.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed && len(closed) == 0 {
			closed <- struct{}{}
		}
	}
	store.Start()
	defer store.Close()
	if _, err := newLake(t, nil).open(t, "").Driver().Open("s3://bucket/lake?user=reader&state=s3://bucket/state&endpoint=" + store.URL); !sqlerr.Is(err, sqlerr.Denied) {
		t.Fatalf("got %v", err)
	}
	select {
	case <-closed:
	case <-time.After(20 * time.Second): // well before an idle connection closes by itself
		t.Error("the connection to the store is still open")
	}
}

func TestScannedValuesOutliveTheirRows(t *testing.T) {
	const count = 5000
	rows := must(newLake(t, nil).open(t, "").Query(
		"SELECT n, n / 4, repeat('x', n % 300), TIMESTAMP '1970-01-01' + to_seconds(n) FROM range(?) t(n) ORDER BY n", count))
	defer rows.Close()
	var kept [][4]any
	for rows.Next() {
		var row [4]any
		must(0, rows.Scan(&row[0], &row[1], &row[2], &row[3]))
		if kept = append(kept, row); len(kept)%1000 == 0 {
			runtime.GC()
		}
	}
	if err := rows.Err(); err != nil || len(kept) != count {
		t.Fatalf("%d rows, %v", len(kept), err)
	}
	for n, row := range kept {
		if want := [4]any{int64(n), float64(n) / 4, strings.Repeat("x", n%300), time.Unix(int64(n), 0).UTC()}; row != want {
			t.Fatalf("row %d is %v, not %v", n, row, want)
		}
	}
}
