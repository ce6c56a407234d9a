package exec

import (
	"bytes"
	"math"
	"slices"

	"github.com/lakesql/lakesql/exec/internal/spill"
	"github.com/lakesql/lakesql/exec/internal/width"
	"github.com/lakesql/lakesql/exec/internal/window"
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// rowsPerBlock is the size from which a block ends with its partition.
const rowsPerBlock = 4 * vector.BatchSize

// What a row starts.
const (
	startsNothing = iota
	startsPeers
	startsPartition
)

// windowing cuts sorted rows into blocks of whole partitions, which are then computed in parallel.
// Only the functions' inputs for one block need to be in memory: the rows themselves wait in the store.
type windowing struct {
	*query
	node *plan.Window
	// A sorted batch has the passed columns, the inputs, the partition keys and then the encoded key.
	passed, inputs int
	rowTypes       []vector.Type
	inputTypes     []vector.Type // and last, what each row starts

	blocks                 []windowBlock
	rowWriter, inputWriter *spill.Writer
	blockRows              int
	previous               *vector.Batch // the keys of the last row
	starts                 vector.Vector
}

type windowBlock struct{ rows, inputs *spill.Buffer }

func (q *query) window(n *plan.Window, out sink) error {
	columns, inputs := n.Input.Columns(), window.Inputs(n.Calls)
	w := &windowing{query: q, node: n, passed: len(columns), inputs: len(inputs), rowTypes: plan.Types(columns)}
	for _, e := range inputs {
		w.inputTypes = append(w.inputTypes, e.Type)
	}
	w.inputTypes = append(w.inputTypes, vector.Int8.Type())
	defer func() {
		for _, block := range w.blocks {
			block.rows.Free()
			block.inputs.Free()
		}
	}()
	var by []plan.SortKey
	for _, e := range n.Partition {
		by = append(by, plan.SortKey{Expr: e})
	}
	by = append(by, n.Order...)
	payload := slices.Concat(plan.Refs(columns), inputs, n.Partition)
	err := q.inOrder(func(out sink) error {
		if by == nil {
			return q.run(n.Input, nil, q.computing(append(payload, plan.Constant(vector.Value{Type: vector.Blob.Type()})), columns, out))
		}
		if n.Top > 0 {
			return q.sortedLeaders(n, payload, by, out)
		}
		return q.sorted(n.Input, payload, by, 0, nil, out)
	}, w.cut)
	if err != nil {
		return err
	}
	if err := w.endBlock(); err != nil {
		return err
	}
	return q.each(len(w.blocks), out, func(i int, push pushFunc) error { return w.compute(w.blocks[i], push) })
}

func (w *windowing) cut(b *vector.Batch) error {
	key := &vector.Batch{Len: b.Len, Columns: b.Columns[w.passed+w.inputs:]}
	w.starts.Reset(vector.Int8.Type(), b.Len)
	from := 0
	for row := range b.Len {
		if row > 0 {
			w.starts.Ints[row] = whatStarts(key, row, key, row-1)
		} else if w.starts.Ints[0] = startsPartition; w.previous != nil {
			w.starts.Ints[0] = whatStarts(key, 0, w.previous, 0)
		}
		if w.starts.Ints[row] == startsPartition && w.blockRows+row-from >= rowsPerBlock {
			if err := w.addRows(b, from, row); err != nil {
				return err
			}
			if err := w.endBlock(); err != nil {
				return err
			}
			from = row
		}
	}
	w.previous = key.Slice(b.Len-1, b.Len).Clone()
	return w.addRows(b, from, b.Len)
}

// whatStarts compares a row's partition keys and encoded key with those of the row before.
func whatStarts(key *vector.Batch, row int, before *vector.Batch, beforeRow int) int64 {
	last := len(key.Columns) - 1
	a, i := key.Columns[last].Locate(row)
	b, j := before.Columns[last].Locate(beforeRow)
	if bytes.Equal(a.BytesAt(i), b.BytesAt(j)) {
		return startsNothing
	}
	for c, v := range key.Columns[:last] {
		if vector.Compare(v, row, before.Columns[c], beforeRow) != 0 {
			return startsPartition
		}
	}
	return startsPeers
}

func (w *windowing) addRows(b *vector.Batch, from, to int) error {
	if from == to {
		return nil
	}
	if w.rowWriter == nil {
		block := windowBlock{w.store.NewBuffer(w.rowTypes), w.store.NewBuffer(w.inputTypes)}
		w.blocks, w.rowWriter, w.inputWriter = append(w.blocks, block), block.rows.NewWriter(), block.inputs.NewWriter()
	}
	if w.blockRows += to - from; w.blockRows >= math.MaxInt32 {
		return sqlerr.New(sqlerr.Limit, "a window partition has more than the limit of 2 billion rows")
	}
	part := b.Slice(from, to)
	if err := w.rowWriter.Append(&vector.Batch{Len: part.Len, Columns: part.Columns[:w.passed]}); err != nil {
		return err
	}
	return w.inputWriter.Append(&vector.Batch{Len: part.Len, Columns: append(part.Columns[w.passed:][:w.inputs], w.starts.Slice(from, to))})
}

func (w *windowing) endBlock() error {
	rows, inputs := w.rowWriter, w.inputWriter
	if w.rowWriter, w.blockRows = nil, 0; rows == nil {
		return nil
	}
	if err := rows.Flush(); err != nil {
		return err
	}
	return inputs.Flush()
}

func (w *windowing) compute(stored windowBlock, push pushFunc) error {
	rows, needsPeers := stored.inputs.Rows, window.NeedsPeers(w.node.Calls)
	claim := w.store.NewClaim("one partition of a window function")
	defer claim.Release()
	values := stored.inputs.Bytes - 8*int64(rows)
	if err := claim.Need(values + values/4 + 4*int64(rows*keys.Bit(needsPeers))); err != nil {
		return err
	}
	block := &window.Block{Inputs: vector.NewBatch(w.inputTypes[:w.inputs])}
	for _, v := range block.Inputs.Columns {
		v.Reserve(rows, 0)
	}
	err := stored.inputs.Drain(func(b *vector.Batch) error {
		for i, starts := range b.Columns[w.inputs].Ints {
			if row := int32(block.Inputs.Len + i); starts == startsPartition {
				block.Partitions = append(block.Partitions, row)
			}
			if starts != startsNothing && needsPeers {
				block.Peers = append(block.Peers, int32(block.Inputs.Len+i))
			}
		}
		block.Inputs.Append(b)
		return w.check()
	})
	if err != nil {
		return err
	}
	if block.Partitions = append(block.Partitions, int32(rows)); needsPeers {
		block.Peers = append(block.Peers, int32(rows))
	}
	var order keys.Order
	if len(w.node.Order) > 0 {
		order = w.node.Order[0].Order
	}
	evaluator, done := window.NewEvaluator(w.node.Calls, order, block, w.check), 0
	// A result may be as large as its partition, so the rows at a time grow only while the results stay small.
	step := vector.BatchSize
	if slices.ContainsFunc(w.node.Calls, func(c plan.WindowCall) bool { return width.Varies(c.Type) }) {
		step = 8
	}
	return stored.rows.Drain(func(b *vector.Batch) error {
		for from := 0; from < b.Len; {
			part := b.Slice(from, min(from+step, b.Len))
			results, err := evaluator.Compute(done, done+part.Len)
			if err != nil {
				return err
			}
			from, done = from+part.Len, done+part.Len
			step = min(4*step, vector.BatchSize, width.RowsThatFit(&vector.Batch{Len: part.Len, Columns: results}))
			if err := push(&vector.Batch{Len: part.Len, Columns: slices.Concat(part.Columns, results)}); err != nil {
				return err
			}
		}
		return nil
	})
}
