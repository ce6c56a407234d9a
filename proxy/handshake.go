package proxy

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/mysqltype"
	"github.com/lakesql/lakesql/proxy/internal/gate"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	// maxLoginPacket is all that a stranger can make the server hold. It leaves room for a client's attributes.
	maxLoginPacket = 64 << 10
	challengeSize  = 20

	offeredCapabilities = mysql.CLIENT_LONG_PASSWORD | mysql.CLIENT_FOUND_ROWS | mysql.CLIENT_LONG_FLAG | mysql.CLIENT_CONNECT_WITH_DB |
		mysql.CLIENT_IGNORE_SPACE | mysql.CLIENT_PROTOCOL_41 | mysql.CLIENT_INTERACTIVE | mysql.CLIENT_TRANSACTIONS |
		mysql.CLIENT_SECURE_CONNECTION | mysql.CLIENT_MULTI_STATEMENTS | mysql.CLIENT_MULTI_RESULTS | mysql.CLIENT_PS_MULTI_RESULTS |
		mysql.CLIENT_PLUGIN_AUTH | mysql.CLIENT_CONNECT_ATTRS | mysql.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA
	requiredCapabilities = mysql.CLIENT_PROTOCOL_41 | mysql.CLIENT_SECURE_CONNECTION
)

// ambiguousCollations are those of Big5, Shift JIS and GBK, where a character may end in the byte of a backslash.
// A client would quote values by their rules and the engine read them as UTF-8, so a value could become SQL.
var ambiguousCollations = []uint64{1, 84, 13, 88, 95, 96, 28, 87, 248, 249, 250}

// noPadCollations is what MariaDB adds to a collation's number for its NO PAD form.
const noPadCollations = 1024

var errBadHandshake = refusal(mysql.ER_HANDSHAKE_ERROR, "bad handshake")

// loginRequest is who a client claims to be, with its reply to a challenge under a password method.
type loginRequest struct {
	user, database, method string
	collation              uint64
	challenge, reply       []byte
}

// login checks a request and starts its session, in place of any earlier one. An error ends the connection.
func (c *conn) login(receive func() (loginRequest, error)) error {
	deadline := time.Now().Add(c.server.config.LoginTimeout)
	ctx, cancel := context.WithDeadline(c.ctx, deadline)
	defer cancel()
	c.stall = 0
	if err := c.socket.SetDeadline(deadline); err != nil {
		return err
	}
	request, err := receive()
	if err != nil {
		return err
	} else if len(request.user) > gate.MaxUserName {
		return errBadHandshake
	} else if slices.Contains(ambiguousCollations, request.collation%noPadCollations) {
		return refusal(mysql.ER_UNKNOWN_CHARACTER_SET, "all text is UTF-8; connect with the character set utf8mb4")
	}
	credential, err := c.server.engine.Credential(ctx, request.user)
	if err != nil {
		c.logger.Error("cannot read the users", "error", err) // it may name the state's location, which is not for strangers
		return refusal(mysql.ER_ERROR_ON_READ, "the server cannot read its users; its log says why")
	} else if err := c.authenticate(ctx, credential, request); err != nil {
		return err
	} else if err := c.server.admit(c); err != nil {
		return err
	} else if err := c.startSession(ctx, credential, request.database); err != nil {
		return translate(err)
	}
	c.logger.Debug("logged in", "user", request.user, "tls", c.encrypted())
	c.stall = c.server.config.StallTimeout
	c.sendOK(0, 0)
	c.flush()
	return c.broken
}

func (c *conn) startSession(ctx context.Context, credential *engine.Credential, database string) (err error) {
	if c.session != nil {
		c.session.Close()
		c.prepared.clear()
	}
	config := &c.server.config
	client := engine.Client{
		Credential: credential, ID: c.id, Address: c.raw.RemoteAddr().String(), MySQL: true, Disconnect: c.abort,
		MaxPacket: config.MaxPacket, IdleTimeout: config.IdleTimeout, StallTimeout: config.StallTimeout,
	}
	if c.session, err = c.server.engine.Connect(ctx, client); sqlerr.Is(err, sqlerr.Denied) {
		return refusal(mysql.ER_ACCESS_DENIED_ERROR, "%s", translate(err).Message)
	} else if err != nil || database == "" {
		return err
	}
	return c.session.Use(ctx, database)
}

func (c *conn) encrypted() bool { return c.socket != c.raw }

// newChallenge has 100 random bits, and no zero byte for a client to take for its end.
func newChallenge() []byte { return []byte(rand.Text()[:challengeSize]) }

// greet opens the conversation, moves it to TLS if the client asks, and returns the client's request.
func (c *conn) greet() (loginRequest, error) {
	config, challenge, offered := &c.server.config, newChallenge(), offeredCapabilities
	if config.TLS != nil {
		offered |= mysql.CLIENT_SSL
	}
	c.end(appendGreeting(c.begin(), c.id, offered, challenge))
	message, err := c.exchange()
	const tlsRequestSize = 32
	if err == nil && len(message) == tlsRequestSize && binary.LittleEndian.Uint32(message)&offered&mysql.CLIENT_SSL != 0 {
		// The reader may hold the client's first TLS bytes already.
		secure, sequence := tls.Server(bufferedConn{c.raw, c.reader}, config.TLS), c.sequence
		if err := secure.HandshakeContext(c.ctx); err != nil {
			c.logger.Warn("the TLS handshake failed", "error", err)
			return loginRequest{}, err
		}
		c.wire = newWire(secure)
		c.sequence = sequence
		message, err = c.exchange()
	}
	if err != nil {
		return loginRequest{}, err
	} else if !c.encrypted() && !config.AllowPlaintext && !gate.IsLocal(c.raw.RemoteAddr()) {
		return loginRequest{}, refusal(erSecureTransportRequired, "connections from other machines must use TLS")
	}
	return c.parseLogin(message, challenge)
}

// appendGreeting announces mysql_native_password, since Java's drivers need TLS or an option for the other method.
func appendGreeting(out []byte, id, capabilities uint32, challenge []byte) []byte {
	le := binary.LittleEndian
	out = append(append(append(out, mysql.ClassicProtocolVersion), mysqltype.Version...), 0)
	out = append(append(le.AppendUint32(out, id), challenge[:8]...), 0)
	out = append(le.AppendUint16(out, uint16(capabilities)), textCollation)
	out = le.AppendUint16(le.AppendUint16(out, mysql.SERVER_STATUS_AUTOCOMMIT), uint16(capabilities>>16))
	out = append(append(out, challengeSize+1), make([]byte, 10)...)
	out = append(append(out, challenge[8:]...), 0)
	return append(append(out, mysql.AUTH_NATIVE_PASSWORD...), 0)
}

type bufferedConn struct {
	net.Conn
	reader io.Reader
}

func (b bufferedConn) Read(p []byte) (int, error) { return b.reader.Read(p) }

// exchange sends what has been written, and returns the client's next message of a login.
func (c *conn) exchange() ([]byte, error) {
	if c.flush(); c.broken != nil {
		return nil, c.broken
	}
	return c.read(maxLoginPacket)
}

func (c *conn) parseLogin(message, challenge []byte) (loginRequest, error) {
	f := fields{rest: message}
	c.capabilities = uint32(f.uint(4)) & offeredCapabilities
	f.bytes(4) // the largest packet that the client takes
	request := loginRequest{collation: f.uint(1), method: mysql.AUTH_NATIVE_PASSWORD, challenge: challenge}
	f.bytes(23) // reserved
	if request.user = f.terminated(); c.capabilities&mysql.CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA != 0 {
		request.reply = f.counted()
	} else {
		request.reply = f.bytes(f.uint(1))
	}
	if c.capabilities&mysql.CLIENT_CONNECT_WITH_DB != 0 {
		request.database = f.terminated()
	}
	if c.capabilities&mysql.CLIENT_PLUGIN_AUTH != 0 {
		request.method = f.terminated()
	}
	if f.short || c.capabilities&requiredCapabilities != requiredCapabilities {
		return request, errBadHandshake
	}
	for attributes := (fields{rest: f.counted()}); len(attributes.rest) > 0; {
		if name, value := attributes.counted(), attributes.counted(); string(name) == "_client_name" {
			c.clientName = string(value)
		}
	}
	return request, nil
}

// parseChangeUser drops the client's reply, which is to a challenge that has been used, so a new one is sent.
func (c *conn) parseChangeUser(body []byte) (loginRequest, error) {
	f := fields{rest: body}
	request := loginRequest{user: f.terminated()}
	f.bytes(f.uint(1))
	if request.database = f.terminated(); len(f.rest) > 0 {
		request.collation, request.method = f.uint(2), f.terminated()
	}
	if f.short {
		return request, errMalformed
	}
	return request, nil
}
