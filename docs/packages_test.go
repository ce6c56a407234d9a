package docs_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// TestPackageOrder holds the imports to the table in architecture.md.
func TestPackageOrder(t *testing.T) {
	page, err := os.ReadFile("architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	table, _, _ := strings.Cut(string(page), "## The path of a query")
	rowOf := map[string]int{}
	for i, row := range regexp.MustCompile("(?m)^\\| (`.*?`) \\|").FindAllStringSubmatch(table, -1) {
		for name := range strings.SplitSeq(row[1], ", ") {
			rowOf[strings.Trim(name, "`")] = i + 1
		}
	}
	entryOf := func(dir string) string {
		for dir != "." && rowOf[dir] == 0 {
			dir = path.Dir(dir)
		}
		return dir
	}
	root := os.DirFS("..")
	err = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (name == "bench" || name == "scripts" || strings.HasSuffix(name, "test") || name != "." && name[0] == '.') {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../"+name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from := entryOf(path.Dir(name))
		if from == "." {
			t.Errorf("%s is in no package of the table", name)
		}
		for _, spec := range file.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if dir, ours := strings.CutPrefix(imported, "github.com/lakesql/lakesql/"); ours && entryOf(dir) != from && rowOf[entryOf(dir)] <= rowOf[from] {
				t.Errorf("%s imports %s, which is not below it", name, dir)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
