package httpapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/lakesql/lakesql/driver" // for its sources and formats
	"github.com/lakesql/lakesql/engine"
)

// All users of a test have this password.
const password = "the tests' own secret"

// spinning runs for longer than any test, without giving a row.
const spinning = "SELECT count(*) FROM range(1000000000000000) AS t(i) WHERE i % 2 = 2"

// testServer serves a lake until the test ends. Its methods act as user.
type testServer struct {
	*Server
	t          testing.TB
	lake, user string
	log        *logBuffer
	client     *http.Client
}

type logBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func start(t testing.TB, options string, config Config) testServer {
	t.Helper()
	return startIn(t, t.TempDir(), options, config)
}

func startIn(t testing.TB, lake, options string, config Config) testServer {
	t.Helper()
	s := testServer{t: t, lake: lake, user: "admin", log: &logBuffer{}, client: &http.Client{Transport: &http.Transport{}}}
	config.Address, config.Logger = "127.0.0.1:0", slog.New(slog.NewTextHandler(s.log, nil))
	engineConfig := must(engine.ParseDSN(lake + "?" + options))
	engineConfig.AdminPassword = password
	engineConfig.Clock = func() time.Time { return time.Date(2026, 3, 18, 14, 30, 15, 0, time.UTC) }
	e := must(engine.Open(engineConfig))
	s.Server = must(Listen(e, config))
	served := make(chan error, 1)
	go func() { served <- s.Serve() }()
	t.Cleanup(func() {
		s.client.CloseIdleConnections()
		_ = s.Shutdown(t.Context()) // that has ended, so what still runs is canceled
		if err := errors.Join(<-served, e.Close()); err != nil {
			t.Error(err)
		}
		s.log.Lock()
		defer s.log.Unlock()
		if log := s.log.String(); strings.Contains(log, "fault in lakesql") || strings.Contains(log, "panic") || strings.Contains(log, password) {
			t.Errorf("the log has a fault or a password:\n%s", log)
		}
	})
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s testServer) as(user string) testServer {
	s.user = user
	return s
}

func (s testServer) addFile(name, content string) string {
	path := filepath.Join(s.lake, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		s.t.Fatal(err)
	}
	return filepath.ToSlash(path)
}

// request takes a method and a path in one, and headers as names and values in turn.
func (s testServer) request(target, body string, headers ...string) *http.Request {
	method, path, _ := strings.Cut(target, " ")
	r := must(http.NewRequestWithContext(s.t.Context(), method, "http://"+s.Addr().String()+path, strings.NewReader(body)))
	if s.user != "" {
		r.SetBasicAuth(s.user, password)
	}
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	return r
}

type answer struct {
	*http.Response
	text string
	err  error
}

func (s testServer) do(r *http.Request) answer {
	response, err := s.client.Do(r)
	if err != nil {
		return answer{Response: &http.Response{}, err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response, string(body), err}
}

func (s testServer) ask(target, body string, headers ...string) answer {
	return s.do(s.request(target, body, headers...))
}

// at returns the compact JSON under a path of keys, or else the status, the code and the details of the error.
func (a answer) at(path ...string) string {
	if a.err != nil {
		return a.err.Error()
	} else if a.StatusCode >= http.StatusBadRequest {
		var body struct {
			Error struct{ Code, Details string }
		}
		_ = json.Unmarshal([]byte(a.text), &body)
		return fmt.Sprintf("%d %s: %s", a.StatusCode, body.Error.Code, body.Error.Details)
	}
	value := json.RawMessage(a.text)
	for _, key := range path {
		var object map[string]json.RawMessage
		_ = json.Unmarshal(value, &object)
		value = object[key]
	}
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil {
		return fmt.Sprintf("no %v in %s", path, a.text)
	}
	return compact.String()
}

func queryBody(text string) string { return string(appendJSON(nil, map[string]string{"query": text})) }

func (s testServer) sql(text string) string {
	return s.ask("POST /_plugins/_sql", queryBody(text)).at("datarows")
}

func (s testServer) exec(text string) {
	s.t.Helper()
	if got := s.sql(text); got != "[]" {
		s.t.Fatalf("%s: %s", text, got)
	}
}

func (s testServer) addUser(name string) testServer {
	s.t.Helper()
	s.exec(fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", name, strings.ReplaceAll(password, "'", "''")))
	return s.as(name)
}

// expect compares whole texts, unless want ends in "...".
func expect(t testing.TB, got any, want string) {
	t.Helper()
	text := fmt.Sprint(got)
	if start, partly := strings.CutSuffix(want, "..."); text != want && (!partly || !strings.HasPrefix(text, start)) {
		t.Errorf("got\n%.1500s\nwant\n%.1500s", text, want)
	}
}

// eventually waits for what another goroutine is bound to do.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never came to pass that", what)
		}
	}
}
