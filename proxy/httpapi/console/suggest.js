// Picks a first chart for a source, from its columns and the span of its times.
import { run } from "./api.js";
import { buckets, sourceQuery } from "./chart.js";
import { isNumber, isPPL, isTime, quoteField, quoteName, millisOf } from "./sql.js";

const maxPoints = 400;

/** @param {import("./chart.js").Chart} chart @param {import("./api.js").Column} time @param {AbortSignal} signal */
async function fittingBucket(chart, time, signal) {
  const source = sourceQuery(chart);
  const query = isPPL(source)
    ? `${source}\n| stats min(${quoteField(time.name)}), max(${quoteField(time.name)})`
    : `SELECT min(${quoteName(time.name)}), max(${quoteName(time.name)}) FROM (\n${source}\n) AS source`;
  // A large table gets days, rather than a long wait.
  const bounds = await run({ query }, AbortSignal.any([signal, AbortSignal.timeout(3000)])).then(({ rows }) => rows[0], () => []);
  const span = millisOf(bounds[1] ?? "") - millisOf(bounds[0] ?? "");
  if (Number.isNaN(span)) return "1d";
  // Times that were bucketed already, as a view's are, would leave finer buckets empty.
  const coarsest = ["1d", "1h", "5m", "1m"].find((key) => bounds.every((bound) => millisOf(bound ?? "") % buckets[key].millis === 0)) ?? "1s";
  return Object.keys(buckets).find((key) => buckets[key].millis >= Math.max(buckets[coarsest].millis, span / maxPoints)) ?? "1M";
}

/**
 * @param {import("./chart.js").Chart} chart has only its source
 * @param {import("./api.js").Column[]} columns
 * @param {boolean} summarized says that the source's rows are likely to be totals
 * @param {AbortSignal} signal
 */
export async function suggestChart(chart, columns, summarized, signal) {
  const time = columns.find(({ type }) => isTime(type));
  const label = columns.find(({ type }) => type === "VARCHAR");
  const number = isPPL(chart.query) ? columns.find(({ type }) => isNumber(type)) : columns.findLast(({ type }) => isNumber(type));
  const measure = summarized && number ? { aggregate: "sum", y: number.name } : {};
  if (!time) return { ...chart, ...measure, kind: "bar", x: (label ?? columns[0]).name };
  const series = summarized && label ? label.name : "";
  return { ...chart, ...measure, series, x: time.name, bucket: await fittingBucket(chart, time, signal), time: time.name, timeType: time.type };
}
