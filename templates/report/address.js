// The address holds the whole place, so that reload, Back and a sent link all keep it. Views are drawn from it.
import { make } from "./parts.js";

/** @import { Child } from "./parts.js" */

/**
 * The grid's `search`, `sort` and `only`, then what is open above it. `only` and `among` are keys of groups: the
 * first narrows the grid, and the second is the group that next and previous go through.
 */
const NOWHERE = { search: "", sort: "", only: "", student: "", case: "", file: "", line: "", among: "" };
/** @typedef {typeof NOWHERE} Place */
export const CLOSED = { student: "", case: "", file: "", line: "", among: "" };

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return /** @type {Place} */ (Object.fromEntries(Object.keys(NOWHERE).map((key) => [key, given.get(key) ?? ""])));
}

/** @param {Partial<Place>} target */
const addressOf = (target) => `#${new URLSearchParams(Object.entries(target).filter(([, value]) => value))}`.replaceAll("%2F", "/");

export const place = readAddress();
/** @type {((before: Place) => void)[]} */
const placeListeners = [];
let addressTimer = 0;

/** @param {(before: Place) => void} listener */
export const onMove = (listener) => placeListeners.push(listener);

/** @param {Partial<Place>} changes */
function arrive(changes) {
  const before = { ...place };
  Object.assign(place, changes);
  for (const listener of placeListeners) listener(before);
}

function writeAddress() {
  window.clearTimeout(addressTimer);
  addressTimer = 0;
  history.replaceState(null, "", addressOf(place));
}

/** Moves to a place that Back returns from. @param {Partial<Place>} changes */
export function go(changes) {
  if (addressTimer) writeAddress();
  const address = addressOf({ ...place, ...changes });
  if (address !== addressOf(place)) history.pushState(null, "", address);
  arrive(changes);
}

/** Moves a little, with no entry in the history. @param {Partial<Place>} changes */
export function shift(changes) {
  arrive(changes);
  // Browsers refuse a page that rewrites its address as fast as a held key repeats.
  if (addressTimer) return;
  writeAddress();
  addressTimer = window.setTimeout(writeAddress, 400);
}

/**
 * A real link, so that it can be copied or opened in a new tab. It keeps the grid as it is.
 * @param {string} selector @param {Partial<Place>} target @param {Child[]} children
 */
export function link(selector, target, ...children) {
  const element = make(`a${selector}`, ...children);
  element.setAttribute("href", addressOf(target));
  element.addEventListener("click", (event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const isSameStudent = place.student !== "" && target.student === place.student;
    if (isSameStudent) shift({ ...CLOSED, among: place.among, ...target });
    else go({ ...CLOSED, ...target });
  });
  return element;
}

window.addEventListener("popstate", () => {
  window.clearTimeout(addressTimer);
  addressTimer = 0;
  arrive(readAddress());
});
