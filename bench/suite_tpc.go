package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/lakesql/lakesql/bench/internal/worker"
)

func (b *bench) tpch() error  { return b.tpc("tpch", "dbgen") }
func (b *bench) tpcds() error { return b.tpc("tpcds", "dsdgen") }

func (b *bench) tpc(suite, generator string) error {
	folder, queries, err := b.tpcWorkload(suite, generator)
	if err != nil {
		return err
	}
	r := b.newReport(suite)
	defer r.printTotal()
	return b.compare(r, folder, "", queries...)
}

// tpcWorkload takes the data and the query texts from DuckDB's extension.
func (b *bench) tpcWorkload(suite, generator string) (folder string, queries []query, err error) {
	duck := b.duckDB()
	duck.Timeout = 24 * time.Hour
	defer duck.Close()
	folder, err = b.dataset(suite, func(folder string) error {
		overflow := folder + "-overflow"
		defer os.RemoveAll(overflow)
		// Without a limit, DuckDB would hold all tables in memory, at any scale.
		for _, statement := range []string{
			"SET memory_limit = '4GiB'",
			"SET temp_directory = " + worker.Quote(overflow),
			fmt.Sprintf("CALL %s(sf = %g)", generator, b.scale),
		} {
			if _, err := duck.Query(statement); err != nil {
				return err
			}
		}
		tables, err := duck.Query("SHOW TABLES")
		if err != nil {
			return err
		}
		for _, row := range tables.Rows {
			file := filepath.Join(folder, row[0].Text+".parquet")
			if _, err := duck.Query(fmt.Sprintf("COPY %q TO %s", row[0].Text, worker.Quote(file))); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return "", nil, err
	}
	texts, err := duck.Query(fmt.Sprintf("SELECT query_nr, query FROM %s_queries() ORDER BY 1", suite))
	for _, row := range texts.Rows {
		queries = append(queries, query{name: row[0].Text, Request: worker.Request{SQL: row[1].Text}})
	}
	return folder, queries, err
}
