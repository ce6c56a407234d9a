package engine_test

import (
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lakesql/lakesql/internal/relay"
	"github.com/lakesql/lakesql/internal/s3test"
)

// relayedBucket has the table events, and is reached both directly and through a relay.
type relayedBucket struct {
	*s3test.Bucket
	*relay.HTTP
	t               *testing.T
	direct, relayed *sql.DB
	made            time.Time
}

func newRelayedBucket(t *testing.T) *relayedBucket {
	b := &relayedBucket{Bucket: s3test.New(t), t: t, made: time.Now()}
	b.HTTP = relay.NewHTTP(b.Endpoint)
	t.Cleanup(b.Close)
	b.Put("lake/events/0.parquet", parquetOf(hourOf(0)))
	dsn := b.DSN("lake") + "&state=" + b.Bucket.URL("state")
	b.direct, b.relayed = open(t, dsn), open(t, strings.Replace(dsn, url.QueryEscape(b.Endpoint), url.QueryEscape(b.HTTP.URL), 1))
	return b
}

// keys lists the objects below a prefix, and then any unfinished upload.
func (b *relayedBucket) keys(prefix string) string {
	var keys []string
	for _, object := range must(b.Client.ListObjectsV2(b.t.Context(), &s3.ListObjectsV2Input{Bucket: &b.Name, Prefix: &prefix})).Contents {
		keys = append(keys, strings.TrimPrefix(*object.Key, prefix))
	}
	for _, upload := range must(b.Client.ListMultipartUploads(b.t.Context(), &s3.ListMultipartUploadsInput{Bucket: &b.Name})).Uploads {
		if upload.Initiated.After(b.made) { // MinIO lists those of every bucket
			keys = append(keys, "unfinished "+*upload.Key)
		}
	}
	return strings.Join(keys, " ")
}

// failWrite has the relay answer write number n with a status, after the server has carried it out if it is lost. It reports whether that came to pass.
func (b *relayedBucket) failWrite(n, status int, lost bool) (failed *atomic.Bool) {
	failed = &atomic.Bool{}
	isWrite := func(r *http.Request) bool { return r.Method == http.MethodPut || r.Method == http.MethodPost }
	b.Inject(relay.When(isWrite, relay.Between(n, n, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		// Nobody can abort an upload whose ID they never learned.
		if failed.Store(true); lost && !r.URL.Query().Has("uploads") {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(status)
	})))
	return failed
}

func TestCopyToS3(t *testing.T) {
	b := newRelayedBucket(t)
	var parts atomic.Int64
	b.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Has("partNumber") && parts.Add(1) == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	run(t, b.relayed, "COPY (SELECT range AS n, -range AS m FROM range(1100000)) TO 'big.parquet' (COMPRESSION none)")
	if expect(t, b.direct, "SELECT count(*), sum(n + m), max(n) FROM big", "1100000 0 1099999"); parts.Load() != 4 {
		t.Errorf("three parts and a retry took %d requests", parts.Load())
	}
	expectError(t, b.direct, "COPY events TO 'big.parquet'", "exists already")
	expectError(t, b.direct, "COPY big TO 'big.parquet' (OVERWRITE)", "the statement reads")
	expectError(t, b.direct, "COPY events TO '"+b.Bucket.URL("state/_data/")+"/'", "into the state")
	expectError(t, b.direct, "COPY events TO '"+b.Bucket.URL("x/../state/_data/a.csv")+"'", "cannot have")
	run(t, b.direct, `COPY (FROM events LIMIT 0) TO 'big.parquet' (OVERWRITE); COPY (FROM events LIMIT 0) TO 'empty.jsonl';
		COPY events TO 'out/' (PARTITION_BY host); COPY (SELECT '../a b' AS host, 1 AS ms) TO 'out/' (PARTITION_BY host, OVERWRITE)`)
	expect(t, b.direct, "SELECT host, ms, (SELECT count(*) FROM big) FROM out", "../a b 1 0")
	if got := b.keys("lake/"); got != "big.parquet empty.jsonl events/0.parquet out/host=..%2Fa%20b/data_0.parquet" {
		t.Errorf("the bucket has %s", got)
	}
}

func TestFailedCopyToS3LeavesNothing(t *testing.T) {
	b := newRelayedBucket(t)
	for _, lost := range []bool{false, true} {
		for n := 1; n <= 6; n++ { // each of two files starts, gets a part and is completed
			b.failWrite(n, http.StatusForbidden, lost)
			expectError(t, b.relayed, "COPY events TO 'out/' (MAX_ROWS_PER_FILE 30)", "403")
			if got := b.keys("lake/out/"); got != "" {
				t.Fatalf("after write %d failed, the bucket has %s", n, got)
			}
		}
	}
	for n := 1; n <= 3; n++ {
		b.failWrite(n, http.StatusServiceUnavailable, true)
		run(t, b.relayed, fmt.Sprintf("COPY events TO 'out/%d.parquet'", n))
	}
	expect(t, b.direct, "SELECT count(*) FROM out", "180")
}

func TestFailingS3LeavesATableOldOrNew(t *testing.T) {
	b := newRelayedBucket(t)
	first, steps := change(0, nil)
	run(t, b.direct, first)
	step, doubts := 1, 0
	// The last way is retried, so every statement must succeed, and only once.
	for _, way := range []struct {
		status int
		lost   bool
	}{{http.StatusForbidden, false}, {http.StatusForbidden, true}, {http.StatusServiceUnavailable, true}} {
		for n, last := 1, step+5; step < last; {
			statement, after := change(step, steps)
			failed := b.failWrite(n, way.status, way.lost)
			_, err := b.relayed.Exec(statement)
			got, _, readErr := fetch(t.Context(), b.direct, stepsOfTable, nil)
			inDoubt := err != nil && strings.Contains(err.Error(), "may have been made")
			switch {
			case readErr != nil || err != nil && (!failed.Load() || way.status != http.StatusForbidden):
				t.Fatalf("%+v at write %d, %s: %v, and then %v", way, n, statement, err, readErr)
			case got == wholeSteps(after) && (err == nil || inDoubt && way.lost):
				if steps, step, n = after, step+1, 1; inDoubt {
					doubts++
				} else if way.status != http.StatusForbidden {
					n = []int{4, 10, 9, 7, 13}[step%5] // the commit of the manifest or of a segment
				}
			case got == wholeSteps(steps) && err != nil:
				if n++; testing.Short() && n%3 == 2 { // the writes of segments come in threes
					n += 2
				}
			default:
				t.Fatalf("%+v at write %d, %s: %v, and the table has %s", way, n, statement, err, got)
			}
		}
	}
	if doubts != 5 {
		t.Errorf("%d commits were in doubt", doubts)
	}
	if got := b.keys("lake/"); got != "events/0.parquet" {
		t.Errorf("the lake has %s", got)
	}
	expect(t, b.direct, "SELECT count(*), sum(ms) FROM events", "60 1770")
}
