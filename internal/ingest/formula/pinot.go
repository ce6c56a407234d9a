package formula

import (
	"fmt"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

var groovyCall = regexp.MustCompile(`(?is)^\s*Groovy\s*\(\s*\{(.*)\}([^{}]*)\)\s*$`)

// Pinot translates a transform function, which is SQL with Pinot's functions, or Groovy({script}, columns).
func Pinot(text string, columns Columns) (Value, error) {
	return catch(func() Value { v, _ := translatePinot(text, columns); return v })
}

// PinotCondition is Pinot for a filter. Its value is never NULL.
func PinotCondition(text string, columns Columns) (Value, error) {
	return catch(func() Value {
		v, l := translatePinot(text, columns)
		return Make(Boolean, "coalesce($1, false)", l.truth(v))
	})
}

func translatePinot(text string, columns Columns) (Value, *language) {
	if match := groovyCall.FindStringSubmatch(text); match != nil {
		return translator{groovy(), columns}.value(parseInfix(strings.TrimSuffix(strings.TrimSpace(match[1]), ";"), false)), groovy()
	}
	statements, err := planner.Parse(ast.Standard, "SELECT ("+text+"\n)")
	check(err)
	if q, ok := statements[0].Statement.(*ast.Query); ok && len(statements) == 1 {
		if s, ok := q.Body.(*ast.Select); ok && len(s.Items) == 1 && s.From == nil && s.Where == nil {
			return translator{pinot(), columns}.value(s.Items[0].Expr), pinot()
		}
	}
	panic(sqlerr.New(sqlerr.Syntax, "this must be one expression"))
}

var groovy = sync.OnceValue(func() *language {
	return &language{nullIsLeast: true, truth: groovyTruth, functions: map[string]function{
		"+": plus, "-": forms("nn>n:$1 - $2"), "*": forms("nn>n:$1 * $2"), "/": forms("dd>d:$1 / $2"), "%": forms("nn>n:$1 % $2"),
	}}
})

func groovyTruth(v Value) Value {
	switch t := v.Type; {
	case t.Kind == vector.Varchar || t.Kind == vector.List:
		return Make(Boolean, "coalesce(length($1) > 0, false)", v)
	case t.IsNumeric() || t.Kind == vector.Bool:
		return Make(Boolean, "coalesce($1 <> 0, false)", v)
	}
	return Make(Boolean, "$1 IS NOT NULL", v)
}

// plus joins text, and adds anything else.
func plus(l *language, args []Value) Value {
	if len(args) == 2 && args[0].Type.Kind == vector.Varchar && (l.nullIsLeast || args[1].Type.Kind == vector.Varchar) {
		return forms("ss>s:$1 || $2")(l, args)
	}
	return forms("nn>n:$1 + $2")(l, args)
}

var pinot = sync.OnceValue(func() *language {
	all := commonFunctions()
	for names, f := range map[string]function{
		"+ plus add": forms("dd>d:$1 + $2"), "- minus sub": forms("dd>d:$1 - $2", "n>n:-$1"), "* times mult": forms("dd>d:$1 * $2"),
		"/ divide div": forms("dd>d:$1 / $2"), "% mod": forms("dd>d:$1 % $2"), "ln": all["log"], "power": all["pow"],
		"round":  forms("ll>l:" + floorTo("$1", "$2")),
		"length": forms("s>l:length($1)"), "concat": forms("ss>s:$1 || $2", "sss>s:$1 || $3 || $2"), "||": forms("ss>s:$1 || $2"),
		"substr":     forms("sl>s:substring($1, $2 + 1)", "sll>s:CASE WHEN $3 = -1 THEN substring($1, $2 + 1) ELSE substring($1, $2 + 1, $3 - $2) END"),
		"startswith": forms("ss>b:starts_with($1, $2)"), "endswith": forms("ss>b:ends_with($1, $2)"), "contains": forms("ss>b:contains($1, $2)"),
		"splitpart": forms("ssl>s:element_at(string_split($1, $2), $3 + 1)"), "isnotnull": forms("a>b:$1 IS NOT NULL"),
		"jsonformat": forms("a>s:CAST(to_json($1) AS VARCHAR)"), "jsonpathstring": jsonPath(Text), "jsonpathlong": jsonPath(Long), "jsonpathdouble": jsonPath(Double),
		"todatetime": formatTime, "fromdatetime": parseTime, "datetrunc": pinotDateTrunc,
		"year": timePart("year"), "quarter": timePart("quarter"), "month monthofyear": timePart("month"), "week weekofyear": timePart("week"),
		"day dayofmonth": timePart("day"), "dayofweek dow": timePart("isodow"), "dayofyear doy": timePart("dayofyear"),
		"hour": timePart("hour"), "minute": timePart("minute"), "second": timePart("second"),
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = f
		}
	}
	for _, unit := range []string{"seconds", "minutes", "hours", "days"} {
		millis := unitMillis[unit]
		maps.Copy(all, map[string]function{
			"toepoch" + unit:              forms(fmt.Sprintf("l>l:$1 // %d", millis)),
			"toepoch" + unit + "rounded":  forms(fmt.Sprintf("ll>l:$1 // %d // $2 * $2", millis)),
			"toepoch" + unit + "bucket":   forms(fmt.Sprintf("ll>l:$1 // %d // $2", millis)),
			"fromepoch" + unit:            forms(fmt.Sprintf("l>l:$1 * %d", millis)),
			"fromepoch" + unit + "bucket": forms(fmt.Sprintf("ll>l:$1 * %d * $2", millis)),
		})
	}
	return &language{functions: all, truth: func(v Value) Value { return v.As(Boolean) }}
})

var unitMillis = map[string]int64{"milliseconds": 1, "seconds": 1000, "minutes": 60_000, "hours": 3_600_000, "days": 86_400_000}

func jsonPath(t vector.Type) function {
	return func(l *language, args []Value) Value {
		wantArgs(args, 2, 3)
		found := l.convert(followPath(args[0].asDocument(), constantAt(args, 1, "$")), t)
		if len(args) == 3 {
			return Call(t, "coalesce", found, l.convert(args[2], t))
		}
		return found
	}
}

// pinotDateTrunc takes a unit, a time, and perhaps its unit, a zone and the unit of the result.
func pinotDateTrunc(l *language, args []Value) Value {
	wantArgs(args, 2, 5)
	in := strings.ToLower(constantAt(args, 2, "milliseconds"))
	from, to := unitMillis[in], unitMillis[strings.ToLower(constantAt(args, 4, in))]
	period := NamedPeriods[strings.ToUpper(constantAt(args, 0, ""))]
	if from == 0 || to == 0 || period == "" {
		refuse(sqlerr.Unsupported, "one of its units is unknown or not supported")
	}
	floor := floorToPeriod(Make(Long, fmt.Sprint("$1 * ", from), l.convert(args[1], Long)), period, Null, constantAt(args, 3, "UTC"))
	return Make(Long, fmt.Sprint("$1 // ", to), floor)
}
