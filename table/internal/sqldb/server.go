package sqldb

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	maxAttempts = 4
	// firstDelay doubles with each failure.
	firstDelay = 50 * time.Millisecond
)

// server is one database. It is safe for concurrent use.
type server struct {
	db *sql.DB
	// shown names it in errors.
	shown string
	// password is kept out of errors, whatever a driver puts there.
	password string
	// patience is how long it may send nothing.
	patience time.Duration

	mu      sync.Mutex
	dialect Dialect // nil until the server has been asked what it is
}

func (s *server) learnDialect(ctx context.Context) (_ Dialect, err error) {
	s.mu.Lock()
	known := s.dialect
	s.mu.Unlock()
	if known == nil {
		if known, err = detect(ctx, s.db); err != nil {
			return plain{}, err
		}
		s.mu.Lock()
		s.dialect = known
		s.mu.Unlock()
	}
	return known, nil
}

func isBrokenConnection(err error) bool {
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork || errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}

var errStalled = errors.New("the server sent nothing for as long as the option stall_timeout allows")

// transaction is read-only, and always rolled back.
type transaction struct {
	*sql.Tx
	Dialect
	server *server
	ctx    context.Context
	cancel context.CancelCauseFunc
	// watchdog cancels ctx. It runs only while we wait for the server.
	watchdog *time.Timer
}

// begin starts a transaction and runs first in it, again if the connection breaks. The caller must end the transaction.
func (s *server) begin(ctx context.Context, m *meter.Meter, first func(*transaction) error) (tx *transaction, err error) {
	meter.Wait(ctx, func(ctx context.Context) {
		for attempt := 1; ; attempt++ {
			m.Requests.Add(1)
			tx = &transaction{server: s}
			tx.ctx, tx.cancel = context.WithCancelCause(ctx)
			cancel := tx.cancel
			tx.watchdog = time.AfterFunc(s.patience, func() { cancel(errStalled) })
			if err = tx.start(first); err == nil {
				tx.watchdog.Stop()
				return
			}
			_, transient := tx.classify(err)
			transient = transient && tx.ctx.Err() == nil
			err = tx.failure(err)
			if tx.end(); !transient || attempt == maxAttempts {
				return
			}
			select {
			case <-time.After(firstDelay << (attempt - 1)):
			case <-ctx.Done():
			}
		}
	})
	return tx, err
}

func (tx *transaction) start(first func(*transaction) error) (err error) {
	if tx.Dialect, err = tx.server.learnDialect(tx.ctx); err != nil {
		return err
	}
	tx.Tx, err = tx.server.db.BeginTx(tx.ctx, &sql.TxOptions{ReadOnly: true})
	if _, unknown := tx.Dialect.(plain); unknown && err != nil { // not every driver has read-only transactions
		tx.Tx, err = tx.server.db.BeginTx(tx.ctx, nil)
	}
	if err != nil {
		return err
	}
	return first(tx)
}

var errAbandoned = errors.New("no more rows are wanted")

// abandon spares the end of the transaction from reading the rest of a result.
func (tx *transaction) abandon() { tx.cancel(errAbandoned) }

func (tx *transaction) end() {
	if tx.watchdog.Reset(tx.server.patience); tx.Tx != nil {
		_ = tx.Rollback() // nothing was written, and database/sql drops a connection that has failed
	}
	tx.watchdog.Stop()
	tx.cancel(nil)
}

// ask runs work in a transaction of its own.
func (s *server) ask(ctx context.Context, m *meter.Meter, work func(*transaction) error) error {
	tx, err := s.begin(ctx, m, work)
	if err == nil {
		tx.end()
	}
	return err
}

func (tx *transaction) failure(err error) error {
	if cause := context.Cause(tx.ctx); errors.Is(cause, errStalled) {
		err = cause
	} else if cause != nil && !errors.Is(cause, errAbandoned) {
		return sqlerr.From(tx.ctx.Err(), sqlerr.Canceled)
	}
	if ours, ok := errors.AsType[*sqlerr.Error](err); ok {
		return ours
	}
	code, _ := tx.classify(err)
	message := strings.Join(strings.Fields(err.Error()), " ")
	if tx.server.password != "" {
		message = strings.ReplaceAll(message, tx.server.password, "***")
	}
	return sqlerr.New(code, "%s", message)
}

// naming returns err with the name of what was being read.
func naming(err error, shown string) error {
	if err == nil {
		return nil
	}
	return sqlerr.From(err, sqlerr.IO).InFile(shown)
}
