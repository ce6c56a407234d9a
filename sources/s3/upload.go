package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

// tokenKey names the metadata by which an upload knows its own object, when the answer to its commit was lost.
const tokenKey = "lakesql-upload"

// upload is a multipart upload, even of a small object, since only that can wait unseen for its commit.
type upload struct {
	*source
	bucket, key, token string
	id                 *string
	replace            bool
	parts              []types.CompletedPart
	commits            int
}

func (s *source) Upload(ctx context.Context, request sources.UploadRequest) (sources.Upload, error) {
	u, err := s.startUpload(ctx, request, types.ChecksumAlgorithmCrc32)
	if err != nil {
		return nil, err
	}
	return u, nil
}

func (s *source) startUpload(ctx context.Context, request sources.UploadRequest, checksum types.ChecksumAlgorithm) (_ *upload, err error) {
	u := &upload{source: s, token: rand.Text(), replace: request.Replace}
	if u.bucket, u.key, err = splitURI(request.URI); err != nil {
		return nil, err
	}
	created, err := call(ctx, &s.connection, u.bucket, (*s3.Client).CreateMultipartUpload, &s3.CreateMultipartUploadInput{
		Bucket: &u.bucket, Key: &u.key, RequestPayer: s.options.payer, ChecksumAlgorithm: checksum, Metadata: map[string]string{tokenKey: u.token},
	})
	if err != nil {
		return nil, err
	}
	u.id = created.UploadId
	return u, nil
}

func (u *upload) Part(ctx context.Context, number int, data []byte, _ bool) error {
	send := func(client *s3.Client, ctx context.Context, input *s3.UploadPartInput, options ...func(*s3.Options)) (*s3.UploadPartOutput, error) {
		body := bytes.NewReader(data)
		input.Body = struct {
			io.Reader
			io.Seeker
		}{sources.KeepAlive(ctx, body), body}
		return client.UploadPart(ctx, input, options...)
	}
	sent, err := call(ctx, &u.connection, u.bucket, send, &s3.UploadPartInput{
		Bucket: &u.bucket, Key: &u.key, RequestPayer: u.options.payer, UploadId: u.id, PartNumber: aws.Int32(int32(number)),
		ContentLength: aws.Int64(int64(len(data))), ChecksumAlgorithm: types.ChecksumAlgorithmCrc32,
	})
	if err == nil {
		u.parts = append(u.parts, types.CompletedPart{PartNumber: aws.Int32(int32(number)), ETag: sent.ETag, ChecksumCRC32: sent.ChecksumCRC32})
	}
	return err
}

func (u *upload) Commit(ctx context.Context) error {
	if u.commits++; u.commits > 1 {
		if ours, _, err := u.findObject(ctx); ours || err != nil {
			return err
		}
	}
	input := &s3.CompleteMultipartUploadInput{
		Bucket: &u.bucket, Key: &u.key, RequestPayer: u.options.payer, UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: u.parts},
	}
	if !u.replace {
		input.IfNoneMatch = aws.String("*")
	}
	done, err := call(ctx, &u.connection, u.bucket, patiently((*s3.Client).CompleteMultipartUpload), input)
	switch taken := sqlerr.Is(err, sqlerr.Changed); {
	case err == nil && done.ETag == nil && done.Key == nil && done.Location == nil:
		return errUnconfirmed("completed the upload")
	case statusOf(err) == http.StatusConflict: // another write or a delete is under way
		return sources.Transient(err)
	case taken && u.commits == 1:
		return errExists
	case taken || sqlerr.Is(err, sqlerr.NotFound) && u.commits > 1:
		return u.judgeRefusal(ctx)
	}
	return err
}

// judgeRefusal follows a repeated commit that found the key taken or the upload gone. An earlier
// attempt may have finished meanwhile, or met a conflict, after which S3 drops the upload.
func (u *upload) judgeRefusal(ctx context.Context) error {
	ours, exists, err := u.findObject(ctx)
	switch {
	case ours || err != nil:
		return err
	case exists && !u.replace:
		return errExists
	}
	return sqlerr.New(sqlerr.IO, "the store gave up the upload, as it does if the object is written or deleted meanwhile; run the statement again")
}

func (u *upload) findObject(ctx context.Context) (ours, exists bool, _ error) {
	head, err := call(ctx, &u.connection, u.bucket, (*s3.Client).HeadObject, &s3.HeadObjectInput{Bucket: &u.bucket, Key: &u.key, RequestPayer: u.options.payer})
	if sqlerr.Is(err, sqlerr.NotFound) {
		return false, false, nil
	}
	return err == nil && head.Metadata[tokenKey] == u.token, err == nil, err
}

func (u *upload) Abort(ctx context.Context) error {
	_, err := call(ctx, &u.connection, u.bucket, (*s3.Client).AbortMultipartUpload, &s3.AbortMultipartUploadInput{
		Bucket: &u.bucket, Key: &u.key, RequestPayer: u.options.payer, UploadId: u.id,
	})
	if err != nil && !sqlerr.Is(err, sqlerr.NotFound) {
		return err
	} else if u.commits == 0 || u.replace {
		return nil
	}
	if ours, _, err := u.findObject(ctx); !ours {
		return err
	}
	return u.Remove(ctx, "s3://"+u.bucket+"/"+u.key)
}
