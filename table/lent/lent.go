// Package lent lets SQL read from the *sql.DB values that a program already has, as db://NAME.
// Package driver links it, and fills it from Config.Databases.
package lent

import (
	"database/sql"
	"maps"
	"slices"

	"github.com/lakesql/lakesql/internal/suggest"
	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/sqldb"
)

// Databases, among an engine's SourceConfigs, gives the pools by name. The engine never closes them.
type Databases map[string]*sql.DB

func init() { sqldb.Register(sqldb.Driver{Schemes: []string{"db"}, Lent: true, Open: open}) }

func open(a sqldb.Address) (*sql.DB, error) {
	var names []string
	for _, value := range a.Values {
		given, _ := value.(Databases)
		if db := given[a.URL.Host]; db != nil {
			return db, nil
		}
		names = slices.AppendSeq(names, maps.Keys(given))
	}
	return nil, sqlerr.New(sqlerr.NotFound, "the connector's Config.Databases has no %q%s", a.URL.Host, suggest.Hint(a.URL.Host, names))
}
