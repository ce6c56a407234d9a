// Package relay stands between a client and a test server on loopback, and injects faults. It is for tests and benchmarks only.
package relay

import (
	"bytes"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"
)

// Fault handles one request in the relay's place. It may call on the server through next.
type Fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

// HTTP relays requests unchanged, Host header included, so signatures stay valid.
type HTTP struct {
	// URL is http://127.0.0.1:port.
	URL string

	target    *url.URL
	server    *httptest.Server
	transport *http.Transport
	fault     atomic.Pointer[Fault]
	requests  atomic.Int64
}

// NewHTTP starts a relay to the scheme and host of target. It panics if it cannot.
func NewHTTP(target string) *HTTP {
	parsed, err := url.Parse(target)
	if err != nil {
		panic(err)
	}
	h := &HTTP{target: parsed, transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 256}}
	h.Inject(nil)
	h.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.requests.Add(1)
		(*h.fault.Load())(w, r, http.HandlerFunc(h.forward))
	}))
	h.URL = h.server.URL
	return h
}

// Inject applies a fault to all later requests. Nil lets them through.
func (h *HTTP) Inject(fault Fault) {
	if fault == nil {
		fault = Delay(0)
	}
	h.fault.Store(&fault)
}

// Requests counts those received so far.
func (h *HTTP) Requests() int { return int(h.requests.Load()) }

// Close ends the relay and its connections, stalled ones included.
func (h *HTTP) Close() {
	h.server.CloseClientConnections()
	h.server.Close()
	h.transport.CloseIdleConnections()
}

func (h *HTTP) forward(w http.ResponseWriter, r *http.Request) {
	out := r.Clone(r.Context())
	out.RequestURI, out.URL.Scheme, out.URL.Host = "", h.target.Scheme, h.target.Host
	response, err := h.transport.RoundTrip(out)
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.StatusCode)
	if _, err := io.Copy(w, response.Body); err != nil {
		panic(http.ErrAbortHandler)
	}
}

// When applies a fault to the requests that match.
func When(matches func(*http.Request) bool, fault Fault) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matches(r) {
			fault(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

// Between applies a fault to the requests numbered first to last, counting from 1 those that reach it.
func Between(first, last int, fault Fault) Fault {
	var seen atomic.Int64
	return When(func(*http.Request) bool { n := int(seen.Add(1)); return first <= n && n <= last }, fault)
}

// Status answers with a code and no body.
func Status(code int) Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(code) }
}

// Delay adds latency.
func Delay(d time.Duration) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		time.Sleep(d)
		next.ServeHTTP(w, r)
	}
}

// Rewrite changes the body of the server's answer.
func Rewrite(change func(r *http.Request, body []byte) []byte) Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		answer := record(r, next)
		body := change(r, answer.Body.Bytes())
		maps.Copy(w.Header(), answer.Header())
		if !bytes.Equal(body, answer.Body.Bytes()) {
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		}
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body)
	}
}

// ResetMidBody sends half of the answer's body and then resets the connection. An answer without a body is lost whole.
func ResetMidBody(w http.ResponseWriter, r *http.Request, next http.Handler) {
	sendHalf(w, r, next)
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	reset(conn)
}

// StallMidBody sends half of the answer's body, or nothing if it has none, and then waits for the client to give up.
func StallMidBody(w http.ResponseWriter, r *http.Request, next http.Handler) {
	sendHalf(w, r, next)
	<-r.Context().Done()
	panic(http.ErrAbortHandler)
}

func record(r *http.Request, next http.Handler) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, r)
	return answer
}

func sendHalf(w http.ResponseWriter, r *http.Request, next http.Handler) {
	answer := record(r, next)
	if body := answer.Body.Bytes(); len(body) > 0 {
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(body[:len(body)/2])
		_ = http.NewResponseController(w).Flush()
	}
}

func reset(conn net.Conn) {
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}
