package proxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	sqldriver "github.com/go-sql-driver/mysql"
)

const denied = "Error 1045 (28000): Access denied for user "

// certificates returns a server's settings for 127.0.0.1, and those of a client that trusts only that server.
func certificates() (server, client *tls.Config) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	der := must(x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key))
	client = &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
	client.RootCAs.AddCert(must(x509.ParseCertificate(der)))
	return &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}, client
}

func (s *testServer) openTLS(client *tls.Config) *sql.DB {
	config := s.driverConfig("admin", adminPassword, "")
	config.TLS = client
	db := sql.OpenDB(must(sqldriver.NewConnector(config)))
	s.t.Cleanup(func() { db.Close() })
	return db
}

func TestNativePassword(t *testing.T) {
	s := start(t, "", Config{})
	expect(t, ask(s.open(""), "SELECT 1"), "1")
	expect(t, ask(s.openAs("admin", "guess", ""), "SELECT 1"), denied+"'admin'@'127.0.0.1'")
	expect(t, ask(s.openAs("admin", "", ""), "SELECT 1"), denied+"'admin'@'127.0.0.1'")
	expect(t, ask(s.openAs("nobody", adminPassword, ""), "SELECT 1"), denied+"'nobody'@'127.0.0.1'")
	expect(t, ask(s.openAs("", "", ""), "SELECT 1"), denied)
	expect(t, ask(s.open("collation=gbk_chinese_ci"), "SELECT 1"), "Error 1115")
	// A refusal reaches the client before the log.
	eventually(t, "each refusal is logged", func() bool { return strings.Count(s.log.String(), "Access denied") >= 4 })
	if log := s.log.String(); !strings.Contains(log, "Access denied for user 'nobody'") || strings.Contains(log, "guess") {
		t.Errorf("the log is\n%s", log)
	}

	first, second := s.dial(), s.dial()
	second.challenge = first.challenge
	expect(t, first.loginAs("admin", adminPassword), "OK")
	expect(t, second.loginAs("admin", adminPassword), denied) // a reply that was overheard
	expect(t, second.query("SELECT 1"), hungUp)
}

func TestUnknownDatabaseIsToldOnlyToUsers(t *testing.T) {
	s := start(t, "", Config{})
	for password, want := range map[string]string{adminPassword: "Error 1049 (42000)", "guess": denied} {
		config := s.driverConfig("admin", password, "")
		config.DBName = "pond"
		db := sql.OpenDB(must(sqldriver.NewConnector(config)))
		expect(t, ask(db, "SELECT 1"), want)
		db.Close()
	}
}

// switched reads a request to switch methods.
func (c *rawClient) switched() (method string) {
	method, challenge, _ := strings.Cut(string(c.receive()[1:]), "\x00")
	c.challenge = []byte(strings.TrimSuffix(challenge, "\x00"))
	return method
}

// loginSHA2 logs in as MySQL 8's own client does, and says which way the server chose.
func (c *rawClient) loginSHA2(user, password string) string {
	c.send(loginMessage(user, mysql.AUTH_CACHING_SHA2_PASSWORD, nil))
	if method := c.switched(); method != mysql.AUTH_CACHING_SHA2_PASSWORD {
		return method
	}
	c.send(mysql.CalcCachingSha2Password(c.challenge, []byte(password)))
	if c.receive()[1] == mysql.CACHE_SHA2_FAST_AUTH {
		return c.answer() + " at once"
	} else if _, encrypted := c.Conn.(*tls.Conn); encrypted {
		c.send(message(password + "\x00"))
		return c.answer()
	}
	c.send([]byte{2})
	block, _ := pem.Decode(c.receive()[1:])
	c.send(must(mysql.EncryptPassword(password, c.challenge, must(x509.ParsePKIXPublicKey(block.Bytes)).(*rsa.PublicKey))))
	return c.answer()
}

func (c *rawClient) startTLS(config *tls.Config) *rawClient {
	c.send(message(mysql.CLIENT_PROTOCOL_41|mysql.CLIENT_SSL, make([]byte, 28)))
	c.Conn = tls.Client(c.Conn, config)
	return c
}

func TestCachingSHA2Password(t *testing.T) {
	server, client := certificates()
	for _, encrypted := range []bool{false, true} {
		s := start(t, "", Config{TLS: server})
		for _, c := range [][3]string{
			{"admin", "guess", denied}, {"admin", adminPassword, "OK"}, {"admin", adminPassword, "OK at once"},
			{"admin", "guess", denied}, {"nobody", adminPassword, denied}, {"admin", adminPassword, "OK at once"},
		} {
			raw := s.dial()
			if encrypted {
				raw.startTLS(client)
			}
			expect(t, raw.loginSHA2(c[0], c[1]), c[2])
		}
	}
}

func TestBarePasswordIsTakenOnlyFromThisMachine(t *testing.T) {
	s, remote := start(t, "", Config{}), must(net.Listen("tcp", "127.0.0.1:0"))
	start(t, "", Config{Listener: remoteListener{remote}, AllowPlaintext: true})
	for c, want := range map[*rawClient]string{s.dial(): "OK", greeted(must(net.Dial("tcp", remote.Addr().String()))): denied} {
		c.send(loginMessage("admin", mysql.AUTH_CACHING_SHA2_PASSWORD, make([]byte, 32)))
		c.receive()
		c.send(message(adminPassword + "\x00"))
		expect(t, c.answer(), want)
		c.Close()
	}

	c := s.dial()
	c.send(loginMessage("admin", mysql.AUTH_CLEAR_PASSWORD, message(adminPassword+"\x00")))
	expect(t, c.switched(), mysql.AUTH_NATIVE_PASSWORD)
}

func (c *rawClient) changeUser(user, password string) string {
	c.command(mysql.COM_CHANGE_USER, user+"\x00", counted("stale"), "lake\x00", uint16(textCollation), mysql.AUTH_NATIVE_PASSWORD+"\x00")
	c.switched()
	c.send(mysql.CalcNativePassword(c.challenge, []byte(password)))
	return c.answer()
}

func TestChangeUser(t *testing.T) {
	c := start(t, "", Config{MaxConnections: 1}).login()
	id, _ := c.prepare("SELECT 'x'")
	expect(t, c.query("BEGIN"), "OK")
	if expect(t, c.changeUser("admin", adminPassword), "OK"); c.flags != mysql.SERVER_STATUS_AUTOCOMMIT {
		t.Errorf("the new session has the flags %#x", c.flags)
	}
	expect(t, c.execute(id), "Error 1243")
	expect(t, c.changeUser("admin", "guess"), denied)
	expect(t, c.query("SELECT 1"), hungUp)
}

func TestChangeUserRefusesAmbiguousCharacterSets(t *testing.T) {
	s := start(t, "", Config{})
	for _, collation := range []uint16{28, 1025, 1037, 1052, 1108, 1111, 1112, 1119, 1120} {
		c := s.login()
		c.command(mysql.COM_CHANGE_USER, "admin\x00", byte(0), "\x00", collation, mysql.AUTH_NATIVE_PASSWORD+"\x00")
		expect(t, c.ending(c.receive()), "Error 1115")
	}
}

// remoteListener is on loopback, but says that it and its clients are elsewhere.
type remoteListener struct{ net.Listener }

type remoteConn struct{ net.Conn }

var elsewhere = &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 3307}

func (remoteListener) Addr() net.Addr   { return elsewhere }
func (remoteConn) RemoteAddr() net.Addr { return elsewhere }

func (l remoteListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return remoteConn{conn}, err
}

func TestOtherMachinesNeedTLS(t *testing.T) {
	for _, config := range []Config{{Address: ":0"}, {Address: "[::]:0"}, {Address: elsewhere.String()}, {Listener: remoteListener{}}} {
		if _, err := Listen(nil, config); !errors.Is(err, ErrExposed) {
			t.Errorf("%+v: got %v", config, err)
		}
	}
	server, client := certificates()
	for allowPlaintext, want := range map[bool]string{false: "Error 3159", true: "OK"} {
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		start(t, "", Config{Listener: remoteListener{listener}, TLS: server, AllowPlaintext: allowPlaintext})
		plain, secure := greeted(must(net.Dial("tcp", listener.Addr().String()))), greeted(must(net.Dial("tcp", listener.Addr().String())))
		expect(t, plain.loginAs("admin", adminPassword), want)
		expect(t, secure.startTLS(client).loginAs("admin", adminPassword), "OK")
		plain.Close()
		secure.Close()
	}
}

func TestTLS(t *testing.T) {
	server, client := certificates()
	s := start(t, "", Config{TLS: server})
	db := s.openTLS(client)
	expect(t, ask(db, "SELECT repeat(?, 100000)", "ab"), strings.Repeat("ab", 100000))
	// A command that outlasts watchDelay interrupts a read of the TLS stream, which must survive it.
	conn := must(db.Conn(t.Context()))
	defer conn.Close()
	expect(t, ask(conn, fmt.Sprintf("SET timeout = '%s'", 4*watchDelay)), "")
	expect(t, ask(conn, spinning), "Error 3024")
	expect(t, fmt.Sprint(conn.PingContext(t.Context())), "<nil>")

	expect(t, ask(s.open(""), "SELECT 'plain, on loopback'"), "plain, on loopback")
	expect(t, ask(start(t, "", Config{}).openTLS(client), "SELECT 1"), sqldriver.ErrNoTLS.Error())
}

// A reply of caching_sha2_password tests a guess too, even if the client hangs up before it would send the password.
func TestEveryGuessIsCounted(t *testing.T) {
	s := start(t, "", Config{})
	expect(t, s.dial().loginSHA2("admin", adminPassword), "OK")
	expect(t, s.dial().loginAs("admin", "guess"), denied)
	c := s.dial()
	c.send(loginMessage("admin", mysql.AUTH_CACHING_SHA2_PASSWORD, make([]byte, 32)))
	c.receive()
	expect(t, fmt.Sprint(s.config.Passwords.Failures(c.LocalAddr(), "admin")), "2")
}
