package s3

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sources/internal/pace"
	"github.com/lakesql/lakesql/sqlerr"
)

// These tests cover answers to reads that look like success and are not.

func setPace(t *testing.T, setting *time.Duration, to time.Duration) {
	before := *setting
	*setting = to
	t.Cleanup(func() { *setting = before })
}

// answering returns a store whose every request goes to answer.
func answering(t *testing.T, answer http.HandlerFunc) *sources.Store {
	setPace(t, &pace.FirstDelay, time.Millisecond)
	return newStore(t, mock(t, func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Del("ETag")
		answer(w, r)
		return false
	}))
}

func listing(parts ...string) string {
	return "<ListBucketResult><Name>bucket</Name>" + strings.Join(parts, "") + "</ListBucketResult>"
}

func listed(key string) string {
	return "<Contents><Key>" + key + "</Key><ETag>&quot;1&quot;</ETag><Size>8</Size></Contents>"
}

const lastPage = "<IsTruncated>false</IsTruncated>"

func names(t *testing.T, store *sources.Store, req sources.ListRequest) ([]string, error) {
	page, err := store.List(t.Context(), &meter.Meter{}, req)
	var names []string
	for _, entry := range page.Entries {
		names = append(names, entry.Name)
	}
	return names, err
}

func TestListingThatBreaksOffIsAnError(t *testing.T) {
	whole, sent := listing(lastPage, listed("a"), listed("b")), make(chan string, 16)
	store := answering(t, func(w http.ResponseWriter, _ *http.Request) {
		body := <-sent
		sent <- body
		fmt.Fprint(w, body)
	})
	setPace(t, &pace.FirstDelay, 10*time.Microsecond)
	for size := range len(whole) + 1 {
		sent <- whole[:size]
		if got, err := names(t, store, sources.ListRequest{Folder: "s3://bucket"}); (err == nil) != (size == len(whole)) {
			t.Errorf("%s: got %q, error %v", whole[:size], got, err)
		}
		<-sent
	}
}

func TestListingThatWouldLoseRowsIsAnError(t *testing.T) {
	for name, body := range map[string]string{
		"an error":                   "<Error><Code>InternalError</Code><Message>Try again.</Message></Error>",
		"a key without a size":       listing(lastPage, "<Contents><Key>a b/x</Key></Contents>"),
		"an unannounced encoding":    listing(lastPage, listed("a%20b/x")),
		"more pages without a token": listing("<IsTruncated>true</IsTruncated>", listed("a b/x")),
	} {
		store := answering(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
		if got, err := names(t, store, sources.ListRequest{Folder: "s3://bucket/a b"}); !sqlerr.Is(err, sqlerr.IO) {
			t.Errorf("%s: got %q, error %v", name, got, err)
		}
	}
}

func TestListingGoesOnWhileThereIsAToken(t *testing.T) {
	pages := map[string]string{
		"":  listing("<NextContinuationToken>1</NextContinuationToken>", listed("b")),
		"1": listing("<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken>"),
		"2": listing(lastPage, "<NextContinuationToken>2</NextContinuationToken>", listed("a")),
	}
	store := answering(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.FormValue("continuation-token")]) })
	if got, err := names(t, store, sources.ListRequest{Folder: "s3://bucket"}); err != nil || !slices.Equal(got, []string{"b", "a"}) {
		t.Errorf("got %q, error %v", got, err)
	}
}

func TestPrefixIsOneThatTheBucketTakes(t *testing.T) {
	store := answering(t, func(w http.ResponseWriter, r *http.Request) {
		switch prefix := r.FormValue("prefix"); {
		case r.Form.Has("session"):
			fmt.Fprint(w, "<CreateSessionResult><Credentials><SessionToken>t</SessionToken><SecretAccessKey>s</SecretAccessKey>",
				"<AccessKeyId>k</AccessKeyId><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></CreateSessionResult>")
		case !utf8.ValidString(prefix), strings.Contains(r.URL.Path, "--x") && !strings.HasSuffix(prefix, "/"):
			w.WriteHeader(http.StatusNotImplemented)
		default:
			fmt.Fprint(w, listing(lastPage, listed("t/café")))
		}
	})
	for _, bucket := range []string{"bucket", "bucket--use1-az4--x-s3", "point--use1-az4--xa-s3"} {
		for _, prefix := range []string{"caf", "café"[:4]} {
			if got, err := names(t, store, sources.ListRequest{Folder: "s3://" + bucket + "/t", Prefix: prefix}); err != nil || !slices.Equal(got, []string{"café"}) {
				t.Errorf("%q in %s: got %q, error %v", prefix, bucket, got, err)
			}
		}
	}
}

func TestObjectWithoutALengthIsNotEmpty(t *testing.T) {
	store := answering(t, func(http.ResponseWriter, *http.Request) {})
	if entry, err := store.Stat(t.Context(), &meter.Meter{}, mockURI); !sqlerr.Is(err, sqlerr.IO) {
		t.Errorf("got %v, error %v", entry, err)
	}
}

func TestWholeAnswerToARangeMustBeTheObject(t *testing.T) {
	for _, c := range []struct {
		name, body string
		streamed   bool
		fails      sqlerr.Code
	}{
		{name: "the object", body: mockContents},
		{name: "a longer one", body: mockContents + " and more", fails: sqlerr.Changed},
		{name: "one that is unpacked as it is sent", body: mockContents + " and more", streamed: true, fails: sqlerr.IO},
	} {
		store := newStore(t, mock(t, func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodGet {
				if w.Header().Del("ETag"); c.streamed {
					w.(http.Flusher).Flush()
				}
				fmt.Fprint(w, c.body)
			}
			return r.Method != http.MethodGet
		}))
		if got, err := readObject(t, store, mockURI); (err == nil) != (c.fails == "") || err != nil && !sqlerr.Is(err, c.fails) {
			t.Errorf("%s: got %q, error %v", c.name, got, err)
		}
	}
}

func TestWeakETagIsNoVersion(t *testing.T) {
	store := newStore(t, mock(t, func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("ETag", `W/"1"`)
		return true
	}))
	if entry, err := store.Stat(t.Context(), &meter.Meter{}, mockURI); err != nil || entry.Version != "" {
		t.Errorf("got %v, error %v", entry, err)
	}
	mustRead(t, store, mockURI, []byte(mockContents))
}

// Whoever reads bytes or rows takes an error that matches io.EOF for their end.
func TestFailureIsNotTheEndOfTheData(t *testing.T) {
	setPace(t, &pace.FirstDelay, time.Millisecond)
	for name, fail := range map[string]answer{
		"a hang-up":               func(*uploadMock, http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"an error without a body": says(http.StatusBadGateway, ""),
		"an error of white space": says(http.StatusBadGateway, " \n"),
		"half an error":           says(http.StatusBadGateway, "<Error><Code>"),
	} {
		store := newStore(t, mock(t, func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodGet {
				fail(nil, w)
			}
			return r.Method != http.MethodGet
		}))
		if _, err := readObject(t, store, mockURI); !sqlerr.Is(err, sqlerr.IO) || errors.Is(err, io.EOF) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
