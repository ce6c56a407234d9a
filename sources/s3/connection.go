package s3

import (
	"context"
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

// call makes one request about a bucket, and makes it again if the answer names another region.
func call[In, Out any](ctx context.Context, c *connection, bucket string,
	operation func(*s3.Client, context.Context, In, ...func(*s3.Options)) (*Out, error), input In) (*Out, error) {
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
