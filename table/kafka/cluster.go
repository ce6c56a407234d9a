package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// maxBatchBytes bounds what one batch of records inflates to.
const maxBatchBytes = 256 << 20

// cluster uses its client for connections and for the encoding of records only. The client's consumer would
// step over what it cannot read, where a table must fail.
type cluster struct {
	uri       string
	isHome    bool
	client    *kgo.Client
	requester sources.Requester
}

func (o *options) connect(brokers string) (*cluster, error) {
	c := &cluster{uri: "kafka://" + brokers, isHome: brokers == o.home, requester: o.requester}
	settings := []kgo.Opt{
		kgo.SeedBrokers(strings.Split(strings.TrimSuffix(brokers, ","), ",")...), kgo.ClientID("lakesql"), kgo.DisableClientMetrics(),
		kgo.RequestRetries(0), kgo.RequestTimeoutOverhead(min(max(o.requester.Patience(), time.Second), 15*time.Minute)),
		kgo.MaxDecompressBatchBytes(maxBatchBytes),
	}
	if o.useTLS {
		config, err := o.tlsConfig(c.isHome)
		if err != nil {
			return nil, err
		}
		settings = append(settings, kgo.DialTLSConfig(config))
	}
	if c.isHome && o.mechanism != "" {
		settings = append(settings, kgo.SASL(o.saslMechanism()))
	}
	var err error
	if c.client, err = kgo.NewClient(settings...); err != nil {
		return nil, sqlerr.From(err, sqlerr.Invalid).InFile(c.uri)
	}
	return c, nil
}

func (c *cluster) do(ctx context.Context, env formats.Env, uri string, request func(context.Context) error) error {
	return c.requester.Do(ctx, env.Meter, uri, func(ctx context.Context) error { return explain(request(ctx)) })
}

var refusals = []error{
	kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState, kerr.TopicAuthorizationFailed, kerr.ClusterAuthorizationFailed,
}

// explain gives an error a code, and marks it if another attempt may succeed.
func explain(err error) error {
	if _, ours := errors.AsType[*sqlerr.Error](err); ours || err == nil {
		return err
	}
	for _, refusal := range refusals {
		if errors.Is(err, refusal) { // the broker's own words are left out, since they may quote what it was sent
			return sqlerr.New(sqlerr.Denied, "Kafka answered %w", refusal)
		}
	}
	if answer, ok := errors.AsType[*kerr.Error](err); ok && !answer.Retriable {
		return sqlerr.New(sqlerr.IO, "Kafka answered %w", answer)
	} else if isLasting(err) {
		return err
	} else if errors.Is(err, io.EOF) {
		err = sqlerr.New(sqlerr.IO, "the broker closed the connection, as it may if the options tls and sasl or the password do not suit it")
	}
	return sources.Transient(err)
}

// isLasting reports whether a failure to connect would come again.
func isLasting(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	return untrusted || notTLS || lookup != nil && lookup.IsNotFound
}
