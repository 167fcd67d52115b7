// Marks and the rubric as they are shown, and what the marking keys do.
import { CLOSED, go, link, place } from "./address.js";
import { itemNamed, keepMark, planRemoval, rowsOfItem, setReviewed, toggleItem } from "./changes.js";
import { compose, draftsSetAside, openDraft } from "./composer.js";
import { review } from "./data.js";
import { dropDraft, sending } from "./drafts.js";
import { openStudent, sameMistake } from "./groups.js";
import { companions, finishing, listed, nextUnreviewed } from "./listing.js";
import { button, byId, count, keyCap, make, section, signed } from "./parts.js";
import { announce, isMark, pendingSaves, rowsOf, save, say } from "./server.js";
import { WHOLE, currentSpot } from "./spots.js";

/** @import { Place } from "./address.js" */
/** @import { Mark, Student } from "./data.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { Row } from "./server.js" */
/** @import { Spot } from "./spots.js" */

/** A form is about to open, so the keys that are pressed meanwhile are meant as its text and not as commands. */
export let isFormAwaited = false;

/** @param {Student} student @param {Mark} mark */
const rowBehind = (student, mark) => rowsOf(student).filter(isMark)[student.marks.indexOf(mark)];

/** @param {number | null} points */
const pointsBadge = (points) => points !== null && make(points < 0 ? "b.points.loss" : "b.points.gain", signed(points));

/** @param {Student} student @param {Row} old */
function editMark(student, old) {
  const item = itemNamed(old.item);
  compose(item ? { student, spot: WHOLE, item } : { student, spot: { file: old.file, line: old.line, line_text: old.line_text }, old });
}

/** The newest mark on this line, or on none the newest of all. @param {Student} student @param {Spot} spot */
function markAt(student, spot) {
  const mark = student.marks.findLast(({ file, line, outdated }) => spot.line === null || (file === spot.file && line === spot.line && !outdated));
  return mark ?? void say("There is no mark here.");
}

/** It waits for what is being saved, which may be the mark that is meant. @param {Student} student */
export async function editMarkAtHand(student) {
  const [spot, saving] = [currentSpot(), pendingSaves()];
  isFormAwaited = true;
  const isSaved = !saving || (await saving);
  isFormAwaited = false;
  const mark = isSaved && openStudent() === student && markAt(student, spot);
  if (mark) editMark(student, rowBehind(student, mark));
}

/** @param {Student} student */
export function removeMarkAtHand(student) {
  const spot = currentSpot();
  const plan = () => {
    const mark = markAt(student, spot);
    return mark && planRemoval(rowBehind(student, mark), mark);
  };
  save(plan, { isOfLast: true });
}

/** @param {Student} student @param {Row} row */
function keepMarkAtCursor(student, row) {
  if (place.line) keepMark(student, row, currentSpot());
  else say("Click the line that it belongs on first.");
}

/** @param {Draft} draft */
function draftCard(draft) {
  const discard = () => {
    dropDraft(draft);
    announce();
  };
  const where = draft.spot.line !== null && `, on ${draft.spot.file}:${draft.spot.line}`;
  const tools = !sending.has(draft) && make("div.actions", button(".link", () => openDraft(draft), "Continue"), button(".link", discard, "Discard"));
  return make("div.draft", make("p.caution", tools ? "A draft, not saved" : "Being saved", where), make("p", `${draft.points} ${draft.comment}`.trim()), tools);
}

/** @param {Student} student @param {Mark} mark @param {boolean} isBesideLine */
export function markCard(student, mark, isBesideLine) {
  const [{ points, comment, file, line, item, outdated }, row] = [mark, rowBehind(student, mark)];
  const spot = line ? `${file}:${line}` : file;
  // The line of an earlier version may hold anything now.
  const where = file && !isBesideLine && (outdated ? make("span.faint", spot) : link(".link", { student: student.id, case: place.case, file, line: String(line ?? "") }, spot));
  const tools = review && [
    outdated && button(".link", () => keepMark(student, row), "Still holds"),
    outdated && line !== undefined && button(".link", () => keepMarkAtCursor(student, row), "Holds on the cursor's line"),
    button(".link", () => editMark(student, row), item ? "Edit item" : "Edit"),
    button(".link", () => save(() => planRemoval(row, mark)), "Remove"),
  ];
  return make(
    outdated ? "div.mark.stale" : "div.mark",
    make("p", pointsBadge(points), comment),
    outdated && make("p.caution", "Made on an earlier version of this submission. It still counts."),
    outdated && row?.line_text && make("pre", row.line_text),
    make("div.actions", where, ...(tools ?? [])),
  );
}

/** @param {Student} student */
export function marksSection(student) {
  const cards = student.marks.map((mark) => markCard(student, mark, false));
  if (!review) return cards.length > 0 && section("Marks", ...cards);
  const group = sameMistake(student);
  const tools = make(
    "div.actions.tools",
    button(".chip", () => compose({ student, spot: WHOLE }), "Add a mark ", keyCap("m")),
    group && button(".chip", () => markGroup(), `Mark all ${group.members.length} alike `, keyCap("g")),
  );
  const isOverridden = student.lines.some(([source]) => source === "override");
  const caution = isOverridden ? "The adjustments file sets this score, so points change nothing." : student.rawScore === null && "There is no score for points to change.";
  return section("Marks", ...cards, ...draftsSetAside(student).map(draftCard), tools, caution && make("p.caution", caution));
}

/** @param {Student} student */
export function rubricSection(student) {
  if (!review) return null;
  const items = review.items.map((item, index) => {
    const times = rowsOfItem(student, item.name).length;
    const text = make("span.grow", item.comment || item.name, times > 1 && make("b", ` ×${times}`));
    const toggle = button(".item", () => toggleItem(student, currentSpot(), index), keyCap(index < 9 ? String(index + 1) : "·"), text, pointsBadge(item.points));
    toggle.ariaPressed = String(times > 0);
    const edit = button(".link", () => compose({ student, spot: WHOLE, item }), "Edit");
    edit.ariaLabel = `Edit ${item.comment || item.name}`;
    return make("li", toggle, edit);
  });
  return section("Rubric", items.length ? make("ul.rubric", ...items) : make("p.faint", "Save a mark with Ctrl+Enter to keep it here, and give it to others with one key."));
}

/** @param {Partial<Place>} [member] Where to go first. */
export function markGroup(member) {
  if (member) go({ ...CLOSED, ...member });
  const student = openStudent();
  if (student && sameMistake(student)) compose({ student, spot: currentSpot(), isForGroup: true });
  else say("Nobody else made the same mistake.");
}

export function goToUnreviewed() {
  const student = openStudent();
  const next = nextUnreviewed(student);
  if (next) return go({ ...CLOSED, student: next.id, among: place.among });
  const text = student?.isReviewed === false ? "Everyone else is reviewed." : `All ${count((student ? companions(student) : listed()).length, "student")} reviewed.`;
  say(text);
  if (!student) byId("shown").textContent = text;
}

/** @param {Student} student */
export async function finishStudent(student) {
  const isLast = !nextUnreviewed(student);
  finishing.add(student);
  const saving = setReviewed(student, true).finally(() => finishing.delete(student));
  if (!isLast) goToUnreviewed();
  if ((await saving) && isLast) say(`Saved: ${student.id} reviewed. That was the last of ${count(companions(student).length, "student")}.`);
}
