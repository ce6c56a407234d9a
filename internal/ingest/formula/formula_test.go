package formula

import (
	"database/sql"
	"errors"
	"strings"
	"testing"

	_ "github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/planner"
	"github.com/lakesql/lakesql/vector"
)

// ms is 2020-08-19T13:45:30.123Z, a Wednesday.
var record = map[string]Value{
	"ms": {SQL: "1597844730123", Type: Long}, "n": {SQL: "(-7)", Type: Long}, "big": {SQL: "9007199254740993", Type: Long}, "none": Null.As(Long),
	"s": {SQL: "'Hello'", Type: Text}, "digits": {SQL: "'12'", Type: Text}, "odd name": {SQL: "'it''s'", Type: Text},
	"doc":    {SQL: `'{"a": [{"b/c": 1}, {"b/c": 2}]}'`, Type: Text},
	"nested": {SQL: "{'a': [{'b': 1}, {'b': 2}]}", Type: vector.StructOf(vector.Field{Name: "a", Type: vector.ListOf(vector.StructOf(vector.Field{Name: "b", Type: Long}))})},
}

func columns(name string) (Value, error) {
	if v, ok := record[name]; ok {
		return v, nil
	}
	return Null, errors.New("no field " + name)
}

func checkAll(t *testing.T, translate func(string, Columns) (Value, error), cases map[string]string) {
	db, err := sql.Open("lakesql", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for text, want := range cases {
		var got string
		v, err := translate(text, columns)
		if err == nil {
			err = db.QueryRow("SELECT coalesce(CAST(" + v.SQL + " AS VARCHAR), 'NULL')").Scan(&got)
		}
		if problem, fails := strings.CutPrefix(want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), problem)) || !fails && (err != nil || got != want) {
			t.Errorf("%s: got %q, %v; want %s", text, got, err, want)
		}
	}
}

func TestPinotFunctions(t *testing.T) {
	checkAll(t, Pinot, map[string]string{
		"round(ms, 86400000)": "1597795200000", "round(n, 5)": "-10", "ROUND(none, 5)": "NULL",
		"toEpochDays(ms)": "18493", "to_epoch_hours_bucket(ms, 24)": "18493", "toEpochMinutesRounded(ms, 10)": "26630740", "fromEpochDays(18493)": "1597795200000",
		"plus(n, digits)": "5.0", "divide(n, 2)": "-3.5", "n / 2": "-3.5", "times(n, -n)": "-49.0",
		"substr(s, 1, 3)": "el", "substr(s, 1, -1)": "ello", "strpos(s, 'l')": "2", "strpos(s, 'z')": "-1", "concat(s, digits, '-')": "Hello-12", "splitPart('a,b', ',', 1)": "b",
		"toDateTime(ms, 'yyyy-MM-dd''T''HH:mm')": "2020-08-19T13:45", "toDateTime(ms, 'dd HH', 'Asia/Tokyo')": "19 22", "fromDateTime('20200819', 'yyyyMMdd')": "1597795200000",
		"dateTrunc('WEEK', ms)": "1597622400000", "dateTrunc('quarter', ms, 'MILLISECONDS', 'UTC', 'DAYS')": "18444", "dayOfWeek(ms)": "3", "hour(ms, 'Asia/Kolkata')": "19",
		"jsonPathLong(nested, '$.a[1].b')": "2", `jsonPathString(doc, '$.a[0]["b/c"]')`: "1", "jsonPathString(doc, '$.z', 'none')": "none",
		"CASE WHEN n < 0 THEN 'low' ELSE n END": "low", `upper("odd name")`: "IT'S", "CAST('1.9' AS BIGINT)": "1", "coalesce(none, 2)": "2",
		"Groovy({s + digits}, s, digits)": "Hello12",
		"rond(ms, 5)":                     `error: did you mean "round"`, "round(ms)": "error: round: it does not take 1", "nope + 1": "error: no field nope",
		"(SELECT 1)": "error: one record", "1) FROM t WHERE (1": "error: one expression", "sum(n)": "error: not supported", "plus(s, 1)": "error: Hello",
		strings.Repeat("round(", 25) + "n" + strings.Repeat(", 2)", 25): "error: too large",
	})
}

func TestPinotConditions(t *testing.T) {
	checkAll(t, PinotCondition, map[string]string{
		"n < 0 AND s IN ('x', 'Hello')": "true", "none > 1": "false", "NOT (none > 1)": "false", "none IS NULL": "true", "s LIKE 'He%'": "true", "digits BETWEEN 9 AND 20": "true",
		`Groovy({ms != "1597844730123"}, ms)`: "false", `Groovy({big == "9007199254740992"}, big)`: "false", "Groovy({ms >= 1597844730123L && !(n > 0) || false}, ms, n)": "true",
		"Groovy({none != 1}, none)": "true", "Groovy({none == null}, none)": "true", "Groovy({none < -5}, none)": "true", "Groovy({none >= 0}, none)": "false",
		"Groovy({s && !none}, s, none)": "true", `Groovy({s == 'H\u0065llo'}, s)`: "true", "Groovy({n % 2 == -1}, n)": "true",
		"Groovy({s.length() > 1}, s)": "error: .length()", `Groovy({s == "$x"}, s)`: "error: single quotes", "Groovy({n <}, n)": "error: ends too soon",
	})
}

func TestDruidExpressions(t *testing.T) {
	checkAll(t, Druid, map[string]string{
		"n / 2": "-3", "n / 2.0": "-3.5", "2 ^ 3": "8.0", "1 + 2 * -n": "15", "digits + digits": "1212", "digits + 1": "13.0", "s * 2": "NULL", "n < 0": "1", "!n": "1",
		`concat("odd name", '-', n)`: "it's--7", "concat(s, none)": "NULL", "substring(s, 1, 2)": "el", "substring(s, 1, -1)": "ello", "strlen(s)": "5",
		"if(n > 0, 'up', 'down')": "down", "nvl(none, 0.5)": "0.5", "case_simple(n, 1, 'a', -7, 'b', 'c')": "b", "case_searched(n > 0, 1)": "NULL",
		"cast('1.9', 'LONG')": "1", "parse_long(s)": "NULL", "round(2.345, 1)": "2.3", "div(7.5, 2)": "3", "like(s, 'H_l%')": "1", `regexp_extract(s, 'l+(.)', 1)`: "o",
		`regexp_replace(s, '(l+)', '[$1]')`: "He[ll]o", "json_value(nested, '$.a[-1].b')": "2", "array_length(string_to_array('a,b', ','))": "2",
		"timestamp('2020-08-19T15:45:30.123+02:00')": "1597844730123", "timestamp('2020-08')": "1596240000000", "timestamp('2020-08-19T13:45Z')": "1597844700000", "timestamp('infinity')": "NULL",
		"timestamp_parse('19/Aug/2020:15:45:30 +0200', 'dd/MMM/yyyy:HH:mm:ss Z')": "1597844730000", "timestamp_parse('x', 'yyyy')": "NULL",
		"timestamp_format(ms)": "2020-08-19T13:45:30.123Z", "timestamp_extract(ms, 'DOW')": "3", "timestamp_format(timestamp_shift(ms, 'P1M', -2), 'yyyy-MM-dd')": "2020-06-19",
		"timestamp_format(timestamp_floor(ms, 'PT15M'))": "2020-08-19T13:45:00.000Z", "timestamp_format(timestamp_floor(ms, 'P1D', null, 'America/New_York'))": "2020-08-19T04:00:00.000Z",
		"timestamp_format(timestamp_floor(ms, 'PT1H', null, 'Asia/Kolkata'))": "2020-08-19T13:30:00.000Z", "timestamp_format(timestamp_floor(ms, 'P1W', '2020-08-16'))": "2020-08-16T00:00:00.000Z",
		"timestamp_floor(-1, 'P1D')": "-86400000", "timestamp_floor(ms, 'daily')": "error: ISO 8601", "timestamp_floor(ms, s)": "error: must be a constant",
		strings.Repeat("(", 60) + "1" + strings.Repeat(")", 60): "error: nested deeper",
	})
}

func TestPaths(t *testing.T) {
	checkAll(t, Path, map[string]string{
		"$.nested.a[0].b": "1", "$['nested'].a[*].b": "[1, 2]", ".nested.a[].b": "[1, 2]", "$.nested.z": "NULL", "$.s[0]": "NULL",
		"$..b": "error: may only have", "$.nested.a[?(@.b > 1)]": "error: may only have", "$[0]": "error: must start",
	})
}

// Whatever the text, it must become exactly one SQL expression, or an error.
func FuzzTranslate(f *testing.F) {
	for _, text := range []string{"round(ms, 10) > 1", `Groovy({n != "1" && s}, n)`, `timestamp_floor(ms, 'P1D') + strlen('\'')`, "$.nested.a[*].b"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, translate := range []func(string, Columns) (Value, error){Pinot, PinotCondition, Druid, Path} {
			v, err := translate(text, columns)
			if err != nil {
				continue
			}
			statements, err := planner.Parse(ast.Standard, "SELECT "+v.SQL)
			if err == nil && (len(statements) != 1 || len(statements[0].Statement.(*ast.Query).Body.(*ast.Select).Items) != 1) {
				t.Errorf("%q became %s", text, v.SQL)
			}
		}
	})
}
