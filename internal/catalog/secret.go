package catalog

import (
	"regexp"
	"strings"

	"github.com/lakesql/lakesql/sources"
)

// loginName matches the user in the URL of a database, which unlike a web URL's is never a token.
var loginName = regexp.MustCompile(`^(?i)(postgres|postgresql|mysql|mariadb)://[^:/@?]*@`)

// HoldsSecret reports whether a path is a URL with credentials or a query, which may be neither stored nor sent elsewhere.
func HoldsSecret(path string) bool {
	path = loginName.ReplaceAllString(path, "$1://")
	return strings.Contains(path, "://") && sources.Redact(path) != path
}
