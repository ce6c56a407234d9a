package exec

import (
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/vector"
)

func (q *query) remote(n *plan.Remote, out sink) error {
	rows, err := n.Job.Run(q.ctx, n.Scalars, func(i int, emit func(*vector.Batch) error) error {
		defer q.unhurried()()
		return q.inOrder(func(out sink) error { return q.runResult(n.Feeds[i], nil, out) }, emit)
	})
	if err != nil {
		return err
	}
	defer rows.Close()
	return q.parallel(rows.Len(), q.env.Threads, out, func(w *worker, push pushFunc) producer {
		return producer{run: func(task int) error {
			b, err := rows.Read(w.ctx, task)
			if err != nil {
				return err
			}
			return inPieces(b, push)
		}}
	})
}
