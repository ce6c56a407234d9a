// Runs a query under EXPLAIN ANALYZE, and shows its plan with what it skipped.
import { box, dialog, el, muted } from "./dom.js";
import { count } from "./grid.js";
import { runner } from "./runner.js";

/** @param {string} noun @param {number} read @param {number} total */
const skipped = (noun, read, total) => total > 0 && el("span", { class: "badge" }, `Skipped ${total - read} of ${count(total, noun)}`);

/** @param {import("./api.js").Request} request */
export function showPlan({ query, parameters }) {
  const { body, signal } = dialog("Plan", "wide");
  const output = runner(signal);
  body.append(output.element);
  output.show({ query: `EXPLAIN ANALYZE ${query}`, parameters, allow: "statement" }, ({ rows, report }) => [
    box("row", skipped("file", report.files_read, report.files_total), skipped("row group", report.row_groups_read, report.row_groups_total)),
    el("pre", { tabindex: 0 }, rows.map(([line]) => line).join("\n")),
    muted("The query was run to measure this."),
  ]);
}
