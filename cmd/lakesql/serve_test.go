//go:build unix

package main

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
)

// served is a running lakesql serve.
type served struct {
	*exec.Cmd
	t       *testing.T
	address string
	web     string
	stdout  *bufio.Reader
	stderr  *bufio.Scanner
	log     strings.Builder
}

func serveCommand(t *testing.T, environment []string, args ...string) *exec.Cmd {
	cmd := command(t, append([]string{"serve", "--mysql", "127.0.0.1:0", "--http", "127.0.0.1:0"}, args...)...)
	cmd.Env = append(slices.DeleteFunc(cmd.Env, func(v string) bool { return strings.HasPrefix(v, passwordVariable+"=") }), environment...)
	return cmd
}

func startServing(t *testing.T, environment []string, args ...string) *served {
	s := &served{Cmd: serveCommand(t, environment, append(args, "--log-format", "json", "--log-level", "debug")...), t: t}
	stdout, outErr := s.StdoutPipe()
	stderr, errErr := s.StderrPipe()
	if err := errors.Join(outErr, errErr, s.Start()); err != nil {
		t.Fatal(err)
	}
	s.stdout, s.stderr = bufio.NewReader(stdout), bufio.NewScanner(stderr)
	entry := s.awaitLog("listening")
	s.address, _ = entry["mysql"].(string)
	s.web, _ = entry["http"].(string)
	return s
}

// awaitLog reads the log, every line of which must be JSON, up to a message or to its end.
func (s *served) awaitLog(message string) map[string]any {
	for s.stderr.Scan() {
		s.log.WriteString(s.stderr.Text() + "\n")
		var entry map[string]any
		if err := json.Unmarshal(s.stderr.Bytes(), &entry); err != nil {
			s.t.Fatalf("%v in the log:\n%s", err, &s.log)
		} else if entry["msg"] == message {
			return entry
		}
	}
	if message != "" {
		s.t.Fatalf("the log ended without %q:\n%s", message, &s.log)
	}
	return nil
}

func (s *served) terminate() {
	if err := s.Process.Signal(syscall.SIGTERM); err != nil {
		s.t.Fatal(err)
	}
	s.awaitLog("draining")
}

// awaitExit returns what is left of standard output.
func (s *served) awaitExit() string {
	s.awaitLog("")
	rest, _ := io.ReadAll(s.stdout)
	if err := s.Wait(); err != nil {
		s.t.Errorf("%v:\n%s", err, &s.log)
	}
	return string(rest)
}

func (s *served) open(password string, secure *tls.Config) *sql.DB {
	config := mysql.NewConfig()
	config.Addr, config.User, config.Passwd, config.TLS, config.Logger = s.address, "admin", password, secure, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		s.t.Fatal(err)
	}
	db := sql.OpenDB(connector)
	s.t.Cleanup(func() { db.Close() })
	return db
}

func TestServeMakesUpAPassword(t *testing.T) {
	s := startServing(t, nil, "--init", "_init.sql")
	line, _ := s.stdout.ReadString('\n')
	password := strings.TrimSpace(strings.TrimPrefix(line, "The password of the user admin is"))
	db := s.open(password, nil)
	var name string
	if err := db.QueryRow("FROM few").Scan(&name); err != nil || name != "Earth" || len(password) < 20 {
		t.Errorf("with %q: got %q, %v", line, name, err)
	}
	if _, err := db.Exec("FROM '-'"); err == nil || !strings.Contains(err.Error(), "a server does not read it") {
		t.Errorf("standard input gave %v", err)
	}
	s.terminate()
	if rest, log := s.awaitExit(), s.log.String(); rest != "" || strings.Contains(log, password) || !strings.Contains(log, "no option state") {
		t.Errorf("standard output ended with %q, and the log is\n%s", rest, log)
	}
}

func writeCertificate(t *testing.T) (flags []string, client *tls.Config) {
	key, keyErr := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	keyDER, encodeErr := x509.MarshalPKCS8PrivateKey(key)
	certPEM, keyPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	if err := errors.Join(keyErr, certErr, encodeErr, os.WriteFile(certFile, certPEM, 0o600), os.WriteFile(keyFile, keyPEM, 0o600)); err != nil {
		t.Fatal(err)
	}
	client = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	client.RootCAs.AppendCertsFromPEM(certPEM)
	return []string{"--tls-cert", certFile, "--tls-key", keyFile}, client
}

func TestServeDrainsOnSIGTERM(t *testing.T) {
	const password = "from the environment"
	flags, client := writeCertificate(t)
	s := startServing(t, []string{passwordVariable + "=" + password}, append(flags, "--dsn", "?state="+t.TempDir())...)
	// The sockets cannot hold this much, so the statement runs until it has been read.
	const want = 100_000
	rows, err := s.open(password, client).Query("SELECT repeat('x', 200) FROM range(?)", want)
	if err != nil {
		t.Fatal(err)
	}
	s.terminate()
	got := 0
	for rows.Next() {
		got++
	}
	if got != want || rows.Err() != nil {
		t.Errorf("got %d rows, and %v", got, rows.Err())
	}
	if out, log := s.awaitExit(), s.log.String(); out != "" || strings.Contains(log, password) || strings.Contains(log, "no option state") || strings.Contains(log, "outlasted") {
		t.Errorf("standard output is %q, and the log\n%s", out, log)
	}
}

func TestServeAnswersHTTPS(t *testing.T) {
	flags, secure := writeCertificate(t)
	s := startServing(t, []string{passwordVariable + "=given"}, flags...)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: secure, ForceAttemptHTTP2: true}}
	response, err := client.Post("https://admin:given@"+s.web+"/_plugins/_sql?format=csv", "application/json", strings.NewReader(`{"query": "SELECT 42 AS n"}`))
	if err != nil {
		t.Fatal(err)
	}
	if body, err := io.ReadAll(response.Body); string(body) != "n\n42\n" || err != nil {
		t.Errorf("got %q, %v", body, err)
	}
	client.CloseIdleConnections()
	s.terminate()
	s.awaitExit()
}

func TestOnlyTheDefaultHTTPPortIsGivenUp(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	for _, test := range []struct {
		args  []string
		fails bool
	}{{nil, false}, {[]string{"--http", "off"}, false}, {[]string{"--http", "127.0.0.1:1"}, true}} {
		c, err := parseServeCall(append(test.args, "--mysql", "127.0.0.1:0", "--log-level", "error"))
		if err != nil {
			t.Fatal(err)
		} else if c.web.Address != "" {
			c.web.Address = taken.Addr().String()
		}
		ports, err := c.listen(nil)
		if drain(ports, time.Second, c.server.Logger); len(ports) != 1 || (err != nil) != test.fails {
			t.Errorf("%v gave %d ports and %v", test.args, len(ports), err)
		}
	}
}

func TestServeCancelsAfterTheDrainTimeout(t *testing.T) {
	s := startServing(t, []string{passwordVariable + "=given"}, "--drain-timeout", "10ms")
	rows, err := s.open("given", nil).Query("FROM range(1000000000000000)")
	if err != nil {
		t.Fatal(err)
	}
	s.terminate()
	for rows.Next() {
	}
	if s.awaitExit(); rows.Err() == nil || !strings.Contains(s.log.String(), "outlasted") {
		t.Errorf("the rows ended with %v, and the log is\n%s", rows.Err(), &s.log)
	}
}

func TestServeLogsSlowQueriesWithoutSecrets(t *testing.T) {
	s := startServing(t, []string{passwordVariable + "=given"}, "--dsn", "?slow_query=1ns")
	db := s.open("given", nil)
	if _, err := db.Exec("CREATE USER ann IDENTIFIED BY 'hunter2'"); err != nil {
		t.Error(err)
	} else if _, err := db.Exec("CREATE USER bob IDENTIFIED BUY 'hunter2'"); err == nil {
		t.Error("a misspelled statement ran")
	}
	s.terminate()
	if s.awaitExit(); !strings.Contains(s.log.String(), "CREATE USER ann") || strings.Contains(s.log.String(), "hunter2") {
		t.Errorf("the log is\n%s", &s.log)
	}
}

func TestServeRefusesToStart(t *testing.T) {
	for _, c := range []struct {
		environment, args, want string
		status                  int
	}{
		{passwordVariable + "=", "", "LAKESQL_PASSWORD is empty", exitWrongCall},
		{"", "--mysql :0", "give --tls-cert and --tls-key, or --allow-plaintext", exitWrongCall},
		{"", "--mysql 3307", "takes a host and a port", exitWrongCall},
		{"", "--http :0", "give --tls-cert and --tls-key, or --allow-plaintext", exitWrongCall},
		{"", "--http 8307", "takes a host and a port", exitWrongCall},
		{"", "--tls-cert cert.pem", "go together", exitWrongCall},
		{"", "--tls-cert planets.parquet --tls-key planets.parquet", "PEM", exitWrongCall},
		{"", "--max-connections 0", "above 0", exitWrongCall},
		{"", "--max-packet 1025", "from 1 to 1024", exitWrongCall},
		{"", "--log-level loud", "--log-level takes", exitWrongCall},
		{"", "s3://key:secret@bucket", "takes only flags", exitWrongCall},
		{"", "--dsn ?cahce=off", "unknown option", exitWrongCall},
		{"", "--init _missing.sql", "--init", exitWrongCall},
		{"", "--init _bad.sql", "nothing", exitFailed},
		{"", "--help", "--max-connections", exitOK},
	} {
		cmd := serveCommand(t, strings.Fields(c.environment), strings.Fields(c.args)...)
		output, _ := cmd.CombinedOutput()
		if text := string(output); cmd.ProcessState.ExitCode() != c.status || !strings.Contains(text, c.want) || strings.Contains(text, "secret") || strings.Contains(text, "admin is") {
			t.Errorf("%s %s: exit status %d with\n%s", c.environment, c.args, cmd.ProcessState.ExitCode(), output)
		}
	}
}
