package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/vector"
)

const (
	keptAnswers    = 1024
	maxAnswerBytes = 4 << 20
	maxReferences  = 256
)

// registries is what a provider has for its requests to schema registries.
type registries struct {
	*options
	// url is the registry of the DSN or connection, and the only one that gets the login.
	url   string
	login login
	// answers never change, since an id or a version stands for one schema.
	answers *lru.Cache[string, *registered]

	mu      sync.Mutex
	clients map[bool]*http.Client // by whether they are for url
}

func registryURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return "", sqlerr.New(sqlerr.Invalid, "the option schema_registry must be an http or https URL without credentials or a query")
	}
	return strings.TrimSuffix(text, "/"), nil
}

func (r *registries) parse(given map[string]string, o *options) (err error) {
	r.options, r.clients = o, map[bool]*http.Client{}
	if text, ok := given["schema_registry"]; ok {
		if r.url, err = registryURL(text); err != nil {
			return err
		}
	}
	if r.login, err = parseLogin(given, "schema_registry_"); err == nil {
		r.answers, err = lru.New[string, *registered](keptAnswers)
	}
	return err
}

func (r *registries) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, client := range r.clients {
		client.CloseIdleConnections()
	}
}

func (r *registries) client(isOwn bool) (*http.Client, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.clients[isOwn] == nil {
		config, err := r.tlsConfig(isOwn)
		if err != nil {
			return nil, err
		}
		r.clients[isOwn] = &http.Client{
			Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	return r.clients[isOwn], nil
}

// registry is that of one table. A nil one stands for none.
type registry struct {
	all *registries
	url string
}

// take removes the option schema_registry from ref, and returns the registry that applies.
// The ids of another cluster's records mean nothing to the registry that goes with the home one.
func (r *registries) take(ref *table.Ref, isHome bool) (*registry, error) {
	value, given := ref.Options["schema_registry"]
	if !given && (r.url == "" || r.home != "" && !isHome) {
		return nil, nil
	} else if !given {
		return &registry{r, r.url}, nil
	}
	ref.Options = maps.Clone(ref.Options)
	delete(ref.Options, "schema_registry")
	text, err := registryURL(value.Str)
	if err == nil && ref.Confine && text != r.url {
		err = sqlerr.New(sqlerr.Denied, "under the option confine, only the DSN or a connection may name a schema registry")
	}
	return &registry{r, text}, err
}

func (r *registry) identity() string {
	if r == nil {
		return ""
	}
	return r.url
}

// registered is a schema as a registry gives it.
type registered struct {
	Schema     string
	SchemaType string // empty for Avro
	References []struct {
		Name, Subject string
		Version       int
	}
}

var errUnregistered = sqlerr.New(sqlerr.NotFound, "the schema registry does not have this")

func (r *registry) get(ctx context.Context, env formats.Env, path string) (found *registered, err error) {
	if found, ok := r.all.answers.Get(r.url + path); ok {
		return found, nil
	}
	err = r.all.requester.Do(ctx, env.Meter, r.url+path, func(ctx context.Context) (err error) {
		found, err = r.request(ctx, path)
		return err
	})
	if err == nil {
		r.all.answers.Add(r.url+path, found)
	}
	return found, err
}

func (r *registry) request(ctx context.Context, path string) (*registered, error) {
	isOwn := r.url == r.all.url
	client, err := r.all.client(isOwn)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.url+path, nil)
	if err != nil {
		return nil, err
	}
	if login := r.all.login; isOwn && login.hasPassword() {
		password, err := login.password()
		if err != nil {
			return nil, err
		}
		request.SetBasicAuth(login.user, password)
	}
	response, err := client.Do(request)
	if isLasting(err) {
		return nil, err
	} else if err != nil {
		return nil, sources.Transient(err)
	}
	defer response.Body.Close()
	var answer struct {
		registered
		ErrorCode int `json:"error_code"`
	}
	err = json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer)
	status := response.StatusCode
	refusal := sqlerr.New(sqlerr.IO, "the schema registry answered %d, %s", status, http.StatusText(status))
	switch {
	case status == http.StatusOK && (err != nil || answer.Schema == ""):
		return nil, sources.Transient(sqlerr.New(sqlerr.IO, "the schema registry's answer is cut short, or is no schema"))
	case status == http.StatusOK:
		return &answer.registered, nil
	case status == http.StatusNotFound && answer.ErrorCode > http.StatusNotFound: // and not a wrong URL
		return nil, errUnregistered
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		refusal.Code = sqlerr.Denied
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return nil, sources.Transient(refusal)
	}
	return nil, refusal
}

// imports returns the schemas that one refers to, each after those that it needs, as the formats' option of that name.
func (r *registry) imports(ctx context.Context, env formats.Env, root *registered) (vector.Value, error) {
	all := vector.Value{Type: vector.StructOf()}
	var visited []string
	var add func(*registered) error
	add = func(schema *registered) error {
		for _, reference := range schema.References {
			path := fmt.Sprintf("/subjects/%s/versions/%d?deleted=true", url.PathEscape(reference.Subject), reference.Version)
			// Avro defines a schema's types once whatever names it goes by, and protobuf finds a file by its name.
			id := map[string]string{"PROTOBUF": reference.Name}[root.SchemaType]
			if id = cmp.Or(id, path); slices.Contains(visited, id) {
				continue
			} else if visited = append(visited, id); len(visited) > maxReferences {
				return sqlerr.New(sqlerr.Limit, "the schema refers to more than %d others", maxReferences)
			}
			found, err := r.get(ctx, env, path)
			if err == nil {
				err = add(found)
			}
			if err != nil {
				return err
			}
			all.Type.Fields = append(all.Type.Fields, vector.Field{Name: reference.Name, Type: vector.Varchar.Type()})
			all.Items = append(all.Items, vector.StringValue(found.Schema))
		}
		return nil
	}
	err := add(root)
	return all, err
}
