package httpapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// A virtual index is a table over a location. Its routes only spell statements, so the engine decides who may run them.

func quotedName(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func quotedText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// optionList spells (name = value, ...) after a keyword, or nothing if there are none.
func optionList(keyword string, values map[string]any) (string, error) {
	var options []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		var literal string
		switch value := values[name].(type) {
		case nil:
			literal = "NULL"
		case string:
			literal = quotedText(value)
		case bool, json.Number:
			literal = fmt.Sprint(value)
		default:
			return "", sqlerr.New(sqlerr.Invalid, "%.64q must be a string, a number, a boolean or null", name)
		}
		options = append(options, quotedName(name)+" = "+literal)
	}
	if options == nil {
		return "", nil
	}
	return " " + keyword + " (" + strings.Join(options, ", ") + ")", nil
}

// declare runs a statement that the user has not seen, so its errors have no place.
func (c *call) declare(sql string) (rows int64, err error) {
	script, err := c.session.Prepare(sql)
	if err == nil {
		rows, err = c.session.Exec(c.ctx, script, 0, nil)
	}
	if err == nil {
		return rows, nil
	} else if e := sqlerr.From(err, sqlerr.IO); e.File == "" && e.Code != sqlerr.Canceled {
		return 0, sqlerr.New(e.Code, "%s", e.Message)
	}
	return 0, err
}

type indexRequest struct {
	Settings struct {
		// Index has the numbers of shards and replicas and the like, which mean nothing here.
		Index  map[string]any `json:"index"`
		Source map[string]any `json:"source"`
	} `json:"settings"`
	Mappings struct {
		Meta       any             `json:"_meta"`
		Properties json.RawMessage `json:"properties"`
	} `json:"mappings"`
}

func createIndex(c *call) error {
	var request indexRequest
	table, err := c.table()
	if err != nil {
		return err
	} else if err := c.allowParameters(); err != nil {
		return err
	} else if err := c.decodeBody(&request); err != nil {
		return err
	}
	source := request.Settings.Source
	location, _ := source["location"].(string)
	if kind, given := source["type"]; location == "" || given && kind != "virtual" {
		return sqlerr.New(sqlerr.Unsupported, `only a virtual index is supported; its settings need "source": {"type": "virtual", "location": ...}`)
	}
	// A file's compression shows in its first bytes.
	maps.DeleteFunc(source, func(name string, _ any) bool { return name == "type" || name == "location" || name == "compression" })
	options, err := optionList("WITH", source)
	if err != nil {
		return err
	}
	columns, tags, err := columnsOf(request.Mappings.Properties, 0)
	if err != nil {
		return err
	}
	if tags != nil {
		options += " TAGS (" + strings.Join(tags, ", ") + ")"
	}
	if _, err := c.declare("CREATE TABLE " + quotedName(table) + " " + columns + " LOCATION " + quotedText(location) + options); err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, map[string]any{"acknowledged": true, "shards_acknowledged": true, "index": table})
}

type property struct {
	Type       string          `json:"type"`
	Tag        any             `json:"tag"`
	Format     string          `json:"format"`
	Properties json.RawMessage `json:"properties"`
	// These say how to index a field, which changes no answer.
	Fields      any `json:"fields"`
	Index       any `json:"index"`
	DocValues   any `json:"doc_values"`
	IgnoreAbove any `json:"ignore_above"`
}

// columnsOf spells (name type, ...) in the order of the properties, or nothing if there are none.
func columnsOf(properties json.RawMessage, depth int) (list string, tags []string, err error) {
	const maxDepth = 20
	decoder := json.NewDecoder(bytes.NewReader(properties))
	decoder.DisallowUnknownFields()
	if first, _ := decoder.Token(); first != json.Delim('{') && first != nil || depth > maxDepth {
		return "", nil, sqlerr.New(sqlerr.Invalid, `"properties" must be an object, at most %d levels deep`, maxDepth)
	}
	var columns []string
	for decoder.More() {
		var p property
		key, _ := decoder.Token() // the body is known to be JSON
		name := fmt.Sprint(key)
		if err := decoder.Decode(&p); err != nil {
			return "", nil, sqlerr.New(sqlerr.Unsupported, "the mapping of %.64q is not supported: %s", name, strings.TrimPrefix(err.Error(), "json: "))
		}
		sqlType, err := p.sqlType(depth)
		if err != nil {
			return "", nil, err
		} else if p.Tag == true || p.Tag == "true" {
			tags = append(tags, quotedName(name))
		}
		columns = append(columns, quotedName(name)+" "+sqlType)
	}
	if columns == nil {
		return "", nil, nil
	}
	return "(" + strings.Join(columns, ", ") + ")", tags, nil
}

func (p *property) sqlType(depth int) (string, error) {
	members, tags, err := columnsOf(p.Properties, depth+1)
	isDay := p.Format == "date" || p.Format == "strict_date" || p.Format == "yyyy-MM-dd"
	switch {
	case err != nil:
		return "", err
	case tags != nil:
		return "", sqlerr.New(sqlerr.Unsupported, "a tag inside an object is not supported")
	case p.Format != "" && !isDay && !strings.Contains(p.Format, "date_optional_time"):
		return "", sqlerr.New(sqlerr.Unsupported, "the format %.64q is not supported in a mapping", p.Format)
	case members != "" && p.Type == "nested":
		return "STRUCT" + members + "[]", nil
	case members != "":
		return "STRUCT" + members, nil
	case p.Type == "date" && !isDay:
		return "TIMESTAMP", nil
	case p.Type == "date_nanos":
		return vector.Type{Kind: vector.Timestamp, Nanos: true}.String(), nil
	}
	t, err := typeNamed(p.Type)
	return t.String(), err
}

// registerFile takes a file's path and the values of its tags.
func registerFile(c *call) error {
	var tags map[string]any
	table, err := c.table()
	if err != nil {
		return err
	} else if err := c.allowParameters("refresh"); err != nil { // the file is always there for the next request
		return err
	} else if err := c.decodeBody(&tags); err != nil {
		return err
	}
	path, _ := tags["path"].(string)
	if delete(tags, "path"); path == "" {
		return sqlerr.New(sqlerr.Unsupported, `storing a document is not supported; the body needs the "path" of a file`)
	}
	values, err := optionList("TAGS", tags)
	if err != nil {
		return err
	}
	added, err := c.declare("ALTER TABLE " + quotedName(table) + " ADD FILE " + quotedText(path) + values)
	if err != nil {
		return err
	}
	status, result := http.StatusCreated, "created"
	if added == 0 {
		status, result = http.StatusOK, "noop"
	}
	return c.sendJSON(status, map[string]any{
		"_index": table, "_id": path, "_version": 1, "result": result, "_shards": map[string]int{"total": 1, "successful": 1, "failed": 0},
	})
}
