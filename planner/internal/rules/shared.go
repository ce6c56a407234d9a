package rules

import "github.com/lakesql/lakesql/internal/plan"

// inlineShared writes a shared query out where it is read, if that is once or
// if it is only a scan: reading a file twice beats storing it. It drops what nothing reads.
func (o *optimizer) inlineShared() {
	p := o.plan
	if len(p.Shared)+len(p.Scalars) == 0 {
		return
	}
	readers, scalarRead := make([]int, len(p.Shared)), make([]bool, len(p.Scalars))
	var count func(root plan.Node, weight int)
	count = func(root plan.Node, weight int) {
		plan.Walk(root, func(n plan.Node) {
			switch n := n.(type) {
			case *plan.SharedScan:
				if readers[n.Index] += weight; readers[n.Index] == weight {
					count(p.Shared[n.Index].Node, 1)
				}
			case *plan.Recursion:
				plan.Walk(n.Step.Node, func(n plan.Node) {
					if scan, ok := n.(*plan.SharedScan); ok {
						count(scan, 2) // every round reads it
					}
				})
			}
			for _, e := range plan.Exprs(n) {
				e.Walk(func(e *plan.Expr) {
					if e.Op == plan.ScalarResult && !scalarRead[e.Index] {
						scalarRead[e.Index] = true
						count(p.Scalars[e.Index].Node, 1)
					}
				})
			}
		})
	}
	count(p.Node, 1)
	for i, read := range scalarRead {
		if !read {
			p.Scalars[i].Node = nil
		}
	}
	inlined := make([]bool, len(p.Shared))
	for i, r := range p.Shared {
		inlined[i] = readers[i] <= 1 || isPlainScan(r.Node) && !plan.Volatile(r.Node)
	}
	var expand func(n plan.Node) plan.Node
	expand = func(n plan.Node) plan.Node {
		scan, ok := n.(*plan.SharedScan)
		if !ok || !inlined[scan.Index] {
			return plan.MapInputs(n, expand)
		} else if o.stopped() != nil {
			return n
		}
		query := p.Shared[scan.Index].Duplicate(o.ids)
		project := &plan.Project{Input: expand(query.Node)}
		for i, c := range scan.Output {
			project.Items = append(project.Items, plan.Item{Column: c, Expr: query.Output[scan.Positions[i]].Ref()})
		}
		return project
	}
	queries := p.Shared
	kept := make([]plan.Result, len(queries))
	for i, r := range queries {
		if !inlined[i] {
			kept[i] = plan.Result{Node: expand(r.Node), Output: r.Output}
		}
	}
	for i, r := range p.Scalars {
		if r.Node != nil {
			p.Scalars[i].Node = expand(r.Node)
		}
	}
	p.Node, p.Shared = expand(p.Node), kept
}

func isPlainScan(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return isPlainScan(n.Input)
	case *plan.Scan, *plan.Series:
		return true
	}
	return false
}

// pushAllFilters pushes each tree's filters down, and into a shared query what all its readers filter by.
func (o *optimizer) pushAllFilters() {
	p, pusher := o.plan, &filterPusher{optimizer: o, wanted: map[int][]*plan.Expr{}}
	p.Node = pusher.push(p.Node, nil)
	for i, r := range p.Scalars {
		if r.Node != nil {
			p.Scalars[i].Node = pusher.push(r.Node, nil)
		}
	}
	for i := len(p.Shared) - 1; i >= 0; i-- {
		if r := &p.Shared[i]; r.Node != nil {
			either := o.simplified(plan.Junction(plan.Or, pusher.wanted[i]))
			r.Node = pusher.push(r.Node, []*plan.Expr{either})
		}
	}
}

// noteReader records, in the shared query's own columns, which of its rows one reader needs.
func (f *filterPusher) noteReader(scan *plan.SharedScan, conditions []*plan.Expr) {
	renames := plan.Substitution{}
	for i, c := range scan.Output {
		renames[c.ID] = f.plan.Shared[scan.Index].Output[scan.Positions[i]].Ref()
	}
	var safe []*plan.Expr
	for _, c := range conditions {
		// A scalar subquery may itself read the shared query.
		if !c.Volatile() && !c.CanFail() && !c.Any(func(e *plan.Expr) bool { return e.Op == plan.ScalarResult }) {
			safe = append(safe, renames.Apply(c))
		}
	}
	f.wanted[scan.Index] = append(f.wanted[scan.Index], plan.Junction(plan.And, safe))
}
