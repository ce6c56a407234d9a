package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"os/signal"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/proxy"
	"github.com/lakesql/lakesql/proxy/httpapi"
	"github.com/lakesql/lakesql/sources/stdin"
)

const passwordVariable = "LAKESQL_PASSWORD"

// serve runs the servers until SIGTERM or Ctrl-C.
func serve(args []string) error {
	c, err := parseServeCall(args)
	if err != nil {
		return wrongCall{err}
	} else if c.help != "" {
		_, err = fmt.Print(c.help)
		return outputError(err)
	}
	password, given := os.LookupEnv(passwordVariable)
	if !given {
		password = rand.Text()
	} else if password == "" {
		return wrongCall{fmt.Errorf("%s is empty; give it a password, or unset it for a random one", passwordVariable)}
	}
	e, err := c.openEngine(password)
	if err != nil {
		return wrongCall{err}
	}
	defer e.Close()
	// The first signal drains. The second finds the default handler again, and ends the process.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	logger := c.server.Logger
	ports, err := c.listen(e)
	defer drain(ports, c.drainTimeout, logger)
	if errors.Is(err, proxy.ErrExposed) {
		return wrongCall{fmt.Errorf("%w; give --tls-cert and --tls-key, or --allow-plaintext", err)}
	} else if err != nil {
		return err
	}
	// The first session runs --init, whose failure must stop the server and not each login.
	session, err := e.NewSession(ctx)
	if err != nil {
		return err
	}
	session.Close()
	if !e.Durable() {
		logger.Warn("the DSN has no option state, so users, grants, views and tables are lost when the server stops")
	}
	if !given {
		// This is no line of the log, which is kept and passed on.
		if _, err := fmt.Printf("The password of the user admin is %s\n", password); err != nil {
			return err
		}
	}
	var addresses []any
	failed := make(chan error, len(ports))
	for _, p := range ports {
		addresses = append(addresses, p.protocol, p.Addr().String())
		go func() { failed <- p.Serve() }()
	}
	logger.Info("listening", append(addresses, "tls", c.server.TLS != nil)...)
	select {
	case <-ctx.Done():
		logger.Info("draining", "timeout", c.drainTimeout)
		return nil
	case err := <-failed:
		return err
	}
}

type server interface {
	Addr() net.Addr
	Serve() error
	Shutdown(context.Context) error
}

type port struct {
	server
	protocol string
}

// listen returns the ports that it has opened, even with an error.
func (c *serveCall) listen(e *engine.Engine) ([]port, error) {
	mysql, err := proxy.Listen(e, c.server)
	if err != nil {
		return nil, err
	}
	ports := []port{{mysql, "mysql"}}
	if c.web.Address == "" {
		return ports, nil
	}
	web, err := httpapi.Listen(e, c.web)
	if err == nil {
		return append(ports, port{web, "http"}), nil
	} else if c.webAsked {
		return ports, err
	}
	// Servers that differ only in --mysql must all start.
	c.server.Logger.Warn("HTTP is off, since its default port cannot be opened; --http names another", "error", err)
	return ports, nil
}

func drain(ports []port, timeout time.Duration, logger *slog.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	var group sync.WaitGroup
	failures := make([]error, len(ports))
	for i, p := range ports {
		group.Go(func() { failures[i] = p.Shutdown(ctx) })
	}
	if group.Wait(); errors.Join(failures...) != nil {
		logger.Warn("the statements that outlasted --drain-timeout were canceled")
	}
}

func (c *serveCall) openEngine(password string) (*engine.Engine, error) {
	config, err := readConfig(c.dsn, c.initFiles)
	if err != nil {
		return nil, err
	}
	// Queries on an object store mostly wait, so several fit on each processor.
	options := map[string]string{"max_running": strconv.Itoa(max(4*runtime.GOMAXPROCS(0), 8)), "slow_query": "10s"}
	maps.Copy(options, config.Options)
	config.Options, config.AdminPassword, config.Logger = options, password, c.server.Logger
	config.SourceConfigs = []any{stdin.Input{Reader: failingReader{errors.New("a server does not read it")}}}
	return engine.Open(config)
}
