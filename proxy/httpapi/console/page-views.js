// Creates, tunes and refreshes materialized views.
import { execute, records, server } from "./api.js";
import { ask, box, button, dialog, el, empty, field, fill, form, muted, select, warning } from "./dom.js";
import { editor } from "./editor.js";
import { scrollingTable } from "./grid.js";
import { go, link, reload } from "./routes.js";
import { quoteName, quoteText, withoutSemicolon } from "./sql.js";

const refreshModes = [["auto", "Automatically"], ["manual", "Only on Refresh"], ["1m", "Every minute"], ["5m", "Every 5 minutes"], ["1h", "Every hour"]];
const example = "SELECT time_bucket(INTERVAL 1 HOUR, ts) AS hour, host, count(*) AS n\nFROM logs\nGROUP BY ALL";

/** @param {Record<string, string>} view */
function tune({ name, refresh }) {
  const mode = el("input", { value: refresh, required: true });
  const save = () => execute(`ALTER MATERIALIZED VIEW ${quoteName(name)} SET (refresh = ${quoteText(mode.value.trim())})`).then(reload);
  ask(`Tune ${name}`, "Save", save, field("Refresh", mode), muted("auto stores new files when a read finds them, manual only on Refresh, and an interval such as 30s or 5m in the background."));
}

/** @param {Record<string, string>} view */
function viewRow(view) {
  const name = quoteName(view.name);
  const refresh = button("Refresh", async () => {
    fill(refresh, "Refreshing…");
    await execute(`REFRESH MATERIALIZED VIEW ${name}`).finally(() => fill(refresh, "Refresh"));
    reload();
  }, "quiet");
  const define = async () => dialog(view.name, "wide", el("pre", { tabindex: 0 }, (await records(`SHOW CREATE MATERIALIZED VIEW ${name}`))[0].statement));
  const drop = () => ask(`Drop ${view.name}?`, "Drop", () => execute(`DROP MATERIALIZED VIEW ${name}`).then(reload), muted("The source files stay as they are."));
  const facts = [view.refresh, view.files, view.pending_files, view.rows, view.bytes, view.hits, view.refreshed_at.slice(0, 19)];
  return el(
    "tr",
    {},
    el("td", {}, el("a", { href: link("tables", { database: "lake", name: view.name }) }, view.name), view.last_error && warning(view.last_error)),
    el("td", {}, view.maintenance, muted(view.reason)),
    ...facts.map((fact) => el("td", {}, fact)),
    el("td", { class: "actions" }, refresh, button("Tune", () => tune(view), "quiet"), button("Definition", define, "quiet"), button("Drop", drop, "quiet")),
  );
}

/** @param {string} query @param {AbortSignal} signal */
function creationForm(query, signal) {
  const name = el("input", { required: true, placeholder: "hourly", autofocus: query !== "" });
  const mode = select(refreshModes, "auto");
  const { element, input } = editor(query, example, signal);
  input.required = true;
  const create = async () => {
    await execute(`CREATE MATERIALIZED VIEW ${quoteName(name.value)} WITH (refresh = ${quoteText(mode.value)}) AS ${withoutSemicolon(input.value)}`, signal);
    go(link("tables", { database: "lake", name: name.value }));
  };
  return form("Create view", create, el("h2", {}, "New view"), box("fields", field("Name", name), field("Store new files", mode)), element);
}

/** @type {import("./routes.js").Page} */
export async function viewsPage(args, signal) {
  const views = await records("SHOW MATERIALIZED VIEWS");
  const heads = ["Name", "Maintenance", "Refresh", "Files", "Pending", "Rows", "Bytes", "Hits", "Refreshed", ""].map((head) => el("th", {}, head));
  return box(
    "stack",
    el("h1", {}, "Materialized views"),
    muted("A view keeps a query's work for each file. Answers always include new files; a refresh only saves time."),
    !server.durable && warning("The DSN has no state option, so views last only until the server stops."),
    box("card", views.length > 0 ? scrollingTable(heads, el("tbody", {}, ...views.map(viewRow))) : empty("No views yet", "Create one below, or choose Materialize on a chart.")),
    box("card", creationForm(args.get("query") ?? "", signal)),
  );
}
