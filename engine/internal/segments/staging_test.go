package segments

import (
	"context"
	"os"
	"testing"

	"github.com/lakesql/lakesql/exec"
	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/state"
	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/vector"
)

func TestTaskThatOutlivesItsJobLeavesNothing(t *testing.T) {
	const budget = 64 << 20
	set, _ := sources.NewSet(sources.Config{})
	root := t.TempDir()
	store, _ := set.For(root)
	env := exec.Env{Env: formats.Env{Meter: &meter.Meter{Memory: meter.NewBudget(budget).Open()}}, Settings: &function.Settings{}, Pool: exec.NewPool(1), Threads: 1, Budget: budget}
	w, err := NewWriter(t.Context(), env, StoredJob(state.At(store, root), Options{}, []vector.Field{{Name: "a", Type: vector.Int64.Type()}}))
	if err == nil {
		err = w.Stage()
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, isLate := range []bool{false, true} {
		staged, err := w.Assignment().Write(t.Context(), env, store, func(emit func(context.Context, *vector.Batch) error) error {
			if isLate {
				w.Abort()
			}
			return emit(t.Context(), &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.Constant(vector.Value{Type: vector.Int64.Type()}, 1)}})
		})
		files, _ := os.ReadDir(w.Staging.Folder)
		if isLate && (err == nil || len(files) > 0) || !isLate && (len(staged) != 1 || len(files) != 2) {
			t.Errorf("late=%v: %v, and the folder has %v", isLate, err, files)
		}
	}
}
