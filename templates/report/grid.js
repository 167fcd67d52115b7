// The grid of students by cases, with its sorting and search.
import { CLOSED, go, hasOtherGrid, link, onMove, place, scrollKept, shift } from "./address.js";
import { STATUSES, VERDICTS, cases, passRate, review, students } from "./data.js";
import { groupNamed, reviewGroups } from "./groups.js";
import { FLAGS, adjustmentsOf, listed, relist, sorting } from "./listing.js";
import { goToUnreviewed } from "./marking.js";
import { button, byId, count, fillWith, keyCap, make, runSign, showPoints, sign, verdictText, words } from "./parts.js";

/** @import { Student, Verdict } from "./data.js" */
/** @import { Group } from "./groups.js" */

/** Rows are drawn as they are scrolled to, so that the page answers at once however large the class is. */
const BATCH_ROWS = 50;

const gridBody = make("tbody");
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
/** @type {Map<string, HTMLElement>} */
const headings = new Map();
const lastRowWatcher = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && drawRows(BATCH_ROWS), {
  root: byId("frame"),
  rootMargin: "300px",
});

/** @param {(typeof FLAGS)[number]} flag */
const flagSign = (flag) => Object.assign(make(`span.${flag.name}`, flag.sign), { title: flag.label, ariaLabel: flag.label, role: "img" });

/** @param {Student} student */
function gridRow(student) {
  const flags = make("span.flags", ...FLAGS.filter((flag) => flag.holds(student)).map(flagSign));
  const who = make("th.who", link("", { student: student.id }, make("span.id", student.id), student.name && make("span.name.faint", student.name), flags));
  who.setAttribute("scope", "row");
  who.title = `${student.id} ${student.name}`.trim();
  const reasons = adjustmentsOf(student).map(([, label]) => label);
  const score = make("td.score.number", showPoints(student.score), make("sup", reasons.length > 0 && "*"));
  score.title = reasons.join("\n");
  const row = make("tr", who, score);
  student.runs.forEach((run, index) => {
    const { kind, text } = runSign(run);
    row.append(Object.assign(make(`td.${kind}`, text), { title: `${cases[index].name}: ${verdictText(run)}` }));
  });
  if (!student.runs.length) {
    const cell = make(`td.status.${student.status}`, STATUSES[student.status]);
    cell.setAttribute("colspan", String(cases.length));
    row.append(cell);
  }
  row.addEventListener("click", ({ target }) => {
    const column = target instanceof HTMLTableCellElement ? target.cellIndex - 2 : -1;
    go({ ...CLOSED, student: student.id, case: student.runs[column] ? cases[column].name : "" });
  });
  return row;
}

/** @param {number} batch */
function drawRows(batch) {
  const from = gridBody.childElementCount;
  const rows = listed().slice(from, from + batch).map(gridRow);
  gridBody.append(...rows);
  lastRowWatcher.disconnect();
  if (from + batch < listed().length) lastRowWatcher.observe(rows[batch - 1]);
}

function drawToolbar() {
  const [all, group] = [count(students.length, "student"), groupNamed(place.only)];
  if (searchBox.value !== place.search) searchBox.value = place.search;
  byId("shown").textContent = listed().length === students.length ? all : `${listed().length} of ${all}`;
  Object.assign(byId("filter"), { hidden: !group, textContent: `${group?.label} ✕`, title: "Show everyone" });

  const left = reviewGroups().filter(({ key, members }) => members.length > 0 && (review || key !== "unreviewed"));
  const filters = left.map((some) => button(".link", () => showOnly(some), `${some.members.length} ${some.label.toLowerCase()}`));
  fillWith(byId("review-tools"), review && students.some((student) => !student.isReviewed) && button(".chip.primary", goToUnreviewed, "Review the next ", keyCap("n")), ...filters);

  const runs = students.flatMap((student) => student.runs);
  const seen = new Set(runs.map(([verdict]) => verdict));
  const verdicts = /** @type {Verdict[]} */ (Object.keys(VERDICTS)).filter((verdict) => seen.has(verdict));
  const partial = runs.find((run) => run[4] !== null);
  fillWith(
    byId("legend"),
    ...verdicts.map((verdict) => make("li", sign([verdict, 0, 0, null, null]), words(verdict))),
    partial && make("li", sign(partial), "partial credit"),
    ...FLAGS.filter((flag) => students.some(flag.holds)).map((flag) => make("li", make("span.flags", flagSign(flag)), flag.label)),
    students.some((student) => adjustmentsOf(student).length > 0) && make("li", "* adjusted"),
  );
}

/** Draws the list again, as far down as it was drawn, and keeps the focus on its row. */
export function refreshGrid() {
  const [drawn, focused] = [gridBody.childElementCount, [...gridBody.children].findIndex((row) => row.contains(document.activeElement))];
  const { column, isDescending } = sorting();
  relist();
  for (const [name, heading] of headings) heading.ariaSort = name !== column ? null : isDescending ? "descending" : "ascending";
  drawToolbar();
  gridBody.replaceChildren();
  drawRows(Math.max(drawn, BATCH_ROWS));
  gridBody.children[focused]?.querySelector("a")?.focus({ preventScroll: true });
}

/** @param {number} index */
export function focusRow(index, preventScroll = false) {
  if (index >= gridBody.childElementCount) drawRows(index + BATCH_ROWS - gridBody.childElementCount);
  gridBody.children[index]?.querySelector("a")?.focus({ preventScroll });
}

/** Narrows the grid to a group, until its label is clicked. @param {Group} group */
export function showOnly(group) {
  go({ only: group.key, search: "" });
  byId("filter").focus();
  byId("students").scrollIntoView();
}

/** @param {string} selector @param {string} column @param {string} label */
function sortingHeading(selector, column, label) {
  const sort = () => go({ sort: heading.ariaSort === "ascending" ? `-${column}` : column });
  const heading = make(selector, button("", sort, make("span", label)));
  heading.setAttribute("scope", "col");
  headings.set(column, heading);
  return heading;
}

function gridHead() {
  const names = make("tr.names", sortingHeading("th.who", "student", "Student"), sortingHeading("th.score", "score", "Score"));
  const groups = make("tr.groups", make("td.who"), make("td.score"));
  const rates = make("tr.rates", make("th.who", "Pass rate, %"), make("td.score"));
  let groupCell = make("th");
  cases.forEach(({ name }, index) => {
    const cut = name.lastIndexOf("/");
    const group = name.slice(0, Math.max(cut, 0));
    const isFirst = index === 0 || group !== groupCell.title;
    if (isFirst) groups.append((groupCell = Object.assign(make("th", group), { title: group })));
    else groupCell.setAttribute("colspan", String(Number(groupCell.getAttribute("colspan") ?? 1) + 1));
    const heading = sortingHeading(isFirst ? "th.case.first" : "th.case", `case-${name}`, name.slice(cut + 1));
    heading.title = `Sort by ${name}`;
    names.append(heading);
    rates.append(make(passRate(index) < 50 ? "td.low" : "td", String(passRate(index))));
  });
  return make("thead", groups, names, rates);
}

/** Up and down go from student to student, and up from the first to the search box. @param {KeyboardEvent} event */
function moveFocus(event) {
  const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  const next = [...gridBody.children].findIndex((row) => row.contains(document.activeElement)) + step;
  if (next < 0) searchBox.focus();
  else focusRow(next);
}

export function drawGrid() {
  const grid = byId("grid");
  grid.style.setProperty("--cases", String(cases.length));
  grid.append(make("colgroup", make("col.who"), make("col.score"), ...cases.map(() => make("col"))), gridHead(), gridBody);

  // A search is one entry in the history, however many letters it has.
  searchBox.addEventListener("input", () => (place.search && searchBox.value ? shift : go)({ search: searchBox.value }));
  searchBox.addEventListener("keydown", (event) => {
    if (event.isComposing || !["ArrowDown", "Enter"].includes(event.key)) return;
    event.preventDefault();
    focusRow(0);
    if (event.key === "Enter" && listed().length > 0) go({ ...CLOSED, student: listed()[0].id });
  });
  gridBody.addEventListener("keydown", moveFocus);
  byId("filter").addEventListener("click", () => {
    go({ only: "" });
    searchBox.focus();
  });
  byId("to-students").addEventListener("click", () => {
    byId("students").scrollIntoView();
    focusRow(0);
  });
  window.addEventListener("beforeprint", () => drawRows(students.length));
  onMove((before) => {
    if (!hasOtherGrid(before)) return;
    gridBody.replaceChildren();
    refreshGrid();
    const [frame, top] = [byId("frame"), scrollKept("frame") ?? 0];
    while (top > frame.scrollHeight - frame.clientHeight && gridBody.childElementCount < listed().length) drawRows(BATCH_ROWS);
    frame.scrollTop = top;
  });
  refreshGrid();
}
