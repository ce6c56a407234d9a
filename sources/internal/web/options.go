package web

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
)

// Flag reads an option that is false unless it is given.
func Flag(options map[string]string, name string) (bool, error) {
	text, given := options[name]
	if text = strings.ToLower(text); !given || text == "on" || text == "off" {
		return text == "on", nil
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, sqlerr.New(sqlerr.Invalid, "the option %s must be true or false", name)
	}
	return on, nil
}

// Endpoint returns a server's URL without a final slash, or "" for none. Its error names the origin and quotes no value.
func Endpoint(origin, text, defaultScheme string) (string, error) {
	if text == "" {
		return "", nil
	} else if !strings.Contains(text, "://") {
		text = defaultScheme + "://" + text
	}
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(text, "?#") {
		return "", sqlerr.New(sqlerr.Invalid, "%s must be an http or https URL without credentials or a query", origin)
	}
	return strings.TrimSuffix(text, "/"), nil
}
