package gcs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/lakesql/lakesql/internal/secret"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sources/internal/web"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	scope = "https://www.googleapis.com/auth/devstorage.read_only"
	// tokenTimeout ends a request for a token, which no statement's context reaches.
	tokenTimeout = 20 * time.Second
)

// credentials give access tokens: from a variable, from a key file, or else from the application default credentials.
type credentials struct {
	variable secret.Variable
	file     secret.File
	client   *http.Client

	mu     sync.Mutex
	key    []byte // what the file held when tokens was made
	tokens oauth2.TokenSource
}

// credentialsOf returns nil for anonymous access, which is the default with an emulator.
func credentialsOf(options map[string]string, emulated bool, transport http.RoundTripper) (*credentials, error) {
	variable, variableErr := secret.VariableOf(options, "gcs_token_env")
	file, fileErr := secret.FileOf(options, "gcs_credentials_file")
	anonymous, flagErr := web.Flag(options, "gcs_anonymous")
	named := variable.Given() || file.Given()
	if err := errors.Join(variableErr, fileErr, flagErr); err != nil {
		return nil, err
	} else if anonymous && named || variable.Given() && file.Given() {
		return nil, sqlerr.New(sqlerr.Invalid, "the options gcs_anonymous, gcs_token_env and gcs_credentials_file rule each other out")
	} else if anonymous || emulated && !named {
		return nil, nil
	}
	return &credentials{variable: variable, file: file, client: &http.Client{Transport: transport, Timeout: tokenTimeout}}, nil
}

// forget drops the present token, and reports whether another can be had.
func (c *credentials) forget() bool {
	if c == nil || c.variable.Given() {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tokens = nil
	return true
}

func (c *credentials) token(ctx context.Context) (string, error) {
	if c.variable.Given() {
		token, err := c.variable.Read()
		return strings.TrimSpace(token), err
	}
	var token string
	done := make(chan error, 1)
	go func() { // the library cannot be cancelled
		var err error
		defer func() {
			if recover() != nil {
				err = sqlerr.New(sqlerr.Internal, "Google's credentials library panicked")
			}
			done <- err
		}()
		token, err = c.fetch()
	}()
	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (c *credentials) fetch() (string, error) {
	tokens, err := c.tokenSource()
	if err != nil {
		return "", err
	}
	token, err := tokens.Token()
	if err == nil {
		return token.AccessToken, nil
	}
	// The library's own words hold the server's, which may repeat what was sent.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response != nil {
		failure := sqlerr.New(sqlerr.Denied, "Google's token service answered %d to these credentials", refusal.Response.StatusCode)
		if web.IsTransient(refusal.Response.StatusCode) {
			return "", sources.Transient(failure)
		}
		return "", failure
	} else if strings.Contains(err.Error(), "private key") {
		return "", sqlerr.New(sqlerr.Denied, "the private key in the Google credentials is malformed")
	}
	cause, _, _ := strings.Cut(err.Error(), "{")
	return "", sources.Transient(sqlerr.New(sqlerr.Denied, "no Google access token: %s", cause))
}

// tokenSource reads the key file each time, so that a rotation shows at once.
func (c *credentials) tokenSource() (oauth2.TokenSource, error) {
	key, err := c.file.Read()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.tokens != nil && bytes.Equal(key, c.key) {
		return c.tokens, nil
	}
	ctx := context.WithValue(context.Background(), oauth2.HTTPClient, c.client)
	var found *google.Credentials
	if !c.file.Given() {
		if found, err = google.FindDefaultCredentials(ctx, scope); err != nil {
			return nil, sqlerr.New(sqlerr.Denied, "no Google credentials (for a public bucket, set the option gcs_anonymous): %s", err.Error())
		}
	} else if found, err = parseKey(ctx, key); err != nil {
		return nil, sqlerr.New(sqlerr.Denied, "the file that the option gcs_credentials_file names is not the JSON key of a service account or a user")
	}
	c.key, c.tokens = key, found.TokenSource
	return c.tokens, nil
}

// parseKey refuses the other kinds of file, which name programs to run and files to send, since SQL can choose the path.
func parseKey(ctx context.Context, key []byte) (*google.Credentials, error) {
	var file struct{ Type google.CredentialsType }
	if json.Unmarshal(key, &file) != nil || file.Type != google.AuthorizedUser {
		file.Type = google.ServiceAccount
	}
	return google.CredentialsFromJSONWithType(ctx, key, file.Type, scope)
}
