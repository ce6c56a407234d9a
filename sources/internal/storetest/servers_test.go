// Package storetest_test runs the same tests against the server of each object source. scripts/test-servers starts them.
package storetest_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/colinmarc/hdfs/v2"

	"github.com/lakesql/lakesql/internal/relay"
	"github.com/lakesql/lakesql/internal/s3test"
	"github.com/lakesql/lakesql/sources"
	_ "github.com/lakesql/lakesql/sources/azure"
	_ "github.com/lakesql/lakesql/sources/gcs"
	_ "github.com/lakesql/lakesql/sources/hdfs"
	"github.com/lakesql/lakesql/sources/internal/pace"
	"github.com/lakesql/lakesql/sources/sourcetest"
)

func TestMain(m *testing.M) {
	pace.FirstDelay = time.Millisecond
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if family, _, _ := strings.Cut(name, "_"); family == "AZURE" || family == "GOOGLE" || family == "HADOOP" || name == "STORAGE_EMULATOR_HOST" {
			os.Unsetenv(name)
		}
	}
	m.Run()
}

// pageSize is what relays ask for in a listing, and the setting of the test NameNode.
const pageSize = 7

// server is an empty folder that is reached through a relay.
type server struct {
	sourcetest.Fixture
	http *relay.HTTP
	tcp  *relay.TCP
	// secrets are in use, and must show nowhere.
	secrets []string
	paging  *paging
}

// paging is how a store's listings come in pages.
type paging struct {
	marker, size, token string // parameters: one that only a listing has, the page's size, and the token
	emptyPage           string // a page with the token "again"
	sign                func(*http.Request)
}

var servers = map[string]func(*testing.T) *server{"S3": newS3, "HTTP": newHTTP, "GCS": newGCS, "Azure": newAzure, "HDFS": newHDFS}

func eachServer(t *testing.T, test func(*testing.T, *server)) {
	for name, start := range servers {
		t.Run(name, func(t *testing.T) { test(t, start(t)) })
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func variable(t *testing.T, name string) string {
	if os.Getenv(name) == "" {
		t.Skipf(`%s is not set; run: eval "$(scripts/test-servers start)"`, name)
	}
	return os.Getenv(name)
}

func newName() string { return "test-" + strings.ToLower(rand.Text()) }

func relayed(t *testing.T, target string, p *paging) *server {
	s := &server{http: relay.NewHTTP(target), paging: p}
	t.Cleanup(s.http.Close)
	s.inject(relay.Delay(0))
	if p != nil {
		s.PageSize = pageSize
	}
	return s
}

// inject adds a fault to a relay that keeps pages small.
func (s *server) inject(fault relay.Fault) {
	s.http.Inject(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		fault(w, r, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if s.isListing(r) {
				query := r.URL.Query()
				query.Set(s.paging.size, fmt.Sprint(pageSize))
				r.URL.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
				if s.paging.sign != nil {
					s.paging.sign(r)
				}
			}
			next.ServeHTTP(w, r)
		}))
	})
}

func (s *server) isListing(r *http.Request) bool {
	return s.paging != nil && r.URL.Query().Has(s.paging.marker)
}

func newS3(t *testing.T) *server {
	b := s3test.New(t)
	keys := must(b.Config().Credentials.Retrieve(t.Context()))
	s := relayed(t, b.Endpoint, &paging{
		marker: "list-type", size: "max-keys", token: "continuation-token",
		emptyPage: "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>again</NextContinuationToken></ListBucketResult>",
		sign:      func(r *http.Request) { signForS3(r, keys) },
	})
	s.Config.Options = map[string]string{"endpoint": s.http.URL, "region": "us-east-1"}
	s.Folder, s.secrets = b.URL("lake"), []string{keys.SecretAccessKey}
	s.Put = func(name string, data []byte) { b.Put("lake/"+name, data) }
	s.Remove = func(name string) { b.Delete("lake/" + name) }
	return s
}

func signForS3(r *http.Request, keys aws.Credentials) {
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	must(0, signer.SignHTTP(r.Context(), keys, r, r.Header.Get("X-Amz-Content-Sha256"), "s3", "us-east-1", time.Now()))
}

func newHTTP(t *testing.T) *server {
	const password = "open-sesame"
	type file struct {
		data []byte
		etag string
	}
	var files sync.Map
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			http.Error(w, "wrong password "+given, http.StatusUnauthorized)
		} else if found, ok := files.Load(r.URL.Path); !ok {
			http.NotFound(w, r)
		} else {
			w.Header().Set("ETag", found.(file).etag)
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(found.(file).data))
		}
	}))
	t.Cleanup(origin.Close)
	s := relayed(t, origin.URL, nil)
	s.Folder, s.secrets = strings.Replace(s.http.URL, "://", "://user:"+password+"@", 1)+"/lake", []string{password}
	s.URI = func(name string) string { return s.Folder + "/" + (&url.URL{Path: name}).EscapedPath() }
	s.Put = func(name string, data []byte) { files.Store("/lake/"+name, file{data, `"` + rand.Text() + `"`}) }
	s.Remove = func(name string) { files.Delete("/lake/" + name) }
	return s
}

func send(t *testing.T, method, url string, body []byte) {
	request := must(http.NewRequest(method, url, bytes.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	response := must(http.DefaultClient.Do(request))
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s %s", method, url, response.Status, must(io.ReadAll(response.Body)))
	}
}

func newGCS(t *testing.T) *server {
	endpoint, bucket := variable(t, "LAKESQL_GCS_ENDPOINT"), newName()
	send(t, http.MethodPost, endpoint+"/storage/v1/b", []byte(`{"name": "`+bucket+`"}`))
	s := relayed(t, endpoint, &paging{marker: "prefix", size: "maxResults", token: "pageToken", emptyPage: `{"kind": "storage#objects", "nextPageToken": "again"}`})
	s.Folder, s.secrets = "gs://"+bucket+"/lake", []string{"ya29.token"}
	t.Setenv("TEST_TOKEN", s.secrets[0])
	s.Config.Options = map[string]string{"gcs_endpoint": s.http.URL, "gcs_token_env": "TEST_TOKEN"}
	s.Put = func(name string, data []byte) {
		send(t, http.MethodPost, endpoint+"/upload/storage/v1/b/"+bucket+"/o?uploadType=media&name="+url.QueryEscape("lake/"+name), data)
	}
	s.Remove = func(name string) {
		send(t, http.MethodDelete, endpoint+"/storage/v1/b/"+bucket+"/o/"+url.PathEscape("lake/"+name), nil)
	}
	return s
}

func newContainer(t *testing.T) (_ *container.Client, name string) {
	endpoint, name := variable(t, "LAKESQL_AZURE_ENDPOINT"), newName()
	key := must(container.NewSharedKeyCredential(path.Base(endpoint), os.Getenv("LAKESQL_AZURE_KEY")))
	client := must(container.NewClientWithSharedKeyCredential(endpoint+"/"+name, key, nil))
	must(client.Create(t.Context(), nil))
	return client, name
}

func signatureOf(client *container.Client) string {
	return must(url.Parse(must(client.GetSASURL(sas.ContainerPermissions{Read: true, List: true}, time.Now().Add(time.Hour), nil)))).RawQuery
}

// newAzure uses a shared access signature, which lets the relay change a query and is the easiest secret to leak.
func newAzure(t *testing.T) *server {
	client, name := newContainer(t)
	s := relayed(t, client.URL(), &paging{marker: "comp", size: "maxresults", token: "marker", emptyPage: "<EnumerationResults><Blobs/><NextMarker>again</NextMarker></EnumerationResults>"})
	t.Setenv("TEST_SAS", signatureOf(client))
	signature := must(url.ParseQuery(os.Getenv("TEST_SAS"))).Get("sig")
	s.Folder, s.secrets = "abfss://"+name+"@lake.dfs.core.windows.net/lake", []string{signature, url.QueryEscape(signature)}
	s.Config.Options = map[string]string{"azure_account": "lake", "azure_endpoint": s.http.URL + "/lake", "azure_sas_env": "TEST_SAS"}
	s.Put = func(name string, data []byte) {
		must(client.NewBlockBlobClient("lake/"+name).UploadBuffer(t.Context(), data, nil))
	}
	s.Remove = func(name string) { must(client.NewBlobClient("lake/"+name).Delete(t.Context(), nil)) }
	return s
}

func newHDFSClient(t *testing.T) *hdfs.Client {
	client := must(hdfs.NewClient(hdfs.ClientOptions{Addresses: []string{variable(t, "LAKESQL_HDFS_NAMENODE")}, User: os.Getenv("LAKESQL_HDFS_USER")}))
	t.Cleanup(func() { client.Close() })
	return client
}

func newHDFS(t *testing.T) *server {
	client, root := newHDFSClient(t), "/"+newName()+"/lake"
	s := &server{tcp: relay.NewTCP(os.Getenv("LAKESQL_HDFS_NAMENODE"))}
	t.Cleanup(s.tcp.Close)
	t.Cleanup(func() { must(0, client.RemoveAll(path.Dir(root))) })
	s.Folder, s.PageSize = "hdfs://"+s.tcp.Addr+root, pageSize
	s.Config = sources.Config{Options: map[string]string{"hdfs_user": client.User()}}
	s.Remove = func(name string) { must(0, client.RemoveAll(root+"/"+name)) }
	s.Put = func(name string, data []byte) {
		s.Remove(name)
		must(0, client.MkdirAll(path.Dir(root+"/"+name), 0o700))
		if len(data) == 0 { // the library's writer never finishes closing an empty file
			must(0, client.CreateEmptyFile(root+"/"+name))
			return
		}
		file := must(client.CreateFile(root+"/"+name, 1, 256<<10, 0o600))
		must(file.Write(data))
		deadline := time.Now().Add(10 * time.Second)
		for err := file.Close(); err != nil; err = file.Close() {
			if !hdfs.IsErrReplicating(err) || time.Now().After(deadline) {
				t.Fatal(err)
			}
			time.Sleep(2 * time.Millisecond)
		}
	}
	return s
}
