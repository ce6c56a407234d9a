package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lakesql/lakesql/bench/internal/worker"
)

// write has both engines COPY a query to Parquet with Snappy. DuckDB then reads both outputs, outside the timing.
func (b *bench) write() error {
	sales := func() (string, error) {
		return b.dataset("csv", func(folder string) error {
			return writeRecords(filepath.Join(folder, "sales.csv"), salesHeader, b.scaled(salesRows), writeSale)
		})
	}
	cases := []struct {
		name, options string
		data          func() (string, error)
		// sql has %s for the data's folder. order is a column that ascends within each file, and partition one that makes folders.
		sql, order, partition string
	}{
		{name: "sorted", data: sales, sql: "SELECT * FROM '%s/sales.csv' ORDER BY day, region, id", order: "day"},
		{name: "plain", data: sales, sql: "SELECT * FROM '%s/sales.csv'", order: "id"},
		{name: "partitioned", data: sales, sql: "SELECT * FROM '%s/sales.csv'", partition: "day"},
		{name: "rollup", options: "memory=256MiB", data: b.clicks, order: "hour",
			sql: "SELECT hour, page, count(*) AS n, sum(ms)::BIGINT AS total, min(ms) AS low, max(ms) AS high FROM '%s/clicks.parquet' GROUP BY hour, page ORDER BY hour, page"},
	}
	r := b.newReport("write")
	for _, c := range cases {
		if !b.wants(c.name) {
			continue
		}
		folder, err := c.data()
		if err != nil {
			return err
		}
		out := filepath.Join(b.data, fmt.Sprint(".written-", os.Getpid()))
		target, read := "/%s.parquet'", "/%s.parquet'"
		if c.partition != "" {
			target, read = "/%s' (FORMAT parquet, PARTITION_BY ("+c.partition+"))", "/%s/*/*.parquet'"
		}
		in := func(pattern, engine string) string { return "'" + unquoted(out) + fmt.Sprintf(pattern, engine) }
		statement := "COPY (" + fmt.Sprintf(c.sql, unquoted(folder)) + ") TO "
		q := query{name: c.name, Request: worker.Request{SQL: statement + in(target, "duck")}, lakeSQL: statement + in(target, "lake"), inspect: describeMemory}
		q.before = func() error { return errors.Join(os.RemoveAll(out), os.Mkdir(out, 0o755)) }
		q.check = func(e engines) (int64, error) { return sameRows(e.duck, in(read, "duck"), in(read, "lake"), c.order) }
		if err := cmp.Or(b.compare(r, folder, c.options, q), os.RemoveAll(out)); err != nil {
			return err
		}
	}
	return nil
}

// unquoted returns text as it is written between single quotes.
func unquoted(text string) string {
	quoted := worker.Quote(text)
	return quoted[1 : len(quoted)-1]
}

// clicks has five rows, far apart, for each hour and page.
func (b *bench) clicks() (string, error) {
	return b.dataset("clicks", func(folder string) error {
		duck, groups := b.duckDB(), b.scaled(10_000_000)
		defer duck.Close()
		_, err := duck.Query(fmt.Sprintf(`COPY (
			SELECT TIMESTAMP '2026-01-01' + to_hours(k %% 1000) AS hour, '/page/' || (k // 1000) AS page, (hash(i) %% 5000)::INTEGER AS ms
			FROM (SELECT range AS i, range * 7919 %% %d AS k FROM range(%d))) TO %s`, groups, 5*groups, worker.Quote(filepath.Join(folder, "clicks.parquet"))))
		return err
	})
}

// sameRows compares two outputs by their rows' number and hashes, and checks that a column of the second ascends.
func sameRows(duck *worker.Process, want, got, order string) (rows int64, err error) {
	var digests [2]string
	for i, files := range []string{want, got} {
		result, err := duck.Query("SELECT count(*) || ' rows with the hash ' || sum(hash(t)) FROM " + files + " t")
		if err != nil {
			return 0, err
		}
		digests[i] = result.Rows[0][0].Text
	}
	if digests[0] != digests[1] {
		return 0, fmt.Errorf("it wrote %s, and DuckDB %s", digests[1], digests[0])
	}
	if order != "" {
		result, err := duck.Query(fmt.Sprintf("SELECT 1 FROM (SELECT %s AS k, lag(%[1]s) OVER () AS previous FROM %s) WHERE k < previous LIMIT 1", order, got))
		if err != nil || len(result.Rows) > 0 {
			return 0, cmp.Or(err, errors.New("its rows are out of order"))
		}
	}
	_, err = fmt.Sscan(digests[0], &rows)
	return rows, err
}
