// A place on the page for one query at a time, with its progress, its Cancel and its error.
import { run } from "./api.js";
import { box, button, el, errorBox, fill, muted } from "./dom.js";
import { count } from "./grid.js";

/** @param {AbortSignal} signal cancels whatever runs */
export function runner(signal) {
  const element = box("stack");
  let current = new AbortController();

  /**
   * Replaces the query before it. It gives the error that it showed, if any.
   * @param {import("./api.js").Request} request
   * @param {(result: import("./api.js").Result) => import("./dom.js").Child[]} render
   * @returns {Promise<unknown>}
   */
  async function show(request, render) {
    current.abort();
    const mine = (current = new AbortController());
    const bar = el("progress", { "aria-label": "Progress" });
    const status = muted("Running…");
    const busy = box("row", bar, status, button("Cancel", () => mine.abort()));
    // A quick answer replaces the old one without a flicker.
    const slow = setTimeout(() => mine === current && fill(element, busy), 150);
    element.setAttribute("aria-busy", "true");
    try {
      const result = await run(request, AbortSignal.any([signal, mine.signal]), ({ done, total, rows, bytes, elapsed_ms }) => {
        if (done > 0) bar.value = done / total;
        fill(status, `${count(rows, "row")} scanned · ${(bytes / 2 ** 20).toFixed(1)} MiB read · ${(elapsed_ms / 1000).toFixed(1)} s`);
      });
      if (mine === current) fill(element, ...render(result));
    } catch (error) {
      if (mine !== current) return;
      fill(element, mine.signal.aborted ? muted("Canceled.") : errorBox(error));
      return error;
    } finally {
      clearTimeout(slow);
      if (mine === current) element.removeAttribute("aria-busy");
    }
  }

  return { element, show, cancel: () => current.abort() };
}
