package binder

import (
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// binding is a name that an expression may use.
type binding struct {
	table, name string
	database    string // if the table was named with one
	expr        *plan.Expr
	hidden      bool // left out of *
	shared      bool // a USING column, which wins over others of its name
	merged      bool // replaced by a USING column, so reachable only through its table
}

// scope holds the names of one FROM clause, and what the SELECT block over it has asked for so far.
type scope struct {
	parent   *scope
	bindings []binding
	// from are the columns behind bindings.
	from      plan.ColumnSet
	variables []binding // of enclosing lambdas, innermost last
	aliases   []binding // of the select list
	// shadow, if set, says whether an alias wins over a column of the same name.
	shadow func(column *plan.Expr) bool

	// clause names what is being bound, and allowed says what it may contain.
	clause  string
	allowed allowance

	constantKeys []constantKey
	aggregates   []plan.AggregateCall
	groupings    []grouping
	windows      []*plan.Window
	namedWindows []ast.NamedWindow
	unnests      []plan.Item
	// computed says which stage defines each column that stands for one of those.
	computed map[plan.ColumnID]allowance
}

type allowance uint8

const (
	allowAggregates allowance = 1 << iota
	allowWindows
	allowUnnest
	allowAll = allowAggregates | allowWindows | allowUnnest
)

func newScope(parent *scope, clause string, bindings ...binding) *scope {
	s := &scope{parent: parent, clause: clause, bindings: bindings}
	for _, b := range bindings {
		s.from.AddUsed(b.expr)
	}
	return s
}

// enter starts a clause, and returns the function that ends it.
func (s *scope) enter(clause string, allowed allowance) (leave func()) {
	outerClause, outerAllowed := s.clause, s.allowed
	s.clause, s.allowed = clause, allowed
	return func() { s.clause, s.allowed = outerClause, outerAllowed }
}

func (s *scope) require(at placed, what allowance) {
	if s.allowed&what == 0 {
		name := map[allowance]string{allowAggregates: "an aggregate", allowWindows: "a window function", allowUnnest: "UNNEST"}[what]
		fail(at, sqlerr.Invalid, "%s cannot contain %s", s.clause, name)
	}
}

// requireFor checks that the current clause may contain what e stands for.
func (s *scope) requireFor(at placed, e *plan.Expr) {
	for id := range plan.Used(e).All() {
		if stage, ok := s.computed[id]; ok {
			s.require(at, stage)
		}
	}
}

func (s *scope) define(column plan.Column, stage allowance) *plan.Expr {
	if s.computed == nil {
		s.computed = map[plan.ColumnID]allowance{}
	}
	s.computed[column.ID] = stage
	return column.Ref()
}

// find returns the one binding with the given name, in the given table if that is not empty, or nil.
func find(at placed, bindings []binding, table, name string) *binding {
	var found []*binding
	for i := range bindings {
		c := &bindings[i]
		if strings.EqualFold(c.name, name) && (table == "" && !c.merged || table != "" && strings.EqualFold(c.table, table)) {
			found = append(found, c)
		}
	}
	if slices.ContainsFunc(found, func(c *binding) bool { return c.shared }) {
		found = slices.DeleteFunc(found, func(c *binding) bool { return !c.shared })
	}
	if len(found) > 1 && !slices.ContainsFunc(found, func(c *binding) bool { return c.table != found[0].table }) {
		found = slices.DeleteFunc(found, func(c *binding) bool { return c.name != name }) // a file may have both a and A
		if len(found) != 1 {
			fail(at, sqlerr.Invalid, "the column name %q is ambiguous", name)
		}
	}
	if len(found) > 1 {
		fail(at, sqlerr.Invalid, "the column name %q is ambiguous; put its table's name before it", name)
	} else if len(found) == 0 {
		return nil
	}
	return found[0]
}

func findLast(bindings []binding, name string) *binding {
	for i := len(bindings) - 1; i >= 0; i-- {
		if strings.EqualFold(bindings[i].name, name) {
			return &bindings[i]
		}
	}
	return nil
}

// name resolves a dotted path, and returns the name of the column or member that it ends in, as that is declared.
func (b *binder) name(n *ast.Name, s *scope) (*plan.Expr, string) {
	if n.IsField {
		return b.field(n, s)
	}
	for level := s; level != nil; level = level.parent {
		found, used := b.lookUp(n, level)
		if found == nil {
			continue
		}
		e, name := found.expr, found.name
		if e.Op == plan.Variable && level != s {
			fail(n, sqlerr.Unsupported, "a subquery cannot use the parameter of a lambda")
		}
		if e.Op == plan.Ref {
			e = new(*e)
			e.Position = b.position(n)
		}
		for _, member := range n.Parts[used:] {
			e, name = b.member(n, e, member), member
		}
		return e, name
	}
	var known []string
	tableKnown := false
	for level := s; level != nil; level = level.parent {
		for _, c := range slices.Concat(level.bindings, level.aliases) {
			if len(n.Parts) == 1 {
				known = append(known, c.name)
			} else if known = append(known, c.table+"."+c.name); strings.EqualFold(c.table, n.Parts[0]) {
				tableKnown = true
			}
		}
	}
	path := strings.Join(n.Parts, ".")
	if len(n.Parts) > 1 && !tableKnown {
		fail(n, sqlerr.UnknownColumn, "unknown table or column %q in %q%s", n.Parts[0], path, suggest.Hint(path, known))
	}
	fail(n, sqlerr.UnknownColumn, "unknown column %q%s", path, suggest.Hint(path, known))
	return nil, ""
}

// lookUp finds the start of a path in one scope, and says how many of its parts that took.
func (b *binder) lookUp(n *ast.Name, s *scope) (*binding, int) {
	parts := n.Parts
	if variable := findLast(s.variables, parts[0]); variable != nil {
		return variable, 1
	}
	for used := 2; used <= min(len(parts), 3); used++ {
		if used == 2 || strings.EqualFold(parts[0], "lake") || slices.ContainsFunc(s.bindings, func(c binding) bool { return strings.EqualFold(c.database, parts[0]) }) {
			if column := find(n, s.bindings, parts[used-2], parts[used-1]); column != nil {
				return column, used
			}
		}
	}
	alias := findLast(s.aliases, parts[0])
	var column *binding
	if err := try(func() { column = find(n, s.bindings, "", parts[0]) }); err != nil && (alias == nil || s.shadow == nil) {
		panic(failure{err})
	}
	if column != nil && (alias == nil || s.shadow == nil || s.allowed&allowAggregates == 0 || !s.shadow(column.expr)) {
		return column, 1
	}
	if alias != nil {
		if alias.expr.Volatile() {
			fail(n, sqlerr.Invalid, "the alias %q cannot be used here, since its value would be computed anew", parts[0])
		}
		s.requireFor(n, b.reuse(n, alias.expr))
		return alias, 1
	}
	if len(parts) == 1 {
		return b.wholeRow(n, s, parts[0]), 1
	}
	return nil, 0
}

// wholeRow returns a table's row as a struct, or nil if there is no such table.
func (b *binder) wholeRow(at placed, s *scope, table string) *binding {
	var names []string
	var args []*plan.Expr
	for _, c := range s.bindings {
		if !c.hidden && strings.EqualFold(c.table, table) {
			names, args = append(names, c.name), append(args, c.expr)
		}
	}
	if args == nil {
		return nil
	}
	return &binding{name: table, expr: b.callNamed(at, "struct_pack", args, names)}
}

func (b *binder) member(at placed, of *plan.Expr, name string) *plan.Expr {
	key := plan.Constant(vector.StringValue(name))
	switch of.Type.Kind {
	case vector.Struct:
		var known []string
		if i := vector.FindField(of.Type.Fields, name); i >= 0 {
			field := of.Type.Fields[i]
			return &plan.Expr{Op: plan.Member, Type: field.Type, Args: []*plan.Expr{of}, Name: field.Name}
		}
		for _, field := range of.Type.Fields {
			known = append(known, field.Name)
		}
		fail(at, sqlerr.UnknownColumn, "the struct %s has no member %q%s", of, name, suggest.Hint(name, known))
	case vector.JSON:
		return b.call(at, "->", of, key)
	case vector.Map:
		return b.call(at, "element_at", of, key)
	case vector.Null:
		return of
	}
	fail(at, sqlerr.TypeMismatch, "%s has no member %q, since it is a %s and not a struct", of, name, of.Type)
	return nil
}
