package httpapi

import (
	"net/http"

	"github.com/lakesql/lakesql/sqlerr"
)

// addRoutes lists all that the server answers.
func (s *Server) addRoutes() {
	s.logins = []loginMethod{basicLogin}
	s.fixed.Handle("GET /healthz", s.public(health))
	s.fixed.Handle("GET /metrics", s.private(serveMetrics))
	s.fixed.Handle("POST /_plugins/_sql", s.private(sqlLanguage.query))
	s.fixed.Handle("POST /_plugins/_sql/_explain", s.private(sqlLanguage.explain))
	s.fixed.Handle("POST /_plugins/_ppl", s.private(pplLanguage.query))
	s.fixed.Handle("POST /_plugins/_ppl/_explain", s.private(pplLanguage.explain))
	s.fixed.Handle("/", &s.tables)
	s.tables.Handle("GET /{table}/_search", s.private(search))
	s.tables.Handle("POST /{table}/_search", s.private(search))
	s.tables.Handle("PUT /{table}", s.private(createIndex))
	s.tables.Handle("POST /{table}/_doc", s.private(registerFile))
	s.tables.Handle("POST /{table}/_doc/{$}", s.private(registerFile))
	s.tables.Handle("/", s.private(noRoute))
	s.addConsole()
}

func health(c *call) error { return c.sendJSON(http.StatusOK, map[string]string{"status": "ok"}) }

func noRoute(c *call) error {
	return sqlerr.New(sqlerr.Unsupported, "there is no route %.20s %.200s", c.request.Method, c.request.URL.Path)
}
