package binder

import (
	"reflect"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/plan"
)

// constantKey is a key of a grouping set that has the same value in every row. Even so it is NULL in
// the sets that lack it, so it is made a column before folding can hide it or make others look like it.
type constantKey struct {
	written ast.Expr
	column  *plan.Expr
}

func (b *binder) withConstantKeys(sel *ast.Select, input plan.Node, s *scope) plan.Node {
	var items []plan.Item
	seen := map[ast.Expr]bool{}
	for _, item := range sel.GroupBy {
		sets, ok := item.(*ast.GroupingSets)
		if !ok {
			continue
		}
		for _, key := range slices.Concat(sets.Sets...) {
			if key = itemNamedBy(key, sel, s); seen[key] || s.constantKey(key) != nil {
				continue
			}
			seen[key] = true
			var value *plan.Expr
			if try(func() { value = b.expr(key, newScope(s.parent, "GROUP BY", s.bindings...)) }) == nil && value.Op == plan.Const {
				column := b.ids.New(value.String(), value.Type)
				items, s.constantKeys = append(items, plan.Item{Column: column, Expr: value}), append(s.constantKeys, constantKey{key, column.Ref()})
				s.from.Add(column.ID)
			}
		}
	}
	return plan.Extended(input, items...)
}

// itemNamedBy returns the item of the select list that a key names by its position or alias, or else the key.
func itemNamedBy(key ast.Expr, sel *ast.Select, s *scope) ast.Expr {
	if name, ok := key.(*ast.Name); ok && len(name.Parts) == 1 && find(name, s.bindings, "", name.Parts[0]) == nil {
		if at := slices.IndexFunc(sel.Items, func(item ast.SelectItem) bool { return strings.EqualFold(item.Alias, name.Parts[0]) }); at >= 0 {
			return sel.Items[at].Expr
		}
	} else if !slices.ContainsFunc(sel.Items, func(item ast.SelectItem) bool { _, ok := item.Expr.(*ast.Star); return ok }) {
		if at, ok := ordinal(key, "GROUP BY", len(sel.Items)); ok {
			return sel.Items[at].Expr
		}
	}
	return key
}

// constantKey returns the column of the key that is written as e is, or nil.
func (s *scope) constantKey(e ast.Expr) *plan.Expr {
	for _, key := range s.constantKeys {
		if writtenAlike(reflect.ValueOf(e), reflect.ValueOf(key.written)) {
			return key.column
		}
	}
	return nil
}

// keyWithin is constantKey for a part of an expression. A mere literal there is never taken for a key, and nothing is in an aggregate's argument.
func (s *scope) keyWithin(e ast.Expr) *plan.Expr {
	if s.constantKeys == nil {
		return nil
	}
	_, isLiteral := e.(*ast.Literal)
	if s.clause == "GROUPING" || !isLiteral && (s.allowed&allowAggregates != 0 || s.clause == "GROUP BY") {
		return s.constantKey(e)
	}
	return nil
}

// writtenAlike compares two trees, apart from where in the text they are.
func writtenAlike(a, b reflect.Value) bool {
	if !a.IsValid() || !b.IsValid() || a.Type() != b.Type() {
		return a.IsValid() == b.IsValid() && !a.IsValid()
	}
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return writtenAlike(a.Elem(), b.Elem())
	case reflect.Slice:
		for i := 0; a.Len() == b.Len() && i < a.Len(); i++ {
			if !writtenAlike(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return a.Len() == b.Len()
	case reflect.Struct:
		for i := range a.NumField() {
			if !writtenAlike(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	}
	return a.Type() == reflect.TypeFor[ast.Pos]() || a.Equal(b)
}
