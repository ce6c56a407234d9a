package docs_test

import (
	"database/sql"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lakesql/lakesql/driver"
	_ "github.com/lakesql/lakesql/driver/all"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/planner"
)

var (
	sqlBlock    = regexp.MustCompile("(?ms)^ *```sql\\b(.*?)\n(.*?)^ *```$")
	indentedSQL = regexp.MustCompile(`(?m)^    (SELECT|WITH|CREATE|ALTER|INSERT|COPY|SHOW|GRANT|source=).*;$`)
	quotedURL   = regexp.MustCompile(`'(\w+)://([^/']*)`)
)

// example is a block of SQL in the manual. The words after its opening ```sql say how to read it:
//
//	server       it names a URL that the lake cannot stand in for, so it is only parsed
//	mysql        it is in MySQL's dialect
//	expressions  each line is an expression over the table events
//	clauses      each line is a WHERE clause for that table
type example struct {
	dialect ast.Dialect
	server  bool
	script  string
}

func examplesOf(t *testing.T, page string) (examples []example) {
	for _, block := range sqlBlock.FindAllStringSubmatch(page, -1) {
		e := example{script: block[2]}
		eachLine := func(before, after string) {
			e.script = before + strings.ReplaceAll(strings.TrimSpace(e.script), "\n", after+before) + after
		}
		for mark := range strings.FieldsSeq(block[1]) {
			switch mark {
			case "server":
				e.server = true
			case "mysql":
				e.dialect = ast.MySQL
			case "expressions":
				eachLine("SELECT ", "\nFROM events;\n")
			case "clauses":
				eachLine("SELECT * FROM events ", "\n;\n")
			default:
				t.Fatalf("unknown mark %q", mark)
			}
		}
		remote := slices.ContainsFunc(quotedURL.FindAllStringSubmatch(e.script, -1), func(url []string) bool {
			return url[1] != "s3" || !slices.Contains(buckets, url[2])
		})
		if remote != e.server {
			t.Fatalf("a block must have the mark server if it names one, and only then:\n%s", e.script)
		}
		examples = append(examples, e)
	}
	return examples
}

// TestSQLExamples runs each page's examples in order, on a lake of the page's own. Every query must give a row.
func TestSQLExamples(t *testing.T) {
	pages, err := filepath.Glob("*.md")
	check(t, err)
	original, ran, parsed := os.DirFS(writeLake(t)), 0, 0
	for _, name := range append(pages, "../README.md") {
		t.Run(filepath.Base(name), func(t *testing.T) {
			page := read(t, name)
			if line := indentedSQL.FindString(page); line != "" {
				t.Errorf("only a ```sql block is tested, and this is outside one:\n%s", line)
			}
			examples := examplesOf(t, page)
			if len(examples) == 0 {
				return
			}
			db := openCopy(t, original, givens[name])
			for _, e := range examples {
				statements, err := planner.Parse(e.dialect, e.script)
				if err != nil {
					t.Fatalf("%s\n%v", e.script, err)
				}
				if e.server {
					parsed += len(statements)
					continue
				}
				_, err = db.Exec("SET dialect = '" + dialects[e.dialect] + "'")
				check(t, err)
				for _, s := range statements {
					_, isQuery := s.Statement.(*ast.Query)
					if n, err := countRows(db, s.Text); err != nil || isQuery && n == 0 {
						t.Errorf("%s\n%d rows, %v", s.Text, n, err)
					}
					ran++
				}
			}
		})
	}
	t.Logf("%d statements ran, and %d more were parsed", ran, parsed)
}

var dialects = map[ast.Dialect]string{ast.Standard: "standard", ast.MySQL: "mysql"}

// givens declare what a page takes from another.
var givens = map[string]string{"operating.md": "CREATE USER ann"}

func openCopy(t *testing.T, original fs.FS, given string) *sql.DB {
	lake := t.TempDir()
	check(t, os.CopyFS(lake, original))
	config, err := driver.ParseDSN(lake + "?javascript=on&endpoint=http://127.0.0.1:1&state=" + t.TempDir())
	check(t, err)
	config.Clock = func() time.Time { return time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC) }
	config.Mounts = map[string]fs.FS{}
	for _, bucket := range buckets {
		config.Mounts["s3://"+bucket] = os.DirFS(filepath.Join(lake, "buckets", bucket))
	}
	if given != "" {
		config.Init = []string{given}
	}
	connector, err := driver.NewConnector(config)
	check(t, err)
	db := sql.OpenDB(connector)
	db.SetMaxOpenConns(1) // SET holds for one connection
	t.Cleanup(func() { db.Close() })
	return db
}

func countRows(db *sql.DB, statement string) (n int, err error) {
	rows, err := db.Query(statement)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
		n++
	}
	return n, rows.Err()
}
