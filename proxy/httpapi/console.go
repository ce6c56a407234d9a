package httpapi

import (
	"embed"
	"net/http"
	"path"

	"github.com/lakesql/lakesql/engine"
)

//go:embed console/*.html console/*.css console/*.svg console/*.js console/vendor
var consoleFiles embed.FS

// consolePolicy lets the page load only the server's own files. Trusted types leave a script no way to make markup of a string.
const consolePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// assetTypes are fixed here, since those of package mime depend on the machine.
var assetTypes = map[string]string{
	".css": "text/css; charset=UTF-8", ".js": "text/javascript; charset=UTF-8", ".svg": "image/svg+xml", ".txt": "text/plain; charset=UTF-8",
}

func (s *Server) addConsole() {
	s.logins = append(s.logins, cookieLogin)
	s.fixed.Handle("GET /{$}", s.public(consolePage))
	s.fixed.Handle("GET /_console/assets/{file...}", s.public(consoleAsset))
	s.fixed.Handle("POST /_console/login", s.public(startCookieSession))
	s.fixed.Handle("POST /_console/logout", s.public(endCookieSession))
	s.fixed.Handle("GET /_console/server", s.private(describeServer))
	s.fixed.Handle("POST /_console/query", s.private(consoleQuery))
	s.fixed.Handle("GET /_console/dashboards", s.private(listDashboards))
	s.fixed.Handle("POST /_console/dashboards", s.private(saveDashboard))
	s.fixed.Handle("DELETE /_console/dashboards/{id}", s.private(dropDashboard))
}

func consolePage(c *call) error {
	page, err := consoleFiles.ReadFile("console/index.html")
	if err != nil {
		return err
	}
	c.Header().Set("Content-Security-Policy", consolePolicy)
	return c.send(http.StatusOK, "text/html; charset=UTF-8", page)
}

func consoleAsset(c *call) error {
	name := c.request.PathValue("file")
	content, err := consoleFiles.ReadFile("console/" + name)
	contentType, known := assetTypes[path.Ext(name)]
	if err != nil || !known {
		return refuse(http.StatusNotFound, "the console has no file %.200q", name)
	}
	return c.send(http.StatusOK, contentType, content)
}

func describeServer(c *call) error {
	return c.sendJSON(http.StatusOK, map[string]any{"durable": c.server.engine.Durable(), "zone": c.session.Zone().String()})
}

func listDashboards(c *call) error {
	dashboards, err := c.session.Dashboards(c.ctx)
	if err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, append([]engine.Dashboard{}, dashboards...))
}

func saveDashboard(c *call) error {
	var dashboard engine.Dashboard
	if err := c.decodeBody(&dashboard); err != nil {
		return err
	}
	saved, err := c.session.SaveDashboard(c.ctx, dashboard)
	if err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, saved)
}

func dropDashboard(c *call) error {
	if err := c.allowParameters("revision"); err != nil {
		return err
	} else if err := c.session.DropDashboard(c.ctx, c.request.PathValue("id"), c.request.URL.Query().Get("revision")); err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, struct{}{})
}
