// Quotes names and values, and tells types apart.

/** @param {string} name */
export const quoteName = (name) => `"${name.replaceAll('"', '""')}"`;

/** @param {string[]} parts */
export const quoteTable = (parts) => parts.map(quoteName).join(".");

/** For declarations, which take no parameters. @param {string} text */
export const quoteText = (text) => `'${text.replaceAll("'", "''")}'`;

/** @param {string} name */
export const quoteField = (name) => `\`${name.replaceAll("`", "``")}\``;

/** @param {string} text */
export const isPPL = (text) => /^(\s|(--|\/\/).*\n|\/\*([^*]|\*(?!\/))*\*\/)*(search\s+)?source\s*=/i.test(text);

/** @param {string} text */
export const withoutSemicolon = (text) => text.trim().replace(/;+$/, "");

/** @param {string} type */
export const isNumber = (type) => /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\))$/.test(type);

/** @param {string} type */
export const isTime = (type) => /^(DATE|TIMESTAMP[A-Z_ ]*)$/.test(type);

/** @param {string} type */
export const hasZone = (type) => /TZ|ZONE/.test(type);

/** Milliseconds since 1970. A time without an offset counts as UTC, whatever the browser's zone. @param {string} text */
export function millisOf(text) {
  const [, hours, minutes = "00"] = text.slice(19).match(/([+-]\d\d)(?::(\d\d))?/) ?? ["", "+00"];
  return Date.parse(`${text.slice(0, 10)}T${text.slice(11, 19) || "00:00:00"}${hours}:${minutes}`);
}
