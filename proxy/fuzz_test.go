package proxy

import (
	"bytes"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// playback is a socket whose client sends fixed bytes and hangs up.
type playback struct {
	net.Conn
	sent     io.Reader
	received bytes.Buffer
}

func (p *playback) Read(b []byte) (int, error)      { return p.sent.Read(b) }
func (p *playback) Close() error                    { return nil }
func (p *playback) RemoteAddr() net.Addr            { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
func (p *playback) SetDeadline(time.Time) error     { return nil }
func (p *playback) SetReadDeadline(time.Time) error { return nil }
func (*playback) SetWriteDeadline(time.Time) error  { return nil }

func (p *playback) Write(b []byte) (int, error) {
	if p.received.Len() > 1<<20 {
		return 0, io.ErrClosedPipe
	}
	return p.received.Write(b)
}

// checkFraming fails unless the server wrote whole packets.
func (p *playback) checkFraming(t *testing.T) {
	rest := p.received.Bytes()
	for len(rest) > 0 && p.received.Len() <= 1<<20 {
		size := headerSize + int(mysql.FixedLengthInt(rest[:3]))
		if size == headerSize || size > len(rest) {
			t.Fatalf("a packet of %d bytes starts %d before the end", size, len(rest))
		}
		rest = rest[size:]
	}
}

// FuzzCommands feeds the command loop of a connection that has logged in. The engine may touch no file.
func FuzzCommands(f *testing.F) {
	add := func(commands ...[]byte) {
		var stream []byte
		for _, command := range commands {
			stream = append(stream, packet(0, command)...)
		}
		f.Add(stream)
	}
	prepare, execute := message(mysql.COM_STMT_PREPARE, "SELECT ?"), message(mysql.COM_STMT_EXECUTE, uint32(1), byte(0), uint32(1))
	for code, value := range map[byte][]byte{
		mysql.MYSQL_TYPE_LONG: message(int32(7)), mysql.MYSQL_TYPE_DOUBLE: message(0.5), mysql.MYSQL_TYPE_NEWDECIMAL: counted("1.5e2"),
		mysql.MYSQL_TYPE_JSON: counted("[1]"), mysql.MYSQL_TYPE_TIME: counted(true, uint32(1), "\x01\x02\x03", uint32(4)),
		mysql.MYSQL_TYPE_DATETIME: counted(uint16(2026), "\x03\x04\x05\x06\x07", uint32(8), int16(60)),
	} {
		add(prepare, message(execute, newTypes, uint16(code), value), message(execute, sameTypes, value))
	}
	add(prepare, message(mysql.COM_STMT_SEND_LONG_DATA, uint32(1), uint16(0), "ab"), message(execute, newTypes, uint16(mysql.MYSQL_TYPE_BLOB)),
		message(mysql.COM_STMT_RESET, uint32(1)), message(mysql.COM_STMT_FETCH, uint32(1), uint32(1)), message(mysql.COM_STMT_CLOSE, uint32(1)))
	add(message(mysql.COM_SET_OPTION, uint16(0)), message(mysql.COM_QUERY, "FROM t; BEGIN"), message(mysql.COM_RESET_CONNECTION))
	add(message(mysql.COM_INIT_DB, "lake"), message(mysql.COM_FIELD_LIST, "t\x00%"), message(mysql.COM_STATISTICS), message(mysql.COM_PROCESS_KILL, uint32(0)))
	add(message(mysql.COM_CHANGE_USER, "admin\x00", counted("x"), "lake\x00", uint16(textCollation), "\x00"))

	s := start(f, "confine=true&read_only=true&timeout=100ms&memory=64MiB", Config{MaxPacket: 1 << 16}, "CREATE TABLE t AS SELECT 1 AS n, DATE '2026-03-04' AS d")
	credential := must(s.engine.Credential(f.Context(), "admin"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		socket := &playback{sent: bytes.NewReader(stream)}
		c := newConn(s.Server, socket, 1<<29)
		defer c.close()
		s.config.Passwords.Forgive()
		c.capabilities, c.stall = offeredCapabilities, time.Second
		err := c.startSession(t.Context(), credential, "")
		if err != nil {
			t.Fatal(err)
		}
		for err == nil {
			err = c.serveCommand()
		}
		socket.checkFraming(t)
		if c.prepared.longBytes < 0 || c.prepared.longBytes > s.config.MaxPacket || c.prepared.textBytes < 0 {
			t.Errorf("the connection counts %d bytes of parameters and %d of SQL", c.prepared.longBytes, c.prepared.textBytes)
		} else if bytes.Contains(socket.received.Bytes(), []byte("#HY000internal error")) {
			t.Errorf("the engine failed:\n%s", s.log.String())
		}
	})
}

// FuzzLogin feeds a new connection, which no fixed bytes may log in.
func FuzzLogin(f *testing.F) {
	f.Add(packet(1, loginMessage("admin", mysql.AUTH_NATIVE_PASSWORD, make([]byte, 20))))
	f.Add(slices.Concat(packet(1, loginMessage("admin", "", nil)), packet(3, []byte{0})))
	f.Add(slices.Concat(packet(1, loginMessage("admin", mysql.AUTH_CACHING_SHA2_PASSWORD, make([]byte, 32))), packet(3, []byte{2}), packet(5, []byte("x"))))
	f.Add(packet(1, message(offeredCapabilities, make([]byte, 28), "admin\x00", counted(strings.Repeat("x", 300)), "lake\x00")))
	s := start(f, "", Config{})
	f.Fuzz(func(t *testing.T, stream []byte) {
		socket := &playback{sent: bytes.NewReader(stream)}
		c := newConn(s.Server, socket, 1<<29)
		defer c.close()
		s.config.Passwords.Forgive()
		if c.login(c.greet) == nil || c.session != nil {
			t.Error("the client is logged in")
		}
		socket.checkFraming(t)
	})
}
