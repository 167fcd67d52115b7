// The panel that covers the class to show one student or one case, as the address says.
import { CLOSED, go, link, onMove, place, scrollKept } from "./address.js";
import { annotateCode } from "./code.js";
import { cases, causeOf, failureOf, graded, passes, review } from "./data.js";
import { focusRow, refreshGrid } from "./grid.js";
import { caseIndex, openStudent, studentNamed, waysOfFailing } from "./groups.js";
import { listed } from "./listing.js";
import { markGroup } from "./marking.js";
import { explanation, wholeRun } from "./outputs.js";
import { drawScores } from "./overview.js";
import { button, byId, count, fillWith, focusStage, keptFold, keyCap, make, section, sign, verdictText } from "./parts.js";
import { onReview } from "./server.js";
import { clearStage, drawStage } from "./stage.js";
import { studentHead, studentSide } from "./student.js";

/** @import { Place } from "./address.js" */
/** @import { Student } from "./data.js" */
/** @import { Child } from "./parts.js" */

export const panel = /** @type {HTMLDialogElement} */ (byId("panel"));
const classTitle = document.title;
/** The class is drawn again only when it comes back into view, which keeps marking quick. */
let isClassStale = false;
/** The student whom the panel was opened on. Their row is where it was, so the grid need not move to show it. */
let firstStudent = "";

/** A student who was reached from a case's page leads back to it. */
export function closePanel() {
  const origin = place.student && cases.find(({ name }) => place.among.startsWith("like-") && place.among.endsWith(`-on-${name}`));
  go({ ...CLOSED, case: origin ? origin.name : "" });
}

/** @param {{title: string, subtitle: string, tools: Child[]}} head */
function drawHead({ title, subtitle, tools }) {
  const heading = Object.assign(make("h2", title), { id: "panel-title" });
  fillWith(byId("panel-head"), make("div.who", heading, make("p.faint", subtitle)), ...tools, button(".chip.close", closePanel, "Close ", keyCap("Esc")));
  document.title = `${title} · ${classTitle}`;
}

/** One case, with the ways in which it was failed. @param {number} index */
async function drawCase(index) {
  const { name, description, hidden, weight } = cases[index];
  const figure = make("p.figure", String(passes[index]), make("small", ` of ${graded.length} pass`));
  drawHead({ title: name, subtitle: `${hidden ? "Hidden from" : "Visible to"} students · weight ${weight}`, tools: [figure] });
  const folds = waysOfFailing(index).map(({ key, members }, rank) => {
    const [run, failure] = [members[0].runs[index], failureOf(members[0], index)];
    /** @param {Student} student */
    const placeOf = (student) => ({ student: student.id, case: name, among: key });
    const body = () => [
      make("div.chips", ...members.map((student) => link(".chip", placeOf(student), student.id))),
      review && members.length > 1 && button(".link", () => markGroup(placeOf(members[0])), `Mark all ${members.length}`),
      failure && members.length > 1 && make("h4", `The run of ${members[0].id}`),
      ...(failure ? explanation(failure) : []),
    ];
    const cause = make("span.grow", make("span.faint", failure?.summary ?? verdictText(run)), failure && make("span.cause", causeOf(failure)));
    return keptFold(key, [sign(run), make("b", count(members.length, "student")), cause], body, rank === 0);
  });
  const sheet = make("div.stack.sheet", description && make("p", description), folds.length > 0 && section("How it was failed", ...folds));
  byId("run").replaceChildren(sheet);
  sheet.append(...(await wholeRun(index)).flatMap((part) => part || []));
  if (sheet.isConnected) for (const id of ["run", "panel-body"]) byId(id).scrollTop = scrollKept(id) ?? 0;
}

/** Draws the head and the side again, and leaves the focus where it was. @param {Student} student */
function drawAround(student) {
  const controls = () => [...panel.querySelectorAll(":is(#panel-head, #side) :is(a, button, summary)")];
  const focused = controls().findIndex((control) => control === document.activeElement);
  drawHead(studentHead(student));
  fillWith(byId("side"), ...studentSide(student));
  if (focused >= 0) /** @type {HTMLElement | undefined} */ (controls()[focused])?.focus({ preventScroll: true });
}

function drawClass() {
  isClassStale = false;
  drawScores();
  refreshGrid();
}

/** @param {Place} before */
function leavePanel(before) {
  clearStage();
  panel.close();
  document.title = classTitle;
  const student = studentNamed(before.student);
  const isFromElsewhere = before.among !== "" && document.activeElement !== document.body;
  if (isClassStale) drawClass();
  if (student && !isFromElsewhere) focusRow(Math.max(listed().indexOf(student), 0), student.id === firstStudent);
}

/** @param {Place} before */
function drawPanel(before) {
  const [student, index] = [openStudent(), caseIndex(place.case)];
  if (!place.student && !place.case) return panel.open ? leavePanel(before) : undefined;
  const isNew = !panel.open || before.student !== place.student;
  if (!panel.open) firstStudent = place.student;
  if (!panel.open) panel.showModal();
  panel.classList.toggle("wide", !student);
  panel.classList.toggle("on-case", !student || student.runs[index] !== undefined);
  if (student) {
    if (isNew || before.case !== place.case) drawAround(student);
    if (isNew) byId("side").scrollTop = byId("panel-body").scrollTop = 0;
    else if (before.case !== place.case) byId("side").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    if (before.case !== place.case) byId("panel-body").scrollTop = 0;
    drawStage(student);
  } else if (index >= 0 && !place.student) {
    clearStage();
    drawCase(index);
  } else {
    clearStage();
    drawHead({ title: place.student || place.case, subtitle: `These results have no such ${place.student ? "student" : "case"}.`, tools: [] });
  }
  if (!byId("composer").contains(document.activeElement)) focusStage();
}

export function startPanel() {
  let openedAt = 0;
  onMove((before) => {
    if (!panel.open) openedAt = performance.now();
    drawPanel(before);
  });
  // The second half of a double click would land on whatever the first has put under the pointer, such as the next
  // mark's Remove. Only the pager's buttons are meant to be clicked that fast.
  /** @param {MouseEvent} event */
  const isEcho = ({ detail, timeStamp, target }) => detail > 1 && (timeStamp - openedAt < 600 || (target instanceof Element && target.closest("button:not(.pager *)")));
  panel.addEventListener("click", (event) => isEcho(event) && (event.stopPropagation(), event.preventDefault()), true);
  // A phone's back gesture closes the dialog without a key.
  panel.addEventListener("close", () => !panel.open && (place.student || place.case) && go(CLOSED));
  onReview(() => {
    const student = openStudent();
    isClassStale = true;
    if (!panel.open) drawClass();
    if (!student) return;
    drawAround(student);
    annotateCode();
    if (!panel.contains(document.activeElement)) focusStage();
  });
  drawPanel(place);
}
