package parser

import (
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/ast"
)

func BenchmarkParse(b *testing.B) {
	for _, c := range []struct{ name, sql string }{
		{"select1", "SELECT 1"},
		{"lookup", "SELECT a, b FROM t WHERE id = ?"},
		{"in100000", "SELECT 1 FROM t WHERE a IN (0" + strings.Repeat(", 12345", 99_999) + ")"},
		{"or5000", "SELECT 1 FROM t WHERE a = 0" + strings.Repeat(" OR a = 1", 4_999)},
		{"parenthesizedOr5000", "SELECT 1 FROM t WHERE a = 0" + strings.Repeat(" OR (a = 1 AND b = 2)", 4_999)},
		{"insert100000", "INSERT INTO t VALUES (0, '', 0)" + strings.Repeat(", (1, 'abc', -1.5)", 99_999)},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Parse(ast.Standard, c.sql); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
