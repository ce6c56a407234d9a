package sqldb_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/sqldbtest"
	"github.com/lakesql/lakesql/sqlerr"
)

// connect returns the declaration of the connection c, with the password in the environment.
func connect(t *testing.T, at *url.URL) string {
	password, _ := at.User.Password()
	t.Setenv("REMOTE_PASSWORD", password)
	return fmt.Sprintf("CREATE CONNECTION c LOCATION '%s://%s@%s%s' WITH (password_env = 'REMOTE_PASSWORD')", at.Scheme, at.User.Username(), at.Host, at.Path)
}

func TestConnectionShowsEveryTable(t *testing.T) {
	remote := sqldbtest.Postgres(t)
	remote.Exec("CREATE SCHEMA sales", "CREATE TABLE sales.orders AS SELECT 1 AS id", "CREATE TABLE users AS SELECT 'ann' AS name",
		`CREATE TABLE "Users" AS SELECT 'bob' AS name`, `CREATE VIEW "a"";b" AS SELECT 2 AS "x"" FROM y --"`)
	state := t.TempDir()
	open(t, driver.Config{State: state}).expect(connect(t, remote.URL), "")
	l := open(t, driver.Config{State: state})
	l.expect("SHOW TABLES FROM c", `Users; a";b; sales.orders; users`)
	l.expect(`SELECT orders.id, name FROM c.sales.orders, c."Users"`, "1|bob")
	l.expect(`SELECT * FROM c."a"";b" WHERE "x"" FROM y --" = 2`, "2")
	l.expect("SELECT column_name FROM information_schema.columns WHERE table_schema = 'c' AND table_name = 'sales.orders'", "id")
	l.refuses("SELECT * FROM c.USERS", sqlerr.Invalid, `"public"."users"`, `"public"."Users"`)
	l.refuses("SELECT * FROM c.orders", sqlerr.UnknownTable, "sales.orders")
	l.refuses("SELECT * FROM c.usrs", sqlerr.UnknownTable, "did you mean")
	l.expect(fmt.Sprintf("SELECT * FROM read('postgres://lake@%s%s', table => 'public.users')", remote.URL.Host, remote.URL.Path), "ann")
	l.refuses(fmt.Sprintf("CREATE CONNECTION d LOCATION '%s'", remote.URL), sqlerr.Invalid, "secret")
}

func TestWholeMariaDBServer(t *testing.T) {
	remote := sqldbtest.MariaDB(t)
	remote.Exec("CREATE TABLE `a``b` AS SELECT 1 AS `x``y`")
	server := *remote.URL
	server.Path = ""
	open(t, driver.Config{Init: []string{connect(t, &server)}}).expect(fmt.Sprintf("SELECT * FROM c.%s.\"a`b\" WHERE \"x`y\" = 1", remote.URL.Path[1:]), "1")
}

func TestPolicyHoldsUnderEveryName(t *testing.T) {
	remote := sqldbtest.Postgres(t)
	createNumbers(remote, 30)
	l := open(t, driver.Config{User: "ann", Init: []string{
		connect(t, remote.URL), "CREATE USER ann IDENTIFIED BY 'pw'; GRANT SELECT ON c.* TO ann; CREATE POLICY p ON c.numbers TO ann USING (k = 1)",
	}})
	l.expect("SELECT count(*), min(n) FROM c.NUMBERS WHERE n > 1", "9|4")
	l.refuses("SELECT count(*) FROM c.public.numbers", sqlerr.UnknownTable)
	l.refuses(fmt.Sprintf("SELECT * FROM read('%s', table => 'numbers')", remote.URL), sqlerr.Denied)
}

func TestQueryCannotWrite(t *testing.T) {
	onBoth(t, func(t *testing.T, remote *sqldbtest.Database) {
		createNumbers(remote, 3)
		if isPostgres(remote) {
			remote.Exec("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM numbers; SELECT 1'")
		} else {
			remote.Exec("CREATE FUNCTION wipe() RETURNS int BEGIN DELETE FROM numbers; RETURN 1; END")
		}
		l, from := open(t, driver.Config{}), fmt.Sprintf("SELECT * FROM read('%s', ", remote.URL)
		l.refuses(from+"query => 'SELECT wipe() AS w')", sqlerr.ReadOnly)
		l.refuses(from+"query => 'DELETE FROM numbers')", sqlerr.Invalid, "(query)")
		l.refuses(from+"query => 'SELECT n, n FROM numbers')", sqlerr.Invalid)
		l.refuses(from+"tabel => 'numbers')", sqlerr.Invalid, `"table"`)
		l.refuses(from+"table => 'numbers', split_column => 's')", sqlerr.Invalid, "split_column")
		l.expect(from+"query => 'SELECT count(*) AS total FROM numbers -- all') WHERE total > 0", "3")
	})
}

func TestConfineKeepsToTheDatabase(t *testing.T) {
	remote := sqldbtest.Postgres(t)
	createNumbers(remote, 3)
	l := open(t, driver.Config{Location: remote.URL.String(), Confine: true})
	l.expect("SELECT count(*) FROM numbers", "3")
	l.refuses(fmt.Sprintf("SELECT * FROM read('%s', query => 'SELECT 1')", remote.URL), sqlerr.Denied)
	l.refuses(fmt.Sprintf("SELECT * FROM '%s/numbers?dbname=postgres'", remote.URL), sqlerr.Denied)
	l.refuses("SELECT * FROM '../postgres/numbers'", sqlerr.Denied)
}

func TestCachedOnlyUnderMaxStaleness(t *testing.T) {
	remote := sqldbtest.Postgres(t)
	createNumbers(remote, 3)
	l := open(t, driver.Config{Location: remote.URL.String()})
	l.SetMaxOpenConns(1)
	const count = "SELECT count(*) FROM numbers"
	l.expect(count, "3")
	remote.Exec("DELETE FROM numbers WHERE n = 3")
	l.expect(count, "2")
	l.expect("SET max_staleness = '1h'", "")
	l.expect(count, "2")
	remote.Exec("DELETE FROM numbers WHERE n = 2")
	if stats := l.expect(count, "2"); stats.Cache != "hit" || stats.Requests != 0 {
		t.Errorf("within max_staleness: %+v", stats)
	}
	l.expect("SET max_staleness = '1ns'", "")
	l.expect(count, "1")
}

func TestSecretsStayHidden(t *testing.T) {
	onBoth(t, func(t *testing.T, remote *sqldbtest.Database) {
		createNumbers(remote, 3)
		var said bytes.Buffer
		l := open(t, driver.Config{Logger: slog.New(slog.NewTextHandler(&said, &slog.HandlerOptions{Level: slog.LevelDebug}))})
		wrong := *remote.URL
		wrong.User = url.UserPassword("lake", "wrongsecret")
		_, stats, err := l.try(fmt.Sprintf("SELECT * FROM '%s/numbers'", &wrong))
		if !sqlerr.Is(err, sqlerr.Denied) || stats.Requests != 1 {
			t.Errorf("a wrong password must be refused at the first of %d attempts: %v", stats.Requests, err)
		}
		fmt.Fprintln(&said, err, l.refuses(fmt.Sprintf("SELECT * FROM '%s/nothing'", remote.URL), sqlerr.UnknownTable),
			l.refuses(fmt.Sprintf("SELECT * FROM '%s/numbers?sslmode=odd'", remote.URL), sqlerr.Invalid),
			l.refuses(fmt.Sprintf("SELECT * FROM '%s://lake:bad%%secret@%s/x/y'", wrong.Scheme, wrong.Host), sqlerr.Invalid),
			l.refuses(fmt.Sprintf("SELECT nope FROM '%s/numbers'", remote.URL), sqlerr.UnknownColumn))
		for _, query := range []string{
			fmt.Sprintf("EXPLAIN ANALYZE SELECT n FROM '%s/numbers' WHERE n > 1", remote.URL),
			fmt.Sprintf("EXPLAIN SELECT n FROM read('%s', table => 'numbers')", remote.URL), "SELECT * FROM system.queries",
		} {
			lines, _, err := l.try(query)
			if err != nil {
				t.Fatal(err)
			}
			fmt.Fprintln(&said, lines)
		}
		if strings.Contains(said.String(), "secret") {
			t.Errorf("a password shows in:\n%s", &said)
		}
	})
}

func TestPasswordGoesOnlyToItsServer(t *testing.T) {
	remote := sqldbtest.Postgres(t)
	createNumbers(remote, 3)
	password, _ := remote.URL.User.Password()
	t.Setenv("REMOTE_PASSWORD", password)
	at := "postgres://" + remote.URL.Host + remote.URL.Path
	l := open(t, driver.Config{Location: at, Options: map[string]string{"username": "lake", "password_env": "REMOTE_PASSWORD"}})
	l.expect("SELECT count(*) FROM numbers", "3")
	// The same server, under addresses that could as well be another's.
	other := strings.Replace(at, "postgres://", "postgresql://lake@", 1)
	l.refuses("SELECT * FROM '"+other+"/numbers'", sqlerr.Denied)
	l.refuses("SELECT * FROM '"+at+"/numbers?user=lake&host=127.0.0.1'", sqlerr.Denied)
	l.refuses("CREATE CONNECTION c LOCATION '"+other+"'", sqlerr.Denied)
}
