package parser

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

func FuzzParse(f *testing.F) {
	for _, c := range expressionCases {
		f.Add("select " + c.sql)
	}
	for _, c := range fromCases {
		f.Add("from " + c.sql)
	}
	for _, c := range statementCases {
		f.Add(c.sql)
	}
	for _, cases := range errorCases {
		for _, c := range cases {
			f.Add(strings.Replace(c.sql, "§", "", 1))
		}
	}
	for _, c := range mysqlCases {
		f.Add("select " + c.sql)
	}
	for _, c := range mysqlErrors {
		f.Add(strings.Replace(c.sql, "§", "", 1))
	}
	f.Add("select 1 /*! + 2 /*! ) */ + 3 */") // without the outer markers, the inner comment must stay one
	f.Fuzz(func(t *testing.T, sql string) {
		checkParse(t, ast.Standard, sql)
		checkParse(t, ast.MySQL, sql)
	})
}

func checkParse(t *testing.T, dialect ast.Dialect, sql string) {
	parsed, err := Parse(dialect, sql)
	if err != nil {
		e, ok := errors.AsType[*sqlerr.Error](err)
		if !ok || e.Code == sqlerr.Internal || e.Position < 1 || e.Position > len(sql)+1 {
			t.Fatalf("got %#v", err)
		}
	}
	for _, p := range parsed {
		eachNode(reflect.ValueOf(p.Statement), func(node ast.Expr) {
			if node.Offset() < 0 || node.Offset() > len(sql) {
				t.Fatalf("%T is at %d", node, node.Offset())
			}
		})
		if _, err := Parse(dialect, p.Text); err != nil {
			t.Fatalf("the statement's text %q does not parse: %v", p.Text, err)
		}
	}
}
