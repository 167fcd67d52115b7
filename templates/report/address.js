// The address holds the whole place, so that reload, Back and a sent link all keep it. Views are drawn from it.
import { byId, make } from "./parts.js";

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
/** The address without the place. */
let homePath = location.pathname + location.search;

const SCROLLERS = ["frame", "panel-body", "side", "run", "listing"];
/** How far each of them was scrolled when a place was left, by its address. @type {Map<string, number[]>} */
const scrolls = new Map();
let isReturn = false;

/** Where an element was scrolled to, if this place has been returned to. @param {string} id */
export const scrollKept = (id) => (isReturn ? scrolls.get(addressOf(place))?.[SCROLLERS.indexOf(id)] : undefined);

/** @type {WeakMap<Element, Partial<Place>>} */
const linkTargets = new WeakMap();

/** A link keeps the grid as it is, and a link to the open student also keeps the group that led to them. @param {Partial<Place>} target */
const placeOfLink = (target) => ({ ...place, ...CLOSED, among: place.student && target.student === place.student ? place.among : "", ...target });

/** @param {Element} element */
function aim(element) {
  const target = linkTargets.get(element);
  if (target) element.setAttribute("href", addressOf(placeOfLink(target)));
}

/** @param {Place} before */
export const hasOtherGrid = (before) => before.search !== place.search || before.sort !== place.sort || before.only !== place.only;

/** @param {(before: Place) => void} listener */
export const onMove = (listener) => placeListeners.push(listener);

/** @param {Partial<Place>} changes */
function arrive(changes, isBack = false) {
  const before = { ...place };
  scrolls.set(addressOf(before), SCROLLERS.map((id) => byId(id).scrollTop));
  Object.assign(place, changes);
  // Closing a student leads back to the case's page as well.
  isReturn = isBack || (!place.student && place.case !== "");
  if (hasOtherGrid(before)) for (const element of document.querySelectorAll("a")) aim(element);
  for (const listener of placeListeners) listener(before);
}

function writeAddress() {
  window.clearTimeout(addressTimer);
  addressTimer = 0;
  history.replaceState(null, "", homePath + addressOf(place));
}

/** For when the server has a new secret. @param {string} path */
export function moveHome(path) {
  homePath = path;
  writeAddress();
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
 * A real link, so that it can be copied or opened in a new tab.
 * @param {string} selector @param {Partial<Place>} target @param {Child[]} children
 */
export function link(selector, target, ...children) {
  const element = make(`a${selector}`, ...children);
  linkTargets.set(element, target);
  aim(element);
  element.addEventListener("click", (event) => {
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(placeOfLink(target));
  });
  return element;
}

window.addEventListener("popstate", () => {
  arrive(readAddress(), true);
  // An earlier entry of the history may hold an earlier secret.
  writeAddress();
});
