package rules

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/lakesql/lakesql/internal/plan"
)

const (
	// exhaustiveLimit is the most inputs for which every order is tried.
	exhaustiveLimit = 10
	// The costs of a row that is put in a hash table and of one that is looked up; a row that comes out costs 1.
	buildCost, probeCost = 2, 0.3
)

// orderJoins chooses the order of inner joins, and for every join the side to hold in memory.
func (o *optimizer) orderJoins() {
	s := newEstimator(o.plan)
	s.stopped = o.stopped
	for _, r := range o.plan.Results() {
		r.Node = s.reorder(r.Node)
	}
}

var mirroredKinds = map[plan.JoinKind]plan.JoinKind{
	plan.LeftOuter: plan.RightOuter, plan.RightOuter: plan.LeftOuter, plan.FullOuter: plan.FullOuter,
	plan.Semi: plan.RightSemi, plan.Anti: plan.RightAnti,
}

func (s *estimator) reorder(n plan.Node) plan.Node {
	join, ok := n.(*plan.Join)
	if s.stopped() != nil {
		return n
	} else if ok && join.Kind == plan.Inner {
		return newJoinGraph(s, join).best()
	}
	n = plan.MapInputs(n, s.reorder)
	if join, ok = n.(*plan.Join); ok {
		if mirrored, ok := mirroredKinds[join.Kind]; ok && s.rows(join.Left) < s.rows(join.Right) {
			return &plan.Join{Kind: mirrored, Left: join.Right, Right: join.Left, Conditions: join.Conditions}
		}
	}
	return n
}

// inputSet has a bit for each input of a joinGraph.
type inputSet uint64

// joinGraph is a tree of inner joins, taken apart.
type joinGraph struct {
	*estimator
	inputs []plan.Node
	// classes hold expressions, each over one input, that are all equal. Any two of a class can be a join's key.
	classes    [][]classMember
	others     []edge
	afterwards []*plan.Expr
}

type classMember struct {
	expr                *plan.Expr
	input               inputSet
	distinct, tableRows float64
}

type edge struct {
	condition *plan.Expr
	inputs    inputSet
	share     float64
}

// joinTree is a way to join some inputs. Its right side is the smaller.
type joinTree struct {
	inputs      inputSet
	rows, cost  float64
	left, right *joinTree
}

func newJoinGraph(s *estimator, root *plan.Join) *joinGraph {
	g := &joinGraph{estimator: s, inputs: []plan.Node{root}}
	var conditions []*plan.Expr
	for i := 0; i < len(g.inputs); {
		if join, ok := g.inputs[i].(*plan.Join); ok && join.Kind == plan.Inner && len(g.inputs) < 64 {
			g.inputs, conditions = slices.Replace(g.inputs, i, i+1, join.Left, join.Right), slices.Concat(join.Conditions, conditions)
		} else {
			i++
		}
	}
	owners := map[plan.ColumnID]int{}
	for i, input := range g.inputs {
		g.inputs[i] = s.reorder(input)
		s.rows(g.inputs[i])
		for _, c := range input.Columns() {
			owners[c.ID] = i
		}
	}
	inputsOf := func(e *plan.Expr) (set inputSet) {
		for id := range plan.Used(e).All() {
			set |= 1 << owners[id]
		}
		return set
	}
	for _, c := range conditions {
		switch set := inputsOf(c); {
		case c.Volatile() || set.len() < 2 || s.stopped() != nil:
			g.afterwards = append(g.afterwards, c)
		case c.Op == plan.Equal && inputsOf(c.Args[0]).len() == 1 && inputsOf(c.Args[1]).len() == 1:
			g.equate(g.classOf(c.Args[0], inputsOf(c.Args[0])), g.classOf(c.Args[1], inputsOf(c.Args[1])))
		case c.Op == plan.NotDistinct || c.Op == plan.Equal:
			smallest := slices.MinFunc(set.pick(g.inputs), func(a, b plan.Node) int { return cmp.Compare(s.rows(a), s.rows(b)) })
			g.others = append(g.others, edge{c, set, 1 / s.distinct(c, s.rows(smallest))})
		default:
			g.others = append(g.others, edge{c, set, s.shareOf(c)})
		}
	}
	g.equateWithinInputs()
	return g
}

func (s inputSet) len() int   { return bits.OnesCount64(uint64(s)) }
func (s inputSet) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s inputSet) pick(inputs []plan.Node) (picked []plan.Node) {
	for ; s != 0; s &= s - 1 {
		picked = append(picked, inputs[s.first()])
	}
	return picked
}

func (g *joinGraph) classOf(e *plan.Expr, input inputSet) int {
	for i, class := range g.classes {
		if slices.ContainsFunc(class, func(m classMember) bool { return plan.Same(m.expr, e) }) {
			return i
		}
	}
	g.classes = append(g.classes, []classMember{{e, input, g.distinct(e, g.rows(g.inputs[input.first()])), g.describe(e).tableRows}})
	return len(g.classes) - 1
}

func (g *joinGraph) equate(a, b int) {
	if a != b {
		g.classes[a] = append(g.classes[a], g.classes[b]...)
		g.classes = slices.Delete(g.classes, b, b+1)
	}
}

// equateWithinInputs leaves each class at most one member for an input, since a join compares only one from each side.
func (g *joinGraph) equateWithinInputs() {
	for i, class := range g.classes {
		var kept []classMember
		for _, m := range class {
			if at := slices.IndexFunc(kept, func(other classMember) bool { return other.input == m.input }); at >= 0 {
				g.inputs[m.input.first()] = plan.Filtered(g.inputs[m.input.first()], plan.Condition(plan.Equal, kept[at].expr, m.expr))
			} else {
				kept = append(kept, m)
			}
		}
		g.classes[i] = kept
	}
}

// links calls key for each class that both sides have, with each side's member that has the
// fewest values, and other for each further condition that first applies when they are joined.
func (g *joinGraph) links(a, b inputSet, key func(x, y *classMember), other func(*edge)) {
	for _, class := range g.classes {
		var x, y *classMember
		for i := range class {
			if m := &class[i]; m.input&a != 0 && (x == nil || m.distinct < x.distinct) {
				x = m
			} else if m.input&b != 0 && (y == nil || m.distinct < y.distinct) {
				y = m
			}
		}
		if x != nil && y != nil {
			key(x, y)
		}
	}
	for i := range g.others {
		if e := &g.others[i]; e.inputs&^(a|b) == 0 && e.inputs&a != 0 && e.inputs&b != 0 {
			other(e)
		}
	}
}

// join estimates the join of two trees, and says whether a condition links them.
func (g *joinGraph) join(a, b *joinTree) (tree joinTree, linked bool) {
	if a.rows < b.rows {
		a, b = b, a
	}
	if g.stopped() != nil {
		return joinTree{inputs: a.inputs | b.inputs, left: a, right: b}, true
	}
	type pair struct {
		inputs  inputSet
		divisor keyDivisor
	}
	pairs := make([]pair, 0, 8)
	rows, hashed := a.rows*b.rows, false
	g.links(a.inputs, b.inputs, func(x, y *classMember) {
		at := slices.IndexFunc(pairs, func(p pair) bool { return p.inputs == x.input|y.input })
		if at < 0 {
			at, pairs = len(pairs), append(pairs, pair{inputs: x.input | y.input})
		}
		pairs[at].divisor.add(max(x.distinct, y.distinct), min(x.tableRows, y.tableRows))
		linked, hashed = true, true
	}, func(e *edge) {
		rows, linked = rows*e.share, true
		hashed = hashed || e.condition.Op == plan.Equal || e.condition.Op == plan.NotDistinct
	})
	for _, p := range pairs {
		rows /= p.divisor.value()
	}
	rows = min(max(rows, 1), 1e30)
	cost := a.cost + b.cost + rows + probeCost*a.rows + buildCost*b.rows
	if !hashed {
		cost += a.rows * b.rows
	}
	return joinTree{inputs: a.inputs | b.inputs, rows: rows, cost: cost, left: a, right: b}, linked
}

func (g *joinGraph) best() plan.Node {
	trees := make([]*joinTree, len(g.inputs))
	for i, input := range g.inputs {
		trees[i] = &joinTree{inputs: 1 << i, rows: g.rows(input)}
	}
	var best *joinTree
	if len(trees) <= exhaustiveLimit {
		best = g.exhaustive(trees)
	}
	if best == nil {
		best = g.greedy(trees)
	}
	return plan.Filtered(g.build(best), g.afterwards...)
}

// exhaustive finds the cheapest tree without a cross product, from the cheapest for each smaller set. There may be none.
func (g *joinGraph) exhaustive(inputs []*joinTree) *joinTree {
	best := make([]*joinTree, 1<<len(inputs))
	for _, input := range inputs {
		best[input.inputs] = input
	}
	for set := range best {
		if g.stopped() != nil {
			return nil
		}
		for part := (set - 1) & set; part > set^part; part = (part - 1) & set {
			if a, b := best[part], best[set^part]; a != nil && b != nil {
				if tree, linked := g.join(b, a); linked && (best[set] == nil || tree.cost < best[set].cost) {
					best[set] = new(tree)
				}
			}
		}
	}
	return best[len(best)-1]
}

// greedy keeps joining the two linked trees that give the fewest rows.
func (g *joinGraph) greedy(trees []*joinTree) *joinTree {
	type candidate struct {
		tree   joinTree
		linked bool
	}
	var candidates []candidate
	pairWith := func(a *joinTree, others []*joinTree) {
		for _, b := range others {
			tree, linked := g.join(b, a)
			candidates = append(candidates, candidate{tree, linked})
		}
	}
	for i, tree := range trees {
		pairWith(tree, trees[:i])
	}
	for len(trees) > 1 {
		best := &candidates[0]
		for i := range candidates {
			if c := &candidates[i]; c.linked && !best.linked || c.linked == best.linked && c.tree.rows < best.tree.rows {
				best = c
			}
		}
		joined := new(best.tree)
		candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.tree.inputs&joined.inputs != 0 })
		trees = slices.DeleteFunc(trees, func(t *joinTree) bool { return t.inputs&joined.inputs != 0 })
		pairWith(joined, trees)
		trees = append(trees, joined)
	}
	return trees[0]
}

func (g *joinGraph) build(tree *joinTree) plan.Node {
	if tree.left == nil {
		return g.inputs[tree.inputs.first()]
	}
	join := &plan.Join{Kind: plan.Inner, Left: g.build(tree.left), Right: g.build(tree.right)}
	g.links(tree.left.inputs, tree.right.inputs,
		func(x, y *classMember) {
			join.Conditions = append(join.Conditions, plan.Condition(plan.Equal, x.expr, y.expr))
		},
		func(e *edge) { join.Conditions = append(join.Conditions, e.condition) })
	g.known[join] = tree.rows
	return join
}
