// The grid of students by cases, with its sorting and search.
import { VERDICTS, cases, passRate, students } from "./data.js";
import { showStudent } from "./panel.js";
import { button, byId, count, make, showPoints, sign, words } from "./parts.js";

/** @import { Student, Verdict } from "./data.js" */
/** @typedef {(one: Student, other: Student) => number} Order */

/** Rows are drawn as they are scrolled to, so that the page answers at once however large the class is. */
const BATCH_ROWS = 50;

const gridBody = make("tbody");
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const collator = new Intl.Collator(undefined, { numeric: true });
/** @type {Order} */
const byName = (one, other) => collator.compare(one.id, other.id);
const view = { order: byName, only: /** @type {Set<Student> | null} */ (null), rows: students };
const lastRowWatcher = new IntersectionObserver((entries) => entries.some((entry) => entry.isIntersecting) && drawRows(BATCH_ROWS), {
  root: byId("frame"),
  rootMargin: "300px",
});

/** @type {Map<Student, HTMLElement>} */
const rowCache = new Map();
const searchTexts = new Map(
  students.map((student) => {
    const verdicts = new Set(student.runs.map(([verdict]) => verdict).filter((verdict) => verdict !== "passed"));
    const states = [student.status, ...verdicts].filter((state) => state !== "graded").map(words);
    return [student, folded([student.id, student.name, ...states, ...student.adjustments.map(([, reason]) => reason)].join("\n"))];
  }),
);

/** Without accents or capitals. @param {string} text */
function folded(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}

/** @param {Student} student */
function gridRow(student) {
  const who = make("th.who", make("button", student.id, student.name && make("span.faint", ` ${student.name}`)));
  who.setAttribute("scope", "row");
  who.title = `${student.id} ${student.name}`.trim();
  const score = make("td.score.number", showPoints(student.score), make("sup", student.adjustments.length > 0 && "*"));
  if (student.adjustments.length) score.title = `${showPoints(student.rawScore)} before adjustments`;
  const row = make("tr", who, score);
  student.runs.forEach(([verdict], index) => {
    const cell = make(`td.${verdict}`, VERDICTS[verdict]);
    cell.title = `${cases[index].name}: ${words(verdict)}`;
    row.append(cell);
  });
  if (!student.runs.length) {
    const cell = make(`td.status.${student.status}`, words(student.status));
    cell.setAttribute("colspan", String(cases.length));
    row.append(cell);
  }
  row.addEventListener("click", ({ target }) => {
    const column = target instanceof HTMLTableCellElement ? target.cellIndex - 2 : -1;
    showStudent(student, student.runs[column] ? column : null);
  });
  rowCache.set(student, row);
  return row;
}

/** @param {number} batch */
function drawRows(batch) {
  const from = gridBody.childElementCount;
  const rows = view.rows.slice(from, from + batch).map((student) => rowCache.get(student) ?? gridRow(student));
  gridBody.append(...rows);
  lastRowWatcher.disconnect();
  if (from + batch < view.rows.length) lastRowWatcher.observe(rows[batch - 1]);
}

function refreshGrid() {
  const query = folded(searchBox.value.trim());
  view.rows = students.filter((student) => (view.only?.has(student) ?? true) && searchTexts.get(student)?.includes(query));
  view.rows.sort(view.order);
  const all = count(students.length, "student");
  byId("shown").textContent = view.rows.length === students.length ? all : `${view.rows.length} of ${all}`;
  gridBody.replaceChildren();
  byId("frame").scrollTop = 0;
  drawRows(BATCH_ROWS);
}

/** Narrows the grid to some students, until the label is clicked. @param {string} label @param {Student[]} some */
export function showOnly(label, some) {
  view.only = new Set(some);
  searchBox.value = "";
  Object.assign(byId("filter"), { hidden: false, textContent: `${label} ✕`, title: "Show everyone" }).focus();
  refreshGrid();
  byId("students").scrollIntoView();
}

/** @param {string} selector @param {Order} order @param {string} label */
function sortingHeading(selector, order, label) {
  const heading = make(selector, button("", sort, make("span", label)));
  heading.setAttribute("scope", "col");
  function sort() {
    const isDescending = heading.ariaSort === "ascending";
    byId("grid").querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    heading.ariaSort = isDescending ? "descending" : "ascending";
    view.order = (one, other) => (isDescending ? order(other, one) : order(one, other)) || byName(one, other);
    refreshGrid();
  }
  return heading;
}

function gridHead() {
  const who = sortingHeading("th.who", byName, "Student");
  who.ariaSort = "ascending";
  const names = make("tr.names", who, sortingHeading("th.score", (one, other) => (one.score ?? -1) - (other.score ?? -1), "Score"));
  const groups = make("tr.groups", make("td.who"), make("td.score"));
  const rates = make("tr.rates", make("th.who", "Pass rate, %"), make("td.score"));
  const ranks = Object.keys(VERDICTS);
  let groupCell = make("th");
  cases.forEach(({ name }, index) => {
    const cut = name.lastIndexOf("/");
    const group = name.slice(0, Math.max(cut, 0));
    const isFirst = index === 0 || group !== groupCell.title;
    if (isFirst) groups.append((groupCell = Object.assign(make("th", group), { title: group })));
    else groupCell.setAttribute("colspan", String(Number(groupCell.getAttribute("colspan") ?? 1) + 1));
    /** @param {Student} student */
    const rank = (student) => ranks.indexOf(student.runs[index]?.[0]);
    const heading = sortingHeading(isFirst ? "th.case.first" : "th.case", (one, other) => rank(other) - rank(one), name.slice(cut + 1));
    heading.title = `Sort by ${name}`;
    names.append(heading);
    rates.append(make(passRate(index) < 50 ? "td.low" : "td", String(passRate(index))));
  });
  return make("thead", groups, names, rates);
}

/** Up and down go from student to student. @param {KeyboardEvent} event */
function moveFocus(event) {
  const row = document.activeElement?.closest("tr");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("button")?.focus();
}

export function drawGrid() {
  const grid = byId("grid");
  grid.style.setProperty("--cases", String(cases.length));
  grid.append(make("colgroup", make("col.who"), make("col.score"), ...cases.map(() => make("col"))), gridHead(), gridBody);
  const seen = new Set(students.flatMap((student) => student.runs.map(([verdict]) => verdict)));
  const verdicts = /** @type {Verdict[]} */ (Object.keys(VERDICTS)).filter((verdict) => seen.has(verdict));
  byId("legend").append(...verdicts.map((verdict) => make("li", sign(verdict), words(verdict))));
  if (students.some((student) => student.adjustments.length)) byId("legend").append(make("li", "* adjusted"));

  searchBox.addEventListener("input", refreshGrid);
  gridBody.addEventListener("keydown", moveFocus);
  byId("filter").addEventListener("click", () => {
    view.only = null;
    byId("filter").hidden = true;
    searchBox.focus();
    refreshGrid();
  });
  window.addEventListener("beforeprint", () => drawRows(students.length));
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === searchBox) return;
    event.preventDefault();
    searchBox.focus();
  });
  refreshGrid();
}
