package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

func (st *statement) explain(n *ast.Explain) (*Result, error) {
	if n.Write != nil {
		return st.planWrite(n.Write)
	}
	var lines []string
	err := st.attempt(func(t *tables) error {
		d, err := t.draft(n.Query, nil)
		if err != nil {
			return err
		}
		cacheNote := t.cacheNote(d.Plan)
		if err = t.useViews(d); err != nil {
			return err
		}
		p, profiles := st.distributed(st.ctx, d.Finish()), exec.Profiles{}
		if n.Analyze {
			planned := time.Since(st.started)
			if err = st.run(st.ctx, p, profiles, func(context.Context, *vector.Batch) error { return nil }); err != nil {
				return err
			}
			lines = []string{"Cache: " + cacheNote, fmt.Sprintf("listing=%s opening=%s planning=%s queued=%s", rounded(st.listingTime),
				rounded(st.openingTime), rounded(planned-st.listingTime-st.openingTime), rounded(time.Duration(st.queued.Load()))), st.totals()}
		}
		if st.withheld.Load() {
			lines = append(outline(p), withheldNote)
			return nil
		}
		lines = append(append(p.Describe(func(node plan.Node) string { return measured(n.Analyze, profiles[node]) }), t.viewNotes()...), lines...)
		return nil
	})
	return textResult("plan", lines...), err
}

const withheldNote = "The details are withheld, since the query reads data that this user may not see in full"

var errExplained = sqlerr.New(sqlerr.Canceled, "the statement was only to be explained")

// planWrite takes a write through all its checks, as far as the plan of its rows. It fails there, and so changes nothing.
func (st *statement) planWrite(write ast.Statement) (*Result, error) {
	defer func(own ast.Statement) { st.Statement = own }(st.Statement)
	st.Statement, st.explaining = write, true
	err := st.checkMayWrite()
	if err == nil {
		_, err = st.dispatchWrite()
	}
	if err == nil {
		return textResult("plan", "Nothing is written, since the table exists"), nil
	} else if !errors.Is(revealed(err), errExplained) {
		return nil, sqlerr.From(err, sqlerr.IO).At(write.Offset())
	}
	return textResult("plan", st.explained...), nil
}

// explainWrite ends a write that is being explained. fate says what would become of the plan's rows.
func (st *statement) explainWrite(p *plan.Plan, fate string) error {
	if st.explained = append(p.Describe(nil), fate); st.withheld.Load() {
		st.explained = append(outline(p), withheldNote)
	}
	return errExplained
}

func rounded(d time.Duration) time.Duration { return max(d, 0).Round(time.Microsecond) }

func measured(ran bool, p *exec.Profile) string {
	if !ran {
		return ""
	} else if p == nil {
		return "  (not run)"
	}
	return fmt.Sprintf("  (rows=%d time=%s)", p.Rows.Load(), rounded(time.Duration(p.Nanos.Load())))
}

func (st *statement) totals() string {
	stats := st.stats()
	var totals []string
	for _, count := range stats.counts() {
		totals = append(totals, fmt.Sprintf("%s=%d", count.name, count.value))
	}
	return fmt.Sprintf("%s elapsed=%s", strings.Join(totals, " "), rounded(stats.Elapsed))
}

// outline names a plan's operators, and nothing that they work on.
func outline(p *plan.Plan) []string {
	lines := p.Describe(nil)
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		operator, _, _ := strings.Cut(line[indent:], " ")
		lines[i] = line[:indent] + operator
	}
	return lines
}

// Explained returns the script with EXPLAIN before its last statement, which must be a query.
func (s *Script) Explained() (*Script, error) {
	explained := *s
	explained.statements = slices.Clone(s.statements)
	if s.Len() > 0 {
		last := &explained.statements[s.Len()-1]
		if q, isQuery := last.Statement.(*ast.Query); isQuery {
			last.Statement, last.Text = &ast.Explain{Pos: q.Pos, Query: q}, "EXPLAIN "+last.Text
			return &explained, nil
		}
	}
	return nil, sqlerr.New(sqlerr.Unsupported, "only a query can be explained")
}
