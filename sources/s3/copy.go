package s3

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lakesql/lakesql/sources"
)

// copyUpload is an upload whose parts the store takes from another object.
type copyUpload struct {
	*upload
	// from is a bucket and a key, escaped.
	from string
}

// Copy asks for no checksums, since no byte leaves the store.
func (s *source) Copy(ctx context.Context, request sources.UploadRequest, from string) (sources.Copy, error) {
	bucket, key, err := splitURI(from)
	if err != nil {
		return nil, err
	}
	u, err := s.startUpload(ctx, request, "")
	if err != nil {
		return nil, err
	}
	return &copyUpload{u, bucket + "/" + strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(key))}, nil
}

func (u *copyUpload) CopyPart(ctx context.Context, number int, offset, length int64) error {
	input := &s3.UploadPartCopyInput{Bucket: &u.bucket, Key: &u.key, RequestPayer: u.options.payer, UploadId: u.id, PartNumber: aws.Int32(int32(number)), CopySource: &u.from}
	// S3 takes a range only of an object that is large enough to be a part, so a small one is copied whole.
	if offset > 0 || length >= sources.MinPartBytes {
		input.CopySourceRange = aws.String(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	}
	copied, err := call(ctx, &u.connection, u.bucket, patiently((*s3.Client).UploadPartCopy), input)
	if err != nil {
		return err
	} else if copied.CopyPartResult == nil || copied.CopyPartResult.ETag == nil {
		return errUnconfirmed("copied a part")
	}
	u.parts = append(u.parts, types.CompletedPart{PartNumber: input.PartNumber, ETag: copied.CopyPartResult.ETag})
	return nil
}
