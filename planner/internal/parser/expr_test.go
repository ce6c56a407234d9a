package parser

import (
	"reflect"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/vector"
)

type shapeCase struct{ sql, want string }

var expressionCases = []shapeCase{
	// Precedence.
	{"a + b * c ^ d - e", "-(+(a *(b ^(c d))) e)"},
	{"a || b = 'x'", "=(||(a b) 'x')"},
	{"a || b & c + d", "||(a &(b +(c d)))"},
	{"a | b & c << d", "<<(&(|(a b) c) d)"},
	{"a // b div c mod d % e ** f", "%(%(//(//(a b) c) d) ^(e f))"},
	{"-2 ^ 2", "^(-2 2)"},
	{"- - 2 + -a + +3", "+(+(2 -(a)) +(3))"},
	{"-1::int", "-(INTEGER(1))"},
	{"~a + b & c", "&(~(+(a b)) c)"},
	{"a<-1", "<(a -1)"},
	{"a ^ b at time zone c", "^(a timezone(c b))"},
	{"j -> 'a' ->> 'b' = 'c'", "=(->>(->(j 'a') 'b') 'c')"},
	{"a or b and not c or (d or e)", "or(a and(b not(c)) d e)"},
	{"(a or b) and c", "and(or(a b) c)"},

	// Predicates and their chains.
	{"not a is null", "not(isnull(a))"},
	{"a = b is null", "isnull(=(a b))"},
	{"a is null = b", "=(isnull(a) b)"},
	{"a in (1) = true", "=(in(a [1]) true)"},
	{"a in (1)::int + 1", "+(INTEGER(in(a [1])) 1)"},
	{"a is null::int", "INTEGER(isnull(a))"},
	{"a = b in (1, 2)", "=(a in(b [1 2]))"},
	{"a = b like c || d", "=(a like(b ||(c d)))"},
	{"a like b = c not between d and e", "=(like(a b) not(between(c d e)))"},
	{"a > 1 is distinct from b = c", "distinct(>(a 1) =(b c))"},
	{"a is not distinct from b is not null", "not(isnull(same(a b)))"},
	{"a = not b = c and d", "and(=(a not(=(b c))) d)"},
	{"a between 1 and 2 and b", "and(between(a 1 2) b)"},
	{"a isnull or b notnull or c not null or d is unknown", "or(isnull(a) not(isnull(b)) not(isnull(c)) isnull(d))"},
	{"a is true", "same(BOOLEAN(a) true)"},
	{"a is not false", "distinct(BOOLEAN(a) false)"},
	{"a <=> b", "same(a b)"},
	{"a not ilike b escape '!'", "not(ilike(a b '!'))"},
	{"a !~ b || c", "not(regexp_matches(a ||(b c)))"},
	{"a similar to b and a rlike b", "and(regexp_full_match(a b) regexp_matches(a b))"},
	{"a not in ()", "not(in(a []))"},
	{"a in ?", "in(a [$0])"},
	{"a in (select 1)", "Quantified{Left:a Query:Select{Items:[1]}}"},
	{"a in ((select 1), 2)", "in(a [Subquery{Query:Select{Items:[1]}} 2])"},
	{"a + 1 > all (select 1)", "Quantified{Op:> All Left:+(a 1) Query:Select{Items:[1]}}"},
	{"a = any (l)", "Quantified{Left:a Query:Select{Items:[unnest(l)]}}"},
	{"not exists (select 1)", "not(Exists{Query:Select{Items:[1]}})"},
	{"((select 1) + 1)", "+(Subquery{Query:Select{Items:[1]}} 1)"},
	{"((select 1) union select 2)", "Subquery{Query:union(Select{Items:[1]} Select{Items:[2]})}"},
	{"case a when 1 then b + 1 when 2 then c else d end::int", "INTEGER(Case{Operand:a Whens:[{Condition:1 Result:+(b 1)} {Condition:2 Result:c}] Else:d})"},
	{"case when a and b then 1 end", "Case{Whens:[{Condition:and(a b) Result:1}]}"},

	// Names, literals and comments that the library misreads.
	{`"a""b".Date.` + "`c d`" + `.select`, `a"b·Date·c d·select`},
	{"key + index + Größe + interval + values + left", "+(+(+(+(+(key index) Größe) interval) values) left)"},
	{`'\d+\.' || 'a\' || 'it''s'`, `||(||('\d+\.' 'a\') 'it's')`},
	{`E'a\n\'\x41\101\u00e9'''`, "'a\n'AAé''"},
	{"$$a'b$$ || $t$$$$t$ || N'x'", "||(||('a'b' '$$') 'x')"},
	{"'a'\n'b'", "'ab'"},
	{"x'0aFF'", "x'0aff'"},
	{"[1_000, .5, 1., 1E-3, 0x1F, -9223372036854775808,]", "list_value(1000 .5 1. 1e-3 31 -9223372036854775808)"},
	{"1 /*!*/ /*! +1 /* nested */ */\u00a0-- 2", "1"},
	{"date '2020-01-01' + interval '1 day'", "+(DATE('2020-01-01') INTERVAL('1 day'))"},
	{"timestamp(9) with time zone 'x'", "TIMESTAMPTZ_NS('x')"},
	{"interval '90' day (3)", "to_days(90)"},
	{"interval -1 year + interval (a + 1) months + interval n hour", "+(+(to_years(-1) to_months(+(a 1))) to_hours(n))"},
	{"(d + 14 days)", "+(d to_days(14))"},
	{"{'a': 1, b: [c]}", "struct_pack(1 list_value(c)){ArgNames:[a b]}"},
	{"map {'a': 1, 'b': 2}", "map(list_value('a' 'b') list_value(1 2))"},
	{"(a, array[1])", "row(a list_value(1))"},
	{"l[1].f[i:j][:2][3:]", "slice(slice(slice(Member{Of:element_at(l 1) Name:f} i j) 1 2) 3 -1)"},

	// Calls.
	{"COUNT(*) filter (where a > 1)", "count(){Filter:>(a 1)}"},
	{"string_agg(distinct a, ',' order by b desc nulls last)", "string_agg(a ','){Distinct OrderBy:[b{Desc Nulls:2}]}"},
	{"group_concat(a separator ';')", "group_concat(a ';')"},
	{"percentile_cont(0.5) within group (order by a)", "percentile_cont(0.5){OrderBy:[a] WithinGroup}"},
	{"lag(a ignore nulls) over w", "lag(a){IgnoreNulls Over:Window{Base:w}}"},
	{"sum(a) over (w partition by b, c order by d rows between 1 preceding and 2 following exclude ties)",
		"sum(a){Over:Window{Base:w PartitionBy:[b c] OrderBy:[d] Frame:Frame{Unit:1 Start:1 End:3 StartOffset:1 EndOffset:2 Exclude:3}}}"},
	{"sum(a) over (groups unbounded preceding)", "sum(a){Over:Window{Frame:Frame{Unit:2 End:2}}}"},
	{"f(1, k => 2, l := a = b)", "f(1 2 =(a b)){ArgNames:[ k l]}"},
	{"pg_catalog.lower(a.upper().trim('x'))", "lower(trim(upper(a) 'x'))"},
	{"list_transform(j -> 'a', x -> x + 1)", "list_transform(->(j 'a') Lambda{Params:[x] Body:+(x 1)})"},
	{"l.list_reduce((a, b) -> a)", "list_reduce(l Lambda{Params:[a b] Body:a})"},
	{"f(l, lambda x, i: x)", "f(l Lambda{Params:[x i] Body:x})"},
	{"coalesce(a, j -> 'a')", "coalesce(a ->(j 'a'))"},
	{"try_cast(a as decimal(5, 2)[])", "DECIMAL(5,2)[](a){Try}"},
	{"convert(a, signed integer)", "BIGINT(a)"},
	{"extract(YEAR from d)", "date_part('year' d)"},
	{"timestampdiff(DAY, a, b)", "timestampdiff('day' a b)"},
	{"substring(a from 2 for 3) || substring(a for 3) || substr(lower(a), 1)", "||(||(substring(a 2 3) substring(a 1 3)) substr(lower(a) 1))"},
	{"[trim(leading 'x' from a), trim(trailing from a), trim(a, 'x')]", "list_value(ltrim(a 'x') rtrim(a) trim(a 'x'))"},
	{"position('a' in b) + overlay(a placing b from 1 for 2)", "+(strpos(b 'a') overlay(a b 1 2))"},
	{"left(current_date, 1)", "left(current_date() 1)"},
}

func parseOne(t *testing.T, sql string) ast.Statement {
	t.Helper()
	parsed, err := Parse(ast.Standard, sql)
	if err != nil || len(parsed) != 1 {
		t.Fatalf("%.200s: %d statements, error %v", sql, len(parsed), err)
	}
	return parsed[0].Statement
}

func blockOf(t *testing.T, sql string) *ast.Select {
	t.Helper()
	return parseOne(t, sql).(*ast.Query).Body.(*ast.Select)
}

func TestExpressions(t *testing.T) {
	for _, c := range expressionCases {
		t.Run(c.sql, func(t *testing.T) {
			// A select item goes to the library with its block, and an argument goes alone.
			inBlock := shape(blockOf(t, "select "+c.sql).Items)
			alone := shape(blockOf(t, "select f("+c.sql+"\n)").Items)
			if inBlock != "["+c.want+"]" || alone != "[f("+c.want+")]" {
				t.Errorf("\ngot  %s\nand  %s\nwant %s", inBlock, alone, c.want)
			}
		})
	}
}

func TestPositions(t *testing.T) {
	const (
		sql  = "; select f(a) + -1, b::int from t left join u on c not in (2) and d like 'x' order by e"
		want = "  ^      ^ ^  ^ ^   ^^          ^ ^         ^    ^ ^       ^  ^   ^ ^    ^            ^"
	)
	got := []byte(strings.Repeat(" ", len(want)))
	eachNode(reflect.ValueOf(parseOne(t, sql)), func(node ast.Expr) { got[node.Offset()] = '^' })
	if string(got) != want {
		t.Errorf("\n%s\n%s got\n%s want", sql, got, want)
	}
}

func TestParseType(t *testing.T) {
	for _, c := range []shapeCase{
		{"int8", "BIGINT"}, {"smallint unsigned", "USMALLINT"}, {"double precision", "DOUBLE"},
		{"float(53)", "DOUBLE"}, {"real", "FLOAT"}, {"numeric", "DECIMAL(18,3)"}, {"dec(5)", "DECIMAL(5,0)"},
		{"character varying(9)", "VARCHAR"}, {"timestamp without time zone", "TIMESTAMP"}, {"int array[3][]", "INTEGER[][]"},
		{`struct(a int, "b c" map(text, date[]))`, `STRUCT(a INTEGER, "b c" MAP(VARCHAR, DATE[]))`},
	} {
		if got, err := ParseType(c.sql); err != nil || got.String() != c.want {
			t.Errorf("%s: got %v, error %v, want %s", c.sql, got, err, c.want)
		}
	}
	for _, text := range []string{"", "int int", "decimal(39)", "decimal(2,3)", "nothing", "struct(a int, a int)"} {
		if got, err := ParseType(text); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}

func TestEveryTypeReadsItsOwnSpelling(t *testing.T) {
	types := []vector.Type{{Kind: vector.Timestamp, Nanos: true}, {Kind: vector.TimestampTZ, Nanos: true}, vector.DecimalOf(38, 38)}
	for kind := vector.Null; kind < vector.List; kind++ {
		if kind != vector.Decimal {
			types = append(types, kind.Type())
		}
	}
	for _, plain := range types {
		want := vector.StructOf(vector.Field{Name: "select", Type: vector.MapOf(plain, vector.ListOf(plain))})
		if got, err := ParseType(want.String()); err != nil || !got.Equal(want) {
			t.Errorf("%v: got %v, error %v", want, got, err)
		}
	}
}
