package azure

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"sync"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/service"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sources/internal/web"
	"github.com/lakesql/lakesql/sqlerr"
)

// clients holds one client for each endpoint, until its credentials change.
type clients struct {
	transport policy.Transporter

	mu         sync.Mutex
	byEndpoint map[string]accountClient
	entra      azcore.TokenCredential
}

type accountClient struct {
	account account
	*service.Client
}

func (c *clients) container(a account, name string) (*container.Client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byEndpoint[a.endpoint].account != a {
		client, err := c.connect(a)
		if err != nil {
			return nil, err
		}
		c.byEndpoint[a.endpoint] = accountClient{a, client}
	}
	return c.byEndpoint[a.endpoint].NewContainerClient(name), nil
}

// connect makes no request.
func (c *clients) connect(a account) (*service.Client, error) {
	options := &service.ClientOptions{ClientOptions: azcore.ClientOptions{Transport: c.transport, Retry: policy.RetryOptions{MaxRetries: -1}}}
	switch {
	case a.key != "":
		key, err := service.NewSharedKeyCredential(a.name, a.key)
		if err != nil {
			return nil, sqlerr.New(sqlerr.Denied, "the Azure account key is not in base64")
		}
		return service.NewClientWithSharedKeyCredential(a.endpoint, key, options)
	case a.signature != "":
		query, err := url.ParseQuery(strings.TrimPrefix(strings.TrimSpace(a.signature), "?"))
		if err != nil || !query.Has("sig") {
			return nil, sqlerr.New(sqlerr.Denied, "the Azure shared access signature is malformed")
		}
		return service.NewClientWithNoCredential(a.endpoint+"?"+query.Encode(), options)
	case a.anonymous:
		return service.NewClientWithNoCredential(a.endpoint, options)
	case !strings.HasPrefix(a.endpoint, "https://"):
		return nil, sqlerr.New(sqlerr.Denied, "an Entra ID token is sent only over https; name a key or a signature, or set the option azure_anonymous")
	case c.entra == nil:
		chain, err := azidentity.NewDefaultAzureCredential(nil)
		if err != nil {
			return nil, withoutToken(err)
		}
		c.entra = explainedCredential{chain}
	}
	return service.NewClient(a.endpoint, c.entra, options)
}

// explainedCredential tells a failure to sign in from one of the network, which would be retried.
type explainedCredential struct{ azcore.TokenCredential }

func (c explainedCredential) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := c.TokenCredential.GetToken(ctx, options)
	if err != nil && ctx.Err() == nil {
		err = withoutToken(err)
	}
	return token, err
}

func withoutToken(err error) error {
	const message = "no Azure credentials (for a public container, set the option azure_anonymous): "
	if refusal, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && refusal.RawResponse != nil {
		failure := sqlerr.New(sqlerr.Denied, message+"Entra ID answered %d", refusal.RawResponse.StatusCode)
		if web.IsTransient(refusal.RawResponse.StatusCode) {
			return sources.Transient(failure)
		}
		return failure
	}
	return sqlerr.New(sqlerr.Denied, message+"%s", err.Error())
}

// explain leaves out the SDK's words and the server's, which quote the request and so its signature.
func explain(err error) error {
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return web.StatusError("Azure", refusal.StatusCode, refusal.ErrorCode)
	}
	return web.NetworkError(err)
}
