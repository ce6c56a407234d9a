package s3

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lakesql/lakesql/meter"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// signer returns a function that makes a request with the options, and gives the key and token that it carried.
func signer(t *testing.T, more map[string]string) func() (string, error) {
	var seen atomic.Value
	options := mock(t, func(_ http.ResponseWriter, r *http.Request) bool {
		_, key, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		key, _, _ = strings.Cut(key, "/")
		seen.Store(key + " " + r.Header.Get("X-Amz-Security-Token"))
		return true
	})
	maps.Copy(options, more)
	store := newStore(t, options)
	return func() (string, error) {
		seen.Store("")
		_, err := store.Stat(t.Context(), &meter.Meter{}, mockURI)
		return seen.Load().(string), err
	}
}

func wantSigned(t *testing.T, request func() (string, error), want string) {
	t.Helper()
	if got, err := request(); got != want || err != nil {
		t.Errorf("signed with %q, %v; want %q", got, err, want)
	}
}

func wantUnsent(t *testing.T, request func() (string, error), mention, secret string) {
	t.Helper()
	got, err := request()
	if got != "" || !sqlerr.Is(err, sqlerr.Denied) || !strings.Contains(err.Error(), mention) || strings.Contains(err.Error(), secret) {
		t.Errorf("signed with %q, %v; want no request, and an error about %s without %q", got, err, mention, secret)
	}
}

func TestVariablesAreReadAtEachRequest(t *testing.T) {
	request := signer(t, map[string]string{"access_key_env": "MY_KEY", "secret_key_env": "MY_SECRET", "session_token_env": "MY_TOKEN"})
	t.Setenv("MY_SECRET", "")
	for _, n := range []string{"1", "2"} {
		t.Setenv("MY_KEY", "key"+n)
		t.Setenv("MY_TOKEN", "token"+n)
		if n == "1" {
			wantUnsent(t, request, "secret_key_env", "MY_SECRET")
		}
		t.Setenv("MY_SECRET", "hidden")
		wantSigned(t, request, "key"+n+" token"+n)
	}
}

func TestCredentialsFileIsReadWhenItChanges(t *testing.T) {
	path := filepath.Join(t.TempDir(), "keys")
	write := func(text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	prod, plain := signer(t, map[string]string{"credentials_file": path, "profile": "prod"}), signer(t, map[string]string{"credentials_file": path})
	wantUnsent(t, prod, "credentials_file", path)
	for _, n := range []string{"1", "2"} {
		write("[default]\naws_access_key_id=plain\naws_secret_access_key=hidden\n[prod]\naws_access_key_id=key" + n + "\naws_secret_access_key=hidden\naws_session_token=token\n")
		wantSigned(t, prod, "key"+n+" token")
		wantSigned(t, plain, "plain ")
	}
	for _, broken := range []string{"hidden", "[prod]\naws_secret_access_key=hidden\n", "[other]\naws_access_key_id=a\naws_secret_access_key=hidden\n"} {
		write(broken)
		wantUnsent(t, prod, "credentials_file", "hidden")
	}
}

func TestCredentialOptionsAreChecked(t *testing.T) {
	refused := func(options map[string]string, mention string) (message string) {
		_, err := parseOptions(sources.Config{Options: options})
		if !sqlerr.Is(err, sqlerr.Invalid) || !strings.Contains(err.Error(), mention) {
			t.Fatalf("%v: got %v, want an error about %s", options, err, mention)
		}
		return err.Error()
	}
	for _, secret := range []string{"AKIA" + strings.Repeat("Q7", 8), strings.Repeat("aB3/+", 8), "hunter2", "my_pass_word", "[a]\naws_secret_access_key=x"} {
		for _, option := range []string{"access_key_env", "secret_key_env", "session_token_env", "credentials_file"} {
			if message := refused(map[string]string{option: secret}, option+" takes"); strings.Contains(message, secret) {
				t.Errorf("%v echoes the secret", message)
			}
		}
	}
	refused(map[string]string{"access_key_env": "A"}, "go together")
	refused(map[string]string{"session_token_env": "A"}, "needs both")
	refused(map[string]string{"access_key_env": "A", "secret_key_env": "B", "profile": "p"}, "rules out")
	refused(map[string]string{"access_key_env": "A", "secret_key_env": "B", "anonymous": "true"}, "rules out")
}
