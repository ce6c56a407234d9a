package s3

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sources/internal/pace"
	"github.com/lakesql/lakesql/sqlerr"
)

// S3 starts its answer to a commit or a copy before it knows the outcome, which MinIO cannot be made to show.

// uploadMock takes one upload. The nth request that completes it, or copies to it, gets the nth answer or else the last.
type uploadMock struct {
	mu sync.Mutex
	// token is the upload's. owner is that of the object, if there is one.
	token, owner string
	asked        int
	answers      []answer
}

type answer func(*uploadMock, http.ResponseWriter)

func (u *uploadMock) serve(w http.ResponseWriter, r *http.Request) {
	const header = "X-Amz-Meta-" + tokenKey
	_, _ = io.Copy(io.Discard, r.Body)
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case r.URL.Query().Has("uploads"):
		u.token = r.Header.Get(header)
		fmt.Fprint(w, "<InitiateMultipartUploadResult><UploadId>id</UploadId></InitiateMultipartUploadResult>")
	case r.Method == http.MethodHead && u.owner == "":
		w.WriteHeader(http.StatusNotFound)
	case r.Method == http.MethodHead:
		w.Header().Set(header, u.owner)
	case r.Method == http.MethodPut && r.URL.Query().Has("partNumber") && r.Header.Get("X-Amz-Copy-Source") == "":
		w.Header().Set("ETag", `"1"`)
	default:
		u.asked++
		u.answers[min(u.asked, len(u.answers))-1](u, w)
	}
}

func says(status int, body string) answer {
	return func(_ *uploadMock, w http.ResponseWriter) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func refuses(status int, code string) answer {
	return says(status, "\n <Error><Code>"+code+"</Code><Message>No.</Message></Error>")
}

func (a answer) afterCommitting() answer {
	return func(u *uploadMock, w http.ResponseWriter) {
		u.owner = u.token
		a(u, w)
	}
}

func (a answer) afterARival() answer {
	return func(u *uploadMock, w http.ResponseWriter) {
		u.owner = "rival"
		a(u, w)
	}
}

const completed = "<CompleteMultipartUploadResult><ETag>1-1</ETag></CompleteMultipartUploadResult>"

func commit(t *testing.T, u *uploadMock) error {
	out, err := answering(t, u.serve).Output(t.Context(), &meter.Meter{}, sources.UploadRequest{URI: mockURI})
	must(t, err)
	must(t, out.Close(t.Context()))
	return out.Commit(t.Context())
}

func TestCommitSucceedsOnlyIfTheObjectIsOurs(t *testing.T) {
	const ok = http.StatusOK
	done, blank := says(ok, completed).afterCommitting(), says(ok, `<?xml version="1.0" encoding="UTF-8"?>`+"\n  ")
	busy, gone := refuses(http.StatusServiceUnavailable, "SlowDown"), refuses(http.StatusNotFound, "NoSuchUpload")
	conflict := refuses(http.StatusConflict, "ConditionalRequestConflict")
	for name, c := range map[string]struct {
		answers []answer
		fails   sqlerr.Code
	}{
		"white space for ever":           {[]answer{blank}, sqlerr.IO},
		"white space once":               {[]answer{blank, done}, ""},
		"white space though it was made": {[]answer{blank.afterCommitting(), gone}, ""},
		"no body":                        {[]answer{says(ok, "")}, sqlerr.IO},
		"another's page":                 {[]answer{says(ok, "<html><body>Sign in</body></html>")}, sqlerr.IO},
		"a late fault":                   {[]answer{refuses(ok, "InternalError"), done}, ""},
		"a late refusal":                 {[]answer{refuses(ok, "AccessDenied")}, sqlerr.Denied},
		"a late rival":                   {[]answer{refuses(ok, "PreconditionFailed").afterARival()}, sqlerr.Exists},
		"a rival":                        {[]answer{refuses(http.StatusPreconditionFailed, "PreconditionFailed").afterARival()}, sqlerr.Exists},
		"a conflict with a rival":        {[]answer{conflict.afterARival(), gone}, sqlerr.Exists},
		"a conflict with a delete":       {[]answer{conflict, gone}, sqlerr.IO},
		"our first attempt in the way":   {[]answer{busy, refuses(http.StatusPreconditionFailed, "PreconditionFailed").afterCommitting()}, ""},
		"our first attempt took it":      {[]answer{busy, gone.afterCommitting()}, ""},
	} {
		u := &uploadMock{answers: c.answers}
		if err := commit(t, u); (err == nil) != (c.fails == "") || (err == nil) != (u.owner == u.token) || err != nil && !sqlerr.Is(err, c.fails) {
			t.Errorf("%s: got %v, want %q", name, err, c.fails)
		}
	}
}

func TestWhiteSpaceIsProgress(t *testing.T) {
	setPace(t, &pace.StallLimit, 500*time.Millisecond)
	slowly := func(body string) answer {
		return func(_ *uploadMock, w http.ResponseWriter) {
			for range 70 {
				fmt.Fprint(w, " ")
				w.(http.Flusher).Flush()
				time.Sleep(10 * time.Millisecond)
			}
			fmt.Fprint(w, body)
		}
	}
	u := &uploadMock{answers: []answer{slowly("<CopyPartResult><ETag>1</ETag></CopyPartResult>"), slowly(completed)}}
	out, err := answering(t, u.serve).Copy(t.Context(), &meter.Meter{}, sources.UploadRequest{URI: mockURI}, sources.Object{URI: mockURI + "2", Size: 1})
	must(t, err)
	must(t, out.Commit(t.Context()))
}

func TestCopiedPartNeedsItsETag(t *testing.T) {
	for _, body := range []string{"", "  ", "<CopyPartResult></CopyPartResult>"} {
		u := &uploadMock{answers: []answer{says(http.StatusOK, body)}}
		_, err := answering(t, u.serve).Copy(t.Context(), &meter.Meter{}, sources.UploadRequest{URI: mockURI}, sources.Object{URI: mockURI + "2", Size: 1})
		if err == nil || !strings.Contains(err.Error(), "copied a part") {
			t.Errorf("%q: got %v", body, err)
		}
	}
}

func TestCreateSucceedsOnlyIfTheStoreSaysSo(t *testing.T) {
	stored := func(_ *uploadMock, w http.ResponseWriter) { w.Header().Set("ETag", `"1"`) }
	for name, c := range map[string]struct {
		answers []answer
		fails   sqlerr.Code
	}{
		"a conflict":     {[]answer{refuses(http.StatusConflict, "ConditionalRequestConflict"), stored}, ""},
		"a late rival":   {[]answer{refuses(http.StatusOK, "PreconditionFailed")}, sqlerr.Exists},
		"another's page": {[]answer{says(http.StatusOK, "<html><body>Sign in</body></html>")}, sqlerr.IO},
	} {
		err := answering(t, (&uploadMock{answers: c.answers}).serve).Create(t.Context(), &meter.Meter{}, mockURI, []byte(mockContents))
		if (err == nil) != (c.fails == "") || err != nil && !sqlerr.Is(err, c.fails) {
			t.Errorf("%s: got %v, want %q", name, err, c.fails)
		}
	}
}
