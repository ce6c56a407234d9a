package keys

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/lakesql/lakesql/vector"
)

func TestGroupOfZerosIsNegativeOnlyIfAllAre(t *testing.T) {
	minus := math.Copysign(0, -1)
	for _, c := range []struct {
		zeros    []float64
		negative bool
	}{{[]float64{minus, 0}, false}, {[]float64{0, minus}, false}, {[]float64{minus, minus}, true}} {
		v := &vector.Vector{Type: vector.Double.Type(), Len: 2, Floats: c.zeros}
		g := NewGrouper([]vector.Type{v.Type})
		if g.Insert([]*vector.Vector{v}, 2); g.Len() != 1 || math.Signbit(g.Keys.Columns[0].Floats[0]) != c.negative {
			t.Errorf("%v gave the keys %v", c.zeros, g.Keys.Columns[0].Floats)
		}
	}
}

func TestKeysDoNotDependOnTheOrderOfRows(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 400 {
		types, n := randomTypes(random), 1+random.IntN(100)
		columns := randomColumns(random, types, n)
		together, backwards := NewGrouper(types), NewGrouper(types)
		numbers, others := together.Insert(columns, n), make([]int32, n)
		for row := n - 1; row >= 0; row-- {
			var one []*vector.Vector
			for _, v := range columns {
				one = append(one, vector.Constant(v.Value(row), 1))
			}
			others[row] = backwards.Insert(one, 1)[0]
		}
		for row := range n {
			for c := range types {
				if a, b := together.Keys.Columns[c].Value(int(numbers[row])), backwards.Keys.Columns[c].Value(int(others[row])); a.String() != b.String() {
					t.Fatalf("a key of the type %s is %s, and backwards %s", types[c], a, b)
				}
			}
		}
	}
}
