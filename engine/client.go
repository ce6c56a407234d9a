package engine

import (
	"context"
	"encoding/hex"
	"time"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Credential is what a login is checked against. That of an unknown user matches nothing, and takes as long to say so.
type Credential struct {
	known        bool
	userID, name string
	password     *access.Password
}

// Credential returns a user's. An error means that the state could not be read, or that Init failed.
func (e *Engine) Credential(ctx context.Context, user string) (*Credential, error) {
	if _, err := e.runInit(ctx); err != nil {
		return nil, err
	}
	c := &Credential{password: access.NoPassword()}
	if access.Same(user, access.Admin) { // even if the state is damaged
		if c.known, c.name = true, access.Admin; e.adminPassword != nil {
			c.password = e.adminPassword
		}
		return c, nil
	}
	snapshot, err := e.catalog.Snapshot(ctx, &meter.Meter{})
	if err != nil {
		return nil, err
	}
	if p := snapshot.Access.Named(user); p != nil && !p.Role {
		if c.known, c.userID, c.name = true, p.ID, p.Name; p.Password != nil {
			c.password = p.Password
		}
	}
	return c, nil
}

// Matches reports whether a password is the user's. It is slow on purpose.
func (c *Credential) Matches(password string) bool { return c.password.Matches(password) }

// HasNative reports whether the user may log in by mysql_native_password. It is true for an unknown user.
func (c *Credential) HasNative() bool { return c.password.Native != nil }

// MatchesNative reports whether reply is the answer of mysql_native_password to a challenge.
func (c *Credential) MatchesNative(challenge, reply []byte) bool {
	return c.password.MatchesNative(challenge, reply)
}

// Version differs between users and after each change of a password, so a check of it can be remembered under it.
func (c *Credential) Version() string { return c.userID + " " + hex.EncodeToString(c.password.Salt) }

// Client is the other end of a server's connection.
type Client struct {
	// Credential is the one that the server has checked the login against.
	Credential *Credential
	// ID is the number by which the server has announced the connection. It must be below 1<<30 and unique, or else 0.
	ID      uint32
	Address string
	// MySQL starts the session in that dialect.
	MySQL bool
	// Disconnect closes the connection, for KILL. It is called from another goroutine.
	Disconnect func()
	// MaxPacket, IdleTimeout and StallTimeout are the server's limits, which system variables then report. 0 leaves MySQL's default.
	MaxPacket                 int
	IdleTimeout, StallTimeout time.Duration
}

// Connect starts a session with the rights of the client's user. It must be closed.
func (e *Engine) Connect(ctx context.Context, client Client) (*Session, error) {
	defaults, err := e.runInit(ctx)
	if err != nil {
		return nil, err
	} else if client.Credential == nil || !client.Credential.known {
		return nil, sqlerr.New(sqlerr.Denied, "there is no such user")
	} else if client.MySQL {
		defaults.dialect = ast.MySQL
	}
	s := &Session{engine: e, client: client, userID: client.Credential.userID, userName: client.Credential.name, settings: defaults, defaults: defaults}
	s.database, s.since = database, time.Now()
	e.sessions.add(s)
	return s, nil
}

// Durable reports whether what SQL declares outlives the engine.
func (e *Engine) Durable() bool { return e.catalog.Durable() }

// Close ends the session. Its results must have been closed.
func (s *Session) Close() { s.engine.sessions.open.CompareAndDelete(s.id, s) }

// Reset undoes what SET and BEGIN did.
func (s *Session) Reset() { s.settings, s.inTransaction, s.previous = s.defaults, false, nil }

// Warn adds a warning to the previous statement.
func (s *Session) Warn(message string) {
	if s.previous != nil {
		s.previous.notes.Warn(message)
	}
}

// Status is what a server reports after each statement.
type Status struct {
	Database                  string
	InTransaction, Autocommit bool
	// BackslashEscapes says whether a backslash in a string starts an escape, which a client must know to quote a value.
	BackslashEscapes bool
	// Warnings counts those of the previous statement.
	Warnings int
}

// Status returns the session's present one.
func (s *Session) Status() Status {
	return Status{
		Database: s.database, InTransaction: s.inTransaction, Autocommit: s.settings.autocommit(),
		BackslashEscapes: s.settings.dialect == ast.MySQL, Warnings: len(s.previous.warnings()),
	}
}

// Columns returns the columns that a statement would give, without running it. They are nil for one that is no query, and for one
// that cannot be planned without the values of its parameters. Those values may change a column's type.
func (s *Session) Columns(ctx context.Context, script *Script, index int) (columns []vector.Field, err error) {
	q, isQuery := script.statements[index].Statement.(*ast.Query)
	if !isQuery {
		return nil, nil
	}
	params := make([]vector.Value, len(script.Params()))
	for i := range params {
		params[i].Null = true
	}
	st := s.newStatement(ctx, script, index, params)
	st.unrecorded = true
	defer func() {
		if err != nil {
			err = st.explainError(err)
		}
		st.finish(err)
	}()
	defer panics.Into(&err)
	if err := st.start(); err != nil {
		return nil, err
	}
	columns, err = st.plannedColumns(q)
	if len(params) > 0 && (isTypeError(err) || sqlerr.Is(err, sqlerr.Invalid)) {
		return nil, nil
	}
	return columns, err
}
