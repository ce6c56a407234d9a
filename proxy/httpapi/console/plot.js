// Draws a chart's result with Chart.js. A point opens by a click, or by the arrow keys and Enter.
import { buckets, measureLabel, titleOf } from "./chart.js";
import { box, el, fill, muted, warning } from "./dom.js";
import { hasZone, millisOf } from "./sql.js";
import { themeColor } from "./theme.js";

/**
 * @import {Cell, Result} from "./api.js"
 * @import {Chart} from "./chart.js"
 * @typedef {{x: number, y: number, row: Cell[]}} Point
 */

const ChartJS = /** @type {{Chart: typeof import("chart.js").Chart}} */ (/** @type {unknown} */ (globalThis)).Chart;
const palette = ["#2f81e0", "#e8833a", "#25a87a", "#d6527c", "#8d6fe0", "#c4a416", "#1fa9bd", "#a3714e", "#7f9c2e", "#8794a6"];
const maxCategories = 40;
const tickSteps = [1, 5, 15, 60, 300, 900, 3600, 10_800, 21_600, 43_200, 86_400, 172_800, 604_800].map((seconds) => seconds * 1000);

/** The values of a column, by the size of their rows' values. @param {Cell[][]} rows @param {number} column */
function largestFirst(rows, column) {
  /** @type {Map<Cell, number>} */
  const totals = new Map();
  for (const row of rows) totals.set(row[column], (totals.get(row[column]) ?? 0) + (Math.abs(Number(row.at(-1))) || 0));
  return [...totals].sort((a, b) => b[1] - a[1]).map(([value]) => value);
}

/** @param {Cell} a @param {Cell} b */
const natural = (a, b) => Number(a) - Number(b) || String(a).localeCompare(String(b), "en", { numeric: true });

/** @param {Chart} chart @param {Cell[][]} rows */
function arrange(chart, rows) {
  const names = chart.series ? largestFirst(rows, 1) : [measureLabel(chart)];
  const xs = chart.bucket ? [] : largestFirst(rows, 0);
  const categories = chart.kind === "line" ? xs.sort(natural) : xs.slice(0, maxCategories);
  const places = new Map(categories.map((value, i) => [value, i]));
  const points = rows.map((row) => ({ x: chart.bucket ? millisOf(row[0] ?? "") : (places.get(row[0]) ?? -1), y: Number(row.at(-1) ?? NaN), row }));
  const drawable = points.filter(({ x, y }) => Number.isFinite(x + y));
  const series = names.slice(0, palette.length).sort(natural).map((name) => ({
    label: name ?? "NULL",
    data: drawable.filter(({ x, row }) => (chart.bucket || x >= 0) && (!chart.series || row[1] === name)).sort((a, b) => a.x - b.x),
  }));
  const omissions = [
    names.length > series.length && `Showing the ${series.length} largest of ${names.length} series.`,
    xs.length > categories.length && `Showing the ${categories.length} largest of ${xs.length} values of ${chart.x}.`,
    drawable.length < points.length && `${points.length - drawable.length} of the points have no time or no finite value.`,
  ].filter(Boolean);
  return { series, labels: categories.map((value) => value ?? "NULL"), omissions };
}

/** Ticks at round times. @param {number} bucket in milliseconds @returns {import("chart.js").ScaleOptions<"linear">} */
function timeAxis(bucket) {
  let step = bucket;
  return {
    type: "linear",
    bounds: "data",
    afterBuildTicks(axis) {
      const wanted = Math.max((axis.max - axis.min) / 7, bucket);
      const week = tickSteps[tickSteps.length - 1];
      step = tickSteps.find((size) => size >= wanted) ?? Math.ceil(wanted / week) * week;
      axis.ticks = [];
      for (let value = Math.ceil(axis.min / step) * step; value <= axis.max; value += step) axis.ticks.push({ value });
    },
    ticks: {
      callback(value) {
        const time = new Date(value).toISOString();
        return step >= 86_400_000 ? time.slice(0, 10) : [time.slice(11, step < 60_000 ? 19 : 16), time.slice(0, 10)];
      },
    },
  };
}

/** @param {import("chart.js").Chart<"line" | "bar", Point[]>} drawn @param {Point[][]} series @param {(row: Cell[]) => void} open */
function followKeys(drawn, series, open) {
  const spoken = muted("");
  spoken.setAttribute("aria-live", "polite");
  /** @type {Record<string, number[]>} */
  const moves = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0], Home: [0, -Infinity], End: [0, Infinity] };
  let [datasetIndex, index] = [0, -1];
  drawn.canvas.onkeydown = (event) => {
    const move = event.key === "Enter" ? [0, 0] : moves[event.key];
    if (!move || series.length === 0) return;
    event.preventDefault();
    datasetIndex = (datasetIndex + move[0] + series.length) % series.length;
    index = Math.max(0, Math.min(index + move[1], series[datasetIndex].length - 1));
    const point = series[datasetIndex][index];
    if (!point) return;
    drawn.setActiveElements([{ datasetIndex, index }]);
    drawn.tooltip?.setActiveElements([{ datasetIndex, index }], { x: 0, y: 0 });
    drawn.update();
    fill(spoken, point.row.map((cell) => cell ?? "NULL").join(" · "));
    if (event.key === "Enter") open(point.row);
  };
  return box("", spoken);
}

/** @param {Chart} chart @param {Result} result @param {(row: Cell[]) => void} open @param {AbortSignal} signal ends the drawing */
export function plot(chart, { columns, rows }, open, signal) {
  const { series, labels, omissions } = arrange(chart, rows);
  const canvas = el("canvas", { tabindex: 0, role: "application", "aria-label": `${titleOf(chart)}. Arrow keys move among the points, and Enter shows the rows behind one.` });
  const frame = box("plot", canvas);
  const isBar = chart.kind === "bar";
  const stacked = isBar && ["count", "sum"].includes(chart.aggregate);
  const bucket = buckets[chart.bucket]?.millis;
  const [text, line] = [() => themeColor("muted"), () => themeColor("line")];
  const title = { display: Boolean(bucket) && hasZone(columns[0].type), text: "UTC", color: palette.at(-1), padding: 0 };
  const xAxis = bucket ? timeAxis(bucket) : /** @type {import("chart.js").ScaleOptions<"category">} */ ({ type: "category" });
  /** @type {import("chart.js").Chart<"line" | "bar", Point[]>} */
  const drawn = new ChartJS(canvas, {
    type: isBar ? "bar" : "line",
    data: {
      labels,
      datasets: series.map((one, i) => ({
        ...one, borderColor: palette[i], backgroundColor: palette[i], borderWidth: isBar ? 0 : 2, borderRadius: 2, maxBarThickness: 56,
        pointRadius: one.data.length > 60 ? 1 : 2.5, pointHoverRadius: 5,
        spanGaps: bucket ? 1.5 * bucket : true, // a bucket without rows breaks the line
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      parsing: false,
      interaction: { mode: "nearest", intersect: isBar },
      onClick: (_, [hit]) => hit && open(series[hit.datasetIndex].data[hit.index].row),
      onHover: (_, hits) => (canvas.style.cursor = hits.length > 0 ? "pointer" : ""),
      scales: {
        x: /** @type {any} */ ({ ...xAxis, title, stacked, offset: isBar, grid: { display: false }, ticks: { ...xAxis.ticks, color: text, maxRotation: bucket ? 0 : 45 } }),
        y: { stacked, beginAtZero: true, border: { display: false }, grid: { color: line }, ticks: { color: text, maxTicksLimit: 6 } },
      },
      plugins: {
        legend: { display: Boolean(chart.series), position: "bottom", labels: { color: text(), usePointStyle: true, boxHeight: 7 } },
        tooltip: {
          callbacks: {
            title: ([item]) => /** @type {Point} */ (item.raw).row[0] ?? "NULL",
            label: (item) => `${item.dataset.label}: ${/** @type {Point} */ (item.raw).row.at(-1)}`,
          },
        },
      },
    },
  });
  const recolor = () => {
    Object.assign(drawn.options.plugins?.legend?.labels ?? {}, { color: text() });
    drawn.update();
  };
  addEventListener("themechange", recolor, { signal });
  signal.addEventListener("abort", () => drawn.destroy());
  const position = followKeys(drawn, series.map(({ data }) => data), open);
  return [box("", frame, position), omissions.length > 0 && warning(`${omissions.join(" ")} A table shows them all.`)];
}
