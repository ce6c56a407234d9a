package engine_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/sqlerr"
)

// tree lists all that is in the folder, hidden files and empty folders too.
func (f folder) tree() string {
	var names []string
	must(0, fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		if inside, _ := os.ReadDir(f.path(name)); name != "." && (!entry.IsDir() || len(inside) == 0) {
			names = append(names, name)
		}
		return err
	}))
	return strings.Join(names, " ")
}

func (f folder) expectTree(t *testing.T, want string) {
	t.Helper()
	if got := f.tree(); got != want {
		t.Fatalf("the folder has %q, not %q", got, want)
	}
}

func (f folder) text(name string) string { return string(must(os.ReadFile(f.path(name)))) }

// everyType has a column of each type that Parquet gives back unchanged.
var everyType = folder("testdata").text("every_type.sql")

func TestCopyKeepsEveryType(t *testing.T) {
	db := open(t, t.TempDir())
	types, _, _ := fetch(t.Context(), db, "DESCRIBE "+everyType, nil)
	for i, options := range []string{"", "(COMPRESSION zstd, ROW_GROUP_SIZE 7)", "WITH (compression = 'gzip', bloom_filter = (id, i64, d38, f32, record))"} {
		run(t, db, fmt.Sprintf("COPY (%s) TO '%d.parquet' %s", everyType, i, options))
		expect(t, db, fmt.Sprintf("DESCRIBE FROM '%d.parquet'", i), types)
		expect(t, db, fmt.Sprintf("SELECT (SELECT count(*) FROM '%d.parquet'), count(*) FROM (FROM '%[1]d.parquet' EXCEPT ALL %s)", i, everyType), "600 0")
	}
	run(t, db, "COPY (SELECT 99999999999999999999999999999999999999::HUGEINT AS h, (1, 'a') AS pair, 1 AS h) TO 'other.parquet'")
	expect(t, db, "SELECT h, typeof(h), pair.v2, h_1 FROM other", "99999999999999999999999999999999999999 DECIMAL(38,0) a 1")
	for _, value := range []string{"100000000000000000000000000000000000000::HUGEINT", "INTERVAL '-1 day'", "[INTERVAL 1 MICROSECOND]"} {
		expectError(t, db, "COPY (SELECT "+value+" AS x) TO 'unfit.parquet'", "in the column x, the")
	}
}

func TestCopyWritesWhatLetsReadersSkip(t *testing.T) {
	lake := folder(t.TempDir())
	db := open(t, string(lake))
	run(t, db, `COPY (SELECT range AS n, range % 7 AS digit, md5(range::VARCHAR) AS id FROM range(100000) ORDER BY n DESC, id NULLS FIRST, n + digit, digit)
		TO 'sorted.parquet' (ROW_GROUP_SIZE 50000, BLOOM_FILTER id)`)
	data := lake.text("sorted.parquet")
	file := must(parquet.OpenFile(strings.NewReader(data), int64(len(data))))
	if got := file.Metadata().RowGroups[1].SortingColumns; !slices.Equal(got, []format.SortingColumn{{ColumnIdx: 0, Descending: true}, {ColumnIdx: 2, NullsFirst: true}}) {
		t.Errorf("the sort order is %v", got)
	}
	if index := file.ColumnIndexes()[0]; index.BoundaryOrder != format.Descending || len(index.MinValues) != 4 {
		t.Errorf("the column index is %v", index)
	}
	if stats := expect(t, db, "SELECT digit FROM sorted WHERE n = 70001", "1"); stats.RowGroupsRead != 1 || stats.PagesRead != 2 {
		t.Errorf("a lookup read %d row groups and %d pages", stats.RowGroupsRead, stats.PagesRead)
	}
	if stats := expect(t, db, "SELECT n FROM sorted WHERE id = md5('123')", "123"); stats.RowGroupsRead != 1 {
		t.Errorf("the bloom filters left %d row groups", stats.RowGroupsRead)
	}
}

func TestCopyWritesText(t *testing.T) {
	lake := folder(t.TempDir())
	db := open(t, string(lake))
	run(t, db, `CREATE TABLE t AS FROM (VALUES (-1, '=1+1', [1]), (2, '', NULL), (NULL, 'a|"b"', []), (4, 'NA', [NULL])) v(n, "@s", l)`)
	for statement, want := range map[string]string{
		"t TO '%s.csv'": "n,@s,l\n-1,=1+1,[1]\n2,\"\",\n,\"a|\"\"b\"\"\",[]\n4,NA,[null]\n",
		"t (n, \"@s\") TO '%s' (FORMAT csv, ESCAPE_FORMULAS, DELIMITER '|', NULL 'NA')": "n|'@s\n-1|'=1+1\n2|\"\"\nNA|\"a|\"\"b\"\"\"\n4|\"NA\"\n",
		"(SELECT n, n FROM t LIMIT 1) TO '%s.tsv' (HEADER false)":                       "-1\t-1\n",
		"(FROM t LIMIT 2) TO '%s.jsonl'":                                                "{\"n\":-1,\"@s\":\"=1+1\",\"l\":[1]}\n{\"n\":2,\"@s\":\"\",\"l\":null}\n",
		"(FROM t LIMIT 0) TO '%s.csv'":                                                  "n,@s,l\n",
	} {
		name, _, err := fetch(t.Context(), db, "COPY "+strings.Replace(fmt.Sprintf(statement, "out")+" (RETURN_FILES)", ") (RETURN", ", RETURN", 1), []string{"file"})
		if err != nil {
			t.Fatal(err)
		} else if got := lake.text(filepath.Base(name)); got != want {
			t.Errorf("%s wrote %q, not %q", statement, got, want)
		}
		must(0, os.Remove(name))
	}
	for _, name := range []string{"a.csv.gz", "b.json.zst"} { // in several blocks
		run(t, db, "COPY (SELECT range AS n FROM range(70000)) TO '"+name+"'")
		if expect(t, db, "SELECT count(*), sum(n) FROM '"+name+"'", "70000 2449965000"); len(lake.text(name)) > 200_000 {
			t.Errorf("%s is not compressed", name)
		}
	}
}

func TestPartitionValuesReadBackAndChooseNoPath(t *testing.T) {
	outer := folder(t.TempDir())
	db := open(t, outer.path("lake"))
	values := `(NULL), (''), ('..'), ('.'), ('/'), ('../../up'), ('\..\x'), ('a=b'), ('%2F'), ('a b'), ('__HIVE_DEFAULT_PARTITION__'), ('NULL'), ('null'), ('*'), ('x.tmp'), ('x.parquet'),
		('a' || chr(10) || chr(0)), ('日本'), ('007'), (repeat('x', 240)), (repeat('é', 120))`
	run(t, db, `CREATE TABLE t AS SELECT v AS "../k", row_number() OVER () AS n FROM (VALUES `+values+`) s(v); COPY t TO 'out/' (PARTITION_BY "../k")`)
	expect(t, db, `SELECT (SELECT count(*) FROM out), count(*) FROM (SELECT "../k", n FROM out EXCEPT ALL FROM t)`, "21 0")
	for name := range strings.FieldsSeq(outer.tree()) {
		if !strings.HasPrefix(name, "lake/out/%2E.%2Fk=") || strings.Count(name, "/") != 3 {
			t.Errorf("a value chose the path %s", name)
		}
	}
	run(t, db, "COPY (FROM (VALUES ('NULL', 1), ('5', 2), (NULL, 3)) s(k, n)) TO 'word/' (PARTITION_BY k)")
	expect(t, db, "SELECT n FROM word WHERE k = 'NULL'", "1")
	run(t, db, "COPY (SELECT DATE '2026-01-02' AS d, TIMESTAMP '2026-01-02 03:04:05.5' AS ts, -3 AS i, 1 AS n) TO 'typed/' (PARTITION_BY (d, ts, i))")
	expect(t, db, "SELECT d + 1 = DATE '2026-01-03', millisecond(ts), i + 1 FROM typed", "true 5500 -2")
	expectError(t, db, "COPY (SELECT repeat('x', 300) AS k, 1) TO 'long/' (PARTITION_BY k)", "255 bytes")
	expectError(t, db, "COPY (SELECT [1] AS k, 1) TO 'list/' (PARTITION_BY k)", "cannot hold a LIST")
}

func TestCopySplitsAndSortsWithinPartitions(t *testing.T) {
	lake := folder(t.TempDir())
	db := open(t, string(lake))
	var progress driver.Progress
	ctx := driver.WithProgress(t.Context(), func(p driver.Progress) { progress = p })
	result := must(db.ExecContext(ctx, `COPY (SELECT range AS n, range % 2 AS odd, range // 8 AS part FROM range(12) ORDER BY -range)
		TO ? (FORMAT csv, HEADER false, PARTITION_BY (odd), SPLIT_BY (part), MAX_ROWS_PER_FILE ?, FILE_PREFIX ?)`, "out", 3, "seg"))
	if rows := must(result.RowsAffected()); rows != 12 || progress.RowsWritten != 12 || progress.BytesWritten != 26 {
		t.Errorf("it reports %d rows, and the progress %+v", rows, progress)
	}
	var got []string
	for name := range strings.FieldsSeq(lake.tree()) {
		got = append(got, name+" "+strings.Join(strings.Fields(lake.text(name)), ","))
	}
	if want := "out/odd=0/seg_0.csv 6,4,2; out/odd=0/seg_1.csv 0; out/odd=0/seg_2.csv 10,8; out/odd=1/seg_0.csv 7,5,3; out/odd=1/seg_1.csv 1; out/odd=1/seg_2.csv 11,9"; strings.Join(got, "; ") != want {
		t.Errorf("the files are %s", strings.Join(got, "; "))
	}
	run(t, db, "COPY (SELECT range % 2 AS k, range AS n FROM range(100) ORDER BY n DESC LIMIT 4) TO 'top/' (FORMAT csv, PARTITION_BY k, WRITE_PARTITION_COLUMNS)")
	if got := lake.text("top/k=1/data_0.csv"); got != "k,n\n1,99\n1,97\n" {
		t.Errorf("under a limit, a partition has %q", got)
	}
}

func TestManyPartitionsFitASmallBudget(t *testing.T) {
	db := open(t, t.TempDir()+"?memory=24MiB&threads=4")
	stats := expect(t, db, "COPY (SELECT range % 500 AS k, md5(range::VARCHAR) AS id FROM range(400000)) TO 'out/' (PARTITION_BY k)", "")
	if stats.SpilledBytes == 0 || stats.PeakMemory > 24<<20 {
		t.Errorf("it spilled %d bytes and held %d", stats.SpilledBytes, stats.PeakMemory)
	}
	expect(t, db, "SELECT count(*), count(DISTINCT k), count(DISTINCT _file) FROM out", "400000 500 500")
}

func TestCopyReplacesOnlyWithOverwrite(t *testing.T) {
	lake := folder(t.TempDir())
	db := open(t, string(lake))
	const numbers = "COPY (SELECT range %% 2 AS k, range AS n FROM range(%d)) TO 'out/' (PARTITION_BY k, MAX_ROWS_PER_FILE 1%s)"
	run(t, db, "COPY (SELECT 1 AS n) TO 'one.csv';"+fmt.Sprintf(numbers, 3, ""))
	lake.put("out/notes.md", nil)
	expectError(t, db, "COPY (SELECT 2) TO 'one.csv'", "exists already")
	expectError(t, db, "COPY (SELECT 2) TO 'one.csv/'", "a file has its name")
	expectError(t, db, fmt.Sprintf(numbers, 1, ""), "OVERWRITE or APPEND")
	run(t, db, fmt.Sprintf(numbers, 1, ", APPEND"))
	const four = "one.csv out/k=0/data_0.parquet out/k=0/data_1.parquet out/k=0/data_2.parquet out/k=1/data_0.parquet out/notes.md"
	lake.expectTree(t, four)

	must(0, os.Symlink(lake.path("out"), lake.path("link")))
	run(t, db, "CREATE VIEW v AS FROM one")
	for _, statement := range []string{
		"COPY v TO 'one.csv' (OVERWRITE)", "COPY (FROM out WHERE k = 7) TO 'out/' (OVERWRITE)", "COPY (FROM 'link/') TO 'out/' (OVERWRITE)", "COPY out TO 'link/' (OVERWRITE)",
	} {
		expectError(t, db, statement, "a file that the statement reads")
	}
	lake.remove("link")
	expectError(t, db, "COPY (SELECT range // 5000 AS k, (range + 32000)::SMALLINT::VARCHAR AS n FROM range(5000)) TO 'out/' (OVERWRITE, MAX_ROWS_PER_FILE 1)", "SMALLINT")
	lake.expectTree(t, four)

	if stats := expect(t, db, fmt.Sprintf(numbers, 1, ", OVERWRITE"), ""); len(stats.Warnings) != 1 || !strings.Contains(stats.Warnings[0], "notes.md") {
		t.Errorf("the warnings are %q", stats.Warnings)
	}
	run(t, db, "COPY (SELECT 2 AS n) TO 'one.csv' (OVERWRITE)")
	lake.expectTree(t, "one.csv out/k=0/data_0.parquet out/notes.md")
	expect(t, db, "SELECT one.n, out.n FROM one, out", "2 0")
}

func TestOverwriteKeepsPermissions(t *testing.T) {
	lake := folder(t.TempDir())
	db := open(t, string(lake))
	for path, file := range map[string]string{"one.csv": "one.csv", "out/": "out/data_0.parquet"} {
		run(t, db, "COPY (SELECT 1 AS n) TO '"+path+"'")
		for _, mode := range []fs.FileMode{0o600, 0o664} {
			must(0, os.Chmod(lake.path(file), mode))
			want := must(os.Stat(lake.path(file))).Mode()
			run(t, db, "COPY (SELECT 2 AS n) TO '"+path+"' (OVERWRITE)")
			if got := must(os.Stat(lake.path(file))).Mode(); got != want {
				t.Errorf("%s went from %v to %v", file, want, got)
			}
		}
	}
}

func TestUnfinishedCopyIsUnseenAndRemoved(t *testing.T) {
	lake := folder(t.TempDir())
	db := open(t, string(lake)+"?threads=2")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	seen := ""
	_, err := db.ExecContext(driver.WithProgress(ctx, func(p driver.Progress) {
		if p.RowsWritten > 300_000 && ctx.Err() == nil {
			seen = strings.Join(must(filepath.Glob(lake.path("a/b/*"))), " ")
			cancel()
		}
	}), "COPY (FROM range(100000000000)) TO 'a/b/' (MAX_ROWS_PER_FILE 200000)")
	if !sqlerr.Is(err, sqlerr.Canceled) || !strings.Contains(seen, "/.data_") || strings.Contains(seen, "/data_") {
		t.Errorf("it ended with %v, and meanwhile the folder had %s", err, seen)
	}
	lake.expectTree(t, "")
	expectError(t, db, "COPY (SELECT range AS k, to_microseconds(range // 30) AS span FROM range(31)) TO 'a/b/' (PARTITION_BY k)", "does not fit")
	lake.expectTree(t, "")

	// The last name is taken by a folder, which shows only once others have appeared.
	must(0, os.MkdirAll(lake.path("out/data_9.csv"), 0o700))
	expectError(t, db, "COPY (FROM range(10)) TO 'out/' (FORMAT csv, MAX_ROWS_PER_FILE 1)", "exists already")
	lake.expectTree(t, "out/data_9.csv")
}

func TestCopyKeepsToItsLimits(t *testing.T) {
	outer := folder(t.TempDir())
	lake := folder(outer.path("lake"))
	lake.put("out/keep.md", nil)
	must(0, os.Symlink(string(outer), lake.path("up")))
	must(0, os.Symlink(string(outer), lake.path("out/k=1")))
	s := openSite(t, lake, "confine=true&state="+lake.path("state"), "CREATE USER ann; GRANT WRITE TO ann; GRANT ALL ON *.* TO ann")
	must(0, os.Symlink(lake.path("state/_manifests"), lake.path("inside")))
	before := outer.tree()
	for statement, want := range map[string]string{
		"TO '../x.csv'": "confine", "TO '" + outer.path("x.csv") + "'": "confine", "TO 'up/new/x.csv'": "confine", "TO 'out/' (PARTITION_BY k)": "symbolic link",
		"TO 'state/_manifests/00000000000000000001.json' (OVERWRITE)": "into the state", "TO 'state/_data/'": "into the state", "TO 'inside/x.json'": "into the state",
		"TO 'out/' (FILE_PREFIX '../x')": "no slash", "TO 'x.orc'": "names no format", "TO 'x.csv' (BLOOM_FILTER k)": "only to parquet", "TO 'x/' (PARTITON_BY k)": `"partition_by"`,
		"TO 'x/' (PARTITION_BY (k, n))": "no column is left", "TO 'x/' (MAX_ROWS_PER_FILE 0)": "at least 1", "TO 'x.csv' (COMPRESSION snappy)": "none, gzip or zstd",
		"TO '~/x.csv'": "home folder",
	} {
		if _, err := s.admin.try("COPY (SELECT 1 AS k, 2 AS n) " + statement); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", statement, err, want)
		}
	}
	if _, err := s.as("ann").try("COPY (SELECT 1) TO 'x.csv'"); !sqlerr.Is(err, sqlerr.Denied) {
		t.Errorf("a user's COPY gave %v", err)
	}
	expectError(t, open(t, string(lake)+"?read_only=true"), "COPY (SELECT 1) TO 'x.csv'", "read_only")
	outer.expectTree(t, before)
	s.admin.sees("COPY (SELECT 1 AS n) TO 'x.csv'; FROM x", "1")
}
