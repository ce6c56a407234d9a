package formats_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lakesql/lakesql/sqlerr"
)

// settle waits until files that were just written have versions, and so can be cached.
func settle() { time.Sleep(100 * time.Millisecond) }

func TestSurprisesAfterFiveMillionRows(t *testing.T) {
	needsLargeFiles(t)
	const before, after = 5_000_000, 100_000 // so many follow that the sample of the tail misses the surprise
	row := "17,abc,,x\n"
	l := newLake(t, "cache=off", files{
		"a.csv": "n,s,rare,e\n" + strings.Repeat(row, before) + "1.5,\"a,b\",42,caf\xe9\n" + strings.Repeat(row, after),
	})
	l.wantTypes("a", "n BIGINT, s VARCHAR, rare NULL, e VARCHAR")
	l.want("SELECT min(n), count(*) FROM a", fmt.Sprint("1.5|", before+after+1))
	l.want("SELECT s, rare + 1, e FROM a WHERE s <> 'abc'", "a,b|43|café")
}

func TestNothingHidesAMisfit(t *testing.T) {
	needsLargeFiles(t)
	filler := strings.Repeat("x", 400)
	row := "1,2026-04-29,," + filler + "\n"
	cold := newLake(t, "cache=off", files{
		"a.csv": "n,d,rare,s\n" + strings.Repeat(row, 70_000) + "1.5,soon,7,odd\n" + strings.Repeat(row, 20_000) + "2,2026-04-30,,last\n",
	})
	settle()
	warm := openLake(t, cold.dir, "")
	for range 2 {
		for _, l := range []*lake{warm, cold} {
			l.want("SELECT count(*) FROM a WHERE n = 1.5", "1")
			l.want("SELECT count(*) FROM a WHERE n > 1 AND n < 2", "1")
			l.want("SELECT count(*) FROM a WHERE n IN (1.5, 2.5)", "1")
			l.want("SELECT count(*) FROM a WHERE d = 'soon'", "1")
			l.want("SELECT count(*) FROM a WHERE rare = 7", "1")
			l.want("SELECT count(*) FROM a WHERE rare IS NOT NULL", "1")
			l.want("SELECT sum(rare), count(rare), max(rare + 1) FROM a", "7|1|8")
			l.want("SELECT n::VARCHAR, d FROM a WHERE s = 'last'", "2.0|2026-04-30")
			l.want("SELECT n::VARCHAR FROM a LIMIT 1", "1")
			l.wantError("SELECT n FROM a", sqlerr.Changed, "a.csv, line 70002, column 1", `"1.5" in column "n"`, "sample_size => -1")
		}
	}
	if rows, err := cold.query("SELECT * EXCLUDE (s) FROM a"); err != nil || !strings.Contains(rows, ";1.5|soon|7;") {
		t.Errorf("a dump with a column that the sample left empty gave %.80q, %v", rows, err)
	}
	cold.want("SELECT n FROM read('a.csv', sample_size => -1)", strings.Repeat("1;", 70_000)+"1.5;"+strings.Repeat("1;", 20_000)+"2")
}

func TestKeysOutsideTheSample(t *testing.T) {
	needsLargeFiles(t)
	row := `{"id":1,"http":{"status":200,"path":"/"},"v":1,"rare":null,"pad":"` + strings.Repeat("x", 400) + `"}` + "\n"
	odd := `{"id":2,"http":{"status":500,"retry":true},"v":"one","late":7,"rare":[4,5]}` + "\n"
	l := newLake(t, "", files{
		"a.jsonl":      strings.Repeat(row, 60_000) + odd + strings.Repeat(row, 20_000) + `{"id":3,"last":"yes"}`,
		"small/1.json": strings.Repeat(row, 5000) + `{"last":"yes"}`,
	})
	settle()
	l.want(`SELECT "last" FROM small WHERE "last" IS NOT NULL`, "yes")
	l.want(`SELECT "last" FROM a WHERE id = 3`, "yes")
	l.want("SELECT sum(late) FROM a", "7")
	l.want("SELECT unnest(rare) FROM a", "4;5")
	l.want("SELECT count(http.retry) FROM a", "1")
	l.want("SELECT v FROM a WHERE id = 2", `"one"`)
	l.want("SELECT http FROM a WHERE id = 3", "<null>")
	l.want("SELECT http FROM a WHERE id = 2", `{"status":500,"path":null,"retry":true}`)
	l.want(`SELECT id, "last" FROM a WHERE id = 3`, "3|yes")
	l.want("SELECT * EXCLUDE (http, v, pad) FROM a WHERE id = 3 LIMIT 2", "3|<null>|<null>|yes")
	l.want("SELECT to_json(a) LIKE '%late%' FROM a WHERE id = 3", "true")
	l.want("SELECT id, http.status FROM a", strings.Repeat("1|200;", 60_000)+"2|500;"+strings.Repeat("1|200;", 20_000)+"3|<null>")
	l.wantError("SELECT * EXCLUDE (http, v, pad) FROM a LIMIT 1000000", sqlerr.Changed, "a.jsonl, line 60001", `"late"`, "sample_size")
	l.wantError("SELECT nowhere FROM a", sqlerr.UnknownColumn, "nowhere")
}

func TestAKeyThatOnlyAnotherFilesSampleHas(t *testing.T) {
	row := `{"id":1,"pad":"` + strings.Repeat("x", 400) + `"}` + "\n"
	l := newLake(t, "cache=off", files{
		"a.jsonl": strings.Repeat(row, 70_000) + `{"k":5}` + "\n" + strings.Repeat(row, 20_000), "b.jsonl": `{"k":1}`, "c.csv": "k\n2\n",
	})
	l.want("SELECT sum(k) FROM '*.jsonl'", "6")
	l.want("SELECT sum(k) FROM read(['a.jsonl', 'c.csv'])", "7")
}

func TestFilesShareOneSchema(t *testing.T) {
	many := files{"many/zz.csv": "n\nlast\n"}
	for i := range 70 {
		many[fmt.Sprintf("many/%02d.csv", i)] = fmt.Sprintf("n\n%d\n", i)
	}
	newLake(t, "", many).want("SELECT n FROM many LIMIT 2 OFFSET 69", "69;last")

	l := newLake(t, "", files{
		"h/0.csv": "n,d,s\n", "h/1.csv": "n,d,s\n1,2026-04-29,x\n", "h/2.csv": "n,d,s\n,,\n", "h/3.csv": "", "h/4.csv": "n,d,s",
		"w/1.csv": "n,zip,d\n1,12345,01/02/2026\n", "w/2.csv": "ZIP,n,d\n01234,2.5,13/02/2026\n",
		"locale/de.csv": "n;s\n1,5;x\n", "locale/us.csv": "n,s\n2.5,y\n",
		"mixed/a.csv": "id,v,only\n1,007,x\n", "mixed/b.jsonl": `{"v":8,"id":2.5}`, "mixed/c.tsv": "id\tv\n3\ttrue\n", "mixed/README": "Notes, about\nthe data\n",
		"j/1.json": `{"v":1,"o":{"a":1},"l":[]}`, "j/2.json": `{"v":{"x": [1, "a b"]},"o":{"b":"x"},"l":[1.5]}`, "j/3.json": "",
	})
	l.wantTypes("h", "n BIGINT, d DATE, s VARCHAR")
	l.want("SELECT n, zip, month(d) FROM w", "1|12345|2;2.5|01234|2")
	l.want("SELECT sum(n) FROM locale", "4")
	l.want("SELECT * FROM mixed", "1|007|x;2.5|8|<null>;3|true|<null>")
	l.wantWarning("README")
	l.wantTypes("j", "v JSON, o STRUCT(a BIGINT, b VARCHAR), l DOUBLE[]")
	l.want("SELECT * FROM j", `1|{"a":1,"b":null}|[];{"x":[1,"a b"]}|{"a":null,"b":"x"}|[1.5]`)
}
