package sources

import (
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/lakesql/lakesql/sqlerr"
)

// splitScheme returns a URL's scheme in lower case and what follows "://", or "" and the whole of a path.
func splitScheme(uri string) (scheme, rest string) {
	scheme, rest, found := strings.Cut(uri, "://")
	foreign := func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '+' && c != '-'
	}
	if !found || len(scheme) < 2 || strings.ContainsFunc(scheme, foreign) { // one letter is a drive
		return "", uri
	}
	return strings.ToLower(scheme), rest
}

// placelessScheme returns the scheme that serves standard input or a data: URL, which lie in no folder, and "" for anything else.
func placelessScheme(location string) string {
	const data = "data:"
	switch {
	case location == "-":
		return "stdin"
	case len(location) > len(data) && strings.EqualFold(location[:len(data)], data) && location[len(data)] != '/' && strings.Contains(location, ","):
		return "data"
	}
	return ""
}

// IsAbsolute reports whether a path or URL means the same wherever it is written.
func IsAbsolute(location string) bool {
	scheme, _ := splitScheme(location)
	return scheme != "" || filepath.IsAbs(location)
}

// defaultClusterRoot keeps its slash, or else a name below it would be taken for a host.
const defaultClusterRoot = "hdfs:///"

// Absolute returns the URI, without a final slash, of a URL or of a path from the working directory.
func Absolute(location string) (string, error) {
	scheme, rest := splitScheme(location)
	switch scheme {
	case "":
	case "file":
		if unescaped, err := url.PathUnescape(rest); err == nil {
			rest = unescaped
		}
		if strings.HasPrefix(rest, "localhost/") {
			rest = rest[len("localhost"):]
		}
		if strings.HasPrefix(rest, "/") && filepath.VolumeName(rest[1:]) != "" {
			rest = rest[1:]
		}
	default:
		if rest = strings.TrimSuffix(rest, "/"); scheme == "hdfs" && rest == "" {
			return defaultClusterRoot, nil
		}
		return scheme + "://" + rest, nil
	}
	absolute, err := filepath.Abs(rest)
	if err != nil {
		return "", sqlerr.From(err, sqlerr.IO)
	}
	return filepath.ToSlash(absolute), nil
}

// Locate returns the URI of a URL, an absolute path or a path relative to the folder base.
func Locate(base, location string) (string, error) {
	if placelessScheme(location) != "" {
		return location, nil
	} else if IsAbsolute(location) {
		return Absolute(location)
	}
	scheme, rest := splitScheme(base)
	if scheme == "" {
		return filepath.ToSlash(filepath.Join(base, location)), nil
	}
	host, folder, _ := strings.Cut(rest, "/")
	if below := path.Join("/", folder, location); strings.HasPrefix(base, defaultClusterRoot) {
		return defaultClusterRoot + below[1:], nil
	} else if below != "/" {
		return Child(scheme+"://"+host, below[1:]), nil
	}
	return scheme + "://" + host, nil
}

// Child returns the URI of a name in a folder.
func Child(folder, name string) string { return asPrefix(folder) + name }

// asPrefix returns what the URIs below a folder start with. Only a root ends in a slash already.
func asPrefix(folder string) string {
	if folder == defaultClusterRoot {
		return folder
	} else if folder == "/" || strings.HasSuffix(folder, ":/") || strings.HasSuffix(folder, "://") {
		if scheme, rest := splitScheme(folder); rest == "" || scheme == "" {
			return folder
		}
	}
	return folder + "/"
}

// Within reports whether uri is folder or lies below it, by their spelling.
// A ".." below the folder never does, since some servers follow it.
func Within(folder, uri string) bool {
	below, ok := strings.CutPrefix(uri, asPrefix(folder))
	if !ok {
		return uri == folder
	}
	for segment := range strings.SplitSeq(below, "/") {
		if segment == ".." {
			return false
		}
	}
	return true
}

var secretPatterns = sync.OnceValues(func() (userinfo, query *regexp.Regexp) {
	// A password may hold slashes; a colon before digits and a slash starts a port instead.
	return regexp.MustCompile(`(?s)^([^/]*@|[^/:]*:(\d*[^\d/]|/).*@)`), regexp.MustCompile(`(?s)\?[^/=]*=.*`)
})

// containerAtAccount matches the start of an Azure URL, where what looks like a user is a container.
var containerAtAccount = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\$?[a-z0-9-]{2,63}@[a-z0-9]+\.(blob|dfs)\.[a-z.]+(/|\?|$)`)
})

// Redact returns a path or URL that a user wrote without its credentials and its query string.
func Redact(location string) string {
	switch placelessScheme(location) {
	case "stdin":
		return "standard input"
	case "data":
		return "data:inline"
	}
	scheme, rest := splitScheme(location)
	if strings.HasPrefix(scheme, "http") && strings.Contains(rest, "#") && !strings.Contains(rest, "@") {
		rest, _, _ = strings.Cut(rest, "#")
		return Redact(scheme + "://" + rest)
	} else if scheme == "" || !strings.ContainsAny(rest, "@?") {
		return location
	}
	userinfo, query := secretPatterns()
	if optIn[scheme] == "azure" && containerAtAccount().MatchString(rest) {
		return scheme + "://" + query.ReplaceAllLiteralString(rest, "?***")
	}
	rest = query.ReplaceAllLiteralString(userinfo.ReplaceAllLiteralString(rest, "***@"), "?***")
	if before, _, found := strings.Cut(rest, "?"); found && strings.HasPrefix(scheme, "http") {
		rest = before + "?***"
	}
	return scheme + "://" + rest
}
