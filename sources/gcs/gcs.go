// Package gcs reads Google Cloud Storage through its JSON API. Importing it registers the schemes gs and gcs.
//
// docs/cloud-sources.md lists the options and says where credentials come from.
package gcs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sources/internal/web"
	"github.com/lakesql/lakesql/sqlerr"
)

func init() {
	sources.Register(sources.Definition{
		Schemes: []string{"gs", "gcs"},
		Options: []string{"gcs_endpoint", "gcs_credentials_file", "gcs_token_env", "gcs_anonymous", "gcs_user_project"},
		New:     newSource,
	})
}

const (
	objectFields = "name,size,generation"
	// maxAnswer bounds a page of JSON, which has 1,000 names of up to 1 KiB.
	maxAnswer = 64 << 20
)

type source struct {
	endpoint, userProject string
	client                *http.Client
	credentials           *credentials // nil if anonymous
}

func newSource(config sources.Config) (sources.InputSource, error) {
	endpoint, err := web.Endpoint("the option gcs_endpoint", config.Options["gcs_endpoint"], "https")
	emulated := false
	if err == nil && endpoint == "" {
		endpoint, err = web.Endpoint("STORAGE_EMULATOR_HOST", os.Getenv("STORAGE_EMULATOR_HOST"), "http")
		emulated = endpoint != ""
	}
	if err != nil {
		return nil, err
	}
	s := &source{
		endpoint:    strings.TrimSuffix(cmp.Or(endpoint, "https://storage.googleapis.com"), "/storage/v1"),
		userProject: config.Options["gcs_user_project"], client: web.NewStoreClient(),
	}
	s.credentials, err = credentialsOf(config.Options, emulated, s.client.Transport)
	return s, err
}

func (*source) Remote() bool { return true }

func (s *source) Close() error {
	s.client.CloseIdleConnections()
	return nil
}

var bucketName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*$`)

func splitURI(uri string) (bucket, key string, err error) {
	_, rest, _ := strings.Cut(uri, "://")
	if bucket, key, _ = strings.Cut(rest, "/"); !bucketName.MatchString(bucket) {
		return "", "", sqlerr.New(sqlerr.Invalid, "a GCS URL is gs://bucket/name, with no credentials, port, capital or wildcard in the bucket's name")
	}
	return bucket, key, nil
}

func objectPath(bucket, key string) string { return bucket + "/o/" + url.PathEscape(key) }

// resource is the API's description of an object.
type resource struct {
	Name       string
	Size       int64 `json:",string"`
	Generation string
}

func (r resource) object(uri string) sources.Object {
	object := sources.Object{URI: uri, Size: r.Size, Pin: r.Generation}
	if r.Generation != "" {
		object.Version = fmt.Sprintf("%s.%d", r.Generation, r.Size)
	}
	return object
}

func (s *source) Stat(ctx context.Context, uri string) (sources.Entry, error) {
	bucket, key, err := splitURI(uri)
	if err != nil || key == "" {
		return sources.Entry{Object: sources.Object{URI: uri}, Folder: true}, err
	}
	var found resource
	if err := s.getJSON(ctx, objectPath(bucket, key), url.Values{"fields": {objectFields}}, &found); err != nil {
		return sources.Entry{}, err
	} else if found.Name == "" {
		return sources.Entry{}, errForeign
	}
	return sources.Entry{Object: found.object(uri)}, nil
}

// errForeign keeps some other server's JSON from passing for an empty object or folder.
var errForeign = sqlerr.New(sqlerr.IO, "the server's answer is not that of GCS")

func (s *source) List(ctx context.Context, req sources.ListRequest) (sources.Page, error) {
	bucket, folder, err := splitURI(req.Folder)
	if err != nil {
		return sources.Page{}, err
	}
	folder = web.KeyPrefix(folder)
	query := url.Values{"prefix": {folder + req.Prefix}, "fields": {"kind,nextPageToken,prefixes,items(" + objectFields + ")"}}
	if !req.Deep {
		query.Set("delimiter", "/")
	}
	if req.Limit > 0 {
		query.Set("maxResults", fmt.Sprint(req.Limit))
	}
	if req.Token != "" {
		query.Set("pageToken", req.Token)
	}
	var listed struct {
		Kind, NextPageToken string
		Prefixes            []string
		Items               []resource
	}
	switch err := s.getJSON(ctx, bucket+"/o", query, &listed); {
	case sqlerr.Is(err, sqlerr.NotFound): // which would pass for an empty folder
		return sources.Page{}, sqlerr.New(sqlerr.IO, "the bucket %q does not exist", bucket)
	case err != nil:
		return sources.Page{}, err
	case listed.Kind != "storage#objects":
		return sources.Page{}, errForeign
	}
	page := sources.Page{Deep: req.Deep, Next: listed.NextPageToken}
	for _, item := range listed.Items {
		page.Entries = web.AppendKey(page.Entries, req, folder, item.Name, item.object(""))
	}
	for _, prefix := range listed.Prefixes {
		page.Entries = web.AppendKey(page.Entries, req, folder, prefix, sources.Object{})
	}
	return page, nil
}

func (s *source) Open(object sources.Object) (sources.Reader, error) {
	bucket, key, err := splitURI(object.URI)
	return &reader{s, objectPath(bucket, key), object}, err
}

type reader struct {
	source *source
	path   string
	object sources.Object
}

func (*reader) Close() error { return nil }

func (r *reader) Range(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	query := url.Values{"alt": {"media"}}
	if r.object.Pin != "" {
		query.Set("generation", r.object.Pin)
	}
	// Unless gzip is accepted, GCS expands an object that is stored with that encoding, and ignores the range.
	response, err := r.source.get(ctx, r.path, query, "Range", fmt.Sprintf("bytes=%d-%d", offset, offset+length-1), "Accept-Encoding", "gzip")
	if sqlerr.Is(err, sqlerr.NotFound) {
		return nil, web.ErrChanged
	} else if err != nil {
		return nil, err
	}
	err = web.CheckRange(response.Header.Get("Content-Range"), offset, r.object.Size)
	if sent := response.Header.Get("X-Goog-Generation"); sent != "" && r.object.Pin != "" && sent != r.object.Pin {
		err = web.ErrChanged
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	return response.Body, nil
}

func (s *source) getJSON(ctx context.Context, path string, query url.Values, into any) error {
	response, err := s.get(ctx, path, query)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return web.NetworkError(err)
	} else if json.Unmarshal(body, into) != nil {
		return errForeign
	}
	return nil
}

// get makes one request, with headers given as names and values in turn, and returns its answer if that is a success.
func (s *source) get(ctx context.Context, path string, query url.Values, headers ...string) (*http.Response, error) {
	if s.userProject != "" {
		query.Set("userProject", s.userProject)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.endpoint+"/storage/v1/b/"+path+"?"+query.Encode(), nil)
	if err != nil {
		return nil, web.NetworkError(err)
	}
	request.Header.Set("User-Agent", "lakesql")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, token, err := s.send(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized && s.credentials.forget() { // a token may be revoked before its time
		response.Body.Close()
		response, token, err = s.send(request.Clone(ctx))
	}
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusPartialContent {
		return response, err
	}
	defer response.Body.Close()
	var refusal struct{ Error struct{ Message string } }
	_ = json.NewDecoder(io.LimitReader(response.Body, 16<<10)).Decode(&refusal) // the status says enough
	if token != "" {
		refusal.Error.Message = strings.ReplaceAll(refusal.Error.Message, token, "***")
	}
	return nil, web.StatusError("GCS", response.StatusCode, refusal.Error.Message)
}

func (s *source) send(request *http.Request) (_ *http.Response, token string, err error) {
	if s.credentials != nil {
		if token, err = s.credentials.token(request.Context()); err != nil {
			return nil, "", err
		}
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return nil, "", web.NetworkError(err)
	}
	return response, token, nil
}
