package cluster

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// dealt takes rows of a group and a key through both stages, and returns those that each task gets.
func dealt(t *testing.T, rows [][2]int64, tasks int, wholeRows int64) [][][2]int64 {
	r := &ranging{Orders: make([]keys.Order, 2), Grouped: 1, WholeRows: wholeRows}
	batches, surveys, received := make([]*vector.Batch, tasks), make([][]byte, tasks), make([][][2]int64, tasks)
	for task := range tasks {
		b := vector.NewBatch([]vector.Type{vector.Int64.Type(), vector.Int64.Type()})
		for _, row := range rows[len(rows)*task/tasks : len(rows)*(task+1)/tasks] {
			for i, column := range b.Columns {
				column.AppendValue(vector.Value{Type: column.Type, Int: row[i]})
			}
			b.Len++
		}
		surveyor := newRanger(r, task, tasks)
		surveyor.observe(b)
		batches[task], surveys[task] = b, encode(surveyor.survey)
	}
	for task, b := range batches {
		dealer, positions := newRanger(r, task, tasks), make([][]int32, tasks)
		if _, err := dealer.settle(surveys); err != nil {
			t.Fatal(err)
		}
		dealer.deal(b, positions)
		for to := range tasks {
			for _, at := range positions[to] {
				received[to] = append(received[to], [2]int64{b.Columns[0].Ints[at], b.Columns[1].Ints[at]})
			}
		}
	}
	return received
}

func TestRangesAreOrderedAndEven(t *testing.T) {
	const total, tasks = 60_000, 6
	random := rand.New(rand.NewPCG(1, 2))
	compare := func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) }
	for name, test := range map[string]struct {
		row      func(i int64) [2]int64
		dividing bool
	}{
		"sorted":       {func(i int64) [2]int64 { return [2]int64{0, i} }, true},
		"all equal":    {func(int64) [2]int64 { return [2]int64{} }, true},
		"periodic":     {func(i int64) [2]int64 { return [2]int64{i % 2, i % 64} }, true},
		"one large":    {func(i int64) [2]int64 { return [2]int64{max(0, random.Int64N(100)-80), random.Int64()} }, true},
		"small groups": {func(i int64) [2]int64 { return [2]int64{random.Int64N(60), i} }, false},
	} {
		rows := make([][2]int64, total)
		for i := range rows {
			rows[i] = test.row(int64(i))
		}
		var inTurn [][2]int64
		for task, own := range dealt(t, rows, tasks, 100) {
			if slices.SortFunc(own, compare); len(own) > total/tasks*3/2 {
				t.Errorf("%s: task %d has %d rows", name, task, len(own))
			} else if !test.dividing && task > 0 && own[0][0] == inTurn[len(inTurn)-1][0] {
				t.Errorf("%s: the group %d is divided", name, own[0][0])
			}
			inTurn = append(inTurn, own...)
		}
		if slices.SortFunc(rows, compare); !slices.Equal(inTurn, rows) {
			t.Errorf("%s: the tasks' rows in turn are not all the rows in order", name)
		}
	}
}

func TestRowsDealtByOtherRangesAreRefused(t *testing.T) {
	in := &inbox{}
	for _, surveys := range []uint32{0, 7, 0, 7} {
		if err := in.end(encode(ending{Surveys: surveys, Broadcast: true})); err != nil {
			t.Fatal(err)
		}
	}
	if err := in.end(encode(ending{Surveys: 8, Broadcast: true})); !sqlerr.Is(err, sqlerr.Changed) {
		t.Errorf("got %v", err)
	}
}
