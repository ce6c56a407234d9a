package search

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// field is a column or a member of one. If it is a list, value and kind are those of an element.
type field struct {
	name   string
	whole  ast.Expr
	value  ast.Expr
	kind   vector.Kind
	isList bool
	// keyword says that it was named with .keyword, so that match does not split it into words.
	keyword bool
}

const elementName = "#element"

// field takes a value that the field is compared with, or nil, for a guess at its type.
func (s *search) field(name string, sample any) field {
	var f field
	if f.name, f.keyword = strings.CutSuffix(name, ".keyword"); strings.Contains(name, "*") {
		fail(sqlerr.Unsupported, "a pattern of fields such as %.64q is not supported", name)
	} else if name == "_id" || name == "_index" || name == "_score" {
		fail(sqlerr.Unsupported, "the field %q is not supported", name)
	} else if strings.Count(name, ".") > 3*maxNesting {
		fail(sqlerr.Limit, "a field's name has more than the limit of %d dots", 3*maxNesting)
	}
	t, known := s.types[f.name]
	if !known {
		if t = guessType(sample).Type(); !slices.Contains(s.named, f.name) {
			s.named = append(s.named, f.name)
		}
	}
	f.whole = ast.Field(0, f.name)
	if f.value, f.isList = f.whole, t.Kind == vector.List; f.isList {
		f.value, t = &ast.Name{Parts: []string{elementName}}, t.Elem()
	}
	if f.kind = t.Kind; f.kind == vector.JSON { // as in a flat object, its values are text
		f.value, f.kind = call("->>", f.value, text("$")), vector.Varchar
	}
	return f
}

var looksLikeTime = regexp.MustCompile(`^(now($|[-+/])|\d{4}-\d\d-\d\d)`)

// guessType gives Null, which suits any use, unless the value can help to narrow a listing.
func guessType(sample any) vector.Kind {
	switch sample := sample.(type) {
	case json.Number:
		return vector.Double
	case string:
		if looksLikeTime.MatchString(sample) {
			return vector.Timestamp
		}
		return vector.Varchar
	}
	return vector.Null
}

func (f field) isTime() bool { return f.kind == vector.Date || f.kind.Type().IsTimestamp() }

func (f field) isNumber() bool { return f.kind.Type().IsNumeric() }

// require lets a field that has had no value yet pass for any type.
func (f field) require(suits bool, use, wanted string) {
	if !suits && f.kind != vector.Null {
		fail(sqlerr.TypeMismatch, "%s takes %s, and the field %.64q is a %s", use, wanted, f.name, f.kind)
	}
}

func (f field) requireSingle(use string) {
	if f.isList {
		fail(sqlerr.Unsupported, "%s of a list, such as the field %.64q, is not supported", use, f.name)
	}
}

// matches turns a condition on the value into one on the field: some element of a list must pass it.
func (f field) matches(condition ast.Expr) ast.Expr {
	if !f.isList {
		return condition
	}
	passing := call("list_filter", f.whole, &ast.Lambda{Params: []string{elementName}, Body: condition})
	return compare(call("len", passing), ast.Greater, integer(0))
}

var numberText = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d+)?$`)

// constant returns a value of the request as one of the field's type.
func (s *search) constant(f field, value any) ast.Expr {
	written, ok := scalarText(value)
	switch {
	case !ok:
		fail(sqlerr.Invalid, "a value for the field %.64q must be a string, a number or a boolean", f.name)
	case f.kind == vector.Null && s.types != nil:
		return &ast.Literal{}
	case f.isTime():
		start, _ := s.moment(value, defaultClock)
		return s.timeLiteral(f, start)
	case f.isNumber() && numberText.MatchString(written):
		return &ast.Literal{Kind: ast.NumberLiteral, Text: strings.ToLower(written)}
	case f.kind == vector.Bool && (written == "true" || written == "false"):
		return boolean(written == "true")
	case f.isNumber() && s.types != nil, f.kind == vector.Bool, f.kind.Type().IsNested():
		fail(sqlerr.Invalid, "the field %.64q is a %s, which %.64q is not", f.name, f.kind, written)
	}
	return text(written)
}

// timeLiteral is text, as in SQL, so that it takes the field's type. For a DATE it is the first day that starts at or after t.
func (s *search) timeLiteral(f field, t time.Time) ast.Expr {
	const day = 24 * time.Hour
	switch t = t.UTC(); {
	case f.kind == vector.TimestampTZ && s.lake.Zone().String() != "UTC":
		return text(t.Format("2006-01-02 15:04:05.999999999Z"))
	case f.kind == vector.Date || t.Truncate(day).Equal(t):
		return text(t.Add(day - 1).Truncate(day).Format(time.DateOnly))
	}
	return text(t.Format("2006-01-02 15:04:05.999999999"))
}
