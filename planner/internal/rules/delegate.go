package rules

import (
	"slices"

	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table"
)

// delegate hands filters, and then an aggregation or a limit, to the servers of the tables that have one.
// The aggregation or limit stays in the plan, since a server may answer in several parts.
func (o *optimizer) delegate() {
	if slices.ContainsFunc(o.plan.Tables, func(t table.Table) bool { _, ok := t.(table.Delegate); return ok }) {
		o.eachTree(o.delegated)
	}
}

func (o *optimizer) delegated(n plan.Node) plan.Node {
	var done plan.Node
	switch n := n.(type) {
	case *plan.Aggregate:
		done = o.delegateAggregate(n)
	case *plan.Limit:
		if input := o.delegateLimit(n.Input, n.Count+n.Skip, nil); input != nil && n.Count > 0 && n.Count+n.Skip > 0 {
			done = &plan.Limit{Input: input, Count: n.Count, Skip: n.Skip}
		}
	case *plan.Scan:
		if d := o.delegationOf(n); d != nil && len(d.query.Filters) > 0 {
			done = o.delegateRows(d)
		}
	}
	if done != nil {
		return done
	}
	return plan.MapInputs(n, o.delegated)
}

// delegation is a scan with its filters divided between the server and us.
type delegation struct {
	*plan.Scan
	server table.Delegate
	query  table.Query
	ours   []*plan.Expr
}

func (o *optimizer) delegationOf(n plan.Node) *delegation {
	scan, ok := n.(*plan.Scan)
	if !ok {
		return nil
	}
	d := &delegation{Scan: scan}
	if d.server, ok = o.plan.Tables[scan.Table].(table.Delegate); !ok {
		return nil
	}
	stored := make([]plan.Column, len(d.server.Columns()))
	for _, c := range scan.Read {
		if c.Search != nil {
			return nil
		}
		stored[c.Index] = c.Column
	}
	for _, condition := range plan.Operands(plan.And, scan.Filters...) {
		p, exact := plan.Predicate(condition, stored)
		if with := append(slices.Clip(d.query.Filters), p); exact && d.accepts(with) {
			d.query.Filters = with
		} else {
			d.ours = append(d.ours, condition)
		}
	}
	return d
}

func (d *delegation) accepts(filters []predicate.Expr) bool {
	t, _ := d.server.Delegated(table.Query{Filters: filters})
	return t != nil
}

// stored returns the column whose numbers are those of e.
func (d *delegation) stored(e *plan.Expr) (plan.ScanColumn, bool) {
	if ref := plan.StoredColumn(e); ref != nil {
		if at := slices.IndexFunc(d.Read, func(c plan.ScanColumn) bool { return c.ID == ref.Column }); at >= 0 {
			return d.Read[at], true
		}
	}
	return plan.ScanColumn{}, false
}

// scanOfResult returns a scan of the query's result, which has the given columns, or nil if the server refuses it.
func (o *optimizer) scanOfResult(d *delegation, read []plan.ScanColumn) plan.Node {
	result, description := d.server.Delegated(d.query)
	if result == nil {
		return nil
	}
	for i := range read {
		read[i].Index = i
	}
	o.plan.Tables = append(slices.Clip(o.plan.Tables), result)
	return &plan.Scan{Table: len(o.plan.Tables) - 1, Name: d.Name + " {" + description + "}", Read: read, Filters: d.ours}
}

func (o *optimizer) delegateRows(d *delegation) plan.Node {
	filtered := plan.Used(d.ours...)
	read := slices.DeleteFunc(slices.Clone(d.Read), func(c plan.ScanColumn) bool { return c.FilterOnly && !filtered.Has(c.ID) })
	for _, c := range read {
		d.query.Columns = append(d.query.Columns, c.Index)
	}
	return o.scanOfResult(d, read)
}

// delegateLimit returns n with the server asked for only its first rows by order, or nil.
func (o *optimizer) delegateLimit(n plan.Node, count int64, order []plan.SortKey) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		order = slices.Clone(order)
		for i := range order {
			order[i].Expr = plan.Definitions(n.Items).Apply(order[i].Expr)
		}
		if input := o.delegateLimit(n.Input, count, order); input != nil {
			return &plan.Project{Input: input, Items: n.Items}
		}
	case *plan.Sort:
		if order != nil {
			return nil
		} else if input := o.delegateLimit(n.Input, count, n.Keys); input != nil {
			return &plan.Sort{Input: input, Keys: n.Keys, Top: n.Top}
		}
	}
	d := o.delegationOf(n)
	if d == nil || d.ours != nil || count <= 0 {
		return nil
	}
	for _, key := range order {
		c, ok := d.stored(key.Expr)
		if !ok {
			return nil
		}
		d.query.Order = append(d.query.Order, table.Ordering{Column: c.Index, Desc: key.Desc, NullsFirst: key.NullsFirst})
	}
	d.query.Limit = count
	return o.delegateRows(d)
}

var delegatedKinds = map[string]table.AggregateKind{"count": table.Count, "min": table.Min, "max": table.Max, "sum": table.Total, "avg": table.Total}

func (o *optimizer) delegateAggregate(n *plan.Aggregate) plan.Node {
	input, defined := n.Input, plan.Substitution{}
	if project, ok := input.(*plan.Project); ok {
		input, defined = project.Input, plan.Definitions(project.Items)
	}
	d := o.delegationOf(input)
	if d == nil || d.ours != nil {
		return nil
	}
	merged := &plan.Aggregate{Seeds: n.Seeds}
	var read []plan.ScanColumn
	for _, key := range n.Keys {
		key.Expr = defined.Apply(key.Expr)
		c, ok := d.stored(key.Expr)
		if !ok {
			return nil
		} else if !slices.Contains(d.query.Columns, c.Index) {
			read, d.query.Columns = append(read, c), append(d.query.Columns, c.Index)
		}
		merged.Keys = append(merged.Keys, key)
	}
	for _, call := range n.Calls {
		kind, ok := delegatedKinds[call.Func.Name]
		if !ok || call.Filter != nil || call.Phase.TakesStates() || call.Func.Options != "" || call.Func.OrderMatters || len(call.Args) > 1 {
			return nil
		}
		part := table.Aggregate{Kind: table.CountRows, Type: call.Func.State}
		if len(call.Args) == 1 {
			c, ok := d.stored(defined.Apply(call.Args[0]))
			if part.Kind, part.Column = kind, c.Index; !ok {
				return nil
			}
		}
		switch { // the least of some least values is computed as any other; the rest are states
		case kind == table.Min || kind == table.Max:
			part.Type = call.Args[0].Type
		case call.Phase == plan.Partial:
			call.Phase = plan.Combine
		default:
			call.Phase = plan.Merge
		}
		column := o.ids.New(call.Name, part.Type)
		call.Args = []*plan.Expr{column.Ref()}
		read, d.query.Aggregates, merged.Calls = append(read, plan.ScanColumn{Column: column}), append(d.query.Aggregates, part), append(merged.Calls, call)
	}
	d.query.Grouped = true
	if merged.Input = o.scanOfResult(d, read); merged.Input == nil {
		return nil
	}
	return merged
}
