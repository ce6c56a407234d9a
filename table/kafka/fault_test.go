package kafka_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/lakesql/lakesql/internal/kafkatest"
	"github.com/lakesql/lakesql/internal/relay"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/stream/streamtest"
)

const sumQuery, wholeSum = "SELECT count(*), sum(id) FROM read('t', columns => {id: 'INT'})", "3000 4498500"

// relayed makes a broker advertise its relay.
type relayed struct {
	net.Listener
	advertised net.Addr
}

func (l relayed) Addr() net.Addr { return l.advertised }

func relayedCluster(t *testing.T) (c *kafkatest.Cluster, between *relay.TCP) {
	c = kafkatest.New(t, kfake.ListenFn(func(network, address string) (net.Listener, error) {
		l, err := net.Listen(network, address)
		if err != nil {
			return nil, err
		}
		between = relay.NewTCP(l.Addr().String())
		t.Cleanup(between.Close)
		advertised, err := net.ResolveTCPAddr(network, between.Addr)
		return relayed{l, advertised}, err
	}))
	c.Login(kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(2000))
	c.Topic("t", 2, ids(0, 3000)...)
	return c, between
}

func TestBrokenConnections(t *testing.T) {
	t.Parallel()
	c, between := relayedCluster(t)
	dsn := c.URL + "?stall_timeout=300ms"
	for _, ending := range []relay.Ending{relay.Reset, relay.CleanClose, relay.Stall} {
		for _, after := range []int{0, 700, 10_000} {
			between.Inject(&relay.Cut{Ending: ending, After: after, Times: 2})
			if streamtest.Open(t, dsn).Want(sumQuery, wholeSum); between.Cuts() == 0 {
				t.Errorf("ending %d after %d bytes: no connection was cut", ending, after)
			}
		}
	}
	between.Inject(&relay.Cut{Ending: relay.CleanClose, After: 10_000})
	streamtest.Open(t, dsn).WantError(sumQuery, sqlerr.IO, c.URL+"/t")
}

// answerFetches gives the next n fetches a partition with an error code and no records.
func answerFetches(c *kafkatest.Cluster, n int64, code int16) *atomic.Int64 {
	left := &atomic.Int64{}
	left.Store(n)
	c.ControlKey(kmsg.Fetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		if left.Add(-1) < 0 {
			c.DropControl()
			return nil, nil, false
		}
		c.KeepControl()
		asked, response := request.(*kmsg.FetchRequest).Topics[0], request.ResponseKind().(*kmsg.FetchResponse)
		partition := kmsg.FetchResponseTopicPartition{Partition: asked.Partitions[0].Partition, ErrorCode: code, HighWatermark: 1500, LastStableOffset: 1500}
		response.Topics = []kmsg.FetchResponseTopic{{Topic: asked.Topic, TopicID: asked.TopicID, Partitions: []kmsg.FetchResponseTopicPartition{partition}}}
		return response, nil, true
	})
	return left
}

func TestFaultsOfABroker(t *testing.T) {
	t.Parallel()
	c := kafkatest.New(t, kfake.NumBrokers(2))
	c.Topic("t", 2, ids(0, 3000)...)
	db := streamtest.Open(t, c.URL+"?cache=off")
	for _, code := range []int16{0, kerr.NotLeaderForPartition.Code, kerr.KafkaStorageError.Code, kerr.RequestTimedOut.Code, kerr.OffsetOutOfRange.Code} {
		left := answerFetches(c, 2, code)
		if db.Want(sumQuery, wholeSum); left.Load() >= 0 {
			t.Errorf("code %d: the fault was not met", code)
		}
	}
	c.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		c.DropControl()
		c.SleepControl(c.ShufflePartitionLeaders)
		return nil, nil, false
	})
	db.Want(sumQuery, wholeSum)
	answerFetches(c, 1000, 0)
	db.WantError(sumQuery, sqlerr.IO, c.URL+"/t", "offset 0")
}

func inPEM(kind string, data []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data})
}

func fileOf(t *testing.T, contents []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTLSAndSASL(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	web.Close()
	authority, passwordFile := fileOf(t, inPEM("CERTIFICATE", web.Certificate().Raw)), fileOf(t, []byte(password+"\n"))
	options := []kfake.Opt{kfake.TLS(&tls.Config{Certificates: web.TLS.Certificates}), kfake.EnableSASL()}
	mechanisms := []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}
	for _, mechanism := range mechanisms {
		options = append(options, kfake.Superuser(mechanism, "reader", password))
	}
	c := kafkatest.New(t, options...)
	c.Login(kgo.DialTLSConfig(&tls.Config{InsecureSkipVerify: true}), kgo.SASL(plain.Auth{User: "reader", Pass: password}.AsMechanism()))
	c.Topic("t", 1, ids(0, 3000)...)
	t.Setenv("RIGHT", password)
	t.Setenv("WRONG", "not-"+password)
	shown := ""
	for _, mechanism := range mechanisms {
		dsn := c.URL + "?tls_ca_file=" + authority + "&username=reader&sasl=" + mechanism
		db := streamtest.Open(t, dsn+"&password_env=RIGHT")
		db.Want(sumQuery, wholeSum)
		plan, _, _ := db.Fetch("EXPLAIN ANALYZE " + sumQuery)
		streamtest.Open(t, dsn+"&password_file="+passwordFile).Want(sumQuery, wholeSum)
		shown += plan + db.Log()
		streamtest.Open(t, dsn+"&password_env=UNSET").WantError(sumQuery, sqlerr.Denied, "password_env")
	}
	db := streamtest.Open(t, t.TempDir())
	declare := "CREATE CONNECTION k LOCATION '" + c.URL + "' WITH (sasl = 'plain', username = 'reader', "
	shown += db.WantError(declare+"password_env = 'RIGHT', tls = true)", sqlerr.IO, "certificate")
	// The fake hangs up on a wrong password, where Kafka answers with an error.
	declare += "password_env = 'WRONG', tls_ca_file = '" + authority + "')"
	shown += db.WantError(declare, sqlerr.IO, c.URL, "password")
	c.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		response := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		response.ErrorCode, response.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new(string(request.(*kmsg.SASLAuthenticateRequest).SASLAuthBytes))
		return response, nil, true
	})
	shown += db.WantError(declare, sqlerr.Denied, c.URL) + db.Log()
	shown += db.WantError("FROM 'kafka://reader:"+password+"@127.0.0.1:1/t'", sqlerr.Invalid)
	if strings.Contains(shown, password) {
		t.Errorf("the password is shown:\n%s", shown)
	}
}

func TestClientCertificate(t *testing.T) {
	web := httptest.NewTLSServer(nil)
	web.Close()
	own := web.TLS.Certificates
	key, err := x509.MarshalPKCS8PrivateKey(own[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	c := kafkatest.New(t, kfake.TLS(&tls.Config{Certificates: own, ClientAuth: tls.RequireAnyClientCert}))
	c.Login(kgo.DialTLSConfig(&tls.Config{InsecureSkipVerify: true, Certificates: own}))
	c.Topic("t", 1, ids(0, 1)...)
	certificate, keyFile := fileOf(t, inPEM("CERTIFICATE", web.Certificate().Raw)), fileOf(t, inPEM("PRIVATE KEY", key))
	dsn := c.URL + "?tls_ca_file=" + certificate + "&tls_cert_file=" + certificate + "&tls_key_file="
	streamtest.Open(t, dsn+keyFile).Want("FROM t", "0")
	streamtest.Open(t, dsn+certificate).WantError("FROM t", sqlerr.Invalid, "tls_key_file")
}

func TestPasswordGoesOnlyToItsBrokers(t *testing.T) {
	other := kafkatest.New(t)
	url := other.Topic("t", 1, ids(0, 1)...)
	other.ControlKey(kmsg.SASLHandshake.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		t.Error("another cluster was offered the login")
		return nil, nil, false
	})
	t.Setenv("RIGHT", password)
	streamtest.Open(t, kafkatest.New(t).URL+"?sasl=plain&username=reader&password_env=RIGHT").Want("FROM '"+url+"'", "0")
}
