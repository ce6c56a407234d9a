package httpapi

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"github.com/lakesql/lakesql/proxy"
)

var privateRoutes = []string{
	"POST /_plugins/_sql", "POST /_plugins/_sql/_explain", "POST /_plugins/_ppl", "POST /_plugins/_ppl/_explain", "GET /metrics",
	"GET /t/_search", "POST /t/_search", "PUT /t", "POST /t/_doc", "DELETE /t", "GET /no/such/route",
}

func TestEveryRouteRefuses(t *testing.T) {
	s := start(t, "", Config{MaxBody: 100, Hosts: []string{"Lake.example"}})
	query := queryBody("SELECT 1")
	for _, target := range privateRoutes {
		a := s.as("").ask(target, query)
		expect(t, a.at()+a.Header.Get("WWW-Authenticate"), "401 : the request needs a user and a passwordBasic ...")
		expect(t, s.ask(target, query, "Origin", "http://other.example").at(), "403 : a request from another origin...")
		expect(t, s.ask(target, query, "Origin", "null").at(), "403 ...")
		expect(t, s.ask(target, query, "Origin", "http://127.0.0.1:1").at(), "403 ...")
		expect(t, s.ask(target, query, "Sec-Fetch-Site", "same-site").at(), "403 ...")
		expect(t, s.ask(target, query, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate").at(), "403 ...")
		expect(t, s.ask(target, query, "Host", "other.example:8307", "Origin", "http://other.example:8307", "Sec-Fetch-Site", "same-origin").at(), "421 ...")
		expect(t, s.ask(target, query+strings.Repeat(" ", 100)).at(), "413 : the body is larger than the limit of 100 bytes...")
	}
	for _, headers := range [][]string{
		{"Origin", "http://" + s.Addr().String()}, {"Sec-Fetch-Site", "same-origin"}, {"Host", "localhost:1"}, {"Host", "[::1]"}, {"Host", "lake.example:80"},
	} {
		expect(t, s.ask("POST /_plugins/_sql", query, headers...).at("datarows"), "[[1]]")
	}
	expect(t, s.ask("GET /healthz", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate").StatusCode, "200")
	expect(t, s.ask("GET /healthz", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "no-cors").StatusCode, "403")

	unsized := s.request("POST /_plugins/_sql", query+strings.Repeat(" ", 100))
	unsized.ContentLength = -1
	expect(t, s.do(unsized).at(), "413 ...")
	for padding, want := range map[int]string{0: "[[1]]", 1000: "413 ..."} {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		fmt.Fprint(w, query, strings.Repeat(" ", padding))
		w.Close()
		expect(t, s.ask("POST /_plugins/_sql", packed.String(), "Content-Encoding", "gzip").at("datarows"), want)
	}
}

func TestAPasswordCountsAtOnce(t *testing.T) {
	s := start(t, "", Config{})
	ann := s.addUser("ann")
	expect(t, ann.sql("SELECT current_user()"), `[["ann"]]`)
	s.exec("ALTER USER ann IDENTIFIED BY 'another'")
	expect(t, ann.sql("SELECT 1"), "401 : the user or the password is wrong")
	s.exec("DROP USER ann")
	expect(t, s.addUser("ann").sql("SELECT 1"), "[[1]]")
	s.exec("DROP USER ann")
	expect(t, ann.sql("SELECT 1"), "401 : the user or the password is wrong")
}

func TestBothPortsCountWrongPasswords(t *testing.T) {
	passwords := proxy.NewPasswords()
	s := start(t, "", Config{Passwords: passwords})
	expect(t, s.sql("SELECT 1"), "[[1]]")
	mysql := must(proxy.Listen(s.engine, proxy.Config{Address: "127.0.0.1:0", Passwords: passwords}))
	go mysql.Serve()                  //nolint:errcheck // it ends with Shutdown
	defer mysql.Shutdown(t.Context()) //nolint:errcheck // nothing runs
	db := must(sql.Open("mysql", "admin:guess@tcp("+mysql.Addr().String()+")/"))
	defer db.Close()
	expect(t, db.Ping(), "Error 1045...")
	guess := s.request("GET /metrics", "")
	guess.SetBasicAuth("ADMIN", "guess")
	expect(t, s.do(guess).StatusCode, "401")
	expect(t, s.sql("SELECT 1"), "[[1]]")
	expect(t, passwords.Failures(s.Addr(), "admin"), "2")
}

func TestTheEnginesRulesHold(t *testing.T) {
	s := start(t, "confine=true", Config{})
	expect(t, s.sql("FROM '../x.csv'"), "403 denied: ...")
	ann := s.addUser("ann")
	s.exec("ALTER USER ann WITH (timeout = '20ms')")
	expect(t, ann.sql("SET timeout = '1h'; "+spinning), "408 canceled: the statement ran longer than the user's cap...")
	expect(t, ann.sql("FROM '"+s.addFile("t.csv", "a\n1\n")+"'"), "403 denied: ...")
	expect(t, start(t, "read_only=true", Config{}).sql("CREATE VIEW v AS SELECT 1"), "403 read_only: ...")
}

func (s testServer) running() int64 {
	session := must(s.engine.NewSession(s.t.Context()))
	defer session.Close()
	return must(session.Totals(s.t.Context())).Running
}

// spin starts a request that does not end by itself.
func (s testServer) spin(ctx context.Context) <-chan answer {
	answered := make(chan answer, 1)
	go func() { answered <- s.do(s.request("POST /_plugins/_sql", queryBody(spinning)).WithContext(ctx)) }()
	eventually(s.t, "the query runs", func() bool { return s.running() == 1 })
	return answered
}

func TestStoppingARequest(t *testing.T) {
	s := start(t, "", Config{MaxRequests: 1})
	ctx, hangUp := context.WithCancel(t.Context())
	s.spin(ctx)
	expect(t, s.sql("SELECT 1"), "429 : too many requests at once...")
	hangUp()
	eventually(t, "the query has stopped", func() bool { return s.running() == 0 && len(s.places) == 0 })

	s = start(t, "", Config{})
	answered := s.spin(t.Context())
	s.exec("KILL " + strings.Trim(s.sql("SELECT min(id) FROM information_schema.processlist"), "[]"))
	expect(t, (<-answered).at(), "409 canceled: the statement was stopped by KILL...")
}

func TestSlowClientsAreDropped(t *testing.T) {
	s := start(t, "", Config{LoginTimeout: time.Second, StallTimeout: 50 * time.Millisecond})
	expect(t, s.sql("SELECT 1"), "[[1]]") // the password is hashed once, which under the race detector takes longer than a second login would wait
	login, endless := s.request("GET /", "").Header.Get("Authorization"), queryBody("FROM range(1000000000000000)")
	head := fmt.Sprintf("POST /_plugins/_sql HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\nContent-Length: %d\r\n\r\n", login, len(endless))
	var sockets []net.Conn
	for _, sent := range []string{head[:20], head, head + endless} {
		socket := must(net.Dial("tcp", s.Addr().String()))
		defer socket.Close()
		must(io.WriteString(socket, sent))
		sockets = append(sockets, socket)
	}
	must(io.ReadAll(sockets[0]))
	expect(t, string(must(io.ReadAll(sockets[1]))), "HTTP/1.1 408 ...")
	eventually(t, "the unread query has stopped", func() bool {
		return s.sql("SELECT count(*) FROM system.queries WHERE sql LIKE 'FROM range%'") == "[[1]]"
	})
	// No deadline is left to end a query that takes longer than they allow.
	expect(t, s.sql("SET timeout = '1200ms'; "+spinning), "408 canceled: the statement ran longer than the option timeout...")
}

func TestShutdown(t *testing.T) {
	s := start(t, "", Config{})
	// The sockets cannot hold this much, so the request runs until it has been read.
	response := must(s.client.Do(s.request("POST /_plugins/_sql?format=csv", queryBody("SELECT repeat('x', 199) AS x FROM range(100000)"))))
	defer response.Body.Close()
	ended := make(chan error)
	go func() { ended <- s.Shutdown(t.Context()) }()
	eventually(t, "the port is closed", func() bool { return s.ask("GET /healthz", "").StatusCode != http.StatusOK })
	expect(t, fmt.Sprint(must(io.Copy(io.Discard, response.Body)), <-ended), "20000002 <nil>")

	s = start(t, "", Config{})
	answered := s.spin(t.Context())
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := s.Shutdown(ctx); err == nil || s.running() != 0 || (<-answered).StatusCode == http.StatusOK {
		t.Errorf("Shutdown gave %v, with %d running", err, s.running())
	}
	if _, err := Listen(s.engine, Config{Address: ":0"}); !errors.Is(err, proxy.ErrExposed) {
		t.Errorf("a port on all addresses gave %v", err)
	}
}
