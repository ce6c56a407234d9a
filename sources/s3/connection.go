package s3

import (
	"context"
	"io"
	"net/http"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lakesql/lakesql/internal/awsconfig"
	"github.com/lakesql/lakesql/sources"
)

// connection makes its client at the first request. It is safe for concurrent use.
type connection struct {
	options options
	*awsconfig.Connector[*s3.Client]
	regions sync.Map // the discovered ones, by bucket
}

func newClient(cfg aws.Config, o *options) *s3.Client {
	return s3.NewFromConfig(cfg, func(so *s3.Options) {
		if o.Endpoint != "" {
			so.BaseEndpoint = &o.Endpoint
		}
		if so.UsePathStyle = so.BaseEndpoint != nil; o.pathStyle != nil {
			so.UsePathStyle = *o.pathStyle
		}
		so.HTTPSignerV4 = &awsconfig.Signer{RawPaths: true}
		so.Retryer, so.RetryMaxAttempts = aws.NopRetryer{}, 0 // sources.Store retries, for every source alike
		// A checksum covers a whole object, never a range of it.
		so.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
}

// method is one of s3.Client.
type method[In, Out any] = func(*s3.Client, context.Context, In, ...func(*s3.Options)) (*Out, error)

// patiently is for an operation that may take minutes, in which S3 sends white space to show that it has not stalled.
func patiently[In, Out any](operation method[In, Out]) method[In, Out] {
	return func(client *s3.Client, ctx context.Context, input In, options ...func(*s3.Options)) (*Out, error) {
		return operation(client, ctx, input, append(options, func(o *s3.Options) { o.HTTPClient = keptAlive{o.HTTPClient} })...)
	}
}

type keptAlive struct{ s3.HTTPClient }

func (k keptAlive) Do(request *http.Request) (*http.Response, error) {
	response, err := k.HTTPClient.Do(request)
	if err == nil {
		response.Body = struct {
			io.Reader
			io.Closer
		}{sources.KeepAlive(request.Context(), response.Body), response.Body}
	}
	return response, err
}

// call makes one request about a bucket, and makes it again if the answer names another region.
func call[In, Out any](ctx context.Context, c *connection, bucket string, operation method[In, Out], input In) (*Out, error) {
	client, err := c.Connect(ctx)
	if err != nil {
		return nil, err
	} else if passing, err := client.CheckCredentials(ctx, " (for a public bucket, set the option anonymous)"); passing {
		return nil, sources.Transient(err)
	} else if err != nil {
		return nil, err
	}
	region := client.Region
	known, discovered := c.regions.Load(bucket)
	if discovered {
		region = known.(string)
	}
	inRegion := func(o *s3.Options) { o.Region = region }
	out, err := operation(client.Client, ctx, input, inRegion)
	if err == nil {
		return out, nil
	}
	named := regionNamedBy(err)
	if named == "" && !discovered && mayBeWrongRegion(err) {
		_, probe := client.Client.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: &bucket}, inRegion)
		named = regionNamedBy(probe)
	}
	if named != "" && named != region {
		c.regions.Store(bucket, named)
		region = named
		if out, err = operation(client.Client, ctx, input, inRegion); err == nil {
			return out, nil
		}
	}
	return nil, explain(client, err)
}
