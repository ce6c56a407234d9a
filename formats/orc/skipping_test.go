package orc_test

import (
	"database/sql"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/driver"
)

var fixtures = []string{"uncompressed.orc", "zlib.orc", "lz4.orc"}

// queryMaker writes random queries whose constants are values of a file.
type queryMaker struct {
	*rand.Rand
	columns, scalars []string
	constants        map[string][]string
}

func newQueryMaker(t *testing.T, db *sql.DB, file string, members ...string) *queryMaker {
	m := &queryMaker{Rand: rand.New(rand.NewPCG(1, 2)), constants: map[string][]string{}}
	described, _ := fetch(t, db, fmt.Sprintf("DESCRIBE SELECT %s FROM '%s'", strings.Join(append([]string{"*"}, members...), ", "), file))
	all := strings.Split(described, "; ")
	for i, line := range all {
		name, kind, _ := strings.Cut(line, " ")
		if name = `"` + name + `"`; i >= len(all)-len(members) {
			name = members[i-len(all)+len(members)]
		}
		if m.columns = append(m.columns, name); strings.ContainsAny(kind, "[ ") && !strings.HasPrefix(kind, "DECIMAL") || strings.HasPrefix(kind, "STRUCT") {
			continue
		}
		texts, _ := fetch(t, db, fmt.Sprintf("SELECT hex(x::TEXT) FROM (SELECT DISTINCT %s AS x FROM '%s') WHERE x IS NOT NULL ORDER BY hash(x) LIMIT 40", name, file))
		for text := range strings.SplitSeq(texts, "; ") {
			if texts != "" {
				m.constants[name] = append(m.constants[name], fmt.Sprintf("decode(unhex('%s'))::%s", text, kind))
			}
		}
		if texts != "" {
			m.scalars = append(m.scalars, name)
		}
	}
	return m
}

func pick[T any](m *queryMaker, items ...T) T { return items[m.IntN(len(items))] }

func (m *queryMaker) condition(depth int) string {
	column := pick(m, m.scalars...)
	constant := func() string { return pick(m, m.constants[column]...) }
	switch m.IntN(5 + 3*depth) {
	case 0:
		return pick(m, m.columns...) + pick(m, " IS NULL", " IS NOT NULL")
	case 1:
		return fmt.Sprintf("%s IN (%s, %s)", column, constant(), constant())
	case 2, 3, 4:
		return column + pick(m, " = ", " = ", " <> ", " < ", " <= ", " > ", " >= ") + constant()
	}
	return "(" + m.condition(depth-1) + pick(m, " AND ", " AND ", " OR ") + m.condition(depth-1) + ")"
}

// query has a %s for the file.
func (m *queryMaker) query() string {
	return fmt.Sprintf("SELECT count(*), sum(hash(%s, %s)), first(%[1]s) FROM '%%s' WHERE %[3]s", pick(m, m.columns...), pick(m, m.columns...), m.condition(2))
}

func inSplits(file string) string { return "read('" + file + "', split_size => 1)" }

func TestTheSameRowsAsParquet(t *testing.T) {
	db, plain := open(t, "testdata?cache=off"), open(t, "testdata?cache=off&pushdown=off")
	all, _ := fetch(t, plain, "FROM 'rows.parquet'")
	types, _ := fetch(t, plain, "DESCRIBE 'rows.parquet'")
	for _, file := range fixtures {
		if got, _ := fetch(t, db, "DESCRIBE '"+file+"'"); got != types {
			t.Errorf("%s has the columns %s, want %s", file, got, types)
		}
		if got, _ := fetch(t, db, "FROM '"+file+"'"); got != all {
			t.Errorf("%s has other rows", file)
		}
		if got, stats := fetch(t, db, "FROM "+inSplits(file)); got != all || stats.RowGroupsRead < 15 {
			t.Errorf("%s has other rows in its %d splits", file, stats.RowGroupsRead)
		}
	}
	m := newQueryMaker(t, plain, "rows.parquet", `"inner".n`, `"inner".tag`)
	skipped := 0
	for range 400 {
		query := m.query()
		want, _ := fetch(t, plain, fmt.Sprintf(query, "rows.parquet"))
		for _, file := range fixtures {
			got, stats := fetch(t, pick(m, db, db, db, plain), fmt.Sprintf(query, file))
			if got != want {
				t.Fatalf("%s\n got %s\nwant %s", fmt.Sprintf(query, file), got, want)
			} else if stats.RowsScanned < 1500 {
				skipped++
			}
			split := strings.Replace(fmt.Sprintf(query, file), "'"+file+"'", inSplits(file), 1)
			if got, _ := fetch(t, pick(m, db, plain), split); got != want {
				t.Fatalf("%s\n got %s\nwant %s", split, got, want)
			}
		}
	}
	if skipped < 400 {
		t.Errorf("only %d of 1200 queries skipped rows", skipped)
	}
}

func TestSkippingChangesNoTop(t *testing.T) {
	db, plain := open(t, "testdata?cache=off&threads=1"), open(t, "testdata?cache=off&pushdown=off")
	skipped := 0
	for _, column := range newQueryMaker(t, plain, "rows.parquet").scalars {
		for _, order := range []string{"", "DESC", "NULLS FIRST", "DESC NULLS FIRST"} {
			query := "SELECT hash(t) FROM %s t ORDER BY " + column + " " + order + ", 1 LIMIT 3"
			want, _ := fetch(t, plain, fmt.Sprintf(query, "'rows.parquet'"))
			got, stats := fetch(t, db, fmt.Sprintf(query, inSplits(fixtures[0])))
			if got != want {
				t.Errorf("%s\n got %s\nwant %s", query, got, want)
			} else if stats.RowsScanned < 1500 {
				skipped++
			}
		}
	}
	if skipped == 0 {
		t.Error("no query skipped rows")
	}
}

// The corpus has Java's indexes and bloom filters, and blocks so small that runs span them.
func TestSkippingInTheCorpus(t *testing.T) {
	db, plain := open(t, corpusFolder(t)+"?cache=off"), open(t, corpusFolder(t)+"?cache=off&pushdown=off")
	for _, answer := range corpusAnswers(t) {
		if answer.Rows == 0 || answer.Rows > 100_000 {
			continue
		}
		whole, _ := fetch(t, plain, "FROM '"+answer.File+"'")
		if got, _ := fetch(t, db, "FROM "+inSplits(answer.File)); got != whole {
			t.Errorf("%s has other rows in splits", answer.File)
		}
		m := newQueryMaker(t, plain, answer.File)
		for range 40 {
			query := fmt.Sprintf(m.query(), answer.File)
			want, _ := fetch(t, plain, query)
			if got, _ := fetch(t, db, query); got != want {
				t.Fatalf("%s\n got %s\nwant %s", query, got, want)
			}
		}
	}
}

func TestWhatEachIndexSkips(t *testing.T) {
	db := sql.OpenDB(must(driver.NewConnector(driver.Config{Location: "mem://lake", Mounts: map[string]fs.FS{"mem://lake": os.DirFS("testdata")}})))
	defer db.Close()
	for query, want := range map[string]string{
		"SELECT max(name) IS NULL FROM 'zlib.orc' WHERE id > 5000":              "0 of 3 stripes, 0 rows",
		"SELECT max(name) IS NULL FROM 'zlib.orc' WHERE id BETWEEN 590 AND 610": "1 of 3 stripes, 200 rows",
		"SELECT max(name) IS NULL FROM 'lz4.orc' WHERE id IN (5, 1405)":         "1 of 1 stripes, 200 rows",
		"SELECT count(*) FROM 'lz4.orc' WHERE id >= 250":                        "1 of 1 stripes, 100 rows",
		"SELECT count(*) FROM 'zlib.orc'":                                       "0 of 3 stripes, 0 rows",
	} {
		_, s := fetch(t, db, query)
		if got := fmt.Sprintf("%d of %d stripes, %d rows", s.RowGroupsRead, s.RowGroupsTotal, s.RowsScanned); got != want {
			t.Errorf("%s read %s, want %s", query, got, want)
		}
	}
	const absent = "SELECT id FROM '%s' WHERE name = 'name 0700 is not there'"
	_, bounds := fetch(t, db, fmt.Sprintf(absent, "lz4.orc"))
	if _, blooms := fetch(t, db, fmt.Sprintf(absent, "zlib.orc")); blooms.RowsScanned*3 > bounds.RowsScanned || bounds.RowsScanned == 0 {
		t.Errorf("bloom filters left %d of the %d rows that bounds leave", blooms.RowsScanned, bounds.RowsScanned)
	}
}
