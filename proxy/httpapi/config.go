package httpapi

import (
	"cmp"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/lakesql/lakesql/proxy"
)

// What a Config's zero values stand for. The other limits have the defaults of package proxy.
const (
	DefaultAddress = "127.0.0.1:8307"
	DefaultMaxBody = 16 << 20
)

// Config describes a server. The zero Config is a safe one.
type Config struct {
	// Address is the host and port to listen on, unless Listener is set. The server closes the listener.
	Address  string
	Listener net.Listener
	// TLS, if set, is required of all clients.
	TLS *tls.Config
	// AllowPlaintext lets a server without TLS listen where other machines can connect.
	AllowPlaintext bool
	// Hosts are the names by which a server without TLS may be addressed, besides localhost, IP addresses and the one in Address.
	Hosts []string

	// MaxRequests limits the requests that are logged in and not yet answered.
	MaxRequests int
	// MaxBody limits the bytes of a request's body, before and after it is decompressed.
	MaxBody int
	// LoginTimeout limits the wait for a request's headers, and again the check of its password.
	LoginTimeout time.Duration
	// StallTimeout limits the wait for a request's body, and for a client that stops reading an answer.
	StallTimeout time.Duration

	// Logger may be nil. It gets no passwords and no queries.
	Logger *slog.Logger
	// Passwords may be nil. Servers that share it count wrong passwords together.
	Passwords *proxy.Passwords
}

func (c *Config) complete() error {
	if min(c.MaxRequests, c.MaxBody) < 0 || min(c.LoginTimeout, c.StallTimeout) < 0 {
		return errors.New("a limit of the server is negative")
	}
	c.Address = cmp.Or(c.Address, DefaultAddress)
	c.MaxRequests = cmp.Or(c.MaxRequests, proxy.DefaultMaxConnections)
	c.MaxBody = cmp.Or(c.MaxBody, DefaultMaxBody)
	c.LoginTimeout = cmp.Or(c.LoginTimeout, proxy.DefaultLoginTimeout)
	c.StallTimeout = cmp.Or(c.StallTimeout, proxy.DefaultStallTimeout)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	if c.Passwords == nil {
		c.Passwords = proxy.NewPasswords()
	}
	return nil
}
