package driver_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/sqlerr"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode[T any](rows []T, options ...parquet.WriterOption) []byte {
	var file bytes.Buffer
	must(0, parquet.Write(&file, rows, options...))
	return file.Bytes()
}

type number struct {
	N    int64  `parquet:"n,plain"`
	Text string `parquet:"text"`
}

// numbers returns a file of the rows from first up to end, in row groups of 10,000.
func numbers(first, end int64) []byte {
	var rows []number
	for n := first; n < end; n++ {
		rows = append(rows, number{n, fmt.Sprint("row ", n)})
	}
	return encode(rows, parquet.MaxRowsPerRowGroup(10_000), parquet.PageBufferSize(16<<10))
}

type files map[string][]byte

// lake is a folder of data files.
type lake string

// newLake returns once its files are old enough to have versions.
func newLake(t *testing.T, contents files) lake {
	l := lake(t.TempDir())
	for name, data := range contents {
		l.put(name, data)
	}
	settle()
	return l
}

func settle() { time.Sleep(60 * time.Millisecond) }

func (l lake) path(name string) string { return filepath.Join(string(l), name) }

func (l lake) put(name string, data []byte) {
	must(0, os.MkdirAll(filepath.Dir(l.path(name)), 0o700))
	must(0, os.WriteFile(l.path(name), data, 0o600))
}

func (l lake) open(t *testing.T, options string) *sql.DB { return open(t, string(l)+"?"+options) }

func open(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	return connect(t, must(driver.ParseDSN(dsn)))
}

func connect(t testing.TB, config driver.Config) *sql.DB {
	t.Helper()
	connector, err := driver.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() { db.Close() })
	return db
}

func oneConnection(t *testing.T, db *sql.DB) *sql.Conn {
	conn := must(db.Conn(t.Context()))
	t.Cleanup(func() { conn.Close() })
	return conn
}

// querier is a DB, a Conn or a Tx.
type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

// fetch spells a result with spaces between values and semicolons between rows.
func fetch(ctx context.Context, q querier, query string, args ...any) (string, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var lines []string
	targets := make([]any, len(must(rows.Columns())))
	for i := range targets {
		targets[i] = new(sql.NullString)
	}
	for cells := make([]string, len(targets)); rows.Next(); {
		if err := rows.Scan(targets...); err != nil {
			return "", err
		}
		for i, target := range targets {
			if cells[i] = "NULL"; target.(*sql.NullString).Valid {
				cells[i] = target.(*sql.NullString).String
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return strings.Join(lines, "; "), rows.Err()
}

// expect checks the rows of a text's last statement, and returns its stats.
func expect(t *testing.T, q querier, query, want string, args ...any) (stats driver.Stats) {
	t.Helper()
	got, err := fetch(driver.WithStats(t.Context(), func(s driver.Stats) { stats = s }), q, query, args...)
	if err != nil || got != want {
		t.Errorf("%s %v\n got %.300q, %v\nwant %.300q", query, args, got, err, want)
	}
	return stats
}

func expectError(t *testing.T, q querier, query string, code sqlerr.Code, part string, args ...any) driver.Error {
	t.Helper()
	got, err := fetch(t.Context(), q, query, args...)
	e, ok := errors.AsType[*driver.Error](err)
	if !ok || e.Code != code || !strings.Contains(e.Error(), part) {
		t.Errorf("%.200s\n got %.100q, %v\nwant the code %s and %q", query, got, err, code, part)
		return driver.Error{}
	}
	return *e
}

// hooked serves a lake as a mount, and calls hook before each "open" and "read". Listings and stats open.
type hooked struct {
	lake lake
	hook func(operation, name string) error
}

func (h hooked) connect(t *testing.T, options string) *sql.DB {
	config := must(driver.ParseDSN("hooked://lake?" + options))
	config.Mounts = map[string]fs.FS{"hooked://lake": h}
	return connect(t, config)
}

func (h hooked) Open(name string) (fs.File, error) {
	if err := h.hook("open", name); err != nil {
		return nil, err
	}
	file, err := os.Open(h.lake.path(name))
	if err != nil {
		return nil, err
	}
	return hookedFile{file, func() error { return h.hook("read", name) }}, nil
}

type hookedFile struct {
	*os.File
	hook func() error
}

func (f hookedFile) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.hook(); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}
