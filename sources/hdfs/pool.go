package hdfs

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// idleLimit is short because a client calls its NameNode every second for as long as it lives.
const idleLimit = 3 * time.Second

// dial is replaced in tests, to put a relay before a DataNode.
var dial = (&net.Dialer{Timeout: 10 * time.Second}).DialContext

// pool lends each request a client of its own. The library's calls take no context and
// wait for each other, so the only way to end one is to close its client's connections.
type pool struct {
	settings settings

	mu     sync.Mutex
	idle   []*session
	closed bool
	// failedAt has when each NameNode last broke a session. The library would always try the same one first.
	failedAt map[string]time.Time
}

// session is a client and its connections.
type session struct {
	pool    *pool
	cluster string
	client  *hdfs.Client
	life    context.Context // its end closes the connections
	end     context.CancelFunc

	// These belong to the borrower.
	detach func() bool
	broken bool

	namenode atomic.Pointer[string] // the one last dialled
	expiry   *time.Timer            // while idle
}

// borrow returns a session that ends with ctx unless it is released first, and the path that uri names.
func (p *pool) borrow(ctx context.Context, uri string) (_ *session, name string, _ error) {
	cluster, name, err := splitURI(uri)
	if err != nil {
		return nil, "", err
	}
	s := p.take(func(s *session) bool { return s.cluster == cluster })
	if s == nil {
		s = &session{pool: p, cluster: cluster}
		s.life, s.end = context.WithCancel(context.Background())
	}
	s.detach = context.AfterFunc(ctx, s.end)
	if s.client == nil {
		if err := s.connect(); err != nil {
			s.detach()
			s.end()
			return nil, "", err
		}
	}
	return s, name, nil
}

func (p *pool) take(wanted func(*session) bool) *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, s := range slices.Backward(p.idle) {
		if wanted(s) {
			p.idle = slices.Delete(p.idle, i, i+1)
			s.expiry.Stop()
			return s
		}
	}
	return nil
}

// dropIdle closes the idle sessions that are wanted.
func (p *pool) dropIdle(wanted func(*session) bool) {
	for s := p.take(wanted); s != nil; s = p.take(wanted) {
		s.close()
	}
}

func (p *pool) Close() error {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.dropIdle(func(*session) bool { return true })
	return nil
}

func (s *session) connect() error {
	options, err := s.pool.settings.optionsFor(s.cluster)
	if err != nil {
		return err
	}
	s.pool.mu.Lock()
	slices.SortStableFunc(options.Addresses, func(a, b string) int { return s.pool.failedAt[a].Compare(s.pool.failedAt[b]) })
	s.pool.mu.Unlock()
	options.DatanodeDialFunc = s.dial
	options.NamenodeDialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		s.namenode.Store(&address)
		return s.dial(ctx, network, address)
	}
	if s.client, err = hdfs.NewClient(options); err == nil {
		return nil
	}
	// The library keeps only the text of a cause.
	failure := sqlerr.New(sqlerr.IO, "HDFS: %s", err.Error())
	switch {
	case strings.Contains(failure.Message, "SASL") && !strings.Contains(failure.Message, errHungUp.Error()):
		failure.Code = sqlerr.Denied
	case !strings.Contains(failure.Message, "no such host"):
		return sources.Transient(failure)
	}
	return failure
}

func (s *session) release() {
	p := s.pool
	if s.detach() && !s.broken {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.closed {
			s.close()
			return
		}
		s.expiry = time.AfterFunc(idleLimit, func() { p.dropIdle(func(idle *session) bool { return idle == s }) })
		p.idle = append(p.idle, s)
		return
	}
	s.close()
	p.mu.Lock()
	p.failedAt[*s.namenode.Load()] = time.Now()
	p.mu.Unlock()
	// What broke this one may have broken them all, and each would use up an attempt.
	p.dropIdle(func(idle *session) bool { return idle.cluster == s.cluster })
}

func (s *session) close() {
	s.end()
	_ = s.client.Close() // its connections are closed already
}

func (s *session) dial(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := dial(s.life, network, address)
	if err != nil {
		return nil, err
	}
	return sessionConn{conn, context.AfterFunc(s.life, func() { _ = conn.Close() })}, nil
}

type sessionConn struct {
	net.Conn
	detach func() bool
}

var errHungUp = errors.New("the server closed the connection")

// Read hides io.EOF, which the library would take for the end of a block. Every message says how long it is.
func (c sessionConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if errors.Is(err, io.EOF) {
		err = errHungUp
	}
	return n, err
}

func (c sessionConn) Close() error {
	c.detach()
	return c.Conn.Close()
}
