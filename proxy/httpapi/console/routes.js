// The address after # names the page and holds its arguments, so that Back and links work.

/** @typedef {(args: URLSearchParams, signal: AbortSignal) => Promise<HTMLElement>} Page The signal ends when the user leaves. */

/** @param {string} page @param {Record<string, string>} [args] */
export const link = (page, args) => `#${page}${args ? `?${new URLSearchParams(args)}` : ""}`;

/** Shows a page, anew if it is the present one. @param {string} address */
export function go(address) {
  if (address !== location.hash) history.pushState(null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export const reload = () => go(location.hash);

/** Records a page's new arguments without showing it anew. @param {string} address */
export const remember = (address) => history.replaceState(null, "", address);
