package engine

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/vector"
)

// usage is how a statement refers to columns, which says what harm a sampled schema can do it.
type usage struct {
	all bool
	// dumps says that the statement may deliver every column of every row.
	dumps  bool
	tables []string
	// lookups are the names of the tables that it reads, and ctes those that WITH declares.
	lookups [][]string
	ctes    []string
	// readsOutside says that it reads a table, a file or a variable.
	readsOutside bool
	hasWindow    bool
	// names has every part of every name, in lower case. It is true of those that end one.
	names map[string]bool
}

func usageOf(s ast.Statement) *usage {
	if explain, ok := s.(*ast.Explain); ok && explain.Write != nil {
		s = explain.Write
	} else if ok {
		s = explain.Query
	}
	q, isQuery := s.(*ast.Query)
	u := &usage{all: !isQuery, names: map[string]bool{}} // another statement may imply a *
	u.visit(reflect.ValueOf(s))
	u.dumps = isQuery && u.all && q.Limit == nil
	return u
}

func usageOfExprs(exprs ...ast.Expr) *usage {
	u := &usage{names: map[string]bool{}}
	u.visit(reflect.ValueOf(exprs))
	return u
}

// looksUp reports whether a table or a connection with a name would be read.
func (u *usage) looksUp(name string) bool {
	isName := func(other string) bool { return access.Same(name, other) }
	return slices.ContainsFunc(u.lookups, func(parts []string) bool {
		return slices.ContainsFunc(parts, isName) && (len(parts) > 1 || !slices.ContainsFunc(u.ctes, isName))
	})
}

// namesColumns reports whether the statement spells out every column that it uses. A
// *, a natural join and a table's name used as a value stand for whatever columns there are.
func (u *usage) namesColumns() bool {
	return !u.all && !slices.ContainsFunc(u.tables, func(table string) bool { return u.names[strings.ToLower(table)] })
}

// usesUntyped reports whether the statement uses a column or member for which inference saw no value. The planner
// may take that for a constant NULL, so that no scan notices a value; and in a dump the first would come too late.
func (u *usage) usesUntyped(name string, t vector.Type) bool {
	for t.Kind == vector.List {
		t = t.Elem()
	}
	_, named := u.names[strings.ToLower(name)]
	return t.Kind == vector.Null && (named || u.dumps) ||
		slices.ContainsFunc(t.Fields, func(f vector.Field) bool { return u.usesUntyped(f.Name, f.Type) })
}

// visit goes by reflection, so that no new kind of node can hide a star from it.
func (u *usage) visit(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && v.CanInterface() {
			u.note(v.Interface())
		}
		fallthrough
	case reflect.Interface:
		u.visit(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			u.visit(v.Index(i))
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[ast.Alias]() {
			u.tables = append(u.tables, v.FieldByName("Name").String())
		}
		for i := 0; i < v.NumField(); i++ {
			u.visit(v.Field(i))
		}
	}
}

func (u *usage) note(node any) {
	switch n := node.(type) {
	case *ast.Star:
		u.all = u.all || !n.Inner
	case *ast.Call:
		u.hasWindow = u.hasWindow || n.Over != nil
	case *ast.Join:
		u.all = u.all || n.Natural
	case *ast.Name:
		for i := 0; n.IsField && i < len(n.Parts); i++ { // any run of its parts may be one name
			for j := i + 2; j <= len(n.Parts); j++ {
				u.names[strings.ToLower(strings.Join(n.Parts[i:j], "."))] = true
			}
		}
		for i, part := range n.Parts {
			if key := strings.ToLower(part); i == len(n.Parts)-1 {
				u.names[key] = true
			} else if !u.names[key] {
				u.names[key] = false
			}
		}
	case *ast.Query:
		for _, cte := range n.With {
			u.ctes = append(u.ctes, cte.Name)
		}
	case *ast.Variable:
		u.readsOutside = true
	case *ast.TableName:
		u.tables, u.lookups, u.readsOutside = append(u.tables, n.Parts[len(n.Parts)-1]), append(u.lookups, n.Parts), true
	case *ast.TablePath:
		stem, _, _ := strings.Cut(path.Base(n.Path), ".")
		u.tables, u.readsOutside = append(u.tables, stem), true
	case *ast.TableCall:
		u.tables, u.readsOutside = append(u.tables, n.Call.Name), true
	}
}
