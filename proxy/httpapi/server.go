// Package httpapi serves an engine over HTTP: SQL, PPL and searches in OpenSearch's shapes, streamed results and metrics.
//
//	server, err := httpapi.Listen(e, httpapi.Config{})
//	go server.Serve()
//	...
//	err = server.Shutdown(ctx)
//
// Each request runs in a session of its own, with the rights of its user. docs/http.md describes what clients see.
package httpapi

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/proxy/internal/gate"
)

const (
	maxHeaderBytes = 64 << 10
	idleTimeout    = 2 * time.Minute
)

// Server answers requests for one engine. It is safe for concurrent use.
type Server struct {
	engine   *engine.Engine
	config   Config
	listener net.Listener
	http     http.Server
	// fixed has the routes with a path of their own. All other requests go on to tables, whose paths start with a table's name.
	fixed, tables http.ServeMux
	logins        []loginMethod
	cookies       cookieJar
	metrics       *metrics
	// places has an element for each request that is logged in.
	places chan struct{}
	// serving is held for reading by each request, and for good by Shutdown.
	serving  sync.RWMutex
	finished sync.Once
	cancel   context.CancelFunc
}

type peerKey struct{}

// Listen opens the server's port. Clients are answered once Serve runs.
func Listen(e *engine.Engine, config Config) (*Server, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	listener, err := gate.Listen(config.Address, config.Listener, config.TLS != nil || config.AllowPlaintext)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{engine: e, config: config, listener: listener, metrics: newMetrics(), places: make(chan struct{}, config.MaxRequests), cancel: cancel}
	s.http = http.Server{
		Handler: &s.fixed, TLSConfig: config.TLS.Clone(), ErrorLog: slog.NewLogLogger(config.Logger.Handler(), slog.LevelWarn),
		ReadHeaderTimeout: config.LoginTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		DisableGeneralOptionsHandler: true,
		BaseContext:                  func(net.Listener) context.Context { return ctx },
		ConnContext: func(ctx context.Context, c net.Conn) context.Context {
			return context.WithValue(ctx, peerKey{}, c.RemoteAddr())
		},
	}
	s.addRoutes()
	return s, nil
}

// Addr returns the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Serve accepts connections. It returns nil as soon as Shutdown is called, or an error if someone else closes the listener.
func (s *Server) Serve() (err error) {
	if s.config.TLS != nil {
		err = s.http.ServeTLS(s.listener, "", "")
	} else {
		err = s.http.Serve(s.listener)
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// Shutdown closes the port and the idle connections, and lets running requests finish. If ctx ends first,
// it cancels what still runs and returns ctx's error. Either way, no request uses the engine after it returns.
func (s *Server) Shutdown(ctx context.Context) error {
	err := s.http.Shutdown(ctx)
	s.http.Close()
	s.listener.Close() // in case Serve never ran
	s.cancel()
	s.finished.Do(s.serving.Lock)
	return err
}
