// Extend adds a source and a format to lakesql, with public packages only, and queries one through the other.
package main

import (
	"database/sql"
	"fmt"
	"log"

	_ "github.com/lakesql/lakesql/driver"
)

func main() {
	memory.put("mem://settings/env=live/app.properties", []byte("# served to customers\nthreads = 16\ndebug = false\n"))
	memory.put("mem://settings/env=test/app.properties", []byte("threads = 2\ndebug = true\n"))
	db, err := sql.Open("lakesql", "mem://settings")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	var threads string
	err = db.QueryRow(`SELECT string_agg(env || ' has ' || value, ', ' ORDER BY env) FROM settings WHERE name = ?`, "threads").Scan(&threads)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(threads)
}
