package awsconfig

import (
	"cmp"
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"github.com/lakesql/lakesql/sqlerr"
)

const (
	// idleConnections lets many parallel reads of one host keep theirs.
	idleConnections = 128
	// renewalMargin is how long before they expire that credentials are renewed.
	renewalMargin = time.Minute
)

// Connector makes a service's client at the first request. It is safe for concurrent use.
type Connector[Client any] struct {
	options       Options
	defaultRegion string
	newClient     func(aws.Config) Client
	connecting    chan struct{} // a lock that a cancelled caller can stop waiting for
	session       atomic.Pointer[Session[Client]]
}

// Session is a client with its credentials.
type Session[Client any] struct {
	Client Client
	Region string

	credentials *aws.CredentialsCache // nil if anonymous
	transport   *http.Transport       // nil if it is the caller's
}

// NewConnector does no I/O. Without a default region, one must be configured.
func NewConnector[Client any](o Options, defaultRegion string, newClient func(aws.Config) Client) *Connector[Client] {
	return &Connector[Client]{options: o, defaultRegion: defaultRegion, newClient: newClient, connecting: make(chan struct{}, 1)}
}

// Connect keeps no failure, so that a profile or login that is put right later works.
func (c *Connector[Client]) Connect(ctx context.Context) (*Session[Client], error) {
	if made := c.session.Load(); made != nil {
		return made, nil
	}
	select {
	case c.connecting <- struct{}{}:
		defer func() { <-c.connecting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if made := c.session.Load(); made != nil {
		return made, nil
	}
	cfg, err := c.options.load(ctx, c.defaultRegion)
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.Invalid)
	} else if cfg.Region == "" {
		return nil, sqlerr.New(sqlerr.Invalid, "no AWS region is configured; the option region names one")
	}
	made := c.newSession(cfg)
	c.session.Store(made)
	return made, nil
}

func renewEarly(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = renewalMargin }

func (o *Options) load(ctx context.Context, defaultRegion string) (cfg aws.Config, err error) {
	if o.config != nil {
		cfg = o.config.Copy()
	} else if cfg, err = config.LoadDefaultConfig(ctx, config.WithSharedConfigProfile(o.profile), config.WithRegion(o.region),
		config.WithDefaultRegion(defaultRegion), config.WithLogger(logging.Nop{}), config.WithCredentialsCacheOptions(renewEarly),
		config.WithCredentialsProvider(o.credentials)); err != nil {
		return cfg, err
	}
	if o.credentials != nil {
		cfg.Credentials = o.credentials
	}
	cfg.Region = cmp.Or(o.region, cfg.Region, defaultRegion)
	return cfg, nil
}

func (c *Connector[Client]) newSession(cfg aws.Config) *Session[Client] {
	o, made := &c.options, &Session[Client]{Region: cfg.Region}
	if cfg.HTTPClient == nil {
		cfg.HTTPClient = awshttp.NewBuildableClient()
	}
	if buildable, ok := cfg.HTTPClient.(*awshttp.BuildableClient); ok {
		// A copy of the SDK's transport keeps its certificates and proxy, and is ours to close.
		made.transport = buildable.GetTransport()
		made.transport.MaxIdleConns, made.transport.MaxIdleConnsPerHost = 2*idleConnections, idleConnections
		cfg.HTTPClient = &http.Client{
			Transport: made.transport, Timeout: buildable.GetTimeout(),
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	if o.Endpoint != "" {
		cfg.BaseEndpoint = &o.Endpoint // a store such as MinIO serves STS there too
	}
	if o.roleARN != "" {
		tokens := sts.NewFromConfig(cfg, func(so *sts.Options) { so.HTTPSignerV4 = &Signer{} })
		cfg.Credentials = stscreds.NewAssumeRoleProvider(tokens, o.roleARN)
	}
	if o.Anonymous || cfg.Credentials == nil || aws.IsCredentialsProvider(cfg.Credentials, aws.AnonymousCredentials{}) {
		cfg.Credentials = aws.AnonymousCredentials{}
	} else {
		if made.credentials, _ = cfg.Credentials.(*aws.CredentialsCache); made.credentials == nil {
			made.credentials = aws.NewCredentialsCache(cfg.Credentials, renewEarly)
		}
		cfg.Credentials = made.credentials
	}
	made.Client = c.newClient(cfg)
	return made
}

// Close drops idle connections.
func (c *Connector[Client]) Close() error {
	if made := c.session.Load(); made != nil && made.transport != nil {
		made.transport.CloseIdleConnections()
	}
	return nil
}

// IsAnonymous reports whether requests go unsigned.
func (s *Session[Client]) IsAnonymous() bool { return s.credentials == nil }

// Renew has the next request fetch its credentials afresh.
func (s *Session[Client]) Renew() {
	if !s.IsAnonymous() {
		s.credentials.Invalidate()
	}
}

// CheckCredentials comes before a request, in which the SDK would report their lack like a failure of the network.
// It says whether the failure may pass.
func (s *Session[Client]) CheckCredentials(ctx context.Context, hint string) (passing bool, err error) {
	if s.IsAnonymous() {
		return false, nil
	} else if _, err = s.credentials.Retrieve(ctx); err == nil {
		return false, nil
	} else if ctx.Err() != nil {
		return false, ctx.Err()
	}
	status := ResponseOf(err).StatusCode
	// The cause is kept as text, since a timeout inside the chain is not the statement's.
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests,
		sqlerr.New(sqlerr.Denied, "no AWS credentials%s: %s", hint, err.Error())
}
