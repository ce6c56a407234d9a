package driver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/sqlerr"
)

type conn struct {
	session *engine.Session
	owned   *engine.Engine // closed with the connection, if set
}

var _ interface {
	driver.ConnPrepareContext
	driver.ConnBeginTx
	driver.QueryerContext
	driver.ExecerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
} = (*conn)(nil)

func (c *conn) Close() error {
	if c.session.Close(); c.owned != nil {
		return c.owned.Close()
	}
	return nil
}

// Ping checks that the location can be listed.
func (c *conn) Ping(ctx context.Context) error { return withoutBadConn(c.session.Ping(ctx)) }

// ResetSession keeps what SET did and what SHOW STATS reports, as a server's connection would.
// It ends a transaction that SQL began and left open, which would refuse the writes of whoever is next.
func (c *conn) ResetSession(context.Context) error {
	if c.session.SetTransaction(false); !c.session.Usable() {
		return driver.ErrBadConn
	}
	return nil
}

func (c *conn) IsValid() bool { return c.session.Usable() }

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *conn) BeginTx(_ context.Context, options driver.TxOptions) (driver.Tx, error) {
	if level := sql.IsolationLevel(options.Isolation); level > sql.LevelReadCommitted {
		return nil, sqlerr.New(sqlerr.Unsupported, "each statement reads the files as they are then, so the isolation level %s is not supported", level)
	}
	c.session.SetTransaction(true)
	return transaction{c.session}, nil
}

type transaction struct{ session *engine.Session }

func (t transaction) Rollback() error { return t.Commit() }

func (t transaction) Commit() error {
	t.session.SetTransaction(false)
	return nil
}

func (c *conn) Prepare(query string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), query)
}

func (c *conn) PrepareContext(_ context.Context, query string) (driver.Stmt, error) {
	script, err := c.session.Prepare(query)
	if err != nil {
		return nil, err
	}
	return statement{c.session, script}, nil
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	script, err := c.session.Prepare(query)
	if err != nil {
		return nil, err
	}
	return statement{c.session, script}.QueryContext(ctx, args)
}

func (c *conn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	script, err := c.session.Prepare(query)
	if err != nil {
		return nil, err
	}
	return statement{c.session, script}.ExecContext(ctx, args)
}

// CheckNamedValue leaves every value as it is, for bindParams to convert or refuse.
func (c *conn) CheckNamedValue(*driver.NamedValue) error { return nil }

type statement struct {
	session *engine.Session
	script  *engine.Script
}

func (s statement) Close() error  { return nil }
func (s statement) NumInput() int { return len(s.script.Params()) }

func (s statement) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), positional(args))
}

func (s statement) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), positional(args))
}

func positional(args []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	params, err := bindParams(s.script.Params(), args)
	var total, written int64
	for i := 0; i < s.script.Len() && err == nil; i++ {
		written, err = s.session.Exec(ctx, s.script, i, params)
		total += written
	}
	return driver.RowsAffected(total), withoutBadConn(err)
}

// QueryContext runs every statement of the text, and returns the rows of the last.
func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	params, err := bindParams(s.script.Params(), args)
	last := s.script.Len() - 1
	for i := 0; i < last && err == nil; i++ {
		_, err = s.session.Exec(ctx, s.script, i, params)
	}
	if err != nil {
		return nil, withoutBadConn(err)
	} else if last < 0 {
		return nil, sqlerr.New(sqlerr.Syntax, "the text holds no statement")
	}
	result, err := s.session.Run(ctx, s.script, last, params)
	if err != nil {
		return nil, withoutBadConn(err)
	}
	return newRows(result, s.session.Zone()), nil
}

// withoutBadConn cuts an error off from a cause that is another driver's ErrBadConn. That would
// tell database/sql that nothing has been done, and it would run the text again, writes included.
func withoutBadConn(err error) error {
	if !errors.Is(err, driver.ErrBadConn) {
		return err
	}
	e := sqlerr.From(err, sqlerr.IO)
	return &Error{Code: e.Code, Message: e.Message, Position: e.Position, File: e.File, Line: e.Line, Column: e.Column}
}
