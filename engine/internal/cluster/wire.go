package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/lakesql/lakesql/engine/internal/segments"
	"github.com/lakesql/lakesql/internal/aggregate"
	"github.com/lakesql/lakesql/internal/function"
	"github.com/lakesql/lakesql/internal/function/calendar"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/sqlerr"
)

// Plans travel as their exported fields, in order, with no names. That is safe only between builds that agree on
// them, which protocol checks. Unlike gob and JSON, it keeps -0, NaN, and the difference between nil and empty.

var nodeTypes = []reflect.Type{
	reflect.TypeFor[*plan.Scan](), reflect.TypeFor[*plan.Filter](), reflect.TypeFor[*plan.Project](), reflect.TypeFor[*plan.Expand](),
	reflect.TypeFor[*plan.Unnest](), reflect.TypeFor[*plan.Aggregate](), reflect.TypeFor[*plan.Sort](), reflect.TypeFor[*plan.Limit](),
	reflect.TypeFor[*plan.Union](), reflect.TypeFor[*plan.Join](), reflect.TypeFor[*plan.Window](),
}

// protocol names the release, if the build knows it, and the shapes of all that is sent.
var protocol = sync.OnceValues(func() (release, shapes string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/lakesql/lakesql" && module.Version != "(devel)" && module.Replace == nil {
				release = module.Version
			}
		}
	}
	digest, seen := sha256.New(), map[reflect.Type]bool{}
	var add func(t reflect.Type)
	add = func(t reflect.Type) {
		if fmt.Fprint(digest, t.Kind(), " "); seen[t] {
			return
		}
		switch seen[t] = true; t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			add(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				if field.IsExported() {
					fmt.Fprint(digest, field.Name)
					add(field.Type)
				}
			}
		}
	}
	for _, t := range append(nodeTypes, reflect.TypeFor[fragmentSpec](), reflect.TypeFor[taskSpec](), reflect.TypeFor[ending](),
		reflect.TypeFor[survey](), reflect.TypeFor[segments.Staged](), reflect.TypeFor[aggregate.Binding]()) {
		add(t)
	}
	fmt.Fprint(digest, function.Names(), aggregate.Names(), binary.NativeEndian.Uint16([]byte{1, 0}))
	return release, fmt.Sprintf("%x", digest.Sum(nil)[:4])
})

func encode(value any) []byte { return appendValue(nil, reflect.ValueOf(value)) }

func appendValue(data []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		if v.IsNil() {
			return append(data, 0)
		}
		return appendReferent(append(data, 1), v)
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() || v.Type().Field(i).Anonymous {
				data = appendValue(data, v.Field(i))
			}
		}
		return data
	case reflect.String:
		return append(binary.AppendUvarint(data, uint64(v.Len())), v.String()...)
	case reflect.Bool:
		if v.Bool() {
			return append(data, 1)
		}
		return append(data, 0)
	case reflect.Float64:
		return binary.AppendUvarint(data, math.Float64bits(v.Float()))
	}
	if v.CanInt() {
		return binary.AppendUvarint(data, uint64(v.Int()))
	}
	return binary.AppendUvarint(data, v.Uint())
}

func appendReferent(data []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.Interface:
		return appendValue(append(data, byte(slices.Index(nodeTypes, v.Elem().Type()))), v.Elem())
	case reflect.Slice:
		data = binary.AppendUvarint(data, uint64(v.Len()))
		for i := range v.Len() {
			data = appendValue(data, v.Index(i))
		}
		return data
	case reflect.Map:
		data = binary.AppendUvarint(data, uint64(v.Len()))
		for key, item := range v.Seq2() {
			data = appendValue(appendValue(data, key), item)
		}
		return data
	}
	switch p := v.Interface().(type) {
	case *time.Location:
		return appendValue(data, reflect.ValueOf(p.String()))
	case *aggregate.Func:
		return appendValue(data, reflect.ValueOf(p.Origin()))
	case *function.Scalar:
		var binding *function.Binding // a search has none, since its arguments describe it
		if p.Origin != nil {
			binding = p.Origin().(*function.Binding)
		}
		return appendValue(data, reflect.ValueOf(binding))
	case *plan.Expr:
		if p.Op == plan.Call && p.Func.Origin != nil {
			if original, ok := p.Func.Origin().(*plan.Expr); ok {
				return appendReferent(data, reflect.ValueOf(original))
			}
		}
	}
	return appendValue(data, v.Elem())
}

type decoder struct {
	data []byte
	// settings are those with which functions are bound.
	settings *function.Settings
}

func decode(data []byte, target any, settings *function.Settings) error {
	d := &decoder{data, settings}
	if err := d.into(target); err != nil || len(d.data) == 0 {
		return err
	}
	return errDamaged
}

// into reads the next value.
func (d *decoder) into(target any) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *sqlerr.Error:
			err = r
		default:
			err = sqlerr.New(sqlerr.Internal, "a message between machines makes no sense: %v", r)
		}
	}()
	d.value(reflect.ValueOf(target).Elem())
	return nil
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.data)
	if size <= 0 {
		panic("it is too short")
	}
	d.data = d.data[size:]
	return n
}

// count is bounded by the data, since every item takes a byte or more.
func (d *decoder) count() int {
	n := d.number()
	if n > uint64(len(d.data)) {
		panic("it is too short")
	}
	return int(n)
}

func (d *decoder) value(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Slice, reflect.Map:
		if d.number() != 0 {
			d.referent(v)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).IsExported() || v.Type().Field(i).Anonymous {
				d.value(v.Field(i))
			}
		}
	case reflect.String:
		n := d.count()
		v.SetString(string(d.data[:n]))
		d.data = d.data[n:]
	case reflect.Bool:
		v.SetBool(d.number() != 0)
	case reflect.Float64:
		v.SetFloat(math.Float64frombits(d.number()))
	default:
		if v.CanInt() {
			v.SetInt(int64(d.number()))
		} else {
			v.SetUint(d.number())
		}
	}
}

func (d *decoder) fresh(t reflect.Type) reflect.Value {
	v := reflect.New(t).Elem()
	d.value(v)
	return v
}

func next[T any](d *decoder) T { return d.fresh(reflect.TypeFor[T]()).Interface().(T) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(sqlerr.From(err, sqlerr.Internal))
	}
	return value
}

func (d *decoder) referent(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		v.Set(d.fresh(nodeTypes[d.number()]))
	case reflect.Slice:
		n := d.count()
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			d.value(v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range d.count() {
			v.SetMapIndex(d.fresh(v.Type().Key()), d.fresh(v.Type().Elem()))
		}
	default:
		v.Set(reflect.ValueOf(d.pointer(v.Type())))
	}
}

func (d *decoder) pointer(t reflect.Type) any {
	switch t {
	case reflect.TypeFor[*time.Location]():
		name := next[string](d)
		zone, ok := calendar.LoadZone(name)
		if !ok {
			panic(sqlerr.New(sqlerr.Invalid, "a worker does not know the time zone %q", name))
		}
		return zone
	case reflect.TypeFor[*aggregate.Func]():
		return must(next[*aggregate.Binding](d).Bind(d.settings))
	case reflect.TypeFor[*function.Scalar]():
		if binding := next[*function.Binding](d); binding != nil {
			return must(binding.Bind(d.settings))
		}
		return (*function.Scalar)(nil)
	}
	p := d.fresh(t.Elem()).Addr().Interface()
	if e, ok := p.(*plan.Expr); ok && e.Op == plan.Call && e.Func == nil {
		return must(plan.SearchOf(e)).Call()
	}
	return p
}
