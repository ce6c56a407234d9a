package engine_test

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/lakesql/lakesql/driver"
)

// sized picks how much a test does. The race detector runs with -short, and makes everything about ten times slower.
func sized(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var epoch = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

type event struct {
	TS   time.Time `parquet:"ts,timestamp(microsecond)"`
	Host string    `parquet:"host"`
	MS   int32     `parquet:"ms"`
}

func parquetOf[T any](rows []T) []byte {
	var file bytes.Buffer
	must(0, parquet.Write(&file, rows))
	return file.Bytes()
}

// hourOf returns 60 events, one a minute.
func hourOf(hour int) []event {
	events := make([]event, 60)
	for i := range events {
		events[i] = event{epoch.Add(time.Duration(60*hour+i) * time.Minute), fmt.Sprint("h", i%3), int32(i)}
	}
	return events
}

// folder is a lake on disk.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) put(name string, data []byte) {
	must(0, os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
	must(0, os.WriteFile(f.path(name), data, 0o600))
}

func (f folder) remove(name string) { must(0, os.Remove(f.path(name))) }

func (f folder) putHour(hour int) {
	f.put(fmt.Sprintf("events/%03d.parquet", hour), parquetOf(hourOf(hour)))
}

// settle waits until the files that were just written have versions.
func settle() { time.Sleep(60 * time.Millisecond) }

// lakeOfHours returns a lake whose table events has a file for each hour.
func lakeOfHours(t *testing.T, hours int) folder {
	f := folder(t.TempDir())
	for hour := range hours {
		f.putHour(hour)
	}
	settle()
	return f
}

// stateful is the DSN of the lake with a state folder inside it.
func (f folder) stateful() string { return string(f) + "?state=" + f.path("state") }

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

func open(t testing.TB, dsn string) *sql.DB { return connect(t, must(driver.ParseDSN(dsn))) }

func run(t testing.TB, db *sql.DB, script string) {
	t.Helper()
	if _, err := db.Exec(script); err != nil {
		t.Fatalf("%s: %v", script, err)
	}
}

// fetch spells a result with its rows sorted, and doubles to ten digits. With columns, it spells only those.
func fetch(ctx context.Context, db *sql.DB, query string, columns []string, args ...any) (text string, stats driver.Stats, err error) {
	rows, err := db.QueryContext(driver.WithStats(ctx, func(s driver.Stats) { stats = s }), query, args...)
	if err != nil {
		return "", stats, err
	}
	defer rows.Close()
	var lines []string
	names := must(rows.Columns())
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return "", stats, err
		}
		var cells []string
		for i, value := range values {
			if x, ok := value.(float64); ok {
				value = fmt.Sprintf("%.10g", x)
			}
			if columns == nil || slices.Contains(columns, names[i]) {
				cells = append(cells, fmt.Sprint(value))
			}
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	slices.Sort(lines)
	return strings.Join(lines, "; "), stats, rows.Err()
}

func expect(t *testing.T, db *sql.DB, query, want string, args ...any) driver.Stats {
	t.Helper()
	got, stats, err := fetch(t.Context(), db, query, nil, args...)
	if err != nil || got != want {
		t.Fatalf("%s\n got %.500q, %v\nwant %.500q", query, got, err, want)
	}
	return stats
}

// expectWork checks a query's rows, and then its cache status, its view and the number of files that it read.
func expectWork(t *testing.T, db *sql.DB, query, want, work string, args ...any) {
	t.Helper()
	stats := expect(t, db, query, want, args...)
	if got := strings.Join(strings.Fields(fmt.Sprintln(stats.Cache, stats.View, stats.FilesRead)), " "); got != work {
		t.Errorf("%s %v: the work was %q, not %q", query, args, got, work)
	}
}

// await repeats a SHOW until some of its columns are as wanted.
func await(t *testing.T, db *sql.DB, show, columns, want string) {
	t.Helper()
	for patience := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		got, _, err := fetch(t.Context(), db, show, strings.Fields(columns))
		if got == want && err == nil {
			return
		} else if time.Now().After(patience) {
			t.Fatalf("%s gives %q for %s, not %q: %v", show, got, columns, want, err)
		}
	}
}

func expectError(t *testing.T, db *sql.DB, script, part string) {
	t.Helper()
	if _, err := db.Exec(script); err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%s: got %v, want an error with %q", script, err, part)
	}
}

// watchedFS records which files are read, and not merely described.
type watchedFS struct {
	fs.FS
	read sync.Map
}

type watchedFile struct {
	*os.File
	fs *watchedFS
}

func (w *watchedFS) Open(name string) (fs.File, error) {
	file, err := w.FS.Open(name)
	if err != nil {
		return nil, err
	}
	return watchedFile{file.(*os.File), w}, nil
}

func (f watchedFile) Read(p []byte) (int, error) {
	f.fs.read.Store(f.Name(), true)
	return f.File.Read(p)
}

func (f watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	f.fs.read.Store(f.Name(), true)
	return f.File.ReadAt(p, offset)
}

func (w *watchedFS) filesRead() (n int) {
	for range w.read.Range {
		n++
	}
	return n
}
