// Package streamtest runs SQL for the tests of streams.
package streamtest

import (
	"bytes"
	"database/sql"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/sqlerr"
)

// DB is one connection, which lasts as long as its test.
type DB struct {
	*sql.DB
	t   testing.TB
	log *bytes.Buffer
}

// Open connects to a DSN.
func Open(t testing.TB, dsn string) *DB {
	t.Helper()
	config, err := driver.ParseDSN(dsn)
	if err != nil {
		t.Fatal(err)
	}
	return Connect(t, config)
}

// Connect is Open for a typed configuration.
func Connect(t testing.TB, config driver.Config) *DB {
	t.Helper()
	db := &DB{t: t, log: &bytes.Buffer{}}
	config.Logger = slog.New(slog.NewTextHandler(db.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	connector, err := driver.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	db.DB = sql.OpenDB(connector)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

// Log returns all that has been logged.
func (db *DB) Log() string { return db.log.String() }

// Fetch returns a result with a space between values and "; " between rows.
func (db *DB) Fetch(query string, args ...any) (_ string, stats driver.Stats, err error) {
	rows, err := db.QueryContext(driver.WithStats(db.t.Context(), func(s driver.Stats) { stats = s }), query, args...)
	if err != nil {
		return "", stats, err
	}
	defer rows.Close()
	columns, _ := rows.Columns()
	values, places := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range values {
		places[i] = &values[i]
	}
	var lines []string
	for rows.Next() {
		if err := rows.Scan(places...); err != nil {
			return "", stats, err
		}
		texts := make([]string, len(values))
		for i, v := range values {
			if texts[i] = v.String; !v.Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, " "))
	}
	rows.Close()
	return strings.Join(lines, "; "), stats, rows.Err()
}

// Do runs statements that must succeed.
func (db *DB) Do(format string, args ...any) {
	db.t.Helper()
	if _, err := db.ExecContext(db.t.Context(), fmt.Sprintf(format, args...)); err != nil {
		db.t.Fatalf("%s: %v", format, err)
	}
}

// Want checks a result.
func (db *DB) Want(query, want string, args ...any) driver.Stats {
	db.t.Helper()
	got, stats, err := db.Fetch(query, args...)
	if err != nil || got != want {
		db.t.Errorf("%s\n got %s (%v)\nwant %s", query, got, err, want)
	}
	return stats
}

// WantRead checks a result, and how many ranges were read for it.
func (db *DB) WantRead(query, want string, ranges int64, args ...any) driver.Stats {
	db.t.Helper()
	stats := db.Want(query, want, args...)
	if stats.FilesRead != ranges {
		db.t.Errorf("%s\nread %d ranges, want %d", query, stats.FilesRead, ranges)
	}
	return stats
}

// WantError checks a failure, and returns its text.
func (db *DB) WantError(query string, code sqlerr.Code, parts ...string) string {
	db.t.Helper()
	got, _, err := db.Fetch(query)
	if !sqlerr.Is(err, code) {
		db.t.Errorf("%s\n got %s (%v)\nwant an error with the code %s", query, got, err, code)
		return ""
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			db.t.Errorf("%s\nthe error %q lacks %q", query, err, part)
		}
	}
	return err.Error()
}

// Numbered returns the format with each number from first up to end.
func Numbered(format string, first, end int) (values []string) {
	for n := first; n < end; n++ {
		values = append(values, fmt.Sprintf(format, n))
	}
	return values
}
