package httpapi

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/sqlerr"
)

func (c *call) table() (string, error) {
	name := c.request.PathValue("table")
	if strings.ContainsAny(name, ",*") || name == "_all" {
		return "", sqlerr.New(sqlerr.Unsupported, "a list or a pattern of tables is not supported")
	}
	return name, nil
}

func search(c *call) error {
	table, err := c.table()
	if err != nil {
		return err
	}
	// The last three choose among copies and ways of scoring, of which there is one.
	if err := c.allowParameters("from", "size", "sort", "_source", "_source_includes", "_source_excludes", "track_total_hits", "preference", "search_type", "request_cache"); err != nil {
		return err
	}
	var stats engine.Stats
	response, err := c.session.Search(observeStats(c.ctx, &stats), table, withMembers(c.body, searchParameters(c.request.URL.Query())))
	if err != nil {
		return err
	}
	maps.Copy(response, map[string]any{
		"took": stats.Elapsed.Milliseconds(), "timed_out": false, "lakesql": reportOf(stats),
		"_shards": map[string]int{"total": 1, "successful": 1, "skipped": 0, "failed": 0},
	})
	return c.sendJSON(http.StatusOK, response)
}

// searchParameters restates those of the URL as members of the body.
func searchParameters(query url.Values) map[string]any {
	members, source := map[string]any{}, map[string]any{}
	for name := range query {
		switch value := query.Get(name); {
		case (name == "_source" || name == "track_total_hits") && (value == "true" || value == "false"):
			members[name] = value == "true"
		case name == "from" || name == "size":
			members[name] = value
		case name == "_source" || name == "_source_includes":
			source["includes"] = strings.Split(value, ",")
		case name == "_source_excludes":
			source["excludes"] = strings.Split(value, ",")
		case name == "sort":
			var keys []any
			for key := range strings.SplitSeq(strings.Join(query[name], ","), ",") {
				if field, order, ordered := strings.Cut(key, ":"); ordered {
					keys = append(keys, map[string]string{field: order})
				} else {
					keys = append(keys, field)
				}
			}
			members[name] = keys
		}
	}
	if len(source) > 0 && members["_source"] != false {
		members["_source"] = source
	}
	return members
}

// withMembers puts members into the text of an object, so that the search sees the rest as it was sent, and refuses one that is given twice.
func withMembers(body []byte, members map[string]any) []byte {
	if len(members) == 0 {
		return body
	}
	added, _ := json.Marshal(members) // they are only strings, booleans and lists
	rest, isObject := bytes.CutPrefix(bytes.TrimSpace(body), []byte("{"))
	switch rest = bytes.TrimSpace(rest); {
	case !isObject && len(rest) > 0:
		return body
	case !isObject || string(rest) == "}":
		return added
	}
	return slices.Concat(added[:len(added)-1], []byte(","), rest)
}
