package search

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// hits is what a request asks for of the rows themselves.
type hits struct {
	from, size          int64
	order               []ast.OrderItem
	counted, withSource bool
	// include, if set, and exclude match the paths of fields.
	include, exclude *regexp.Regexp
}

func (s *search) readHits(o object) {
	h := &s.hits
	if h.from, h.size = o.count("from", 0), o.count("size", 10); h.from+h.size > maxWindow {
		fail(sqlerr.Limit, "from + size is above the limit of %d; SQL and PPL stream any number of rows", maxWindow)
	}
	if _, isBound := o.members["track_total_hits"].(json.Number); isBound || o.flag("track_total_hits", true) {
		h.counted = true
	}
	keys := o.list("sort")
	s.countClauses(len(keys))
	for _, key := range keys {
		s.readSortKey(key)
	}
	switch source := o.members["_source"].(type) {
	case bool:
		h.withSource = source
	case map[string]any:
		filter := objectOf(source, "_source", "includes", "excludes", "include", "exclude")
		h.withSource, h.include, h.exclude = true, pathPattern(filter, "includes", "include"), pathPattern(filter, "excludes", "exclude")
	default:
		h.withSource, h.include = true, pathPattern(o, "_source")
	}
}

func pathPattern(o object, keys ...string) *regexp.Regexp {
	var choices []string
	for _, key := range keys {
		for _, item := range o.list(key) {
			pattern, ok := item.(string)
			if !ok {
				o.wrong(key, "a list of fields")
			}
			choices = append(choices, strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*"))
		}
	}
	if choices == nil {
		return nil
	}
	compiled, err := regexp.Compile(`(?is)^(?:` + strings.Join(choices, "|") + `)(?:$|\.)`)
	if err != nil {
		o.wrong(keys[0], "shorter")
	}
	return compiled
}

func (s *search) readSortKey(key any) {
	name, isName := key.(string)
	var options any = map[string]any{}
	if !isName {
		name, options = objectOf(key, "a key of sort").only("field")
	}
	if _, long := options.(map[string]any); !long {
		options = map[string]any{"order": options}
	}
	o := objectOf(options, "a key of sort", "order", "missing", "unmapped_type")
	item := ast.OrderItem{Desc: isDescending(o, "order"), Nulls: ast.NullsLast}
	if missing := o.text("missing", "_last"); missing == "_first" {
		item.Nulls = ast.NullsFirst
	} else if missing != "_last" {
		fail(sqlerr.Unsupported, `"missing" with a value of its own is not supported in sort`)
	}
	if name == "_score" || name == "_doc" && !item.Desc { // all rows score the same, and come in the table's order
		return
	}
	f := s.field(name, nil)
	if item.Expr = f.value; f.isList && item.Desc {
		item.Expr = call("list_max", f.whole)
	} else if f.isList {
		item.Expr = call("list_min", f.whole)
	}
	s.hits.order = append(s.hits.order, item)
}

func isDescending(o object, key string) bool {
	direction := strings.ToLower(o.text(key, "asc"))
	if direction != "asc" && direction != "desc" {
		o.wrong(key, `"asc" or "desc"`)
	}
	return direction == "desc"
}

func (s *search) fetchHits(columns []vector.Field, total int64) map[string]any {
	h, found := &s.hits, []map[string]any{}
	var score any
	if h.size > 0 && (total > h.from || !h.counted) {
		var names []string
		items := []ast.Expr{integer(1)}
		for _, column := range columns {
			if h.shows(column.Name, column.Type) {
				names, items = append(names, column.Name), append(items, &ast.Name{Parts: []string{column.Name}, IsField: true})
			}
		}
		for _, key := range h.order {
			items = append(items, key.Expr)
		}
		q := queryOf(s.selecting(s.where, items...))
		q.OrderBy, q.Limit, q.Skip = h.order, integer(h.size), integer(h.from)
		s.eachRow(q, nil, func(values []*vector.Vector, row int) {
			hit := map[string]any{"_index": strings.Join(s.table, "."), "_id": strconv.FormatInt(h.from+int64(len(found)), 10)}
			var keys []any
			for _, key := range values[1+len(names):] {
				keys = append(keys, keyOf(key.Value(row)))
			}
			if keys != nil {
				hit["sort"] = keys
			} else {
				score = json.Number("1.0")
			}
			if hit["_score"] = score; h.withSource {
				hit["_source"] = json.RawMessage(h.appendObject(nil, "", names, values[1:], row))
			}
			found = append(found, hit)
		})
	}
	answer := map[string]any{"max_score": score, "hits": found}
	if h.counted {
		answer["total"] = map[string]any{"value": total, "relation": "eq"}
	}
	return answer
}

// shows reports whether _source has a field, or any member of it.
func (h *hits) shows(path string, t vector.Type) bool {
	if h.exclude != nil && h.exclude.MatchString(path) {
		return false
	} else if h.include == nil || h.include.MatchString(path) {
		return true
	}
	for t.Kind == vector.List {
		t = t.Elem()
	}
	for _, member := range t.Fields {
		if t.Kind == vector.Struct && h.shows(path+"."+member.Name, member.Type) {
			return true
		}
	}
	return false
}

func (h *hits) appendObject(out []byte, prefix string, names []string, values []*vector.Vector, row int) []byte {
	out = append(out, '{')
	for i, name := range names {
		if h.shows(prefix+name, values[i].Type) {
			out = append(append(out, jsonOf(vector.StringValue(name))...), ':')
			out = append(h.appendValue(out, prefix+name, values[i], row), ',')
		}
	}
	return closed(out, '}')
}

func closed(out []byte, bracket byte) []byte {
	if out[len(out)-1] == ',' {
		out = out[:len(out)-1]
	}
	return append(out, bracket)
}

// appendValue differs from the JSON of other routes in leaving members out, and in its timestamps, which are ISO 8601 in UTC.
func (h *hits) appendValue(out []byte, path string, v *vector.Vector, row int) []byte {
	switch v, row = v.Locate(row); {
	case v.IsNull(row):
	case v.Type.IsTimestamp():
		if t := timeOf(v.Value(row)); t.Year() >= 0 && t.Year() <= 9999 {
			return append(t.AppendFormat(append(out, '"'), time.RFC3339Nano), '"')
		}
	case v.Type.Kind == vector.Struct:
		names := make([]string, len(v.Type.Fields))
		for i, member := range v.Type.Fields {
			names[i] = member.Name
		}
		return h.appendObject(out, path+".", names, v.Children, row)
	case v.Type.Kind == vector.List:
		out = append(out, '[')
		for i := v.Spans[row].Start(); i < v.Spans[row].End(); i++ {
			out = append(h.appendValue(out, path, v.Children[0], i), ',')
		}
		return closed(out, ']')
	}
	return v.AppendJSON(out, row, time.UTC)
}

func jsonOf(v vector.Value) json.RawMessage {
	return vector.Constant(v, 1).AppendJSON(nil, 0, time.UTC)
}

func isTime(t vector.Type) bool { return t.Kind == vector.Date || t.IsTimestamp() }

func timeOf(v vector.Value) time.Time {
	switch {
	case v.Type.Kind == vector.Date:
		return time.Unix(v.Int*86_400, 0).UTC()
	case v.Type.Nanos:
		return time.Unix(0, v.Int).UTC()
	}
	return time.UnixMicro(v.Int).UTC()
}

// keyOf gives a value as keys have it: a time is milliseconds since 1970, and a boolean 0 or 1.
func keyOf(v vector.Value) any {
	switch {
	case v.Null:
		return nil
	case isTime(v.Type):
		return timeOf(v).UnixMilli()
	case v.Type.Kind == vector.Bool:
		return v.Int
	}
	return jsonOf(v)
}
