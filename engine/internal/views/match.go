package views

import (
	"slices"

	"github.com/lakesql/lakesql/internal/keys"
	"github.com/lakesql/lakesql/internal/plan"
	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table"
)

// match is one attempt to answer a part of a query from one view.
type match struct {
	*rewriter
	*Outcome
	query, view *shape
	aggregate   *plan.Aggregate // of the query, or nil
	wanted      []plan.Column   // without an aggregate
	growing     growth          // of the query

	// columns stand for the view's stored ones, and held says what those that are not states hold.
	columns []plan.Column
	held    []*plan.Expr
	// equal has been applied to held, and to the query's conditions here.
	equal      plan.Substitution
	conditions []*plan.Expr
	buckets    []*bucket
	// outputs and filters are over columns. byFile are filters of the query's scan that only a file's statistics can settle.
	outputs, filters, byFile []*plan.Expr
	// cuts has, for each of byFile, the cut that keeps most of it, or nil.
	cuts []*cut

	// source answers for some files, and rest are those that are read whole.
	source   *storedTable
	rest     *selection
	answered int
	// A ragged bound crosses some files. inner answers for their whole buckets, and the rest of their rows are read from edges.
	inner    *storedTable
	edges    *selection
	crossing int
}

// restate returns an expression of the shapes in terms of the stored columns, or nil.
func (m *match) restate(e *plan.Expr) *plan.Expr {
	complete := true
	// A group keeps one of the values that equal its key, which will do only for being compared.
	var visit func(e *plan.Expr, compared bool) *plan.Expr
	visit = func(e *plan.Expr, compared bool) *plan.Expr {
		if e.Op == plan.Const {
			return e // a function may have been bound to it
		}
		if at := plan.Find(m.held, e); at >= 0 && !readsOuterVariable(e) && (compared || m.aggregate == nil || !keys.HasTwins(e.Type)) {
			return m.columns[1+at].Ref()
		}
		if coarser := m.fromBuckets(e); coarser != nil {
			return coarser
		}
		complete = complete && e.Op != plan.Ref
		compares := e.Op >= plan.Equal && e.Op <= plan.NotDistinct || e.Op == plan.In || e.Op == plan.IsNull
		return e.MapArgs(func(arg *plan.Expr) *plan.Expr { return visit(arg, compares) })
	}
	if restated := visit(m.equal.Apply(e), true); complete {
		return restated
	}
	return nil
}

// readsOuterVariable reports whether e, which is part of a canonical expression, declares a variable and reads one from further out.
// plan.Same numbers the first anew, and would take the two for one.
func readsOuterVariable(e *plan.Expr) bool {
	return e.Op >= plan.Let && e.Op <= plan.KeepElements && e.Any(func(part *plan.Expr) bool { return part.Op == plan.Variable && part.Column < e.Column })
}

// fit works out how the query follows from what the view stores, or says why it does not.
func (m *match) fit() (whyNot string) {
	stored, outputs := m.stored(m.root, plan.Column{Name: "file", Type: objectType}), plan.Refs(m.wanted)
	for _, c := range stored.Output {
		m.columns = append(m.columns, m.draft.IDs.New(c.Name, c.Type))
	}
	if m.held = m.view.ofAll(plan.Refs(m.rows)); m.aggregate != nil {
		m.held, outputs = m.view.ofAll(plan.ItemExprs(m.View.aggregate.Keys)), plan.ItemExprs(m.aggregate.Keys)
	}
	for _, c := range m.view.conditions {
		if !implied(c, m.query.conditions) {
			return "the view leaves out rows that the query may want"
		}
	}
	for _, padded := range m.view.padded {
		at := slices.IndexFunc(m.held, func(e *plan.Expr) bool {
			return plan.Find(padded, e) >= 0 && implied(plan.NotNull(e), m.query.conditions)
		})
		if at < 0 {
			return "the view cannot tell the rows that its outer join has padded"
		}
		m.filters = append(m.filters, plan.NotNull(m.columns[1+at].Ref()))
	}
	m.equal = synonyms(m.view.conditions)
	for at, e := range m.held {
		m.held[at] = m.equal.Apply(e)
	}
	for _, c := range m.query.conditions {
		m.conditions = append(m.conditions, m.equal.Apply(c))
	}
	m.buckets = m.bucketsOf()
	for _, e := range outputs {
		if m.outputs = append(m.outputs, m.restate(m.query.of(e))); m.outputs[len(m.outputs)-1] == nil {
			return e.String() + " does not follow from what the view keeps"
		}
	}
	if m.aggregate != nil {
		for _, call := range m.aggregate.Calls {
			at := slices.IndexFunc(m.View.aggregate.Calls, func(own plan.AggregateCall) bool {
				return call.Func.SharesState(own.Func) && plan.Same(m.query.of(call.Filter), m.view.of(own.Filter)) &&
					slices.EqualFunc(m.query.ofAll(call.Args), m.view.ofAll(own.Args), plan.Same)
			})
			if at < 0 {
				return "the view does not keep " + call.String()
			}
			m.outputs = append(m.outputs, m.columns[1+len(m.held)+at].Ref())
		}
	}
	if m.query.failed || m.view.failed {
		return "an expression is too large to compare"
	}
	return m.fitConditions()
}

func (m *match) fitConditions() (whyNot string) {
	var open, facts []*plan.Expr
	cuts := map[*plan.Expr]*cut{}
	for i, c := range m.conditions {
		if implied(m.query.conditions[i], m.view.conditions) {
			continue
		} else if restated := m.restate(c); restated != nil {
			m.filters = append(m.filters, restated)
		} else if cuts[c] = m.cutFor(c); cuts[c] != nil && !cuts[c].ragged {
			m.filters, facts = append(m.filters, cuts[c].onKey), append(facts, cuts[c].facts...)
		} else {
			open = append(open, c)
		}
	}
	for _, c := range open {
		own := m.growing.scan.Filters
		switch at := slices.IndexFunc(own, func(f *plan.Expr) bool { return plan.Same(m.equal.Apply(m.query.of(f)), c) }); {
		case implied(c, facts):
		case at < 0:
			return "a condition of the query does not follow from what the view keeps"
		case !slices.Contains(m.byFile, own[at]):
			m.byFile, m.cuts = append(m.byFile, own[at]), append(m.cuts, cuts[c])
		}
	}
	return ""
}

// cover decides for each file whether the view answers for it.
func (m *match) cover() (whyNot string, err error) {
	g := m.growing
	m.Fits = true
	stock, err := takeStock(m.Context, m.Segments, m.signature, g.table.Objects())
	if err != nil {
		return "", err
	}
	m.Behind = m.Behind || m.signature != "" && stock.pending(g.table.Objects()) > 0
	verdicts, err := selectFiles(g.table, stock.has).judge(m.Context, g.scan, m.byFile)
	if err != nil {
		return "", err
	}
	taken, crossed, mayCut := make([]bool, len(verdicts)), make([]bool, len(verdicts)), m.Groups() && !m.Env.NoSkipping && !leaveNoBucket(m.raggedCuts())
	m.rest = selectFiles(g.table, func(i int) bool {
		switch {
		case !stock.has(i) || slices.Contains(verdicts[i], predicate.None):
			return !stock.has(i)
		case !slices.Contains(verdicts[i], predicate.Some):
			taken[i], m.answered = true, m.answered+1
		case mayCut && !g.table.Objects()[i].LacksStatistics && m.cutsSettle(verdicts[i]): // other files would be read whole anyway
			crossed[i], m.crossing = true, m.crossing+1
		}
		return !taken[i] && !crossed[i]
	})
	m.inner, m.edges = stock.table(m.Context, m.types(), func(i int) bool { return crossed[i] }), selectFiles(g.table, func(i int) bool { return crossed[i] })
	switch m.source = stock.table(m.Context, m.types(), func(i int) bool { return taken[i] }); {
	case m.answered > 0 || m.crossing > 0:
		return "", nil
	case len(stock.segments) > 0 && m.byFile != nil:
		return "the view cannot apply " + plan.Junction(plan.And, m.byFile).String() + ", and no file is known to lie wholly within it", nil
	}
	return "it has nothing stored for these files, these types and these settings", nil
}

func (m *match) raggedCuts() []*cut {
	return slices.DeleteFunc(slices.Clone(m.cuts), func(c *cut) bool { return c == nil })
}

// cutsSettle reports whether each of byFile that a file's statistics leave open has a cut.
func (m *match) cutsSettle(verdicts []predicate.Verdict) bool {
	for i, verdict := range verdicts {
		if verdict == predicate.Some && m.cuts[i] == nil {
			return false
		}
	}
	return true
}

// edgeShare is a guess at the part of a file that lies in the buckets which a range cuts through.
const edgeShare = 8

func (m *match) cost() int64 {
	return m.source.Rows() + m.inner.Rows() + m.rest.Rows() + m.edges.Rows()/edgeShare
}

func (m *match) replacement() plan.Node {
	var inputs []plan.Result
	if m.answered > 0 {
		inputs = append(inputs, m.fromView(m.source, m.filters))
	}
	if m.crossing > 0 {
		var inside, outside []*plan.Expr
		for i, c := range m.cuts {
			if c != nil {
				inside, outside = append(inside, c.onKey), append(outside, plan.Condition(c.onTime.Op.Negated(), m.byFile[i].Args[0], c.onTime.Args[1]))
			}
		}
		inputs = append(inputs, m.fromView(m.inner, append(inside, m.filters...)), m.fromFiles(m.edges, plan.Junction(plan.Or, outside)))
	}
	if !m.rest.isEmpty() {
		inputs = append(inputs, m.fromFiles(m.rest))
	}
	if m.aggregate != nil {
		return merged(m.aggregate, union(m.draft.IDs, inputs...))
	}
	return &plan.Union{Inputs: inputs, Output: m.wanted}
}

func (m *match) fromView(stored *storedTable, filters []*plan.Expr) plan.Result {
	d := m.draft
	stored.warn()
	scan := &plan.Scan{Table: len(d.Tables), Name: "view " + m.Name}
	d.Tables = append(d.Tables, table.Table(stored))
	for i, c := range m.columns {
		scan.Read = append(scan.Read, plan.ScanColumn{Column: c, Index: i})
	}
	// As in the query's own plan, a condition that can fail comes after the others, of which one may be a policy.
	safe := slices.DeleteFunc(slices.Clone(filters), (*plan.Expr).CanFail)
	risky := slices.DeleteFunc(slices.Clone(filters), func(c *plan.Expr) bool { return !c.CanFail() })
	project := &plan.Project{Input: plan.Filtered(scan, append(safe, risky...)...)}
	for _, e := range m.outputs {
		project.Items = append(project.Items, plan.Item{Column: d.IDs.New(e.String(), e.Type), Expr: e})
	}
	return plan.Result{Node: project, Output: project.Columns()}.Duplicate(d.IDs)
}

// fromFiles computes the query's part from some files, with further filters in their scan.
func (m *match) fromFiles(files *selection, filters ...*plan.Expr) plan.Result {
	scan := m.growing.over(m.draft, files)
	scan.Filters = slices.Concat(scan.Filters, filters)
	rows := plan.Result{Node: m.growing.rebuild(scan, nil), Output: m.wanted}
	if m.aggregate != nil {
		rows = partial(m.draft.IDs, m.aggregate, rows.Node)
	}
	return rows.Duplicate(m.draft.IDs)
}
