// Package aggregate holds the aggregate functions: each one's signature beside its accumulator.
package aggregate

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Func is an aggregate bound to the types of its arguments. It is immutable.
type Func struct {
	Name string
	// Options spells the constant arguments, such as a quantile, that binding consumed.
	Options string
	// Params are the types to which the caller must cast the other arguments, which come first.
	Params []vector.Type
	Result vector.Type
	// State is the type of a group's partial state.
	State vector.Type
	New   func() Accumulator
	// Origin says how another process can make the same function.
	Origin func() *Binding

	OrderMatters      bool
	IgnoresDuplicates bool
	exactTotal        bool

	stopped func() error // as in function.Settings
}

// Accumulator holds the states of numbered groups. Its inputs are flat. It is not safe for concurrent use.
type Accumulator interface {
	// Grow makes the number of groups n, if it is less. New groups are empty.
	Grow(n int)
	// Update adds row i of args to groups[i].
	Update(groups []int32, args []*vector.Vector) error
	// Merge adds what state i stands for, after the rows that groups[i] has.
	Merge(groups []int32, states *vector.Vector) error
	// States fills out, which has been Reset, with the states of the groups from first on.
	States(out *vector.Vector, first int)
	// Results is States for the results. The groups may be updated afterwards.
	Results(out *vector.Vector, first int) error
	// Size returns the bytes in use.
	Size() int64
}

// WholeUpdater is an Accumulator with a faster way to add n rows that all belong to group 0.
type WholeUpdater interface {
	// UpdateWhole reports false, and adds nothing, if it has no such way for these arguments.
	UpdateWhole(args []*vector.Vector, n int) bool
}

// Clearer is an Accumulator that can drop all its groups and keep their memory.
type Clearer interface{ Clear() }

// Same reports whether two functions compute the same thing.
func (f *Func) Same(g *Func) bool {
	return f.Name == g.Name && f.Options == g.Options && slices.EqualFunc(f.Params, g.Params, vector.Type.Equal)
}

// SharesState reports whether an accumulator of g can give the results of f too.
func (f *Func) SharesState(g *Func) bool {
	return f.Same(g) || f.exactTotal && g.exactTotal && f.Params[0].Equal(g.Params[0])
}

// Empty returns the result for no rows.
func (f *Func) Empty() (vector.Value, error) {
	accumulator, out := f.New(), &vector.Vector{}
	accumulator.Grow(1)
	out.Reset(f.Result, 1)
	err := accumulator.Results(out, 0)
	return out.Value(0), err
}

// definition is an entry of the registry.
type definition struct {
	names string // the main name and its aliases, separated by spaces
	// signature lists the arguments; those in brackets are optional.
	signature string
	summary   string
	bind      func(c *call) (*Func, error)
}

// call is a use of an aggregate.
type call struct {
	name     string
	args     []function.Arg
	settings *function.Settings
}

func (c *call) stopped() func() error {
	if c.settings == nil {
		return nil
	}
	return c.settings.Stopped
}

func (c *call) mismatch() error {
	types := make([]string, len(c.args))
	for i, arg := range c.args {
		types[i] = arg.Type.String()
	}
	return sqlerr.New(sqlerr.TypeMismatch, "%s cannot take (%s); add a CAST", c.name, strings.Join(types, ", "))
}

func (c *call) constant(i int, t vector.Type) (vector.Value, error) {
	if c.args[i].Const == nil {
		return vector.Value{}, sqlerr.New(sqlerr.Invalid, "argument %d of %s must be a constant", i+1, c.name)
	}
	return function.CastValue(*c.args[i].Const, t, c.settings)
}

var definitions = slices.Concat(sumDefinitions, pickDefinitions, momentDefinitions, collectDefinitions, jsonDefinitions, quantileDefinitions, sketchDefinitions)

var byName = func() map[string]*definition {
	index := map[string]*definition{}
	for i := range definitions {
		for name := range strings.FieldsSeq(definitions[i].names) {
			index[name] = &definitions[i]
		}
	}
	return index
}()

// Exists reports whether name is an aggregate.
func Exists(name string) bool { return byName[name] != nil }

// Names returns every name and alias.
func Names() []string {
	var names []string
	for _, d := range definitions {
		names = append(names, strings.Fields(d.names)...)
	}
	return names
}

// Bind returns the named aggregate for the given arguments.
func Bind(name string, args []function.Arg, settings *function.Settings) (*Func, error) {
	d := byName[name]
	if d == nil {
		return nil, sqlerr.New(sqlerr.UnknownFunction, "unknown aggregate %q", name)
	}
	most := 1 + strings.Count(d.signature, ",")
	if len(args) > most || len(args) < most-strings.Count(d.signature, "[") {
		return nil, sqlerr.New(sqlerr.Invalid, "wrong number of arguments: the form is %s(%s)", name, d.signature)
	}
	main, _, _ := strings.Cut(d.names, " ")
	c := &call{name: main, args: args, settings: settings}
	f, err := d.bind(c)
	if err != nil {
		return nil, err
	}
	f.Name, f.stopped = main, c.stopped()
	f.Origin = func() *Binding { return &Binding{Name: name, Args: args} }
	return f, nil
}

// Binding is the arguments of Bind and, if IsArranged, then of Arranged.
type Binding struct {
	Name                 string
	Args                 []function.Arg
	IsArranged, Distinct bool
	SortTypes            []vector.Type
	Orders               []keys.Order
}

// Bind binds the aggregate again.
func (b *Binding) Bind(settings *function.Settings) (*Func, error) {
	f, err := Bind(b.Name, b.Args, settings)
	if err == nil && b.IsArranged {
		f = Arranged(f, b.SortTypes, b.Orders, b.Distinct)
	}
	return f, err
}

// Docs describes the aggregates.
func Docs() []function.Doc {
	docs := make([]function.Doc, len(definitions))
	for i, d := range definitions {
		names := strings.Fields(d.names)
		docs[i] = function.Doc{Name: names[0], Aliases: names[1:], Category: "Aggregates", Signature: names[0] + "(" + d.signature + ")", Summary: d.summary}
	}
	return docs
}

// grown returns s with at least n items, the new ones zero.
func grown[T any](s []T, n int) []T {
	switch {
	case n <= len(s):
		return s
	case n <= cap(s):
		return s[:n]
	}
	return append(make([]T, 0, max(n, 2*cap(s))), s...)[:n]
}

// cleared returns s without items, and fit for grown.
func cleared[T any](s []T) []T {
	clear(s)
	return s[:0]
}

func isNull(v *vector.Vector, row int) bool { return v.Nulls != nil && v.Nulls[row] }

func tupleOf(types ...vector.Type) vector.Type {
	fields := make([]vector.Field, len(types))
	for i, t := range types {
		fields[i].Type = t
	}
	return vector.StructOf(fields...)
}

var (
	bigint = vector.Int64.Type()
	double = vector.Double.Type()
)
