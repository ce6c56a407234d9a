package storetest_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lakesql/lakesql/internal/relay"
	"github.com/lakesql/lakesql/sources/internal/pace"
	"github.com/lakesql/lakesql/sqlerr"
)

var faults = map[string]relay.Fault{"429": relay.Status(429), "500": relay.Status(500), "503": relay.Status(503), "reset": relay.ResetMidBody}

func (l *lake) wantFailure(query, naming string) {
	l.Helper()
	if got, err := l.ask(query); err == nil || !strings.Contains(err.Error(), naming) {
		l.Errorf("got %q, %v; want an error that names %s", got, err, naming)
	}
}

func impatient(t *testing.T) {
	usual := pace.StallLimit
	pace.StallLimit = 400 * time.Millisecond
	t.Cleanup(func() { pace.StallLimit = usual })
}

// firstTries applies a fault to each distinct request twice, and then lets it through.
func firstTries(fault relay.Fault, injected *atomic.Int64) relay.Fault {
	tries := make(chan map[string]int, 1)
	tries <- map[string]int{}
	return relay.When(func(r *http.Request) bool {
		counts, request := <-tries, r.Method+r.URL.String()
		defer func() { tries <- counts }()
		counts[request]++
		return counts[request] <= 2 && injected.Add(1) > 0
	}, fault)
}

func eachWebServer(t *testing.T, test func(*testing.T, *server)) {
	for name, start := range servers {
		if name != "HDFS" {
			t.Run(name, func(t *testing.T) { test(t, start(t)) })
		}
	}
}

func TestPassingFaults(t *testing.T) {
	eachWebServer(t, func(t *testing.T, s *server) {
		query := s.fill()
		for name, fault := range faults {
			t.Run(name, func(t *testing.T) {
				var injected atomic.Int64
				s.inject(firstTries(fault, &injected))
				if s.open(t, "off").want(query, total); injected.Load() < 4*days {
					t.Errorf("only %d requests failed", injected.Load())
				}
			})
		}
	})
}

func TestLastingFaults(t *testing.T) {
	eachWebServer(t, func(t *testing.T, s *server) {
		query, l := s.fill(), s.open(t, "off")
		for _, fault := range faults {
			s.inject(relay.When(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "day=8/a.csv") }, fault))
			// A reset may be outlasted, since each attempt brings half of what is missing.
			if got, err := l.ask(query); got != total && (err == nil || !strings.Contains(err.Error(), "day=8/a.csv")) {
				t.Errorf("got %q, %v", got, err)
			}
			if s.paging != nil {
				s.inject(relay.When(func(r *http.Request) bool { return r.URL.Query().Has(s.paging.token) }, fault))
				l.wantFailure(query, s.Folder)
			}
		}
		s.http.Close()
		l.wantFailure(query, "/lake")
	})
}

func TestStalls(t *testing.T) {
	impatient(t)
	eachWebServer(t, func(t *testing.T, s *server) {
		query := s.fill()
		var injected atomic.Int64
		stall := func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			injected.Add(1)
			relay.StallMidBody(w, r, next)
		}
		first, read := relay.Between(1, 1, stall), relay.Between(1, 1, stall)
		s.inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if strings.HasSuffix(r.URL.Path, "day=8/a.csv") && r.Header.Get("Range") != "bytes=0-0" {
				read(w, r, next)
			} else {
				first(w, r, next)
			}
		})
		if s.open(t, "off").want(query, total); injected.Load() != 2 {
			t.Errorf("%d requests stalled, not 2", injected.Load())
		}
	})
}

func TestOddPages(t *testing.T) {
	eachWebServer(t, func(t *testing.T, s *server) {
		if s.paging == nil {
			t.Skip("the source has no listings")
		}
		query, l := s.fill(), s.open(t, "off")
		var injected atomic.Int64
		// An empty page comes before each real one, and its token carries the real one's.
		s.inject(relay.When(s.isListing, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			parameters := r.URL.Query()
			token, resumed := strings.CutPrefix(parameters.Get(s.paging.token), "again")
			if !resumed {
				injected.Add(1)
				_, _ = io.WriteString(w, strings.Replace(s.paging.emptyPage, "again", "again"+token, 1))
				return
			} else if parameters.Del(s.paging.token); token != "" {
				parameters.Set(s.paging.token, token)
			}
			r.URL.RawQuery = parameters.Encode()
			next.ServeHTTP(w, r)
		}))
		l.want(query, total)
		l.want("SELECT count(*) FROM 'events' WHERE day = 9", "1000")
		if l.want("SELECT count(*) FROM 'events/*/a.csv'", "4500"); injected.Load() == 0 {
			t.Error("no page was empty")
		}
		for name, change := range map[string]func(page []byte) []byte{
			"endless":   func([]byte) []byte { return []byte(s.paging.emptyPage) },
			"cut short": func(page []byte) []byte { return page[:len(page)/2] },
			"blank":     func([]byte) []byte { return nil },
			"foreign":   func([]byte) []byte { return []byte("<html><body>Sign in</body></html>") },
		} {
			t.Run(name, func(t *testing.T) {
				isLater := func(r *http.Request) bool { return r.URL.Query().Has(s.paging.token) }
				s.inject(relay.When(isLater, relay.Rewrite(func(_ *http.Request, page []byte) []byte { return change(page) })))
				s.open(t, "off").wantFailure(query, s.Folder)
			})
		}
	})
}

func TestMissingBucket(t *testing.T) {
	eachWebServer(t, func(t *testing.T, s *server) {
		if s.paging != nil {
			s.inject(relay.Status(http.StatusNotFound))
			s.open(t, "off").wantFailure("FROM events", "does not exist")
		}
	})
}

func TestNameNodeFaults(t *testing.T) {
	impatient(t)
	s := newHDFS(t)
	query := s.fill()
	for _, ending := range []relay.Ending{relay.Reset, relay.CleanClose, relay.Stall} {
		for _, after := range []int{0, 150, 700} {
			t.Run(fmt.Sprint(ending, " after ", after), func(t *testing.T) {
				s.tcp.Inject(&relay.Cut{Ending: ending, After: after, Times: 1})
				if s.open(t, "off").want(query, total); s.tcp.Cuts() == 0 {
					t.Error("no connection was cut")
				}
			})
		}
		if ending != relay.Stall {
			s.tcp.Inject(&relay.Cut{Ending: ending, After: 400})
			s.open(t, "off").wantFailure(query, s.Folder)
		}
	}
}

// wantDenied expects a refusal that is not retried.
func (l *lake) wantDenied(query string, requests func() int) {
	l.Helper()
	if _, err := l.ask(query); !sqlerr.Is(err, sqlerr.Denied) || strings.Contains(err.Error(), "several attempts") || requests() > 4 {
		l.Errorf("got %v after %d requests; want the code Denied at once", err, requests())
	}
}
