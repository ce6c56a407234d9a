package spark

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/secret"
	"github.com/lakesql/lakesql/sqlerr"
)

const (
	defaultPort    = "15002"
	connectTimeout = 10 * time.Second
	// pingInterval is no shorter than what gRPC's servers allow by default.
	pingInterval = 6 * time.Minute
)

// newClient reads sc://host:port/;name=value;... No error quotes it, since it may hold a token.
func newClient(options map[string]string) (*client, error) {
	address, parameters, _ := strings.Cut(options["spark"], ";")
	at, err := url.Parse(strings.TrimSuffix(address, "/"))
	if err != nil || at.Scheme != "sc" || at.Hostname() == "" || at.User != nil || at.Path != "" || at.RawQuery != "" {
		return nil, sqlerr.New(sqlerr.Invalid, "the option spark takes the address of Spark Connect, as in sc://host:15002 or sc://host:443/;use_ssl=true")
	}
	c := &client{address: net.JoinHostPort(at.Hostname(), cmp.Or(at.Port(), defaultPort)), user: "lakesql", scheme: "http"}
	if c.tokenVariable, err = secret.VariableOf(options, "spark_token_env"); err != nil {
		return nil, err
	}
	for parameter := range strings.FieldsFuncSeq(parameters, func(r rune) bool { return r == ';' }) {
		switch name, value, _ := strings.Cut(parameter, "="); {
		case name == "use_ssl" && value == "true":
			c.scheme = "https"
		case name == "token":
			c.token = value
		case name == "user_id":
			c.user = value
		case parameter != "use_ssl=false":
			return nil, sqlerr.New(sqlerr.Invalid, "the option spark takes only the parameters use_ssl=true, token and user_id")
		}
	}
	isLocal := at.Hostname() == "localhost" || net.ParseIP(at.Hostname()).IsLoopback()
	if options["spark_ca_file"] != "" || !isLocal && (c.token != "" || c.tokenVariable.Given()) {
		c.scheme = "https" // a token never crosses a network in the clear
	}
	c.transport, err = newTransport(c.scheme == "https", options["spark_ca_file"])
	return c, err
}

func newTransport(secure bool, rootFile string) (*http.Transport, error) {
	t := &http.Transport{
		DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSHandshakeTimeout: connectTimeout, DisableCompression: true,
		TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12}, Protocols: &http.Protocols{}, HTTP2: &http.HTTP2Config{SendPingTimeout: pingInterval},
	}
	t.Protocols.SetHTTP2(secure)
	t.Protocols.SetUnencryptedHTTP2(!secure)
	if rootFile != "" {
		roots, err := os.ReadFile(rootFile)
		if t.TLSClientConfig.RootCAs = x509.NewCertPool(); err != nil || !t.TLSClientConfig.RootCAs.AppendCertsFromPEM(roots) {
			return nil, sqlerr.New(sqlerr.Invalid, "spark_ca_file must be the path of a file of certificates in PEM")
		}
	}
	return t, nil
}
