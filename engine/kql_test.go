package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lakesql/lakesql/internal/kvirtest"
	"github.com/lakesql/lakesql/sqlerr"
)

var logEvents = []string{
	`{"_auto":{"ts":1000},"id":1,"level":"INFO","message":"took 12 ms","http":{"status":200,"token":"secret"},"v":1,"gone":null}`,
	`{"id":2,"level":"ERROR","message":"timed out","http":{"status":503},"tags":["db","eu"],"v":2.5,"owner":"secret"}`,
	`{"_auto":{"ts":3000},"id":3,"level":null,"http":{},"ok":true,"v":"2026-03-14"}`,
}

// logLake has the events as the tables stream and lines.
func logLake(t *testing.T, events ...string) folder {
	f := folder(t.TempDir())
	f.put("stream.clp.zst", kvirtest.Zstd(kvirtest.Stream(events...)))
	f.put("lines.jsonl.zst", kvirtest.Zstd([]byte(strings.Join(events, "\n"))))
	settle()
	return f
}

func TestStreamsAsTables(t *testing.T) {
	f := logLake(t, logEvents...)
	f.put("nameless", kvirtest.Zstd(kvirtest.Stream(logEvents...)))
	f.put("several/a.clp", kvirtest.Stream(`{"n":1,"o":{},"s":{"a":1},"l":[[],1],"i":[],"f":[0.5,null],"b":[true,false]}`))
	f.put("several/b.clp", kvirtest.Stream(`{"n":"x y","o":{"k":1},"s":{"b":true},"l":["a"],"i":[9007199254740993]}`))
	f.put("several/c.clp", nil)
	server := httptest.NewServer(http.FileServer(http.Dir(f)))
	defer server.Close()
	v := openSite(t, f, "", "CREATE TABLE declared (ID INT, v VARCHAR, tags VARCHAR[], http STRUCT(status DOUBLE), _auto MAP(VARCHAR, INT)) LOCATION 'stream.clp.zst'").admin
	for sql, want := range map[string]string{
		"DESCRIBE stream": "id BIGINT; level VARCHAR; message VARCHAR; http STRUCT(status BIGINT, token VARCHAR); " +
			"v JSON; gone VARCHAR; tags VARCHAR[]; owner VARCHAR; ok BOOLEAN; _auto STRUCT(ts BIGINT)",
		"SELECT _auto.ts, http IS NULL, http.status, v, tags[2] FROM stream":                    `1000 false 200 1 NULL; NULL false 503 2.5 eu; 3000 false NULL "2026-03-14" NULL`,
		"SELECT id FROM 'nameless' WHERE message LIKE '%out' AND http.status > 200":             "2",
		"SELECT id FROM '" + server.URL + "/stream.clp.zst' WHERE kql('tags: db')":              "2",
		"SELECT typeof(l), typeof(i), typeof(f), typeof(b) FROM several LIMIT 1":                "JSON[] BIGINT[] DOUBLE[] BOOLEAN[]",
		"SELECT l[-1], i, f, b FROM several":                                                    `1 [] [0.5, NULL] [true, false]; "a" [9007199254740993] NULL NULL`,
		"SELECT count(*) FROM stream":                                                           "3",
		"SELECT n, o IS NULL, o.k, s.a, s.b FROM several":                                       `1 false NULL 1 NULL; "x y" false 1 NULL true`,
		"SELECT id, v, tags[1], http.status, _auto['ts'] FROM declared":                         "1 1 NULL 200.0 1000; 2 2.5 db 503.0 NULL; 3 2026-03-14 NULL NULL 3000",
		"SELECT ID FROM declared WHERE kql('secret OR ID: 3')":                                  "3",
		"SELECT id, v FROM read('stream.clp.zst', types => {v: 'DOUBLE'}, on_error => 'skip')":  "1 1.0; 2 2.5",
		"SELECT count(*) FROM read('stream.clp.zst', types => {v: 'DATE'}, on_error => 'skip')": "1",
		"SELECT line, raw->>'id', parsed, error LIKE '%2.5\" in column \"v\" cannot be read as INTEGER' FROM sample('stream.clp.zst', columns => {v: 'INT'}, rows => 2)": `1 1 {"v":1} NULL; 2 2 NULL true`,
	} {
		v.sees(sql, want)
	}
	v.fails(sqlerr.BadData, "SELECT v FROM read('stream.clp.zst', types => {v: 'BIGINT'})", "SELECT level.x FROM read('stream.clp.zst', types => {level: 'STRUCT(x INT)'})",
		"FROM read('lines.jsonl.zst', format => 'kvir')")
	v.fails(sqlerr.Invalid, "FROM read('stream.clp.zst', delimiter => ',')")
}

func TestSearchSeesOnlyWhatIsInScope(t *testing.T) {
	for _, table := range []string{"stream", "lines"} {
		s := openSite(t, logLake(t, logEvents...), "", strings.ReplaceAll(`CREATE USER ann; CREATE USER bob; GRANT SELECT (id, level) ON $T TO ann;
			CREATE VIEW open AS SELECT id, level AS severity, level AS twice, http.status AS status FROM $T;
			GRANT SELECT ON $T TO bob; CREATE POLICY known ON $T TO bob USING (kql('level: *')); CREATE POLICY every ON $T TO ann USING (true)`, "$T", table))
		for sql, want := range map[string]string{
			"SELECT id FROM $T WHERE kql('secret')":                                                               "1; 2",
			"SELECT id FROM open WHERE kql('secret OR owner: * OR level: *')":                                     "",
			"SELECT id FROM open WHERE kql('severity: null OR twice: INFO AND NOT status > 200')":                 "1",
			"SELECT id FROM open WHERE kql('severity: null')":                                                     "3",
			"SELECT id FROM (SELECT * EXCLUDE (owner) FROM $T) WHERE kql('secret')":                               "1",
			"SELECT id FROM (SELECT * REPLACE ('x' AS owner, {'status': 1} AS http) FROM $T) WHERE kql('secret')": "",
			"SELECT id FROM $T WHERE kql('*" + table + "*')":                                                      "",
			"SELECT id FROM $T WHERE kql('_file: *" + table + "* AND 503')":                                       "2",
			"SELECT n FROM range(5) r(n) LEFT JOIN $T ON id = n WHERE kql('NOT level: *') ORDER BY n":             "0; 4",
			"SELECT n FROM range(5) r(n) WHERE EXISTS (FROM $T WHERE id = n AND kql('gone: null'))":               "1",
			"SELECT level FROM $T GROUP BY level HAVING kql('level: E*')":                                         "ERROR",
			"SELECT kql('gone: *') AS k, count(*) FROM $T GROUP BY k ORDER BY k":                                  "false 2; true 1",
			"SELECT count(DISTINCT id) FILTER (kql('gone: *')) FROM $T GROUP BY ROLLUP (ok) ORDER BY 1":           "0; 1; 1",
			"SELECT id, e FROM $T, unnest([7, 8]) u(e) WHERE kql('gone: * AND e: 8')":                             "1 8",
		} {
			s.admin.sees(strings.ReplaceAll(sql, "$T", table), want)
		}
		s.as("ann").sees("SELECT id FROM "+table+" WHERE kql('secret OR owner: * OR *.status > 0 OR @ts: * OR ERROR')", "2")
		s.as("ann").sees("SELECT count(*) FROM "+table+" WHERE kql('NOT owner: *')", "3")
		s.as("bob").sees("SELECT id FROM "+table+" WHERE kql('NOT tags: *')", "1; 3")
	}
}

func TestSearchCallsThatAreRefused(t *testing.T) {
	db := open(t, string(logLake(t, logEvents...)))
	for call, want := range map[string]string{
		"kql('a: 1 b')":                   `KQL, at position 6, near "b": expected AND or OR`,
		"kql(level)":                      "must be a constant",
		"kql(NULL)":                       "must be a string",
		"kql('a', true)":                  "its form is kql('query' [, ignore_case => true])",
		"kql('a', ignore_case => 'yes')":  "true or false",
		"kql('a') OVER () AND count(*)>0": "wrong arguments",
	} {
		expectError(t, db, "FROM stream WHERE "+call, want)
	}
	expectError(t, db, "SELECT kql('a')", "there is none here")
}

// The files are past what inference reads of a compressed one, and their last event is like no other.
func TestSearchPastTheSample(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a file that is larger than the sample")
	}
	filler := `{"id":0,"n":1,"o":{"k":1},"l":[2],"pad":"` + strings.Repeat("x", 1<<20) + `"}`
	f := logLake(t, append(slices.Repeat([]string{filler}, 34), `{"id":1,"n":"late","o":{"deep":"inside"},"l":[true],"rare":"secret"}`)...)
	server := httptest.NewServer(http.FileServer(http.Dir(f)))
	defer server.Close()
	remote := open(t, "?threads=2") // the second thread fetches and decompresses
	expect(t, remote, "SELECT id FROM read(?) WHERE kql('n: late')", "1", server.URL+"/stream.clp.zst")
	expect(t, remote, "SELECT id FROM read(?) WHERE n = 1 LIMIT 1 OFFSET 9", "0", server.URL+"/stream.clp.zst")
	for _, table := range []string{"stream", "lines"} {
		s := openSite(t, f, "", "CREATE USER ann; GRANT SELECT (id, n, o, l, pad) ON "+table+" TO ann")
		for _, sql := range []string{
			"SELECT id FROM $T WHERE kql('rare: *')", "SELECT id FROM $T WHERE kql('secret')", "SELECT id FROM $T WHERE kql('n: late AND o.deep: inside')",
			"SELECT id FROM (SELECT DISTINCT id, n FROM $T) WHERE kql('n: late')", "SELECT id FROM $T WHERE o.deep IS NOT NULL",
			"SELECT id FROM $T WHERE l[1]::VARCHAR = 'true'", "CREATE VIEW v AS SELECT id FROM $T WHERE kql('rare: *'); FROM v",
			"CREATE OR REPLACE MATERIALIZED VIEW m AS SELECT count(*) FROM $T WHERE kql('rare: *'); FROM m",
			"SELECT max(id) FROM (FROM $T WHERE n IS NOT NULL)",
		} {
			s.admin.sees(strings.ReplaceAll(sql, "$T", table), "1")
		}
		s.as("ann").sees("SELECT id FROM "+table+" WHERE kql('secret OR rare: *')", "")
		s.admin.sees("SELECT id FROM (SELECT id, n, o, l, pad FROM "+table+") WHERE kql('secret')", "")
	}
}

func TestSearchFeedsThePruner(t *testing.T) {
	f := lakeOfHours(t, 4)
	for _, day := range []string{"2026-03-01", "2026-03-02"} {
		f.put("logs/day="+day+"/a.clp", kvirtest.Stream(logEvents...))
	}
	settle()
	db := open(t, string(f)+"?cache=off")
	for query, c := range map[string]struct {
		want  string
		files int64
	}{
		`events WHERE kql('ts >= timestamp("2026-03-01T03:30:00Z") AND NOT host: h0')`: {"20", 1},
		`events WHERE kql('ms > 59.5 OR host: x*1')`:                                   {"0", 0},
		`events WHERE kql('NOT ms <= 59') OR host = 'x'`:                               {"0", 0},
		`logs WHERE kql('day: 2026-03-02 AND (level: null OR tags: db)')`:              {"2", 1},
		`logs WHERE kql('day: *-01 AND secret')`:                                       {"2", 1},
	} {
		if stats := expect(t, db, "SELECT count(*) FROM "+query, c.want); stats.FilesRead != c.files {
			t.Errorf("%s read %d files, not %d", query, stats.FilesRead, c.files)
		}
	}
}

func TestSearchesAreCachedApart(t *testing.T) {
	f := folder(t.TempDir())
	put := func(name string) { f.put("logs/"+name+".clp", kvirtest.Stream(logEvents...)); settle() }
	put("a")
	put("b")
	db := open(t, f.stateful())
	const count = "SELECT count(*) FROM logs WHERE kql(?, ignore_case => ?)"
	expectWork(t, db, count, "2", "miss 2", "level: ERROR", false)
	expectWork(t, db, count, "2", "hit 0", `"level" : ("ERROR")`, false)
	expectWork(t, db, count, "0", "miss 2", "level: error", false)
	expectWork(t, db, count, "2", "miss 2", "level: error", true)
	put("c")
	expectWork(t, db, count, "3", "partial 1", "level: ERROR", false)
	run(t, db, "CREATE MATERIALIZED VIEW nulls AS SELECT id, count(*) AS n FROM logs WHERE kql('level: null') GROUP BY id; CREATE SKIPPING INDEX ON logs (id MINMAX)")
	put("d")
	expectWork(t, db, "SELECT id, count(*) FROM logs WHERE kql('level: null') GROUP BY id", "3 4", "miss nulls 1")
	expectWork(t, db, "SELECT id, count(*) FROM logs WHERE kql('level: *') AND id < 3 GROUP BY id", "1 4; 2 4", "miss 4")

	whole := kvirtest.Stream(logEvents...)
	f.put("logs/e.clp", whole[:len(whole)-3])
	settle()
	for i := range 3 {
		if i == 2 {
			put("f")
		}
		_, stats, err := fetch(t.Context(), db, "SELECT id, count(*) FROM logs WHERE kql('level: null') GROUP BY id", nil)
		if err != nil || len(stats.Warnings) != 1 || !strings.Contains(stats.Warnings[0], "e.clp: the stream is cut short, or still being written") {
			t.Errorf("with the cache %s: %v, %q", stats.Cache, err, stats.Warnings)
		}
	}
}

func TestOnlyAScanCanWarnOfALongStream(t *testing.T) {
	f := folder(t.TempDir())
	long := kvirtest.Stream(slices.Repeat([]string{`{"pad":"` + strings.Repeat("x", 1<<20) + `"}`}, 34)...)
	f.put("logs/cut.clp.zst", kvirtest.Zstd(long[:len(long)-2]))
	db := open(t, string(f))
	for i := range 2 {
		f.put(fmt.Sprintf("logs/%d.clp", i), kvirtest.Stream(`{"pad":"x"}`))
		settle()
		if stats := expect(t, db, "SELECT count(pad) FROM logs", fmt.Sprint(34+i)); len(stats.Warnings) != 1 || stats.FilesRead != 2 {
			t.Errorf("run %d read %d files, and warned of %q", i, stats.FilesRead, stats.Warnings)
		}
	}
}

func TestStreamThatGrowsWhileItIsRead(t *testing.T) {
	var encoder kvirtest.Encoder
	stream := encoder.AppendPreamble(nil)
	for id := 1; len(stream) < 3<<20; id++ {
		stream = encoder.AppendEvent(stream, fmt.Sprintf(`{"id":%d,"message":"event %[1]d of many"}`, id))
	}
	for name, data := range map[string][]byte{"live.clp": stream, "live": kvirtest.Zstd(stream)} {
		f := folder(t.TempDir())
		written := len(data) * 2 / 3
		f.put(name, data[:written])
		file, done := must(os.OpenFile(f.path(name), os.O_APPEND|os.O_WRONLY, 0)), make(chan struct{})
		var writer sync.WaitGroup
		writer.Go(func() {
			for ; written < len(data)-1; written++ {
				select {
				case <-done:
					return
				default:
					must(file.Write(data[written : written+1]))
				}
			}
		})
		db := open(t, string(f)+"?threads=2")
		for range 5 {
			stats := expect(t, db, "SELECT count(*) > 9000, count(*) = max(id) FROM '"+name+"' WHERE kql('message: *many')", "true true")
			if len(stats.Warnings) != 1 || !strings.Contains(stats.Warnings[0], "still being written") {
				t.Errorf("%s: %q", name, stats.Warnings)
			}
		}
		close(done)
		writer.Wait()
		must(0, file.Close())
	}
}
