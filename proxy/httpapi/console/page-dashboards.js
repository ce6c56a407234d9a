// The list of dashboards, and one dashboard.
import { server } from "./api.js";
import { titleOf } from "./chart.js";
import { dropDashboard, listDashboards, saveDashboard } from "./dashboards.js";
import { ask, box, button, el, empty, field, muted, select, warning } from "./dom.js";
import { count } from "./grid.js";
import { panel } from "./panel.js";
import { rangePicker, validRange } from "./range.js";
import { go, link, reload, remember } from "./routes.js";

/** @import {Dashboard} from "./dashboards.js" */

const noCharts = (/** @type {string} */ title) =>
  box("card", empty(title, "Open a table, or chart a query, and choose Save to dashboard.", el("a", { href: link("tables") }, "Browse the tables")));

/** @type {import("./routes.js").Page} */
export async function dashboardsPage(args, signal) {
  const all = await listDashboards();
  if (args.has("id")) {
    const found = all.find(({ id }) => id === args.get("id"));
    if (found) return dashboardView(found, validRange(args.get("range") ?? found.range), signal);
    return box("card", empty("No such dashboard", "It was deleted, or its owner has not shared it.", el("a", { href: link("dashboards") }, "All dashboards")));
  }
  const tiles = all.map(({ id, name, charts, owner, shared }) => {
    const facts = `${count(charts.length, "chart")} · ${owner || "a dropped user"} · ${shared ? "shared" : "private"}`;
    return el("a", { class: "card", href: link("dashboards", { id }) }, el("h2", {}, name), muted(facts));
  });
  return box(
    "stack",
    el("h1", {}, "Dashboards"),
    !server.durable && warning("The DSN has no state option, so dashboards last only until the server stops."),
    tiles.length > 0 ? box("tiles", ...tiles) : noCharts("No dashboards yet"),
  );
}

/** @param {Dashboard} dashboard @param {string} range */
function editSettings(dashboard, range) {
  const name = el("input", { value: dashboard.name, required: true, maxlength: 200 });
  const audience = select([["", "Its owner and admins"], ["shared", "Every user, each with their own rights"]], dashboard.shared ? "shared" : "");
  const save = () => saveDashboard({ ...dashboard, name: name.value, shared: Boolean(audience.value), range }).then(reload);
  ask("Dashboard settings", "Save", save, field("Name", name), field("Visible to", audience), muted("It will open with the present time range."));
}

/** @param {Dashboard} dashboard @param {string} range @param {AbortSignal} signal */
function dashboardView(dashboard, range, signal) {
  const { id, revision, charts, editable } = dashboard;
  /** @param {Dashboard["charts"]} changed */
  const saveCharts = (changed) => saveDashboard({ ...dashboard, charts: changed }).then(reload);
  const panels = charts.map((chart, at) => {
    const others = charts.toSpliced(at, 1);
    const place = editable ? { id, revision, at: String(at) } : undefined;
    return panel(
      signal,
      editable && at > 0 && button("Move up", () => saveCharts(others.toSpliced(at - 1, 0, chart)), "quiet"),
      button(editable ? "Edit" : "Open", () => go(link("chart", { chart: JSON.stringify(chart), range, ...place })), "quiet"),
      editable && button("Remove", () => ask(`Remove ${titleOf(chart)}?`, "Remove", () => saveCharts(others)), "quiet"),
    );
  });
  const refresh = () => Promise.all(panels.map(({ show }, at) => show(charts[at], range)));
  const picker = rangePicker(range, (chosen) => {
    range = chosen;
    remember(link("dashboards", { id, range }));
    refresh();
  });
  refresh();
  const drop = () => dropDashboard(dashboard).then(() => go(link("dashboards")));
  return box(
    "stack",
    box(
      "fields",
      el("h1", { class: "grow" }, dashboard.name),
      picker,
      button("Refresh", refresh),
      editable && button("Settings", () => editSettings(dashboard, range)),
      editable && button("Delete", () => ask(`Delete ${dashboard.name}?`, "Delete", drop, muted("Its views stay."))),
    ),
    panels.length > 0 ? box("panels", ...panels.map(({ element }) => element)) : noCharts("This dashboard is empty"),
  );
}
