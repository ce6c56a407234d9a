package httpapi

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/lakesql/lakesql/engine"
)

// maxPublicBody is all that a stranger can make the server hold.
const maxPublicBody = 64 << 10

// call is one request and its answer. It is the answer's http.ResponseWriter.
type call struct {
	server  *Server
	request *http.Request
	writer  http.ResponseWriter
	control *http.ResponseController
	// ctx ends if the client hangs up, or by KILL.
	ctx    context.Context
	cancel context.CancelFunc
	// body has been read whole before the route runs.
	body []byte
	// session has the rights of the request's user. It is nil on a public route.
	session *engine.Session
	// status is 0 until the answer has begun.
	status int
}

// route answers a call. Its error becomes the answer or, if that has begun, breaks it off.
type route func(*call) error

// public makes a handler of a route that needs no login, and so must not use the engine's data.
func (s *Server) public(serve route) http.Handler {
	return s.handler(true, func(c *call) error {
		if err := c.readBody(maxPublicBody); err != nil {
			return err
		}
		return serve(c)
	})
}

// private makes a handler of a route that runs in a session of the request's user.
func (s *Server) private(serve route) http.Handler {
	return s.handler(false, func(c *call) error {
		credential, err := c.logIn()
		if err != nil {
			return err
		}
		select {
		case s.places <- struct{}{}:
			defer func() { <-s.places }()
		default:
			return refuse(http.StatusTooManyRequests, "too many requests at once; the server allows %d (--max-connections)", s.config.MaxRequests)
		}
		if err := c.readBody(s.config.MaxBody); err != nil {
			return err
		}
		if c.session, err = s.engine.Connect(c.ctx, engine.Client{Credential: credential, Address: c.request.RemoteAddr, Disconnect: c.cancel}); err != nil {
			return err
		}
		defer c.session.Close()
		return serve(c)
	})
}

func (s *Server) handler(public bool, serve route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.serving.TryRLock() {
			panic(http.ErrAbortHandler)
		}
		defer s.serving.RUnlock()
		c := &call{server: s, request: r, writer: w, control: http.NewResponseController(w)}
		c.ctx, c.cancel = context.WithCancel(r.Context())
		defer c.cancel()
		defer func(started time.Time) { s.metrics.observe(r.Pattern, c.status, time.Since(started)) }(time.Now())
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		// net/http reads what is left of a refused body, which must not take for ever.
		_ = c.control.SetReadDeadline(time.Now().Add(s.config.LoginTimeout + s.config.StallTimeout))
		err := c.checkOrigin(public)
		if err == nil {
			err = serve(c)
		}
		if err != nil {
			c.fail(err)
		}
		_ = c.control.SetWriteDeadline(time.Now().Add(s.config.StallTimeout)) // for what net/http has buffered
	})
}

// safetyHeaders keep an answer out of caches and other sites' pages, and keep a browser from running what is in it. A route may replace them.
var safetyHeaders = map[string]string{
	"Cache-Control":                "no-store",
	"Content-Security-Policy":      "default-src 'none'; frame-ancestors 'none'",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
}

func (c *call) peer() net.Addr { return c.ctx.Value(peerKey{}).(net.Addr) }

func (c *call) logger() *slog.Logger {
	return c.server.config.Logger.With("address", c.request.RemoteAddr, "route", c.request.Pattern)
}

func (c *call) Header() http.Header { return c.writer.Header() }

func (c *call) WriteHeader(status int) {
	c.status = status
	c.writer.WriteHeader(status)
}

// Write fails if the client stops reading. No deadline stays behind, since the next rows may be long in coming.
func (c *call) Write(p []byte) (written int, err error) {
	const piece = 256 << 10
	c.status = cmp.Or(c.status, http.StatusOK)
	for n := 0; written < len(p) && err == nil; written += n {
		_ = c.control.SetWriteDeadline(time.Now().Add(c.server.config.StallTimeout)) // it fails only if the write will
		if n, err = c.writer.Write(p[written:min(written+piece, len(p))]); err == nil {
			err = c.control.Flush()
		}
	}
	_ = c.control.SetWriteDeadline(time.Time{})
	return written, err
}

const jsonType = "application/json; charset=UTF-8"

// send gives a whole answer.
func (c *call) send(status int, contentType string, body []byte) error {
	c.Header().Set("Content-Type", contentType)
	c.Header().Set("Content-Length", strconv.Itoa(len(body)))
	c.WriteHeader(status)
	_, err := c.Write(body)
	return err
}

func (c *call) sendJSON(status int, value any) (err error) {
	var body []byte
	if query := c.request.URL.Query(); query.Has("pretty") && query.Get("pretty") != "false" {
		body, err = json.MarshalIndent(value, "", "  ")
	} else {
		body, err = json.Marshal(value)
	}
	if err != nil {
		return err
	}
	return c.send(status, jsonType, append(body, '\n'))
}
