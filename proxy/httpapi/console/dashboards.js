// Loads and saves dashboards.
import { call } from "./api.js";
import { chartFrom } from "./chart.js";
import { validRange } from "./range.js";

/**
 * @typedef {{id: string, revision: string, name: string, shared: boolean, owner: string, editable: boolean}} Header
 * @typedef {Header & {range: string, charts: import("./chart.js").Chart[]}} Dashboard
 */

/** @param {Header & {definition: string}} stored @returns {Dashboard} */
function parse({ definition, ...header }) {
  const { range, charts } = JSON.parse(definition) ?? {};
  return { ...header, range: validRange(range), charts: Array.isArray(charts) ? charts.map(chartFrom) : [] };
}

/** @returns {Promise<Dashboard[]>} */
export const listDashboards = async () => (await call("GET", "dashboards")).map(parse);

/** @param {string} name @param {string} range @returns {Dashboard} */
export const newDashboard = (name, range) => ({ id: "", revision: "", name, shared: false, owner: "", editable: true, range, charts: [] });

/** Fails if the dashboard was saved elsewhere since it was loaded. @param {Dashboard} dashboard */
export async function saveDashboard({ id, revision, name, shared, range, charts }) {
  return parse(await call("POST", "dashboards", { id, revision, name, shared, definition: JSON.stringify({ range, charts }) }));
}

/** @param {Dashboard} dashboard */
export const dropDashboard = ({ id, revision }) => call("DELETE", `dashboards/${encodeURIComponent(id)}?${new URLSearchParams({ revision })}`);
