package engine

import (
	"maps"
	"slices"

	"github.com/lakesql/lakesql/formats"
	"github.com/lakesql/lakesql/internal/access"
	"github.com/lakesql/lakesql/internal/ast"
	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/vector"
)

var adminsShows = []string{"skipping indexes", "connections", "cache", "users", "roles", "policies"}

func (st *statement) show(n *ast.Show) (result *Result, err error) {
	if slices.Contains(adminsShows, n.What) {
		err = st.require(access.Administer)
	}
	if err == nil {
		result, err = st.showMySQL(n)
	}
	if err == nil && result == nil {
		result, err = st.showOwn(n)
	}
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.IO).At(n.Offset())
	} else if n.Like == nil && n.Where == nil && n.Limit == nil {
		return result, nil
	}
	st.shown = madeOf(result.Columns, func(*formats.Request) ([]*vector.Batch, error) { return result.batches, nil })
	q := selectAllFrom(n.Pos, shownName)
	block := q.Body.(*ast.Select)
	if q.Limit, block.Where = n.Limit, n.Where; n.Like != nil {
		first, escape := &ast.Name{Pos: n.Pos, Parts: []string{result.Columns[0].Name}}, &ast.Literal{Kind: ast.StringLiteral, Text: `\`}
		block.Where = &ast.Call{Pos: n.Pos, Name: "like", Args: []ast.Expr{first, n.Like, escape}}
	}
	return st.collect(q)
}

func (st *statement) showOwn(n *ast.Show) (*Result, error) {
	switch n.What {
	case "tables":
		return st.showTables(n)
	case "databases":
		return textResult("name", st.databases()...), nil
	case "views":
		return st.showViews(), nil
	case "materialized views":
		return st.showMaterialized()
	case "skipping indexes":
		return st.showIndexes()
	case "connections":
		return st.showConnections(), nil
	case "cache":
		return st.showCache(), nil
	case "users", "roles":
		return st.showPrincipals(n.What == "roles"), nil
	case "grants":
		return st.showGrants(n.User)
	case "policies":
		return st.showPolicies(n.Table)
	case "stats":
		return st.showStats(), nil
	case "warnings":
		return textResult("message", st.session.previous.warnings()...), nil
	case "settings":
		l := newListing("name value")
		for _, name := range slices.Sorted(maps.Keys(sessionOptions)) {
			l.add(name, st.settings.spelled(name))
		}
		return &l.Result, nil
	}
	if sessionOptions[n.What] != nil {
		return textResult(n.What, st.settings.spelled(n.What)), nil
	}
	known := slices.Concat([]string{"tables", "databases", "views", "materialized views", "grants", "stats", "warnings", "settings", "variables", "status"},
		adminsShows, slices.Sorted(maps.Keys(showQueries)), slices.Sorted(maps.Keys(sessionOptions)))
	return nil, sqlerr.New(sqlerr.Unsupported, "SHOW cannot show %q%s", n.What, suggest.Hint(n.What, known))
}

func (st *statement) showTables(n *ast.Show) (*Result, error) {
	in, err := st.findDatabase(n.Database)
	if err != nil {
		return nil, err
	}
	all, err := st.tablesOf(in)
	l := newListing("name")
	if n.Full {
		l = newListing("name Table_type")
	}
	if st.script.dialect == ast.MySQL {
		l.Columns[0].Name = "Tables_in_" + in
	}
	for _, t := range all {
		if l.add(t.Name); n.Full {
			l.add(t.kind)
		}
	}
	return &l.Result, err
}

func (st *statement) showStats() *Result {
	s := Stats{Cache: "off"}
	if st.session.previous != nil {
		s = st.session.previous.stats()
	}
	l := newListing("cache view "+countColumns+" elapsed_ms.").add(s.Cache, orNull(s.View))
	for _, count := range s.counts() {
		l.add(onlyIf(!s.Withheld, count.value))
	}
	return &l.add(s.Elapsed).Result
}

func (st *statement) describe(n *ast.Describe) (*Result, error) {
	columns, err := st.plannedColumns(n.Query)
	l := newListing("column_name column_type")
	for _, c := range columns {
		l.add(c.Name, c.Type.String())
	}
	return &l.Result, err
}
