// Spark runs one query on a cluster, and prints what ran where.
//
//	go run ./examples/spark sc://host:15002 /opt/lakesql s3://bucket/lake "SELECT host, count(*) FROM logs GROUP BY host"
package main

import (
	"database/sql"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/lakesql/lakesql/driver"
	_ "github.com/lakesql/lakesql/engine/spark"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: spark SPARK_CONNECT WORKER_PATH LOCATION SQL")
	}
	if err := run(os.Stdout, os.Args[1], os.Args[2], os.Args[3], "EXPLAIN ANALYZE "+os.Args[4]); err != nil {
		log.Fatal(err)
	}
}

func run(out io.Writer, spark, worker, location, explain string) error {
	// Without spark_min_bytes, a table of less than 1 GiB would be read here.
	connector, err := driver.NewConnector(driver.Config{
		Location: location, Options: map[string]string{"spark": spark, "spark_worker": worker, "spark_min_bytes": "0"},
	})
	if err != nil {
		return err
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	rows, err := db.Query(explain)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var line string
		if err := rows.Scan(&line); err != nil {
			return err
		}
		fmt.Fprintln(out, line)
	}
	return rows.Err()
}
