package plan

import "slices"

// parts points at everything in a node that a rewrite may replace.
type parts struct {
	exprs   []**Expr
	columns []*Column // those that the node defines or lists
}

func (p *parts) addExprs(list *[]*Expr) {
	*list = slices.Clone(*list)
	for i := range *list {
		p.exprs = append(p.exprs, &(*list)[i])
	}
}

func (p *parts) addOptional(exprs ...**Expr) {
	for _, e := range exprs {
		if *e != nil {
			p.exprs = append(p.exprs, e)
		}
	}
}

func (p *parts) addRows(rows *[][]*Expr) {
	*rows = slices.Clone(*rows)
	for i := range *rows {
		p.addExprs(&(*rows)[i])
	}
}

func (p *parts) addColumns(list *[]Column) {
	*list = slices.Clone(*list)
	for i := range *list {
		p.columns = append(p.columns, &(*list)[i])
	}
}

func (p *parts) addItems(list *[]Item) {
	*list = slices.Clone(*list)
	for i := range *list {
		p.columns, p.exprs = append(p.columns, &(*list)[i].Column), append(p.exprs, &(*list)[i].Expr)
	}
}

func (p *parts) addSortKeys(list *[]SortKey) {
	*list = slices.Clone(*list)
	for i := range *list {
		p.exprs = append(p.exprs, &(*list)[i].Expr)
	}
}

// shallowCopy returns a copy of n and the places of its inputs.
func shallowCopy(n Node) (Node, []*Node) {
	switch n := n.(type) {
	case *Scan:
		return new(*n), nil
	case *Values:
		return new(*n), nil
	case *Series:
		return new(*n), nil
	case *SharedScan:
		return new(*n), nil
	case *WorkScan:
		return new(*n), nil
	case *Filter:
		c := *n
		return &c, []*Node{&c.Input}
	case *Project:
		c := *n
		return &c, []*Node{&c.Input}
	case *Expand:
		c := *n
		return &c, []*Node{&c.Input}
	case *Unnest:
		c := *n
		return &c, []*Node{&c.Input}
	case *Aggregate:
		c := *n
		return &c, []*Node{&c.Input}
	case *Sort:
		c := *n
		return &c, []*Node{&c.Input}
	case *Limit:
		c := *n
		return &c, []*Node{&c.Input}
	case *Window:
		c := *n
		return &c, []*Node{&c.Input}
	case *Join:
		c := *n
		return &c, []*Node{&c.Left, &c.Right}
	case *Recursion:
		c := *n
		return &c, []*Node{&c.Base.Node, &c.Step.Node}
	case *Union:
		c := &Union{Inputs: slices.Clone(n.Inputs), Output: n.Output}
		inputs := make([]*Node, len(c.Inputs))
		for i := range inputs {
			inputs[i] = &c.Inputs[i].Node
		}
		return c, inputs
	case *Remote:
		c := *n
		c.Feeds = slices.Clone(n.Feeds)
		inputs := make([]*Node, len(c.Feeds))
		for i := range inputs {
			inputs[i] = &c.Feeds[i].Node
		}
		return &c, inputs
	}
	panic("plan: unknown node")
}

// takeApart returns a copy of n whose parts may be replaced.
func takeApart(original Node) (Node, parts) {
	n, _ := shallowCopy(original)
	var p parts
	switch n := n.(type) {
	case *Scan:
		n.Read = slices.Clone(n.Read)
		for i := range n.Read {
			p.columns = append(p.columns, &n.Read[i].Column)
		}
		p.addExprs(&n.Filters)
	case *Values:
		p.addColumns(&n.Output)
		p.addRows(&n.Rows)
	case *Series:
		p.columns = append(p.columns, &n.Output)
	case *SharedScan:
		p.addColumns(&n.Output)
	case *WorkScan:
		p.addColumns(&n.Output)
	case *Filter:
		p.addExprs(&n.Conditions)
	case *Project:
		p.addItems(&n.Items)
	case *Expand:
		p.addColumns(&n.Output)
		p.addRows(&n.Rows)
	case *Unnest:
		p.addItems(&n.Lists)
		p.addColumns(&n.Keep)
	case *Aggregate:
		p.addItems(&n.Keys)
		n.Calls = slices.Clone(n.Calls)
		for i := range n.Calls {
			call := &n.Calls[i]
			p.columns = append(p.columns, &call.Column)
			p.addExprs(&call.Args)
			p.addOptional(&call.Filter)
		}
	case *Sort:
		p.addSortKeys(&n.Keys)
	case *Window:
		p.addExprs(&n.Partition)
		p.addSortKeys(&n.Order)
		n.Calls = slices.Clone(n.Calls)
		for i := range n.Calls {
			call := &n.Calls[i]
			p.columns = append(p.columns, &call.Column)
			p.addExprs(&call.Args)
			p.addOptional(&call.Filter, &call.Frame.StartExpr, &call.Frame.EndExpr, &call.Frame.RangeKey)
		}
	case *Join:
		p.addExprs(&n.Conditions)
		p.addOptional(&n.Test)
		p.addColumns(&n.Keep)
		if n.Kind == Mark {
			p.columns = append(p.columns, &n.Mark)
		}
	case *Remote:
		p.addColumns(&n.Output)
		p.addExprs(&n.Scalars)
	case *Recursion:
		p.addColumns(&n.Output)
		p.addColumns(&n.Base.Output)
		p.addColumns(&n.Step.Output)
	case *Union:
		p.addColumns(&n.Output)
		for i := range n.Inputs {
			p.addColumns(&n.Inputs[i].Output)
		}
	}
	return n, p
}

// Inputs returns the nodes that n reads.
func Inputs(n Node) []Node {
	_, places := shallowCopy(n)
	inputs := make([]Node, len(places))
	for i, place := range places {
		inputs[i] = *place
	}
	return inputs
}

// MapInputs returns a copy of n with f applied to each input.
func MapInputs(n Node, f func(Node) Node) Node {
	n, places := shallowCopy(n)
	for _, place := range places {
		*place = f(*place)
	}
	return n
}

// BottomUp returns the tree with f applied to each node after its inputs.
func BottomUp(n Node, f func(Node) Node) Node {
	return f(MapInputs(n, func(input Node) Node { return BottomUp(input, f) }))
}

// Walk calls visit for each node of the tree, parents first.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range Inputs(n) {
		Walk(input, visit)
	}
}

// Exprs returns the expressions of n itself.
func Exprs(n Node) []*Expr {
	_, p := takeApart(n)
	exprs := make([]*Expr, len(p.exprs))
	for i, e := range p.exprs {
		exprs[i] = *e
	}
	return exprs
}

// MapExprs returns a copy of n with f applied to each of its own expressions.
func MapExprs(n Node, f func(*Expr) *Expr) Node {
	n, p := takeApart(n)
	for _, e := range p.exprs {
		*e = f(*e)
	}
	return n
}

// MapAllExprs is MapExprs for a whole tree.
func MapAllExprs(n Node, f func(*Expr) *Expr) Node {
	return BottomUp(n, func(n Node) Node { return MapExprs(n, f) })
}

// Free returns the columns that a tree reads and does not define: those of enclosing queries.
func Free(root Node) ColumnSet {
	var used, defined, free ColumnSet
	Walk(root, func(n Node) {
		_, p := takeApart(n)
		for _, e := range p.exprs {
			used.AddUsed(*e)
		}
		for _, c := range p.columns {
			defined.Add(c.ID)
		}
	})
	for id := range used.All() {
		if !defined.Has(id) {
			free.Add(id)
		}
	}
	return free
}

// Duplicate returns a copy of r that defines new columns, so that both can be in one plan.
func (r Result) Duplicate(ids *IDs) Result {
	renamed := Substitution{}
	node := BottomUp(r.Node, func(n Node) Node {
		n, p := takeApart(n)
		for _, c := range p.columns {
			if renamed[c.ID] == nil {
				renamed[c.ID] = ids.New(c.Name, c.Type).Ref()
			}
			c.ID = renamed[c.ID].Column
		}
		for _, e := range p.exprs {
			*e = renamed.Apply(*e)
		}
		return n
	})
	output := slices.Clone(r.Output)
	for i := range output {
		output[i].ID = renamed[output[i].ID].Column
	}
	return Result{Node: node, Output: output}
}

// Volatile reports whether any expression in the tree is.
func Volatile(root Node) bool {
	volatile := false
	Walk(root, func(n Node) { volatile = volatile || slices.ContainsFunc(Exprs(n), (*Expr).Volatile) })
	return volatile
}

// Results returns every tree of the plan, the main one last.
func (p *Plan) Results() []*Result {
	var results []*Result
	for _, list := range [][]Result{p.Shared, p.Scalars} {
		for i := range list {
			if list[i].Node != nil {
				results = append(results, &list[i])
			}
		}
	}
	return append(results, &p.Result)
}
