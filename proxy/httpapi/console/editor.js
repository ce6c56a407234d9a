// A text area for SQL or PPL, with completion. Tab is taken only while the list is open, so it never traps the keyboard.
import { completer } from "./completion.js";
import { box, el, fill } from "./dom.js";

/** @param {string} text @param {string} placeholder @param {AbortSignal} signal */
export function editor(text, placeholder, signal) {
  const input = el("textarea", {
    rows: 7, wrap: "off", spellcheck: "false", autocapitalize: "off", placeholder, "aria-label": "SQL or PPL", "aria-autocomplete": "list", "aria-controls": "completions",
  });
  input.value = text;
  const list = el("ul", { id: "completions", class: "completions", role: "listbox", "aria-label": "Completions", hidden: true });
  const complete = completer(signal);
  /** @type {string[]} */
  let words = [];
  let [chosen, start, turn] = [0, 0, 0];

  /** @param {string[]} offered */
  function show(offered, at = 0) {
    [words, chosen] = [offered, at];
    turn++;
    list.hidden = words.length === 0;
    input.setAttribute("aria-activedescendant", list.hidden ? "" : `completion-${chosen}`);
    fill(list, ...words.map((word, i) => {
      const option = el("li", { id: `completion-${i}`, role: "option", "aria-selected": String(i === chosen) }, word);
      option.onmousedown = (event) => {
        event.preventDefault();
        accept(word);
      };
      return option;
    }));
  }

  /** @param {string} word */
  function accept(word) {
    input.setRangeText(word, start, input.selectionStart, "end");
    input.dispatchEvent(new Event("input"));
    show([]);
  }

  /** @param {number} shortest the fewest letters that open the list */
  async function offer(shortest) {
    show([]);
    const mine = turn;
    const lines = input.value.slice(0, input.selectionStart).split("\n");
    const line = lines[lines.length - 1];
    const prefix = line.slice(-200).match(/[\p{L}\d_.]*$/u)?.[0] ?? "";
    const found = prefix.length < shortest ? [] : await complete(input.value, prefix);
    if (mine !== turn) return;
    start = input.selectionStart - prefix.length;
    list.style.left = `clamp(0px, ${line.length - prefix.length}ch - ${input.scrollLeft}px, 100% - 220px)`;
    list.style.top = `${lines.length * 20 + 12 - input.scrollTop}px`;
    show(found);
  }

  input.addEventListener("input", () => offer(2));
  input.onblur = input.onclick = () => show([]);
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: words.length - 1 }[event.key];
    if (event.ctrlKey && event.key === " ") offer(0);
    else if (list.hidden) return show([]);
    else if (step !== undefined) show(words, (chosen + step) % words.length);
    else if (event.key === "Tab" && !event.shiftKey) accept(words[chosen]);
    else if (event.key === "Escape") show([]);
    else return show([]);
    event.preventDefault();
    event.stopPropagation();
  };

  /** Puts the cursor at the place of an error. @param {number} line @param {number} column */
  function pointAt(line, column) {
    const lines = input.value.split("\n").slice(0, line);
    const before = [...(lines.pop() ?? "")].slice(0, column - 1).join("");
    const offset = [...lines, before].join("\n").length;
    input.focus();
    input.setSelectionRange(offset, offset);
  }

  return { element: box("editor", input, list), input, pointAt };
}
