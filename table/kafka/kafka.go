// Package kafka makes tables of Kafka topics. Importing it registers the scheme kafka, as in kafka://host:9092/topic.
//
// It joins no consumer group and reads committed records only. docs/streams.md has the options.
package kafka

import (
	"context"
	"crypto/rand"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
	"github.com/lakesql/lakesql/table/internal/stream"
)

func init() {
	table.Register(table.Definition{Schemes: []string{"kafka"}, Options: optionNames, New: func(config table.Config) (table.Provider, error) {
		p := &provider{id: rand.Text(), clusters: map[string]*cluster{}}
		return p, p.parse(config)
	}})
}

const defaultRangeOffsets = 1 << 16

type provider struct {
	options
	id string

	mu       sync.Mutex
	clusters map[string]*cluster // by their brokers
}

var (
	brokerList = regexp.MustCompile(`^(([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?(,|$))+$`)
	topicName  = regexp.MustCompile(`^[\w.-]{1,249}$`)
)

// splitLocation quotes nothing of a URL that it refuses, since that may hold a password.
func splitLocation(location string) (brokers, topic string, err error) {
	scheme, rest, _ := strings.Cut(location, "://")
	brokers, topic, _ = strings.Cut(rest, "/")
	if !strings.EqualFold(scheme, "kafka") || !brokerList.MatchString(brokers) || topic != "" && !topicName.MatchString(topic) {
		return "", "", sqlerr.New(sqlerr.Invalid, "a Kafka URL is kafka://host:port[,host:port...]/topic; credentials and the rest are options of the DSN or of a connection")
	}
	return brokers, topic, nil
}

// locate returns the cluster of a URL, and its topic if it has one.
func (p *provider) locate(location string) (_ *cluster, topic string, err error) {
	brokers, topic, err := splitLocation(location)
	if err != nil {
		return nil, "", err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clusters[brokers] == nil {
		c, err := p.connect(brokers)
		if err != nil {
			return nil, "", err
		}
		p.clusters[brokers] = c
	}
	return p.clusters[brokers], topic, nil
}

func (p *provider) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.clusters {
		c.client.Close()
	}
	clear(p.clusters)
	p.registries.close()
	return nil
}

// isInternal is true of the topics in which the brokers keep their own state.
func isInternal(topic string) bool { return strings.HasPrefix(topic, "__") }

func (p *provider) Names(ctx context.Context, env formats.Env, location string) (names []string, err error) {
	c, only, err := p.locate(location)
	if err != nil {
		return nil, err
	}
	err = c.do(ctx, env, c.uri, func(ctx context.Context) error {
		metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		for _, t := range metadata.Topics {
			if t.Topic != nil && !isInternal(*t.Topic) && (only == "" || *t.Topic == only) {
				names = append(names, *t.Topic)
			}
		}
		return nil
	})
	slices.Sort(names)
	return names, err
}

func (p *provider) Snapshot(ctx context.Context, env formats.Env, ref table.Ref) (table.Snapshot, error) {
	c, named, err := p.locate(ref.Location)
	if err != nil {
		return nil, err
	}
	span, err := stream.TakeCount(&ref, "range_offsets", defaultRangeOffsets, 1<<40)
	if err != nil {
		return nil, err
	}
	schemas, err := p.registries.take(&ref, c.isHome)
	if err != nil {
		return nil, err
	}
	reading, err := stream.NewReading(ref, schemas.identity(), schemas.newFormat)
	if err != nil {
		return nil, err
	}
	open := func(name string) (stream.Log, error) { return c.openTopic(ctx, env, name, span) }
	return reading.Snapshot(env, ref, p.id, func() (stream.Log, error) {
		switch {
		case ref.Name != "":
			return stream.Find(ref.Name, func() ([]string, error) { return p.Names(ctx, env, ref.Location) }, func(name string) (stream.Log, error) {
				if !topicName.MatchString(name) || isInternal(name) || named != "" && name != named {
					return nil, errNoTopic
				}
				return open(name)
			})
		case named == "":
			return nil, sqlerr.New(sqlerr.Invalid, "the URL names no topic").InFile(sources.Redact(ref.Location))
		case ref.Confine && isInternal(named):
			return nil, sqlerr.New(sqlerr.Denied, "the brokers' own topics cannot be read under the option confine").InFile(ref.Location)
		}
		return open(named)
	})
}
