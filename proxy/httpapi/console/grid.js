// Shows a result: its rows, and how it was answered.
import { box, button, el, muted, warning } from "./dom.js";
import { isNumber } from "./sql.js";

/** @import {Cell, Result} from "./api.js" */

const rowsAtOnce = 200;

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @param {import("./dom.js").Child[]} heads @param {HTMLElement} body @param {import("./dom.js").Child} [below] */
export const scrollingTable = (heads, body, below) =>
  el("div", { class: "grid", tabindex: 0 }, el("table", {}, el("thead", {}, el("tr", {}, ...heads)), body), below);

/** @param {Result} result @param {(row: Cell[]) => void} [open] shows the rows behind one */
export function grid({ columns, rows }, open) {
  const align = columns.map(({ type }) => (isNumber(type) ? "number" : ""));
  const body = el("tbody");
  const addRows = () => {
    for (const row of rows.slice(body.rows.length, body.rows.length + rowsAtOnce)) {
      const cells = row.map((cell, i) => el("td", { class: align[i] }, box(cell === null ? "null" : "", cell ?? "NULL")));
      body.append(el("tr", {}, ...cells, open && el("td", { class: "actions" }, button("Rows", () => open(row), "quiet"))));
    }
    more.hidden = body.rows.length === rows.length;
  };
  const more = button("Show more rows", addRows, "quiet");
  addRows();
  const heads = columns.map(({ name, type }, i) => el("th", { class: align[i] }, name, el("small", {}, type)));
  return scrollingTable([...heads, open && el("td")], body, more);
}

/** @param {Result} result */
export function summary({ columns, rows, report }) {
  const facts = [columns.length > 0 ? count(rows.length, "row") : `Done${report.rows_affected ? `, ${count(report.rows_affected, "row")} written` : ""}`];
  facts.push(`${report.elapsed_ms.toFixed(report.elapsed_ms < 10 ? 1 : 0)} ms`);
  if (report.files_total > 0) facts.push(`read ${report.files_read} of ${count(report.files_total, "file")}`);
  const cached = report.cache === "hit" ? "Cached" : report.cache === "partial" && "Partly cached";
  return box(
    "row",
    report.view && el("span", { class: "badge view", title: "A materialized view answered. Files that it lacks were read too." }, `View: ${report.view}`),
    cached && el("span", { class: "badge", title: "Work was reused only for files that have not changed." }, cached),
    muted(facts.join(" · ")),
  );
}

/** @param {Result} result */
export const notices = ({ rows, truncated, report }) =>
  [...(truncated ? [`Showing only the first ${count(rows.length, "row")}. There are more.`] : []), ...(report.warnings ?? [])].map(warning);

/** @param {Result} result */
export const resultView = (result) => [summary(result), ...notices(result), result.columns.length > 0 && grid(result)];
