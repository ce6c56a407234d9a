-- Writes the files that the manual's examples read. lake_test.go adds those that COPY cannot write.
CREATE VIEW requests AS
SELECT TIMESTAMP '2026-03-01' + INTERVAL (i) HOUR AS ts, ts::DATE AS day, epoch(ts)::BIGINT AS epoch,
       'web-' || i % 3 AS host, ['eu', 'us'][i % 2 + 1] AS region, 'api' AS service, md5(i::VARCHAR) AS trace_id,
       ['INFO', 'ERROR'][i % 2 + 1] AS level, 'timeout ' || i AS message, 200 + 300 * (i % 2) AS status,
       i / 4 AS ms, i * 10 AS bytes, {'status': status, 'region': region} AS http, ['a', 'b'] AS tags
FROM range(14 * 24) t(i);

COPY requests TO 'events.parquet';
COPY requests TO 'logs/2026/03/' (FILE_PREFIX 'requests');
COPY (SELECT ts, host, trace_id FROM requests) TO 'raw/1.json.gz';
COPY (SELECT ts, host, ms FROM requests WHERE day < '2026-03-08') TO 'week/1.csv';
COPY (SELECT day, region, bytes AS amount FROM requests) TO 'sales.csv.gz';
COPY (SELECT 1 AS id, ['go', 'sql'] AS tags) TO 'posts.parquet';
COPY (SELECT 1 AS n) TO 'a.parquet';
COPY (SELECT 2 AS n) TO 'b.parquet';
COPY (SELECT 3 AS n) TO 'old.parquet';
COPY (SELECT [{'eventName': 'GetObject'}] AS Records) TO 'trail/2026/1.json.gz';

COPY (SELECT 4 AS n) TO 'buckets/bucket/more/';
COPY (SELECT 1 AS id, 9.50 AS total, DATE '2026-03-14' AS day) TO 'buckets/shop/exports/1.csv' (DELIMITER ';');
COPY (SELECT ts, status FROM requests WHERE day = '2026-03-14') TO 'buckets/logs/app/eu/2026/03/14/1.parquet';
COPY (SELECT status FROM requests) TO 'buckets/logs/flat/0001.parquet';
