// First is the program of the README.
//
//	go run ./examples/first
package main

import (
	"database/sql"
	"fmt"
	"log"

	_ "github.com/lakesql/lakesql/driver"
)

func main() {
	db, err := sql.Open("lakesql", "examples/first/lake") // or "s3://bucket/lake?region=eu-west-1"
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	var failed int
	if err := db.QueryRow("SELECT count(*) FROM requests WHERE status >= ?", 500).Scan(&failed); err != nil {
		log.Fatal(err)
	}
	fmt.Println(failed, "requests failed")
}
