package plan

import (
	"context"

	"github.com/lakesql/lakesql/vector"
)

// Remote gives the rows that a job computes on other machines. Only a finished plan has one, so no rule or fingerprint meets it.
type Remote struct {
	Job Job
	// Feeds are computed here and sent there.
	Feeds []Result
	// Scalars are the ScalarResult expressions that the job reads.
	Scalars []*Expr
	Output  []Column
}

func (n *Remote) Columns() []Column { return n.Output }

// Job is the work of a Remote.
type Job interface {
	// Describe returns a heading and then indented lines.
	Describe() []string
	// Run returns once the job has succeeded. It gets the values of Scalars, and a way to compute each of Feeds.
	Run(ctx context.Context, scalars []*Expr, feed func(i int, emit func(*vector.Batch) error) error) (Pieces, error)
}

// Pieces are the rows of a job, in order. Several may be read at once.
type Pieces interface {
	Len() int
	Read(ctx context.Context, i int) (*vector.Batch, error)
	Close()
}

// UnusedIDs returns IDs that no column or variable of the trees has.
func UnusedIDs(results ...*Result) *IDs {
	ids := &IDs{}
	for _, r := range results {
		Walk(r.Node, func(n Node) {
			_, p := takeApart(n)
			for _, c := range p.columns {
				ids.last = max(ids.last, c.ID)
			}
			for _, e := range p.exprs {
				(*e).Walk(func(e *Expr) { ids.last = max(ids.last, e.Column+1, ColumnID(e.Index)) })
			}
		})
	}
	return ids
}
