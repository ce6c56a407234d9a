// One chart in a card, with its badge, its drill-down, its plan and its view.
import { execute, server } from "./api.js";
import { chartRequest, drillRequest, measureLabel, titleOf, viewQuery } from "./chart.js";
import { box, button, dialog, el, empty, errorBox, fill, muted } from "./dom.js";
import { grid, notices, resultView, summary } from "./grid.js";
import { showPlan } from "./plan.js";
import { plot } from "./plot.js";
import { runner } from "./runner.js";
import { quoteName } from "./sql.js";

/** @import {Chart} from "./chart.js" */

/** @param {Chart} chart @param {import("./api.js").Request} request @param {import("./api.js").Cell[]} row */
function drillDown(chart, request, row) {
  const { body, signal } = dialog(`Rows behind ${row.slice(0, -1).map((cell) => cell ?? "NULL").join(" · ")}`, "wide");
  const output = runner(signal);
  body.append(output.element);
  const source = chart.table.join(".") || "the query";
  output.show(request, (result) => [muted(result.traced ? `The raw rows that ${source} aggregates.` : `The rows of ${source}.`), ...resultView(result)]);
}

/** The name follows from the query, so that a second click makes no second view. @param {Chart} chart @param {AbortSignal} signal */
function materialize(chart, signal) {
  const query = viewQuery(chart);
  const digest = [...query].reduce((hash, letter) => (Math.imul(hash, 31) + letter.charCodeAt(0)) >>> 0, 0).toString(36);
  const stem = (chart.table.at(-1) ?? "query").toLowerCase().replace(/[^a-z0-9]+/g, "_");
  return execute(`CREATE MATERIALIZED VIEW IF NOT EXISTS ${quoteName(`chart_${stem}_${digest}`)} AS ${query}`, signal);
}

/** @param {AbortSignal} signal @param {import("./dom.js").Child[]} actions */
export function panel(signal, ...actions) {
  const title = el("h2", { class: "grow" });
  const output = runner(signal);
  const element = el("section", { class: "card stack" }, box("row", title, ...actions), output.element);
  let drawing = new AbortController();
  let shown = 0;

  /** @param {Chart} chart @param {string} range @param {boolean} [noCache] lets a new view answer */
  function show(chart, range, noCache) {
    const request = chartRequest(chart, range);
    const turn = ++shown;
    fill(title, titleOf(chart));
    element.setAttribute("aria-label", titleOf(chart));
    const problem = box("");
    const keep = button("Materialize", async () => {
      keep.disabled = true;
      fill(keep, "Materializing…");
      try {
        await materialize(chart, signal);
        if (turn === shown) await show(chart, range, true);
      } catch (error) {
        keep.disabled = false;
        fill(keep, "Materialize");
        fill(problem, errorBox(error));
      }
    }, "quiet");
    keep.title = `Keep this chart's totals in a view${server.durable ? "" : " until the server stops"}, so that any time range comes quickly`;
    return output.show({ ...request, no_cache: noCache }, (result) => {
      drawing.abort();
      drawing = new AbortController();
      /** @param {import("./api.js").Cell[]} row */
      const open = (row) => drillDown(chart, drillRequest(chart, range, result.columns, row), row);
      const names = [chart.x, ...(chart.series ? [chart.series] : []), measureLabel(chart)];
      const draw = () => {
        if (result.rows.length === 0) return [empty("No rows", request.parameters?.length ? "Nothing lies in this time range. Try a wider one." : "The source has none.")];
        if (chart.kind === "table") return [grid({ ...result, columns: result.columns.map(({ type }, i) => ({ name: names[i], type })) }, open)];
        return plot(chart, result, open, AbortSignal.any([signal, drawing.signal]));
      };
      const timeless = range !== "all" && !chart.time && muted("The time range does not apply, since this chart has no time column.");
      const footer = box("row", box("grow", summary(result)), !result.report.view && keep, button("Plan", () => showPlan(request), "quiet"));
      return [...draw(), ...notices(result), timeless, problem, footer];
    });
  }

  return { element, show };
}
