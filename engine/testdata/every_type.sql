SELECT i % 2 = 0 AS flag, (i % 256 - 128)::TINYINT AS i8, (i - 300)::SMALLINT AS i16, (i * -70000)::INTEGER AS i32, i * -9000000000 AS i64,
	(i % 256)::UTINYINT AS u8, (65535 - i)::USMALLINT AS u16, (4294967295 - i)::UINTEGER AS u32, (18446744073709551615 - i)::UBIGINT AS u64,
	(i / 8)::FLOAT AS f32, i / 7 AS f64, (i / 4 - 9)::DECIMAL(9,2) AS d9, (i * -1234567.5)::DECIMAL(18,3) AS d18, (i::HUGEINT * -10000000000000000000000000)::DECIMAL(38,4) AS d38,
	repeat('é', i % 90) AS words, ('b' || i)::BLOB AS bytes, md5(i::VARCHAR)::UUID AS id, ('{"a":' || i || '}')::JSON AS doc,
	DATE '1969-06-01' + i::INTEGER AS day, TIME '01:02:03.000004' AS clock, TIMESTAMP '1969-12-31 23:00:00.5' + i * INTERVAL 1 MINUTE AS ts,
	TIMESTAMPTZ '2026-01-01 00:00:00+02' AS instant, '2026-01-01 00:00:00.123456789'::TIMESTAMP_NS AS nanos, i * INTERVAL '1 month 2 days 3.004 seconds' AS span,
	[i, NULL] AS list, [[i], [], NULL] AS lists, CASE WHEN i % 5 > 0 THEN {a: i, b: [{c: 'x' || i}]} END AS record, MAP {'k': [i], 'none': NULL} AS entries, NULL AS nothing
	FROM (SELECT nullif(range, 3) AS i FROM range(600))
