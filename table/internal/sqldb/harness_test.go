package sqldb_test

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/sqldbtest"
	"github.com/lakesql/lakesql/sqlerr"
	_ "github.com/lakesql/lakesql/table/mysql"
	_ "github.com/lakesql/lakesql/table/postgres"
)

// onBoth runs a test against each server.
func onBoth(t *testing.T, test func(t *testing.T, remote *sqldbtest.Database)) {
	t.Run("postgres", func(t *testing.T) { test(t, sqldbtest.Postgres(t)) })
	t.Run("mariadb", func(t *testing.T) { test(t, sqldbtest.MariaDB(t)) })
}

func isPostgres(remote *sqldbtest.Database) bool { return remote.URL.Scheme == "postgres" }

type lake struct {
	*sql.DB
	t *testing.T
}

func open(t *testing.T, config driver.Config) lake {
	t.Helper()
	if config.Location == "" {
		config.Location = t.TempDir()
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() { db.Close() })
	return lake{db, t}
}

// bothWays returns lakes whose tables are the database's: one that connects by itself, and one that is lent a pool.
func bothWays(t *testing.T, remote *sqldbtest.Database) []lake {
	return []lake{
		open(t, driver.Config{Location: remote.URL.String()}),
		open(t, driver.Config{Location: "db://remote", Databases: map[string]*sql.DB{"remote": remote.DB}}),
	}
}

// try returns a line for each row, and what the statement used.
func (l lake) try(query string, args ...any) (lines []string, stats driver.Stats, _ error) {
	ctx := driver.WithStats(context.Background(), func(s driver.Stats) { stats = s })
	rows, err := l.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, stats, err
	}
	defer rows.Close()
	names, _ := rows.Columns()
	for rows.Next() {
		cells, targets := make([]sql.NullString, len(names)), make([]any, len(names))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, stats, err
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			if texts[i] = cell.String; !cell.Valid {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	err = rows.Err()
	rows.Close()
	return lines, stats, err
}

func (l lake) expect(query, want string, args ...any) driver.Stats {
	l.t.Helper()
	lines, stats, err := l.try(query, args...)
	if got := strings.Join(lines, "; "); err != nil || got != want {
		l.t.Errorf("%s\n got %q, %v\nwant %q", query, got, err, want)
	}
	return stats
}

func (l lake) refuses(query string, code sqlerr.Code, mentions ...string) (message string) {
	l.t.Helper()
	_, _, err := l.try(query)
	if !sqlerr.Is(err, code) {
		l.t.Fatalf("%s: got %v, want an error of the kind %s", query, err, code)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			l.t.Errorf("%s: %q lacks %q", query, err, text)
		}
	}
	return err.Error()
}
