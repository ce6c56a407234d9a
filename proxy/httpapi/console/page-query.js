// The editor and its result.
import { ServerError } from "./api.js";
import { box, button, el, empty, fill, muted } from "./dom.js";
import { editor } from "./editor.js";
import { resultView } from "./grid.js";
import { showPlan } from "./plan.js";
import { go, link, remember } from "./routes.js";
import { runner } from "./runner.js";

const examples = "SELECT host, count(*) FROM logs GROUP BY host\n\nsource=logs | stats count() by span(ts, 1h)";

/** @type {import("./routes.js").Page} */
export async function queryPage(args, signal) {
  // Text from a link is shown, and never run unasked.
  const { element, input, pointAt } = editor(args.get("text") ?? sessionStorage.getItem("draft") ?? "", examples, signal);
  const keepDraft = () => sessionStorage.setItem("draft", input.value);
  keepDraft();
  remember(link("query"));
  input.autofocus = true;
  input.addEventListener("input", keepDraft);
  const output = runner(signal);
  fill(output.element, empty("Nothing has run yet", "Write SQL, or PPL that starts with source=, and press Ctrl+Enter."));
  const start = async () => {
    const error = await output.show({ query: input.value, allow: "script", max_rows: 1000 }, resultView);
    if (error instanceof ServerError && error.line) pointAt(error.line, error.column ?? 1);
  };
  const actions = box(
    "row",
    button("Run", start, "primary"),
    button("Chart", () => go(link("chart", { chart: JSON.stringify({ query: input.value }) }))),
    button("Plan", () => showPlan({ query: input.value })),
    button("Create a view", () => go(link("views", { query: input.value }))),
    muted("Ctrl+Enter runs · Tab completes · Esc cancels"),
  );
  const page = box("stack", el("h1", {}, "Query"), element, actions, el("section", { class: "card", "aria-label": "Result" }, output.element));
  page.onkeydown = (event) => {
    if (event.key === "Escape") output.cancel();
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    start();
  };
  return page;
}
