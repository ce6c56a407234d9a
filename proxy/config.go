package proxy

import (
	"cmp"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/lakesql/lakesql/proxy/internal/gate"
)

// What a Config's zero values stand for.
const (
	DefaultAddress        = "127.0.0.1:3307"
	DefaultMaxConnections = 1000
	DefaultMaxPacket      = 64 << 20
	DefaultMaxPrepared    = 16384
	DefaultLoginTimeout   = 10 * time.Second
	DefaultIdleTimeout    = 8 * time.Hour
	DefaultStallTimeout   = time.Minute
)

// Config describes a server. The zero Config is a safe one.
type Config struct {
	// Address is the host and port to listen on, unless Listener is set. The server closes the listener.
	Address  string
	Listener net.Listener
	// TLS, if set, is offered to all clients and required of those on other machines.
	TLS *tls.Config
	// AllowPlaintext lets clients on other machines connect without TLS.
	AllowPlaintext bool

	// MaxConnections limits the connections that are logged in. As many again may be logging in.
	MaxConnections int
	// MaxPacket limits the bytes of one command, and those of the parameters that a connection has sent ahead of their statements.
	MaxPacket int
	// MaxPrepared limits one connection's prepared statements.
	MaxPrepared int
	// LoginTimeout limits a whole login, and IdleTimeout the wait for a command.
	LoginTimeout, IdleTimeout time.Duration
	// StallTimeout ends a connection whose client stops halfway through sending a command or reading an answer.
	StallTimeout time.Duration

	// Logger may be nil. It gets no passwords and no SQL.
	Logger *slog.Logger
	// Passwords may be nil. Servers that share it count wrong passwords together.
	Passwords *Passwords
}

// ErrExposed is the error of a server that other machines could reach, but that has neither TLS nor AllowPlaintext.
var ErrExposed = gate.ErrExposed

// Passwords remembers the logins of one engine's servers: which passwords were right, and who has been guessing.
type Passwords = gate.Passwords

// NewPasswords returns one that knows nothing yet.
func NewPasswords() *Passwords { return gate.NewPasswords() }

func (c *Config) complete() error {
	if min(c.MaxConnections, c.MaxPacket, c.MaxPrepared) < 0 || min(c.LoginTimeout, c.IdleTimeout, c.StallTimeout) < 0 {
		return errors.New("a limit of the server is negative")
	}
	c.Address = cmp.Or(c.Address, DefaultAddress)
	c.MaxConnections = cmp.Or(c.MaxConnections, DefaultMaxConnections)
	c.MaxPacket = cmp.Or(c.MaxPacket, DefaultMaxPacket)
	c.MaxPrepared = cmp.Or(c.MaxPrepared, DefaultMaxPrepared)
	c.LoginTimeout = cmp.Or(c.LoginTimeout, DefaultLoginTimeout)
	c.IdleTimeout = cmp.Or(c.IdleTimeout, DefaultIdleTimeout)
	c.StallTimeout = cmp.Or(c.StallTimeout, DefaultStallTimeout)
	if c.Passwords == nil {
		c.Passwords = NewPasswords()
	}
	if c.Logger == nil {
		c.Logger = slog.New(slog.DiscardHandler)
	}
	return nil
}
