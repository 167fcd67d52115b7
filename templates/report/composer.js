// The form in which a mark or a rubric item is written. It shows one draft, and only while that student is open.
import { onMove, place } from "./address.js";
import { inBrief, itemNamed, itemOfGroup, planRemoval, removeItem, saveDraft } from "./changes.js";
import { review } from "./data.js";
import { drafts, dropDraft, keepDraft, newId, sending } from "./drafts.js";
import { sameMistake } from "./groups.js";
import { byId, count, focusStage } from "./parts.js";
import { announce, rowNow, save, say } from "./server.js";

/** @import { Student } from "./data.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { Item, Row } from "./server.js" */
/** @import { Spot } from "./spots.js" */

const composer = /** @type {HTMLFormElement} */ (byId("composer"));
const [commentBox, pointsBox, itemTick, groupTick] = ["comment", "points", "as-item", "to-group"].map((id) => /** @type {HTMLInputElement} */ (byId(id)));
/** @type {Draft | null} */
let draftOpen = null;

export const isComposing = () => draftOpen !== null;
/** The student's drafts that are not in the form. @param {Student} student */
export const draftsSetAside = (student) => [...drafts].filter((draft) => draft.student === student.id && draft !== draftOpen);

/** @param {Draft} draft */
function composerTitle({ student, spot, item }) {
  if (!item) return spot.line === null ? `Mark ${student}` : `Mark ${student}, ${spot.file} line ${spot.line}`;
  const holders = new Set(review?.rows.filter((row) => row.student && row.item === item.name).map((row) => row.student));
  return `Change this rubric item for the ${count(holders.size, "student")} with it`;
}

/** Null when there are none, and NaN when they cannot be read. */
function typedPoints() {
  const typed = pointsBox.value.trim().replace(/[−–]/, "-").replace(",", ".").replace(/^([+-])\s+/, "$1");
  if (!typed) return null;
  return /^[+-]?(\d{1,6}(\.\d{1,2})?|\.\d{1,2})$/.test(typed) ? Number(typed) : NaN;
}

/** The button says which way the points go, since a forgotten minus would turn a penalty into a bonus. */
function explainPoints() {
  const points = typedPoints();
  pointsBox.setCustomValidity(Number.isNaN(points) ? "Write a number with at most two decimals, such as -2 or +1.5, or leave it empty." : "");
  byId("save-label").textContent = points ? `${points < 0 ? "Take off" : "Add"} ${count(Math.abs(points), "point")}` : "Save";
}

/** @param {Item | Row} [wording] */
const asTyped = (wording) => ({ comment: wording?.comment ?? "", points: String(wording?.points ?? "") });

/** A form that holds only what it opened with is no draft. */
function noteTyping() {
  if (!draftOpen) return;
  Object.assign(draftOpen, { comment: commentBox.value, points: pointsBox.value, isItem: itemTick.checked, isForGroup: groupTick.checked });
  const { comment, points } = asTyped(draftOpen.item ?? draftOpen.old);
  if (draftOpen.comment === comment && draftOpen.points === points) dropDraft(draftOpen);
  else keepDraft(draftOpen);
  explainPoints();
}

/** @param {Draft} draft */
export function openDraft(draft) {
  draftOpen = draft;
  [commentBox.value, pointsBox.value, itemTick.checked, groupTick.checked] = [draft.comment, draft.points, draft.isItem, draft.isForGroup];
  explainPoints();
  itemTick.parentElement?.toggleAttribute("hidden", Boolean(draft.item));
  groupTick.parentElement?.toggleAttribute("hidden", draft.group.length === 0);
  byId("group-label").textContent = `Give to all ${draft.group.length} with the same mistake`;
  byId("composer-title").textContent = composerTitle(draft);
  byId("composer-note").textContent = draft.note;
  Object.assign(byId("discard"), { hidden: !draft.item && !draft.old, textContent: draft.item ? "Remove from everyone" : "Remove" });
  composer.hidden = false;
  announce();
  commentBox.focus();
}

/** Opens the draft that was begun here, or else a new one. @param {{student: Student, spot: Spot, old?: Row, item?: Item, isForGroup?: boolean}} what */
export function compose({ student, spot, old, item, isForGroup = false }) {
  const group = sameMistake(student)?.members.map(({ id }) => id) ?? [];
  const given = itemOfGroup(group);
  // A group has one mark, however many of its members it is given from.
  const edited = item ?? (isForGroup ? given : undefined);
  const note = isForGroup && given ? "These students have this mark already. For a second one, press m and give it to all." : "";
  const purpose = JSON.stringify([student.id, old?.id, edited?.name, !edited && [spot.file, spot.line], isForGroup && group]);
  const begun = [...drafts].find((draft) => draft.purpose === purpose && !sending.has(draft));
  const where = { student: student.id, version: student.version, spot, group, given: given?.name };
  openDraft(begun ?? { id: newId(), purpose, ...where, old, item: edited, note, ...asTyped(edited ?? old), isItem: false, isForGroup });
}

export function closeComposer() {
  draftOpen = null;
  composer.hidden = true;
  announce();
  focusStage();
}

/** Takes in what others have done meanwhile, and says so. The next try then replaces that knowingly. @param {Draft} draft */
function catchUpDraft(draft) {
  const seen = draft.item ?? draft.old;
  if (draft.item) draft.item = itemNamed(draft.item.name);
  else draft.old = rowNow(draft.old ?? draft);
  const [now, given] = [draft.item ?? draft.old, itemOfGroup(draft.group)];
  if (now && JSON.stringify(now) !== JSON.stringify(seen)) draft.note = `It now reads ${inBrief(now)}. Saving replaces that.`;
  else if (seen && !now) draft.note = "It was removed meanwhile. Saving gives it anew.";
  else if (given && given.name !== draft.given) draft.note = `These students were given ${inBrief(given)} meanwhile. Saving adds to that.`;
  draft.given = given?.name;
  keepDraft(draft);
}

/** The form closes at once, so that the next key is not lost. The draft goes only when it is on disk. @param {SubmitEvent} event */
async function submitDraft(event) {
  event.preventDefault();
  noteTyping();
  const [draft, wording] = [draftOpen, { points: typedPoints(), comment: commentBox.value.trim() }];
  if (!draft) return;
  if (!wording.comment && (draft.item || draft.isItem || draft.isForGroup)) return say("Write a comment, so that everyone who gets this mark knows why.");
  if (!wording.comment && wording.points === null) return say("Write a comment, points or both.");
  keepDraft(draft);
  sending.add(draft);
  closeComposer();
  const isSaved = await saveDraft(draft, wording);
  sending.delete(draft);
  if (isSaved) dropDraft(draft);
  else catchUpDraft(draft);
  if (!isSaved && !draftOpen && place.student === draft.student) openDraft(draft);
  else announce();
}

composer.addEventListener("submit", submitDraft);
composer.addEventListener("input", noteTyping);
composer.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.target instanceof HTMLButtonElement) return;
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) itemTick.checked = true;
  composer.requestSubmit();
});
byId("cancel").addEventListener("click", closeComposer);
byId("discard").addEventListener("click", () => {
  if (!draftOpen) return;
  const { item, old } = draftOpen;
  if (item) removeItem(item);
  else if (old) save(() => planRemoval(old, old));
  dropDraft(draftOpen);
  closeComposer();
});
onMove(() => draftOpen && draftOpen.student !== place.student && closeComposer());
