// The form in which a mark or a rubric item is written. It lies outside what is redrawn, so a draft outlasts updates.
import { changeItem, giveMark, removeItem, removeMark } from "./changes.js";
import { sameMistake } from "./groups.js";
import { byId, count } from "./parts.js";
import { review, say } from "./server.js";

/** @import { Spot } from "./changes.js" */
/** @import { Student } from "./data.js" */
/** @import { Item, Row } from "./server.js" */
/** @typedef {{student: Student, spot: Spot, old?: Row, item?: Item, isForGroup?: boolean}} Draft */

const composer = /** @type {HTMLFormElement} */ (byId("composer"));
const [commentBox, pointsBox, itemTick, groupTick] = ["comment", "points", "as-item", "to-group"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
/** @type {(Draft & {group: Student[]}) | null} */
let draft = null;

export const isComposing = () => draft !== null;

/** @param {Draft} what */
function composerTitle({ student, spot, item }) {
  if (!item) return spot.line === null ? `Mark ${student.id}` : `Mark ${student.id}, ${spot.file} line ${spot.line}`;
  const holders = new Set(review?.rows.filter((row) => row.student && row.item === item.name).map((row) => row.student));
  return `Change this rubric item for the ${count(holders.size, "student")} with it`;
}

/** Null when there are none, and NaN when they cannot be read. */
function typedPoints() {
  const typed = pointsBox.value.replace(/[−–]/, "-").replace(",", ".").replace(/\s/g, "");
  if (!typed) return null;
  return /^[+-]?(\d{1,6}(\.\d{1,2})?|\.\d{1,2})$/.test(typed) ? Number(typed) : NaN;
}

/** The button says which way the points go, since a forgotten minus would turn a penalty into a bonus. */
function explainPoints() {
  const points = typedPoints();
  pointsBox.setCustomValidity(Number.isNaN(points) ? "Write a number with at most two decimals, such as -2 or +1.5, or leave it empty." : "");
  byId("save-label").textContent = points ? `${points < 0 ? "Take off" : "Add"} ${count(Math.abs(points), "point")}` : "Save";
}

/** A draft that is already open stays, since it would be lost. @param {Draft} what */
export function compose(what) {
  if (!draft || !(commentBox.value || pointsBox.value)) {
    draft = { ...what, group: sameMistake(what.student)?.members ?? [] };
    const wording = what.item ?? what.old;
    commentBox.value = wording?.comment ?? "";
    pointsBox.value = String(wording?.points ?? "");
    explainPoints();
    itemTick.checked = false;
    groupTick.checked = what.isForGroup ?? false;
    itemTick.parentElement?.toggleAttribute("hidden", Boolean(what.item));
    groupTick.parentElement?.toggleAttribute("hidden", draft.group.length === 0);
    byId("group-label").textContent = `Give to all ${draft.group.length} with the same mistake`;
    byId("composer-title").textContent = composerTitle(what);
    Object.assign(byId("discard"), { hidden: !wording, textContent: what.item ? "Remove from everyone" : "Remove" });
  }
  composer.hidden = false;
  commentBox.focus();
}

export function closeComposer() {
  draft = null;
  composer.hidden = true;
  byId("pane").focus({ preventScroll: true });
}

/** The form closes at once, so that the next key is not lost, and comes back if the server refuses. @param {Promise<boolean>} saving */
async function closeUnlessRefused(saving) {
  const [sent, comment, points] = [draft, commentBox.value, pointsBox.value];
  closeComposer();
  if ((await saving) || draft || !sent) return;
  compose({ ...sent, item: sent.item && review?.items.find((item) => item.name === sent.item?.name) });
  [commentBox.value, pointsBox.value] = [comment, points];
  explainPoints();
}

/** @param {SubmitEvent} event */
function submitDraft(event) {
  event.preventDefault();
  if (!draft) return;
  const wording = { points: typedPoints(), comment: commentBox.value.trim() };
  if (wording.points === null && !wording.comment) return say("Write a comment, points or both.");
  const { student, spot, old, item } = draft;
  const group = groupTick.checked ? draft.group : [];
  closeUnlessRefused(item ? changeItem(item, wording, group) : giveMark(student, spot, wording, { old, isItem: itemTick.checked, group }));
}

composer.addEventListener("submit", submitDraft);
pointsBox.addEventListener("input", explainPoints);
composer.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.target instanceof HTMLButtonElement) return;
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) itemTick.checked = true;
  composer.requestSubmit();
});
byId("cancel").addEventListener("click", closeComposer);
byId("discard").addEventListener("click", () => {
  if (draft?.item) removeItem(draft.item);
  else if (draft?.old) removeMark(draft.student, draft.old, draft.old);
  closeComposer();
});
