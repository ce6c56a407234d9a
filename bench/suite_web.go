package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/lakesql/lakesql/bench/internal/worker"
)

// web asks one wide table of page views what ClickBench asks of its own.
func (b *bench) web() error {
	folder, err := b.pageViews()
	if err != nil {
		return err
	}
	var queries []query
	for _, q := range webQueries {
		queries = append(queries, query{name: q[0], Request: worker.Request{SQL: q[1]}})
	}
	r := b.newReport("web")
	defer r.printTotal()
	return b.compare(r, folder, "", queries...)
}

func (b *bench) pageViews() (string, error) {
	return b.dataset("web", func(folder string) error {
		duck := b.duckDB()
		duck.Timeout = 24 * time.Hour
		defer duck.Close()
		rows := b.scaled(10_000_000)
		copyOut := fmt.Sprintf("COPY (%s) TO %s", pageViewsQuery, worker.Quote(filepath.Join(folder, "views.parquet")))
		for _, statement := range append([]string{fmt.Sprintf("CREATE MACRO total() AS %d", rows)}, append(pageViewMacros, copyOut)...) {
			if _, err := duck.Query(statement); err != nil {
				return err
			}
		}
		return nil
	})
}

// Every value is a hash of the row's number, so the data is the same on every run. In skewed, the
// chance of k falls as 1/k, as it does for words and pages.
var pageViewMacros = []string{
	"CREATE MACRO pick(seed, salt, n) AS (hash(seed * 64 + salt) % n::UBIGINT)::BIGINT",
	"CREATE MACRO skewed(seed, salt, n) AS floor(pow(n, pick(seed, salt, 1000000007) / 1000000007))::BIGINT",
	"CREATE MACRO wide(seed, salt) AS (hash(seed * 64 + salt) >> 1)::BIGINT",
	`CREATE MACRO word(seed, salt) AS ['news', 'sport', 'weather', 'market', 'travel', 'video', 'music', 'forum', 'photo', 'games',
		'recipe', 'garden', 'school', 'health', 'cinema', 'rental', 'coupon', 'review', 'ticket', 'atlas'][skewed(seed, salt, 21)]
		|| CASE WHEN pick(seed, salt + 1, 3) > 0 THEN skewed(seed, salt + 2, 5000)::VARCHAR ELSE '' END`,
	`CREATE MACRO address(page) AS ['http://', 'https://', 'https://www.'][1 + pick(page, 1, 3)] || word(skewed(page, 2, 20000), 3)
		|| ['.com', '.org', '.net', '.de'][1 + pick(page, 6, 4)] || '/' || word(page, 7) || '/' || word(page, 10) || '/' || page::VARCHAR
		|| CASE WHEN pick(page, 13, 2) = 0 THEN '?from=' || word(page, 14) || '&session=' || lower(hex(wide(page, 17))) ELSE '.html' END`,
}

// Rows are in order of site and then of time. A visit is four rows of one visitor.
const pageViewsQuery = `
SELECT wide(n, 0) AS view_id,
	floor(pow(n / total(), 3) * 2000)::INTEGER AS site,
	moment::DATE AS day, moment AS ts,
	wide(visitor, 1) AS visitor_id,
	pick(visitor // 2, 2, 2147483647)::INTEGER AS client_ip,
	skewed(visitor, 3, 9000)::INTEGER AS region,
	CASE WHEN pick(n, 4, 150) = 0 THEN skewed(n, 5, 30) ELSE 0 END::SMALLINT AS campaign,
	CASE WHEN pick(visitor, 6, 50) > 0 THEN 320 + 16 * skewed(visitor, 7, 200) END::SMALLINT AS screen_width,
	CASE WHEN pick(visitor, 8, 12) = 0 THEN 'model ' || skewed(visitor, 9, 160)::VARCHAR END AS phone,
	CASE WHEN searched THEN skewed(n, 10, 40) ELSE 0 END::SMALLINT AS search_engine,
	CASE WHEN searched THEN word(phrase, 20) || ' ' || word(phrase, 23) || ' ' || word(phrase, 26) ELSE '' END AS search_phrase,
	address(page) AS url,
	CASE WHEN pick(n, 11, 5) > 0 THEN address(origin) END AS referrer,
	word(page // 2, 30) || ' – ' || ['Überblick', 'новости и обзоры', 'latest offers', '一覧'][1 + pick(page // 2, 33, 4)]
		|| ' | ' || word(page // 2, 34) || ' ' || word(page // 2, 37) AS title,
	wide(page, 13) AS url_hash,
	(skewed(n, 14, 12) - 2)::SMALLINT AS source,
	pick(n, 15, 15) = 0 AS reloaded,
	CASE WHEN pick(n, 16, 10) > 0 THEN skewed(n, 17, 600000) / 1000 END AS load_seconds
FROM (
	SELECT n, pick(n // 4, 18, total() // 5 + 1) AS visitor,
		CASE WHEN pick(n, 19, 8) = 0 THEN n ELSE skewed(n, 20, total() // 4 + 2) END AS page, skewed(n, 12, total()) AS origin,
		pick(n, 21, 8) = 0 AS searched, skewed(n, 22, total() * 4) AS phrase,
		TIMESTAMP '2026-07-01' + to_seconds((n * 7 + pick(n, 23, 600)) % (31 * 86400)) AS moment
	FROM range(total()) numbers(n)
)`

const oneSite = "site BETWEEN 1 AND 9 AND day BETWEEN '2026-07-03' AND '2026-07-28' AND NOT reloaded"

var webQueries = [][2]string{
	{"count", "SELECT count(*) FROM views"},
	{"ads", "SELECT count(*) FROM views WHERE campaign <> 0"},
	{"sums", "SELECT sum(campaign), count(screen_width), avg(screen_width), max(load_seconds) FROM views"},
	{"avg-id", "SELECT avg(visitor_id) FROM views"},
	{"visitors", "SELECT count(DISTINCT visitor_id) FROM views"},
	{"phrases", "SELECT count(DISTINCT search_phrase) FROM views"},
	{"span", "SELECT min(day), max(day) FROM views"},
	{"by-ad", "SELECT campaign, count(*) AS n FROM views WHERE campaign <> 0 GROUP BY campaign ORDER BY n DESC"},
	{"regions", "SELECT region, count(DISTINCT visitor_id) AS n FROM views GROUP BY region ORDER BY n DESC LIMIT 10"},
	{"regions2", "SELECT region, sum(campaign), count(*) AS n, avg(screen_width), count(DISTINCT visitor_id) FROM views GROUP BY region ORDER BY n DESC LIMIT 10"},
	{"phones", "SELECT phone, count(DISTINCT visitor_id) AS n FROM views WHERE phone IS NOT NULL GROUP BY phone ORDER BY n DESC LIMIT 10"},
	{"searches", "SELECT search_phrase, count(*) AS n FROM views WHERE search_phrase <> '' GROUP BY 1 ORDER BY n DESC LIMIT 10"},
	{"seekers", "SELECT search_phrase, count(DISTINCT visitor_id) AS n FROM views WHERE search_phrase <> '' GROUP BY 1 ORDER BY n DESC LIMIT 10"},
	{"engines", "SELECT search_engine, search_phrase, count(*) AS n FROM views WHERE search_phrase <> '' GROUP BY 1, 2 ORDER BY n DESC LIMIT 10"},
	{"busiest", "SELECT visitor_id, count(*) AS n FROM views GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"pairs", "SELECT visitor_id, search_phrase, count(*) AS n FROM views GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10"},
	{"minutes", "SELECT visitor_id, extract(minute FROM ts) AS m, search_phrase, count(*) AS n FROM views GROUP BY 1, 2, 3 ORDER BY n DESC, 1, 2, 3 LIMIT 10"},
	{"needle", "SELECT view_id, ts FROM views WHERE visitor_id = (SELECT visitor_id FROM views WHERE site = 700 ORDER BY view_id LIMIT 1)"},
	{"like", "SELECT count(*) FROM views WHERE url LIKE '%ticket12%'"},
	{"like2", "SELECT search_phrase, min(url), count(*) AS n FROM views WHERE url LIKE '%ticket1%' AND search_phrase <> '' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"like3", "SELECT search_phrase, min(url), min(title), count(*) AS n, count(DISTINCT visitor_id) FROM views WHERE title LIKE '%обзоры | coupon%' AND url NOT LIKE '%.org/%' AND search_phrase <> '' GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"ilike", "SELECT count(*) FROM views WHERE title ILIKE '%überblick%Rental%'"},
	{"star", "SELECT * FROM views WHERE url LIKE '%ticket12%' ORDER BY ts, view_id LIMIT 10"},
	{"earliest", "SELECT search_phrase FROM views WHERE search_phrase <> '' ORDER BY ts, view_id LIMIT 10"},
	{"last", "SELECT * FROM views ORDER BY site DESC, ts DESC, view_id LIMIT 50"},
	{"first", "SELECT search_phrase FROM views WHERE search_phrase <> '' ORDER BY search_phrase LIMIT 10"},
	{"lengths", "SELECT site, avg(length(url)) AS l, count(*) FROM views WHERE url <> '' GROUP BY site HAVING count(*) > 5000 ORDER BY l DESC LIMIT 25"},
	{"hosts", `SELECT regexp_replace(referrer, '^[a-z]+://(?:www\.)?([^/]+)/.*$', '\1') AS host, avg(length(referrer)) AS l, count(*), min(referrer) FROM views WHERE referrer <> '' GROUP BY host HAVING count(*) > 5000 ORDER BY l DESC LIMIT 25`},
	{"matches", `SELECT count(*) FROM views WHERE regexp_matches(url, '/(video|music)[0-9]+/[a-z]+/[0-9]+\.html$')`},
	{"extract", `SELECT regexp_extract(url, '[?&]from=([a-z]+)', 1) AS origin, count(*) AS n FROM views GROUP BY origin ORDER BY n DESC`},
	{"wide-sum", "SELECT " + shiftedSums("screen_width", 60) + " FROM views"},
	{"clients", "SELECT search_engine, client_ip, count(*) AS n, sum(campaign), avg(screen_width) FROM views WHERE search_phrase <> '' GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10"},
	{"unique", "SELECT view_id, client_ip, count(*) AS n, sum(campaign), avg(screen_width) FROM views GROUP BY 1, 2 ORDER BY n DESC, 1 LIMIT 10"},
	{"urls", "SELECT url, count(*) AS n FROM views GROUP BY url ORDER BY n DESC LIMIT 10"},
	{"derived", "SELECT client_ip, client_ip - 1, client_ip - 2, count(*) AS n FROM views GROUP BY 1, 2, 3 ORDER BY n DESC, 1 LIMIT 10"},
	{"pages", "SELECT url, count(*) AS n FROM views WHERE " + oneSite + " GROUP BY url ORDER BY n DESC LIMIT 10"},
	{"titles", "SELECT title, count(*) AS n FROM views WHERE " + oneSite + " GROUP BY title ORDER BY n DESC LIMIT 10"},
	{"paths", "SELECT source, search_engine, CASE WHEN search_engine = 0 AND campaign = 0 THEN referrer ELSE '' END AS origin, url, count(*) AS n FROM views WHERE " + oneSite + " GROUP BY 1, 2, 3, 4 ORDER BY n DESC, 1, 2, 3, 4 LIMIT 10 OFFSET 1000"},
	{"hashes", "SELECT url_hash, day, count(*) AS n FROM views WHERE " + oneSite + " AND source IN (-1, 6) GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10 OFFSET 100"},
	{"timeline", "SELECT date_trunc('minute', ts) AS m, count(*), avg(load_seconds) FROM views WHERE " + oneSite + " GROUP BY m ORDER BY m LIMIT 10 OFFSET 1000"},
}

func shiftedSums(column string, count int) string {
	sums := make([]string, count)
	for i := range sums {
		sums[i] = fmt.Sprintf("sum(%s + %d)", column, i)
	}
	return strings.Join(sums, ", ")
}
