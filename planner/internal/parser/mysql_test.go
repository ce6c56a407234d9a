package parser

import (
	"errors"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// The shapes leave out "mysql_", and the conversions of numbers.
var mysqlCases = []shapeCase{
	{`'a\'\n\%' "b""" n'c'`, "'a'\n\\%b\"'{Alias:c}"},
	{"_utf8mb4 'a', _binary'\xff', '\xff', 0x141, b'101', x'41'", "'a' BLOB(x'ff') BLOB(x'ff') x'0141' x'05' x'41'"},
	{"1st, 1e3, 1e, 0xg, $a, e'a'", "1st 1e3 1e 0xg $a e{Alias:a}"},
	{"a /*!80036 + 1 */ /*!80037 + 2 */ /*+ hint */ /*M! + 3 */ # x\n -- y", "add(a 1)"},
	{"a--1", "subtract(a -1)"},
	{"a || b xor c && not d", "or(a <>(BOOLEAN(b) BOOLEAN(and(c not(d)))))"},
	{"!a = ~b ^ c * d", "=(not(a) multiply(bit_xor(bit_not(b) c) d))"},
	{"a | b & c << d + e", "bit_or(a bit_and(b shift_left(c add(d e))))"},
	{"a < b = c", "=(<(a b) c)"},
	{"a<@v, @v := a or b", "<(a Variable{Name:v}) Assign{Name:v Value:or(a b)}"},
	{"j->'$.a' + j->>'$.b'", "add(json_extract(j '$.a') json_unquote(json_extract(j '$.b')))"},
	{"a not like binary b", `not(like(text(a) text(binary(b)) '\'))`},
	{"a collate utf8mb4_bin = b collate 'latin1_general_ci'", "=(lower(text(a)) lower(text(caseless(b))))"},
	{"interval 1 day + a - interval '1:2' hour_minute", "date_sub(datetime(date_add(datetime(a) to_days(1) true)) interval(text('1:2') 'hour_minute') false)"},
	{"interval(a, 1), adddate(a, 1)", "interval_index(a 1) date_add(datetime(a) to_days(1) true)"},
	{"cast(a as char(2) charset binary), convert(a, decimal), convert(a using utf8)", "binary(left(text(a) 2)) DECIMAL(10,0)(a) text(a)"},
	{"cast(a as datetime(3)), now(), utc_time", "precision(timestamp(a) 3) precision(localtimestamp() 0) precision(utc_time() 0)"},
	{"date(a) 'd', text 't', date '2024-01-01'", "DATE(datetime(a)){Alias:d} text{Alias:t} DATE('2024-01-01')"},
	{"{fn year({d '2024-01-01'})}, {d: 1}", "year(datetime(DATE('2024-01-01'))) struct_pack(1){ArgNames:[d]}"},
	{"group_concat(a, b order by 2 desc separator '')", "group_concat(concat(text(a) text(b)) ''){OrderBy:[b{Desc Nulls:2}]}"},
	{"variance(a) over (order by b), offset, current_user", "var_pop(a){Over:Window{OrderBy:[b{Nulls:1}]}} offset current_user()"},
}

// withoutNumberConversions removes each call of mysql_number or mysql_integer from a shape, and keeps its operand.
func withoutNumberConversions(s string) string {
	for _, call := range [...]string{"mysql_number(", "mysql_integer("} {
		for before, rest, found := strings.Cut(s, call); found; before, rest, found = strings.Cut(s, call) {
			end := 0
			for depth := 1; depth > 0; end++ {
				depth += strings.Count(rest[end:end+1], "(") - strings.Count(rest[end:end+1], ")")
			}
			s = before + rest[:end-1] + rest[end:]
		}
	}
	return s
}

func TestMySQLExpressions(t *testing.T) {
	for _, c := range mysqlCases {
		parsed, err := Parse(ast.MySQL, "select "+c.sql)
		if err != nil {
			t.Errorf("%s: %v", c.sql, err)
			continue
		}
		items := shape(parsed[0].Statement.(*ast.Query).Body.(*ast.Select).Items)
		if got := strings.ReplaceAll(withoutNumberConversions(items), "mysql_", ""); got != "["+c.want+"]" {
			t.Errorf("%s\n got %s\nwant [%s]", c.sql, got, c.want)
		}
	}
}

var mysqlErrors = []struct {
	sql  string
	code sqlerr.Code
}{
	{`select §'a\'`, sqlerr.Syntax},
	{"select 1 §/*!50000 + 1", sqlerr.Syntax},
	{"select 1 §/* a", sqlerr.Syntax},
	{"select §b'12'", sqlerr.Syntax},
	{"select interval 1 §fortnight", sqlerr.Syntax},
	{"select {§oj a}", sqlerr.Syntax},
	{"select §if(a, b)", sqlerr.Invalid},
	{"select §date(a) over ()", sqlerr.Invalid},
	{"select §timestampadd(eon, 1, a)", sqlerr.Invalid},
	{"select a §collate klingon_ci", sqlerr.Invalid},
	{"select convert(a using §utf16)", sqlerr.Unsupported},
	{"select §sql_calc_found_rows a from t use index (i) straight_join u", sqlerr.Unsupported},
	{"select " + strings.Repeat("!", maxNesting) + "§!a", sqlerr.Limit},
	{"select a" + strings.Repeat(" xor a", maxChain+1) + "§", sqlerr.Limit},
}

func TestMySQLErrors(t *testing.T) {
	for _, c := range mysqlErrors {
		before, after, _ := strings.Cut(c.sql, "§")
		_, err := Parse(ast.MySQL, before+after)
		if e, ok := errors.AsType[*sqlerr.Error](err); !ok || e.Code != c.code || e.Position != len(before)+1 {
			t.Errorf("%.80s: got %#v, want %s at %d", c.sql, err, c.code, len(before)+1)
		}
	}
}
