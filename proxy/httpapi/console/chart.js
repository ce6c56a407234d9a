// What a chart is, and the queries that follow from it. Dashboards store charts, so a field never changes its meaning.
import { boundsOf } from "./range.js";
import { isPPL, quoteField, quoteName, quoteTable, withoutSemicolon } from "./sql.js";

/**
 * @typedef {object} Chart
 * @property {string} title
 * @property {string} kind line, bar or table
 * @property {string[]} table the parts of its source's name, or none if that is a query
 * @property {string} query
 * @property {string} x
 * @property {string} bucket a key of buckets, or "" to group by x as it is
 * @property {string} aggregate a key of aggregates
 * @property {string} y the aggregate's column
 * @property {string} series a column, or ""
 * @property {string} time the column that the time range applies to, or ""
 * @property {string} timeType
 */

const [minute, hour, day] = [60_000, 3_600_000, 86_400_000];

/** @type {Record<string, {label: string, interval: string, millis: number}>} The keys are PPL's spans. */
export const buckets = {
  "1s": { label: "Second", interval: "1 SECOND", millis: 1000 },
  "1m": { label: "Minute", interval: "1 MINUTE", millis: minute },
  "5m": { label: "5 minutes", interval: "5 MINUTE", millis: 5 * minute },
  "1h": { label: "Hour", interval: "1 HOUR", millis: hour },
  "1d": { label: "Day", interval: "1 DAY", millis: day },
  "1w": { label: "Week", interval: "7 DAY", millis: 7 * day },
  "1M": { label: "Month", interval: "1 MONTH", millis: 31 * day },
};

/** @type {Record<string, string>} The keys are PPL's functions. */
export const aggregates = { count: "Count of rows", sum: "Sum", avg: "Average", min: "Minimum", max: "Maximum", dc: "Distinct count" };

/** Makes a chart of what a link or a dashboard holds, which may be anything. @param {any} stored @returns {Chart} */
export function chartFrom(stored) {
  /** @param {string} key */
  const text = (key) => (typeof stored?.[key] === "string" ? stored[key] : "");
  return {
    title: text("title"), query: text("query"), x: text("x"), y: text("y"), series: text("series"), time: text("time"), timeType: text("timeType"),
    kind: ["line", "bar", "table"].includes(text("kind")) ? text("kind") : "line",
    table: Array.isArray(stored?.table) ? stored.table.map(String) : [],
    bucket: Object.hasOwn(buckets, text("bucket")) ? text("bucket") : "",
    aggregate: Object.hasOwn(aggregates, text("aggregate")) ? text("aggregate") : "count",
  };
}

/** @param {Chart} chart */
export const measureLabel = ({ aggregate, y }) => (aggregate === "count" ? "Rows" : `${aggregates[aggregate]} of ${y}`);

/** @param {Chart} chart */
export function titleOf(chart) {
  const by = chart.bucket ? buckets[chart.bucket].label.toLowerCase() : chart.x;
  return chart.title || `${measureLabel(chart)} by ${by}${chart.series && ` and ${chart.series}`}`;
}

/** @param {Chart} chart */
export const sourceQuery = (chart) => (chart.table.length > 0 ? `SELECT * FROM ${quoteTable(chart.table)}` : withoutSemicolon(chart.query));

/** @typedef {{column: string, bucket: string}} Key */

/** @param {Chart} chart @returns {Key[]} */
const keysOf = ({ x, bucket, series }) => [{ column: x, bucket }, ...(series ? [{ column: series, bucket: "" }] : [])];

/** @param {Chart} chart @param {string} range */
const rangeOf = (chart, range) => (chart.time ? boundsOf(range, chart.timeType) : []);

/** For these widths, PPL's spans have the same edges. @param {Key} key */
function keySQL({ column, bucket }) {
  if (!bucket) return quoteName(column);
  return `time_bucket(INTERVAL ${buckets[bucket].interval}, ${quoteName(column)})`;
}

/** Gives the keys and then the value. @param {Chart} chart @param {Key[]} keys @param {string[]} operators that bound the time */
function grouped(chart, keys, operators) {
  const { aggregate, y, time } = chart;
  const names = keys.map((_, i) => `key_${i + 1}`);
  const source = sourceQuery(chart);
  if (isPPL(source)) {
    const by = keys.map(({ column, bucket }, i) => `${bucket ? `span(${quoteField(column)}, ${bucket}) as ${names[i]}` : quoteField(column)}`);
    const outputs = keys.map(({ column, bucket }, i) => (bucket ? names[i] : quoteField(column)));
    return [
      source,
      ...operators.map((operator) => `where ${quoteField(time)} ${operator} ?`),
      `stats ${aggregate}(${aggregate === "count" ? "" : quoteField(y)}) as chart_value by ${by.join(", ")}`,
      `fields ${outputs.join(", ")}, chart_value`,
    ].join("\n| ");
  }
  const value = aggregate === "count" ? "count(*)" : aggregate === "dc" ? `count(DISTINCT ${quoteName(y)})` : `${aggregate}(${quoteName(y)})`;
  return [
    `SELECT ${keys.map((key, i) => `${keySQL(key)} AS ${names[i]}`).join(", ")}, ${value} AS chart_value`,
    `FROM ${chart.table.length > 0 ? quoteTable(chart.table) : `(\n${source}\n) AS source`}`,
    ...operators.map((operator, i) => `${i === 0 ? "WHERE" : "AND"} ${quoteName(time)} ${operator} ?`),
    `GROUP BY ${keys.map((_, i) => i + 1).join(", ")}`,
  ].join("\n");
}

/** Its rows are x, the series if there is one, and the value. @param {Chart} chart @param {string} range @returns {import("./api.js").Request} */
export function chartRequest(chart, range) {
  const bounds = rangeOf(chart, range);
  const query = grouped(chart, keysOf(chart), bounds.map(({ operator }) => operator));
  const [sqlOrder, pplOrder] = chart.bucket ? ["1", "key_1"] : ["chart_value DESC, 1", "- chart_value"];
  return { query: query + (isPPL(query) ? `\n| sort ${pplOrder}` : `\nORDER BY ${sqlOrder}`), parameters: bounds.map(({ parameter }) => parameter) };
}

/** A view of this answers the chart for any time range, since the time is among its keys. @param {Chart} chart */
export function viewQuery(chart) {
  const keys = keysOf(chart);
  // A bound inside a bucket has files read, so no bucket is wider than the hours that long ranges are rounded to.
  const widest = chart.timeType === "DATE" ? "1d" : "1h";
  if (chart.time && chart.time !== chart.x) keys.push({ column: chart.time, bucket: widest });
  else if (chart.time && buckets[chart.bucket]?.millis > buckets[widest].millis) keys[0].bucket = widest;
  return grouped(chart, keys, []);
}

/**
 * Asks for the rows behind one point.
 * @param {Chart} chart @param {string} range @param {import("./api.js").Column[]} columns of the chart's result @param {import("./api.js").Cell[]} row
 * @returns {import("./api.js").Request}
 */
export function drillRequest(chart, range, columns, row) {
  const keys = keysOf(chart);
  const bounds = rangeOf(chart, range);
  const traced = [...keys.map(({ column }) => column), ...(bounds.length > 0 ? [chart.time] : [])];
  const names = traced.map((_, i) => `_key_${i + 1}`);
  const conditions = [
    ...keys.map(({ bucket }, i) => `${keySQL({ column: names[i], bucket })} ${row[i] === null ? "IS NULL" : "= ?"}`),
    ...bounds.map(({ operator }) => `${names[keys.length]} ${operator} ?`),
  ];
  const values = keys.map((_, i) => ({ type: columns[i].type, value: row[i] })).filter(({ value }) => value !== null);
  return {
    query: `SELECT * EXCLUDE (${names.join(", ")}) FROM behind WHERE ${conditions.join(" AND ")}`,
    parameters: [...values, ...bounds.map(({ parameter }) => parameter)],
    behind: { source: sourceQuery(chart), columns: traced },
    max_rows: 1000,
  };
}
