// Package kafkatest gives tests a fake Kafka cluster on loopback.
package kafkatest

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Cluster is a fake that lasts as long as its test.
type Cluster struct {
	*kfake.Cluster
	// URL is kafka://host:port. A slash and a topic may follow it.
	URL string
	// Producer writes each record to the partition that it names. Login sets it up anew.
	Producer *kgo.Client

	t testing.TB
}

// New starts a cluster, of one broker unless an option says otherwise.
func New(t testing.TB, options ...kfake.Opt) *Cluster {
	t.Helper()
	fake, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	c := &Cluster{Cluster: fake, URL: "kafka://" + fake.ListenAddrs()[0], t: t}
	c.Login()
	return c
}

// Login replaces Producer by a client with the given options.
func (c *Cluster) Login(options ...kgo.Opt) {
	c.t.Helper()
	var err error
	defaults := []kgo.Opt{kgo.SeedBrokers(c.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.DisableClientMetrics()}
	if c.Producer, err = kgo.NewClient(append(defaults, options...)...); err != nil {
		c.t.Fatal(err)
	}
	c.t.Cleanup(c.Producer.Close)
}

// Topic makes a topic, deals values out to its partitions in turn, and returns its URL.
func (c *Cluster) Topic(name string, partitions int32, values ...string) string {
	c.t.Helper()
	if err := c.CreateTopic(name, partitions, nil); err != nil {
		c.t.Fatal(err)
	}
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Partition: int32(i) % partitions, Value: []byte(value)}
	}
	c.Produce(name, records...)
	return c.URL + "/" + name
}

// Produce adds records to a topic.
func (c *Cluster) Produce(topic string, records ...*kgo.Record) {
	c.t.Helper()
	for _, r := range records {
		r.Topic = topic
	}
	if err := c.Producer.ProduceSync(c.t.Context(), records...).FirstErr(); err != nil {
		c.t.Fatal(err)
	}
}
