package httpapi

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// checkOrigin refuses what another site's page has made a browser send. Such a page may only link to a public route.
func (c *call) checkOrigin(public bool) error {
	r := c.request
	if r.TLS == nil && !c.server.isOwnHost(r.Host) {
		return refuse(http.StatusMisdirectedRequest, "the server does not answer for the host %.200q; --http-host adds one", r.Host)
	}
	switch site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin"); {
	case site == "same-origin" || site == "none" || site == "" && origin == "":
		return nil
	case site == "":
		if parsed, err := url.Parse(origin); err == nil && parsed.Host != "" && strings.EqualFold(parsed.Host, r.Host) {
			return nil
		}
	case public && r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate":
		return nil
	}
	return refuse(http.StatusForbidden, "a request from another origin is refused")
}

// isOwnHost keeps out a page whose own name has been pointed at this address, which a browser takes for the same origin.
// Under TLS the certificate does that.
func (s *Server) isOwnHost(host string) bool {
	name := hostName(host)
	if _, err := netip.ParseAddr(name); err == nil || name == "" || name == "localhost" || name == hostName(s.config.Address) {
		return true
	}
	return slices.ContainsFunc(s.config.Hosts, func(own string) bool { return hostName(own) == name })
}

func hostName(host string) string {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	return strings.ToLower(strings.Trim(host, "[]."))
}
