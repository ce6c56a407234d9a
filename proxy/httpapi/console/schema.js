// What there is to query, as the user may see it.
import { run } from "./api.js";
import { quoteTable } from "./sql.js";

/** @typedef {{database: string, name: string, isView: boolean, parts: string[]}} Table */

/** @param {AbortSignal} [signal] */
export async function listTables(signal) {
  const query = `SELECT table_schema, table_name, table_type FROM information_schema.tables
    WHERE table_schema NOT IN ('information_schema', 'system') ORDER BY table_schema <> 'lake', 1, 2`;
  const { rows, report, truncated } = await run({ query }, signal);
  /** @type {Table[]} */
  const tables = rows.map((row) => {
    const [database, name, type] = row.map(String);
    return { database, name, isView: type.includes("VIEW"), parts: database === "lake" ? [name] : [database, name] };
  });
  return { tables, warnings: [...(report.warnings ?? []), ...(truncated ? [`Only the first ${rows.length} tables are listed.`] : [])] };
}

/** @param {string[]} parts @param {AbortSignal} [signal] */
export const columnsOf = async (parts, signal) => (await run({ query: `SELECT * FROM ${quoteTable(parts)} LIMIT 0` }, signal)).columns;
