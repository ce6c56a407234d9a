package main

import "github.com/lakesql/lakesql/bench/internal/worker"

// ppl gives lakesql pipelines, and DuckDB the same questions in SQL.
func (b *bench) ppl() error {
	folder, err := b.chartedVisits()
	if err != nil {
		return err
	}
	pipeline := func(name, commands, sql string) query {
		return query{name: name, Request: worker.Request{SQL: sql}, lakeSQL: "source=visits | " + commands}
	}
	return b.compare(b.newReport("ppl"), folder, "",
		pipeline("span", "stats count(), max(bytes) by span(ts, 1d), host",
			"SELECT count(*), max(bytes), time_bucket(INTERVAL 1 DAY, ts), host FROM visits WHERE ts IS NOT NULL GROUP BY 3, 4 ORDER BY 3, 4"),
		pipeline("top", "where bytes > 50000 | top 5 host", "SELECT host, count(*) FROM visits WHERE bytes > 50000 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5"),
		pipeline("sort", "eval kb = bytes / 1000 | sort - bytes, ts | fields ts, kb | head 10", "SELECT ts, bytes // 1000 FROM visits ORDER BY bytes DESC, ts LIMIT 10"),
		pipeline("parse", `parse host 'host-(?<n>\d+)' | stats sum(bytes) by n`, `SELECT sum(bytes), regexp_extract(host, '^host-(\d+)$', 1) FROM visits GROUP BY 2 ORDER BY 2`),
		pipeline("dedup", "where bytes < 10000 | sort - ts | dedup host | fields host, ts",
			"SELECT DISTINCT ON (host) host, ts FROM visits WHERE bytes < 10000 ORDER BY ts DESC"),
	)
}
