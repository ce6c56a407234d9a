package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/internal/search"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Search answers a request in OpenSearch's search DSL with the members "hits" and "aggregations" of its response, for encoding/json.
// It is one statement: its hits, its count and its buckets all come from the same versions of the table's files.
func (s *Session) Search(ctx context.Context, table string, body []byte) (response map[string]any, err error) {
	script := &Script{statements: []ast.Parsed{{Statement: &ast.Query{}, Text: table + "/_search " + string(body)}}}
	st := s.newStatement(ctx, script, 0, nil)
	s.previous = st
	defer func() {
		if err != nil {
			unplaced := *sqlerr.From(st.explainError(err), sqlerr.IO) // the trees have no text to point into
			if unplaced.File == "" {
				unplaced.Position, unplaced.Line, unplaced.Column = 0, 0, 0
			}
			err = &unplaced
		}
		st.finish(err)
	}()
	defer panics.Into(&err)
	if err := st.start(); err != nil {
		return nil, err
	}
	err = st.attempt(func(t *tables) (err error) {
		lake := &searchedLake{tables: t}
		response, err = search.Run(lake, st.partsOf(table), body)
		lake.summarize()
		return err
	})
	return response, err
}

// partsOf splits a name only after a database's, since a table's own may have dots.
func (st *statement) partsOf(name string) []string {
	parts := strings.SplitN(name, ".", 2)
	if first := strings.ToLower(parts[0]); first == database || systemTables()[first] != nil || st.connectionOf(parts) != nil {
		return parts
	}
	return []string{name}
}

// searchedLake runs the queries of one attempt at a search.
type searchedLake struct {
	*tables
	// statuses and answering have what the cache and the views did for each.
	statuses, answering []string
	held                int64
}

func (l *searchedLake) Now() time.Time { return l.functions.Now() }

func (l *searchedLake) Zone() *time.Location { return l.settings.zone }

func (l *searchedLake) Columns(q *ast.Query) ([]vector.Field, error) {
	if l.usage == nil { // one for all the queries, so that they share a listing
		l.usage = usageOf(q)
		l.usage.dumps = false
	}
	d, err := l.draft(q, nil)
	if err != nil {
		return nil, err
	}
	return fieldsOf(d.Plan), nil
}

// maxSearchBytes bounds the rows of a search, which unlike those of a query are all held at once.
const maxSearchBytes = 100 << 20

func (l *searchedLake) Rows(q *ast.Query, params []vector.Value) ([]*vector.Batch, error) {
	l.params, l.views, l.defined, l.viewsUsed, l.cacheStatus = params, nil, nil, nil, "miss"
	defer func() {
		l.statuses, l.answering = append(l.statuses, l.cacheStatus), append(l.answering, l.viewsUsed...)
	}()
	d, err := l.draft(q, nil)
	if err != nil {
		return nil, err
	}
	key := l.resultKey(d.Plan)
	if key.whyNone == "" {
		if result := l.cachedResult(key.result); result != nil {
			return result.batches, nil
		}
	}
	if err := l.reuseWork(d); err != nil {
		return nil, err
	}
	kept := &storedResult{columns: fieldsOf(d.Plan)}
	err = l.run(l.ctx, d.Finish(), nil, func(_ context.Context, b *vector.Batch) error {
		b = b.Clone()
		if kept.batches, kept.size, l.held = append(kept.batches, b), kept.size+b.Size(), l.held+b.Size(); l.held > maxSearchBytes {
			return sqlerr.New(sqlerr.Limit, "the search's answer is larger than the limit of %d MiB; lower size, or name fields in _source", maxSearchBytes>>20).At(0)
		}
		return nil
	})
	if err == nil && key.whyNone == "" {
		l.storeResult(key.result, kept)
	}
	return kept.batches, err
}

// summarize gives the statement one status of the cache, and one list of views.
func (l *searchedLake) summarize() {
	switch kinds := slices.Compact(l.statuses); {
	case l.env.Cache == nil || len(kinds) == 0:
		l.cacheStatus = "off"
	case len(kinds) > 1:
		l.cacheStatus = "partial"
	}
	l.viewsUsed = slices.Compact(slices.Sorted(slices.Values(l.answering)))
}
