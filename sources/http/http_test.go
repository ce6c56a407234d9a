package http_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/sqlerr"
)

// numbers returns a file of the same size for any value, too large to be fetched along with its footer.
func numbers(t *testing.T, value int64) []byte {
	type row struct {
		N       int64 `parquet:"n,plain"`
		Padding int64 `parquet:"padding,plain"`
	}
	rows := make([]row, 100_000)
	for i := range rows {
		rows[i].N = value
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, rows); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// abilities are what a server has.
type abilities struct {
	ranges, length, conditions bool
	validator                  string // "strong", "weak", "old stamp", "new stamp" or none
}

type server struct {
	*httptest.Server
	abilities
	mu         sync.Mutex
	data       []byte
	generation int
	requests   int
	// before runs under mu, and reports whether it has answered.
	before func(http.ResponseWriter, *http.Request) bool
}

func serve(t *testing.T, a abilities, data []byte) *server {
	s := &server{abilities: a, data: data}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

func (s *server) replace(data []byte) { s.data, s.generation = data, s.generation+1 }

func (s *server) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var data []byte
	var generation int
	var answered bool
	s.with(func() {
		s.requests++
		answered = s.before != nil && s.before(w, r)
		data, generation = s.data, s.generation
	})
	if answered {
		return
	}
	var stamp time.Time
	switch s.validator {
	case "strong":
		w.Header().Set("ETag", fmt.Sprintf(`"%d"`, generation))
	case "weak":
		w.Header().Set("ETag", `W/"same"`)
	case "old stamp":
		stamp = time.Unix(1e9+int64(generation), 0)
	case "new stamp":
		stamp = time.Now().Add(time.Second)
	}
	if !s.conditions {
		r.Header.Del("If-Match")
		r.Header.Del("If-Unmodified-Since")
	}
	if !s.ranges {
		r.Header.Del("Range")
	}
	if s.length {
		http.ServeContent(w, r, "", stamp, bytes.NewReader(data))
	} else {
		_, _ = w.Write(data)
	}
}

func open(t *testing.T, config driver.Config) *sql.DB {
	config.TempDir = t.TempDir()
	connector, err := driver.NewConnector(config)
	if err != nil {
		t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	t.Cleanup(func() {
		// Before Close, since a download lasts only as long as its statement.
		descriptors, _ := os.ReadDir("/proc/self/fd")
		for _, d := range descriptors {
			if target, _ := os.Readlink("/proc/self/fd/" + d.Name()); strings.HasPrefix(target, config.TempDir) {
				t.Errorf("%s is still open", target)
			}
		}
		if left, _ := os.ReadDir(config.TempDir); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
		db.Close()
	})
	return db
}

func average(t *testing.T, db *sql.DB, from string) (value float64, stats driver.Stats, err error) {
	ctx := driver.WithStats(t.Context(), func(s driver.Stats) { stats = s })
	err = db.QueryRowContext(ctx, "SELECT avg(n) FROM "+from).Scan(&value)
	return value, stats, err
}

func expect(t *testing.T, db *sql.DB, from string, want float64) driver.Stats {
	t.Helper()
	got, stats, err := average(t, db, from)
	if err != nil || got != want {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	return stats
}

var capable = abilities{ranges: true, length: true, conditions: true, validator: "strong"}

func TestEveryKindOfServer(t *testing.T) {
	ones, twos, threes := numbers(t, 1), numbers(t, 2), numbers(t, 3)
	for a, versioned := range map[abilities]bool{
		capable: true,
		{ranges: true, length: true, validator: "strong"}:                      true,
		{ranges: true, length: true, conditions: true, validator: "old stamp"}: true,
		{ranges: true, length: true, validator: "old stamp"}:                   true,
		{length: true, validator: "strong"}:                                    true,
		{ranges: true, length: true, validator: "weak"}:                        false,
		{ranges: true, length: true, validator: "new stamp"}:                   false,
		{ranges: true, length: true}:                                           false,
		{validator: "strong"}:                                                  false,
		{}:                                                                     false,
	} {
		t.Run(fmt.Sprintf("%+v", a), func(t *testing.T) {
			s, db := serve(t, a, ones), open(t, driver.Config{})
			from := "'" + s.URL + "/data?format=*/'"
			expect(t, db, from, 1)
			s.with(func() { s.requests = 0 })
			hit := expect(t, db, from, 1).Cache == "hit"
			s.with(func() {
				if hit != versioned || hit && s.requests != 1 {
					t.Errorf("a repeated query: hit=%v after %d requests", hit, s.requests)
				}
				s.replace(twos)
			})
			expect(t, db, from, 2)
			for turn := 2; turn <= 4; turn++ { // the file is replaced before each request in turn
				s.with(func() {
					s.requests = 0
					s.replace(ones)
					s.before = func(http.ResponseWriter, *http.Request) bool {
						if s.requests == turn {
							s.replace(threes)
						}
						return false
					}
				})
				got, _, err := average(t, db, from)
				s.with(func() {
					if want := map[bool]float64{false: 1, true: 3}[s.requests >= turn]; got != want || err != nil {
						t.Errorf("replaced at request %d of %d: got %v, %v", turn, s.requests, got, err)
					}
				})
			}
		})
	}
}

func TestRangesSpareUnreadColumns(t *testing.T) {
	data := numbers(t, 1)
	s := serve(t, capable, data)
	s.with(func() {
		s.before = func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Header.Get("Range") == "" {
				t.Error("the whole file was asked for")
			}
			return false
		}
	})
	if read := expect(t, open(t, driver.Config{}), "'"+s.URL+"/a.parquet'", 1).BytesRead; read > int64(len(data))*3/4 {
		t.Errorf("read %d of %d bytes for one column of two", read, len(data))
	}
}

func TestTextFormats(t *testing.T) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, _ = zipper.Write([]byte(`{"n": 1}` + "\n" + `{"n": 3}`))
	zipper.Close()
	for name, data := range map[string][]byte{"a.csv": []byte("n\n1\n3\n"), "export": []byte("n,m\n1,0\n3,0\n"), "a.jsonl.gz": zipped.Bytes()} {
		for _, a := range []abilities{capable, {}} {
			expect(t, open(t, driver.Config{}), "'"+serve(t, a, data).URL+"/"+name+"?day=1'", 2)
		}
	}
}

func TestQueryStringsTellFilesApart(t *testing.T) {
	s, db := serve(t, capable, nil), open(t, driver.Config{})
	files := map[string][]byte{"1": numbers(t, 1), "2": numbers(t, 2)}
	s.with(func() {
		s.before = func(_ http.ResponseWriter, r *http.Request) bool { s.data = files[r.URL.RawQuery]; return false }
	})
	expect(t, db, "'"+s.URL+"/a.parquet?1'", 1)
	expect(t, db, "'"+s.URL+"/a.parquet?2'", 2)
}

func TestADownloadKeepsToItsLimit(t *testing.T) {
	data := numbers(t, 1)
	limited := func(bytes int) *sql.DB {
		return open(t, driver.Config{Options: map[string]string{"max_download": fmt.Sprint(bytes)}})
	}
	endless := serve(t, abilities{}, nil)
	endless.before = func(w http.ResponseWriter, _ *http.Request) bool {
		for {
			if _, err := w.Write(data); err != nil {
				return true
			}
		}
	}
	for _, s := range []*server{endless, serve(t, abilities{}, data), serve(t, abilities{length: true, validator: "strong"}, data)} {
		from := "'" + s.URL + "/t.parquet'"
		if _, _, err := average(t, limited(len(data)-1), from); !sqlerr.Is(err, sqlerr.Limit) || !strings.Contains(err.Error(), "max_download") {
			t.Errorf("%+v: got %v", s.abilities, err)
		}
		if s != endless {
			expect(t, limited(len(data)), from, 1)
		}
	}
	expect(t, limited(10), "'"+serve(t, capable, data).URL+"/t.parquet'", 1) // ranges are no download
	if _, err := driver.NewConnector(driver.Config{Options: map[string]string{"max_download": "much"}}); !sqlerr.Is(err, sqlerr.Invalid) {
		t.Errorf("a limit that is no size gave %v", err)
	}
}

func TestFailuresAreRetried(t *testing.T) {
	for _, a := range []abilities{capable, {length: true, validator: "strong"}, {length: true}} {
		s := serve(t, a, numbers(t, 1))
		s.with(func() {
			s.before = func(w http.ResponseWriter, _ *http.Request) bool {
				if s.requests == 1 {
					w.WriteHeader(http.StatusServiceUnavailable)
				} else if s.requests == 2 && a.validator == "" || s.requests == 3 && a.validator != "" { // the body breaks off
					w.Header().Set("ETag", map[bool]string{true: `"0"`}[a.validator != ""])
					w.Header().Set("Content-Length", strconv.Itoa(len(s.data)))
					_, _ = w.Write(s.data[:100])
				} else {
					return false
				}
				return true
			}
		})
		expect(t, open(t, driver.Config{}), "'"+s.URL+"/a.parquet'", 1)
	}
}

func TestSecretsAreSentAndNeverShown(t *testing.T) {
	s := serve(t, capable, numbers(t, 1))
	var logged bytes.Buffer
	s.with(func() {
		s.before = func(w http.ResponseWriter, r *http.Request) bool {
			_, password, _ := r.BasicAuth()
			switch status, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/")); {
			case r.URL.Path == "/target" && r.Referer() == "":
				return false
			case password != "hunter2" || r.URL.Query().Get("token") != "hunter2" || s.requests == 1:
				w.WriteHeader(http.StatusServiceUnavailable)
			case err == nil:
				http.Error(w, r.URL.String(), status)
			case r.URL.Path == "/moved":
				http.Redirect(w, r, "/target", http.StatusFound)
			case r.URL.Path == "/loop":
				http.Redirect(w, r, r.URL.String(), http.StatusFound)
			case r.URL.Path == "/astray":
				w.Header().Set("Location", "/%zz?token=hunter2")
				w.WriteHeader(http.StatusFound)
			case r.URL.Path == "/damaged.parquet":
				_, _ = w.Write([]byte("PAR1 and no more"))
			default:
				return false
			}
			return true
		}
	})
	secret := func(path string) string {
		return strings.Replace(s.URL, "://", "://me:hunter2@", 1) + path + "?token=hunter2"
	}
	db := open(t, driver.Config{Location: secret("/numbers.parquet"), Logger: slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))})
	expect(t, db, "numbers", 1)
	expect(t, db, "'"+secret("/moved")+"'", 1)
	var name string
	if err := db.QueryRow("SELECT _file FROM numbers").Scan(&name); err != nil || name != s.URL+"/numbers.parquet" {
		t.Errorf("_file is %q, %v", name, err)
	}
	for _, url := range []string{secret("/export"), secret("/a.parquet") + "&sig=x/hunter2", secret("")} {
		if err := db.QueryRow("EXPLAIN FROM '" + url + "'").Scan(&name); err != nil || strings.Contains(name, "hunter2") {
			t.Errorf("the plan is %q, %v", name, err)
		}
	}
	for path, code := range map[string]sqlerr.Code{
		"/404": sqlerr.NotFound, "/403": sqlerr.Denied, "/400": sqlerr.IO, "/loop": sqlerr.IO, "/astray": sqlerr.IO, "/%zz": sqlerr.Invalid, "/damaged.parquet": sqlerr.BadData,
	} {
		if _, _, err := average(t, db, "'"+secret(path)+"'"); !sqlerr.Is(err, code) || !strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want the code %s", path, err, code)
		}
	}
	if !strings.Contains(logged.String(), "retrying") || strings.Contains(logged.String(), "hunter2") {
		t.Errorf("the log has %s", &logged)
	}
}

func TestConfine(t *testing.T) {
	s := serve(t, capable, numbers(t, 1))
	db := open(t, driver.Config{Location: s.URL + "/open", Confine: true})
	expect(t, db, "'a.parquet'", 1)
	for _, path := range []string{"/a", "/opener/a", "/open/../a", "/open/%2e%2e/a", "/open/..%2fa", `/open/..\a`, "/open/%252e%252e/a"} {
		if _, _, err := average(t, db, "'"+s.URL+path+"'"); !sqlerr.Is(err, sqlerr.Denied) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestUntrustedCertificateIsRefused(t *testing.T) {
	s := httptest.NewUnstartedServer(http.NotFoundHandler())
	s.Config.ErrorLog = log.New(&bytes.Buffer{}, "", 0)
	s.StartTLS()
	defer s.Close()
	if _, _, err := average(t, open(t, driver.Config{}), "'"+s.URL+"/a'"); !sqlerr.Is(err, sqlerr.IO) || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("got %v", err)
	}
}
