package spark

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lakesql/lakesql/sqlerr"
)

func TestTLSAndToken(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Grpc-Status", "16"); r.Header.Get("Authorization") == "Bearer rightsecret" && r.ProtoMajor == 2 {
			w.Header().Set("Grpc-Status", "13")
			w.Header().Set("Grpc-Message", "let%20in")
		}
	}))
	server.EnableHTTP2 = true
	server.StartTLS()
	defer server.Close()
	roots := filepath.Join(t.TempDir(), "roots.pem")
	if err := os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SPARK_TOKEN", "rightsecret")
	dsn := newLake(t, 100) + "?spark_min_bytes=0&spark=" + strings.Replace(server.URL, "https", "sc", 1)
	for options, want := range map[string]string{
		"&spark_token_env=SPARK_TOKEN&spark_ca_file=" + roots: "failed: let in", "/;token=wrongsecret&spark_ca_file=" + roots: "refused the token",
		"/;use_ssl=true;token=rightsecret": "certificate", "": "use_ssl=true",
	} {
		if _, err := open(t, dsn+options).Exec("SELECT max(s) FROM a"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
	server.Close()
	if _, err := open(t, dsn).Exec("SELECT max(s) FROM a"); !sqlerr.Is(err, sqlerr.IO) || !strings.Contains(err.Error(), "that the Spark Connect server runs") {
		t.Errorf("got %v", err)
	}
}

func TestWrongAddresses(t *testing.T) {
	for _, address := range []string{"host:15002", "spark://host", "sc://me:secret@host", "sc://host/;tokn=secret", "sc://host/;use_ssl=yes"} {
		if _, err := newClient(map[string]string{"spark": address}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", address, err)
		}
	}
	if c, err := newClient(map[string]string{"spark": "sc://host/;token=x"}); err != nil || c.scheme != "https" || c.address != "host:15002" {
		t.Errorf("a token must not go in the clear: %v", err)
	}
}

func TestKeysReachEveryPartition(t *testing.T) {
	onSpark(t)
	c, err := newClient(map[string]string{"spark": os.Getenv("LAKESQL_SPARK")})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	var reached string
	err = c.query(t.Context(), "SELECT CAST(count(DISTINCT pmod(hash(col), 50)) AS STRING) FROM explode(array("+partitionKeys(50)+"))", func(text []byte) error {
		reached = string(text)
		return nil
	})
	if err != nil || reached != "50" {
		t.Errorf("the keys reach %s partitions of 50: %v", reached, err)
	}
}

func FuzzArrow(f *testing.F) {
	f.Add([]byte("\xff\xff\xff\xff\x18\x00\x00\x00\x10\x00\x00\x00\x0c\x00\x08\x00\x00\x00\x04\x00\x04\x00\x00\x00\x0c\x00\x00\x00\x03\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		_ = eachString(fieldOf(field(2, stream), 2), func(text []byte) error {
			if len(text) > len(stream) {
				t.Error("a value is longer than its stream")
			}
			return nil
		})
	})
}
