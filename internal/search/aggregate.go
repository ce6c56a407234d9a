package search

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// aggregation is a metric, or else makes buckets.
type aggregation struct {
	name, kind string
	meta       any
	metric     *metric

	// key is NULL for a row that is in no bucket. elements, if set, is the table of a list's values, which key reads.
	key      ast.Expr
	elements ast.TableExpr
	children []*aggregation
	order    []ordering
	minCount int64
	// size is that of terms, and axis that of a histogram.
	size int64
	axis axis
}

// ordering is by the key if column is negative, and otherwise by that column of a bucket's values.
type ordering struct {
	column     int
	descending bool
}

// bucket is one of a response, or the response as a whole.
type bucket struct {
	// path spells its key and those of the buckets around it.
	path string
	key  vector.Value
	// values are its count and then its metrics' columns.
	values  []vector.Value
	results map[string]any
}

func (b *bucket) count() int64 { return b.values[0].Int }

var aggregationKinds = []string{"avg", "cardinality", "date_histogram", "histogram", "max", "min", "percentiles", "stats", "sum", "terms", "value_count"}

func (s *search) readAggregations(parent object, depth int) (all []*aggregation) {
	key := "aggs"
	if parent.has("aggregations") && parent.has(key) {
		fail(sqlerr.Syntax, `%s has both "aggs" and "aggregations"`, parent.what)
	} else if parent.has("aggregations") {
		key = "aggregations"
	} else if !parent.has(key) {
		return nil
	}
	named := objectOf(parent.members[key], key)
	for _, name := range named.keys() {
		if s.aggregated++; s.aggregated > maxAggregations || depth > maxNesting {
			fail(sqlerr.Limit, "the search has more than the limit of %d aggregations, or of %d levels of them", maxAggregations, maxNesting)
		} else if depth > 0 && (name == "key" || name == "key_as_string" || name == "doc_count") {
			fail(sqlerr.Invalid, "an aggregation in a bucket cannot be named %q", name)
		}
		o := objectOf(named.members[name], fmt.Sprintf("the aggregation %.64q", name))
		kinds := slices.DeleteFunc(o.keys(), func(key string) bool { return key == "aggs" || key == "aggregations" || key == "meta" })
		if len(kinds) != 1 {
			fail(sqlerr.Syntax, "%s must have exactly one key that names its kind", o.what)
		}
		a := &aggregation{name: name, kind: kinds[0], meta: o.members["meta"], children: s.readAggregations(o, depth+1)}
		switch body := o.members[a.kind]; {
		case !slices.Contains(aggregationKinds, a.kind):
			fail(sqlerr.Unsupported, "the aggregation %.64q is not supported%s", a.kind, suggest.Hint(a.kind, aggregationKinds))
		case a.kind == "terms":
			s.readTerms(a, objectOf(body, a.kind, "field", "size", "order", "missing", "min_doc_count", "shard_size"))
		case a.kind == "histogram" || a.kind == "date_histogram":
			s.readHistogram(a, body)
		case a.children != nil:
			fail(sqlerr.Invalid, "%s is a metric, which has no buckets for others", o.what)
		default:
			a.metric = s.readMetric(a.kind, body)
		}
		all = append(all, a)
	}
	return all
}

// valueOf returns the field of an aggregation, with the option missing in place of NULL.
func (s *search) valueOf(o object) field {
	f := s.field(o.required("field"), nil)
	f.require(!f.kind.Type().IsNested(), o.what, "plain values")
	if o.has("missing") && s.types != nil {
		if f.requireSingle(`"missing"`); f.kind == vector.Null {
			f.kind = guessType(o.members["missing"])
			f.value = cast(f.value, f.kind)
		}
		f.value = call("coalesce", f.value, s.constant(f, o.members["missing"]))
	}
	return f
}

func (s *search) readTerms(a *aggregation, o object) {
	f := s.valueOf(o)
	if a.key = f.value; f.isList {
		name := elementName + strconv.Itoa(s.aggregated)
		a.key = &ast.Name{Parts: []string{name}}
		a.elements = &ast.TableCall{Call: call("unnest", call("list_distinct", f.whole)), Alias: ast.Alias{Name: name, Columns: []string{name}}}
	}
	if a.size, a.minCount = o.count("size", 10), o.count("min_doc_count", 1); a.size == 0 {
		o.wrong("size", "above 0")
	} else if a.minCount == 0 {
		fail(sqlerr.Unsupported, `"min_doc_count": 0 is not supported in terms`)
	}
	a.readOrder(o, ordering{column: 0, descending: true})
}

// readOrder ends the order with the key, which settles ties.
func (a *aggregation) readOrder(o object, otherwise ordering) {
	for _, item := range o.list("order") {
		by := objectOf(item, "order")
		path, _ := by.only("key")
		a.order = append(a.order, ordering{a.columnOf(path), isDescending(by, path)})
	}
	if a.order == nil {
		a.order = []ordering{otherwise}
	}
	a.order = append(a.order, ordering{column: -1})
}

func (a *aggregation) columnOf(path string) int {
	switch path {
	case "_key", "_term":
		return -1
	case "_count":
		return 0
	}
	column := 1
	for _, child := range a.children {
		if child.metric == nil {
			continue
		}
		for _, part := range child.metric.parts {
			if path == child.name+"."+part || path == child.name && part == "value" || child.kind == "percentiles" && path+".0" == child.name+"."+part {
				return column
			}
			column++
		}
	}
	fail(sqlerr.Unsupported, "ordering by %.64q is not supported; it must be _key, _count or a metric directly in the bucket", path)
	return 0
}

// valueColumns returns the aggregates that give a bucket's values.
func valueColumns(children []*aggregation) []ast.Expr {
	columns := []ast.Expr{call("count")}
	for _, child := range children {
		if child.metric != nil {
			columns = append(columns, child.metric.columns...)
		}
	}
	return columns
}

func valuesAt(columns []*vector.Vector, row int) []vector.Value {
	values := make([]vector.Value, len(columns))
	for i, column := range columns {
		values[i] = column.Value(row)
	}
	return values
}

// aggregate fills the root, and returns the number of rows that match.
func (s *search) aggregate(root *bucket) int64 {
	s.eachRow(queryOf(s.selecting(s.where, valueColumns(s.aggregations)...)), nil, func(columns []*vector.Vector, row int) {
		root.values = valuesAt(columns, row)
	})
	root.results = map[string]any{}
	s.fill(nil, [][]*bucket{{root}}, s.aggregations)
	return root.count()
}

// fill adds the results of some aggregations to the buckets around them. There is a level of buckets for the root and for each of outer.
func (s *search) fill(outer []*aggregation, levels [][]*bucket, aggregations []*aggregation) {
	parents, column := levels[len(levels)-1], 1
	for _, a := range aggregations {
		if a.metric != nil {
			for _, parent := range parents {
				a.report(parent, a.metric.result(parent.values[column:]))
			}
			column += len(a.metric.columns)
			continue
		}
		var made []*bucket
		found, totals := s.fetchBuckets(outer, levels, a)
		for _, parent := range parents {
			buckets := found[parent.path]
			if a.axis != nil {
				buckets = s.completed(a, buckets)
			}
			s.countBuckets(int64(len(buckets)))
			a.report(parent, a.result(buckets, totals[parent.path]))
			made = append(made, buckets...)
		}
		s.fill(append(slices.Clip(outer), a), append(slices.Clip(levels), made), a.children)
	}
}

func (s *search) countBuckets(n int64) {
	if s.bucketed += int(min(n, maxBuckets+1)); s.bucketed > maxBuckets {
		fail(sqlerr.Limit, "the search makes more than the limit of %d buckets; SQL and PPL stream any number of groups", maxBuckets)
	}
}

func (a *aggregation) report(parent *bucket, result map[string]any) {
	if parent.results[a.name] = result; a.meta != nil {
		result["meta"] = a.meta
	}
}

func (a *aggregation) result(buckets []*bucket, total int64) map[string]any {
	shown := make([]map[string]any, len(buckets))
	for i, b := range buckets {
		b.results = map[string]any{"doc_count": b.count(), "key": keyOf(b.key)}
		if a.axis != nil {
			a.axis.describe(a.axis.place(b.key), b.results)
		} else if isTime(b.key.Type) {
			b.results["key_as_string"] = defaultClock.format(timeOf(b.key))
		} else if b.key.Type.Kind == vector.Bool {
			b.results["key_as_string"] = strconv.FormatBool(b.key.Int != 0)
		}
		shown[i], total = b.results, total-b.count()
	}
	if a.axis != nil {
		return map[string]any{"buckets": shown}
	}
	return map[string]any{"buckets": shown, "doc_count_error_upper_bound": 0, "sum_other_doc_count": total}
}

// pathOf is the same for the keys that GROUP BY takes for equal.
func pathOf(keys []vector.Value) string {
	var path strings.Builder
	for _, key := range keys {
		key.Float += 0 // -0 becomes 0
		path.WriteString(strconv.Quote(key.String()))
	}
	return path.String()
}

// fetchBuckets runs one GROUP BY over the keys of outer and a. By each parent's path, it returns the buckets and, for terms, the sum of all counts.
func (s *search) fetchBuckets(outer []*aggregation, levels [][]*bucket, a *aggregation) (found map[string][]*bucket, totals map[string]int64) {
	if !slices.ContainsFunc(levels[len(outer)], func(b *bucket) bool { return b.count() > 0 }) {
		return nil, nil
	}
	sel, conditions, values := s.selecting(nil), []ast.Expr(nil), valueColumns(a.children)
	var params []vector.Value
	if s.where != nil {
		conditions = append(conditions, s.where)
	}
	for depth, level := range append(slices.Clip(outer), a) {
		if sel.GroupBy = append(sel.GroupBy, level.key); level.elements != nil {
			sel.From = append(sel.From, level.elements)
		}
		if level == a || level.axis != nil {
			conditions = append(conditions, present(level.key))
			continue
		}
		chosen := vector.Value{Type: vector.ListOf(levels[depth+1][0].key.Type)}
		for _, b := range levels[depth+1] {
			chosen.Items = append(chosen.Items, b.key)
		}
		conditions, params = append(conditions, &ast.In{Operand: level.key, List: []ast.Expr{&ast.Param{Index: len(params)}}}), append(params, chosen)
	}
	items, parentKeys := slices.Concat(sel.GroupBy, values), sel.GroupBy[:len(outer)]
	q := queryOf(sel)
	if a.axis == nil {
		for _, by := range a.order {
			q.OrderBy = append(q.OrderBy, ast.OrderItem{Expr: items[len(sel.GroupBy)+by.column], Desc: by.descending, Nulls: ast.NullsLast})
		}
		// Terms with too few rows come last, so that they count towards the total and take no other's place.
		ranking := q.OrderBy
		if a.minCount > 1 {
			ranking = slices.Concat([]ast.OrderItem{{Expr: compare(values[0], ast.Less, integer(a.minCount))}}, ranking)
		}
		sel.Qualify = compare(&ast.Call{Name: "row_number", Over: &ast.Window{PartitionBy: parentKeys, OrderBy: ranking}}, ast.LessEqual, integer(a.size))
		items = append(items, cast(&ast.Call{Name: "sum", Args: values[:1], Over: &ast.Window{PartitionBy: parentKeys}}, vector.Int64))
	}
	sel.Items, sel.Where, q.Limit = s.selecting(nil, items...).Items, allOf(conditions...), integer(maxFetched+1)

	found, totals = map[string][]*bucket{}, map[string]int64{}
	fetched, keys := 0, len(sel.GroupBy)
	s.eachRow(q, params, func(columns []*vector.Vector, row int) {
		if fetched++; fetched > maxFetched {
			s.countBuckets(maxFetched)
		}
		all := valuesAt(columns, row)
		parent, b := pathOf(all[:keys-1]), &bucket{path: pathOf(all[:keys]), key: all[keys-1], values: all[keys : keys+len(values)]}
		if a.axis == nil {
			totals[parent] = all[len(all)-1].Int
		}
		if b.count() >= a.minCount {
			found[parent] = append(found[parent], b)
		}
	})
	return found, totals
}

// maxFetched leaves room for groups that are not shown: those that are too small, or pair keys that were each chosen under another parent.
const maxFetched = 4 * maxBuckets
