package azure

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/lakesql/lakesql/internal/secret"
	"github.com/lakesql/lakesql/sources/internal/web"
	"github.com/lakesql/lakesql/sqlerr"
)

// account says where a storage account is, and how to sign in. With no key or signature, and not anonymous, that is by Entra ID.
type account struct {
	name, endpoint string
	key, signature string
	anonymous      bool
}

type options struct {
	name, endpoint                   string
	connectionString, key, signature secret.Variable
	anonymous                        bool
	// choosesCredentials says that an option does, so the usual variables do not.
	choosesCredentials bool
}

func parseOptions(given map[string]string) (o options, err error) {
	var errs [5]error
	o.name = given["azure_account"]
	o.endpoint, errs[0] = web.Endpoint("the option azure_endpoint", given["azure_endpoint"], "https")
	o.connectionString, errs[1] = secret.VariableOf(given, "azure_connection_string_env")
	o.key, errs[2] = secret.VariableOf(given, "azure_key_env")
	o.signature, errs[3] = secret.VariableOf(given, "azure_sas_env")
	o.anonymous, errs[4] = web.Flag(given, "azure_anonymous")
	if err := errors.Join(errs[:]...); err != nil {
		return o, err
	}
	for _, chosen := range []bool{o.connectionString.Given(), o.key.Given(), o.signature.Given(), o.anonymous} {
		if chosen && o.choosesCredentials {
			return o, sqlerr.New(sqlerr.Invalid, "the options azure_connection_string_env, azure_key_env, azure_sas_env and azure_anonymous rule each other out")
		}
		o.choosesCredentials = o.choosesCredentials || chosen
	}
	if o.name != "" && !accountName.MatchString(o.name) {
		return o, sqlerr.New(sqlerr.Invalid, "the option azure_account must be 3 to 24 small letters and digits")
	}
	return o, nil
}

// configured reads the variables each time, so that a rotation shows at once.
func (o *options) configured() (account, error) {
	usualName := os.Getenv("AZURE_STORAGE_ACCOUNT")
	connectionString, err1 := o.connectionString.Read()
	key, err2 := o.key.Read()
	signature, err3 := o.signature.Read()
	if err := errors.Join(err1, err2, err3); err != nil {
		return account{}, err
	}
	a := account{name: cmp.Or(o.name, usualName), key: key, signature: signature, anonymous: o.anonymous}
	if !o.choosesCredentials {
		connectionString = os.Getenv("AZURE_STORAGE_CONNECTION_STRING")
		if usualName == "" || usualName == a.name {
			a.key, a.signature = os.Getenv("AZURE_STORAGE_KEY"), os.Getenv("AZURE_STORAGE_SAS_TOKEN")
		}
	}
	if connectionString != "" {
		described, err := parseConnectionString(connectionString)
		if err != nil {
			return account{}, err
		} else if o.name == "" || o.name == described.name || o.connectionString.Given() {
			a = described
		}
	}
	a.endpoint = cmp.Or(o.endpoint, a.endpoint)
	return a, nil
}

// accountFor never gives one account's key, signature or endpoint to another.
func (o *options) accountFor(at address) (account, error) {
	a, err := o.configured()
	if err != nil {
		return a, err
	}
	switch isOwn := a.name == at.account || a.name == "" && a.endpoint != ""; {
	case at.account == "":
	case isOwn:
		a.name = at.account
	case o.choosesCredentials && !o.anonymous || o.endpoint != "":
		return account{}, sqlerr.New(sqlerr.Denied, "the Azure options are not for the account %q: set azure_account, or declare a connection for it", at.account)
	default:
		a = account{name: at.account, anonymous: o.anonymous}
	}
	if !accountName.MatchString(a.name) && (a.endpoint == "" || a.key != "") {
		return account{}, sqlerr.New(sqlerr.Invalid, "no Azure storage account is named: set the option azure_account, or write abfss://container@account.dfs.core.windows.net/path")
	}
	a.endpoint = cmp.Or(a.endpoint, "https://"+a.name+".blob."+cmp.Or(at.suffix, publicSuffix))
	return a, nil
}

// parseConnectionString is our own because the SDK's does not tell which account a string is for.
func parseConnectionString(text string) (account, error) {
	values := map[string]string{}
	for pair := range strings.SplitSeq(text, ";") {
		name, value, _ := strings.Cut(strings.TrimSpace(pair), "=")
		values[strings.ToLower(name)] = value
	}
	a := account{name: values["accountname"], key: values["accountkey"], signature: values["sharedaccesssignature"]}
	endpoint := values["blobendpoint"]
	if endpoint == "" && accountName.MatchString(a.name) {
		endpoint = a.name + ".blob." + cmp.Or(values["endpointsuffix"], publicSuffix)
	}
	if endpoint == "" || a.key == "" && a.signature == "" {
		return account{}, sqlerr.New(sqlerr.Invalid, "an Azure connection string needs AccountName or BlobEndpoint, and AccountKey or SharedAccessSignature")
	}
	var err error
	a.endpoint, err = web.Endpoint("the endpoint in an Azure connection string", endpoint, cmp.Or(values["defaultendpointsprotocol"], "https"))
	_, host, _ := strings.Cut(a.endpoint, "://")
	if parts := hostName.FindStringSubmatch(host); parts != nil && a.name == "" {
		a.name = parts[1]
	}
	return a, err
}
