// The login, the frame around the pages, and the choice of page.
import { call, run, server, ServerError } from "./api.js";
import { chartPage } from "./page-chart.js";
import { connectionsPage } from "./page-connections.js";
import { dashboardsPage } from "./page-dashboards.js";
import { queryPage } from "./page-query.js";
import { tablesPage } from "./page-tables.js";
import { viewsPage } from "./page-views.js";
import { box, button, el, errorBox, field, fill, form, muted } from "./dom.js";
import { link, reload } from "./routes.js";
import { applyTheme, toggleTheme } from "./theme.js";

/** @type {{name: string, label: string, page: import("./routes.js").Page, unlisted?: boolean}[]} */
const pages = [
  { name: "tables", label: "Tables", page: tablesPage },
  { name: "query", label: "Query", page: queryPage },
  { name: "dashboards", label: "Dashboards", page: dashboardsPage },
  { name: "views", label: "Views", page: viewsPage },
  { name: "connections", label: "Connections", page: connectionsPage },
  { name: "chart", label: "Chart", page: chartPage, unlisted: true },
];

const main = el("main", { tabindex: -1 });
const nav = el("nav", { "aria-label": "Pages" });
let visit = new AbortController();

const brand = () => box("brand", el("img", { src: "/_console/assets/icon.svg", alt: "", width: 24, height: 24 }), "lakesql");

async function showPage() {
  if (!main.isConnected) return;
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [name, args] = location.hash.slice(1).split("?");
  const chosen = pages.find((page) => page.name === name) ?? pages[0];
  document.title = `${chosen.label} · lakesql`;
  document.querySelectorAll("dialog").forEach((open) => open.close());
  fill(nav, ...pages.map((page) => !page.unlisted && el("a", { href: link(page.name), "aria-current": page === chosen && "page" }, page.label)));
  fill(main, muted("Loading…"));
  const content = await chosen.page(new URLSearchParams(args), signal).catch((error) => box("stack", errorBox(error), box("row", button("Try again", reload))));
  if (signal.aborted) return;
  fill(main, content);
  (/** @type {HTMLElement | null} */ (main.querySelector("[autofocus]")) ?? main).focus({ preventScroll: true });
}

function showLogin() {
  if (document.querySelector(".login")) return;
  visit.abort();
  const user = el("input", { value: server.user || "admin", required: true, autocomplete: "username" });
  const password = el("input", { type: "password", required: true, autocomplete: "current-password" });
  const submit = async () => {
    await call("POST", "login", { user: user.value, password: password.value });
    await enter();
  };
  const hint = muted("The password of admin is LAKESQL_PASSWORD, or else the one that lakesql serve printed.");
  fill(document.body, el("main", { class: "card login stack" }, brand(), form("Log in", submit, field("User", user), field("Password", password)), hint));
  password.focus();
}

async function logOut() {
  await call("POST", "logout");
  sessionStorage.clear();
  location.replace("/");
}

async function enter() {
  Object.assign(server, await call("GET", "server"));
  server.user = (await run({ query: "SELECT current_user()" })).rows[0][0] ?? "";
  const account = box("row", muted(server.user), button("Theme", toggleTheme, "quiet"), button("Log out", logOut, "quiet"));
  fill(document.body, el("header", { class: "top" }, brand(), nav, account), main);
  await showPage();
}

addEventListener("hashchange", showPage);
addEventListener("loggedout", showLogin);
applyTheme();
enter().catch((error) => {
  if (!(error instanceof ServerError && error.status === 401)) fill(document.body, el("main", {}, errorBox(error)));
});
