package binder

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// field resolves a name of PPL or of a search. At each level the longest run of parts that names something wins.
func (b *binder) field(n *ast.Name, s *scope) (*plan.Expr, string) {
	whole := strings.Join(n.Parts, ".")
	for used := len(n.Parts); used > 0; used-- {
		var column *binding
		for level := s; level != nil && column == nil; level = level.parent {
			column = find(n, level.bindings, "", strings.Join(n.Parts[:used], "."))
		}
		if column == nil {
			continue
		}
		e := new(*column.expr)
		e.Position = b.position(n)
		for rest := n.Parts[used:]; len(rest) > 0; rest = rest[used:] {
			used = len(rest)
			for used > 1 && (e.Type.Kind != vector.Struct || vector.FindField(e.Type.Fields, strings.Join(rest[:used], ".")) < 0) {
				used--
			}
			e = b.member(n, e, strings.Join(rest[:used], "."))
		}
		return e, whole
	}
	var known []string
	for _, c := range s.bindings {
		known = append(known, c.name)
	}
	fail(n, sqlerr.UnknownColumn, "unknown field %q%s", whole, suggest.Hint(whole, known))
	return nil, ""
}

// edited applies a star's edits to its columns.
func (b *binder) edited(columns []binding, edits []ast.StarEdit, s *scope) []binding {
	var kept []binding
	for _, edit := range edits {
		b.charge(edit, len(columns))
		isNamed := func(c binding) bool { return strings.EqualFold(c.name, edit.Name) }
		named := []binding{{name: edit.Name}}
		if edit.Value != nil {
			named[0].expr = b.expr(edit.Value, s)
		} else if named = matching(columns, edit.Name); len(named) == 0 && edit.Kind == ast.KeepColumns {
			fail(edit, sqlerr.UnknownColumn, "no field matches %q", edit.Name)
		}
		switch at := slices.IndexFunc(columns, isNamed); edit.Kind {
		case ast.KeepColumns:
			kept = append(kept, without(named, kept)...)
		case ast.DropColumns:
			if edit.Value != nil && at < 0 {
				fail(edit, sqlerr.Unsupported, "only a whole column can be left out, which %q is not", edit.Name)
			}
			columns = without(columns, named)
		case ast.RenameColumn:
			if at = slices.IndexFunc(columns, func(c binding) bool { return plan.Same(c.expr, named[0].expr) }); at >= 0 {
				columns = slices.Concat(without(columns[:at], named), named, without(columns[at+1:], named))
			} else {
				columns = append(without(columns, named), named...)
			}
		case ast.SetColumn:
			if at >= 0 {
				columns[at] = named[0]
			} else {
				columns = append(columns, named...)
			}
		}
	}
	if kept != nil {
		return kept
	}
	return columns
}

func matching(columns []binding, pattern string) []binding {
	matcher := regexp.MustCompile("(?is)^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\uFFFD")), `\*`, ".*") + "$")
	return slices.DeleteFunc(slices.Clone(columns), func(c binding) bool { return !matcher.MatchString(c.name) })
}

func without(columns, unwanted []binding) []binding {
	names := map[string]bool{}
	for _, c := range unwanted {
		names[strings.ToLower(c.name)] = true
	}
	return slices.DeleteFunc(slices.Clone(columns), func(c binding) bool { return names[strings.ToLower(c.name)] })
}

// PPL's operations whose meaning goes by the types of their operands.
func init() {
	form := func(name string, arity int, bind func(b *binder, at placed, args []*plan.Expr) *plan.Expr) {
		scopedForms[name] = func(b *binder, e *ast.Call, s *scope) *plan.Expr {
			if len(e.Args) != arity {
				fail(e, sqlerr.Invalid, "wrong arguments for %s", e.Name)
			}
			return bind(b, e, b.plainArgs(e, s))
		}
	}
	form("ppl_divide", 2, func(b *binder, at placed, args []*plan.Expr) *plan.Expr {
		if args[0].Type.IsInteger() && args[1].Type.IsInteger() {
			return b.call(at, "mysql_div", args...)
		}
		return b.call(at, "mysql_divide", args...)
	})
	form("ppl_whole", 1, func(b *binder, at placed, args []*plan.Expr) *plan.Expr {
		if t := args[0].Type; t.IsNumeric() && !t.IsInteger() {
			return b.call(at, "trunc", args[0])
		}
		return args[0]
	})
	form("ppl_span", 2, (*binder).numericSpan)
	form("ppl_time_bucket", 2, func(b *binder, at placed, args []*plan.Expr) *plan.Expr {
		t := args[1].Type
		if t.Kind != vector.Date && !t.IsTimestamp() {
			t = vector.Timestamp.Type()
		}
		return b.call(at, "time_bucket", args[0], args[1], plan.Constant(vector.Value{Type: vector.Type{Kind: t.Kind}}))
	})
}

// numericSpan rounds down to a multiple of the width, exactly unless one of them is a float.
func (b *binder) numericSpan(at placed, args []*plan.Expr) *plan.Expr {
	value, width := args[0], args[1]
	if !value.Type.IsNumeric() && value.Type.Kind != vector.Null {
		fail(at, sqlerr.TypeMismatch, "a span without a unit takes a number, and not a %s", value.Type)
	} else if value.Type.IsFloat() || width.Type.IsFloat() {
		return b.call(at, "*", b.call(at, "floor", b.call(at, "/", value, width)), width)
	} else if value.Type.IsInteger() && value.Type.Class() == vector.IntClass {
		value = b.cast(at, value, vector.Int64.Type()) // the start of the lowest span may lie below a narrow type's range
	}
	excess := b.call(at, "%", b.call(at, "+", b.call(at, "%", value, width), width), width)
	return b.call(at, "-", value, excess)
}
