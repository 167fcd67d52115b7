// One file of a student's, with its line numbers, the lines that failures were traced to, marks and the cursor.
import { link, place, shift } from "./address.js";
import { compose } from "./composer.js";
import { cases, failedCases, failureOf, review } from "./data.js";
import { linesOf } from "./details.js";
import { highlight } from "./highlight.js";
import { markCard } from "./marking.js";
import { byId, count, make } from "./parts.js";
import { currentSpot } from "./spots.js";

/** @import { Student } from "./data.js" */
/** @import { Text } from "./details.js" */

/** @type {{student: Student, file: Text, rows: HTMLElement[]} | null} */
let codeShown = null;

/** The row of a line, while its file is in view. @param {number} line */
const rowAt = (line) => (codeShown?.rows[line - 1]?.isConnected ? codeShown.rows[line - 1] : undefined);

/** The cases whose failure was traced to each line of a file. @param {Student} student @param {string} fileName */
export function diagnoses(student, fileName) {
  /** @type {Map<number, number[]>} */
  const lines = new Map();
  for (const index of failedCases(student)) {
    const { file, line = 0 } = failureOf(student, index)?.location ?? {};
    if (file === fileName) lines.set(line, [...(lines.get(line) ?? []), index]);
  }
  return lines;
}

/** @param {number} line @param {import("./parts.js").Child[]} text */
function diagnose(line, ...text) {
  rowAt(line)?.classList.add("diagnosed");
  rowAt(line)?.after(make("div.note", make("p.diagnosis", ...text)));
}

/** Puts diagnoses, findings and marks under their lines. A mark of an earlier version has no line here that is surely its own. */
export function annotateCode() {
  if (!codeShown) return;
  const { student, file } = codeShown;
  for (const note of byId("listing").querySelectorAll(".note")) note.remove();
  for (const mark of student.marks.toReversed()) {
    if (mark.file === file.name && mark.line && !mark.outdated) rowAt(mark.line)?.after(make("div.note", markCard(student, mark, true)));
  }
  for (const [line, [first, ...others]] of diagnoses(student, file.name)) {
    const toCase = link("", { student: student.id, case: cases[first].name }, cases[first].name);
    const { summary, cause } = failureOf(student, first) ?? {};
    diagnose(line, cause?.text ?? summary, make("span.faint", " · "), toCase, others.length > 0 && ` and ${count(others.length, "other case")}`);
  }
  for (const [name, line, message] of student.lineFindings.toReversed()) {
    if (name === file.name) diagnose(line, message);
  }
  for (const [, name, line, error] of student.buildLog.matchAll(/^(?:\.\/)?(.+?):(\d+):(?:\d+:)? ((?:fatal )?error: .*)/gm)) {
    if (name === file.name) diagnose(Number(line), error);
  }
}

/** @param {Student} student @param {Text} file */
export function codeView(student, file) {
  const rows = highlight(file.name, linesOf(file)).map((tokens, index) => {
    const row = make("div.row", make("i"), make("code", ...tokens.map(([kind, text]) => (kind ? make(`span.${kind}`, text) : text))));
    // The style sheet draws the number, so that copied code does not include it.
    row.firstElementChild?.setAttribute("data-line", String(index + 1));
    return row;
  });
  const view = make(review ? "div.code.markable" : "div.code");
  for (const row of rows) view.append(row);
  view.addEventListener("click", ({ target }) => {
    const row = target instanceof Element && target.closest(".row");
    if (!(row instanceof HTMLElement) || !getSelection()?.isCollapsed) return;
    shift({ file: file.name, line: String(rows.indexOf(row) + 1) });
    if (review && target === row.firstElementChild) compose({ student, spot: currentSpot() });
  });
  codeShown = { student, file, rows };
  const note = file.isWhole ? "This file is empty." : "This file is not text, or the submission is too large to keep whole.";
  if (!rows.length || !file.isWhole) view.append(make("p.faint.sheet", rows.length ? "The rest of this long file is not kept." : note));
  return view;
}

/** @param {ScrollLogicalPosition} block */
export function showCursor(block) {
  byId("listing").querySelector(".cursor")?.classList.remove("cursor");
  const row = rowAt(Number(place.line));
  row?.classList.add("cursor");
  row?.scrollIntoView({ block });
}

/** False when no code is in view. The first move only brings the cursor into what is in view. @param {number} step */
export function moveCursor(step) {
  if (!codeShown || !rowAt(1)) return false;
  const { file, rows } = codeShown;
  const { top, bottom } = byId("listing").getBoundingClientRect();
  /** @param {HTMLElement} row */
  const isInView = (row) => row.getBoundingClientRect().top >= Math.max(top, 0) && row.getBoundingClientRect().top < bottom;
  const entry = () => rows.findIndex((row) => row.matches(".diagnosed") && isInView(row)) + 1 || rows.findIndex(isInView) + 1;
  const line = place.line || Math.abs(step) > 1 ? Number(place.line) + step : entry();
  shift({ file: file.name, line: String(Math.min(Math.max(line, 1), rows.length)) });
  return true;
}
