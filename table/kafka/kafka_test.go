package kafka_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lakesql/lakesql/driver"
	_ "github.com/lakesql/lakesql/driver/all"
	"github.com/lakesql/lakesql/internal/kafkatest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/stream/streamtest"
)

func ids(first, end int) []string { return streamtest.Numbered(`{"id": %d}`, first, end) }

func records(values ...string) (made []*kgo.Record) {
	for _, value := range values {
		made = append(made, &kgo.Record{Value: []byte(value)})
	}
	return made
}

func TestWaysToNameATopic(t *testing.T) {
	c := kafkatest.New(t, kfake.NumBrokers(3))
	url := c.Topic("Orders", 4, ids(0, 100)...)
	c.Topic("empty", 1)
	db := streamtest.Open(t, t.TempDir())
	db.Do("CREATE CONNECTION k LOCATION '%s'; CREATE TABLE plain LOCATION '%s'; CREATE TABLE declared (id DOUBLE, more DATE) LOCATION '%[2]s'", c.URL, url)
	for _, from := range []string{"'" + url + "'", "read('" + url + "', format => 'json')", "read_json('" + url + "')", "k.orders", "plain", "declared"} {
		db.Want("SELECT count(*), sum(id), count(DISTINCT _partition), max(_offset) FROM "+from, "100 4950 4 24")
	}
	db.Want("SELECT * FROM declared LIMIT 2", "0 NULL; 4 NULL")
	db.Want("SHOW TABLES FROM k", "Orders; empty")
	db.Want("SELECT count(*) FROM k.empty", "0")
	db.WantError("FROM k.order_s", sqlerr.UnknownTable, "Orders")
	db.WantError("FROM '"+c.URL+"/none'", sqlerr.NotFound, c.URL+"/none")
	db.WantError("FROM '"+c.URL+"'", sqlerr.Invalid, "no topic")
	db.WantError("FROM read('"+url+"', format => 'parquet')", sqlerr.Unsupported, "parquet")
	db.WantError("FROM read('"+url+"', delimiter => ';')", sqlerr.Invalid, "delimiter")
	streamtest.Open(t, url).Want("SHOW TABLES", "Orders")
}

func TestEnvelopeAndTombstones(t *testing.T) {
	c := kafkatest.New(t)
	c.Topic("t", 1)
	c.Produce("t",
		&kgo.Record{Key: []byte("a"), Value: []byte(`{"n": 1, "_key": "forged", "s": {"x": [1]}}`), Timestamp: time.UnixMilli(1500)},
		&kgo.Record{Key: []byte("a"), Timestamp: time.UnixMilli(2000)},
		&kgo.Record{Value: []byte(`[{"n": 2}, {"n": 3}]`), Timestamp: time.UnixMilli(1000)},
		&kgo.Record{Key: []byte{}, Value: []byte{}})
	db := streamtest.Open(t, c.URL)
	db.Want("SELECT _offset, _key, epoch_ms(_timestamp), _value IS NULL, n, _key_1, s.x FROM t",
		"0 a 1500 false 1 forged [1]; 1 a 2000 true NULL NULL NULL; 2 NULL 1000 false 2 NULL NULL; 2 NULL 1000 false 3 NULL NULL")
	if stats := db.Want("SELECT n FROM t WHERE _key = 'a' AND _value IS NOT NULL", "1"); stats.RowsScanned != 1 {
		t.Errorf("%d rows were decoded", stats.RowsScanned)
	}
	db.Want("SELECT octet_length(_value) FROM (FROM read('t', format => 'raw'))", "43; NULL; 20; 0")
}

func TestFormats(t *testing.T) {
	c := kafkatest.New(t)
	db := streamtest.Open(t, c.URL+"?javascript=on")
	avro := `format => 'avro', schema => '{"type": "record", "name": "r", "fields": [{"name": "n", "type": "long"}]}'`
	proto := `format => 'protobuf', schema => 'syntax = "proto3"; message M { int64 n = 1; }'`
	// Each has a first value that gives 1, a bad one, and a last that gives the rest.
	for i, f := range []struct{ options, first, bad, last, rest string }{
		{"format => 'json'", "{\n \"n\": 1\n}", "{\"n\": [\n  {\"n\": 9}", `{"n":2}{"n":3}`, "2 3"},
		{"records => 'a'", `{"a": [{"n": 1}]}`, `{"a": [`, `{"a": [{"n": 2}, {"n": 3}]}`, "2 3"},
		{"format => 'csv', names => ['n', 's']", "1,\"a\nb\"", "9,\"open", "2,b\r\n3,c\r\n", "2 3"},
		{"format => 'tsv', columns => {n: 'INT'}", "1", "x", "2\n3", "2 3"},
		{`format => 'regex', pattern => '^n=(?<n>\d+)$'`, "n=1", "m=9", "n=2\nn=3\n", "2 3"},
		{avro, "\x02", "\x80", "\x04", "2"},
		{avro + ", framing => 'concatenated'", "\x02", "\x12\x80", "\x04\x06", "2 3"},
		{proto, "\x08\x01", "\x08", "\x08\x02", "2"},
		{proto + ", framing => 'varint'", "\x02\x08\x01", "\x09", "\x02\x08\x02\x02\x08\x03", "2 3"},
		{"format => 'thrift', protocol => 'compact', schema => 'struct M { 1: i64 n }'", "\x16\x02\x00", "\x16", "\x16\x04\x00", "2"},
		{"format => 'influx'", "m n=1i", "m n=9i\nm", "m n=2i\nm n=3i 5", "2 3"},
		{"format => 'xml'", "<r><n>1</n></r>", "<r><n>9", `<?xml version="1.0"?><r n="2"/>`, "2"},
		{"format => 'xml', records => '/all/r'", "<all><r n='1'/></all>", "<all><r n='9'/>", "<all><r n='2'/><r n='3'/></all>", "2 3"},
		{"format => 'javascript', script => 'text => JSON.parse(text).map(n => ({n}))'", "[1]", "[", "[2,\n3]", "2 3"},
	} {
		url := c.Topic(fmt.Sprint("t", i), 1, f.first, f.bad, f.last)
		from := fmt.Sprintf("FROM read('%s', %s", url, f.options)
		db.WantError("SELECT sum(n) "+from+")", sqlerr.BadData, url, "partition 0, offset 1: ", "on_error")
		rest := "2 " + strings.ReplaceAll(f.rest, " ", "; 2 ")
		db.Want("SELECT _offset, n::INT "+from+") WHERE _offset > 1", rest)
		if stats := db.Want("SELECT _offset, n::INT "+from+", on_error => 'skip')", "0 1; "+rest); stats.RowsRejected != 1 {
			t.Errorf("%s: %d rows were rejected", f.options, stats.RowsRejected)
		}
		if warnings, _, _ := db.Fetch("SHOW WARNINGS"); !strings.Contains(warnings, url+", partition 0, offset 1: skipped") {
			t.Errorf("%s: the warnings are %q", f.options, warnings)
		}
	}
	db.Want("FROM read('t4', format => 'text')", "n=1; m=9; n=2; n=3")
	db.Do("CREATE TABLE narrow (n TINYINT, other DATE) LOCATION '%s' WITH (%s)", c.Topic("wide", 1, "\x02", "\x80\x08"), strings.ReplaceAll(avro, "=>", "="))
	db.Want("FROM narrow WHERE _offset = 0", "1 NULL")
	db.WantError("FROM narrow", sqlerr.Conversion, "offset 1", "512")
}

func TestValuesThatTheSampleMissed(t *testing.T) {
	c := kafkatest.New(t)
	for i, f := range []struct{ options, usual, odd string }{
		{"format => 'json'", `{"n": %d}`, `{"n": 0.5, "late": true}`},
		{"format => 'influx'", `m n=%di`, `m n=0.5,late=true`},
		{"format => 'xml'", `<r n="%d"/>`, `<r n="0.5" late="true"/>`},
		{"format => 'csv', names => ['n', 'late']", `%d,`, `0.5,true`},
	} {
		values := streamtest.Numbered(f.usual, 0, 3001)
		values[1500] = f.odd
		from := fmt.Sprintf(" FROM read('%s', %s, on_error => 'skip')", c.Topic(fmt.Sprint("t", i), 1, values...), f.options)
		streamtest.Open(t, c.URL).Want("SELECT _offset"+from+" WHERE late", "1500")
		db := streamtest.Open(t, c.URL)
		db.Want("SELECT count(*), sum(n)::VARCHAR"+from, "3001 4500000.5")
		if stats := db.Want("SELECT n"+from+" WHERE n > 0 AND n < 1", "0.5"); stats.RowsScanned != 3001 {
			t.Errorf("%s: the next statement decoded %d rows, so it had to start again", f.options, stats.RowsScanned)
		}
	}
}

func TestKeyThatTheSampleMissed(t *testing.T) {
	c := kafkatest.New(t)
	values := streamtest.Numbered(`{"id": %d, "s": {"a": 1}}`, 0, 3001)
	values[1500] = `{"id": 1500, "late": "x", "s": {"b": 2}}`
	c.Topic("t", 1, values...)
	if stats := streamtest.Open(t, c.URL).Want("SELECT id FROM t WHERE id % 3000 = 2999", "2999"); stats.RowsScanned != 3001 {
		t.Errorf("%d rows were decoded for a statement that does not use the key", stats.RowsScanned)
	}
	streamtest.Open(t, c.URL).Want("FROM t WHERE id = 1500", `1500 {"a":null,"b":2} x`)
	streamtest.Open(t, c.URL).Want("SELECT s FROM t WHERE id = 1500", `{"a":null,"b":2}`)
	streamtest.Open(t, c.URL).Want("SELECT id FROM t WHERE kql('late: x')", "1500")
}

func TestFiltersChooseTheRangeAndLoseNoRow(t *testing.T) {
	c, random := kafkatest.New(t), rand.New(rand.NewPCG(1, 2))
	url := c.Topic("t", 2)
	made := records(ids(0, 1000)...)
	for i, r := range made {
		r.Partition, r.Timestamp = int32(i%2), time.UnixMilli(int64(1000+i))
		if i < 800 && random.IntN(20) == 0 {
			r.Timestamp = time.UnixMilli(int64(1000 + random.IntN(800)))
		}
	}
	c.Produce("t", made...)
	from := "FROM read('" + url + "', range_offsets => 100, columns => {id: 'INT'}) WHERE "
	db, unpruned := streamtest.Open(t, c.URL), streamtest.Open(t, c.URL+"?pushdown=off&cache=off")
	for condition, want := range map[string]int64{
		"_partition = 1 AND _offset BETWEEN 190 AND 210": 2,
		"_offset IN (5, 450)":                            4,
		"_timestamp >= to_timestamp(1.9)":                2,
		"_timestamp > to_timestamp(5)":                   0,
	} {
		if _, stats, err := streamtest.Open(t, c.URL).Fetch("SELECT id " + from + condition); err != nil || stats.FilesRead != want {
			t.Errorf("%s: %d ranges were read (%v), want %d", condition, stats.FilesRead, err, want)
		}
	}
	term := func() string {
		operator := []string{"<", "<=", "=", ">=", ">", "<>"}[random.IntN(6)]
		return []string{
			fmt.Sprintf("_offset %s %d", operator, random.IntN(520)), fmt.Sprintf("_partition %s %d", operator, random.IntN(2)),
			fmt.Sprintf("_timestamp %s to_timestamp(%.4f)", operator, 1+random.Float64()), fmt.Sprintf("id %s %d", operator, random.IntN(1000)),
		}[random.IntN(4)]
	}
	for i := range 120 {
		query := []string{"SELECT count(*), sum(id) ", "SELECT id "}[i%2] + from + term() + []string{" AND ", " AND ", " OR "}[random.IntN(3)] + term()
		want, _, err := unpruned.Fetch(query)
		if err != nil {
			t.Fatal(err)
		}
		db.Want(query, want)
	}
}

func TestWorkIsReusedByRange(t *testing.T) {
	c, state := kafkatest.New(t), t.TempDir()
	url := c.Topic("t", 1, ids(0, 250)...)
	const query = "SELECT count(*), sum(id) FROM events"
	db := streamtest.Open(t, c.URL+"?state="+state)
	db.Do("CREATE TABLE events LOCATION '%s' WITH (range_offsets = 100)", url)
	db.WantRead(query, "250 31125", 3)
	if stats := db.WantRead(query, "250 31125", 0); stats.Cache != "hit" {
		t.Errorf("the cache says %s", stats.Cache)
	}
	c.Produce("t", records(ids(250, 260)...)...)
	db.WantRead(query, "260 33670", 1)
	db.Do("CREATE MATERIALIZED VIEW totals WITH (refresh = 'manual') AS %s", query)

	c.Produce("t", records(ids(260, 270)...)...)
	if err := c.DeleteRecords("t", 0, 90); err != nil {
		t.Fatal(err)
	}
	later := streamtest.Open(t, c.URL+"?state="+state)
	if stats := later.Want(query, "180 32310"); stats.View != "totals" || stats.FilesRead != 2 {
		t.Errorf("the view %q answered, and %d ranges were read", stats.View, stats.FilesRead)
	}
	later.Do("REFRESH MATERIALIZED VIEW totals")
	if stats := later.Want("FROM totals", "180 32310"); stats.FilesRead != 0 {
		t.Errorf("%d ranges were read after a refresh", stats.FilesRead)
	}

	later.Do("CREATE SKIPPING INDEX ON events (id MINMAX)")
	later.WantRead("SELECT _offset FROM events WHERE id = 150", "150", 1)

	if err := c.DeleteTopic("t"); err != nil {
		t.Fatal(err)
	}
	c.Login()
	c.Topic("t", 1, ids(1, 261)...) // the same offsets as before
	db.Want(query, "260 33930")
	later.Want("FROM totals", "260 33930")
}

func TestMaxStaleness(t *testing.T) {
	c := kafkatest.New(t)
	c.Topic("t", 1, ids(0, 2)...)
	db := streamtest.Open(t, c.URL+"?max_staleness=1h")
	db.Want("SELECT count(*) FROM t", "2")
	c.Produce("t", records(ids(2, 3)...)...)
	db.Want("SELECT count(*) FROM t", "2")
	db.Do("SET max_staleness = '0'")
	db.Want("SELECT count(*) FROM t", "3")
}

func TestCompactedTopicIsReadAfresh(t *testing.T) {
	c := kafkatest.New(t)
	if err := c.CreateTopic("t", 1, map[string]string{"cleanup.policy": "compact"}); err != nil {
		t.Fatal(err)
	}
	for i, r := range records(ids(0, 6)...) {
		r.Key = []byte{byte(i % 2)}
		c.Produce("t", r)
	}
	db := streamtest.Open(t, c.URL)
	db.Do("CREATE MATERIALIZED VIEW n AS SELECT count(*) FROM t")
	db.Want("SELECT count(*) FROM t", "6")
	c.Compact()
	left, _, _ := streamtest.Open(t, c.URL).Fetch("SELECT count(*) FROM t")
	if left != "2" && left != "3" { // the last batch may not count against the others
		t.Fatalf("compaction left %s records", left)
	}
	db.Want("SELECT count(*) FROM t", left)
	db.Want("FROM n", left)
}

func TestOnlyCommittedRecords(t *testing.T) {
	c := kafkatest.New(t)
	c.Topic("t", 1)
	c.Login(kgo.TransactionalID("writer"))
	db := streamtest.Open(t, c.URL)
	for i, step := range []struct {
		commit       kgo.TransactionEndTry
		during, then string
	}{{kgo.TryCommit, "", "0; 1"}, {kgo.TryAbort, "0; 1", "0; 1"}, {kgo.TryCommit, "0; 1", "0; 1; 4; 5"}} {
		if err := c.Producer.BeginTransaction(); err != nil {
			t.Fatal(err)
		}
		c.Produce("t", records(ids(2*i, 2*i+2)...)...)
		const query = "FROM read('t', columns => {id: 'INT'}, range_offsets => 2)"
		db.Want(query, step.during)
		if err := c.Producer.EndTransaction(t.Context(), step.commit); err != nil {
			t.Fatal(err)
		}
		db.Want(query, step.then)
	}
}

func TestConfineAndGrants(t *testing.T) {
	c, state := kafkatest.New(t), t.TempDir()
	inside, outside := c.Topic("a", 2, ids(0, 4)...), c.Topic("b", 1, ids(0, 1)...)
	db := streamtest.Open(t, inside+"?confine=true")
	db.Want("SELECT count(*) FROM a", "4")
	db.WantError("FROM b", sqlerr.UnknownTable)
	db.WantError("FROM '"+outside+"'", sqlerr.Denied)
	db.WantError("FROM '"+inside+"/../b'", sqlerr.Denied)
	db.WantError("FROM read('"+inside+"', schema_registry => 'http://127.0.0.1:1')", sqlerr.Denied, "confine")
	streamtest.Open(t, c.URL+"?confine=true").WantError("FROM '__consumer_offsets'", sqlerr.Denied)

	streamtest.Open(t, c.URL+"?state="+state).Do("CREATE USER u IDENTIFIED BY 'long enough'; GRANT SELECT (id) ON a TO u; CREATE POLICY p ON a TO u USING (_partition = 1)")
	user := streamtest.Connect(t, driver.Config{Location: c.URL, State: state, User: "u"})
	user.Want("SELECT id FROM a", "1; 3")
	for _, query := range []string{"SELECT _value FROM a", "FROM b", "FROM '" + inside + "'"} {
		if got, _, err := user.Fetch(query); err == nil {
			t.Errorf("%s gave %s", query, got)
		}
	}
}
