package conformance_test

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/internal/kvirtest"
	"github.com/lakesql/lakesql/sqlerr"
)

// limitProbe runs statements in a process that has caps on its memory and time.
type limitProbe struct {
	*testing.T
	db   *sql.DB
	lake string
}

func (p limitProbe) put(name string, data []byte) string {
	put(filepath.Join(p.lake, name), data)
	return "'" + name + "'"
}

func (p limitProbe) gives(want, query string, args ...any) {
	p.Helper()
	if got, err := fetch(p.Context(), p.db, -1, query, args...); err != nil || strings.Join(got, "; ") != want {
		p.Errorf("%.100s: got %.100q, %.300v; want %q", query, got, err, want)
	}
}

func (p limitProbe) fails(code sqlerr.Code, mention, query string, args ...any) {
	p.Helper()
	if got, err := fetch(p.Context(), p.db, -1, query, args...); !sqlerr.Is(err, code) || !strings.Contains(err.Error(), mention) {
		p.Errorf("%.100s: got %.100q, %.300v; want the code %s and %q", query, got, err, code, mention)
	}
}

func (p limitProbe) refuses(limit, query string, args ...any) {
	p.Helper()
	p.fails(sqlerr.Limit, limit, query, args...)
}

// timesOut wants a statement to heed its timeout. Left alone, it would run for many times the cap.
func (p limitProbe) timesOut(query string) {
	p.Helper()
	if _, err := fetch(p.Context(), p.db, -1, "SET timeout = '2s'; "+query); !errors.Is(err, context.DeadlineExceeded) {
		p.Errorf("%.100s: got %.300v", query, err)
	}
}

// beyondTheCap is a number of MiB that no process under the cap can hold.
const beyondTheCap = 2000

var limitProbes = map[string]func(p limitProbe){
	"SQL text": func(p limitProbe) {
		longest := "SELECT length('" + strings.Repeat("x", 16<<20-len("SELECT length('') n")) + "') n"
		p.gives("16777197", longest)
		p.refuses("16 MiB", longest+" ")
	},
	"SQL nesting": func(p limitProbe) {
		p.gives("1", "SELECT "+nested(60, "abs(", "1", ")"))
		p.gives("1", nested(60, "FROM (", "SELECT 1", ")"))
		for _, depth := range []int{61, 500_000} {
			p.refuses("60 levels", "SELECT "+nested(depth, "abs(", "1", ")"))
			p.refuses("60 levels", "SELECT "+nested(depth, "NOT ", "true", ""))
			p.refuses("60 levels", "SELECT "+nested(depth, "CASE WHEN true THEN ", "1", " END"))
			p.refuses("60 levels", nested(depth, "FROM (", "SELECT 1", ")"))
		}
	},
	"SQL lists": func(p limitProbe) {
		const count = "SELECT count(*) FROM range(10) r(i) WHERE "
		p.gives("10", count+"i IN ("+numbered(100_000, "#", ",")+")")
		p.gives("10", count+numbered(20_000, "i = #", " OR "))
		p.gives("1", count+numbered(20_000, "i <> # + 1", " AND "))
		p.gives("5000", "SELECT count(*) FROM ("+numbered(5000, "SELECT #", " UNION ")+")")
	},
	"nesting in data": func(p limitProbe) {
		event := func(depth int) string { return nested(depth, `{"a":`, "1", "}") }
		p.gives("1", "SELECT count(a) FROM "+p.put("fits.json", []byte(event(256))))
		// To JSON's reader this is a bad record, which on_error can skip.
		p.fails(sqlerr.BadData, "256 levels", "FROM "+p.put("over.json", []byte(event(257))))
		p.fails(sqlerr.BadData, "256 levels", "FROM "+p.put("deep.json", inflating(`{"a":`, "[", 30, "")))
		p.refuses("256 levels", "FROM "+p.put("deep.xml", inflating("", "<a>", 30, "")))
		p.refuses("256 levels", "FROM "+p.put("deep.clp", kvirtest.Stream(event(1000))))
		p.gives("", "FROM "+p.put("fits.parquet", emptyParquet(255, 1)))
		p.refuses("256 levels", "FROM "+p.put("deep.parquet", emptyParquet(100_000, 1)))
		p.gives("", "FROM "+p.put("fits.orc", emptyORC(255, 1)))
		p.refuses("256 levels", "FROM "+p.put("deep.orc", emptyORC(10_000, 1)))
		p.refuses("256 levels", "FROM "+p.put("deep.avro", avroFile(nested(300, `{"type":"array","items":`, `"int"`, "}"), "null", []byte{0})))
	},
	"record of text": func(p limitProbe) {
		p.gives("66060288", "SELECT length(s) FROM "+p.put("fits.csv", inflating("n,s\n1,", "x", 63, "\n")))
		p.refuses("64 MiB", "FROM "+p.put("long.csv", inflating("n,s\n1,", "x", beyondTheCap, "\n")))
		p.refuses("64 MiB", "FROM "+p.put("long.json", inflating(`{"s":"`, "x", beyondTheCap, `"}`)))
		p.refuses("64 MiB", "FROM read('long.csv', format => 'text')")
		p.refuses("64 MiB", "FROM read('long.csv', format => 'regex', pattern => '(?P<all>.*)')")
	},
	"record of a slower text": func(p limitProbe) {
		p.refuses("64 MiB", "FROM "+p.put("long.lp", inflating(`m s="`, "x", beyondTheCap, `" 1`)))
		p.refuses("64 MiB", "FROM read('long.lp', format => 'javascript', script => 'line => ({line})')")
		p.refuses("64 MiB", "FROM "+p.put("long.xml", inflating("<all><row><s>", "x", beyondTheCap, "</s></row></all>")))
	},
	"binary record": func(p limitProbe) {
		p.gives("66060288", "SELECT octet_length(c0) FROM "+p.put("fits.parquet", parquetWithValue(63)))
		p.refuses("64 MiB", "FROM "+p.put("long.parquet", parquetWithValue(65)))
		p.refuses("64 MiB", "FROM "+p.put("long.avro", avroWithValue(65)))
		p.refuses("64 MiB", "FROM "+p.put("long.clp", kvirWithValue(beyondTheCap)))
		length := string(binary.BigEndian.AppendUint32(nil, beyondTheCap<<20))
		p.refuses("64 MiB", "FROM read("+p.put("long.pb", inflating(length, "x", beyondTheCap, ""))+", format => 'protobuf', framing => 'length32', schema_file => "+
			p.put("m.proto", []byte(`syntax = "proto3"; message M { string s = 1; }`))+")")
		p.refuses("64 MiB", "FROM read("+p.put("long.bin", inflating("\x0b\x00\x01"+length, "x", beyondTheCap, "\x00"))+", format => 'thrift', protocol => 'binary', schema_file => "+
			p.put("m.thrift", []byte("struct M { 1: string s }"))+")")
	},
	"computed value": func(p limitProbe) {
		p.gives("67108864", "SELECT length(repeat('x', 67108864))")
		p.refuses("64 MiB", "SELECT repeat('x', 67108865)")
		p.refuses("64 MiB", "SELECT lpad('x', 2000000000, 'y')")
		p.refuses("64 MiB", "SELECT replace(repeat('x', 100000), 'x', repeat('y', 100000))")
		p.refuses("64 MiB", "SELECT string_agg(repeat('x', 1000) || i) FROM range(70000) r(i)")
		p.refuses("64 MiB", "WITH RECURSIVE r(s) AS (SELECT 'x' UNION ALL SELECT s || s FROM r) SELECT max(length(s)) FROM r")
		p.fails(sqlerr.Invalid, "64 MiB", "SELECT ?", make([]byte, 64<<20+1))
	},
	"endless group": func(p limitProbe) {
		// A group doubles before its size is checked, so the cap must be some times the budget.
		p.db = must(sql.Open("lakesql", p.lake+"?memory=128MiB"))
		defer p.db.Close()
		p.fails(sqlerr.Memory, "option memory", "SELECT string_agg(repeat('x', 1000) || i) FROM range(3000000) r(i)")
		p.fails(sqlerr.Memory, "option memory", "SELECT len(list(i)) FROM range(1000000000) r(i)")
	},
	"footer": func(p limitProbe) {
		p.put("long.parquet", []byte("PAR1"))
		file := must(os.OpenFile(filepath.Join(p.lake, "long.parquet"), os.O_WRONLY, 0))
		must(file.WriteAt(append(binary.LittleEndian.AppendUint32(nil, beyondTheCap<<20), "PAR1"...), 4+beyondTheCap<<20)) // a hole, which takes no disk
		must(0, file.Close())
		p.refuses("256 MiB", "FROM 'long.parquet'")
		p.refuses("256 MiB", "FROM "+p.put("long.orc", orcWithFooter(beyondTheCap)))
	},
	"page": func(p limitProbe) {
		p.refuses("256 MiB", "FROM "+p.put("over.parquet", parquetWithValue(256)))
		p.refuses("256 MiB", "FROM "+p.put("long.parquet", parquetWithValue(beyondTheCap)))
		p.refuses("256 MiB", "FROM "+p.put("long.avro", avroWithValue(beyondTheCap)))
	},
	"columns at the limit": func(p limitProbe) {
		for _, from := range wideTables(p, 20_000) {
			if rows, err := p.db.Query("FROM " + from); err != nil {
				p.Errorf("%.30s: %v", from, err)
			} else if columns := must(rows.Columns()); len(columns) != 20_000 || cmp.Or(rows.Close(), rows.Err()) != nil {
				p.Errorf("%.30s has %d columns: %v", from, len(columns), rows.Err())
			}
		}
	},
	"columns past the limit": func(p limitProbe) {
		for _, columns := range []int{20_001, 60_000} {
			for _, from := range wideTables(p, columns) {
				p.refuses("20000", "FROM "+from)
			}
		}
		p.refuses("20000", "FROM "+p.put("commas.csv", inflating("", "a,", 60, "\n")))
	},
	"xz dictionary": func(p limitProbe) {
		p.fails(sqlerr.Memory, "option memory", "FROM "+p.put("t.csv", xzWithHugeSecondDictionary()))
	},
	"one frame for many rows": func(p limitProbe) {
		p.gives("90000000000 44999850000", "SELECT sum(len(l)), sum(l[i + 1]) FROM (SELECT i, list(i) OVER (ORDER BY i "+
			"ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) AS l FROM range(300000) r(i))")
		p.gives("90000000000", "SELECT sum(len(l)) FROM (SELECT list(i) OVER () AS l FROM range(300000) r(i))")
		p.gives("500000000000", "SELECT sum(strlen(s)) FROM (SELECT string_agg('x', '') OVER (PARTITION BY i % 2) AS s FROM range(1000000) r(i))")
	},
	"filters pushed into a long union": func(p limitProbe) {
		p.timesOut("FROM (" + numbered(3000, "SELECT i + # AS n FROM range(2) r(i)", " UNION ALL ") + ") WHERE n % 7 IN (" + numbered(20_000, "n + #", ",") + ")")
	},
	"a join with many keys": func(p limitProbe) {
		p.timesOut("FROM range(100000) a(i), range(100000) b(j) WHERE " + numbered(40_000, "i + # = j + #", " AND "))
	},
}

func wideTables(p limitProbe, columns int) []string {
	object := "{" + numbered(columns, `"c#":1`, ",") + "}"
	return []string{
		"(SELECT " + numbered(columns, "1 AS c#", ",") + ")",
		p.put("wide.csv", []byte(numbered(columns, "c#", ",")+"\n"+numbered(columns, "1", ",")+"\n")),
		p.put("wide.parquet", emptyParquet(0, columns)),
		p.put("wide.orc", emptyORC(0, columns)),
		p.put("wide.avro", avroFile(`{"type":"record","name":"r","fields":[`+numbered(columns, `{"name":"c#","type":"int"}`, ",")+"]}", "null", make([]byte, columns))),
		p.put("wide.json", []byte(object)),
	}
}

func TestLimitsUnderACap(t *testing.T) {
	for name, probe := range limitProbes {
		t.Run(name, func(t *testing.T) {
			if isChild, err := runInChild(t); err != nil {
				t.Error(err)
			} else if isChild {
				lake := t.TempDir()
				db := must(sql.Open("lakesql", lake+"?javascript=on&cache=off&memory=768MiB"))
				defer db.Close()
				applyCaps()
				probe(limitProbe{t, db, lake})
			}
		})
	}
}
