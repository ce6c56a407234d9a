package ppl

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
)

// fromMySQL maps the functions that PPL took from MySQL to their names there.
var fromMySQL = func() map[string]string {
	names := map[string]string{
		"day_of_month": "dayofmonth", "day_of_week": "dayofweek", "day_of_year": "dayofyear", "month_of_year": "month", "week_of_year": "week",
		"hour_of_day": "hour", "minute_of_hour": "minute", "second_of_minute": "second", "curdate": "current_date", "signum": "sign",
	}
	for name := range strings.FieldsSeq(`
		abs ceil ceiling floor round truncate sign exp pow power sqrt cbrt ln log log2 log10 mod pi conv crc32
		sin cos tan cot sinh cosh asin acos atan atan2 degrees radians
		concat concat_ws length lower upper trim ltrim rtrim left right reverse substring substr locate ascii strcmp md5 sha1 sha2
		year quarter month week day hour minute second microsecond dayofmonth dayofweek dayofyear weekday yearweek dayname monthname last_day
		date time timestamp datediff timediff date_add adddate date_sub subdate addtime subtime date_format time_format str_to_date
		from_unixtime unix_timestamp convert_tz makedate maketime sec_to_time time_to_sec to_days from_days to_seconds period_add period_diff
		now current_timestamp localtime localtimestamp current_date curtime current_time utc_date utc_time utc_timestamp`) {
		names[name] = name
	}
	return names
}()

// ownFunction is one that PPL defines for itself.
type ownFunction struct {
	least, most int
	build       func(at ast.Pos, args []ast.Expr) ast.Expr
}

func renamed(name string, least, most int) ownFunction {
	return ownFunction{least, most, func(at ast.Pos, args []ast.Expr) ast.Expr { return call(at, name, args...) }}
}

func unary(build func(ast.Expr) ast.Expr) ownFunction {
	return ownFunction{1, 1, func(_ ast.Pos, args []ast.Expr) ast.Expr { return build(args[0]) }}
}

var ownFunctions = map[string]ownFunction{
	"if": renamed("if", 3, 3), "ifnull": renamed("ifnull", 2, 2), "nullif": renamed("nullif", 2, 2), "coalesce": renamed("coalesce", 1, maxChain),
	"rand": renamed("random", 0, 0), "regexp_match": renamed("regexp_matches", 2, 2),
	"isnull": unary(isNull), "isnotnull": unary(isPresent), "ispresent": unary(isPresent), "isempty": unary(isEmpty),
	"isblank": unary(func(e ast.Expr) ast.Expr { return isEmpty(call(ast.Pos(e.Offset()), "trim", e)) }),
	"e":       {0, 0, func(at ast.Pos, _ []ast.Expr) ast.Expr { return call(at, "exp", ast.Integer(at, 1)) }},
	"like":    {2, 3, likeFunction}, "ilike": {2, 2, likeFunction}, "replace": {3, 3, replace},
}

func isEmpty(e ast.Expr) ast.Expr {
	at := ast.Pos(e.Offset())
	return &ast.Compare{Pos: at, Op: ast.Equal, Left: call(at, "coalesce", e, ast.String(at, "")), Right: ast.String(at, "")}
}

// likeFunction ignores case unless its third argument is true.
func likeFunction(at ast.Pos, args []ast.Expr) ast.Expr {
	name := "ilike"
	if len(args) == 3 {
		if sensitive, ok := args[2].(*ast.Literal); !ok || sensitive.Kind != ast.BoolLiteral {
			fail(sqlerr.Invalid, at, "the third argument of like must be true or false")
		} else if sensitive.Text == "true" {
			name = "like"
		}
	}
	return like(at, name, args[0], args[1])
}

var groupReference = regexp.MustCompile(`\\.|\$\d`)

// replace takes a regular expression, and a replacement in which $1 and \1 both stand for a group.
func replace(at ast.Pos, args []ast.Expr) ast.Expr {
	if text, ok := args[2].(*ast.Literal); ok && text.Kind == ast.StringLiteral {
		args[2] = ast.String(text.Pos, groupReference.ReplaceAllStringFunc(text.Text, func(found string) string {
			if found == `\$` {
				return "$"
			}
			return `\` + found[1:]
		}))
	}
	return call(at, "regexp_replace", append(args, ast.String(at, "g"))...)
}

func (p *parser) function() (e ast.Expr) {
	defer p.enter()()
	at, name := p.pos(), strings.ToLower(p.take())
	p.take()
	switch own, isOwn := ownFunctions[name]; {
	case name == "cast":
		e = p.cast(at)
	case name == "case":
		e = p.choice(at)
	case name == "position":
		part := p.sum()
		p.expect("in")
		e = p.AsInMySQL(call(at, "locate", part, p.expr()))
	case name == "timestampadd" || name == "timestampdiff":
		unit := ast.String(at, p.timeUnit())
		p.expect(",")
		e = p.AsInMySQL(call(at, name, append([]ast.Expr{unit}, p.arguments()...)...))
	case name == "extract":
		unit := p.timeUnit()
		p.expect("from")
		e = p.AsInMySQL(call(at, unit, p.expr()))
	case isOwn:
		args := p.arguments()
		if len(args) < own.least || len(args) > own.most {
			fail(sqlerr.Invalid, at, "wrong number of arguments for %s", name)
		}
		e = own.build(at, args)
	case fromMySQL[name] != "":
		e = p.AsInMySQL(call(at, fromMySQL[name], p.arguments()...))
	default:
		known := slices.Sorted(maps.Keys(fromMySQL))
		fail(sqlerr.Unsupported, at, "the function %.64q is not supported in PPL%s", name, suggest.Hint(name, append(known, slices.Sorted(maps.Keys(ownFunctions))...)))
	}
	p.expect(")")
	return e
}

func (p *parser) arguments() []ast.Expr {
	if p.is(")") {
		return nil
	}
	return commas(p, p.expr)
}

// choice reads case(condition, value, ... else value).
func (p *parser) choice(at ast.Pos) ast.Expr {
	choice := &ast.Case{Pos: at}
	for more := true; more; more = p.accept(",") {
		condition := p.expr()
		p.expect(",")
		choice.Whens = append(choice.Whens, ast.When{Condition: condition, Result: p.expr()})
	}
	if p.accept("else") {
		choice.Else = p.expr()
	}
	return choice
}
