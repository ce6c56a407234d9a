// Package postgres lets SQL read from PostgreSQL. Importing it registers the schemes postgres and postgresql.
//
//	SELECT * FROM read('postgres://host/db', table => 'public.users')
package postgres

import (
	"context"
	"database/sql"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/sqldb"
)

func init() {
	sqldb.Register(sqldb.Driver{Schemes: []string{"postgres", "postgresql"}, Dialect: sqldb.Postgres, Open: open})
}

func open(a sqldb.Address) (*sql.DB, error) {
	config, err := pgx.ParseConfig(a.URL.String())
	if err != nil { // it quotes the URL
		return nil, sqlerr.New(sqlerr.Invalid, "the port, sslmode, a certificate file or another of the connection's settings is not valid")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = sqldb.ConnectTimeout
	}
	// A statement that was prepared earlier would fail once its table is altered.
	config.DefaultQueryExecMode = pgx.QueryExecModeDescribeExec
	config.RuntimeParams["client_encoding"] = "UTF8"
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "lakesql"
	}
	return stdlib.OpenDB(*config, stdlib.OptionBeforeConnect(func(_ context.Context, config *pgx.ConnConfig) (err error) {
		if a.Password.Given() {
			config.Password, err = a.Password.Read()
		}
		return err
	})), nil
}
