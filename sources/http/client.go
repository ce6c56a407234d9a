package http

import (
	"context"
	"maps"
	"net/http"
	"strings"

	"github.com/lakesql/lakesql/sources/internal/web"
	"github.com/lakesql/lakesql/sqlerr"
)

const maxRedirects = 10

func newClient() *http.Client {
	return &http.Client{
		Transport: web.NewTransport(),
		CheckRedirect: func(request *http.Request, via []*http.Request) error {
			request.Header.Del("Referer") // it would tell the next server this URL's query
			if len(via) >= maxRedirects {
				return sqlerr.New(sqlerr.IO, "the server redirects more than %d times", maxRedirects)
			} else if via[len(via)-1].URL.Scheme == "https" && request.URL.Scheme != "https" {
				return sqlerr.New(sqlerr.Denied, "the server redirects from https to http")
			}
			return nil
		},
	}
}

// get makes one request. Its errors quote no URL, as those of net/http do.
func (s *source) get(ctx context.Context, location string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil || request.URL.Host == "" {
		return nil, sqlerr.New(sqlerr.Invalid, "the URL is malformed; write a %% as %%25, and escape any / ? # or @ in a password")
	}
	request.Header.Set("User-Agent", "lakesql")
	request.Header.Set("Accept-Encoding", "identity")
	maps.Copy(request.Header, header)
	response, err := s.client.Do(request)
	if err == nil {
		return response, nil
	}
	if strings.Contains(err.Error(), "Location header") {
		return nil, sqlerr.New(sqlerr.IO, "the server redirects to a malformed URL")
	}
	return nil, web.NetworkError(err)
}

// statusError leaves out the server's own words, which may repeat the URL.
func statusError(response *http.Response) error {
	return web.StatusError("the server", response.StatusCode, "")
}
