package parser

import (
	"slices"
	"testing"

	"github.com/lakesql/lakesql/internal/ast"
)

var fromCases = []shapeCase{
	{"a.b.c x(y), dual as key, date_dim at", "[a·b·c{Alias:{Name:x Columns:[y]}} dual{Alias:{Name:key}} date_dim{Alias:{Name:at}}]"},
	{"'x/*.csv' t", "[TablePath{Path:x/*.csv Alias:{Name:t}}]"},
	{"Read('a', format = 'csv', n => 1) with ordinality r", "[TableCall{Call:read('a' 'csv' 1){ArgNames:[ format n]} Ordinality Alias:{Name:r}}]"},
	{"a, lateral (select 1)", "[a Derived{Query:Select{Items:[1]} Lateral}]"},
	{"values (1), (2) v(x)", "[Derived{Query:Values{Rows:[[1] [2]]} Alias:{Name:v Columns:[x]}}]"},
	{"a join b on x left outer join c using (k, l), d", "[left(inner(a b){On:x} c){Using:[k l]} d]"},
	{"a full join b right join c on x on y = 1", "[full(a right(b c){On:x}){On:=(y 1)}]"},
	{"a left join b cross join c on x", "[left(a cross(b c)){On:x}]"},
	{"a cross join b natural full join c", "[full(cross(a b) c){Natural}]"},
	{"a cross join b join c on x", "[inner(cross(a b) c){On:x}]"},
	{"a semi join b on x anti join c on y", "[anti(semi(a b){On:x} c){On:y}]"},
	{"a join (b join c on x) on y", "[inner(a inner(b c){On:x}){On:y}]"},
	{"(a cross join b) j", "[Derived{Query:Select{Items:[Star] From:[cross(a b)]} Alias:{Name:j}}]"},
	{"((select 1) s cross join b)", "[cross(Derived{Query:Select{Items:[1]} Alias:{Name:s}} b)]"},
}

var statementCases = []shapeCase{
	{"select distinct on (a) b c, 1 as from, d: 2, -3 days, a mod, from t", "Select{Distinct DistinctOn:[a] Items:[b{Alias:c} 1{Alias:from} 2{Alias:d} -3{Alias:days} a{Alias:mod}] From:[t]}"},
	{"select interval '1 day' x", "Select{Items:[INTERVAL('1 day'){Alias:x}]}"},
	{"select s.t.* exclude (a, t.b) replace (c + 1 as c)", "Select{Items:[Star{Qualifier:[s t] Exclude:[a t·b] Replace:[+(c 1){Alias:c}]}]}"},
	{"from t where a", "Select{Items:[Star] From:[t] Where:a}"},
	{"from t join u on ? select ? + 1 where ?", "Select{Items:[+($1 1)] From:[inner(t u){On:$0}] Where:$2}"},
	{"table t", "Select{Items:[Star] From:[t]}"},
	{"select a from t group by all having b window w as (order by c) qualify d",
		"Select{Items:[a] From:[t] GroupByAll Having:b Windows:[{Name:w Window:Window{OrderBy:[c]}}] Qualify:d}"},
	{"select 1 group by a + 1, (b, c), rollup (d, (e, f)), ()",
		"Select{Items:[1] GroupBy:[+(a 1) b c GroupingSets{Sets:[[d e f] [d] []]} GroupingSets{Sets:[[]]}]}"},
	{"select 1 group by grouping sets ((a, b), c, (), cube (d, e))", "Select{Items:[1] GroupBy:[GroupingSets{Sets:[[a b] [c] [] [d e] [d] [e] []]}]}"},
	{"select 1 group by a, b with rollup", "Select{Items:[1] GroupBy:[GroupingSets{Sets:[[a b] [a] []]}]}"},
	{"with recursive a(x) as not materialized (values (1)), b as (values (2)) values (3)",
		"Query{With:[{Name:a Columns:[x] Query:Values{Rows:[[1]]}} {Name:b Query:Values{Rows:[[2]]}}] Recursive Body:Values{Rows:[[3]]}}"},
	{"select 1 union select 2 union select 3 intersect select 4 except all select 5",
		"except(union(Select{Items:[1]} Select{Items:[2]} intersect(Select{Items:[3]} Select{Items:[4]})) Select{Items:[5]}){All}"},
	{"(select 1 limit 1) union all by name select 2 order by all desc",
		"Query{Body:union(Query{Body:Select{Items:[1]} Limit:1} Select{Items:[2]}){All ByName} OrderByAll:OrderItem{Desc}}"},
	{"((select 1)) order by 1 nulls first limit 2, 3", "Query{Body:Select{Items:[1]} OrderBy:[1{Nulls:1}] Limit:3 Skip:2}"},
	{"select 1 offset 2 rows fetch next row only", "Query{Body:Select{Items:[1]} Limit:1 Skip:2}"},
	{"select 1 limit all offset 1 + 1", "Query{Body:Select{Items:[1]} Skip:+(1 1)}"},
	{"explain analyze (select 1)", "Explain{Analyze Query:Select{Items:[1]}}"},
	{"describe 'a.csv'", "Describe{Query:Select{Items:[Star] From:[TablePath{Path:a.csv}]}}"},
	{"show columns from s.t", "Describe{Query:Select{Items:[Star] From:[s·t]}}"},
	{"SHOW ALL Tables", "Show{What:tables}"},
	{"set session Cache to Off", "Set{Name:cache Value:'Off'}"},
	{"set pushdown = on", "Set{Name:pushdown Value:'on'}"},
	{"set time zone 'UTC'", "Set{Name:time_zone Value:'UTC'}"},
	{"set threads = default", "Set{Name:threads}"},
	{"reset threads", "Set{Name:threads}"},
	{"create temp table if not exists t (primary key (A), a int, b text default 'x' not null unique)",
		"CreateTable{Create:{Name:[t] IfNotExists Temporary} Columns:[{Name:a Type:INTEGER NotNull} {Name:b Type:VARCHAR NotNull Default:'x' DefaultText:'x'}] Keys:[[A] [b]]}"},
	{"create or replace table s.t as select 1", "CreateTable{Create:{Name:[s t] OrReplace} As:Select{Items:[1]}}"},
	{"create view v(a) as SELECT  1 -- note", "CreateView{Create:{Name:[v]} Columns:[a] Query:Select{Items:[1]} Text:SELECT  1}"},
	{"insert into t (a, b) values (1, null)", "Insert{Table:[t] Columns:[a b] Query:Values{Rows:[[1 null]]}}"},
	{"insert into t (select 1)", "Insert{Table:[t] Query:Select{Items:[1]}}"},
	{"insert into t by name with (create_table, split_by (a, b)) replace where a select 1",
		"Insert{Table:[t] ByName Options:[{Option:{Name:create_table Value:true}} {Option:{Name:split_by} Columns:[a b]}] Replace:a Query:Select{Items:[1]}}"},
	{"copy t to 'x/' with (format csv, partition_by = a)",
		"Copy{Query:Select{Items:[Star] From:[t]} Path:'x/' Options:[{Option:{Name:format Value:'csv'}} {Option:{Name:partition_by} Columns:[a]}]}"},
	{"optimize table t", "Optimize{Named:{Kind:table Name:[t]}}"},
	{"drop view if exists v", "Drop{Named:{Kind:view Name:[v]} IfExists}"},
	{"start transaction read only", "Transaction{Begin}"},
	{"rollback", "Transaction{Rollback}"},
}

func TestFrom(t *testing.T) {
	for _, c := range fromCases {
		t.Run(c.sql, func(t *testing.T) {
			if got := shape(blockOf(t, "select 1 from "+c.sql).From); got != c.want {
				t.Errorf("\ngot  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestStatements(t *testing.T) {
	for _, c := range statementCases {
		t.Run(c.sql, func(t *testing.T) {
			if got := shape(parseOne(t, c.sql)); got != c.want {
				t.Errorf("\ngot  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestTextsAndParameters(t *testing.T) {
	for _, c := range []struct {
		sql           string
		texts, params []string
		last          string
	}{
		{" ; -- none\n;", nil, nil, ""},
		{"select ';', ?;; /* c */ select ? ;", []string{"select ';', ?", "select ?"}, []string{"", ""}, "[$1]"},
		{"select $3, $1", []string{"select $3, $1"}, []string{"", "", ""}, "[$2 $0]"},
		{"select :b, $a, :b::int", []string{"select :b, $a, :b::int"}, []string{"b", "a"}, "[$0b $1a INTEGER($0b)]"},
	} {
		parsed, err := Parse(ast.Standard, c.sql)
		if err != nil || len(parsed) != len(c.texts) {
			t.Fatalf("%s: %d statements, error %v", c.sql, len(parsed), err)
		}
		for i, p := range parsed {
			if p.Text != c.texts[i] || !slices.Equal(p.Params, c.params) {
				t.Errorf("%s: statement %d is %q with parameters %q", c.sql, i, p.Text, p.Params)
			}
			if got := shape(p.Statement.(*ast.Query).Body.(*ast.Select).Items); i == len(parsed)-1 && got != c.last {
				t.Errorf("%s: got %s, want %s", c.sql, got, c.last)
			}
		}
	}
}

func TestItemsKeepTheirText(t *testing.T) {
	var got []string
	for _, item := range blockOf(t, "select (A  + 1) /* c */ , COUNT(*) n, t.* from t").Items {
		got = append(got, item.Text)
	}
	if want := []string{"(A  + 1)", "COUNT(*)", "t.*"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
