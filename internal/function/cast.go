package function

import (
	"time"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// converter casts the flat vector in to out, whose Nulls already mark in's NULLs.
type converter func(out, in *vector.Vector) error

// cast is a way from one type to another.
type cast struct {
	newConverter func() converter
	total        bool
}

// caster plans casts.
type caster struct {
	try  bool
	zone *time.Location
}

// BindCast returns CAST, or TRY_CAST, from one type to another.
func BindCast(from, to vector.Type, try bool, s *Settings) (*Scalar, error) {
	plan := caster{try, s.Zone}.plan(from, to)
	if plan == nil {
		return nil, sqlerr.New(sqlerr.TypeMismatch, "there is no cast from %s to %s", from, to)
	}
	name := "cast"
	if try {
		name = "try_cast"
	}
	origin := func() any { return &Binding{Args: []Arg{{Type: from}}, To: &to, Try: try} }
	return &Scalar{Name: name, Origin: origin, Params: []vector.Type{from}, Result: to, Total: plan.total || try, NewKernel: func() Kernel {
		convert := plan.newConverter()
		var scratch vector.Vector
		return func(out *vector.Vector, args []*vector.Vector) error {
			in := args[0]
			if in.Const {
				one := *in
				one.Len = out.Len
				in = one.Flat(&scratch)
			}
			return convert(out, in)
		}
	}}, nil
}

// CastValue casts one value.
func CastValue(v vector.Value, to vector.Type, s *Settings) (vector.Value, error) {
	if v.Type.Equal(to) {
		return v, nil
	}
	bound, err := BindCast(v.Type, to, false, s)
	if err != nil {
		return vector.Value{}, err
	}
	if v.Null {
		return vector.NullValue(to), nil
	}
	var out vector.Vector
	out.Reset(to, 1)
	in := vector.New(v.Type)
	in.AppendValue(v)
	if err := bound.NewKernel()(&out, []*vector.Vector{in}); err != nil {
		return vector.Value{}, err
	}
	return out.Value(0), nil
}

// plan returns nil if there is no cast.
func (c caster) plan(from, to vector.Type) *cast {
	switch {
	case from.Kind == vector.Null:
		return stateless(true, func(out, _ *vector.Vector) error { setAllNull(out); return nil })
	case from.Equal(to), from.Kind == vector.JSON && to.Kind == vector.Varchar, from.Kind == vector.UUID && to.Kind == vector.Blob:
		return stateless(true, func(out, in *vector.Vector) error { share(out, in); return nil })
	case to.Kind == vector.Varchar, to.Kind == vector.JSON && from.Kind != vector.Varchar:
		return c.toText(from, to)
	case from.Kind == vector.Varchar || from.Kind == vector.JSON:
		return c.fromText(from, to)
	case from.Kind == vector.Blob && to.Kind == vector.UUID:
		return c.byRow(false, func(r *row) bool { return len(r.str(0)) == 16 && r.setString(r.str(0)) == nil })
	case from.Kind <= vector.Decimal && to.Kind <= vector.Decimal && to.Kind != vector.Null:
		return c.number(from, to)
	case from.IsNested() && to.IsNested():
		return c.nested(from, to)
	}
	return c.temporal(from, to)
}

func stateless(total bool, convert converter) *cast {
	return &cast{func() converter { return convert }, total}
}

// byRow makes a cast from a function that sets one row and reports whether it could.
func (c caster) byRow(total bool, f func(r *row) bool) *cast {
	return &cast{total: total, newConverter: func() converter {
		r := &row{name: "cast", zone: c.zone, args: make([]*vector.Vector, 1)}
		return func(out, in *vector.Vector) error {
			r.out, r.args[0] = out, in
			for i := range out.Len {
				if r.i = i; (out.Nulls == nil || !out.Nulls[i]) && !f(r) {
					if err := c.fail(out, in, i); err != nil {
						return err
					}
				}
			}
			return nil
		}
	}}
}

// fail deals with a slot that cannot be converted, which is no fault if it lies under a NULL.
func (c caster) fail(out, in *vector.Vector, i int) error {
	if c.try || out.Nulls != nil && out.Nulls[i] {
		out.SetNull(i)
		return nil
	}
	return cannotCast(in, i, out.Type)
}

func cannotCast(in *vector.Vector, i int, to vector.Type) error {
	return sqlerr.New(sqlerr.Conversion, "cannot cast the %s %q to %s", in.Type, excerpt(in.Value(i).String()), to)
}

func setAllNull(out *vector.Vector) {
	for i := range out.Len {
		out.SetNull(i)
	}
}

// copyNulls adds the NULLs of in, which is flat or constant, to those of out. It leaves a struct's members alone.
func copyNulls(out, in *vector.Vector) {
	if in.Nulls == nil {
		return
	}
	nulls, mask := out.MakeNulls(), in.Mask()
	for i := range nulls {
		nulls[i] = nulls[i] || in.Nulls[i&mask]
	}
}

// share gives out the rows of in, which is flat or constant and of the same class, borrowing all it can.
func share(out, in *vector.Vector) {
	copyNulls(out, in)
	switch out.Type.Class() {
	case vector.IntClass:
		spread(out.Ints, in.Ints, in.Const)
	case vector.FloatClass:
		spread(out.Floats, in.Floats, in.Const)
	case vector.WideClass:
		spread(out.Wides, in.Wides, in.Const)
	case vector.BytesClass:
		spread(out.Spans, in.Spans, in.Const)
		out.BorrowBytes(in.Bytes)
	case vector.ListClass:
		spread(out.Spans, in.Spans, in.Const)
		out.BorrowChildren(in.Children...)
	case vector.StructClass:
		for k, member := range out.Children {
			shareMember(member, in, k)
		}
	}
}

// shareMember is share for member k of a struct, which has one slot if the struct is constant.
func shareMember(out, in *vector.Vector, k int) {
	member := *in.Children[k]
	member.Const = in.Const
	share(out, &member)
}

func spread[T any](dst, src []T, constant bool) {
	if !constant {
		copy(dst, src)
		return
	}
	for i := range dst {
		dst[i] = src[0]
	}
}
