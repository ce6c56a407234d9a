package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"time"

	"github.com/spf13/pflag"

	"github.com/lakesql/lakesql/proxy"
	"github.com/lakesql/lakesql/proxy/httpapi"
)

const serveUsage = `lakesql serve answers MySQL's clients and BI tools, and SQL, PPL and searches over HTTP.

Usage:
  lakesql serve [flags]

The user admin has the password in LAKESQL_PASSWORD, or else a random one that is printed at the start.

Flags:
`

// serveCall is what the arguments of serve ask for.
type serveCall struct {
	dsn       string
	initFiles []string
	server    proxy.Config
	// web has no Address if HTTP is off. webAsked says that its address is not the default.
	web          httpapi.Config
	webAsked     bool
	drainTimeout time.Duration
	help         string // set if it was asked for
}

func parseServeCall(args []string) (c serveCall, err error) {
	flags, s := pflag.NewFlagSet("lakesql serve", pflag.ContinueOnError), &c.server
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	flags.StringVar(&c.dsn, "dsn", "", "the `DSN`, [location][?option=value&...] (default: the working directory)")
	flags.StringArrayVar(&c.initFiles, "init", nil, "run the declarations in `FILE` first; may be repeated")
	flags.StringVar(&s.Address, "mysql", proxy.DefaultAddress, "listen for MySQL's clients on `HOST:PORT`")
	flags.StringVar(&c.web.Address, "http", httpapi.DefaultAddress, "listen for HTTP on `HOST:PORT`, or off; the default is given up if it is taken")
	flags.StringArrayVar(&c.web.Hosts, "http-host", nil, "without TLS, answer requests for the host `NAME` too; may be repeated")
	certFile := flags.String("tls-cert", "", "offer TLS with the certificate chain in the PEM `FILE`, and require it of other machines")
	keyFile := flags.String("tls-key", "", "the certificate's key, in a PEM `FILE`")
	flags.BoolVar(&s.AllowPlaintext, "allow-plaintext", false, "let other machines connect without TLS")
	flags.IntVar(&s.MaxConnections, "max-connections", proxy.DefaultMaxConnections, "allow `N` connections, and as many HTTP requests at once")
	packetMiB := flags.Int("max-packet", proxy.DefaultMaxPacket>>20, "allow commands of `N` MiB")
	bodyMiB := flags.Int("max-body", httpapi.DefaultMaxBody>>20, "allow HTTP requests of `N` MiB")
	flags.IntVar(&s.MaxPrepared, "max-prepared", proxy.DefaultMaxPrepared, "allow each connection `N` prepared statements")
	flags.DurationVar(&s.LoginTimeout, "login-timeout", proxy.DefaultLoginTimeout, "close a connection that has not logged in after this `TIME`")
	flags.DurationVar(&s.IdleTimeout, "idle-timeout", proxy.DefaultIdleTimeout, "close a connection that sends no command for this `TIME`")
	flags.DurationVar(&s.StallTimeout, "stall-timeout", proxy.DefaultStallTimeout, "close a connection that stops reading, or stops within a command, for this `TIME`")
	flags.DurationVar(&c.drainTimeout, "drain-timeout", 25*time.Second, "give running statements this `TIME` to end after SIGTERM")
	logFormat := flags.String("log-format", "text", "the `FORMAT` of the log on standard error: text or json")
	logLevel := flags.String("log-level", "info", "the least `LEVEL` to log: debug, info, warn or error")
	help := flags.BoolP("help", "h", false, "show this text")
	switch err := flags.Parse(args); {
	case err != nil:
		return c, err
	case *help:
		c.help = serveUsage + flags.FlagUsages()
		return c, nil
	case flags.NArg() > 0: // it may be a DSN, so it is not repeated
		return c, errors.New("serve takes only flags; a location goes after --dsn")
	case min(s.MaxConnections, s.MaxPrepared) < 1 || min(s.LoginTimeout, s.IdleTimeout, s.StallTimeout, c.drainTimeout) <= 0:
		return c, errors.New("each limit and timeout must be above 0")
	case *packetMiB < 1 || *packetMiB > 1024:
		return c, errors.New("--max-packet takes a number of MiB from 1 to 1024")
	case *bodyMiB < 1 || *bodyMiB > 1024:
		return c, errors.New("--max-body takes a number of MiB from 1 to 1024")
	}
	s.MaxPacket, c.web.MaxBody, c.webAsked = *packetMiB<<20, *bodyMiB<<20, flags.Changed("http")
	if c.web.Address == "off" {
		c.web.Address = ""
	} else if _, _, err := net.SplitHostPort(c.web.Address); err != nil {
		return c, fmt.Errorf("--http takes a host and a port, such as %s, or off", httpapi.DefaultAddress)
	}
	if _, _, err := net.SplitHostPort(s.Address); err != nil {
		return c, fmt.Errorf("--mysql takes a host and a port, such as %s", proxy.DefaultAddress)
	} else if s.TLS, err = loadTLS(*certFile, *keyFile); err != nil {
		return c, err
	}
	s.Logger, err = newLogger(*logFormat, *logLevel)
	s.Passwords = proxy.NewPasswords()
	w := &c.web
	w.TLS, w.AllowPlaintext, w.Logger, w.Passwords = s.TLS, s.AllowPlaintext, s.Logger, s.Passwords
	w.MaxRequests, w.LoginTimeout, w.StallTimeout = s.MaxConnections, s.LoginTimeout, s.StallTimeout
	return c, err
}

func loadTLS(certFile, keyFile string) (*tls.Config, error) {
	if certFile == "" && keyFile == "" {
		return nil, nil
	} else if certFile == "" || keyFile == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

func newLogger(format, levelName string) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(levelName)) != nil {
		return nil, errors.New("--log-level takes debug, info, warn or error")
	}
	switch options := (&slog.HandlerOptions{Level: level}); format {
	case "text":
		return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return nil, errors.New("--log-format takes text or json")
}
