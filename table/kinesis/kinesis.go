// Package kinesis makes tables of Amazon Kinesis data streams. Importing it registers the scheme kinesis, as in kinesis://stream.
//
// It takes the AWS options of S3, and an aws.Config among the typed settings. docs/streams.md has the rest.
package kinesis

import (
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kinesis"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/awsconfig"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/internal/stream"
)

func init() {
	table.Register(table.Definition{Schemes: []string{"kinesis"}, Options: append(awsconfig.OptionNames(), "stall_timeout"), New: newProvider})
}

const (
	root                = "kinesis://"
	defaultRangeSeconds = 3600
)

type provider struct {
	*service
	id string
}

func newProvider(config table.Config) (table.Provider, error) {
	options, err := awsconfig.Parse(config.Options, config.Values)
	if err != nil {
		return nil, err
	}
	s := &service{Connector: awsconfig.NewConnector(options, "", func(cfg aws.Config) *kinesis.Client {
		return kinesis.NewFromConfig(cfg, func(o *kinesis.Options) {
			if options.Endpoint != "" {
				o.BaseEndpoint = &options.Endpoint
			}
			o.HTTPSignerV4, o.Retryer, o.RetryMaxAttempts = &awsconfig.Signer{}, aws.NopRetryer{}, 0
		})
	})}
	s.requester, err = sources.NewRequester(config.Config)
	return &provider{s, rand.Text()}, err
}

var streamName = regexp.MustCompile(`^[\w.-]{1,128}$`)

// nameIn quotes nothing of a URL that it refuses, since that may hold a secret.
func nameIn(location string) (string, error) {
	_, name, _ := strings.Cut(location, "://")
	if name != "" && !streamName.MatchString(name) {
		return "", sqlerr.New(sqlerr.Invalid, "a Kinesis URL is kinesis://stream; the region and the rest are options of the DSN or of a connection")
	}
	return name, nil
}

func (p *provider) Names(ctx context.Context, env formats.Env, location string) (names []string, err error) {
	if only, err := nameIn(location); err != nil || only != "" {
		return []string{only}, err
	}
	input := &kinesis.ListStreamsInput{}
	for pages := (pageCount{}); ; {
		page, err := call(ctx, env, p.service, root, (*kinesis.Client).ListStreams, input)
		if err != nil {
			return nil, err
		} else if names = append(names, page.StreamNames...); !aws.ToBool(page.HasMoreStreams) {
			return slices.Compact(slices.Sorted(slices.Values(names))), nil
		} else if err := pages.add(len(page.StreamNames) > 0, root); err != nil {
			return nil, err
		}
		if input = (&kinesis.ListStreamsInput{NextToken: page.NextToken}); page.NextToken == nil && names != nil {
			input.ExclusiveStartStreamName = &names[len(names)-1]
		}
	}
}

func (p *provider) Snapshot(ctx context.Context, env formats.Env, ref table.Ref) (table.Snapshot, error) {
	named, err := nameIn(ref.Location)
	if err != nil {
		return nil, err
	}
	seconds, err := stream.TakeCount(&ref, "range_seconds", defaultRangeSeconds, 1<<30)
	if err != nil {
		return nil, err
	}
	reading, err := stream.NewReading(ref, "", stream.RegisteredFormat)
	if err != nil {
		return nil, err
	}
	open := func(name string) (stream.Log, error) {
		if !streamName.MatchString(name) || named != "" && name != named {
			return nil, sqlerr.New(sqlerr.NotFound, "the URL names no stream").InFile(root)
		}
		return p.openStream(ctx, env, name, seconds)
	}
	return reading.Snapshot(env, ref, p.id, func() (stream.Log, error) {
		if ref.Name == "" {
			return open(named)
		}
		return stream.Find(ref.Name, func() ([]string, error) { return p.Names(ctx, env, ref.Location) }, open)
	})
}
