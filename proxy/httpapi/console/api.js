// Talks to the server. docs/console.md lists its routes.

/**
 * @typedef {{name: string, type: string}} Column
 * @typedef {string | null} Cell
 * @typedef {{type: string, value: Cell}} Parameter
 * @typedef {{cache: string, view?: string, elapsed_ms: number, warnings?: string[], withheld?: boolean, rows_affected?: number,
 *   files_total: number, files_read: number, row_groups_total: number, row_groups_read: number}} Report
 * @typedef {{columns: Column[], rows: Cell[][], truncated: boolean, traced?: boolean, report: Report}} Result
 * @typedef {{done: number, total: number, rows: number, bytes: number, elapsed_ms: number}} Progress
 * @typedef {{query: string, parameters?: Parameter[], max_rows?: number, allow?: "query" | "statement" | "script",
 *   no_cache?: boolean, behind?: {source: string, columns: string[]}}} Request
 */

export class ServerError extends Error {
  /** @param {{details: string, code?: string, line?: number, column?: number}} failure */
  constructor({ details, code, line, column }, status = 0) {
    super(details);
    this.code = code;
    this.line = line;
    this.column = column;
    this.status = status;
  }
}

/** @param {string} method @param {string} path @param {unknown} [body] @param {AbortSignal} [signal] */
async function send(method, path, body, signal) {
  const response = await fetch(`/_console/${path}`, { method, body: JSON.stringify(body), signal }).catch((cause) => {
    throw signal?.aborted ? cause : new Error("The server does not answer. Is lakesql serve still running?", { cause });
  });
  if (response.ok) return response;
  if (response.status === 401 && path !== "login") dispatchEvent(new Event("loggedout"));
  const answer = await response.json().catch(() => ({ error: { details: `The server answered with status ${response.status}.` } }));
  throw new ServerError(answer.error, response.status);
}

/** @param {string} method @param {string} path @param {unknown} [body] */
export const call = async (method, path, body) => (await send(method, path, body)).json();

/** @param {Request} request @param {AbortSignal} [signal] @param {(progress: Progress) => void} [observe] @returns {Promise<Result>} */
export async function run(request, signal, observe) {
  const reader = (await send("POST", "query", request, signal)).body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = pending + lines[0];
    pending = lines.pop() ?? "";
    for (const line of lines) {
      const { progress, error, result } = JSON.parse(line);
      if (error) throw new ServerError(error);
      if (result) return result;
      observe?.(progress);
    }
  }
  throw new Error("The connection broke before the answer was complete.");
}

/** Runs one statement of any kind. @param {string} query @param {AbortSignal} [signal] */
export const execute = (query, signal) => run({ query, allow: "statement" }, signal);

/** Gives a listing's rows by their columns' names. @param {string} query @returns {Promise<Record<string, string>[]>} */
export async function records(query) {
  const { columns, rows } = await execute(query);
  return rows.map((row) => Object.fromEntries(columns.map(({ name }, i) => [name, row[i] ?? ""])));
}

/** What main.js learns at login. */
export const server = { user: "", durable: true, zone: "UTC" };
