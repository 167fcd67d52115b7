// Talks to `grader review`. A change is a list of rows to take out of the marks file and a list to put in. The page
// shows it only once the server has it on disk, and takes every score from the answer.
import { embedded, findings, students } from "./data.js";
import { byId, count, make } from "./parts.js";

/** @import { Finding, Standing, Student } from "./data.js" */

/**
 * @typedef {object} Row A row of the marks file.
 * @property {string} student
 * @property {number | null} points
 * @property {string} comment
 * @property {string} item
 * @property {string} file
 * @property {number | null} line
 * @property {string} version
 * @property {boolean} reviewed
 *
 * @typedef {{remove: Row[], add: Row[]}} Change
 * @typedef {{name: string, points: number | null, comment: string}} Item
 *
 * @typedef {object} Review
 * @property {number} revision
 * @property {number} grading It changes with each regrade.
 * @property {string} file
 * @property {Row[]} rows
 * @property {Item[]} items
 * @property {string[]} warnings
 * @property {string | null} problem Why nothing can be saved now.
 * @property {(Standing & {rows: number[]})[]} standings For each student, with the indexes of their rows.
 * @property {Finding[]} findings
 */

const POLL_MS = 2000;
const NO_SERVER = "`grader review` does not answer. Start it again, and open the address that it prints.";

/** Null on a page that was opened from disk. @type {Review | null} */
export const review = embedded("review")[0] ?? null;
/** @type {Row} */
export const BLANK_ROW = { student: "", points: null, comment: "", item: "", file: "", line: null, version: "", reviewed: false };

/** @type {(() => void)[]} */
const reviewListeners = [];
/** @type {{change: Change, what: string}[]} */
const undoable = [];
/** Changes that were refused. They stay in view until dismissed, since the reviewer may have moved on. @type {string[]} */
const refusals = [];
/** @type {Promise<unknown>} */
let lastRequest = Promise.resolve();
let [unanswered, isServerGone, isRegraded] = [0, false, false];

/** @param {() => void} listener */
export const onReview = (listener) => reviewListeners.push(listener);
/** @param {Student} student */
export const rowsOf = (student) => review?.standings[students.indexOf(student)].rows.map((index) => review.rows[index]) ?? [];
/** @param {Row} row */
export const isMark = (row) => row.points !== null || row.comment !== "" || row.item !== "";
/** @param {string} text */
export const say = (text) => byId("status").replaceChildren(text);

export function drawWarnings() {
  const problems = [isServerGone && NO_SERVER, review?.problem, ...refusals].flatMap((text) => text || []);
  /** @param {string[]} texts */
  const notices = (texts) => texts.map((text) => make("p.warning", text));
  byId("warnings").replaceChildren(...notices([...problems, ...(review?.warnings ?? [])]));
  byId("warnings").hidden = !byId("warnings").hasChildNodes();
  byId("problems").replaceChildren(...notices(problems));
  byId("dismiss").hidden = refusals.length === 0;
}

export function dismissRefusals() {
  refusals.length = 0;
  drawWarnings();
}

/** @param {Review} next */
function adopt(next) {
  // The students may be others after a regrade, so only a reload can show it.
  isRegraded = next.grading !== review?.grading;
  if (!review || isRegraded) return;
  Object.assign(review, next);
  next.standings.forEach((standing, index) => Object.assign(students[index], standing));
  findings.splice(0, Infinity, ...next.findings);
  for (const listener of reviewListeners) listener();
}

/** Null when nothing has changed. @param {string} address @param {RequestInit} [options] @returns {Promise<Review | null>} */
async function ask(address, options) {
  const response = await fetch(address, options).catch(() => null);
  // A server that was started again has another secret.
  isServerGone = !response || response.status === 403;
  if (!response || isServerGone) throw new Error(NO_SERVER);
  if (!response.ok) throw new Error(await response.text());
  return response.status === 204 ? null : response.json();
}

/** Requests go one at a time, so that each is planned from the answer to the last. @template T @param {() => Promise<T>} task */
function inTurn(task) {
  const done = lastRequest.then(task).finally(drawWarnings);
  lastRequest = done.catch(() => {});
  return done;
}

/**
 * Resolves to whether it was saved.
 * @param {() => {change: Change, what: string} | undefined} plan @param {boolean} [isUndoable]
 */
export function save(plan, isUndoable = true) {
  unanswered++;
  say("Saving…");
  const send = async () => {
    const step = plan();
    if (!step) return false;
    try {
      const next = await ask("marks", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(step.change) });
      if (isUndoable) undoable.push(step);
      if (next) adopt(next);
      say(unanswered > 1 ? "Saving…" : `Saved: ${step.what}`);
      return true;
    } catch (error) {
      refusals.push(`Not saved: ${step.what}. ${/** @type {Error} */ (error).message}`);
      say("");
      return false;
    }
  };
  return inTurn(send).finally(() => unanswered--);
}

export function undo() {
  dismissRefusals();
  const plan = () => {
    const last = undoable.pop();
    if (!last) return void say("There is nothing to undo.");
    return { change: { remove: last.change.add, add: last.change.remove }, what: `undid ${last.what}` };
  };
  return save(plan, false);
}

/** An editor that saves an old copy of the file drops what was given here meanwhile, so that is offered back. @param {Review} next */
function noticeLosses(next) {
  /** @param {Row} row */
  const gist = (row) => JSON.stringify([row.student, row.item, row.file, row.line, row.reviewed, row.item ? "" : row.comment]);
  const [before, after] = [new Set(review?.rows.map(gist)), new Set(next.rows.map(gist))];
  const given = new Map(undoable.flatMap(({ change }) => change.add).map((row) => [gist(row), row]));
  const lost = [...given].flatMap(([key, row]) => (before.has(key) && !after.has(key) ? [row] : []));
  if (!lost.length) return;
  undoable.push({ change: { remove: lost, add: [] }, what: `the removal of ${count(lost.length, "row")}` });
  refusals.push(`${count(lost.length, "row")} that you gave here left ${next.file} through an edit elsewhere. Press u to put that back.`);
}

/** Follows other tabs, edits of the file and regrades. @param {() => boolean} isWriting Whether a reload would lose a draft. */
export function followServer(isWriting) {
  const poll = async () => {
    const next = await ask(`marks?since=${review?.revision}`).catch(() => null);
    if (next) noticeLosses(next);
    if (next) adopt(next);
    if (isRegraded && !isWriting() && !unanswered) location.reload();
  };
  const pollIfSeen = () => document.hidden || unanswered || inTurn(poll);
  setInterval(pollIfSeen, POLL_MS);
  document.addEventListener("visibilitychange", pollIfSeen);
  window.addEventListener("beforeunload", (event) => (unanswered || isWriting()) && event.preventDefault());
}
