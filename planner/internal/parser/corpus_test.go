package parser

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
)

// TestSQLLogicTestCorpus parses every record that is meant to succeed on PostgreSQL, whose syntax is nearest to ours.
func TestSQLLogicTestCorpus(t *testing.T) {
	corpus := os.Getenv("LAKESQL_CORPUS")
	if corpus == "" {
		t.Skip("LAKESQL_CORPUS is not set")
	}
	files, parsed, failed := os.DirFS(filepath.Join(corpus, "sqllogictest")), 0, 0
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".test") {
			return err
		}
		script, err := fs.ReadFile(files, name)
		for record := range strings.SplitSeq(strings.ReplaceAll(string(script), "\r", ""), "\n\n") {
			sql := recordSQL(record)
			if sql == "" {
				continue
			}
			switch _, err := Parse(ast.Standard, sql); {
			case err == nil:
				parsed++
			case sqlerr.Is(err, sqlerr.Unsupported) && strings.Contains(err.Error(), "INDEX"):
			default:
				if failed++; failed <= 20 {
					t.Errorf("%s: %s: %v", name, sql, err)
				}
			}
		}
		return err
	})
	if err != nil || parsed == 0 {
		t.Fatalf("parsed %d records, error %v", parsed, err)
	}
	t.Logf("%d records parsed, %d failed", parsed, failed)
}

func recordSQL(record string) string {
	for record != "" {
		var line string
		line, record, _ = strings.Cut(record, "\n")
		switch words := append(strings.Fields(line), "", ""); {
		case words[0] == "skipif" && words[1] == "postgresql", words[0] == "onlyif" && words[1] != "postgresql":
			return ""
		case words[0] == "query", words[0] == "statement" && words[1] == "ok":
			sql, _, _ := strings.Cut(record, "\n----")
			return sql
		}
	}
	return ""
}
