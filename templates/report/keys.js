// Every key, with the help that lists them.
import { place, shift } from "./address.js";
import { setReviewed, toggleItem } from "./changes.js";
import { moveCursor } from "./code.js";
import { closeComposer, compose, isComposing } from "./composer.js";
import { review } from "./data.js";
import { openStudent } from "./groups.js";
import { editMarkAtHand, finishStudent, goToUnreviewed, isFormAwaited, markGroup, removeMarkAtHand } from "./marking.js";
import { closePanel, panel } from "./panel.js";
import { button, byId, fillWith, make } from "./parts.js";
import { undo } from "./server.js";
import { WHOLE, currentSpot } from "./spots.js";
import { cycleFailures, cycleFiles } from "./stage.js";
import { goToNeighbour } from "./student.js";

/** @import { Student } from "./data.js" */

/**
 * @typedef {object} Shortcut
 * @property {string[]} keys
 * @property {string} [label] How the keys are shown, where not as they are.
 * @property {string} does
 * @property {string} [reminder] Its short form, for those that the panel's foot lists.
 * @property {boolean} [marks] It needs the server.
 * @property {boolean} [repeats] It acts again while the key is held.
 * @property {(student: Student, index: number) => unknown} [onStudent] It is told which of `keys` was pressed.
 * @property {(index: number) => unknown} [anywhere]
 */

const help = /** @type {HTMLDialogElement} */ (byId("help"));

/** Moves the cursor in code, and scrolls anything else. @param {number} lines */
function moveDown(lines) {
  if (!panel.open) return false;
  if (moveCursor(lines)) return true;
  for (const id of ["run", "listing", "panel-body"]) byId(id).scrollBy({ top: lines * 40 });
  return true;
}

/** Escape steps back once: out of the form, then off the line, then out of the panel. */
function stepBack() {
  if (!panel.open) return false;
  if (isComposing()) return closeComposer();
  return place.line ? shift({ line: "" }) : closePanel();
}

/** An action that returns false leaves the key to the browser. @type {Shortcut[]} */
const SHORTCUTS = [
  { keys: ["/"], does: "Search. Down goes to the results, and Enter opens the first", anywhere: () => !panel.open && byId("search").focus() },
  { keys: ["ArrowLeft", "ArrowRight"], label: "← →", does: "Previous or next student", reminder: "student", repeats: true, onStudent: (student, index) => goToNeighbour(student, index ? 1 : -1) },
  { keys: ["ArrowUp", "ArrowDown", "k", "j"], label: "↑ ↓", does: "Move from line to line; also k and j", reminder: "line", repeats: true, anywhere: (index) => moveDown(index % 2 ? 1 : -1) },
  { keys: ["K", "J"], does: "Move ten lines", repeats: true, anywhere: (index) => moveDown(index ? 10 : -10) },
  { keys: ["f", "F"], does: "Show the next or previous file", reminder: "files", onStudent: (_, index) => cycleFiles(index ? -1 : 1) },
  { keys: ["t", "T"], does: "Show the next or previous failed case", reminder: "failed cases", onStudent: (student, index) => cycleFailures(student, index ? -1 : 1) },
  { keys: ["c"], does: "Mark the cursor's line", reminder: "mark line", marks: true, onStudent: (student) => compose({ student, spot: currentSpot() }) },
  { keys: ["m"], does: "Mark the whole submission", marks: true, onStudent: (student) => compose({ student, spot: WHOLE }) },
  { keys: ["g"], does: "Mark everyone who made the same mistake", marks: true, onStudent: () => markGroup() },
  { keys: [], label: "Ctrl+Enter", does: "Save the mark being written, and keep it as a rubric item", marks: true },
  { keys: [..."123456789"], label: "1–9", does: "Give a rubric item, on the cursor's line if there is one, or take it back", reminder: "rubric", marks: true, onStudent: (student, index) => toggleItem(student, currentSpot(), index) },
  { keys: ["e"], does: "Edit the mark on the cursor's line, or else the last one", marks: true, onStudent: editMarkAtHand },
  { keys: ["x"], does: "Remove that mark", marks: true, onStudent: removeMarkAtHand },
  { keys: ["d"], does: "Done: count the student as reviewed, and go to the next who is not", marks: true, onStudent: finishStudent },
  { keys: ["r"], does: "Count the student as reviewed or not, and stay", marks: true, onStudent: (student) => setReviewed(student) },
  { keys: ["n"], does: "Go to the next student who is not reviewed", marks: true, anywhere: goToUnreviewed },
  { keys: ["u"], does: "Undo", reminder: "undo", marks: true, anywhere: undo },
  { keys: ["Escape"], label: "Esc", does: "Leave the form, whose text is kept as a draft, then the line, then the student", anywhere: stepBack },
  { keys: ["?"], does: "Show these keys", reminder: "all keys", anywhere: () => help.showModal() },
];
const shortcutsHere = SHORTCUTS.filter((shortcut) => review || !shortcut.marks);

/** @param {KeyboardEvent} event */
function pressKey(event) {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || event.isComposing || help.open) return;
  const isTyping = event.target instanceof Element && event.target.closest("input, #composer");
  const shortcut = shortcutsHere.find(({ keys }) => keys.includes(event.key));
  if (!shortcut || (isTyping && event.key !== "Escape") || (event.repeat && !shortcut.repeats)) return;
  if (isFormAwaited && event.key.length === 1) return;
  const [student, index] = [openStudent(), shortcut.keys.indexOf(event.key)];
  const outcome = shortcut.anywhere ? shortcut.anywhere(index) : student ? shortcut.onStudent?.(student, index) : false;
  if (outcome !== false) event.preventDefault();
}

export function startKeys() {
  const rows = shortcutsHere.map(({ keys, label, does }) => make("div", make("dt", ...(label?.split(" ") ?? keys).map((key) => make("kbd", key))), make("dd", does)));
  const note = !review && make("p.faint", "To give points and comments, open this class with `grader review`.");
  fillWith(help, make("div.actions", make("h2.grow", "Keys"), button(".chip", () => help.close(), "Close")), make("dl.facts", ...rows), note);
  const reminders = shortcutsHere.filter(({ reminder }) => reminder);
  byId("reminders").append(...reminders.map(({ keys, label, reminder }) => make("span", make("kbd", label ?? keys[0]), ` ${reminder}`)));
  byId("to-keys").addEventListener("click", () => help.showModal());
  document.addEventListener("keydown", pressKey);
}
