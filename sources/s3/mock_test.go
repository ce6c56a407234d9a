package s3

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lakesql/lakesql/internal/s3test"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// These tests cover what AWS does and MinIO does not, and what lesser servers get wrong.

const mockContents, mockURI = "contents", "s3://bucket/key"

// mock serves one object to the requests that admit lets through.
func mock(t *testing.T, admit func(w http.ResponseWriter, r *http.Request) bool) map[string]string {
	s3test.Isolate(t, "key", "secret")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"1"`)
		if admit(w, r) {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(mockContents))
		}
	}))
	t.Cleanup(server.Close)
	return map[string]string{"endpoint": server.URL}
}

func signedWith(r *http.Request, text string) bool {
	return strings.Contains(r.Header.Get("Authorization"), text)
}

func TestRegionIsDiscoveredOnce(t *testing.T) {
	for _, onlyBucketTells := range []bool{false, true} {
		var misdirected atomic.Int64
		store := newStore(t, mock(t, func(w http.ResponseWriter, r *http.Request) bool {
			if signedWith(r, "/eu-west-1/s3/") {
				return true
			}
			if r.URL.Path == "/bucket/key" {
				misdirected.Add(1)
			}
			if !onlyBucketTells || r.URL.Path != "/bucket/key" {
				w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
			}
			w.WriteHeader(http.StatusMovedPermanently)
			return false
		}))
		mustRead(t, store, mockURI, []byte(mockContents))
		mustRead(t, store, mockURI, []byte(mockContents))
		if misdirected.Load() != 1 {
			t.Errorf("%d requests went to the wrong region", misdirected.Load())
		}
	}
}

func TestCredentialsRenew(t *testing.T) {
	var issued, oldestValid atomic.Int64
	options := mock(t, func(w http.ResponseWriter, r *http.Request) bool {
		if signedWith(r, fmt.Sprintf("Credential=key%d/", oldestValid.Load()-1)) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, "<Error><Code>ExpiredToken</Code><Message>The provided token has expired.</Message></Error>")
			return false
		}
		return true
	})
	lifetime := time.Hour
	config := aws.Config{Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
		id := fmt.Sprint("key", issued.Add(1))
		return aws.Credentials{AccessKeyID: id, SecretAccessKey: "secret", CanExpire: true, Expires: time.Now().Add(lifetime)}, nil
	})}
	store := newStore(t, options, config)
	for want := int64(1); want <= 2; want++ {
		oldestValid.Store(want)
		if mustRead(t, store, mockURI, []byte(mockContents)); issued.Load() != want {
			t.Errorf("%d credentials were issued, want %d", issued.Load(), want)
		}
	}
	lifetime = time.Minute / 2
	if mustRead(t, newStore(t, options, &config), mockURI, []byte(mockContents)); issued.Load() < 4 {
		t.Error("credentials about to expire were kept")
	}
}

func TestRequesterPays(t *testing.T) {
	options := mock(t, func(w http.ResponseWriter, r *http.Request) bool {
		pays := r.Header.Get("X-Amz-Request-Payer") == "requester"
		if !pays {
			w.WriteHeader(http.StatusForbidden)
		}
		return pays
	})
	if _, err := readObject(t, newStore(t, options), mockURI); !sqlerr.Is(err, sqlerr.Denied) {
		t.Errorf("got %v", err)
	}
	options["requester_pays"] = "true"
	mustRead(t, newStore(t, options), mockURI, []byte(mockContents))
}

func TestServerThatIgnoresConditions(t *testing.T) {
	for code, spoil := range map[sqlerr.Code]func(http.ResponseWriter, *http.Request){
		sqlerr.Changed: func(w http.ResponseWriter, r *http.Request) { r.Header.Del("If-Match"); w.Header().Set("ETag", `"2"`) },
		sqlerr.IO:      func(_ http.ResponseWriter, r *http.Request) { r.Header.Set("Range", "bytes=1-") },
	} {
		store := newStore(t, mock(t, func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodGet {
				spoil(w, r)
			}
			return true
		}))
		if _, err := readObject(t, store, mockURI); !sqlerr.Is(err, code) {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func TestBadOptionsAreRefusedAndNotRepeated(t *testing.T) {
	for _, options := range []map[string]string{
		{"endpoint": "http://user:hunter2@127.0.0.1"}, {"endpoint": "ftp://127.0.0.1"}, {"region": "hunter2/"}, {"role_arn": "hunter2"},
		{"anonymous": "hunter2"}, {"anonymous": "on", "requester_pays": "1"},
	} {
		if _, err := sources.NewSet(sources.Config{Options: options}); !sqlerr.Is(err, sqlerr.Invalid) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%v: got %v", options, err)
		}
	}
	store := newStore(t, mock(t, func(http.ResponseWriter, *http.Request) bool { return true }))
	if _, err := readObject(t, store, "s3://key:hunter2@bucket/key"); !sqlerr.Is(err, sqlerr.Invalid) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("credentials in a URL: got %v", err)
	}
}
