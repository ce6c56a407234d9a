// Package sqldbtest gives tests a fresh database on the servers that scripts/test-servers starts.
package sqldbtest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql" // for DB
	_ "github.com/jackc/pgx/v5/stdlib" // for DB
)

// Database is empty at first, and is dropped when the test ends.
type Database struct {
	// URL has the user and the password.
	URL *url.URL
	// DB goes straight to the server.
	DB *sql.DB
	t  testing.TB
}

// Postgres returns a database of PostgreSQL, or skips the test.
func Postgres(t testing.TB) *Database { return create(t, "LAKESQL_POSTGRES", " WITH (FORCE)") }

// MariaDB returns a database of MariaDB, or skips the test. Its DB has a time zone of its own, and parses times.
func MariaDB(t testing.TB) *Database { return create(t, "LAKESQL_MYSQL", "") }

func create(t testing.TB, variable, dropOptions string) *Database {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("%s is not set; see scripts/test-servers", variable)
	}
	server, err := url.Parse(os.Getenv(variable))
	if err != nil {
		t.Fatalf("%s is no URL", variable)
	}
	admin, name := connect(t, server), "test_"+strings.ToLower(rand.Text())
	admin.Exec("CREATE DATABASE " + name)
	t.Cleanup(func() { admin.Exec("DROP DATABASE " + name + dropOptions) })
	return connect(t, server.ResolveReference(&url.URL{Path: "/" + name}))
}

func connect(t testing.TB, at *url.URL) *Database {
	driver, dsn := "pgx", at.String()
	if at.Scheme == "mysql" {
		driver, dsn = "mysql", at.User.String()+"@tcp("+at.Host+")/"+strings.TrimPrefix(at.Path, "/")+"?parseTime=true&loc=Asia%2FTokyo&sql_mode=''&time_zone='%2B05:30'"
	}
	db, err := sql.Open(driver, dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return &Database{URL: at, DB: db, t: t}
}

// Exec runs statements on the server, one after another.
func (d *Database) Exec(statements ...string) {
	d.t.Helper()
	for _, statement := range statements {
		if _, err := d.DB.Exec(statement); err != nil {
			d.t.Fatalf("%.200s: %v", statement, err)
		}
	}
}
