// Small pieces of the page. Text only ever becomes text nodes, never markup.
import { VERDICTS } from "./data.js";

/** @import { Run } from "./data.js" */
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
/** The keys that scroll then move the open case, or else the code. */
export const focusStage = () => byId(byId("panel").matches(".on-case") ? "run" : "listing").focus({ preventScroll: true });
/** @param {string} key */
export const words = (key) => key.replaceAll("_", " ");
/** @param {number | null} points */
export const showPoints = (points) => (points === null ? "–" : String(Number(points.toFixed(2))));
/** @param {number} points */
export const signed = (points) => `${points < 0 ? "−" : "+"}${Math.abs(points)}`;
/** @param {number} number @param {string} noun */
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
/** @param {number} bytes */
export const mebibytes = (bytes) => `${Number((bytes / 2 ** 20).toFixed(1))} MiB`;

/** The class and the character that stand for a run. @param {Run} run */
export const runSign = ([verdict, , , , credit]) => (credit === null ? { kind: verdict, text: VERDICTS[verdict] } : { kind: "partial", text: "◐" });

/** @param {Run} run */
export const verdictText = ([verdict, , , , credit]) => (credit === null ? words(verdict) : `${Math.floor(credit * 10_000) / 100}% credit`);

/** @param {Run} run */
export function sign(run) {
  const { kind, text } = runSign(run);
  return Object.assign(make(`span.sign.${kind}`, text), { ariaHidden: "true" });
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
export const terms = (pairs) => pairs.flatMap(([term, value]) => (value ? [make("div", make("dt", term), make("dd", value))] : []));

/** @param {string} title @param {string | undefined} text */
export const listing = (title, text) => text && make("div", make("h4", title), make("pre", text));

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) => make("section", make("h3", title), ...children);

/** A key's name, as a reminder beside what it does. @param {string} key */
export const keyCap = (key) => Object.assign(make("kbd", key), { ariaHidden: "true" });

/** @param {Element} parent @param {Child[]} children */
export const fillWith = (parent, ...children) => parent.replaceChildren(...children.flatMap((child) => child || []));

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

/** @type {Map<string, boolean>} */
const foldsOpen = new Map();

/** A fold that comes back as it was left. @param {string} name @param {Child[]} summary @param {() => Child[]} body @param {boolean} isOpenAtFirst */
export function keptFold(name, summary, body, isOpenAtFirst) {
  const element = fold(summary, body, foldsOpen.get(name) ?? isOpenAtFirst);
  element.firstElementChild?.addEventListener("click", () => foldsOpen.set(name, !element.hasAttribute("open")));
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
