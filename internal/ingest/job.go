// Package ingest runs the specifications of Pinot's segment processing and of Druid's batch ingestion.
// Each becomes one SQL statement, so the engine does all the reading, computing and writing.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/internal/ingest/formula"
	"github.com/lakesql/lakesql/internal/ingest/spec"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

const (
	// SampledRecords is how many records a sample is computed from.
	SampledRecords = 1000
	sampleRows     = 20
	// defaultSegmentRows is what both systems put in a segment at most.
	defaultSegmentRows = 5_000_000
	// segmentColumn says which rows may share a segment. It is not written.
	segmentColumn = "__segment"
)

// What becomes of a record. A damaged one is kept with NULL for a value that is no number.
const (
	kept     = "kept"
	damaged  = "damaged"
	filtered = "filtered"
	rejected = "rejected"
)

// Job is a specification that has been checked against its input.
type Job struct {
	// Target says where the rows go.
	Target string
	// Warnings are about the specification.
	Warnings []string

	session *engine.Session
	// input is a query, which rows reads by the name input. Rows ends with segmentColumn.
	input, rows string
	// statement returns the SQL that writes. It may first have to look at the records.
	statement func(ctx context.Context) (string, error)
}

// Report counts what a job did. Read is the sum of Filtered, Rejected and the records that were kept.
type Report struct {
	Read, Filtered, Rejected int64
	Written, Segments        int64
	Warnings                 []string
}

func (j *Job) withInput(query string) string { return "WITH input AS (" + j.input + ") " + query }

// Sample returns a query for the first rows that the first records give.
func (j *Job) Sample() string {
	return fmt.Sprintf("WITH input AS (SELECT * FROM (%s) q LIMIT %d) SELECT * EXCLUDE (%s) FROM (%s LIMIT %d) q", j.input, SampledRecords, segmentColumn, j.rows, sampleRows)
}

// Plan returns the statement that explains how the rows are computed.
func (j *Job) Plan() string { return "EXPLAIN " + j.withInput(j.rows) }

// Run writes the rows, all or none.
func (j *Job) Run(ctx context.Context) (Report, error) {
	statement, err := j.statement(ctx)
	if err != nil {
		return Report{}, err
	}
	files, err := j.query(ctx, statement)
	report := files.report()
	for _, file := range files.rows {
		report.Segments, report.Written = report.Segments+1, report.Written+file[1].Int
	}
	return report, err
}

type answer struct {
	columns []vector.Field
	rows    [][]vector.Value
	stats   engine.Stats
}

func (a *answer) report() Report {
	count := a.stats.Tallies
	r := Report{Filtered: count[filtered], Rejected: count[rejected] + a.stats.RowsRejected, Warnings: a.stats.Warnings}
	r.Read = count[kept] + count[damaged] + r.Filtered + r.Rejected
	if count[rejected] > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("records rejected for a timestamp that is missing or cannot be read: %d", count[rejected]))
	}
	if count[damaged] > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("records kept with NULL for a value that is no number: %d", count[damaged]))
	}
	return r
}

// query runs SQL whose result is small.
func (j *Job) query(ctx context.Context, sql string) (a *answer, err error) {
	a = &answer{}
	defer func() { err = WithoutSQL(err) }()
	script, err := j.session.Prepare(sql)
	if err != nil {
		return a, err
	}
	result, err := j.session.Run(engine.WithStats(ctx, func(s engine.Stats) { a.stats = s }), script, 0, nil)
	if err != nil {
		return a, err
	}
	defer result.Close()
	for a.columns = result.Columns; len(a.columns) > 0; {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return a, err
		}
		for i := range batch.Len {
			row := make([]vector.Value, len(batch.Columns))
			for c := range row {
				row[c] = batch.Columns[c].Value(i)
			}
			a.rows = append(a.rows, row)
		}
	}
	return a, nil
}

// WithoutSQL drops an error's place in a job's SQL, which its user has never seen.
func WithoutSQL(err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		return spec.OutOfSQL(e)
	}
	return err
}

func (j *Job) warn(format string, args ...any) {
	j.Warnings = append(j.Warnings, fmt.Sprintf(format, args...))
}

// counted returns the condition that a record is kept, given the conditions for its other fates and their names in turn.
func counted(fates ...string) formula.Value {
	sql := "CASE WHEN false THEN ''"
	for i := 0; i < len(fates); i += 2 {
		sql += " WHEN " + fates[i] + " THEN " + formula.Quote(fates[i+1])
	}
	return formula.Value{SQL: fmt.Sprintf("tally(%s ELSE '%s' END) IN ('%[2]s', '%s')", sql, kept, damaged), Type: formula.Boolean}
}
