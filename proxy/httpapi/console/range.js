// A time range is "all", a number of minutes up to now, or "from/to" on the server's clock, where either may be empty.
import { server } from "./api.js";
import { box, el, field, select } from "./dom.js";
import { hasZone } from "./sql.js";

const presets = [
  ["all", "All time"], ["15", "Last 15 minutes"], ["60", "Last hour"], ["1440", "Last 24 hours"],
  ["10080", "Last 7 days"], ["43200", "Last 30 days"], ["525600", "Last year"], ["/", "Custom"],
];

/** @param {unknown} range */
export const validRange = (range) => (typeof range === "string" && (range.includes("/") || presets.some(([value]) => value === range)) ? range : "all");

/** @typedef {{operator: string, parameter: import("./api.js").Parameter}} Bound */

/** @param {string} range @param {string} type of the time column @returns {Bound[]} */
export function boundsOf(range, type) {
  if (range === "all") return [];
  if (range.includes("/")) {
    const ends = range.split("/", 2).map((time, i) => ({ time, operator: i === 0 ? ">=" : "<" }));
    return ends.filter(({ time }) => time).map(({ time, operator }) => ({ operator, parameter: { type: "timestamp", value: `${time.replace("T", " ")}:00` } }));
  }
  // Round bounds let the cache answer a repeat, and cut no bucket of a chart's view.
  const step = Number(range) > 60 ? 60 : 1;
  const minute = Math.floor(Date.now() / 60_000 / step) * step;
  /** @param {string} operator @param {number} minutes */
  const bound = (operator, minutes) => {
    const utc = new Date(minutes * 60_000).toISOString().slice(0, 19).replace("T", " ");
    return { operator, parameter: hasZone(type) ? { type: "timestamptz", value: `${utc}+00` } : { type: "timestamp", value: utc } };
  };
  return [bound(">=", minute - Number(range)), bound("<", minute + step)];
}

/** @param {string} range @param {(range: string) => void} change */
export function rangePicker(range, change) {
  const isCustom = range.includes("/");
  const [from, to] = (isCustom ? range : "/").split("/", 2).map((value) => el("input", { type: "datetime-local", value }));
  const custom = box("fields", field(`From (${server.zone})`, from), field("Before", to));
  const update = () => {
    custom.hidden = menu.value !== "/";
    change(custom.hidden ? menu.value : `${from.value}/${to.value}`);
  };
  const menu = select(presets, isCustom ? "/" : range, update);
  custom.hidden = !isCustom;
  from.onchange = to.onchange = update;
  return box("fields", field("Time range", menu), custom);
}
