package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/lakesql/lakesql/engine"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

// language is one of those that come as {"query": text}.
type language struct {
	prepare func(*engine.Session, string) (*engine.Script, error)
	// textType is what the schema of a result calls VARCHAR.
	textType string
}

var (
	sqlLanguage = language{(*engine.Session).Prepare, "keyword"}
	pplLanguage = language{(*engine.Session).PreparePPL, "string"}
)

type queryRequest struct {
	Query      string      `json:"query"`
	Parameters []parameter `json:"parameters"`
	// FetchSize asks for pages. All rows come at once with no cursor, as OpenSearch answers a query that it cannot page.
	FetchSize json.Number `json:"fetch_size"`
}

func (l language) read(c *call) (script *engine.Script, params []vector.Value, err error) {
	var request queryRequest
	if err := c.decodeBody(&request); err != nil {
		return nil, nil, err
	} else if script, err = l.prepare(c.session, request.Query); err != nil {
		return nil, nil, err
	} else if script.Len() == 0 {
		return nil, nil, sqlerr.New(sqlerr.Invalid, `the body needs a "query"`)
	}
	params, err = bindParameters(script.Params(), request.Parameters)
	return script, params, err
}

func (l language) query(c *call) error {
	if err := c.allowParameters("format", "sanitize"); err != nil {
		return err
	}
	format, err := l.formatFor(c.request.URL.Query())
	if err != nil {
		return err
	}
	script, params, err := l.read(c)
	if err != nil {
		return err
	}
	return c.sendResult(c.ctx, script, params, format)
}

// runScript runs the statements in order, and returns the last one's result. Only that one may have rows, since no others are sent.
func (c *call) runScript(ctx context.Context, script *engine.Script, params []vector.Value) (*engine.Result, error) {
	for i := 0; ; i++ {
		result, err := c.session.Run(ctx, script, i, params)
		if err != nil || i == script.Len()-1 {
			return result, err
		} else if result.Close(); len(result.Columns) > 0 {
			return nil, sqlerr.New(sqlerr.Unsupported, "statement %d gives rows, which only the last of a request may; those after it have not run", i+1)
		}
	}
}

// operator is a line of a plan, with the lines that are indented beneath it.
type operator struct {
	Name        string            `json:"name"`
	Description map[string]string `json:"description"`
	Children    []*operator       `json:"children"`
}

func (l language) explain(c *call) error {
	if err := c.allowParameters("format"); err != nil {
		return err
	}
	script, params, err := l.read(c)
	if err != nil {
		return err
	} else if script, err = script.Explained(); err != nil {
		return err
	}
	result, err := c.runScript(c.ctx, script, params)
	if err != nil {
		return err
	}
	defer result.Close()
	var lines []string
	if err := eachBatch(c.ctx, result, func(b *vector.Batch) error {
		for row := range b.Len {
			lines = append(lines, b.Columns[0].Value(row).Str)
		}
		return nil
	}); err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, map[string]any{"root": planTree(lines), "lakesql": map[string]any{"plan": lines}})
}

// planTree puts all under one root, since subqueries and notes stand beside the main plan.
func planTree(lines []string) *operator {
	path := []*operator{{Name: "Plan", Description: map[string]string{}, Children: []*operator{}}}
	for _, line := range lines {
		text := strings.TrimLeft(line, " ")
		name, _, _ := strings.Cut(text, " ")
		node := &operator{Name: name, Description: map[string]string{"text": text}, Children: []*operator{}}
		depth := min((len(line)-len(text))/2, len(path)-1)
		path[depth].Children = append(path[depth].Children, node)
		path = append(path[:depth+1], node)
	}
	return path[0]
}
