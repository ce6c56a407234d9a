package formula

import (
	"maps"
	"strings"
	"sync"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// Druid translates one of Druid's native expressions. A condition in it is 1 or 0.
func Druid(text string, columns Columns) (Value, error) {
	return catch(func() Value {
		v := translator{druid(), columns}.value(parseInfix(text, true))
		if v.Type.Kind == vector.Bool {
			return v.As(Long)
		}
		return v
	})
}

// DruidTruth returns a value as a condition: a number above 0, or the text true.
func DruidTruth(v Value) Value {
	switch {
	case v.Type.Kind == vector.Bool:
		return v
	case v.Type.IsNumeric():
		return Make(Boolean, "$1 > 0", v)
	}
	return Make(Boolean, "lower($1) = 'true'", v.As(Text))
}

// DruidCompare compares as Druid's filters do.
func DruidCompare(op ast.CompareOp, a, b Value) Value { return druid().compare(op, a, b) }

var druid = sync.OnceValue(func() *language {
	all := commonFunctions()
	maps.Copy(all, map[string]function{
		"+": plus, "-": forms("nn>n:$1 - $2"), "*": forms("nn>n:$1 * $2"), "/": forms("nn>n:$1 // $2"), "%": forms("nn>n:$1 % $2"),
		"^": all["pow"], "div": forms("nn>l:CAST(trunc($1 // $2) AS BIGINT)"), "min": forms("nn>n:mysql_least($1, $2)"), "max": forms("nn>n:mysql_greatest($1, $2)"),
		"safedivide": forms("nn>n:$1 // nullif($2, 0)"), "round": forms("n>n:round($1)", "nl>n:round($1, $2)"),
		"strlen": forms("s>l:length($1)"), "left": forms("sl>s:left($1, $2)"), "right": forms("sl>s:right($1, $2)"), "concat": concat,
		"substring":      forms("sll>s:CASE WHEN $2 < length($1) THEN substring($1, $2 + 1, CASE WHEN $3 < 0 THEN length($1) ELSE $3 END) END"),
		"containsstring": forms("ss>b:contains($1, $2)"), "icontainsstring": forms("ss>b:contains(lower($1), lower($2))"),
		"parselong": forms("l>l:$1"), "notnull": forms("a>b:$1 IS NOT NULL"), "nvl": all["coalesce"], "cast": druidCast,
		"if": choose, "casesearched": choose, "casesimple": chooseEqual,
		"timestamp": parseTime, "timestampparse": parseTime, "timestampformat": formatTime, "timestampextract": extractTime,
		"unixtimestamp": func(l *language, args []Value) Value { return Make(Long, "$1 // 1000", parseTime(l, args)) },
		"timestampfloor": func(l *language, args []Value) Value {
			wantArgs(args, 2, 4)
			return floorToPeriod(l.convert(args[0], Long), constantAt(args, 1, ""), append(args, Null)[2], constantAt(args, 3, "UTC"))
		},
		"timestampshift": shiftTime,
		"jsonvalue": func(_ *language, args []Value) Value {
			wantArgs(args, 2, 2)
			return followPath(args[0].asDocument(), constantAt(args, 1, "$"))
		},
		"stringtoarray": func(l *language, args []Value) Value {
			return Value{SQL: forms("ss>s:regexp_split_to_array($1, $2)")(l, args).SQL, Type: vector.ListOf(Text)}
		},
		"arraylength": forms("a>l:array_length($1)"), "arraytostring": forms("as>s:array_to_string($1, $2)"),
	})
	return &language{lenient: true, functions: all, truth: DruidTruth}
})

func concat(_ *language, args []Value) Value {
	wantArgs(args, 1, len(args))
	for i := range args {
		args[i] = args[i].As(Text)
	}
	return Call(Text, "mysql_concat", args...)
}

func druidCast(l *language, args []Value) Value {
	wantArgs(args, 2, 2)
	t, ok := map[string]vector.Type{"LONG": Long, "DOUBLE": Double, "STRING": Text}[strings.ToUpper(constantAt(args, 1, ""))]
	if !ok {
		refuse(sqlerr.Unsupported, "the type must be LONG, DOUBLE or STRING")
	}
	return l.convert(args[0], t)
}

func chooseEqual(l *language, args []Value) Value {
	wantArgs(args, 3, len(args))
	for i := 1; i+1 < len(args); i += 2 {
		args[i] = l.compare(ast.Equal, args[0], args[i])
	}
	return choose(l, args[1:])
}
