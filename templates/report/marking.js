// Marks and the rubric as they are shown, and what the marking keys do.
import { CLOSED, go, link, place } from "./address.js";
import { WHOLE, keepMark, removeMark, rowsOfItem, setReviewed, toggleItem } from "./changes.js";
import { compose } from "./composer.js";
import { openStudent, sameMistake } from "./groups.js";
import { companions, listed, nextUnreviewed } from "./listing.js";
import { button, byId, count, keyCap, make, section, signed } from "./parts.js";
import { isMark, review, rowsOf, say } from "./server.js";

/** @import { Place } from "./address.js" */
/** @import { Spot } from "./changes.js" */
/** @import { Mark, Student } from "./data.js" */

/** The line that the cursor is on, or else the whole submission. @returns {Spot} */
export const currentSpot = () => (place.line && place.file && !place.case ? { file: place.file, line: Number(place.line) } : WHOLE);

/** @param {Student} student @param {Mark} mark */
const rowBehind = (student, mark) => rowsOf(student).filter(isMark)[student.marks.indexOf(mark)];

/** @param {number | null} points */
const pointsBadge = (points) => points !== null && make(points < 0 ? "b.points.loss" : "b.points.gain", signed(points));

/** @param {Student} student @param {Mark} mark */
function editMark(student, mark) {
  const old = rowBehind(student, mark);
  const item = review?.items.find(({ name }) => name === mark.item);
  compose(item ? { student, spot: WHOLE, item } : { student, spot: { file: old.file, line: old.line }, old });
}

/** The marks of the cursor's line, or else all, with the newest last. @param {Student} student */
function marksAtHand(student) {
  const spot = currentSpot();
  return student.marks.filter((mark) => spot.line === null || (mark.file === spot.file && mark.line === spot.line));
}

/** @param {(student: Student, mark: Mark) => void} action @returns {(student: Student) => void} */
const onMarkAtHand = (action) => (student) => {
  const mark = marksAtHand(student).at(-1);
  if (mark) action(student, mark);
  else say("There is no mark here.");
};
export const editMarkAtHand = onMarkAtHand(editMark);
export const removeMarkAtHand = onMarkAtHand((student, mark) => removeMark(student, rowBehind(student, mark), mark));

/** @param {Student} student @param {Mark} mark @param {boolean} isBesideLine */
export function markCard(student, mark, isBesideLine) {
  const { points, comment, file, line, item, outdated } = mark;
  const where = file && !isBesideLine && link(".link", { student: student.id, file, line: String(line ?? "") }, line ? `${file}:${line}` : file);
  const tools = review && [
    outdated && button(".link", () => keepMark(student, rowBehind(student, mark)), "Still holds"),
    button(".link", () => editMark(student, mark), item ? "Edit item" : "Edit"),
    button(".link", () => removeMark(student, rowBehind(student, mark), mark), "Remove"),
  ];
  return make(
    outdated ? "div.mark.stale" : "div.mark",
    make("p", pointsBadge(points), comment),
    outdated && make("p.caution", "Made on an earlier version of this submission. It still counts."),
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
  return section("Marks", ...cards, tools, caution && make("p.caution", caution));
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
  const saving = setReviewed(student, true);
  if (!isLast) goToUnreviewed();
  if ((await saving) && isLast) say(`Saved: ${student.id} reviewed. That was the last of ${count(companions(student).length, "student")}.`);
}
