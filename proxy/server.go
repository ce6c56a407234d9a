// Package proxy serves an engine over the MySQL protocol, so that BI tools and MySQL's drivers can query a lake.
//
//	e, err := engine.Open(engine.Config{Location: "lake", AdminPassword: password})
//	server, err := proxy.Listen(e, proxy.Config{})
//	go server.Serve()
//	...
//	err = server.Shutdown(ctx)
//
// Users, rights and all SQL are the engine's. docs/proxy.md describes what clients see.
package proxy

import (
	"container/list"
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/proxy/internal/gate"
)

// Server accepts connections for one engine. It is safe for concurrent use.
type Server struct {
	engine   *engine.Engine
	config   Config
	listener net.Listener
	// key lets a client without TLS encrypt its password.
	key       func() (*rsa.PrivateKey, error)
	started   time.Time
	questions atomic.Int64
	draining  atomic.Bool
	running   sync.WaitGroup

	mu    sync.Mutex
	conns map[uint32]*conn
	// arriving holds the connections that have yet to log in, oldest first.
	arriving list.List
	loggedIn int
}

// Listen opens the server's port. Clients are answered once Serve runs.
func Listen(e *engine.Engine, config Config) (*Server, error) {
	if err := config.complete(); err != nil {
		return nil, err
	}
	listener, err := gate.Listen(config.Address, config.Listener, config.TLS != nil || config.AllowPlaintext)
	if err != nil {
		return nil, err
	}
	return &Server{engine: e, config: config, listener: listener, key: sync.OnceValues(newKey), started: time.Now(), conns: map[uint32]*conn{}}, nil
}

// Addr returns the address that the server listens on.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Serve accepts connections. It returns nil as soon as Shutdown is called, or an error if someone else closes the listener.
func (s *Server) Serve() error {
	for pause := time.Duration(0); ; {
		socket, err := s.listener.Accept()
		switch {
		case err == nil:
			pause = 0
			s.start(socket)
		case s.draining.Load():
			return nil //nolint:nilerr // Shutdown closed the listener
		case errors.Is(err, net.ErrClosed):
			return err
		default: // such as running out of file descriptors, which passes
			pause = min(max(2*pause, 5*time.Millisecond), time.Second)
			s.config.Logger.Error("cannot accept a connection", "error", err)
			time.Sleep(pause)
		}
	}
}

// Shutdown closes the port and the idle connections, and lets each other connection finish its command. If ctx ends first,
// it cancels what still runs and returns ctx's error. Either way, no connection uses the engine after it returns.
func (s *Server) Shutdown(ctx context.Context) error {
	s.draining.Store(true)
	s.listener.Close()
	s.each((*conn).abortIfIdle)
	stop := context.AfterFunc(ctx, func() { s.each((*conn).abort) })
	if s.running.Wait(); !stop() {
		return ctx.Err()
	}
	return nil
}

func (s *Server) each(do func(*conn)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.conns {
		do(c)
	}
}

// lastID is shared by all servers, because those of one engine must not give two connections one number.
var lastID atomic.Uint32

const idMask = 1<<30 - 1 // the engine's own sessions have the numbers above

func (s *Server) start(socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.draining.Load() {
		socket.Close()
		return
	}
	// The oldest gives way, so that peers who never log in cannot keep out those who do.
	if s.arriving.Len() >= s.config.MaxConnections {
		oldest := s.arriving.Remove(s.arriving.Front()).(*conn)
		oldest.abort()
	}
	var id uint32
	for id == 0 || s.conns[id] != nil {
		id = lastID.Add(1) & idMask
	}
	c := newConn(s, socket, id)
	s.conns[id], c.arrival = c, s.arriving.PushBack(c)
	s.running.Go(func() {
		defer s.forget(c)
		c.serve()
	})
}

// admit gives a connection that has proved its password one of the places.
func (s *Server) admit(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.admitted {
		return nil
	} else if s.loggedIn >= s.config.MaxConnections {
		return refusal(mysql.ER_CON_COUNT_ERROR, "too many connections; the server allows %d (--max-connections)", s.config.MaxConnections)
	}
	s.arriving.Remove(c.arrival)
	s.loggedIn, c.admitted = s.loggedIn+1, true
	return nil
}

func (s *Server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.id)
	if s.arriving.Remove(c.arrival); c.admitted {
		s.loggedIn--
	}
}

// statistics has the layout that the mysql shell takes apart.
func (s *Server) statistics() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	uptime, questions := time.Since(s.started).Seconds(), s.questions.Load()
	return fmt.Sprintf("Uptime: %d  Threads: %d  Questions: %d  Queries per second avg: %.3f", int64(uptime), s.loggedIn, questions, float64(questions)/max(uptime, 1))
}
