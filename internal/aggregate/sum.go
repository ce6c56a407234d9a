package aggregate

import (
	"math"
	"math/big"

	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

var sumDefinitions = []definition{
	{"count count_star", "[x]", "The number of rows, or of those where x is not NULL.", bindCount},
	{"count_if countif", "condition", "The number of rows where the condition is true.", bindCountIf},
	{"sum", "x", "The total. Integers and decimals are added exactly, in 128 bits.", func(c *call) (*Func, error) { return bindSum(c, false) }},
	{"avg mean", "x", "The mean.", func(c *call) (*Func, error) { return bindSum(c, true) }},
}

func bindCount(c *call) (*Func, error) {
	f := &Func{Result: bigint, State: bigint, New: func() Accumulator { return &counter{} }}
	for _, arg := range c.args {
		f.Params = append(f.Params, arg.Type)
	}
	return f, nil
}

func bindCountIf(c *call) (*Func, error) {
	return bindSum(&call{name: c.name, args: []function.Arg{{Type: vector.Bool.Type()}}}, false)
}

type counter struct{ counts []int64 }

func (a *counter) Grow(n int)  { a.counts = grown(a.counts, n) }
func (a *counter) Clear()      { a.counts = cleared(a.counts) }
func (a *counter) Size() int64 { return 8 * int64(cap(a.counts)) }

func (a *counter) Update(groups []int32, args []*vector.Vector) error {
	counts := a.counts
	if len(args) == 0 || args[0].Nulls == nil {
		for _, g := range groups {
			counts[g]++
		}
		return nil
	}
	for i, g := range groups {
		if !args[0].Nulls[i] {
			counts[g]++
		}
	}
	return nil
}

func (a *counter) UpdateWhole(args []*vector.Vector, n int) bool {
	if len(args) > 0 && args[0].Nulls != nil {
		for _, null := range args[0].Nulls[:n] {
			n -= keys.Bit(null)
		}
	}
	a.counts[0] += int64(n)
	return true
}

func (a *counter) Merge(groups []int32, states *vector.Vector) error {
	for i, g := range groups {
		a.counts[g] += states.Ints[i]
	}
	return nil
}

func (a *counter) States(out *vector.Vector, first int) { copy(out.Ints, a.counts[first:]) }

func (a *counter) Results(out *vector.Vector, first int) error {
	a.States(out, first)
	return nil
}

func bindSum(c *call, mean bool) (*Func, error) {
	t := c.args[0].Type
	f := &Func{Params: []vector.Type{t}, Result: vector.HugeInt.Type(), State: tupleOf(vector.HugeInt.Type(), bigint)}
	switch {
	case t.IsFloat():
		f.Params[0], f.Result, f.State = double, double, tupleOf(double, bigint)
		f.New = func() Accumulator { return &floatSum{mean: mean} }
		return f, nil
	case t.Kind == vector.Interval:
		f.Result, f.State = t, tupleOf(t, bigint)
		f.New = func() Accumulator { return &intervalSum{mean: mean} }
		return f, nil
	case mean && (t.IsTimestamp() || t.Kind == vector.Time):
		f.Result = t
	case mean && t.Kind == vector.Date:
		f.Params[0], f.Result = vector.Timestamp.Type(), vector.Timestamp.Type()
	case !t.IsNumeric() && t.Kind != vector.Bool && t.Kind != vector.Null:
		return nil, c.mismatch()
	case mean:
		f.Result = double
	case t.Kind == vector.Decimal:
		f.Result = vector.DecimalOf(vector.MaxDecimal, int(t.Scale))
	}
	f.exactTotal = true
	f.New = func() Accumulator { return &exactSum{scale: math.Pow10(int(t.Scale))} }
	return f, nil
}

// exactTotal is low + high*2^64. low is signed, so that adding an int64 rarely touches high.
type exactTotal struct{ low, high, count int64 }

func (t *exactTotal) add(x int64) {
	sum := t.low + x
	if (t.low^sum)&(x^sum) < 0 {
		t.high += x>>63 | 1
	}
	t.low = sum
}

func (t *exactTotal) value() vector.Int128 {
	return vector.Int128{Lo: uint64(t.low), Hi: t.high + t.low>>63}
}

func (t *exactTotal) addWide(x vector.Int128, count int64) error {
	sum, ok := t.value().AddChecked(x)
	if !ok {
		return errSumOverflow
	}
	t.low = int64(sum.Lo)
	t.high, t.count = sum.Hi-t.low>>63, t.count+count
	return nil
}

var errSumOverflow = sqlerr.New(sqlerr.OutOfRange, "overflow in sum")

// decimalLimit is 10^38.
var decimalLimit = vector.Int128{Lo: 0x098a224000000000, Hi: 0x4b3b4ca85a86c47a}

// exactSum adds integers or unscaled decimals. The type of the result says whether a total or a mean is wanted.
type exactSum struct {
	totals []exactTotal
	scale  float64
}

func (a *exactSum) Grow(n int)  { a.totals = grown(a.totals, n) }
func (a *exactSum) Clear()      { a.totals = cleared(a.totals) }
func (a *exactSum) Size() int64 { return 24 * int64(cap(a.totals)) }

func (a *exactSum) Update(groups []int32, args []*vector.Vector) error {
	v, totals := args[0], a.totals
	switch {
	case v.Type.Class() == vector.WideClass:
		for i, g := range groups {
			if !isNull(v, i) {
				if err := totals[g].addWide(v.Wides[i], 1); err != nil {
					return err
				}
			}
		}
	case v.Nulls == nil:
		for i, x := range v.Ints[:len(groups)] {
			t := &totals[groups[i]]
			t.add(x)
			t.count++
		}
	default:
		for i, x := range v.Ints[:len(groups)] {
			if !v.Nulls[i] {
				t := &totals[groups[i]]
				t.add(x)
				t.count++
			}
		}
	}
	return nil
}

// UpdateWhole adds the halves of the values apart, so that no batch can overflow.
func (a *exactSum) UpdateWhole(args []*vector.Vector, n int) bool {
	v := args[0]
	if v.Type.Class() != vector.IntClass {
		return false
	}
	var wrapped, highs int64
	if v.Nulls == nil {
		for _, x := range v.Ints[:n] {
			wrapped, highs = wrapped+x, highs+x>>32
		}
	} else {
		nulls := v.Nulls[:n]
		for i, x := range v.Ints[:len(nulls)] {
			null := keys.Bit(nulls[i])
			x &= int64(null) - 1
			wrapped, highs, n = wrapped+x, highs+x>>32, n-null
		}
	}
	t, lows := &a.totals[0], wrapped-highs<<32
	t.add(lows)
	// highs<<32 counts as signed there, so its sign is made up for here.
	t.add(highs << 32)
	t.high, t.count = t.high+highs>>32+highs>>31&1, t.count+int64(n)
	return true
}

func (a *exactSum) Merge(groups []int32, states *vector.Vector) error {
	sums, counts := states.Children[0].Wides, states.Children[1].Ints
	for i, g := range groups {
		if err := a.totals[g].addWide(sums[i], counts[i]); err != nil {
			return err
		}
	}
	return nil
}

func (a *exactSum) States(out *vector.Vector, first int) {
	sums, counts := out.Children[0].Wides, out.Children[1].Ints
	for i := range sums {
		sums[i], counts[i] = a.totals[first+i].value(), a.totals[first+i].count
	}
}

func (a *exactSum) Results(out *vector.Vector, first int) error {
	class := out.Type.Class()
	for i := range out.Len {
		t := &a.totals[first+i]
		switch sum := t.value(); {
		case t.count == 0:
			out.SetNull(i)
		case class == vector.FloatClass:
			out.Floats[i] = sum.Float64() / (float64(t.count) * a.scale)
		case class == vector.IntClass:
			out.Ints[i] = roundedQuotient(sum, t.count)
		case t.high != 0 && out.Type.Kind == vector.Decimal && (sum.Cmp(decimalLimit) >= 0 || sum.Cmp(decimalLimit.Neg()) <= 0):
			return errSumOverflow
		default:
			out.Wides[i] = sum
		}
	}
	return nil
}

func roundedQuotient(sum vector.Int128, count int64) int64 {
	x := new(big.Int).Lsh(big.NewInt(sum.Hi), 64)
	x.Add(x, new(big.Int).SetUint64(sum.Lo)).Add(x, big.NewInt((count-1)/2))
	return x.Div(x, big.NewInt(count)).Int64()
}

type floatTotal struct {
	sum   float64
	count int64
}

type floatSum struct {
	totals []floatTotal
	mean   bool
}

func (a *floatSum) Grow(n int)  { a.totals = grown(a.totals, n) }
func (a *floatSum) Clear()      { a.totals = cleared(a.totals) }
func (a *floatSum) Size() int64 { return 16 * int64(cap(a.totals)) }

func (a *floatSum) Update(groups []int32, args []*vector.Vector) error {
	nulls, totals := args[0].Nulls, a.totals
	for i, x := range args[0].Floats[:len(groups)] {
		if nulls == nil || !nulls[i] {
			t := &totals[groups[i]]
			t.sum += x
			t.count++
		}
	}
	return nil
}

func (a *floatSum) Merge(groups []int32, states *vector.Vector) error {
	for i, g := range groups {
		a.totals[g].sum += states.Children[0].Floats[i]
		a.totals[g].count += states.Children[1].Ints[i]
	}
	return nil
}

func (a *floatSum) States(out *vector.Vector, first int) {
	for i, t := range a.totals[first : first+out.Len] {
		out.Children[0].Floats[i], out.Children[1].Ints[i] = t.sum, t.count
	}
}

func (a *floatSum) Results(out *vector.Vector, first int) error {
	for i, t := range a.totals[first : first+out.Len] {
		if out.Floats[i] = t.sum; t.count == 0 {
			out.SetNull(i)
		} else if a.mean {
			out.Floats[i] /= float64(t.count)
		}
	}
	return nil
}
