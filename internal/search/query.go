package search

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/jsonint"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

var queryKinds = []string{"bool", "exists", "match", "match_all", "match_none", "prefix", "range", "term", "terms", "wildcard"}

// query returns a condition that may be NULL for a row that does not match. Nothing is scored, so boost changes nothing.
func (s *search) query(value any, depth int) ast.Expr {
	if s.countClauses(1); depth > maxNesting {
		fail(sqlerr.Limit, "the query is nested deeper than the limit of %d levels", maxNesting)
	}
	switch kind, body := objectOf(value, "a query").only("key, which names its kind"); kind {
	case "match_all", "match_none":
		objectOf(body, kind, "boost")
		return boolean(kind == "match_all")
	case "bool":
		return s.boolQuery(objectOf(body, kind, "must", "filter", "should", "must_not", "minimum_should_match", "boost", "adjust_pure_negative"), depth)
	case "exists":
		f := s.field(objectOf(body, kind, "field", "boost").required("field"), nil)
		return f.matches(present(f.value))
	case "terms":
		return s.terms(objectOf(body, kind))
	case "range":
		name, options := objectOf(body, kind).only("field")
		return s.rangeQuery(name, objectOf(options, kind, "gt", "gte", "lt", "lte", "from", "to", "include_lower", "include_upper", "format", "time_zone", "boost"))
	case "match":
		f, o := s.fieldAndOptions(body, kind, "query", "operator", "minimum_should_match")
		return s.match(f, o)
	case "term", "prefix", "wildcard":
		f, o := s.fieldAndOptions(body, kind, "value", "case_insensitive")
		return f.matches(s.termLevel(f, o))
	default:
		fail(sqlerr.Unsupported, "the query %.64q is not supported%s", kind, suggest.Hint(kind, queryKinds))
		return nil
	}
}

func (s *search) countClauses(n int) {
	if s.clauses += n; s.clauses > maxClauses {
		fail(sqlerr.Limit, "the query has more than the limit of %d clauses", maxClauses)
	}
}

// fieldAndOptions reads {field: value} or {field: {main: value, ...}}.
func (s *search) fieldAndOptions(body any, kind, main string, others ...string) (field, object) {
	name, options := objectOf(body, kind).only("field")
	if _, long := options.(map[string]any); !long {
		options = map[string]any{main: options}
	}
	o := objectOf(options, kind, append(others, main, "boost")...)
	if o.required(main); kind == "term" {
		return s.field(name, o.members[main]), o
	}
	return s.field(name, nil), o
}

func (s *search) boolQuery(o object, depth int) ast.Expr {
	clauses := func(key string) (conditions []ast.Expr) {
		for _, clause := range o.list(key) {
			conditions = append(conditions, s.query(clause, depth+1))
		}
		return conditions
	}
	if !o.flag("adjust_pure_negative", true) {
		fail(sqlerr.Unsupported, `"adjust_pure_negative": false is not supported`)
	}
	required, optional := append(clauses("must"), clauses("filter")...), clauses("should")
	wanted := minimumOf(o, len(optional))
	if required == nil && optional != nil {
		wanted = max(wanted, 1)
	}
	if wanted > 0 {
		required = append(required, atLeast(wanted, optional))
	}
	for _, unwanted := range clauses("must_not") {
		required = append(required, &ast.Not{Operand: call("coalesce", unwanted, boolean(false))})
	}
	return allOf(required...)
}

// minimumOf reads minimum_should_match: a count or a percentage of the clauses or, with a minus, of those that may fail.
func minimumOf(o object, clauses int) int {
	digits, isPercent := strings.CutSuffix(o.text("minimum_should_match", "0"), "%")
	parsed, ok := jsonint.Parse(digits)
	if !ok || parsed != int64(int16(parsed)) {
		o.wrong("minimum_should_match", "a whole number or a percentage")
	}
	n := int(parsed)
	if isPercent {
		n = clauses * n / 100
	}
	if parsed < 0 {
		n += clauses
	}
	return max(n, 0)
}

func atLeast(wanted int, conditions []ast.Expr) ast.Expr {
	switch {
	case wanted > len(conditions):
		return boolean(false)
	case wanted == 1:
		return anyOf(conditions...)
	case wanted == len(conditions):
		return allOf(conditions...)
	}
	passed := integer(0)
	for _, condition := range conditions {
		passed = call("+", passed, call("if", condition, integer(1), integer(0)))
	}
	return compare(passed, ast.GreaterEqual, integer(int64(wanted)))
}

// equals takes a time for all of the unit in which it is written.
func (s *search) equals(f field, value any) ast.Expr {
	if _, isScalar := scalarText(value); isScalar && f.isTime() {
		return allOf(s.bound(f, ast.GreaterEqual, value, defaultClock), s.bound(f, ast.LessEqual, value, defaultClock))
	}
	return compare(f.value, ast.Equal, s.constant(f, value))
}

var (
	likeSpecials = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)
	wildcardPart = regexp.MustCompile(`(?s)\\.|[*?%_\\]`)
)

func (s *search) termLevel(f field, o object) ast.Expr {
	written, anyCase := o.text("value", ""), o.flag("case_insensitive", false)
	if o.what == "term" && (!anyCase || f.kind != vector.Varchar) {
		if s.types == nil && anyCase {
			return boolean(true)
		}
		return s.equals(f, o.members["value"])
	}
	f.require(f.kind == vector.Varchar, o.what, "text")
	pattern := likeSpecials.Replace(written)
	switch o.what {
	case "prefix":
		pattern += "%"
	case "wildcard":
		pattern = wildcardPart.ReplaceAllStringFunc(written, func(part string) string {
			if wild := map[string]string{"*": "%", "?": "_"}[part]; wild != "" {
				return wild
			}
			return likeSpecials.Replace(part[min(len(part)-1, 1):])
		})
	}
	test := call("like", f.value, text(pattern), text(`\`))
	if anyCase {
		test.Name = "ilike"
	}
	if !strings.Contains(pattern, `\`) {
		test.Args = test.Args[:2] // as SQL would have it
	}
	return test
}

func (s *search) terms(o object) ast.Expr {
	keys := slices.DeleteFunc(o.keys(), func(key string) bool { return key == "boost" && len(o.members) > 1 })
	if len(keys) != 1 {
		fail(sqlerr.Syntax, "terms must have exactly one field")
	}
	values, ok := o.members[keys[0]].([]any)
	if !ok {
		fail(sqlerr.Unsupported, "terms takes a list of values; a lookup is not supported")
	} else if len(values) > maxTerms {
		fail(sqlerr.Limit, "terms has more than the limit of %d values", maxTerms)
	} else if len(values) == 0 {
		return boolean(false)
	}
	f, each := s.field(keys[0], values[0]), make([]ast.Expr, len(values))
	if f.isTime() && s.types != nil {
		s.countClauses(len(values))
		for i, value := range values {
			each[i] = s.equals(f, value)
		}
		return f.matches(anyOf(each...))
	} else if f.isTime() {
		return boolean(true)
	}
	for i, value := range values {
		each[i] = s.constant(f, value)
	}
	return f.matches(&ast.In{Operand: f.value, List: each})
}

func (s *search) rangeQuery(name string, o object) ast.Expr {
	operators := map[string]ast.CompareOp{"gt": ast.Greater, "gte": ast.GreaterEqual, "lt": ast.Less, "lte": ast.LessEqual, "from": ast.GreaterEqual, "to": ast.LessEqual}
	if !o.flag("include_lower", true) {
		operators["from"] = ast.Greater
	}
	if !o.flag("include_upper", true) {
		operators["to"] = ast.Less
	}
	f, c, bounds := s.field(name, nil), clockOf(o), []ast.Expr(nil)
	for _, key := range []string{"gt", "gte", "from", "lt", "lte", "to"} {
		if !o.has(key) {
			continue
		}
		if o.text(key, ""); s.types == nil {
			if f = s.field(name, o.members[key]); o.has("format") {
				f.kind = vector.Timestamp
			}
		}
		bounds = append(bounds, s.bound(f, operators[key], o.members[key], c))
	}
	if bounds == nil {
		return f.matches(present(f.value))
	}
	return f.matches(allOf(bounds...))
}

// bound compares a time with the start of a unit or with that of the next, so that no fraction falls between two ranges.
func (s *search) bound(f field, op ast.CompareOp, value any, c clock) (condition ast.Expr) {
	if !f.isTime() {
		return compare(f.value, op, s.constant(f, value))
	}
	if s.types == nil { // the field may be text that only looks like a time
		defer func() {
			if recover() != nil {
				condition = boolean(true)
			}
		}()
	}
	edge, end := s.moment(value, c)
	if op == ast.Greater || op == ast.LessEqual {
		edge = end
	}
	if op == ast.Greater || op == ast.GreaterEqual {
		return compare(f.value, ast.GreaterEqual, s.timeLiteral(f, edge))
	}
	return compare(f.value, ast.Less, s.timeLiteral(f, edge))
}

// A word is letters, digits and underscores, with single dots and apostrophes inside.
const (
	wordCharacters = `\pL\pN\pM_`
	beforeWord     = `(?:^|[^` + wordCharacters + `.']|(?:^|[^` + wordCharacters + `])[.'])`
	afterWord      = `(?:$|[^` + wordCharacters + `.']|[.'](?:$|[^` + wordCharacters + `]))`
)

var word = regexp.MustCompile(`[` + wordCharacters + `]+(?:[.'][` + wordCharacters + `]+)*`)

func (s *search) match(f field, o object) ast.Expr {
	if f.keyword || f.kind != vector.Varchar {
		if f.kind == vector.Null {
			return boolean(s.types == nil)
		}
		return f.matches(s.equals(f, o.members["query"]))
	}
	words := word.FindAllString(strings.ToLower(o.text("query", "")), maxClauses)
	s.countClauses(len(words))
	var found []ast.Expr
	for _, w := range words {
		lower := call("lower", f.value) // the first test is the cheap one, and turns most rows away
		found = append(found, f.matches(allOf(call("contains", lower, text(w)), call("regexp_matches", lower, text(beforeWord+regexp.QuoteMeta(w)+afterWord)))))
	}
	wanted := minimumOf(o, len(words))
	switch strings.ToLower(o.text("operator", "or")) {
	case "and":
		wanted = len(words)
	case "or":
	default:
		o.wrong("operator", `"and" or "or"`)
	}
	return atLeast(max(wanted, 1), found)
}
