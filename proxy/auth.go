package proxy

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha1" // the protocol's choice of padding
	"crypto/x509"
	"encoding/pem"
	"net"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/proxy/internal/gate"
)

const keyBits = 2048

func newKey() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, keyBits) }

// authenticate returns nil only if the client knows the password. An unknown user is led through the same steps as a known one.
func (c *conn) authenticate(ctx context.Context, credential *engine.Credential, request loginRequest) (err error) {
	method := mysql.AUTH_NATIVE_PASSWORD
	if request.method == mysql.AUTH_CACHING_SHA2_PASSWORD || !credential.HasNative() {
		method = mysql.AUTH_CACHING_SHA2_PASSWORD
	}
	// A client whose method is not the announced one names it and sends no reply, until it is asked for one.
	if method != request.method || len(request.reply) == 0 {
		if c.capabilities&mysql.CLIENT_PLUGIN_AUTH == 0 {
			return c.deny(request.user)
		}
		request.challenge = newChallenge()
		out := append(append(append(c.begin(), mysql.EOF_HEADER), method...), 0)
		c.end(append(append(out, request.challenge...), 0))
		if request.reply, err = c.exchange(); err != nil {
			return err
		}
	}
	attempt := c.server.config.Passwords.Begin(c.raw.RemoteAddr(), request.user, credential)
	outcome := gate.Wrong
	switch {
	case len(request.reply) <= 1: // an empty password, which nobody has
	case method == mysql.AUTH_NATIVE_PASSWORD:
		outcome, err = attempt.NativeReply(ctx, request.challenge, request.reply)
	default:
		outcome, err = c.checkSHA2(ctx, request, attempt)
	}
	if err == nil && outcome != gate.Right {
		return c.deny(request.user)
	}
	return err
}

func (c *conn) deny(user string) error {
	host, _, _ := net.SplitHostPort(c.raw.RemoteAddr().String())
	return refusal(mysql.ER_ACCESS_DENIED_ERROR, "Access denied for user '%s'@'%s'", user, host)
}

// checkSHA2 is caching_sha2_password: the reply will do if the password is known from an earlier login, and otherwise the client sends it.
func (c *conn) checkSHA2(ctx context.Context, request loginRequest, attempt gate.Login) (gate.Verdict, error) {
	outcome, err := attempt.SHA2Reply(ctx, request.challenge, request.reply)
	if err != nil {
		return gate.Undecided, err
	} else if outcome == gate.Right {
		c.send(mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FAST_AUTH)
		return gate.Right, nil
	}
	c.send(mysql.MORE_DATE_HEADER, mysql.CACHE_SHA2_FULL_AUTH)
	password, err := c.receivePassword(request.challenge)
	if err != nil {
		return gate.Undecided, err
	}
	return attempt.Password(ctx, password)
}

// receivePassword gives an empty password for one that cannot be decrypted, so that the client learns nothing about the key.
func (c *conn) receivePassword(challenge []byte) ([]byte, error) {
	const keyRequest = "\x02"
	message, err := c.exchange()
	// MariaDB's shell sends the bare password over loopback, and all clients do over a Unix socket.
	bare := gate.IsLocal(c.raw.RemoteAddr()) && string(message) != keyRequest && len(message) != keyBits/8
	if err != nil || c.encrypted() || bare {
		return bytes.TrimSuffix(message, []byte{0}), err
	}
	key, err := c.server.key()
	if err != nil {
		return nil, err
	}
	if string(message) == keyRequest {
		public, err := x509.MarshalPKIXPublicKey(&key.PublicKey)
		if err != nil {
			return nil, err
		}
		c.end(append(append(c.begin(), mysql.MORE_DATE_HEADER), pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})...))
		if message, err = c.exchange(); err != nil {
			return nil, err
		}
	}
	password, _ := rsa.DecryptOAEP(sha1.New(), nil, key, message, nil)
	for i := range password {
		password[i] ^= challenge[i%len(challenge)]
	}
	return bytes.TrimSuffix(password, []byte{0}), nil
}
