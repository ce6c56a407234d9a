// Package s3 reads Amazon S3 and the stores that speak its protocol. Importing
// it registers the schemes s3, s3a and s3n.
//
// Credentials come from the AWS SDK's usual chain, from variables or a file that
// options name, or from an aws.Config among the source's typed settings.
// docs/sources.md lists the options.
package s3

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lakesql/lakesql/internal/awsconfig"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// firstRegion is asked when none is configured. Its answer names the bucket's own.
const firstRegion = "us-east-1"

func init() {
	sources.Register(sources.Definition{
		Schemes: []string{"s3", "s3a", "s3n"},
		Options: append([]string{"path_style", "requester_pays"}, awsconfig.OptionNames()...),
		New: func(config sources.Config) (sources.InputSource, error) {
			options, err := parseOptions(config)
			if err != nil {
				return nil, err
			}
			connector := awsconfig.NewConnector(options.Options, firstRegion, func(cfg aws.Config) *s3.Client { return newClient(cfg, &options) })
			return &source{connection{options: options, Connector: connector}}, nil
		},
	})
}

type source struct{ connection }

func (*source) Remote() bool { return true }

// splitURI takes the key as it is written: a % or + in it is no escape.
func splitURI(uri string) (bucket, key string, err error) {
	_, rest, _ := strings.Cut(uri, "://")
	bucket, key, _ = strings.Cut(rest, "/")
	foreign := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && !strings.ContainsRune(".-_", c)
	}
	if strings.Trim(bucket, ".") == "" || strings.ContainsFunc(bucket, foreign) {
		return "", "", sqlerr.New(sqlerr.Invalid, "an S3 URL is s3://bucket/key, with no credentials, port or wildcard in the bucket's name")
	}
	return bucket, key, nil
}

// objectOf leaves an object without a strong ETag unversioned and unpinned. One without a size would read as empty.
func objectOf(uri string, size *int64, etag *string) (sources.Object, error) {
	if size == nil || *size < 0 {
		return sources.Object{}, sqlerr.New(sqlerr.IO, "the server did not give the object's size").InFile(uri)
	}
	object := sources.Object{URI: uri, Size: *size}
	if tag, weak := tagOf(etag); tag != "" && !weak {
		object.Version, object.Pin = tag+"."+strconv.FormatInt(object.Size, 10), `"`+tag+`"`
	}
	return object, nil
}

// tagOf unquotes an ETag. A weak one may stay when the bytes change, and never satisfies If-Match.
func tagOf(etag *string) (tag string, weak bool) {
	tag, weak = strings.CutPrefix(aws.ToString(etag), `W/"`)
	return strings.Trim(tag, `"`), weak
}

func (s *source) Stat(ctx context.Context, uri string) (sources.Entry, error) {
	bucket, key, err := splitURI(uri)
	if err != nil || key == "" {
		return sources.Entry{Object: sources.Object{URI: uri}, Folder: true}, err
	}
	head, err := call(ctx, &s.connection, bucket, (*s3.Client).HeadObject,
		&s3.HeadObjectInput{Bucket: &bucket, Key: &key, RequestPayer: s.options.payer})
	if err != nil {
		return sources.Entry{}, err
	}
	object, err := objectOf(uri, head.ContentLength, head.ETag)
	return sources.Entry{Object: object}, err
}

func (s *source) Open(object sources.Object) (sources.Reader, error) {
	bucket, key, err := splitURI(object.URI)
	if err != nil {
		return nil, err
	}
	return &reader{s, bucket, key, object}, nil
}

type reader struct {
	*source
	bucket, key string
	object      sources.Object
}

// Close leaves the source's connections open.
func (*reader) Close() error { return nil }

func (r *reader) Range(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	span := fmt.Sprintf("%d-%d", offset, offset+length-1)
	input := &s3.GetObjectInput{Bucket: &r.bucket, Key: &r.key, Range: aws.String("bytes=" + span), RequestPayer: r.options.payer}
	if r.object.Pin != "" {
		input.IfMatch = &r.object.Pin
	}
	got, err := call(ctx, &r.connection, r.bucket, (*s3.Client).GetObject, input)
	if sqlerr.Is(err, sqlerr.NotFound) {
		return nil, sqlerr.New(sqlerr.Changed, "the object was removed while it was being read")
	} else if err != nil {
		return nil, err
	}
	if err := r.verify(got, offset, span); err != nil {
		_ = got.Body.Close()
		return nil, err
	}
	return got.Body, nil
}

// verify checks a response itself, since some servers ignore If-Match or Range.
func (r *reader) verify(got *s3.GetObjectOutput, offset int64, span string) error {
	if tag, _ := tagOf(got.ETag); tag != "" && r.object.Pin != "" && `"`+tag+`"` != r.object.Pin {
		return errChanged
	}
	gotSpan, size, ranged := strings.Cut(aws.ToString(got.ContentRange), "/")
	switch {
	case !ranged && offset == 0 && got.ContentLength != nil:
		// Only as many bytes are read as were listed, so the rest of a longer object would go unnoticed.
		if *got.ContentLength != r.object.Size {
			return errChanged
		}
	case ranged && size != "*" && size != strconv.FormatInt(r.object.Size, 10):
		return errChanged
	case gotSpan != "bytes "+span:
		return sqlerr.New(sqlerr.IO, "the server did not send the bytes that were asked for")
	}
	return nil
}
