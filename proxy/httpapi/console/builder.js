// The controls that shape a chart, above the chart itself.
import { server } from "./api.js";
import { aggregates, buckets, titleOf } from "./chart.js";
import { listDashboards, newDashboard, saveDashboard } from "./dashboards.js";
import { ask, box, button, el, field, muted, select, warning } from "./dom.js";
import { panel } from "./panel.js";
import { rangePicker } from "./range.js";
import { go, link } from "./routes.js";
import { isNumber, isTime } from "./sql.js";

/** @import {Chart} from "./chart.js" */

/** @param {Chart} chart @param {string} range */
async function saveToDashboard(chart, range) {
  const own = (await listDashboards()).filter(({ editable }) => editable);
  const title = el("input", { value: titleOf(chart), required: true });
  const name = el("input", { value: "My dashboard", maxlength: 200 });
  const nameField = field("Name of the new dashboard", name);
  const target = select([...own.map((one) => [one.id, one.name]), ["", "New dashboard"]], own.at(-1)?.id ?? "", (id) => (nameField.hidden = id !== ""));
  nameField.hidden = own.length > 0;
  const save = async () => {
    // Adding a chart overwrites nothing, so it starts from the newest revision.
    const dashboard = target.value ? (await listDashboards()).find(({ id }) => id === target.value) : newDashboard(name.value, range);
    if (!dashboard) throw new Error("That dashboard has been deleted.");
    const { id } = await saveDashboard({ ...dashboard, charts: [...dashboard.charts, { ...chart, title: title.value }] });
    go(link("dashboards", { id }));
  };
  const fleeting = !server.durable && warning("The DSN has no state option, so this lasts only until the server stops.");
  ask("Save to dashboard", "Save", save, field("Title", title), field("Dashboard", target), nameField, fleeting);
}

/**
 * @param {Chart} chart
 * @param {import("./api.js").Column[]} columns of its source
 * @param {{range: string, signal: AbortSignal, changed?: (chart: Chart, range: string) => void, update?: (chart: Chart) => Promise<void>}} options
 *   update saves a chart that is on a dashboard already
 */
export function builder(chart, columns, { range, signal, changed, update }) {
  const preview = panel(
    signal,
    update && button("Update dashboard", () => update(chart), "primary"),
    button(update ? "Save a copy" : "Save to dashboard", () => saveToDashboard(chart, range), update ? "" : "primary"),
  );
  /** @param {(type: string) => boolean} fits */
  const names = (fits) => columns.filter(({ type }) => fits(type)).map(({ name }) => [name]);
  /** @param {string} name */
  const typeOf = (name) => columns.find((column) => column.name === name)?.type ?? "";
  const all = names(() => true);
  /** @param {Partial<Chart>} change */
  const set = (change) => {
    chart = { ...chart, ...change };
    bucket.hidden = !chart.bucket;
    y.hidden = chart.aggregate === "count";
    changed?.(chart, range);
    preview.show(chart, range);
  };
  const bucketMenu = select(Object.entries(buckets).map(([key, { label }]) => [key, label]), chart.bucket || "1d", (key) => set({ bucket: key }));
  const yMenu = select([...names(isNumber), ...names((type) => !isNumber(type))], chart.y, (name) => set({ y: name }));
  const [bucket, y] = [field("Per", bucketMenu), field("Of", yMenu)];
  const title = el("input", { value: chart.title });
  title.onchange = () => set({ title: title.value });
  const times = names(isTime);
  const controls = box(
    "fields",
    update && field("Title", title),
    field("Chart", select([["line", "Line"], ["bar", "Bar"], ["table", "Table"]], chart.kind, (kind) => set({ kind }))),
    field("Show", select(Object.entries(aggregates), chart.aggregate, (aggregate) => set({ aggregate, y: yMenu.value }))),
    y,
    field("By", select(all, chart.x, (x) => set({ x, bucket: isTime(typeOf(x)) ? bucketMenu.value : "" }))),
    bucket,
    field("Split by", select([["", "Nothing"], ...all], chart.series, (series) => set({ series }))),
    times.length > 1 && field("Time column", select(times, chart.time, (time) => set({ time, timeType: typeOf(time) }))),
    times.length > 0 && rangePicker(range, (chosen) => {
      range = chosen;
      set({});
    }),
  );
  set({});
  return box("stack", controls, preview.element, muted("Click a point to see the rows behind it."));
}
