package s3

import (
	"bytes"
	"context"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

func (s *source) Create(ctx context.Context, uri string, data []byte) error {
	bucket, key, err := splitURI(uri)
	if err != nil {
		return err
	}
	// The call is repeated in another region if the first was wrong, so each needs a body of its own.
	put := func(client *s3.Client, ctx context.Context, input *s3.PutObjectInput, options ...func(*s3.Options)) (*s3.PutObjectOutput, error) {
		input.Body = bytes.NewReader(data)
		return client.PutObject(ctx, input, options...)
	}
	stored, err := call(ctx, &s.connection, bucket, put, &s3.PutObjectInput{Bucket: &bucket, Key: &key, IfNoneMatch: aws.String("*"), RequestPayer: s.options.payer})
	switch {
	case sqlerr.Is(err, sqlerr.Changed):
		return errExists
	case statusOf(err) == http.StatusConflict: // another conditional write is under way
		return sources.Transient(err)
	case err == nil && stored.ETag == nil:
		return errUnconfirmed("stored the object")
	}
	return err
}

func (s *source) Remove(ctx context.Context, uri string) error {
	bucket, key, err := splitURI(uri)
	if err != nil {
		return err
	}
	_, err = call(ctx, &s.connection, bucket, (*s3.Client).DeleteObject, &s3.DeleteObjectInput{Bucket: &bucket, Key: &key, RequestPayer: s.options.payer})
	if sqlerr.Is(err, sqlerr.NotFound) {
		return nil
	}
	return err
}
