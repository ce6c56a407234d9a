// Package mysql lets SQL read from MySQL and MariaDB. Importing it registers the schemes mysql and mariadb.
//
//	SELECT * FROM read('mysql://host/db', table => 'users')
package mysql

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"net"
	"os"

	"github.com/go-sql-driver/mysql"

	"github.com/lakesql/lakesql/sqlerr"
	"github.com/lakesql/lakesql/table/internal/sqldb"
)

func init() {
	sqldb.Register(sqldb.Driver{Schemes: []string{"mysql", "mariadb"}, Dialect: sqldb.MySQL, Open: open})
}

func open(a sqldb.Address) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(a.URL.Hostname(), cmp.Or(a.URL.Port(), "3306"))
	config.User, config.Timeout, config.Logger = a.URL.User.Username(), sqldb.ConnectTimeout, &mysql.NopLogger{}
	config.Passwd, _ = a.URL.User.Password()
	// The server would otherwise give up on a reader that is slow to take its rows after a minute.
	config.Params = map[string]string{"time_zone": "'+00:00'", "net_write_timeout": "3600"}
	if a.URL.Path != "" {
		config.DBName = a.URL.Path[1:]
	}
	query := a.URL.Query()
	for name := range query {
		if name != "sslmode" && name != "sslrootcert" { // the driver's own could let the server read local files
			return nil, sqlerr.New(sqlerr.Invalid, "a MySQL URL takes only the parameters sslmode and sslrootcert")
		}
	}
	err := secure(config, a.URL.Hostname(), query.Get("sslmode"), query.Get("sslrootcert"))
	if err == nil && a.Password.Given() {
		err = config.Apply(mysql.BeforeConnect(func(_ context.Context, config *mysql.Config) (err error) {
			config.Passwd, err = a.Password.Read()
			return err
		}))
	}
	if err != nil {
		return nil, err
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, sqlerr.From(err, sqlerr.Invalid)
	}
	return sql.OpenDB(connector), nil
}

// secure gives the modes the meanings that they have for PostgreSQL.
func secure(config *mysql.Config, host, mode, rootFile string) error {
	switch {
	case mode == "disable":
	case mode == "verify-full" || rootFile != "" && (mode == "" || mode == "require"):
		config.TLS = &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
		if rootFile == "" {
			return nil
		}
		roots, err := os.ReadFile(rootFile)
		if config.TLS.RootCAs = x509.NewCertPool(); err != nil || !config.TLS.RootCAs.AppendCertsFromPEM(roots) {
			return sqlerr.New(sqlerr.Invalid, "sslrootcert must be the path of a file of certificates in PEM")
		}
	case mode == "require":
		config.TLSConfig = "skip-verify"
	case mode == "" || mode == "prefer":
		config.TLSConfig = "preferred"
	default:
		return sqlerr.New(sqlerr.Invalid, "sslmode must be disable, prefer, require or verify-full")
	}
	return nil
}
