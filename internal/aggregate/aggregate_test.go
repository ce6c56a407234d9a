package aggregate

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/vector"
)

// Rows may be aggregated in parts whose states, as plain values, are merged later. That must change no result.
func TestMergedStatesGiveTheWholeResult(t *testing.T) {
	const groups, parts = 4, 3
	random, settings := rand.New(rand.NewPCG(1, 1)), &function.Settings{Zone: time.UTC}
	for _, d := range definitions {
		bound := 0
		for _, kind := range []vector.Kind{vector.Bool, vector.Int64, vector.HugeInt, vector.Double, vector.Varchar, vector.Interval} {
			args := []function.Arg{{Type: kind.Type()}}
			if strings.Contains(d.signature, "fraction") {
				args = append(args, function.Arg{Type: double, Const: new(vector.DoubleValue(0.3))})
			} else if strings.Contains(d.signature, ", ") && !strings.Contains(d.signature, "[") {
				args = append(args, args[0])
			}
			f, err := Bind(strings.Fields(d.names)[0], args, settings)
			if err != nil {
				continue
			}
			bound++
			whole, merged := f.New(), f.New()
			whole.Grow(groups)
			merged.Grow(groups)
			for range parts {
				of, columns := randomRows(random, f.Params, groups-1) // the last group stays empty
				if f.Name == "json_objectagg" {
					columns[0].Nulls = nil // a NULL key is an error
				}
				part, states := f.New(), &vector.Vector{}
				part.Grow(groups)
				must(t, whole.Update(of, columns))
				must(t, part.Update(of, columns))
				states.Reset(f.State, groups)
				part.States(states, 0)
				boxed := vector.New(f.State)
				for g := range groups {
					boxed.AppendValue(states.Value(g))
				}
				must(t, merged.Merge([]int32{0, 1, 2, 3}, boxed))
			}
			var want, got vector.Vector
			want.Reset(f.Result, groups)
			got.Reset(f.Result, groups)
			must(t, whole.Results(&want, 0))
			must(t, merged.Results(&got, 0))
			for g := range groups {
				a, b := got.Value(g), want.Value(g)
				if a.Compare(b) != 0 && (a.Null != b.Null || !a.Type.IsFloat() || math.Abs(a.Float-b.Float) > 1e-9*max(math.Abs(b.Float), 1)) {
					t.Errorf("%s(%s), group %d: merged %s, whole %s", f.Name, kind, g, a, b)
				}
			}
		}
		if bound == 0 {
			t.Errorf("%s takes none of the types", d.names)
		}
	}
}

func randomRows(random *rand.Rand, types []vector.Type, groups int32) ([]int32, []*vector.Vector) {
	of, b := make([]int32, 150), vector.NewBatch(types)
	for i := range of {
		of[i] = random.Int32N(groups)
		for _, v := range b.Columns {
			x := 1 + random.Int64N(500)
			if v.Type.Kind == vector.Bool {
				x %= 2
			}
			v.AppendValue(vector.Value{Null: random.IntN(8) == 0, Int: x, Float: float64(x) / 100, Wide: vector.Wide(x), Str: string(rune('a' + x%26))})
		}
	}
	return of, b.Columns
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The shortcuts for a query without keys, and for reusing memory, must give what plain updates of a new accumulator do.
func TestShortcutsChangeNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	edges := []int64{math.MinInt64, math.MaxInt64, -1, 0, 1 << 31, -1 << 31, 1<<32 - 1, 1 << 62}
	for _, name := range []string{"count", "sum", "avg", "min", "max", "bit_xor"} {
		f, err := Bind(name, []function.Arg{{Type: bigint}}, nil)
		must(t, err)
		fast := f.New()
		for range 200 {
			plain := f.New()
			fast.(Clearer).Clear()
			plain.Grow(1)
			fast.Grow(1)
			for range random.IntN(4) {
				v, nulls := vector.New(bigint), random.IntN(2)
				for range random.IntN(9) {
					v.AppendValue(vector.Value{Null: random.IntN(3) < nulls, Int: edges[random.IntN(len(edges))] ^ random.Int64N(4)})
				}
				groups, args := make([]int32, v.Len), []*vector.Vector{v}
				if must(t, plain.Update(groups, args)); !fast.(WholeUpdater).UpdateWhole(args, v.Len) {
					must(t, fast.Update(groups, args))
				}
			}
			var want, got vector.Vector
			want.Reset(f.Result, 1)
			got.Reset(f.Result, 1)
			must(t, plain.Results(&want, 0))
			must(t, fast.Results(&got, 0))
			if got.Value(0).Compare(want.Value(0)) != 0 {
				t.Fatalf("%s gives %s, want %s", name, got.Value(0), want.Value(0))
			}
		}
	}
}
