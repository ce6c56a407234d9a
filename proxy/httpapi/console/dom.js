// Builds the page. Strings only ever become text nodes and attribute values.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined>} [attributes]
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => typeof child === "string" || child instanceof Node));
}

/** @param {string} classes @param {Child[]} children */
export const box = (classes, ...children) => el("div", { class: classes }, ...children);

/** @param {string} text */
export const muted = (text) => el("p", { class: "muted" }, text);

/** @param {string} text */
export const warning = (text) => el("p", { class: "warning" }, text);

/** @param {string} title @param {string} advice @param {Child[]} actions */
export const empty = (title, advice, ...actions) => box("empty", el("h2", {}, title), el("p", {}, advice), ...actions);

/** @param {unknown} error */
export const errorBox = (error) => el("p", { class: "error", role: "alert" }, error instanceof Error ? error.message : String(error));

/** @param {string} label @param {HTMLElement} control */
export function field(label, control, classes = "") {
  control.setAttribute("aria-label", label);
  return el("label", { class: classes }, el("span", {}, label), control);
}

/** @param {string[][]} options values with their labels @param {string} chosen @param {(value: string) => void} [change] */
export function select(options, chosen, change) {
  const menu = el("select", {}, ...options.map(([value, label]) => el("option", { value, selected: value === chosen }, label ?? value)));
  menu.onchange = () => change?.(menu.value);
  return menu;
}

/** A button whose action's failure is shown in a dialog. @param {string} label @param {() => unknown} action */
export function button(label, action, classes = "") {
  const element = el("button", { type: "button", class: classes }, label);
  element.onclick = async () => {
    try {
      await action();
    } catch (error) {
      dialog(`${label} failed`, "", errorBox(error));
    }
  };
  return element;
}

/** @param {string} label @param {() => unknown} submit @param {Child[]} children */
export function form(label, submit, ...children) {
  const problem = box("");
  const send = el("button", { class: "primary" }, label);
  const element = el("form", { class: "stack" }, ...children, problem, box("row", send));
  let busy = false;
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    fill(problem);
    fill(send, `${label}…`);
    try {
      await submit();
    } catch (error) {
      fill(problem, errorBox(error));
    }
    busy = false;
    fill(send, label);
  };
  return element;
}

/** Opens a modal dialog. Its signal ends when it closes. @param {string} title @param {string} classes @param {Child[]} children */
export function dialog(title, classes, ...children) {
  const closed = new AbortController();
  const body = box("stack", ...children);
  const element = el("dialog", { class: `card ${classes}`, "aria-label": title });
  const close = () => element.close();
  element.append(box("stack", box("row", el("h2", { class: "grow" }, title), button("Close", close, "quiet")), body));
  element.onclose = () => {
    closed.abort();
    element.remove();
  };
  document.body.append(element);
  element.showModal();
  /** @type {HTMLElement | null} */ (body.querySelector("input, select"))?.focus();
  return { body, close, signal: closed.signal };
}

/** A dialog that closes once its form has done its work. @param {string} title @param {string} label @param {() => unknown} submit @param {Child[]} children */
export function ask(title, label, submit, ...children) {
  const work = async () => {
    await submit();
    opened.close();
  };
  const opened = dialog(title, "", form(label, work, ...children));
}
