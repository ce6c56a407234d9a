package plan

import (
	"fmt"
	"strings"

	"github.com/lakesql/lakesql/vector"
)

// shownValues bounds how much of an IN list or of VALUES a description shows.
const shownValues = 8

// Describe returns the plan as indented lines. note, if set, adds to each node's line.
func (p *Plan) Describe(note func(Node) string) []string {
	var lines []string
	var add func(n Node, depth int)
	add = func(n Node, depth int) {
		line := strings.Repeat("  ", depth) + describe(n)
		if note != nil {
			line += note(n)
		}
		lines = append(lines, line)
		if remote, ok := n.(*Remote); ok {
			for _, inner := range remote.Job.Describe()[1:] {
				lines = append(lines, strings.Repeat("  ", depth)+inner)
			}
		}
		for _, input := range Inputs(n) {
			add(input, depth+1)
		}
	}
	add(p.Node, 0)
	addAll := func(title string, results []Result) {
		for i, r := range results {
			if r.Node != nil {
				lines = append(lines, fmt.Sprintf("%s %d", title, i+1))
				add(r.Node, 1)
			}
		}
	}
	addAll("Shared", p.Shared)
	addAll("Scalar", p.Scalars)
	return lines
}

var joinNames = [...]string{"inner", "left", "right", "full", "semi", "anti", "right semi", "right anti", "single", "mark"}

func describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		return "Scan " + n.Name + " [" + list(n.Columns(), ", ") + "]" + clause(" where ", n.Filters, " AND ")
	case *Values:
		return fmt.Sprintf("Values (%d rows)", len(n.Rows))
	case *Series:
		return fmt.Sprintf("Series from %d by %d (%d rows)", n.Start, n.Step, n.Count)
	case *SharedScan:
		return fmt.Sprintf("Read shared %d %s [%s]", n.Index+1, n.Name, list(n.Output, ", "))
	case *Remote:
		return n.Job.Describe()[0]
	case *WorkScan:
		return "Read previous round"
	case *Filter:
		return clause("Filter ", n.Conditions, " AND ")
	case *Project:
		return "Project" + clause(" ", n.Items, ", ")
	case *Expand:
		return fmt.Sprintf("Expand %d ways", len(n.Rows))
	case *Unnest:
		return clause("Unnest ", n.Lists, ", ")
	case *Aggregate:
		return "Aggregate" + clause(" ", n.Calls, ", ") + clause(" by ", ItemExprs(n.Keys), ", ")
	case *Sort:
		if n.Top > 0 {
			return fmt.Sprintf("Top %d by %s", n.Top, list(n.Keys, ", "))
		}
		return clause("Sort by ", n.Keys, ", ")
	case *Limit:
		if n.Count == NoLimit {
			return fmt.Sprintf("Skip %d", n.Skip)
		} else if n.Skip > 0 {
			return fmt.Sprintf("Limit %d after %d", n.Count, n.Skip)
		}
		return fmt.Sprintf("Limit %d", n.Count)
	case *Window:
		text := clause("Window ", n.Calls, ", ") + clause(" partition by ", n.Partition, ", ") + clause(" order by ", n.Order, ", ")
		if n.Top > 0 {
			text += fmt.Sprintf(" top %d", n.Top)
		}
		return text
	case *Join:
		text := "Join " + joinNames[n.Kind] + clause(" on ", n.Conditions, " AND ")
		if n.Test != nil {
			text += " test " + n.Test.String()
		}
		return text
	case *Recursion:
		return "Recursion"
	}
	return "Union"
}

func list[T fmt.Stringer](items []T, separator string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, separator)
}

func clause[T fmt.Stringer](prefix string, items []T, separator string) string {
	if len(items) == 0 {
		return ""
	}
	return prefix + list(items, separator)
}

func (c Column) String() string { return c.Name }

func (it Item) String() string {
	text := it.Expr.String()
	if text == it.Name {
		return text
	}
	return text + " AS " + it.Name
}

func (k SortKey) String() string {
	text := k.Expr.String()
	if k.Desc {
		text += " DESC"
	}
	if k.NullsFirst {
		text += " NULLS FIRST"
	}
	return text
}

func (c AggregateCall) String() string {
	text := [...]string{"", "partial ", "merge ", "combine "}[c.Phase] + c.Func.Name + "("
	if c.Distinct {
		text += "DISTINCT "
	}
	text += list(c.Args, ", ") + ")"
	if c.Filter != nil {
		text += " FILTER " + c.Filter.String()
	}
	return text
}

func (c WindowCall) String() string {
	name := c.Function
	if c.Aggregate != nil {
		name = c.Aggregate.Name
	}
	return name + "(" + list(c.Args, ", ") + ")"
}

var infixNames = map[Op]string{
	Equal: "=", NotEqual: "<>", Less: "<", LessEqual: "<=", Greater: ">", GreaterEqual: ">=",
	Distinct: "IS DISTINCT FROM", NotDistinct: "IS NOT DISTINCT FROM", And: "AND", Or: "OR",
}

var formNames = map[Op]string{
	Case: "case", Coalesce: "coalesce", Try: "try", Let: "let", Transform: "list_transform", KeepElements: "list_filter",
}

// String spells the expression much as SQL does.
func (e *Expr) String() string {
	switch e.Op {
	case Ref, Variable:
		return e.Name
	case Const:
		return literal(*e.Value)
	case Call:
		return e.callString()
	case Not:
		if e.Args[0].Op == IsNull {
			return "(" + e.Args[0].Args[0].String() + " IS NOT NULL)"
		}
		return "(NOT " + e.Args[0].String() + ")"
	case IsNull:
		return "(" + e.Args[0].String() + " IS NULL)"
	case In:
		var items []string
		for _, v := range e.Values[:min(len(e.Values), shownValues)] {
			items = append(items, literal(v))
		}
		if len(e.Values) > shownValues {
			items = append(items, fmt.Sprintf("and %d more", len(e.Values)-shownValues))
		}
		return "(" + e.Args[0].String() + " IN (" + strings.Join(items, ", ") + "))"
	case Member:
		return e.Args[0].String() + "." + vector.QuoteName(e.Name)
	case ScalarResult, NestedQuery:
		return fmt.Sprintf("(scalar %d)", e.Index+1)
	}
	if name, ok := infixNames[e.Op]; ok {
		return "(" + list(e.Args, " "+name+" ") + ")"
	}
	return formNames[e.Op] + "(" + list(e.Args, ", ") + ")"
}

func (e *Expr) callString() string {
	name := e.Func.Name
	switch {
	case name == "cast" || name == "try_cast":
		return strings.ToUpper(name) + "(" + e.Args[0].String() + " AS " + e.Type.String() + ")"
	case name == SearchFunction:
		described := e.Args[0].Value.Items
		return describeSearch(described[0].Str, described[1].Int != 0) + clause(" over ", e.Args[1:], ", ") + ")"
	case len(e.Args) == 2 && (name[0] < 'a' || name[0] > 'z'):
		return "(" + list(e.Args, " "+name+" ") + ")"
	}
	return name + "(" + list(e.Args, ", ") + ")"
}

func literal(v vector.Value) string {
	switch {
	case v.Null:
		return "NULL"
	case v.Type.IsNumeric() || v.Type.Kind == vector.Bool || v.Type.IsNested():
		return v.String()
	}
	return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'"
}
