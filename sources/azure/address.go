package azure

import (
	"regexp"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
)

// address is a parsed URI. The account and suffix are empty if it names neither.
type address struct{ account, suffix, container, key string }

const publicSuffix = "core.windows.net"

// suffixes are the only domains that a URI can send credentials to.
var suffixes = []string{publicSuffix, "core.chinacloudapi.cn", "core.usgovcloudapi.net"}

var (
	accountName   = regexp.MustCompile(`^[a-z0-9]{3,24}$`)
	containerName = regexp.MustCompile(`^\$?[a-z0-9][a-z0-9-]{1,62}$`)
	hostName      = regexp.MustCompile(`^([a-z0-9]{3,24})\.(?:blob|dfs)\.(.+)$`)

	errAddress = sqlerr.New(sqlerr.Invalid, "an Azure URL is az://container/path or abfss://container@account.dfs.core.windows.net/path, with no credentials")
)

// parseAddress takes container/key, container@host/key and host/container/key. The key has no escapes.
func parseAddress(uri string) (a address, err error) {
	_, rest, _ := strings.Cut(uri, "://")
	authority, key, _ := strings.Cut(rest, "/")
	container, host, hasHost := strings.Cut(authority, "@")
	if !hasHost && strings.Contains(authority, ".") {
		host, hasHost = authority, true
		container, key, _ = strings.Cut(key, "/")
	}
	if hasHost {
		parts := hostName.FindStringSubmatch(host)
		if parts == nil || !slices.Contains(suffixes, parts[2]) {
			return address{}, errAddress
		}
		a.account, a.suffix = parts[1], parts[2]
	}
	if !containerName.MatchString(container) {
		return address{}, errAddress
	}
	a.container, a.key = container, key
	return a, nil
}
