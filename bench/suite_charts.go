package main

import (
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/lakesql/lakesql/bench/internal/worker"
)

// charts gives lakesql what BI tools write in MySQL's dialect, and DuckDB the shortest way to say the same.
func (b *bench) charts() error {
	folder, err := b.chartedVisits()
	if err != nil {
		return err
	}
	chart := func(name, own, theirs string) query {
		sql := func(text string) string {
			bucket, filter, _ := strings.Cut(text, " WHERE ")
			if filter != "" {
				filter = " WHERE " + filter
			}
			return "SELECT " + bucket + ", count(*), max(bytes) FROM visits" + filter + " GROUP BY 1"
		}
		return query{name: name, Request: worker.Request{SQL: sql(theirs)}, lakeSQL: sql(own)}
	}
	return b.compare(b.newReport("charts"), folder, "dialect=mysql",
		chart("grafana", "UNIX_TIMESTAMP(ts) DIV 300 * 300", "epoch_us(ts) // 300000000 * 300"),
		chart("superset-hour", "DATE_ADD(DATE(ts), INTERVAL HOUR(ts) HOUR)", "date_trunc('hour', ts)"),
		chart("superset-week", "DATE(DATE_SUB(ts, INTERVAL DAYOFWEEK(DATE_SUB(ts, INTERVAL 1 DAY)) - 1 DAY))", "date_trunc('week', ts)::DATE"),
		chart("superset-quarter", "MAKEDATE(YEAR(ts), 1) + INTERVAL QUARTER(ts) QUARTER - INTERVAL 1 QUARTER", "date_trunc('quarter', ts)::DATE"),
		chart("metabase-hour", "STR_TO_DATE(DATE_FORMAT(CAST(ts AS datetime), '%Y-%m-%d %H'), '%Y-%m-%d %H')", "date_trunc('hour', ts)"),
		chart("metabase-month", "STR_TO_DATE(CONCAT(DATE_FORMAT(ts, '%Y-%m'), '-01'), '%Y-%m-%d')", "date_trunc('month', ts)::DATE"),
		chart("one-day", "host WHERE DATE(ts) = '2026-01-03'", "host WHERE ts::DATE = '2026-01-03'"),
	)
}

func (b *bench) chartedVisits() (string, error) {
	return b.dataset("charts", func(folder string) error {
		return writeChartedVisits(filepath.Join(folder, "visits.parquet"), b.scaled(10_000_000))
	})
}

type chartedVisit struct {
	Time  int64  `parquet:"ts,timestamp(microsecond:local)"`
	Host  string `parquet:"host,dict"`
	Bytes int64  `parquet:"bytes"`
}

// writeChartedVisits writes a row for every three seconds, each up to a minute late.
func writeChartedVisits(path string, rows int) error {
	random, visits := rand.New(rand.NewPCG(1, 1)), make([]chartedVisit, rows)
	for row := range visits {
		visits[row] = chartedVisit{firstDay.UnixMicro() + int64(row)*3e6 + random.Int64N(60e6), "host-" + strconv.Itoa(random.IntN(20)), random.Int64N(100_000)}
	}
	return parquet.WriteFile(path, visits, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(250_000))
}
