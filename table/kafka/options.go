package kafka

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/lakesql/lakesql/internal/secret"
	"github.com/lakesql/lakesql/sources"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table"
)

// No error in this file quotes an option's value, since a mistaken one may be a secret.

var optionNames = []string{
	"tls", "tls_ca_file", "tls_cert_file", "tls_key_file", "sasl", "username", "password_env", "password_file", "stall_timeout",
	"schema_registry", "schema_registry_username", "schema_registry_password_env", "schema_registry_password_file",
}

type options struct {
	requester sources.Requester
	// home are the brokers of the DSN or connection. No others get the login or the client's certificate.
	home                        string
	useTLS                      bool
	authority, certificate, key secret.File
	mechanism                   string
	login                       login
	registries                  registries
}

// login is a name, with a password that is read whenever it is needed.
type login struct {
	user     string
	variable secret.Variable
	file     secret.File
}

func parseLogin(given map[string]string, prefix string) (l login, err error) {
	l.user = given[prefix+"username"]
	if l.variable, err = secret.VariableOf(given, prefix+"password_env"); err != nil {
		return l, err
	} else if l.file, err = secret.FileOf(given, prefix+"password_file"); err == nil && l.file.Given() && l.variable.Given() {
		err = sqlerr.New(sqlerr.Invalid, "the option %spassword_env rules out %[1]spassword_file", prefix)
	}
	return l, err
}

func (l login) hasPassword() bool { return l.variable.Given() || l.file.Given() }

func (l login) password() (string, error) {
	if !l.file.Given() {
		return l.variable.Read()
	}
	contents, err := l.file.Read()
	return strings.TrimRight(string(contents), "\r\n"), err
}

func (o *options) parse(config table.Config) (err error) {
	given := config.Options
	o.home, _, _ = splitLocation(config.Location)
	if o.requester, err = sources.NewRequester(config.Config); err != nil {
		return err
	} else if o.login, err = parseLogin(given, ""); err != nil {
		return err
	}
	for name, file := range map[string]*secret.File{"tls_ca_file": &o.authority, "tls_cert_file": &o.certificate, "tls_key_file": &o.key} {
		if *file, err = secret.FileOf(given, name); err != nil {
			return err
		}
	}
	flag := strings.ToLower(given["tls"])
	o.useTLS = slices.Contains([]string{"on", "true", "1"}, flag) || flag == "" && (o.authority.Given() || o.certificate.Given())
	var problem string
	switch o.mechanism = strings.ToLower(given["sasl"]); {
	case !o.useTLS && !slices.Contains([]string{"", "off", "false", "0"}, flag):
		problem = "the option tls must be true or false"
	case o.certificate.Given() != o.key.Given():
		problem = "the options tls_cert_file and tls_key_file go together"
	case !slices.Contains([]string{"", "plain", "scram-sha-256", "scram-sha-512"}, o.mechanism):
		problem = "the option sasl must be one of plain, scram-sha-256 and scram-sha-512"
	case o.home != "" && (o.login.hasPassword() != (o.mechanism != "") || o.login.hasPassword() && o.login.user == ""):
		problem = "the options sasl, username, and password_env or password_file go together"
	default:
		return o.registries.parse(given, o)
	}
	return sqlerr.New(sqlerr.Invalid, "%s", problem)
}

// tlsConfig trusts the given authority in place of the system's.
func (o *options) tlsConfig(withCertificate bool) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if o.authority.Given() {
		text, err := o.authority.Read()
		if err != nil {
			return nil, err
		} else if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, sqlerr.New(sqlerr.Invalid, "the file that the option tls_ca_file names has no certificate in PEM")
		}
	}
	if withCertificate && o.certificate.Given() {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return o.clientCertificate() }
	}
	return config, nil
}

func (o *options) clientCertificate() (*tls.Certificate, error) {
	certificate, err := o.certificate.Read()
	if err != nil {
		return nil, err
	}
	key, err := o.key.Read()
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	if err != nil {
		return nil, sqlerr.New(sqlerr.Invalid, "the files that the options tls_cert_file and tls_key_file name are no certificate and its key in PEM")
	}
	return &pair, nil
}

func (o *options) saslMechanism() sasl.Mechanism {
	salted := func(context.Context) (scram.Auth, error) {
		password, err := o.login.password()
		return scram.Auth{User: o.login.user, Pass: password}, err
	}
	switch o.mechanism {
	case "scram-sha-256":
		return scram.Sha256(salted)
	case "scram-sha-512":
		return scram.Sha512(salted)
	}
	return plain.Plain(func(context.Context) (plain.Auth, error) {
		password, err := o.login.password()
		return plain.Auth{User: o.login.user, Pass: password}, err
	})
}
