// A chart on a page of its own: a query's, or one from a dashboard.
import { run } from "./api.js";
import { builder } from "./builder.js";
import { chartFrom, sourceQuery } from "./chart.js";
import { listDashboards, saveDashboard } from "./dashboards.js";
import { box, el } from "./dom.js";
import { validRange } from "./range.js";
import { go, link, remember } from "./routes.js";
import { isPPL } from "./sql.js";
import { suggestChart } from "./suggest.js";

/** Replaces a chart, provided that its dashboard is as it was when the edit began. @param {URLSearchParams} args @param {import("./chart.js").Chart} chart */
async function update(args, chart) {
  const dashboard = (await listDashboards()).find(({ id }) => id === args.get("id"));
  if (!dashboard) throw new Error("The dashboard has been deleted.");
  await saveDashboard({ ...dashboard, revision: args.get("revision") ?? "", charts: dashboard.charts.toSpliced(Number(args.get("at")), 1, chart) });
  go(link("dashboards", { id: dashboard.id }));
}

/** @type {import("./routes.js").Page} */
export async function chartPage(args, signal) {
  let chart = chartFrom(JSON.parse(args.get("chart") ?? "{}"));
  const source = sourceQuery(chart);
  const { columns } = await run({ query: isPPL(source) ? `${source}\n| head 1` : `SELECT * FROM (\n${source}\n) AS source LIMIT 0` }, signal);
  if (!chart.x) chart = await suggestChart(chart, columns, /\bgroup\s+by\b|\|\s*(stats|top|rare)\b/i.test(source), signal);
  signal.throwIfAborted();
  const controls = builder(chart, columns, {
    range: validRange(args.get("range")),
    signal,
    changed: (changed, range) => remember(link("chart", { ...Object.fromEntries(args), chart: JSON.stringify(changed), range })),
    update: args.has("id") ? (changed) => update(args, changed) : undefined,
  });
  return box("stack", el("h1", {}, "Chart"), el("pre", { tabindex: 0 }, source), controls);
}
