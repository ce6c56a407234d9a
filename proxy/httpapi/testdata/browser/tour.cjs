// Uses the console as a person would. TestConsoleInBrowser makes the files, and starts the server and this.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { chromium } = require("playwright-core");

const { CONSOLE_URL: origin = "", CONSOLE_PASSWORD: password = "", CONSOLE_BUCKET: bucket = "", CONSOLE_MARKUP: markup = "", LAKESQL_SCREENSHOTS: shots } = process.env;

/**
 * @typedef {import("playwright-core").Page} Page
 * @typedef {import("playwright-core").Locator} Locator
 */

/** @param {Page | Locator} scope @param {string} name */
const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
/** @param {Page | Locator} scope @param {string} label */
const control = (scope, label) => scope.getByLabel(label, { exact: true });
/** @param {Page} page @param {string} name */
const follow = (page, name) => page.getByRole("link", { name, exact: true }).click();
/** @param {Page | Locator} scope @param {string | RegExp} text */
const see = (scope, text) => scope.getByText(text).first().waitFor();
/** @param {Page} page */
const settled = (page) => page.locator("[aria-busy]").first().waitFor({ state: "detached" });

/** @param {Page} page @param {string} name */
async function screenshot(page, name) {
  if (!shots) return;
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    await page.locator(`[data-theme=${colorScheme}]`).waitFor();
    await page.screenshot({ path: path.join(shots, `${name}-${colorScheme}.png`) });
  }
}

/** The sum of the values that a card's chart has drawn. @param {Locator} card */
async function drawnTotal(card) {
  await settled(card.page());
  /** @type {number[]} */
  const values = await card.locator("canvas").evaluate((canvas) => {
    const { datasets } = /** @type {any} */ (globalThis).Chart.getChart(canvas).data;
    return datasets.flatMap((/** @type {{data: {y: number}[]}} */ { data }) => data.map(({ y }) => y));
  });
  return values.reduce((a, b) => a + b);
}

/** @param {Locator} card @param {number} index of a point in the first series */
async function clickPoint(card, index) {
  const canvas = card.locator("canvas");
  const position = await canvas.evaluate((drawn, at) => /** @type {any} */ (globalThis).Chart.getChart(drawn).getDatasetMeta(0).data[at].getCenterPoint(), index);
  await canvas.click({ position });
}

/** @param {Page} page @param {string} user */
async function logIn(page, user) {
  await control(page, "User").fill(user);
  await control(page, "Password").fill(password);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Log out" }).waitFor();
}

/** @param {Page} page @param {string} text */
async function runQuery(page, text) {
  await control(page, "SQL or PPL").fill(text);
  await page.keyboard.press("Control+Enter");
}

/** @param {Page} page @param {string} title @param {string} [newDashboard] */
async function saveChart(page, title, newDashboard) {
  await press(page, "Save to dashboard");
  await control(page, "Title").fill(title);
  if (newDashboard) await control(page, "Name of the new dashboard").fill(newDashboard);
  await press(page, "Save");
  await page.getByRole("button", { name: "Settings" }).waitFor();
}

/** @param {Page} page */
async function connectAndChart(page) {
  await page.goto(origin);
  await control(page, "Password").fill("wrong");
  await press(page, "Log in");
  await see(page, "the user or the password is wrong");
  await screenshot(page, "login");
  await logIn(page, "admin");
  assert.equal(await page.evaluate(() => document.cookie), "");
  await press(page, "Add a connection");
  await control(page, "Name").fill("shop");
  await control(page, "Location").fill(bucket);
  await screenshot(page, "connections");
  await press(page, "Add connection");
  await follow(page, "requests");
  assert.equal(await drawnTotal(page.getByRole("region", { name: "Rows by" })), Number(process.env.CONSOLE_REQUESTS));
  await screenshot(page, "tables");

  await follow(page, "Views");
  await control(page, "Name").fill("hourly");
  await control(page, "SQL or PPL").fill("SELECT time_bucket(INTERVAL 1 HOUR, ts) AS hour, host, count(*) AS n FROM shop.requests WHERE host <> 'probe' GROUP BY ALL");
  await press(page, "Create view");
  await see(page, "View: hourly");
  await saveChart(page, "Requests per hour", "Shop");
  await follow(page, "Tables");
  await follow(page, "orders");
  await control(page, "Chart").selectOption("bar");
  await control(page, "Show").selectOption("sum");
  await control(page, "By").selectOption("region");
  await saveChart(page, "Sales by region");
}

/** @param {Page} page */
async function useDashboard(page) {
  const [requests, sales] = ["Requests per hour", "Sales by region"].map((name) => page.getByRole("region", { name }));
  const dialog = page.getByRole("dialog");
  const before = await drawnTotal(requests);
  assert.equal(await drawnTotal(sales), 1500);
  await screenshot(page, "dashboard");

  await clickPoint(requests, 0);
  await see(dialog, "The raw rows that hourly aggregates");
  const hosts = await dialog.locator("tbody td:nth-child(2)").allInnerTexts();
  assert.deepEqual(hosts, Array(Number(process.env.CONSOLE_FIRST_POINT)).fill("api"));
  await screenshot(page, "drill");
  await page.keyboard.press("Escape");
  await sales.locator("canvas").press("ArrowRight");
  await page.keyboard.press("Enter");
  await see(dialog, "The rows of shop.orders");
  assert.deepEqual(await dialog.locator("tbody td:nth-child(3)").allInnerTexts(), ["400", "200"]);
  await page.keyboard.press("Escape");

  fs.writeFileSync(path.join(bucket, "requests", "late.csv"), "ts,host,ms\n2026-03-03 00:10:00,api,5\n2026-03-03 00:20:00,web,6\n");
  await press(page, "Refresh");
  assert.equal(await drawnTotal(requests), before + 2);

  await press(sales, "Materialize");
  await see(sales, "View: chart_orders");
  await control(page, "Time range").selectOption("/");
  await control(page, "From (UTC)").fill("2026-03-02T09:30");
  assert.equal(await drawnTotal(sales), 500);
  await control(page, "From (UTC)").fill("2026-03-02T09:00");
  assert.equal(await drawnTotal(sales), 650);
  await see(sales, "View: chart_orders");
  await see(sales, "read 0 of 1 file");
  await control(page, "From (UTC)").fill("2026-03-03T00:00");
  assert.equal(await drawnTotal(requests), 2);
  await see(sales, "Nothing lies in this time range");
  await press(requests, "Plan");
  await see(dialog, /Skipped \d of 3 files/);
  await screenshot(page, "plan");
  await page.keyboard.press("Escape");

  await press(page, "Settings");
  await control(page, "Visible to").selectOption("shared");
  await press(page, "Save");
  await dialog.waitFor({ state: "detached" });
  await follow(page, "Views");
  await press(page.getByRole("row", { name: "hourly" }), "Tune");
  await control(dialog, "Refresh").fill("manual");
  await press(page, "Save");
  await press(page.getByRole("row", { name: /hourly.*manual/ }), "Refresh");
  await page.getByRole("row", { name: /hourly incremental manual 3 0/ }).waitFor();
  await screenshot(page, "views");
}

/** @param {Page} page */
async function useEditor(page) {
  await follow(page, "Query");
  await control(page, "SQL or PPL").pressSequentially("FROM shop.orders SELECT reg");
  await page.getByRole("option", { name: "region" }).waitFor();
  await screenshot(page, "completion");
  await page.keyboard.press("Tab");
  assert.equal(await control(page, "SQL or PPL").inputValue(), "FROM shop.orders SELECT region");
  await runQuery(page, "SELECT 9007199254740993 + i AS big, 12345678901234567890.10 AS exact FROM range(2000) t(i) ORDER BY 1");
  await see(page, "Showing only the first 1,000 rows");
  assert.deepEqual(await page.locator("tbody tr:first-child td").allInnerTexts(), ["9007199254740993", "12345678901234567890.10"]);
  await screenshot(page, "query");
  await runQuery(page, "SELECT nothing FROM shop.orders");
  await see(page.getByRole("alert"), "nothing");
  await runQuery(page, "SELECT count(*) FROM range(1000000000000000) AS t(i) WHERE i % 2 = 2");
  await see(page, "scanned");
  await press(page, "Cancel");
  await see(page, "Canceled.");

  await runQuery(page, "source=shop.orders | stats sum(total) as sales by span(placed, 1d) as day, region");
  await press(page, "Chart");
  const chart = page.getByRole("region", { name: "Sum of sales" });
  assert.equal(await drawnTotal(chart), 1500);
  await clickPoint(chart, 0);
  await see(page.getByRole("dialog"), "The raw rows that the query aggregates");
  await page.keyboard.press("Escape");

  await follow(page, "Tables");
  await follow(page, "requests");
  await control(page, "Per").selectOption("1d");
  const daily = page.getByRole("region", { name: "Rows by day" });
  await settled(page);
  await press(daily, "Materialize");
  await see(daily, "View: chart_requests");
  await control(page, "Time range").selectOption("/");
  await control(page, "From (UTC)").fill("2026-03-02T23:00");
  assert.equal(await drawnTotal(daily), Number(process.env.CONSOLE_LAST_HOUR) + 2);
  await see(daily, "read 0 of 3 files");
}

/** @param {Page} page */
async function showMarkupAsText(page) {
  await follow(page, "Tables");
  await follow(page, "markup");
  await control(page, "Chart").selectOption("table");
  await settled(page);
  await saveChart(page, markup);
  const card = page.getByRole("region", { name: markup });
  assert.equal(await card.locator("h2").innerText(), markup);
  await control(page, "Time range").selectOption("all");
  await settled(page);
  await press(card, "Rows");
  for (const scope of [card, page.getByRole("dialog")]) {
    assert.equal(await scope.locator("th").first().innerText(), `${markup}\nVARCHAR`);
    assert.equal(await scope.locator("tbody td").first().innerText(), markup);
  }
  assert.equal(await page.locator("main img, dialog img, b").count(), 0);
  await page.keyboard.press("Escape");
}

/** @param {Page} page */
async function viewAsAnother(page) {
  await follow(page, "Query");
  await runQuery(page, "GRANT SELECT ON shop.orders TO ann; CREATE POLICY eu ON shop.orders USING (region = 'Europe')");
  await see(page, "Done");
  await press(page, "Log out");
  await logIn(page, "ann");
  await follow(page, "Dashboards");
  await page.getByRole("link", { name: "Shop" }).click();
  await control(page, "Time range").selectOption("all");
  assert.equal(await drawnTotal(page.getByRole("region", { name: "Sales by region" })), 600);
  await page.getByRole("region", { name: "Requests per hour" }).getByRole("alert").waitFor();
  assert.equal(await page.getByRole("button", { name: "Delete" }).count(), 0);
  await follow(page, "Connections");
  await page.getByRole("button", { name: "Add connection" }).waitFor();
}

/** @param {Page} page */
async function readOffsets(page) {
  const times = ["2026-11-01 01:30:00-04", "2026-11-01 01:30:00.5-05", "2026-11-01 11:00:00+05:30", "2026-11-01 05:30:00", "2026-11-01"];
  const read = await page.evaluate(async ({ module, texts }) => texts.map((await import(module)).millisOf), { module: "/_console/assets/sql.js", texts: times });
  assert.deepEqual(read, [330, 390, 330, 330, 0].map((minutes) => Date.UTC(2026, 10, 1, 0, minutes)));
}

async function main() {
  const args = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
  const browser = await chromium.launch({ executablePath: process.env.LAKESQL_CHROMIUM, args });
  const page = await browser.newPage({ viewport: { width: 1280, height: 570 } });
  page.setDefaultTimeout(20_000);
  /** @type {string[]} */
  const faults = [];
  page.on("request", (request) => request.url().startsWith(`${origin}/`) || faults.push(`a request for ${request.url()}`));
  page.on("pageerror", (error) => faults.push(String(error.stack)));
  // The browser logs each refused request, which the tour makes on purpose. Any other error, such as a breach of the policy, is a fault.
  page.on("console", (message) => message.type() === "error" && !/status of 40[013]/.test(message.text()) && faults.push(message.text()));
  try {
    for (const step of [connectAndChart, useDashboard, useEditor, showMarkupAsText, viewAsAnother, readOffsets]) await step(page);
    assert.deepEqual(faults, []);
  } catch (error) {
    console.error(error, faults, await page.locator("body").innerText());
    process.exitCode = 1;
    await screenshot(page, "failure");
  } finally {
    await browser.close();
  }
}

main();
