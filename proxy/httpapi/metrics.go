package httpapi

import (
	"cmp"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/lakesql/lakesql/engine"
)

// metrics are labelled by a route's pattern, so that no user's text gets into them and their number is bounded.
type metrics struct {
	registry  *prometheus.Registry
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

func newMetrics() *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "lakesql_http_requests_total", Help: "HTTP requests that have ended."}, []string{"route", "status"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "lakesql_http_request_duration_seconds", Help: "Time from a request's headers to its last byte.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 10),
		}, []string{"route"}),
	}
	m.registry.MustRegister(m.requests, m.durations, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) observe(pattern string, status int, elapsed time.Duration) {
	m.requests.WithLabelValues(pattern, strconv.Itoa(status)).Inc()
	m.durations.WithLabelValues(pattern).Observe(elapsed.Seconds())
}

func serveMetrics(c *call) error {
	totals, err := c.session.Totals(c.ctx)
	if err != nil {
		return err
	}
	now := prometheus.NewRegistry()
	now.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { collectTotals(out, totals) }))
	promhttp.HandlerFor(prometheus.Gatherers{c.server.metrics.registry, now}, promhttp.HandlerOpts{}).ServeHTTP(c, c.request)
	return nil
}

func collectTotals(out chan<- prometheus.Metric, t engine.Totals) {
	add := func(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("lakesql_"+name, help, nil, labels), kind, value)
	}
	const counter, gauge = prometheus.CounterValue, prometheus.GaugeValue
	for code, n := range t.Statements {
		add(counter, "statements_total", "Statements that have ended, on any port.", float64(n), prometheus.Labels{"outcome": cmp.Or(string(code), "ok")})
	}
	for status, n := range t.Cache {
		add(counter, "cache_statements_total", "Statements by what the cache had for them.", float64(n), prometheus.Labels{"cache": status})
	}
	add(counter, "view_statements_total", "Statements that a materialized view answered.", float64(t.FromViews), nil)
	add(counter, "statement_seconds_total", "Time that statements took, the queue included.", t.Elapsed.Seconds(), nil)
	add(counter, "queued_seconds_total", "Time that statements waited for a place.", t.Queued.Seconds(), nil)
	add(counter, "scanned_rows_total", "Rows that statements scanned.", float64(t.RowsScanned), nil)
	add(counter, "read_bytes_total", "Bytes that statements read from sources.", float64(t.BytesRead), nil)
	add(counter, "source_requests_total", "Requests that statements sent to sources.", float64(t.Requests), nil)
	add(counter, "spilled_bytes_total", "Bytes that statements spilled to disk.", float64(t.SpilledBytes), nil)
	add(gauge, "sessions", "Open MySQL connections and running HTTP requests.", float64(t.Sessions), nil)
	add(gauge, "running_statements", "Statements that run now.", float64(t.Running), nil)
	add(gauge, "queued_statements", "Statements that wait for a place.", float64(t.Waiting), nil)
	add(gauge, "memory_used_bytes", "What running statements hold of the option memory.", float64(t.MemoryUsed), nil)
	add(gauge, "memory_limit_bytes", "The option memory.", float64(t.MemoryLimit), nil)
	add(gauge, "cache_bytes", "What the cache holds.", float64(t.CacheBytes), nil)
}
