// Text that was typed and is not on disk yet. Each draft belongs to one student, and the browser keeps it through a
// reload until it is saved or discarded.
import { review } from "./data.js";

/** @import { Item, Row } from "./server.js" */
/** @import { Spot } from "./spots.js" */

/**
 * @typedef {object} Draft
 * @property {string} id That of the rows that it becomes, so that saving it twice gives one mark.
 * @property {string} purpose What opened it. The same key or click opens it again.
 * @property {string} student
 * @property {string} version
 * @property {Spot} spot
 * @property {Row} [old] The mark that it edits, as the writer last saw it.
 * @property {Item} [item] The rubric item that it edits, likewise.
 * @property {string[]} group The students with the same mistake.
 * @property {string} [given] The item that this group was known to have been given.
 * @property {string} note What the writer should know before saving.
 * @property {string} comment
 * @property {string} points As typed.
 * @property {boolean} isItem
 * @property {boolean} isForGroup
 */

const DRAFT_PREFIX = `draft ${review?.scope} `;

/** A browser may refuse to store anything, and the page then has only its memory. @template T @param {() => T} use */
export function ifStored(use) {
  try {
    return use();
  } catch {
    return undefined;
  }
}

const storedDrafts = () => Object.entries(localStorage).flatMap(([key, text]) => (key.startsWith(DRAFT_PREFIX) ? [JSON.parse(text)] : []));

/** @type {Set<Draft>} */
export const drafts = new Set(review ? ifStored(storedDrafts) : []);
/** The drafts that are being saved. @type {Set<Draft>} */
export const sending = new Set();

/** The letter keeps a spreadsheet from taking it for a number. */
export const newId = () => `m${crypto.randomUUID().slice(-12)}`;

/** @param {Draft} draft */
export function keepDraft(draft) {
  drafts.add(draft);
  ifStored(() => localStorage.setItem(DRAFT_PREFIX + draft.id, JSON.stringify(draft)));
}

/** @param {Draft} draft */
export function dropDraft(draft) {
  if (drafts.delete(draft)) ifStored(() => localStorage.removeItem(DRAFT_PREFIX + draft.id));
}
