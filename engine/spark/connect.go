package spark

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/lakesql/lakesql/internal/secret"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	maxMessageBytes = 256 << 20
	// sessionIdleTime is well within the hour after which Spark forgets a session.
	sessionIdleTime = 10 * time.Minute
	farewellTime    = 5 * time.Second
	// interruptByOperation is a value of InterruptRequest.interrupt_type.
	interruptByOperation = 3
)

// client speaks the three calls of Spark Connect that we need, as gRPC over net/http.
// Spark's own Go client holds a whole result in memory, and cannot interrupt.
type client struct {
	address, scheme string
	user, token     string
	tokenVariable   secret.Variable
	transport       *http.Transport

	mu       sync.Mutex
	session  string
	lastUsed time.Time
}

func field(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

// fieldOf returns the last field of a message that has the number and is a string or a message, or nil.
func fieldOf(message []byte, wanted protowire.Number) (found []byte) {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		} else if number == wanted && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(message)
			found, _ = protowire.ConsumeBytes(message[tag:])
		}
		message = message[size:]
	}
	return found
}

// heading returns the fields session_id and user_context, with which every request starts.
func (c *client) heading(session string) []byte {
	return slices.Concat(field(1, []byte(session)), field(2, field(1, []byte(c.user))))
}

// useSession keeps to one, since Spark compiles its generated code again for each.
func (c *client) useSession() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.lastUsed) > sessionIdleTime {
		c.session = uuid.NewString()
	}
	c.lastUsed = time.Now()
	return c.session
}

// query runs SQL whose result is one column of strings. If that does not come to its end, Spark is told to stop.
func (c *client) query(ctx context.Context, sql string, emit func([]byte) error) error {
	heading, operation := c.heading(c.useSession()), field(6, []byte(uuid.NewString()))
	plan := field(3, field(1, field(10, field(1, []byte(sql)))))
	err := c.call(ctx, "ExecutePlan", slices.Concat(heading, plan, operation), func(response []byte) error {
		return eachString(fieldOf(fieldOf(response, 2), 2), emit)
	})
	failed, isStatus := errors.AsType[*statusError](err)
	switch {
	case isStatus && strings.Contains(failed.message, "INVALID_HANDLE.SESSION"):
		c.mu.Lock()
		c.lastUsed = time.Time{}
		c.mu.Unlock()
	case err != nil && !isStatus && !errors.Is(err, errUnreachable):
		c.tell("Interrupt", slices.Concat(heading, protowire.AppendVarint(protowire.AppendTag(nil, 4, protowire.VarintType), interruptByOperation), operation))
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// tell makes a call whose failure leaves nothing to do.
func (c *client) tell(method string, request []byte) {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTime)
	defer cancel()
	_ = c.call(ctx, method, request, func([]byte) error { return nil })
}

func (c *client) Close() error {
	c.mu.Lock()
	session := c.session
	c.mu.Unlock()
	if session != "" {
		c.tell("ReleaseSession", c.heading(session))
	}
	c.transport.CloseIdleConnections()
	return nil
}

var errUnreachable = errors.New("check the option spark, that the Spark Connect server runs, and whether it needs ;use_ssl=true")

// statusError is an answer of the server's.
type statusError struct{ code, message string }

func (e *statusError) Error() string { return e.message }

func (e *statusError) asError(address string) error {
	const permissionDenied, unauthenticated = "7", "16"
	if e.code == permissionDenied || e.code == unauthenticated {
		return sqlerr.New(sqlerr.Denied, "Spark Connect at %s refused the token, or wants one; see the option spark_token_env", address)
	}
	first, _, _ := strings.Cut(e.message, "\n\tat ")
	return sqlerr.New(sqlerr.IO, "Spark at %s failed: %.600s", address, first)
}

func (c *client) call(ctx context.Context, method string, message []byte, receive func([]byte) error) error {
	body := append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.scheme+"://"+c.address+"/spark.connect.SparkConnectService/"+method, bytes.NewReader(body))
	if err != nil {
		return sqlerr.From(err, sqlerr.Invalid)
	}
	request.Header = http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}}
	token, err := c.tokenVariable.Read()
	if token = cmp.Or(token, c.token); err != nil {
		return err
	} else if token != "" {
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	}
	response, err := c.transport.RoundTrip(request)
	if ctx.Err() != nil && err != nil {
		return ctx.Err()
	} else if err != nil {
		return sqlerr.New(sqlerr.IO, "cannot reach Spark at %s (%v); %w", c.address, err, errUnreachable)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return c.readAnswer(response, receive)
	case http.StatusUnauthorized, http.StatusForbidden:
		return &statusError{code: "16"}
	}
	return sqlerr.New(sqlerr.IO, "%s answered with HTTP status %d; %w", c.address, response.StatusCode, errUnreachable)
}

func (c *client) readAnswer(response *http.Response, receive func([]byte) error) error {
	broken := func(err error) error {
		return sqlerr.New(sqlerr.IO, "the connection to Spark at %s broke: %v", c.address, err)
	}
	var message bytes.Buffer
	for {
		var prefix [5]byte
		if _, err := io.ReadFull(response.Body, prefix[:]); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return broken(err)
		}
		length := binary.BigEndian.Uint32(prefix[1:])
		if prefix[0] != 0 || length > maxMessageBytes {
			return broken(errors.New("an answer is compressed or too long"))
		}
		message.Reset()
		if _, err := io.CopyN(&message, response.Body, int64(length)); err != nil {
			return broken(err)
		} else if err := receive(message.Bytes()); err != nil {
			return err
		}
	}
	status := response.Trailer
	if status.Get("Grpc-Status") == "" { // an answer without messages has no trailer of its own
		status = response.Header
	}
	switch code, escaped := status.Get("Grpc-Status"), status.Get("Grpc-Message"); code {
	case "0":
		return nil
	case "":
		return broken(io.ErrUnexpectedEOF)
	default:
		text, _ := url.PathUnescape(escaped)
		return &statusError{code, cmp.Or(text, escaped)}
	}
}
