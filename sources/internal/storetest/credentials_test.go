package storetest_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blockblob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/lakesql/lakesql/internal/relay"
)

const (
	oneFile = "SELECT n FROM 'one.csv'"
	wrong   = "d3Jvbmcgc2VjcmV0"
)

var oneRow = []byte("n\n42\n")

func writeFile(t *testing.T, name, contents string) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

func TestWrongCredentials(t *testing.T) {
	spoil := map[string]func(*testing.T, *server){
		"S3": func(t *testing.T, s *server) {
			t.Setenv("AWS_SECRET_ACCESS_KEY", wrong)
			s.http.Inject(nil) // it would sign listings anew
		},
		"HTTP": func(_ *testing.T, s *server) { s.Folder = strings.Replace(s.Folder, s.secrets[0], wrong, 1) },
		"GCS": func(t *testing.T, s *server) {
			t.Setenv("TEST_TOKEN", wrong)
			s.inject(requireToken(s.secrets[0]))
		},
		"Azure": func(t *testing.T, _ *server) {
			t.Setenv("TEST_SAS", strings.Replace(os.Getenv("TEST_SAS"), "sig=", "sig="+wrong, 1))
		},
		"HDFS": func(_ *testing.T, s *server) { s.Config.Options["hdfs_user"] = "stranger" },
	}
	for name, start := range servers {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.Put("one.csv", oneRow)
			spoil[name](t, s)
			s.secrets = append(s.secrets, wrong)
			requests := s.http.Requests
			if s.tcp != nil {
				requests = s.tcp.Connections
			}
			s.open(t, "off").wantDenied(oneFile, requests)
		})
	}
}

// requireToken checks what the fake GCS does not, and repeats a wrong token as a careless server might.
func requireToken(token string) relay.Fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if given := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); given != token {
			http.Error(w, fmt.Sprintf(`{"error": {"message": "bad token %s"}}`, given), http.StatusUnauthorized)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

func TestGCSCredentials(t *testing.T) {
	s := newGCS(t)
	s.Put("one.csv", oneRow)
	var issued atomic.Int64
	tokens := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.FormValue("refresh_token") == wrong {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprintf(w, `{"error": "invalid_grant", "error_description": "%s"}`, wrong)
		} else {
			fmt.Fprintf(w, `{"access_token": "issued-%d", "token_type": "Bearer", "expires_in": 3600}`, issued.Add(1))
		}
	}))
	defer tokens.Close()
	keyFile := func(fields map[string]string) string {
		fields["token_uri"] = tokens.URL
		return writeFile(t, "key.json", string(must(json.Marshal(fields))))
	}
	private := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048))))})
	serviceAccount := keyFile(map[string]string{"type": "service_account", "client_email": "reader@example.com", "private_key": string(private)})
	with := func(file string) *lake {
		return open(t, s.Folder, map[string]string{"gcs_endpoint": s.http.URL, "gcs_credentials_file": file, "cache": "off"}, wrong, "issued-")
	}

	s.inject(requireToken("issued-1"))
	l := with(serviceAccount)
	l.want(oneFile, "42")
	s.inject(requireToken("issued-2")) // the first is revoked
	l.want(oneFile, "42")

	s.inject(requireToken("issued-3"))
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", keyFile(map[string]string{"type": "authorized_user", "refresh_token": "right"}))
	open(t, s.Folder, map[string]string{"gcs_endpoint": s.http.URL}).want(oneFile, "42")

	before := s.http.Requests()
	for _, file := range []string{
		keyFile(map[string]string{"type": "authorized_user", "refresh_token": wrong}), keyFile(map[string]string{"type": "external_account"}),
		keyFile(map[string]string{"type": "service_account", "private_key": wrong}), writeFile(t, "text", wrong), filepath.Join(t.TempDir(), wrong),
	} {
		with(file).wantDenied(oneFile, func() int { return s.http.Requests() - before })
	}

	s.inject(requireToken(""))
	open(t, s.Folder, map[string]string{"gcs_endpoint": s.http.URL, "gcs_anonymous": "true"}).want(oneFile, "42")
	t.Setenv("STORAGE_EMULATOR_HOST", strings.TrimPrefix(s.http.URL, "http://"))
	open(t, s.Folder, nil).want(oneFile, "42")
}

func TestAzureCredentials(t *testing.T) {
	client, name := newContainer(t)
	must(client.NewBlockBlobClient("t/one.csv").UploadBuffer(t.Context(), oneRow, nil))
	// This is how a hierarchical namespace shows a folder.
	must(client.NewBlockBlobClient("t/folder.csv").UploadBuffer(t.Context(), nil, &blockblob.UploadBufferOptions{Metadata: map[string]*string{"hdi_isfolder": new("true")}}))
	must(client.NewBlockBlobClient("t/folder.csv/two.csv").UploadBuffer(t.Context(), oneRow, nil))
	endpoint, key := os.Getenv("LAKESQL_AZURE_ENDPOINT"), os.Getenv("LAKESQL_AZURE_KEY")
	byKey := "AccountName=lake;AccountKey=" + key + ";BlobEndpoint=" + endpoint
	type settings = map[string]string
	for title, c := range map[string]struct{ variables, options settings }{
		"usual string":    {settings{"AZURE_STORAGE_CONNECTION_STRING": byKey}, nil},
		"usual key":       {settings{"AZURE_STORAGE_ACCOUNT": "lake", "AZURE_STORAGE_KEY": key}, settings{"azure_endpoint": endpoint}},
		"usual signature": {settings{"AZURE_STORAGE_SAS_TOKEN": "?" + signatureOf(client)}, settings{"azure_endpoint": endpoint}},
		"named string":    {settings{"MINE": "BlobEndpoint=" + endpoint + ";SharedAccessSignature=" + signatureOf(client)}, settings{"azure_connection_string_env": "MINE"}},
		"named key":       {settings{"MINE": key}, settings{"azure_endpoint": endpoint, "azure_account": "lake", "azure_key_env": "MINE"}},
	} {
		t.Run(title, func(t *testing.T) {
			for name, value := range c.variables {
				t.Setenv(name, value)
			}
			l := open(t, "az://"+name, c.options, key, wrong)
			l.want("SELECT sum(n), count(DISTINCT _file) FROM t", "84 2")
			l.want("SELECT n FROM 't/folder.csv'", "42")
			for name, value := range c.variables {
				t.Setenv(name, strings.NewReplacer(key, wrong, "sig=", "sig="+wrong).Replace(value))
			}
			l.wantDenied("FROM t", func() int { return 0 })
		})
	}
	anonymous := open(t, "az://"+name, settings{"azure_endpoint": endpoint, "azure_anonymous": "true"})
	anonymous.wantFailure("FROM t", "az://"+name)
	must(client.SetAccessPolicy(t.Context(), &container.SetAccessPolicyOptions{Access: new(container.PublicAccessTypeContainer)}))
	anonymous.want("SELECT sum(n) FROM t", "84")
}

func TestHadoopConfiguration(t *testing.T) {
	s := newHDFS(t)
	s.Put("one.csv", oneRow)
	dead := relay.NewTCP(s.tcp.Addr)
	defer dead.Close()
	dead.Inject(&relay.Cut{Ending: relay.Reset})
	configure := func(pairs ...string) string {
		text := "<configuration>"
		for i := 0; i < len(pairs); i += 2 {
			text += "<property><name>" + pairs[i] + "</name><value>" + pairs[i+1] + "</value></property>"
		}
		return filepath.Dir(writeFile(t, "core-site.xml", text+"</configuration>"))
	}
	t.Setenv("HADOOP_USER_NAME", s.Config.Options["hdfs_user"])
	// The NameNodes are tried in the order of their addresses, so the one that hangs up comes first.
	t.Setenv("HADOOP_CONF_DIR", configure("fs.defaultFS", "hdfs://prod", "dfs.nameservices", "prod", "dfs.ha.namenodes.prod", "a,b",
		"dfs.namenode.rpc-address.prod.a", dead.Addr, "dfs.namenode.rpc-address.prod.b", strings.Replace(s.tcp.Addr, "127.0.0.1", "[::ffff:127.0.0.1]", 1)))
	for _, cluster := range []string{"prod", ""} {
		open(t, strings.Replace(s.Folder, s.tcp.Addr, cluster, 1), nil).want(oneFile, "42")
	}
	if dead.Cuts() == 0 {
		t.Error("the first NameNode was not tried")
	}
	secured := configure("hadoop.security.authentication", "kerberos", "dfs.namenode.kerberos.principal", "nn/_HOST@EXAMPLE.COM")
	for _, cache := range []string{filepath.Join(t.TempDir(), "absent"), writeFile(t, "cache", "\x05\x04")} {
		t.Setenv("KRB5CCNAME", cache)
		open(t, s.Folder, map[string]string{"hdfs_conf_dir": secured}).wantFailure(oneFile, "kinit")
	}
}
