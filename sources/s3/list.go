package s3

import (
	"context"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
)

func (s *source) List(ctx context.Context, req sources.ListRequest) (sources.Page, error) {
	bucket, folder, err := splitURI(req.Folder)
	if err != nil {
		return sources.Page{}, err
	}
	if folder != "" {
		folder += "/"
	}
	// Without the encoding, a key with a control character makes the whole page invalid XML.
	input := &s3.ListObjectsV2Input{
		Bucket: &bucket, Prefix: aws.String(folder + usablePrefix(bucket, req.Prefix)), EncodingType: types.EncodingTypeUrl, RequestPayer: s.options.payer,
	}
	if !req.Deep {
		input.Delimiter = aws.String("/")
	}
	if req.Limit > 0 {
		input.MaxKeys = aws.Int32(int32(req.Limit))
	}
	if req.Token != "" {
		input.ContinuationToken = &req.Token
	}
	listed, err := call(ctx, &s.connection, bucket, (*s3.Client).ListObjectsV2, input)
	if sqlerr.Is(err, sqlerr.NotFound) {
		// NotFound would pass for an empty folder.
		return sources.Page{}, sqlerr.New(sqlerr.IO, "the bucket %q does not exist", bucket)
	} else if err != nil {
		return sources.Page{}, err
	}
	return pageOf(listed, req, folder)
}

// usablePrefix shortens the start of the wanted names to what the bucket takes. That is whole
// characters, and for a directory bucket or its access point, nothing after the last slash.
func usablePrefix(bucket, prefix string) string {
	if strings.HasSuffix(bucket, "--x-s3") || strings.HasSuffix(bucket, "--xa-s3") {
		return prefix[:strings.LastIndexByte(prefix, '/')+1]
	}
	for !utf8.ValidString(prefix) {
		prefix = prefix[:len(prefix)-1]
	}
	return prefix
}

func pageOf(listed *s3.ListObjectsV2Output, req sources.ListRequest, folder string) (sources.Page, error) {
	page := sources.Page{Deep: req.Deep, Entries: make([]sources.Entry, 0, len(listed.Contents)+len(listed.CommonPrefixes))}
	if listed.IsTruncated == nil && listed.Name == nil && listed.KeyCount == nil && cap(page.Entries) == 0 {
		// The SDK takes a blank answer, or a proxy's page of HTML, for the end of the listing.
		return page, sqlerr.New(sqlerr.IO, "the server's answer is not a list of objects")
	} else if listed.IsTruncated == nil {
		page.Next = aws.ToString(listed.NextContinuationToken)
	} else if *listed.IsTruncated {
		if page.Next = aws.ToString(listed.NextContinuationToken); page.Next == "" {
			return page, sqlerr.New(sqlerr.IO, "the listing is cut short and has no continuation token")
		}
	}
	keys := listed.Contents
	for _, prefix := range listed.CommonPrefixes {
		keys = append(keys, types.Object{Key: prefix.Prefix})
	}
	for _, object := range keys {
		key := aws.ToString(object.Key)
		if listed.EncodingType == types.EncodingTypeUrl {
			var err error
			if key, err = url.QueryUnescape(key); err != nil {
				return page, sqlerr.New(sqlerr.IO, "the listing has a badly encoded key: %w", err)
			}
		}
		name, below := strings.CutPrefix(key, folder)
		if !below { // as when the server encodes keys and does not say so
			return page, sqlerr.New(sqlerr.IO, "the listing has a key from outside the folder")
		} else if name == "" {
			continue
		}
		var entry sources.Entry
		if entry.Name, entry.Folder = strings.CutSuffix(name, "/"); !entry.Folder {
			var err error
			if entry.Object, err = objectOf(sources.Child(req.Folder, name), object.Size, object.ETag); err != nil {
				return page, err
			}
		}
		page.Entries = append(page.Entries, entry)
	}
	return page, nil
}
