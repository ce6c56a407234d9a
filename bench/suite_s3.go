package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/lakesql/lakesql/bench/internal/worker"
	"github.com/lakesql/lakesql/internal/relay"
)

const (
	benchBucket                = "lakesql-bench"
	addedLatency, allowedDelay = 30 * time.Millisecond, time.Second
	tableDays, filesPerDay     = 100, 100
)

// remoteLake is a bucket behind a relay.
type remoteLake struct {
	*bench
	report *report
	client *s3.Client
	relay  *relay.HTTP
}

// s3 measures what distance costs. DuckDB reads the same files from the local disk.
func (b *bench) s3() error {
	endpoint := os.Getenv("LAKESQL_S3_ENDPOINT")
	if endpoint == "" {
		return errors.New(`LAKESQL_S3_ENDPOINT is not set; run: eval "$(../scripts/test-servers start minio)"`)
	}
	keys := credentials.NewStaticCredentialsProvider(os.Getenv("LAKESQL_S3_ACCESS_KEY"), os.Getenv("LAKESQL_S3_SECRET_KEY"), "")
	l := remoteLake{b, b.newReport("s3"), s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: &endpoint, UsePathStyle: true, Credentials: keys}), relay.NewHTTP(endpoint)}
	defer l.relay.Close()
	if _, err := l.client.HeadBucket(context.Background(), &s3.HeadBucketInput{Bucket: new(benchBucket)}); err != nil {
		if _, err := l.client.CreateBucket(context.Background(), &s3.CreateBucketInput{Bucket: new(benchBucket)}); err != nil {
			return err
		}
	}
	return errors.Join(l.latency(), l.oneDay())
}

// enginesFor copies the files of folder that match to the bucket, unless an earlier run did, and has lakesql read them there.
func (l remoteLake) enginesFor(folder, pattern string) (engines, error) {
	ctx, prefix := context.Background(), filepath.Base(folder)
	copied := &s3.HeadObjectInput{Bucket: new(benchBucket), Key: new(prefix + ".copied")}
	if _, err := l.client.HeadObject(ctx, copied); err != nil {
		paths, err := filepath.Glob(filepath.Join(folder, pattern))
		if err != nil {
			return engines{}, err
		}
		var uploads errgroup.Group
		uploads.SetLimit(8)
		for _, path := range paths {
			uploads.Go(func() error { return l.upload(prefix+filepath.ToSlash(path[len(folder):]), path) })
		}
		if err := uploads.Wait(); err != nil {
			return engines{}, err
		} else if _, err := l.client.PutObject(ctx, &s3.PutObjectInput{Bucket: copied.Bucket, Key: copied.Key}); err != nil {
			return engines{}, err
		}
	}
	options := url.Values{"endpoint": {l.relay.URL}, "region": {"us-east-1"}, "access_key_env": {"LAKESQL_S3_ACCESS_KEY"}, "secret_key_env": {"LAKESQL_S3_SECRET_KEY"}}
	e, err := l.open(folder, options.Encode())
	if err == nil {
		e.lake.DSN = "s3://" + benchBucket + "/" + prefix + e.lake.DSN[len(folder):]
	}
	return e, err
}

func (l remoteLake) upload(key, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = l.client.PutObject(context.Background(), &s3.PutObjectInput{Bucket: new(benchBucket), Key: &key, Body: file})
	return err
}

// latency runs TPC-H Q6 without and with a delay on each request.
func (l remoteLake) latency() error {
	if !l.wants("near") && !l.wants("far") {
		return nil
	}
	folder, queries, err := l.tpcWorkload("tpch", "dbgen")
	if err != nil {
		return err
	}
	e, err := l.enginesFor(folder, "lineitem.parquet")
	if err != nil {
		return err
	}
	defer e.close()
	q := queries[5]
	q.inspect = func(stats map[string]string) (string, error) { return stats["requests"] + " requests", nil }
	l.measured += 2
	near, err := e.measure(q, l.runs)
	if err != nil {
		return err
	}
	l.report.printOutcome("near", near)
	l.relay.Inject(relay.Delay(addedLatency))
	far, err := e.measure(q, l.runs)
	if err != nil {
		return err
	}
	delay := far.lake.wall - near.lake.wall
	far.remark += fmt.Sprintf(", each %v later: %s longer", addedLatency, duration(max(delay, 0)))
	if l.report.printOutcome("far", far); delay > allowedDelay && l.scale <= 1 {
		return fmt.Errorf("the latency costs more than %v", allowedDelay)
	}
	return nil
}

// oneDay counts the keys and folders in the listings that a query on one partition asks for.
func (l remoteLake) oneDay() error {
	if !l.wants("day") {
		return nil
	}
	days := max(l.scaled(tableDays), 2)
	day := func(n int) string { return time.Date(2026, 1, 1+n, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
	folder, err := l.dataset("days", func(folder string) error {
		for n := range days * filesPerDay {
			partition := filepath.Join(folder, "events", "day="+day(n/filesPerDay))
			if err := errors.Join(os.MkdirAll(partition, 0o755), writeEvents(filepath.Join(partition, fmt.Sprint(n, ".parquet")), 10*n, 10*n+10)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	e, err := l.enginesFor(folder, "events/*/*")
	if err != nil {
		return err
	}
	defer e.close()
	e.duck.Setup[len(e.duck.Setup)-1] = "CREATE VIEW events AS FROM " + worker.Quote(filepath.Join(folder, "events", "*", "*.parquet"))
	var objects, folders atomic.Int64
	l.relay.Inject(relay.When(func(r *http.Request) bool { return r.URL.Query().Has("list-type") }, relay.Rewrite(func(_ *http.Request, page []byte) []byte {
		objects.Add(int64(bytes.Count(page, []byte("<Contents>"))))
		folders.Add(int64(bytes.Count(page, []byte("<CommonPrefixes>"))))
		return page
	})))
	l.record(l.report, e, query{
		name:    "day",
		Request: worker.Request{SQL: fmt.Sprintf("SELECT count(*), max(amount) FROM events WHERE day = DATE '%s'", day(days*2/3))},
		before:  func() error { objects.Store(0); folders.Store(0); return nil },
		inspect: func(map[string]string) (string, error) {
			allowed := int64(2*filesPerDay + days)
			remark := fmt.Sprintf("listed %d objects and %d folders, of %d allowed, for %d of %d files", objects.Load(), folders.Load(), allowed, filesPerDay, days*filesPerDay)
			if listed := objects.Load() + folders.Load(); listed > allowed || listed < filesPerDay {
				return "", errors.New(remark)
			}
			return remark, nil
		},
	})
	return nil
}
