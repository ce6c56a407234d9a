package formula

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/panics"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// maxSQLBytes bounds what nested templates that repeat an argument grow to.
const maxSQLBytes = 1 << 20

// Columns returns the column that a name stands for.
type Columns func(name string) (Value, error)

// language gives a tree its meaning.
type language struct {
	// lenient gives NULL, and not an error, for a value that does not convert.
	lenient   bool
	functions map[string]function
	// truth returns a value as a condition.
	truth func(Value) Value
	// nullIsLeast makes NULL equal to itself and less than any value.
	nullIsLeast bool
}

func (l *language) convert(v Value, t vector.Type) Value {
	if l.lenient {
		return v.TryAs(t)
	}
	return v.As(t)
}

type function func(l *language, args []Value) Value

type translator struct {
	*language
	columns Columns
}

// catch turns the panic of refuse into an error.
func catch(work func() Value) (v Value, err error) {
	if refusal := panics.Catch[*sqlerr.Error](func() { v = work() }); refusal != nil {
		return v, refusal
	}
	return v, nil
}

func check(err error) {
	if err != nil {
		panic(sqlerr.From(err, sqlerr.Invalid))
	}
}

func (t translator) values(list ...ast.Expr) []Value {
	values := make([]Value, len(list))
	for i, e := range list {
		values[i] = t.value(e)
	}
	return values
}

func (t translator) value(e ast.Expr) (v Value) {
	switch e := e.(type) {
	case nil:
		return Null
	case *ast.Literal:
		return constant(e)
	case *ast.Name:
		v, err := t.columns(strings.Join(e.Parts, "."))
		check(err)
		return v
	case *ast.Call:
		v = t.call(e)
	case *ast.Cast:
		v = t.convert(t.value(e.Operand), e.Type)
	case *ast.Logical:
		operands := t.values(e.Args...)
		for i := range operands {
			operands[i] = t.truth(operands[i])
		}
		v = Join(Boolean, map[bool]string{true: " OR ", false: " AND "}[e.Or], operands)
	case *ast.Not:
		v = Make(Boolean, "NOT $1", t.truth(t.value(e.Operand)))
	case *ast.IsNull:
		v = Make(Boolean, "$1 IS NULL", t.value(e.Operand))
	case *ast.Compare:
		v = t.compare(e.Op, t.value(e.Left), t.value(e.Right))
	case *ast.Between:
		operand := t.value(e.Operand)
		v = Make(Boolean, "$1 AND $2", t.compare(ast.GreaterEqual, operand, t.value(e.Low)), t.compare(ast.LessEqual, operand, t.value(e.High)))
	case *ast.In:
		operand, tests := t.value(e.Operand), []Value{{SQL: "false"}}
		for _, item := range t.values(e.List...) {
			tests = append(tests, t.compare(ast.Equal, operand, item))
		}
		v = Join(Boolean, " OR ", tests)
	case *ast.Case:
		var args []Value
		for _, when := range e.Whens {
			if e.Operand != nil {
				when.Condition = &ast.Compare{Left: e.Operand, Right: when.Condition}
			}
			args = append(args, t.values(when.Condition, when.Result)...)
		}
		v = choose(t.language, append(args, t.value(e.Else)))
	default:
		refuse(sqlerr.Unsupported, "an expression here may only use the values of one record")
	}
	if len(v.SQL) > maxSQLBytes {
		refuse(sqlerr.Limit, "the expression is too large")
	}
	return v
}

func constant(e *ast.Literal) Value {
	switch e.Kind {
	case ast.NullLiteral:
		return Null
	case ast.BoolLiteral:
		return Value{SQL: e.Text, Type: Boolean, literal: &e.Text}
	case ast.NumberLiteral:
		v := String(e.Text)
		if _, err := strconv.ParseInt(e.Text, 10, 64); err == nil {
			return Value{SQL: "CAST(" + v.SQL + " AS BIGINT)", Type: Long, literal: v.literal}
		}
		return Value{SQL: "CAST(" + v.SQL + " AS DOUBLE)", Type: Double, literal: v.literal}
	}
	return String(e.Text)
}

func (t translator) call(e *ast.Call) Value {
	f := t.functions[strings.ReplaceAll(e.Name, "_", "")]
	if f == nil || e.Over != nil || e.Distinct || e.Filter != nil || e.OrderBy != nil || e.ArgNames != nil {
		refuse(sqlerr.UnknownFunction, "%q is unknown or not supported%s", e.Name, suggest.Hint(e.Name, slices.Sorted(maps.Keys(t.functions))))
	}
	args := t.values(e.Args...)
	v, err := catch(func() Value { return f(t.language, args) })
	if err != nil {
		refuse(sqlerr.From(err, sqlerr.Invalid).Code, "%s: %s", e.Name, sqlerr.From(err, sqlerr.Invalid).Message)
	}
	return v
}

var comparisonTemplates = map[ast.CompareOp]string{
	ast.Equal: "$1 = $2", ast.NotEqual: "$1 <> $2", ast.Less: "$1 < $2", ast.LessEqual: "$1 <= $2", ast.Greater: "$1 > $2", ast.GreaterEqual: "$1 >= $2",
	ast.Distinct: "$1 IS DISTINCT FROM $2", ast.NotDistinct: "$1 IS NOT DISTINCT FROM $2",
}

func (l *language) compare(op ast.CompareOp, a, b Value) Value {
	a, b = l.comparable(a, b)
	v := Make(Boolean, comparisonTemplates[op], a, b)
	if l.nullIsLeast {
		return Call(Boolean, "coalesce", v, Make(Boolean, comparisonTemplates[op], Make(Boolean, "$1 IS NOT NULL", a), Make(Boolean, "$1 IS NOT NULL", b)))
	}
	return v
}

func wantArgs(args []Value, least, most int) {
	if len(args) < least || len(args) > most {
		refuse(sqlerr.Invalid, "it does not take %d arguments", len(args))
	}
}

var letterTypes = map[byte]vector.Type{'l': Long, 'd': Double, 's': Text, 'b': Boolean}

// forms returns a function with a template for each number of arguments, written as "ll>l:$1 + $2". The letters
// stand for a long, a double, a string, a boolean, any number and anything; the result n has the widest argument's type.
func forms(specs ...string) function {
	return func(l *language, args []Value) Value {
		at := slices.IndexFunc(specs, func(spec string) bool { return strings.IndexByte(spec, '>') == len(args) })
		if at < 0 {
			wantArgs(args, 1, 0)
		}
		spec, widest := specs[at], Long
		for i := range args {
			switch t, ok := letterTypes[spec[i]]; {
			case ok:
				args[i] = l.convert(args[i], t)
			case spec[i] == 'n':
				if args[i] = l.number(args[i]); widest.Kind != vector.Double && args[i].Type.Kind != vector.Int64 {
					widest = args[i].Type
				}
			}
		}
		result, ok := letterTypes[spec[len(args)+1]]
		if !ok {
			result = widest
		}
		return Make(result, spec[len(args)+3:], args...)
	}
}

// ofAlike returns a function of any number of values of one type.
func ofAlike(name string) function {
	return func(l *language, args []Value) Value {
		wantArgs(args, 1, len(args))
		args = l.alike(args...)
		return Call(args[0].Type, name, args...)
	}
}

// choose takes conditions and results in turn, and then perhaps a last resort.
func choose(l *language, args []Value) Value {
	if wantArgs(args, 2, len(args)); len(args)%2 == 0 {
		args = append(args, Null)
	}
	var results []Value
	for i := 1; i < len(args); i += 2 {
		results = append(results, args[i])
	}
	results = l.alike(append(results, args[len(args)-1])...)
	parts := []Value{{SQL: "CASE"}}
	for i, result := range results[:len(results)-1] {
		parts = append(parts, Value{SQL: "WHEN " + l.truth(args[2*i]).SQL + " THEN " + result.SQL})
	}
	return Join(results[0].Type, " ", append(parts, Value{SQL: "ELSE " + results[len(results)-1].SQL + " END"}))
}

// constantAt returns the text of a constant argument, or absent if it is NULL or left out.
func constantAt(args []Value, at int, absent string) string {
	if at >= len(args) || args[at].SQL == Null.SQL {
		return absent
	} else if args[at].literal == nil {
		refuse(sqlerr.Unsupported, "argument %d must be a constant", at+1)
	}
	return *args[at].literal
}

// commonFunctions mean the same to Pinot and Druid.
func commonFunctions() map[string]function {
	return map[string]function{
		"upper": forms("s>s:upper($1)"), "lower": forms("s>s:lower($1)"), "reverse": forms("s>s:reverse($1)"),
		"trim": forms("s>s:trim($1)", "ss>s:trim($1, $2)"), "ltrim": forms("s>s:ltrim($1)", "ss>s:ltrim($1, $2)"), "rtrim": forms("s>s:rtrim($1)", "ss>s:rtrim($1, $2)"),
		"replace": forms("sss>s:replace($1, $2, $3)"), "strpos": forms("ss>l:strpos($1, $2) - 1"), "repeat": forms("sl>s:repeat($1, $2)"),
		"lpad": forms("sls>s:lpad($1, $2, $3)"), "rpad": forms("sls>s:rpad($1, $2, $3)"),
		"like": forms("ss>b:$1 LIKE $2", "sss>b:like_escape($1, $2, $3)"), "regexplike": forms("ss>b:regexp_matches($1, $2)"),
		"regexpextract": forms("ss>s:regexp_substr($1, $2)", "ssl>s:CASE WHEN regexp_matches($1, $2) THEN regexp_extract($1, $2, $3) END"),
		"regexpreplace": forms("sss>s:mysql_regexp_replace($1, $2, $3)"),
		"abs":           forms("n>n:abs($1)"), "ceil": forms("d>d:ceil($1)"), "floor": forms("d>d:floor($1)"), "exp": forms("d>d:exp($1)"),
		"sqrt": forms("d>d:sqrt($1)"), "log": forms("d>d:ln($1)"), "log10": forms("d>d:log10($1)"), "pow": forms("dd>d:pow($1, $2)"),
		"isnull": forms("a>b:$1 IS NULL"), "coalesce": ofAlike("coalesce"), "greatest": ofAlike("greatest"), "least": ofAlike("least"),
	}
}
