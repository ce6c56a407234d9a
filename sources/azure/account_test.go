package azure

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// The tests against Azurite are in sources/internal/storetest.

func clearVariables(t *testing.T) {
	for _, name := range []string{"CONNECTION_STRING", "ACCOUNT", "KEY", "SAS_TOKEN"} {
		t.Setenv("AZURE_STORAGE_"+name, "")
	}
}

func TestSecretsGoOnlyToTheirAccount(t *testing.T) {
	clearVariables(t)
	t.Setenv("AZURE_STORAGE_CONNECTION_STRING", "AccountName=mine;AccountKey=a2V5")
	t.Setenv("MY_SAS", "sig=x")
	mine, other := account{name: "mine", endpoint: "https://mine.blob.core.windows.net", key: "a2V5"}, account{name: "other", endpoint: "https://other.blob.core.windows.net"}
	for _, c := range []struct {
		uri     string
		options map[string]string
		want    account // the zero one for an error
	}{
		{"az://box/k", nil, mine},
		{"abfss://box@mine.dfs.core.windows.net/k", nil, mine},
		{"az://mine.blob.core.windows.net/box/k", nil, mine},
		{"wasbs://box@other.blob.core.windows.net/k", nil, other},
		{"az://box/k", map[string]string{"azure_account": "other"}, other},
		{"abfss://box@other.dfs.core.windows.net/k", map[string]string{"azure_account": "mine", "azure_sas_env": "MY_SAS"}, account{}},
		{"abfss://box@other.dfs.core.windows.net/k", map[string]string{"azure_sas_env": "MY_SAS"}, account{}},
		{"abfss://box@mine.dfs.example.com/k", nil, account{}},
		{"abfss://box@mine.dfs.core.windows.net.example.com/k", nil, account{}},
		{"az://box/k", map[string]string{"azure_anonymous": "true"}, account{}},
	} {
		o, err := parseOptions(c.options)
		if err != nil {
			t.Fatal(err)
		}
		var got account
		at, err := parseAddress(c.uri)
		if err == nil {
			got, err = o.accountFor(at)
		}
		if got != c.want || err == nil && (at.container != "box" || at.key != "k") {
			t.Errorf("%s with %v gave %+v at %+v, %v", c.uri, c.options, got, at, err)
		}
	}
}

type fixedToken struct{ err error }

func (f fixedToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "token", ExpiresOn: time.Now().Add(time.Hour)}, f.err
}

// TestEntraToken stands in for the SDK's chain, which would ask a cloud's metadata service.
func TestEntraToken(t *testing.T) {
	clearVariables(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token" {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, "<EnumerationResults><Blobs><BlobPrefix><Name>a/</Name></BlobPrefix></Blobs></EnumerationResults>")
	}))
	defer server.Close()
	list := func(endpoint string, credential fixedToken) (sources.Page, error) {
		s := source{options: options{endpoint: endpoint}}
		s.clients = clients{transport: server.Client(), byEndpoint: map[string]accountClient{}, entra: explainedCredential{credential}}
		return s.List(t.Context(), sources.ListRequest{Folder: "az://box"})
	}
	if page, err := list(server.URL, fixedToken{}); err != nil || len(page.Entries) != 1 {
		t.Errorf("got %+v, %v", page, err)
	}
	if _, err := list(server.URL, fixedToken{io.EOF}); !sqlerr.Is(err, sqlerr.Denied) {
		t.Errorf("without a token, got %v", err)
	}
	if _, err := list(strings.Replace(server.URL, "https", "http", 1), fixedToken{}); !sqlerr.Is(err, sqlerr.Denied) {
		t.Errorf("over http, got %v", err)
	}
}

func FuzzParsers(f *testing.F) {
	f.Add("abfss://box@mine.dfs.core.windows.net/k")
	f.Add("AccountName=mine;AccountKey=SECRET;BlobEndpoint=http://h/?SECRET")
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := parseAddress(text); err == nil && strings.ContainsAny(at.account+at.container+at.suffix, "/@:?#") {
			t.Errorf("%q gives %+v", text, at)
		}
		if _, err := parseConnectionString(text); err != nil && strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q is quoted in %v", text, err)
		}
	})
}
