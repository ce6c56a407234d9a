package engine

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/lakesql/lakesql/cache"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Session is one connection's settings and history. It is not safe for concurrent use, but several of its Results may be open at once.
type Session struct {
	activity
	engine *Engine
	client Client
	id     uint32
	// userID is empty for admin. orphaned is set once that user is known to be gone.
	userID, userName   string
	orphaned           bool
	settings, defaults settings
	// trusted is set while Init runs.
	trusted bool
	// background is set if the engine itself runs the session.
	background    bool
	inTransaction bool
	// wroteInTransaction says that a write has run, with autocommit off, since the last COMMIT.
	wroteInTransaction bool
	previous           *statement
}

// Script is a parsed text of any number of statements. It is immutable.
type Script struct {
	text       string
	dialect    ast.Dialect
	statements []ast.Parsed
}

// Len returns the number of statements.
func (s *Script) Len() int { return len(s.statements) }

// Params returns an entry for each parameter of the whole text: its name, or "" for ? and $n.
func (s *Script) Params() []string {
	if len(s.statements) == 0 {
		return nil
	}
	return s.statements[0].Params
}

// syntaxBytes approximates the memory of a tree for each byte of its text.
const syntaxBytes = 40

// Prepare parses a text. Names are looked up only when a statement runs.
func (s *Session) Prepare(sql string) (*Script, error) {
	key, lru := cache.Key{Kind: "script", ID: sql}, s.engine.cacheUnder(&s.settings)
	dialect := s.settings.dialect
	if dialect == ast.MySQL {
		key.Kind = "mysql script"
	}
	if script, ok := lru.Get(key); ok {
		return script.(*Script), nil
	}
	statements, err := planner.Parse(dialect, sql)
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.Syntax).InSQL(sql)
	}
	script := &Script{text: sql, dialect: dialect, statements: statements}
	if len(statements) == 1 {
		if _, isQuery := statements[0].Statement.(*ast.Query); isQuery {
			lru.Put(key, script, syntaxBytes*int64(len(sql)))
		}
	}
	return script, nil
}

// PreparePPL parses a text that must be one pipeline. Prepare takes pipelines too, among statements of SQL.
func (s *Session) PreparePPL(text string) (*Script, error) {
	pipeline, err := planner.ParsePPL(text)
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.Syntax).InSQL(text)
	}
	return &Script{text: text, statements: []ast.Parsed{pipeline}}, nil
}

func (e *Engine) cacheUnder(s *settings) *cache.Cache {
	if s.noCache {
		return nil
	}
	return e.cache
}

// SetTransaction starts or ends a transaction, in which writes are refused. Each statement in it still sees the files as they are then.
func (s *Session) SetTransaction(open bool) { s.inTransaction, s.wroteInTransaction = open, false }

// Run starts statement number index of a script. The result must be closed.
func (s *Session) Run(ctx context.Context, script *Script, index int, params []vector.Value) (result *Result, err error) {
	st := s.newStatement(ctx, script, index, params)
	if show, ok := st.Statement.(*ast.Show); !ok || show.What != "stats" && show.What != "warnings" {
		s.previous, st.warningsBefore = st, len(s.previous.warnings())
	}
	defer func() {
		if err != nil {
			result, err = nil, st.explainError(err)
			st.finish(err)
		} else if result.stream == nil {
			st.finish(nil)
		}
	}()
	defer panics.Into(&err)
	if err := st.ctx.Err(); err != nil {
		return nil, err
	}
	return st.dispatch()
}

// Exec runs a statement to its end, and returns the number of rows that it wrote.
func (s *Session) Exec(ctx context.Context, script *Script, index int, params []vector.Value) (int64, error) {
	result, err := s.Run(ctx, script, index, params)
	if err != nil {
		return 0, err
	}
	defer result.Close()
	for err == nil {
		_, err = result.Next()
	}
	if errors.Is(err, io.EOF) {
		return result.RowsAffected, nil
	}
	return 0, err
}

// Zone returns the time zone in which the session shows instants.
func (s *Session) Zone() *time.Location { return s.settings.zone }

// Ping checks that the location can be listed.
func (s *Session) Ping(ctx context.Context) error {
	ctx, end := sources.BeginStatement(ctx)
	defer end()
	if err := s.engine.lake.Ping(ctx, formats.Env{Meter: &meter.Meter{}}); err != nil {
		return sqlerr.From(err, sqlerr.IO)
	}
	return nil
}
