// Finds the words that may complete the one being typed.
import { records } from "./api.js";
import { columnsOf, listTables } from "./schema.js";
import { isPPL, quoteField, quoteName } from "./sql.js";

const pplWords = "source where fields eval rename parse stats sort head top rare dedup span by as and or not like in".split(" ");
const commonFunctions = "count sum avg min max median coalesce round lower upper length now date_trunc time_bucket".split(" ");

/** @param {AbortSignal} signal @returns {(text: string, prefix: string) => Promise<string[]>} */
export function completer(signal) {
  // Completion is a convenience, so what cannot be loaded is left out.
  const allTables = listTables(signal).then(({ tables }) => tables, () => []);
  const allKeywords = records("SELECT word AS word FROM information_schema.keywords").then((rows) => rows.map(({ word }) => word.toUpperCase()), () => /** @type {string[]} */ ([]));
  /** @type {Map<object, Promise<import("./api.js").Column[]>>} */
  const described = new Map();

  return async (text, prefix) => {
    const [tables, keywords] = await Promise.all([allTables, allKeywords]);
    const words = new Set(text.toLowerCase().match(/[\p{L}\d_]+/gu));
    const named = tables.filter(({ parts }) => (parts.join(" ").toLowerCase().match(/[\p{L}\d_]+/gu) ?? []).every((word) => words.has(word)));
    for (const table of named) if (!described.has(table)) described.set(table, columnsOf(table.parts, signal).catch(() => []));
    const columns = (await Promise.all(named.map((table) => described.get(table) ?? []))).flat();
    /** @param {string} name */
    const spell = (name) => (/^[a-z_]\w*$/i.test(name) && !keywords.includes(name.toUpperCase()) ? name : isPPL(text) ? quoteField(name) : quoteName(name));
    const names = [...columns.map(({ name }) => [name]), ...tables.map(({ parts }) => parts)];
    /** @param {string} word */
    const fits = (word) => word.toLowerCase().startsWith(prefix.toLowerCase()) && word.length > prefix.length;
    return [
      ...new Set([
        ...names.filter((parts) => fits(parts.join(".")) || fits(parts[parts.length - 1])).map((parts) => parts.map(spell).join(".")),
        ...[...commonFunctions, ...(isPPL(text) ? pplWords : keywords)].filter(fits),
      ]),
    ].slice(0, 8);
  };
}
