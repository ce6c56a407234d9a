package parser

import (
	"errors"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// In these cases § marks where the error must point, and want is part of its message.
var errorCases = map[sqlerr.Code][]shapeCase{
	sqlerr.Syntax: {
		{"§selec 1", "a statement"},
		{"select 1; select 1 +§", "end of the text"},
		{"select §from t", "an expression"},
		{"select f(a §b)", `")"`},
		{"select (1§", `")"`},
		{"select 1§)", "end of the statement"},
		{"select §'secret", "quote"},
		{"select 1 §'secret'", "end of the statement"},
		{"select 1 §/* /* */", "comment"},
		{`select §""`, "empty"},
		{"select §'\xff'", "UTF-8"},
		{`select e'a§\ud800'`, "Unicode"},
		{"select §$0", "from 1"},
		{"select a < b §< c", "chained"},
		{"select case when a §end", "THEN"},
		{"select a between 1 §or 2", "AND"},
		{"select * from §order", "reserved"},
		{"select * from a join b §where x", "ON or USING"},
		{"select * from a join b§", "ON or USING"},
		{"select * from a join b §group by x", "ON or USING"},
		{"select * from (a join b§) c", "ON or USING"},
		{"select * from a left join b§, c", "ON or USING"},
		{"select * from a cross join b §on x", "no join"},
		{"select * from a natural join b §using (x)", "no join"},
		{"select 1 limit 1 §union select 2", "end of the statement"},
		{"select sum(a) over (rows §1 following)", "frame"},
		{"values (1), §(1, 2)", "same length"},
		{"create view v as §garbage", "a query"},
	},
	sqlerr.Invalid: {
		{"select 1::§integr", "integr"},
		{"create table t (a int primary key, §primary key (a))", "one primary key"},
	},
	sqlerr.Unsupported: {
		{"§update t set a = 1", "UPDATE"},
		{"§delete from t", "DELETE is not supported; INSERT INTO ... REPLACE WHERE"},
		{"§alter table t add column a int", "ALTER TABLE without ADD FILE"},
		{"§create unique index i on t (a)", "CREATE UNIQUE INDEX"},
		{"§refresh table t", "REFRESH TABLE"},
		{"create table t (a int §check (a > 0))", "CHECK"},
		{"insert into t values (§default)", "DEFAULT"},
		{"insert into t select * from u §on conflict do nothing", "ON CONFLICT"},
		{"insert into t values (1) §returning a", "RETURNING"},
		{"drop table t §cascade", "CASCADE"},
		{"explain analyze §insert into t values (1)", "EXPLAIN ANALYZE INSERT"},
		{"explain §create view v as select 1", "EXPLAIN CREATE, other than of a table AS a query,"},
		{"§set global threads = 1", "SET GLOBAL"},
		{"select * from a §asof join b using (t)", "ASOF"},
		{"select * from a §positional join b", "POSITIONAL"},
		{"select * from a §tablesample 10%", "TABLESAMPLE"},
		{"select * from a §using sample 10", "USING SAMPLE"},
		{"select * from a §pivot (sum(x) for y in (1))", "PIVOT"},
		{"select * from a §for update", "FOR UPDATE"},
		{"select * §rename (a as b)", "RENAME"},
		{"select a §collate nocase", "COLLATE"},
		{"select a §# b", "#"},
		{"select §columns('a')", "COLUMNS"},
		{"select [x §for x in l]", "comprehension"},
		{"select 1::§timetz", "TIMETZ"},
		{"select interval '1-2' year §to month", "range of units"},
		{"select interval '1:2' §hour_minute", "range of units"},
		{"select 1 limit §10%", "percentage"},
		{"select 1 fetch first 1 row §with ties", "WITH TIES"},
		{"select ?, §:v1", "mixing"},
	},
	sqlerr.Limit: {
		{"select §$99999999999", "number"},
		{"select 1 group by §cube (a, b, c, d, e, f, g, h, i, j, k, l, m)", "grouping sets"},
	},
}

func TestErrors(t *testing.T) {
	for code, cases := range errorCases {
		for _, c := range cases {
			before, after, _ := strings.Cut(c.sql, "§")
			_, err := Parse(ast.Standard, before+after)
			e, ok := errors.AsType[*sqlerr.Error](err)
			switch {
			case !ok:
				t.Errorf("%s: got %v, want an error", c.sql, err)
			case e.Code != code || e.Position != len(before)+1 || !strings.Contains(e.Message, c.want):
				t.Errorf("%s: got %s at %d: %v; want %s at %d: %s", c.sql, e.Code, e.Position, e, code, len(before)+1, c.want)
			case strings.Contains(e.Message, "secret"):
				t.Errorf("%s: the message quotes a string: %v", c.sql, e)
			}
		}
	}
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		limit                     int
		start, open, core, closer string
	}{
		{maxNesting, "select ", "(", "1", " + 1)"},
		{maxNesting, "select ", "f(", "1", ")"},
		{maxNesting, "select ", "[", "1", "]"},
		{maxNesting, "select ", "not ", "a", ""},
		{maxNesting, "select ", "- ", "a", ""},
		{maxNesting, "select ", "a = not ", "a", ""},
		{maxNesting, "select ", "a between ", "a", " and b"},
		{maxNesting, "select ", "interval 1 + ", "1", " day"},
		{maxNesting, "select ", "case when a then ", "1", " end"},
		{maxNesting / 2, "select ", "case when (", "1", ") then 1 end"},
		{maxNesting, "", "select * from (", "select 1", ")"},
		{maxNesting, "", "with a as (", "select 1", ") select 1"},
		{maxNesting, "select 1::", "", "int", "[]"},
		{maxChain, "select ", "", "1", " + 1"},
		{maxChain, "select ", "", "1", "::int"},
		{maxChain, "select ", "", "1", " is null"},
		{maxChain, "select ", "", "a", " at time zone z"},
		{maxChain, "select 1 from ", "", "t", " join t on a"},
		{maxChain, "select 1 from ", "t join ", "t", " on a"},
		{maxChain, "select 1 from ", "", "t", ", t"},
		{maxChain / 2, "", "", "select 1", " union select 1 except select 1"},
		{maxText - len("select 1"), "", "", "select 1", " "},
	} {
		repeated := func(n int) string { return c.start + strings.Repeat(c.open, n) + c.core + strings.Repeat(c.closer, n) }
		if _, err := Parse(ast.Standard, repeated(c.limit)); err != nil {
			t.Errorf("%s at the limit: %v", repeated(2), err)
		}
		if _, err := Parse(ast.Standard, repeated(c.limit+1)); !sqlerr.Is(err, sqlerr.Limit) {
			t.Errorf("%s past the limit: got %v", repeated(2), err)
		}
	}
	manyCubes := "select 1 group by a" + strings.Repeat(", cube (a, b, c, d, e, f, g, h, i, j, k, l)", 100)
	if _, err := Parse(ast.Standard, manyCubes); !sqlerr.Is(err, sqlerr.Limit) {
		t.Errorf("100 cubes of 12 keys: got %v", err)
	}
}

func TestLongListsAreFlat(t *testing.T) {
	in := blockOf(t, "select 1 where a in (0"+strings.Repeat(", -1", 99_999)+")").Where.(*ast.In)
	or := blockOf(t, "select 1 where a = 0"+strings.Repeat(" or a = 1 and not b", 4_999)).Where.(*ast.Logical)
	union := parseOne(t, "select 0"+strings.Repeat(" union all select 1", 4_999)).(*ast.Query).Body.(*ast.SetOperation)
	values := parseOne(t, "insert into t values (0, '')"+strings.Repeat(", (1, 'a')", 49_999)).(*ast.Insert).Query.Body.(*ast.Values)
	got := [...]int{len(in.List), len(or.Args), len(union.Inputs), len(values.Rows)}
	if want := [...]int{100_000, 5_000, 5_000, 50_000}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
