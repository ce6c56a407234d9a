package relay

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

const text = "0123456789"

func serve(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }))
	t.Cleanup(server.Close)
	return server
}

// outcome is the status and body, or "broken".
func outcome(url string, patience time.Duration) string {
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(url)
	if err != nil {
		return "broken"
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "broken"
	}
	return response.Status[:3] + " " + string(body)
}

func TestHTTP(t *testing.T) {
	h := NewHTTP(serve(t).URL)
	defer h.Close()
	double := Rewrite(func(_ *http.Request, body []byte) []byte { return bytes.Repeat(body, 2) })
	for want, fault := range map[string]Fault{"503 ": Status(503), "broken": ResetMidBody, "200 " + text + text: double} {
		h.Inject(Between(2, 2, fault))
		for i, want := range []string{"200 " + text, want, "200 " + text} {
			if got := outcome(h.URL, time.Minute); got != want {
				t.Errorf("request %d gave %q, not %q", i+1, got, want)
			}
		}
	}
	if h.Requests() != 9 {
		t.Errorf("%d requests were counted, not 9", h.Requests())
	}
	h.Inject(StallMidBody)
	if got := outcome(h.URL, 100*time.Millisecond); got != "broken" {
		t.Errorf("a stall gave %q", got)
	}
}

func TestTCP(t *testing.T) {
	r := NewTCP(strings.TrimPrefix(serve(t).URL, "http://"))
	defer r.Close()
	for ending, patience := range map[Ending]time.Duration{Reset: time.Minute, CleanClose: time.Minute, Stall: time.Second} {
		r.Inject(&Cut{Ending: ending, After: 20, Times: 1})
		first, second := outcome("http://"+r.Addr, patience), outcome("http://"+r.Addr, time.Minute)
		if first != "broken" || second != "200 "+text || r.Cuts() != 1 {
			t.Errorf("ending %d gave %q and then %q, with %d cuts", ending, first, second, r.Cuts())
		}
	}
	if r.Connections() != 6 {
		t.Errorf("%d connections were counted, not 6", r.Connections())
	}
}
