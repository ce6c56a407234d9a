package kinesis_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"
	"github.com/aws/aws-sdk-go-v2/service/kinesis/types"

	"github.com/lakesql/lakesql/driver"
	"github.com/lakesql/lakesql/internal/relay"
	"github.com/lakesql/lakesql/internal/s3test"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/stream/streamtest"
	_ "github.com/lakesql/lakesql/table/kinesis"
)

const secretKey, token = "the-secret-key", "the-session-token"

type fake struct {
	*kinesis.Client
	t              *testing.T
	config         aws.Config
	name, url, sum string
}

func newStream(t *testing.T, shards int32) *fake {
	endpoint := os.Getenv("LAKESQL_KINESIS_ENDPOINT")
	if endpoint == "" {
		t.Skip(`LAKESQL_KINESIS_ENDPOINT is not set; to test against kinesalite, run: eval "$(scripts/test-servers start kinesalite)"`)
	}
	f := &fake{t: t, name: "s" + strings.ToLower(rand.Text())}
	f.config = aws.Config{Region: "eu-west-1", BaseEndpoint: &endpoint, Credentials: credentials.NewStaticCredentialsProvider("key", secretKey, token)}
	f.Client, f.url, f.sum = kinesis.NewFromConfig(f.config), "kinesis://"+f.name, "SELECT count(*), sum(id) FROM "+f.name
	f.settle(f.CreateStream(t.Context(), &kinesis.CreateStreamInput{StreamName: &f.name, ShardCount: &shards}))
	t.Cleanup(func() { _, _ = f.DeleteStream(context.Background(), &kinesis.DeleteStreamInput{StreamName: &f.name}) })
	return f
}

func (f *fake) settle(_ any, err error) {
	f.t.Helper()
	if err == nil {
		err = kinesis.NewStreamExistsWaiter(f, func(o *kinesis.StreamExistsWaiterOptions) {
			o.MinDelay, o.MaxDelay = 5*time.Millisecond, 20*time.Millisecond
		}).
			Wait(f.t.Context(), &kinesis.DescribeStreamInput{StreamName: &f.name}, 10*time.Second)
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fake) put(first, end int) {
	f.t.Helper()
	input := &kinesis.PutRecordsInput{StreamName: &f.name}
	for i, value := range streamtest.Numbered(`{"id": %d}`, first, end) {
		input.Records = append(input.Records, types.PutRecordsRequestEntry{Data: []byte(value), PartitionKey: new(fmt.Sprint("k", first+i))})
	}
	if out, err := f.PutRecords(f.t.Context(), input); err != nil || aws.ToInt32(out.FailedRecordCount) > 0 {
		f.t.Fatal(err)
	}
}

func (f *fake) open(options map[string]string) *streamtest.DB {
	return streamtest.Connect(f.t, driver.Config{Location: "kinesis://", AWS: &f.config, Options: options})
}

func TestWaysToNameAStream(t *testing.T) {
	f := newStream(t, 3)
	s3test.Isolate(t, "", "")
	t.Setenv("ACCESS", "key")
	t.Setenv("SECRET", secretKey)
	db := streamtest.Open(t, t.TempDir())
	db.Do("CREATE CONNECTION k LOCATION 'kinesis://' WITH (endpoint = '%s', region = 'eu-west-1', access_key_env = 'ACCESS', secret_key_env = 'SECRET')", *f.config.BaseEndpoint)
	db.Do("CREATE TABLE declared (id DOUBLE) LOCATION '%s'", f.url)
	db.Want("SELECT count(*) FROM declared", "0")
	f.put(0, 100)
	for _, from := range []string{"'" + f.url + "'", "k." + strings.ToUpper(f.name), "declared"} {
		db.Want("SELECT count(*), sum(id), count(DISTINCT _partition), count(DISTINCT _offset) FROM "+from, "100 4950 3 100")
	}
	if tables, _, err := db.Fetch("SHOW TABLES FROM k"); !strings.Contains(tables, f.name) {
		t.Errorf("the tables are %s (%v)", tables, err)
	}
	db.Want("SELECT id FROM declared WHERE _key = 'k7' AND _timestamp > now() - INTERVAL 1 HOUR", "7")
	place, _, _ := db.Fetch("SELECT _partition, _offset FROM declared WHERE id = 50")
	shard, sequence, _ := strings.Cut(place, " ")
	if stats := db.Want("SELECT id FROM declared WHERE _partition = ? AND _offset = ?", "50", shard, sequence); stats.FilesRead != 1 {
		t.Errorf("%d ranges were read", stats.FilesRead)
	}
	db.WantError("FROM read('"+f.url+"', format => 'regex', pattern => '(x)') WHERE _key = 'k50'", sqlerr.BadData, f.url, shard, sequence)
	db.WantError("FROM 'kinesis://none'", sqlerr.NotFound, "kinesis://none")

	confined := streamtest.Connect(t, driver.Config{Location: f.url, AWS: &f.config, Confine: true})
	confined.Want(f.sum, "100 4950")
	confined.WantError("FROM '"+newStream(t, 1).url+"'", sqlerr.Denied)
}

func TestReshardedStream(t *testing.T) {
	t.Parallel()
	f := newStream(t, 1)
	db := f.open(nil)
	f.put(0, 20)
	db.Want(f.sum, "20 190")
	f.settle(f.SplitShard(t.Context(), &kinesis.SplitShardInput{
		StreamName: &f.name, ShardToSplit: new("shardId-000000000000"), NewStartingHashKey: new("170141183460469231731687303715884105728"),
	}))
	time.Sleep(1100 * time.Millisecond) // kinesalite starts the new shards in the next second
	f.put(20, 50)
	db.WantRead(f.sum, "50 1225", 2)
	db.Want("SELECT _partition, count(*) > 0, max(id) < 20 FROM "+f.name+" GROUP BY 1 ORDER BY 1",
		"shardId-000000000000 true true; shardId-000000000001 true false; shardId-000000000002 true false")
}

func TestWorkIsReusedByPeriod(t *testing.T) {
	t.Parallel()
	f := newStream(t, 1)
	db := f.open(nil)
	db.Do("CREATE TABLE events LOCATION '%s' WITH (range_seconds = 1)", f.url)
	const query = "SELECT count(*), sum(id) FROM events"
	f.put(0, 30)
	time.Sleep(1200 * time.Millisecond)
	f.put(30, 40)
	db.WantRead(query, "40 780", 2)
	time.Sleep(3100 * time.Millisecond)
	between := relay.NewHTTP(*f.config.BaseEndpoint)
	defer between.Close()
	between.Inject(smallPages(relay.Delay(0))) // so the end is far from the start, and from the present
	f.open(map[string]string{"endpoint": between.URL}).Want(f.sum, "40 780")
	if stats := db.Want(query, "40 780"); stats.Cache != "hit" {
		t.Errorf("the cache says %s", stats.Cache)
	}
	f.put(40, 45)
	db.WantRead(query, "45 990", 2)
	if stats := db.Want("SELECT max(id) FROM events WHERE _timestamp >= ?", "44", time.Now().Add(-1500*time.Millisecond)); stats.FilesRead != 1 {
		t.Errorf("%d ranges were read", stats.FilesRead)
	}
}

func is(operation string) func(*http.Request) bool {
	return func(r *http.Request) bool { return strings.HasSuffix(r.Header.Get("X-Amz-Target"), "."+operation) }
}

func answer(status int, body string) relay.Fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

// emptyPage answers with no records, and with the iterator that it was asked for.
func emptyPage(behind int) relay.Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		var input struct{ ShardIterator string }
		_ = json.NewDecoder(r.Body).Decode(&input)
		fmt.Fprintf(w, `{"Records": [], "NextShardIterator": %q, "MillisBehindLatest": %d}`, input.ShardIterator, behind)
	}
}

func everyThird(fault relay.Fault) relay.Fault {
	var count atomic.Int64
	return relay.When(func(*http.Request) bool { return count.Add(1)%3 == 2 }, fault)
}

// afterTheSnapshot applies a fault to the pages that follow the first one that reaches the tip.
func afterTheSnapshot(fault relay.Fault) relay.Fault {
	var reached atomic.Bool
	watch := relay.Rewrite(func(_ *http.Request, body []byte) []byte {
		reached.Store(bytes.Contains(body, []byte(`"Records":[]`)))
		return body
	})
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if reached.Load() {
			fault(w, r, next)
		} else {
			watch(w, r, next)
		}
	}
}

// smallPages makes every page hold seven records at most.
func smallPages(fault relay.Fault) relay.Fault {
	limit := regexp.MustCompile(`"Limit":10000`)
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(limit.ReplaceAll(body, []byte(`"Limit":    7`))))
		fault(w, r, next)
	}
}

func TestFaults(t *testing.T) {
	t.Parallel()
	f := newStream(t, 1)
	f.put(0, 20)
	run := func(name string, fault relay.Fault, check func(db *streamtest.DB)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			between := relay.NewHTTP(*f.config.BaseEndpoint)
			defer between.Close()
			between.Inject(smallPages(fault))
			check(streamtest.Connect(t, driver.Config{Location: "kinesis://", AWS: &f.config, Options: map[string]string{"endpoint": between.URL, "stall_timeout": "400ms"}}))
		})
	}
	for name, fault := range map[string]relay.Fault{
		"429": everyThird(relay.Status(429)), "500": everyThird(relay.Status(500)), "503": everyThird(relay.Status(503)),
		"reset": everyThird(relay.ResetMidBody), "stall": relay.Between(9, 10, relay.StallMidBody),
		"throttled":   relay.When(is("GetRecords"), relay.Between(3, 3, answer(400, `{"__type": "ProvisionedThroughputExceededException"}`))),
		"expired":     relay.When(is("GetRecords"), relay.Between(3, 3, answer(400, `{"__type": "ExpiredIteratorException"}`))),
		"empty pages": relay.When(is("GetRecords"), everyThird(emptyPage(1000))),
	} {
		run(name, fault, func(db *streamtest.DB) { db.Want(f.sum, "20 190") })
	}
	for name, fault := range map[string]relay.Fault{
		"always 503": relay.Status(503), "always empty": emptyPage(1000), "no body": relay.Status(200),
	} {
		run(name, relay.When(is("GetRecords"), fault), func(db *streamtest.DB) { db.WantError(f.sum, sqlerr.IO, f.url) })
	}
	run("empty once the end is known", relay.When(is("GetRecords"), afterTheSnapshot(emptyPage(0))), func(db *streamtest.DB) {
		db.WantError(f.sum, sqlerr.IO, f.url, "empty page")
	})
	// The snapshot finds the first record with a page of one, and every longer page has lost it since.
	oldest := regexp.MustCompile(`\{[^{}]*"PartitionKey":"k0"[^{}]*\},`)
	run("the oldest record expires", relay.Rewrite(func(_ *http.Request, body []byte) []byte { return oldest.ReplaceAll(body, nil) }), func(db *streamtest.DB) {
		if stats := db.Want(f.sum, "19 190"); !strings.Contains(fmt.Sprint(stats.Warnings), "expired") {
			t.Errorf("the warnings are %q", stats.Warnings)
		}
	})
	run("empty list of shards with a token", relay.When(is("ListShards"), func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if body, _ := io.ReadAll(r.Body); bytes.Contains(body, []byte("NextToken")) {
			fmt.Fprint(w, `{"Shards": [{"ShardId": "shardId-000000000000"}]}`)
		} else {
			fmt.Fprint(w, `{"Shards": [], "NextToken": "more"}`)
		}
	}), func(db *streamtest.DB) { db.Want(f.sum, "20 190") })
	var refusals atomic.Int64
	refuse := answer(400, `{"__type": "InvalidSignatureException", "message": "x-amz-security-token:`+token+`"}`)
	run("wrong key", relay.When(func(*http.Request) bool { return refusals.Add(1) > 0 }, refuse), func(db *streamtest.DB) {
		if shown := db.WantError(f.sum, sqlerr.Denied, f.url) + db.Log(); strings.Contains(shown, token) || strings.Contains(shown, secretKey) || refusals.Load() != 1 {
			t.Errorf("after %d requests: %s", refusals.Load(), shown)
		}
	})
}
