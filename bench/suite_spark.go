package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/lakesql/lakesql/bench/internal/worker"
)

// spark sends every scan to the cluster of scripts/test-servers. The memory and CPU time that are reported are the client's.
func (b *bench) spark() error {
	if os.Getenv("LAKESQL_SPARK") == "" {
		return errors.New(`LAKESQL_SPARK is not set; run eval "$(../scripts/test-servers start spark)"`)
	}
	command := filepath.Join(filepath.Dir(b.lakeBinary), "lakesql")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", command, "./cmd/lakesql")
	if build.Dir, build.Stderr = "..", os.Stderr; build.Run() != nil {
		return errors.New("cannot build the command lakesql")
	}
	folder, queries, err := b.tpcWorkload("tpch", "dbgen")
	if err != nil {
		return err
	}
	options := fmt.Sprintf("spark=%s&spark_min_bytes=0&spark_worker=%s", os.Getenv("LAKESQL_SPARK"), url.PathEscape(command))
	r := b.newReport("spark")
	defer r.printTotal()
	if err := b.compare(r, folder, options, queries...); err != nil {
		return err
	}
	// Each line of an order is its own group, so the states are as many as the rows.
	return b.compare(r, folder, options+"&memory=32MiB", query{name: "spill", inspect: describeMemory, Request: worker.Request{SQL: `
		SELECT count(*), sum(total), max(k) FROM (
			SELECT l_comment || o_clerk || '/' || l_orderkey || '/' || l_linenumber AS k, sum(l_quantity) AS total
			FROM lineitem JOIN orders ON l_orderkey = o_orderkey GROUP BY k) g`}})
}
