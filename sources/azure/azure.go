// Package azure reads Azure Blob Storage and Data Lake Storage. Importing it
// registers the schemes az, azure, abfs, abfss, wasb and wasbs.
//
// docs/cloud-sources.md lists the options and says where credentials come from.
package azure

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sources/internal/web"
	"github.com/lakesql/lakesql/sqlerr"
)

func init() {
	sources.Register(sources.Definition{
		Schemes: []string{"az", "azure", "abfs", "abfss", "wasb", "wasbs"},
		Options: []string{"azure_account", "azure_endpoint", "azure_connection_string_env", "azure_key_env", "azure_sas_env", "azure_anonymous"},
		New: func(config sources.Config) (sources.InputSource, error) {
			options, err := parseOptions(config.Options)
			client := web.NewStoreClient()
			return &source{options, client, clients{transport: client, byEndpoint: map[string]accountClient{}}}, err
		},
	})
}

type source struct {
	options options
	http    *http.Client
	clients clients
}

func (*source) Remote() bool { return true }

func (s *source) Close() error {
	s.http.CloseIdleConnections()
	return nil
}

func (s *source) locate(uri string) (_ *container.Client, key string, _ error) {
	at, err := parseAddress(uri)
	if err != nil {
		return nil, "", err
	}
	account, err := s.options.accountFor(at)
	if err != nil {
		return nil, "", err
	}
	client, err := s.clients.container(account, at.container)
	return client, at.key, err
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// objectOf quotes the ETag, as a header does and a listing does not.
func objectOf(uri string, size *int64, etag *azcore.ETag) sources.Object {
	object := sources.Object{URI: uri, Size: valueOf(size)}
	if tag := strings.Trim(string(valueOf(etag)), `"`); tag != "" {
		object.Version, object.Pin = fmt.Sprintf("%s.%d", tag, object.Size), `"`+tag+`"`
	}
	return object
}

// isFolder recognizes the empty blob that stands for a folder in a hierarchical namespace.
func isFolder(metadata map[string]*string) bool {
	for name, value := range metadata {
		if strings.EqualFold(name, "hdi_isfolder") {
			return strings.EqualFold(valueOf(value), "true")
		}
	}
	return false
}

func (s *source) Stat(ctx context.Context, uri string) (sources.Entry, error) {
	folder := sources.Entry{Object: sources.Object{URI: uri}, Folder: true}
	client, key, err := s.locate(uri)
	if err != nil || key == "" {
		return folder, err
	}
	found, err := client.NewBlobClient(key).GetProperties(ctx, nil)
	if err != nil {
		return sources.Entry{}, explain(err)
	} else if isFolder(found.Metadata) {
		return folder, nil
	}
	return sources.Entry{Object: objectOf(uri, found.ContentLength, found.ETag)}, nil
}

func (s *source) List(ctx context.Context, req sources.ListRequest) (sources.Page, error) {
	client, folder, err := s.locate(req.Folder)
	if err != nil {
		return sources.Page{}, err
	}
	folder = web.KeyPrefix(folder)
	listed, next, err := listBlobs(ctx, client, folder+req.Prefix, req)
	if err != nil {
		if err = explain(err); sqlerr.Is(err, sqlerr.NotFound) { // which would pass for an empty folder
			err = sqlerr.New(sqlerr.IO, "the container does not exist, or is not public and was asked for anonymously")
		}
		return sources.Page{}, err
	} else if listed == nil {
		return sources.Page{}, sqlerr.New(sqlerr.IO, "the server's answer is not a list of blobs")
	}
	page := sources.Page{Deep: req.Deep, Next: valueOf(next)}
	for _, item := range listed.BlobItems {
		key, properties := valueOf(item.Name), valueOf(item.Properties)
		if isFolder(item.Metadata) {
			key = strings.TrimSuffix(key, "/") + "/"
		}
		page.Entries = web.AppendKey(page.Entries, req, folder, key, objectOf("", properties.ContentLength, properties.ETag))
	}
	for _, prefix := range listed.BlobPrefixes {
		page.Entries = web.AppendKey(page.Entries, req, folder, valueOf(prefix.Name), sources.Object{})
	}
	return page, nil
}

func listBlobs(ctx context.Context, client *container.Client, prefix string, req sources.ListRequest) (_ *container.BlobHierarchyListSegment, next *string, _ error) {
	var marker *string
	if req.Token != "" {
		marker = &req.Token
	}
	var limit *int32
	if req.Limit > 0 {
		limit = new(int32(req.Limit))
	}
	include := container.ListBlobsInclude{Metadata: true}
	if !req.Deep {
		page, err := client.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Prefix: &prefix, Marker: marker, MaxResults: limit, Include: include}).NextPage(ctx)
		return page.Segment, page.NextMarker, err
	}
	page, err := client.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &prefix, Marker: marker, MaxResults: limit, Include: include}).NextPage(ctx)
	if err != nil || page.Segment == nil {
		return nil, nil, err
	}
	return &container.BlobHierarchyListSegment{BlobItems: page.Segment.BlobItems}, page.NextMarker, nil
}

func (s *source) Open(object sources.Object) (sources.Reader, error) { return &reader{s, object}, nil }

type reader struct {
	source *source
	object sources.Object
}

func (*reader) Close() error { return nil }

func (r *reader) Range(ctx context.Context, offset, length int64) (io.ReadCloser, error) {
	client, key, err := r.source.locate(r.object.URI)
	if err != nil {
		return nil, err
	}
	options := &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: length}}
	if r.object.Pin != "" {
		options.AccessConditions = &blob.AccessConditions{ModifiedAccessConditions: &blob.ModifiedAccessConditions{IfMatch: new(azcore.ETag(r.object.Pin))}}
	}
	got, err := client.NewBlobClient(key).DownloadStream(ctx, options)
	if err != nil {
		if err = explain(err); sqlerr.Is(err, sqlerr.NotFound) {
			err = web.ErrChanged
		}
		return nil, err
	}
	err = web.CheckRange(valueOf(got.ContentRange), offset, r.object.Size)
	if sent := objectOf("", nil, got.ETag).Pin; sent != "" && r.object.Pin != "" && sent != r.object.Pin {
		err = web.ErrChanged
	}
	if err != nil {
		got.Body.Close()
		return nil, err
	}
	return got.Body, nil
}
