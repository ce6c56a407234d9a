// Package awsconfig is what the clients of AWS's services share: their options, their credentials and their connections.
package awsconfig

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/lakesql/lakesql/sqlerr"
)

// OptionNames returns the options that Parse reads.
func OptionNames() []string {
	return append([]string{"region", "endpoint", "profile", "role_arn", "anonymous", "credentials_file"}, variableOptions[:]...)
}

// Options say where a service is, and whose credentials it gets.
type Options struct {
	Endpoint  string
	Anonymous bool

	region, profile, roleARN string
	// config stands in for the SDK's own chain.
	config *aws.Config
	// credentials, if set, stand in for those of either.
	credentials aws.CredentialsProvider
}

// Parse takes an aws.Config from among values. It quotes no option in its errors, since a mistaken one may be a secret.
func Parse(given map[string]string, values []any) (Options, error) {
	o := Options{region: given["region"], Endpoint: given["endpoint"], profile: given["profile"], roleARN: given["role_arn"]}
	for _, value := range values {
		switch c := value.(type) {
		case aws.Config:
			o.config = &c
		case *aws.Config:
			if c != nil {
				o.config = new(*c)
			}
		}
	}
	anonymous, err := Flag(given, "anonymous")
	if err != nil {
		return o, err
	}
	if o.Anonymous = anonymous != nil && *anonymous; o.Endpoint != "" && !strings.Contains(o.Endpoint, "://") {
		o.Endpoint = "https://" + o.Endpoint
	}
	if o.credentials, err = referencedCredentials(given); err != nil {
		return o, err
	} else if o.credentials != nil {
		o.profile = "" // it is the credentials file's, and the SDK's own files need not have it
	}
	return o, o.check()
}

// Flag returns an option that is true or false, or nil if it was not given.
func Flag(given map[string]string, name string) (*bool, error) {
	text, ok := given[name]
	if !ok {
		return nil, nil
	} else if on := strings.EqualFold(text, "on"); on || strings.EqualFold(text, "off") {
		return &on, nil
	}
	on, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return nil, sqlerr.New(sqlerr.Invalid, "the option %s must be true or false", name)
	}
	return &on, nil
}

func (o *Options) check() error {
	var problem string
	switch {
	case o.region != "" && !IsRegion(o.region):
		problem = "the option region must be a name such as eu-west-1"
	case o.Endpoint != "" && !isEndpoint(o.Endpoint):
		problem = "the option endpoint must be an http or https URL without credentials or a query"
	case o.roleARN != "" && !arn.IsARN(o.roleARN):
		problem = "the option role_arn must be an ARN such as arn:aws:iam::123456789012:role/reader"
	case o.Anonymous && o.roleARN != "":
		problem = "the option anonymous rules out role_arn and requester_pays"
	case o.Anonymous && o.credentials != nil:
		problem = "the option anonymous rules out access_key_env and credentials_file"
	case o.config != nil && o.profile != "":
		problem = "the option profile cannot be used with an aws.Config"
	default:
		return nil
	}
	return sqlerr.New(sqlerr.Invalid, "%s", problem)
}

// IsRegion guards a name that becomes part of a host name.
func IsRegion(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '-'
	})
}

func isEndpoint(endpoint string) bool {
	u, err := url.Parse(endpoint)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" && u.User == nil && u.RawQuery == ""
}
