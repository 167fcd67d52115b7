// Saves changes through `grader review`. A change is a list of rows as the reviewer saw them, and a list as they should
// be. The page shows it only once the server has it on disk, and takes every score from the answer.
import { link } from "./address.js";
import { ask, silence } from "./connection.js";
import { findings, review, students } from "./data.js";
import { drafts, ifStored, newId, sending } from "./drafts.js";
import { button, byId, count, fillWith, make } from "./parts.js";

/** @import { Finding, Standing, Student } from "./data.js" */
/** @import { Child } from "./parts.js" */

/**
 * @typedef {object} Row A row of the marks file. Its `student` and `id` tell it from every other.
 * @property {string} student
 * @property {string} id
 * @property {number | null} points
 * @property {string} comment
 * @property {string} item
 * @property {string} file
 * @property {number | null} line
 * @property {string} line_text
 * @property {string} version
 * @property {boolean} reviewed
 *
 * @typedef {{change: {remove: Row[], add: Row[]}, what: string}} Step
 * @typedef {{name: string, points: number | null, comment: string}} Item
 *
 * @typedef {object} Review
 * @property {string} revision
 * @property {string} grading It changes with a regrade.
 * @property {string} key What the server's secret is made from.
 * @property {string} scope It tells these results from any others.
 * @property {Row[]} rows
 * @property {Item[]} items
 * @property {string[]} warnings
 * @property {string | null} problem Why nothing can be saved now.
 * @property {string[]} notices What was dropped or replaced while the review ran.
 * @property {Row[]} lost The rows that an edit elsewhere took out of the file.
 * @property {(Standing & {rows: number[]})[]} standings For each student, with the indexes of their rows.
 * @property {Finding[]} findings
 */

const POLL_MS = 2000;
const RETRY_MS = 500;
const UNDO = "undo";

/** @type {(() => void)[]} */
const reviewListeners = [];
/** @type {Step[]} */
const undoable = [];
/** Changes that were refused. Each stays in view until it is tried again or dismissed, since the reviewer may have moved on. @type {Map<string, string>} */
const refusals = new Map();
/** @type {Set<string>} */
const dismissed = new Set(ifStored(() => JSON.parse(sessionStorage.dismissed)));
/** An undo that was refused. It stays the next to be undone until its refusal is dismissed. @type {Step | undefined} */
let stuckUndo;
/** @type {Promise<unknown>} */
let lastRequest = Promise.resolve();
let [unanswered, refusedSoFar, isRegraded] = [0, 0, false];

/** @param {() => void} listener */
export const onReview = (listener) => reviewListeners.push(listener);
/** @param {Student} student */
export const rowsOf = (student) => review?.standings[students.indexOf(student)].rows.flatMap((index) => review?.rows[index] ?? []) ?? [];
/** The row as the file has it now. @param {{student: string, id: string}} row */
export const rowNow = ({ student, id }) => review?.rows.find((row) => row.id === id && row.student === student);
/** @param {Row} row */
export const isMark = (row) => row.points !== null || row.comment !== "" || row.item !== "";
/** @param {string} text */
export const say = (text) => byId("status").replaceChildren(text);

const lostRows = () => review?.lost.filter((row) => !rowNow(row)) ?? [];

async function putBack() {
  const plan = () => ({ change: { remove: [], add: lostRows() }, what: `${count(lostRows().length, "row")} put back` });
  if (await save(plan)) dismissNotices();
}

function dismissNotices() {
  for (const notice of review?.notices ?? []) dismissed.add(notice);
  ifStored(() => sessionStorage.setItem("dismissed", JSON.stringify([...dismissed])));
  if (refusals.has(UNDO) && undoable.at(-1) === stuckUndo) undoable.pop();
  refusals.clear();
  drawWarnings();
}

let warningsDrawn = "";

export function drawWarnings() {
  const notices = review?.notices.filter((notice) => !dismissed.has(notice)) ?? [];
  const problems = [silence, review?.problem, ...notices.map((notice) => notice.replace(/^\S/gm, (letter) => letter.toUpperCase())), ...refusals.values()].flatMap((text) => text || []);
  const unsaved = [...new Set([...drafts].filter((draft) => !sending.has(draft)).map((draft) => draft.student))];
  const lost = notices.length > 0 ? lostRows().length : 0;
  // Drawing them at each poll would take a button away from under the pointer, and make a screen reader repeat them.
  const now = JSON.stringify([problems, unsaved, lost, review?.warnings]);
  if (now === warningsDrawn) return;
  warningsDrawn = now;
  /** @param {Child[]} text */
  const warning = (...text) => make("p.warning", ...text);
  const tools = () =>
    notices.length + refusals.size > 0 && make("div.actions", lost > 0 && button(".chip.primary", putBack, `Put ${count(lost, "row")} back`), button(".chip", dismissNotices, "Dismiss"));
  const reminder = unsaved.length > 0 && warning("There are drafts that were not saved, for", ...unsaved.flatMap((student) => [" ", link("", { student }, student)]));
  fillWith(byId("trouble"), ...problems.map((text) => warning(text)), tools());
  fillWith(byId("warnings"), ...problems.map((text) => warning(text)), tools(), reminder, ...(review?.warnings ?? []).map((text) => warning(text)));
}

/** Draws again all that shows marks or drafts. */
export function announce() {
  for (const listener of reviewListeners) listener();
  drawWarnings();
}

/** @param {Review} [next] */
function adopt(next) {
  if (!review || !next) return;
  // The students may be others after a regrade, so only a reload can show it.
  isRegraded = next.grading !== review.grading;
  if (isRegraded) return;
  Object.assign(review, next);
  next.standings.forEach((standing, index) => Object.assign(students[index], standing));
  findings.splice(0, Infinity, ...next.findings);
  announce();
}

const catchUp = async () => adopt((await ask(`marks?since=${review?.revision}`))?.state);

/** Requests go one at a time, so that each is planned from the answer to the last. @template T @param {() => Promise<T>} task */
function inTurn(task) {
  const done = lastRequest.then(task).finally(drawWarnings);
  lastRequest = done.catch(() => {});
  return done;
}

/** Sends it until there is an answer. The server knows a request by its id, and carries it out once. @param {Step} step */
async function deliver({ change }) {
  const request = { id: newId(), change };
  for (;;) {
    const answer = await ask("marks", request);
    if (answer?.refusal) throw new Error(answer.refusal);
    if (answer) return adopt(answer.state);
    say(`Not saved yet: ${count(unanswered, "change")} waiting`);
    drawWarnings();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * Resolves to whether it was saved. A plan that finds nothing to do says why, and one that throws is refused.
 * @param {() => Step | void} plan
 * @param {{key?: string, isOfLast?: boolean}} [options] `key` is the same for each try of one change. `isOfLast` is for a
 * change to whatever was done last, which must not fall on something older if that is refused.
 */
export function save(plan, { key = newId(), isOfLast = false } = {}) {
  const refusedBefore = refusedSoFar;
  unanswered++;
  say("Saving…");
  const send = async () => {
    if (isOfLast && refusedSoFar > refusedBefore) return false;
    refusals.delete(key);
    let step;
    try {
      step = plan();
      if (!step) return false;
      await deliver(step);
      if (key === UNDO) undoable.pop();
      else undoable.push(step);
      say(unanswered > 1 ? "Saving…" : `Saved: ${step.what}`);
      return true;
    } catch (error) {
      await catchUp();
      const advice = key === UNDO ? " Dismiss this to undo older changes." : "";
      refusals.set(key, `Not saved${step ? `: ${step.what}` : ""}. ${/** @type {Error} */ (error).message}${advice}`);
      refusedSoFar++;
      say("");
      return false;
    }
  };
  return inTurn(send).finally(() => unanswered--);
}

/** Resolves once the changes made so far are answered, to whether all were saved. Null when none is waiting. */
export function pendingSaves() {
  const refusedBefore = refusedSoFar;
  return unanswered ? lastRequest.then(() => refusedSoFar === refusedBefore) : null;
}

export function undo() {
  const plan = () => {
    const last = (stuckUndo = undoable.at(-1));
    return last ? { change: { remove: last.change.add, add: last.change.remove }, what: `undid ${last.what}` } : say("There is nothing to undo.");
  };
  return save(plan, { key: UNDO, isOfLast: true });
}

/** Follows other tabs, edits of the file and regrades. @param {() => boolean} isWriting Whether a reload would interrupt the reviewer. */
export function followServer(isWriting) {
  let isPolling = false;
  const poll = async () => {
    if (document.hidden || unanswered || isPolling) return;
    isPolling = true;
    await inTurn(catchUp).finally(() => (isPolling = false));
    if (isRegraded && !silence && !isWriting() && !unanswered) location.reload();
  };
  setInterval(poll, POLL_MS);
  document.addEventListener("visibilitychange", poll);
  window.addEventListener("beforeunload", (event) => unanswered && event.preventDefault());
}
