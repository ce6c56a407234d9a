package sqldb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/predicate"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

// maxParameters is well below the 65,535 that both protocols allow, which leaves room for a split's range.
const maxParameters = 20_000

// statement is SQL for the server in the making. Values only ever enter it as parameters, and names only quoted.
// Its clauses must be made in the order of the text, since MySQL's parameters have no numbers.
type statement struct {
	Dialect
	args []any
}

func (s *statement) bind(value any) string {
	s.args = append(s.args, value)
	return s.placeholder(len(s.args))
}

func when(wanted bool, text string) string {
	if wanted {
		return text
	}
	return ""
}

func constants(d Dialect, values []vector.Value, bind func(any) string) string {
	spelled := make([]string, len(values))
	for i, v := range values {
		if spelled[i] = d.constant(v, bind); spelled[i] == "" {
			return ""
		}
	}
	return strings.Join(spelled, ", ")
}

// condition returns SQL that is true of just the rows that pass p, or else "" with no parameter added.
// Since a predicate has no NOT, false and NULL need not be told apart.
func (s *statement) condition(p *predicate.Expr, columnAt func(int) *column) (text string) {
	defer func(before int) {
		if text == "" || len(s.args) > maxParameters {
			text, s.args = "", s.args[:before]
		}
	}(len(s.args))
	switch {
	case p.Op == predicate.Unknown || len(p.Path) > 0:
		return ""
	case p.Op != predicate.And && p.Op != predicate.Or:
		return s.test(p, columnAt(p.Column))
	case len(p.Args) == 0 && p.Op == predicate.And:
		return "1 = 1"
	case len(p.Args) == 0:
		return "1 = 0"
	}
	terms := make([]string, len(p.Args))
	for i := range p.Args {
		if terms[i] = s.condition(&p.Args[i], columnAt); terms[i] == "" {
			return ""
		}
	}
	return "(" + strings.Join(terms, when(p.Op == predicate.And, " AND ")+when(p.Op == predicate.Or, " OR ")) + ")"
}

// necessary returns conditions that every row that passes p meets.
func (s *statement) necessary(p *predicate.Expr, columnAt func(int) *column) (terms []string) {
	if p.Op == predicate.And {
		for i := range p.Args {
			terms = append(terms, s.necessary(&p.Args[i], columnAt)...)
		}
	} else if term := s.condition(p, columnAt); term != "" {
		terms = []string{term}
	}
	return terms
}

var operators = map[predicate.Op]string{
	predicate.Equal: " = ", predicate.NotEqual: " <> ", predicate.Less: " < ", predicate.LessEqual: " <= ",
	predicate.Greater: " > ", predicate.GreaterEqual: " >= ", predicate.In: " IN ", predicate.NotIn: " NOT IN ",
}

func (s *statement) test(p *predicate.Expr, c *column) (text string) {
	switch {
	case c.key == "" || slices.ContainsFunc(p.Values, func(v vector.Value) bool { return !comparesAs(v.Type, c.Type) }):
		return ""
	case p.Op == predicate.IsNull || p.Op == predicate.IsNotNull:
		return "(" + c.guardedKey() + ") IS" + when(p.Op == predicate.IsNotNull, " NOT") + " NULL"
	case p.Op == predicate.HasPrefix && c.Type.Kind == vector.Varchar:
		return s.hasPrefix(c.key, p.Values[0].Str, s.bind)
	}
	if text = constants(s, p.Values, s.bind); text == "" || operators[p.Op] == "" {
		return ""
	} else if p.Op == predicate.In || p.Op == predicate.NotIn {
		text = "(" + text + ")"
	}
	text = c.key + operators[p.Op] + text
	also := c.valid
	if c.Type.Kind == vector.Varchar && (p.Op == predicate.Equal || p.Op == predicate.In) {
		also = s.indexable(c, p.Values, s.bind)
	}
	if also != "" {
		return "(" + text + " AND " + also + ")"
	}
	return text
}

func comparesAs(a, b vector.Type) bool { return a.Equal(b) || a.IsInteger() && b.IsInteger() }

// result is a column of what a server is asked for. A total comes in two parts, and everything else in one.
type result struct {
	vector.Field
	parts []column
}

// results returns the columns of q's result, and false if the server cannot compute one of them.
func (r *relation) results(q *table.Query) (results []result, ok bool) {
	for _, at := range q.Columns {
		c := r.columns[at]
		if q.Grouped {
			if c.value = c.guardedKey(); c.key == "" {
				return nil, false
			}
		}
		results = append(results, result{c.Field, []column{c}})
	}
	part := func(of *column, t vector.Type, value string) column {
		return column{Field: vector.Field{Name: of.Name, Type: t}, value: value, wallIsUTC: of.wallIsUTC}
	}
	for _, a := range q.Aggregates {
		c, parts := &column{}, []column(nil)
		if a.Kind != table.CountRows {
			if c = &r.columns[a.Column]; c.key == "" {
				return nil, false
			}
		}
		switch key := c.guardedKey(); {
		case a.Kind == table.CountRows:
			parts = []column{part(c, a.Type, "COUNT(*)")}
		case a.Kind == table.Count:
			parts = []column{part(c, a.Type, "COUNT("+key+")")}
		case a.Kind != table.Total && c.ranked:
			parts = []column{part(c, a.Type, when(a.Kind == table.Min, "MIN(")+when(a.Kind == table.Max, "MAX(")+key+")")}
		case a.Kind == table.Total && (c.Type.IsInteger() || c.Type.Kind == vector.Decimal):
			sum := part(c, vector.DecimalOf(vector.MaxDecimal, int(c.Type.Scale)), "COALESCE(SUM("+key+"), 0)")
			parts = []column{sum, part(c, vector.Int64.Type(), "COUNT("+key+")")}
		default:
			return nil, false
		}
		results = append(results, result{vector.Field{Name: c.Name, Type: a.Type}, parts})
	}
	return results, true
}

// selection returns the SQL for some of q's results, or "" if the server cannot do q. hints are further conditions, which it may leave out.
func (s *statement) selection(r *relation, q *table.Query, wanted []result, hints []predicate.Expr) string {
	var selected, conditions, groups, order []string
	for _, column := range wanted {
		for _, part := range column.parts {
			selected = append(selected, part.value)
		}
	}
	if selected == nil {
		selected = []string{"1"}
	}
	columnAt := func(at int) *column { return &r.columns[at] }
	for i := range q.Filters {
		conditions = append(conditions, s.condition(&q.Filters[i], columnAt))
	}
	for i := range hints {
		conditions = append(conditions, s.necessary(&hints[i], columnAt)...)
	}
	for i := 0; q.Grouped && i < len(q.Columns); i++ {
		groups = append(groups, s.groupBy(columnAt(q.Columns[i]))...)
	}
	for _, o := range q.Order {
		if columnAt(o.Column).key == "" {
			return ""
		}
		order = append(order, s.orderBy(columnAt(o.Column), o.Desc, o.NullsFirst))
	}
	if slices.Contains(conditions, "") || slices.Contains(order, "") {
		return ""
	}
	return "SELECT " + strings.Join(selected, ", ") + " FROM " + r.from + when(conditions != nil, " WHERE ") + strings.Join(conditions, " AND ") +
		when(groups != nil, " GROUP BY ") + strings.Join(groups, ", ") + when(order != nil, " ORDER BY ") + strings.Join(order, ", ") +
		when(q.Limit > 0, " LIMIT "+strconv.FormatInt(q.Limit, 10))
}
