package engine

import (
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// The history keeps this many statements, and this much of each one's text and error.
const (
	historyLength = 1000
	keptBytes     = 4 << 10
)

// history is the last statements that ended, in a ring.
type history struct {
	mu      sync.Mutex
	records []record
	count   int64
	totals  Totals
}

type record struct {
	Stats
	id                             int64
	connection                     uint32
	userID, userName, address      string
	database, text, whyMissed      string
	started                        time.Time
	code                           sqlerr.Code
	failure, failureAsTheUserSawIt string
}

func (h *history) add(r record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if r.id = h.count + 1; len(h.records) < historyLength {
		h.records = append(h.records, r)
	} else {
		h.records[h.count%historyLength] = r
	}
	h.count++
	h.totals.add(r)
}

func (h *history) total() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.count
}

func (h *history) oldestFirst() []record {
	h.mu.Lock()
	defer h.mu.Unlock()
	oldest := h.count % int64(max(len(h.records), 1))
	return append(append([]record{}, h.records[oldest:]...), h.records[:oldest]...)
}

// clipped shares no memory with text, which may be part of a long script. It cuts at a blank, so that a secret is still seen for one.
func clipped(text string) string {
	if len(text) <= keptBytes {
		return strings.Clone(text)
	}
	return strings.ToValidUTF8(text[:max(strings.LastIndexAny(text[:keptBytes], " \t\n,"), 0)], "") + " ..."
}

// anyLiteral takes the rest of the text too where the literal's end depends on the dialect or on a tag.
const anyLiteral = `\w*'(?:[^'\\]|'')*(?:\\.*|'|$)|"(?:[^"\\]|"")*(?:\\.*|"|$)|\$\w*\$.*|\w+`

var (
	passwordClause = regexp.MustCompile(`(?is)\b(identified\b.*?\bby|password\b[^=]*=).*`)
	setsPassword   = regexp.MustCompile(`(?is)^(create|alter|set)\b`)
	urlInText      = regexp.MustCompile(`[a-zA-Z][a-zA-Z0-9+.-]*://[^'"]*`)
	secretOption   = regexp.MustCompile(`(?is)((?:secret|password|token|access_key)\w*["\x60]?\s*(?:=>|:=|=)\s*)(` + anyLiteral + `)`)
)

// publicText returns SQL without the passwords, credentials and signed URLs in it.
func publicText(sql string) string {
	if setsPassword.MatchString(sql) {
		sql = passwordClause.ReplaceAllString(sql, "$1 ***")
	}
	return secretOption.ReplaceAllString(urlInText.ReplaceAllStringFunc(sql, sources.Redact), "$1***")
}

// record adds an ended statement to the history and, if it was slow, to the log.
func (st *statement) record(err error) {
	s, e := st.session, st.engine
	r := record{
		Stats: st.usedStats(), connection: s.id, userID: s.userID, userName: s.userName, address: s.client.Address,
		database: st.database, text: clipped(st.Text), whyMissed: st.whyMissed, started: st.started,
	}
	if _, holdsPassword := st.Statement.(*ast.Principal); holdsPassword {
		r.text = publicText(r.text)
	}
	if err != nil {
		failure := sqlerr.From(err, sqlerr.IO)
		r.code, r.failure, r.failureAsTheUserSawIt = failure.Code, clipped(failure.Revealed().Error()), clipped(failure.Error())
	}
	e.history.add(r)
	if e.logger == nil {
		return
	} else if threshold := e.options.slowQuery; threshold > 0 && r.Elapsed >= threshold {
		fields := []any{"user", r.userName, "connection", r.connection, "sql", publicText(r.text), "elapsed", r.Elapsed, "queued", r.Queued, "cache", r.Cache}
		for _, count := range r.counts() {
			fields = append(fields, count.name, count.value)
		}
		e.logger.WarnContext(st.ctx, "slow query", append(fields, "view", r.View, "error", string(r.code))...)
	} else if e.logger.Enabled(st.ctx, slog.LevelDebug) {
		e.logger.DebugContext(st.ctx, "statement finished", "elapsed", r.Elapsed, "cache", r.Cache, "bytes_read", r.BytesRead, "failed", err != nil)
	}
}

const queryColumns = "id# connection_id# user address database sql started_at@ queue_ms. elapsed_ms. error_code error cache why_missed view " + countColumns

// queries shows an admin everything, and another user its own statements as it saw them.
func (f *filling) queries() error {
	for _, r := range f.engine.history.oldestFirst() {
		if !f.user.Owns(r.userID) {
			continue
		}
		open := f.user.IsAdmin() || !r.Withheld
		if !f.user.IsAdmin() {
			r.failure = r.failureAsTheUserSawIt
		}
		f.add(r.id, int64(r.connection), r.userName, orNull(r.address), r.database, publicText(r.text), r.started, r.Queued, r.Elapsed,
			orNull(string(r.code)), orNull(r.failure), r.Cache, onlyIf(open && r.Cache != "hit", orNull(r.whyMissed)), orNull(r.View))
		for _, count := range r.counts() {
			f.add(onlyIf(open, count.value))
		}
	}
	return nil
}
