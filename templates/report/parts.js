// Small pieces of the page. Text only ever becomes text nodes, never markup.
import { VERDICTS } from "./data.js";

/** @import { Diff, Failure, Line, Verdict } from "./data.js" */
/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @param {string} selector A tag, then any classes, as in `p.faint`.
 * @param {Child[]} children
 */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} selector @param {() => void} action @param {Child[]} children */
export function button(selector, action, ...children) {
  const element = make(`button${selector}`, ...children);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} key */
export const words = (key) => key.replaceAll("_", " ");
/** @param {number | null} points */
export const showPoints = (points) => (points === null ? "–" : String(Number(points.toFixed(2))));
/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
/** @param {number} bytes */
export const mebibytes = (bytes) => `${Number((bytes / 2 ** 20).toFixed(1))} MiB`;

/** @param {Verdict} verdict */
export function sign(verdict) {
  const element = make(`span.sign.${verdict}`, VERDICTS[verdict]);
  element.ariaHidden = "true";
  return element;
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
export const terms = (pairs) => pairs.flatMap(([term, value]) => (value ? [make("div", make("dt", term), make("dd", value))] : []));

/** @param {string} title @param {string | undefined} text */
export const listing = (title, text) => text && make("div", make("h4", title), make("pre", text));

/** Dims the marks that stand for white space. @param {string} text */
const withMarks = (text) => text.split(/([·↵→]+)/).map((piece, index) => (index % 2 ? make("span.space", piece) : piece));

/** @param {Line | null} line @param {string} kind */
function diffSide(line, kind) {
  if (!line) return [make("td.line"), make("td.absent", "no such line")];
  const [before, marked, after] = line.parts;
  const text = make(`td.${kind}`, ...withMarks(before), marked && make("mark", marked), ...withMarks(after));
  return [make("td.line", String(line.number)), text];
}

/** @param {Diff} diff */
function diffTable(diff) {
  const heading = make("tr", make("th.line"), make("th", "Expected"), make("th.line"), make("th", "Got"));
  const rows = diff.rows.map(({ same, expected, got }) =>
    make("tr", ...diffSide(expected, same ? "same" : "expected"), ...diffSide(got, same ? "same" : "got")),
  );
  const key = `· space   → tab   ↵ end of line${diff.more ? "   The outputs go on below these lines." : ""}`;
  return make("table.diff", make("caption", key), make("thead", heading), make("tbody", ...rows));
}

/** @param {Failure} failure */
export const explanation = (failure) => [
  failure.diff && diffTable(failure.diff),
  ...(failure.hints ?? []).map((hint) => make("p.hint", hint)),
  listing("Standard error", failure.stderr),
];

/**
 * A line that unfolds. Its body is made when it is first opened.
 * @param {Child[]} summary @param {() => Child[]} body @param {boolean} isOpen
 */
export function fold(summary, body, isOpen) {
  const element = make("details.fold", make("summary", ...summary));
  const fill = () => element.children.length === 1 && element.append(make("div.stack", ...body()));
  element.addEventListener("toggle", fill);
  element.toggleAttribute("open", isOpen);
  if (isOpen) fill();
  return element;
}

/**
 * The first few items, and a button that brings the rest.
 * @template T @param {T[]} items @param {(item: T, index: number) => HTMLElement} chip
 */
export function chips(items, chip) {
  const most = 4;
  const row = make("div.chips", ...items.slice(0, most).map(chip));
  const expand = () => {
    row.replaceChildren(...items.map(chip));
    /** @type {HTMLElement} */ (row.children[most]).focus();
  };
  if (items.length > most) row.append(button(".link", expand, `and ${items.length - most} more`));
  return row;
}
