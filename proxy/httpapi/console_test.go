package httpapi

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
)

func jsonOf(value any) string { return string(appendJSON(nil, value)) }

// logIn returns the value of a Cookie header.
func (s testServer) logIn(user string) string {
	cookie := s.as("").ask("POST /_console/login", jsonOf(map[string]string{"user": user, "password": password})).Cookies()[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode {
		s.t.Errorf("the cookie is %s", cookie)
	}
	return cookie.Name + "=" + cookie.Value
}

// console returns the last line of a query's answer.
func (s testServer) console(request map[string]any) answer {
	a := s.ask("POST /_console/query", jsonOf(request))
	a.text = a.text[strings.LastIndex(strings.TrimSpace(a.text), "\n")+1:]
	return a
}

func TestConsoleFilesArePublicAndItsDataIsNot(t *testing.T) {
	s := start(t, "", Config{}).as("")
	expect(t, s.ask("GET /", "").Header.Get("Content-Security-Policy"), "default-src 'none'; script-src 'self';...")
	expect(t, s.ask("GET /_console/assets/main.js", "").Header.Get("Content-Type"), "text/javascript...")
	for _, name := range []string{"missing.js", "index.html", "vendor", "..%2fconsole.go"} {
		expect(t, s.ask("GET /_console/assets/"+name, "").StatusCode, "404")
	}
	for _, target := range []string{"GET /_console/server", "POST /_console/query", "GET /_console/dashboards", "POST /_console/dashboards", "DELETE /_console/dashboards/x"} {
		expect(t, s.ask(target, "").StatusCode, "401")
	}
	expect(t, s.ask("POST /_console/login", `{"user": "admin", "password": "wrong"}`).at(), "401 : the user or the password is wrong")
}

func TestWhatEndsACookieSession(t *testing.T) {
	s := start(t, "", Config{})
	browser := s.as("")
	for name, end := range map[string]func(cookie string){
		"logout":   func(cookie string) { browser.ask("POST /_console/logout", "", "Cookie", cookie) },
		"password": func(string) { s.exec("ALTER USER password_user IDENTIFIED BY 'another password'") },
		"drop":     func(string) { s.exec("DROP USER drop_user"); s.addUser("drop_user") },
		"expiry": func(string) {
			s.cookies.mu.Lock()
			defer s.cookies.mu.Unlock()
			s.cookies.sessions[len(s.cookies.sessions)-1].expires = time.Now().Add(-time.Second)
		},
		"crowding": func(string) {
			for range maxCookiesOfUser {
				s.logIn("crowding_user")
			}
		},
	} {
		cookie := s.logIn(s.addUser(name + "_user").user)
		whoAmI := func(headers ...string) string {
			return browser.ask("POST /_console/query", queryBody("SELECT current_user()"), append(headers, "Cookie", cookie)...).at("result", "rows")
		}
		expect(t, whoAmI(), `[["`+name+`_user"]]`)
		expect(t, whoAmI("Sec-Fetch-Site", "same-site"), "403 : a request from another origin is refused")
		end(cookie)
		expect(t, whoAmI(), "401 : the session has ended; log in again")
	}
}

func TestConsoleResultsAreExactAndBounded(t *testing.T) {
	s := start(t, "", Config{})
	expect(t, s.console(map[string]any{"query": "SELECT 9007199254740993, 1.10, NULL, 'NULL'"}).at("result", "rows"), `[["9007199254740993","1.10",null,"NULL"]]`)
	for query, want := range map[string]string{
		"FROM range(10000)": "10000 false", "FROM range(10001)": "10000 true", "SELECT repeat('x', 3000000 + i) FROM range(5) t(i)": "3 true",
	} {
		var result consoleResult
		must(0, json.Unmarshal([]byte(s.console(map[string]any{"query": query, "max_rows": 1 << 30}).at("result")), &result))
		expect(t, fmt.Sprint(len(result.Rows), result.Truncated), want)
	}
	late := s.ask("POST /_console/query", jsonOf(map[string]any{"query": "SET timeout = '1s'; " + spinning, "allow": "script"})).text
	if !strings.HasPrefix(late, `{"progress":`) || !strings.Contains(late, "\n"+`{"error":`) || strings.Contains(late, `"result"`) {
		t.Errorf("a late error gave %s", late)
	}
}

// A shared dashboard's text runs as its viewer, who may be an admin.
func TestAChartCannotWrite(t *testing.T) {
	s := start(t, "", Config{})
	for _, request := range []map[string]any{
		{"query": "CREATE ROLE r"},
		{"query": "CREATE ROLE r; SELECT 1"},
		{"query": "CREATE VIEW v AS SELECT 1; CREATE ROLE r", "allow": "statement"},
		{"query": "FROM behind", "behind": map[string]any{"source": "CREATE ROLE r"}},
	} {
		expect(t, s.console(request).at(), "400 invalid:...")
	}
	s.exec("CREATE ROLE r")
}

func TestRowsBehind(t *testing.T) {
	s := start(t, "", Config{})
	s.addFile("t.csv", "k,v\na,1\na,2\na,3\nb,4\n")
	s.addFile("gaps.csv", "k,v\na,1\na,\n")
	s.exec("CREATE MATERIALIZED VIEW totals (k, n) AS SELECT k AS other, count(*) FROM t WHERE v > 1 GROUP BY 1")
	behind := func(s testServer, source, column, value string) string {
		a := s.console(map[string]any{
			"query": "SELECT * EXCLUDE (_key_1) FROM behind WHERE _key_1::VARCHAR = ? ORDER BY ALL", "parameters": []any{map[string]any{"value": value}},
			"behind": map[string]any{"source": source, "columns": []string{column}},
		})
		return fmt.Sprint(a.at("result", "rows"), a.at("result", "traced") == "true")
	}
	for _, c := range [][4]string{
		{"FROM t", "k", "b", `[["b","4"]]false`},
		{"FROM totals", "k", "a", `[["a","2"],["a","3"]]true`},
		{"FROM totals", "n", "2", `[["a","2"]]false`},
		{"SELECT upper(k) AS k, sum(v) FROM t GROUP BY ALL", "k", "B", `[["b","4"]]true`},
		{"source=t | where v < 3 | stats count() by k", "k", "a", `[["a","1"],["a","2"]]true`},
		{"source=gaps | stats bucket_nullable=false count() by v, k", "k", "a", `[["a","1"]]true`},
		{"source=gaps | stats count() by v, k", "k", "a", `[["a","1"],["a",null]]true`},
		{"source=t | stats count() as n by k | where n > 1", "k", "a", `[["3","a"]]false`},
		{"SELECT k, count(*) FROM t GROUP BY k HAVING count(*) > 1", "k", "a", `[["a","3"]]false`},
		{"SELECT k, count(*) FROM t GROUP BY k ORDER BY k LIMIT 1", "k", "a", `[["a","3"]]false`},
		{"SELECT k, count(*) FROM t GROUP BY ROLLUP (k)", "k", "a", `[["a","3"]]false`},
		{"SELECT k, row_number() OVER (ORDER BY k) AS r FROM t GROUP BY k", "r", "2", `[["b","2"]]false`},
	} {
		expect(t, behind(s, c[0], c[1], c[2]), c[3])
	}
	ann := s.addUser("ann")
	s.exec("GRANT SELECT ON totals TO ann")
	expect(t, behind(ann, "FROM totals", "k", "a"), `[["a","2"]]false`)
	expect(t, behind(ann, "SELECT k FROM t GROUP BY k", "k", "a"), "403 denied...")
}
