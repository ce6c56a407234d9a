package parser

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// In each text, ^ marks the place of the error.
var refusedPipelines = map[string]string{
	"^SELECT 1":                                         "syntax: syntax error: expected source=",
	"^describe t":                                       `unsupported: the command "describe"`,
	"source= ^| head":                                   "syntax: syntax error: expected a table",
	"source=^logs-*":                                    "unsupported: a list or a pattern of sources",
	"source=t ^error":                                   "unsupported: a search other than",
	"source=t a=1 ^OR b=2":                              "unsupported: a search other than",
	"source=t ^a='x*'":                                  "unsupported: a search other than",
	"source=t ^earliest=-7":                             "unsupported: a search other than",
	"source=t |^":                                       "syntax: syntax error at the end of the pipeline: expected a command",
	"source=t | ^status count()":                        `unsupported: the command "status" is not supported in PPL; did you mean "stats"`,
	"source=t | where a = ^'x":                          "syntax: the quote is not closed",
	"source=t | where a in ^[source=u]":                 "unsupported: a subsearch",
	"source=t | where ^cidrmatch(a, 'x')":               `unsupported: the function "cidrmatch"`,
	"source=t | where cast(a as ^ip) = 1":               `unsupported: the type "ip"`,
	"source=t | eval a = ^if(b)":                        "invalid: wrong number of arguments for if",
	"source=t | rename ^a* as b*":                       "unsupported: a wildcard in rename",
	"source=t | stats ^take(a, 5)":                      `unsupported: the aggregate "take"`,
	"source=t | stats ^allnum=true count()":             `unsupported: the option "allnum"`,
	"source=t | stats ^p101(a)":                         "invalid: a percentile must be",
	"source=t | stats count() by span(a, ^0)":           "invalid: the width of a span",
	"source=t | stats count() by span(a, 1^eon)":        `unsupported: the unit "eon"`,
	"source=t | stats sum(a) as a by ^a":                `invalid: two fields of the result are named "a"`,
	"source=t | stats count() by span(1h), ^span(a, 1)": "unsupported: a second span",
	"source=t | sort ^ip(a)":                            "unsupported: sorting by ip()",
	"source=t | head ^1.5":                              "syntax: syntax error: expected a whole number",
	"source=t | top ^showperc=true a":                   `unsupported: the option "showperc"`,
	"source=t | parse a ^'(?<x>a(?=b))'":                "invalid: the pattern is not in RE2's syntax",
	"source=t | parse a ^'(a)'":                         "invalid: the pattern has no named group",
	"source=t ^; DROP TABLE t":                          "syntax: syntax error: expected the end of the text",
}

func TestRefusedPipelines(t *testing.T) {
	for marked, want := range refusedPipelines {
		_, err := ParsePPL(strings.Replace(marked, "^", "", 1))
		e, ok := errors.AsType[*sqlerr.Error](err)
		if !ok || !strings.HasPrefix(fmt.Sprintf("%s: %s", e.Code, e.Message), want) || e.Position != strings.Index(marked, "^")+1 {
			t.Errorf("%s gave %#v, want %s", marked, err, want)
		}
	}
	for _, long := range []string{
		strings.Repeat("| sort a", 300), "| eval " + strings.Repeat("a = 1, ", 300), "| where " + strings.Repeat("(", 100), "| where " + strings.Repeat("not ", 100),
		"| where " + strings.Repeat("- ", 100), "| where " + strings.Repeat("a + ", 2000), "| fields `" + strings.Repeat("a.", 100) + "a`",
	} {
		if _, err := ParsePPL("source=t " + long); !sqlerr.Is(err, sqlerr.Limit) {
			t.Errorf("%.30s... gave %v", long, err)
		}
	}
}

func TestPipelinesAmongSQL(t *testing.T) {
	const pipeline = `source=t | where a = 'it\'s; with (' or b = ?`
	for _, dialect := range []ast.Dialect{ast.Standard, ast.MySQL} {
		parsed, err := Parse(dialect, "SELECT ? AS source FROM t WHERE source = 1; "+pipeline+" // ;\n; EXPLAIN "+pipeline+
			"; CREATE MATERIALIZED VIEW m (n long, x) AS "+pipeline+" WITH (REFRESH=AUTO)")
		if err != nil {
			t.Fatal(err)
		}
		view := parsed[3].Statement.(*ast.CreateView)
		if parsed[1].Text != pipeline || view.Text != pipeline || len(parsed[0].Params) != 4 || fmt.Sprintf("%q %s", view.Types, view.Options[0].Name) != `["long" ""] refresh` {
			t.Errorf("got %+v and %+v", parsed, view)
		}
	}
}

func FuzzParsePPL(f *testing.F) {
	for marked := range refusedPipelines {
		f.Add(strings.Replace(marked, "^", "", 1))
	}
	f.Add("source=t a=1 | eval b = case(a > .5, date_add(c, interval -1 day) else `d`.e) | dedup 2 b | rare 1 b by c | fields - x*")
	f.Add(`search source='f.csv' | parse a "(?<b>\d)" | stats p99.9(b) as c by span(2h), d | sort 3 - num(c) | head ? from 1`)
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ParsePPL(text)
		if e, _ := errors.AsType[*sqlerr.Error](err); err != nil && (e.Code == sqlerr.Internal || e.Position < 1 || e.Position > len(text)+1) {
			t.Fatalf("%#v", e)
		} else if err != nil {
			return
		}
		// A view is stored as its text, and read again by the SQL parser.
		stored, err := Parse(ast.Standard, "CREATE MATERIALIZED VIEW m AS "+parsed.Text+" WITH (refresh = 'auto')")
		if err != nil || stored[0].Statement.(*ast.CreateView).Text != parsed.Text {
			t.Fatalf("as a view: %v", err)
		}
	})
}
