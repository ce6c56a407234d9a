package main

import (
	"path/filepath"

	"github.com/lakesql/lakesql/bench/internal/worker"
)

// rows measures the way out of each driver: Rows.Next and Scan, and next to nothing else.
func (b *bench) rows() error {
	folder, err := b.dataset("rows", func(folder string) error {
		return writeEvents(filepath.Join(folder, "events.parquet"), 0, b.scaled(1_000_000))
	})
	if err != nil {
		return err
	}
	scan := worker.Request{SQL: "SELECT id, ts, trace, amount FROM events", Digest: true, Typed: true}
	return b.compare(b.newReport("rows"), folder, "", query{name: "scan", Request: scan})
}
