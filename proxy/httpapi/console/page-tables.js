// The table browser. A table opens with a chart and its first rows.
import { builder } from "./builder.js";
import { chartFrom } from "./chart.js";
import { box, button, el, empty, errorBox, fill, muted, warning } from "./dom.js";
import { grid } from "./grid.js";
import { go, link } from "./routes.js";
import { runner } from "./runner.js";
import { columnsOf, listTables } from "./schema.js";
import { quoteTable } from "./sql.js";
import { suggestChart } from "./suggest.js";

/** @import {Table} from "./schema.js" */

/** @param {Table[]} tables @param {Table} chosen */
function tableList(tables, chosen) {
  const list = el("nav", { class: "tables", "aria-label": "Tables" });
  const filter = el("input", { type: "search", placeholder: "Find a table", "aria-label": "Find a table" });
  const update = () => {
    const matching = tables.filter(({ parts }) => parts.join(".").toLowerCase().includes(filter.value.toLowerCase()));
    const entries = matching.flatMap((table, i) => [
      table.database !== matching[i - 1]?.database && el("h2", {}, table.database),
      el("a", { href: link("tables", { database: table.database, name: table.name }), "aria-current": table === chosen && "page" },
        table.name, table.isView && el("span", { class: "muted" }, " view")),
    ]);
    fill(list, ...entries, matching.length === 0 && muted("No table matches."));
  };
  filter.oninput = update;
  update();
  return box("card stack", filter, list);
}

/** @param {Table} table @param {AbortSignal} signal */
async function tableView({ parts, isView }, signal) {
  const columns = await columnsOf(parts, signal);
  const chart = await suggestChart(chartFrom({ table: parts }), columns, isView, signal);
  const sample = runner(signal);
  sample.show({ query: `SELECT * FROM ${quoteTable(parts)} LIMIT 100` }, (result) => [grid(result)]);
  return box("stack", builder(chart, columns, { range: "all", signal }), box("card stack", el("h2", {}, "Columns and first rows"), sample.element));
}

/** @type {import("./routes.js").Page} */
export async function tablesPage(args, signal) {
  const { tables, warnings } = await listTables(signal);
  if (tables.length === 0) {
    const advice = "Each file or folder under the server's location is a table. Connect a bucket or a folder, or ask an admin for a grant.";
    return box("stack", ...warnings.map(warning), box("card", empty("No tables yet", advice, button("Add a connection", () => go(link("connections")), "primary"))));
  }
  const inDatabase = tables.filter(({ database }) => database === args.get("database"));
  const chosen = inDatabase.find(({ name }) => name === args.get("name")) ?? inDatabase[0] ?? tables.find(({ isView }) => !isView) ?? tables[0];
  const content = box("", muted("Reading the columns…"));
  tableView(chosen, signal).catch(errorBox).then((view) => fill(content, view));
  const query = button("Query this table", () => go(link("query", { text: `SELECT *\nFROM ${quoteTable(chosen.parts)}\nLIMIT 100` })));
  const heading = box("row", el("h1", { class: "grow" }, chosen.parts.join(".")), query);
  return box("split", tableList(tables, chosen), box("stack", heading, ...warnings.map(warning), content));
}
