package awsconfig

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
)

// Signer starts afresh when the secret changes. The SDK's signer keeps the key that it
// derives for a day under the access key's id, and stores such as MinIO can give one id a new secret.
type Signer struct {
	// RawPaths is how S3 signs, unlike other services.
	RawPaths bool
	current  atomic.Pointer[secretSigner]
}

type secretSigner struct {
	*v4.Signer
	secret string
}

// SignHTTP implements the signer interface of every service.
func (s *Signer) SignHTTP(ctx context.Context, keys aws.Credentials, r *http.Request, payloadHash, service, region string,
	at time.Time, options ...func(*v4.SignerOptions)) error {
	signer := s.current.Load()
	if signer == nil || signer.secret != keys.SecretAccessKey {
		signer = &secretSigner{v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = s.RawPaths }), keys.SecretAccessKey}
		s.current.Store(signer)
	}
	return signer.SignHTTP(ctx, keys, r, payloadHash, service, region, at, options...)
}
