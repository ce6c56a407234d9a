// Adds and drops connections.
import { execute, records } from "./api.js";
import { ask, box, button, el, field, form, muted } from "./dom.js";
import { scrollingTable } from "./grid.js";
import { go, link, reload } from "./routes.js";
import { quoteName, quoteText } from "./sql.js";

const commonOptions = [
  ["region", "Region", "us-east-1"],
  ["endpoint", "Endpoint, if not AWS", "https://minio.example.com"],
  ["profile", "Profile", "default"],
  ["access_key_env", "Variable with the access key", "LAKE_KEY"],
  ["secret_key_env", "Variable with the secret key", "LAKE_SECRET"],
];

/** @param {string} text lines of name = value */
function parseOptions(text) {
  return text.split("\n").filter((line) => line.trim()).map((line, i) => {
    const match = line.trim().match(/^(\w+)\s*=\s*(.*)$/);
    if (!match) throw new Error(`Option ${i + 1} must have the form name = value.`);
    return [match[1], match[2]];
  });
}

/** @param {AbortSignal} signal */
function creationForm(signal) {
  const name = el("input", { required: true, placeholder: "prod" });
  const place = el("input", { required: true, placeholder: "s3://bucket/prefix/ or a folder on the server" });
  const inputs = commonOptions.map(([, , placeholder]) => el("input", { placeholder }));
  const others = el("textarea", { rows: 2, placeholder: "anonymous = true", spellcheck: "false" });
  const create = async () => {
    const given = [...commonOptions.map(([option], i) => [option, inputs[i].value.trim()]).filter(([, value]) => value), ...parseOptions(others.value)];
    const options = given.map(([option, value]) => `${option} = ${quoteText(value)}`).join(", ");
    await execute(`CREATE CONNECTION ${quoteName(name.value)} LOCATION ${quoteText(place.value.trim())}${options && ` WITH (${options})`}`, signal);
    go(link("tables", { database: name.value }));
  };
  const credentials = box(
    "stack",
    muted("Without these, the server's own credentials apply. A connection stores where its keys are, and never a key."),
    box("fields", ...commonOptions.map(([, label], i) => field(label, inputs[i], "grow"))),
    field("Other options, one to a line", others),
  );
  return form(
    "Add connection",
    create,
    el("h2", {}, "New connection"),
    box("fields", field("Name", name), field("Location", place, "grow")),
    el("details", {}, el("summary", {}, "Credentials and options"), credentials),
  );
}

/** @param {Record<string, string>} connection */
function connectionRow({ name, location }) {
  const drop = () => ask(`Drop ${name}?`, "Drop", () => execute(`DROP CONNECTION ${quoteName(name)}`).then(reload), muted("Its files stay as they are."));
  const open = el("a", { href: link("tables", { database: name }) }, name);
  return el("tr", {}, el("td", {}, open), el("td", {}, location), el("td", { class: "actions" }, button("Drop", drop, "quiet")));
}

/** @type {import("./routes.js").Page} */
export async function connectionsPage(_, signal) {
  const connections = await records("SHOW CONNECTIONS").catch((error) => {
    if (error.code !== "denied") throw error;
    return null;
  });
  const heads = ["Name", "Location", ""].map((head) => el("th", {}, head));
  return box(
    "stack",
    el("h1", {}, "Connections"),
    muted("A connection is a bucket or a folder. Each file or folder directly under it becomes a table."),
    !connections && muted("Only an admin may list connections. Adding one needs the right CREATE CONNECTION, and reading it a grant."),
    connections && connections.length > 0 && box("card", scrollingTable(heads, el("tbody", {}, ...connections.map(connectionRow)))),
    box("card", creationForm(signal)),
  );
}
